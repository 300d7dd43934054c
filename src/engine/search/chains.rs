//! Chains of one associative operator. The rules do not saturate associativity; instead the few groupings that could
//! matter are added here: operands with a source in common side by side, so that a rule can see both.

use super::Workspace;
use crate::engine::cost::Objective;
use crate::ir::{Dag, Id, IdMap, IdSet, Op};

const MAX_OPERANDS: usize = 64;
/// How many pairs of one chain's operands are put side by side.
const MAX_PAIRS: usize = 4;

/// The operands joined from left to right.
fn join(dag: &mut Dag, op: Op, operands: &[Id]) -> Id {
    let mut joined = operands[0];
    for &operand in &operands[1..] {
        joined = dag.fold_op(op, &[joined, operand]);
    }
    joined
}

/// Joins the two operands that are ready soonest, again and again.
fn balance(work: &mut Workspace, op: Op, mut operands: Vec<Id>) -> Id {
    while operands.len() > 1 {
        operands.sort_by_cached_key(|&operand| work.price(operand));
        let pair = work.dag.fold_op(op, &operands[..2]);
        operands.splice(..2, [pair]);
    }
    operands[0]
}

/// Whether two values are alike in form, or are computed from a common one within two steps.
fn are_related(dag: &Dag, a: Id, b: Id) -> bool {
    let arity = dag[a].op.arity();
    let same_operand = arity > 1 && dag[a].operands[1] == dag[b].operands[1];
    if dag[a].op == dag[b].op && (arity == 1 || same_operand) {
        return true;
    }
    let sources = |id: Id| {
        let operands = dag[id].args().iter().flat_map(|&arg| dag[arg].args().iter().copied().chain([arg]));
        operands.chain([id]).filter(|&id| dag[id].op != Op::Const)
    };
    sources(a).any(|source| sources(b).any(|other| other == source))
}

/// The operands of the chain that ends at `top`. Its other operations, which nothing else uses, are added to `inner`.
fn flatten(work: &Workspace, top: Id, use_counts: &IdMap<u32>, inner: &mut IdSet) -> Vec<Id> {
    let mut operands = Vec::new();
    let mut pending = work.dag[top].args().to_vec();
    while let Some(id) = pending.pop() {
        let continues = work.dag[id].op == work.dag[top].op && work.is_work(id) && use_counts[&id] == 1;
        if continues && operands.len() + pending.len() < MAX_OPERANDS {
            inner.insert(id);
            pending.extend(work.dag[id].args());
        } else {
            operands.push(id);
        }
    }
    operands
}

/// The operands in order, with the constants folded into one at the end.
fn fold_constants(dag: &mut Dag, op: Op, mut operands: Vec<Id>) -> Vec<Id> {
    operands.sort_unstable();
    let (constants, mut folded): (Vec<Id>, Vec<Id>) = operands.into_iter().partition(|&id| dag[id].op == Op::Const);
    if !constants.is_empty() {
        folded.push(join(dag, op, &constants));
    }
    folded
}

fn groupings(work: &mut Workspace, op: Op, operands: Vec<Id>) -> Vec<Id> {
    let mut groupings = vec![join(&mut work.dag, op, &operands)];
    let all_pairs = (0..operands.len()).flat_map(|b| (0..b).map(move |a| [a, b]));
    let is_worthwhile = |&[a, b]: &[usize; 2]| operands.len() == 3 || are_related(&work.dag, operands[a], operands[b]);
    let pairs: Vec<[usize; 2]> = all_pairs.filter(is_worthwhile).take(MAX_PAIRS).collect();
    for pair in pairs {
        let rest = (0..operands.len()).filter(|at| !pair.contains(at));
        let pair_first: Vec<Id> = pair.into_iter().chain(rest).map(|at| operands[at]).collect();
        groupings.push(join(&mut work.dag, op, &pair_first));
    }
    if work.target.objective == Objective::Latency {
        groupings.push(balance(work, op, operands));
    }
    groupings
}

/// Says whether the graph changed.
pub(super) fn regroup(work: &mut Workspace, root: Id) -> bool {
    let operations = work.operations(root);
    let use_counts = work.dag.use_counts(&operations);
    let mut inner = IdSet::default();
    let mut changed = false;
    for &top in operations.iter().rev() {
        let op = work.dag[top].op;
        if !op.is_associative() || inner.contains(&top) {
            continue;
        }
        let operands = flatten(work, top, &use_counts, &mut inner);
        if operands.len() < 3 {
            continue;
        }
        let operands = fold_constants(&mut work.dag, op, operands);
        for grouping in groupings(work, op, operands) {
            let because = || format!("`{}` is associative and commutative", op.name());
            changed |= work.graph.equate(&work.dag, [top, grouping], "regroup", because);
        }
    }
    changed
}

/// For a product of two values that are extended from one width, those values.
fn narrow_factors(dag: &Dag, product: Id) -> Option<[Id; 2]> {
    if dag[product].op != Op::Mul {
        return None;
    }
    let unextended = |factor: Id| match dag[factor].op {
        Op::ZExt | Op::SExt => Some(dag[factor].operands[0]),
        _ => None,
    };
    let a = unextended(dag[product].operands[0])?;
    let b = unextended(dag[product].operands[1])?;
    (dag[a].width == dag[b].width).then_some([a, b])
}

/// A product is the low part of a wider one of the same factors. No rule can say so, since only the right side has the
/// wider type. Says whether the graph changed.
pub(super) fn share_products(work: &mut Workspace, root: Id) -> bool {
    let cone = work.cone(root);
    let mut changed = false;
    for &wide in &cone {
        let Some(factors) = narrow_factors(&work.dag, wide) else { continue };
        let narrow = work.dag.fold_op(Op::Mul, &factors);
        if cone.contains(&narrow) {
            let low_part = work.dag.resize(wide, work.dag[narrow].width, Op::ZExt);
            let because = || "the wider product is there".to_owned();
            changed |= work.graph.equate(&work.dag, [narrow, low_part], "low-product", because);
        }
    }
    changed
}
