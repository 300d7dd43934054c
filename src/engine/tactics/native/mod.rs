//! bitsat's own complete methods. Trusted only where Z3 does not confirm a proof.

pub(super) mod bdd;
pub(super) mod circuit;
mod diagrams;
mod evaluate;
pub(super) mod integer;
mod ite;
pub(super) mod mba;
#[cfg(test)]
mod tests;
mod words;
