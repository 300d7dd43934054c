//! Which format an input is in. Its extension says so; for `.txt` and all that is unknown, its text does.

use super::paths;
use crate::ir::Width;
use crate::lang::expression::{Expression, Notation};
use crate::lang::infix::outline;
use crate::lang::sexp;
use crate::llvm;
use std::path::Path;

/// How many lines are tried as expressions, so that a bad first one does not decide for a whole batch.
const LINES_TRIED: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Llvm,
    Snippets,
    Souper,
    /// One expression a line, or one pasted function.
    Expressions,
}

fn has_line_starting(text: &str, start: &str) -> bool {
    text.lines().any(|line| line.trim_start().starts_with(start))
}

fn starts_with_bracket(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    lines.find(|line| !line.is_empty() && !line.starts_with(';')).is_some_and(|line| line.starts_with('('))
}

/// The width is not known here, and a snippet's numbers or casts may need a large one.
fn are_snippets(text: &str) -> bool {
    [Width::I32, Width::MAX].into_iter().any(|width| sexp::read(text, width).is_ok())
}

/// Any word is an expression, and so is a comment of LLVM's, so it takes an operator to tell.
fn is_formula(line: &str) -> bool {
    line.contains(['+', '-', '*', '&', '|', '^', '~', '<', '>', '('])
        && !line.starts_with(';')
        && Expression::read(line, Width::I32).is_ok_and(|read| read.notation == Notation::Infix)
}

fn looks_like_expressions(text: &str) -> bool {
    let is_function = text.contains("return") && text.contains('{');
    is_function || outline::code_spans(text).into_iter().take(LINES_TRIED).any(|span| is_formula(&text[span]))
}

impl Format {
    pub fn of(path: &Path, text: &str) -> Format {
        match paths::extension(path).as_str() {
            "ll" | "bc" => Format::Llvm,
            "sexp" => Format::Snippets,
            "opt" => Format::Souper,
            extension => Format::of_text(text, extension == "txt"),
        }
    }

    /// A text that no reader takes gets the format whose errors are likely to make sense.
    fn of_text(text: &str, is_txt: bool) -> Format {
        if has_line_starting(text, "define ") {
            return Format::Llvm;
        }
        if has_line_starting(text, "infer %") || has_line_starting(text, "cand %") {
            return Format::Souper;
        }
        if starts_with_bracket(text) && are_snippets(text) {
            return Format::Snippets;
        }
        if llvm::read(text).is_ok() {
            return Format::Llvm;
        }
        if is_txt || looks_like_expressions(text) {
            return Format::Expressions;
        }
        if starts_with_bracket(text) { Format::Snippets } else { Format::Llvm }
    }
}
