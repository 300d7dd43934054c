//! Constant globals that are arrays of integers.

use super::lexer::{Token, bracketed, by_commas};
use crate::ir::{Table, Width};
use crate::syntax::number;

/// Loads from a larger global are opaque: each entry is a case in a proof.
const MAX_BYTES: usize = 4096;

/// An integer type or nested arrays of one, as its size in bytes and then the size of each level of element.
pub(super) fn sizes(tokens: &[Token]) -> Option<Vec<u64>> {
    if let [only] = tokens {
        return Width::parse(only.text)
            .filter(|width| matches!(width.bits(), 8 | 16 | 32 | 64))
            .map(|width| vec![u64::from(width.bits() / 8)]);
    }
    let ([length, by, element @ ..], []) = bracketed(tokens).filter(|_| tokens[0].text == "[")? else { return None };
    let mut sizes = sizes(element).filter(|_| by.text == "x")?;
    sizes.insert(0, sizes[0].checked_mul(length.text.parse().ok()?)?);
    Some(sizes)
}

/// Appends the bytes of a type followed by its value.
fn append(tokens: &[Token], bytes: &mut Vec<u8>) -> Option<()> {
    let value = bracketed(tokens).map_or(tokens.get(1..), |(_, rest)| Some(rest))?;
    let size =
        || usize::try_from(sizes(&tokens[..tokens.len() - value.len()])?[0]).ok().filter(|&size| size <= MAX_BYTES);
    match value.first()?.text {
        "zeroinitializer" => bytes.resize(bytes.len() + size()?, 0),
        "[" => by_commas(bracketed(value)?.0).try_for_each(|element| append(element, bytes))?,
        // A packed structure has no padding. Clang writes an array with trailing zeros as one.
        "<" => by_commas(bracketed(bracketed(value)?.0)?.0).try_for_each(|field| append(field, bytes))?,
        text if text.starts_with("c\"") => {
            let mut rest = text.as_bytes().get(2..text.len() - 1)?;
            while let Some(&first) = rest.first() {
                let (byte, length) = match rest {
                    [b'\\', b'\\', ..] => (b'\\', 2),
                    [b'\\', ..] => (u8::from_str_radix(std::str::from_utf8(rest.get(1..3)?).ok()?, 16).ok()?, 3),
                    _ => (first, 1),
                };
                bytes.push(byte);
                rest = &rest[length..];
            }
        }
        text => {
            let (negative, magnitude) = number(text)?;
            bytes.extend((if negative { magnitude.wrapping_neg() } else { magnitude }).to_le_bytes().get(..size()?)?);
        }
    }
    (bytes.len() <= MAX_BYTES).then_some(())
}

/// The little-endian bytes of `@name = ... constant TYPE VALUE`, if no other module can replace it.
pub(super) fn bytes(statement: &[Token]) -> Option<Vec<u8>> {
    const HARMLESS: [&str; 11] = [
        "private",
        "internal",
        "linkonce_odr",
        "weak_odr",
        "available_externally",
        "dso_local",
        "hidden",
        "protected",
        "default",
        "unnamed_addr",
        "local_unnamed_addr",
    ];
    let first = by_commas(statement).next()?.get(2..)?;
    let keyword =
        first.iter().position(|token| !HARMLESS.contains(&token.text)).filter(|&at| first[at].text == "constant")?;
    let mut bytes = Vec::new();
    append(&first[keyword + 1..], &mut bytes).map(|()| bytes)
}

/// A global's bytes as elements of `width`.
pub(super) fn view(name: &str, bytes: &[u8], width: Width) -> Table {
    let element = |chunk: &[u8]| chunk.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte));
    Table { name: name.to_owned(), width, values: bytes.chunks_exact(width.bits() as usize / 8).map(element).collect() }
}
