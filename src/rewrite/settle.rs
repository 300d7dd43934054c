//! The one loop that takes solved cuts to proved text: write them, check what was written, and try again with whatever the
//! check allows. A function, a region, a loop and a lone term differ only in how they are written and checked.

use super::{Item, Win};
use crate::check::Rejection;
use crate::engine::solve::Solver;
use crate::prove::{Meter, Methods, Prover};

/// A cut with a solution that has not been checked yet.
pub(super) struct Solved<C> {
    pub cut: C,
    pub win: Win,
}

/// Some cuts, written out.
pub(super) struct Written<T> {
    pub text: T,
    /// The positions of those that the text has, in the order in which the check numbers them.
    pub applied: Vec<usize>,
    /// Of all the code that they are in.
    pub cost: u32,
}

/// How cuts of one kind are put in place.
pub(super) trait Placement {
    type Cut;
    type Text;

    /// Whether a solution would make the time depend on more of the data.
    fn changes_timing(&self, solved: &Solved<Self::Cut>) -> bool;

    /// `None` if the text would be no cheaper than `cost`. Cuts that cannot be written are dropped.
    fn write(&self, solved: &mut Vec<Solved<Self::Cut>>, cost: u32) -> Option<Written<Self::Text>>;

    /// What the check of each of so many cuts may spend.
    fn work_for_check(&self, cuts: usize) -> u64;

    fn check(
        &self,
        solved: &[Solved<Self::Cut>],
        written: &Written<Self::Text>,
        prover: &mut Prover,
    ) -> Result<Vec<Methods>, Rejection>;

    /// Whether the search could not know all that the check does, so that a refutation is no bug.
    fn is_guess(&self, _: &Self::Cut) -> bool {
        false
    }

    /// A more cautious solution in place of one that was not proved, or of a guess that was refuted.
    fn second_try(&self, first: &Solved<Self::Cut>, was_refuted: bool) -> Option<Solved<Self::Cut>>;
}

/// Returns the text of the cuts that are proved, and adds their wins to the item.
pub(super) fn settle<P: Placement>(
    solver: &Solver,
    placement: &P,
    mut solved: Vec<Solved<P::Cut>>,
    item: &mut Item,
) -> Option<P::Text> {
    loop {
        let held_back = solved.extract_if(.., |solved| solver.keeps_timing && placement.changes_timing(solved));
        item.held_back.extend(held_back.map(|solved| solved.win.value));
        if solved.is_empty() {
            return None;
        }
        let written = placement.write(&mut solved, item.cost_after)?;
        let mut prover = solver.prover.clone();
        prover.meter = Meter::with_limit(placement.work_for_check(solved.len()));
        let checked = placement.check(&solved, &written, &mut prover);
        item.clock_struck |= prover.clock_struck;
        item.checking += prover.meter.spent();
        let (failed, was_refuted) = match checked {
            Ok(proofs) => {
                item.cost_after = written.cost;
                let wins = written.applied.iter().map(|&at| solved[at].win.clone());
                item.wins.extend(wins.zip(proofs).map(|(win, methods)| Win { methods, ..win }));
                return Some(written.text);
            }
            Err(Rejection::Unproved(changes)) => (changes, false),
            Err(Rejection::Refuted) if placement.is_guess(&solved[0].cut) => (vec![0], true),
            Err(rejection) => {
                item.reject(&rejection);
                return None;
            }
        };
        for at in failed.into_iter().rev().map(|change| written.applied[change]) {
            let first = solved.remove(at);
            if first.win.is_second {
                continue;
            }
            if !was_refuted {
                item.note_unconfirmed();
            }
            if let Some(mut second) = placement.second_try(&first, was_refuted) {
                second.win.is_second = true;
                solved.insert(at, second);
            }
        }
    }
}
