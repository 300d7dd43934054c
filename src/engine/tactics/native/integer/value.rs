//! Polynomials with bounds on their values.

use crate::engine::algebra::Polynomial;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::One;

/// `2^bits`.
pub(super) fn power(bits: u32) -> BigInt {
    BigInt::one() << bits
}

/// The integers from `low` to `high`, both included.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Bounds {
    pub low: BigInt,
    pub high: BigInt,
}

impl Bounds {
    pub fn new(low: impl Into<BigInt>, high: impl Into<BigInt>) -> Bounds {
        Bounds { low: low.into(), high: high.into() }
    }

    pub fn exactly(value: BigInt) -> Bounds {
        Bounds { low: value.clone(), high: value }
    }

    pub fn unsigned(bits: u32) -> Bounds {
        Bounds::new(0, power(bits) - 1)
    }

    pub fn signed(bits: u32) -> Bounds {
        Bounds::new(-power(bits - 1), power(bits - 1) - 1)
    }

    pub fn is_single(&self) -> bool {
        self.low == self.high
    }

    pub fn covers(&self, other: &Bounds) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    pub fn intersection(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub fn hull(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn plus(self, other: Bounds) -> Bounds {
        Bounds { low: self.low + other.low, high: self.high + other.high }
    }

    pub fn scaled(&self, factor: &BigInt) -> Bounds {
        let [a, b] = [&self.low * factor, &self.high * factor];
        if a <= b { Bounds { low: a, high: b } } else { Bounds { low: b, high: a } }
    }

    pub fn times(&self, other: &Bounds) -> Bounds {
        self.scaled(&other.low).hull(self.scaled(&other.high))
    }

    /// Of the quotient by a positive divisor, rounded down.
    pub fn floor(&self, divisor: &BigInt) -> Bounds {
        Bounds { low: self.low.div_floor(divisor), high: self.high.div_floor(divisor) }
    }
}

/// A polynomial, with bounds that may be tighter than its terms show.
#[derive(Clone)]
pub(super) struct Value {
    pub polynomial: Polynomial,
    pub bounds: Bounds,
}

impl Value {
    pub fn constant(value: impl Into<BigInt>) -> Value {
        let value = value.into();
        Value { polynomial: Polynomial::constant(value.clone()), bounds: Bounds::exactly(value) }
    }

    /// `self + factor * other`.
    pub fn plus(self, factor: impl Into<BigInt>, other: &Value) -> Value {
        let factor = factor.into();
        let bounds = self.bounds.plus(other.bounds.scaled(&factor));
        Value { polynomial: self.polynomial.plus(factor, &other.polynomial), bounds }
    }

    pub fn minus(&self, other: &Value) -> Value {
        self.clone().plus(-1, other)
    }

    /// The same value, of which the caller knows more.
    pub fn within(self, bounds: Bounds) -> Value {
        Value { polynomial: self.polynomial, bounds: self.bounds.intersection(bounds) }
    }
}
