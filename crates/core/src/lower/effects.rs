//! What the outside sees of a run: its calls, in order, and then its result and the memory that it leaves.

use super::alias_tags::TaggedAccess;
use super::memory::{Location, Memory, Query, Want};
use super::object::Origin;
use super::pointer::Pointer;
use super::shape::parts;
use super::{Lanes, Listing, Lowerer, Result};
use crate::ir::{Id, Width};
use crate::llvm::Type;
use std::collections::{BTreeMap, BTreeSet};

/// Of a count of calls.
pub(super) const COUNT_WIDTH: Width = Width::of(16);

/// What a run carries from block to block. `None` stands for what it starts with.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Path {
    pub reached: Option<Id>,
    pub memory: Option<Memory>,
    /// How many calls were made. It selects among constants.
    pub calls: Option<Id>,
    /// The number of the last call that may have freed memory.
    pub last_free: Option<Id>,
}

/// A value that is passed out.
#[derive(Clone)]
pub struct Observed {
    /// Integers as their lanes, and a pointer as its address and its identity.
    pub lanes: Lanes,
    /// For each lane, the way to it within the value, as in `[2]`.
    pub paths: Vec<String>,
    /// Whether passing undef is undefined behaviour. That passing poison is has been required already.
    pub noundef: bool,
    /// The positions of the lanes that are identities. Each follows its address.
    pub identities: Vec<usize>,
}

/// A call or the return, and when it happens.
#[derive(Clone)]
pub struct Event {
    pub happens: Id,
    /// The callee with its type, or nothing for the return.
    pub callee: String,
    pub values: Vec<Observed>,
    /// Whether the outside may look at memory, and the memory that there is.
    pub(super) shows_memory: bool,
    pub(super) memory: Option<Memory>,
    /// If it may, the byte and its tag at an address that it picks. They are filled in once the walk is over.
    pub seen: Option<[Id; 2]>,
    /// And whether the function has stored to that address since its last call.
    pub has_written: Option<Id>,
    /// Where a call passes its result and each argument.
    pub abi: Vec<String>,
    /// Those of the function's promises that this call makes.
    pub promises: BTreeSet<String>,
    /// Those of them that its model takes for granted. A counterexample may break one that only the source makes.
    pub relies_on: BTreeSet<String>,
    /// Whether each local that has escaped is alive, in the order in which they did.
    pub live_locals: Vec<Id>,
}

/// All that one function was seen to do and to promise.
#[derive(Default)]
pub struct Behaviour {
    pub requires: Vec<Id>,
    /// What follows from its promises. A source may assume it, and a target must have the same promises.
    pub assumes: Vec<Id>,
    /// That no vector which is stored with several elements to a byte has poison. The model has too much otherwise.
    pub packed_without_poison: Vec<Id>,
    /// Each promise that an argument is initialized, with conditions that are enough to keep it, if they are known.
    pub initializes: BTreeMap<String, Option<Vec<Id>>>,
    pub(super) tagged_accesses: Vec<TaggedAccess>,
    /// That the accesses to its private locals keep to their metadata about aliasing.
    pub(super) tagged_locals_apart: Vec<Id>,
    /// For each number, the calls that may have it. At most one of them happens.
    pub calls: BTreeMap<u128, Vec<Event>>,
    /// `None` if it never returns.
    pub result: Option<Event>,
    /// For each loop that was cut short, the condition under which the run goes on past the cut.
    pub overruns: Vec<Id>,
    /// What is not checked, but holds of a refinement if it holds of its source.
    pub promises: BTreeSet<String>,
    /// Promises of that kind which only a call could break.
    pub(super) promises_about_calls: BTreeSet<String>,
    /// The identities of the arguments that it promises not to capture, and passes out.
    pub uncaptured: Vec<Id>,
    /// Limits on memory. They are checked of loads and stores, unless the pointer is one that was lost track of.
    pub(super) promises_about_memory: BTreeSet<String>,
    /// The functions and globals, by name, that were taken as unknown although a module may define them.
    pub unseen: BTreeSet<String>,
    /// A promise that is not modelled at all. No target that makes one is proved.
    pub unmodelled: Option<String>,
    /// Something that is modelled as allowing more than it does. A counterexample might rest on that.
    pub inexact: Option<String>,
    pub writes_memory: bool,
    /// Whether memory holds more than whole bytes of integers.
    pub uses_tags: bool,
    pub listing: Listing,
}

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
