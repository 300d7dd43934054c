//! C's integer types and conversions, at any width.

use crate::ir::Width;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub width: Width,
    pub is_signed: bool,
}

/// The keywords that give a size, and its bits. The first that is present decides, so `long int` has 64.
const SIZES: [(&str, u32); 9] = [
    ("char", 8),
    ("short", 16),
    ("long", 64),
    ("__int8", 8),
    ("__int16", 16),
    ("__int32", 32),
    ("__int64", 64),
    ("__int128", 128),
    ("int", 32),
];

impl Type {
    pub const BOOL: Type = Type::unsigned(Width::BOOL);
    pub const INT: Type = Type::signed(Width::I32);
    pub const LONG: Type = Type::signed(Width::I64);
    pub const SIZE: Type = Type::unsigned(Width::I64);

    pub const fn unsigned(width: Width) -> Type {
        Type { width, is_signed: false }
    }

    pub const fn signed(width: Width) -> Type {
        Type { width, is_signed: true }
    }

    pub(super) fn bytes(self) -> u128 {
        self.width.value().div_ceil(8)
    }

    /// Whether a word is one of those that combine to a type, as in `unsigned long long`.
    pub(super) fn is_keyword(word: &str) -> bool {
        matches!(word, "unsigned" | "signed") || SIZES.iter().any(|&(size, _)| size == word)
    }

    /// The type that such words name together, on a machine whose `long` has 64 bits.
    pub(super) fn of_keywords(words: &[&str], language: Language) -> Type {
        if language == Language::Java && words == ["char"] {
            return Type::unsigned(Width::of(16));
        }
        let bits = SIZES.into_iter().find(|(size, _)| words.contains(size)).map_or(32, |(_, bits)| bits);
        Type { width: Width::of(bits), is_signed: !words.contains(&"unsigned") }
    }

    /// A type that is one word and no keyword, such as `uint32_t`, `i13` or Ghidra's `undefined4`.
    pub(super) fn named(word: &str, language: Language) -> Option<Type> {
        let short_name = match word {
            "bool" | "_Bool" | "boolean" => "u1",
            "byte" if language == Language::Java => "i8",
            "size_t" | "uintptr_t" | "uintmax_t" | "usize" => "u64",
            "ssize_t" | "intptr_t" | "intmax_t" | "ptrdiff_t" | "isize" => "i64",
            // Ghidra
            "byte" | "uchar" | "undefined" => "u8",
            "word" | "ushort" => "u16",
            "dword" | "uint" => "u32",
            "qword" | "ulong" | "ulonglong" => "u64",
            "sbyte" | "schar" => "i8",
            "sword" => "i16",
            "sdword" => "i32",
            "sqword" | "longlong" => "i64",
            // IDA and Windows
            "_BYTE" | "BYTE" | "UCHAR" => "u8",
            "_WORD" | "WORD" | "USHORT" => "u16",
            "_DWORD" | "DWORD" | "UINT" | "ULONG" => "u32",
            "_QWORD" | "QWORD" | "DWORD64" | "ULONGLONG" => "u64",
            "_OWORD" => "u128",
            "_BOOL1" => "i8",
            "_BOOL2" => "i16",
            "_BOOL4" | "BOOL" | "LONG" => "i32",
            "_BOOL8" | "LONGLONG" => "i64",
            other => other.trim_start_matches('_'),
        };
        Type::short(short_name).or_else(|| Type::of_stdint(short_name)).or_else(|| Type::counted_in_bytes(word))
    }

    /// `u8` or `i13`, or Linux's `s32`.
    pub(super) fn short(word: &str) -> Option<Type> {
        let (letter, digits) = word.split_at_checked(1)?;
        let width = Width::new(digits.parse().ok()?)?;
        match letter {
            "u" => Some(Type::unsigned(width)),
            "i" => Some(Type::signed(width)),
            "s" if matches!(width.bits(), 8 | 16 | 32 | 64) => Some(Type::signed(width)),
            _ => None,
        }
    }

    pub(super) fn of_stdint(word: &str) -> Option<Type> {
        let (sign, size) = word.strip_suffix("_t")?.split_once("int")?;
        let bits = match size {
            // As glibc has them on a 64-bit machine.
            "_fast8" => 8,
            "_fast16" | "_fast32" | "_fast64" => 64,
            _ => size.strip_prefix("_least").unwrap_or(size).parse().ok()?,
        };
        match sign {
            "" => Some(Type::signed(Width::new(bits)?)),
            "u" | "u_" => Some(Type::unsigned(Width::new(bits)?)),
            _ => None,
        }
    }

    /// Ghidra's `undefined4` and `uint3`. Elsewhere `uint8` counts bits, so only sizes that cannot be bits are read.
    fn counted_in_bytes(word: &str) -> Option<Type> {
        let stem = word.trim_end_matches(|last: char| last.is_ascii_digit());
        let bytes: u8 = word[stem.len()..].parse().ok()?;
        let width = Width::new(u32::from(bytes) * 8)?;
        match stem {
            "undefined" | "unkbyte" | "unkuint" => Some(Type::unsigned(width)),
            "unkint" => Some(Type::signed(width)),
            "uint" if bytes < 8 => Some(Type::unsigned(width)),
            "int" if bytes < 8 => Some(Type::signed(width)),
            _ => None,
        }
    }

    /// C's integer promotion. `int` is narrower than 32 bits only if the `default` width is.
    pub(super) fn promoted(self, default: Width) -> Type {
        let int = default.min(Width::I32);
        if self.width < int { Type::signed(int) } else { self }
    }

    /// The wider type, and of two as wide the unsigned one.
    pub(super) fn common(self, other: Type) -> Type {
        std::cmp::max_by_key(self, other, |of| (of.width, !of.is_signed))
    }

    /// The greatest value.
    pub(super) fn max(self) -> u128 {
        if self.is_signed { self.width.sign_bit() - 1 } else { self.width.mask() }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_signed { 'i' } else { 'u' }, self.width.bits())
    }
}

/// The language of an infix expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Language {
    /// C, and what Ghidra and IDA print.
    C,
    /// Java: shift amounts are masked, and undeclared names are signed.
    Java,
}
