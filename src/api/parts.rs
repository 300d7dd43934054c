//! The terms of a source that is not LLVM text: its expressions, snippets or replacements.

use super::term::Term;
use super::{Error, Event, Format, Optimizer, Source};
use crate::engine::solve::{Dialect, Region, Solver};
use crate::ir::Width;
use crate::lang::diagnostic::Diagnostic;
use crate::lang::expression::{Expression, Notation};
use crate::lang::infix::{self, outline};
use crate::lang::sexp::{self, Snippet};
use crate::lang::souper::{self, Replacement};
use crate::lang::{self, Edit, lines};
use crate::rewrite::term::Origin;
use crate::rewrite::{Item, Status, holes};
use std::collections::BTreeSet;
use std::ops::Range;

pub(crate) enum Code {
    Expression(Expression),
    Snippet(Snippet),
    Replacement(Replacement),
}

pub(crate) struct Part {
    /// Its own, or else one for its place, such as `line3`.
    pub name: String,
    pub span: Range<usize>,
    /// If it is one line of many, the number of that.
    pub line: Option<usize>,
    /// Only such a line, or a replacement, may be unreadable on its own.
    pub code: Result<Code, Error>,
}

impl Code {
    pub(super) fn into_snippet(self) -> Snippet {
        match self {
            Code::Expression(expression) => expression.snippet,
            Code::Snippet(snippet) => snippet,
            Code::Replacement(replacement) => replacement.into_snippet(),
        }
    }
}

impl Part {
    /// What becomes of it, and if it improves, the edit to its source.
    pub(super) fn optimize(
        &self,
        source: &Source,
        solver: &Solver,
        reading: infix::Settings,
        dialect: Dialect,
    ) -> (Item, Option<Edit>) {
        let (name, old) = (&self.name, &source.text[self.span.clone()]);
        let newline = || ["\r\n", "\r"].into_iter().find(|end| source.text.contains(end)).unwrap_or("\n");
        let alone = |snippet: &Snippet, origin| {
            solver.term(name, &Region::of(snippet.program.clone(), dialect.target), &snippet.assumed, origin, dialect)
        };
        let (item, new) = match &self.code {
            Err(error) => (Item::with_status(name, Status::Failed(error.to_string())), None),
            Ok(Code::Expression(expression)) => {
                let (item, mut lines) = alone(&expression.snippet, Origin::Expression(expression, reading));
                let keeps_lead_in = expression.notation == Notation::Infix && self.line.is_some();
                (item, lines.pop().map(|new| if keeps_lead_in { outline::with_value(old, &new) } else { new }))
            }
            Ok(Code::Snippet(snippet)) => {
                let (item, _) = alone(snippet, Origin::Term);
                let write = |result| sexp::write(snippet.name.as_deref(), result, &snippet.assumed, reading.width);
                let new = item.wins.first().map(|win| write(&win.result).replace('\n', newline()));
                (item, new)
            }
            Ok(Code::Replacement(question @ Replacement { target: Some(_), .. })) => {
                solver.completed(name, question, old, dialect)
            }
            Ok(Code::Replacement(question)) => {
                let (item, lines) = solver.replacement(name, question, old, dialect);
                let new = item.is_improved().then(|| [old, &lines.join(newline())].join(newline()));
                (item, new)
            }
        };
        (item, new.map(|text| Edit { span: self.span.clone(), text }))
    }

    /// The name of a hole, if it is an expression that has one.
    pub(super) fn hole(&self) -> Option<&str> {
        let Ok(Code::Expression(expression)) = &self.code else { return None };
        expression.snippet.program.inputs.iter().map(|input| &*input.name).find(|name| holes::is_hole(name))
    }

    /// A program over its inputs, in its notation. `None` for Souper's, which cannot say every program.
    pub fn write(&self, program: &crate::ir::Program, width: Width) -> Option<String> {
        match self.code.as_ref().ok()? {
            Code::Expression(expression) => Some(expression.write(program, width)),
            Code::Snippet(_) => Some(sexp::write(None, program, &program.assumptions(), width)),
            Code::Replacement(_) => None,
        }
    }
}

fn part_of_line(source: &Source, lines::Line { number, span, expression }: lines::Line) -> Part {
    let in_file = |error: lang::Error| {
        let start = lang::line_around(&source.text, span.start).start;
        let indent = span.start - start;
        let error = lang::Error::at(indent + error.span.start..indent + error.span.end, error.message);
        Error::of(Diagnostic::new(&error, &source.name, &source.text[start..], number.unwrap_or(1)))
    };
    let function = expression.as_ref().ok().and_then(|read| read.snippet.name.clone());
    let name = function.unwrap_or_else(|| format!("line{}", number.unwrap_or(1)));
    Part { name, line: number, code: expression.map(Code::Expression).map_err(in_file), span }
}

impl Optimizer {
    /// Reads one expression, in C-style infix or as an s-expression.
    pub fn parse(&self, text: &str) -> Result<Term, Error> {
        self.install(|| Ok(Term(self.expression(&Source::expression(text, &[]))?.snippet)))
    }

    /// A source that is one expression.
    pub(super) fn expression(&self, source: &Source) -> Result<Expression, Error> {
        let mut expression =
            Expression::read(&source.text, self.reading()).map_err(Error::within(&source.name, &source.text))?;
        for condition in source.assumptions.iter().flatten() {
            expression.assume(condition, self.reading()).map_err(Error::within("<assumption>", condition))?;
        }
        expression.notes.drain(..).for_each(|note| self.tell(Event::Note(&note)));
        Ok(expression)
    }

    /// Says what was assumed of the lines, each thing once.
    fn lines(&self, source: &Source) -> Result<Vec<Part>, Error> {
        let lines = lines::read(&source.text, self.reading());
        let expressions = lines.iter().filter_map(|line| line.expression.as_ref().ok());
        let mut notes: BTreeSet<&str> = expressions.flat_map(|it| &it.notes).map(String::as_str).collect();
        if lines::has_macro(&source.text) && lines.iter().all(|line| line.number.is_some()) {
            notes.insert("each line is read on its own, so `#define` is only a comment");
        }
        notes.iter().for_each(|note| self.tell(Event::Note(&format!("{}: {note}", source.name))));
        let parts: Vec<Part> = lines.into_iter().map(|line| part_of_line(source, line)).collect();
        match &parts[..] {
            [Part { line: None, code: Err(error), .. }] => Err(error.clone()),
            _ => Ok(parts),
        }
    }

    pub(super) fn parts(&self, source: &Source) -> Result<Vec<Part>, Error> {
        let (text, placed) = (&source.text, Error::within(&source.name, &source.text));
        let part = |name: String, span: Range<usize>, code| Part { name, span, line: None, code: Ok(code) };
        Ok(match source.format {
            Format::Llvm => Vec::new(),
            Format::Expressions if source.assumptions.is_none() => self.lines(source)?,
            Format::Expressions => {
                let expression = self.expression(source)?;
                let name = expression.snippet.name.clone().unwrap_or("f".into());
                vec![part(name, 0..text.len(), Code::Expression(expression))]
            }
            Format::Snippets => {
                let snippets = sexp::read(text, self.width).map_err(placed)?.into_iter().zip(1..);
                let name = |snippet: &Snippet, number| snippet.name.clone().unwrap_or(format!("term{number}"));
                snippets.map(|(it, number)| part(name(&it, number), it.span.clone(), Code::Snippet(it))).collect()
            }
            Format::Souper => {
                let part = |((span, read), number): ((_, lang::Result<Replacement>), usize)| {
                    let code = read.map(Code::Replacement).map_err(&placed);
                    Part { name: format!("replacement{number}"), span, line: None, code }
                };
                souper::read(text).into_iter().zip(1..).map(part).collect()
            }
        })
    }
}
