//! Demanded bits: which bits of its operands an operation needs, for the bits that its user needs.
//!
//! The masks are sound *together*: all operands may change at once, in any way outside their masks, even against
//! their known bits, and the demanded bits of the result stay. So a known bit that excuses another is demanded itself.

use super::{Known, Word};
use crate::ir::{Flags, Op};

/// A carry matters from a demanded bit down to the first place that decides it, where both addends are known equal.
fn through_carries<W: Word>(demand: W, a: Known<W>, b: Known<W>) -> W {
    // With the bits reversed, an addition carries the demand towards the low end, through the open places.
    let open = !((a.zeros & b.zeros) | (a.ones & b.ones)).unary(Op::Bitreverse);
    let reversed = demand.unary(Op::Bitreverse);
    demand | ((reversed + (reversed | open)) ^ open).unary(Op::Bitreverse)
}

/// The bits of each operand that `demand` on the result needs. Entries past the operator's arity mean nothing.
pub(crate) fn transfer<W: Word>(op: Op, demand: W, [a, b, c]: [Known<W>; 3]) -> [W; 3] {
    let all = a.ones.like(u128::MAX);
    let one = all.like(1);
    let width = all.like(all.width().value());
    // For a shift: what it needs of its first operand when the amount is fixed, and when it may be any.
    let by_amount = |fixed: W, any: W| [W::pick(b.is_constant(), fixed, any), all, all];
    match op {
        Op::And => [demand & !b.zeros, demand & (b.zeros | !a.zeros), all],
        Op::Or => [demand & !b.ones, demand & (b.ones | !a.ones), all],
        Op::Xor => [demand; 3],
        Op::Add => [through_carries(demand, a, b); 3],
        Op::Sub => [through_carries(demand, a, b.complement()); 3],
        Op::Mul => [demand.smeared() >> (!b.zeros).unary(Op::Cttz), demand.smeared(), all],
        Op::Shl => by_amount(demand >> b.ones, demand.smeared()),
        Op::LShr => by_amount(demand << b.ones, demand.filled_upwards()),
        Op::AShr => {
            let copies_sign = !(demand & !(all >> b.ones)).is(0);
            by_amount((demand << b.ones) | W::pick(copies_sign, all.sign_bit(), all.like(0)), demand.filled_upwards())
        }
        // Against a constant, the bits below its lowest change from zeros to ones cannot tip the comparison.
        Op::Ult | Op::Slt | Op::Ule | Op::Sle => {
            let (left, right) = if matches!(op, Op::Ult | Op::Slt) { (b.zeros, a.ones) } else { (b.ones, a.zeros) };
            let needed = |idle: W| !idle.low_ones() | all.sign_bit();
            W::either(b.is_constant(), || [needed(left), all, all], || [all, needed(right), all])
        }
        Op::Select => [all, demand, demand],
        Op::ZExt => [demand.cast(Op::Trunc, all.width()); 3],
        Op::SExt => {
            let copies_sign = !(demand & demand.like(!all.width().mask())).is(0);
            [demand.cast(Op::Trunc, all.width()) | W::pick(copies_sign, all.sign_bit(), all.like(0)); 3]
        }
        Op::Trunc => [demand.cast(Op::ZExt, all.width()); 3],
        Op::Bswap | Op::Bitreverse => [demand.unary(op); 3],
        // A count of zeros reads nothing beyond the first known one.
        Op::Ctlz => [!(a.ones.smeared() >> one); 3],
        Op::Cttz => [a.ones ^ (a.ones - one); 3],
        Op::Fshl | Op::Fshr => {
            let amount = if all.width().bits().is_power_of_two() { width - one } else { all };
            let by = c.ones.apply(Op::URem, width);
            let left = if op == Op::Fshl { by } else { width - by };
            W::either(c.is_constant(), || [demand >> left, demand << (width - left), amount], || [all, all, amount])
        }
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => [demand.filled_upwards(); 3],
        Op::MulU24 | Op::MulI24 | Op::MulHiU24 | Op::MulHiI24 => [all.like(0xff_ffff); 3],
        _ => [all; 3],
    }
}

/// The bits of each operand that decide whether a flag's promise is kept.
pub(crate) fn by_flag<W: Word>(op: Op, flag: Flags, [a, b, _]: [Known<W>; 3]) -> [W; 3] {
    let all = a.ones.like(u128::MAX);
    let greatest_amount = !b.zeros;
    let first = match op {
        Op::Shl if flag == Flags::NUW => !(all >> greatest_amount),
        Op::Shl => !((all >> greatest_amount) >> all.like(1)),
        Op::LShr | Op::AShr => !(all << greatest_amount),
        Op::ZExt => all.sign_bit(),
        _ => all,
    };
    [first, all, all]
}
