//! Solves one region: saturates, searches, legalizes and proves. Knows nothing of LLVM text or of the terminal.

mod back_end;
mod budget;
mod cache;
mod explore;
mod freezes;
mod joint;
mod legalize;
mod optimizer;
mod pipeline;
mod region;
mod steps;
#[cfg(test)]
mod tests;

pub(crate) use cache::Cache;
pub(crate) use joint::JointOutcome;
pub(crate) use optimizer::{Effort, Optimizer};
pub(crate) use region::{Dialect, Outcome, Region};
pub(crate) use steps::StepText;
