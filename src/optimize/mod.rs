//! Regions, the pipeline, legalizing and splicing. Knows nothing of the terminal.

mod cache;
mod facts;
mod function;
mod item;
mod legalize;
mod optimizer;
mod partition;
mod pipeline;
mod region;
mod splice;
pub(crate) mod survey;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use cache::Cache;
pub(crate) use item::{Item, Status, Win};
pub(crate) use optimizer::{Effort, Optimizer};
pub(crate) use partition::cost_of;
pub(crate) use region::{Dialect, StepText};
