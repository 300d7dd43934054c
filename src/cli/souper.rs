//! Optimizing a file in Souper's format: each `infer` that has something cheaper gets a `result`.

use super::Result;
use super::source::Source;
use crate::ir::IdSet;
use crate::optimize::{Item, Status};
use crate::prove::Verdict;
use crate::solve::{Dialect, Optimizer};
use crate::syntax::souper::{self, Replacement};
use rayon::prelude::*;

impl Source {
    pub fn is_souper(&self) -> bool {
        self.name.to_lowercase().ends_with(".opt")
    }

    /// Each replacement, named by its place in the file.
    pub fn replacements(&self) -> Result<Vec<(String, Replacement)>> {
        let all = souper::read(&self.text).map_err(|error| error.render(&self.name, &self.text))?;
        Ok(all.into_iter().enumerate().map(|(at, one)| (format!("replacement{}", at + 1), one)).collect())
    }
}

/// What became of one replacement.
struct Answer {
    item: Item,
    /// What follows its text.
    lines: Vec<String>,
}

/// The lines of the item's result and their cost, if they are still cheaper in Souper's instructions, and proved as text.
fn result_lines(
    text: &str,
    replacement: &Replacement,
    item: &Item,
    optimizer: &Optimizer,
    dialect: Dialect,
) -> Option<(Vec<String>, u32)> {
    let result = souper::expressible(&item.wins.first()?.result)?;
    let cost = dialect.target.price(&result.dag, result.root(), &IdSet::default()).value;
    if cost >= item.before {
        return None;
    }
    let lines = souper::write_result(replacement, &result);
    let answered = souper::read(&format!("{}\n{}", &text[replacement.span.clone()], lines.join("\n"))).ok()?;
    let [source, target] = answered.first()?.pair()?;
    match optimizer.prover.clone().verify(&source, &target) {
        Verdict::Proved(_) | Verdict::Vacuous => Some((lines, cost)),
        _ => None,
    }
}

fn answer(text: &str, name: &str, replacement: &Replacement, optimizer: &Optimizer, dialect: Dialect) -> Answer {
    if replacement.target.is_some() {
        let status = Status::Skipped("it already has a result".into());
        return Answer { item: Item { name: name.to_owned(), status, ..Item::default() }, lines: Vec::new() };
    }
    let mut item = optimizer.program(name, &replacement.source, &replacement.assumed, dialect);
    if let Some((lines, cost)) = result_lines(text, replacement, &item, optimizer, dialect) {
        item.after = cost;
        item.wins[0].after = cost;
        return Answer { item, lines };
    }
    if item.status == Status::Improved {
        item.status = Status::Unchanged;
        item.after = item.before;
        item.wins.clear();
        item.program = Some((replacement.source.clone(), replacement.assumed.clone()));
    }
    Answer { item, lines: Vec::new() }
}

/// The new text, and what became of each replacement that `is_wanted` by its name.
pub(super) fn optimize(
    source: &Source,
    optimizer: &Optimizer,
    dialect: Dialect,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<(String, Vec<Item>)> {
    let mut replacements = source.replacements()?;
    replacements.retain(|(name, _)| is_wanted(name));
    let answers: Vec<Answer> = replacements
        .par_iter()
        .with_max_len(1)
        .map(|(name, replacement)| answer(&source.text, name, replacement, optimizer, dialect))
        .collect();
    let newline = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut text = String::new();
    let mut copied = 0;
    for ((_, replacement), answer) in replacements.iter().zip(&answers) {
        text += &source.text[copied..replacement.span.end];
        text.extend(answer.lines.iter().flat_map(|line| [newline, line]));
        copied = replacement.span.end;
    }
    text += &source.text[copied..];
    Ok((text, answers.into_iter().map(|answer| answer.item).collect()))
}
