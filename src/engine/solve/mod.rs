//! Solves one region: saturates, searches, legalizes and proves. Knows nothing of LLVM text or of the terminal.

mod back_end;
mod cache;
mod canonical;
mod cases;
mod definitions;
mod explore;
mod freezes;
mod joint;
mod legalize;
mod pipeline;
mod questions;
mod region;
mod share;
mod solver;
mod steps;
#[cfg(test)]
mod tests;
mod wishes;

pub(crate) use cache::Cache;
pub(crate) use joint::JointOutcome;
pub(crate) use region::{Dialect, Outcome, Region};
pub(crate) use share::share;
pub(crate) use solver::Solver;
pub use steps::StepText;
pub(crate) use wishes::{Repertoire, Wishes};
