//! The values that transfer functions compute with.
//!
//! Transfer functions are generic over [`Word`] and never branch on a value except through [`Word::either`]. On
//! [`Bits`] they run; on a symbolic word the very same code builds the term that `bitsat prove` proves sound.

use crate::ir::{Op, Width, lane};
use std::ops::{Add, BitAnd, BitOr, BitXor, Not, Shl, Shr, Sub};

pub(crate) trait Word:
    Copy
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Shl<Output = Self>
    + Shr<Output = Self>
{
    type Truth: Copy + BitAnd<Output = Self::Truth> + BitOr<Output = Self::Truth> + Not<Output = Self::Truth>;

    fn width(self) -> Width;
    /// A constant of any width.
    fn sized(self, width: Width, value: u128) -> Self;
    /// A constant of this width.
    fn like(self, value: u128) -> Self;
    /// An operator with operands and result of this width. A unary one ignores `other`.
    fn apply(self, op: Op, other: Self) -> Self;
    fn cast(self, op: Op, width: Width) -> Self;
    fn test(self, predicate: Op, other: Self) -> Self::Truth;
    /// An `if`. A concrete word computes one arm, and a symbolic word both.
    fn either<const N: usize>(
        condition: Self::Truth,
        yes: impl FnOnce() -> [Self; N],
        no: impl FnOnce() -> [Self; N],
    ) -> [Self; N];

    #[inline]
    fn pick(condition: Self::Truth, yes: Self, no: Self) -> Self {
        Self::either(condition, || [yes], || [no])[0]
    }

    #[inline]
    fn unary(self, op: Op) -> Self {
        self.apply(op, self)
    }

    #[inline]
    fn is(self, value: u128) -> Self::Truth {
        self.test(Op::Eq, self.like(value))
    }

    #[inline]
    fn sign_bit(self) -> Self {
        let all = self.like(u128::MAX);
        all ^ (all >> self.like(1))
    }

    #[inline]
    fn is_negative(self) -> Self::Truth {
        !(self & self.sign_bit()).is(0)
    }

    /// Every bit up to the highest one.
    #[inline]
    fn smeared(self) -> Self {
        self.like(u128::MAX) >> self.unary(Op::Ctlz)
    }

    /// The run of ones at the bottom.
    #[inline]
    fn low_ones(self) -> Self {
        self & !(self + self.like(1))
    }

    /// Every bit from the lowest one upwards.
    #[inline]
    fn filled_upwards(self) -> Self {
        self | (self.like(0) - self)
    }
}

/// Implements Rust's operators for a word through [`Word::apply`].
macro_rules! word_operators {
    ($type:ty) => {
        $crate::engine::analysis::word_operators!($type: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor,
            Add add Add, Sub sub Sub, Shl shl Shl, Shr shr LShr);
        impl std::ops::Not for $type {
            type Output = Self;
            #[inline(always)]
            fn not(self) -> Self {
                self.apply(Op::Xor, self.like(u128::MAX))
            }
        }
    };
    ($type:ty: $($trait:ident $method:ident $op:ident),*) => {$(
        impl std::ops::$trait for $type {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.apply(Op::$op, other)
            }
        }
    )*};
}
pub(crate) use word_operators;

/// A concrete value or bit mask of some width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Bits {
    pub value: u128,
    mask: u128,
}

impl Bits {
    #[inline]
    pub fn new(width: Width, value: u128) -> Bits {
        Bits { value: value & width.mask(), mask: width.mask() }
    }

    pub fn all(width: Width) -> Bits {
        Bits::new(width, u128::MAX)
    }
}

word_operators!(Bits);

impl Word for Bits {
    type Truth = bool;

    #[inline]
    fn width(self) -> Width {
        Width::of(128 - self.mask.leading_zeros())
    }

    #[inline]
    fn sized(self, width: Width, value: u128) -> Self {
        Bits::new(width, value)
    }

    #[inline(always)]
    fn like(self, value: u128) -> Self {
        Bits { value: value & self.mask, ..self }
    }

    #[inline(always)]
    fn apply(self, op: Op, other: Self) -> Self {
        let a = self.value;
        let b = other.value;
        // The commonest operators have short cuts.
        self.like(match op {
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::LShr if b < 128 => a >> b,
            Op::Shl if b < 128 => a << b,
            Op::UMin => a.min(b),
            Op::UMax => a.max(b),
            _ => lane::binary(op, self.width(), a, b),
        })
    }

    fn cast(self, op: Op, width: Width) -> Self {
        Bits::new(width, lane::evaluate(op, self.width(), width, [self.value, 0, 0]))
    }

    #[inline(always)]
    fn test(self, predicate: Op, other: Self) -> bool {
        match predicate {
            Op::Eq => self.value == other.value,
            Op::Ult => self.value < other.value,
            _ => self.apply(predicate, other).value == 1,
        }
    }

    #[inline(always)]
    fn either<const N: usize>(
        condition: bool,
        yes: impl FnOnce() -> [Self; N],
        no: impl FnOnce() -> [Self; N],
    ) -> [Self; N] {
        if condition { yes() } else { no() }
    }
}
