//! What each operator computes as a total function, written once for every native integer type.
//!
//! The interpreter uses it on `u128`; [`super::Kernel`] uses it on arrays of narrower lanes.

use super::{Op, Width};
use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{BitAnd, BitOr, BitXor, Not};

/// A native unsigned integer that holds values of any width up to its own, zero-extended.
pub trait Lane:
    Copy + Ord + Hash + Debug + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
    const BITS: u32;
    const ZERO: Self;
    const ONE: Self;
    /// Truncates.
    fn of(value: u128) -> Self;
    fn get(self) -> u128;
    /// Sums, differences and products wrap round.
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;
    fn product_overflows(self, other: Self) -> bool;
    fn quotient(self, other: Self) -> Option<Self>;
    /// Shifts left by `amount` modulo `BITS`.
    fn up(self, amount: u32) -> Self;
    /// Shifts right by `amount` modulo `BITS`.
    fn down(self, amount: u32) -> Self;
    fn count_ones(self) -> u32;
    fn leading_zeros(self) -> u32;
    fn trailing_zeros(self) -> u32;
    fn reverse_bits(self) -> Self;
    fn swap_bytes(self) -> Self;
}

macro_rules! lanes {
    ($($type:ty)*) => {$(
        impl Lane for $type {
            const BITS: u32 = <$type>::BITS;
            const ZERO: Self = 0;
            const ONE: Self = 1;
            #[inline(always)] fn of(value: u128) -> Self { value as $type }
            #[inline(always)] fn get(self) -> u128 { self as u128 }
            #[inline(always)] fn plus(self, other: Self) -> Self { self.wrapping_add(other) }
            #[inline(always)] fn minus(self, other: Self) -> Self { self.wrapping_sub(other) }
            #[inline(always)] fn times(self, other: Self) -> Self { self.wrapping_mul(other) }
            #[inline(always)] fn product_overflows(self, other: Self) -> bool { self.overflowing_mul(other).1 }
            #[inline(always)] fn quotient(self, other: Self) -> Option<Self> { self.checked_div(other) }
            #[inline(always)] fn up(self, amount: u32) -> Self { self.wrapping_shl(amount) }
            #[inline(always)] fn down(self, amount: u32) -> Self { self.wrapping_shr(amount) }
            #[inline(always)] fn count_ones(self) -> u32 { <$type>::count_ones(self) }
            #[inline(always)] fn leading_zeros(self) -> u32 { <$type>::leading_zeros(self) }
            #[inline(always)] fn trailing_zeros(self) -> u32 { <$type>::trailing_zeros(self) }
            #[inline(always)] fn reverse_bits(self) -> Self { <$type>::reverse_bits(self) }
            #[inline(always)] fn swap_bytes(self) -> Self { <$type>::swap_bytes(self) }
        }
    )*};
}
lanes!(u8 u16 u32 u64 u128);

/// The widths of an operation, as the masks that it needs.
#[derive(Clone, Copy)]
pub struct Shape<L> {
    bits: u32,
    mask: L,
    sign: L,
    result_mask: L,
}

/// An `if` whose arms are both computed first, so that loops over it vectorize.
#[inline(always)]
fn pick<L>(condition: bool, yes: L, no: L) -> L {
    if condition { yes } else { no }
}

#[inline(always)]
fn count<L: Lane>(number: u32) -> L {
    L::of(u128::from(number))
}

#[inline(always)]
fn truth<L: Lane>(condition: bool) -> L {
    pick(condition, L::ONE, L::ZERO)
}

impl<L: Lane> Shape<L> {
    /// `from` is the width of the last operand, and `to` that of the result.
    #[inline]
    pub fn new(from: Width, to: Width) -> Self {
        let mask = |width: Width| (!L::ZERO).down(L::BITS - width.bits());
        Shape { bits: from.bits(), mask: mask(from), sign: L::ONE.up(from.bits() - 1), result_mask: mask(to) }
    }

    #[inline(always)]
    fn negative(self, a: L) -> bool {
        a & self.sign != L::ZERO
    }

    #[inline(always)]
    fn negate_if(self, condition: bool, a: L) -> L {
        pick(condition, L::ZERO.minus(a) & self.mask, a)
    }

    #[inline(always)]
    fn abs(self, a: L) -> L {
        self.negate_if(self.negative(a), a)
    }

    #[inline(always)]
    fn less(self, a: L, b: L) -> bool {
        a ^ self.sign < b ^ self.sign
    }

    #[inline(always)]
    fn udiv(self, a: L, b: L) -> L {
        a.quotient(b).unwrap_or(self.mask)
    }

    #[inline(always)]
    fn urem(self, a: L, b: L) -> L {
        a.minus(self.udiv(a, b).times(b))
    }

    #[inline(always)]
    fn shl(self, a: L, b: L) -> L {
        pick(b < count(self.bits), a.up(b.get() as u32) & self.mask, L::ZERO)
    }

    #[inline(always)]
    fn lshr(self, a: L, b: L) -> L {
        pick(b < count(self.bits), a.down(b.get() as u32), L::ZERO)
    }

    #[inline(always)]
    fn ashr(self, a: L, b: L) -> L {
        let fill = pick(self.negative(a), self.mask, L::ZERO);
        self.lshr(a ^ fill, b) ^ fill
    }

    #[inline(always)]
    fn modulo_width(self, amount: L) -> L {
        if self.bits.is_power_of_two() { amount & count(self.bits - 1) } else { self.urem(amount, count(self.bits)) }
    }

    /// The top half of `high:low` shifted left by `amount`, which may equal the width.
    #[inline(always)]
    fn funnel(self, high: L, low: L, amount: L) -> L {
        self.shl(high, amount) | self.lshr(low, count::<L>(self.bits).minus(amount))
    }

    /// The least signed value if `a` is negative, and otherwise the greatest.
    #[inline(always)]
    fn signed_limit(self, a: L) -> L {
        pick(self.negative(a), self.sign, self.mask ^ self.sign)
    }

    #[inline(always)]
    fn saddo(self, a: L, b: L) -> bool {
        self.negative((a.plus(b) ^ a) & !(a ^ b))
    }

    #[inline(always)]
    fn ssubo(self, a: L, b: L) -> bool {
        self.negative((a.minus(b) ^ a) & (a ^ b))
    }

    #[inline(always)]
    fn smulo(self, a: L, b: L) -> bool {
        let x = self.abs(a);
        let y = self.abs(b);
        x.product_overflows(y) || x.times(y) > self.signed_limit(a ^ b)
    }

    #[inline(always)]
    fn ordering(self, less: bool, equal: bool) -> L {
        pick(less, self.result_mask, truth(!equal))
    }

    /// The value of `op`. Leaves and loads are not functions of their operands; their callers supply them.
    #[inline(always)]
    pub fn apply(self, op: Op, a: L, b: L, c: L) -> L {
        let mask = self.mask;
        // The bits of the lane above the value.
        let spare = L::BITS - self.bits;
        let u24 = |value: L| value.get() as i64 & 0xff_ffff;
        let i24 = |value: L| (value.get() as i64) << 40 >> 40;
        let word = |value: i64| L::of(u128::from(value as u32));
        match op {
            Op::Const | Op::Input | Op::Poison | Op::Undef | Op::Use | Op::Unknown | Op::Load => L::ZERO,
            Op::Add => a.plus(b) & mask,
            Op::Sub => a.minus(b) & mask,
            Op::Mul => a.times(b) & mask,
            Op::UDiv => self.udiv(a, b),
            Op::URem => self.urem(a, b),
            Op::SDiv => self.negate_if(self.negative(a ^ b), self.udiv(self.abs(a), self.abs(b))),
            Op::SRem => self.negate_if(self.negative(a), self.urem(self.abs(a), self.abs(b))),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => self.shl(a, b),
            Op::LShr => self.lshr(a, b),
            Op::AShr => self.ashr(a, b),
            Op::Eq => truth(a == b),
            Op::Ne => truth(a != b),
            Op::Ult | Op::USubO => truth(a < b),
            Op::Ule => truth(a <= b),
            Op::Slt => truth(self.less(a, b)),
            Op::Sle => truth(!self.less(b, a)),
            Op::Select => pick(a != L::ZERO, b, c),
            Op::ZExt | Op::Freeze => a,
            Op::SExt => (a ^ self.sign).minus(self.sign) & self.result_mask,
            Op::Trunc => a & self.result_mask,
            Op::Ctpop => count(a.count_ones()),
            Op::Ctlz => count(a.leading_zeros() - spare),
            Op::Cttz => count((a | !mask).trailing_zeros()),
            Op::Bswap => a.swap_bytes().down(spare),
            Op::Bitreverse => a.reverse_bits().down(spare),
            Op::Abs => self.abs(a),
            Op::Fshl => self.funnel(a, b, self.modulo_width(c)),
            Op::Fshr => self.funnel(a, b, count::<L>(self.bits).minus(self.modulo_width(c))),
            Op::UMin => a.min(b),
            Op::UMax => a.max(b),
            Op::SMin => pick(self.less(a, b), a, b),
            Op::SMax => pick(self.less(a, b), b, a),
            Op::UCmp => self.ordering(a < b, a == b),
            Op::SCmp => self.ordering(self.less(a, b), a == b),
            Op::UAddSat => a.min(b ^ mask).plus(b),
            Op::USubSat => a.max(b).minus(b),
            Op::SAddSat => pick(self.saddo(a, b), self.signed_limit(a), a.plus(b) & mask),
            Op::SSubSat => pick(self.ssubo(a, b), self.signed_limit(a), a.minus(b) & mask),
            Op::UShlSat => pick(self.lshr(self.shl(a, b), b) == a, self.shl(a, b), mask),
            Op::SShlSat => pick(self.ashr(self.shl(a, b), b) == a, self.shl(a, b), self.signed_limit(a)),
            Op::UAddO => truth(a > b ^ mask),
            Op::UMulO => truth(a.product_overflows(b) || a.times(b) > mask),
            Op::SAddO => truth(self.saddo(a, b)),
            Op::SSubO => truth(self.ssubo(a, b)),
            Op::SMulO => truth(self.smulo(a, b)),
            Op::MulU24 => word(u24(a) * u24(b)),
            Op::MulI24 => word(i24(a) * i24(b)),
            Op::MulHiU24 => word((u24(a) * u24(b)) >> 32),
            Op::MulHiI24 => word((i24(a) * i24(b)) >> 32),
            Op::Pdep => L::of(deposit(a.get(), b.get())),
            Op::Pext => L::of(extract(a.get(), b.get())),
            Op::Clmul => L::of(carryless_product(a.get(), b.get())) & mask,
            Op::Crc32c8 => count(crc32c(a.get() as u32, b.get() as u32, 8)),
            Op::Crc32c16 => count(crc32c(a.get() as u32, b.get() as u32, 16)),
            Op::Crc32c32 => count(crc32c(a.get() as u32, b.get() as u32, 32)),
        }
    }
}

/// The generator of CRC-32C, with its highest power left out and the others in reverse order.
pub const CRC32C: u32 = 0x82f6_3b78;

/// The positions of the ones in a set of bits, lowest first.
#[inline]
pub fn ones_of(mut bits: u128) -> impl Iterator<Item = u32> + Clone {
    std::iter::from_fn(move || {
        if bits == 0 {
            return None;
        }
        let lowest = bits.trailing_zeros();
        bits &= bits - 1;
        Some(lowest)
    })
}

/// The low bits of `value`, at the places of the ones in `mask`.
fn deposit(value: u128, mask: u128) -> u128 {
    ones_of(mask).enumerate().map(|(rank, place)| (value >> rank & 1) << place).sum()
}

/// The bits of `value` at the places of the ones in `mask`, side by side.
fn extract(value: u128, mask: u128) -> u128 {
    ones_of(mask).enumerate().map(|(rank, place)| (value >> place & 1) << rank).sum()
}

fn carryless_product(a: u128, b: u128) -> u128 {
    ones_of(b).fold(0, |product, place| product ^ a << place)
}

/// The state after it has taken in the low `bits` of `data`, lowest first.
fn crc32c(mut state: u32, data: u32, bits: u32) -> u32 {
    for place in 0..bits {
        let overflows = (state ^ data >> place) & 1 == 1;
        state = if overflows { state >> 1 ^ CRC32C } else { state >> 1 };
    }
    state
}

/// The value of `op` on operands, the last of width `from`, for a result of width `to`.
pub fn evaluate(op: Op, from: Width, to: Width, [a, b, c]: [u128; 3]) -> u128 {
    Shape::new(from, to).apply(op, a, b, c)
}

/// The value of an operator on two operands of one width.
pub fn binary(op: Op, width: Width, a: u128, b: u128) -> u128 {
    evaluate(op, width, width, [a, b, 0])
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use super::*;
    use crate::ir::random;
    use std::arch::x86_64::*;

    #[target_feature(enable = "bmi2,sse4.2,pclmulqdq")]
    fn on_the_machine(op: Op, width: Width, a: u64, b: u64) -> u64 {
        match (op, width.bits()) {
            (Op::Pdep, 32) => _pdep_u32(a as u32, b as u32).into(),
            (Op::Pdep, _) => _pdep_u64(a, b),
            (Op::Pext, 32) => _pext_u32(a as u32, b as u32).into(),
            (Op::Pext, _) => _pext_u64(a, b),
            (Op::Crc32c8, _) => _mm_crc32_u8(a as u32, b as u8).into(),
            (Op::Crc32c16, _) => _mm_crc32_u16(a as u32, b as u16).into(),
            (Op::Crc32c32, _) => _mm_crc32_u32(a as u32, b as u32).into(),
            _ => {
                let product = _mm_clmulepi64_si128(_mm_cvtsi64_si128(a as i64), _mm_cvtsi64_si128(b as i64), 0);
                _mm_cvtsi128_si64(product) as u64 & width.mask() as u64
            }
        }
    }

    #[test]
    fn the_bit_instructions_agree_with_the_processor() {
        if !(is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("sse4.2")
            && is_x86_feature_detected!("pclmulqdq"))
        {
            eprintln!("skipped: this processor lacks BMI2, SSE4.2 or PCLMUL");
            return;
        }
        let mut rng = fastrand::Rng::with_seed(1);
        for op in Op::pure().filter(|op| op.is_bit_instruction()) {
            for width in [8, 32, 64].map(Width::of).into_iter().filter(|&width| op.accepts(width, width)) {
                for _ in 0..2000 {
                    let [a, b] = [0; 2].map(|_| random::value(&mut rng, width));
                    // SAFETY: the features were detected above.
                    let expected = unsafe { on_the_machine(op, width, a as u64, b as u64) };
                    assert_eq!(binary(op, width, a, b), expected.into(), "{op:?} of {a:#x} and {b:#x}");
                }
            }
        }
    }
}
