//! Polynomials modulo `2^width` whose variables are conjunctions of leaves.

use super::bitwise::Conjunction;
use super::polynomial::{Monomial, Polynomial};
use crate::ir::Width;

/// A product of conjunctions, none of them empty.
pub(crate) type Product = Monomial<Conjunction>;
pub(crate) type Modular = Polynomial<Conjunction, Width>;

impl Modular {
    pub fn word(width: Width, value: u128) -> Modular {
        Polynomial::single(width, &[], value)
    }

    pub fn conjunction(width: Width, conjunction: Conjunction) -> Modular {
        if conjunction == Conjunction::EMPTY {
            return Modular::word(width, width.mask());
        }
        Polynomial::single(width, &[conjunction], 1)
    }

    pub fn width(&self) -> Width {
        self.ring
    }

    /// The polynomial as a sum of conjunctions with signed coefficients, unless it has products.
    pub fn as_sum(&self) -> Option<Vec<(Conjunction, i128)>> {
        let term = |(product, &coefficient): (&Product, &u128)| match product[..] {
            // The empty conjunction is -1.
            [] => Some((Conjunction::EMPTY, self.ring.signed(coefficient.wrapping_neg()))),
            [conjunction] => Some((conjunction, self.ring.signed(coefficient))),
            _ => None,
        };
        self.terms().map(term).collect()
    }
}
