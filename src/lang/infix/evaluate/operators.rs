//! The arithmetic operators, and where each is undefined.

use super::Evaluator;
use super::terms::Value;
use crate::ir::{Id, Op, Width};
use crate::lang::Result;
use crate::lang::infix::lexer::Token;
use crate::lang::infix::{Language, Type, literal};

impl Evaluator<'_> {
    pub(super) fn unary(&mut self, operator: &str, operand: Value) -> Value {
        if operator == "!" {
            if operand.of == Type::BOOL {
                return Value::boolean(self.terms.op_constant(Op::Xor, operand.id, 1));
            }
            return Value::boolean(self.terms.op_constant(Op::Eq, operand.id, 0));
        }
        let Value { id, of } = self.terms.promote(operand);
        let zero = self.terms.constant(of, 0).id;
        match operator {
            "-" => Value { id: self.terms.op(Op::Sub, &[zero, id]), of },
            "~" => Value { id: self.terms.op_constant(Op::Xor, id, u128::MAX), of },
            _ => Value { id, of },
        }
    }

    /// An operator that evaluates both operands.
    pub(super) fn binary(&mut self, operator: &str, left: Value, right: Value) -> Value {
        if matches!(operator, "<<" | ">>" | ">>>") {
            return self.shift(operator, left, right);
        }
        // Promoting two truth values would not change what these operators give.
        let keeps_one_bit =
            left.of == Type::BOOL && right.of == Type::BOOL && matches!(operator, "&" | "|" | "^" | "==" | "!=");
        let [left, right] = if keeps_one_bit { [left, right] } else { self.terms.balance(left, right) };
        let by_sign = |unsigned: Op, signed: Op| if left.of.is_signed { signed } else { unsigned };
        let op = match operator {
            "+" => Op::Add,
            "-" => Op::Sub,
            "*" => Op::Mul,
            "/" => by_sign(Op::UDiv, Op::SDiv),
            "%" => by_sign(Op::URem, Op::SRem),
            "&" => Op::And,
            "|" => Op::Or,
            "^" => Op::Xor,
            "==" => Op::Eq,
            "!=" => Op::Ne,
            "<" | ">" => by_sign(Op::Ult, Op::Slt),
            "<=" | ">=" => by_sign(Op::Ule, Op::Sle),
            _ => unreachable!("the parser knows no operator `{operator}`"),
        };
        if op.is_division() {
            return Value { id: self.divide(op, left.id, right.id), of: left.of };
        }
        let operands = if matches!(operator, ">" | ">=") { [right.id, left.id] } else { [left.id, right.id] };
        Value { id: self.terms.op(op, &operands), of: if op.is_comparison() { Type::BOOL } else { left.of } }
    }

    pub(super) fn divide(&mut self, op: Op, dividend: Id, mut divisor: Id) -> Id {
        let mut is_defined = self.terms.op_constant(Op::Ne, divisor, 0);
        if matches!(op, Op::SDiv | Op::SRem) {
            let by_minus_one = self.terms.op_constant(Op::Eq, divisor, u128::MAX);
            let fits = self.terms.op_constant(Op::Ne, dividend, self.terms.dag[dividend].width.sign_bit());
            if self.language == Language::Java {
                // There the least value over -1 wraps round to itself, as if it were divided by 1.
                let one = self.terms.dag.constant_like(divisor, 1);
                let wrapping = self.terms.choose(fits, divisor, one);
                divisor = self.terms.choose(by_minus_one, wrapping, divisor);
            } else {
                is_defined = self.terms.choose(by_minus_one, fits, is_defined);
            }
        }
        self.require(is_defined);
        self.terms.op(op, &[dividend, divisor])
    }

    fn shift(&mut self, operator: &str, value: Value, amount: Value) -> Value {
        let Value { id, of } = self.terms.promote(value);
        let op = match operator {
            "<<" => Op::Shl,
            ">>" if of.is_signed => Op::AShr,
            _ => Op::LShr,
        };
        let mut narrowed = self.terms.cast(amount, of).id;
        if self.language == Language::Java && of.width.bits().is_power_of_two() {
            narrowed = self.terms.op_constant(Op::And, narrowed, of.width.value() - 1);
        } else {
            // The amount is judged before it is narrowed, or `x << 0x100000000` would be `x << 0`.
            let whole = self.terms.cast(amount, Type::unsigned(amount.of.width.max(of.width))).id;
            let is_in_range = self.terms.op_constant(Op::Ult, whole, of.width.value());
            if !self.is_freezing || whole != narrowed {
                self.require(is_in_range);
            }
        }
        Value { id: self.terms.op(op, &[id, narrowed]), of }
    }

    pub(super) fn power(&mut self, operator: Token, base: Value, exponent: Value) -> Result<Value> {
        let count = self.terms.as_constant(exponent).filter(|&count| count <= exponent.of.max());
        let count = count.ok_or_else(|| operator.error("a power needs a constant exponent that is not negative"))?;
        let base = self.terms.promote(base);
        if let Some(number) = self.exact_power(base, count) {
            return Ok(number);
        }
        if count == 0 {
            return Ok(self.terms.constant(base.of, 1));
        }
        // Square and multiply, from below the top bit of the exponent.
        let mut id = base.id;
        for bit in (0..count.ilog2()).rev() {
            id = self.terms.op(Op::Mul, &[id, id]);
            if count >> bit & 1 == 1 {
                id = self.terms.op(Op::Mul, &[id, base.id]);
            }
        }
        Ok(Value { id, of: base.of })
    }

    /// A power of a constant, where its own type is too narrow: `2**32` is the number that it looks like, and not 0.
    fn exact_power(&mut self, base: Value, count: u128) -> Option<Value> {
        let number = self.terms.as_constant(base).filter(|&number| number <= base.of.max())?;
        let power = number.checked_pow(count.try_into().ok()?).filter(|&power| power > base.of.max())?;
        let constant = literal::number(&power.to_string(), base.of.width.max(Width::I32), Language::C)?;
        Some(self.terms.constant(constant.of, constant.value))
    }
}
