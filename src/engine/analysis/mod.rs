//! Known bits, sign bits, ranges and demanded bits, as plain values. Knows nothing of egg or Z3.

pub(crate) mod demanded;
mod facts;
mod implied;
pub(crate) mod known;
mod program;
mod range;
mod summary;
#[cfg(test)]
mod tests;
mod word;

pub(crate) use facts::{Facts, bits_of_range, in_other_order, ranges_of_bits};
pub(crate) use implied::implied;
pub(crate) use known::Known;
pub(crate) use program::{Demand, Uses, demands, facts, operand_uses, propagate_demands};
pub(crate) use range::{Order, Range, SIGNED, UNSIGNED};
pub use summary::KnownBits;
pub(crate) use word::{Bits, Word, word_operators};
