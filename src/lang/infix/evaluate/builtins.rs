//! The functions of compilers and of Java's library: what each computes, and at which types.

use crate::ir::{Op, Width};
use crate::lang::infix::{Type, literal};

/// What a function computes, at any type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operation {
    Plain(Op),
    RotateLeft,
    RotateRight,
    /// Signed or unsigned, as the operands are.
    Min,
    Max,
    Parity,
    /// A count of leading or trailing zeros that is undefined at zero.
    CountOfNonzero(Op),
    /// The place of the lowest one, from 1, or 0 if there is none.
    FirstSet,
    /// The value with only its lowest one, or only its highest.
    LowestOne,
    HighestOne,
    Signum,
    Division(Op),
    Identity,
}

/// A library's function, as one of ours at a fixed type.
pub(super) struct Builtin {
    pub operation: Operation,
    pub takes: Type,
    pub gives: Type,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Builtin> {
        if let Some(name) = name.strip_prefix("__builtin_") {
            return Builtin::of_gcc(name);
        }
        if let Some((class, method)) = name.split_once('.') {
            return Builtin::of_java(class, method);
        }
        let (operation, bits) = match name {
            "labs" | "llabs" | "ffs" | "ffsl" | "ffsll" => return Builtin::of_gcc(name),
            "_rotl8" | "__ROL1__" => (Operation::RotateLeft, 8),
            "_rotl16" | "__ROL2__" => (Operation::RotateLeft, 16),
            "_rotl" | "__ROL4__" => (Operation::RotateLeft, 32),
            "_rotl64" | "__ROL8__" => (Operation::RotateLeft, 64),
            "_rotr8" | "__ROR1__" => (Operation::RotateRight, 8),
            "_rotr16" | "__ROR2__" => (Operation::RotateRight, 16),
            "_rotr" | "__ROR4__" => (Operation::RotateRight, 32),
            "_rotr64" | "__ROR8__" => (Operation::RotateRight, 64),
            "_byteswap_ushort" | "bswap16" | "bswap_16" => (Operation::Plain(Op::Bswap), 16),
            "_byteswap_ulong" | "bswap32" | "bswap_32" => (Operation::Plain(Op::Bswap), 32),
            "_byteswap_uint64" | "bswap64" | "bswap_64" => (Operation::Plain(Op::Bswap), 64),
            "__popcnt" => (Operation::Plain(Op::Ctpop), 32),
            "__popcnt64" => (Operation::Plain(Op::Ctpop), 64),
            "__lzcnt" | "_lzcnt_u32" | "__clz" => (Operation::Plain(Op::Ctlz), 32),
            "__lzcnt64" | "_lzcnt_u64" => (Operation::Plain(Op::Ctlz), 64),
            "_tzcnt_u32" => (Operation::Plain(Op::Cttz), 32),
            "_tzcnt_u64" => (Operation::Plain(Op::Cttz), 64),
            "__rbit" | "__rbit32" => (Operation::Plain(Op::Bitreverse), 32),
            "__rbit64" => (Operation::Plain(Op::Bitreverse), 64),
            "abs8" => (Operation::Plain(Op::Abs), 8),
            "abs16" => (Operation::Plain(Op::Abs), 16),
            "abs32" => (Operation::Plain(Op::Abs), 32),
            "abs64" => (Operation::Plain(Op::Abs), 64),
            _ => return None,
        };
        let of = Type::unsigned(Width::of(bits));
        Some(Builtin { operation, takes: of, gives: of })
    }

    fn of_gcc(name: &str) -> Option<Builtin> {
        let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
        if let Ok(bits) = name[stem.len()..].parse() {
            let operation = match stem {
                "bswap" => Operation::Plain(Op::Bswap),
                "bitreverse" => Operation::Plain(Op::Bitreverse),
                "rotateleft" => Operation::RotateLeft,
                "rotateright" => Operation::RotateRight,
                _ => return None,
            };
            let of = Type::unsigned(Width::new(bits)?);
            return Some(Builtin { operation, takes: of, gives: of });
        }
        match name {
            "abs" => return Some(Builtin { operation: Operation::Plain(Op::Abs), takes: Type::INT, gives: Type::INT }),
            "labs" | "llabs" => {
                return Some(Builtin { operation: Operation::Plain(Op::Abs), takes: Type::LONG, gives: Type::LONG });
            }
            _ => {}
        }
        let operation = match name.trim_end_matches('l') {
            "popcount" => Operation::Plain(Op::Ctpop),
            "parity" => Operation::Parity,
            "clz" => Operation::CountOfNonzero(Op::Ctlz),
            "ctz" => Operation::CountOfNonzero(Op::Cttz),
            "ffs" => Operation::FirstSet,
            _ => return None,
        };
        let width = if name.ends_with('l') { Width::I64 } else { Width::I32 };
        Some(Builtin { operation, takes: Type::unsigned(width), gives: Type::INT })
    }

    fn of_java(class: &str, method: &str) -> Option<Builtin> {
        let takes = literal::type_of_prefix(class)?;
        let (operation, gives) = match method {
            "bitCount" => (Operation::Plain(Op::Ctpop), Type::INT),
            "numberOfLeadingZeros" => (Operation::Plain(Op::Ctlz), Type::INT),
            "numberOfTrailingZeros" => (Operation::Plain(Op::Cttz), Type::INT),
            "reverse" => (Operation::Plain(Op::Bitreverse), takes),
            "reverseBytes" => (Operation::Plain(Op::Bswap), takes),
            "rotateLeft" => (Operation::RotateLeft, takes),
            "rotateRight" => (Operation::RotateRight, takes),
            "min" => (Operation::Plain(Op::SMin), takes),
            "max" => (Operation::Plain(Op::SMax), takes),
            "lowestOneBit" => (Operation::LowestOne, takes),
            "highestOneBit" => (Operation::HighestOne, takes),
            "signum" => (Operation::Signum, Type::INT),
            "divideUnsigned" => (Operation::Division(Op::UDiv), takes),
            "remainderUnsigned" => (Operation::Division(Op::URem), takes),
            "compare" if takes.width >= Width::I32 => (Operation::Plain(Op::SCmp), Type::INT),
            "compareUnsigned" if takes.width >= Width::I32 => (Operation::Plain(Op::UCmp), Type::INT),
            "toUnsignedInt" => {
                return Some(Builtin {
                    operation: Operation::Identity,
                    takes: Type::unsigned(takes.width),
                    gives: Type::INT,
                });
            }
            "toUnsignedLong" => {
                return Some(Builtin {
                    operation: Operation::Identity,
                    takes: Type::unsigned(takes.width),
                    gives: Type::LONG,
                });
            }
            _ => return None,
        };
        Some(Builtin { operation, takes, gives })
    }
}
