//! Showing a place in a text.

use super::{Error, LINE_ENDS, line_starts};
use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use std::fmt;
use std::ops::Range;

/// Bytes shown on each side of a place. A longer line was written by a program.
const CONTEXT: usize = 400;

/// A place in a file. Lines and columns count from 1, and columns in characters.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// As it was given.
    pub file: String,
    /// The number of the line.
    pub line: usize,
    /// The number of the character in that line.
    pub column: usize,
}

/// An error, with its place and the line that holds it.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub location: Location,
    message: String,
    excerpt: String,
}

/// Text from an input, without the characters that a terminal would act on.
pub(crate) fn inert(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// A line under its number, and carets under some of its bytes.
pub(crate) fn excerpt(number: usize, line: &str, span: Range<usize>) -> String {
    let marked = Snippet::source(line).line_start(number).annotation(AnnotationKind::Primary.span(span));
    let text = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(marked)]);
    // The first line is an empty margin.
    text.lines().skip(1).collect::<Vec<_>>().join("\n")
}

impl Diagnostic {
    /// `text` is the file from the start of the line with the number `first_line`.
    pub fn new(error: &Error, file: &str, text: &str, first_line: usize) -> Diagnostic {
        let (before, after) = text.split_at_checked(error.span.start).unwrap_or((text, ""));
        let line = first_line + line_starts(before).count();
        let left = before.rsplit(LINE_ENDS).next().unwrap_or_default().trim_start_matches('\u{feff}');
        let location = Location { file: file.to_owned(), line, column: left.chars().count() + 1 };

        let right = after.split(LINE_ENDS).next().unwrap_or_default();
        let start = (left.len().saturating_sub(CONTEXT)..).find(|&at| left.is_char_boundary(at)).unwrap_or(0);
        let [left, right] = [&left[start..], &right[..boundary(right, CONTEXT)]].map(blanked);
        let span = left.len()..left.len() + boundary(&right, error.span.len());
        Diagnostic { location, message: error.message.clone(), excerpt: excerpt(line, &(left + &right), span) }
    }
}

/// The length of the longest start of `text` that has at most so many bytes.
fn boundary(text: &str, most: usize) -> usize {
    (0..=most.min(text.len())).rfind(|&at| text.is_char_boundary(at)).unwrap_or(0)
}

fn blanked(text: &str) -> String {
    text.replace(char::is_control, " ")
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Location { file, line, column } = &self.location;
        write!(f, "{}:{line}:{column}: {}\n{}", inert(file), self.message, self.excerpt)
    }
}

pub(crate) trait Render {
    /// The error as people are shown it. `text` is all of `file`.
    fn render(&self, file: &str, text: &str) -> String;
}

impl Render for Error {
    fn render(&self, file: &str, text: &str) -> String {
        Diagnostic::new(self, file, text, 1).to_string()
    }
}
