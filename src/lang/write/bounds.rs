//! What is known of the value of an expression.

use crate::ir::{Op, Width};
use crate::lang::write::IntType;

/// The least and the greatest value, as plain numbers. The top half of `u128` counts as `i128::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bounds {
    pub min: i128,
    pub max: i128,
}

pub(crate) fn saturated(value: u128) -> i128 {
    value.try_into().unwrap_or(i128::MAX)
}

impl Bounds {
    pub fn exactly(value: i128) -> Bounds {
        Bounds { min: value, max: value }
    }

    pub fn up_to(max: impl Into<u128>) -> Bounds {
        Bounds { min: 0, max: saturated(max.into()) }
    }

    pub fn of(width: Width, is_signed: bool) -> Bounds {
        if !is_signed {
            return Bounds::up_to(width.mask());
        }
        // `i128::MAX` stands for more, and so is not within a signed type.
        Bounds { min: width.signed(width.sign_bit()), max: saturated(width.sign_bit() - 1).min(i128::MAX - 1) }
    }

    pub fn of_type(ty: &IntType) -> Bounds {
        Bounds::of(ty.width, ty.is_signed)
    }

    pub fn is_within(self, outer: Bounds) -> bool {
        outer.min <= self.min && self.max <= outer.max
    }

    pub fn fits(self, ty: &IntType) -> bool {
        self.is_within(Bounds::of_type(ty))
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub fn intersection(self, other: Bounds) -> Bounds {
        Bounds { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Those of `a op b` in arithmetic that never wraps, where they can be told.
    pub fn after(op: Op, a: Bounds, b: Bounds) -> Option<Bounds> {
        let at_corners = |apply: &dyn Fn(i128, i128) -> Option<i128>| {
            let corners = [apply(a.min, b.min)?, apply(a.min, b.max)?, apply(a.max, b.min)?, apply(a.max, b.max)?];
            Some(Bounds { min: *corners.iter().min()?, max: *corners.iter().max()? })
        };
        let are_natural = a.min >= 0 && b.min >= 0;
        match op {
            _ if a.max == i128::MAX || b.max == i128::MAX => None,
            Op::Add => at_corners(&i128::checked_add),
            Op::Sub => at_corners(&i128::checked_sub),
            Op::Mul => at_corners(&i128::checked_mul),
            Op::Shl if are_natural => {
                at_corners(&|value, amount| value.checked_mul(2i128.checked_pow(amount.try_into().ok()?)?))
            }
            Op::And => [a, b]
                .into_iter()
                .filter(|side| side.min >= 0)
                .map(|side| Bounds { min: 0, ..side })
                .min_by_key(|side| side.max),
            Op::Or | Op::Xor if are_natural => {
                Some(Bounds::up_to((a.max.max(b.max) as u128 + 1).next_power_of_two() - 1))
            }
            _ => None,
        }
    }
}
