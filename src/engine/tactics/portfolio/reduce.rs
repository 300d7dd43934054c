//! The tactics that reduce a claim to others.

use super::{Answer, Attempt, Pass, Planner, believed, by_step, complete};
use crate::engine::tactics::decompose::{Amount, Sweep};
use crate::engine::tactics::goal::Goal;
use crate::engine::tactics::native::bdd::Order;
use crate::prove::kernel::Step;
use crate::prove::{Budget, Method, Proposal};

/// How many lemmas of a sweep may stay unknown before the rest are not tried.
const MAX_UNKNOWN_LEMMAS: usize = 3;
/// About what a case takes of a diagram's steps, at the least.
const STEPS_PER_CASE: u64 = 500;
/// A claim may lead to many guesses, so each gets at most this much of Z3.
const MAX_GUESS_RLIMIT: u32 = 2_000_000;
/// The most cases that are put to Z3.
const MAX_Z3_CASES: u64 = 128;

/// The part of a pass that each of many cases gets.
fn share_for_case(pass: Pass) -> Pass {
    match pass {
        Pass::Own(steps) => Pass::Own(steps / 8),
        Pass::Z3(rlimit) => Pass::Z3(rlimit / 16),
        Pass::Confirm { .. } => pass,
    }
}

impl Planner<'_> {
    /// Tries a goal that is only a guess. Z3 is slow to fail, so it gets a guess only once that seems right.
    fn solve_guess(&mut self, goal: &Goal, mut attempt: Attempt) -> Answer {
        match &mut attempt.pass {
            Pass::Own(_) => {}
            Pass::Z3(rlimit) => {
                if let Some(inputs) = self.refute_by_samples(goal, 16) {
                    return Answer::Refuted(inputs);
                }
                *rlimit = MAX_GUESS_RLIMIT.min(*rlimit);
            }
            Pass::Confirm { found_by, .. } => match self.search(&Goal::folded(goal), Budget::Quick) {
                Answer::Proved(found) => *found_by = found.methods,
                other => return other,
            },
        }
        self.solve(goal, attempt)
    }

    /// A step, if `solve` proves each of its goals. It is told the goal's position from the end.
    fn by(
        &mut self,
        goal: &Goal,
        step: Step,
        method: Option<Method>,
        mut solve: impl FnMut(&mut Self, &Goal, usize) -> Option<Proposal>,
    ) -> Option<Proposal> {
        let goals = goal.reduced(&step)?;
        let parts = goals.iter().zip((0..goals.len()).rev()).map(|(goal, after)| Some((1, solve(self, goal, after)?)));
        let parts: Vec<_> = parts.collect::<Option<_>>()?;
        Some(by_step(step, parts, method))
    }

    pub(super) fn by_abstraction(&mut self, goal: &Goal, pass: Pass) -> Option<Proposal> {
        goal.abstractions().into_iter().find_map(|step| {
            self.by(goal, step, Some(Method::Abstraction), |planner, general, _| {
                general.refute_by_samples(1).is_none().then_some(())?;
                planner.solve_guess(general, Attempt::last(pass)).proof()
            })
        })
    }

    pub(super) fn by_induction(&mut self, goal: &Goal, rlimit: u32) -> Option<Proposal> {
        /// The lemma for a count of 64 bits takes about this much.
        const LEAST_RLIMIT: u32 = 5_000_000;
        let induction = goal.induction()?;
        let ask =
            |planner: &mut Self, goal: &Goal| planner.confirm_all(std::slice::from_ref(goal), rlimit.max(LEAST_RLIMIT));
        // The split is of the lemma as it was made, and so is the rest.
        let (literal, mut cases) = (goal.as_literal(), Some(induction.cases));
        self.by(&literal, induction.unrolling, Some(Method::Induction), |planner, goal, _| match cases.take() {
            Some(cases) => planner.by(goal, cases, None, |planner, case, _| ask(planner, case)),
            None => ask(planner, goal),
        })
    }

    pub(super) fn by_word(&mut self, goal: &Goal, attempt: Attempt) -> Option<Proposal> {
        let attempt = Attempt { may_join_bytes: false, ..attempt };
        self.by(&goal.as_literal(), goal.on_word()?, None, |planner, part, after| {
            let solve = |planner: &mut Self, part: &Goal, _| planner.solve(&part.in_form(goal.form), attempt).proof();
            if after == 0 { planner.by(part, part.freeing_word()?, None, solve) } else { solve(planner, part, after) }
        })
    }

    pub(super) fn by_idiom(&mut self, goal: &Goal, attempt: Attempt) -> Option<Proposal> {
        let attempt = Attempt { may_name_idiom: false, ..attempt };
        self.by(goal, goal.spelt_idiom()?, Some(Method::InnerValues), |planner, part, after| match after {
            0 => planner.solve_guess(part, attempt).proof(),
            _ => planner.by_abstraction(part, attempt.pass).or_else(|| planner.solve_guess(part, attempt).proof()),
        })
    }

    pub(super) fn by_inner_values(&mut self, goal: &Goal, attempt: Attempt) -> Answer {
        /// For sampling one node, and looking for its equals.
        const WORK_PER_NODE: u64 = 3;
        if !self.prover.meter.try_charge(WORK_PER_NODE * goal.dag.len() as u64) {
            return Answer::Unknown;
        }
        let Some(mut sweep) = Sweep::of(goal) else { return Answer::Unknown };
        let attempt = Attempt { may_sweep: false, may_name_idiom: false, ..attempt };
        // Each lemma may cost as much as the goal, so the nodes of all of them together are limited.
        let (mut nodes_left, lemma_pass) = match attempt.pass {
            Pass::Own(steps) => (400 + steps.isqrt() * 8, Pass::Own(steps.min(50_000 + steps / 4))),
            Pass::Z3(rlimit) => (u64::from(rlimit).isqrt(), attempt.pass),
            Pass::Confirm { rlimit, .. } => (u64::from(rlimit).isqrt() * 4, attempt.pass),
        };
        let mut parts = Vec::new();
        let mut unknown_lemmas = 0;
        while unknown_lemmas < MAX_UNKNOWN_LEMMAS
            && let Some(lemma) = sweep.next_lemma()
            && let Some(rest) = nodes_left.checked_sub(lemma.claim.dag.len() as u64)
        {
            nodes_left = rest;
            match self.solve_guess(&lemma.claim, Attempt { pass: lemma_pass, ..attempt }) {
                Answer::Proved(proposal) => {
                    parts.push((1, proposal));
                    sweep.merge(lemma);
                }
                Answer::Refuted(_) => {}
                Answer::Unknown => unknown_lemmas += 1,
            }
        }
        if parts.is_empty() {
            return Answer::Unknown;
        }
        let (merged, step) = sweep.finish();
        match self.solve(&merged, attempt) {
            Answer::Refuted(inputs) => Answer::on_inputs(goal, inputs),
            other => other.map(|rest| by_step(step, parts.into_iter().chain([(1, rest)]), Some(Method::InnerValues))),
        }
    }

    pub(super) fn by_few_values(&mut self, goal: &Goal, pass: Pass) -> Answer {
        let Some(step) = goal.split_on_operand() else { return Answer::Unknown };
        let goals = goal.reduced(&step).unwrap_or_default();
        let Some((cover, cases)) = goals.split_first() else { return Answer::Unknown };
        let attempt = Attempt::last(share_for_case(pass));
        let Answer::Proved(of_cover) = self.solve_guess(cover, attempt) else { return Answer::Unknown };
        let mut parts = vec![(1, of_cover)];
        if let Pass::Confirm { rlimit, .. } = pass {
            let Some(of_cases) = self.confirm_all(cases, rlimit) else { return Answer::Unknown };
            parts.push((cases.len(), of_cases));
        } else {
            for case in cases {
                match self.solve(case, attempt) {
                    Answer::Proved(proposal) => parts.push((1, proposal)),
                    Answer::Refuted(inputs) => return Answer::on_inputs(goal, inputs),
                    Answer::Unknown => return Answer::Unknown,
                }
            }
        }
        Answer::Proved(by_step(step, parts, Some(Method::Cases)))
    }

    /// Splits on the low bits of each shift amount in turn.
    pub(super) fn by_amounts(&mut self, goal: &Goal, pass: Pass) -> Answer {
        let max_cases = match pass {
            Pass::Own(steps) => steps / STEPS_PER_CASE,
            Pass::Z3(_) | Pass::Confirm { .. } => MAX_Z3_CASES,
        };
        let is_affordable = |amounts: &Vec<Amount>| {
            let bits: u32 = amounts.iter().map(|amount| amount.bits).sum();
            bits > 0 && bits <= max_cases.max(1).ilog2()
        };
        let choices = [goal.amounts(), goal.amounts_that_move_variables()];
        let Some(amounts) = choices.into_iter().find(is_affordable) else { return Answer::Unknown };
        match pass {
            Pass::Own(steps) => self.each_amount(goal, &amounts, &mut Pass::Own(steps)),
            Pass::Z3(_) => self.each_amount(goal, &amounts, &mut share_for_case(pass)),
            Pass::Confirm { rlimit, .. } => {
                let step = goal.split_on_amounts(&amounts);
                let proved = goal.reduced(&step).and_then(|all| Some((all.len(), self.confirm_all(&all, rlimit)?)));
                proved.map_or(Answer::Unknown, |all| Answer::Proved(by_step(step, [all], Some(Method::Cases))))
            }
        }
    }

    /// With our own methods, all cases share the steps of `pass`.
    fn each_amount(&mut self, goal: &Goal, amounts: &[Amount], pass: &mut Pass) -> Answer {
        let mut all = believed(Method::Cases);
        if goal.is_trivial() {
            return Answer::Proved(all);
        }
        let meter = &mut self.prover.meter;
        if !meter.try_charge(goal.dag.len() as u64 / 4) {
            return Answer::Unknown;
        }
        let Some((&amount, others)) = amounts.split_first() else {
            let Pass::Own(steps) = pass else { return self.solve(goal, Attempt::last(*pass)) };
            let Some(circuit) = complete::circuit(goal, *steps, meter) else { return Answer::Unknown };
            return complete::build_diagram(goal, &circuit, Order::DepthFirst, &[], steps, meter);
        };
        for low_bits in 0..1 << amount.bits {
            match self.each_amount(&goal.where_amount_is(amount, low_bits), others, pass) {
                Answer::Proved(case) => all.methods = all.methods.and(case.methods),
                Answer::Refuted(found) => {
                    return Answer::on_inputs(
                        goal,
                        found.into_iter().flat_map(|inputs| placed(inputs, amount, low_bits)),
                    );
                }
                Answer::Unknown => return Answer::Unknown,
            }
        }
        Answer::Proved(all)
    }
}

/// A case's counterexample as inputs of the whole claim. The case may have ignored the amount's high bits, or not.
fn placed(mut inputs: Vec<u128>, amount: Amount, low_bits: u128) -> [Vec<u128>; 2] {
    let mut small = inputs.clone();
    small[amount.input] = low_bits;
    inputs[amount.input] = inputs[amount.input] & u128::MAX << amount.bits | low_bits;
    [small, inputs]
}
