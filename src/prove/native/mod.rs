//! bitsat's own complete methods. Trusted only where Z3 does not confirm a proof.

pub(super) mod bdd;
pub(super) mod circuit;
pub(super) mod evaluate;
pub(super) mod integer;
mod mba;
