//! Integer widths. A value of a width is a `u128` whose higher bits are zero.

use serde::{Deserialize, Serialize};
use std::fmt;

/// A number of bits, from 1 to 128.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Width(u8);

impl Width {
    pub const BOOL: Width = Width(1);
    pub const I32: Width = Width(32);
    pub const I64: Width = Width(64);
    pub const MAX: Width = Width(128);

    pub fn new(bits: u32) -> Option<Width> {
        if (1..=128).contains(&bits) { Some(Width(bits as u8)) } else { None }
    }

    /// For widths that the code, not the user, chooses.
    pub const fn of(bits: u32) -> Width {
        assert!(bits >= 1 && bits <= 128);
        Width(bits as u8)
    }

    /// Reads a type such as `i32`.
    pub fn parse(text: &str) -> Option<Width> {
        let digits = text.strip_prefix('i').filter(|digits| !digits.starts_with('+'))?;
        Width::new(digits.parse().ok()?)
    }

    pub fn bits(self) -> u32 {
        u32::from(self.0)
    }

    /// The width as a value of itself, which always fits.
    pub fn value(self) -> u128 {
        u128::from(self.0)
    }

    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits())
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    pub fn signed(self, value: u128) -> i128 {
        let spare = 128 - self.bits();
        ((value << spare) as i128) >> spare
    }

    pub fn wrap(self, value: i128) -> u128 {
        value as u128 & self.mask()
    }

    pub fn negate(self, value: u128) -> u128 {
        value.wrapping_neg() & self.mask()
    }

    /// The bits of a number, if it can be read as a signed or an unsigned value of this width.
    pub fn fit(self, negative: bool, magnitude: u128) -> Option<u128> {
        let limit = if negative { self.sign_bit() } else { self.mask() };
        if magnitude > limit {
            return None;
        }
        Some(if negative { self.negate(magnitude) } else { magnitude })
    }

    /// A value as people like to read it: decimal near zero, and otherwise hexadecimal.
    pub fn show(self, value: u128) -> String {
        if value < 256 && (value < self.sign_bit() || self == Width::BOOL) {
            return value.to_string();
        }
        match self.signed(value) {
            small @ -64..0 => small.to_string(),
            _ => format!("{value:#x}"),
        }
    }
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "i{}", self.0)
    }
}
