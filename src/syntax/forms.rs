//! S-expressions with places.
//!
//! `symbolic_expressions` has no comments, spans or depth limit, so a scanner finds the forms and hands it one clean
//! form at a time. The tree that comes back is paired with the scanner's spans.

use super::{Error, MAX_NESTING, Result};
use std::fmt;
use std::ops::Range;
use symbolic_expressions::{Sexp, parser};

#[derive(Clone, Debug)]
pub(crate) struct Form {
    pub span: Range<usize>,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub(crate) enum Shape {
    Atom(String),
    List(Vec<Form>),
}

impl Form {
    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.span.clone(), message)
    }

    pub fn atom(&self) -> Option<&str> {
        match &self.shape {
            Shape::Atom(text) => Some(text),
            Shape::List(_) => None,
        }
    }

    pub fn list(&self) -> Option<&[Form]> {
        match &self.shape {
            Shape::Atom(_) => None,
            Shape::List(items) => Some(items),
        }
    }

    /// A list's first atom, and the rest.
    pub fn call(&self) -> Option<(&str, &[Form])> {
        let (head, rest) = self.list()?.split_first()?;
        Some((head.atom()?, rest))
    }

    pub fn name(&self) -> Result<&str> {
        self.atom().ok_or_else(|| self.error("expected a name"))
    }

    pub fn count(&self) -> Result<u32> {
        self.atom().and_then(|text| text.parse().ok()).ok_or_else(|| self.error("expected a whole number"))
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Atom(text) => f.write_str(text),
            Shape::List(items) => write!(f, "({})", items.iter().map(Form::to_string).collect::<Vec<_>>().join(" ")),
        }
    }
}

fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || letter == '\u{feff}'
}

/// `text` as one atom: whatever would end it becomes an underscore.
pub(crate) fn as_atom(text: &str) -> String {
    text.replace(|letter: char| is_blank(letter) || letter.is_control() || "();\"".contains(letter), "_")
}

fn attach(sexp: Sexp, spans: &mut impl Iterator<Item = Range<usize>>) -> Form {
    let span = spans.next().unwrap_or_default();
    let shape = match sexp {
        Sexp::String(text) => Shape::Atom(text),
        Sexp::List(items) => Shape::List(items.into_iter().map(|item| attach(item, spans)).collect()),
        Sexp::Empty => Shape::List(Vec::new()),
    };
    Form { span, shape }
}

/// Every top-level form of a text.
pub(crate) fn read(text: &str) -> Result<Vec<Form>> {
    let (mut forms, mut clean) = (Vec::new(), String::new());
    // The spans of the current form's parts in reading order, and which of them are lists still open.
    let (mut spans, mut open): (Vec<Range<usize>>, Vec<usize>) = (Vec::new(), Vec::new());
    let mut at = 0;
    while let Some(first) = text[at..].chars().next() {
        let until = |end: &dyn Fn(char) -> bool| text[at..].find(end).map_or(text.len(), |length| at + length);
        let end = match first {
            ';' => until(&|letter| letter == '\n' || letter == '\r'),
            '"' => return Err(Error::at(at..at + 1, "quotes have no meaning here")),
            _ if is_blank(first) || "()".contains(first) => at + first.len_utf8(),
            _ => until(&|letter| is_blank(letter) || "();\"".contains(letter)),
        };
        let span = std::mem::replace(&mut at, end)..end;
        match first {
            _ if first == ';' || is_blank(first) => continue,
            ')' => spans[open.pop().ok_or_else(|| Error::at(span.clone(), "this `)` closes nothing"))?].end = end,
            '(' if open.len() == MAX_NESTING => return Err(Error::too_deep(span)),
            _ => {
                open.extend((first == '(').then_some(spans.len()));
                spans.push(span.clone());
            }
        }
        clean.extend([&text[span.clone()], " "]);
        if open.is_empty() {
            let sexp = parser::parse_str(&clean).map_err(|error| Error::at(span, format!("{error:?}")))?;
            forms.push(attach(sexp, &mut spans.drain(..)));
            clean.clear();
        }
    }
    match open.last() {
        Some(&list) => Err(Error::at(spans[list].clone(), "this `(` is never closed")),
        None => Ok(forms),
    }
}
