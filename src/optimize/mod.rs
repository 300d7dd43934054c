//! Cuts functions into regions, and splices the solutions back into the text. Knows nothing of the terminal.

mod facts;
mod function;
mod item;
mod partition;
mod splice;
pub(crate) mod survey;
#[cfg(test)]
mod tests;
mod window;

pub(crate) use item::{Item, Status, Win};
pub(crate) use partition::cost_of;
