//! The objects that pointers may reach.
//!
//! Each source of pointers is an object of its own: an argument, a global, an `alloca`, a pointer that is loaded or that
//! a call returns. An object says which offsets may be accessed. It does not own its bytes: two objects share those
//! whose addresses are equal, so arguments may alias.

use super::heap::{OBJECT_WIDTH, Object, ObjectId, Origin, Place, Pointer};
use super::observed::COUNT_WIDTH;
use super::{Builder, Result, Role, unsupported};
use crate::ir::{Id, Input, Op, Width};
use crate::llvm::Global;

impl Builder {
    /// The object that both functions know by `key`.
    pub(super) fn shared_object(&mut self, key: String, make: impl FnOnce(&mut Builder, Id) -> Object) -> ObjectId {
        if let Some(&known) = self.objects_by_key.get(&key) {
            return known;
        }
        let identity = self.dag.constant(OBJECT_WIDTH, self.objects.len() as u128 + 1);
        let object = make(self, identity);
        let id = self.objects.push(object);
        self.objects_by_key.insert(key, id);
        id
    }

    /// An object with `size` bytes that is always there.
    pub(super) fn sized_object(&mut self, name: &str, origin: Origin, size: Id, alignment: u64) -> Object {
        let is_writable = self.dag.truth(matches!(origin, Origin::Variable | Origin::Local));
        let start = self.dag.constant_like(size, 0);
        let name = name.to_owned();
        Object {
            name,
            origin,
            place: None,
            alignment,
            start,
            end: size,
            is_writable,
            lifetime: None,
            escape_rank: None,
        }
    }

    pub(super) fn aligned_address(&mut self, name: &str, width: Width, alignment: u64) -> Id {
        let any = self.circumstance(format!("the address of {name}"), width);
        self.op_constant(Op::And, any, u128::from(alignment).wrapping_neg())
    }

    /// An object of which only the address is given. `property` gives each other thing about it, by name and width.
    fn open_object(
        &mut self,
        name: &str,
        origin: Origin,
        place: Place,
        mut property: impl FnMut(&mut Builder, &str, Width) -> Id,
    ) -> Object {
        let width = self.dag[place.address].width;
        let is_read_only = property(self, "is read-only", Width::BOOL);
        Object {
            name: name.to_owned(),
            origin,
            place: Some(place),
            alignment: 1,
            start: property(self, "first offset", width),
            end: property(self, "end offset", width),
            is_writable: self.dag.simplify_not(is_read_only),
            lifetime: Some(property(self, "calls outlived", COUNT_WIDTH)),
            escape_rank: None,
        }
    }

    /// The pointer that an argument or a call's result is. `input` describes its address, which is never undef.
    pub(super) fn input_pointer(&mut self, key: String, input: Input, origin: Origin) -> Pointer {
        let name = input.name.clone();
        let address = self.shared_input(key.clone(), Input::plain(&name, input.width), Role::Data);
        let poison = Input { width: Width::BOOL, may_be_undef: false, ..input };
        let poison = self.shared_input(format!("{key} poison"), poison, Role::PoisonOfLast);
        let object = self.shared_object(key, |build, identity| {
            let property =
                |build: &mut Builder, what: &str, width| build.circumstance(format!("{name}: {what}"), width);
            build.open_object(&name, origin, Place { address, identity }, property)
        });
        let is_valid = self.is_not_poison(poison);
        self.pointer_to(object, is_valid)
    }

    /// A pointer to the one address at which the outside compares two memories.
    pub(super) fn observer(&mut self, key: String, width: Width, origin: Origin) -> Pointer {
        let address = self.shared_input("observer".into(), Input::plain("address", width), Role::Observer);
        let object = self.shared_object(key, |build, identity| {
            let size = build.dag.constant(width, 1);
            Object { place: Some(Place { address, identity }), ..build.sized_object("address", origin, size, 1) }
        });
        let valid = self.dag.truth(true);
        self.pointer_to(object, valid)
    }

    /// The pointer that bytes of memory hold.
    pub(super) fn loaded_pointer(&mut self, place: Place) -> Pointer {
        let key = format!("{:?} {:?}", place.address, place.identity);
        let object = self.shared_object(key, |build, _| {
            let both = build.regroup(&[place.address, place.identity], &[Width::MAX])[0];
            let property = |build: &mut Builder, what: &str, width| build.unknown(what, both, width);
            build.open_object("a loaded pointer", Origin::Outside, place, property)
        });
        let is_valid = self.is_not_poison(place.address);
        self.pointer_to(object, is_valid)
    }

    pub(super) fn null_object(&mut self, width: Width) -> ObjectId {
        self.shared_object("null".into(), |build, _| {
            let zero = build.dag.constant(width, 0);
            let place = Some(Place { address: zero, identity: build.dag.constant(OBJECT_WIDTH, 0) });
            Object { place, ..build.sized_object("null", Origin::Null, zero, 1) }
        })
    }

    pub(super) fn global_object(&mut self, name: &str, global: &Global, width: Width) -> Result<ObjectId> {
        // Two modules may number their string constants differently.
        let is_anonymous = global.is_unnamed && global.bytes.is_some();
        let Global { size, least_size, alignment, is_constant, bytes, .. } = global;
        let key =
            format!("{:?}", (if is_anonymous { "" } else { name }, size, least_size, alignment, is_constant, bytes));
        let name = format!("@{name}");
        // Two variables are kept apart, which two with one name and so one address cannot be.
        let is_namesake = |other: &Object| other.origin == Origin::Variable && other.name == name;
        if !is_constant && !self.objects_by_key.contains_key(&key) && self.objects.values().any(is_namesake) {
            return unsupported(format!("another size or alignment of `{name}` than the source"));
        }
        Ok(self.shared_object(key, |build, identity| {
            let size = match global.size {
                Some(size) => build.dag.constant(width, size.into()),
                None => {
                    let any = build.circumstance(format!("{name}: end offset"), width);
                    build.op_constant(Op::SMax, any, global.least_size.into())
                }
            };
            let origin = if global.is_constant { Origin::Constant(global.bytes.clone()) } else { Origin::Variable };
            let place = Some(Place { address: build.aligned_address(&name, width, global.alignment), identity });
            let object = Object { place, ..build.sized_object(&name, origin, size, global.alignment) };
            build.keep_apart(&object);
            object
        }))
    }

    /// Notes that a new variable is not at address zero and overlaps no other, since a third pointer may reach either.
    fn keep_apart(&mut self, new: &Object) {
        let (Origin::Variable, Some(place)) = (&new.origin, new.place) else { return };
        let is_not_null = self.op_constant(Op::Ne, place.address, 0);
        self.axioms.push(is_not_null);
        for other in self.objects.keys() {
            let Object { origin: Origin::Variable, place: Some(other), end, .. } = self.objects[other] else {
                continue;
            };
            self.note_ends_before(other.address, end, place.address);
            self.note_ends_before(place.address, new.end, other.address);
        }
    }

    /// Notes that `size` bytes from `start` stop short of `next`, going round the address space if need be.
    fn note_ends_before(&mut self, start: Id, size: Id, next: Id) {
        let gap = self.op(Op::Sub, &[next, start]);
        let axiom = self.op(Op::Ule, &[size, gap]);
        self.axioms.push(axiom);
    }

    /// Notes what is true of every object's addresses, for a claim that looks at them.
    pub(super) fn add_address_axioms(&mut self, object: ObjectId) {
        let Object { start, end, place: Some(Place { address, .. }), origin, .. } = self.objects[object].clone() else {
            return;
        };
        // The address of a loaded pointer may be poison, which an axiom must never be.
        if origin == Origin::Null || self.dag[start].op == Op::Unknown {
            return;
        }
        let (first, last) = (self.op(Op::Add, &[address, start]), self.op(Op::Add, &[address, end]));
        let size = self.op(Op::Sub, &[end, start]);
        let (is_empty, is_null) = (self.op_constant(Op::Eq, size, 0), self.op_constant(Op::Eq, first, 0));
        let zero = self.dag.constant_like(size, 0);
        let conditions = [
            self.op(Op::Sle, &[start, end]),
            self.op(Op::Sle, &[zero, size]),
            self.op(Op::Ule, &[first, last]),
            // Only an empty object may start at address zero.
            self.op(Op::Ule, &[is_null, is_empty]),
        ];
        let axiom = self.all(&conditions);
        if !self.axioms.contains(&axiom) {
            self.axioms.push(axiom);
        }
    }
}
