//! Code that is almost an idiom, and so may have been meant to be one.

use super::Workspace;
use super::instance::{Instance, TOO_MANY_MISMATCHES, mismatches};
use super::pool::Pool;
use super::site::Site;
use crate::ir::{Id, Lane, Op};
use crate::prove::{Answer, Budget, Claim};
use rustc_hash::FxHashSet;

/// Code that agrees with an idiom on nearly every sample, and differs on the input given.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct NearMiss {
    pub idiom: String,
    /// Each input that the code reads: its number and its value.
    pub inputs: Vec<(usize, String)>,
    pub gives: String,
    pub idiom_gives: String,
    /// Whether it is proved that the idiom's operand has no other value at which they differ.
    pub is_only: bool,
}

pub(super) struct Finding {
    /// There is none if the two differ only by the pool's noise.
    pub report: Option<NearMiss>,
    /// The idiom with one value of its operand patched, if that is proved to be the site.
    pub patched: Option<Id>,
}

/// Whether the site reads like an attempt to spell the idiom out, so that a difference is worth a word.
fn is_attempt<L: Lane>(work: &Workspace, pool: &mut Pool<L>, site: &Site, instance: &Instance) -> bool {
    const MIN_SIZE: usize = 6;
    const MIN_DISTINCT_VALUES: usize = 5;
    let dag = &work.dag;
    if site.cone.len() < MIN_SIZE || site.demand != dag[site.id].width.mask() {
        return false;
    }
    // An idiom that is nearly constant, or nearly its own operand, is close to all sorts of code.
    let distinct: FxHashSet<L> = pool.values(dag, instance.term).iter().copied().collect();
    let is_like_site = |&operand: &Id| mismatches(work, pool, site, operand).len() < TOO_MANY_MISMATCHES;
    if distinct.len() < MIN_DISTINCT_VALUES || instance.operands.iter().any(is_like_site) {
        return false;
    }
    // On one byte of a word, a shift is as good as any permutation of the word.
    let used = pool.values(dag, instance.term).iter().fold(0, |bits, value| bits | value.get());
    if matches!(dag[instance.term].op, Op::Bswap | Op::Bitreverse) && 2 * used.count_ones() <= dag[site.id].width.bits()
    {
        return false;
    }
    // Whoever calls the idiom's own intrinsic knows of it, and differs on purpose.
    let idiom_ops: Vec<Op> = dag.cone(&[instance.term]).into_iter().map(|id| dag[id].op).collect();
    let is_intrinsic = |op: Op| op >= Op::Ctpop;
    !site.cone.iter().any(|&id| is_intrinsic(dag[id].op) && idiom_ops.contains(&dag[id].op))
}

pub(super) fn examine<L: Lane>(
    work: &mut Workspace,
    pool: &mut Pool<L>,
    site: &Site,
    instance: &Instance,
) -> Option<Finding> {
    let wrong = mismatches(work, pool, site, instance.term);
    // With more operands, more code agrees by chance, so the match must be closer.
    let is_close = wrong.len() * instance.operands.len().pow(2) < TOO_MANY_MISMATCHES;
    if !is_close || !is_attempt(work, pool, site, instance) {
        return None;
    }
    let values = work.dag.evaluate(pool.sample(*wrong.first()?));

    let operand = instance.operands[0];
    let is_exception = work.dag.fold_constant(Op::Eq, operand, values[operand.index()]);
    let exception = work.dag.constant_like(site.id, values[site.id.index()]);
    let patched = work.dag.fold_op(Op::Select, &[is_exception, exception, instance.term]);
    let is_only = instance.operands.len() == 1 && mismatches(work, pool, site, patched).is_empty() && {
        let claim = Claim::new(&work.dag, &work.widths, &work.care, site.id, patched);
        matches!(work.prover.decide(&claim, Budget::Normal), Answer::Proved(_))
    };
    Some(Finding { report: report(work, site, instance, &values, is_only), patched: is_only.then_some(patched) })
}

/// `values` has the total value of each node, on the input that is to be shown.
fn report(work: &Workspace, site: &Site, instance: &Instance, values: &[u128], is_only: bool) -> Option<NearMiss> {
    if values[site.id.index()] == values[instance.term.index()] {
        return None;
    }
    let dag = &work.dag;
    let show = |id: Id| dag[id].width.show(values[id.index()]);
    let inputs = dag.cone(&[site.id]).into_iter().filter(|&id| dag[id].op == Op::Input);
    Some(NearMiss {
        idiom: instance.idiom.name.clone(),
        inputs: inputs.map(|id| (dag[id].imm as usize, show(id))).collect(),
        gives: show(site.id),
        idiom_gives: show(instance.term),
        is_only,
    })
}
