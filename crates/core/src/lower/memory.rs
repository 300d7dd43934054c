//! Memory, as the history of what was done to it. A load goes back through that history, and selects among the stores
//! that may have written its bytes.

use super::heap::{
    BYTE, Capture, Location, Memory, OBJECT_WIDTH, Object, ObjectId, Origin, Place, Pointer, Query, State, Stored, Want,
};
use super::{Builder, Lanes, Lowerer};
use crate::ir::{Id, Op, Table, Width};
use crate::llvm::elements;
use std::sync::Arc;

impl Builder {
    pub(super) fn state(&mut self, state: State) -> Option<Memory> {
        Some(*self.known_states.entry(state.clone()).or_insert_with(|| self.states.push(state)))
    }

    /// How many bytes `a` is past `b`, unless they are in objects that cannot overlap.
    pub(super) fn distance(&mut self, a: Location, b: Location) -> Option<Id> {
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
        if !may_overlap {
            return None;
        }
        // Nothing else can reach a local that has not escaped.
        let (first, second) = (first.place?, second.place?);
        let bases = self.op(Op::Sub, &[first.address, second.address]);
        Some(self.gathered(Op::Add, bases, offsets))
    }

    pub(super) fn moved(&mut self, at: Location, bytes: u64) -> Location {
        let step = self.dag.constant_like(at.offset, bytes.into());
        Location { offset: self.gathered(Op::Add, at.offset, step), ..at }
    }

    /// Whether two runs of bytes overlap, given how far the first starts past the second.
    pub(super) fn overlap(&mut self, distance: Id, first_size: u64, second_size: u64) -> Id {
        let reach = self.dag.constant_like(distance, (first_size - 1).into());
        let shifted = self.gathered(Op::Add, distance, reach);
        self.op_constant(Op::Ult, shifted, (first_size + second_size - 1).into())
    }
}

impl Lowerer<'_> {
    /// How many bytes a query is about.
    fn size_wanted(&self, query: Query) -> u64 {
        match query.want {
            Want::Int { width, .. } => u64::from(width.bits() / 8),
            Want::Pointer => self.size_of(query.at.offset),
            Want::Tag | Want::IsWritten => 1,
        }
    }

    fn size_of(&self, term: Id) -> u64 {
        u64::from(self.build.dag[term].width.bits() / 8)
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

    /// The byte or the tag at a location when the function starts, or after the call with this number.
    fn unknown_contents(&mut self, at: Location, want: Want, after_call: Option<u128>) -> Id {
        if want == Want::IsWritten {
            return self.build.dag.truth(false);
        }
        let object = &self.build.objects[at.object];
        if object.origin == Origin::Local && after_call.is_none() {
            return if want == Want::Tag { self.build.dag.constant(OBJECT_WIDTH, 0) } else { self.build.undef(BYTE) };
        }
        let place = object.place.expect("a call writes only the locals that have escaped");
        let address = self.build.gathered(Op::Add, place.address, at.offset);
        let when = after_call.map_or(String::new(), |call| format!(" after call {call}"));
        if want == Want::Tag {
            return self.build.unknown(&format!("tag{when}"), address, OBJECT_WIDTH);
        }
        let bits = self.build.unknown(&format!("byte{when}"), address, BYTE);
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
                for object in self.build.objects_of(pointer) {
                    self.note_address_seen(object);
                }
                let place = self.expose(pointer);
                (place.address, place.identity)
            }
            Stored::Copied { byte, from, memory } if query.want == Want::Tag => {
                (byte, self.read_in(memory, from, 0, Want::Tag)[0])
            }
            Stored::Copied { byte, .. } => (byte, self.build.dag.constant(OBJECT_WIDTH, 0)),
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
        let variable = sum.variable.expect("it is not a constant");
        let mut found = self.contents(Query { memory: earlier, ..query })[0];
        for (index, &byte) in bytes.iter().enumerate() {
            let is_hit = self.build.op_constant(Op::Eq, variable, (index as u128).wrapping_sub(sum.constant));
            found = self.build.choose(is_hit, byte, found);
        }
        found
    }

    /// A pointer that no one store gives, put together from its bytes and its tag.
    fn assembled_pointer(&mut self, query: Query) -> Pointer {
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
        let mut pointer = self.build.loaded_pointer(place);
        // An object has one address. So if the bytes may be undef, the offset is what varies from read to read.
        if place.address != address {
            pointer.offset = self.build.op(Op::Sub, &[address, place.address]);
            self.behaviour.note_inexact("a pointer that is loaded from bytes that may be undef");
        }
        pointer
    }

    /// An integer or a pointer that no one store gives, put together from its bytes.
    fn assembled(&mut self, query: Query) -> Lanes {
        let Want::Int { width, odd_bits } = query.want else { return self.assembled_pointer(query).lanes() };
        let mut bytes = Vec::new();
        for index in 0..self.size_wanted(query) {
            let at = self.build.moved(query.at, index);
            bytes.push(self.contents(Query { at, want: Want::Int { width: BYTE, odd_bits }, ..query })[0]);
        }
        if self.module.layout().is_big_endian {
            bytes.reverse();
        }
        self.build.regroup(&bytes, &[width])
    }

    /// What a constant with known bytes holds. `None` if that must be put together from single bytes.
    fn constant_contents(&mut self, name: &str, bytes: &[u8], query: Query) -> Option<Id> {
        let width = match query.want {
            Want::Int { width, .. } => width,
            Want::Tag => return Some(self.build.dag.constant(OBJECT_WIDTH, 0)),
            Want::Pointer | Want::IsWritten => return None,
        };
        let size = width.bits() as usize / 8;
        let layout = self.module.layout();
        if let Some(offset) = self.build.dag[query.at.offset].constant() {
            // Past the end any value will do, since the access is undefined.
            let inside = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)?.get(..size));
            let value = inside.map_or(0, |inside| elements(inside, width, layout)[0]);
            return Some(self.build.dag.constant(width, value));
        }
        if width != BYTE {
            return None;
        }
        let table = Arc::new(Table { name: name.to_owned(), width, values: elements(bytes, width, layout) });
        let index = self.build.resize(query.at.offset, Width::I64, Op::SExt);
        Some(self.build.dag.load(&table, index))
    }

    fn contents_after_merge(&mut self, query: Query, which: Id, memories: &[Option<Memory>]) -> Lanes {
        let each: Vec<Lanes> = memories.iter().map(|&memory| self.contents(Query { memory, ..query })).collect();
        (0..each[0].len()).map(|lane| self.build.map_cases(which, &mut |_, way| each[way as usize][lane])).collect()
    }

    /// `None` if the call cannot have written the location.
    fn contents_after_call(&mut self, query: Query, call: Id, escaped_locals: usize) -> Option<Lanes> {
        let object = &self.build.objects[query.at.object];
        let had_escaped = object.escape_rank.is_some_and(|rank| rank < escaped_locals);
        if object.origin == Origin::Local && !had_escaped {
            return None;
        }
        if self.size_wanted(query) > 1 {
            return Some(self.assembled(query));
        }
        let mut each: Vec<Lanes> = Vec::new();
        for number in self.build.cases(call) {
            each.push([self.unknown_contents(query.at, query.want, Some(number))].into());
        }
        Some(self.build.pick_by_case(call, &each))
    }

    /// What an outside pointer finds after a marker. `None` if it cannot reach the local.
    fn contents_after_marker(
        &mut self,
        query: Query,
        local: ObjectId,
        starts: bool,
        earlier: Option<Memory>,
    ) -> Option<Lanes> {
        let Object { start, end, .. } = self.build.objects[local];
        let distance = self.build.distance(query.at, Location { object: local, offset: start })?;
        if self.size_wanted(query) > 1 {
            return Some(self.assembled(query));
        }
        // The outside sees a fresh local as it sees one that has no markers.
        let fresh = self.unknown_contents(query.at, query.want, None);
        let is_alive = self.build.dag.truth(starts);
        let inside = self.build.poison_unless(is_alive, fresh);
        let elsewhere = self.contents(Query { memory: earlier, ..query })[0];
        let is_inside = self.build.op(Op::Ult, &[distance, end]);
        Some([self.build.choose(is_inside, inside, elsewhere)].into())
    }

    /// `None` if the store cannot have written the location.
    fn contents_after_store(
        &mut self,
        query: Query,
        at: Location,
        value: Stored,
        earlier: Option<Memory>,
    ) -> Option<Lanes> {
        let size = self.size_wanted(query);
        let stored_size = match value {
            Stored::Int { bytes, .. } => self.size_of(bytes),
            Stored::Pointer(pointer) => self.size_of(pointer.offset),
            Stored::Copied { .. } => 1,
        };
        let distance = self.build.distance(query.at, at)?;
        let overlap = self.build.overlap(distance, size, stored_size);
        if self.build.dag[overlap].constant() == Some(0) {
            return None;
        }
        if query.want == Want::IsWritten {
            let (otherwise, always) =
                (self.contents(Query { memory: earlier, ..query })[0], self.build.dag.truth(true));
            return Some([self.build.choose(overlap, always, otherwise)].into());
        }
        // LLVM leaves such a load unspecified, where this model gives it the bits.
        if let (Stored::Int { odd_bits: stored, .. }, Want::Int { odd_bits: wanted, .. }) = (value, query.want)
            && stored != wanted
            && at.object == query.at.object
        {
            self.behaviour.note_unmodelled("a load and a store of two types, one not of whole bytes");
        }
        let is_same_place = self.build.dag[distance].constant() == Some(0) && size == stored_size;
        Some(match (value, query.want) {
            (Stored::Int { bytes, .. }, Want::Int { .. }) if is_same_place => [bytes].into(),
            (Stored::Pointer(pointer), Want::Pointer) if is_same_place => pointer.lanes(),
            _ if size > 1 => self.assembled(query),
            _ => [self.byte_after_store(query, distance, value, earlier)].into(),
        })
    }

    fn find_contents(&mut self, mut query: Query) -> Lanes {
        let Object { name, origin, .. } = self.build.objects[query.at.object].clone();
        if let Origin::Constant(bytes) = &origin {
            query.memory = None;
            if self.objects.unread_constants.contains(&query.at.object) {
                self.behaviour.note_inexact(&format!("what `{name}` holds"));
            }
            if let Some(bytes) = bytes {
                return match self.constant_contents(&name, bytes, query) {
                    Some(found) => [found].into(),
                    None => self.assembled(query),
                };
            }
        }
        // Go back past all that cannot have written the location.
        while let Some(memory) = query.memory {
            query.memory = match self.build.states[memory].clone() {
                State::Merge { which, memories } => return self.contents_after_merge(query, which, &memories),
                State::Marker { local, .. } if local == query.at.object => None,
                State::Marker { earlier, local, starts } => {
                    match self.contents_after_marker(query, local, starts, earlier) {
                        Some(found) => return found,
                        None => earlier,
                    }
                }
                State::Call { earlier, call, escaped_locals } => {
                    match self.contents_after_call(query, call, escaped_locals) {
                        Some(found) => return found,
                        None => earlier,
                    }
                }
                State::Store { earlier, at, value } => match self.contents_after_store(query, at, value, earlier) {
                    Some(found) => return found,
                    None => earlier,
                },
            };
        }
        if self.size_wanted(query) > 1 {
            return self.assembled(query);
        }
        [self.unknown_contents(query.at, query.want, None)].into()
    }

    pub(super) fn contents(&mut self, query: Query) -> Lanes {
        if let Some(known) = self.objects.loads.get(&query) {
            return known.clone();
        }
        let found = self.find_contents(query);
        self.objects.loads.insert(query, found.clone());
        found
    }

    fn read_in(&mut self, memory: Option<Memory>, pointer: Pointer, offset: u64, want: Want) -> Lanes {
        let mut each = Vec::new();
        for object in self.build.objects_of(pointer) {
            let at = self.build.moved(Location { object, offset: pointer.offset }, offset);
            let mut lanes = self.contents(Query { memory, at, want });
            // An integer has one lane, and a pointer has its poison in the last.
            let last = lanes.len() - 1;
            let is_alive = self.is_alive_in(object, memory);
            lanes[last] = self.build.poison_unless(is_alive, lanes[last]);
            each.push(lanes);
        }
        self.build.pick_by_case(pointer.object, &each)
    }

    /// The lanes that `want` gives at an offset from a pointer that was accessed.
    pub(super) fn read_memory(&mut self, pointer: Pointer, offset: u64, want: Want) -> Lanes {
        self.read_in(self.path.memory, pointer, offset, want)
    }

    /// Whether an object may hold more than whole bytes of integers.
    fn may_hold_tags(&self, id: ObjectId) -> bool {
        let object = &self.build.objects[id];
        self.objects.tagged.contains(&id)
            || (object.place.is_some() && !matches!(object.origin, Origin::Constant(Some(_))))
    }

    /// Notes what a store into an object lets the outside see, now or once the object escapes.
    fn note_stored(&mut self, object: ObjectId, value: Stored) {
        let is_visible = self.build.objects[object].place.is_some();
        if let Stored::Pointer(stored) = value {
            for pointee in self.build.objects_of(stored) {
                self.objects.contents.entry(object).or_default().push(pointee);
                self.note_captured(pointee, Capture::StoredIn(object));
            }
            if is_visible {
                self.escape_contents(object);
            }
        }
        let has_tag = match value {
            Stored::Int { odd_bits, .. } => odd_bits != 0,
            Stored::Pointer(_) => true,
            Stored::Copied { from, .. } => self.build.objects_of(from).into_iter().any(|it| self.may_hold_tags(it)),
        };
        if has_tag {
            self.objects.tagged.insert(object);
            self.behaviour.uses_tags |= is_visible;
        }
        self.behaviour.writes_memory |= is_visible;
    }

    pub(super) fn write_memory(&mut self, pointer: Pointer, offset: u64, value: Stored) {
        let objects = self.build.objects_of(pointer);
        let mut memories = Vec::new();
        for &object in &objects {
            self.note_stored(object, value);
            let at = self.build.moved(Location { object, offset: pointer.offset }, offset);
            memories.push(self.build.state(State::Store { earlier: self.path.memory, at, value }));
        }
        if let [only] = memories[..] {
            self.path.memory = only;
            return;
        }
        let position = |object: ObjectId| objects.binary_search(&object).expect("it is one of the cases") as u128;
        let which = self.build.by_object(pointer, |build, object| build.dag.constant(Width::I32, position(object)));
        self.path.memory = self.build.state(State::Merge { which, memories });
    }
}
