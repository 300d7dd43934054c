//! What `--check` prints: each finding as a compiler would give a warning.

use super::entry::{Entry, Formula, Place};
use super::findings::{self, Finding, Occurrence};
use crate::EXPRESSION;
use crate::lang::diagnostic::{self, inert};

/// Longer code is cut short. The report has all of it.
const LONGEST_CODE: usize = 240;
const MOST_FUNCTIONS: usize = 3;

/// The functions that some occurrences are in, as in `f, g, h and 2 more`.
pub(super) fn functions(occurrences: &[&Occurrence]) -> String {
    let mut names: Vec<&str> = Vec::new();
    for occurrence in occurrences {
        if !names.contains(&occurrence.entry.shown_name()) {
            names.push(occurrence.entry.shown_name());
        }
    }
    if names.len() <= MOST_FUNCTIONS {
        return names.join(", ");
    }
    format!("{} and {} more", names[..MOST_FUNCTIONS].join(", "), names.len() - MOST_FUNCTIONS)
}

/// What the occurrences at one place save, as in `cost 3 -> 1, in a loop, 4 times`.
pub(super) fn saving(occurrences: &[&Occurrence]) -> String {
    let change = occurrences[0].change;
    let mut text = format!("cost {} -> {}", change.cost_before, change.cost_after);
    if change.removes_loop {
        text += ", and no loop";
    }
    match change.loop_depth {
        0 => {}
        1 => text += ", in a loop",
        depth => text += &format!(", {depth} loops deep"),
    }
    if occurrences.len() > 1 {
        text += &format!(", {} times", occurrences.len());
    }
    text
}

/// The line that editors and CI systems know how to read.
fn heading(severity: &str, occurrences: &[&Occurrence]) -> String {
    let Occurrence { entry, change, .. } = occurrences[0];
    if entry.file == EXPRESSION {
        return format!("{severity}: {}\n", saving(occurrences));
    }
    let place = change.source.as_ref().map_or(entry.file.clone(), Place::to_string);
    // Without a line of source, the value's name is what finds it.
    let value = match (&change.source, &change.value) {
        (None, Some(value)) => format!("{value}: "),
        _ => String::new(),
    };
    inert(&format!("{place}: {severity}: {}: {value}{}", functions(occurrences), saving(occurrences))) + "\n"
}

fn excerpt(place: &Place) -> String {
    let Some(line) = &place.text else { return String::new() };
    // A tab becomes one space, so that the caret's column is right on any terminal.
    let line = inert(line.replace('\t', " ").trim_end());
    let at = place.column.and_then(|column| line.char_indices().nth(column as usize - 1));
    let span = at.map_or(line.len() - line.trim_start().len()..line.len(), |(at, _)| at..at);
    let indent = " ".repeat(5usize.saturating_sub(place.line.to_string().len()));
    diagnostic::excerpt(place.line as usize, &line, span).lines().map(|line| format!("{indent}{line}\n")).collect()
}

pub(super) fn shortened(code: &str) -> String {
    match code.char_indices().nth(LONGEST_CODE) {
        Some((end, _)) => format!("{} ...", &code[..end]),
        None => code.to_owned(),
    }
}

fn rewriting(formula: &Formula) -> String {
    let mut context = formula.inputs.join(", ");
    if !formula.given.is_empty() {
        context += &format!("; given {}", formula.given.join(", "));
    }
    let mut text = String::new();
    for (label, code) in [("before:", &formula.before), ("after:", &formula.after), ("with:", &context)] {
        if !code.is_empty() {
            text += &format!("      = {label:7} {}\n", inert(&shortened(code)));
        }
    }
    text
}

fn diagnostic(finding: &Finding) -> String {
    let places = finding.by_place();
    let first = places[0][0].change;
    let mut text = heading("warning", &places[0]);
    text.extend(first.source.as_ref().map(excerpt));
    text.extend(first.formula.as_ref().map(rewriting));
    for occurrences in &places[1..] {
        text += &heading("note: also", occurrences);
    }
    text
}

/// Each win as a compiler's warning, the most valuable first.
pub fn diagnostics(entries: &[Entry]) -> String {
    findings::ranked(entries).iter().map(diagnostic).collect()
}
