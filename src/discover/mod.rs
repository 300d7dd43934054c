//! Generalizing wins and given pairs into rules, and writing rules out. Knows nothing of the terminal.
//!
//! Every step but the proof only guesses: what is proved is the text of the rule.
//!
//! | Step | Modules |
//! | --- | --- |
//! | A win or a pair becomes a [`core`]: an equality with concrete constants | [`savings`], [`pair`], [`minimize`], [`weaken`] |
//! | That becomes a [`sketch`], with *symbols* for the left side's constants and *holes* for the others | [`draft`] |
//! | The sketch is run at small widths on many *choices* of its symbols | [`trials`], [`runner`], [`tester`] |
//! | Each hole becomes a term over the symbols | [`holes`], [`terms`], [`weight`] |
//! | A guard shuts out the choices that are wrong | [`guard`], [`predicates`], [`cover`] |
//! | The best sketch that is proved becomes the rule | [`generalize`], [`print`](mod@print), [`widths`] |
//! | The rule is described, listed and written out | [`proved`], [`necessity`], [`fold`], [`catalog`], [`isle`] |

mod catalog;
mod conjuncts;
mod core;
mod cover;
mod draft;
mod enumerate;
mod examples;
mod families;
mod fold;
mod generalize;
mod guard;
mod holes;
mod in_llvm;
mod isle;
mod mine;
mod minimize;
mod necessity;
mod novel;
mod pair;
mod predicates;
mod print;
mod proved;
mod rank;
mod runner;
mod samples;
mod savings;
mod sketch;
mod terms;
mod tester;
#[cfg(test)]
mod tests;
mod trials;
mod weaken;
mod weight;
mod widths;
mod words;

pub(crate) use catalog::{Catalog, consolidate, make_names_distinct, merge};
pub(crate) use enumerate::enumerate;
pub(crate) use families::from_families;
pub use in_llvm::InLlvm;
pub(crate) use isle::{Isle, to_isle};
pub(crate) use mine::Miner;
pub use mine::Tally;
pub(crate) use novel::Llvm;
pub(crate) use pair::from_pair;
pub use proved::ProvedRule;
pub(crate) use proved::{to_json, to_llvm, to_souper};
pub(crate) use rank::rank;
