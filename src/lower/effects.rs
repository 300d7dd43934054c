//! What the outside sees of a run: its calls, in order, and then its result and the memory that it leaves.
//!
//! Calls are numbered as the run makes them. What the call with a number returns, whether it returns, and what it leaves
//! in memory are inputs, which the two functions that are compared share.

use super::attributes::{hidden_memory_promises, is_about_calls, memory_promises};
use super::memory::{Location, Memory, Query, State, Stored, Want};
use super::pointer::{Origin, Pointer};
use super::shape::parts;
use super::{Builder, Frame, Lanes, Listing, Lowerer, Result, unsupported};
use crate::ir::{Id, Input, Op, Width};
use crate::llvm::{Access, Call, Form, Instruction, Kind, Type, attribute_name, is_convention};
use std::collections::{BTreeMap, BTreeSet};

/// Of a count of calls.
pub(super) const COUNT_WIDTH: Width = Width::of(16);
/// The most bytes that a `memcpy` or a `memset` is followed for.
const MAX_COPY: u128 = 256;

/// What a run carries from block to block. `None` stands for what it starts with.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Path {
    pub reached: Option<Id>,
    pub memory: Option<Memory>,
    /// How many calls were made. It selects among constants.
    pub calls: Option<Id>,
    /// The number of the last call that may have freed memory.
    pub last_free: Option<Id>,
}

/// A value that is passed out.
#[derive(Clone)]
pub(crate) struct Observed {
    /// Integers as their lanes, and a pointer as its address and its identity.
    pub lanes: Lanes,
    /// For each lane, the way to it within the value, as in `[2]`.
    pub paths: Vec<String>,
    /// Whether passing undef is undefined behaviour. That passing poison is has been required already.
    pub noundef: bool,
}

/// A call or the return, and when it happens.
#[derive(Clone)]
pub(crate) struct Event {
    pub happens: Id,
    /// The callee with its type, or nothing for the return.
    pub callee: String,
    pub values: Vec<Observed>,
    /// The byte, and its tag, at an address that the outside picks. `None` if it cannot look.
    pub memory: Option<Lanes>,
    seen: Option<Memory>,
    /// Those of the function's promises that this call makes.
    pub promises: BTreeSet<String>,
}

/// All that one function was seen to do and to promise.
#[derive(Default)]
pub(crate) struct Behaviour {
    pub requires: Vec<Id>,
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
    /// Those which a call could break, or a pointer that is returned or stored.
    pub(super) promises_about_captures: BTreeSet<String>,
    /// Limits on memory. They are checked of loads and stores, unless the pointer is one that was lost track of.
    pub(super) promises_about_memory: BTreeSet<String>,
    /// The functions and constants, by name, that were taken as unknown although a module may define them.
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

impl Behaviour {
    pub(super) fn note_inexact(&mut self, what: &str) {
        self.inexact.get_or_insert_with(|| what.to_owned());
    }

    pub fn note_unmodelled(&mut self, what: &str) {
        self.unmodelled.get_or_insert_with(|| what.to_owned());
        self.note_inexact(what);
    }
}

/// The name of the function that a call names.
pub(crate) fn callee_name(instruction: &Instruction) -> Option<&str> {
    if !matches!(instruction.kind, Kind::Call(_)) {
        return None;
    }
    match &instruction.operands.last()?.constant()?.form {
        Form::Global { name, offset: 0, .. } => Some(name),
        _ => None,
    }
}

impl Lowerer<'_> {
    /// A value that is passed out, after its attributes other than `noundef` have been applied.
    pub(super) fn observed(&mut self, lanes: &[Id], ty: &Type, noundef: bool) -> Result<Observed> {
        let mut observed = Observed { lanes: Lanes::new(), paths: Vec::new(), noundef };
        for part in parts(ty)? {
            let lanes = &lanes[part.lanes];
            if matches!(part.ty, Type::Pointer(_)) {
                let place = self.expose(Pointer::of(lanes));
                self.objects.passed_out.extend(self.build.objects_of(Pointer::of(lanes)));
                observed.lanes.extend([place.address, place.identity]);
                observed.paths.extend([part.path.clone(), format!("{} (the object that it points into)", part.path)]);
                continue;
            }
            observed.lanes.extend_from_slice(lanes);
            let limb = |at: usize| {
                if lanes.len() == 1 { part.path.clone() } else { format!("{} (from bit {})", part.path, 64 * at) }
            };
            observed.paths.extend((0..lanes.len()).map(limb));
        }
        if noundef {
            for lane in observed.lanes.clone() {
                let is_not_poison = self.build.is_not_poison(lane);
                self.require(is_not_poison);
            }
        }
        Ok(observed)
    }

    pub(super) fn note_return(&mut self, value: Observed) {
        let (happens, seen) = (self.reached(), self.path.memory);
        let (callee, promises) = (String::new(), BTreeSet::new());
        let event = Event { happens, callee, values: vec![value], memory: Some(Lanes::new()), seen, promises };
        self.behaviour.result = Some(event);
    }

    /// The arguments of a call, as their attributes leave them.
    pub(super) fn call_arguments(
        &mut self,
        frame: &Frame,
        instruction: &Instruction,
        call: &Call,
    ) -> Result<Vec<Lanes>> {
        let mut arguments = Vec::new();
        for (operand, attributes) in instruction.operands.iter().zip(&call.arguments) {
            let mut lanes = self.operand(frame, operand)?;
            if !attributes.ranges.is_empty() {
                lanes = self.read(&lanes, 0);
            }
            arguments.push(self.restricted(&lanes, frame.function.type_of(operand), attributes)?);
        }
        Ok(arguments)
    }

    /// An intrinsic that is not an operator.
    pub(super) fn intrinsic(&mut self, name: &str, call: &Call, arguments: &[Lanes]) -> Result<Lanes> {
        for (argument, attributes) in arguments.iter().zip(&call.arguments) {
            if attributes.noundef {
                for &lane in argument {
                    self.require_defined(lane);
                }
            }
        }
        let stem = name.split('.').nth(1).unwrap_or("");
        match (stem, arguments) {
            ("expect", [value, ..]) => Ok(value.clone()),
            ("donothing", _) => Ok(Lanes::new()),
            _ if name == "llvm.experimental.noalias.scope.decl" => Ok(Lanes::new()),
            ("lifetime", _) => {
                self.behaviour.note_unmodelled("a marker of an object's lifetime");
                Ok(Lanes::new())
            }
            ("memcpy" | "memmove" | "memset", [to, from, length, is_volatile]) => {
                let length = self.build.dag[length[0]].constant().filter(|&length| length <= MAX_COPY);
                let (Some(length), Some(0)) = (length, self.build.dag[is_volatile[0]].constant()) else {
                    return unsupported(format!("a `{stem}` that is volatile, or not of a small constant length"));
                };
                if !self.objects.contents.is_empty() {
                    return unsupported(format!("a `{stem}` of memory that may hold pointers"));
                }
                self.copy(stem, to, from, length as u64, call);
                Ok(Lanes::new())
            }
            _ => unsupported(format!("a call of `@{name}`")),
        }
    }

    fn copy(&mut self, stem: &str, to: &[Id], from: &[Id], length: u64, call: &Call) {
        if length == 0 {
            return;
        }
        let alignment = |at: usize| call.arguments[at].alignment.unwrap_or(1);
        let to = self.access(to, length, alignment(0), Access { reads: false, writes: true });
        let bytes: Vec<Id> = if stem == "memset" {
            vec![from[0]; length as usize]
        } else {
            let from = self.access(from, length, alignment(1), Access { reads: true, writes: false });
            let is_local = |build: &Builder, pointer| {
                build.objects_of(pointer).iter().all(|&object| build.objects[object].place.is_none())
            };
            let targets = self.build.objects_of(to);
            let shares_object = self.build.objects_of(from).iter().any(|object| targets.contains(object));
            let may_overlap = shares_object || !(is_local(self.build, from) || is_local(self.build, to));
            if stem == "memcpy" && may_overlap {
                self.behaviour.note_unmodelled("a `memcpy` between places that may overlap");
            }
            (0..length).map(|offset| self.read_memory(from, offset, Want::BYTE)[0]).collect()
        };
        let tag = self.build.fresh_tag();
        for (offset, byte) in (0..).zip(bytes) {
            let bytes = self.build.read(byte, tag);
            self.write_memory(to, offset, Stored::Int { bytes, odd_bits: 0 });
        }
    }

    /// What a call promises beyond its values. A target's call may promise only what the source's does.
    fn call_promises(&mut self, instruction: &Instruction, call: &Call, owner: &str) -> Result<BTreeSet<String>> {
        let mut promises = BTreeSet::new();
        let arguments =
            call.arguments.iter().enumerate().map(|(at, own)| (own, format!("argument {} of {owner}", at + 1)));
        let others =
            [(&call.attributes, owner.to_owned()), (&instruction.attributes, format!("the result of {owner}"))];
        for (attributes, owner) in arguments.chain(others) {
            for attribute in &attributes.others {
                if matches!(attribute_name(attribute), "byval" | "inalloca" | "preallocated" | "returns_twice") {
                    return unsupported(format!("`{attribute}` on {owner}"));
                }
                if attribute == "tail" && self.objects.escaped_locals == 0 {
                    continue;
                }
                let promise = format!("`{attribute}` on {owner}");
                let is_modelled = matches!(attribute.as_str(), "noreturn" | "returned") || is_convention(attribute);
                if !is_modelled && !is_about_calls(attribute) {
                    self.behaviour.note_inexact(&promise);
                }
                promises.insert(promise);
            }
            for promise in memory_promises(attributes, &owner) {
                self.behaviour.note_inexact(&promise);
                promises.insert(promise);
            }
            promises.extend(hidden_memory_promises(attributes, &owner));
        }
        Ok(promises)
    }

    /// The lanes that `each` gives for whichever number a call has.
    fn by_number(&mut self, number: Id, mut each: impl FnMut(&mut Self, u128) -> Result<Lanes>) -> Result<Lanes> {
        let numbers = self.build.cases(number);
        let results: Vec<Lanes> = numbers.iter().map(|&number| each(self, number)).collect::<Result<_>>()?;
        let result = |number: u128| &results[numbers.binary_search(&number).expect("it is one of the cases")];
        Ok((0..results[0].len())
            .map(|lane| self.build.map_cases(number, &mut |_, number| result(number)[lane]))
            .collect())
    }

    /// A call of a function of which nothing is known. Returns its result, and whether it returns.
    pub(super) fn unknown_call(
        &mut self,
        frame: &Frame,
        instruction: &Instruction,
        call: &Call,
        arguments: &[Lanes],
    ) -> Result<(Lanes, Id)> {
        self.behaviour.unseen.extend(callee_name(instruction).map(str::to_owned));
        // With no declaration to hold them to, two indirect calls must agree on their type and their convention.
        let name = match (callee_name(instruction), instruction.attributes.convention()) {
            (Some(name), _) => format!("@{name}"),
            (None, Some(convention)) => format!("a pointer to {convention} {}", instruction.ty),
            (None, None) => format!("a pointer to {}", instruction.ty),
        };
        let types: Vec<&Type> = instruction.operands.iter().map(|operand| frame.function.type_of(operand)).collect();
        let mut values = Vec::new();
        for ((lanes, ty), attributes) in arguments.iter().zip(&types).zip(&call.arguments) {
            values.push(self.observed(lanes, ty, attributes.noundef)?);
        }
        if callee_name(instruction).is_none() {
            let callee = self.operand(frame, &instruction.operands[arguments.len()])?;
            values.push(self.observed(&callee, types[arguments.len()], true)?);
        }
        let listed: Vec<String> = types[..arguments.len()].iter().map(ToString::to_string).collect();
        let callee = format!("{name}({})", listed.join(", "));
        let has_pointer = types[..arguments.len()].iter().any(|ty| !matches!(ty.scalar(), Type::Int(_)));
        let through_arguments = if has_pointer { call.attributes.argument_memory } else { Access::NONE };
        let access = call.attributes.other_memory.or(through_arguments);

        let made = self.path.calls.unwrap_or_else(|| self.build.dag.constant(COUNT_WIDTH, 0));
        let number = self.build.map_cases(made, &mut |build, made| build.dag.constant(COUNT_WIDTH, made + 1));
        let (reached, never) = (self.reached(), self.build.dag.truth(false));
        for case in self.build.cases(number) {
            if case >= COUNT_WIDTH.mask() {
                return unsupported("too many calls");
            }
            let promises = self.call_promises(instruction, call, &format!("call {case}, of `{name}`"))?;
            self.behaviour.promises.extend(promises.iter().cloned());
            let has_number = self.build.is_case(number, case);
            let happens = self.build.choose(reached, has_number, never);
            // A call that can only write leaves the rest as it was, so it too lets the outside see memory.
            let memory = if access == Access::NONE { None } else { Some(Lanes::new()) };
            let event = Event {
                happens,
                callee: callee.clone(),
                values: values.clone(),
                memory,
                seen: self.path.memory,
                promises,
            };
            self.behaviour.calls.entry(case).or_default().push(event);
        }
        self.path.calls = Some(number);
        if access.writes {
            let state =
                State::Call { earlier: self.path.memory, call: number, escaped_locals: self.objects.escaped_locals };
            self.path.memory = self.build.state(state);
            if !call.attributes.has("nofree") && !frame.function.attributes.has("nofree") {
                self.path.last_free = Some(number);
            }
        }

        let returned = call.arguments.iter().position(|attributes| attributes.has("returned"));
        let result = match returned {
            Some(at) => {
                self.bitcast(super::instruction::Typed { lanes: &arguments[at], ty: types[at] }, &instruction.ty)?
            }
            None => self.by_number(number, |lowerer, number| {
                let like =
                    Input { noundef: false, ..Input::plain(format!("the result of call {number}"), Width::BOOL) };
                lowerer.inputs(&format!("call {number} {callee}"), &instruction.ty, &like, Origin::Outside)
            })?,
        };
        let must_return =
            |attributes: &crate::llvm::Attributes| attributes.has("willreturn") && attributes.has("nounwind");
        let returns = if call.attributes.has("noreturn") {
            never
        } else {
            self.build.map_cases(number, &mut |build, number| {
                let stops = build.circumstance(format!("call {number} does not return"), Width::BOOL);
                build.op_constant(Op::Xor, stops, 1)
            })
        };
        if must_return(&call.attributes) || must_return(&frame.function.attributes) {
            self.require(returns);
        }
        Ok((result, returns))
    }

    /// Reads the memory of each event at one address that the outside picks.
    fn observe_memory(&mut self) -> Result<()> {
        let mut calls = std::mem::take(&mut self.behaviour.calls);
        let mut result = self.behaviour.result.take();
        for event in calls.values_mut().flatten().chain(&mut result).filter(|event| event.memory.is_some()) {
            let Ok(width) = self.address_width() else { continue };
            // Locals are gone once the function has returned, and an argument cannot point to one.
            let origin = if event.callee.is_empty() { Origin::Argument } else { Origin::Outside };
            let key = format!("observer {}", event.callee.is_empty());
            let pointer = self.build.observer(key, width, origin);
            let at = Location { object: self.build.objects_of(pointer)[0], offset: pointer.offset };
            let wants = [Want::BYTE, Want::Tag];
            event.memory =
                Some(wants.map(|want| self.contents(Query { memory: event.seen, at, want })[0]).into_iter().collect());
        }
        self.behaviour.calls = calls;
        self.behaviour.result = result;
        Ok(())
    }

    /// Completes what was seen, once the walk is over.
    pub(super) fn finish(mut self) -> Result<Behaviour> {
        self.observe_memory()?;
        let mut behaviour = self.behaviour;
        let has_calls = !behaviour.calls.is_empty();
        if has_calls {
            behaviour.promises.append(&mut behaviour.promises_about_calls);
        }
        // A pointer that is returned or stored is captured without any call.
        let returns_pointer = behaviour
            .result
            .as_ref()
            .is_some_and(|event| event.values[0].paths.iter().any(|path| path.contains("object")));
        if has_calls || returns_pointer || behaviour.uses_tags {
            behaviour.promises.append(&mut behaviour.promises_about_captures);
        }
        let limits_memory = !behaviour.promises_about_memory.is_empty();
        if has_calls || self.objects.has_lost_track {
            behaviour.promises.append(&mut behaviour.promises_about_memory);
        }
        if has_calls && (limits_memory || !self.objects.noalias.is_empty()) {
            behaviour.note_inexact("what its attributes say of the memory that its calls touch");
        }
        for tag in &self.objects.alias_tags {
            behaviour.promises.insert(format!("`{}` metadata", attribute_name(tag)));
        }
        if self.objects.alias_tags.len() > 1 && behaviour.writes_memory {
            behaviour.note_inexact("metadata about aliasing");
        }
        Ok(behaviour)
    }
}
