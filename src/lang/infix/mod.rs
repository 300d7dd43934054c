//! C-style expressions and function bodies. `docs/expressions.md` says how they are read.
//!
//! Text goes through the lexer, the preprocessor and the parser to a tree, which is then run on symbolic inputs.

mod ast;
mod evaluate;
pub(crate) mod foreign;
mod java;
mod language;
mod lexer;
mod literal;
pub(crate) mod outline;
mod parse;
mod preprocess;
mod settings;
#[cfg(test)]
mod tests;
mod types;
mod write;

pub(crate) use settings::{Context, Reading, Settings};
pub use types::Language;
pub(crate) use types::Type;
pub(crate) use write::write;

use super::Result;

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
