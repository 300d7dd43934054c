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
    /// Eight bits at any place, or the same in every byte or in every other one.
    Byte,
    InvertedByte,
}

impl Shape {
    pub const NAMES: &str =
        "`any`, `MIN..MAX`, `one-bit`, `all-but-one-bit`, `mask`, `pattern`, `byte` or `inverted-byte`";

    pub fn parse(text: &str) -> Option<Shape> {
        Some(match text {
            "any" => Shape::Any,
            "one-bit" => Shape::OneBit,
            "all-but-one-bit" => Shape::AllButOneBit,
            "mask" => Shape::Mask,
            "pattern" => Shape::Pattern,
            "byte" => Shape::Byte,
            "inverted-byte" => Shape::InvertedByte,
            _ => {
                let (min, max) = text.split_once("..")?;
                Shape::Between(min.parse().ok()?, max.parse().ok()?)
            }
        })
    }

    pub fn admits(self, width: Width, value: u128) -> bool {
        match self {
            Shape::Any => true,
            Shape::Between(min, max) => (min..=max).contains(&width.signed(value)),
            Shape::OneBit => value.is_power_of_two(),
            Shape::AllButOneBit => (value ^ width.mask()).is_power_of_two(),
            Shape::Mask => value & value.wrapping_add(1) == 0,
            Shape::Pattern => is_repeated_run(width, value),
            Shape::Byte => is_one_byte(width, value),
            Shape::InvertedByte => is_one_byte(width, value ^ width.mask()),
        }
    }
}

fn is_repeated_run(width: Width, value: u128) -> bool {
    let rotated = |by: u32| lane::evaluate(Op::Fshl, width, width, [value, value, by.into()]);
    let period = [2, 4, 8, 16, 32, 64].into_iter().find(|&bits| rotated(bits) == value).unwrap_or(width.bits());
    // One run has two edges.
    let edges = (value ^ rotated(1)).count_ones();
    edges * period == 2 * width.bits()
}

fn is_one_byte(width: Width, value: u128) -> bool {
    let lowest_bits = value.checked_shr(value.trailing_zeros()).unwrap_or(0);
    let in_every_byte = (value & 0xff) * (width.mask() / 0xff);
    let in_every_other_byte = (value & 0xffff) * (width.mask() / 0xffff);
    let half_has_one_byte = value & 0xff == 0 || value & 0xff00 == 0;
    lowest_bits <= 0xff || value == in_every_byte || (half_has_one_byte && value == in_every_other_byte)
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

    #[test]
    fn a_byte_is_shifted_or_repeated() {
        let is_byte = |value| Shape::Byte.admits(Width::I32, value);
        assert!([0, 0xff, 0x0003_5400, 0x8000_0000, 0x3333_3333, 0x00ff_00ff, 0xab00_ab00].into_iter().all(is_byte));
        assert!(![0x101, 0xffff, 0x1234_1234, 0x3333_3300].into_iter().any(is_byte));
    }
}
