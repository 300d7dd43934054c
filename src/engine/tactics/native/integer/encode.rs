//! The polynomial of each operator.

use super::{Bounds, Definition, Derivation, Hint, Integers, Lanes, Value, edges, power};
use crate::ir::{Id, Op};
use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};

/// Truth values with at most this many terms are multiplied out, and larger ones get an atom for their conjunction.
const MAX_TRUTH_TERMS: usize = 2;

fn plain(unwrapped: Value) -> Option<Derivation> {
    Some(Derivation { unwrapped, hint: Hint::None })
}

fn constant_of(value: &Value) -> Option<u128> {
    value.polynomial.as_constant()?.to_u128()
}

impl Integers<'_> {
    /// `None` if the operator has no encoding, or the result would be too large.
    pub(super) fn derive(&mut self, id: Id) -> Option<Derivation> {
        let node = self.claim.dag[id];
        let width = self.claim.dag.operand_width(&node).bits();
        let operands: Vec<Value> = (0..node.op.arity()).map(|position| self.operand(id, position).clone()).collect();
        match (node.op, &operands[..]) {
            (Op::Const, _) => plain(Value::constant(node.imm)),
            (Op::ZExt | Op::Trunc, [a]) => plain(a.clone()),
            (Op::SExt, _) => plain(self.signed(node.operands[0])),
            (Op::Add, [a, b]) => plain(a.clone().plus(1, b)),
            (Op::Sub, [a, b]) => plain(a.minus(b)),
            (Op::Mul, [a, b]) if self.is_assumed_to_fit(id) => {
                plain(self.atoms.times(a, b)?.within(Bounds::unsigned(width)))
            }
            (Op::Mul, [a, b]) => plain(self.atoms.times(a, b)?),
            (Op::UDiv, [a, b]) => plain(self.quotient(a, b, width)),
            (Op::URem, [a, b]) => self.remainder(a, b),
            (Op::And | Op::Or | Op::Xor, [a, b]) => self.bitwise(node.op, a, b, width),
            (Op::Shl | Op::LShr, [a, amount]) if self.divides_by_variable && constant_of(amount).is_none() => {
                self.variable_shift(node.op, a, amount, width)
            }
            (Op::Shl | Op::LShr | Op::AShr, [a, amount]) => {
                let factor = power(constant_of(amount)?.min(width.into()) as u32);
                let shifted = if node.op == Op::AShr { self.signed(node.operands[0]) } else { a.clone() };
                match node.op {
                    Op::Shl => plain(Value::constant(0).plus(factor, &shifted)),
                    _ => plain(self.atoms.floor(&shifted, &factor)),
                }
            }
            (Op::Eq, [a, b]) => plain(self.atoms.is_zero(a.minus(b))),
            (Op::Ult, [a, b]) => plain(self.atoms.is_negative(a.minus(b))),
            (Op::Slt, [a, b]) if b.polynomial.is_zero() => plain(self.sign_bit(a, width)),
            (Op::Slt, _) => {
                let difference = self.signed(node.operands[0]).minus(&self.signed(node.operands[1]));
                plain(self.atoms.is_negative(difference))
            }
            (Op::Select, [_, _, a]) if self.is_absolute_value(id) => plain(self.magnitude(a, width)?),
            (Op::Select, [condition, yes, no]) => {
                let step = self.atoms.times(condition, &yes.minus(no))?;
                plain(no.clone().plus(1, &step).within(yes.bounds.clone().hull(no.bounds.clone())))
            }
            (Op::Ctpop, [a]) if self.lanes == Lanes::EveryBit => Some(self.count_ones(a, width)),
            (Op::UMulO, [a, b]) => {
                let product = self.atoms.times(a, b)?;
                plain(self.is_above(&product, power(width) - 1))
            }
            (Op::SMulO, _) => plain(self.signed_product_overflows(node.operands[0], node.operands[1], width)?),
            _ => None,
        }
    }

    fn sign_bit(&mut self, value: &Value, width: u32) -> Value {
        // Spelt as a shift, it meets the shifts that the code has. But that may take several wide atoms, and in a
        // product a single bit is far easier.
        if self.divides_by_variable && value.polynomial.term_count() > 1 {
            return self.is_above(value, power(width - 1) - 1);
        }
        self.atoms.floor(value, &power(width - 1))
    }

    fn signed(&mut self, id: Id) -> Value {
        if let Some(signed) = self.known_signed_value(id) {
            return signed.clone();
        }
        let value = self.value(id).clone();
        let width = self.claim.dag[id].width.bits();
        let sign = self.sign_bit(&value, width);
        value.plus(-power(width), &sign).within(Bounds::signed(width))
    }

    /// Whether a select is `a < 0 ? 0 - a : a`.
    fn is_absolute_value(&self, select: Id) -> bool {
        let dag = &self.claim.dag;
        let [condition, negated, a] = dag[select].operands;
        let is_zero = |id: Id| dag[id].constant() == Some(0);
        let tests_sign =
            matches!((dag[condition].op, dag[condition].args()), (Op::Slt, &[x, zero]) if x == a && is_zero(zero));
        tests_sign && matches!((dag[negated].op, dag[negated].args()), (Op::Sub, &[zero, x]) if x == a && is_zero(zero))
    }

    /// The absolute value of the signed reading of `a`. A negative value is not zero, so its negation has no carry.
    fn magnitude(&mut self, a: &Value, width: u32) -> Option<Value> {
        let sign = self.sign_bit(a, width);
        let step = self.atoms.times(&sign, &Value::constant(power(width)).plus(-2, a))?;
        Some(a.clone().plus(1, &step).within(Bounds::new(0, power(width - 1))))
    }

    fn variable_shift(&mut self, op: Op, a: &Value, amount: &Value, width: u32) -> Option<Derivation> {
        let definition = Definition::Power { amount: amount.polynomial.clone(), width };
        let factor = self.atoms.define(definition, Bounds::new(1, power(width)));
        let unwrapped = if op == Op::Shl { self.atoms.times(a, &factor)? } else { self.quotient_or_zero(a, &factor) };
        Some(Derivation { unwrapped, hint: Hint::Power(factor.polynomial) })
    }

    fn is_above(&mut self, value: &Value, limit: BigInt) -> Value {
        self.atoms.is_negative(Value::constant(limit).minus(value))
    }

    fn signed_product_overflows(&mut self, a: Id, b: Id, width: u32) -> Option<Value> {
        for factor in [a, b] {
            let magnitude = self.magnitude(&self.value(factor).clone(), width)?;
            self.magnitudes.push(magnitude.polynomial);
        }
        let [a, b] = [self.signed(a), self.signed(b)];
        let product = self.atoms.times(&a, &b)?;
        let range = Bounds::signed(width);
        let is_above = self.is_above(&product, range.high);
        let is_below = self.atoms.is_negative(product.minus(&Value::constant(range.low)));
        Some(is_above.plus(1, &is_below).within(Bounds::new(0, 1)))
    }

    /// The quotient, or 0 for a divisor of 0.
    fn quotient_or_zero(&mut self, a: &Value, b: &Value) -> Value {
        match b.polynomial.as_constant() {
            Some(divisor) if divisor.is_zero() => Value::constant(0),
            Some(divisor) => self.atoms.floor(a, &divisor),
            None => {
                let definition = Definition::Quotient { dividend: a.polynomial.clone(), divisor: b.polynomial.clone() };
                self.atoms.define(definition, Bounds::new(0, a.bounds.high.clone()))
            }
        }
    }

    /// A divisor of 0 gives all ones.
    fn quotient(&mut self, a: &Value, b: &Value, width: u32) -> Value {
        let quotient = self.quotient_or_zero(a, b);
        let is_by_zero = self.atoms.is_zero(b.clone());
        quotient.plus(power(width) - 1, &is_by_zero).within(Bounds::unsigned(width))
    }

    /// A divisor of 0 leaves the dividend.
    fn remainder(&mut self, a: &Value, b: &Value) -> Option<Derivation> {
        let quotient = self.quotient_or_zero(a, b);
        let unwrapped = match b.polynomial.as_constant() {
            Some(divisor) if !divisor.is_zero() => self.atoms.modulo(a, &divisor),
            _ => a.minus(&self.atoms.times(&quotient, b)?).within(Bounds::new(0, a.bounds.high.clone())),
        };
        Some(Derivation { unwrapped, hint: Hint::Quotient(quotient.polynomial) })
    }

    /// `a | b` is `a + b - (a & b)`, and `a ^ b` is that less `a & b` once more.
    fn bitwise(&mut self, op: Op, a: &Value, b: &Value, width: u32) -> Option<Derivation> {
        let Derivation { unwrapped: both, hint } = self.and(a, b, width)?;
        let unwrapped = match op {
            Op::And => both,
            Op::Or => a.clone().plus(1, b).plus(-1, &both),
            _ => a.clone().plus(1, b).plus(-2, &both),
        };
        Some(Derivation { unwrapped: unwrapped.within(Bounds::unsigned(width)), hint })
    }

    fn and(&mut self, a: &Value, b: &Value, width: u32) -> Option<Derivation> {
        if let Some(mask) = constant_of(b) {
            return Some(self.masked(0, a, mask, width));
        }
        if let Some(mask) = constant_of(a) {
            return Some(self.masked(1, b, mask, width));
        }
        if width == 1 {
            if a.polynomial.term_count().max(b.polynomial.term_count()) <= MAX_TRUTH_TERMS {
                return plain(self.atoms.times(a, b)?);
            }
            return plain(self.is_above(&a.clone().plus(1, b), 1.into()));
        }
        // Fresh bits serve a count better than one atom that is then cut up.
        if self.lanes == Lanes::EveryBit {
            return None;
        }
        let mut operands = [a.polynomial.clone(), b.polynomial.clone()];
        operands.sort();
        let [first, second] = operands;
        let most = a.bounds.high.clone().min(b.bounds.high.clone());
        plain(self.atoms.define(Definition::And(first, second), Bounds::new(0, most)))
    }

    fn masked(&mut self, operand: usize, value: &Value, mask: u128, width: u32) -> Derivation {
        let fields = self.atoms.fields(value, width, edges(mask));
        let mut sum = Value::constant(0);
        for field in fields.iter().filter(|field| mask >> field.start & 1 == 1) {
            sum = sum.plus(power(field.start), &field.value);
        }
        Derivation { unwrapped: sum, hint: Hint::Fields { operand, fields } }
    }

    fn count_ones(&mut self, value: &Value, width: u32) -> Derivation {
        let fields = self.atoms.fields(value, width, u128::MAX);
        let mut count = Value::constant(0);
        for field in &fields {
            count = count.plus(1, &field.value);
        }
        Derivation { unwrapped: count, hint: Hint::Fields { operand: 0, fields } }
    }
}
