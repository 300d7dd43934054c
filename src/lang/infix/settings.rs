//! What goes into reading a text, and what comes out.

use super::types::{Language, Type};
use crate::ir::{Program, Width};
use crate::lang::sexp::Snippet;

/// Says whether it has proved that a program's result is false wherever the program is defined.
pub(crate) type NeverTrue = fn(&Program) -> bool;

/// How to read a text.
#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// The width of whatever the text leaves unstated.
    pub width: Width,
    /// `None` to tell it from the text.
    pub language: Option<Language>,
    /// Decides that a loop has ended, where that depends on the inputs.
    pub never_true: NeverTrue,
}

impl From<Width> for Settings {
    /// Without a prover, so only loops that count are read.
    fn from(width: Width) -> Settings {
        Settings { width, language: None, never_true: |_| false }
    }
}

/// The names that a text may use without declaring them.
#[derive(Clone, Default)]
pub(crate) struct Context {
    pub inputs: Vec<(String, Type)>,
    /// Whether any other name is an error, and not a new input.
    pub is_closed: bool,
}

impl Context {
    pub fn type_of(&self, name: &str) -> Option<Type> {
        self.inputs.iter().find(|(known, _)| known == name).map(|&(_, of)| of)
    }
}

/// What a text means.
pub(crate) struct Reading {
    pub snippet: Snippet,
    pub input_types: Vec<Type>,
    pub result_type: Type,
    /// What was assumed where the text could mean two things, each as a sentence.
    pub notes: Vec<String>,
}
