//! The entry of a function or a snippet that was optimized.

use super::entry::{Change, Entry, MachineCode, NearMiss, Place, Status};
use super::notation;
use crate::ir::Program;
use crate::llvm;
use crate::prove::Methods;
use crate::rewrite::{self, Item, Win};

/// Finds the user's line for a place in debug info.
type Locate<'a> = &'a mut dyn FnMut(Option<&llvm::Place>) -> Option<Place>;
/// Writes a program in the notation of the input.
type Notation<'a> = &'a dyn Fn(&Program) -> String;

fn change(win: &Win, locate: Locate, notation: Option<Notation>) -> Change {
    let mut change = Change {
        value: win.value.clone(),
        source: locate(win.place.as_ref()),
        cost_before: win.before,
        cost_after: win.after,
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

impl Entry {
    /// With a `notation`, each win has its code before and after.
    pub fn optimized(file: &str, item: &Item, locate: Locate, notation: Option<Notation>) -> Entry {
        let (status, reason) = match &item.status {
            rewrite::Status::Improved => (Status::Improved, None),
            rewrite::Status::Unchanged => (Status::Unchanged, None),
            rewrite::Status::Skipped(reason) => (Status::Skipped, Some(reason.clone())),
            rewrite::Status::Failed(reason) => (Status::Failed, Some(reason.clone())),
        };
        let methods = item.wins.iter().map(|win| win.methods).reduce(Methods::and);
        let wins = item.wins.iter().map(|win| change(win, locate, notation)).collect();
        let mut near_misses = Vec::new();
        for miss in &item.near_misses {
            near_misses.push(NearMiss { message: miss.message.clone(), source: locate(miss.place.as_ref()) });
        }
        Entry {
            cost_before: Some(item.before),
            cost_after: Some(item.after),
            reason,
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

    /// Puts all that was found at one place, for input that has no debug info to say where.
    pub fn set_place(&mut self, place: &Place) {
        for win in &mut self.wins {
            win.source = Some(place.clone());
        }
        for miss in &mut self.near_misses {
            miss.source = Some(place.clone());
        }
    }

    /// Adds what llc made of the function before and after its changes.
    pub fn confirm(&mut self, code: MachineCode) {
        if code.is_longer() {
            let MachineCode { instructions_before: before, instructions_after: after, .. } = code;
            self.reason =
                Some(format!("its changes are dropped, as they compile to {after} instructions, and not {before}"));
        }
        self.machine_code = Some(code);
    }
}
