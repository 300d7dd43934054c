//! Memory, as the history of what was done to it. A load goes back through that history, and selects among the stores
//! that may have written its bytes.

use super::instruction::Typed;
use super::pointer::{OBJECT_WIDTH, Object, ObjectId, Origin, Place, Pointer};
use super::shape::{POINTER_LANES, limb_widths};
use super::{Builder, Lanes, Lowerer, Result, unsupported};
use crate::ir::{Id, Op, Table, Width};
use crate::llvm::{Access, Instruction, Type, elements};
use cranelift_entity::{EntityRef, entity_impl};
use std::sync::Arc;

const BYTE: Width = Width::of(8);

/// The memory at one point of a run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Memory(u32);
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
    /// One of several memories. `which` selects among their positions.
    Merge {
        which: Id,
        memories: Vec<Option<Memory>>,
    },
}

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

/// An access that was made, for `noalias`.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    at: Location,
    size: u64,
    writes: bool,
    happens: Id,
}

impl Builder {
    pub(super) fn state(&mut self, state: State) -> Option<Memory> {
        Some(*self.known_states.entry(state.clone()).or_insert_with(|| self.states.push(state)))
    }

    /// How many bytes `a` is past `b`, unless they are in objects that cannot overlap.
    fn distance(&mut self, a: Location, b: Location) -> Option<Id> {
        let offsets = self.gathered(Op::Sub, a.offset, b.offset);
        if a.object == b.object {
            return Some(offsets);
        }
        let (first, second) = (&self.objects[a.object], &self.objects[b.object]);
        let may_overlap = matches!(
            (&first.origin, &second.origin),
            (Origin::Argument | Origin::Outside, Origin::Argument | Origin::Outside | Origin::Variable)
                | (Origin::Variable, Origin::Argument | Origin::Outside)
                | (Origin::Outside, Origin::Local)
                | (Origin::Local, Origin::Outside)
        );
        let (first, second) = first.place.zip(second.place).filter(|_| may_overlap)?;
        let bases = self.op(Op::Sub, &[first.address, second.address]);
        Some(self.gathered(Op::Add, bases, offsets))
    }

    fn moved(&mut self, at: Location, bytes: u64) -> Location {
        let step = self.dag.constant_like(at.offset, bytes.into());
        Location { offset: self.gathered(Op::Add, at.offset, step), ..at }
    }

    /// Whether two runs of bytes overlap, given how far the first starts past the second.
    fn overlap(&mut self, distance: Id, first_size: u64, second_size: u64) -> Id {
        let reach = self.dag.constant_like(distance, (first_size - 1).into());
        let shifted = self.gathered(Op::Add, distance, reach);
        self.op_constant(Op::Ult, shifted, (first_size + second_size - 1).into())
    }
}

impl Lowerer<'_> {
    fn address_bytes(&self, at: Location) -> u64 {
        u64::from(self.build.dag[at.offset].width.bits() / 8)
    }

    /// The bytes of an integer, in the order that they have in memory.
    fn bytes_of(&mut self, value: Id) -> Lanes {
        let count = self.build.dag[value].width.bits() as usize / 8;
        let mut bytes = self.build.regroup(&[value], &vec![BYTE; count]);
        if self.module.layout().is_big_endian {
            bytes.reverse();
        }
        bytes
    }

    /// What a location holds when the function starts, or after the call with this number.
    fn unknown_contents(&mut self, at: Location, want: Want, after_call: u128) -> Id {
        let Object { place, origin, .. } = self.build.objects[at.object].clone();
        let width = if want == Want::Tag { OBJECT_WIDTH } else { BYTE };
        let Some(place) = place.filter(|_| origin != Origin::Local || after_call > 0) else {
            return if want == Want::Tag { self.build.dag.constant(width, 0) } else { self.build.undef(width) };
        };
        let address = self.build.gathered(Op::Add, place.address, at.offset);
        let when = if after_call == 0 { String::new() } else { format!(" after call {after_call}") };
        if want == Want::Tag {
            return self.build.unknown(&format!("tag{when}"), address, width);
        }
        let bits = self.build.unknown(&format!("byte{when}"), address, width);
        let is_poison = self.build.unknown(&format!("poison{when}"), address, Width::BOOL);
        let is_not_poison = self.build.dag.simplify_not(is_poison);
        self.build.poison_unless(is_not_poison, bits)
    }

    /// A byte or its tag, given the last store that may have written it.
    fn byte_after_store(&mut self, query: Query, distance: Id, value: Stored, earlier: Option<Memory>) -> Id {
        let (bytes, tag) = match value {
            Stored::Int { bytes, odd_bits } => {
                // Identities are small numbers, so these are apart from them.
                (bytes, self.build.dag.constant(OBJECT_WIDTH, u128::from(odd_bits).wrapping_neg()))
            }
            Stored::Pointer(pointer) => {
                let place = self.expose(pointer);
                (place.address, place.identity)
            }
        };
        let mut bytes = self.bytes_of(bytes);
        if query.want == Want::Tag {
            // Nothing can be asked of the kind of a byte that is poison.
            for byte in &mut bytes {
                let is_not_poison = self.build.is_not_poison(*byte);
                *byte = self.build.poison_unless(is_not_poison, tag);
            }
        }
        if let Some(index) = self.build.dag[distance].constant() {
            return bytes[index as usize];
        }
        let sum = self.build.split_sum(distance);
        let mut found = self.contents(Query { memory: earlier, ..query })[0];
        for (index, &byte) in bytes.iter().enumerate() {
            let variable = sum.variable.expect("it is not a constant");
            let is_hit = self.build.op_constant(Op::Eq, variable, (index as u128).wrapping_sub(sum.constant));
            found = self.build.choose(is_hit, byte, found);
        }
        found
    }

    /// An integer or a pointer that no one store gives, put together from its bytes.
    fn assembled(&mut self, query: Query) -> Lanes {
        let Want::Int { width, odd_bits } = query.want else {
            // Any pointer that was stored here may be the one that comes back.
            self.escape_contents(query.at.object);
            let width = self.build.dag[query.at.offset].width;
            let address = self.contents(Query { want: Want::Int { width, odd_bits: 0 }, ..query })[0];
            let identity = self.contents(Query { want: Want::Tag, ..query })[0];
            self.behaviour.uses_tags = true;
            if query.memory.is_some() {
                self.behaviour.note_inexact("a pointer that is loaded after memory has changed");
            }
            let place = Place { address: self.build.pinned(address), identity: self.build.pinned(identity) };
            return self.build.loaded_pointer(place).lanes();
        };
        let mut bytes = Vec::new();
        for index in 0..u64::from(width.bits() / 8) {
            let at = self.build.moved(query.at, index);
            bytes.push(self.contents(Query { at, want: Want::Int { width: BYTE, odd_bits }, ..query })[0]);
        }
        if self.module.layout().is_big_endian {
            bytes.reverse();
        }
        self.build.regroup(&bytes, &[width])
    }

    fn constant_contents(&mut self, name: &str, bytes: &[u8], query: Query) -> Option<Id> {
        let Want::Int { width, .. } = query.want else {
            return if query.want == Want::Tag { Some(self.build.dag.constant(OBJECT_WIDTH, 0)) } else { None };
        };
        let size = width.bits() as usize / 8;
        let layout = self.module.layout();
        if let Some(offset) = self.build.dag[query.at.offset].constant() {
            let inside = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)?.get(..size));
            return Some(self.build.dag.constant(width, inside.map_or(0, |inside| elements(inside, width, layout)[0])));
        }
        if width != BYTE {
            return None;
        }
        let table = Arc::new(Table { name: name.to_owned(), width, values: elements(bytes, width, layout) });
        let index = self.build.resize(query.at.offset, Width::I64, Op::SExt);
        Some(self.build.dag.load(&table, index))
    }

    fn find_contents(&mut self, mut query: Query) -> Lanes {
        let Object { name, origin, escape_rank, .. } = self.build.objects[query.at.object].clone();
        if let Origin::Constant(bytes) = &origin {
            query.memory = None;
            if self.objects.unread_constants.contains(&query.at.object) {
                self.behaviour.note_inexact(&format!("what `{name}` holds"));
            }
            if let Some(bytes) = bytes {
                return self
                    .constant_contents(&name, bytes, query)
                    .map_or_else(|| self.assembled(query), |found| [found].into());
            }
        }
        let size = match query.want {
            Want::Int { width, .. } => u64::from(width.bits() / 8),
            Want::Pointer => self.address_bytes(query.at),
            Want::Tag => 1,
        };
        while let Some(memory) = query.memory {
            match self.build.states[memory].clone() {
                State::Merge { which, memories } => {
                    let each: Vec<Lanes> =
                        memories.iter().map(|&memory| self.contents(Query { memory, ..query })).collect();
                    let lane = |at: usize| self.build.map_cases(which, &mut |_, way| each[way as usize][at]);
                    return (0..each[0].len()).map(lane).collect();
                }
                State::Call { earlier, escaped_locals, .. }
                    if origin == Origin::Local && escape_rank.is_none_or(|rank| rank >= escaped_locals) =>
                {
                    query.memory = earlier;
                }
                State::Call { .. } if size > 1 => return self.assembled(query),
                State::Call { call, .. } => {
                    let calls = self.build.cases(call);
                    let each: Vec<Id> =
                        calls.iter().map(|&call| self.unknown_contents(query.at, query.want, call)).collect();
                    let after = |call: u128| each[calls.binary_search(&call).expect("it is one of the cases")];
                    return [self.build.map_cases(call, &mut |_, call| after(call))].into();
                }
                State::Store { earlier, at, value } => {
                    let stored_size = match value {
                        Stored::Int { bytes, .. } => u64::from(self.build.dag[bytes].width.bits() / 8),
                        Stored::Pointer(_) => self.address_bytes(at),
                    };
                    let distance = self.build.distance(query.at, at);
                    let overlap = distance.map(|distance| self.build.overlap(distance, size, stored_size));
                    let (Some(distance), Some(overlap)) = (distance, overlap) else {
                        query.memory = earlier;
                        continue;
                    };
                    if let (Stored::Int { odd_bits: stored, .. }, Want::Int { odd_bits: wanted, .. }) =
                        (value, query.want)
                        && stored != wanted
                        && at.object == query.at.object
                        && self.build.dag[overlap].constant() != Some(0)
                    {
                        self.behaviour.note_unmodelled("a load and a store of two types, one not of whole bytes");
                    }
                    let is_same_place = self.build.dag[distance].constant() == Some(0) && size == stored_size;
                    match (value, query.want) {
                        _ if self.build.dag[overlap].constant() == Some(0) => query.memory = earlier,
                        (Stored::Int { bytes, .. }, Want::Int { .. }) if is_same_place => return [bytes].into(),
                        (Stored::Pointer(pointer), Want::Pointer) if is_same_place => return pointer.lanes(),
                        _ if size > 1 => return self.assembled(query),
                        _ => return [self.byte_after_store(query, distance, value, earlier)].into(),
                    }
                }
            }
        }
        if size > 1 { self.assembled(query) } else { [self.unknown_contents(query.at, query.want, 0)].into() }
    }

    pub(super) fn contents(&mut self, query: Query) -> Lanes {
        if let Some(known) = self.objects.loads.get(&query) {
            return known.clone();
        }
        let found = self.find_contents(query);
        self.objects.loads.insert(query, found.clone());
        found
    }

    /// Whether an outside pointer may be one of the function's own, which was passed out and has come back.
    fn may_have_come_back(&self, object: ObjectId) -> bool {
        let is_own = |&other: &ObjectId| matches!(self.build.objects[other].origin, Origin::Argument | Origin::Local);
        self.build.objects[object].origin == Origin::Outside && self.objects.passed_out.iter().any(is_own)
    }

    /// Whether such a pointer is one of them. If so, what is promised of other pointers does not hold of it.
    fn has_come_back(&mut self, object: ObjectId) -> Id {
        self.behaviour.note_inexact("which outside pointers are based on its own");
        let name = format!("pointer {}: is based on an argument or a local", object.index());
        self.build.circumstance(name, Width::BOOL)
    }

    /// Whether the function's attributes allow an access to an object, and it is still there.
    fn is_allowed(&mut self, object: ObjectId, access: Access) -> Id {
        let is_outside = matches!(self.build.objects[object].origin, Origin::Outside | Origin::Variable);
        let default = if is_outside { self.objects.allowed_outside } else { Access::default() };
        let is_allowed = self.objects.allowed.get(&object).unwrap_or(&default).includes(access);
        if self.may_have_come_back(object) {
            self.objects.has_lost_track = true;
            if !is_allowed {
                return self.has_come_back(object);
            }
        }
        self.build.dag.truth(is_allowed && !self.objects.ended.contains(&object))
    }

    /// Notes an access that may break the attributes of an inlined function.
    fn check_callee_limits(&mut self, object: ObjectId, access: Access) {
        for limit in &self.objects.callee_limits {
            let is_exempt = match self.build.objects[object].origin {
                Origin::Local => object >= limit.first_local,
                Origin::Constant(_) | Origin::Null => true,
                _ => false,
            };
            if !is_exempt && !limit.arguments.get(&object).unwrap_or(&limit.other_memory).includes(access) {
                self.behaviour.note_unmodelled(&format!("an access against the attributes of `@{}`", limit.callee));
            }
        }
    }

    /// Whether `size` bytes from a location are there to be read, or written.
    fn is_accessible(&mut self, at: Location, size: u64, access: Access) -> Id {
        let object = self.build.objects[at.object].clone();
        let past = self.build.moved(at, size).offset;
        let is_allowed = self.is_allowed(at.object, access);
        let build = &mut *self.build;
        let mut conditions = vec![
            is_allowed,
            build.op(Op::Sle, &[object.start, at.offset]),
            build.op(Op::Slt, &[at.offset, past]),
            build.op(Op::Sle, &[past, object.end]),
        ];
        if access.writes {
            conditions.push(object.is_writable);
        }
        if let (Some(lifetime), Some(last_free)) = (object.lifetime, self.path.last_free) {
            conditions.push(build.op(Op::Ule, &[last_free, lifetime]));
        }
        if let (Origin::Argument | Origin::Outside, Some(place)) = (&object.origin, object.place) {
            let address = build.gathered(Op::Add, place.address, at.offset);
            // No object holds address zero, or wraps round to it.
            let below = build.op_constant(Op::Add, address, u128::MAX);
            conditions.push(build.op_constant(Op::Ult, below, !u128::from(size)));
        }
        build.all(&conditions)
    }

    pub(super) fn is_aligned(&mut self, at: Location, alignment: u64) -> Id {
        if alignment > self.build.objects[at.object].alignment {
            self.escape(at.object);
        }
        let object = &self.build.objects[at.object];
        let address = match object.place {
            Some(place) if alignment > object.alignment => self.build.gathered(Op::Add, place.address, at.offset),
            _ => at.offset,
        };
        // Only the low bits of a constant part count, so a run of aligned accesses makes one condition.
        let sum = self.build.split_sum(address);
        let mask = u128::from(alignment - 1);
        match sum.variable {
            Some(variable) if mask != 0 => {
                let low = self.build.op_constant(Op::And, variable, mask);
                self.build.op_constant(Op::Eq, low, sum.constant.wrapping_neg() & mask)
            }
            _ => self.build.dag.truth(sum.constant & mask == 0),
        }
    }

    /// Requires that an access through a `noalias` argument and one through anything else do not conflict.
    fn check_noalias(&mut self, new: Touch) {
        if self.objects.noalias.is_empty() {
            return;
        }
        for old in self.objects.accesses.clone() {
            let is_promised = [old, new].iter().any(|touch| self.objects.noalias.contains(&touch.at.object));
            if !is_promised || old.at.object == new.at.object || !(old.writes || new.writes) {
                continue;
            }
            let Some(distance) = self.build.distance(new.at, old.at) else { continue };
            let overlap = self.build.overlap(distance, new.size, old.size);
            let (mut apart, always) = (self.build.dag.simplify_not(overlap), self.build.dag.truth(true));
            for (own, other) in [(old.at.object, new.at.object), (new.at.object, old.at.object)] {
                if self.objects.passed_out.contains(&own) && self.may_have_come_back(other) {
                    let is_based_on_it = self.has_come_back(other);
                    apart = self.build.choose(is_based_on_it, always, apart);
                }
            }
            let unless_old = self.build.choose(old.happens, apart, always);
            let unless_new = self.build.choose(new.happens, unless_old, always);
            self.require(unless_new);
        }
        self.objects.accesses.push(new);
    }

    /// Requires what an access does, and returns its pointer as one that is read once.
    pub(super) fn access(&mut self, lanes: &[Id], size: u64, alignment: u64, access: Access) -> Pointer {
        let lanes: Lanes = lanes.iter().map(|&lane| self.require_defined(lane)).collect();
        let pointer = Pointer::of(&lanes);
        for object in self.build.objects_of(pointer) {
            let at = Location { object, offset: pointer.offset };
            let is_this = self.build.is_case(pointer.object, object.index() as u128);
            let (always, never) = (self.build.dag.truth(true), self.build.dag.truth(false));
            for condition in [self.is_accessible(at, size, access), self.is_aligned(at, alignment)] {
                let guarded = self.build.choose(is_this, condition, always);
                self.require(guarded);
            }
            if access != Access::NONE {
                self.check_callee_limits(object, access);
                let reached = self.reached();
                let happens = self.build.choose(reached, is_this, never);
                self.check_noalias(Touch { at, size, writes: access.writes, happens });
            }
        }
        pointer
    }

    /// The lanes that `want` gives at an offset from a pointer that was accessed.
    pub(super) fn read_memory(&mut self, pointer: Pointer, offset: u64, want: Want) -> Lanes {
        let objects = self.build.objects_of(pointer);
        let mut each = Vec::new();
        for &object in &objects {
            let at = self.build.moved(Location { object, offset: pointer.offset }, offset);
            each.push(self.contents(Query { memory: self.path.memory, at, want }));
        }
        let position = |object: ObjectId| objects.binary_search(&object).expect("it is one of the cases");
        (0..each[0].len()).map(|lane| self.build.by_object(pointer, |_, object| each[position(object)][lane])).collect()
    }

    pub(super) fn write_memory(&mut self, pointer: Pointer, offset: u64, value: Stored) {
        let objects = self.build.objects_of(pointer);
        let mut memories = Vec::new();
        for &object in &objects {
            if let Stored::Pointer(stored) = value {
                let pointees = self.build.objects_of(stored);
                self.objects.contents.entry(object).or_default().extend(pointees);
                if self.build.objects[object].place.is_some() {
                    self.escape_contents(object);
                }
            }
            let is_visible = self.build.objects[object].place.is_some();
            if !matches!(value, Stored::Int { odd_bits: 0, .. }) {
                self.objects.tagged.insert(object);
                self.behaviour.uses_tags |= is_visible;
            }
            self.behaviour.writes_memory |= is_visible;
            let at = self.build.moved(Location { object, offset: pointer.offset }, offset);
            memories.push(self.build.state(State::Store { earlier: self.path.memory, at, value }));
        }
        self.path.memory = if let [only] = memories[..] {
            only
        } else {
            let position = |object: ObjectId| objects.binary_search(&object).expect("it is one of the cases") as u128;
            let which = self.build.by_object(pointer, |build, object| build.dag.constant(Width::I32, position(object)));
            self.build.state(State::Merge { which, memories })
        };
    }

    /// The integers and pointers that a value of a type is kept in, each with its offset.
    fn cells(&self, ty: &Type, offset: u64, cells: &mut Vec<Cell>) -> Result<()> {
        let layout = self.module.layout();
        let element_bits = layout.bits(ty.scalar()).unwrap_or(0);
        // The elements of a vector are packed, so those of an odd size are kept as one integer.
        let is_packed = matches!(ty, Type::Vector(..)) && !element_bits.is_multiple_of(8);
        let Some(count) = ty.member_count().filter(|_| !is_packed) else {
            let bits = layout.bits(ty).unwrap_or(0) as u32;
            cells.push(Cell { ty: ty.clone(), offset, bits });
            return Ok(());
        };
        for index in 0..count {
            let start =
                if matches!(ty, Type::Vector(..)) { Some(index * element_bits / 8) } else { layout.offset(ty, index) };
            let Some(start) = start else { return unsupported(format!("a {ty} with no known layout")) };
            self.cells(ty.member(index).expect("it is counted"), offset + start, cells)?;
        }
        Ok(())
    }

    /// The lanes that an integer of `bits` takes in memory, lowest first, each with its offset.
    fn chunks(&self, bits: u32) -> Vec<(Width, u64)> {
        let total = bits.next_multiple_of(8);
        let mut low = 0;
        let place = |width: Width| {
            let start = if self.module.layout().is_big_endian { total - low - width.bits() } else { low };
            low += width.bits();
            (width, u64::from(start / 8))
        };
        limb_widths(total).into_iter().map(place).collect()
    }

    /// Cuts an access into cells, and requires what it does.
    fn typed_access(
        &mut self,
        instruction: &Instruction,
        ty: &Type,
        lanes: &[Id],
        alignment: u64,
        access: Access,
    ) -> Result<(Pointer, Vec<Cell>)> {
        let mut cells = Vec::new();
        self.cells(ty, 0, &mut cells)?;
        let Some(last) = cells.last().filter(|_| lanes.len() == POINTER_LANES) else {
            return unsupported(format!("an access of a {ty}"));
        };
        let mut size = last.offset + u64::from(last.bits.div_ceil(8));
        if matches!(ty, Type::Struct(_) | Type::Array(..)) {
            // Its padding is accessed too.
            size = self.module.layout().size(ty).unwrap_or(size);
            let filled: u64 = cells.iter().map(|cell| u64::from(cell.bits.div_ceil(8))).sum();
            if access.writes && filled != size {
                self.behaviour.note_unmodelled("the padding of an aggregate that is stored");
            }
        }
        let pointer = self.access(lanes, size, alignment, access);
        if self.build.objects_of(pointer).iter().any(|&object| self.build.objects[object].place.is_some()) {
            self.objects.alias_tags.extend(instruction.alias_tags.iter().cloned());
        }
        Ok((pointer, cells))
    }

    pub(super) fn load(&mut self, instruction: &Instruction, pointer: &[Id], alignment: u64) -> Result<Lanes> {
        if let Some(input) = self.list_load(pointer, &instruction.ty, alignment)? {
            return Ok([input].into());
        }
        let access = Access { reads: true, writes: false };
        let (pointer, cells) = self.typed_access(instruction, &instruction.ty, pointer, alignment, access)?;
        let mut lanes = Lanes::new();
        for Cell { ty, offset, bits } in cells {
            if matches!(ty, Type::Pointer(_)) {
                lanes.extend(self.read_memory(pointer, offset, Want::Pointer));
                continue;
            }
            let mut pieces = Vec::new();
            let odd_bits = if bits.is_multiple_of(8) { 0 } else { bits };
            for (width, start) in self.chunks(bits) {
                pieces.extend(self.read_memory(pointer, offset + start, Want::Int { width, odd_bits }));
            }
            if !bits.is_multiple_of(8) {
                // No store of this type leaves a spare bit set.
                let top = pieces.pop().expect("a cell has bits");
                let used = self.build.dag[top].width.bits() - (8 - bits % 8);
                let is_whole = self.build.op_constant(Op::Ult, top, 1 << used);
                pieces.push(self.build.poison_unless(is_whole, top));
            }
            lanes.extend(self.assemble(&pieces, &ty)?);
        }
        Ok(lanes)
    }

    pub(super) fn store(
        &mut self,
        instruction: &Instruction,
        value: Typed,
        pointer: &[Id],
        alignment: u64,
    ) -> Result<Lanes> {
        if self.list_store(pointer, value.lanes, value.ty, alignment)? {
            return Ok(Lanes::new());
        }
        let access = Access { reads: false, writes: true };
        let (pointer, cells) = self.typed_access(instruction, value.ty, pointer, alignment, access)?;
        // One load may see the bytes of two stores, and they are two reads even of one value.
        let tag = self.build.fresh_tag();
        let read = self.read(value.lanes, tag);
        let mut rest = &read[..];
        for Cell { ty, offset, bits } in cells {
            let (lanes, later) = rest.split_at(super::shape::lane_count(&ty)?);
            rest = later;
            if matches!(ty, Type::Pointer(_)) {
                self.write_memory(pointer, offset, Stored::Pointer(Pointer::of(lanes)));
                continue;
            }
            let pieces = self.pieces(Typed { lanes, ty: &ty })?;
            let chunks = self.chunks(bits);
            let widths: Vec<Width> = chunks.iter().map(|&(width, _)| width).collect();
            let odd_bits = if bits.is_multiple_of(8) { 0 } else { bits };
            for (bytes, (_, start)) in self.build.regroup(&pieces, &widths).into_iter().zip(chunks) {
                self.write_memory(pointer, offset + start, Stored::Int { bytes, odd_bits });
            }
        }
        Ok(Lanes::new())
    }
}

/// A part of a value in memory: a pointer, an integer, or a vector that is kept as one.
struct Cell {
    ty: Type,
    offset: u64,
    bits: u32,
}
