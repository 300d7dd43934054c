//! Functions and modules of LLVM text. A small function of pure integer logic is one region; any other is cut up.

use super::facts::FunctionFacts;
use super::partition::{MAX_OWNED, Partition, cost_of};
use super::splice::{Edits, Rewrite, forget_split_pairs, replace_body, splice};
use super::window::Windows;
use super::{Item, Status};
use crate::cost::Target;
use crate::ir::{IdMap, Node, Op, Program};
use crate::llvm::{Function, Kind, Module, Value};
use crate::lower::Whole;
use crate::solve::Optimizer;
use crate::solve::{Dialect, Region};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;

fn place(module: &Module, function: &Function, values: impl IntoIterator<Item = Value>) -> Option<(String, u32)> {
    values.into_iter().find_map(|value| module.source(function.instructions[value].location.as_ref()?))
}

/// A function's term as straight-line code, in which a division that a branch protected must protect itself.
fn flattened(function: &Function, whole: &Whole) -> Program {
    let mut dag = whole.program.dag.clone();
    let root = dag.rebuild(&[whole.returned], |dag, _, node| match dag.unpoisoned(&node) {
        Some(arm) => arm,
        None if function.blocks.len() > 1 => dag.add_without_trap(node),
        None => dag.add(node),
    })[&whole.returned];
    Program::straight(dag, whole.program.inputs.clone(), root)
}

impl Optimizer {
    fn as_a_whole(
        &self,
        module: &Module,
        function: &Function,
        whole: &Whole,
        dialect: Dialect,
        item: &mut Item,
    ) -> Option<Edits> {
        let region = Region { program: whole.program.clone(), free: Vec::new(), counted: item.before };
        let outcome = self.solve(&region, dialect);
        (item.before, item.after) = (outcome.before, outcome.before);
        let last_logic = function.reachable().rev().filter(|&value| function.instructions[value].is_logic());
        let mut win = item.note(region, &outcome, place(module, function, last_logic))?;
        let is_usable =
            |value: Value| function.blocks.len() == 1 || matches!(function.instructions[value].kind, Kind::Parameter);
        let existing = (0..function.instructions.len()).rev().filter(|&value| is_usable(value));
        let mut existing: IdMap<Value> =
            existing.filter_map(|value| Some((*whole.terms.get(&value)?, value))).collect();
        forget_split_pairs(&win.result, &[], &mut existing);
        let edits = if function.blocks.len() > 1 {
            replace_body(module.text, function, &win.result, &existing)
        } else {
            let rewrite = Rewrite { root: function.blocks[0].terminator(), program: &win.result, existing };
            let (edits, counted) = splice(module.text, &Partition::of(function), &[rewrite], dialect, true);
            if dialect.target.is_additive() {
                win.after = Some(counted).filter(|&counted| counted < win.before)?;
            }
            edits
        };
        (item.after, item.program) = (win.after, Some((win.result.clone(), Vec::new())));
        item.wins.push(win);
        Some(edits)
    }

    fn by_regions(&self, module: &Module, function: &Function, dialect: Dialect, item: &mut Item) -> Option<Edits> {
        let partition = Partition::of(function);
        let (windows, mut facts) = (Windows::new(&partition), FunctionFacts::of(function));
        let solve = |owned: &(Value, Vec<Value>), facts: &FunctionFacts, trusts_facts: bool| {
            self.solve(&windows.window(owned, facts, trusts_facts, dialect.target).region, dialect)
        };
        let outcomes: Vec<_> = partition.regions.par_iter().map(|owned| solve(owned, &facts, true)).collect();
        let (mut proved, mut wins, mut existing) = (FxHashSet::default(), Vec::new(), Vec::new());
        for (owned, mut outcome) in partition.regions.iter().zip(outcomes) {
            item.left_unproved |= outcome.left_unproved;
            item.clock_struck |= outcome.clock_struck;
            if outcome.solution.is_none() && outcome.near_misses.is_empty() && outcome.dot.is_none() {
                continue;
            }
            let mut window = windows.window(owned, &facts, true, dialect.target);
            if !facts.prove(&window.relies_on, &mut proved, &self.prover) {
                (window, outcome) = (windows.window(owned, &facts, false, dialect.target), solve(owned, &facts, false));
            }
            let Some(mut win) = item.note(window.region, &outcome, place(module, function, owned.1.iter().copied()))
            else {
                continue;
            };
            forget_split_pairs(&win.result, &win.region.free, &mut window.existing);
            win.value.clone_from(&function.instructions[owned.0].name);
            existing.push((owned.0, window.existing));
            wins.push(win);
        }
        if partition.regions.is_empty() && item.program.is_none() {
            let reason = function.whole().err().map(|reason| format!(": {reason}")).unwrap_or_default();
            item.status = Status::Skipped(format!("it has no integer logic that bitsat models{reason}"));
        }
        if wins.is_empty() {
            return None;
        }
        let rewrites: Vec<Rewrite> = wins
            .iter()
            .zip(existing)
            .map(|(win, (root, existing))| Rewrite { root, program: &win.result, existing })
            .collect();
        let (edits, counted) = splice(module.text, &partition, &rewrites, dialect, false);
        let saved: u32 = wins.iter().map(|win| win.before - win.after).sum();
        let after = if dialect.target.is_additive() { counted } else { item.before.saturating_sub(saved) };
        (after < item.before).then(|| {
            (item.after, item.wins) = (after, wins);
            edits
        })
    }

    fn function(&self, module: &Module, function: &Function, dialect: Dialect) -> (Item, Option<Edits>) {
        Item::guarded(&function.name, |item| {
            item.before = cost_of(function, dialect.target);
            item.after = item.before;
            if let Some(reason) = function.frozen {
                item.status = Status::Skipped(reason.to_owned());
                return None;
            }
            let whole = (function.instructions.len() <= Self::MAX_WHOLE).then(|| function.whole().ok()).flatten();
            item.program = whole.as_ref().map(|whole| (flattened(function, whole), Vec::new()));
            // One proof of a long chain of products rarely finishes, where the proofs of its parts do.
            let is_product = |node: &&Node| node.op == Op::Mul || node.op.is_division();
            let whole = whole.filter(|whole| {
                function.instructions.len() <= MAX_OWNED
                    || whole.program.dag.nodes().iter().filter(is_product).count() <= 6
            });
            let edits = whole.as_ref().and_then(|whole| self.as_a_whole(module, function, whole, dialect, item));
            // Phis can be cheaper than the selects that they mean, so a function may gain only by keeping its branches.
            let is_settled = whole.is_some()
                && function.blocks.len() == 1
                && !(item.left_unproved && function.instructions.len() > MAX_OWNED);
            let edits = edits.or_else(|| (!is_settled).then(|| self.by_regions(module, function, dialect, item))?);
            edits.inspect(|_| item.status = Status::Improved)
        })
    }

    /// Optimizes the functions that `wanted` picks, calling `done` after each, and returns the module's new text.
    pub fn module(
        &self,
        module: &Module,
        target: &Target,
        wanted: impl Fn(&str) -> bool + Sync,
        done: impl Fn() + Sync,
    ) -> (String, Vec<Item>) {
        let dialect = Dialect { target, version: module.version };
        let functions = module.functions.par_iter().with_max_len(1).filter(|function| wanted(&function.name));
        let results: Vec<_> =
            functions.map(|function| self.function(module, function, dialect)).inspect(|_| done()).collect();
        let (mut items, mut spans, mut declarations) = (Vec::new(), Vec::new(), BTreeMap::new());
        for (item, edits) in results {
            let mut edits = edits.unwrap_or_default();
            spans.append(&mut edits.spans);
            declarations.append(&mut edits.declarations);
            items.push(item);
        }
        spans.sort_by_key(|(span, _)| (span.start, span.end));
        let (mut text, mut at) = (String::with_capacity(module.text.len()), 0);
        for (span, replacement) in &spans {
            text.extend([&module.text[at..span.start], replacement]);
            at = span.end;
        }
        text += &module.text[at..];
        let newline = if module.text.contains("\r\n") { "\r\n" } else { "\n" };
        for (_, declaration) in declarations.iter().filter(|(name, _)| !module.declared.contains(name.as_str())) {
            text.extend([newline, declaration, newline]);
        }
        (text, items)
    }
}
