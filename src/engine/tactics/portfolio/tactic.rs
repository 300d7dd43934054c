//! The tactics, each with when it applies and what it expects to cost.

use super::obstacles::Obstacles;
use super::passes::Pass;
use crate::prove::Method;

/// Of two that expect to cost the same, the earlier goes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tactic {
    /// A short pass of our own methods, on a goal that a pass with Z3 has split off.
    OwnPass,
    Induction,
    /// A short run of the SAT solver, which closes many goals that only look hard.
    Glance,
    /// An idiom that the result has under another operand.
    Idiom,
    EveryInput,
    /// The normal form of mixed boolean-arithmetic.
    Mixed,
    /// Polynomials over the integers.
    Polynomials,
    Abstraction,
    Diagram,
    /// A case for each value of the shift amounts.
    Amounts,
    /// A case for each value of a factor or a divisor.
    FewValues,
    InnerValues,
    BitBlasting,
}

/// What a tactic expects to spend for each proof that it finds.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cost {
    Least,
    Low,
    Fair,
    Middling,
    High,
    Higher,
    Highest,
    LastResort,
}

/// A pass, and the reductions that are still open to it. Each is used once on any path, so every attempt ends.
#[derive(Clone, Copy)]
pub(super) struct Attempt {
    pub pass: Pass,
    /// Abstraction and case splits.
    pub may_split: bool,
    pub may_sweep: bool,
    pub may_join_bytes: bool,
    pub may_name_idiom: bool,
}

impl Attempt {
    pub fn whole(pass: Pass) -> Attempt {
        Attempt { pass, may_split: true, may_sweep: true, may_join_bytes: true, may_name_idiom: true }
    }

    pub fn last(pass: Pass) -> Attempt {
        Attempt { pass, may_split: false, may_sweep: false, may_join_bytes: false, may_name_idiom: false }
    }
}

impl Tactic {
    pub const ALL: [Tactic; 13] = {
        use Tactic::*;
        [
            OwnPass,
            Induction,
            Glance,
            Idiom,
            EveryInput,
            Mixed,
            Polynomials,
            Abstraction,
            Diagram,
            Amounts,
            FewValues,
            InnerValues,
            BitBlasting,
        ]
    };

    pub fn applies(self, attempt: Attempt, goal: Obstacles) -> bool {
        let (pass, is_loop) = (attempt.pass, goal.may_be_loop());
        let is_worth_algebra = goal.arithmetic || pass.is_thorough();
        match (self, pass) {
            (Tactic::OwnPass, Pass::Z3(_)) => !attempt.may_sweep,
            (Tactic::Induction, Pass::Z3(_) | Pass::Confirm { .. }) => attempt.may_split && is_loop,
            (Tactic::Glance, Pass::Confirm { .. }) => {
                !pass.is_thorough() && !goal.is_easy_for_sat() && !goal.arithmetic && !goal.count && !is_loop
            }
            (Tactic::Idiom, Pass::Confirm { .. }) => attempt.may_name_idiom && goal.count && !is_loop,
            (Tactic::EveryInput | Tactic::Mixed | Tactic::Polynomials, Pass::Own(_)) => is_worth_algebra,
            (Tactic::Mixed, Pass::Confirm { .. }) => !is_loop,
            (Tactic::Polynomials, Pass::Z3(_)) => goal.arithmetic || goal.count,
            (Tactic::Polynomials, Pass::Confirm { .. }) | (Tactic::Diagram, Pass::Own(_)) => true,
            (Tactic::Abstraction, Pass::Z3(_)) => attempt.may_split && is_worth_algebra && !is_loop,
            (Tactic::Abstraction, _) => attempt.may_split,
            (Tactic::Amounts, Pass::Own(_)) => attempt.may_split && pass.is_thorough(),
            (Tactic::Amounts, Pass::Z3(_)) => attempt.may_split && pass.is_thorough() && goal.arithmetic,
            // A confirmation puts all its cases to Z3 as they are, so it cannot go on splitting.
            (Tactic::Amounts, Pass::Confirm { .. }) => true,
            (Tactic::FewValues, Pass::Own(_)) => attempt.may_split && pass.is_thorough() && goal.arithmetic,
            (Tactic::FewValues, Pass::Confirm { .. }) => attempt.may_split && goal.arithmetic,
            (Tactic::InnerValues, _) => attempt.may_sweep,
            (Tactic::BitBlasting, Pass::Z3(_) | Pass::Confirm { .. }) => true,
            _ => false,
        }
    }

    /// A product or a quotient stalls the bit-level methods, and an unrolled loop the algebra.
    pub fn cost(self, pass: Pass, goal: Obstacles) -> Cost {
        let is_loop = goal.may_be_loop();
        match (self, pass) {
            (Tactic::OwnPass | Tactic::Induction | Tactic::Glance | Tactic::Idiom, _) => Cost::Least,
            (Tactic::EveryInput | Tactic::Mixed, _) | (Tactic::Polynomials, Pass::Own(_)) => Cost::Fair,

            (Tactic::Polynomials, _) if is_loop => Cost::Highest,
            // Z3 may stall on the polynomials of a table, without counting its work.
            (Tactic::Polynomials, Pass::Confirm { .. }) if goal.has_many_selects() => Cost::High,
            (Tactic::Polynomials, _) => Cost::Fair,

            (Tactic::Abstraction, Pass::Confirm { .. }) if is_loop || goal.is_easy_for_sat() => Cost::Highest,
            // Each quotient lengthens every polynomial above it, so those that the goal does not hang on go first.
            (Tactic::Abstraction, Pass::Confirm { .. }) if goal.has_many_divisions() && !goal.has_many_selects() => {
                Cost::Low
            }
            (Tactic::Abstraction, _) => Cost::Middling,

            (Tactic::Diagram, _) if goal.arithmetic => Cost::Middling,
            (Tactic::Diagram, _) => Cost::Fair,

            (Tactic::Amounts, Pass::Own(_)) => Cost::LastResort,
            (Tactic::Amounts, _) if is_loop => Cost::Least,
            (Tactic::Amounts, _) => Cost::High,

            (Tactic::FewValues, Pass::Confirm { .. }) if goal.has_many_selects() => Cost::Middling,
            (Tactic::FewValues, _) => Cost::Higher,

            // The smaller goal that merging leaves is far quicker over the integers.
            (Tactic::InnerValues, Pass::Z3(_)) if is_loop || (goal.arithmetic && pass.is_thorough()) => Cost::Low,
            (Tactic::InnerValues, Pass::Confirm { found_by, .. }) => {
                let is_promising = goal.has_many_selects()
                    || goal.has_many_divisions()
                    || (goal.arithmetic && found_by.has(Method::InnerValues));
                if is_promising && !is_loop { Cost::High } else { Cost::LastResort }
            }
            (Tactic::InnerValues, _) => Cost::Higher,

            (Tactic::BitBlasting, Pass::Confirm { .. }) if is_loop || goal.is_easy_for_sat() => Cost::Low,
            (Tactic::BitBlasting, _) => Cost::Higher,
        }
    }
}
