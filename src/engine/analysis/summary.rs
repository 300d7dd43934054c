//! Facts as plain numbers, for the library's users.

use super::Facts;
use crate::ir::Width;
use std::ops::RangeInclusive;

/// What holds of a value on every input on which it is not poison.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KnownBits {
    /// Of the value.
    pub width: Width,
    /// The bits that are always clear.
    pub zeros: u128,
    /// The bits that are always set.
    pub ones: u128,
    /// How many of the top bits are copies of the sign, which itself counts.
    pub sign_bits: u32,
    /// Its range, read without a sign.
    pub unsigned: RangeInclusive<u128>,
    /// Its range, read with one.
    pub signed: RangeInclusive<i128>,
    /// The bits from the top down, as in `0000??1?`.
    pub pattern: String,
}

impl From<Facts> for KnownBits {
    fn from(facts: Facts) -> KnownBits {
        let width = facts.width();
        KnownBits {
            width,
            zeros: facts.known.zeros.value,
            ones: facts.known.ones.value,
            sign_bits: facts.sign_bits(),
            unsigned: facts.unsigned.min.value..=facts.unsigned.max.value,
            signed: width.signed(facts.signed.min.value)..=width.signed(facts.signed.max.value),
            pattern: facts.pattern(),
        }
    }
}
