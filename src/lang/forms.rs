//! S-expressions with places.
//!
//! `symbolic_expressions` has no comments, spans or depth limit, so a scanner finds the forms and hands it one clean
//! form at a time. The tree that comes back is paired with the scanner's spans.

use super::{Error, LINE_ENDS, MAX_NESTING, Result};
use crate::ir::Width;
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

    /// Refuses a form that substitution has made too deep or too large.
    pub fn check_size(&self) -> Result<()> {
        const MAX_PARTS: usize = 4_000;
        let (mut pending, mut parts) = (vec![(self, 0)], 0);
        while let Some((form, depth)) = pending.pop() {
            parts += form.atom().map_or(1, |atom| atom.len().div_ceil(8));
            if depth > MAX_NESTING || parts > MAX_PARTS {
                return Err(self.error("this form is too large once its choices are filled in"));
            }
            pending.extend(form.list().unwrap_or_default().iter().map(|item| (item, depth + 1)));
        }
        Ok(())
    }

    pub fn count(&self) -> Result<u32> {
        self.atom().and_then(|text| text.parse().ok()).ok_or_else(|| self.error("expected a whole number"))
    }

    /// The bits of a number that fits in `width`, signed or unsigned.
    pub fn number(&self, width: Width) -> Option<u128> {
        let number = super::number(self.atom()?)?;
        width.fit(number.is_negative, number.magnitude)
    }
}

impl fmt::Display for Form {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.shape {
            Shape::Atom(text) => f.write_str(text),
            Shape::List(items) => {
                let items: Vec<String> = items.iter().map(Form::to_string).collect();
                write!(f, "({})", items.join(" "))
            }
        }
    }
}

fn ends_atom(letter: char) -> bool {
    super::is_blank(letter) || matches!(letter, '(' | ')' | ';' | '"')
}

/// `text` as one atom: whatever would end it becomes an underscore.
pub(crate) fn as_atom(text: &str) -> String {
    text.replace(|letter: char| ends_atom(letter) || letter.is_control(), "_")
}

/// The span of the next bracket or atom, from `start` on.
fn next_token(text: &str, mut start: usize) -> Result<Option<Range<usize>>> {
    loop {
        let rest = &text[start..];
        match rest.chars().next() {
            None => return Ok(None),
            Some(';') => start += rest.find(LINE_ENDS).unwrap_or(rest.len()),
            Some('"') => return Err(Error::at(start..start + 1, "quotes have no meaning here")),
            Some('(' | ')') => return Ok(Some(start..start + 1)),
            Some(blank) if super::is_blank(blank) => start += blank.len_utf8(),
            Some(_) => return Ok(Some(start..start + rest.find(ends_atom).unwrap_or(rest.len()))),
        }
    }
}

/// A top-level form, as far as it has been scanned.
#[derive(Default)]
struct Scanned {
    /// Its tokens, each with one space after it.
    clean: String,
    /// The spans of its lists and atoms, in reading order.
    spans: Vec<Range<usize>>,
    /// The places in `spans` of the lists that are still open.
    open: Vec<usize>,
}

impl Scanned {
    fn push(&mut self, token: &str, span: Range<usize>) -> Result<()> {
        match token {
            "(" if self.open.len() == MAX_NESTING => return Err(Error::too_deep(span)),
            "(" => {
                self.open.push(self.spans.len());
                self.spans.push(span);
            }
            ")" => {
                let Some(list) = self.open.pop() else { return Err(Error::at(span, "this `)` closes nothing")) };
                self.spans[list].end = span.end;
            }
            _ => self.spans.push(span),
        }
        self.clean.push_str(token);
        self.clean.push(' ');
        Ok(())
    }

    fn parse(self) -> Result<Form> {
        match parser::parse_str(&self.clean) {
            Ok(sexp) => Ok(attach_spans(sexp, &mut self.spans.into_iter())),
            Err(error) => Err(Error::at(self.spans[0].clone(), format!("{error:?}"))),
        }
    }
}

fn attach_spans(sexp: Sexp, spans: &mut impl Iterator<Item = Range<usize>>) -> Form {
    let span = spans.next().unwrap_or_default();
    let shape = match sexp {
        Sexp::String(text) => Shape::Atom(text),
        Sexp::List(items) => Shape::List(items.into_iter().map(|item| attach_spans(item, spans)).collect()),
        Sexp::Empty => Shape::List(Vec::new()),
    };
    Form { span, shape }
}

/// Every top-level form of a text.
pub(crate) fn read(text: &str) -> Result<Vec<Form>> {
    let mut forms = Vec::new();
    let mut current = Scanned::default();
    let mut position = 0;
    while let Some(span) = next_token(text, position)? {
        position = span.end;
        current.push(&text[span.clone()], span)?;
        if current.open.is_empty() {
            forms.push(std::mem::take(&mut current).parse()?);
        }
    }
    if let Some(&list) = current.open.last() {
        return Err(Error::at(current.spans[list].clone(), "this `(` is never closed"));
    }
    Ok(forms)
}
