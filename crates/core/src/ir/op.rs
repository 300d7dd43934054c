//! The one table of operators, and the flags that make them poison.

use super::Width;
use serde::{Deserialize, Serialize};

/// How an operator's operands and result are typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signature {
    Leaf,
    /// This many operands of the result's width.
    Uniform(usize),
    /// Two operands of one width; the result is `i1`.
    Predicate,
    /// Two operands of one width; the result has any width from 2.
    Ordering,
    /// One operand of another width.
    Cast,
    Select,
}

/// Calls a macro with every operator's variant, name and signature.
macro_rules! with_operators {
    ($callback:ident) => {
        $callback! {
            Const "const" Leaf, Input "input" Leaf, Poison "poison" Leaf,
            Add "add" Uniform(2), Sub "sub" Uniform(2), Mul "mul" Uniform(2),
            UDiv "udiv" Uniform(2), SDiv "sdiv" Uniform(2), URem "urem" Uniform(2), SRem "srem" Uniform(2),
            And "and" Uniform(2), Or "or" Uniform(2), Xor "xor" Uniform(2),
            Shl "shl" Uniform(2), LShr "lshr" Uniform(2), AShr "ashr" Uniform(2),
            Eq "eq" Predicate, Ne "ne" Predicate,
            Ult "ult" Predicate, Ule "ule" Predicate, Slt "slt" Predicate, Sle "sle" Predicate,
            Select "select" Select, ZExt "zext" Cast, SExt "sext" Cast, Trunc "trunc" Cast,
            Freeze "freeze" Uniform(1),
            Ctpop "ctpop" Uniform(1), Ctlz "ctlz" Uniform(1), Cttz "cttz" Uniform(1),
            Bswap "bswap" Uniform(1), Bitreverse "bitreverse" Uniform(1), Abs "abs" Uniform(1),
            Fshl "fshl" Uniform(3), Fshr "fshr" Uniform(3),
            UMin "umin" Uniform(2), UMax "umax" Uniform(2), SMin "smin" Uniform(2), SMax "smax" Uniform(2),
            UCmp "ucmp" Ordering, SCmp "scmp" Ordering,
            UAddSat "uadd.sat" Uniform(2), USubSat "usub.sat" Uniform(2),
            SAddSat "sadd.sat" Uniform(2), SSubSat "ssub.sat" Uniform(2),
            UShlSat "ushl.sat" Uniform(2), SShlSat "sshl.sat" Uniform(2),
            UAddO "uadd.overflow" Predicate, USubO "usub.overflow" Predicate, UMulO "umul.overflow" Predicate,
            SAddO "sadd.overflow" Predicate, SSubO "ssub.overflow" Predicate, SMulO "smul.overflow" Predicate,
            MulU24 "mul.u24" Uniform(2), MulI24 "mul.i24" Uniform(2),
            MulHiU24 "mulhi.u24" Uniform(2), MulHiI24 "mulhi.i24" Uniform(2),
            Pdep "pdep" Uniform(2), Pext "pext" Uniform(2), Clmul "clmul" Uniform(2),
            Crc32c8 "crc32c.8" Uniform(2), Crc32c16 "crc32c.16" Uniform(2), Crc32c32 "crc32c.32" Uniform(2),
            Load "load" Cast,
            Undef "undef" Leaf, Use "use" Uniform(1), Unknown "unknown" Cast,
        }
    };
}
pub(super) use with_operators;

macro_rules! declare {
    ($($variant:ident $name:literal $signature:ident $(($arity:literal))?,)*) => {
        /// An operator. "Greater" comparisons are read as "less" with the operands swapped. An overflow intrinsic is
        /// two nodes, the plain operation and its overflow bit. `Load` reads a constant table at an `i64` index.
        ///
        /// The last three are only in programs that are lowered for a proof. `Use` passes its operand on, but sees any
        /// undef under it afresh (see `prove/undef.rs`). `Unknown` applies a function of which nothing is known.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum Op { $($variant,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Op::$variant => $name,)* }
            }

            #[inline]
            pub fn signature(self) -> Signature {
                match self { $(Op::$variant => Signature::$signature $(($arity))?,)* }
            }
        }
    };
}
with_operators!(declare);

impl Op {
    /// Whether the operator is a function of its operands alone.
    pub fn is_pure(self) -> bool {
        self.arity() > 0 && !matches!(self, Op::Freeze | Op::Load | Op::Use | Op::Unknown)
    }

    pub fn pure() -> impl Iterator<Item = Op> {
        Op::ALL.iter().copied().filter(|op| op.is_pure())
    }

    pub fn named(name: &str) -> Option<Op> {
        Op::ALL.iter().copied().find(|op| op.arity() > 0 && op.name() == name && !matches!(op, Op::Use | Op::Unknown))
    }

    /// The operator that a "greater" comparison becomes when its operands are swapped.
    pub fn named_swapped(name: &str) -> Option<Op> {
        [Op::Ult, Op::Ule, Op::Slt, Op::Sle].into_iter().find(|op| op.swapped_name() == name)
    }

    /// The name to use with the operands in the other order.
    pub fn swapped_name(self) -> &'static str {
        match self {
            Op::Ult => "ugt",
            Op::Ule => "uge",
            Op::Slt => "sgt",
            Op::Sle => "sge",
            _ => self.name(),
        }
    }

    #[inline]
    pub fn arity(self) -> usize {
        match self.signature() {
            Signature::Leaf => 0,
            Signature::Cast => 1,
            Signature::Predicate | Signature::Ordering => 2,
            Signature::Select => 3,
            Signature::Uniform(arity) => arity,
        }
    }

    pub fn is_commutative(self) -> bool {
        use Op::*;
        self.is_associative()
            || self.is_mul24()
            || matches!(self, Eq | Ne | Clmul | UAddSat | SAddSat | UAddO | SAddO | UMulO | SMulO)
    }

    pub fn is_associative(self) -> bool {
        self.is_bitwise() || self.is_min_max() || matches!(self, Op::Add | Op::Mul)
    }

    /// Whether LLVM has it as a call, and not as an instruction.
    pub fn is_intrinsic(self) -> bool {
        self >= Op::Ctpop && self.is_pure()
    }

    pub fn is_bitwise(self) -> bool {
        matches!(self, Op::And | Op::Or | Op::Xor)
    }

    pub fn is_min_max(self) -> bool {
        matches!(self, Op::UMin | Op::UMax | Op::SMin | Op::SMax)
    }

    /// Whether it is a select, or is defined by one: a minimum, an absolute value, a saturation or an ordering.
    pub fn chooses(self) -> bool {
        matches!(self, Op::Select | Op::Abs) || (Op::UMin..=Op::SShlSat).contains(&self)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Op::Eq | Op::Ne | Op::Ult | Op::Ule | Op::Slt | Op::Sle)
    }

    pub fn is_division(self) -> bool {
        matches!(self, Op::UDiv | Op::SDiv | Op::URem | Op::SRem)
    }

    /// Whether the second operand is an amount that must be below the width.
    pub fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat)
    }

    pub fn is_funnel(self) -> bool {
        matches!(self, Op::Fshl | Op::Fshr)
    }

    pub fn is_mul24(self) -> bool {
        matches!(self, Op::MulU24 | Op::MulI24 | Op::MulHiU24 | Op::MulHiI24)
    }

    /// For a step of CRC-32C, how many low bits of its second operand it takes in.
    pub fn crc_bits(self) -> Option<u32> {
        match self {
            Op::Crc32c8 => Some(8),
            Op::Crc32c16 => Some(16),
            Op::Crc32c32 => Some(32),
            _ => None,
        }
    }

    /// Whether it is one of the bit instructions that only some machines have.
    pub fn is_bit_instruction(self) -> bool {
        matches!(self, Op::Pdep | Op::Pext | Op::Clmul) || self.crc_bits().is_some()
    }

    /// For an overflow bit, the operation whose overflow it tells.
    pub fn overflow_base(self) -> Option<Op> {
        match self {
            Op::UAddO | Op::SAddO => Some(Op::Add),
            Op::USubO | Op::SSubO => Some(Op::Sub),
            Op::UMulO | Op::SMulO => Some(Op::Mul),
            _ => None,
        }
    }

    /// Whether the operator exists from operands of width `from` to a result of width `to`.
    pub fn accepts(self, from: Width, to: Width) -> bool {
        self.accepts_bits(from.bits(), to.bits())
    }

    /// As [`Op::accepts`], for integers of any size.
    pub fn accepts_bits(self, from: u32, to: u32) -> bool {
        match (self, self.signature()) {
            (Op::ZExt | Op::SExt, _) => from < to,
            (Op::Trunc, _) => from > to,
            (Op::Load, _) => from == 64,
            (Op::Unknown, _) => true,
            (Op::Bswap, _) => from == to && to.is_multiple_of(16),
            (Op::Clmul, _) => from == to && to <= 64,
            (Op::Pdep | Op::Pext, _) => from == to && (to == 32 || to == 64),
            _ if self.is_mul24() || self.crc_bits().is_some() => from == to && to == 32,
            (_, Signature::Predicate) => to == 1,
            (_, Signature::Ordering) => to != 1,
            _ => from == to,
        }
    }

    pub fn allowed_flags(self) -> Flags {
        match self {
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc => Flags::NUW | Flags::NSW,
            Op::LShr | Op::AShr | Op::UDiv | Op::SDiv => Flags::EXACT,
            Op::Or => Flags::DISJOINT,
            Op::ZExt => Flags::NNEG,
            Op::Ctlz | Op::Cttz => Flags::NONZERO,
            Op::Abs => Flags::NSW,
            _ if self.is_comparison() => Flags::SAMESIGN,
            _ => Flags::NONE,
        }
    }
}

/// A set of operators.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct OpSet(u128);

const _: () = assert!(Op::ALL.len() <= u128::BITS as usize, "an `OpSet` has one bit for each operator");

impl OpSet {
    #[inline]
    pub fn has(self, op: Op) -> bool {
        self.0 >> op as u32 & 1 == 1
    }

    #[inline]
    pub fn covers(self, other: OpSet) -> bool {
        self.0 & other.0 == other.0
    }
}

impl FromIterator<Op> for OpSet {
    fn from_iter<T: IntoIterator<Item = Op>>(ops: T) -> OpSet {
        OpSet(ops.into_iter().fold(0, |set, op| set | 1 << op as u32))
    }
}

/// Promises on an instruction; a broken one makes it poison. The `i1` argument of `ctlz` and `cttz` is `NONZERO`,
/// and that of `abs` is `NSW`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Flags(u8);

impl Flags {
    pub const NONE: Flags = Flags(0);
    pub const NUW: Flags = Flags(1);
    pub const NSW: Flags = Flags(2);
    pub const EXACT: Flags = Flags(4);
    pub const DISJOINT: Flags = Flags(8);
    pub const NNEG: Flags = Flags(16);
    pub const SAMESIGN: Flags = Flags(32);
    pub const NONZERO: Flags = Flags(64);
    const NAMES: [&str; 7] = ["nuw", "nsw", "exact", "disjoint", "nneg", "samesign", "nonzero"];

    pub fn named(name: &str) -> Option<Flags> {
        Flags::NAMES.iter().position(|&known| known == name).map(|at| Flags(1 << at))
    }

    pub fn has(self, other: Flags) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn each(self) -> impl Iterator<Item = Flags> {
        (0..Flags::NAMES.len()).map(|at| Flags(1 << at)).filter(move |&flag| self.has(flag))
    }

    /// Each name with a space before it.
    pub fn to_text(self) -> String {
        self.each().flat_map(|flag| [" ", Flags::NAMES[flag.0.trailing_zeros() as usize]]).collect()
    }
}

impl std::ops::BitOr for Flags {
    type Output = Flags;
    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}
