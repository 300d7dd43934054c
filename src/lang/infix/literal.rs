//! Numbers, characters and the standard names for constants.

use super::{Language, Type};
use crate::ir::Width;

#[derive(Clone, Copy)]
pub(super) struct Constant {
    pub value: u128,
    pub of: Type,
}

/// The value and type of a number. One without a suffix has at least `default` bits.
pub(super) fn number(text: &str, default: Width, language: Language) -> Option<Constant> {
    let text = text.replace('\'', "").to_ascii_lowercase();
    let (digits, suffix) = text.split_at(text.find(['u', 'l', 'i']).unwrap_or(text.len()));
    let is_decimal = !digits.starts_with('0');
    let is_octal = !is_decimal && !digits.contains(['x', 'b']);
    let value = if is_octal {
        u128::from_str_radix(&digits.replace('_', ""), 8).ok()?
    } else {
        crate::lang::number(digits)?.magnitude
    };

    // Rust's `1u8`, and Microsoft's `1i64` and `1ui64`.
    if !suffix.starts_with("ul")
        && let Some(of) = Type::named(&suffix.replace("ui", "u"), Language::C)
    {
        return Some(Constant { value: of.width.fit(false, value)?, of });
    }
    let (least, is_unsigned) = match suffix {
        "" => (default, false),
        "u" => (default, true),
        "l" | "ll" => (Width::I64, false),
        "ul" | "ull" | "lu" | "llu" => (Width::I64, true),
        _ => return None,
    };
    for width in widths_from(least, default) {
        if value > width.mask() {
            continue;
        }
        // Java has no unsigned types: `0xffffffff` is -1.
        if !is_unsigned && (value < width.sign_bit() || language == Language::Java) {
            return Some(Constant { value, of: Type::signed(width) });
        }
        // A decimal number passes over the unsigned types while a standard signed one is left.
        if is_unsigned || !is_decimal || width >= Width::I64 {
            return Some(Constant { value, of: Type::unsigned(width) });
        }
    }
    None
}

/// The widths that a literal may take, narrowest first.
fn widths_from(least: Width, default: Width) -> Vec<Width> {
    let mut widths = vec![default, Width::I32, Width::I64, Width::MAX];
    widths.retain(|&width| width >= least);
    widths.sort_unstable();
    widths
}

/// The bytes of a character or a string, given with its quotes.
pub(super) fn unquote(text: &str) -> Option<Vec<u8>> {
    let mut rest = &text[1..text.len() - 1];
    let mut bytes = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (byte, length) = escaped(escape)?;
        bytes.push(byte);
        rest = &escape[length..];
    }
    bytes.extend(rest.bytes());
    Some(bytes)
}

/// The byte that the text after a backslash stands for, and the length of that text.
fn escaped(text: &str) -> Option<(u8, usize)> {
    let digits = |text: &str, radix: u32| text.chars().take_while(|digit| digit.is_digit(radix)).count();
    let byte = match *text.as_bytes().first()? {
        b'x' => {
            let end = 1 + digits(&text[1..], 16);
            return Some((u8::from_str_radix(&text[1..end], 16).ok()?, end));
        }
        b'0'..=b'7' => {
            let end = digits(text, 8).min(3);
            return Some((u8::from_str_radix(&text[..end], 8).ok()?, end));
        }
        b'a' => 0x07,
        b'b' => 0x08,
        b't' => b'\t',
        b'n' => b'\n',
        b'v' => 0x0b,
        b'f' => 0x0c,
        b'r' => b'\r',
        b'e' => 0x1b,
        itself @ (b'\\' | b'\'' | b'"' | b'?') => itself,
        _ => return None,
    };
    Some((byte, 1))
}

/// A wide character such as Ghidra's `L'\x80'`, without its `L`. Its value is its code, and has no sign to extend.
fn wide_character(text: &str) -> Option<Constant> {
    let inside = &text[1..text.len() - 1];
    let value = if let Some(digits) = inside.strip_prefix("\\x") {
        u32::from_str_radix(digits, 16).ok()?
    } else if let Ok(letter) = inside.parse::<char>() {
        letter.into()
    } else {
        let [byte] = unquote(text)?[..] else { return None };
        byte.into()
    };
    Some(Constant { value: value.into(), of: Type::INT })
}

/// A character literal, given with its quotes. Up to four characters are packed as GCC and clang pack them.
pub(super) fn character(text: &str, default: Width, language: Language) -> Option<Constant> {
    if let Some(quoted) = text.strip_prefix('L') {
        return wide_character(quoted);
    }
    if !text.is_ascii() {
        return None;
    }
    match unquote(text)?[..] {
        [byte] => {
            let char_type = Type::of_keywords(&["char"], language);
            let of = char_type.promoted(default);
            Some(Constant { value: of.width.wrap(char_type.width.signed(byte.into())), of })
        }
        ref bytes if (2..=4).contains(&bytes.len()) => {
            let value = bytes.iter().fold(0, |value, &byte| value << 8 | u128::from(byte));
            Some(Constant { value, of: Type::INT })
        }
        _ => None,
    }
}

/// The type that the name of a macro such as `UINT16_MAX` or `INT64_C` starts with.
pub(super) fn type_of_prefix(prefix: &str) -> Option<Type> {
    let keywords: &[&str] = match prefix {
        "CHAR" | "SCHAR" | "Byte" => &["char"],
        "UCHAR" => &["unsigned", "char"],
        "SHRT" | "Short" => &["short"],
        "USHRT" | "Character" => &["unsigned", "short"],
        "INT" | "Integer" => &["int"],
        "UINT" => &["unsigned"],
        "LONG" | "LLONG" | "LONG_LONG" | "Long" => &["long"],
        "ULONG" | "ULLONG" | "ULONG_LONG" => &["unsigned", "long"],
        _ if prefix.contains(char::is_lowercase) => return None,
        _ => return Type::named(&format!("{}_t", prefix.to_ascii_lowercase()), Language::C),
    };
    Some(Type::of_keywords(keywords, Language::C))
}

/// A macro of `<limits.h>` or `<stdint.h>`, GCC's name for it, or a constant such as Java's `Integer.MAX_VALUE`.
pub(super) fn limit(name: &str, default: Width) -> Option<Constant> {
    let name = name.strip_prefix("__").and_then(|inner| inner.strip_suffix("__")).unwrap_or(name);
    let (prefix, property) = name.split_once('.').or(name.rsplit_once('_'))?;
    let described = type_of_prefix(prefix)?;
    let of = described.promoted(default);
    match property {
        "MAX" | "MAX_VALUE" => Some(Constant { value: described.max(), of }),
        "MIN" | "MIN_VALUE" if described.is_signed => Some(Constant { value: !described.max() & of.width.mask(), of }),
        "BIT" | "WIDTH" => Some(Constant { value: described.width.value(), of: Type::INT }),
        "SIZE" if name.contains('.') => Some(Constant { value: described.width.value(), of: Type::INT }),
        "BYTES" if name.contains('.') => Some(Constant { value: described.bytes(), of: Type::INT }),
        _ => None,
    }
}

/// Whether a name that [`limit`] does not know is still surely a constant of the platform, and so is no input.
pub(super) fn is_platform_constant(name: &str) -> bool {
    const PREFIXES: [&str; 7] = ["WCHAR_M", "WINT_M", "SIG_ATOMIC_M", "RAND_MAX", "MB_LEN_MAX", "PATH_MAX", "WORD_BIT"];
    let is_predefined = name.starts_with("__") && name.ends_with("__");
    is_predefined
        || name.contains('.')
        || matches!(name, "NULL" | "EOF")
        || PREFIXES.iter().any(|known| name.starts_with(known))
}
