//! Generalizing wins into rules, and writing rules out. Knows nothing of the terminal.
//!
//! A win is cut into [`core`]s. Each becomes a [`sketch`] with symbols for its constants, whose right side and guard
//! are learnt from [`trials`] at small widths. All of that only guesses: the text of the rule is what is proved.

mod catalog;
mod core;
mod enumerate;
mod example;
mod generalize;
mod guard;
mod print;
mod sketch;
mod terms;
mod trials;

pub(crate) use catalog::{Entry, Tally, consolidate, from_wins, merge, rank, to_llvm};
pub(crate) use enumerate::enumerate;
