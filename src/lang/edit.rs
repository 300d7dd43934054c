//! Edits to a text.

use std::ops::Range;

/// New text for a span of a text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    /// In bytes.
    pub span: Range<usize>,
    /// What takes its place.
    pub text: String,
}

impl Edit {
    pub(crate) fn remove(span: Range<usize>) -> Edit {
        Edit { span, text: String::new() }
    }

    /// The edits must not overlap.
    pub(crate) fn apply_to_bytes<'e>(bytes: &[u8], edits: impl IntoIterator<Item = &'e Edit>) -> Vec<u8> {
        let mut edits: Vec<&Edit> = edits.into_iter().collect();
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        let mut result = Vec::new();
        let mut copied = 0;
        for edit in edits {
            result.extend([&bytes[copied..edit.span.start], edit.text.as_bytes()].concat());
            copied = edit.span.end;
        }
        result.extend(&bytes[copied..]);
        result
    }

    pub(crate) fn apply(text: &str, edits: &[Edit]) -> String {
        String::from_utf8(Edit::apply_to_bytes(text.as_bytes(), edits)).expect("no span splits a character")
    }
}
