//! Known bits.

use super::Word;
use crate::ir::{Op, Width};

/// The bits that are zero, and those that are one, in every value that is described.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Known<W> {
    pub zeros: W,
    pub ones: W,
}

impl<W: Word> Known<W> {
    pub fn exactly(value: W) -> Self {
        Known { zeros: !value, ones: value }
    }

    pub fn nothing(like: W) -> Self {
        Known { zeros: like.like(0), ones: like.like(0) }
    }

    pub fn admits(self, value: W) -> W::Truth {
        ((value & self.zeros) | (!value & self.ones)).is(0)
    }

    pub fn is_constant(self) -> W::Truth {
        (self.zeros | self.ones).is(u128::MAX)
    }

    /// What holds of a value that either describes.
    pub fn join(self, other: Self) -> Self {
        Known { zeros: self.zeros & other.zeros, ones: self.ones & other.ones }
    }

    /// What holds of a value that both describe.
    pub fn meet(self, other: Self) -> Self {
        Known { zeros: self.zeros | other.zeros, ones: self.ones | other.ones }
    }

    pub fn complement(self) -> Self {
        Known { zeros: self.ones, ones: self.zeros }
    }

    fn either(condition: W::Truth, yes: impl FnOnce() -> Self, no: impl FnOnce() -> Self) -> Self {
        let pair = |known: Self| [known.zeros, known.ones];
        let [zeros, ones] = W::either(condition, || pair(yes()), || pair(no()));
        Known { zeros, ones }
    }

    /// For operations that only move bits: `change` of the least and of the greatest value.
    fn moved(self, change: impl Fn(W) -> W) -> Self {
        Known { zeros: !change(!self.zeros), ones: change(self.ones) }
    }

    /// `set` where a bit of `mask` is one in `self`, and `clear` where all are zero.
    fn decide(self, mask: W, set: impl Fn() -> Self, clear: Self) -> Self {
        let undecided = || Self::either((self.ones & mask).is(0), || set().join(clear), &set);
        Self::either((!self.zeros & mask).is(0), || clear, undecided)
    }

    /// A carry grows with the operands, so one that is the same in the least and the greatest sum is known.
    fn add(self, other: Self, carry: u128) -> Self {
        let carry = self.ones.like(carry);
        let greatest = !self.zeros + !other.zeros + carry;
        let least = self.ones + other.ones + carry;
        let known_carries = !(greatest ^ self.zeros ^ other.zeros) | (least ^ self.ones ^ other.ones);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & known_carries;
        Known { zeros: !least & known, ones: least & known }
    }

    /// Trailing zeros add up, and the low bits that both operands know give those of the product.
    fn mul(self, other: Self) -> Self {
        let all = self.ones.like(u128::MAX);
        let zeros = !((all << (!self.zeros).unary(Op::Cttz)) << (!other.zeros).unary(Op::Cttz));
        let low = ((self.zeros | self.ones) & (other.zeros | other.ones)).low_ones();
        let product = self.ones.apply(Op::Mul, other.ones);
        Known { zeros: zeros | (!product & low), ones: product & low }
    }

    /// A barrel shifter: each bit of the amount moves the value or not, and an unknown bit does either.
    fn shift(self, op: Op, amount: Self) -> Self {
        let by = |known: Self, distance: W| known.moved(|value| value.apply(op, distance));
        let barrel = || {
            let width = self.ones.width().value();
            let mut known = self;
            let mut step = 1;
            while step < width {
                let distance = self.ones.like(step);
                known = amount.decide(distance, || by(known, distance), known);
                step *= 2;
            }
            // Any higher bit of the amount shifts everything out.
            amount.decide(self.ones.like(!(step - 1)), || by(self, self.ones.like(width)), known)
        };
        Self::either(amount.is_constant(), || by(self, amount.ones), barrel)
    }
}

/// Something is known of a funnel shift only if its amount is, modulo the width.
fn funnel<W: Word>(op: Op, high: Known<W>, low: Known<W>, mut amount: Known<W>) -> Known<W> {
    let bits = high.ones.width().value();
    let width = high.ones.like(bits);
    if bits.is_power_of_two() {
        let used = width.like(bits - 1);
        amount = Known { zeros: amount.zeros | !used, ones: amount.ones & used };
    }
    let shifted = || {
        let by = amount.ones.apply(Op::URem, width);
        let left = if op == Op::Fshl { by } else { width - by };
        let join = |high: W, low: W| (high << left) | (low >> (width - left));
        Known { zeros: join(high.zeros, low.zeros), ones: join(high.ones, low.ones) }
    };
    Known::either(amount.is_constant(), shifted, || Known::nothing(width))
}

/// The known bits of `op`'s result, of width `to`. Operands past its arity are ignored.
pub(crate) fn transfer<W: Word>(op: Op, to: Width, [a, b, c]: [Known<W>; 3]) -> Known<W> {
    let nothing = Known::nothing(a.ones.sized(to, 0));
    let at_most = |limit: W| Known { zeros: !limit.smeared(), ..nothing };
    match op {
        Op::And => Known { zeros: a.zeros | b.zeros, ones: a.ones & b.ones },
        Op::Or => Known { zeros: a.zeros & b.zeros, ones: a.ones | b.ones },
        Op::Xor => {
            Known { zeros: (a.zeros & b.zeros) | (a.ones & b.ones), ones: (a.zeros & b.ones) | (a.ones & b.zeros) }
        }
        Op::Add => a.add(b, 0),
        Op::Sub => a.add(b.complement(), 1),
        Op::Mul => a.mul(b),
        Op::Shl | Op::LShr | Op::AShr => a.shift(op, b),
        // A multiple of the divisor is taken away, which leaves the bits below its lowest one.
        Op::URem | Op::SRem => Known { zeros: a.zeros & b.zeros.low_ones(), ones: a.ones & b.zeros.low_ones() },
        Op::Eq | Op::Ne => {
            let differ = !((a.zeros & b.ones) | (a.ones & b.zeros)).is(0);
            Known::either(differ, || Known::exactly(nothing.ones.like(u128::from(op == Op::Ne))), || nothing)
        }
        Op::Select => a.decide(a.ones.like(1), || b, c),
        Op::ZExt | Op::SExt | Op::Trunc => a.moved(|value| value.cast(op, to)),
        Op::Bswap | Op::Bitreverse => a.moved(|value| value.unary(op)),
        Op::Ctpop => at_most((!a.zeros).unary(op)),
        Op::Ctlz | Op::Cttz => at_most(a.ones.unary(op)),
        Op::Abs => a.decide(a.ones.sign_bit(), || Known::exactly(a.ones.like(0)).add(a.complement(), 1), a),
        Op::Fshl | Op::Fshr => funnel(op, a, b, c),
        Op::UMin | Op::UMax | Op::SMin | Op::SMax => a.join(b),
        Op::MulU24 | Op::MulI24 => {
            let low = |known: Known<W>| Known { zeros: known.zeros.low_ones() & a.ones.like(0xff_ffff), ..nothing };
            Known { zeros: low(a).mul(low(b)).zeros, ..nothing }
        }
        _ => nothing,
    }
}
