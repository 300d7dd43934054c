//! The egg language, the e-class analysis, scheduling and extraction. Knows nothing of files.
//!
//! Invariant: nodes are flagless total functions, and a class means "equal wherever the graph's assumptions hold".

mod dot;
mod explain;
mod extract;
mod graph;
mod language;
mod rewrite;

pub(crate) use graph::Graph;
pub(crate) use rewrite::{Limits, RuleUse};
