//! C's integer types and conversions, at any width.

use crate::ir::Width;
use crate::syntax::number;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub width: Width,
    pub is_signed: bool,
}

const C_WORDS: [&str; 7] = ["unsigned", "signed", "char", "short", "int", "long", "__int128"];
const QUALIFIERS: [&str; 7] = ["const", "static", "inline", "constexpr", "register", "volatile", "extern"];

impl Type {
    pub const BOOL: Type = Type::unsigned(Width::BOOL);

    pub const fn unsigned(width: Width) -> Type {
        Type { width, is_signed: false }
    }

    pub const fn signed(width: Width) -> Type {
        Type { width, is_signed: true }
    }

    /// A type that is one word, such as `uint32_t`, `u8` or `i13`.
    fn named(word: &str) -> Option<Type> {
        let (is_signed, bits) = match word {
            "bool" | "_Bool" => (false, "1"),
            "size_t" | "uintptr_t" | "uintmax_t" | "usize" => (false, "64"),
            "ssize_t" | "intptr_t" | "intmax_t" | "ptrdiff_t" | "isize" => (true, "64"),
            _ => match word.trim_start_matches('_').strip_suffix("_t").and_then(|name| name.split_once("int")) {
                Some((sign @ ("" | "u"), bits)) => (sign.is_empty(), bits),
                _ => (word.starts_with('i'), word.strip_prefix(['i', 'u'])?),
            },
        };
        Some(Type { width: Width::new(bits.parse().ok()?)?, is_signed })
    }

    pub(super) fn is_word(word: &str) -> bool {
        C_WORDS.contains(&word) || QUALIFIERS.contains(&word) || Type::named(word).is_some()
    }

    /// The type that some words spell together, on a machine whose `long` has 64 bits.
    pub(super) fn spelt(words: &[&str]) -> Option<Type> {
        let words: Vec<&str> = words.iter().copied().filter(|word| !QUALIFIERS.contains(word)).collect();
        if words.is_empty() || !words.iter().all(|word| C_WORDS.contains(word)) {
            return Type::named(words.first().filter(|_| words.len() == 1)?);
        }
        let sizes = [("char", 8), ("short", 16), ("long", 64), ("__int128", 128)];
        let bits = sizes.into_iter().find(|(word, _)| words.contains(word)).map_or(32, |(_, bits)| bits);
        Some(Type { width: Width::of(bits), is_signed: !words.contains(&"unsigned") })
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

    /// The value and type of a literal.
    pub(super) fn literal(text: &str, default: Width) -> Option<(u128, Type)> {
        let text = text.replace('\'', "").to_ascii_lowercase();
        let (digits, suffix) = text.split_at(text.find(['u', 'l', 'i']).unwrap_or(text.len()));
        let is_octal = digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit());
        let value = if is_octal { u128::from_str_radix(digits, 8).ok()? } else { number(digits)?.1 };
        if let Some(stated) = Type::named(suffix) {
            return (value <= stated.width.mask()).then_some((value, stated));
        }
        let length = suffix.strip_prefix('u').or(suffix.strip_suffix('u')).unwrap_or(suffix);
        let least =
            ["", "l", "ll"].contains(&length).then_some(if length.is_empty() { default } else { Width::I64 })?;
        let widths = [default, Width::I32, Width::I64, Width::MAX].into_iter().filter(|&width| width >= least);
        let is_allowed = |of: &Type| match of.is_signed {
            true => !suffix.contains('u') && value < of.width.sign_bit(),
            false => {
                (suffix.contains('u') || digits.starts_with('0') || of.width == Width::MAX) && value <= of.width.mask()
            }
        };
        let fitting = widths.flat_map(|width| [Type::signed(width), Type::unsigned(width)]).filter(is_allowed);
        fitting.min_by_key(|of| of.width).map(|of| (value, of))
    }

    /// A macro of `<limits.h>` or `<stdint.h>`.
    pub(super) fn limit(name: &str) -> Option<(u128, Type)> {
        let (kind, end) = name.rsplit_once('_')?;
        let size = kind.strip_prefix('U').unwrap_or(kind);
        let width = match size {
            "CHAR" if end == "BIT" => return Some((8, Type::signed(Width::I32))),
            "INT" => Width::I32,
            "LONG" | "LLONG" => Width::I64,
            _ => Width::new(size.strip_prefix("INT")?.parse().ok()?)?,
        };
        match (end, size == kind) {
            ("MAX", false) => Some((width.mask(), Type::unsigned(width))),
            ("MAX", true) => Some((width.sign_bit() - 1, Type::signed(width))),
            ("MIN", true) => Some((width.sign_bit(), Type::signed(width))),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.is_signed { 'i' } else { 'u' }, self.width.bits())
    }
}
