//! A text with one expression a line.

use super::expression::Expression;
use super::infix::{Settings, outline};
use super::{LINE_ENDS, Result, line_starts};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::ops::Range;

pub(crate) struct Line {
    /// `None` if it is all of the text, whose lines make sense only together.
    pub number: Option<usize>,
    pub span: Range<usize>,
    /// An error's span is within the line's.
    pub expression: Result<Expression>,
}

/// Whether some line is a statement that is only a part of a program: it cannot be read alone, as a declaration
/// cannot, or a later line uses what it assigns.
fn has_fragment(text: &str, lines: &[Line]) -> bool {
    let mut assigned = FxHashSet::default();
    for line in lines {
        let code = &text[line.span.clone()];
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

pub(crate) fn has_macro(text: &str) -> bool {
    text.split(LINE_ENDS).any(|line| line.trim_start().starts_with("#define"))
}

/// Each line on its own. But a text whose lines make sense only together, as a function's do, is one expression.
pub(crate) fn read(text: &str, settings: Settings) -> Vec<Line> {
    let line =
        |span: Range<usize>, number| Line { number, expression: Expression::read(&text[span.clone()], settings), span };
    let whole = || line(0..text.trim_end().len(), None);
    let spans = outline::code_spans(text);
    // One mistake in a function gets one error, and not one for each of its lines.
    if outline::has_block(spans.iter().map(|span| &text[span.clone()])) {
        return vec![whole()];
    }
    let starts: Vec<usize> = line_starts(text).collect();
    let numbered = |span: Range<usize>| line(span.clone(), Some(1 + starts.partition_point(|&at| at <= span.start)));
    let lines: Vec<Line> = spans.into_par_iter().map(numbered).collect();
    let whole = (has_macro(text) || has_fragment(text, &lines)).then(whole);
    whole.filter(|whole| whole.expression.is_ok()).map_or(lines, |whole| vec![whole])
}
