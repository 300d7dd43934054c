//! Pointers: each is an offset from the address of an [`Object`]. The outside sees one as an address and an identity.

use super::heap::{Capture, OBJECT_WIDTH, Object, ObjectId, Origin, Place, Pointer};
use super::instruction::Typed;
use super::{Builder, Lanes, Lowerer, Result, unsupported};
use crate::ir::{Flags, Id, Op, Width};
use crate::llvm::{Form, Global, Instruction, Type};
use cranelift_entity::EntityRef;

/// An offset as a variable part and a constant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Sum {
    pub variable: Option<Id>,
    pub constant: u128,
}

impl Builder {
    pub(super) fn split_sum(&self, id: Id) -> Sum {
        let node = &self.dag[id];
        if let Some(constant) = node.constant() {
            return Sum { variable: None, constant };
        }
        if node.op == Op::Add
            && node.flags == Flags::NONE
            && let Some(constant) = self.dag[node.operands[1]].constant()
        {
            return Sum { variable: Some(node.operands[0]), constant };
        }
        Sum { variable: Some(id), constant: 0 }
    }

    /// `a + b` or `a - b`, with its constants gathered into one, so that offsets a constant apart are seen to be.
    pub(super) fn gathered(&mut self, op: Op, a: Id, b: Id) -> Id {
        let (left, right) = (self.split_sum(a), self.split_sum(b));
        let zero = self.dag.constant_like(a, 0);
        let variable = if op == Op::Sub && left.variable == right.variable {
            zero
        } else {
            self.op(op, &[left.variable.unwrap_or(zero), right.variable.unwrap_or(zero)])
        };
        let addend = if op == Op::Sub { right.constant.wrapping_neg() } else { right.constant };
        self.op_constant(Op::Add, variable, left.constant.wrapping_add(addend))
    }

    pub(super) fn objects_of(&self, pointer: Pointer) -> Vec<ObjectId> {
        self.cases(pointer.object).into_iter().map(|number| ObjectId::new(number as usize)).collect()
    }

    /// Whether a pointer can only be to locals that have not escaped.
    pub(super) fn is_private(&self, pointer: Pointer) -> bool {
        self.objects_of(pointer).iter().all(|&object| self.objects[object].place.is_none())
    }

    /// The term that `each` gives for whichever object a pointer has.
    pub(super) fn by_object(&mut self, pointer: Pointer, mut each: impl FnMut(&mut Builder, ObjectId) -> Id) -> Id {
        self.map_cases(pointer.object, &mut |build, number| each(build, ObjectId::new(number as usize)))
    }

    pub(super) fn pointer_to(&mut self, object: ObjectId, is_valid: Id) -> Pointer {
        let offset = self.dag.constant_like(self.objects[object].start, 0);
        Pointer { object: self.dag.constant(OBJECT_WIDTH, object.index() as u128), offset, is_valid }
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

    /// The object of a global or of a function.
    fn named_object(&mut self, name: &str, width: Width) -> Result<ObjectId> {
        let function = Global::of_function();
        let is_function = self.module.declares(name);
        let global = if is_function { Some(&function) } else { self.module.global(name) };
        // Offsets are signed, so they reach only half of the addresses.
        let fits = |global: &Global| u128::from(global.least_size) < width.sign_bit();
        let Some(global) = global.filter(|global| global.is_plain && fits(global)) else {
            return unsupported(format!("`@{name}`, which is not a plain global"));
        };
        let object = self.build.global_object(name, global, width)?;
        if !global.is_constant {
            self.behaviour.unseen.insert(name.to_owned());
        } else if global.bytes.is_none() && !is_function {
            self.behaviour.unseen.insert(name.to_owned());
            if global.definition.is_some() {
                self.objects.unread_constants.insert(object);
            }
        }
        Ok(object)
    }

    pub(super) fn constant_pointer(&mut self, form: &Form) -> Result<Pointer> {
        let width = self.address_width()?;
        let valid = self.build.dag.truth(true);
        let Form::Global { name, offset, is_inbounds } = form else {
            let null = self.build.null_object(width);
            let is_valid = match form {
                Form::Zero => valid,
                Form::Poison => self.build.dag.poison(Width::BOOL),
                _ => return unsupported("a pointer that is undef or a constant expression"),
            };
            return Ok(self.build.pointer_to(null, is_valid));
        };
        let object = self.named_object(name, width)?;
        let mut pointer = self.build.pointer_to(object, valid);
        self.note_found(pointer, &[]);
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
        let rank = self.objects.escaped_locals.len();
        self.objects.escaped_locals.push(id);
        self.behaviour.note_inexact("the address of an `alloca`");
        self.behaviour.uses_tags |= self.objects.tagged.contains(&id);
        let name = format!("local {} of {} bytes", rank + 1, self.build.dag[object.end].imm);
        let address = self.build.aligned_address(&name, self.build.dag[object.end].width, object.alignment);
        // The local itself is one function's alone, so its identity is that of an object which both share.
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

    pub(super) fn note_address_seen(&mut self, object: ObjectId) {
        if let Some(uncaptured) = self.objects.uncaptured.get(&object).filter(|it| it.hides_address) {
            self.behaviour.note_inexact(&uncaptured.promise);
            self.behaviour.promises.insert(uncaptured.promise.clone());
        }
    }

    /// A pointer's address, for code that captures it by making an integer of it or by comparing it.
    fn captured_address(&mut self, pointer: Pointer) -> Id {
        for object in self.build.objects_of(pointer) {
            self.note_address_seen(object);
            self.note_captured(object, Capture::Address);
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
}
