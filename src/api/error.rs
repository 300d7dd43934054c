//! What goes wrong.

use crate::lang::diagnostic::{Diagnostic, Location};

/// What an [`Error`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A text, a file or a term.
    Input,
    /// An option.
    Setting,
    /// A compiler or one of LLVM's tools, which is missing or has failed.
    Tool,
    /// A rule that is false, or that never applies.
    WrongRule,
    /// A rule that was not proved at any width.
    UnprovedRule,
}

/// Bad input or a bad option. Its text names the place and the cause.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{text}")]
pub struct Error {
    kind: ErrorKind,
    location: Option<Location>,
    text: String,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Where it is, if it is in a text.
    pub fn location(&self) -> Option<&Location> {
        self.location.as_ref()
    }

    pub(super) fn new(kind: ErrorKind, text: impl Into<String>) -> Error {
        Error { kind, location: None, text: text.into() }
    }

    pub(super) fn input(text: impl Into<String>) -> Error {
        Error::new(ErrorKind::Input, text)
    }

    pub(super) fn setting(text: impl Into<String>) -> Error {
        Error::new(ErrorKind::Setting, text)
    }

    pub(super) fn tool(text: impl Into<String>) -> Error {
        Error::new(ErrorKind::Tool, text)
    }

    /// Places the errors of a reader in `text`, which is all of `file`.
    pub(super) fn within(file: &str, text: &str) -> impl Fn(crate::lang::Error) -> Error {
        move |error| Error::of(Diagnostic::new(&error, file, text, 1))
    }

    pub(super) fn of(diagnostic: Diagnostic) -> Error {
        Error { kind: ErrorKind::Input, text: diagnostic.to_string(), location: Some(diagnostic.location) }
    }
}
