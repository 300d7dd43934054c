//! The tactics that are tried on a claim, and their order.
//!
//! Each tactic is sound on its own: it decides the claim ([`complete`]), or reduces it to claims that imply it
//! ([`reduce`]). A refutation counts only once the claim itself has been run on it.

mod complete;
mod reduce;
#[cfg(test)]
mod tests;

use super::{Answer, Claim, Method, Methods, Prover};
use crate::ir::Op;

/// A pass of more steps than this also tries the tactics that are dear to start.
const THOROUGH_STEPS: u64 = 100_000;
/// The same for a pass with Z3.
const THOROUGH_RLIMIT: u32 = 1_000_000;
/// Past this many bits, a count of ones is hard for a SAT solver.
const MAX_EASY_COUNT_BITS: u32 = 8;
/// Past this many bits in all, so are sums and shifts.
const MAX_EASY_SUMMED_BITS: u32 = 96;
const MAX_EASY_SHIFTED_BITS: u32 = 64;
/// Past this many bits, a product of two variables has no small diagram.
const MAX_DIAGRAM_PRODUCT_BITS: u32 = 16;
/// With more quotients than this, polynomials grow too long for Z3 to check quickly.
const MAX_FEW_DIVISIONS: u32 = 2;
/// A loop with fewer rounds than this troubles no method.
const MIN_LOOP_SELECTS: u32 = 15;

/// Who may close a goal, and with how much work.
#[derive(Clone, Copy, Debug)]
pub(super) enum Pass {
    /// bitsat's own complete methods, with this many steps.
    Own(u64),
    /// Z3 with this `rlimit`, on what our own algebra has made of the claim.
    Z3(u32),
    /// Only Z3, on a literal claim. Our own methods choose what to ask, and are not believed.
    Confirm {
        rlimit: u32,
        /// The methods that have proved the claim already.
        plan: Methods,
    },
}

/// A pass, and the reductions that are still open to it. Each is used once on any path, so every attempt ends.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pass: Pass,
    /// Abstraction and case splits.
    may_split: bool,
    may_sweep: bool,
    may_join_bytes: bool,
}

impl Attempt {
    pub fn whole(pass: Pass) -> Attempt {
        Attempt { pass, may_split: true, may_sweep: true, may_join_bytes: true }
    }

    fn last(pass: Pass) -> Attempt {
        Attempt { pass, may_split: false, may_sweep: false, may_join_bytes: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Tactic {
    EveryInput,
    /// The normal form of mixed boolean-arithmetic.
    Mixed,
    /// Polynomials over the integers.
    Polynomials,
    Diagram,
    BitBlasting,
    Abstraction,
    InnerValues,
    Induction,
    /// A case for each value of a factor or a divisor.
    FewValues,
    /// A case for each value of the shift amounts.
    Amounts,
    /// A short pass of our own methods, on a claim that a pass with Z3 has split off.
    OwnPass,
}

/// What a claim has that some tactics stall on.
#[derive(Clone, Copy, Default)]
struct Obstacles {
    /// A product or a quotient.
    arithmetic: bool,
    /// One of two wide variables.
    wide_arithmetic: bool,
    /// A wide count of ones.
    count: bool,
    /// How many bits are added or subtracted, other than constants.
    summed_bits: u32,
    /// How many bits are shifted by amounts that are not constants.
    shifted_bits: u32,
    /// How many selects there are. An unrolled loop has one for each way out.
    selects: u32,
    /// How many quotients and remainders there are.
    divisions: u32,
}

impl Obstacles {
    fn of(claim: &Claim) -> Obstacles {
        let mut obstacles = Obstacles::default();
        for id in claim.cone() {
            let node = &claim.dag[id];
            let bits = claim.dag.operand_width(node).bits();
            obstacles.count |= node.op == Op::Ctpop && bits > MAX_EASY_COUNT_BITS;
            obstacles.selects += u32::from(node.op == Op::Select);
            obstacles.divisions += u32::from(node.op.is_division());
            if claim.with_constant(id).is_none() {
                match node.op {
                    Op::Add | Op::Sub => obstacles.summed_bits += bits,
                    Op::Shl | Op::LShr | Op::AShr => obstacles.shifted_bits += bits,
                    _ => {}
                }
            }
            if claim.is_hard(id) {
                obstacles.arithmetic = true;
                obstacles.wide_arithmetic |= bits > MAX_DIAGRAM_PRODUCT_BITS && claim.with_constant(id).is_none();
            }
        }
        obstacles
    }

    fn may_be_loop(self) -> bool {
        self.selects >= MIN_LOOP_SELECTS && !self.arithmetic
    }

    fn is_easy_for_sat(self) -> bool {
        !self.arithmetic
            && !self.count
            && self.summed_bits <= MAX_EASY_SUMMED_BITS
            && self.shifted_bits <= MAX_EASY_SHIFTED_BITS
    }
}

/// Whether Z3 is likely to prove the claim as it stands, with no plan.
pub(super) fn is_easy_for_z3(claim: &Claim) -> bool {
    let obstacles = Obstacles::of(claim);
    obstacles.is_easy_for_sat() && !(obstacles.may_be_loop() && claim.induction().is_some())
}

/// A product or a quotient stalls the bit-level methods, so where there is one they come after the algebra.
fn order(pass: Pass, obstacles: Obstacles) -> &'static [Tactic] {
    use Tactic::*;
    let arithmetic = obstacles.arithmetic;
    match pass {
        Pass::Own(steps) => match (arithmetic, steps > THOROUGH_STEPS) {
            (true, true) => &[EveryInput, Mixed, Polynomials, Abstraction, Diagram, FewValues, InnerValues, Amounts],
            (true, false) => &[EveryInput, Mixed, Polynomials, Abstraction, Diagram, InnerValues],
            (false, true) => &[EveryInput, Mixed, Polynomials, Diagram, Abstraction, InnerValues, Amounts],
            (false, false) => &[Diagram, Abstraction, InnerValues],
        },
        Pass::Z3(_) if obstacles.may_be_loop() => &[OwnPass, Induction, InnerValues, BitBlasting, Polynomials],
        Pass::Z3(rlimit) => match (arithmetic, rlimit > THOROUGH_RLIMIT) {
            // The smaller claim that merging leaves is far quicker over the integers.
            (true, true) => &[OwnPass, InnerValues, Polynomials, Abstraction, Amounts, BitBlasting],
            (true, false) => &[OwnPass, Polynomials, Abstraction, InnerValues, BitBlasting],
            (false, true) => &[OwnPass, Polynomials, Abstraction, InnerValues, BitBlasting],
            (false, false) => &[OwnPass, Polynomials, InnerValues, BitBlasting],
        },
        Pass::Confirm { .. } if obstacles.may_be_loop() => {
            &[Induction, Amounts, BitBlasting, Polynomials, Abstraction, InnerValues]
        }
        Pass::Confirm { .. } if obstacles.is_easy_for_sat() => {
            &[BitBlasting, Mixed, Polynomials, Amounts, Abstraction, InnerValues]
        }
        // Z3 may stall on the polynomials of a table, without counting its work.
        Pass::Confirm { .. } if obstacles.selects >= MIN_LOOP_SELECTS => {
            &[Mixed, Abstraction, FewValues, Polynomials, Amounts, InnerValues, BitBlasting]
        }
        // Each quotient lengthens every polynomial above it, so those that the claim does not hang on go first.
        Pass::Confirm { .. } if obstacles.divisions > MAX_FEW_DIVISIONS => {
            &[Abstraction, Mixed, Polynomials, Amounts, InnerValues, FewValues, BitBlasting]
        }
        Pass::Confirm { plan, .. } if arithmetic && plan.has(Method::InnerValues) => {
            &[Mixed, Polynomials, Abstraction, Amounts, InnerValues, FewValues, BitBlasting]
        }
        Pass::Confirm { .. } => &[Mixed, Polynomials, Abstraction, Amounts, FewValues, BitBlasting, InnerValues],
    }
}

impl Prover {
    /// Makes one attempt at a claim, with each tactic in turn.
    pub(super) fn solve(&mut self, claim: &Claim, attempt: Attempt) -> Answer {
        if claim.is_trivial() {
            return Answer::Proved(Methods::default());
        }
        let obstacles = Obstacles::of(claim);
        if obstacles.arithmetic
            && attempt.may_join_bytes
            && let proved @ Answer::Proved(_) = self.by_word(claim, attempt)
        {
            return proved;
        }
        let size = claim.dag.len() as u64;
        for &tactic in order(attempt.pass, obstacles) {
            // Each tactic at least walks the claim. Those that do much more charge for that themselves.
            if !self.meter.try_charge(size) {
                break;
            }
            let answer = self.apply(tactic, claim, attempt, obstacles);
            if answer != Answer::Unknown {
                return answer;
            }
        }
        Answer::Unknown
    }

    fn apply(&mut self, tactic: Tactic, claim: &Claim, attempt: Attempt, obstacles: Obstacles) -> Answer {
        match (tactic, attempt.pass) {
            (Tactic::EveryInput, Pass::Own(steps)) => complete::every_input(claim, steps, &mut self.meter),
            (Tactic::Diagram, Pass::Own(steps)) => complete::diagram(claim, steps, obstacles, &mut self.meter),
            (Tactic::Mixed, Pass::Own(_)) => complete::mixed(claim, &mut self.meter),
            (Tactic::Mixed, Pass::Confirm { rlimit, plan }) => self.confirm_mixed(claim, rlimit, plan),
            (Tactic::Polynomials, Pass::Own(_)) => complete::polynomials(claim),
            (Tactic::Polynomials, Pass::Z3(rlimit)) if obstacles.arithmetic || obstacles.count => {
                self.over_integers(claim, rlimit)
            }
            (Tactic::Polynomials, Pass::Confirm { rlimit, plan }) => {
                let may_search = plan.has(Method::Integers) || rlimit > THOROUGH_RLIMIT;
                self.confirm_polynomials(claim, rlimit, may_search)
            }
            (Tactic::Induction, Pass::Confirm { rlimit, .. } | Pass::Z3(rlimit)) if attempt.may_split => {
                self.by_induction(claim, rlimit)
            }
            (Tactic::BitBlasting, pass) => self.bit_blast(claim, pass),
            (Tactic::Abstraction, pass) if attempt.may_split => self.by_abstraction(claim, pass),
            (Tactic::FewValues, pass) if attempt.may_split => self.by_few_values(claim, pass),
            (Tactic::Amounts, pass) if attempt.may_split => self.by_amounts(claim, pass),
            // A confirmation puts all its cases to Z3 as they are, so it cannot go on splitting.
            (Tactic::Amounts, pass @ Pass::Confirm { .. }) => self.by_amounts(claim, pass),
            (Tactic::InnerValues, _) if attempt.may_sweep => self.by_inner_values(claim, attempt),
            (Tactic::OwnPass, Pass::Z3(_)) if !attempt.may_sweep => {
                const STEPS: u64 = 20_000;
                self.solve(claim, Attempt { pass: Pass::Own(STEPS), ..attempt })
            }
            _ => Answer::Unknown,
        }
    }
}
