//! Rules under a condition. An e-class is an equality on the whole care set, so what holds only where some test is true
//! is worked out in a graph of its own, which assumes the test.
//!
//! Any value `v` is `test ? v : v`, with each arm simplified for its case. That moves operations into selects, settles
//! the tests that one implies, and drops a special case that the general code gets right.

use super::Solver;
use super::explore::charge_for_graph;
use crate::engine::saturate::Limits;
use crate::engine::search::Workspace;
use crate::ir::{Id, Op, Width};

/// Each test takes two graphs, so only small terms are split, and only on a few tests.
const MAX_OPERATIONS: usize = 14;
const MAX_TESTS: usize = 4;
/// How many of the values that depend on a test are split: the nearest ones, and the root.
const MAX_VALUES: usize = 4;
const LIMITS: Limits = Limits { rounds: 2, nodes: 40 };

/// The truth values that something chooses by, and that tell something about another value in the term.
fn tests(work: &Workspace, operations: &[Id]) -> Vec<Id> {
    let mut tests: Vec<Id> = operations.iter().rev().flat_map(|&id| work.dag[id].args()).copied().collect();
    tests.retain(|&id| work.dag[id].width == Width::BOOL && work.dag[id].op != Op::Const);
    let mut seen = crate::ir::IdSet::default();
    tests.retain(|&id| work.dag.complemented(id).is_none() && seen.insert(id));
    tests.truncate(MAX_TESTS);
    tests
}

/// What becomes of some values where a test has one outcome.
struct Case {
    /// The cheapest form of each.
    terms: Vec<Id>,
    graph: crate::engine::saturate::Graph,
}

impl Solver {
    /// `None` if the test cannot have this outcome.
    fn case(&self, work: &mut Workspace, root: Id, condition: Id, values: &[Id]) -> Option<Case> {
        work.care.push(condition);
        let outer = work.restart_graph(root);
        work.care.pop();
        work.graph.saturate(&work.dag, root, &self.rules, LIMITS, &mut []);
        let is_possible = !work.graph.is_contradictory();
        let mut extract = |&value: &Id| work.graph.extract(&mut work.dag, value, work.target, &work.free);
        let terms = is_possible.then(|| values.iter().map(&mut extract).collect());
        charge_for_graph(work);
        let graph = std::mem::replace(&mut work.graph, outer);
        Some(Case { terms: terms?, graph })
    }

    /// Adds to the graph what splitting on each test gives. Says whether the graph changed.
    pub(super) fn split_cases(&self, work: &mut Workspace, root: Id) -> bool {
        let operations = work.operations(root);
        if !(2..=MAX_OPERATIONS).contains(&operations.len()) {
            return false;
        }
        let mut changed = false;
        for test in tests(work, &operations) {
            let mut values = operations.clone();
            values.retain(|&id| id != test && work.cone(id).contains(&test));
            values.truncate(MAX_VALUES - 1);
            values.push(root);
            values.dedup();
            let opposite = work.dag.fold_not(test);
            let cases = [test, opposite].map(|condition| self.case(work, root, condition, &values));
            let [Some(mut yes), Some(mut no)] = cases else { continue };
            for (at, &value) in values.iter().enumerate() {
                let arms = [yes.terms[at], no.terms[at]];
                let by_cases = if yes.covers(work, &self.rules, arms) && yes.is_defined(work, arms[1]) {
                    arms[1]
                } else if no.covers(work, &self.rules, arms) && no.is_defined(work, arms[0]) {
                    arms[0]
                } else {
                    work.dag.fold_op(Op::Select, &[test, arms[0], arms[1]])
                };
                if work.price(by_cases).value <= work.price(value).value {
                    let because = || "each arm is simplified for its case".to_owned();
                    changed |= work.graph.equate(&work.dag, [value, by_cases], "cases", because);
                }
            }
        }
        changed
    }
}

impl Case {
    /// Whether no shift of a term can be oversized in this case. In the graph that has a value, and in LLVM it has none.
    fn is_defined(&mut self, work: &Workspace, term: Id) -> bool {
        let mut shifts = work.operations(term).into_iter().map(|id| work.dag[id]).filter(|node| node.op.is_shift());
        shifts.all(|shift| self.graph.facts(&work.dag, shift.operands[1]).unsigned.max.value < shift.width.value())
    }

    /// Whether the two arms are equal in this case, so that the other's code serves for both.
    fn covers(&mut self, work: &Workspace, rules: &crate::engine::rules::RuleSet, [a, b]: [Id; 2]) -> bool {
        if self.graph.are_equal(&work.dag, a, b) {
            return true;
        }
        for arm in [a, b].into_iter().filter(|&arm| work.is_work(arm)) {
            self.graph.saturate(&work.dag, arm, rules, Limits { rounds: 1, ..LIMITS }, &mut []);
        }
        !self.graph.is_contradictory() && self.graph.are_equal(&work.dag, a, b)
    }
}
