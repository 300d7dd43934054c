//! The proof kernel. It replays a [`Plan`], and nothing else can make a [`Theorem`].
//!
//! A plan proves a list of goals, and starts on the list of one. It may hand them to Z3, as [bit-vectors](bit_vectors) or
//! over the [integers]; or take a [`Step`], which gives a list of goals that together imply the one before. So by induction
//! on the plan, every goal holds. Whoever made the plan is not trusted: a step that does not fit its goal fails the replay.
//! The one exception is [`Plan::Believe`], and the theorem says if it was used.

mod bit_vectors;
pub mod integers;
mod rewrite;
mod step;
mod strategy;
#[cfg(test)]
mod tests;
mod z3;

pub use bit_vectors::{Ask, Counts};
pub use rewrite::{Equation, Rewrite, instantiate};
pub use step::{Split, Step};
pub use strategy::Strategy;
pub use z3::{Dump, Query, z3_advice};
pub(super) use z3::{Reply, Z3};

use super::{Claim, Methods};

#[derive(Clone, Debug)]
pub enum Plan {
    /// In each goal the two sides are one term, or `false` is assumed.
    Trivial,
    /// Z3 shows in one query that no goal can fail.
    Ask(Ask),
    /// Z3 checks a certificate for the one goal.
    Integers(Box<integers::Certificate>),
    /// The one goal gives way to the step's goals, which the plan proves.
    Reduce(Box<Step>, Box<Plan>),
    /// Each plan proves so many of the goals, in order.
    Each(Vec<(usize, Plan)>),
    /// One of bitsat's own complete methods says that the goals hold.
    Believe,
}

/// A plan, and what to call it in a report.
#[derive(Clone, Debug)]
pub struct Proposal {
    pub plan: Plan,
    pub methods: Methods,
}

/// What the kernel gives for a claim that it has proved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Theorem(Methods);

impl Theorem {
    pub fn methods(self) -> Methods {
        self.0
    }
}

/// Whether Z3 finds a query unsatisfiable within an `rlimit`.
type Oracle<'a> = &'a mut dyn FnMut(&Query, u32) -> bool;

struct Replay<'a> {
    is_unsatisfiable: Oracle<'a>,
    has_believed: bool,
}

impl Replay<'_> {
    fn proves(&mut self, goals: &[Claim], plan: &Plan) -> bool {
        match (plan, goals) {
            (Plan::Trivial, _) => goals.iter().all(Claim::is_trivial),
            (Plan::Ask(ask), _) => (self.is_unsatisfiable)(&ask.query(goals), ask.rlimit),
            (Plan::Integers(certificate), [goal]) => certificate
                .queries(goal)
                .is_some_and(|queries| queries.iter().all(|(query, rlimit)| (self.is_unsatisfiable)(query, *rlimit))),
            (Plan::Reduce(step, rest), [goal]) => step.goals(goal).is_some_and(|goals| self.proves(&goals, rest)),
            (Plan::Each(parts), _) => {
                let mut left = goals;
                parts.iter().all(|(count, plan)| left.split_off(..*count).is_some_and(|own| self.proves(own, plan)))
                    && left.is_empty()
            }
            (Plan::Believe, _) => {
                self.has_believed = true;
                true
            }
            (Plan::Integers(_) | Plan::Reduce(..), _) => false,
        }
    }
}

pub(super) fn replay(claim: &Claim, proposal: &Proposal, is_unsatisfiable: Oracle) -> Option<Theorem> {
    // Most proofs are of the search's guesses, and for those the claim need not even be expanded.
    if matches!(proposal.plan, Plan::Believe) {
        return Some(Theorem(proposal.methods.unconfirmed()));
    }
    let mut replay = Replay { is_unsatisfiable, has_believed: false };
    let methods = proposal.methods;
    replay
        .proves(&[claim.expanded()], &proposal.plan)
        .then(|| Theorem(if replay.has_believed { methods.unconfirmed() } else { methods.confirmed() }))
}
