//! Targets as data: what operators, constants and fused forms cost. Knows nothing of egg or Z3.

mod built_in;
mod fold;
mod price;
mod read;
mod shape;
mod target;

pub(crate) use price::Cost;
pub(crate) use target::{Objective, Target};
