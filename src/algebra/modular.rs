//! Polynomials modulo `2^width` whose variables are conjunctions of leaves.

use super::Conjunction;
use crate::ir::Width;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A product of conjunctions, in order, none of them empty. The empty product is 1.
pub(crate) type Product = SmallVec<[Conjunction; 2]>;

/// No coefficient is zero, so equal polynomials are equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Modular {
    width: Width,
    terms: BTreeMap<Product, u128>,
}

impl Modular {
    pub fn zero(width: Width) -> Modular {
        Modular { width, terms: BTreeMap::new() }
    }

    pub fn constant(width: Width, value: u128) -> Modular {
        let mut polynomial = Modular::zero(width);
        polynomial.add_term(Product::new(), value);
        polynomial
    }

    pub fn conjunction(width: Width, conjunction: Conjunction) -> Modular {
        if conjunction == Conjunction::EMPTY {
            return Modular::constant(width, width.mask());
        }
        let mut polynomial = Modular::zero(width);
        polynomial.add_term(Product::from_slice(&[conjunction]), 1);
        polynomial
    }

    pub fn width(&self) -> Width {
        self.width
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Product, u128)> {
        self.terms.iter().map(|(product, &coefficient)| (product, coefficient))
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    pub fn add_term(&mut self, product: Product, coefficient: u128) {
        let old = self.terms.remove(&product).unwrap_or(0);
        let sum = old.wrapping_add(coefficient) & self.width.mask();
        if sum != 0 {
            self.terms.insert(product, sum);
        }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: u128, other: &Modular) -> Modular {
        for (product, coefficient) in other.terms() {
            self.add_term(product.clone(), coefficient.wrapping_mul(factor));
        }
        self
    }

    pub fn minus(&self, other: &Modular) -> Modular {
        self.clone().plus(u128::MAX, other)
    }

    pub fn times(&self, other: &Modular) -> Modular {
        let mut result = Modular::zero(self.width);
        for (left, left_coefficient) in self.terms() {
            for (right, right_coefficient) in other.terms() {
                let mut product: Product = left.iter().chain(right).copied().collect();
                product.sort_unstable();
                result.add_term(product, left_coefficient.wrapping_mul(right_coefficient));
            }
        }
        result
    }

    /// The polynomial as a sum of conjunctions with signed coefficients, unless it has products.
    pub fn as_sum(&self) -> Option<Vec<(Conjunction, i128)>> {
        let mut sum = Vec::new();
        for (product, coefficient) in self.terms() {
            match product[..] {
                // The empty conjunction is -1.
                [] => sum.push((Conjunction::EMPTY, self.width.signed(coefficient.wrapping_neg()))),
                [conjunction] => sum.push((conjunction, self.width.signed(coefficient))),
                _ => return None,
            }
        }
        Some(sum)
    }
}
