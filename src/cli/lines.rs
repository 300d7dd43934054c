//! A text file with one expression a line.

use super::args::Reading;
use super::paths;
use super::source::{Format, Source};
use crate::fix::{self, Edit};
use crate::ir::{Program, Width};
use crate::llvm;
use crate::optimize::{Item, Status};
use crate::solve::{Dialect, Optimizer};
use crate::syntax::expression::{Expression, Notation};
use crate::syntax::{Error, sexp};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

/// One expression of a file.
pub(super) struct Line {
    /// `line3` for the third line, unless it defines a function.
    pub name: String,
    pub span: Range<usize>,
    pub expression: Result<Expression, String>,
}

impl Line {
    /// A line that could not be read gives an item that has failed.
    pub fn optimize(&self, optimizer: &Optimizer, dialect: Dialect) -> Item {
        match &self.expression {
            Ok(Expression { snippet, .. }) => {
                optimizer.program(&self.name, &snippet.program, &snippet.assumed, dialect)
            }
            Err(message) => {
                Item { name: self.name.clone(), status: Status::Failed(message.clone()), ..Item::default() }
            }
        }
    }

    /// A program over the line's inputs, in its notation.
    pub fn write(&self, program: &Program, width: Width) -> String {
        self.expression.as_ref().map(|expression| expression.write(program, width)).unwrap_or_default()
    }
}

/// The span of the code on each line that has any. A comment starts at `#` or `//`.
fn code_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let is_character = |at: usize| line[..at].ends_with('\'') && line[at + 1..].starts_with('\'');
        let hash = line.match_indices('#').map(|(at, _)| at).find(|&at| !is_character(at));
        let code = &line[..hash.into_iter().chain(line.find("//")).min().unwrap_or(line.len())];
        if !code.trim().is_empty() {
            spans.push(start + code.len() - code.trim_start().len()..start + code.trim_end().len());
        }
        start += line.len();
    }
    spans
}

/// A `.txt` file does unless it holds LLVM text or snippets. A file whose name says nothing does if it starts with one.
pub(super) fn holds_expressions(path: &Path, source: &Source, reading: &Reading) -> bool {
    let extension = paths::extension(path);
    if source.origin.is_some() || matches!(extension.as_str(), "ll" | "bc" | "sexp" | "opt") {
        return false;
    }
    let Some(first) = code_spans(&source.text).into_iter().next() else { return extension == "txt" };
    let first = &source.text[first];
    if extension != "txt" {
        let is_infix = Expression::read(first, reading.width).is_ok_and(|read| read.notation == Notation::Infix);
        return is_infix
            && first.contains(['+', '-', '*', '&', '|', '^', '~', '<', '>', '('])
            && !first.starts_with(';');
    }
    let holds_snippets = source.format == Format::Snippets && sexp::read(&source.text, reading.width).is_ok();
    !holds_snippets && llvm::read(&source.text).is_err()
}

fn line(source: &Source, span: Range<usize>, number: usize, reading: &Reading) -> Line {
    let in_file = |error: Error| {
        let error = Error::at(span.start + error.span.start..span.start + error.span.end, error.message);
        error.render(&source.name, &source.text)
    };
    let expression = Expression::read(&source.text[span.clone()], reading.settings()).map_err(in_file);
    let function = expression.as_ref().ok().and_then(|read| read.snippet.name.clone());
    Line { name: function.unwrap_or_else(|| format!("line{number}")), span, expression }
}

/// Each line on its own. But a text whose statements make sense only together, as a function's do, is one expression.
pub(super) fn read(source: &Source, reading: &Reading) -> Vec<Line> {
    let text = &source.text;
    let breaks: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let numbered = |span: Range<usize>| {
        let number = 1 + breaks.partition_point(|&at| at < span.start);
        line(source, span, number, reading)
    };
    let lines: Vec<Line> = code_spans(text).into_par_iter().map(numbered).collect();
    let is_fragment = |line: &Line| line.expression.is_err() && text[line.span.clone()].ends_with([';', '{']);
    if lines.iter().any(is_fragment) {
        let whole = numbered(0..text.trim_end().len());
        if whole.expression.is_ok() {
            return vec![whole];
        }
    }
    lines
}

/// Says what was assumed of the lines, each thing once.
pub(super) fn show_notes(source: &Source, lines: &[Line]) {
    let expressions = lines.iter().filter_map(|line| line.expression.as_ref().ok());
    for assumption in expressions.flat_map(|expression| &expression.notes).collect::<BTreeSet<_>>() {
        note!("note: {}: {assumption}", source.name);
    }
}

/// The file's text, with the result of each line that improved in its place. There is an item for each line.
pub(super) fn with_results(source: &Source, lines: &[Line], items: &[Item], width: Width) -> String {
    let mut edits = Vec::new();
    for (line, item) in lines.iter().zip(items) {
        if let Some(win) = item.wins.first() {
            edits.push(Edit { span: line.span.clone(), text: line.write(&win.result, width) });
        }
    }
    fix::apply(&source.text, &edits)
}
