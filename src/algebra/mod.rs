//! Normal forms that both the search and the prover use. Trusted only where Z3 does not confirm a proof.

mod linear;
mod polynomial;

pub(crate) use linear::Linear;
pub(crate) use polynomial::{Monomial, Polynomial};
