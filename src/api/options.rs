//! The settings of an optimizer.

use crate::engine::cost::{Objective, Target};
use crate::engine::effort::{Component, Effort};
use crate::lang::infix::Language;
use std::path::PathBuf;
use std::time::Duration;

/// Who has the last word on a proof.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Prover {
    /// Z3 confirms every step, and what it cannot confirm is not proved
    Z3,
    /// The quickest complete method, which may be one of bitsat's own
    Any,
}

/// Settings, to be changed from their [`Default`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// How hard to look.
    pub effort: Effort,
    /// The name of a built-in target, or by default `auto`: the one that each module is for, or else `portable`.
    pub target: String,
    /// What to make small.
    pub objective: Objective,
    /// The width of whatever an expression leaves unstated; 32 by default.
    pub width: u32,
    /// The language of infix expressions. By default it is told from their text.
    pub language: Option<Language>,
    /// By default [`Prover::Z3`] where code is changed, and [`Prover::Any`] where it is only verified.
    pub prover: Option<Prover>,
    /// Whether a result may gain a branch, a table index or a division on its data.
    pub allow_timing_changes: bool,
    /// Whether [`fix`](crate::Optimizer::fix) also patches what the compiler already sees through, where one standard call says it.
    pub patch_for_style: bool,
    /// If there are any, the only operators that a result may have, even if it is then dearer than its input. They have the rule
    /// language's names.
    pub operators: Vec<String>,
    /// Whether a result must have no select, and nothing that the target makes a branch of, even if it is then dearer.
    pub branch_free: bool,
    /// Whether a lower [`bound`](crate::Item::bound) is proved too. The target `auto` is then `generic`, whose costs count operations.
    pub minimal: bool,
    /// How many different results of the best cost are wanted; 1 by default.
    pub results: usize,
    /// Whether a change to a source is kept only if `llc` makes no more instructions of it.
    pub confirm_with_llc: bool,
    /// Whether an argument may be undef when a pair is verified, unless it is `noundef`; true by default.
    pub undef: bool,
    /// The most rounds to try for a loop when a pair is verified.
    pub unroll: Option<usize>,
    /// How long one function or rule may take. What is proved by then stands.
    pub timeout: Option<Duration>,
    /// By default, one for each core. Results do not depend on it.
    pub threads: Option<usize>,
    /// A folder that keeps results between runs.
    pub cache: Option<PathBuf>,
    /// Whether each win has its [`steps`](crate::Win::steps).
    pub explain: bool,
    /// Whether each item has its [`drawings`](crate::Item::drawings).
    pub draw: bool,
    /// Whether to keep the [`rule_counts`](crate::Optimizer::rule_counts).
    pub count_rules: bool,
    /// Whether to put each step to Z3 first, and keep the [`queries`](crate::Optimizer::queries).
    pub keep_queries: bool,
    /// For benchmarks.
    #[doc(hidden)]
    pub without: Option<Component>,
}

impl Options {
    /// Whether [`Options::target`] may have this name.
    pub fn is_built_in_target(name: &str) -> bool {
        name == "auto" || Target::names().any(|known| known == name)
    }
}

impl Default for Options {
    fn default() -> Options {
        Options {
            effort: Effort::default(),
            target: "auto".into(),
            objective: Objective::default(),
            width: 32,
            language: None,
            prover: None,
            allow_timing_changes: false,
            patch_for_style: false,
            operators: Vec::new(),
            branch_free: false,
            minimal: false,
            results: 1,
            confirm_with_llc: false,
            undef: true,
            unroll: None,
            timeout: None,
            threads: None,
            cache: None,
            explain: false,
            draw: false,
            count_rules: false,
            keep_queries: false,
            without: None,
        }
    }
}
