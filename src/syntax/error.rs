//! Errors that point into a text.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Error {
    /// Byte offsets in the text that was read.
    pub span: Range<usize>,
    pub message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn at(span: Range<usize>, message: impl Into<String>) -> Error {
        Error { span, message: message.into() }
    }

    pub fn too_deep(span: Range<usize>) -> Error {
        Error::at(span, format!("nested more than {} deep", super::MAX_NESTING))
    }

    /// The error with its place, and the line that holds it.
    pub fn render(&self, file: &str, text: &str) -> String {
        /// Characters shown on each side of the place.
        const CONTEXT: usize = 60;
        let (before, after) = text.split_at_checked(self.span.start).unwrap_or((text, ""));
        let line = before.matches('\n').count() + 1;
        let before: Vec<char> =
            before.rsplit('\n').next().unwrap_or("").trim_start_matches('\u{feff}').chars().collect();
        let after = after.lines().next().unwrap_or("");
        let marked = after.char_indices().take_while(|&(at, _)| at < self.span.len()).count().clamp(1, CONTEXT);
        let lead = &before[before.len().saturating_sub(CONTEXT)..];
        let shown = lead.iter().copied().chain(after.chars().take(CONTEXT));
        let shown: String = shown.map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
        let (column, indent, carets) = (before.len() + 1, " ".repeat(lead.len()), "^".repeat(marked));
        format!("{file}:{line}:{column}: {}\n  | {shown}\n  | {indent}{carets}", self.message)
    }
}

/// A clause that offers the nearest of `known` names, or nothing if none is near.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let near = known.into_iter().filter(|known| known.len().abs_diff(name.len()) <= 3 && known.len() <= 64);
    let nearest = near.map(|known| (strsim::damerau_levenshtein(name, known), known)).min();
    match nearest {
        Some((distance, known)) if distance <= name.len().div_ceil(3) && distance < name.len() => {
            format!("; did you mean `{known}`?")
        }
        _ => String::new(),
    }
}
