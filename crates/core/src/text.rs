//! Errors that point into a text.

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

    /// The error with its place, and the line that holds it.
    pub fn render(&self, file: &str, text: &str) -> String {
        /// Characters shown on each side of the place.
        const CONTEXT: usize = 60;
        let (before, after) = text.split_at_checked(self.span.start).unwrap_or((text, ""));
        let line = before.matches('\n').count() + 1;
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let left: Vec<char> = before[line_start..].trim_start_matches('\u{feff}').chars().collect();
        let right = after.lines().next().unwrap_or("");
        let column = left.len() + 1;

        let shown_left = &left[left.len().saturating_sub(CONTEXT)..];
        let excerpt: String = shown_left.iter().copied().chain(right.chars().take(CONTEXT)).collect();
        let excerpt = excerpt.replace(char::is_control, " ");
        let marked = right.char_indices().take_while(|&(offset, _)| offset < self.span.len()).count();
        let indent = " ".repeat(shown_left.len());
        let carets = "^".repeat(marked.clamp(1, CONTEXT));
        format!("{file}:{line}:{column}: {}\n  | {excerpt}\n  | {indent}{carets}", self.message)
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

/// The bytes of the file `name` as text.
pub fn decode(bytes: Vec<u8>, name: &str) -> std::result::Result<String, String> {
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
        format!("{name}:{line}: this is not UTF-8 text")
    })
}
