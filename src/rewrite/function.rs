//! Functions and modules of LLVM text. A small function of pure integer logic is one region; any other is cut up.

use super::editor::NewText;
use super::job::{Job, Selection};
use super::partition::MAX_OWNED;
use super::price::cost_of;
use super::replace::Progress;
use super::{Item, Status};
use crate::engine::cost::Target;
use crate::engine::solve::{Dialect, Solver};
use crate::ir::{Op, Program};
use crate::llvm::{Function, Module};
use crate::lower::{self, Whole};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A function with more instructions than this is too large to be one region.
const MAX_WHOLE: usize = 400;
/// One proof of a longer chain of products rarely finishes, where the proofs of its parts do.
const MAX_PRODUCTS: usize = 6;
/// Each of these steps reads the function again, so their number is bounded to keep the time linear.
const MAX_REPLACEMENTS: usize = 32;
const MAX_PRUNINGS: usize = 2;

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

    /// A function whose loops all have closed forms, within the limits on operators. `unlimited` is this job without them.
    fn without_loops(&self, unlimited: &Job, item: &mut Item) -> Option<NewText> {
        if !self.function.cfg.has_loop() {
            return None;
        }
        let mut first = Item {
            cost_before: item.cost_before,
            cost_after: item.cost_after,
            ..Item::with_status(&item.name, Status::Unchanged)
        };
        let closed = unlimited.in_steps(&mut first)?;
        let function = self.module.read_function(&closed.text).expect("the check has read it");
        lower::whole(self.module, &function).ok()?;
        let mut second = Item::with_status(&item.name, Status::Unchanged);
        let limited = Job { function: &function, ..*self }.run(&mut second);
        if second.status != Status::Unchanged || second.is_beyond_limits {
            return None;
        }
        first.wins.append(&mut second.wins);
        *item = Item { cost_before: first.cost_before, wins: first.wins, ..second };
        let Some(mut new) = limited else { return Some(closed) };
        new.declarations.extend(closed.declarations);
        Some(new)
    }

    fn run(&self, item: &mut Item) -> Option<NewText> {
        let function = self.function;
        item.cost_before = cost_of(function, self.dialect.target);
        item.cost_after = item.cost_before;
        if let Some(reason) = function.not_editable {
            item.status = Status::Skipped(reason.to_owned());
            return None;
        }
        let size = function.values.len();
        let whole = if size <= MAX_WHOLE { lower::whole(self.module, function).ok() } else { None };
        // Wishes are about a whole function, so its parts have none.
        let in_parts = Job { dialect: Dialect { wishes: Default::default(), ..self.dialect }, ..*self };
        let is_limited = self.dialect.wishes.repertoire.is_limited();
        if is_limited && whole.is_none() {
            let new = self.without_loops(&in_parts, item);
            if new.is_none() {
                item.status =
                    Status::Skipped("limits on operators apply only to integer logic, with no memory or call".into());
                item.is_beyond_limits = true;
            }
            return new;
        }
        let Some(whole) = whole else { return in_parts.in_steps(item) };
        item.program = Some((flattened(function, &whole), Vec::new()));
        let products = whole.program.dag.nodes().iter().filter(|node| node.op == Op::Mul || node.op.is_division());
        if size > MAX_OWNED && products.count() > MAX_PRODUCTS && !is_limited {
            return in_parts.by_regions(item).inspect(|new| self.note_term(new, item));
        }
        if let Some(new) = self.as_a_whole(&whole, item) {
            return Some(new);
        }
        // Phis can be cheaper than the selects that they mean, so a function may gain only by keeping its branches.
        let parts_may_gain = function.blocks.len() > 1 || (item.left_unproved && size > MAX_OWNED);
        if !parts_may_gain || is_limited || item.status != Status::Unchanged {
            return None;
        }
        let new = in_parts.by_regions_within(MAX_OWNED, item)?;
        item.equals.clear();
        item.bound.iter_mut().for_each(|bound| bound.is_met = false);
        self.note_term(&new, item);
        Some(new)
    }
}

impl Solver {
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
                is_compiled: !processor.name.is_empty() && !function.attributes.is_optnone,
                is_lane: false,
                deadline: self.prover.deadline(),
                wishes: self.wishes,
            };
            let job = Job { solver: self, module, function, dialect, selection };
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
