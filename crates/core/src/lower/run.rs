//! What is kept track of while a run is lowered.

use super::Lanes;
use super::decision::Test;
use super::heap::{Initialized, Location, Memory, ObjectId, Pointer, Query, Touch};
use crate::ir::Id;
use crate::llvm::{Access, AliasTag, Type};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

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

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct VisitId(pub(super) u32);
entity_impl!(VisitId, "visit");

pub(super) type Visits = PrimaryMap<VisitId, Visit>;

#[derive(Default)]
pub(super) struct Visit {
    pub(super) dominator: Option<VisitId>,
    pub(super) predecessors: Vec<VisitId>,
    pub reached: Option<Id>,
    pub test: Test,
    /// For each arm, the visit that it leads to, once there is one.
    pub(super) successors: Vec<Option<VisitId>>,
}

/// An arm of a visit that a run may take, and what it carries.
#[derive(Clone)]
pub(super) struct Edge {
    pub from: VisitId,
    pub(super) arm: usize,
    pub path: Path,
    pub(super) values: Vec<Lanes>,
}

/// A pointer that a callee is given.
pub(super) struct Given {
    pub(super) objects: Vec<ObjectId>,
    pub(super) allowed: Access,
    pub(super) is_noalias: bool,
    /// The attribute that limits how it is captured.
    pub(super) captures: Option<String>,
}

/// An inlined function that is running.
pub(super) struct Callee {
    pub(super) name: String,
    /// Locals from this one on are its own.
    pub(super) first_local: ObjectId,
    pub(super) given: Vec<Given>,
    pub(super) other_memory: Access,
    pub alias_tags: Vec<AliasTag>,
    /// What only an unknown call could break.
    pub(super) promises: Vec<String>,
    /// Whether some of those limit what such a call does to memory, which the model does not.
    pub(super) limits_calls: bool,
    /// The objects that it has got a pointer to in another way than as an argument.
    pub(super) found: BTreeSet<ObjectId>,
    pub(super) accessed: BTreeMap<ObjectId, Access>,
    /// Listed only if some argument is `noalias`.
    pub(super) touches: Vec<Touch>,
}

/// An argument that is promised not to be captured in some way.
pub(super) struct Uncaptured {
    pub promise: String,
    /// Whether that rules out a look at its address.
    pub hides_address: bool,
}

/// What one function may do, and has done, with the objects.
#[derive(Default)]
pub(super) struct ObjectUse {
    /// What attributes allow, where they limit it.
    pub allowed: FxHashMap<ObjectId, Access>,
    pub allowed_outside: Access,
    pub noalias: FxHashSet<ObjectId>,
    /// Whether it promises to free nothing that was there when it was called.
    pub keeps_arguments: bool,
    /// In the order in which they escaped.
    pub escaped_locals: Vec<ObjectId>,
    /// The objects that pointers stored in each local point to.
    pub contents: FxHashMap<ObjectId, Vec<ObjectId>>,
    /// Listed only if some argument is `noalias`.
    pub accesses: Vec<Touch>,
    pub initialized: Vec<Initialized>,
    /// The answers to earlier queries.
    pub loads: FxHashMap<Query, Lanes>,
    /// The objects whose pointers were passed to a call or left in memory, and so may come back as outside pointers.
    pub passed_out: FxHashSet<ObjectId>,
    /// Whether memory was accessed through an outside pointer that may be one of those.
    pub has_lost_track: bool,
    pub uncaptured: FxHashMap<ObjectId, Uncaptured>,
    /// What each load of a pointer or of an odd size gave, by its memory and its address.
    pub tagged_loads: FxHashMap<(Option<Memory>, Pointer), (Type, Lanes)>,
    /// The locals that hold more than whole bytes of integers.
    pub tagged: FxHashSet<ObjectId>,
    /// The constants that have an initializer whose bytes are not kept.
    pub unread_constants: FxHashSet<ObjectId>,
}

/// What is known of the lifetimes of one function's locals.
#[derive(Default)]
pub(super) struct Lifetimes {
    /// The locals that have met a marker.
    pub(super) marked: FxHashSet<ObjectId>,
    /// The locals of inlined functions that have returned.
    pub ended: FxHashSet<ObjectId>,
    /// The answers to earlier questions.
    pub(super) is_alive: FxHashMap<(ObjectId, Option<Memory>), Id>,
}

/// All that tells two accesses apart, but when they happen.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub(super) tags: Vec<AliasTag>,
    pub(super) at: Location,
    pub(super) size: u64,
    pub(super) writes: bool,
}

/// What is known of one function's tags.
#[derive(Default)]
pub(super) struct Tags {
    /// `None` for a tag that promises nothing.
    pub(super) numbers: FxHashMap<AliasTag, Option<usize>>,
    pub(super) accesses: Vec<(Vec<AliasTag>, Touch)>,
    pub(super) positions: FxHashMap<Shape, usize>,
}

/// How a function is lowered for a proof.
#[derive(Clone, Copy)]
pub struct Options {
    /// Whether an argument may be undef, unless it is `noundef`.
    pub undef: bool,
    /// The most times that a loop's header is entered.
    pub rounds: usize,
    /// Whether that counts the rounds of a loop with a constant count too.
    pub counts_every_round: bool,
    /// Whether a function of the module is lowered in the place of a call of it.
    pub inlines: bool,
    /// Whether accesses go into a [`Listing`](super::Listing), and not through the model of memory. No proof sets this.
    pub lists_accesses: bool,
}
