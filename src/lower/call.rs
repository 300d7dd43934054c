//! Calls, and the inlining of those whose callee the module defines.

use super::attributes::{memory_promises, parameter_of};
use super::object::{CalleeLimit, Origin};
use super::pointer::Pointer;
use super::{Frame, Lanes, Lowerer, Result, unsupported};
use crate::llvm::{Access, Call, Form, Function, Instruction, Kind, Type, Value, is_convention};
use cranelift_entity::EntityRef;

const MAX_INLINE_DEPTH: usize = 16;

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

impl<'a> Lowerer<'a> {
    /// The arguments of a call, as their attributes leave them.
    fn call_arguments(&mut self, frame: &Frame, instruction: &Instruction, call: &Call) -> Result<Vec<Lanes>> {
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

    /// The function that is to be lowered in the place of a call, if any.
    fn callee_to_inline(&self, name: &str, call: &Call) -> Option<&'a Function> {
        let callee = self.module.function(name)?;
        let may_inline = self.options?.inlines
            && !callee.is_interposable
            && !callee.attributes.has("null_pointer_is_valid")
            && callee.parameters().count() == call.arguments.len()
            && self.call_stack.len() < MAX_INLINE_DEPTH
            && !self.call_stack.contains(&name);
        if may_inline { Some(callee) } else { None }
    }

    /// Lowers a call, and says whether it may return.
    pub(super) fn call(&mut self, frame: &mut Frame, value: Value, call: &Call) -> Result<bool> {
        if self.options.is_none() {
            return unsupported("a call");
        }
        let instruction = &frame.function[value];
        let arguments = self.call_arguments(frame, instruction, call)?;
        let name = callee_name(instruction).unwrap_or("");
        // A trap is an effect, as any unknown call is.
        let is_trap = matches!(name, "llvm.trap" | "llvm.ubsantrap");
        let result = if name.starts_with("llvm.") && !is_trap {
            Some(self.intrinsic(name, call, &arguments)?)
        } else if let Some(callee) = self.callee_to_inline(name, call) {
            self.inline(callee, call, &arguments)?
        } else {
            self.unknown_call(frame, instruction, call, &arguments)?
        };
        let Some(result) = result else { return Ok(false) };
        let result = self.promised(&result, &instruction.ty, &instruction.attributes)?;
        frame.terms.insert(value, result);
        Ok(true)
    }

    fn callee_limit(&self, callee: &Function, call: &Call, arguments: &[Lanes]) -> CalleeLimit {
        let mut limit = CalleeLimit {
            callee: callee.name.clone(),
            first_local: self.build.objects.next_key(),
            arguments: Default::default(),
            other_memory: call.attributes.other_memory,
        };
        for ((parameter, argument), attributes) in callee.parameters().zip(arguments).zip(&call.arguments) {
            if callee[parameter].ty != Type::Pointer(0) {
                continue;
            }
            // Two arguments may point into one object.
            for object in self.build.objects_of(Pointer::of(argument)) {
                let allowed = limit.arguments.entry(object).or_insert(Access::NONE);
                *allowed = allowed.or(attributes.argument_memory.and(call.attributes.argument_memory));
            }
        }
        limit
    }

    /// A frame for `callee` with its parameters bound. `owner` names it.
    fn enter(&mut self, callee: &'a Function, call: &Call, arguments: &[Lanes], owner: &str) -> Result<Frame<'a>> {
        let mut frame = Frame::new(callee);
        for ((parameter, argument), attributes) in callee.parameters().zip(arguments).zip(&call.arguments) {
            let tag = self.build.fresh_tag();
            let mut argument = argument.clone();
            if !callee[parameter].attributes.ranges.is_empty() {
                argument = self.read(&argument, tag);
            }
            if attributes.noundef {
                argument = self.require_all_defined(&argument);
            }
            self.bind(&mut frame, parameter, &argument, owner)?;
            self.note_attributes(attributes, &parameter_of(parameter, owner));
        }
        Ok(frame)
    }

    /// Lowers a function of this module in the place of a call. Returns its result, unless it never returns.
    fn inline(&mut self, callee: &'a Function, call: &Call, arguments: &[Lanes]) -> Result<Option<Lanes>> {
        self.call_stack.push(&callee.name);
        let owner = format!("`@{}`", callee.name);
        // The call has the callee's own attributes too.
        let mut attributes = call.attributes.clone();
        attributes.others.retain(|attribute| attribute != "tail" && !is_convention(attribute));
        self.note_attributes(&attributes, &owner);
        self.behaviour.promises_about_calls.extend(memory_promises(&attributes, &owner));
        let frame = self.enter(callee, call, arguments, &owner)?;

        let limit = self.callee_limit(callee, call, arguments);
        let first_local = limit.first_local;
        self.objects.callee_limits.push(limit);
        let result = self.run(frame)?.result;
        self.objects.callee_limits.pop();
        for (id, object) in self.build.objects.iter().skip(first_local.index()) {
            if object.origin == Origin::Local {
                self.objects.ended.insert(id);
            }
        }
        if result.is_some() && attributes.has("noreturn") {
            self.require_unreachable();
        }
        self.call_stack.pop();
        Ok(result)
    }
}
