//! Code that is almost an idiom, and so may have been meant to be one: it differs on few inputs, or by one [edit](super::edits).
//!
//! A warning must be true of the whole term, so the idiom is put in the site's place and the two are run side by side. What a
//! guard hides, and a value that the code asks for by name, are no fault.

use super::Workspace;
use super::instance::{Instance, TOO_MANY_MISMATCHES, mismatches};
use super::pool::{Pool, SAMPLES};
use super::site::Site;
use crate::ir::{Id, Lane, Op};
use crate::prove::{Answer, Budget, Claim};
use rustc_hash::FxHashSet;

/// Code that would be an idiom but for a slip, and the smallest input that was found to show it.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) struct NearMiss {
    pub idiom: String,
    /// What would mend it, as the end of "it would be right if".
    pub edit: Option<String>,
    /// Each input that the code reads: its number and its value.
    pub inputs: Vec<(usize, String)>,
    /// Both are values of the whole term.
    pub gives: String,
    pub idiom_gives: String,
    /// Whether it is proved that the idiom's operand has no other value at which they differ.
    pub is_only: bool,
}

/// Whether the site reads like an attempt to spell the idiom out, so that a difference is worth a word.
pub(super) fn is_attempt<L: Lane>(work: &Workspace, pool: &mut Pool<L>, site: &Site, instance: &Instance) -> bool {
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

/// Whether a site differs from an idiom on so few samples that it is worth a closer look.
pub(super) fn is_close<L: Lane>(work: &Workspace, pool: &mut Pool<L>, site: &Site, instance: &Instance) -> bool {
    let wrong = mismatches(work, pool, site, instance.term).len();
    // With more operands, more code agrees by chance, so the match must be closer.
    wrong > 0 && wrong * instance.operands.len().pow(2) < TOO_MANY_MISMATCHES && is_attempt(work, pool, site, instance)
}

/// The idiom with one value of its operand patched, if that is proved to be the site.
pub(super) fn patched<L: Lane>(
    work: &mut Workspace,
    pool: &mut Pool<L>,
    site: &Site,
    instance: &Instance,
) -> Option<Id> {
    let [operand] = instance.operands[..] else { return None };
    let wrong = *mismatches(work, pool, site, instance.term).first()?;
    let values = work.dag.evaluate(pool.sample(wrong));
    let is_exception = work.dag.fold_constant(Op::Eq, operand, values[operand.index()]);
    let exception = work.dag.constant_like(site.id, values[site.id.index()]);
    let patched = work.dag.fold_op(Op::Select, &[is_exception, exception, instance.term]);
    if !mismatches(work, pool, site, patched).is_empty() {
        return None;
    }
    let claim = Claim::new(&work.dag, &work.widths, &work.care, site.id, patched);
    matches!(work.prover.decide(&claim, Budget::Normal), Answer::Proved(_)).then_some(patched)
}

/// A term and the same with an idiom in place of one site.
struct Replay<'w, 'a> {
    work: &'w Workspace<'a>,
    roots: [Id; 2],
    /// The tests for equality of an input with a constant.
    named: Vec<Id>,
    /// The conditions, with their values, under which the site is a constant. That is meant too.
    guards: Vec<(Id, u128)>,
}

impl Replay<'_, '_> {
    /// The values of both, if they differ on an input that is in the care set and that the code does not ask for by name.
    fn difference(&self, inputs: &[u128]) -> Option<[u128; 2]> {
        let dag = &self.work.dag;
        let values = dag.evaluate(inputs);
        let value = |id: Id| values[id.index()];
        let is_named = self.named.iter().any(|&test| value(dag[test].operands[0]) == value(dag[test].operands[1]));
        let is_named = is_named || self.guards.iter().any(|&(condition, truth)| value(condition) == truth);
        let [old, new] = self.roots.map(value);
        (old != new && !is_named && self.work.care.iter().all(|&condition| value(condition) == 1)).then_some([old, new])
    }

    /// Lowers each input in turn to the least of some simple values that still shows a difference, and then clears its bits.
    fn shrink(&self, inputs: &mut [u128], read: &[usize]) {
        for &at in read {
            let bits = 0..self.work.widths[at].bits();
            let mut simple: Vec<u128> =
                bits.clone().flat_map(|bit| [(1 << bit) - 1, 1 << bit, (1 << bit) + 1]).collect();
            simple.sort_unstable();
            let mut lower_to = |value: &dyn Fn(u128) -> u128| {
                let old = inputs[at];
                inputs[at] = value(old);
                if inputs[at] >= old || self.difference(inputs).is_none() {
                    inputs[at] = old;
                }
            };
            simple.into_iter().for_each(|value| lower_to(&|_| value));
            bits.rev().for_each(|bit| lower_to(&|old| old & !(1 << bit)));
        }
    }
}

/// The warning for a site of the term `root`, unless no input shows it. `edit` and `is_only` are left for the caller to fill in.
pub(super) fn report<L: Lane>(
    work: &mut Workspace,
    pool: &mut Pool<L>,
    root: Id,
    site: &Site,
    instance: &Instance,
) -> Option<NearMiss> {
    let mended = work.replaced(root, site.id, instance.term);
    let dag = &work.dag;
    let mut guards = Vec::new();
    let mut guarded = dag[site.id];
    while guarded.op == Op::Select {
        let [condition, if_true, if_false] = guarded.operands;
        let (truth, other_arm) = match (dag[if_true].op, dag[if_false].op) {
            (Op::Const, _) => (1, if_false),
            (_, Op::Const) => (0, if_true),
            _ => break,
        };
        guards.push((condition, truth));
        guarded = dag[other_arm];
    }
    let names_a_value = |id: &Id| {
        let [value, constant, _] = dag[*id].operands;
        matches!(dag[*id].op, Op::Eq | Op::Ne)
            && dag[constant].op == Op::Const
            && (dag[value].op == Op::Input || instance.operands.contains(&value))
    };
    let cone = dag.cone(&[root, work.source]);
    let replay =
        Replay { work, roots: [root, mended], guards, named: cone.iter().copied().filter(names_a_value).collect() };
    let wrong: Vec<usize> = pool.differences(dag, root, mended, u128::MAX).take(SAMPLES / 16).collect();
    let mut inputs = wrong
        .into_iter()
        .map(|place| pool.sample(place).to_vec())
        .find(|inputs| replay.difference(inputs).is_some())?;
    let read: Vec<usize> =
        dag.cone(&[root]).into_iter().filter(|&id| dag[id].op == Op::Input).map(|id| dag[id].imm as usize).collect();
    replay.shrink(&mut inputs, &read);
    let [gives, idiom_gives] = replay.difference(&inputs)?.map(|value| dag[root].width.show(value));
    Some(NearMiss {
        idiom: instance.idiom.name.clone(),
        edit: None,
        inputs: read.into_iter().map(|at| (at, work.widths[at].show(inputs[at]))).collect(),
        gives,
        idiom_gives,
        is_only: false,
    })
}
