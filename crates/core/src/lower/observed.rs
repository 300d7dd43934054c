//! What can be observed of a run: its results, calls and accesses.

use super::Lanes;
use super::heap::{Memory, Touch};
use crate::ir::{Id, Width};
use crate::llvm::{Block, Value};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Of a count of calls.
pub(super) const COUNT_WIDTH: Width = Width::of(16);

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

/// What an access is at a constant offset from.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Base {
    Parameter(Value),
    /// With its `@`.
    Global(String),
}

/// A load or a store of an integer, in memory that is not a local or a constant.
#[derive(Clone, Debug)]
pub struct ListedAccess {
    pub base: Base,
    pub offset: i64,
    pub width: Width,
    pub alignment: u64,
    /// The input that is loaded, or the term that is stored.
    pub term: Id,
    /// The condition under which it happens.
    pub reached: Id,
}

impl ListedAccess {
    pub fn end(&self) -> i64 {
        self.offset + i64::from(self.width.bits() / 8)
    }
}

#[derive(Default)]
pub struct Listing {
    /// Each in order. No load reads what a store wrote, so all of them may come first.
    pub loads: Vec<ListedAccess>,
    pub stores: Vec<ListedAccess>,
    /// Each parameter as it is passed.
    pub arguments: FxHashMap<Value, Lanes>,
    /// Each value, as of the last round.
    pub terms: FxHashMap<Value, Lanes>,
    /// How often each block is entered on the longest run.
    pub visits: FxHashMap<Block, u32>,
    /// Whether some loop may end sooner than on that run.
    pub may_end_early: bool,
}

/// An access with tags, to memory that the outside may know.
pub(super) struct TaggedAccess {
    /// By the numbers of their meanings.
    pub(super) tags: Vec<usize>,
    pub(super) address: Id,
    pub(super) touch: Touch,
}
