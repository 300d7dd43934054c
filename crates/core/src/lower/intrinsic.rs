//! The intrinsics that are not operators: hints, and copies of memory.

use super::attributes::is_about_calls;
use super::heap::{Pointer, Stored, Want};
use super::{Lanes, Lowerer, Result, unsupported};
use crate::ir::{Id, Op};
use crate::llvm::{Access, Call, Instruction};

/// The most bytes that a `memcpy` or a `memset` is followed for.
const MAX_COPY: u128 = 256;

/// A call of `memcpy`, `memmove` or `memset`.
struct Bulk<'b> {
    site: &'b Instruction,
    call: &'b Call,
    /// The place to write, and then the place to read or the byte.
    arguments: &'b [Lanes],
    length: u64,
}

impl Lowerer<'_> {
    /// Notes the attributes of a call that are not simply true of its intrinsic.
    fn check_intrinsic_attributes(&mut self, stem: &str, site: &Instruction, call: &Call) {
        let lists = call.arguments.iter().chain([&call.attributes, &site.attributes]);
        for attribute in lists.flat_map(|attributes| &attributes.others) {
            let holds = match attribute.as_str() {
                "tail" | "speculatable" | "nocreateundeforpoison" => true,
                // The places of a `memcpy` may not overlap anyway, and the others have only one.
                "noalias" => stem != "memmove",
                _ => is_about_calls(attribute),
            };
            if !holds {
                self.behaviour.note_unmodelled(&format!("`{attribute}` on a call of `@llvm.{stem}`"));
            }
        }
    }

    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        site: &Instruction,
        call: &Call,
        arguments: &[Lanes],
    ) -> Result<Lanes> {
        for (argument, attributes) in arguments.iter().zip(&call.arguments) {
            if attributes.noundef {
                self.require_all_defined(argument);
            }
        }
        let stem = name.split('.').nth(1).unwrap_or("");
        self.check_intrinsic_attributes(stem, site, call);
        if let Some(shifted) = self.x86_shift(name, &site.ty, arguments) {
            return Ok(shifted);
        }
        match (stem, arguments) {
            ("expect", [value, ..]) => return Ok(value.clone()),
            ("donothing", _) => {}
            _ if name == "llvm.experimental.noalias.scope.decl" => {}
            // The walk follows these.
            ("lifetime", _) => {}
            ("memcpy" | "memmove" | "memset", [_, from, length, is_volatile]) => {
                let length = self.build.dag[length[0]].constant().filter(|&length| length <= MAX_COPY);
                let (Some(length), Some(0)) = (length, self.build.dag[is_volatile[0]].constant()) else {
                    return unsupported(format!("a `{stem}` that is volatile, or not of a small constant length"));
                };
                if stem != "memset" && self.holds_private_pointers(Pointer::of(from)) {
                    return unsupported(format!("a `{stem}` of memory that may hold pointers"));
                }
                if length > 0 {
                    self.copy(stem, &Bulk { site, call, arguments, length: length as u64 });
                }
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

    /// Whether pointers that the outside has not seen are stored there. A copy of their bytes would lose track of them.
    fn holds_private_pointers(&self, place: Pointer) -> bool {
        self.build.objects_of(place).iter().any(|object| self.objects.contents.contains_key(object))
    }

    /// Requires what the access through the argument at `at` does.
    fn bulk_access(&mut self, bulk: &Bulk, at: usize, access: Access) -> Pointer {
        let Bulk { site, call, arguments, length } = *bulk;
        let attributes = &call.arguments[at];
        let pointer = self.access(&arguments[at], length, attributes.alignment.unwrap_or(1), access);
        self.note_tags(&site.alias_tags, pointer, length, access);
        if !attributes.argument_memory.and(call.attributes.argument_memory).includes(access) {
            self.behaviour.note_unmodelled("an access against the attributes of an intrinsic");
        }
        let reaches_local = self.build.objects_of(pointer).into_iter().any(|object| self.is_local_here(object));
        if call.attributes.has("tail") && reaches_local {
            self.behaviour.note_unmodelled("a `tail` call of an intrinsic that may reach a local");
        }
        pointer
    }

    fn copy(&mut self, stem: &str, bulk: &Bulk) {
        if stem == "memset" {
            let tag = self.build.fresh_tag();
            let to = self.bulk_access(bulk, 0, Access::WRITE);
            let bytes = self.build.read(bulk.arguments[1][0], tag);
            for offset in 0..bulk.length {
                self.write_memory(to, offset, Stored::Int { bytes, odd_bits: 0 });
            }
            return;
        }
        let from = self.bulk_access(bulk, 1, Access::READ);
        let to = self.bulk_access(bulk, 0, Access::WRITE);
        if stem == "memcpy" && self.may_overlap(from, to) {
            self.behaviour.note_unmodelled("a `memcpy` between places that may overlap");
        }
        let always = self.build.dag.truth(true);
        self.copy_bytes(from, to, bulk.length, always);
    }

    /// Copies bytes with their tags, or stores poison unless `has_value`.
    pub(super) fn copy_bytes(&mut self, mut from: Pointer, to: Pointer, length: u64, has_value: Id) {
        let (memory, tag) = (self.path.memory, self.build.fresh_tag());
        let bytes: Vec<Id> = (0..length).map(|offset| self.read_memory(from, offset, Want::BYTE)[0]).collect();
        let one = self.build.dag.constant_like(from.offset, 1);
        for (offset, byte) in (0..).zip(bytes) {
            let byte = self.build.read(byte, tag);
            let byte = self.build.poison_unless(has_value, byte);
            self.write_memory(to, offset, Stored::Copied { byte, from, memory });
            from.offset = self.build.gathered(Op::Add, from.offset, one);
        }
    }
}
