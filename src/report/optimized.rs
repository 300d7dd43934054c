//! The entry of a function or a snippet that was optimized.

use super::entry::{Change, Entry, NearMiss, Place, Status};
use super::notation;
use super::places::Locator;
use crate::api::Part;
use crate::fix::project::demangled;
use crate::ir::Program;
use crate::lang::infix::{self, Type};
use crate::lang::llvm::ModuleWriter;
use crate::prove::Methods;
use crate::rewrite::{self, Item, Win};
use crate::{Optimization, Source, llvm};

/// Finds the user's line for a place in debug info.
type Locate<'a> = &'a mut dyn FnMut(Option<&llvm::Place>) -> Option<Place>;
/// Writes a program in the notation of the input.
type Notation<'a> = &'a dyn Fn(&Program) -> String;

fn change(win: &Win, locate: Locate, notation: Option<Notation>) -> Change {
    let mut change = Change {
        value: win.value.clone(),
        source: locate(win.place.as_ref()),
        cost_before: win.cost_before,
        cost_after: win.cost_after,
        loop_depth: win.loop_depth,
        method: win.methods.to_string(),
        confirmed_by: if win.methods.confirmed_by_z3() { Some("z3") } else { None },
        removes_loop: win.removes_loop(),
        steps: win.steps.clone(),
        ..Change::default()
    };
    let Some(write) = notation else { return change };
    if let Some(excerpts) = &win.excerpts {
        change.before = Some(excerpts.before.clone());
        change.after = Some(excerpts.after.clone());
    } else {
        change.before = Some(write(&win.region.program));
        change.after = Some(write(&win.result));
    }
    change.formula = Some(notation::formula(win));
    change
}

/// One function, without the declarations that follow it.
fn as_llvm(program: &Program) -> String {
    let mut module = ModuleWriter::default();
    module.function("f", program, &program.assumptions());
    module.finish().lines().take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The place of a line of a batch, which has no debug info to say where it is.
fn place_of_line(source: &Source, part: &Part) -> Option<Place> {
    let (line, start) = (part.line? as u32, crate::lang::line_around(&source.text, part.span.start).start);
    Some(Place { line, ..Place::at(&source.name, &source.text[start..], part.span.start - start) })
}

impl Entry {
    /// One for each item. With `shows_code`, each win has its code before and after.
    pub fn of_optimization(source: &Source, optimization: &Optimization, shows_code: bool) -> Vec<Entry> {
        let mut locator = Locator::new(source.origin.as_ref());
        let entry = |(at, item): (usize, &Item)| {
            let part = optimization.parts.get(at);
            let write = |program: &Program| {
                part.and_then(|part| part.write(program, optimization.width)).unwrap_or_else(|| as_llvm(program))
            };
            let mut locate = |place: Option<&_>| match part {
                Some(part) => place_of_line(source, part),
                None => locator.locate(&item.name, place),
            };
            let formula = |program: &Program| {
                let own = part.and_then(|part| part.write(program, optimization.width));
                let types: Vec<Type> = program.inputs.iter().map(|input| Type::unsigned(input.width)).collect();
                own.unwrap_or_else(|| infix::write(program, &types, optimization.width))
            };
            let bound = item.bound.as_ref();
            Entry {
                lower_bound: bound
                    .filter(|_| optimization.counts_operations)
                    .map(|it| it.operations.min(item.cost_after)),
                bound: bound.map(ToString::to_string),
                is_minimal: bound.is_some_and(|bound| bound.is_met),
                alternatives: item.equals.iter().map(formula).collect(),
                beyond_limits: item.is_beyond_limits,
                ..Entry::optimized(&source.name, item, &mut locate, shows_code.then_some(&write))
            }
        };
        optimization.items.iter().enumerate().map(entry).collect()
    }

    /// With a `notation`, each win has its code before and after.
    fn optimized(file: &str, item: &Item, locate: Locate, notation: Option<Notation>) -> Entry {
        let (status, reason) = match &item.status {
            rewrite::Status::Improved => (Status::Improved, None),
            rewrite::Status::Unchanged => (Status::Unchanged, None),
            rewrite::Status::Skipped(reason) => (Status::Skipped, Some(reason.clone())),
            rewrite::Status::Failed(reason) => (Status::Failed, Some(reason.clone())),
        };
        let dropped = item.machine_code.as_ref().filter(|code| code.is_longer).map(|code| {
            let (before, after) = (code.instructions_before, code.instructions_after);
            format!("its changes are dropped, as they compile to {after} instructions, and not {before}")
        });
        let methods = item.wins.iter().map(|win| win.methods).reduce(Methods::and);
        let wins = item.wins.iter().map(|win| change(win, locate, notation)).collect();
        let mut near_misses = Vec::new();
        for miss in &item.near_misses {
            near_misses.push(NearMiss { message: miss.message.clone(), source: locate(miss.place.as_ref()) });
        }
        Entry {
            cost_before: Some(item.cost_before),
            cost_after: Some(item.cost_after),
            reason: dropped.or(reason),
            demangled: demangled(&item.name),
            machine_code: item.machine_code.clone(),
            method: methods.map(|methods| methods.to_string()),
            wins,
            near_misses,
            left_unproved: item.left_unproved,
            unconfirmed: item.unconfirmed,
            held_back: item.held_back.len() as u32,
            out_of_budget: item.out_of_budget,
            timed_out: item.clock_struck,
            ..Entry::new(&item.name, file, status)
        }
    }
}
