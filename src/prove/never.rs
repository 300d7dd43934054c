//! Proving that a condition never holds, which is how a reader knows that a loop has ended.

use super::{Budget, Engine, Prover, Verdict};
use crate::ir::Program;

/// Whether Z3 confirms that a program's result is false, and not poison, wherever the program is defined.
pub(crate) fn never_true(condition: &Program) -> bool {
    let mut always_false = condition.clone();
    always_false.roots = vec![always_false.dag.truth(false)];
    let verdict = Prover::new(Engine::Z3Only, None).refines(&always_false, condition, Budget::NORMAL);
    matches!(verdict, Verdict::Proved(_) | Verdict::Vacuous)
}
