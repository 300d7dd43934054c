//! The grammar of each instruction. One that has no model is still parsed to its end, with its type and its operands.

use super::cursor::Cursor;
use super::reader::Reader;
use super::{Kind, Type};
use crate::ir::{Flags, Op};
use crate::text::Result;

impl Reader<'_, '_, '_> {
    fn comparison(&mut self, opcode: &str) -> Result<()> {
        let flags = self.flags();
        let predicate = self.cursor.next("a comparison")?;
        let result = self.two_operands()?.with_scalar(Type::BOOL);
        if opcode == "fcmp" {
            self.opaque(opcode, result);
            return Ok(());
        }
        let swapped = Op::named_swapped(predicate.text);
        let Some(op) = swapped.or(Op::named(predicate.text)).filter(|op| op.is_comparison()) else {
            return Err(predicate.error("expected a comparison such as `eq` or `ult`"));
        };
        self.operation(op, flags, result)?;
        if swapped.is_some() {
            self.into.operands.reverse();
            self.into.operand_spans.reverse();
        }
        Ok(())
    }

    fn cast(&mut self, opcode: &str) -> Result<()> {
        let flags = self.flags();
        self.typed_operand()?;
        self.cursor.expect("to")?;
        let to = self.read_type()?;
        match opcode {
            "bitcast" if flags == Flags::NONE => self.give(Kind::Bitcast, to),
            "ptrtoint" | "ptrtoaddr" if flags == Flags::NONE => self.give(Kind::PtrToInt, to),
            _ => self.operation_or_opaque(opcode, flags, to)?,
        }
        Ok(())
    }

    fn phi(&mut self) -> Result<()> {
        self.skip_fast_math();
        let ty = self.read_type()?;
        let mut has_more = self.cursor.peek() == "[";
        while has_more {
            self.inside("[", |reader| {
                reader.operand(&ty)?;
                reader.cursor.expect(",")?;
                reader.target()
            })?;
            has_more = self.eat_comma();
        }
        self.give(Kind::Phi, ty);
        Ok(())
    }

    /// Reads the indices of `extractvalue` or `insertvalue`, and returns them with the type that they lead to.
    fn member_path(&mut self, mut ty: Type) -> Result<(Vec<u64>, Type)> {
        let mut path = Vec::new();
        let has_index = |cursor: &Cursor| cursor.peek() == "," && cursor.ahead(1).parse::<u64>().is_ok();
        while path.is_empty() || has_index(self.cursor) {
            self.cursor.expect(",")?;
            let out_of_range = self.cursor.expected("the index of a member");
            let index = self.cursor.number()?;
            if matches!(ty, Type::Vector(..)) {
                return Err(out_of_range);
            }
            ty = ty.member(index).ok_or(out_of_range)?.clone();
            path.push(index);
        }
        Ok((path, ty))
    }

    fn vector_operation(&mut self, opcode: &str) -> Result<()> {
        let vector = self.typed_operand()?;
        let second = self.next_operand()?;
        let last = if opcode == "extractelement" { second.clone() } else { self.next_operand()? };
        if vector == Type::Other {
            self.opaque(opcode, Type::Other);
            return Ok(());
        }
        let element = vector.scalar().clone();
        match (opcode, &vector, &last) {
            ("extractelement", Type::Vector(..), Type::Int(_)) => self.give(Kind::ExtractElement, element),
            ("insertelement", Type::Vector(..), Type::Int(_)) if second == element => {
                self.give(Kind::InsertElement, vector);
            }
            ("shufflevector", Type::Vector(..), Type::Vector(..)) if second == vector => {
                self.give(Kind::Shuffle, last.with_scalar(element));
            }
            _ => return Err(self.ill_typed(opcode)),
        }
        Ok(())
    }

    fn switch(&mut self) -> Result<()> {
        let ty = self.typed_operand()?;
        self.cursor.expect(",")?;
        self.label()?;
        let mut cases = Vec::new();
        self.inside("[", |reader| {
            while !reader.cursor.is_done() {
                let mismatch = reader.cursor.expected("a case such as `i32 1, label %one`");
                let case = reader.context.types.typed_constant(reader.cursor)?;
                if case.ty != ty {
                    return Err(mismatch);
                }
                match case.int() {
                    Some(value) => cases.push(value),
                    None => reader.give_up("a `switch` on a wide integer"),
                }
                reader.cursor.expect(",")?;
                reader.label()?;
            }
            Ok(())
        })?;
        self.into.kind = Kind::Switch(cases);
        Ok(())
    }

    fn branch(&mut self) -> Result<()> {
        self.into.kind = Kind::Branch;
        if self.cursor.peek() != "label" {
            self.cursor.expect("i1")?;
            self.operand(&Type::BOOL)?;
            self.cursor.expect(",")?;
            self.label()?;
            self.cursor.expect(",")?;
        }
        self.label()
    }

    /// The instructions of exception handling.
    fn exceptional(&mut self, opcode: &str) -> Result<()> {
        let mut result = Type::Void;
        if self.cursor.eat_any(&["within", "from"]).is_some() {
            self.operand(&Type::Other)?;
        }
        match opcode {
            "resume" => drop(self.typed_operand()?),
            "landingpad" => {
                result = self.read_type()?;
                self.cursor.eat("cleanup");
                while self.cursor.eat_any(&["catch", "filter"]).is_some() {
                    self.typed_operand()?;
                }
            }
            "catchpad" | "cleanuppad" => {
                result = Type::Other;
                self.list("[", |reader| reader.argument().map(drop))?;
            }
            "catchswitch" => {
                result = Type::Other;
                self.list("[", Self::label)?;
            }
            "catchret" => {
                self.cursor.expect("to")?;
                self.label()?;
            }
            _ => {}
        }
        if self.cursor.eat("unwind") {
            if self.cursor.eat("to") { self.cursor.expect("caller")? } else { self.label()? }
        }
        self.opaque(opcode, result);
        Ok(())
    }

    fn operands(&mut self, opcode: &str) -> Result<()> {
        match opcode {
            "add" | "sub" | "mul" | "udiv" | "sdiv" | "urem" | "srem" | "shl" | "lshr" | "ashr" | "and" | "or"
            | "xor" | "fadd" | "fsub" | "fmul" | "fdiv" | "frem" => {
                let flags = self.flags();
                let ty = self.two_operands()?;
                self.operation_or_opaque(opcode, flags, ty)?;
            }
            "freeze" | "fneg" => {
                let flags = self.flags();
                let ty = self.typed_operand()?;
                self.operation_or_opaque(opcode, flags, ty)?;
            }
            "select" => {
                let flags = self.flags();
                self.typed_operand()?;
                self.next_operand()?;
                let ty = self.next_operand()?;
                self.operation(Op::Select, flags, ty)?;
            }
            "extractvalue" => {
                let whole = self.typed_operand()?;
                let (path, member) = self.member_path(whole)?;
                self.give(Kind::ExtractValue(path), member);
            }
            "insertvalue" => {
                let whole = self.typed_operand()?;
                let inserted = self.next_operand()?;
                let (path, member) = self.member_path(whole.clone())?;
                if member != inserted {
                    return Err(self.ill_typed(opcode));
                }
                self.give(Kind::InsertValue(path), whole);
            }
            "ret" => {
                let ty = self.read_type()?;
                if ty != Type::Void {
                    self.operand(&ty)?;
                }
                self.into.kind = Kind::Return;
            }
            "indirectbr" => {
                self.typed_operand()?;
                self.cursor.expect(",")?;
                self.list("[", Self::label)?;
                self.opaque(opcode, Type::Void);
            }
            "fence" => {
                self.ordering_and_alignment(&Type::Void)?;
                self.opaque(opcode, Type::Void);
            }
            "va_arg" => {
                self.typed_operand()?;
                self.cursor.expect(",")?;
                let ty = self.read_type()?;
                self.opaque(opcode, ty);
            }
            "icmp" | "fcmp" => self.comparison(opcode)?,
            "phi" => self.phi()?,
            "extractelement" | "insertelement" | "shufflevector" => self.vector_operation(opcode)?,
            "getelementptr" => self.gep()?,
            "alloca" => self.alloca()?,
            "load" | "store" | "cmpxchg" | "atomicrmw" => self.access(opcode)?,
            "call" | "tail" | "musttail" | "notail" | "invoke" | "callbr" => self.call(opcode)?,
            "br" => self.branch()?,
            "switch" => self.switch()?,
            "unreachable" => self.into.kind = Kind::Unreachable,
            "resume" | "landingpad" | "catchpad" | "cleanuppad" | "catchswitch" | "catchret" | "cleanupret" => {
                self.exceptional(opcode)?;
            }
            record if record.starts_with("#dbg_") => self.debug_record()?,
            _ => self.cast(opcode)?,
        }
        Ok(())
    }

    /// Reads the rest of an instruction whose opcode was just taken.
    pub fn read(&mut self, opcode: &str) -> Result<()> {
        self.into.is_phi_or_pad = matches!(opcode, "phi" | "landingpad" | "catchpad" | "cleanuppad" | "catchswitch");
        self.operands(opcode)?;
        while self.cursor.ahead(1).starts_with('!') && self.cursor.eat(",") {
            self.attachment()?;
        }
        if let Some(obstacle) = self.obstacle.take() {
            self.into.kind = Kind::Opaque(obstacle);
        }
        Ok(())
    }
}
