//! Kinds of constant that a target treats alike.

use crate::ir::{Op, Width, lane};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Any,
    /// Read as signed.
    Between(i128, i128),
    OneBit,
    AllButOneBit,
    /// Ones from the bottom up.
    Mask,
    /// One run of ones, rotated, in a field that repeats over the width.
    Pattern,
}

impl Shape {
    pub const NAMES: &str = "`any`, `MIN..MAX`, `one-bit`, `all-but-one-bit`, `mask` or `pattern`";

    pub fn parse(text: &str) -> Option<Shape> {
        Some(match text {
            "any" => Shape::Any,
            "one-bit" => Shape::OneBit,
            "all-but-one-bit" => Shape::AllButOneBit,
            "mask" => Shape::Mask,
            "pattern" => Shape::Pattern,
            _ => {
                let (min, max) = text.split_once("..")?;
                Shape::Between(min.parse().ok()?, max.parse().ok()?)
            }
        })
    }

    pub fn admits(self, width: Width, value: u128) -> bool {
        let rotated = |by: u32| lane::evaluate(Op::Fshl, width, width, [value, value, by.into()]);
        match self {
            Shape::Any => true,
            Shape::Between(min, max) => (min..=max).contains(&width.signed(value)),
            Shape::OneBit => value.is_power_of_two(),
            Shape::AllButOneBit => (value ^ width.mask()).is_power_of_two(),
            Shape::Mask => value & value.wrapping_add(1) == 0,
            Shape::Pattern => {
                let field = (1..7).map(|log| 1 << log).find(|&field| rotated(field) == value).unwrap_or(width.bits());
                (value ^ rotated(1)).count_ones() * field == 2 * width.bits()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_one_repeated_run() {
        let is_pattern = |value| Shape::Pattern.admits(Width::I32, value);
        assert!([0x5555_5555, 0x0f0f_0f0f, 0x00ff_f000, 0xf000_000f].into_iter().all(is_pattern));
        assert!(![0, 0xffff_ffff, 0x0505_0505, 0x1234].into_iter().any(is_pattern));
    }
}
