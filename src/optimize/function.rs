//! Functions and modules of LLVM text. A small function of pure integer logic is one region; any other is cut up.

use super::editor::NewText;
use super::partition::{MAX_OWNED, Partition};
use super::price::cost_of;
use super::replace::Replaced;
use super::splice::{DeadCode, Rewrite, forget_split_pairs, replace_body, splice};
use super::{Item, Status, Win};
use crate::check::{Hints, Rejection, check_edit};
use crate::cost::Target;
use crate::ir::{IdMap, Op, Program};
use crate::llvm::{Block, Function, Module, Place, Value};
use crate::lower::{self, Whole};
use crate::solve::{Dialect, Optimizer, Region};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A function with more instructions than this is too large to be one region.
const MAX_WHOLE: usize = 400;
/// One proof of a longer chain of products rarely finishes, where the proofs of its parts do.
const MAX_PRODUCTS: usize = 6;

/// The work on one function.
#[derive(Clone, Copy)]
pub(super) struct Job<'j> {
    pub optimizer: &'j Optimizer,
    pub module: &'j Module<'j>,
    pub function: &'j Function,
    pub dialect: Dialect<'j>,
}

/// A function's term as straight-line code, in which a division that a branch protected must protect itself.
fn flattened(function: &Function, whole: &Whole) -> Program {
    let mut dag = whole.program.dag.clone();
    let new = dag.rebuild(&[whole.returned], |dag, _, node| match dag.unpoisoned(&node) {
        Some(arm) => arm,
        None if function.blocks.len() > 1 => dag.add_without_trap(node),
        None => dag.add(node),
    });
    Program::straight(dag, whole.program.inputs.clone(), new[&whole.returned])
}

impl Job<'_> {
    /// The source line of the first of these values that has one.
    pub(super) fn place(&self, mut values: impl Iterator<Item = Value>) -> Option<Place> {
        values.find_map(|value| self.module.place(&self.function[value]))
    }

    /// The function with a win's code for its body, unless that is no cheaper once it is counted.
    fn with_body(&self, whole: &Whole, win: &mut Win) -> Option<NewText> {
        let function = self.function;
        let is_one_block = function.blocks.len() == 1;
        // Where two values have one term, the earlier is used.
        let usable = function.values.keys().rev().filter(|&value| is_one_block || function[value].is_parameter());
        let mut existing: IdMap<Value> = usable.filter_map(|value| Some((*whole.terms.get(&value)?, value))).collect();
        forget_split_pairs(&win.result, &[], &mut existing);
        if !is_one_block {
            let names = existing.iter().filter_map(|(&id, &value)| Some((id, function[value].name.clone()?))).collect();
            return Some(replace_body(self.module, function, 0, |editor| {
                let mut lines = Vec::new();
                let results = editor.write_roots(&win.result, names, None, &mut lines);
                lines.push(format!("ret {} {}", win.result.width(), results[0]));
                lines
            }));
        }
        let rewrite =
            Rewrite { root: function.blocks[Block::ENTRY].terminator, program: &win.result, existing: &existing };
        let spliced = splice(self.module, &Partition::of(function), &[rewrite], self.dialect, DeadCode::Remove);
        if self.dialect.target.is_additive() {
            win.after = spliced.cost;
        }
        if win.after < win.before { Some(spliced.new) } else { None }
    }

    fn as_a_whole(&self, whole: &Whole, item: &mut Item) -> Option<NewText> {
        let function = self.function;
        let region = Region { program: whole.program.clone(), free: Vec::new(), counted: item.before };
        let mut outcome = self.optimizer.solve(&region, self.dialect);
        (item.before, item.after) = (outcome.before, outcome.before);
        let place = self.place(function.reachable().rev().filter(|&value| function[value].is_logic));
        item.note(&region, &outcome, &place);
        for is_first in [true, false] {
            let mut win = Win::of(&region, &outcome, place.clone())?;
            let new = self.with_body(whole, &mut win)?;
            let mut prover = self.optimizer.prover.clone();
            let checked = check_edit(self.module, function, &new.text, &Hints::Whole, &mut prover);
            item.clock_struck |= prover.clock_struck;
            match checked {
                Ok(proofs) => {
                    item.after = win.after;
                    item.program = Some((win.result.clone(), Vec::new()));
                    item.wins.push(Win { methods: proofs[0], ..win });
                    return Some(new);
                }
                Err(Rejection::Unproved(_)) if is_first => {
                    item.note_unconfirmed();
                    outcome = self.optimizer.solve_confirmed(&region, self.dialect);
                }
                Err(Rejection::Unproved(_)) => break,
                Err(rejection) => {
                    item.reject(&rejection);
                    break;
                }
            }
        }
        None
    }

    /// A function that is more than loop-free logic. Each step is checked against the text of the one before.
    fn in_steps(&self, item: &mut Item) -> Option<NewText> {
        let closed = self.as_closed_form(item);
        if closed.is_some() || item.status != Status::Unchanged {
            return closed;
        }
        let replaced = self.replace_pieces(item);
        if item.status != Status::Unchanged {
            return None;
        }
        let Some(Replaced { new: earlier, function }) = replaced else { return self.by_regions(item) };
        match (Job { function: &function, ..*self }).by_regions(item) {
            Some(mut new) => {
                new.declarations.extend(earlier.declarations);
                Some(new)
            }
            None if item.status == Status::Unchanged => Some(earlier),
            None => None,
        }
    }

    fn run(&self, item: &mut Item) -> Option<NewText> {
        let function = self.function;
        item.before = cost_of(function, self.dialect.target);
        item.after = item.before;
        if let Some(reason) = function.not_editable {
            item.status = Status::Skipped(reason.to_owned());
            return None;
        }
        let size = function.values.len();
        let whole = if size <= MAX_WHOLE { lower::whole(self.module, function).ok() } else { None };
        let Some(whole) = whole else { return self.in_steps(item) };
        item.program = Some((flattened(function, &whole), Vec::new()));
        let products = whole.program.dag.nodes().iter().filter(|node| node.op == Op::Mul || node.op.is_division());
        if size > MAX_OWNED && products.count() > MAX_PRODUCTS {
            return self.by_regions(item);
        }
        if let Some(new) = self.as_a_whole(&whole, item) {
            return Some(new);
        }
        // Phis can be cheaper than the selects that they mean, so a function may gain only by keeping its branches.
        let parts_may_gain = function.blocks.len() > 1 || (item.left_unproved && size > MAX_OWNED);
        if parts_may_gain && item.status == Status::Unchanged { self.by_regions(item) } else { None }
    }
}

impl Optimizer {
    /// Optimizes the functions that `wanted` picks, calling `done` after each, and returns the module's new text.
    pub fn module(
        &self,
        module: &Module,
        target: &Target,
        wanted: impl Fn(&str) -> bool + Sync,
        done: impl Fn() + Sync,
    ) -> (String, Vec<Item>) {
        let functions: Vec<&Function> = module.functions.iter().filter(|function| wanted(&function.name)).collect();
        let optimize = |&function: &&Function| {
            let processor = &function.attributes.processor;
            let triple = module.triple.unwrap_or_default();
            let dialect = Dialect {
                target,
                version: module.version,
                missing: Target::missing_instructions(triple, &processor.name, &processor.features),
                needs_alignment: target.needs_alignment || Target::is_strictly_aligned(triple, &processor.features),
            };
            let job = Job { optimizer: self, module, function, dialect };
            Item::guarded(&function.name, |item| job.run(item))
        };
        let results: Vec<_> = functions.par_iter().with_max_len(1).map(optimize).inspect(|_| done()).collect();

        let mut text = String::with_capacity(module.text.len());
        let mut copied_to = 0;
        let mut declarations = BTreeMap::new();
        let mut items = Vec::new();
        for (function, (mut item, new)) in functions.into_iter().zip(results) {
            if let Some(mut new) = new {
                item.status = Status::Improved;
                text.extend([&module.text[copied_to..function.span.start], &new.text]);
                copied_to = function.span.end;
                declarations.append(&mut new.declarations);
            }
            items.push(item);
        }
        text += &module.text[copied_to..];
        let line_end = if module.text.contains("\r\n") { "\r\n" } else { "\n" };
        for (_, declaration) in declarations.iter().filter(|(name, _)| !module.declares(name)) {
            text.extend([line_end, declaration, line_end]);
        }
        (text, items)
    }
}
