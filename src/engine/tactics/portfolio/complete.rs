//! The tactics that close a goal.

use super::{Answer, Obstacles, Pass, Planner, believed, by_step, trivial};
use crate::engine::tactics::decompose::mixed::{self, Obligation};
use crate::engine::tactics::goal::Goal;
use crate::engine::tactics::native::bdd::{self, Order};
use crate::engine::tactics::native::circuit::Circuit;
use crate::engine::tactics::native::integer::{Integers, Lanes};
use crate::engine::tactics::native::mba;
use crate::ir::{Id, IdMap, Op};
use crate::prove::kernel::{Ask, Counts, Plan, Step, Strategy};
use crate::prove::{Meter, Method, Methods, Proposal};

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

pub(super) fn every_input(goal: &Goal, steps: u64, meter: &mut Meter) -> Answer {
    let needed = goal.operations_for_every_input() / BATCH_OPERATIONS_PER_STEP;
    if needed > steps || !meter.try_charge(needed / STEPS_PER_UNIT) {
        return Answer::Unknown;
    }
    goal.try_every_input(steps * BATCH_OPERATIONS_PER_STEP).map(|()| believed(Method::EveryInput))
}

/// The goal as a circuit of at most about `max_gates`.
pub(super) fn circuit(goal: &Goal, max_gates: u64, meter: &mut Meter) -> Option<Circuit> {
    let max_gates = meter.steps_within(max_gates, STEPS_PER_UNIT);
    let circuit = Circuit::of(goal, max_gates);
    meter.charge(circuit.as_ref().map_or(max_gates, Circuit::size) / STEPS_PER_UNIT);
    circuit
}

/// One attempt at the circuit's diagram. What it takes of `steps` is also charged to the meter.
pub(super) fn build_diagram(
    goal: &Goal,
    circuit: &Circuit,
    order: Order,
    amounts: &[usize],
    steps: &mut u64,
    meter: &mut Meter,
) -> Answer {
    let granted = meter.steps_within(*steps, STEPS_PER_UNIT);
    let mut left = granted;
    let answer = bdd::decide(goal, circuit, order, amounts, &mut left);
    *steps -= granted - left;
    meter.charge((granted - left) / STEPS_PER_UNIT);
    answer.map(|()| believed(Method::Diagram))
}

/// About how many gates Z3 makes of a goal. It builds them all before it heeds its `rlimit`.
fn gate_count(goal: &Goal) -> u64 {
    let gates = |id| {
        let bits = u64::from(goal.dag.operand_width(&goal.dag[id]).bits());
        match goal.dag[id].op {
            Op::UDiv | Op::URem if goal.is_hard(id) => 3 * bits * bits,
            _ if goal.is_hard(id) => bits * bits,
            _ => bits,
        }
    };
    goal.cone().into_iter().map(gates).sum()
}

pub(super) fn diagram(goal: &Goal, steps: u64, obstacles: Obstacles, meter: &mut Meter) -> Answer {
    // Where a diagram is unlikely to stay small, it gets only a part of a large budget.
    let steps = if obstacles.wide_arithmetic {
        steps.min(8_000 + steps / 40)
    } else if obstacles.arithmetic {
        steps.min(150_000 + steps / 4)
    } else {
        steps
    };
    let Some(circuit) = circuit(goal, steps, meter) else { return Answer::Unknown };
    let amounts: Vec<usize> = goal.amounts().iter().map(|amount| amount.input).collect();
    let for_loop = obstacles.may_be_loop().then_some((Order::Rising, steps / 2));
    for (order, mut steps) in [(Order::Interleaved, steps), (Order::DepthFirst, steps / 2)].into_iter().chain(for_loop)
    {
        let answer = build_diagram(goal, &circuit, order, &amounts, &mut steps, meter);
        if !answer.is_unknown() {
            return answer;
        }
    }
    Answer::Unknown
}

/// Flat sums suit identities among several counts, and code that adds the bits one by one. They are of no use once a carry
/// has run through the bits that are counted.
fn counts_for(goal: &Goal) -> Counts {
    const MIN_CHAIN: usize = 24;
    let (dag, cone) = (&goal.dag, goal.cone());
    let counts: Vec<Id> = cone.iter().copied().filter(|&id| dag[id].op == Op::Ctpop).collect();
    let is_sum = |id: &&Id| matches!(dag[**id].op, Op::Add | Op::Sub);
    if counts.is_empty() || (counts.len() == 1 && cone.iter().filter(is_sum).count() < MIN_CHAIN) {
        return Counts::Tree;
    }
    // What is computed from shift amounts alone is a constant in each case of a split.
    let amounts = goal.amounts();
    let is_data = |id: Id| dag[id].op == Op::Input && amounts.iter().all(|it| it.input as u128 != dag[id].imm);
    let sums: Vec<Id> = dag.cone(&counts).iter().filter(is_sum).copied().collect();
    if dag.cone(&sums).into_iter().any(is_data) { Counts::Tree } else { Counts::Flat }
}

/// Whether some product has very many factors once it is multiplied out. Z3 would list each, and heed no limit while it did.
fn has_high_power(goal: &Goal) -> bool {
    const MAX_DEGREE: u32 = 1 << 16;
    let mut degrees: IdMap<u32> = IdMap::default();
    for id in goal.cone() {
        let operands = goal.dag[id].args().iter().map(|arg| degrees[arg]);
        let degree = match goal.dag[id].op {
            Op::Mul => operands.fold(0, u32::saturating_add),
            _ => operands.max().unwrap_or(1),
        };
        degrees.insert(id, degree);
    }
    degrees.into_values().any(|degree| degree > MAX_DEGREE)
}

fn ask_for(goals: &[Goal], strategy: Strategy, rlimit: u32) -> Option<Ask> {
    if goals.iter().any(has_high_power) {
        return None;
    }
    let counts = if goals.iter().any(|goal| counts_for(goal) == Counts::Flat) { Counts::Flat } else { Counts::Tree };
    Some(Ask { strategy, counts, rlimit })
}

fn asked(ask: Ask) -> Proposal {
    Proposal { plan: Plan::Ask(ask), methods: Methods::default().with(Method::BitBlasting) }
}

impl Planner<'_> {
    pub(super) fn by_polynomials(&mut self, goal: &Goal, pass: Pass) -> Option<Proposal> {
        if has_high_power(goal) {
            return None;
        }
        let counts_ones = goal.cone().into_iter().any(|id| goal.dag[id].op == Op::Ctpop);
        let (lanes, method) =
            if counts_ones { (Lanes::EveryBit, Method::Lanes) } else { (Lanes::WhereMasked, Method::Polynomial) };
        let integers = Integers::of(goal, lanes);
        let search = if pass.is_thorough() { THOROUGH_INTEGER_RLIMIT } else { INTEGER_RLIMIT };
        let certificate = match pass {
            Pass::Own(_) => return integers.sides_coincide().then(|| believed(method)),
            Pass::Z3(_) => {
                let (query, rlimit) = integers.certificate(0, Some(search)).queries(goal)?.swap_remove(0);
                return self.prover.is_unsatisfiable(&query, rlimit).then(|| believed(Method::Integers));
            }
            Pass::Confirm { rlimit, found_by } => {
                let search = (!integers.sides_coincide()).then_some(search);
                (search.is_none() || found_by.has(Method::Integers) || pass.is_thorough()).then_some(())?;
                integers.certificate(rlimit.max(CHECKING_RLIMIT), search)
            }
        };
        let holds =
            certificate.queries(goal)?.iter().all(|(query, rlimit)| self.prover.is_unsatisfiable(query, *rlimit));
        let methods = Methods::default().with(Method::Integers).with(method);
        holds.then(|| Proposal { plan: Plan::Integers(Box::new(certificate)), methods })
    }

    pub(super) fn by_normal_form(&mut self, goal: &Goal, pass: Pass) -> Option<Proposal> {
        let forms = mba::common_form(goal, &mut self.prover.meter)?;
        let Pass::Confirm { rlimit, found_by } = pass else { return Some(believed(Method::Signature)) };
        // If another method found the proof, this one is only a try.
        let rlimit = if found_by.has(Method::Signature) { rlimit.max(CHECKING_RLIMIT) } else { rlimit };
        let (step, obligations) = mixed::step(goal, &forms)?;
        let goals = goal.reduced(&step)?;
        let (mut left, mut parts) = (&goals[..], Vec::new());
        // The identity of the ring is the likeliest to fail, so the last goals go first.
        for obligation in obligations.into_iter().rev() {
            let count = if let Obligation::Laws(count) = obligation { count } else { 1 };
            let own = left.split_off(left.len() - count..)?;
            let (first, strategy) = match obligation {
                Obligation::Laws(_) | Obligation::Trivial => (None, Strategy::Sat),
                Obligation::Bitwise => (Some(Step::OneBit), Strategy::Sat),
                Obligation::Ring => (Some(mixed::freeing_conjunctions(&own[0])), Strategy::Ring),
            };
            let proposal = match first {
                None => self.ask_all(own, strategy, rlimit)?,
                Some(first) => {
                    let rest = self.ask_all(&own[0].reduced(&first)?, strategy, rlimit)?;
                    by_step(first, [(1, rest)], None)
                }
            };
            parts.insert(0, (count, proposal));
        }
        Some(by_step(step, parts, Some(Method::Signature)))
    }

    pub(super) fn bit_blast(&mut self, goal: &Goal, pass: Pass) -> Answer {
        /// A little more than one product of 64 bits has.
        const FEW_GATES: u64 = 6_000;
        let gates = gate_count(goal);
        let (strategy, rlimit) = match pass {
            Pass::Own(_) => return Answer::Unknown,
            // Z3 builds every multiplier before it heeds its limit, and then seldom decides the goal.
            Pass::Z3(_) if !pass.is_thorough() && Obstacles::of(goal).wide_arithmetic && gates > FEW_GATES => {
                return Answer::Unknown;
            }
            Pass::Confirm { rlimit, .. } if !pass.is_thorough() => (Strategy::Sat, rlimit),
            Pass::Confirm { rlimit, .. } | Pass::Z3(rlimit) => (Strategy::BitVectors, rlimit),
        };
        if !self.prover.meter.try_charge(gates) {
            return Answer::Unknown;
        }
        let Some(ask) = ask_for(std::slice::from_ref(goal), strategy, rlimit) else { return Answer::Unknown };
        self.prover.bit_blast(goal, ask).map(|()| asked(ask))
    }

    /// Has Z3 prove many goals in one query, which saves starting it for each.
    fn ask_all(&mut self, goals: &[Goal], strategy: Strategy, rlimit: u32) -> Option<Proposal> {
        if goals.iter().all(|goal| goal.is_trivial()) {
            return Some(trivial());
        }
        let ask = ask_for(goals, strategy, rlimit)?;
        self.prover.is_unsatisfiable(&ask.query(goals.iter().map(|goal| &**goal)), rlimit).then(|| asked(ask))
    }

    /// The same for goals that our own methods have found, and so seldom fail.
    pub(super) fn confirm_all(&mut self, goals: &[Goal], rlimit: u32) -> Option<Proposal> {
        self.ask_all(goals, Strategy::Sat, rlimit.max(CHECKING_RLIMIT))
    }
}
