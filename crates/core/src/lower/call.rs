//! Calls, and which of them are of an intrinsic, of a function to inline, or of an unknown one.

use super::{Frame, Lanes, Lowerer, Result, unsupported};
use crate::llvm::{Call, Form, Function, Instruction, Kind, Value};

const MAX_INLINE_DEPTH: usize = 16;

/// The name of the function that a call names.
pub fn callee_name(instruction: &Instruction) -> Option<&str> {
    if !matches!(instruction.kind, Kind::Call(_)) {
        return None;
    }
    match &instruction.operands.last()?.constant()?.form {
        Form::Global { name, offset: 0, .. } => Some(name),
        _ => None,
    }
}

/// A trap is an effect, as any unknown call is.
pub(super) fn is_trap(callee: &str) -> bool {
    matches!(callee, "llvm.trap" | "llvm.ubsantrap")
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
        let result = if name.starts_with("llvm.") && !is_trap(name) {
            Some(self.intrinsic(name, instruction, call, &arguments)?)
        } else if let Some(callee) = self.callee_to_inline(name, call) {
            self.inline(callee, instruction, call, &arguments)?
        } else {
            self.unknown_call(frame, instruction, call, &arguments)?
        };
        let Some(result) = result else { return Ok(false) };
        let result = self.promised(&result, &instruction.ty, &instruction.attributes)?;
        frame.terms.insert(value, result);
        Ok(true)
    }
}
