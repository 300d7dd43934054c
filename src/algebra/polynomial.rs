//! Polynomials with integer coefficients over numbered atoms.

use num_bigint::BigInt;
use num_traits::Zero;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// A product of atoms, in order. The empty one is 1.
pub(crate) type Monomial = SmallVec<[u32; 3]>;

/// No coefficient is zero, so equal polynomials are equal values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Polynomial(pub BTreeMap<Monomial, BigInt>);

impl Polynomial {
    pub fn constant(value: impl Into<BigInt>) -> Self {
        Polynomial::default().plus_term(Monomial::new(), value.into())
    }

    pub fn atom(number: u32) -> Self {
        Polynomial::default().plus_term(Monomial::from_slice(&[number]), 1.into())
    }

    pub fn plus_term(mut self, monomial: Monomial, coefficient: BigInt) -> Self {
        let sum = self.0.remove(&monomial).unwrap_or_default() + coefficient;
        if !sum.is_zero() {
            self.0.insert(monomial, sum);
        }
        self
    }

    /// `self + factor * other`.
    pub fn plus(self, factor: impl Into<BigInt>, other: &Polynomial) -> Self {
        let factor = factor.into();
        other.0.iter().fold(self, |sum, (monomial, coefficient)| sum.plus_term(monomial.clone(), coefficient * &factor))
    }

    /// The product. An atom that `is_bit` is its own square.
    pub fn times(&self, other: &Polynomial, is_bit: impl Fn(u32) -> bool) -> Self {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        pairs.fold(Polynomial::default(), |sum, (left, right)| {
            let mut monomial: Monomial = left.0.iter().chain(right.0).copied().collect();
            monomial.sort_unstable();
            monomial.dedup_by(|a, b| a == b && is_bit(*a));
            sum.plus_term(monomial, left.1 * right.1)
        })
    }
}
