//! What makes plans, and the smallest of them.

use crate::prove::kernel::{Plan, Step};
use crate::prove::{self, Method, Methods, Proposal, Prover};

pub(super) type Answer = prove::Answer<Proposal>;

pub(super) struct Planner<'p> {
    pub(super) prover: &'p mut Prover,
}

/// That one of bitsat's own methods has proved a goal.
pub(super) fn believed(method: Method) -> Proposal {
    Proposal { plan: Plan::Believe, methods: Methods::default().with(method) }
}

pub(super) fn trivial() -> Proposal {
    Proposal { plan: Plan::Trivial, methods: Methods::default() }
}

/// A step, with the proposal for each run of so many of its goals.
pub(super) fn by_step(
    step: Step,
    parts: impl IntoIterator<Item = (usize, Proposal)>,
    method: Option<Method>,
) -> Proposal {
    let mut methods = method.into_iter().fold(Methods::default(), Methods::with);
    let mut plans = Vec::new();
    for (count, part) in parts {
        methods = methods.and(part.methods);
        plans.push((count, part.plan));
    }
    Proposal { plan: Plan::Reduce(Box::new(step), Box::new(Plan::Each(plans))), methods }
}
