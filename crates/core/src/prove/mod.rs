//! Proofs about terms. Everything is reduced to [`Claim`]s, and only the [`kernel`] can prove one.

mod claim;
pub mod expand;
pub mod kernel;
mod meter;
mod methods;
mod prover;
mod refine;
mod tables;

pub use claim::{Claim, Statement};
pub use kernel::{Dump, Proposal, Theorem, z3_advice};
pub use meter::Meter;
pub use methods::{Method, Methods};
pub use prover::{Answer, Budget, Engine, Prover, Tactics};
pub use refine::{Counterexample, Fault, UndefInputs, Verdict};
