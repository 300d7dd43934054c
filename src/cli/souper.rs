//! Optimizing a file in Souper's format: each `infer` that has something cheaper gets a `result`.

use super::Result;
use super::results::{Optimized, is_changed, undo};
use super::source::{Named, Source};
use crate::engine::solve::{Dialect, Optimizer, Region};
use crate::lang::Edit;
use crate::lang::souper::{self, Replacement};
use crate::prove::Verdict;
use crate::rewrite::{Item, Status};
use rayon::prelude::*;

/// What became of one replacement.
struct Answer {
    item: Item,
    /// What follows its text.
    lines: Vec<String>,
}

/// A result in Souper's own instructions.
struct Written {
    lines: Vec<String>,
    cost: u32,
}

struct Answerer<'a> {
    source: &'a Source,
    optimizer: &'a Optimizer,
    dialect: Dialect<'a>,
}

impl Answerer<'_> {
    /// The item's result, if it is still cheaper in Souper's instructions, and is proved as text.
    fn written_result(&self, replacement: &Replacement, item: &Item) -> Option<Written> {
        let result = souper::expressible(&item.wins.first()?.result)?;
        let lines = souper::write_result(replacement, &result);
        let question = &self.source.text[replacement.span.clone()];
        let answered = souper::read(&format!("{question}\n{}", lines.join("\n"))).ok()?;
        let answered = answered.first()?;
        let cost = Region::beside(answered.target.clone()?, answered.free.clone(), self.dialect.target).counted;
        if cost >= item.before {
            return None;
        }
        let [source, target] = answered.pair()?;
        match self.optimizer.prover.clone().verify(&source, &target) {
            Verdict::Proved(_) | Verdict::Vacuous => Some(Written { lines, cost }),
            _ => None,
        }
    }

    fn answer(&self, name: &str, replacement: &Replacement) -> Answer {
        if replacement.target.is_some() {
            let status = Status::Skipped("it already has a result".into());
            return Answer { item: Item { name: name.to_owned(), status, ..Item::default() }, lines: Vec::new() };
        }
        let region = Region::beside(replacement.source.clone(), replacement.free.clone(), self.dialect.target);
        let mut item = self.optimizer.region(name, &region, &replacement.assumed, self.dialect);
        if let Some(Written { lines, cost }) = self.written_result(replacement, &item) {
            item.after = cost;
            item.wins[0].after = cost;
            return Answer { item, lines };
        }
        if is_changed(&item) {
            undo(&mut item);
            item.program = Some((replacement.source.clone(), replacement.assumed.clone()));
        }
        Answer { item, lines: Vec::new() }
    }
}

/// Answers each replacement that `is_wanted` by its name.
pub(super) fn optimize(
    source: &Source,
    optimizer: &Optimizer,
    dialect: Dialect,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<Optimized> {
    let mut replacements = source.replacements()?;
    replacements.retain(|replacement| is_wanted(&replacement.name));
    let answerer = Answerer { source, optimizer, dialect };
    let answer = |replacement: &Named<Replacement>| answerer.answer(&replacement.name, &replacement.code);
    let answers: Vec<Answer> = replacements.par_iter().with_max_len(1).map(answer).collect();

    let newline = source.newline();
    let mut edits = Vec::new();
    let mut items = Vec::new();
    for (replacement, answer) in replacements.iter().zip(answers) {
        let end = replacement.code.span.end;
        let text = answer.lines.iter().flat_map(|line| [newline, line]).collect();
        edits.push(Edit { span: end..end, text });
        items.push(answer.item);
    }
    Ok(Optimized { text: Edit::apply(&source.text, &edits), items })
}
