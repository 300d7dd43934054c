//! Inlining a function of the module, and holding its body to what the call promises.
//!
//! Those promises are of one run of the callee, so that the source makes them of another run shows nothing. They are
//! checked of the callee's own accesses, and each unknown call that it makes carries them as promises of its own.

use super::attributes::{
    allows_address, hidden_memory_promises, is_about_calls, is_about_captures, memory_promises, parameter_of,
};
use super::heap::{Capture, ObjectId, Origin, Pointer, Touch};
use super::run::{Callee, Given};
use super::shape::parts;
use super::{Frame, Lanes, Lowerer, Result};
use crate::ir::Id;
use crate::llvm::{Access, Attributes, Call, Function, Instruction, Type, attribute_name, is_convention};
use cranelift_entity::EntityRef;
use std::collections::{BTreeMap, BTreeSet};

/// They are of the function on any input, and so hold in the target if they do in the source.
const OF_EVERY_RUN: [&str; 2] = ["speculatable", "nocreateundeforpoison"];

/// They hold of any pointer to a local, since nothing that is modelled catches an exception.
const TRUE_OF_LOCALS: [&str; 3] = ["sret", "writable", "dead_on_unwind"];

impl Callee {
    fn given_into(&self, object: ObjectId) -> impl Iterator<Item = &Given> {
        self.given.iter().filter(move |given| given.objects.contains(&object))
    }

    /// What every pointer that it has to an object allows, since an access does not show which of them it is through.
    fn allowed(&self, object: ObjectId) -> Access {
        let is_only_given = self.given_into(object).next().is_some() && !self.found.contains(&object);
        let otherwise = if is_only_given { Access::default() } else { self.other_memory };
        self.given_into(object).fold(otherwise, |allowed, given| allowed.and(given.allowed))
    }

    fn is_noalias(&self, object: ObjectId) -> bool {
        self.given_into(object).any(|given| given.is_noalias)
    }

    /// Whether every access to an object is through one `noalias` argument.
    fn is_exclusive(&self, object: ObjectId) -> bool {
        self.is_noalias(object) && self.given_into(object).count() == 1 && !self.found.contains(&object)
    }
}

impl<'a> Lowerer<'a> {
    fn is_own_local(&self, callee: &Callee, object: ObjectId) -> bool {
        self.build.objects[object].origin == Origin::Local && object >= callee.first_local
    }

    /// Whether an object is a local of the function that is being lowered, and not of one that called it.
    pub(super) fn is_local_here(&self, object: ObjectId) -> bool {
        match self.callees.last() {
            Some(callee) => self.is_own_local(callee, object),
            None => self.build.objects[object].origin == Origin::Local,
        }
    }

    /// The objects of each pointer within a value.
    fn pointees(&self, lanes: &[Id], ty: &Type) -> Result<Vec<Vec<ObjectId>>> {
        let pointers = parts(ty)?.into_iter().filter(|part| part.ty == Type::Pointer(0));
        Ok(pointers.map(|part| self.build.objects_of(Pointer::of(&lanes[part.lanes]))).collect())
    }

    /// Notes a pointer that is a constant, or with `loaded_from` one that was in those objects.
    pub(super) fn note_found(&mut self, pointer: Pointer, loaded_from: &[ObjectId]) {
        for at in 0..self.callees.len() {
            // What a callee keeps in its own locals, it had already.
            let is_own = |&object: &ObjectId| self.is_own_local(&self.callees[at], object);
            if loaded_from.is_empty() || !loaded_from.iter().all(is_own) {
                self.callees[at].found.extend(self.build.objects_of(pointer));
            }
        }
    }

    pub(super) fn note_callee_access(&mut self, touch: Touch, access: Access) {
        for callee in &mut self.callees {
            let so_far = callee.accessed.entry(touch.at.object).or_insert(Access::NONE);
            *so_far = so_far.or(access);
            if callee.given.iter().any(|given| given.is_noalias) {
                callee.touches.push(touch);
            }
        }
    }

    /// Notes a capture of a pointer into an object, if some callee may have promised not to make it.
    pub(super) fn note_captured(&mut self, object: ObjectId, capture: Capture) {
        // Only the innermost callee returns.
        let first = if matches!(capture, Capture::Returned) { self.callees.len() - 1 } else { 0 };
        for callee in &self.callees[first..] {
            for attribute in callee.given_into(object).filter_map(|given| given.captures.as_ref()) {
                let is_allowed = match capture {
                    Capture::Address => allows_address(attribute),
                    Capture::StoredIn(place) => self.is_own_local(callee, place),
                    Capture::Returned => attribute.contains("ret") && attribute.contains("provenance"),
                };
                if !is_allowed {
                    self.behaviour.note_unmodelled(&format!("a capture against the attributes of `@{}`", callee.name));
                }
            }
        }
    }

    /// An object, in words that are the same for both functions.
    fn shared_name(&self, id: ObjectId) -> String {
        let object = &self.build.objects[id];
        match (&object.origin, object.escape_rank) {
            (Origin::Local, Some(rank)) => format!("local {}", rank + 1),
            (Origin::Local, None) => "a local".into(),
            (Origin::Outside, _) => format!("pointer {}", id.index()),
            _ => format!("`{}`", object.name),
        }
    }

    /// What the running callees promise of an unknown call, which `owner` names.
    pub(super) fn promises_of_callees(&mut self, owner: &str) -> Vec<String> {
        let mut promises = Vec::new();
        for callee in &self.callees {
            let mut passed = String::new();
            if callee.limits_calls {
                self.behaviour.note_inexact(&format!("what the attributes of `@{}` say of its calls", callee.name));
                for given in &callee.given {
                    match given.objects[..] {
                        [object] => passed += &format!(", given {}", self.shared_name(object)),
                        _ => self.behaviour.note_unmodelled(&format!("a choice of pointers for `@{}`", callee.name)),
                    }
                }
            }
            promises.extend(callee.promises.iter().map(|promise| format!("{promise}{passed}, during {owner}")));
        }
        promises
    }

    /// Takes in what the call, or one of its arguments, promises beyond values. `is_local` is of an argument.
    fn add_callee_promises(&mut self, callee: &mut Callee, attributes: &Attributes, owner: &str, is_local: bool) {
        let of_memory = memory_promises(attributes, owner);
        callee.limits_calls |= !of_memory.is_empty();
        callee.promises.extend(of_memory);
        callee.promises.extend(hidden_memory_promises(attributes, owner));
        for attribute in &attributes.others {
            let (name, promise) = (attribute_name(attribute), format!("`{attribute}` on {owner}"));
            let needs_no_promise = matches!(name, "tail" | "noreturn" | "inreg") || is_convention(attribute);
            if needs_no_promise || (is_local && TRUE_OF_LOCALS.contains(&name)) {
                continue;
            }
            if name == "noalias" || is_about_calls(attribute) {
                callee.limits_calls |=
                    is_about_captures(attribute) || matches!(name, "noalias" | "nofree" | "willreturn");
                callee.promises.push(promise);
            } else if OF_EVERY_RUN.contains(&name) {
                self.behaviour.note_inexact(&promise);
                self.behaviour.promises.insert(promise);
            } else {
                self.behaviour.note_unmodelled(&promise);
            }
        }
    }

    /// The call has the callee's own attributes too.
    fn callee(&mut self, function: &Function, site: &Instruction, call: &Call, arguments: &[Lanes]) -> Result<Callee> {
        let owner = format!("`@{}`", function.name);
        let mut callee = Callee {
            name: function.name.clone(),
            first_local: self.build.objects.next_key(),
            given: Vec::new(),
            other_memory: call.attributes.other_memory,
            alias_tags: site.alias_tags.clone(),
            promises: Vec::new(),
            limits_calls: false,
            found: BTreeSet::new(),
            accessed: BTreeMap::new(),
            touches: Vec::new(),
        };
        self.add_callee_promises(&mut callee, &call.attributes, &owner, false);
        for attribute in
            site.attributes.others.iter().filter(|&attribute| !is_convention(attribute) && attribute != "inreg")
        {
            self.behaviour.note_unmodelled(&format!("`{attribute}` on the result of {owner}"));
        }
        for ((parameter, argument), attributes) in function.parameters().zip(arguments).zip(&call.arguments) {
            let ty = &function[parameter].ty;
            let pointees = self.pointees(argument, ty)?;
            let is_local = pointees.iter().flatten().all(|&object| self.build.objects[object].origin == Origin::Local);
            self.add_callee_promises(&mut callee, attributes, &parameter_of(parameter, &owner), is_local);
            let mut allowed = attributes.argument_memory.and(call.attributes.argument_memory);
            // A pointer within an aggregate may count as an argument or not.
            if *ty != Type::Pointer(0) {
                allowed = allowed.and(callee.other_memory);
            }
            for objects in pointees {
                let captures = attributes.others.iter().find(|attribute| is_about_captures(attribute)).cloned();
                callee.given.push(Given { objects, allowed, is_noalias: attributes.has("noalias"), captures });
            }
        }
        Ok(callee)
    }

    /// Notes a `tail` call that may reach a local of its caller, which it promises not to.
    fn check_tail_call(&mut self, callee: &Callee) {
        let given = callee.given.iter().flat_map(|given| &given.objects);
        if given.chain(&self.objects.passed_out).any(|&object| self.is_local_here(object)) {
            self.behaviour.note_unmodelled(&format!("a `tail` call of `@{}` that may reach a local", callee.name));
        }
    }

    /// Holds the accesses of a callee that has run to its limits on memory.
    fn check_limits(&mut self, callee: &Callee) {
        for (&object, &access) in &callee.accessed {
            let is_constant = matches!(self.build.objects[object].origin, Origin::Constant(_) | Origin::Null);
            if is_constant || self.is_own_local(callee, object) {
                continue;
            }
            let mut allowed = callee.allowed(object);
            if self.may_have_come_back(object) && callee.found.contains(&object) {
                allowed = callee.given.iter().fold(allowed, |allowed, given| allowed.and(given.allowed));
            }
            if !allowed.includes(access) {
                self.behaviour.note_unmodelled(&format!("an access against the attributes of `@{}`", callee.name));
            }
        }
    }

    /// Holds them to `noalias`.
    fn check_callee_noalias(&mut self, callee: &Callee) {
        for (at, &new) in callee.touches.iter().enumerate() {
            for &old in &callee.touches[..at] {
                let objects = [old.at.object, new.at.object];
                if objects.iter().any(|&object| callee.is_exclusive(object)) {
                    self.require_apart(old, new);
                    continue;
                }
                if !objects.iter().any(|&object| callee.is_noalias(object)) {
                    continue;
                }
                if self.build.is_apart(old, new).is_some() {
                    let what = format!("a `noalias` argument of `@{}` into an object that it shares", callee.name);
                    self.behaviour.note_unmodelled(&what);
                }
            }
        }
    }

    /// A frame for `function` with its parameters bound.
    fn enter(&mut self, function: &'a Function, call: &Call, arguments: &[Lanes]) -> Result<Frame<'a>> {
        let mut frame = Frame::new(function);
        for ((parameter, argument), attributes) in function.parameters().zip(arguments).zip(&call.arguments) {
            let tag = self.build.fresh_tag();
            let mut argument = argument.clone();
            if !function[parameter].attributes.ranges.is_empty() {
                argument = self.read(&argument, tag);
            }
            if attributes.noundef {
                argument = self.require_all_defined(&argument);
            }
            self.bind(&mut frame, parameter, &argument)?;
        }
        Ok(frame)
    }

    /// Lowers a function of this module in the place of a call. Returns its result, unless it never returns.
    pub(super) fn inline(
        &mut self,
        function: &'a Function,
        site: &Instruction,
        call: &Call,
        arguments: &[Lanes],
    ) -> Result<Option<Lanes>> {
        let callee = self.callee(function, site, call, arguments)?;
        if call.attributes.has("tail") {
            self.check_tail_call(&callee);
        }
        let frame = self.enter(function, call, arguments)?;

        self.call_stack.push(&function.name);
        self.callees.push(callee);
        let result = self.run(frame)?.result;
        if let Some(result) = &result {
            for object in self.pointees(result, &function.return_type)?.concat() {
                self.note_captured(object, Capture::Returned);
            }
        }
        let callee = self.callees.pop().expect("it was pushed");
        self.call_stack.pop();

        self.check_limits(&callee);
        self.check_callee_noalias(&callee);
        for (id, object) in self.build.objects.iter().skip(callee.first_local.index()) {
            if object.origin == Origin::Local {
                self.lifetimes.ended.insert(id);
            }
        }
        if result.is_some() && call.attributes.has("noreturn") {
            self.require_unreachable();
        }
        Ok(result)
    }
}
