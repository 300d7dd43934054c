//! Generalizing wins and given pairs into rules, and writing rules out. Knows nothing of the terminal.
//!
//! A win or a pair is cut down to a [`core`]. That becomes a [`sketch`] with symbols for its constants, whose right
//! side ([`holes`]) and [`guard`] are learnt from [`trials`] at small widths. All of that only guesses: the text of the
//! rule is what is proved.

mod bench;
mod catalog;
mod constants;
mod core;
mod entry;
mod enumerate;
mod fold;
mod generalize;
mod guard;
mod holes;
mod in_llvm;
mod isle;
mod mine;
mod necessity;
mod novel;
mod pair;
mod predicates;
mod print;
mod sketch;
mod terms;
#[cfg(test)]
mod tests;
mod trials;
mod weaken;
mod weight;
mod words;

pub(crate) use catalog::{Catalog, consolidate, make_names_distinct, merge, rank};
pub(crate) use entry::{Entry, to_json, to_llvm, to_souper};
pub(crate) use enumerate::enumerate;
pub(crate) use in_llvm::InLlvm;
pub(crate) use isle::{Isle, to_isle};
pub(crate) use mine::{Miner, Tally};
pub(crate) use novel::{Llvm, Sizes};
pub(crate) use pair::from_pair;
