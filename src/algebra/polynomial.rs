//! Polynomials with integer coefficients over numbered atoms.

use cranelift_entity::entity_impl;
use num_bigint::BigInt;
use num_traits::Zero;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// A variable of a [`Polynomial`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Atom(u32);
entity_impl!(Atom, "a");

/// A product of atoms, in order. The empty one is 1.
pub(crate) type Monomial = SmallVec<[Atom; 3]>;

/// No coefficient is zero, so equal polynomials are equal values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Polynomial(BTreeMap<Monomial, BigInt>);

impl Polynomial {
    pub fn constant(value: impl Into<BigInt>) -> Polynomial {
        let mut polynomial = Polynomial::default();
        polynomial.add_term(Monomial::new(), value.into());
        polynomial
    }

    pub fn atom(atom: Atom) -> Polynomial {
        let mut polynomial = Polynomial::default();
        polynomial.add_term(Monomial::from_slice(&[atom]), 1.into());
        polynomial
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial, &BigInt)> {
        self.0.iter()
    }

    pub fn term_count(&self) -> usize {
        self.0.len()
    }

    /// The most atoms in a term.
    pub fn degree(&self) -> usize {
        self.0.keys().map(|monomial| monomial.len()).max().unwrap_or(0)
    }

    pub fn is_zero(&self) -> bool {
        self.0.is_empty()
    }

    /// The value of a polynomial that has no atoms.
    pub fn as_constant(&self) -> Option<BigInt> {
        match self.0.last_key_value() {
            None => Some(BigInt::zero()),
            Some((monomial, value)) if monomial.is_empty() => Some(value.clone()),
            Some(_) => None,
        }
    }

    pub fn add_term(&mut self, monomial: Monomial, coefficient: BigInt) {
        if coefficient.is_zero() {
            return;
        }
        match self.0.entry(monomial) {
            Entry::Vacant(entry) => {
                entry.insert(coefficient);
            }
            Entry::Occupied(mut entry) => {
                *entry.get_mut() += coefficient;
                if entry.get().is_zero() {
                    entry.remove();
                }
            }
        }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: impl Into<BigInt>, other: &Polynomial) -> Polynomial {
        let factor = factor.into();
        for (monomial, coefficient) in other.terms() {
            self.add_term(monomial.clone(), coefficient * &factor);
        }
        self
    }

    pub fn minus(&self, other: &Polynomial) -> Polynomial {
        self.clone().plus(-1, other)
    }

    /// The product. An atom that `is_bit` is its own square.
    pub fn times(&self, other: &Polynomial, is_bit: impl Fn(Atom) -> bool) -> Polynomial {
        let mut product = Polynomial::default();
        for (left, left_coefficient) in self.terms() {
            for (right, right_coefficient) in other.terms() {
                let mut monomial: Monomial = left.iter().chain(right).copied().collect();
                monomial.sort_unstable();
                monomial.dedup_by(|a, b| a == b && is_bit(*a));
                product.add_term(monomial, left_coefficient * right_coefficient);
            }
        }
        product
    }

    /// The polynomial without the terms that are multiples of `modulus`.
    pub fn without_multiples_of(mut self, modulus: &BigInt) -> Polynomial {
        self.0.retain(|_, coefficient| !(&*coefficient % modulus).is_zero());
        self
    }
}
