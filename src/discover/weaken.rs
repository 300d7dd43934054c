//! Weakening a core's conditions on values.
//!
//! Code states what its author knew, such as `n < 200`, and a rule should state what it needs, such as that a sum does
//! not wrap. So each condition is traded, where that is proved, for one or two usual ones that the old ones imply.

use super::core::Core;
use super::samples::{Run, Samples};
use super::words::{self, Place};
use crate::engine::tactics::quick_prover;
use crate::ir::random::Sampler;
use crate::ir::{Dag, Id, Op, Width};
use crate::prove::{Answer, Budget, Claim};

const SAMPLES: usize = 1024;
/// How many guesses at one condition's replacement are put to the prover.
const MAX_GUESSES: usize = 12;
/// How many candidates are tried two at a time.
const MAX_PAIRED: usize = 60;

/// The weight of a number that only a condition has: no symbol will stand for it.
const STRAY_NUMBER: usize = 4;
/// The weight of assuming a comparison that the left side makes, which leaves the rule little to say.
const BEGGED_QUESTION: usize = 2;

struct Candidate {
    condition: Id,
    weight: usize,
    /// On how many samples it holds.
    reach: usize,
}

struct Weakener<'a> {
    core: &'a mut Core,
    /// The core's conditions as they were.
    given: Vec<Id>,
    /// Random ones, and then each counterexample.
    samples: Samples,
}

/// What an operation's flags would promise, and what it needs so as not to be poison.
fn promises(dag: &mut Dag, id: Id) -> Vec<Id> {
    let node = dag[id];
    let mut found = dag.domain(node);
    if matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Or | Op::Trunc) || node.op.is_shift() {
        found.extend(node.op.allowed_flags().each().map(|flag| dag.keeps(id, flag)));
    }
    found
}

fn properties(dag: &mut Dag, value: Id) -> Vec<Id> {
    let width = dag[value].width;
    let extremes = [0, width.mask(), width.sign_bit(), width.sign_bit() - 1];
    let mut found = Vec::from(extremes.map(|extreme| dag.op_constant(Op::Ne, value, extreme)));
    found.extend([words::nonneg(dag, value), dag.op_constant(Op::Slt, value, 0), words::pow2(dag, value)]);
    found
}

fn relations(dag: &mut Dag, a: Id, b: Id) -> Vec<Id> {
    let mut found = Vec::from([Op::Ult, Op::Ule, Op::Slt, Op::Sle, Op::Ne].map(|op| dag.op(op, &[a, b])));
    found.extend([words::disjoint(dag, a, b), words::subset(dag, a, b)]);
    found
}

/// The usual things to say of a core's values.
fn usual_conditions(core: &mut Core) -> Vec<Id> {
    let dag = &mut core.dag;
    let mut found = Vec::new();
    for id in dag.cone(&[core.lhs, core.rhs]) {
        found.extend(promises(dag, id));
    }
    let mut values = dag.cone(&[core.lhs]);
    values.retain(|&id| id != core.lhs && dag[id].width != Width::BOOL);
    for &a in &values {
        if dag[a].op != Op::Const {
            found.extend(properties(dag, a));
        }
        for &b in &values {
            let are_leaves = dag[a].op.arity() == 0 && dag[b].op.arity() == 0;
            let has_input = dag[a].op == Op::Input || dag[b].op == Op::Input;
            if a != b && dag[a].width == dag[b].width && are_leaves && has_input {
                found.extend(relations(dag, a, b));
            }
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

impl Weakener<'_> {
    fn operations(&self, conditions: &[Id]) -> usize {
        let dag = &self.core.dag;
        dag.cone(conditions).into_iter().filter(|&id| dag[id].op.arity() > 0).count()
    }

    /// Whether the left side makes this very test.
    fn begs_the_question(&self, condition: Id) -> bool {
        let dag = &self.core.dag;
        let mut tests = dag.cone(&[self.core.lhs]).into_iter().filter(|&id| dag[id].width == Width::BOOL);
        tests.any(|test| self.samples.are_one_test(test, condition))
    }

    /// How hard a condition is to read: one for each word or variable, other than in the terms that the sides have.
    fn weight(&self, condition: Id) -> usize {
        let dag = &self.core.dag;
        let sides = dag.cone(&[self.core.lhs, self.core.rhs]);
        let mut weight = 0;
        let mut pending = vec![condition];
        let mut seen = Vec::new();
        while let Some(id) = pending.pop() {
            if seen.contains(&id) || (id != condition && sides.contains(&id)) {
                continue;
            }
            seen.push(id);
            match dag[id].constant() {
                Some(value) if words::is_extreme(dag[id].width, value) || value == dag[id].width.value() => {}
                Some(_) => weight += STRAY_NUMBER,
                None => {
                    weight += 1;
                    pending.extend(words::phrase(dag, id, Place::Guard).operands);
                }
            }
        }
        if self.begs_the_question(condition) { weight + BEGGED_QUESTION } else { weight }
    }

    /// The lightest first, and of those the weakest.
    fn candidates(&self, usual: &[Id]) -> Vec<Candidate> {
        let runs = &self.samples.runs;
        let given_runs: Vec<&Run> = runs.iter().filter(|run| run.all_hold(&self.given)).collect();
        let mut found = Vec::new();
        for &condition in usual {
            let reach = self.samples.count_where(&[condition]);
            let seems_implied = given_runs.iter().all(|run| run.all_hold(&[condition]));
            if reach < runs.len() && seems_implied {
                found.push(Candidate { condition, weight: self.weight(condition), reach });
            }
        }
        found.sort_by_key(|candidate| (candidate.weight, std::cmp::Reverse(candidate.reach)));
        found
    }

    /// One or two candidates that do for `old` on every run so far, and are better than it.
    fn guess(&self, old: Id, others: &[Id], candidates: &[Candidate]) -> Option<Vec<Id>> {
        let Core { lhs, rhs, .. } = *self.core;
        let is_wrong = |run: &&Run| !run.agree(lhs, rhs) && run.all_hold(others);
        let wrong: Vec<&Run> = self.samples.runs.iter().filter(is_wrong).collect();
        let old_weight = self.weight(old);
        let old_reach = self.samples.count_where(&[others, &[old]].concat());
        let will_do = |new: &[Id], weight: usize| {
            if weight > old_weight || wrong.iter().any(|run| run.all_hold(new)) {
                return false;
            }
            let reach = self.samples.count_where(&[others, new].concat());
            // `x != 0` is `cttz(x) < width`, in plainer words.
            let is_plainer = reach == old_reach && self.operations(new) < self.operations(&[old]);
            weight < old_weight || reach > old_reach || is_plainer
        };
        if let Some(one) = candidates.iter().find(|one| will_do(&[one.condition], one.weight)) {
            return Some(vec![one.condition]);
        }
        for (at, second) in candidates.iter().enumerate().take(MAX_PAIRED) {
            for first in &candidates[..at] {
                let both = [first.condition, second.condition];
                if will_do(&both, first.weight + second.weight) {
                    return Some(both.into());
                }
            }
        }
        None
    }

    /// Whether the core holds under `conditions`, and the given conditions imply the `new` ones among them.
    fn check(&mut self, conditions: &[Id], new: &[Id]) -> Answer {
        for &condition in new {
            let implied = Claim::that(&mut self.core.dag, &self.core.widths, &self.given, condition, true);
            let answer = quick_prover().decide(&implied, Budget::Quick);
            if !matches!(answer, Answer::Proved(_)) {
                return answer;
            }
        }
        self.core.decide(conditions)
    }

    /// Trades one condition for better ones, and says whether it did.
    fn replace(&mut self, old: Id, usual: &[Id]) -> bool {
        let mut others = self.core.conditions.clone();
        others.retain(|&condition| condition != old);
        for _ in 0..MAX_GUESSES {
            let Some(new) = self.guess(old, &others, &self.candidates(usual)) else { break };
            let conditions = [&others[..], &new].concat();
            match self.check(&conditions, &new) {
                Answer::Proved(_) => {
                    self.core.conditions = conditions;
                    return true;
                }
                Answer::Refuted(found) => {
                    self.samples.runs.extend(found.iter().map(|inputs| Run::new(&self.core.dag, inputs)));
                }
                Answer::Unknown => break,
            }
        }
        false
    }
}

impl Core {
    /// Says whether any condition changed.
    pub(super) fn weaken_conditions(&mut self) -> bool {
        if self.conditions.is_empty() {
            return false;
        }
        let mut sampler = Sampler::new(&self.dag, self.widths.clone());
        let usual = usual_conditions(self);
        let samples = Samples::draw(&self.dag, &mut sampler, SAMPLES);
        let given = self.conditions.clone();
        let mut weakener = Weakener { core: self, given: given.clone(), samples };
        let mut has_changed = false;
        for old in given {
            has_changed |= weakener.replace(old, &usual);
        }
        has_changed
    }
}
