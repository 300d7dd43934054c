//! Faults that a test plants in the printer, to see that the proof catches each.

use crate::fix::site::IntType;
use crate::lang::write::tree::{Callee, Expr, Kind, Operator, Prefix, Statement};

/// Spoils an expression, and says whether it could.
#[derive(Clone, Copy)]
pub(crate) struct Fault(fn(&mut Expr) -> bool);

fn replace(expr: &mut Expr, old: Operator, new: Operator) -> bool {
    let has_it = expr.kind == Kind::Binary(old);
    if has_it {
        expr.kind = Kind::Binary(new);
    }
    has_it
}

fn become_operand(expr: &mut Expr, position: usize, applies: bool) -> bool {
    if applies {
        *expr = expr.operands[position].clone();
    }
    applies
}

fn cast_operand(expr: &mut Expr, name: &str, bits: u32, applies: bool) -> bool {
    if applies {
        expr.operands[0] = Expr::cast(expr.operands[0].clone(), &IntType::new(name, bits, !name.starts_with('u')));
    }
    applies
}

fn is_builtin(expr: &Expr, start: &str) -> bool {
    matches!(&expr.kind, Kind::Call(Callee::Builtin(name)) if name.starts_with(start))
}

pub(crate) const FAULTS: [(&str, Fault); 14] = [
    (
        "a constant is off by one",
        Fault(|expr| {
            let Kind::Literal(literal) = &mut expr.kind else { return false };
            literal.magnitude ^= 1;
            true
        }),
    ),
    ("a sum is a difference", Fault(|expr| replace(expr, Operator::Add, Operator::Sub))),
    ("a mask is set and not taken", Fault(|expr| replace(expr, Operator::And, Operator::Or))),
    ("a shift goes the other way", Fault(|expr| replace(expr, Operator::Shr, Operator::Shl))),
    ("a strict comparison is not", Fault(|expr| replace(expr, Operator::Lt, Operator::Le))),
    ("a complement is lost", Fault(|expr| become_operand(expr, 0, expr.kind == Kind::Prefix(Prefix::Complement)))),
    ("a cast is lost", Fault(|expr| become_operand(expr, 0, expr.kind == Kind::Cast))),
    ("the guard of a count of zeros is lost", Fault(|expr| become_operand(expr, 1, expr.kind == Kind::Conditional))),
    (
        "the arms of a conditional change places",
        Fault(|expr| {
            let is_conditional = expr.kind == Kind::Conditional;
            if is_conditional {
                expr.operands.swap(1, 2);
            }
            is_conditional
        }),
    ),
    (
        "a 64-bit builtin takes 32 bits",
        Fault(|expr| {
            let Kind::Call(Callee::Builtin(name)) = &mut expr.kind else { return false };
            name.strip_suffix("ll").map(str::to_owned).map(|short| *name = short).is_some()
        }),
    ),
    ("an argument is narrowed", Fault(|expr| cast_operand(expr, "unsigned char", 8, is_builtin(expr, "parity")))),
    ("a shift is signed", Fault(|expr| cast_operand(expr, "int", 32, expr.kind == Kind::Binary(Operator::Shr)))),
    // The value is right on every machine that wraps, so no test of values would see it.
    (
        "a sum may overflow",
        Fault(|expr| {
            let is_sum = expr.kind == Kind::Binary(Operator::Add) && expr.ty.bits() == 32 && !expr.ty.is_signed;
            if is_sum {
                let int = IntType::new("int", 32, true);
                expr.operands = expr.operands.iter().map(|operand| Expr::cast(operand.clone(), &int)).collect();
            }
            is_sum
        }),
    ),
    (
        "another variable is read",
        Fault(|expr| {
            let is_second = expr.kind == Kind::Variable(1);
            if is_second {
                expr.kind = Kind::Variable(0);
            }
            is_second
        }),
    ),
];

fn plant(fault: Fault, expr: &mut Expr) -> bool {
    fault.0(expr) || expr.operands.iter_mut().any(|operand| plant(fault, operand))
}

/// The statements with the fault in the first place that it fits.
pub(super) fn planted(fault: Option<Fault>, mut statements: Vec<Statement>) -> Vec<Statement> {
    let mut values = statements.iter_mut().filter_map(|statement| match statement {
        Statement::Declare { value, .. } => value.as_mut(),
        Statement::Assign { value, .. } | Statement::Store { value, .. } => Some(value),
        Statement::Return(value) | Statement::Value { value, .. } => Some(value),
    });
    if let Some(fault) = fault {
        values.any(|value| plant(fault, value));
    }
    statements
}
