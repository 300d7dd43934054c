//! The egg language, the e-class analysis, scheduling and extraction. Knows nothing of files.
//!
//! Invariant: nodes are flagless total functions, and a class means "equal wherever the graph's assumptions hold".

mod cause;
mod choices;
mod dot;
mod explain;
mod extract;
mod graph;
mod instance;
mod language;
mod rewrite;
#[cfg(test)]
mod tests;

pub(crate) use explain::{Step, with_constants_folded};
pub(crate) use graph::Graph;
pub use language::{ClassData, EGraph, ENode, FactAnalysis};
pub(crate) use rewrite::{Limits, RuleUse, StopReason};
