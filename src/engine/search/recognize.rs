//! Recognizing the idioms of `rules/idioms.sexp` by their values.

use super::cut::cuts;
use super::instance::{Instance, TOO_MANY_MISMATCHES, mismatches};
use super::near_miss::{self, NearMiss};
use super::pool::Pool;
use super::site::{Site, Survey};
use super::verifier::{Replacement, Verifier};
use super::{Workspace, edits};
use crate::engine::cost::Cost;
use crate::engine::rules::idioms;
use crate::ir::{Dag, Id, IdSet, Lane, Op, Width};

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
fn instances(work: &mut Workspace, site: &Site, lane_bits: u32, max_operands: usize) -> Vec<Instance> {
    let mut instances = Vec::new();
    for cut in cuts(work, site).into_iter().filter(|cut| cut.len() <= max_operands) {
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
    for Instance { idiom, operands, term } in instances(work, site, lane_bits, usize::MAX) {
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
    let mut candidates = Vec::new();
    for mut instance in instances(work, site, L::BITS, usize::MAX) {
        instance.term = instance.at_width(&mut work.dag, site.id);
        let mismatches = mismatches(work, pool, site, instance.term).len();
        if mismatches < TOO_MANY_MISMATCHES {
            candidates.push(Candidate { mismatches, cost: work.price(instance.term), instance });
        }
    }
    candidates.sort_by_key(|candidate| (candidate.mismatches, candidate.cost));
    candidates
}

/// Whether a site has an idiom's value on some samples, and its bits on three in four, as it has after most slips.
fn shares_most_bits<L: Lane>(work: &Workspace, pool: &mut Pool<L>, site: &Site, instance: &Instance) -> bool {
    let own = pool.values(&work.dag, site.id).to_vec();
    let wrong: Vec<u32> =
        pool.values(&work.dag, instance.term).iter().zip(own).map(|(&other, own)| (other ^ own).count_ones()).collect();
    wrong.contains(&0) && 4 * wrong.iter().sum::<u32>() <= wrong.len() as u32 * work.dag[site.id].width.bits()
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
        if !near_miss::is_close(work, &mut verifier.pool, site, nearest) {
            return None;
        }
        let patched = near_miss::patched(work, &mut verifier.pool, site, nearest);
        if self.near_miss.is_none() && work.depth == 0 {
            let pool = &mut verifier.pool;
            self.near_miss = near_miss::report(work, pool, best, site, nearest).map(|miss| NearMiss {
                edit: edits::by_one_step(work, pool, site, nearest),
                is_only: patched.is_some(),
                ..miss
            });
        }
        verifier.offer(work, best, Replacement { old: site.id, new: patched? }, &nearest.method()).taken()
    }

    /// A part of the source that one more step or one other constant would make an idiom. The rules may have changed the constants of any later term.
    pub fn by_one_edit<L: Lane>(&self, work: &mut Workspace, pool: &mut Pool<L>) -> Option<NearMiss> {
        const SIZES: std::ops::RangeInclusive<usize> = 6..=48;
        const MAX_SITES: usize = 4;
        const MIN_SHIFTS: usize = 3;
        let source = work.source;
        // The idioms that people get wrong by one step are ladders of shifts by constants.
        let is_ladder = |dag: &Dag, cone: &[Id]| {
            cone.iter().filter(|&&id| dag[id].op.is_shift() && dag[dag[id].operands[1]].op == Op::Const).count()
                >= MIN_SHIFTS
        };
        if !Pool::<L>::can_evaluate(&work.dag, source) || !is_ladder(&work.dag, &work.operations(source)) {
            return None;
        }
        let mut sites = Survey::of(work, source, usize::MAX).sites;
        sites.retain(|site| {
            SIZES.contains(&site.cone.len())
                && is_ladder(&work.dag, &site.cone)
                && cuts(work, site).iter().any(|cut| cut.len() == 1)
        });
        for site in sites.iter().take(MAX_SITES) {
            let mut near = instances(work, site, L::BITS, 1);
            for instance in &mut near {
                instance.term = instance.at_width(&mut work.dag, site.id);
            }
            // Code that is an idiom of some inner value, or that has one inside, is what it is on purpose.
            let inner = |&id: &Id| {
                work.operations(id).len() >= *SIZES.start()
                    && near.iter().any(|other| pool.differences(&work.dag, id, other.term, u128::MAX).next().is_none())
            };
            if site.cone.iter().any(inner) {
                return None;
            }
            near.retain(|instance| {
                shares_most_bits(work, pool, site, instance) && near_miss::is_attempt(work, pool, site, instance)
            });
            let by_step =
                near.iter().find_map(|instance| Some((instance, edits::by_one_step(work, pool, site, instance)?)));
            if let Some((instance, edit)) = by_step.or_else(|| edits::by_one_constant(work, pool, site, &near)) {
                let is_only = near_miss::patched(work, pool, site, instance).is_some();
                return near_miss::report(work, pool, source, site, instance).map(|miss| NearMiss {
                    edit: Some(edit),
                    is_only,
                    ..miss
                });
            }
        }
        None
    }
}
