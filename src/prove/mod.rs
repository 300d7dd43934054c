//! Refinement proofs, rule proofs and proofs of the analyses. The only user of the `z3` crate; knows nothing of egg.
//!
//! Everything is reduced to [`Claim`]s about total terms, which a [`Prover`] decides with a [`portfolio`] of tactics.

mod all_widths;
mod choices;
mod claim;
mod decompose;
mod expand;
mod meter;
mod methods;
mod native;
mod never;
mod pair;
mod portfolio;
mod prover;
mod questions;
mod refine;
mod rule;
mod smt;
mod strategies;
mod tables;
#[cfg(test)]
mod tests;
pub(crate) mod transfer;
mod undef;
mod unknowns;

pub(crate) use all_widths::holds_at_all_widths;
pub(crate) use claim::Claim;
pub(crate) use expand::expand;
pub(crate) use meter::Meter;
use methods::Method;
pub(crate) use methods::Methods;
pub(crate) use never::never_true;
pub(crate) use pair::{Counterexample, Fault};
pub(crate) use prover::{Answer, Budget, Engine, Prover};
pub(crate) use refine::{UndefInputs, Verdict};
pub(crate) use rule::{RuleProof, WIDTHS};
pub(crate) use smt::z3_advice;
