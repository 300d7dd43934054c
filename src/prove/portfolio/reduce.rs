//! The tactics that reduce a claim to others.

use super::{Attempt, Pass, complete};
use crate::prove::decompose::{Amount, Sweep};
use crate::prove::native::bdd::Order;
use crate::prove::{Answer, Budget, Claim, Method, Methods, Prover};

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

impl Prover {
    /// Tries a claim that is only a guess. Z3 is slow to fail, so it gets a guess only once that seems right.
    fn solve_guess(&mut self, claim: &Claim, mut attempt: Attempt) -> Answer {
        match &mut attempt.pass {
            Pass::Own(_) => {}
            Pass::Z3(rlimit) => {
                if let Some(inputs) = self.refute_by_samples(claim, 16) {
                    return Answer::Refuted(inputs);
                }
                *rlimit = MAX_GUESS_RLIMIT.min(*rlimit);
            }
            Pass::Confirm { plan, .. } => match self.search(&claim.folded(), Budget::QUICK) {
                Answer::Proved(methods) => *plan = methods,
                other => return other,
            },
        }
        self.solve(claim, attempt)
    }

    pub(super) fn by_abstraction(&mut self, claim: &Claim, pass: Pass) -> Answer {
        for general in claim.abstractions() {
            if general.refute_by_samples(1).is_none()
                && let Answer::Proved(methods) = self.solve_guess(&general, Attempt::last(pass))
            {
                return Answer::Proved(methods.with(Method::Abstraction));
            }
        }
        Answer::Unknown
    }

    /// Has Z3 prove each of some claims. A counterexample to one says nothing of the claim that they came from.
    fn confirm_each(&mut self, claims: &[&Claim], rlimit: u32) -> Answer {
        let is_proved =
            |claim: &&Claim| matches!(self.confirm_all(std::slice::from_ref(claim), rlimit), Answer::Proved(_));
        if claims.iter().all(is_proved) { Answer::proved_by(Method::BitBlasting) } else { Answer::Unknown }
    }

    pub(super) fn by_induction(&mut self, claim: &Claim, rlimit: u32) -> Answer {
        /// The lemma for a count of 64 bits takes about this much.
        const LEAST_RLIMIT: u32 = 5_000_000;
        let Some(induction) = claim.induction() else { return Answer::Unknown };
        let claims: Vec<&Claim> = induction.lemmas.iter().chain([&induction.rest]).collect();
        self.confirm_each(&claims, rlimit.max(LEAST_RLIMIT)).using(Method::Induction)
    }

    pub(super) fn by_word(&mut self, claim: &Claim, attempt: Attempt) -> Answer {
        let Some(on_word) = claim.on_word() else { return Answer::Unknown };
        let attempt = Attempt { may_join_bytes: false, ..attempt };
        let mut methods = Methods::default();
        for claim in on_word.lemmas.iter().chain([&on_word.claim]) {
            let Answer::Proved(more) = self.solve(claim, attempt) else { return Answer::Unknown };
            methods = methods.and(more);
        }
        Answer::Proved(methods)
    }

    pub(super) fn by_inner_values(&mut self, claim: &Claim, attempt: Attempt) -> Answer {
        /// For sampling one node, and looking for its equals.
        const WORK_PER_NODE: u64 = 3;
        if !self.meter.try_charge(WORK_PER_NODE * claim.dag.len() as u64) {
            return Answer::Unknown;
        }
        let Some(mut sweep) = Sweep::of(claim) else { return Answer::Unknown };
        let attempt = Attempt { may_sweep: false, ..attempt };
        // Each lemma may cost as much as the claim, so the nodes of all of them together are limited.
        let (mut nodes_left, lemma_pass) = match attempt.pass {
            Pass::Own(steps) => (400 + steps.isqrt() * 8, Pass::Own(steps.min(50_000 + steps / 4))),
            Pass::Z3(rlimit) => (u64::from(rlimit).isqrt(), attempt.pass),
            Pass::Confirm { rlimit, .. } => (u64::from(rlimit).isqrt() * 4, attempt.pass),
        };
        let mut methods = Methods::default();
        let mut unknown_lemmas = 0;
        while unknown_lemmas < MAX_UNKNOWN_LEMMAS
            && let Some(lemma) = sweep.next_lemma()
            && let Some(rest) = nodes_left.checked_sub(lemma.claim.dag.len() as u64)
        {
            nodes_left = rest;
            match self.solve_guess(&lemma.claim, Attempt { pass: lemma_pass, ..attempt }) {
                Answer::Proved(more) => {
                    methods = methods.and(more).with(Method::InnerValues);
                    sweep.merge(&lemma);
                }
                Answer::Refuted(_) => {}
                Answer::Unknown => unknown_lemmas += 1,
            }
        }
        if !methods.has(Method::InnerValues) {
            return Answer::Unknown;
        }
        match self.solve(&sweep.finish(), attempt) {
            Answer::Proved(more) => Answer::Proved(methods.and(more)),
            Answer::Refuted(inputs) => claim.refuted_by(inputs),
            Answer::Unknown => Answer::Unknown,
        }
    }

    pub(super) fn by_few_values(&mut self, claim: &Claim, pass: Pass) -> Answer {
        let Some(split) = claim.operand_with_few_values() else { return Answer::Unknown };
        let attempt = Attempt::last(share_for_case(pass));
        let Answer::Proved(mut methods) = self.solve_guess(&claim.cover(&split), attempt) else {
            return Answer::Unknown;
        };
        let cases = split.values.iter().map(|&value| claim.where_value_is(&split, value));
        if let Pass::Confirm { rlimit, .. } = pass {
            return match self.confirm_all(&cases.collect::<Vec<_>>(), rlimit) {
                Answer::Proved(more) => Answer::Proved(methods.and(more).with(Method::Cases)),
                other => other,
            };
        }
        for case in cases {
            match self.solve(&case, attempt) {
                Answer::Proved(more) => methods = methods.and(more),
                Answer::Refuted(inputs) => return claim.refuted_by(inputs),
                Answer::Unknown => return Answer::Unknown,
            }
        }
        Answer::Proved(methods.with(Method::Cases))
    }

    /// Splits on the low bits of each shift amount in turn.
    pub(super) fn by_amounts(&mut self, claim: &Claim, pass: Pass) -> Answer {
        let max_cases = match pass {
            Pass::Own(steps) => steps / STEPS_PER_CASE,
            Pass::Z3(_) | Pass::Confirm { .. } => MAX_Z3_CASES,
        };
        let is_affordable = |amounts: &Vec<Amount>| {
            let bits: u32 = amounts.iter().map(|amount| amount.bits).sum();
            bits > 0 && bits <= max_cases.max(1).ilog2()
        };
        let choices = [claim.amounts(), claim.amounts_that_move_variables()];
        let Some(amounts) = choices.into_iter().find(is_affordable) else { return Answer::Unknown };
        match pass {
            Pass::Own(steps) => self.each_amount(claim, &amounts, &mut Pass::Own(steps)),
            Pass::Z3(_) => self.each_amount(claim, &amounts, &mut share_for_case(pass)),
            Pass::Confirm { rlimit, .. } => self.confirm_all(&all_cases(claim, &amounts), rlimit).using(Method::Cases),
        }
    }

    /// With our own methods, all cases share the steps of `pass`.
    fn each_amount(&mut self, claim: &Claim, amounts: &[Amount], pass: &mut Pass) -> Answer {
        if claim.is_trivial() {
            return Answer::proved_by(Method::Cases);
        }
        if !self.meter.try_charge(claim.dag.len() as u64 / 4) {
            return Answer::Unknown;
        }
        let Some((&amount, others)) = amounts.split_first() else {
            let Pass::Own(steps) = pass else { return self.solve(claim, Attempt::last(*pass)) };
            let Some(circuit) = complete::circuit(claim, *steps, &mut self.meter) else { return Answer::Unknown };
            return complete::build_diagram(claim, &circuit, Order::DepthFirst, &[], steps, &mut self.meter);
        };
        let mut methods = Methods::default().with(Method::Cases);
        for low_bits in 0..1 << amount.bits {
            match self.each_amount(&claim.where_amount_is(amount, low_bits), others, pass) {
                Answer::Proved(more) => methods = methods.and(more),
                Answer::Refuted(found) => {
                    return claim.refuted_by(found.into_iter().flat_map(|inputs| placed(inputs, amount, low_bits)));
                }
                Answer::Unknown => return Answer::Unknown,
            }
        }
        Answer::Proved(methods)
    }
}

fn all_cases(claim: &Claim, amounts: &[Amount]) -> Vec<Claim> {
    let Some((&amount, others)) = amounts.split_first() else { return vec![claim.clone()] };
    (0..1 << amount.bits).flat_map(|low_bits| all_cases(&claim.where_amount_is(amount, low_bits), others)).collect()
}

/// A case's counterexample as inputs of the whole claim. The case may have ignored the amount's high bits, or not.
fn placed(mut inputs: Vec<u128>, amount: Amount, low_bits: u128) -> [Vec<u128>; 2] {
    let mut small = inputs.clone();
    small[amount.input] = low_bits;
    inputs[amount.input] = inputs[amount.input] & u128::MAX << amount.bits | low_bits;
    [small, inputs]
}
