//! Polynomials in any variables, over the integers or over words.

use num_bigint::BigInt;
use num_traits::Zero;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt::Debug;
use std::hash::Hash;

pub(crate) use crate::prove::kernel::integers::Atom;

/// Where coefficients come from.
pub(crate) trait Ring: Copy + Debug + Ord + Hash {
    type Number: Clone + Debug + Ord + Hash + Zero;
    fn number(self, value: i128) -> Self::Number;
    fn sum(self, a: &Self::Number, b: &Self::Number) -> Self::Number;
    fn product(self, a: &Self::Number, b: &Self::Number) -> Self::Number;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Integers;

impl Ring for Integers {
    type Number = BigInt;

    fn number(self, value: i128) -> BigInt {
        value.into()
    }

    fn sum(self, a: &BigInt, b: &BigInt) -> BigInt {
        a + b
    }

    fn product(self, a: &BigInt, b: &BigInt) -> BigInt {
        a * b
    }
}

/// The words of a width.
impl Ring for crate::ir::Width {
    type Number = u128;

    fn number(self, value: i128) -> u128 {
        self.wrap(value)
    }

    fn sum(self, a: &u128, b: &u128) -> u128 {
        a.wrapping_add(*b) & self.mask()
    }

    fn product(self, a: &u128, b: &u128) -> u128 {
        a.wrapping_mul(*b) & self.mask()
    }
}

/// A product of variables, in order. The empty one is 1.
pub(crate) type Monomial<V = Atom> = SmallVec<[V; 3]>;

/// No coefficient is zero, so equal polynomials are equal values.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Polynomial<V = Atom, R: Ring = Integers> {
    pub ring: R,
    terms: BTreeMap<Monomial<V>, R::Number>,
}

impl<V: Copy + Ord, R: Ring> Polynomial<V, R> {
    pub fn zero(ring: R) -> Self {
        Polynomial { ring, terms: BTreeMap::new() }
    }

    pub fn single(ring: R, variables: &[V], coefficient: R::Number) -> Self {
        let mut polynomial = Polynomial::zero(ring);
        polynomial.add_term(Monomial::from_slice(variables), coefficient);
        polynomial
    }

    pub fn terms(&self) -> impl Iterator<Item = (&Monomial<V>, &R::Number)> {
        self.terms.iter()
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    /// The most variables in a term.
    pub fn degree(&self) -> usize {
        self.terms.keys().map(|monomial| monomial.len()).max().unwrap_or(0)
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    /// The value of a polynomial that has no variables.
    pub fn as_constant(&self) -> Option<R::Number> {
        match self.terms.last_key_value() {
            None => Some(R::Number::zero()),
            Some((monomial, value)) => monomial.is_empty().then(|| value.clone()),
        }
    }

    pub fn add_term(&mut self, monomial: Monomial<V>, coefficient: R::Number) {
        match self.terms.entry(monomial) {
            Entry::Vacant(entry) => {
                let reduced = self.ring.sum(&R::Number::zero(), &coefficient);
                if !reduced.is_zero() {
                    entry.insert(reduced);
                }
            }
            Entry::Occupied(mut entry) => {
                *entry.get_mut() = self.ring.sum(entry.get(), &coefficient);
                if entry.get().is_zero() {
                    entry.remove();
                }
            }
        }
    }

    /// `self + factor * other`.
    pub fn plus(mut self, factor: impl Into<R::Number>, other: &Self) -> Self {
        let factor = factor.into();
        for (monomial, coefficient) in other.terms() {
            self.add_term(monomial.clone(), self.ring.product(coefficient, &factor));
        }
        self
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.clone().plus(self.ring.number(-1), other)
    }

    pub fn times(&self, other: &Self) -> Self {
        self.times_over_bits(other, |_| false)
    }

    /// The product, in which a variable that `is_bit` is its own square.
    pub fn times_over_bits(&self, other: &Self, is_bit: impl Fn(V) -> bool) -> Self {
        let mut product = Polynomial::zero(self.ring);
        for (left, left_coefficient) in self.terms() {
            for (right, right_coefficient) in other.terms() {
                let mut monomial: Monomial<V> = left.iter().chain(right).copied().collect();
                monomial.sort_unstable();
                monomial.dedup_by(|a, b| a == b && is_bit(*a));
                product.add_term(monomial, self.ring.product(left_coefficient, right_coefficient));
            }
        }
        product
    }
}

impl Default for Polynomial {
    fn default() -> Polynomial {
        Polynomial::zero(Integers)
    }
}

impl Polynomial {
    pub fn constant(value: impl Into<BigInt>) -> Polynomial {
        Polynomial::single(Integers, &[], value.into())
    }

    pub fn atom(atom: Atom) -> Polynomial {
        Polynomial::single(Integers, &[atom], 1.into())
    }

    /// The polynomial without the terms that are multiples of `modulus`.
    pub fn without_multiples_of(mut self, modulus: &BigInt) -> Polynomial {
        self.terms.retain(|_, coefficient| !(&*coefficient % modulus).is_zero());
        self
    }
}
