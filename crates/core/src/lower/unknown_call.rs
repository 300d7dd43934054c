//! Calls of functions of which nothing is known.
//!
//! They are numbered as the run makes them. What the call with a number returns, whether it returns, and what it leaves
//! in memory are inputs, which the two functions that are compared share.

use super::attributes::{hidden_memory_promises, is_about_calls, is_passed_as_copy, memory_promises};
use super::decision::Test;
use super::heap::{ObjectId, Origin, Pointer, State};
use super::instruction::Typed;
use super::observed::{COUNT_WIDTH, Event, Observed};
use super::shape::parts;
use super::{Frame, Lanes, Lowerer, Result, callee_name, unsupported};
use crate::ir::{Id, Input, Op, Width};
use crate::llvm::{Access, Attributes, Call, Instruction, Type, is_convention};
use std::collections::BTreeSet;

/// A call, with what it passes.
struct Site<'s> {
    instruction: &'s Instruction,
    call: &'s Call,
    /// The attributes of the function that makes it.
    caller: &'s Attributes,
    arguments: Vec<Typed<'s>>,
    /// Its number, which selects among constants.
    number: Id,
}

impl Site<'_> {
    /// With no declaration to hold them to, two indirect calls must agree on their type and their convention.
    fn name(&self) -> String {
        let Instruction { ty, attributes, .. } = self.instruction;
        match (callee_name(self.instruction), attributes.convention()) {
            (Some(name), _) => format!("@{name}"),
            (None, Some(convention)) => format!("a pointer to {convention} {ty}"),
            (None, None) => format!("a pointer to {ty}"),
        }
    }

    /// As [`Event::callee`].
    fn callee(&self) -> String {
        let types: Vec<String> = self.arguments.iter().map(|argument| type_text(argument.ty)).collect();
        format!("{}({})", self.name(), types.join(", "))
    }

    /// As [`Event::abi`].
    fn abi(&self) -> Vec<String> {
        let all = [&self.instruction.attributes].into_iter().chain(&self.call.arguments);
        all.map(|attributes| attributes.abi().join(" ")).collect()
    }

    /// A trap never returns, whatever its declaration says.
    fn is_trap(&self) -> bool {
        callee_name(self.instruction).is_some_and(super::call::is_trap)
    }

    /// What it may do to memory.
    fn access(&self) -> Access {
        let Attributes { argument_memory, other_memory, .. } = self.call.attributes;
        let may_pass_pointer = self.arguments.iter().any(|argument| !matches!(argument.ty.scalar(), Type::Int(_)));
        if may_pass_pointer { other_memory.or(argument_memory) } else { other_memory }
    }

    /// Whether the outside may see memory. A call that can only write leaves the rest as it was, and one that unwinds
    /// leaves all of it to the caller.
    fn shows_memory(&self) -> bool {
        let may_unwind = !self.call.attributes.has("nounwind") && !self.caller.has("nounwind");
        !self.is_trap() && (self.access() != Access::NONE || may_unwind)
    }
}

/// An argument's type. A struct's own text does not say what its fields are, so an aggregate is written as its parts.
fn type_text(ty: &Type) -> String {
    if !matches!(ty, Type::Struct(_) | Type::Array(..)) {
        return ty.to_string();
    }
    let parts = parts(ty).expect("the argument has been lowered");
    format!("{{{}}}", parts.iter().map(|part| part.ty.to_string()).collect::<Vec<_>>().join(", "))
}

/// Whether a promise changes how its call is modelled, and yet is not required of it.
fn is_taken_for_granted(promise: &str) -> bool {
    promise.starts_with("`nofree`") || promise.starts_with("`returned`")
}

fn must_return(attributes: &Attributes) -> bool {
    attributes.has("willreturn") && attributes.has("nounwind")
}

impl Lowerer<'_> {
    /// Adds what a call, its result or one of its arguments promises beyond its value.
    fn add_promises(&mut self, attributes: &Attributes, owner: &str, promises: &mut BTreeSet<String>) -> Result<()> {
        for attribute in &attributes.others {
            let promise = format!("`{attribute}` on {owner}");
            if is_passed_as_copy(attribute) || attribute == "returns_twice" {
                return unsupported(promise);
            }
            // It promises not to touch a local, and the callee knows of none.
            if attribute == "tail" && self.objects.escaped_locals.is_empty() {
                continue;
            }
            let is_modelled =
                matches!(attribute.as_str(), "noreturn" | "returned" | "inreg") || is_convention(attribute);
            if !is_modelled && !is_about_calls(attribute) {
                self.behaviour.note_inexact(&promise);
            }
            promises.insert(promise);
        }
        for promise in memory_promises(attributes, owner) {
            self.behaviour.note_inexact(&promise);
            promises.insert(promise);
        }
        promises.extend(hidden_memory_promises(attributes, owner));
        Ok(())
    }

    /// What a call promises if it has this number. A target's call may promise only what the source's does.
    fn call_promises(&mut self, site: &Site, number: u128) -> Result<BTreeSet<String>> {
        let owner = format!("call {number}, of `{}`", site.name());
        let mut promises = BTreeSet::new();
        for (at, attributes) in site.call.arguments.iter().enumerate() {
            self.add_promises(attributes, &format!("argument {} of {owner}", at + 1), &mut promises)?;
        }
        self.add_promises(&site.call.attributes, &owner, &mut promises)?;
        self.add_promises(&site.instruction.attributes, &format!("the result of {owner}"), &mut promises)?;
        for tag in self.tags_in_force(&site.instruction.alias_tags) {
            let meaning = self.tag_number(&tag).expect("it is in force");
            promises.insert(format!("`{}` (its tag {}) on {owner}", tag.kind, meaning + 1));
            self.behaviour.note_inexact("metadata about aliasing");
        }
        promises.extend(self.promises_of_callees(&owner));
        Ok(promises)
    }

    /// Adds an event for each number that a call may have.
    fn note_call(&mut self, site: &Site, values: &[Observed]) -> Result<()> {
        let (reached, never) = (self.reached(), self.build.dag.truth(false));
        let live_locals: Vec<Id> =
            self.objects.escaped_locals.clone().into_iter().map(|local| self.is_alive(local)).collect();
        for number in self.build.cases(site.number) {
            if number >= COUNT_WIDTH.mask() {
                return unsupported("too many calls");
            }
            let promises = self.call_promises(site, number)?;
            self.behaviour.promises.extend(promises.iter().cloned());
            let has_number = self.build.is_case(site.number, number);
            let event = Event {
                happens: self.build.choose(reached, has_number, never),
                callee: site.callee(),
                values: values.to_vec(),
                shows_memory: site.shows_memory(),
                memory: self.path.memory,
                seen: None,
                has_written: None,
                abi: site.abi(),
                relies_on: promises.iter().filter(|promise| is_taken_for_granted(promise)).cloned().collect(),
                promises,
                live_locals: live_locals.clone(),
            };
            self.behaviour.calls.entry(number).or_default().push(event);
        }
        Ok(())
    }

    fn call_result(&mut self, site: &Site) -> Result<Lanes> {
        let ty = &site.instruction.ty;
        if let Some(at) = site.call.arguments.iter().position(|attributes| attributes.has("returned")) {
            return self.bitcast(site.arguments[at], ty);
        }
        let mut each = Vec::new();
        for number in self.build.cases(site.number) {
            let like = Input { noundef: false, ..Input::plain(format!("the result of call {number}"), Width::BOOL) };
            each.push(self.inputs(&format!("call {number} {}", site.callee()), ty, &like, Origin::Outside)?);
        }
        Ok(self.build.pick_by_case(site.number, &each))
    }

    fn call_returns(&mut self, site: &Site) -> Id {
        if site.is_trap() {
            return self.build.dag.truth(false);
        }
        let returns = self.build.map_cases(site.number, &mut |build, number| {
            let stops = build.circumstance(format!("call {number} does not return"), Width::BOOL);
            build.op_constant(Op::Xor, stops, 1)
        });
        if !site.call.attributes.has("noreturn") {
            return returns;
        }
        let stops = self.build.dag.simplify_not(returns);
        let assumed = self.if_reached(stops);
        self.behaviour.assumes.push(assumed);
        self.build.dag.truth(false)
    }

    /// Notes a callee that is taken as unknown, and whether more than that is known of it.
    fn note_callee(&mut self, name: &str) {
        self.behaviour.unseen.insert(name.to_owned());
        if self.module.function(name).is_some_and(|callee| !callee.is_interposable) {
            self.behaviour.note_inexact(&format!("what `@{name}` does"));
        }
    }

    /// The pointer that an indirect call is through.
    fn observed_callee(&mut self, pointer: &[Id], ty: &Type) -> Result<Observed> {
        let observed = self.observed(pointer, ty, true)?;
        let is_unknown =
            |object: ObjectId| matches!(self.build.objects[object].origin, Origin::Argument | Origin::Outside);
        if !self.build.objects_of(Pointer::of(pointer)).into_iter().all(is_unknown) {
            self.behaviour.note_inexact("a call through a pointer that may be a constant");
        }
        Ok(observed)
    }

    /// Returns the call's result, unless it never returns. The run goes on only where it does.
    pub(super) fn unknown_call(
        &mut self,
        frame: &Frame,
        instruction: &Instruction,
        call: &Call,
        arguments: &[Lanes],
    ) -> Result<Option<Lanes>> {
        let caller = frame.function;
        let types = instruction.operands.iter().map(|operand| caller.type_of(operand));
        let arguments: Vec<Typed> = arguments.iter().zip(types).map(|(lanes, ty)| Typed { lanes, ty }).collect();
        let mut values = Vec::new();
        for (argument, attributes) in arguments.iter().zip(&call.arguments) {
            values.push(self.observed(argument.lanes, argument.ty, attributes.noundef)?);
        }
        if let Some(name) = callee_name(instruction) {
            self.note_callee(name);
        } else {
            let callee = &instruction.operands[arguments.len()];
            let pointer = self.operand(frame, callee)?;
            values.push(self.observed_callee(&pointer, caller.type_of(callee))?);
        }

        let made = self.path.calls.unwrap_or_else(|| self.build.dag.constant(COUNT_WIDTH, 0));
        let number = self.build.map_cases(made, &mut |build, made| build.dag.constant(COUNT_WIDTH, made + 1));
        let site = Site { instruction, call, caller: &caller.attributes, arguments, number };
        self.note_call(&site, &values)?;
        self.path.calls = Some(number);
        if site.access().writes {
            let escaped_locals = self.objects.escaped_locals.len();
            self.path.memory =
                self.build.state(State::Call { earlier: self.path.memory, call: number, escaped_locals });
        }
        // An allocator's own state is hidden memory, so a call that writes only that may free too.
        let writes = site.access().writes || call.attributes.hidden_memory[0].writes;
        if writes && !call.attributes.has("nofree") {
            self.path.last_free = Some(number);
        }

        let result = self.call_result(&site)?;
        let returns = self.call_returns(&site);
        if must_return(&call.attributes) || must_return(&caller.attributes) {
            self.require(returns);
        } else if call.attributes.has("noreturn") && caller.attributes.has("willreturn") {
            self.behaviour.note_inexact("that a `noreturn` call in a `willreturn` function must unwind");
        }
        /// The arm of a branch that is taken if its condition is true.
        const RETURNED: usize = 0;
        if !self.fork(Test::Branch(returns), 2).contains(&RETURNED) {
            return Ok(None);
        }
        self.join(&[self.edge(RETURNED, Vec::new())])?;
        Ok(Some(result))
    }
}
