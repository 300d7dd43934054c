//! The intrinsics that are not operators: hints, and copies of memory.

use super::memory::{Stored, Want};
use super::pointer::Pointer;
use super::{Lanes, Lowerer, Result, unsupported};
use crate::ir::Id;
use crate::llvm::{Access, Call};

/// The most bytes that a `memcpy` or a `memset` is followed for.
const MAX_COPY: u128 = 256;

impl Lowerer<'_> {
    pub(super) fn intrinsic(&mut self, name: &str, call: &Call, arguments: &[Lanes]) -> Result<Lanes> {
        for (argument, attributes) in arguments.iter().zip(&call.arguments) {
            if attributes.noundef {
                self.require_all_defined(argument);
            }
        }
        let stem = name.split('.').nth(1).unwrap_or("");
        match (stem, arguments) {
            ("expect", [value, ..]) => return Ok(value.clone()),
            ("donothing", _) => {}
            _ if name == "llvm.experimental.noalias.scope.decl" => {}
            ("lifetime", _) => self.behaviour.note_unmodelled("a marker of an object's lifetime"),
            ("memcpy" | "memmove" | "memset", [to, from, length, is_volatile]) => {
                let length = self.build.dag[length[0]].constant().filter(|&length| length <= MAX_COPY);
                let (Some(length), Some(0)) = (length, self.build.dag[is_volatile[0]].constant()) else {
                    return unsupported(format!("a `{stem}` that is volatile, or not of a small constant length"));
                };
                if !self.objects.contents.is_empty() {
                    return unsupported(format!("a `{stem}` of memory that may hold pointers"));
                }
                self.copy(stem, to, from, length as u64, call);
            }
            _ => return unsupported(format!("a call of `@{name}`")),
        }
        Ok(Lanes::new())
    }

    fn may_overlap(&self, first: Pointer, second: Pointer) -> bool {
        let others = self.build.objects_of(second);
        let shares_object = self.build.objects_of(first).iter().any(|object| others.contains(object));
        shares_object || !(self.build.is_private(first) || self.build.is_private(second))
    }

    /// For a `memset`, `from` is the byte.
    fn copy(&mut self, stem: &str, to: &[Id], from: &[Id], length: u64, call: &Call) {
        if length == 0 {
            return;
        }
        let alignment = |at: usize| call.arguments[at].alignment.unwrap_or(1);
        let to = self.access(to, length, alignment(0), Access::WRITE);
        let bytes: Vec<Id> = if stem == "memset" {
            vec![from[0]; length as usize]
        } else {
            let from = self.access(from, length, alignment(1), Access::READ);
            if stem == "memcpy" && self.may_overlap(from, to) {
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
}
