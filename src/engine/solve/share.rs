//! How the regions of a function share its work.
//!
//! A function gets a fixed amount, and more for each instruction. In real code nearly every win comes early or never, so
//! each region first gets a small share. What the function has left then goes to the regions where more is likely to pay.

use super::{Dialect, Outcome, Region, Solver};
use rayon::prelude::*;
use std::sync::Arc;

/// In a function of no more regions than this, every search that was cut short is worth making again.
const FEW_REGIONS: usize = 8;

/// An equal share, rounded down to its top three bits. It is part of the cache's key, and so equal regions of different
/// functions often get the same.
pub(crate) fn share(work: u64, regions: usize) -> u64 {
    let exact = work / regions.max(1) as u64;
    let dropped_bits = exact.max(1).ilog2().saturating_sub(2);
    exact >> dropped_bits << dropped_bits
}

impl Solver {
    /// Solves the regions of a function of so many instructions, in parallel, with the part of its budget that is not `spent`.
    pub(crate) fn solve_all(
        &self,
        regions: &[Region],
        dialect: Dialect,
        instructions: usize,
        spent: u64,
    ) -> Vec<Arc<Outcome>> {
        let allowance = self.effort.allowance();
        let total = allowance.cuts.of(instructions).saturating_sub(spent);
        let earned = |region: &Region| allowance.cuts.each * region.instruction_count() as u64;
        let spare = total.saturating_sub(regions.iter().map(earned).sum());
        let extra = share(spare, regions.len()).min(allowance.first_extra);
        let first_share = |region: &Region| earned(region) + extra;
        let mut outcomes: Vec<_> =
            regions.par_iter().map(|region| self.solve_within(region, dialect, first_share(region))).collect();

        let deserves_more =
            |outcome: &Outcome| outcome.out_of_budget && (outcome.left_unproved || regions.len() <= FEW_REGIONS);
        let left = total.saturating_sub(outcomes.iter().map(|outcome| outcome.work).sum());
        let second_share = share(left, outcomes.iter().filter(|outcome| deserves_more(outcome)).count());
        let second_share = second_share.min(allowance.second_share);
        // With less than this left, it is the function that has run out, and not only a region's first share.
        let is_exhausted = extra < allowance.first_extra / 4;
        outcomes.par_iter_mut().zip(regions).for_each(|(outcome, region)| {
            if !deserves_more(outcome) {
                if outcome.out_of_budget && !is_exhausted {
                    Arc::make_mut(outcome).out_of_budget = false;
                }
            } else if second_share > first_share(region) {
                let again = self.solve_within(region, dialect, second_share);
                if again.cost() <= outcome.cost() {
                    *outcome = again;
                }
            }
        });
        outcomes
    }
}
