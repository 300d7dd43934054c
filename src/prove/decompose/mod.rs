//! Ways to turn a claim into easier ones. Each only substitutes: what is to be proved is left to the new claims.

mod abstraction;
mod by_mask;
mod cases;
mod folding;
mod recurrence;
mod sweep;
mod words;

pub(super) use cases::Amount;
pub(super) use folding::Folding;
pub(super) use sweep::Sweep;
