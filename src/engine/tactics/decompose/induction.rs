//! Induction over the rounds of a loop. One side of the goal is the loop, unrolled, and the other a closed form.
//!
//! A lemma says what the closed form is in terms of itself one round later. One instance of it for each bit unrolls the
//! closed form in step with the loop, which leaves an easy goal. So the kernel needs no rule of induction.

use super::rewriter::Rewriter;
use crate::engine::tactics::goal::Goal;
use crate::ir::Id;
use crate::prove::Statement;
use crate::prove::kernel::Step;

pub(in crate::engine::tactics) struct Induction {
    /// Its first goal is the lemma on one round.
    pub unrolling: Step,
    /// The split by which that is proved.
    pub cases: Step,
}

/// One instance of the lemma.
pub(super) struct Unfolding {
    /// What it says that the closed form is.
    pub term: Id,
    /// The closed form one round later, within that.
    pub later: Id,
}

/// The step that leaves the loop against all of the `rounds`, one within the other, where the other side has the closed form.
pub(super) fn unrolled(
    goal: &Goal,
    mut rewriter: Rewriter,
    [unrolled_loop, side, closed_form]: [Id; 3],
    rounds: &[Unfolding],
) -> Step {
    let mut unrolled = rounds[rounds.len() - 1].later;
    for round in rounds.iter().rev() {
        unrolled = rewriter.replacing(round.term, round.later, unrolled);
    }
    let unrolled = rewriter.replacing(side, closed_form, unrolled);
    rewriter.finish(Statement { assumed: goal.assumed.clone(), left: unrolled_loop, right: unrolled })
}
