//! Recognizing the idioms of `rules/idioms.sexp` by their values, and noticing code that almost is one.

use super::Workspace;
use super::offer::{Judge, Reply};
use super::pool::SAMPLES;
use super::site::Site;
use crate::ir::{Id, Lane, Op, Width};
use crate::prove::{Answer, Budget, Claim};
use crate::rules::{Idiom, idioms};
use rustc_hash::FxHashSet;

/// Code with fewer operations than this is left to the other methods.
const MIN_SIZE: usize = 4;
const MAX_OPERANDS: usize = 5;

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

/// Sets of values through which alone a site depends on the inputs, with several operations in between: single
/// values, the deepest first, and then the smallest sets of two and of three.
pub(super) fn cuts(work: &Workspace, site: &Site) -> Vec<Vec<Id>> {
    let (dag, mut frontier, mut found) = (&work.dag, vec![site.id], Vec::new());
    let mut passed = 0;
    // Opening the latest value first passes through every cut that has only one.
    while let Some(at) =
        (0..frontier.len()).filter(|&at| dag[frontier[at]].op != Op::Input).max_by_key(|&at| frontier[at])
    {
        let opened = frontier.swap_remove(at);
        frontier.extend(dag[opened].args().iter().filter(|&&arg| dag[arg].op != Op::Const));
        frontier.sort_unstable();
        frontier.dedup();
        passed += 1;
        if passed + 1 >= MIN_SIZE && (1..=3).contains(&frontier.len()) {
            found.push(frontier.clone());
        }
    }
    found.reverse();
    found.sort_by_key(Vec::len);
    let mut counts = [0; 4];
    found.retain(|cut| {
        counts[cut.len()] += 1;
        counts[cut.len()] <= [0, MAX_OPERANDS, 3, 2][cut.len()]
    });
    found
}

/// Each idiom over each cut, in every order, with the operands brought to one width.
fn instances(work: &mut Workspace, site: &Site, lane_bits: u32) -> Vec<(&'static Idiom, Vec<Id>, Id)> {
    const ORDERS: [&[&[usize]]; 3] =
        [&[&[0]], &[&[0, 1], &[1, 0]], &[&[0, 1, 2], &[1, 0, 2], &[0, 2, 1], &[2, 0, 1], &[1, 2, 0], &[2, 1, 0]]];
    let mut all = Vec::new();
    for cut in cuts(work, site) {
        let own = work.dag[cut[0]].width;
        let mut widths = vec![cut.iter().map(|&id| work.dag[id].width).max().unwrap_or(own), work.dag[site.id].width];
        // A value may be used at a narrower width than it has, as after a promotion.
        let used = work.graph.facts(&work.dag, cut[0]).unsigned.max.value;
        widths.extend(
            (cut.len() == 1)
                .then(|| Width::of((128 - used.leading_zeros()).next_power_of_two().clamp(8, 128)).min(own)),
        );
        widths.sort_unstable();
        widths.dedup();
        for width in widths.into_iter().filter(|width| width.bits() > 2) {
            let resized: Vec<Id> = cut.iter().map(|&id| work.dag.fold_resize(id, width, Op::ZExt)).collect();
            for (order, idiom) in
                ORDERS[cut.len() - 1].iter().flat_map(|order| idioms().iter().map(move |idiom| (order, idiom)))
            {
                let operands: Vec<Id> = order.iter().map(|&at| resized[at]).collect();
                let term =
                    (idiom.arity() == cut.len()).then(|| idiom.apply(&mut work.dag, &operands, lane_bits)).flatten();
                all.extend(term.map(|term| (idiom, operands, term)));
            }
        }
    }
    all
}

/// Idioms of several operations, as leaves for the bank, so that terms built on them are in reach.
pub(super) fn seeds(work: &mut Workspace, site: &Site, lane_bits: u32) -> Vec<Id> {
    const MAX_SEEDS: usize = 16;
    let found = if site.dying.len() > 2 * MIN_SIZE { instances(work, site, lane_bits) } else { Vec::new() };
    let found = found
        .into_iter()
        .filter(|(idiom, operands, term)| idiom.is_seed && !work.dag[*term].args().contains(&operands[0]));
    found.map(|(.., term)| term).take(MAX_SEEDS).collect()
}

fn describe(
    work: &Workspace,
    idiom: &Idiom,
    [code, term]: [Id; 2],
    sample: &[u128],
    is_only: bool,
) -> Option<NearMiss> {
    let (dag, values) = (&work.dag, work.dag.evaluate(sample));
    let show = |id: Id| dag[id].width.show(values[id.index()]);
    let inputs =
        dag.cone(&[code]).into_iter().filter(|&id| dag[id].op == Op::Input).map(|id| (dag[id].imm as usize, show(id)));
    let miss = NearMiss {
        idiom: idiom.name.clone(),
        inputs: inputs.collect(),
        gives: show(code),
        idiom_gives: show(term),
        is_only,
    };
    (values[code.index()] != values[term.index()]).then_some(miss)
}

/// Looks for an idiom that gives the site's values. One that gives nearly all of them is a near miss, and if it is
/// wrong at just one value of its operand, it is offered with that value patched.
pub(super) fn idiom<L: Lane>(
    work: &mut Workspace,
    judge: &mut Judge<L>,
    best: Id,
    site: &Site,
    misses: &mut Vec<NearMiss>,
) -> Option<Id> {
    if site.dying.len() < MIN_SIZE {
        return None;
    }
    let (width, demand) = (work.dag[site.id].width, L::of(site.demand));
    let wrong = |judge: &mut Judge<L>, work: &Workspace, term: Id| -> Vec<usize> {
        judge.pool.evaluate(&work.dag, term);
        judge.pool.evaluate(&work.dag, site.id);
        let [ours, theirs] = [site.id, term].map(|id| judge.pool.values(id));
        (0..SAMPLES).filter(|&at| (ours[at] ^ theirs[at]) & demand != L::ZERO).take(SAMPLES / 8).collect()
    };
    let mut close = Vec::new();
    for (idiom, operands, term) in instances(work, site, L::BITS) {
        let term = work.dag.fold_resize(term, width, if idiom.is_signed { Op::SExt } else { Op::ZExt });
        let count = wrong(judge, work, term).len();
        close.extend((count < SAMPLES / 8).then(|| (count, work.price(term), idiom, operands, term)));
    }
    close.sort_by_key(|&(count, cost, ..)| (count, cost));
    for (_, _, idiom, _, term) in close.iter().filter(|candidate| candidate.0 == 0) {
        judge.recognized.extend(&site.dying);
        if let Reply::Taken(root) = judge.offer(work, best, [site.id, *term], &format!("idiom:{}", idiom.name)) {
            return Some(root);
        }
        if !wrong(judge, work, *term).is_empty() {
            judge.recognized.retain(|id| !site.dying.contains(id));
        }
    }
    // A near miss is worth a word only if the code spells the idiom out, and the idiom is no near-constant itself.
    let (_, _, idiom, operands, term) =
        close.into_iter().find(|candidate| !work.dag.cone(&[site.id]).contains(&candidate.4))?;
    let samples = wrong(judge, work, term);
    let distinct: FxHashSet<L> = judge.pool.values(term).iter().copied().collect();
    let is_unlike_operands = operands.iter().all(|&operand| wrong(judge, work, operand).len() == SAMPLES / 8);
    let calls_it = site.dying.iter().any(|&id| {
        work.dag[id].op >= Op::Ctpop && work.dag.cone(&[term]).iter().any(|&own| work.dag[own].op == work.dag[id].op)
    });
    if judge.recognized.contains(&site.id)
        || samples.len() * operands.len().pow(2) >= SAMPLES / 8
        || distinct.len() < 5
        || !is_unlike_operands
        || calls_it
        || site.dying.len() < 2 * MIN_SIZE - 2
        || site.demand != width.mask()
    {
        return None;
    }
    let sample = judge.pool.sample(*samples.first()?).to_vec();
    let values = work.dag.evaluate(&sample);
    let at_exception = work.dag.fold_constant(Op::Eq, operands[0], values[operands[0].index()]);
    let there = work.dag.constant(width, values[site.id.index()]);
    let patched = work.dag.fold_op(Op::Select, &[at_exception, there, term]);
    let claim = Claim::new(&work.dag, &work.widths, &work.care, site.id, patched);
    let is_only = operands.len() == 1
        && wrong(judge, work, patched).is_empty()
        && matches!(work.prover.decide(&claim, Budget::NORMAL), Answer::Proved(_));
    if misses.is_empty() {
        misses.extend(describe(work, idiom, [site.id, term], &sample, is_only));
    }
    match is_only.then(|| judge.offer(work, best, [site.id, patched], &format!("idiom:{}", idiom.name)))? {
        Reply::Taken(root) => Some(root),
        _ => None,
    }
}
