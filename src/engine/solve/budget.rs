//! How much work a function gets, and how its regions share that.
//!
//! A function gets a fixed amount, and more for each instruction. In real code nearly every win comes early or never, so
//! each region first gets a small share. What the function has left then goes to the regions where more is likely to pay.

use super::{Dialect, Effort, Optimizer, Outcome, Region};
use rayon::prelude::*;
use std::sync::Arc;

/// In the units of a [`Meter`](crate::prove::Meter). A function may be tried whole and then in parts, and the two
/// together are to take no more than about two seconds, and five milliseconds an instruction.
const FOR_WHOLE: u64 = 1_300_000;
const FOR_PARTS: u64 = 900_000;
const FOR_PIECE: u64 = 229_376;
/// What the check of a change in one region gets at the least, and that of a closed form.
const FOR_CHECK: u64 = 500_000;
const FOR_CHECK_OF_PIECE: u64 = 1_800_000;
const PER_INSTRUCTION: u64 = 1_500;
/// The most that a region first gets beyond what its instructions earn.
const FIRST_EXTRA: u64 = 32_768;
/// The most that it gets when it is tried again.
const SECOND_SHARE: u64 = 262_144;
/// In a function of no more regions than this, every search that was cut short is worth making again.
const FEW_REGIONS: usize = 8;

impl Effort {
    /// What is given to a part of a function. Few proofs there are worth a long wait, so the quick efforts give less.
    pub(crate) fn scaled(self, work: u64) -> u64 {
        match self {
            Effort::Rules | Effort::Quick => work / 4,
            Effort::Normal => work,
            Effort::Deep => 50 * work,
        }
    }

    fn work_for(self, fixed: u64, instructions: usize) -> u64 {
        self.scaled(fixed + instructions as u64 * PER_INSTRUCTION)
    }

    /// For each of a function's changes. A few may share as much as one closed form gets.
    pub(crate) fn work_for_check(self, changes: usize) -> u64 {
        self.scaled(FOR_CHECK.max(FOR_CHECK_OF_PIECE / changes.max(1) as u64))
    }

    /// For solving a region again, after the check of its first solution gave up.
    pub(super) fn work_for_second_try(self) -> u64 {
        self.scaled(FOR_CHECK)
    }

    /// Closed forms are few and save much, so even the quick efforts wait for their proofs.
    pub(crate) fn work_for_check_of_piece(self) -> u64 {
        self.max(Effort::Normal).scaled(FOR_CHECK_OF_PIECE)
    }

    /// The same goes for the one check of a function that is one region.
    pub(crate) fn work_for_check_of_whole(self, instructions: usize) -> u64 {
        self.max(Effort::Normal).work_for(FOR_CHECK_OF_PIECE, instructions)
    }

    /// What a function gets that is not one region.
    fn work_for_parts(self, instructions: usize) -> u64 {
        self.work_for(FOR_PARTS, instructions)
    }

    /// Past this, no check of a piece is begun.
    pub(crate) fn work_for_function(self, instructions: usize) -> u64 {
        self.work_for_whole(0) + self.work_for_parts(instructions)
    }

    /// What each of a function's pieces gets. Together they leave half of what is not `spent` to its regions.
    pub(crate) fn work_for_piece(self, instructions: usize, pieces: usize, spent: u64) -> u64 {
        share(self.work_for_parts(instructions).saturating_sub(spent) / 2, pieces).min(self.scaled(FOR_PIECE))
    }

    /// What a function gets if it is one region. If it is unrolled, this goes by the instructions that it had.
    pub(crate) fn work_for_whole(self, instructions: usize) -> u64 {
        let work = self.max(Effort::Normal).work_for(FOR_WHOLE, instructions);
        if self < Effort::Normal { work / 3 } else { work }
    }
}

/// An equal share, rounded down to its top three bits. It is part of the cache's key, and so equal regions of different
/// functions often get the same.
pub(super) fn share(work: u64, regions: usize) -> u64 {
    let exact = work / regions.max(1) as u64;
    let dropped_bits = exact.max(1).ilog2().saturating_sub(2);
    exact >> dropped_bits << dropped_bits
}

impl Optimizer {
    /// Solves the regions of a function of so many instructions, in parallel, with the part of its budget that is not `spent`.
    pub(crate) fn solve_all(
        &self,
        regions: &[Region],
        dialect: Dialect,
        instructions: usize,
        spent: u64,
    ) -> Vec<Arc<Outcome>> {
        let total = self.effort.work_for_parts(instructions).saturating_sub(spent);
        let earned = |region: &Region| self.effort.work_for(0, region.instruction_count());
        let spare = total.saturating_sub(regions.iter().map(earned).sum());
        let extra = share(spare, regions.len()).min(self.effort.scaled(FIRST_EXTRA));
        let first_share = |region: &Region| earned(region) + extra;
        let mut outcomes: Vec<_> =
            regions.par_iter().map(|region| self.solve_within(region, dialect, first_share(region))).collect();

        let deserves_more =
            |outcome: &Outcome| outcome.out_of_budget && (outcome.left_unproved || regions.len() <= FEW_REGIONS);
        let left = total.saturating_sub(outcomes.iter().map(|outcome| outcome.work).sum());
        let second_share = share(left, outcomes.iter().filter(|outcome| deserves_more(outcome)).count());
        let second_share = second_share.min(self.effort.scaled(SECOND_SHARE));
        // With less than this left, it is the function that has run out, and not only a region's first share.
        let is_exhausted = extra < self.effort.scaled(FIRST_EXTRA) / 4;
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
