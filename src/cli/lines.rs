//! A text file with one expression a line.

use super::source::Source;
use crate::engine::solve::{Dialect, Optimizer};
use crate::ir::{Program, Width};
use crate::lang::Edit;
use crate::lang::Error;
use crate::lang::expression::{Expression, Notation};
use crate::lang::infix::{Settings, outline};
use crate::report::Place;
use crate::rewrite::{Item, Status};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::ops::Range;

/// One expression of a file.
pub(super) struct Line {
    /// `line3` for the third line, unless it defines a function.
    pub name: String,
    number: usize,
    span: Range<usize>,
    /// Whether it is all of the file, whose lines make sense only together.
    pub is_whole_file: bool,
    pub expression: Result<Expression, String>,
    settings: Settings,
}

impl Line {
    fn read(source: &Source, span: Range<usize>, number: usize, settings: Settings) -> Line {
        let in_file = |error: Error| {
            let error = Error::at(span.start + error.span.start..span.start + error.span.end, error.message);
            error.render(&source.name, &source.text)
        };
        let expression = Expression::read(&source.text[span.clone()], settings).map_err(in_file);
        let function = expression.as_ref().ok().and_then(|read| read.snippet.name.clone());
        let name = function.unwrap_or_else(|| format!("line{number}"));
        Line { name, number, span, is_whole_file: false, expression, settings }
    }

    fn whole_file(source: &Source, settings: Settings) -> Line {
        Line { is_whole_file: true, ..Line::read(source, 0..source.text.trim_end().len(), 1, settings) }
    }

    fn code<'a>(&self, source: &'a Source) -> &'a str {
        &source.text[self.span.clone()]
    }

    pub fn place(&self, source: &Source) -> Place {
        let start = source.text[..self.span.start].rfind('\n').map_or(0, |newline| newline + 1);
        Place { line: self.number as u32, ..Place::at(&source.name, &source.text[start..], self.span.start - start) }
    }

    /// A line that could not be read gives an item that has failed.
    pub fn optimize(&self, optimizer: &Optimizer, dialect: Dialect) -> Item {
        match &self.expression {
            Ok(expression) => optimizer.expression(&self.name, expression, self.settings, dialect),
            Err(message) => {
                Item { name: self.name.clone(), status: Status::Failed(message.clone()), ..Item::default() }
            }
        }
    }

    /// A program over the line's inputs, in its notation.
    pub fn write(&self, program: &Program, width: Width) -> String {
        self.expression.as_ref().map(|expression| expression.write(program, width)).unwrap_or_default()
    }

    /// The line's new code, which computes `program`.
    fn rewritten(&self, source: &Source, program: &Program, width: Width) -> String {
        let result = self.write(program, width);
        let is_infix = self.expression.as_ref().is_ok_and(|expression| expression.notation == Notation::Infix);
        if is_infix && !self.is_whole_file { outline::with_value(self.code(source), &result) } else { result }
    }
}

/// Whether some line is a statement that is only a part of a program: it cannot be read alone, as a declaration
/// cannot, or a later line uses what it assigns.
fn has_fragment(source: &Source, lines: &[Line]) -> bool {
    let mut assigned = FxHashSet::default();
    for line in lines {
        let code = line.code(source);
        let is_statement = code.ends_with([';', '{']);
        let is_fragment = match &line.expression {
            Ok(expression) => expression.snippet.program.inputs.iter().any(|input| assigned.contains(&*input.name)),
            Err(_) => is_statement,
        };
        if is_fragment {
            return true;
        }
        if is_statement {
            assigned.extend(outline::assigned_name(code));
        }
    }
    false
}

/// Each line on its own. But a text whose lines make sense only together, as a function's do, is one expression.
fn read_lines(source: &Source, settings: Settings) -> Vec<Line> {
    let text = &source.text;
    let spans = outline::code_spans(text);
    // One mistake in a function gets one error, and not one for each of its lines.
    if outline::has_block(spans.iter().map(|span| &text[span.clone()])) {
        return vec![Line::whole_file(source, settings)];
    }
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let read_line = |span: Range<usize>| {
        let number = 1 + breaks.partition_point(|&at| at < span.start);
        Line::read(source, span, number, settings)
    };
    let lines: Vec<Line> = spans.into_par_iter().map(read_line).collect();

    let has_macro = text.lines().any(|line| line.trim_start().starts_with("#define"));
    if has_macro || has_fragment(source, &lines) {
        let whole = Line::whole_file(source, settings);
        if whole.expression.is_ok() {
            return vec![whole];
        }
    }
    if has_macro {
        note!("note: {}: each line is read on its own, so `#define` is only a comment", source.name);
    }
    lines
}

/// The expressions of a file. Says what was assumed of them, each thing once.
pub(super) fn read(source: &Source, settings: Settings) -> Vec<Line> {
    let lines = read_lines(source, settings);
    let expressions = lines.iter().filter_map(|line| line.expression.as_ref().ok());
    for assumption in expressions.flat_map(|expression| &expression.notes).collect::<BTreeSet<_>>() {
        note!("note: {}: {assumption}", source.name);
    }
    lines
}

/// The file's text, with the result of each line that improved in its place. There is an item for each line.
pub(super) fn with_results(source: &Source, lines: &[Line], items: &[Item], width: Width) -> String {
    let mut edits = Vec::new();
    for (line, item) in lines.iter().zip(items) {
        if let Some(win) = item.wins.first() {
            edits.push(Edit { span: line.span.clone(), text: line.rewritten(source, &win.result, width) });
        }
    }
    Edit::apply(&source.text, &edits)
}
