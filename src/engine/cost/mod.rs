//! Targets as data: what operators, constants and fused forms cost. Knows nothing of egg or Z3.

mod built_in;
mod fold;
mod hazards;
mod machine;
mod price;
mod read;
mod shape;
mod table;
mod target;

pub(crate) use machine::{Abilities, Machine};
pub(crate) use price::Cost;
pub use target::Objective;
pub(crate) use target::Target;
