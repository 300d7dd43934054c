//! Visits: the times that a run may enter a block, once loops are unrolled and calls are inlined.
//!
//! They form a graph without loops, in which a join is a [`Decision`] over the visits since its dominator.

use super::decision::{Arm, Decision, Fork, Test};
use super::heap::State;
use super::observed::COUNT_WIDTH;
use super::run::{Edge, Path, Visit, VisitId};
use super::{Lanes, Lowerer, Result, unsupported};
use crate::ir::{Id, Width};
use std::collections::BTreeSet;

/// The most terms and visits that one function is unrolled to.
const MAX_TERMS: usize = 200_000;
/// The optimizer could do nothing with more.
const MAX_LISTED_TERMS: usize = 8_000;
const MAX_VISITS: usize = 20_000;

impl Lowerer<'_> {
    fn current(&self) -> VisitId {
        self.visits.keys().next_back().expect("the walk has started")
    }

    /// Ends the current visit with a test, and returns the arms that a run may take.
    pub(super) fn fork(&mut self, test: Test, arms: usize) -> Vec<usize> {
        let taken = match test.only_arm(self.build) {
            Some(only) => vec![only],
            None => (0..arms).collect(),
        };
        let current = self.current();
        self.visits[current].test = test;
        self.visits[current].successors = vec![None; arms];
        taken
    }

    pub(super) fn edge(&self, arm: usize, values: Vec<Lanes>) -> Edge {
        Edge { from: self.current(), arm, path: self.path, values }
    }

    /// The visits that lead to `edges` since their common dominator, which is first.
    fn visits_before(&self, edges: &[Edge]) -> Vec<VisitId> {
        let mut dominator = edges[edges.len() - 1].from;
        for edge in edges.iter().rev() {
            let mut other = edge.from;
            while other != dominator {
                let later = if other > dominator { &mut other } else { &mut dominator };
                *later = self.visits[*later].dominator.expect("only the first visit has none");
            }
        }
        let mut found = BTreeSet::from([dominator]);
        let mut pending: Vec<VisitId> = edges.iter().map(|edge| edge.from).collect();
        while let Some(visit) = pending.pop() {
            if found.insert(visit) {
                pending.extend(&self.visits[visit].predecessors);
            }
        }
        found.into_iter().collect()
    }

    pub(super) fn check_size(&self) -> Result<()> {
        let max_terms = if self.lists_accesses() { MAX_LISTED_TERMS } else { MAX_TERMS };
        if self.visits.len() > MAX_VISITS || self.build.dag.len() > max_terms {
            return unsupported(format!("more than {max_terms} terms or {MAX_VISITS} blocks once it is unrolled"));
        }
        Ok(())
    }

    /// Which of `edges` a run takes, over the visits `before` them.
    fn decision_among(&self, edges: &[Edge], before: &[VisitId]) -> Decision {
        let position = |visit: VisitId| before.binary_search(&visit).ok();
        let mut forks = Vec::new();
        for &visit in before {
            let Visit { test, successors, .. } = &self.visits[visit];
            let arms = successors.iter().map(|to| to.and_then(position).map_or(Arm::Elsewhere, Arm::Fork));
            forks.push(Fork { test: test.clone(), arms: arms.collect() });
        }
        for (way, edge) in edges.iter().enumerate() {
            forks[position(edge.from).expect("it leads here")].arms[edge.arm] = Arm::Join(way);
        }
        Decision { forks }
    }

    /// Starts a visit that `edges` lead to, and returns the values that they carry, merged.
    pub(super) fn join(&mut self, edges: &[Edge]) -> Result<Vec<Lanes>> {
        self.check_size()?;
        let before = self.visits_before(edges);
        let dominator = before[0];
        let decision = self.decision_among(edges, &before);

        let mut reached = decision.arrives(self.build);
        let never = self.build.dag.truth(false);
        if let Some(dominator_is_reached) = self.visits[dominator].reached {
            reached = self.build.choose(dominator_is_reached, reached, never);
        }
        self.path = Path { reached: Some(reached), ..self.merge_paths(&decision, edges) };
        let new = self.visits.push(Visit {
            dominator: Some(dominator),
            predecessors: edges.iter().map(|edge| edge.from).collect(),
            reached: Some(reached),
            ..Visit::default()
        });
        for edge in edges {
            self.visits[edge.from].successors[edge.arm] = Some(new);
        }
        Ok(self.merge_values(&decision, edges))
    }

    fn merge_values(&mut self, decision: &Decision, edges: &[Edge]) -> Vec<Lanes> {
        let mut merged = edges[0].values.clone();
        for (at, lanes) in merged.iter_mut().enumerate() {
            if edges.iter().all(|edge| edge.values[at] == *lanes) {
                continue;
            }
            for (lane, term) in lanes.iter_mut().enumerate() {
                *term = decision.merge(self.build, |_, way| edges[way].values[at][lane]);
            }
        }
        merged
    }

    fn merge_paths(&mut self, decision: &Decision, edges: &[Edge]) -> Path {
        let mut path = edges[0].path;
        if edges.iter().any(|edge| edge.path.memory != path.memory) {
            let which = decision.merge(self.build, |build, way| build.dag.constant(Width::I32, way as u128));
            path.memory =
                self.build.state(State::Merge { which, memories: edges.iter().map(|edge| edge.path.memory).collect() });
        }
        let mut merge_count = |count: fn(&Path) -> Option<Id>| {
            if edges.iter().all(|edge| count(&edge.path).is_none()) {
                return None;
            }
            let zero = self.build.dag.constant(COUNT_WIDTH, 0);
            Some(decision.merge(self.build, |_, way| count(&edges[way].path).unwrap_or(zero)))
        };
        path.calls = merge_count(|path| path.calls);
        path.last_free = merge_count(|path| path.last_free);
        path
    }
}
