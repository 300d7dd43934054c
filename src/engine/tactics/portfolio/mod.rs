//! The search for a plan: the passes over a claim, and in each the tactics that apply, cheapest first.
//!
//! A tactic decides its goal ([`complete`]), or reduces it to others ([`reduce`]).

mod complete;
mod obstacles;
mod passes;
mod planner;
mod reduce;
mod tactic;
#[cfg(test)]
mod tests;

use super::goal::Goal;
use crate::prove::kernel::Plan;
use crate::prove::{Budget, Claim, Engine, Methods, Proposal, Prover};
use obstacles::Obstacles;
use passes::Pass;
use planner::{Answer, Planner, believed, by_step, trivial};
use tactic::{Attempt, Tactic};

/// Of one node on one batch of samples, in a unit of the meter.
const BATCH_OPERATIONS_PER_UNIT: u64 = 10;
/// What Z3 gets for [`Tactic::Glance`].
const GLANCE_RLIMIT: u32 = 100_000;

pub(super) fn propose(claim: &Claim, budget: Budget, prover: &mut Prover) -> Answer {
    let folded = Goal::folded(claim);
    // Making the claim took time too.
    prover.meter.charge(1 + folded.dag.len() as u64 / 4);
    let (engine, mut planner) = (prover.engine, Planner { prover });
    let methods = match planner.search(&folded, budget) {
        Answer::Proved(found) => found.methods,
        other => {
            if planner.prover.dump.is_some() && !other.is_unknown() {
                // Whoever reads the queries expects the refuted claim among them.
                planner.bit_blast(&Goal::literal(claim), Pass::Z3(passes::confirmations(budget)[0]));
            }
            return other;
        }
    };
    let confirmed = match engine {
        Engine::Any => Answer::Unknown,
        Engine::Z3First | Engine::Z3Only => planner.confirm(&Goal::literal(claim), methods, budget),
    };
    match confirmed {
        Answer::Unknown if engine != Engine::Z3Only => Answer::Proved(Proposal { plan: Plan::Believe, methods }),
        other => other,
    }
}

impl Planner<'_> {
    /// Decides a folded goal by any method.
    fn search(&mut self, goal: &Goal, budget: Budget) -> Answer {
        for (position, &pass) in passes::searches(budget).iter().enumerate() {
            let sample_batches = match pass {
                // The first pass costs about as much as sampling, and finds better counterexamples.
                _ if position == 0 => 0,
                Pass::Own(_) => 8,
                _ => 64,
            };
            if let Some(inputs) = self.refute_by_samples(goal, sample_batches) {
                return Answer::Refuted(inputs);
            }
            let answer = self.solve(goal, Attempt::whole(pass));
            if !answer.is_unknown() {
                return answer;
            }
        }
        Answer::Unknown
    }

    fn refute_by_samples(&mut self, goal: &Goal, batches: usize) -> Option<Vec<Vec<u128>>> {
        /// Drawing a batch for one input takes as long as this many operations on it.
        const DRAW_EFFORT: usize = 30;
        let operations = batches * (goal.dag.len() + DRAW_EFFORT * goal.widths.len());
        if !self.prover.meter.try_charge(operations as u64 / BATCH_OPERATIONS_PER_UNIT) {
            return None;
        }
        goal.refute_by_samples(batches)
    }

    /// Plans a proof of a literal goal by Z3 alone. `found_by` is how it was proved before.
    fn confirm(&mut self, goal: &Goal, found_by: Methods, budget: Budget) -> Answer {
        if goal.is_trivial() {
            return Answer::Proved(trivial());
        }
        let (rlimits, obstacles) = (passes::confirmations(budget), Obstacles::of(goal));
        if obstacles.is_easy_for_sat() && !(obstacles.may_be_loop() && goal.induction().is_some()) {
            let answer = self.bit_blast(goal, Pass::Confirm { rlimit: rlimits[0], found_by });
            if !answer.is_unknown() {
                return answer;
            }
        }
        let in_passes = |planner: &mut Self, goal: &Goal| {
            let attempts = rlimits.iter().map(|&rlimit| Attempt::whole(Pass::Confirm { rlimit, found_by }));
            let mut answers = attempts.map(|attempt| planner.solve(goal, attempt));
            answers.find(|answer| !answer.is_unknown()).unwrap_or(Answer::Unknown)
        };
        // The proof was found on folded terms, so it is followed on them, once Z3 has proved each fold.
        let step = goal.folding();
        let goals = goal.reduced(&step).unwrap_or_default();
        let Some((folded, folds)) = goals.split_last() else { return in_passes(self, goal) };
        match self.confirm_all(folds, rlimits[0]) {
            Some(of_folds) => {
                in_passes(self, folded).map(|rest| by_step(step, [(folds.len(), of_folds), (1, rest)], None))
            }
            None => in_passes(self, goal),
        }
    }

    /// Makes one attempt at a goal, with each tactic in turn.
    fn solve(&mut self, goal: &Goal, attempt: Attempt) -> Answer {
        if goal.is_trivial() {
            return Answer::Proved(trivial());
        }
        let obstacles = Obstacles::of(goal);
        if obstacles.arithmetic
            && attempt.may_join_bytes
            && let Some(proposal) = self.by_word(goal, attempt)
        {
            return Answer::Proved(proposal);
        }
        let mut tactics = Tactic::ALL;
        tactics.sort_by_key(|tactic| tactic.cost(attempt.pass, obstacles));
        for tactic in tactics.into_iter().filter(|tactic| tactic.applies(attempt, obstacles)) {
            // Each tactic at least walks the goal. Those that do much more charge for that themselves.
            if !self.prover.meter.try_charge(goal.dag.len() as u64) {
                break;
            }
            let answer = self.apply(tactic, goal, attempt, obstacles);
            if !answer.is_unknown() {
                return answer;
            }
        }
        Answer::Unknown
    }

    fn apply(&mut self, tactic: Tactic, goal: &Goal, attempt: Attempt, obstacles: Obstacles) -> Answer {
        const OWN_PASS: Pass = Pass::Own(20_000);
        let (pass, meter) = (attempt.pass, &mut self.prover.meter);
        let found = match (tactic, pass) {
            (Tactic::OwnPass, _) => return self.solve(goal, Attempt { pass: OWN_PASS, ..attempt }),
            (Tactic::EveryInput, Pass::Own(steps)) => return complete::every_input(goal, steps, meter),
            (Tactic::Diagram, Pass::Own(steps)) => return complete::diagram(goal, steps, obstacles, meter),
            (Tactic::BitBlasting, _) => return self.bit_blast(goal, pass),
            (Tactic::Glance, Pass::Confirm { found_by, .. }) => {
                return self.bit_blast(goal, Pass::Confirm { rlimit: GLANCE_RLIMIT, found_by });
            }
            (Tactic::FewValues, _) => return self.by_few_values(goal, pass),
            (Tactic::Amounts, _) => return self.by_amounts(goal, pass),
            (Tactic::InnerValues, _) => return self.by_inner_values(goal, attempt),
            (Tactic::Mixed, _) => self.by_normal_form(goal, pass),
            (Tactic::Polynomials, _) => self.by_polynomials(goal, pass),
            (Tactic::Abstraction, _) => self.by_abstraction(goal, pass),
            (Tactic::Idiom, _) => self.by_idiom(goal, attempt),
            (Tactic::Induction, Pass::Confirm { rlimit, .. } | Pass::Z3(rlimit)) => self.by_induction(goal, rlimit),
            (Tactic::EveryInput | Tactic::Diagram | Tactic::Induction | Tactic::Glance, _) => None,
        };
        found.map_or(Answer::Unknown, Answer::Proved)
    }
}
