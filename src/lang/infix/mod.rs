//! C-style expressions and function bodies. `docs/expressions.md` says how they are read.
//!
//! Text goes through the lexer, the preprocessor and the parser to a tree, which is then run on symbolic inputs.

mod ast;
mod evaluate;
mod java;
mod language;
mod lexer;
mod literal;
pub(crate) mod outline;
mod parse;
mod preprocess;
#[cfg(test)]
mod tests;
mod types;
mod write;

pub use language::Language;
pub(crate) use types::Type;
pub(crate) use write::write;

use super::Result;
use super::sexp::Snippet;
use crate::ir::{Program, Width};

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

pub(crate) fn read(text: &str, settings: Settings, context: &Context) -> Result<Reading> {
    let mut tokens = preprocess::expand(&lexer::tokens(text)?)?;
    let guess = language::guess(&tokens);
    let language = settings.language.unwrap_or(guess.language);
    if language == Language::Java {
        tokens = java::members(&tokens);
    }
    let unit = parse::unit(tokens, language, context)?;
    let mut reading = evaluate::unit(&unit, settings, language, context)?;
    reading.snippet.span = 0..text.len();
    if settings.language.is_none() {
        reading.notes.extend(guess.note);
    }
    Ok(reading)
}
