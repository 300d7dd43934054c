//! Functions and modules of LLVM text. A small function of pure integer logic is one region; any other is cut up.

use super::editor::NewText;
use super::hazards::Machine;
use super::partition::{MAX_OWNED, Partition};
use super::price::cost_of;
use super::replace::Progress;
use super::splice::{DeadCode, Rewrite, forget_split_pairs, replace_body, splice};
use super::timing::Timing;
use super::{Item, Status, Win};
use crate::check::{Hints, Rejection, check_edit};
use crate::engine::cost::Target;
use crate::engine::solve::{Dialect, Optimizer, Region};
use crate::ir::{Id, IdMap, Op, Program};
use crate::llvm::{Block, Function, Module, Place, Value};
use crate::lower::{self, Whole};
use crate::prove::Meter;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A function with more instructions than this is too large to be one region.
const MAX_WHOLE: usize = 400;
/// One proof of a longer chain of products rarely finishes, where the proofs of its parts do.
const MAX_PRODUCTS: usize = 6;
/// Each of these steps reads the function again, so their number is bounded to keep the time linear.
const MAX_REPLACEMENTS: usize = 32;
const MAX_PRUNINGS: usize = 2;

/// Which functions of a module are optimized, and which of their wins are wanted.
pub(crate) trait Selection: Sync {
    fn has_function(&self, function: &str) -> bool;

    /// A win in a part of a function goes by the name of its value.
    fn has_win(&self, _function: &str, _value: &str) -> bool {
        true
    }
}

impl<F: Fn(&str) -> bool + Sync> Selection for F {
    fn has_function(&self, function: &str) -> bool {
        self(function)
    }
}

/// The work on one function.
#[derive(Clone, Copy)]
pub(super) struct Job<'j> {
    pub optimizer: &'j Optimizer,
    pub module: &'j Module<'j>,
    pub function: &'j Function,
    pub dialect: Dialect<'j>,
    pub selection: &'j dyn Selection,
}

/// A function's text after some steps, and that text as it reads.
struct Version {
    new: NewText,
    function: Function,
}

/// A function that is edited in steps. Each is checked against the text of the one before.
struct Edited<'j> {
    job: &'j Job<'j>,
    latest: Option<Version>,
}

impl Edited<'_> {
    /// Says whether the step changed the function.
    fn step(&mut self, item: &mut Item, edit: impl FnOnce(&Job, &mut Item) -> Option<NewText>) -> bool {
        if item.status != Status::Unchanged {
            return false;
        }
        let function = self.latest.as_ref().map_or(self.job.function, |latest| &latest.function);
        let Some(mut new) = edit(&Job { function, ..*self.job }, item) else { return false };
        let function = self.job.module.read_function(&new.text).expect("the check has read it");
        new.declarations.extend(self.latest.take().into_iter().flat_map(|latest| latest.new.declarations));
        self.latest = Some(Version { new, function });
        true
    }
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

    pub(super) fn wants(&self, value: Option<&str>) -> bool {
        value.is_none_or(|value| self.selection.has_win(&self.function.name, value))
    }

    /// Whether new code would make the time depend on data. `whole` is the old code, if it is a function or a piece.
    pub(super) fn changes_timing(&self, whole: Option<&Function>, old: &Program, new: &Program, free: &[Id]) -> bool {
        let (triple, features) = (self.module.triple.unwrap_or_default(), &self.function.attributes.processor.features);
        self.optimizer.keeps_timing
            && Machine::of(self.dialect.target, triple, features).gains_hazard(old, new, free)
            && whole.is_none_or(|function| Timing::of_optimized(self.module, function).hides_data())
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
            if self.changes_timing(Some(function), &region.program, &win.result, &[]) {
                item.held_back.insert(None);
                return None;
            }
            let mut prover = self.optimizer.prover.clone();
            prover.meter = Meter::with_limit(self.optimizer.effort.work_for_check_of_whole(function.values.len()));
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

    /// A function that is more than loop-free logic.
    fn in_steps(&self, item: &mut Item) -> Option<NewText> {
        let closed = self.as_closed_form(item);
        if closed.is_some() || item.status != Status::Unchanged {
            return closed;
        }
        let mut edited = Edited { job: self, latest: None };
        let mut progress = Progress::default();
        for _ in 0..MAX_REPLACEMENTS {
            if !edited.step(item, |job, item| job.replace_a_piece(&mut progress, item)) {
                break;
            }
        }
        // With fewer ways into them, phis go and more is known.
        let mut has_changed = edited.step(item, |job, item| job.by_regions(item));
        for _ in 0..MAX_PRUNINGS {
            has_changed = has_changed
                && edited.step(item, |job, item| job.prune(item))
                && edited.step(item, |job, item| job.by_regions(item));
        }
        edited.latest.filter(|_| item.status == Status::Unchanged).map(|latest| latest.new)
    }

    /// Records the term of a function that was improved in parts, for `--emit`.
    fn note_term(&self, new: &NewText, item: &mut Item) {
        let function = self.module.read_function(&new.text).expect("the check has read it");
        let whole = lower::whole(self.module, &function).ok();
        item.program = whole.map(|whole| (flattened(&function, &whole), Vec::new()));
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
            return self.by_regions(item).inspect(|new| self.note_term(new, item));
        }
        if let Some(new) = self.as_a_whole(&whole, item) {
            return Some(new);
        }
        // Phis can be cheaper than the selects that they mean, so a function may gain only by keeping its branches.
        let parts_may_gain = function.blocks.len() > 1 || (item.left_unproved && size > MAX_OWNED);
        if !parts_may_gain || item.status != Status::Unchanged {
            return None;
        }
        self.by_regions_within(MAX_OWNED, item).inspect(|new| self.note_term(new, item))
    }
}

impl Optimizer {
    /// Optimizes the functions that are selected, calling `done` after each, and returns the module's new text.
    pub fn module(
        &self,
        module: &Module,
        target: &Target,
        selection: &dyn Selection,
        done: impl Fn() + Sync,
    ) -> (String, Vec<Item>) {
        let functions: Vec<&Function> =
            module.functions.iter().filter(|function| selection.has_function(&function.name)).collect();
        let optimize = |&function: &&Function| {
            let processor = &function.attributes.processor;
            let triple = module.triple.unwrap_or_default();
            let dialect = Dialect {
                target,
                version: module.version,
                missing: Target::missing_instructions(triple, &processor.name, &processor.features),
                needs_alignment: target.needs_alignment || Target::is_strictly_aligned(triple, &processor.features),
                deadline: self.prover.deadline(),
            };
            let job = Job { optimizer: self, module, function, dialect, selection };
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
