//! Undoing an operator: what one operand must be, given the other and what is wanted of the result.
//!
//! Each answer is a necessary condition. Where it is not sufficient, as when a carry comes in from bits that are not known,
//! the term that is found for it is checked forwards.

use crate::engine::algebra::odd_inverse;
use crate::ir::{Op, Width};

/// The bits of `value` that are in `mask`. The others are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Wanted {
    pub value: u64,
    pub mask: u64,
}

/// Which operand is sought.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    Left,
    Right,
}

impl Wanted {
    #[inline(always)]
    fn new(value: u64, mask: u64) -> Wanted {
        Wanted { value: value & mask, mask }
    }

    #[inline(always)]
    pub fn is_met(self, value: u64) -> bool {
        value & self.mask == self.value
    }

    /// Only the lowest run of known bits says anything of a sum, and of that only what no carry from below can change.
    #[inline(always)]
    fn plus(self, addend: u64) -> Wanted {
        let lowest = self.mask & self.mask.wrapping_neg();
        let run = self.mask & !self.mask.wrapping_add(lowest);
        let least = (self.value & run).wrapping_add(addend);
        let below = lowest.wrapping_sub(1);
        let differing = (least ^ least.wrapping_add(below)) & (run | below);
        Wanted::new(least, run & !u64::MAX.checked_shr(differing.leading_zeros()).unwrap_or(0))
    }

    /// An even factor loses as many bits at the top as it has zeros at the bottom.
    #[inline(always)]
    fn over(self, factor: u64) -> Option<Wanted> {
        let low = self.mask & !self.mask.wrapping_add(1);
        if factor == 0 || self.value & !factor & (factor - 1) != 0 {
            return (self.value == 0).then_some(Wanted::default());
        }
        let twos = factor.trailing_zeros();
        let inverse = odd_inverse((factor >> twos).into()) as u64;
        Some(Wanted::new((self.value >> twos).wrapping_mul(inverse), low >> twos))
    }
}

pub(super) fn can_undo(op: Op, side: Side) -> bool {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => true,
        Op::Shl | Op::LShr | Op::AShr | Op::ZExt | Op::SExt | Op::Trunc => side == Side::Left,
        _ => false,
    }
}

/// What the operand on one side, which has this width, must be. `None` if nothing will do.
#[inline(always)]
pub(super) fn undo(op: Op, side: Side, width: Width, other: u64, wanted: Wanted) -> Option<Wanted> {
    let Wanted { value, mask } = wanted;
    let (bits, ones) = (u64::from(width.bits()), width.mask() as u64);
    match op {
        Op::Xor => Some(Wanted::new(value ^ other, mask)),
        Op::Add => Some(wanted.plus(other.wrapping_neg())),
        Op::Sub if side == Side::Left => Some(wanted.plus(other)),
        Op::Sub => Some(Wanted::new(!value, mask).plus(other.wrapping_add(1))),
        Op::Mul => wanted.over(other),
        Op::And => (value & !other == 0).then(|| Wanted::new(value, mask & other)),
        Op::Or => (mask & !value & other == 0).then(|| Wanted::new(value, mask & !other)),
        Op::Shl | Op::LShr if other >= bits => (value == 0).then(Wanted::default),
        Op::Shl => (value >> other << other == value).then(|| Wanted::new(value >> other, mask >> other)),
        Op::LShr => (value & !(ones >> other) == 0).then(|| Wanted::new(value << other, mask << other & ones)),
        Op::AShr => {
            let amount = other.min(bits - 1);
            let (copies, sign) = (mask & !(ones >> amount >> 1), 1 << (bits - 1));
            let is_negative = value & copies != 0;
            let moved = Wanted::new(value << amount, mask << amount & ones >> 1);
            let top = Wanted::new(if is_negative { sign } else { 0 }, if copies == 0 { 0 } else { sign });
            (!is_negative || value & copies == copies)
                .then_some(Wanted { value: moved.value | top.value, mask: moved.mask | top.mask })
        }
        Op::ZExt if value & !ones != 0 => None,
        _ => Some(Wanted::new(value, mask & ones)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::lane;

    #[test]
    fn an_operand_that_gives_what_is_wanted_is_never_ruled_out() {
        let width = Width::of(4);
        for op in Op::pure().filter(|op| op.arity() == 2) {
            for side in [Side::Left, Side::Right].into_iter().filter(|&side| can_undo(op, side)) {
                for all in 0..1u64 << 12 {
                    let [sought, other, mask] = [0, 4, 8].map(|place| all >> place & 15);
                    let [a, b] = if side == Side::Left { [sought, other] } else { [other, sought] };
                    let wanted = Wanted::new(lane::binary(op, width, a.into(), b.into()) as u64, mask);
                    let inner = undo(op, side, width, other, wanted);
                    assert!(inner.is_some_and(|inner| inner.is_met(sought)), "{op:?} {a} {b} under {mask}: {inner:?}");
                }
            }
        }
    }
}
