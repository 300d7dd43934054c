//! The settings of a run of `fix`.

use crate::engine::solve::Solver;
use crate::prove::Prover;
use crate::rewrite::targets::Targets;
use std::path::Path;

/// What a run searches and proves with.
pub(crate) struct Fixer<'a> {
    pub solver: &'a Solver,
    /// It has the last word on every patch.
    pub prover: &'a Prover,
    pub targets: &'a Targets,
    pub allows_timing_changes: bool,
    /// Whether to patch what the compiler already sees through, where one standard call says it.
    pub is_for_style: bool,
    /// Whether to look at a function, by its file and its name.
    pub is_wanted: &'a (dyn Fn(&Path, &str) -> bool + Sync),
    /// Why a file must not be patched.
    pub refusal: &'a (dyn Fn(&Path) -> Option<String> + Sync),
    #[cfg(test)]
    pub fault: Option<super::write::Fault>,
}
