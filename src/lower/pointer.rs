//! Pointers, and the objects that they may reach.
//!
//! A pointer is an offset from the address of an *object*. Each source of pointers is an object of its own: an
//! argument, a global, an `alloca`, a pointer that is loaded or that a call returns. An object says which offsets may
//! be accessed. It does not own its bytes: two objects share those whose addresses are equal, so arguments may alias.

use super::instruction::Typed;
use super::shape::POINTER_LANES;
use super::{Builder, Lanes, Lowerer, Result, Role, unsupported};
use crate::ir::{Flags, Id, Input, Op, Width};
use crate::llvm::{Access, Form, Gep, Global, Instruction, Type};
use cranelift_entity::{EntityRef, entity_impl};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ObjectId(u32);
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

/// What one function may do, and has done, with the objects.
#[derive(Default)]
pub(super) struct ObjectUse {
    /// What attributes allow, where they limit it.
    pub allowed: FxHashMap<ObjectId, Access>,
    pub allowed_outside: Access,
    pub noalias: FxHashSet<ObjectId>,
    pub escaped_locals: usize,
    /// The objects that pointers stored in each local point to.
    pub contents: FxHashMap<ObjectId, Vec<ObjectId>>,
    pub accesses: Vec<super::memory::Touch>,
    pub loads: FxHashMap<super::memory::Query, Lanes>,
    pub alias_tags: FxHashSet<String>,
    /// The objects whose pointers were passed to a call or left in memory, and so may come back as outside pointers.
    pub passed_out: FxHashSet<ObjectId>,
    /// Whether memory was accessed through an outside pointer that may be one of those.
    pub has_lost_track: bool,
    /// The arguments whose addresses are promised not to be looked at, each with that promise.
    pub uncaptured: FxHashMap<ObjectId, String>,
    /// The locals that hold more than whole bytes of integers.
    pub tagged: FxHashSet<ObjectId>,
    /// The locals of inlined functions that have returned.
    pub ended: FxHashSet<ObjectId>,
    /// The constants that have an initializer whose bytes are not kept.
    pub unread_constants: FxHashSet<ObjectId>,
    /// One for each inlined function that is running.
    pub callee_limits: Vec<CalleeLimit>,
}

/// What the attributes of a call allow the function that is inlined for it to access.
pub(super) struct CalleeLimit {
    pub callee: String,
    /// Locals from this one on are its own.
    pub first_local: ObjectId,
    pub arguments: FxHashMap<ObjectId, Access>,
    pub other_memory: Access,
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

/// An offset as a variable part and a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub variable: Option<Id>,
    pub constant: u128,
}

impl Builder {
    pub(super) fn split_sum(&self, id: Id) -> Sum {
        let node = &self.dag[id];
        let addend =
            if node.op == Op::Add && node.flags == Flags::NONE { self.dag[node.operands[1]].constant() } else { None };
        match (node.constant(), addend) {
            (Some(constant), _) => Sum { variable: None, constant },
            (_, Some(constant)) => Sum { variable: Some(node.operands[0]), constant },
            _ => Sum { variable: Some(id), constant: 0 },
        }
    }

    /// `a + b` or `a - b`, with its constants gathered into one, so that offsets a constant apart are seen to be.
    pub(super) fn gathered(&mut self, op: Op, a: Id, b: Id) -> Id {
        let (left, right) = (self.split_sum(a), self.split_sum(b));
        let zero = self.dag.constant_like(a, 0);
        let variable = match (left.variable, right.variable) {
            _ if op == Op::Sub && left.variable == right.variable => zero,
            (left, right) => self.op(op, &[left.unwrap_or(zero), right.unwrap_or(zero)]),
        };
        let addend = if op == Op::Sub { right.constant.wrapping_neg() } else { right.constant };
        self.op_constant(Op::Add, variable, left.constant.wrapping_add(addend))
    }

    pub(super) fn objects_of(&self, pointer: Pointer) -> Vec<ObjectId> {
        self.cases(pointer.object).into_iter().map(|number| ObjectId::new(number as usize)).collect()
    }

    /// The term that `each` gives for whichever object a pointer has.
    pub(super) fn by_object(&mut self, pointer: Pointer, mut each: impl FnMut(&mut Builder, ObjectId) -> Id) -> Id {
        self.map_cases(pointer.object, &mut |build, number| each(build, ObjectId::new(number as usize)))
    }

    pub(super) fn pointer_to(&mut self, object: ObjectId, is_valid: Id) -> Pointer {
        let offset = self.dag.constant_like(self.objects[object].start, 0);
        Pointer { object: self.dag.constant(OBJECT_WIDTH, object.index() as u128), offset, is_valid }
    }

    /// The object that both functions know by `key`.
    fn shared_object(&mut self, key: String, make: impl FnOnce(&mut Builder, Id) -> Object) -> ObjectId {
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
    fn sized_object(&mut self, name: &str, origin: Origin, size: Id, alignment: u64) -> Object {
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

    fn aligned_address(&mut self, name: &str, width: Width, alignment: u64) -> Id {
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
            lifetime: Some(property(self, "calls outlived", super::effects::COUNT_WIDTH)),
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

    fn global_object(&mut self, name: &str, global: &Global, width: Width) -> Result<ObjectId> {
        // Two modules may number their string constants differently.
        let is_anonymous = global.is_unnamed && global.bytes.is_some();
        let Global { size, alignment, is_constant, bytes, .. } = global;
        let key = format!("{:?}", (if is_anonymous { "" } else { name }, size, alignment, is_constant, bytes));
        let name = format!("@{name}");
        // Two variables are kept apart, which two with one name and so one address cannot be.
        let is_namesake = |other: &Object| other.origin == Origin::Variable && other.name == name;
        if !is_constant && !self.objects_by_key.contains_key(&key) && self.objects.values().any(is_namesake) {
            return unsupported(format!("another size or alignment of `{name}` than the source"));
        }
        Ok(self.shared_object(key, |build, identity| {
            let size = match global.size {
                Some(size) => build.dag.constant(width, size.into()),
                None => build.circumstance(format!("{name}: end offset"), width),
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
        let others = self.objects.values().filter(|other| other.origin == Origin::Variable);
        let others: Vec<(Id, Id)> = others.filter_map(|other| Some((other.place?.address, other.end))).collect();
        for (address, size) in others {
            for (from, size, to) in [(address, size, place.address), (place.address, new.end, address)] {
                let gap = self.op(Op::Sub, &[to, from]);
                let axiom = self.op(Op::Ule, &[size, gap]);
                self.axioms.push(axiom);
            }
        }
    }

    /// Notes what is true of every object's addresses, for a claim that looks at them.
    fn add_address_axioms(&mut self, object: ObjectId) {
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
            self.op(Op::Ule, &[is_null, is_empty]),
        ];
        let axiom = self.all(&conditions);
        if !self.axioms.contains(&axiom) {
            self.axioms.push(axiom);
        }
    }
}

impl Lowerer<'_> {
    pub(super) fn address_width(&self) -> Result<Width> {
        match self.module.layout().address_width() {
            Some(width) if self.options.is_some() => Ok(width),
            Some(_) => unsupported("a pointer"),
            None => unsupported("pointers of a layout that is not known or not plain"),
        }
    }

    pub(super) fn constant_pointer(&mut self, form: &Form) -> Result<Pointer> {
        let width = self.address_width()?;
        let valid = self.build.dag.truth(true);
        let Form::Global { name, offset, is_inbounds } = form else {
            let null = self.build.shared_object("null".into(), |build, _| {
                let zero = build.dag.constant(width, 0);
                let place = Some(Place { address: zero, identity: build.dag.constant(OBJECT_WIDTH, 0) });
                Object { place, ..build.sized_object("null", Origin::Null, zero, 1) }
            });
            let is_valid = match form {
                Form::Zero => valid,
                Form::Poison => self.build.dag.poison(Width::BOOL),
                _ => return unsupported("a pointer that is undef or a constant expression"),
            };
            return Ok(self.build.pointer_to(null, is_valid));
        };
        let function = Global::of_function();
        let global = self.module.global(name).or(if self.module.declares(name) { Some(&function) } else { None });
        let Some(global) = global.filter(|global| global.is_plain && global.size < Some(1 << (width.bits() - 1)))
        else {
            return unsupported(format!("`@{name}`, which is not a plain global"));
        };
        let object = self.build.global_object(name, global, width)?;
        if global.is_constant && global.bytes.is_none() && !self.module.declares(name) {
            self.behaviour.unseen.insert(name.to_string());
            if global.definition.is_some() {
                self.objects.unread_constants.insert(object);
            }
        }
        let mut pointer = self.build.pointer_to(object, valid);
        pointer.offset = self.build.dag.constant(width, *offset as u128);
        if *is_inbounds && *offset != 0 {
            let is_inside = self.is_in_bounds(pointer);
            pointer.is_valid = self.build.poison_unless(is_inside, valid);
        }
        Ok(pointer)
    }

    pub(super) fn alloca(&mut self, instruction: &Instruction, ty: &Type, alignment: u64) -> Result<Lanes> {
        let width = self.address_width()?;
        let count = instruction.operands.first().map_or(Some(1), |count| count.int());
        let size = self.module.layout().size(ty).zip(count).and_then(|(size, count)| count.checked_mul(size.into()));
        let Some(size) = size.filter(|&size| size < width.sign_bit()) else {
            return unsupported("an `alloca` whose size is not a constant");
        };
        let size = self.build.dag.constant(width, size);
        let name = instruction.name.clone().unwrap_or_default();
        let object = self.build.sized_object(&name, Origin::Local, size, alignment);
        let (object, valid) = (self.build.objects.push(object), self.build.dag.truth(true));
        Ok(self.build.pointer_to(object, valid).lanes())
    }

    /// Gives a local an address that the outside may know. The two functions' locals are paired in the order of this.
    pub(super) fn escape(&mut self, id: ObjectId) {
        let object = self.build.objects[id].clone();
        if object.place.is_some() {
            return;
        }
        let rank = self.objects.escaped_locals;
        self.objects.escaped_locals += 1;
        self.behaviour.note_inexact("the address of an `alloca`");
        self.behaviour.uses_tags |= self.objects.tagged.contains(&id);
        let name = format!("local {} of {} bytes", rank + 1, self.build.dag[object.end].imm);
        let address = self.build.aligned_address(&name, self.build.dag[object.end].width, object.alignment);
        let twin =
            self.build.shared_object(name, |_, identity| Object { place: Some(Place { address, identity }), ..object });
        let identity = self.build.objects[twin].place.expect("it was just given one").identity;
        self.build.objects[id].place = Some(Place { address, identity });
        self.build.objects[id].escape_rank = Some(rank);
        self.escape_contents(id);
    }

    pub(super) fn escape_contents(&mut self, local: ObjectId) {
        for pointee in self.objects.contents.remove(&local).unwrap_or_default() {
            self.objects.passed_out.insert(pointee);
            self.escape(pointee);
        }
    }

    /// A pointer as the outside sees it. Both terms are poison if it is.
    pub(super) fn expose(&mut self, pointer: Pointer) -> Place {
        for object in self.build.objects_of(pointer) {
            self.escape(object);
        }
        let place = |build: &Builder, object: ObjectId| build.objects[object].place.expect("it has escaped");
        let base = self.build.by_object(pointer, |build, object| place(build, object).address);
        let identity = self.build.by_object(pointer, |build, object| place(build, object).identity);
        let address = self.build.gathered(Op::Add, base, pointer.offset);
        Place {
            address: self.build.poison_unless(pointer.is_valid, address),
            identity: self.build.poison_unless(pointer.is_valid, identity),
        }
    }

    /// A pointer's address, for code that computes with it.
    pub(super) fn address(&mut self, pointer: Pointer) -> Id {
        let address = self.expose(pointer).address;
        for object in self.build.objects_of(pointer) {
            self.build.add_address_axioms(object);
            if !matches!(self.build.objects[object].origin, Origin::Argument | Origin::Null) {
                // Nothing here says that two globals do not overlap.
                self.behaviour.note_inexact("the address of a global or of a pointer from outside");
            }
        }
        address
    }

    /// A pointer's address, for code that captures it by making an integer of it or by comparing it.
    fn captured_address(&mut self, pointer: Pointer) -> Id {
        for object in self.build.objects_of(pointer) {
            self.behaviour.promises.extend(self.objects.uncaptured.get(&object).cloned());
        }
        self.address(pointer)
    }

    pub(super) fn compare_pointers(&mut self, op: Op, flags: Flags, a: &[Id], b: &[Id]) -> Result<Id> {
        let addresses = [self.captured_address(Pointer::of(a)), self.captured_address(Pointer::of(b))];
        Ok(self.node(self.build.dag.node(op, &addresses).with_flags(flags)))
    }

    pub(super) fn pointer_to_integer(&mut self, pointer: Typed, to: &Type) -> Result<Lanes> {
        let (Type::Pointer(_), Some(width)) = (pointer.ty, to.width()) else {
            return unsupported(format!("a `ptrtoint` to `{to}`"));
        };
        let address = self.captured_address(Pointer::of(pointer.lanes));
        Ok([self.build.resize(address, width, Op::ZExt)].into())
    }

    /// Whether a pointer is within its object, or just past it.
    fn is_in_bounds(&mut self, pointer: Pointer) -> Id {
        self.build.by_object(pointer, |build, object| {
            let Object { start, end, .. } = build.objects[object];
            let conditions = [build.op(Op::Sle, &[start, pointer.offset]), build.op(Op::Sle, &[pointer.offset, end])];
            build.all(&conditions)
        })
    }

    /// The bytes that each index of a `getelementptr` moves by. One that overflows against `flags` is poison.
    fn gep_steps(&mut self, gep: &Gep, indices: &[Typed], width: Width) -> Result<Vec<Id>> {
        let layout = self.module.layout();
        let no_size = || super::Unsupported("a `getelementptr` over a type with no known size".into());
        let mut steps = Vec::new();
        let mut pointee = &gep.pointee;
        for (at, index) in indices.iter().enumerate() {
            let Some(index_width) = index.ty.width() else {
                return unsupported(format!("an index of the type `{}`", index.ty));
            };
            let mut index = index.lanes[0];
            if at > 0 && matches!(pointee, Type::Struct(_)) {
                let field = self.build.dag[index].constant().ok_or_else(no_size)? as u64;
                steps.push(self.build.dag.constant(width, layout.offset(pointee, field).ok_or_else(no_size)?.into()));
                pointee = pointee.member(field).ok_or_else(no_size)?;
                continue;
            }
            if at > 0 {
                let (Type::Array(_, element) | Type::Vector(_, element)) = pointee else { return Err(no_size()) };
                pointee = element;
            }
            if index_width > width {
                index = self.build.dag.simplify(crate::ir::Node::new(Op::Trunc, width, &[index]).with_flags(gep.flags));
            }
            index = self.build.resize(index, width, Op::SExt);
            let size = layout.size(pointee).ok_or_else(no_size)?;
            let stride = self.build.dag.constant(width, size.into());
            let flags = if size == 1 { Flags::NONE } else { gep.flags };
            steps.push(self.build.dag.simplify(self.build.dag.node(Op::Mul, &[index, stride]).with_flags(flags)));
        }
        Ok(steps)
    }

    pub(super) fn gep(&mut self, gep: &Gep, args: &[Typed], ty: &Type) -> Result<Lanes> {
        if *ty != Type::Pointer(0) {
            return unsupported(format!("a `getelementptr` that gives `{ty}`"));
        }
        let base = Pointer::of(args[0].lanes);
        let width = self.address_width()?;
        let mut pointer = base;
        let mut conditions = Vec::new();
        let mut total = self.build.dag.constant(width, 0);
        for step in self.gep_steps(gep, &args[1..], width)? {
            if self.build.dag[step].constant() == Some(0) {
                continue;
            }
            let before = pointer;
            pointer.offset = self.build.gathered(Op::Add, before.offset, step);
            if gep.flags != Flags::NONE {
                total = self.build.dag.simplify(self.build.dag.node(Op::Add, &[total, step]).with_flags(gep.flags));
                conditions.push(self.build.is_not_poison(total));
            }
            conditions.extend(self.step_conditions(gep, before, step, pointer));
        }
        let mut holds = self.build.all(&conditions);
        // With no index but zeros, no pointer is out of bounds.
        let mut stays = self.build.dag.truth(true);
        for index in &args[1..] {
            let is_zero = self.build.op_constant(Op::Eq, index.lanes[0], 0);
            stays = self.build.op(Op::And, &[stays, is_zero]);
        }
        holds = self.build.op(Op::Or, &[holds, stays]);
        pointer.is_valid = self.build.poison_unless(holds, base.is_valid);
        Ok(pointer.lanes())
    }

    /// What the flags of a `getelementptr` promise of one step from `before` to `after`.
    fn step_conditions(&mut self, gep: &Gep, before: Pointer, step: Id, after: Pointer) -> Vec<Id> {
        let is_backward = self.build.op_constant(Op::Slt, step, 0);
        let mut conditions = Vec::new();
        if gep.is_inbounds {
            // No object wraps round the address space, so a step within one does not.
            let overflows = self.build.op(Op::SAddO, &[before.offset, step]);
            conditions.extend([
                self.is_in_bounds(before),
                self.is_in_bounds(after),
                self.build.dag.simplify_not(overflows),
            ]);
            if gep.flags.has(Flags::NUW) {
                conditions.push(self.build.dag.simplify_not(is_backward));
            }
            return conditions;
        }
        for flag in gep.flags.each() {
            let address = self.address(before);
            let carries = self.build.op(Op::UAddO, &[address, step]);
            // Adding a negative number wraps below zero unless it carries.
            let should_carry = if flag == Flags::NSW { is_backward } else { self.build.dag.truth(false) };
            conditions.push(self.build.op(Op::Eq, &[carries, should_carry]));
        }
        conditions
    }
}
