//! Solves one region: saturates, searches, legalizes and proves. Knows nothing of LLVM text or of the terminal.

mod back_end;
mod cache;
mod canonical;
mod cases;
mod explore;
mod freezes;
mod joint;
mod legalize;
mod pipeline;
mod region;
mod share;
mod solver;
mod steps;
#[cfg(test)]
mod tests;

pub(crate) use cache::Cache;
pub(crate) use joint::JointOutcome;
pub(crate) use region::{Dialect, Outcome, Region};
pub(crate) use share::share;
pub(crate) use solver::Solver;
pub use steps::StepText;
