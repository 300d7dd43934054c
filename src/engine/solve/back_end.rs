//! Which results are gains in machine code, and not only in the target's tables.
//!
//! LLVM rewrites code before it selects instructions, so two terms of different prices often give the same machine code.
//! The source and the results go into a graph of their own, which knows only what LLVM does: known and demanded bits,
//! regrouped chains, and the rules of `targets/back-end.rules`. Each is then priced by the cheapest term in its class.

use super::explore::charge_for_graph;
use super::{Dialect, Region};
use crate::engine::cost::Objective;
use crate::engine::rules::{self, RuleSet};
use crate::engine::saturate::{Graph, Limits};
use crate::engine::search::Workspace;
use crate::ir::poison::CareForm;
use crate::ir::{Dag, Flags, Id, Node, Op, OpSet};
use std::sync::LazyLock;

const RULES_TEXT: &str = include_str!("../../../targets/back-end.rules");

static RULES: LazyLock<RuleSet> = LazyLock::new(|| RuleSet::alone(rules::read_embedded("back-end.rules", RULES_TEXT)));

/// Whether back ends seldom fold the operator into its neighbours. Rotates and the GPU's own products are no such intrinsics.
fn is_seldom_folded(op: Op) -> bool {
    let is_opaque_intrinsic = op.is_intrinsic() && !op.is_funnel() && !op.is_mul24();
    is_opaque_intrinsic || op.is_division() || matches!(op, Op::Mul | Op::Load)
}

/// Those of `candidates` that a machine would gain from, in their order.
pub(super) fn real_gains(
    work: &mut Workspace,
    region: &Region,
    dialect: Dialect,
    total: &CareForm,
    mut candidates: Vec<Id>,
) -> Vec<Id> {
    let calls_of = |term: Id| work.target.library_calls(&work.dag, term, &work.free);
    candidates.retain(|&term| !calls_of(term).has_more_than(&calls_of(work.source)));
    candidates.retain(|&term| !work.loses_somewhere(term, work.source));
    // LLVM's rewrites are for size. A shorter path is a gain even if the instructions are the same.
    if !work.target.is_machine() || work.target.objective != Objective::Size {
        return candidates;
    }

    // Two things cost about an instruction that the prices do not show. A value that the source did not read has to stay in a
    // register until here. And the back end folds a plain operator into its neighbours more often than any other.
    let source_terms = work.cone(work.source);
    let source_ops: OpSet = source_terms.iter().map(|&id| work.dag[id].op).collect();
    let source_cost = work.price(work.source).value;
    candidates.retain(|&term| {
        let is_kept_alive = |id: Id| id != term && work.free.contains(&id) && !source_terms.contains(&id);
        let is_opaque =
            |id: Id| work.is_work(id) && is_seldom_folded(work.dag[id].op) && !source_ops.has(work.dag[id].op);
        work.price(term).value + 1 < source_cost
            || !work.cone(term).into_iter().any(|id| is_kept_alive(id) || is_opaque(id))
    });

    let source_instructions = work.price(work.source).instructions;
    let is_shorter = |term: Id| work.price(term).instructions < source_instructions;
    // The prices of vectors know few folds, and LLVM turns most other spellings back into its own.
    candidates.retain(|&term| !dialect.is_lane || is_shorter(term));
    // Code that a person wrote is worth having shorter, even if LLVM would come to the same.
    let mut doubtful = candidates.clone();
    doubtful.retain(|&term| dialect.is_compiled || !is_shorter(term));
    // LLVM does little with a GPU's own intrinsics.
    doubtful.retain(|&term| !work.cone(term).iter().any(|&id| work.dag[id].op.is_mul24()));
    if doubtful.is_empty() {
        return candidates;
    }

    let full_graph = std::mem::replace(&mut work.graph, Graph::new(&work.dag, work.allowed, false));
    learn_from_source(work, region, total);
    for &term in [work.source].iter().chain(&doubtful) {
        rewrite(work, term);
    }
    let source_cost = least_cost(work, work.source);
    candidates.retain(|&term| !doubtful.contains(&term) || least_cost(work, term) < source_cost);
    charge_for_graph(work);
    work.graph = full_graph;
    candidates
}

/// Tells the graph what the back end reads from the source's own instructions.
fn learn_from_source(work: &mut Workspace, region: &Region, total: &CareForm) {
    let source = &region.program.dag;
    for id in source.cone(&region.program.roots) {
        let Node { op, width, flags, operands, .. } = source[id];
        if op.is_shift() {
            let in_range = work.dag.fold_constant(Op::Ult, total.terms[&operands[1]], width.value());
            if work.dag[in_range].op != Op::Const {
                work.graph.assume(&mut work.dag, in_range);
            }
        } else if op == Op::Or && flags.has(Flags::DISJOINT) {
            let sum = work.dag.fold(Node::new(Op::Add, width, &[total.terms[&operands[0]], total.terms[&operands[1]]]));
            work.graph.equate(&work.dag, [total.terms[&id], sum], "disjoint", String::new);
        } else if op.is_division()
            && flags.has(Flags::EXACT)
            && let Some(divisor) = source[operands[1]].constant().filter(|&divisor| divisor != 0)
        {
            let product = exact_quotient(&mut work.dag, op, total.terms[&operands[0]], divisor);
            work.graph.equate(&work.dag, [total.terms[&id], product], "exact division", String::new);
        }
    }
}

/// A division with no remainder, as a shift and a product with the inverse of the divisor's odd part.
fn exact_quotient(dag: &mut Dag, division: Op, dividend: Id, divisor: u128) -> Id {
    let twos = divisor.trailing_zeros();
    let (shift, odd) = match division {
        Op::SDiv => (Op::AShr, (dag[dividend].width.signed(divisor) >> twos) as u128),
        _ => (Op::LShr, divisor >> twos),
    };
    // Newton's iteration doubles the number of right bits, and an odd number is its own inverse in the lowest three.
    let mut inverse = odd;
    while odd.wrapping_mul(inverse) != 1 {
        inverse = inverse.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(inverse)));
    }
    let shifted = dag.fold_constant(shift, dividend, twos.into());
    dag.fold_constant(Op::Mul, shifted, inverse)
}

fn rewrite(work: &mut Workspace, term: Id) {
    let limits = Limits { rounds: 5, nodes: 40 + 4 * work.cone(term).len() };
    work.normalize(term);
    work.graph.saturate(&work.dag, term, &RULES, limits, &mut []);
}

fn least_cost(work: &mut Workspace, term: Id) -> u32 {
    let cheapest = work.graph.extract(&mut work.dag, term, work.target, &work.free);
    work.price(cheapest).value
}
