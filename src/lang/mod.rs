//! S-expressions, infix and Souper's format, in and out; C and Rust out. Knows nothing of egg or Z3.

pub(crate) mod diagnostic;
mod edit;
pub(crate) mod expression;
pub(crate) mod family;
pub(crate) mod forms;
pub(crate) mod infix;
pub(crate) mod lines;
pub(crate) mod llvm;
mod names;
pub(crate) mod sexp;
pub(crate) mod souper;
pub(crate) mod speculate;
pub(crate) mod template;
#[cfg(test)]
mod tests;
pub(crate) mod write;

pub(crate) use bitsat_core::text::{
    Error, LINE_ENDS, MAX_NESTING, Result, line_around, line_number, line_starts, suggestion,
};
pub(crate) use diagnostic::Render;
pub use edit::Edit;
pub(crate) use names::Names;

/// White space, or the byte-order mark that some editors put first.
pub(crate) fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{feff}'
}

/// A number as it is written, before it has a width.
pub(crate) struct Number {
    pub is_negative: bool,
    pub magnitude: u128,
}

/// Reads a decimal, `0x` or `0b` number, with an optional minus sign and underscores.
pub(crate) fn number(text: &str) -> Option<Number> {
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    if !unsigned.starts_with(|first: char| first.is_ascii_digit()) || unsigned.contains('+') {
        return None;
    }
    let digits = unsigned.replace('_', "").to_ascii_lowercase();
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", rest)) => (16, rest),
        Some(("0b", rest)) => (2, rest),
        _ => (10, digits.as_str()),
    };
    let magnitude = u128::from_str_radix(digits, radix).ok()?;
    let is_negative = text.starts_with('-') && magnitude != 0;
    Some(Number { is_negative, magnitude })
}
