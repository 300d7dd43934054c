//! Places in a text, and errors that point at them.

use std::ops::Range;

/// The deepest nesting of brackets or operators that a reader accepts.
pub const MAX_NESTING: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Byte offsets in the text that was read.
    pub span: Range<usize>,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn at(span: Range<usize>, message: impl Into<String>) -> Error {
        Error { span, message: message.into() }
    }

    pub fn too_deep(span: Range<usize>) -> Error {
        Error::at(span, format!("nested more than {} deep", MAX_NESTING))
    }
}

/// A clause that offers the nearest of `known` names, or nothing if none is near.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    /// Comparing two names takes time in the product of their lengths.
    const LONGEST_NAME: usize = 64;
    let candidates =
        known.into_iter().filter(|known| known.len().abs_diff(name.len()) <= 3 && known.len() <= LONGEST_NAME);
    let nearest = candidates.map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
    match nearest {
        Some((distance, known)) if distance <= name.len().div_ceil(3) && distance < name.len() => {
            format!("; did you mean `{known}`?")
        }
        _ => String::new(),
    }
}

/// A line ends with either of these, or with CR and then LF.
pub const LINE_ENDS: [char; 2] = ['\n', '\r'];

/// Where each line but the first starts.
pub fn line_starts(text: &str) -> impl Iterator<Item = usize> {
    text.match_indices(LINE_ENDS).filter(|&(at, _)| !text[at..].starts_with("\r\n")).map(|(at, _)| at + 1)
}

/// The number of the line that holds a byte, from 1.
pub fn line_number(text: &str, offset: usize) -> usize {
    1 + line_starts(text).take_while(|&start| start <= offset).count()
}

/// The span of the line that holds a byte, without its end.
pub fn line_around(text: &str, offset: usize) -> Range<usize> {
    let start = text[..offset].rfind(LINE_ENDS).map_or(0, |end| end + 1);
    start..text[offset..].find(LINE_ENDS).map_or(text.len(), |length| offset + length)
}
