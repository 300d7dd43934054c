//! Arithmetic on polynomials, with a new atom for each result that is not one.

use super::value::{Bounds, Value, power};
use crate::engine::algebra::{Atom, MAX_DEGREE, Monomial, Polynomial};
use crate::ir::Id;
use cranelift_entity::PrimaryMap;
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Signed, Zero};
use rustc_hash::FxHashMap;

/// A product with more terms than this is not formed.
const MAX_TERMS: usize = 600;

pub(super) type Definition = crate::prove::kernel::integers::Definition<Polynomial>;

pub(super) struct AtomData {
    pub definition: Definition,
    pub bounds: Bounds,
}

/// The bits of a value from `start` up to `end`, as a number.
#[derive(Clone)]
pub(super) struct Field {
    pub start: u32,
    pub end: u32,
    pub value: Value,
}

/// A polynomial as `divisor * whole + rest`.
struct Split {
    whole: Polynomial,
    rest: Value,
}

#[derive(Default)]
pub(super) struct Atoms {
    pub all: PrimaryMap<Atom, AtomData>,
    by_definition: FxHashMap<Definition, Atom>,
}

impl Atoms {
    pub(super) fn define(&mut self, definition: Definition, bounds: Bounds) -> Value {
        if bounds.is_single() {
            return Value::constant(bounds.low);
        }
        let entry = self.by_definition.entry(definition.clone());
        let atom = *entry.or_insert_with(|| self.all.push(AtomData { definition, bounds: bounds.clone() }));
        Value { polynomial: Polynomial::atom(atom), bounds }
    }

    pub fn is_bit(&self, atom: Atom) -> bool {
        let bounds = &self.all[atom].bounds;
        bounds.low.is_zero() && bounds.high.is_one()
    }

    pub fn monomial_bounds(&self, monomial: &Monomial) -> Bounds {
        let mut bounds = Bounds::new(1, 1);
        for &atom in monomial {
            bounds = bounds.times(&self.all[atom].bounds);
        }
        bounds
    }

    /// The polynomial with the bounds that its terms show.
    pub(super) fn bounded(&self, polynomial: Polynomial) -> Value {
        let mut bounds = Bounds::default();
        for (monomial, coefficient) in polynomial.terms() {
            bounds = bounds.plus(match monomial[..] {
                [atom] => self.all[atom].bounds.scaled(coefficient),
                _ => self.monomial_bounds(monomial).scaled(coefficient),
            });
        }
        Value { polynomial, bounds }
    }

    pub(super) fn times(&self, a: &Value, b: &Value) -> Option<Value> {
        if a.polynomial.term_count() * b.polynomial.term_count() > MAX_TERMS {
            return None;
        }
        let polynomial = a.polynomial.times_over_bits(&b.polynomial, |atom| self.is_bit(atom));
        if polynomial.degree() > MAX_DEGREE {
            return None;
        }
        Some(Value { polynomial, bounds: a.bounds.times(&b.bounds) })
    }

    /// Takes whole multiples of `divisor` out of each coefficient, which leaves each but the constant at least `-bias`.
    fn split(&self, polynomial: &Polynomial, divisor: &BigInt, bias: &BigInt) -> Split {
        let mut whole = Polynomial::default();
        let mut rest = Polynomial::default();
        for (monomial, coefficient) in polynomial.terms() {
            let quotient = if monomial.is_empty() {
                coefficient.div_floor(divisor)
            } else {
                (coefficient + bias).div_floor(divisor)
            };
            rest.add_term(monomial.clone(), coefficient - &quotient * divisor);
            whole.add_term(monomial.clone(), quotient);
        }
        Split { whole, rest: self.bounded(rest) }
    }

    /// `value / divisor`, rounded down. This needs no atom when the terms below the divisor cannot carry.
    pub(super) fn floor(&mut self, value: &Value, divisor: &BigInt) -> Value {
        let bounds = value.bounds.floor(divisor);
        if bounds.is_single() {
            return Value::constant(bounds.low);
        }
        let mut split = self.split(&value.polynomial, divisor, &BigInt::zero());
        if !split.rest.bounds.floor(divisor).is_single() {
            // Coefficients near zero keep the carry small, and give `x - y` and `x + -1 * y` the same one.
            split = self.split(&value.polynomial, divisor, &((divisor - 1) / 2));
        }
        let carry = self.carry(split.rest, divisor);
        Value { polynomial: split.whole.plus(1, &carry.polynomial), bounds }
    }

    /// As [`Atoms::floor`], for a value with no whole multiples left in it.
    fn carry(&mut self, rest: Value, divisor: &BigInt) -> Value {
        let bounds = rest.bounds.floor(divisor);
        if bounds.is_single() {
            return Value::constant(bounds.low);
        }
        // `floor((r + floor(p / a)) / d)` is `floor((a r + p) / (a d))`, which gives nested shifts one spelling.
        for (monomial, coefficient) in rest.polynomial.terms() {
            if let [atom] = monomial[..]
                && coefficient.is_one()
                && let Definition::Floor { dividend: inner, divisor: inner_divisor } = &self.all[atom].definition
            {
                let others = rest.polynomial.minus(&Polynomial::atom(atom));
                let dividend = self.bounded(inner.clone().plus(inner_divisor.clone(), &others));
                let divisor = inner_divisor * divisor;
                return self.floor(&dividend, &divisor);
            }
        }
        self.define(Definition::Floor { dividend: rest.polynomial, divisor: divisor.clone() }, bounds)
    }

    pub(super) fn modulo(&mut self, value: &Value, divisor: &BigInt) -> Value {
        let quotient = self.floor(value, divisor);
        let rest = value.clone().plus(-divisor, &quotient);
        self.bounded(rest.polynomial).within(rest.bounds).within(Bounds::new(0, divisor - 1))
    }

    /// Cuts an unsigned value of `width` bits into fields. One starts at bit 0, and one at each bit of `cuts`.
    pub(super) fn fields(&mut self, value: &Value, width: u32, cuts: u128) -> Vec<Field> {
        let mut fields = Vec::new();
        let mut start = 0;
        let mut from_start = value.clone();
        for end in field_ends(width, cuts) {
            let from_end = self.floor(value, &power(end));
            let bits = self.bounded(from_start.polynomial.plus(-power(end - start), &from_end.polynomial));
            let bits = bits.within(Bounds::unsigned(end - start)).within(Bounds::new(0, from_start.bounds.high));
            fields.push(Field { start, end, value: bits });
            start = end;
            from_start = from_end;
        }
        fields
    }

    /// A node as a sum of free lanes, cut as by [`Atoms::fields`]. It must be at most `most`.
    pub(super) fn lanes(&mut self, node: Id, width: u32, cuts: u128, most: &BigInt) -> Value {
        let mut sum = Value::constant(0);
        let mut start = 0;
        for end in field_ends(width, cuts) {
            let bounds = Bounds::unsigned(end - start).intersection(Bounds::new(0, most >> start));
            sum = sum.plus(power(start), &self.define(Definition::Field { node, start, end }, bounds));
            start = end;
        }
        sum
    }

    pub(super) fn is_negative(&mut self, value: Value) -> Value {
        // In a difference, terms may have cancelled that the bounds still count twice.
        let value = self.bounded(value.polynomial).within(value.bounds);
        let surely = value.bounds.high.is_negative();
        let possibly = value.bounds.low.is_negative();
        self.define(Definition::IsNegative(value.polynomial), Bounds::new(surely, possibly))
    }

    pub(super) fn is_zero(&mut self, value: Value) -> Value {
        let surely = value.polynomial.is_zero();
        let possibly = surely || value.bounds.covers(&Bounds::default());
        self.define(Definition::IsZero(value.polynomial), Bounds::new(surely, possibly))
    }
}

fn field_ends(width: u32, cuts: u128) -> impl Iterator<Item = u32> {
    (1..width).filter(move |bit| cuts >> bit & 1 == 1).chain([width])
}
