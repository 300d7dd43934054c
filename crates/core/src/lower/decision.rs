//! Loop-free control flow as selects: which of several ways into a join the run takes.

use super::Builder;
use crate::ir::{Id, Op};

/// How a fork picks among its arms.
#[derive(Clone, Default)]
pub(super) enum Test {
    /// It has at most one.
    #[default]
    None,
    /// The first if this is true.
    Branch(Id),
    /// The first is the default, and then there is one for each case.
    Switch(Id, std::rc::Rc<[u128]>),
}

impl Test {
    /// The arm that a test of a constant picks.
    pub fn only_arm(&self, build: &Builder) -> Option<usize> {
        match self {
            Test::None => None,
            Test::Branch(condition) => Some(if build.dag[*condition].constant()? == 1 { 0 } else { 1 }),
            Test::Switch(value, cases) => {
                let value = build.dag[*value].constant()?;
                Some(cases.iter().position(|&case| case == value).map_or(0, |at| at + 1))
            }
        }
    }

    /// Whether every run goes the same way.
    pub fn is_decided(&self, build: &Builder) -> bool {
        matches!(self, Test::None) || self.only_arm(build).is_some()
    }
}

#[derive(Clone, Copy)]
pub(super) enum Arm {
    /// On to a later fork.
    Fork(usize),
    /// Into the join, by the way with this number.
    Join(usize),
    Elsewhere,
}

pub(super) struct Fork {
    pub test: Test,
    pub arms: Vec<Arm>,
}

pub(super) struct Decision {
    /// Those between a join's dominator and the join, in order, the dominator first.
    pub forks: Vec<Fork>,
}

impl Decision {
    /// The term that following the forks arrives at. `leaf` gives the term for a way into the join, or with `None` for
    /// going elsewhere. Where it gives none, any term will do.
    fn follow(
        &self,
        build: &mut Builder,
        mut leaf: impl FnMut(&mut Builder, Option<usize>) -> Option<Id>,
    ) -> Option<Id> {
        let mut onward: Vec<Option<Id>> = vec![None; self.forks.len()];
        for (at, fork) in self.forks.iter().enumerate().rev() {
            let mut arms = Vec::with_capacity(fork.arms.len());
            for arm in &fork.arms {
                arms.push(match *arm {
                    Arm::Fork(later) => onward[later],
                    Arm::Join(way) => leaf(build, Some(way)),
                    Arm::Elsewhere => leaf(build, None),
                });
            }
            onward[at] = match (&fork.test, &arms[..]) {
                (Test::Branch(condition), &[Some(yes), Some(no)]) => Some(build.choose(*condition, yes, no)),
                (Test::Switch(value, cases), [default, arms @ ..]) => switch(build, *value, cases, *default, arms),
                _ => arms.into_iter().flatten().next(),
            };
        }
        onward[0]
    }

    /// The value at the join, given that of each way into it.
    pub fn merge(&self, build: &mut Builder, mut incoming: impl FnMut(&mut Builder, usize) -> Id) -> Id {
        self.follow(build, |build, way| Some(incoming(build, way?))).expect("a join has a way in")
    }

    /// Whether a run that gets to the first fork goes on to the join.
    pub fn arrives(&self, build: &mut Builder) -> Id {
        self.follow(build, |build, way| Some(build.dag.truth(way.is_some()))).expect("every arm has a term")
    }
}

fn switch(build: &mut Builder, value: Id, cases: &[u128], default: Option<Id>, arms: &[Option<Id>]) -> Option<Id> {
    let mut chosen = default;
    for (&case, &arm) in cases.iter().zip(arms).rev() {
        if arm == default {
            continue;
        }
        chosen = match (arm, chosen) {
            (Some(arm), Some(otherwise)) => {
                let is_taken = build.op_constant(Op::Eq, value, case);
                Some(build.choose(is_taken, arm, otherwise))
            }
            _ => arm.or(chosen),
        };
    }
    chosen
}
