//! Solves one region: saturates, searches, legalizes and proves. Knows nothing of LLVM text or of the terminal.

mod cache;
mod legalize;
mod optimizer;
mod pipeline;
mod region;

pub(crate) use cache::Cache;
pub(crate) use optimizer::{Effort, Optimizer};
pub(crate) use region::{Dialect, Outcome, Region, StepText};
