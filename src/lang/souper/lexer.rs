//! The lines of Souper's format, split into words and attributes.

use crate::ir::Width;
use crate::lang::{Error, LINE_ENDS, Number, Result, is_blank, number};
use std::ops::Range;

/// Of the input that says from which predecessor a block was entered.
pub(super) const PREDECESSOR: Width = Width::of(16);

#[derive(Clone, Copy)]
pub(super) struct Word<'a> {
    pub text: &'a str,
    start: usize,
}

impl<'a> Word<'a> {
    pub fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error::at(self.span(), message)
    }

    /// The part before any `:iN`.
    pub fn untyped(self) -> Result<&'a str> {
        match self.text.split_once(':') {
            Some((_, "")) => Err(self.error("expected a type after the colon")),
            Some((text, _)) => Ok(text),
            None => Ok(self.text),
        }
    }

    pub fn stated_width(self) -> Result<Option<Width>> {
        let ending = &self.text[self.untyped()?.len()..];
        let Some(stated) = ending.strip_prefix(':') else { return Ok(None) };
        Width::parse(stated).map(Some).ok_or_else(|| self.error("a type is from i1 to i128"))
    }

    /// The number `text`, which is a part of this word.
    pub fn value(self, text: &str, width: Width) -> Result<u128> {
        let Number { is_negative, magnitude } = number(text).ok_or_else(|| self.error("expected a number"))?;
        width.fit(is_negative, magnitude).ok_or_else(|| self.error(format!("`{text}` does not fit in {width}")))
    }

    /// A count of predecessors, or a place among them.
    pub fn count(self) -> Result<u128> {
        self.value(self.untyped()?, PREDECESSOR)
    }

    /// For `(name=value)` or `(name)`, those.
    pub fn attribute(self) -> Result<(&'a str, &'a str)> {
        let inner = self.text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let inner = inner.ok_or_else(|| self.error("this `(` is never closed"))?;
        Ok(inner.split_once('=').unwrap_or((inner, "")))
    }

    /// Of a row of `0`, `1` and `x`, one for each bit from the top, the bits that have `digit`.
    pub fn bits_with(self, row: &str, digit: u8, width: Width) -> Result<u128> {
        if row.len() != width.bits() as usize || !row.bytes().all(|byte| b"01x".contains(&byte)) {
            return Err(self.error(format!("expected one of 0, 1 and x for each bit of {width}")));
        }
        Ok(row.bytes().fold(0, |bits, byte| bits << 1 | u128::from(byte == digit)))
    }
}

/// One line's words and attributes.
pub(super) struct Statement<'a> {
    pub words: Vec<Word<'a>>,
    pub attributes: Vec<Word<'a>>,
    pub span: Range<usize>,
}

impl<'a> Statement<'a> {
    /// Its first word.
    pub fn keyword(&self) -> &'a str {
        self.words.first().map_or("", |word| word.text)
    }
}

/// `None` for a line with only a comment. An attribute may hold commas and a bracket, as in `(range=[0,5))`.
fn statement(line: &str, line_start: usize) -> Option<Statement<'_>> {
    let code = line.split(';').next().unwrap_or_default();
    let mut words = Vec::new();
    let mut attributes = Vec::new();
    let mut rest = code.trim_start_matches(is_blank);
    while !rest.is_empty() {
        let is_attribute = rest.starts_with('(');
        let length = if is_attribute {
            rest[1..].find('(').map_or(rest.len(), |next| next + 1)
        } else if rest.starts_with('=') {
            1
        } else {
            rest.find(|letter: char| is_blank(letter) || ",=(".contains(letter)).unwrap_or(rest.len())
        };
        let word = Word { text: rest[..length].trim_end(), start: line_start + code.len() - rest.len() };
        if is_attribute {
            attributes.push(word);
        } else {
            words.push(word);
        }
        rest = rest[length..].trim_start_matches(|letter: char| is_blank(letter) || letter == ',');
    }
    let start = words.first().or(attributes.first())?.start;
    Some(Statement { words, attributes, span: start..line_start + line.trim_end().len() })
}

pub(super) fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    let mut line_start = 0;
    for line in text.split_inclusive(LINE_ENDS) {
        statements.extend(statement(line, line_start));
        line_start += line.len();
    }
    statements
}
