//! What attributes promise. One that has no model here is noted, so that no verdict can rest on ignoring it.

use super::heap::{Location, ObjectId, Origin, Pointer};
use super::run::Uncaptured;
use super::shape::{limb_widths, parts};
use super::{Frame, Lanes, Lowerer, Result, Role, unsupported};
use crate::ir::{Constraints, Id, Input, Interval, Op, Width};
use crate::llvm::{
    Access, Attributes, Function, HIDDEN_PLACES, Instruction, Type, Value, attribute_name, is_convention, is_inherited,
};
use cranelift_entity::EntityRef;

/// What a function without calls always keeps to, if it ends. With calls, it depends only on what they are.
const ABOUT_CALLS: [&str; 9] =
    ["nounwind", "willreturn", "mustprogress", "nofree", "nosync", "norecurse", "nocallback", "convergent", "strictfp"];

pub(super) fn is_passed_as_copy(attribute: &str) -> bool {
    matches!(attribute_name(attribute), "byval" | "inalloca" | "preallocated")
}

/// A parameter as the owner of a promise.
pub(super) fn parameter_of(parameter: Value, function: &str) -> String {
    format!("parameter {} of {function}", parameter.index() + 1)
}

pub(super) fn is_about_captures(attribute: &str) -> bool {
    matches!(attribute_name(attribute), "nocapture" | "captures")
}

/// Whether such an attribute lets the function look at the pointer's address.
pub(super) fn allows_address(captures: &str) -> bool {
    ["captures(address)", "captures(address,"].iter().any(|start| captures.starts_with(start))
}

pub(super) fn is_about_calls(attribute: &str) -> bool {
    ABOUT_CALLS.contains(&attribute) || is_about_captures(attribute)
}

/// A promise for each kind of access to `place` that is not allowed.
fn promises_not_to_access(allowed: Access, place: &str, owner: &str) -> Vec<String> {
    let mut promises = Vec::new();
    if !allowed.reads {
        promises.push(format!("a promise not to read {place} on {owner}"));
    }
    if !allowed.writes {
        promises.push(format!("a promise not to write {place} on {owner}"));
    }
    promises
}

/// What a call, or one of its arguments, promises of the memory that loads and stores can reach.
pub(super) fn memory_promises(attributes: &Attributes, owner: &str) -> Vec<String> {
    let mut promises = promises_not_to_access(attributes.argument_memory, "its arguments' memory", owner);
    promises.extend(promises_not_to_access(attributes.other_memory, "other memory", owner));
    promises
}

/// What a function or a call promises of the memory that only calls can reach.
pub(super) fn hidden_memory_promises(attributes: &Attributes, owner: &str) -> Vec<String> {
    let mut promises = Vec::new();
    for (place, allowed) in HIDDEN_PLACES.iter().zip(attributes.hidden_memory) {
        promises.extend(promises_not_to_access(allowed, &format!("`{place}`"), owner));
    }
    promises
}

impl Lowerer<'_> {
    fn within(&mut self, value: Id, list: &[Interval]) -> Id {
        let mut is_inside = self.build.dag.truth(false);
        for &interval in list {
            let constraints = Constraints { ranges: vec![interval], ..Constraints::default() };
            let is_in_this = constraints.conditions(&mut self.build.dag, value)[0];
            is_inside = self.build.op(Op::Or, &[is_inside, is_in_this]);
        }
        self.build.poison_unless(is_inside, value)
    }

    fn promised_pointer(&mut self, mut pointer: Pointer, attributes: &Attributes) -> Lanes {
        let mut conditions = Vec::new();
        let objects = self.build.objects_of(pointer);
        let is_local = objects.iter().all(|&object| self.build.objects[object].origin == Origin::Local);
        let is_start = self.build.dag[pointer.offset].constant() == Some(0);
        // The start of a local is not null, and asking for its address would make it escape.
        let is_start_of_local = is_local && is_start;
        if attributes.nonnull && !is_start_of_local {
            // Whether any other pointer may be null depends on where objects may lie.
            let is_constant = |&object: &ObjectId| matches!(self.build.objects[object].origin, Origin::Constant(_));
            let is_as_given = is_start && !objects.iter().any(is_constant);
            let address = if is_as_given { self.expose(pointer).address } else { self.address(pointer) };
            conditions.push(self.build.op_constant(Op::Ne, address, 0));
        }
        if let Some(alignment) = attributes.alignment {
            let mut each: Vec<Lanes> = Vec::new();
            for &object in &objects {
                each.push([self.is_aligned(Location { object, offset: pointer.offset }, alignment)].into());
            }
            conditions.extend(self.build.pick_by_case(pointer.object, &each));
        }
        let holds = self.build.all(&conditions);
        pointer.is_valid = self.build.poison_unless(holds, pointer.is_valid);
        if attributes.dereferenceable > 0 {
            self.access(&pointer.lanes(), attributes.dereferenceable, 1, Access::NONE);
        }
        pointer.lanes()
    }

    /// A value, made poison where it breaks the attributes that say what it is. `noundef` is not among them.
    pub(super) fn restricted(&mut self, lanes: &[Id], ty: &Type, attributes: &Attributes) -> Result<Lanes> {
        if attributes.nonnull || attributes.alignment.is_some() || attributes.dereferenceable > 0 {
            if *ty != Type::Pointer(0) {
                return unsupported(format!("an attribute of pointers on a {ty}"));
            }
            return Ok(self.promised_pointer(Pointer::of(lanes), attributes));
        }
        let mut lanes: Lanes = lanes.into();
        for list in &attributes.ranges {
            let fits = |width: Width| list.iter().all(|interval| interval.low | interval.high <= width.mask());
            if !ty.scalar().width().is_some_and(fits) {
                return unsupported(format!("a `range` on a {ty}"));
            }
            for lane in &mut lanes {
                *lane = self.within(*lane, list);
            }
        }
        Ok(lanes)
    }

    /// A value as its attributes leave it, with what they require.
    pub(super) fn promised(&mut self, lanes: &[Id], ty: &Type, attributes: &Attributes) -> Result<Lanes> {
        let lanes = self.restricted(lanes, ty, attributes)?;
        Ok(if attributes.noundef { self.require_all_defined(&lanes) } else { lanes })
    }

    /// The inputs that both functions know by `key`, as a value of the type `ty`. `like` describes them.
    pub(super) fn inputs(&mut self, key: &str, ty: &Type, like: &Input, origin: Origin) -> Result<Lanes> {
        let mut lanes = Lanes::new();
        for part in parts(ty)? {
            let (key, name) = (format!("{key}{} {}", part.path, part.ty), format!("{}{}", like.name, part.path));
            let Type::Int(bits) = part.ty else {
                let input = Input { name, width: self.address_width()?, ..like.clone() };
                lanes.extend(self.build.input_pointer(key, input, origin.clone()).lanes());
                continue;
            };
            let mut limbs = Vec::new();
            for (at, width) in limb_widths(bits).into_iter().enumerate() {
                // The first limb carries the poison of them all.
                let input = Input { name: name.clone(), width, noundef: like.noundef || at > 0, ..like.clone() };
                let role = if at == 0 { Role::Data } else { Role::Limb };
                limbs.push(self.build.shared_input(format!("{key} {at}"), input, role));
            }
            lanes.extend(self.build.share_poison(&limbs));
        }
        Ok(lanes)
    }

    /// Notes the attributes of a function, a parameter or a result that have no model. `owner` says whose they are.
    pub(super) fn note_attributes(&mut self, attributes: &Attributes, owner: &str) {
        self.behaviour.promises_about_calls.extend(hidden_memory_promises(attributes, owner));
        for attribute in &attributes.others {
            let promise = format!("`{attribute}` on {owner}");
            if is_about_captures(attribute) || attribute == "inreg" || is_convention(attribute) {
                // `limit_argument` sees to the first, and the headers are compared for the others.
            } else if is_about_calls(attribute) {
                self.behaviour.promises_about_calls.insert(promise);
            } else if attribute == "noalias" {
                self.behaviour.promises.insert(promise);
            } else if is_inherited(attribute) || attribute_name(attribute) == "sret" {
                self.behaviour.note_inexact(&promise);
                self.behaviour.promises.insert(promise);
            } else if !matches!(attribute_name(attribute), "noreturn" | "initializes") {
                self.behaviour.note_unmodelled(&promise);
            }
        }
    }

    /// Takes note of what the function that is compared promises of the memory behind one of its parameters.
    pub(super) fn limit_argument(&mut self, function: &Function, parameter: Value, lanes: &[Id]) -> Result<()> {
        let Instruction { ty, attributes, .. } = &function[parameter];
        let Attributes { argument_memory, other_memory, .. } = function.attributes;
        // A pointer within an aggregate may count as an argument or not, so only what neither allows is ruled out.
        let allowed = match ty.scalar() {
            Type::Pointer(_) => argument_memory.and(attributes.argument_memory),
            _ => argument_memory.or(other_memory),
        };
        for part in parts(ty)?.into_iter().filter(|part| part.ty == Type::Pointer(0)) {
            let object = self.build.objects_of(Pointer::of(&lanes[part.lanes]))[0];
            self.objects.allowed.insert(object, allowed);
            if attributes.has("noalias") {
                self.objects.noalias.insert(object);
            }
            if let Some(attribute) = attributes.others.iter().find(|attribute| is_about_captures(attribute)) {
                let promise = format!("`{attribute}` on {}", parameter_of(parameter, "the function"));
                let hides_address = !allows_address(attribute);
                self.objects.uncaptured.insert(object, Uncaptured { promise, hides_address });
            }
            for attribute in attributes.others.iter().filter(|attribute| attribute_name(attribute) == "initializes") {
                let promise = format!("`{attribute}` on {}", parameter_of(parameter, "the function"));
                self.note_initializes(promise, attribute, object);
            }
        }
        Ok(())
    }

    /// Gives a parameter its argument, as its attributes leave it.
    pub(super) fn bind(&mut self, frame: &mut Frame, parameter: Value, argument: &[Id]) -> Result<()> {
        let instruction = &frame.function[parameter];
        let attributes = &instruction.attributes;
        if attributes.others.iter().any(|attribute| is_passed_as_copy(attribute)) {
            return unsupported("an argument that is passed as a copy in memory");
        }
        let lanes = self.promised(argument, &instruction.ty, attributes)?;
        frame.terms.insert(parameter, lanes);
        Ok(())
    }

    /// A limit on memory is checked of the loads and stores of the function that is compared, and of nothing else.
    pub(super) fn note_access(&mut self, allowed: Access, owner: &str) {
        self.behaviour.promises_about_memory.extend(promises_not_to_access(allowed, "memory", owner));
    }
}
