//! Synthesis: finding a term with given values on one batch of samples.
//!
//! A [bank] of small terms is built bottom up. The [solver] then works top down from the [goal], with the bank for its
//! operands. Whatever is found agrees with the goal on that batch, and no more.

mod bank;
mod fit;
mod fit_test;
mod goal;
mod grow;
mod invert;
mod pairs;
mod peel;
mod problem;
mod select;
mod solver;

pub(super) use grow::Layer;
pub(super) use problem::Problem;
pub(super) use solver::Limits;

use super::Workspace;
use super::pool::Pool;
use crate::ir::Lane;
use bank::Bank;
use goal::Goal;
use solver::{Found, Synthesizer};

pub(super) struct Outcome {
    pub found: Option<Found>,
    pub fuel_spent: i64,
}

pub(super) fn synthesize<L: Lane>(
    work: &mut Workspace,
    pool: &mut Pool<L>,
    problem: &Problem,
    limits: &Limits,
) -> Outcome {
    const FUEL_PER_BANK_CANDIDATE: i64 = 6;
    let Problem { survey, site, cost_bound, .. } = *problem;
    let selection = pool.select(&work.dag, survey.root);
    let mut bank = Bank::new(work, pool, problem, &selection);
    let shifts = site.cone.iter().any(|&id| work.dag[id].op.is_shift() || work.dag[id].op.is_funnel());
    if shifts && cost_bound > 1 {
        bank.add_funnels(work);
    }
    for &layer in limits.layers {
        bank.grow(work, layer);
    }
    let observed = survey.observed_bits(work, pool, site, &selection);
    let values = pool.gather(&work.dag, site.id, &selection);
    let goal = Goal::new(&pool.kernel, work.dag[site.id].width, &values, observed);

    let mut solver = Synthesizer::new(work, &bank, limits);
    let deepest = limits.breadth.len() - 1;
    // A loop's price is no bound to speak of, so a shallow search goes first, to give one.
    let mut found: Option<Found> = None;
    for depth in if limits.is_for_loops { 1 } else { deepest }..=deepest {
        found = solver.solve(&goal, found.map_or(cost_bound, |found| found.cost), depth).or(found);
    }
    Outcome { found, fuel_spent: limits.fuel - solver.fuel + FUEL_PER_BANK_CANDIDATE * bank.tried as i64 }
}
