//! The grammar of the instructions that allocate, address and access memory.

use super::reader::Reader;
use super::types::address_space;
use super::{Gep, Kind, Type};
use crate::ir::Flags;
use crate::text::Result;

const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

impl Reader<'_, '_, '_> {
    pub(super) fn gep(&mut self) -> Result<()> {
        let mut gep = Gep { pointee: Type::Other, is_inbounds: false, flags: Flags::NONE };
        while let Some(flag) = self.cursor.eat_any(&["inbounds", "nusw", "nuw"]) {
            gep.is_inbounds |= flag == "inbounds";
            gep.flags = gep.flags | if flag == "nuw" { Flags::NUW } else { Flags::NSW };
        }
        gep.pointee = self.read_type()?;
        let mut result = self.next_operand()?;
        while self.eat_comma() {
            let index = self.typed_operand()?;
            // A vector of indices gives a vector of pointers.
            if !matches!(index, Type::Int(_)) {
                result = index.with_scalar(result.scalar().clone());
            }
        }
        self.give(Kind::Gep(gep), result);
        Ok(())
    }

    /// Reads the end of an instruction that accesses a value of the type `ty`, and returns its alignment.
    pub(super) fn ordering_and_alignment(&mut self, ty: &Type) -> Result<u64> {
        if self.cursor.eat("syncscope") {
            self.cursor.bracketed("(")?;
        }
        while self.cursor.eat_any(&ORDERINGS).is_some() {
            self.give_up("an atomic access");
        }
        if self.cursor.ahead(1) != "align" || !self.cursor.eat(",") {
            return Ok(self.context.types.layout.alignment(ty).unwrap_or(1));
        }
        self.cursor.skip();
        let invalid = self.cursor.expected("an alignment that is a power of two");
        let bytes = self.cursor.number()?;
        if bytes.is_power_of_two() { Ok(bytes) } else { Err(invalid) }
    }

    pub(super) fn access(&mut self, opcode: &str) -> Result<()> {
        while let Some(word) = self.cursor.eat_any(&["atomic", "weak", "volatile"]) {
            self.give_up(format!("`{opcode} {word}`"));
        }
        if opcode == "atomicrmw" {
            self.cursor.next("an operation")?;
        }
        let first = if opcode == "load" { self.read_type()? } else { self.typed_operand()? };
        let second = self.next_operand()?;
        if opcode == "cmpxchg" {
            self.next_operand()?;
        }
        let alignment = self.ordering_and_alignment(&first)?;
        match opcode {
            "load" => self.give(Kind::Load { alignment }, first),
            "store" => self.give(Kind::Store { alignment }, Type::Void),
            "cmpxchg" => {
                self.opaque(opcode, Type::structure(vec![second, Type::BOOL], false, &self.context.types.layout))
            }
            _ => self.opaque(opcode, second),
        }
        Ok(())
    }

    pub(super) fn alloca(&mut self) -> Result<()> {
        while let Some(word) = self.cursor.eat_any(&["inalloca", "swifterror"]) {
            self.give_up(format!("`{word}`"));
        }
        let ty = self.read_type()?;
        if !matches!(self.cursor.ahead(1), "align" | "addrspace") && self.eat_comma() {
            self.typed_operand()?;
        }
        let alignment = self.ordering_and_alignment(&ty)?;
        let space = if self.eat_comma() { address_space(self.cursor)? } else { 0 };
        self.give(Kind::Alloca { ty, alignment }, Type::Pointer(space));
        Ok(())
    }
}
