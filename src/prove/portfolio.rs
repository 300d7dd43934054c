//! The ladder: the order in which methods are tried on a claim, and their budgets.
//!
//! Each rung is sound on its own: it proves the claim, or reduces it to claims that imply it. A refutation counts only
//! once the claim itself has been run on it. Budgets count steps and not time, so an answer never depends on load.

use super::Claim;
use super::methods::{Method, Methods};
use super::native::bdd::{self, Order};
use super::native::circuit::Circuit;
use super::native::integer::Integers;
use super::smt::{self, Dump, Reply};
use crate::ir::{Id, Op};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Proved(Methods),
    /// One or more inputs on which the claim fails.
    Refuted(Vec<Vec<u128>>),
    Unknown,
}

fn proved(method: Method) -> Option<Answer> {
    Some(Answer::Proved(Methods::default().with(method)))
}

/// One pass up the ladder: with bitsat's own complete methods and this many steps, or with Z3 and this `rlimit`.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pass {
    Own(u64),
    Z3(u32),
}

/// The passes to make, cheapest first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget(pub(super) &'static [Pass]);

impl Budget {
    /// For a guess that is only worth having if it comes at once.
    pub const GLANCE: Budget = Budget(&[Pass::Own(4_000)]);
    pub const QUICK: Budget = Budget(&[Pass::Own(8_000), Pass::Own(150_000), Pass::Z3(150_000)]);
    pub const NORMAL: Budget = Budget(&[Pass::Own(8_000), Pass::Own(150_000), Pass::Z3(300_000), Pass::Own(2_500_000)]);
    pub const FULL: Budget =
        Budget(&[Pass::Own(8_000), Pass::Own(150_000), Pass::Z3(300_000), Pass::Own(6_000_000), Pass::Z3(15_000_000)]);
}

/// Who discharges the steps of a proof.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Engine {
    /// The quickest complete method.
    #[default]
    Any,
    /// Z3, and the other methods only where it gives up.
    Z3First,
    Z3Only,
}

#[derive(Clone, Default)]
pub(crate) struct Prover {
    pub engine: Engine,
    pub dump: Option<Arc<Dump>>,
    /// Whether the wall-clock backstop ended a query, so that a faster machine might answer otherwise.
    pub clock_struck: bool,
}

/// The decompositions that a claim may still go through. Each is used once on any path, so the ladder ends.
#[derive(Clone, Copy)]
struct Open {
    abstraction: bool,
    inner_values: bool,
}

impl Prover {
    pub fn new(engine: Engine, dump: Option<Arc<Dump>>) -> Prover {
        Prover { engine, dump, clock_struck: false }
    }

    pub fn decide(&mut self, claim: &Claim, budget: Budget) -> Answer {
        let mut passes = if self.engine == Engine::Any { budget } else { Budget::FULL }.0.to_vec();
        if self.engine != Engine::Any {
            passes.sort_by_key(|pass| matches!(pass, Pass::Own(_)));
            passes.retain(|pass| self.engine == Engine::Z3First || matches!(pass, Pass::Z3(_)));
        }
        for (at, &pass) in passes.iter().enumerate() {
            // The first pass of our own costs about as much as sampling, and finds better counterexamples.
            let blocks = match pass {
                Pass::Own(_) if at == 0 => 0,
                Pass::Own(_) => 8,
                Pass::Z3(_) => 64,
            };
            if let Some(inputs) = claim.refute_by_samples(blocks) {
                return Answer::Refuted(inputs);
            }
            if let Some(answer) = self.climb(claim, &mut { pass }, Open { abstraction: true, inner_values: true }) {
                return match answer {
                    Answer::Proved(methods) if self.engine == Engine::Z3Only => Answer::Proved(methods.confirmed()),
                    Answer::Proved(methods) => Answer::Proved(methods.unconfirmed()),
                    other => other,
                };
            }
        }
        Answer::Unknown
    }

    fn climb(&mut self, claim: &Claim, pass: &mut Pass, open: Open) -> Option<Answer> {
        if claim.is_trivial() {
            return Some(Answer::Proved(Methods::default()));
        }
        let cone = claim.cone();
        let hard = cone.iter().any(|&id| claim.is_hard(id));
        match *pass {
            Pass::Own(steps) => {
                let large = steps > 100_000;
                // Past a few bits, a product of two variables has no small diagram.
                let is_hopeless = |&id: &Id| {
                    let node = &claim.dag[id];
                    claim.is_hard(id)
                        && claim.dag[node.operands[1]].op != Op::Const
                        && claim.dag.operand_width(node).bits() > 16
                };
                let affordable = match hard {
                    true if cone.iter().any(is_hopeless) => steps.min(8_000 + steps / 40),
                    true => steps.min(150_000 + steps / 4),
                    false => steps,
                };
                None.or_else(|| {
                    (hard || large).then(|| every_input(claim, steps).or_else(|| normal_forms(claim))).flatten()
                })
                .or_else(|| hard.then(|| self.by_abstraction(claim, *pass, open)).flatten())
                .or_else(|| diagram(claim, affordable))
                .or_else(|| (hard && large).then(|| self.by_powers_of_two(claim, steps, open)).flatten())
                .or_else(|| (!hard).then(|| self.by_abstraction(claim, *pass, open)).flatten())
                .or_else(|| self.by_inner_values(claim, *pass, open))
                .or_else(|| large.then(|| self.by_cases(claim, *pass, open)).flatten())
            }
            Pass::Z3(rlimit) => {
                let last = rlimit > 1_000_000;
                let counts = cone.iter().any(|&id| claim.dag[id].op == Op::Ctpop && claim.dag[id].width.bits() > 16);
                // A part that has been split off may be easy.
                let is_part = self.engine == Engine::Any && !open.inner_values;
                None.or_else(|| is_part.then(|| self.climb(claim, &mut Pass::Own(20_000), open)).flatten())
                    .or_else(|| (hard || counts).then(|| self.over_integers(claim, counts, rlimit)).flatten())
                    .or_else(|| (hard || last).then(|| self.by_abstraction(claim, *pass, open)).flatten())
                    .or_else(|| self.by_inner_values(claim, *pass, open))
                    .or_else(|| (hard && last).then(|| self.by_cases(claim, Pass::Z3(rlimit / 16), open)).flatten())
                    .or_else(|| self.bit_blast(claim, rlimit))
            }
        }
    }

    /// One decomposition on its own, so that tests can hold it against bit-blasting.
    #[cfg(test)]
    pub(super) fn by_alone(&mut self, method: Method, claim: &Claim) -> Option<Answer> {
        let (pass, open) = (Pass::Own(200_000), Open { abstraction: true, inner_values: true });
        match method {
            Method::Abstraction => self.by_abstraction(claim, pass, open),
            Method::InnerValues => self.by_inner_values(claim, pass, open),
            _ => self.by_powers_of_two(claim, 200_000, open).or_else(|| self.by_cases(claim, pass, open)),
        }
    }

    fn by_abstraction(&mut self, claim: &Claim, pass: Pass, open: Open) -> Option<Answer> {
        let abstractions = if open.abstraction { claim.abstractions() } else { Vec::new() };
        abstractions.iter().filter(|general| general.refute_by_samples(1).is_none()).find_map(|general| {
            match self.climb(general, &mut { pass }, Open { abstraction: false, inner_values: false })? {
                Answer::Proved(methods) => Some(Answer::Proved(methods.with(Method::Abstraction))),
                _ => None,
            }
        })
    }

    fn by_inner_values(&mut self, claim: &Claim, pass: Pass, open: Open) -> Option<Answer> {
        /// How many pairs may fail to be proved before the rest are not tried.
        const PATIENCE: usize = 3;
        let mut pairs = if open.inner_values { claim.likely_equal() } else { return None };
        let (mut claim, mut methods, mut failures) = (claim.clone(), Methods::default(), 0);
        let open = Open { inner_values: false, ..open };
        // Each lemma may cost as much as the claim, so a large claim gets fewer.
        let mut allowance = match pass {
            Pass::Own(steps) => 400 + steps.isqrt() * 8,
            Pass::Z3(rlimit) => u64::from(rlimit).isqrt(),
        };
        for at in 0..pairs.len() {
            let (old, new) = pairs[at];
            let (lemma, mut share) = (
                claim.about(old, new),
                match pass {
                    Pass::Own(steps) => Pass::Own(steps.min(50_000 + steps / 4)),
                    z3 => z3,
                },
            );
            if old == new || (matches!(pass, Pass::Z3(_)) && lemma.refute_by_samples(16).is_some()) {
                continue;
            }
            let Some(left) = allowance.checked_sub(lemma.cone().len() as u64) else { break };
            allowance = left;
            match self.climb(&lemma, &mut share, open) {
                Some(Answer::Proved(more)) => {
                    methods = methods.and(more).with(Method::InnerValues);
                    claim.merge(old, new, &mut pairs[at + 1..]);
                }
                Some(_) => {}
                None if failures + 1 == PATIENCE => break,
                None => failures += 1,
            }
        }
        match methods.has(Method::InnerValues).then(|| self.climb(&claim.rebuilt(), &mut { pass }, open))?? {
            Answer::Proved(more) => Some(Answer::Proved(methods.and(more))),
            other => Some(other),
        }
    }

    fn by_powers_of_two(&mut self, claim: &Claim, steps: u64, open: Open) -> Option<Answer> {
        let mut methods = Methods::default().with(Method::Cases);
        for case in open.abstraction.then(|| claim.one_hot_cases())?? {
            let answer =
                self.climb(&case, &mut Pass::Own(steps / 8), Open { abstraction: false, inner_values: false })?;
            let Answer::Proved(more) = answer else { return None };
            methods = methods.and(more);
        }
        Some(Answer::Proved(methods))
    }

    /// Splits on the low bits of each shift amount in turn. The cases share one budget of steps.
    fn by_cases(&mut self, claim: &Claim, mut pass: Pass, open: Open) -> Option<Answer> {
        let amounts = claim.amounts();
        let cases = 1u64.checked_shl(amounts.iter().map(|&(_, bits)| bits).sum())?;
        let affordable = match pass {
            Pass::Own(steps) => steps / 500,
            Pass::Z3(_) => 64,
        };
        (open.abstraction && (2..=affordable).contains(&cases)).then(|| self.each_case(claim, &amounts, &mut pass))?
    }

    fn each_case(&mut self, claim: &Claim, amounts: &[(usize, u32)], pass: &mut Pass) -> Option<Answer> {
        let Some((&(input, bits), rest)) = amounts.split_first().filter(|_| !claim.is_trivial()) else {
            return match pass {
                _ if claim.is_trivial() => proved(Method::Cases),
                Pass::Own(steps) => {
                    let circuit = Circuit::of(claim, *steps as usize)?;
                    diagram_answer(bdd::decide(claim, &circuit, Order::AsMet, &[], steps)?)
                }
                Pass::Z3(_) => self.climb(claim, pass, Open { abstraction: false, inner_values: false }),
            };
        };
        let mut methods = Methods::default().with(Method::Cases);
        for (low, case) in claim.cases(input, bits) {
            match self.each_case(&case, rest, pass)? {
                Answer::Proved(more) => methods = methods.and(more),
                Answer::Refuted(inputs) => {
                    let placed = |inputs: &Vec<u128>, high: u128| {
                        let mut inputs = inputs.clone();
                        inputs[input] = inputs[input] & high << bits | low;
                        inputs
                    };
                    return refuted(
                        claim,
                        inputs.iter().flat_map(|inputs| [placed(inputs, 0), placed(inputs, u128::MAX)]),
                    );
                }
                Answer::Unknown => return None,
            }
        }
        Some(Answer::Proved(methods))
    }

    fn ask(&mut self, logic: &str, query: &str, inputs: &[crate::ir::Width], rlimit: u32) -> Reply {
        let reply = smt::ask(logic, query, inputs, rlimit, self.dump.as_deref());
        self.clock_struck |= matches!(reply, Reply::Unknown { timed_out: true });
        reply
    }

    pub(super) fn over_integers(&mut self, claim: &Claim, single_bits: bool, rlimit: u32) -> Option<Answer> {
        let claim = claim.with_bounds_as_masks();
        let integers = Integers::of(&claim, single_bits);
        let (linear, has_products) = integers.to_smt(false);
        // A unit of arithmetic costs Z3 far more time than a unit of bit-blasting.
        let rlimit = rlimit.min(2_000_000) / if has_products { 8 } else { 2 };
        let mut holds = matches!(self.ask("QF_LIA", &linear, &[], rlimit), Reply::Unsat);
        if !holds && has_products {
            holds = matches!(self.ask("QF_NIA", &integers.to_smt(true).0, &[], rlimit), Reply::Unsat);
        }
        holds.then(|| proved(Method::Integers))?
    }

    pub(super) fn bit_blast(&mut self, claim: &Claim, rlimit: u32) -> Option<Answer> {
        match self.ask("QF_BV", &claim.to_smt(), &claim.widths, rlimit) {
            Reply::Unsat => proved(Method::BitBlasting),
            Reply::Sat(inputs) => refuted(claim, [inputs]),
            Reply::Unknown { .. } => None,
        }
    }
}

fn refuted(claim: &Claim, inputs: impl IntoIterator<Item = Vec<u128>>) -> Option<Answer> {
    let inputs: Vec<Vec<u128>> = inputs.into_iter().filter(|inputs| claim.is_refuted_by(inputs)).collect();
    (!inputs.is_empty()).then_some(Answer::Refuted(inputs))
}

pub(super) fn every_input(claim: &Claim, steps: u64) -> Option<Answer> {
    claim.try_every_input(steps * 4)?.map_or(proved(Method::EveryInput), |inputs| refuted(claim, [inputs]))
}

pub(super) fn normal_forms(claim: &Claim) -> Option<Answer> {
    let counts = claim.cone().into_iter().any(|id| claim.dag[id].op == Op::Ctpop);
    if claim.sides_have_one_signature() {
        proved(Method::Signature)
    } else if Integers::of(&claim.with_bounds_as_masks(), counts).sides_coincide() {
        proved(if counts { Method::Lanes } else { Method::Polynomial })
    } else {
        None
    }
}

fn diagram_answer(counterexamples: Vec<Vec<u128>>) -> Option<Answer> {
    if counterexamples.is_empty() { proved(Method::Diagram) } else { Some(Answer::Refuted(counterexamples)) }
}

pub(super) fn diagram(claim: &Claim, steps: u64) -> Option<Answer> {
    let circuit = Circuit::of(claim, steps as usize)?;
    let amounts: Vec<usize> = claim.amounts().into_iter().map(|(input, _)| input).collect();
    let attempt = |order: Order, mut steps: u64| bdd::decide(claim, &circuit, order, &amounts, &mut steps);
    diagram_answer(attempt(Order::Interleaved, steps).or_else(|| attempt(Order::AsMet, steps / 2))?)
}
