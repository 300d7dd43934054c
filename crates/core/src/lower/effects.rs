//! What the outside sees of a run: its calls, in order, and then its result and the memory that it leaves.

use super::heap::{Location, Origin, Pointer, Query, Want};
use super::observed::{Behaviour, Event, Observed};
use super::shape::parts;
use super::{Lanes, Lowerer, Result};
use crate::ir::Id;
use crate::llvm::Type;
use std::collections::BTreeSet;

impl Behaviour {
    pub(super) fn note_inexact(&mut self, what: &str) {
        self.inexact.get_or_insert_with(|| what.to_owned());
    }

    pub fn note_unmodelled(&mut self, what: &str) {
        self.unmodelled.get_or_insert_with(|| what.to_owned());
    }
}

impl Lowerer<'_> {
    /// A value that is passed out, after its attributes other than `noundef` have been applied.
    pub(super) fn observed(&mut self, lanes: &[Id], ty: &Type, noundef: bool) -> Result<Observed> {
        let mut observed = Observed { lanes: Lanes::new(), paths: Vec::new(), noundef, identities: Vec::new() };
        for part in parts(ty)? {
            let lanes = &lanes[part.lanes];
            if matches!(part.ty, Type::Pointer(_)) {
                let place = self.expose(Pointer::of(lanes));
                self.objects.passed_out.extend(self.build.objects_of(Pointer::of(lanes)));
                observed.identities.push(observed.lanes.len() + 1);
                observed.lanes.extend([place.address, place.identity]);
                observed.paths.extend([part.path.clone(), format!("{} (the object that it points into)", part.path)]);
                continue;
            }
            observed.lanes.extend_from_slice(lanes);
            let limb = |at: usize| {
                if lanes.len() == 1 { part.path.clone() } else { format!("{} (from bit {})", part.path, 64 * at) }
            };
            observed.paths.extend((0..lanes.len()).map(limb));
        }
        if noundef {
            for lane in observed.lanes.clone() {
                let is_not_poison = self.build.is_not_poison(lane);
                self.require(is_not_poison);
            }
        }
        Ok(observed)
    }

    pub(super) fn note_return(&mut self, value: Observed) {
        self.behaviour.result = Some(Event {
            happens: self.reached(),
            callee: String::new(),
            values: vec![value],
            shows_memory: true,
            memory: self.path.memory,
            seen: None,
            has_written: None,
            abi: Vec::new(),
            promises: BTreeSet::new(),
            relies_on: BTreeSet::new(),
            live_locals: Vec::new(),
        });
    }

    /// Reads the memory of each event at one address that the outside picks.
    fn observe_memory(&mut self) {
        let Ok(width) = self.address_width() else { return };
        let mut calls = std::mem::take(&mut self.behaviour.calls);
        let mut result = self.behaviour.result.take();
        for event in calls.values_mut().flatten().chain(&mut result).filter(|event| event.shows_memory) {
            let is_return = event.callee.is_empty();
            // Locals are gone once the function has returned, and an argument cannot point to one.
            let origin = if is_return { Origin::Argument } else { Origin::Outside };
            let pointer = self.build.observer(format!("observer {is_return}"), width, origin);
            let at = Location { object: self.build.objects_of(pointer)[0], offset: pointer.offset };
            let memory = event.memory;
            event.seen = Some([Want::BYTE, Want::Tag].map(|want| self.contents(Query { memory, at, want })[0]));
            let pointer = self.build.observer("observer true".into(), width, Origin::Argument);
            let at = Location { object: self.build.objects_of(pointer)[0], ..at };
            event.has_written = Some(self.contents(Query { memory, at, want: Want::IsWritten })[0]);
        }
        self.behaviour.calls = calls;
        self.behaviour.result = result;
    }

    /// Completes what was seen, once the walk is over.
    pub(super) fn finish(mut self) -> Behaviour {
        self.observe_memory();
        self.finish_tags();
        self.finish_initializes();
        let mut behaviour = self.behaviour;
        let has_calls = !behaviour.calls.is_empty();
        if has_calls {
            behaviour.promises.append(&mut behaviour.promises_about_calls);
        }
        // An argument that is not passed out is not captured, unless its address is looked at.
        let mut passed_out: Vec<_> =
            self.objects.uncaptured.iter().filter(|(id, _)| self.objects.passed_out.contains(id)).collect();
        passed_out.sort_by_key(|&(&id, _)| id);
        for (&id, uncaptured) in passed_out {
            behaviour.note_inexact(&uncaptured.promise);
            behaviour.promises.insert(uncaptured.promise.clone());
            behaviour.uncaptured.extend(self.build.objects[id].place.map(|place| place.identity));
        }
        let limits_memory = !behaviour.promises_about_memory.is_empty();
        if has_calls || self.objects.has_lost_track {
            behaviour.promises.append(&mut behaviour.promises_about_memory);
        }
        if has_calls && (limits_memory || self.objects.keeps_arguments || !self.objects.noalias.is_empty()) {
            behaviour.note_inexact("what its attributes say of the memory that its calls touch");
        }
        behaviour
    }
}
