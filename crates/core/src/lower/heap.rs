//! The memory model as data: objects, pointers to them, and the states that memory goes through.

use super::Lanes;
use super::shape::POINTER_LANES;
use crate::ir::{Id, Width};
use cranelift_entity::entity_impl;
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ObjectId(pub(super) u32);
entity_impl!(ObjectId, "object");

/// Of an object's number, and of its identity.
pub(super) const OBJECT_WIDTH: Width = Width::I32;

#[derive(Clone, PartialEq)]
pub(super) enum Origin {
    Null,
    Argument,
    /// It was loaded or returned, so it may be any object that the outside knows.
    Outside,
    Variable,
    /// A global that is never written, with its bytes if they are known.
    Constant(Option<Arc<[u8]>>),
    Local,
}

#[derive(Clone)]
pub(super) struct Object {
    pub name: String,
    pub origin: Origin,
    /// A local has none until it escapes.
    pub place: Option<Place>,
    /// What its address is known to be a multiple of.
    pub alignment: u64,
    /// The signed offsets at which its bytes start and end.
    pub start: Id,
    pub end: Id,
    pub is_writable: Id,
    /// The number of the last call that it outlives, if a call may free it.
    pub lifetime: Option<Id>,
    /// How many locals had escaped before it did.
    pub escape_rank: Option<usize>,
}

/// An object as the outside sees it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub address: Id,
    /// Pointers that are equal but have different identities may not replace one another.
    pub identity: Id,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Pointer {
    /// It selects among the numbers of objects.
    pub object: Id,
    pub offset: Id,
    /// True, or poison if the pointer is.
    pub is_valid: Id,
}

impl Pointer {
    pub fn of(lanes: &[Id]) -> Pointer {
        assert_eq!(lanes.len(), POINTER_LANES);
        Pointer { object: lanes[0], offset: lanes[1], is_valid: lanes[2] }
    }

    pub fn lanes(self) -> Lanes {
        [self.object, self.offset, self.is_valid].into_iter().collect()
    }
}

/// One argument's promise, and the accesses through that argument in the order of a run.
pub(super) struct Initialized {
    pub(super) promise: String,
    pub(super) object: ObjectId,
    /// `None` if there are too many.
    pub(super) offsets: Option<Vec<i64>>,
    pub(super) touches: Vec<Touch>,
}

/// A way for a pointer to outlive a call.
#[derive(Clone, Copy)]
pub(super) enum Capture {
    /// Its address is looked at.
    Address,
    StoredIn(ObjectId),
    Returned,
}

/// The memory at one point of a run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Memory(pub(super) u32);
entity_impl!(Memory, "memory");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Location {
    pub object: ObjectId,
    pub offset: Id,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Stored {
    /// A whole number of bytes. `odd_bits` is the size of the value that they hold, if that is not.
    Int {
        bytes: Id,
        odd_bits: u32,
    },
    Pointer(Pointer),
    /// One byte, which is part of whatever kind of value it was at `from` in `memory`.
    Copied {
        byte: Id,
        from: Pointer,
        memory: Option<Memory>,
    },
}

/// The last thing that was done to a memory. `None` is the memory that the function starts with.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum State {
    Store {
        earlier: Option<Memory>,
        at: Location,
        value: Stored,
    },
    /// A call may have written all that the outside knows of. `call` selects among the numbers of calls.
    Call {
        earlier: Option<Memory>,
        call: Id,
        escaped_locals: usize,
    },
    /// The life of a local starts or ends.
    Marker {
        earlier: Option<Memory>,
        local: ObjectId,
        starts: bool,
    },
    /// One of several memories. `which` selects among their positions.
    Merge {
        which: Id,
        memories: Vec<Option<Memory>>,
    },
}

/// An access that was made, for the promises about aliasing.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub at: Location,
    pub size: u64,
    pub writes: bool,
    pub happens: Id,
}

pub(super) const BYTE: Width = Width::of(8);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Want {
    /// A whole number of bytes, with `odd_bits` as in [`Stored::Int`].
    Int {
        width: Width,
        odd_bits: u32,
    },
    Pointer,
    /// What kind of value a byte is part of: the identity of a pointer, an odd size, or zero.
    Tag,
    /// Whether the function has stored to a byte since the last call that may write.
    IsWritten,
}

impl Want {
    pub const BYTE: Want = Want::Int { width: BYTE, odd_bits: 0 };
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Query {
    pub memory: Option<Memory>,
    pub at: Location,
    pub want: Want,
}
