//! Casts for the conversions that `-Wconversion` warns of. A compiler judges by the text alone, and knows far less of a
//! value's range than its [bounds](super::Bounds) say.

use super::Model;
use crate::ir::Width;
use crate::lang::write::IntType;
use crate::lang::write::terms::Terms;
use crate::lang::write::tree::{Callee, Expr, Kind, Operator, Prefix};

/// The builtins whose parameters have the type of their result.
const OF_OWN_TYPE: [&str; 4] = ["bswap", "bitreverse", "rotate", "elementwise"];

/// How many bits an expression plainly has at most, if it is plainly not negative.
fn plain_bits(expr: &Expr) -> Option<u32> {
    let of = |at: usize| plain_bits(&expr.operands[at]);
    let by_form = match expr.kind {
        Kind::Literal(literal) => (!literal.is_negative).then(|| u128::BITS - literal.magnitude.leading_zeros()),
        Kind::Prefix(Prefix::Not) => Some(1),
        Kind::Binary(operator) if operator.is_test() => Some(1),
        Kind::Binary(Operator::And) => of(0).into_iter().chain(of(1)).min(),
        Kind::Binary(Operator::Or | Operator::Xor) => of(0).zip(of(1)).map(|(a, b)| a.max(b)),
        Kind::Conditional => of(1).zip(of(2)).map(|(a, b)| a.max(b)),
        Kind::Binary(Operator::Shr) => of(0),
        _ => None,
    };
    by_form.into_iter().chain((!expr.ty.is_signed).then_some(expr.ty.bits())).min()
}

fn is_quiet(expr: &Expr, to: &IntType) -> bool {
    match plain_bits(expr) {
        _ if to.is_bool() || expr.ty.is_like(to) => true,
        _ if expr.is_literal() => expr.bounds.fits(to),
        Some(bits) => bits + u32::from(to.is_signed) <= to.bits(),
        None => to.is_signed && expr.ty.width <= to.width,
    }
}

/// The expression with every conversion in it written out, and also that to `to`.
pub(in crate::lang::write) fn explicit(terms: &Terms, mut expr: Expr, to: Option<&IntType>) -> Expr {
    let model = Model::of(terms.style);
    let unsigned = |bits: u32| terms.named_type(Width::of(bits), false);
    let (first, common) = match &expr.kind {
        Kind::Binary(operator) if operator.is_shift() || matches!(operator, Operator::AndAlso | Operator::OrElse) => {
            (0, None)
        }
        Kind::Binary(_) => (0, Some(model.common(&expr.operands[0].ty, &expr.operands[1].ty))),
        Kind::Conditional => (1, Some(expr.ty.clone())),
        Kind::Call(Callee::Builtin(name)) if name.starts_with("ia32") => (0, None),
        Kind::Call(Callee::Builtin(name)) if OF_OWN_TYPE.iter().any(|start| name.starts_with(start)) => {
            (0, Some(expr.ty.clone()))
        }
        Kind::Call(Callee::Builtin(name)) if name.ends_with("ll") => (0, unsigned(64)),
        Kind::Call(Callee::Builtin(name)) if name.ends_with('l') => {
            (0, Some(IntType::new("unsigned long", model.long_bits, false)))
        }
        Kind::Call(Callee::Builtin(_)) => (0, unsigned(model.int_bits)),
        _ => (0, None),
    };
    let operands = std::mem::take(&mut expr.operands).into_iter().enumerate();
    expr.operands =
        operands.map(|(at, operand)| explicit(terms, operand, common.as_ref().filter(|_| at >= first))).collect();
    match to {
        Some(to) if !is_quiet(&expr, to) => model.cast(&expr, to),
        _ => expr,
    }
}
