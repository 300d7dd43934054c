//! Unsigned and signed ranges. The signed range also carries the count of sign bits.

use super::Word;
use crate::ir::{Op, Width};

/// The values from `min` to `max`, both included, in unsigned or in signed order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Range<W> {
    pub min: W,
    pub max: W,
}

/// The operators that differ between the two orders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Order {
    less: Op,
    at_most: Op,
    min: Op,
    max: Op,
    add_overflows: Op,
    sub_overflows: Op,
    add_saturating: Op,
    sub_saturating: Op,
    extend: Op,
}

pub(crate) const UNSIGNED: Order = Order {
    less: Op::Ult,
    at_most: Op::Ule,
    min: Op::UMin,
    max: Op::UMax,
    add_overflows: Op::UAddO,
    sub_overflows: Op::USubO,
    add_saturating: Op::UAddSat,
    sub_saturating: Op::USubSat,
    extend: Op::ZExt,
};

pub(crate) const SIGNED: Order = Order {
    less: Op::Slt,
    at_most: Op::Sle,
    min: Op::SMin,
    max: Op::SMax,
    add_overflows: Op::SAddO,
    sub_overflows: Op::SSubO,
    add_saturating: Op::SAddSat,
    sub_saturating: Op::SSubSat,
    extend: Op::SExt,
};

impl Order {
    #[inline]
    pub fn full<W: Word>(self, like: W) -> Range<W> {
        let min = if self == SIGNED { like.sign_bit() } else { like.like(0) };
        Range { min, max: !min }
    }

    #[inline]
    pub fn admits<W: Word>(self, range: Range<W>, value: W) -> W::Truth {
        range.min.test(self.at_most, value) & value.test(self.at_most, range.max)
    }

    #[inline]
    pub fn join<W: Word>(self, a: Range<W>, b: Range<W>) -> Range<W> {
        Range { min: a.min.apply(self.min, b.min), max: a.max.apply(self.max, b.max) }
    }

    #[inline]
    pub fn meet<W: Word>(self, a: Range<W>, b: Range<W>) -> Range<W> {
        Range { min: a.min.apply(self.max, b.min), max: a.max.apply(self.min, b.max) }
    }

    /// The range of an `i1` that is surely true if `yes` and surely false if `no`.
    fn decided<W: Word>(self, like: W, yes: W::Truth, no: W::Truth) -> Range<W> {
        let truth = |value: u128| Range::exactly(like.sized(Width::BOOL, value));
        Range::either(yes, || truth(1), || Range::either(no, || truth(0), || self.full(truth(0).min)))
    }

    /// The range of an `i1` that is surely false if `no`, and otherwise unknown.
    fn false_if<W: Word>(self, like: W, no: W::Truth) -> Range<W> {
        let zero = like.sized(Width::BOOL, 0);
        Range::either(no, || Range::exactly(zero), || self.full(zero))
    }

    /// The range of `op`'s result, of width `to`. Operands past its arity are ignored.
    #[inline(always)]
    pub fn transfer<W: Word>(self, op: Op, to: Width, [a, b, c]: [Range<W>; 3]) -> Range<W> {
        let full = self.full(a.min.sized(to, 0));
        let are_apart = || a.max.test(self.less, b.min) | b.max.test(self.less, a.min);
        let are_one_value = || a.min.test(Op::Eq, b.max) & a.max.test(Op::Eq, b.min);
        // A sum that spans less than the whole width, and whose ends stay in order, has not wrapped in between.
        let unless_wrapped = |ends: Range<W>| {
            let span_fits = !(a.max - a.min).test(Op::UAddO, b.max - b.min);
            Range::either(span_fits & ends.min.test(self.at_most, ends.max), || ends, || full)
        };
        match op {
            Op::Add => unless_wrapped(rising(op, a, b)),
            Op::Sub => unless_wrapped(falling(op, a, b)),
            Op::Eq => self.decided(a.min, are_one_value(), are_apart()),
            Op::Ne => self.decided(a.min, are_apart(), are_one_value()),
            Op::Select => {
                Range::either(a.min.test(Op::Eq, a.max), || Range::either(a.min.is(0), || c, || b), || self.join(b, c))
            }
            Op::Trunc => {
                let ends = a.map(|end| end.cast(op, to));
                let span_fits = (a.max - a.min).test(Op::Ule, a.min.like(to.mask()));
                Range::either(span_fits & ends.min.test(self.at_most, ends.max), || ends, || full)
            }
            _ if op == self.less || op == self.at_most => {
                self.decided(a.min, a.max.test(op, b.min), !a.min.test(op, b.max))
            }
            _ if op == self.min || op == self.max || op == self.add_saturating => rising(op, a, b),
            _ if op == self.sub_saturating => falling(op, a, b),
            _ if op == self.add_overflows => self.false_if(a.min, !(a.min.test(op, b.min) | a.max.test(op, b.max))),
            _ if op == self.sub_overflows => self.false_if(a.min, !(a.min.test(op, b.max) | a.max.test(op, b.min))),
            _ if op == self.extend => a.map(|end| end.cast(op, to)),
            _ if op.is_min_max() => self.join(a, b),
            _ if self == SIGNED => signed(op, a, b, full),
            _ => unsigned(op, a, b, full),
        }
    }
}

impl<W: Word> Range<W> {
    pub fn exactly(value: W) -> Self {
        Range { min: value, max: value }
    }

    #[inline]
    pub fn either(condition: W::Truth, yes: impl FnOnce() -> Self, no: impl FnOnce() -> Self) -> Self {
        let pair = |range: Self| [range.min, range.max];
        let [min, max] = W::either(condition, || pair(yes()), || pair(no()));
        Range { min, max }
    }

    fn map(self, change: impl Fn(W) -> W) -> Self {
        Range { min: change(self.min), max: change(self.max) }
    }

    /// Of a signed range: the bits below those that are all copies of the sign.
    pub fn magnitude_bits(self) -> W {
        let folded = |end: W| W::pick(end.is_negative(), !end, end);
        (folded(self.min) | folded(self.max)).smeared()
    }

    /// The signed range of the values whose bits outside `magnitude` are copies of the sign.
    fn of_magnitude(magnitude: W) -> Self {
        Range { min: !magnitude, max: magnitude }
    }
}

/// For an operator that grows with both operands.
#[inline(always)]
fn rising<W: Word>(op: Op, a: Range<W>, b: Range<W>) -> Range<W> {
    Range { min: a.min.apply(op, b.min), max: a.max.apply(op, b.max) }
}

/// For an operator that grows with its first operand, and shrinks as its second grows.
#[inline(always)]
fn falling<W: Word>(op: Op, a: Range<W>, b: Range<W>) -> Range<W> {
    Range { min: a.min.apply(op, b.max), max: a.max.apply(op, b.min) }
}

/// The operators that bound only the unsigned range.
fn unsigned<W: Word>(op: Op, a: Range<W>, b: Range<W>, full: Range<W>) -> Range<W> {
    let up_to = |max: W| Range { max, ..full };
    let width = a.min.like(a.min.width().value());
    match op {
        Op::Mul => Range::either(a.max.test(Op::UMulO, b.max), || full, || rising(op, a, b)),
        Op::UMulO => UNSIGNED.decided(a.min, a.min.test(op, b.min), !a.max.test(op, b.max)),
        Op::UDiv => Range::either(b.min.is(0), || full, || falling(op, a, b)),
        Op::URem => up_to(a.max.apply(Op::UMin, W::pick(b.min.is(0), a.max, b.max - b.max.like(1)))),
        Op::And => up_to(a.max.apply(Op::UMin, b.max)),
        Op::Or => Range { min: a.min.apply(Op::UMax, b.min), ..full },
        Op::Shl => Range::either(((a.max << b.max) >> b.max).test(Op::Eq, a.max), || rising(op, a, b), || full),
        Op::LShr => falling(op, a, b),
        Op::Ctpop => Range { min: a.min.apply(Op::UMin, width.like(1)), max: width - a.max.unary(Op::Ctlz) },
        Op::Ctlz => Range { min: a.max.unary(op), max: a.min.unary(op) },
        Op::Cttz => up_to(W::pick(a.min.is(0), width, width - width.like(1) - a.max.unary(Op::Ctlz))),
        Op::Abs => up_to(width.sign_bit()),
        Op::MulU24 => {
            let limit = |range: Range<W>| range.max.apply(Op::UMin, width.like(0xff_ffff)).smeared();
            let bits = limit(a).unary(Op::Ctpop) + limit(b).unary(Op::Ctpop);
            up_to(!(full.max << bits))
        }
        Op::MulHiU24 => up_to(width.like(0xffff)),
        _ => full,
    }
}

/// The operators that bound only the signed range.
fn signed<W: Word>(op: Op, a: Range<W>, b: Range<W>, full: Range<W>) -> Range<W> {
    // For an operator that is monotone in each operand, though which way depends on the signs.
    let corners = |op: Op| {
        let along = |end: W| SIGNED.join(Range::exactly(end.apply(op, b.min)), Range::exactly(end.apply(op, b.max)));
        SIGNED.join(along(a.min), along(a.max))
    };
    let product_wraps = || {
        let along = |end: W| end.test(Op::SMulO, b.min) | end.test(Op::SMulO, b.max);
        along(a.min) | along(a.max)
    };
    let zero = Range::exactly(a.min.like(0));
    match op {
        Op::Mul => Range::either(product_wraps(), || full, || corners(op)),
        Op::SMulO => SIGNED.false_if(a.min, !product_wraps()),
        Op::SDiv => Range::either(zero.min.test(Op::Slt, b.min), || corners(op), || full),
        Op::SRem => {
            let limit = b.max - b.max.like(1);
            let bounded = || Range { min: zero.min - limit, max: limit };
            SIGNED.meet(SIGNED.join(a, zero), Range::either(zero.min.test(Op::Slt, b.min), bounded, || full))
        }
        Op::And | Op::Or | Op::Xor => Range::of_magnitude(a.magnitude_bits() | b.magnitude_bits()),
        Op::AShr => Range::either(b.min.is_negative(), || SIGNED.join(a, zero), || corners(op)),
        Op::Shl => {
            let survives = |end: W| (end << b.max).apply(Op::AShr, b.max).test(Op::Eq, end);
            Range::either(!b.min.is_negative() & survives(a.min) & survives(a.max), || corners(op), || full)
        }
        Op::Abs => {
            let up_to = || Range { min: zero.min, max: a.max.apply(Op::SMax, zero.min - a.min) };
            Range::either(a.min.test(Op::Eq, full.min), || full, up_to)
        }
        Op::UCmp | Op::SCmp => Range { min: full.min.like(u128::MAX), max: full.min.like(1) },
        Op::MulHiI24 => Range::of_magnitude(a.min.like(0x7fff)),
        _ => full,
    }
}
