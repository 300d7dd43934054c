//! Two texts in, a verdict out. Every proof about LLVM code trusts this folder, and it trusts nothing of the optimizer.
//!
//! [`compare`] decides whether one function refines another, whatever the two are. [`check_edit`] checks what the
//! optimizer made of a function, in time that is linear in its size.

mod bounded;
mod chain;
mod compare;
mod cut_writer;
mod definitions;
mod edit;
mod facts;
mod hints;
mod judgement;
mod library;
mod lowered;
mod modules;
mod outline;
mod piece;
mod places;
mod pruned;
mod replaced;
mod roots;
mod side;
#[cfg(test)]
mod tests;
mod window;

pub use bounded::{bounded, most_rounds, unrolled};
pub use chain::{Chain, End, Step, chains, condition, is_jump, is_pure, is_quiet};
pub use compare::compare_programs;
pub use cut_writer::{CutWriter, Wanted};
pub use edit::{Hints, check_edit};
pub use hints::{Change, Origin, Rejection, Replacement};
pub use judgement::{Argument, Difference, Judgement, Observed, Refutation};
pub use modules::{Comparison, Guesses, Pruning};
pub use piece::{Cut, Piece, may_be_context, may_be_in_piece};
pub use places::{Memo, Values, compare_bodies, compare_in_places, differing_symbol};
pub use pruned::{is_removable, only_target};
pub use side::{Settings, Side};
