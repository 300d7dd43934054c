//! Tactics look for a counterexample to a claim, or for a plan that the kernel can replay.
//!
//! A claim is first decided by whatever method is quickest. If Z3 is to confirm it, a plan is then made from the terms as
//! they were given, in which only Z3 closes a goal.

mod all_widths;
mod decompose;
#[cfg(test)]
mod encoding_tests;
mod goal;
mod native;
mod portfolio;
mod rule;
#[cfg(test)]
mod tests;
pub(crate) mod transfer;

pub(crate) use all_widths::holds_at_all_widths;
pub(crate) use goal::expand;
pub(crate) use rule::{RuleProof, WIDTHS, prove_rule};

use crate::ir::Program;
use crate::prove::{Budget, Engine, Prover, Verdict};

/// A prover with all of bitsat's tactics.
pub(crate) fn prover(engine: Engine) -> Prover {
    Prover::new(engine, portfolio::propose)
}

/// One that takes the word of the quickest complete method.
pub(crate) fn quick_prover() -> Prover {
    prover(Engine::Any)
}

/// Whether Z3 confirms that a program's result is false, and not poison, wherever the program is defined.
pub(crate) fn never_true(condition: &Program) -> bool {
    let mut always_false = condition.clone();
    always_false.roots = vec![always_false.dag.truth(false)];
    let verdict = prover(Engine::Z3Only).refines(&always_false, condition, Budget::Normal);
    matches!(verdict, Verdict::Proved(_) | Verdict::Vacuous)
}
