//! The tactics that close a goal.

use super::{Obstacles, Pass, THOROUGH_RLIMIT};
use crate::ir::Op;
use crate::prove::native::bdd::{self, Order};
use crate::prove::native::circuit::Circuit;
use crate::prove::native::integer::{Integers, Lanes};
use crate::prove::native::mba;
use crate::prove::smt::{self, BitVectorQuery, Reply, Strategy};
use crate::prove::{Answer, Claim, Meter, Method, Methods, Prover};

/// One step of a diagram takes about as long as this many operations on a batch.
const BATCH_OPERATIONS_PER_STEP: u64 = 4;
/// The rate at which the meter is charged for such steps, and for gates.
const STEPS_PER_UNIT: u64 = 10;
/// A unit of `rlimit` takes Z3 far longer over the integers than in a SAT problem, so there it gets fewer. With only two
/// limits, a confirmation often finds its query already answered.
const INTEGER_RLIMIT: u32 = 100_000;
const THOROUGH_INTEGER_RLIMIT: u32 = 1_000_000;
/// The least `rlimit` for a query that only checks steps which our own methods have found. These seldom fail.
const CHECKING_RLIMIT: u32 = 2_000_000;

pub(super) fn every_input(claim: &Claim, steps: u64, meter: &mut Meter) -> Answer {
    let needed = claim.operations_for_every_input() / BATCH_OPERATIONS_PER_STEP;
    if needed > steps || !meter.try_charge(needed / STEPS_PER_UNIT) {
        return Answer::Unknown;
    }
    claim.try_every_input(steps * BATCH_OPERATIONS_PER_STEP)
}

/// The claim as a circuit of at most about `max_gates`.
pub(super) fn circuit(claim: &Claim, max_gates: u64, meter: &mut Meter) -> Option<Circuit> {
    let max_gates = meter.steps_within(max_gates, STEPS_PER_UNIT);
    let circuit = Circuit::of(claim, max_gates);
    meter.charge(circuit.as_ref().map_or(max_gates, Circuit::size) / STEPS_PER_UNIT);
    circuit
}

/// One attempt at the circuit's diagram. What it takes of `steps` is also charged to the meter.
pub(super) fn build_diagram(
    claim: &Claim,
    circuit: &Circuit,
    order: Order,
    amounts: &[usize],
    steps: &mut u64,
    meter: &mut Meter,
) -> Answer {
    let granted = meter.steps_within(*steps, STEPS_PER_UNIT);
    let mut left = granted;
    let answer = bdd::decide(claim, circuit, order, amounts, &mut left);
    *steps -= granted - left;
    meter.charge((granted - left) / STEPS_PER_UNIT);
    answer
}

/// About how many gates Z3 makes of a claim. It builds them all before it heeds its `rlimit`.
fn gate_count(claim: &Claim) -> u64 {
    let gates = |id| {
        let bits = u64::from(claim.dag.operand_width(&claim.dag[id]).bits());
        match claim.dag[id].op {
            Op::UDiv | Op::URem if claim.is_hard(id) => 3 * bits * bits,
            _ if claim.is_hard(id) => bits * bits,
            _ => bits,
        }
    };
    claim.cone().into_iter().map(gates).sum()
}

pub(super) fn diagram(claim: &Claim, steps: u64, obstacles: Obstacles, meter: &mut Meter) -> Answer {
    // Where a diagram is unlikely to stay small, it gets only a part of a large budget.
    let steps = if obstacles.wide_arithmetic {
        steps.min(8_000 + steps / 40)
    } else if obstacles.arithmetic {
        steps.min(150_000 + steps / 4)
    } else {
        steps
    };
    let Some(circuit) = circuit(claim, steps, meter) else { return Answer::Unknown };
    let amounts: Vec<usize> = claim.amounts().iter().map(|amount| amount.input).collect();
    for (order, mut steps) in [(Order::Interleaved, steps), (Order::DepthFirst, steps / 2)] {
        let answer = build_diagram(claim, &circuit, order, &amounts, &mut steps, meter);
        if answer != Answer::Unknown {
            return answer;
        }
    }
    Answer::Unknown
}

pub(super) fn mixed(claim: &Claim, meter: &mut Meter) -> Answer {
    match mba::common_form(claim, meter) {
        Some(_) => Answer::proved_by(Method::Signature),
        None => Answer::Unknown,
    }
}

fn lanes_for(claim: &Claim) -> Lanes {
    let counts_ones = claim.cone().into_iter().any(|id| claim.dag[id].op == Op::Ctpop);
    if counts_ones { Lanes::EveryBit } else { Lanes::WhereMasked }
}

fn polynomial_method(lanes: Lanes) -> Method {
    match lanes {
        Lanes::EveryBit => Method::Lanes,
        Lanes::WhereMasked => Method::Polynomial,
    }
}

pub(super) fn polynomials(claim: &Claim) -> Answer {
    let lanes = lanes_for(claim);
    if Integers::of(claim, lanes).sides_coincide() {
        Answer::proved_by(polynomial_method(lanes))
    } else {
        Answer::Unknown
    }
}

impl Prover {
    fn concludes(&mut self, integers: &Integers, rlimit: u32) -> bool {
        let rlimit = if rlimit > THOROUGH_RLIMIT { THOROUGH_INTEGER_RLIMIT } else { INTEGER_RLIMIT };
        self.is_unsatisfiable(&smt::integer::conclusion(integers), rlimit)
    }

    pub(super) fn over_integers(&mut self, claim: &Claim, rlimit: u32) -> Answer {
        let integers = Integers::of(claim, lanes_for(claim));
        if self.concludes(&integers, rlimit) { Answer::proved_by(Method::Integers) } else { Answer::Unknown }
    }

    /// Unless `may_search`, this is only for sides that have one polynomial.
    pub(super) fn confirm_polynomials(&mut self, claim: &Claim, rlimit: u32, may_search: bool) -> Answer {
        let lanes = lanes_for(claim);
        let integers = Integers::of(claim, lanes);
        let is_conclusive = integers.sides_coincide() || (may_search && self.concludes(&integers, rlimit));
        if !is_conclusive || !self.is_unsatisfiable(&smt::integer::steps(&integers), rlimit.max(CHECKING_RLIMIT)) {
            return Answer::Unknown;
        }
        Answer::proved_by(Method::Integers).using(polynomial_method(lanes))
    }

    pub(super) fn confirm_mixed(&mut self, claim: &Claim, rlimit: u32, plan: Methods) -> Answer {
        let Some(mixed) = mba::common_form(claim, &mut self.meter) else { return Answer::Unknown };
        let Some(obligations) = smt::mixed::obligations(claim, &mixed) else { return Answer::Unknown };
        // If another method found the proof, this one is only a try.
        let rlimit = if plan.has(Method::Signature) { rlimit.max(CHECKING_RLIMIT) } else { rlimit };
        let mut holds = |claim: &Claim, strategy: Strategy| {
            let query = BitVectorQuery::of([claim]).with_strategy(strategy);
            claim.is_trivial() || self.is_unsatisfiable(&query, rlimit)
        };
        if holds(&obligations.ring, Strategy::Ring)
            && holds(&obligations.bitwise, Strategy::Sat)
            && obligations.laws.iter().all(|law| holds(law, Strategy::Sat))
        {
            return Answer::proved_by(Method::BitBlasting).using(Method::Signature);
        }
        Answer::Unknown
    }

    pub(in crate::prove) fn bit_blast(&mut self, claim: &Claim, pass: Pass) -> Answer {
        let (strategy, rlimit) = match pass {
            Pass::Own(_) => return Answer::Unknown,
            Pass::Confirm { rlimit, .. } if rlimit <= THOROUGH_RLIMIT => (Strategy::Sat, rlimit),
            Pass::Confirm { rlimit, .. } | Pass::Z3(rlimit) => (Strategy::BitVectors, rlimit),
        };
        if !self.meter.try_charge(gate_count(claim)) {
            return Answer::Unknown;
        }
        let query = BitVectorQuery::of([claim]);
        match self.ask(&query.with_strategy(strategy), rlimit) {
            Reply::Unsat => Answer::proved_by(Method::BitBlasting),
            Reply::Sat(values) => claim.refuted_by([query.inputs(claim, &values)]),
            Reply::Unknown | Reply::TimedOut => Answer::Unknown,
        }
    }

    /// Has Z3 prove many claims in one query, which saves starting it for each.
    pub(in crate::prove) fn confirm_all(&mut self, claims: &[Claim], rlimit: u32) -> Answer {
        let query = BitVectorQuery::of(claims).with_strategy(Strategy::Sat);
        if self.is_unsatisfiable(&query, rlimit.max(CHECKING_RLIMIT)) {
            return Answer::proved_by(Method::BitBlasting);
        }
        Answer::Unknown
    }
}
