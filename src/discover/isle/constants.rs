//! Terms over constants, as calls of the `u64` helpers in Cranelift's prelude.
//!
//! A constant is held zero-extended, and each result that could be wider than its type is masked. A helper that fails,
//! as on a division by zero, only keeps the rule from firing.

use super::Refusal;
use super::text::Writer;
use crate::ir::{Node, Op};
use crate::lang::template::{Kind, Literal, NodeId};

impl Writer<'_> {
    fn mask(&self, node: NodeId) -> String {
        if self.is_bool(node) { "1".into() } else { format!("(ty_mask {})", self.type_of(node)) }
    }

    fn sign_bit(&self, node: NodeId) -> String {
        if self.is_bool(node) { "1".into() } else { format!("(ty_smin {})", self.type_of(node)) }
    }

    fn bits(&self, node: NodeId) -> String {
        if self.is_bool(node) { "1".into() } else { format!("(ty_bits_u64 {})", self.type_of(node)) }
    }

    fn masked(&self, node: NodeId, value: String) -> String {
        format!("(u64_and {value} {})", self.mask(node))
    }

    /// Names the result of a helper that may fail. ISLE allows those only in conditions.
    fn fallible(&mut self, call: String) -> String {
        let name = self.fresh_name();
        self.require(format!("(if-let {name} {call})"));
        name
    }

    fn literal(&self, node: NodeId, literal: Literal) -> String {
        match literal {
            Literal::Number { negative: false, magnitude } => magnitude.to_string(),
            Literal::Number { magnitude: 1, .. } => self.mask(node),
            Literal::Number { magnitude, .. } => self.masked(node, format!("(u64_wrapping_sub 0 {magnitude})")),
            Literal::IntMin => self.sign_bit(node),
            Literal::IntMax => format!("(u64_xor {} {})", self.mask(node), self.sign_bit(node)),
            Literal::Splat(byte) => self.masked(node, format!("{:#x}", u64::from_le_bytes([byte; 8]))),
            Literal::WidthOf(of) => self.bits(of.unwrap_or(node)),
        }
    }

    fn unary_constant(&mut self, node: NodeId, op: Op, operand: NodeId) -> Result<String, Refusal> {
        let a = self.constant(operand)?;
        Ok(match op {
            Op::ZExt => a,
            Op::Trunc => self.masked(node, a),
            Op::SExt => {
                let sign = self.sign_bit(operand);
                self.masked(node, format!("(u64_wrapping_sub (u64_xor {a} {sign}) {sign})"))
            }
            Op::Ctlz => format!("(u64_sub (u64_add (u32_into_u64 (u64_leading_zeros {a})) {}) 64)", self.bits(node)),
            // The ones above the type stop the count at its width.
            Op::Cttz => format!("(u32_into_u64 (u64_trailing_zeros (u64_or {a} (u64_not {}))))", self.mask(node)),
            _ => return Err(no_helper(op)),
        })
    }

    fn binary_constant(&mut self, node: NodeId, operation: &Node<NodeId>) -> Result<String, Refusal> {
        let a = self.constant(operation.operands[0])?;
        let b = self.constant(operation.operands[1])?;
        let name = operation.op.name();
        Ok(match operation.op {
            Op::And | Op::Or | Op::Xor => format!("(u64_{name} {a} {b})"),
            Op::Add | Op::Sub | Op::Mul => self.masked(node, format!("(u64_wrapping_{name} {a} {b})")),
            Op::UDiv => self.fallible(format!("(u64_checked_div {a} {b})")),
            Op::URem => self.fallible(format!("(u64_checked_rem {a} {b})")),
            Op::LShr => self.fallible(format!("(u64_checked_shr {a} (u64_try_into_u32 {b}))")),
            Op::Shl => {
                let shifted = self.fallible(format!("(u64_checked_shl {a} (u64_try_into_u32 {b}))"));
                self.masked(node, shifted)
            }
            // Flipping the sign bit adds an offset that makes the value unsigned. Shifted too, it is taken off again.
            Op::AShr => {
                self.require(format!("(if-let true (u64_lt {b} {}))", self.bits(node)));
                let sign = self.sign_bit(node);
                let shifted = self.fallible(format!("(u64_checked_shr (u64_xor {a} {sign}) (u64_try_into_u32 {b}))"));
                let offset = self.fallible(format!("(u64_checked_shr {sign} (u64_try_into_u32 {b}))"));
                self.masked(node, format!("(u64_wrapping_sub {shifted} {offset})"))
            }
            // The rule fires only where the sum does not saturate.
            Op::UAddSat => {
                let sum = self.fallible(format!("(u64_checked_add {a} {b})"));
                self.require(format!("(if-let true (u64_lt_eq {sum} {}))", self.mask(node)));
                sum
            }
            op => return Err(no_helper(op)),
        })
    }

    /// A term over constants, as a `u64`.
    pub fn constant(&mut self, node: NodeId) -> Result<String, Refusal> {
        match self.kind(node) {
            Kind::Variable(_) if self.is_constant(node) => Ok(self.name(node)),
            Kind::Variable(_) => Err("its guard is about values, of which Cranelift knows no bits or ranges".into()),
            Kind::Literal(literal) => Ok(self.literal(node, literal)),
            Kind::Op(operation) => match *operation.args() {
                [operand] => self.unary_constant(node, operation.op, operand),
                [_, _] => self.binary_constant(node, &operation),
                _ => Err(no_helper(operation.op)),
            },
        }
    }

    /// A call that gives a comparison's or an overflow's `bool`.
    fn test(&mut self, operation: &Node<NodeId>) -> Result<String, Refusal> {
        let [left, right, _] = operation.operands;
        if operation.op == Op::Eq
            && self.number(right) == Some(1)
            && let Kind::Op(count) = self.kind(left)
            && count.op == Op::Ctpop
        {
            return Ok(format!("(u64_is_power_of_two {})", self.constant(count.operands[0])?));
        }
        let a = self.constant(left)?;
        let b = self.constant(right)?;
        let sign = self.sign_bit(left);
        let sum = self.masked(left, format!("(u64_wrapping_add {a} {b})"));
        let difference = format!("(u64_wrapping_sub {a} {b})");
        let signs_both_flip = |first: String, second: String| {
            format!("(u64_ne (u64_and (u64_and (u64_xor {first}) (u64_xor {second})) {sign}) 0)")
        };
        Ok(match operation.op {
            Op::Eq => format!("(u64_eq {a} {b})"),
            Op::Ne => format!("(u64_ne {a} {b})"),
            Op::Ult | Op::USubO => format!("(u64_lt {a} {b})"),
            Op::Ule => format!("(u64_lt_eq {a} {b})"),
            Op::Slt => format!("(u64_lt (u64_xor {a} {sign}) (u64_xor {b} {sign}))"),
            Op::Sle => format!("(u64_lt_eq (u64_xor {a} {sign}) (u64_xor {b} {sign}))"),
            Op::UAddO => format!("(u64_lt {sum} {a})"),
            Op::SAddO => signs_both_flip(format!("{a} {sum}"), format!("{b} {sum}")),
            Op::SSubO => signs_both_flip(format!("{a} {b}"), format!("{a} {difference}")),
            op => return Err(no_helper(op)),
        })
    }

    /// Adds the conditions that a guard is `expected`.
    pub fn guard(&mut self, node: NodeId, expected: bool) -> Result<(), Refusal> {
        let Kind::Op(operation) = self.kind(node) else {
            let value = self.constant(node)?;
            self.require(format!("(if-let {expected} (u64_ne {value} 0))"));
            return Ok(());
        };
        let [a, b, _] = operation.operands;
        match (operation.op, expected) {
            (Op::And, true) | (Op::Or, false) => {
                self.guard(a, expected)?;
                self.guard(b, expected)
            }
            (Op::Xor, _) if self.number(b) == Some(-1) => self.guard(a, !expected),
            (Op::And | Op::Or, _) => Err("its guard has alternatives".into()),
            _ => {
                let test = self.test(&operation)?;
                self.require(format!("(if-let {expected} {test})"));
                Ok(())
            }
        }
    }
}

fn no_helper(op: Op) -> Refusal {
    format!("Cranelift's prelude cannot work out `{}` of constants", op.name())
}
