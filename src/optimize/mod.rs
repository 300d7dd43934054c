//! Cuts functions into regions, and splices the solutions back into the text. Knows nothing of the terminal.
//!
//! Nothing here is trusted. A function's new text is kept only if [`check`](crate::check) proves it.

mod editor;
mod facts;
mod function;
mod item;
mod partition;
mod price;
mod regions;
mod splice;
pub(crate) mod survey;
#[cfg(test)]
mod tests;
mod unrolled;
mod window;

pub(crate) use item::{Item, Status, Win};
pub(crate) use price::cost_of;
