//! Cuts functions into regions, and splices the solutions back into the text. Knows nothing of the terminal.
//!
//! Nothing here is trusted. A function's new text is kept only if [`check`](crate::check) proves it.

pub(crate) mod closed_form;
mod editor;
mod facts;
mod function;
pub(crate) mod holes;
mod item;
mod job;
mod names;
mod partition;
mod paste;
mod pieces;
mod price;
mod prune;
mod regions;
mod replace;
mod settle;
mod splice;
pub(crate) mod survey;
pub(crate) mod targets;
pub(crate) mod term;
#[cfg(test)]
mod tests;
pub(crate) mod timing;
mod whole;
mod window;

pub(crate) use closed_form::one_lane;
pub(crate) use facts::guessed_facts;
pub use item::{Item, MachineCode, NearMiss, Status, Win};
pub(crate) use job::Selection;
pub(crate) use price::cost_of;

/// What helps a comparison of a function with its optimized form.
pub(crate) const GUESSES: crate::check::Guesses =
    crate::check::Guesses { facts: guessed_facts, pruning: prune::guessed_pruning };
