//! Recognizing the idioms of `rules/idioms.sexp` by their values.

use super::Workspace;
use super::cut::cuts;
use super::instance::{Instance, TOO_MANY_MISMATCHES, mismatches};
use super::near_miss::{self, NearMiss};
use super::pool::Pool;
use super::site::Site;
use super::verifier::{Replacement, Verifier};
use crate::engine::cost::Cost;
use crate::engine::rules::idioms;
use crate::ir::{Id, IdSet, Lane, Op, Width};

/// Code with fewer operations than this is left to the other methods.
const MIN_SIZE: usize = 4;

/// An instance at the site's width that gives its value on most samples.
struct Candidate {
    instance: Instance,
    mismatches: usize,
    cost: Cost,
}

/// The widths at which an idiom over `cut` is tried: the widest operand's and the site's.
fn trial_widths(work: &mut Workspace, site: &Site, cut: &[Id]) -> Vec<Width> {
    let widest = cut.iter().map(|&id| work.dag[id].width).max().expect("a cut is not empty");
    let mut widths = vec![widest, work.dag[site.id].width];
    let largest = work.graph.facts(&work.dag, cut[0]).unsigned.max.value;
    if cut.len() == 1 {
        // A value may be used at a narrower width than it has, as after a promotion.
        let used_bits = u128::BITS - largest.leading_zeros();
        widths.push(Width::of(used_bits.next_power_of_two().max(8)).min(widest));
    }
    widths.retain(|width| width.bits() > 2);
    widths.sort_unstable();
    widths.dedup();
    widths
}

fn permutations(count: usize) -> &'static [&'static [usize]] {
    match count {
        1 => &[&[0]],
        2 => &[&[0, 1], &[1, 0]],
        _ => &[&[0, 1, 2], &[1, 0, 2], &[0, 2, 1], &[2, 0, 1], &[1, 2, 0], &[2, 1, 0]],
    }
}

/// Each idiom over each cut, in every order, with the operands brought to one width.
fn instances(work: &mut Workspace, site: &Site, lane_bits: u32) -> Vec<Instance> {
    let mut instances = Vec::new();
    for cut in cuts(work, site) {
        for width in trial_widths(work, site, &cut) {
            let resized: Vec<Id> = cut.iter().map(|&id| work.dag.fold_resize(id, width, Op::ZExt)).collect();
            for order in permutations(cut.len()) {
                let operands: Vec<Id> = order.iter().map(|&at| resized[at]).collect();
                for idiom in idioms().iter().filter(|idiom| idiom.arity() == cut.len()) {
                    let Some(term) = idiom.apply(&mut work.dag, &operands, lane_bits) else { continue };
                    let op = work.dag[term].op;
                    if work.allowed.has(op) || !op.is_bit_instruction() {
                        instances.push(Instance { idiom, operands: operands.clone(), term });
                    }
                }
            }
        }
    }
    instances
}

/// Idioms of several operations, as leaves for the bank, so that terms built on them are in reach.
pub(super) fn seeds(work: &mut Workspace, site: &Site, lane_bits: u32) -> Vec<Id> {
    const MAX_SEEDS: usize = 16;
    if site.cone.len() <= 2 * MIN_SIZE {
        return Vec::new();
    }
    let mut seeds = Vec::new();
    for Instance { idiom, operands, term } in instances(work, site, lane_bits) {
        let is_one_step = work.dag[term].args().contains(&operands[0]);
        if idiom.is_seed && !is_one_step {
            seeds.push(term);
        }
    }
    seeds.truncate(MAX_SEEDS);
    seeds
}

/// The instances that are close to the site: the closest first, and then the cheapest.
fn candidates<L: Lane>(work: &mut Workspace, pool: &mut Pool<L>, site: &Site) -> Vec<Candidate> {
    let width = work.dag[site.id].width;
    let mut candidates = Vec::new();
    for mut instance in instances(work, site, L::BITS) {
        let extension = if instance.idiom.is_signed { Op::SExt } else { Op::ZExt };
        instance.term = work.dag.fold_resize(instance.term, width, extension);
        let mismatches = mismatches(work, pool, site, instance.term).len();
        if mismatches < TOO_MANY_MISMATCHES {
            candidates.push(Candidate { mismatches, cost: work.price(instance.term), instance });
        }
    }
    candidates.sort_by_key(|candidate| (candidate.mismatches, candidate.cost));
    candidates
}

#[derive(Default)]
pub(super) struct Recognizer {
    /// The parts of code that is exactly an idiom. None of them is a near miss of another.
    recognized: IdSet,
    /// The first that was seen.
    pub near_miss: Option<NearMiss>,
}

impl Recognizer {
    /// Looks for an idiom that gives the site's values, and returns the term `best` with it in the site's place. One
    /// that gives nearly all of them is a near miss. If that is wrong at just one value of its operand, it is offered
    /// with that value patched.
    pub fn improve<L: Lane>(
        &mut self,
        work: &mut Workspace,
        verifier: &mut Verifier<L>,
        best: Id,
        site: &Site,
    ) -> Option<Id> {
        if site.cone.len() < MIN_SIZE {
            return None;
        }
        let candidates = candidates(work, &mut verifier.pool, site);
        for Candidate { instance, .. } in candidates.iter().filter(|candidate| candidate.mismatches == 0) {
            let replacement = Replacement { old: site.id, new: instance.term };
            let reply = verifier.offer(work, best, replacement, &instance.method());
            // The offer may have brought a counterexample.
            if mismatches(work, &mut verifier.pool, site, instance.term).is_empty() {
                self.recognized.extend(&site.cone);
            }
            if let Some(root) = reply.taken() {
                return Some(root);
            }
        }
        if self.recognized.contains(&site.id) {
            return None;
        }
        // Code that already contains the idiom is not a failed attempt at it.
        let site_terms = work.dag.cone(&[site.id]);
        let nearest = &candidates.iter().find(|candidate| !site_terms.contains(&candidate.instance.term))?.instance;
        let finding = near_miss::examine(work, &mut verifier.pool, site, nearest)?;
        if self.near_miss.is_none() {
            self.near_miss = finding.report;
        }
        let replacement = Replacement { old: site.id, new: finding.patched? };
        verifier.offer(work, best, replacement, &nearest.method()).taken()
    }
}
