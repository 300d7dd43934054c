//! The rule language's shorthands, as terms: building them, and telling them in a term.

use crate::ir::{Dag, Id, Op, Width};

/// The outermost word of a term, and the operands that it takes.
pub(super) struct Phrase {
    pub word: &'static str,
    pub operands: Vec<Id>,
}

/// Where a term stands in a rule. Only a guard has words such as `pow2` and `add-nuw`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Side,
    Guard,
}

/// Whether a value means the same at every width.
pub(super) fn is_extreme(width: Width, value: u128) -> bool {
    [0, 1, width.mask(), width.sign_bit(), width.sign_bit() - 1].contains(&value)
}

pub(super) fn nonneg(dag: &mut Dag, a: Id) -> Id {
    let minus_one = dag.constant_like(a, u128::MAX);
    dag.op(Op::Slt, &[minus_one, a])
}

pub(super) fn pow2(dag: &mut Dag, a: Id) -> Id {
    let ones = dag.op(Op::Ctpop, &[a]);
    dag.op_constant(Op::Eq, ones, 1)
}

pub(super) fn mask(dag: &mut Dag, a: Id) -> Id {
    let next = dag.op_constant(Op::Add, a, 1);
    disjoint(dag, a, next)
}

pub(super) fn odd(dag: &mut Dag, a: Id) -> Id {
    let low = dag.op_constant(Op::And, a, 1);
    dag.op_constant(Op::Ne, low, 0)
}

pub(super) fn disjoint(dag: &mut Dag, a: Id, b: Id) -> Id {
    let both = dag.op(Op::And, &[a, b]);
    dag.op_constant(Op::Eq, both, 0)
}

pub(super) fn subset(dag: &mut Dag, a: Id, b: Id) -> Id {
    let outside = dag.not(b);
    disjoint(dag, a, outside)
}

pub(super) fn low_mask(dag: &mut Dag, count: Id) -> Id {
    let ones = dag.constant_like(count, u128::MAX);
    let high = dag.op(Op::Shl, &[ones, count]);
    dag.not(high)
}

fn is_number(dag: &Dag, id: Id, value: i128) -> bool {
    dag[id].constant() == Some(dag[id].width.wrap(value))
}

fn shorthand(word: &'static str, operands: &[Id]) -> Option<Phrase> {
    Some(Phrase { word, operands: operands.to_vec() })
}

fn value_shorthand(dag: &Dag, id: Id) -> Option<Phrase> {
    if let Some(inner) = dag.complemented(id) {
        let [shifted, count, _] = dag[inner].operands;
        let is_low_mask = dag[inner].op == Op::Shl && is_number(dag, shifted, -1);
        return if is_low_mask { shorthand("low-mask", &[count]) } else { shorthand("not", &[inner]) };
    }
    let [a, b, _] = dag[id].operands;
    if dag[id].op == Op::Sub && is_number(dag, a, 0) { shorthand("neg", &[b]) } else { None }
}

fn no_overflow(dag: &Dag, overflow: Id) -> Option<Phrase> {
    let word = match dag[overflow].op {
        Op::UAddO => "add-nuw",
        Op::SAddO => "add-nsw",
        Op::Ult => "sub-nuw",
        Op::SSubO => "sub-nsw",
        Op::UMulO => "mul-nuw",
        Op::SMulO => "mul-nsw",
        _ => return None,
    };
    shorthand(word, dag[overflow].args())
}

/// For `a & b == 0`.
fn no_common_bit(dag: &Dag, a: Id, b: Id) -> Option<Phrase> {
    let [addend, step, _] = dag[b].operands;
    if dag[b].op == Op::Add && addend == a && is_number(dag, step, 1) {
        return shorthand("mask", &[a]);
    }
    match dag.complemented(b) {
        Some(superset) => shorthand("subset", &[a, superset]),
        None => shorthand("disjoint", &[a, b]),
    }
}

/// For `back == value`, where `back` may be `value` shifted there and back.
fn no_bit_lost(dag: &Dag, back: Id, value: Id) -> Option<Phrase> {
    let [there, count, _] = dag[back].operands;
    let word = match (dag[there].op, dag[back].op) {
        (Op::Shl, Op::LShr) => "shl-nuw",
        (Op::Shl, Op::AShr) => "shl-nsw",
        (Op::LShr, Op::Shl) => "lshr-exact",
        (Op::AShr, Op::Shl) => "ashr-exact",
        _ => return None,
    };
    if dag[there].args() == [value, count] { shorthand(word, &[value, count]) } else { None }
}

fn condition_shorthand(dag: &Dag, id: Id) -> Option<Phrase> {
    if let Some(inner) = dag.complemented(id) {
        return no_overflow(dag, inner);
    }
    let [a, b, _] = dag[id].operands;
    let [first, second, _] = dag[a].operands;
    match (dag[id].op, dag[a].op) {
        (Op::Mul, _) if is_number(dag, b, -1) => shorthand("neg", &[a]),
        (Op::Eq, Op::Ctpop) if is_number(dag, b, 1) => shorthand("pow2", &[first]),
        (Op::Eq, Op::And) if is_number(dag, b, 0) => no_common_bit(dag, first, second),
        (Op::Eq, Op::Shl | Op::LShr | Op::AShr) => no_bit_lost(dag, a, b).or_else(|| no_bit_lost(dag, b, a)),
        (Op::Eq, _) => no_bit_lost(dag, b, a),
        (Op::Ne, Op::And) if is_number(dag, b, 0) && is_number(dag, second, 1) => shorthand("odd", &[first]),
        (Op::Ne, _) if is_number(dag, b, 0) => shorthand("nonzero", &[a]),
        (Op::Slt, _) if is_number(dag, b, 0) => shorthand("negative", &[a]),
        (Op::Slt, _) if is_number(dag, a, -1) => shorthand("nonneg", &[b]),
        (Op::Sle, _) if is_number(dag, a, 0) => shorthand("nonneg", &[b]),
        _ => None,
    }
}

/// The shortest way to say an operation.
pub(super) fn phrase(dag: &Dag, id: Id, place: Place) -> Phrase {
    if place == Place::Guard
        && let Some(phrase) = condition_shorthand(dag, id)
    {
        return phrase;
    }
    value_shorthand(dag, id).unwrap_or_else(|| Phrase { word: dag[id].op.name(), operands: dag[id].args().to_vec() })
}
