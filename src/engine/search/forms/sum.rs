//! Sums with constant coefficients.

use crate::engine::search::Workspace;
use crate::ir::{Dag, Id, Op, Width};
use std::collections::BTreeMap;

const MINUS_ONE: u128 = u128::MAX;

/// A term times a constant.
#[derive(Clone, Copy)]
pub(super) struct Scaled {
    pub term: Id,
    pub factor: u128,
}

/// A term or its negation. Those that are not negated sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Signed {
    is_negated: bool,
    term: Id,
}

/// The sum of one or more parts. It is negated only if all of them are.
fn add_up(dag: &mut Dag, mut parts: Vec<Signed>) -> Signed {
    parts.sort_unstable();
    let mut sum = parts[0];
    for part in &parts[1..] {
        let op = if part.is_negated == sum.is_negated { Op::Add } else { Op::Sub };
        sum.term = dag.fold_op(op, &[sum.term, part.term]);
    }
    sum
}

fn scale(dag: &mut Dag, value: Signed, factor: u128) -> Signed {
    if factor == 1 {
        return value;
    }
    let term = if value.is_negated {
        dag.fold_constant(Op::Mul, value.term, factor.wrapping_neg())
    } else if factor.is_power_of_two() {
        dag.fold_constant(Op::Shl, value.term, factor.ilog2().into())
    } else {
        dag.fold_constant(Op::Mul, value.term, factor)
    };
    Signed { is_negated: false, term }
}

/// `constant` plus the terms. Terms whose factors differ only in sign share one multiply.
pub(super) fn build(dag: &mut Dag, width: Width, terms: &[Scaled], constant: u128) -> Id {
    let mut by_magnitude: BTreeMap<u128, Vec<Signed>> = BTreeMap::new();
    for &Scaled { term, factor } in terms {
        let factor = width.signed(factor);
        if factor != 0 {
            by_magnitude.entry(factor.unsigned_abs()).or_default().push(Signed { is_negated: factor < 0, term });
        }
    }
    let mut parts = Vec::new();
    for (magnitude, members) in by_magnitude {
        let group = add_up(dag, members);
        parts.push(scale(dag, group, magnitude));
    }
    let constant = dag.constant(width, constant);
    if parts.is_empty() {
        return constant;
    }
    let sum = add_up(dag, parts);
    if sum.is_negated {
        dag.fold_op(Op::Sub, &[constant, sum.term])
    } else {
        dag.fold_op(Op::Add, &[sum.term, constant])
    }
}

/// If the node is a linear combination of its two operands, their factors.
fn operand_factors(work: &mut Workspace, id: Id) -> Option<[u128; 2]> {
    let node = work.dag[id];
    let &[a, b] = node.args() else { return None };
    match (node.op, work.dag[b].constant()) {
        (Op::Add, _) => Some([1, 1]),
        (Op::Sub, _) => Some([1, MINUS_ONE]),
        (Op::Mul, Some(factor)) => Some([factor, 0]),
        (Op::Shl, Some(amount)) if amount < node.width.value() => Some([1 << amount, 0]),
        // `~a` is `-a + -1`.
        (Op::Xor, Some(ones)) if ones == node.width.mask() => Some([MINUS_ONE, 1]),
        (Op::Or | Op::Xor, _) => {
            let zeros = work.graph.facts(&work.dag, a).known.zeros | work.graph.facts(&work.dag, b).known.zeros;
            let are_disjoint = zeros.value == node.width.mask();
            are_disjoint.then_some([1, 1])
        }
        _ => None,
    }
}

/// `root` as a sum with like terms collected, looking only into the nodes that `opens` allows.
pub(super) fn collect(work: &mut Workspace, root: Id, opens: &dyn Fn(Id) -> bool) -> Option<Id> {
    let mut terms = Vec::new();
    let mut constant = 0u128;
    // Users come off before their operands, so each node has its whole factor when it is opened.
    let mut pending = BTreeMap::from([(root, 1u128)]);
    while let Some((id, factor)) = pending.pop_last() {
        if let Some(value) = work.dag[id].constant() {
            constant = constant.wrapping_add(factor.wrapping_mul(value));
        } else if opens(id)
            && let Some(inner_factors) = operand_factors(work, id)
        {
            for (&operand, inner) in work.dag[id].args().iter().zip(inner_factors) {
                let total = pending.entry(operand).or_default();
                *total = total.wrapping_add(factor.wrapping_mul(inner));
            }
        } else if id == root {
            return None;
        } else {
            terms.push(Scaled { term: id, factor });
        }
    }
    let width = work.dag[root].width;
    Some(build(&mut work.dag, width, &terms, constant))
}
