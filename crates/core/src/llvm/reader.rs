//! What the grammar of every instruction is made of: operands, labels, flags and lists.

use super::context::Context;
use super::cursor::Cursor;
use super::opcode::is_well_typed;
use super::{Block, Instruction, Kind, Operand, Type, Value};
use crate::ir::{Flags, Op};
use crate::text::{Error, Result};
use cranelift_entity::EntityRef;
use std::ops::Range;

const FAST_MATH: [&str; 8] = ["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];

/// Reads one instruction. Names may be used before they are defined, so until the body is read, a value or a block
/// is a placeholder, and its span says which it is.
pub(super) struct Reader<'r, 't, 'a> {
    pub context: &'r Context<'a>,
    pub cursor: &'r mut Cursor<'t, 'a>,
    pub into: Instruction,
    /// The type that each operand is written with.
    pub operand_types: Vec<Type>,
    /// The first thing found that has no model.
    pub obstacle: Option<String>,
}

impl<'r, 't, 'a> Reader<'r, 't, 'a> {
    pub fn new(context: &'r Context<'a>, cursor: &'r mut Cursor<'t, 'a>, block: Block) -> Self {
        let into = Instruction::new(Kind::Debug, Type::Void, block);
        Reader { context, cursor, into, operand_types: Vec::new(), obstacle: None }
    }

    pub fn give_up(&mut self, what: impl Into<String>) {
        self.obstacle.get_or_insert_with(|| what.into());
    }

    /// Reads with `read` what is inside the brackets that are next.
    pub fn inside<T>(&mut self, open: &str, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let inside = self.cursor.bracketed(open)?;
        let after = std::mem::replace(self.cursor, inside);
        let result = read(self)?;
        self.cursor.expect_end()?;
        *self.cursor = after;
        Ok(result)
    }

    /// Reads items with commas between them, in the brackets that are next.
    pub fn list(&mut self, open: &str, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.inside(open, |reader| {
            while !reader.cursor.is_done() {
                item(reader)?;
                if !reader.cursor.is_done() {
                    reader.cursor.expect(",")?;
                }
            }
            Ok(())
        })
    }

    pub fn read_type(&mut self) -> Result<Type> {
        self.context.types.read(self.cursor)
    }

    pub fn push_operand(&mut self, operand: Operand, ty: Type, span: Range<usize>) {
        self.into.operands.push(operand);
        self.into.operand_spans.push(span);
        self.operand_types.push(ty);
    }

    /// Reads an operand that has no type before it.
    pub fn operand(&mut self, ty: &Type) -> Result<()> {
        let start = *self.cursor;
        let operand = if self.cursor.token().is_some_and(|token| token.is_local()) {
            self.cursor.skip();
            Operand::Value(Value::new(0))
        } else {
            Operand::Constant(self.context.types.constant(self.cursor, ty.clone())?)
        };
        self.push_operand(operand, ty.clone(), self.cursor.span_since(&start));
        Ok(())
    }

    pub fn typed_operand(&mut self) -> Result<Type> {
        let ty = self.read_type()?;
        self.operand(&ty)?;
        Ok(ty)
    }

    /// Reads a comma and a typed operand.
    pub fn next_operand(&mut self) -> Result<Type> {
        self.cursor.expect(",")?;
        self.typed_operand()
    }

    pub fn two_operands(&mut self) -> Result<Type> {
        let ty = self.typed_operand()?;
        self.cursor.expect(",")?;
        self.operand(&ty)?;
        Ok(ty)
    }

    pub fn target(&mut self) -> Result<()> {
        let Some(token) = self.cursor.token().filter(|token| token.is_local()) else {
            return Err(self.cursor.expected("a block"));
        };
        self.cursor.skip();
        self.into.targets.push(Block::ENTRY);
        self.into.target_spans.push(token.span());
        Ok(())
    }

    pub fn label(&mut self) -> Result<()> {
        self.cursor.expect("label")?;
        self.target()
    }

    /// Takes a comma, if what follows it is more of the instruction and not an attachment.
    pub fn eat_comma(&mut self) -> bool {
        !self.cursor.ahead(1).starts_with('!') && self.cursor.eat(",")
    }

    pub fn skip_fast_math(&mut self) {
        while let Some(flag) = self.cursor.eat_any(&FAST_MATH) {
            self.give_up(format!("`{flag}`"));
        }
    }

    pub fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while let Some(flag) = Flags::named(self.cursor.peek()) {
            flags = flags | flag;
            self.cursor.skip();
        }
        self.skip_fast_math();
        flags
    }

    pub fn ill_typed(&self, name: &str) -> Error {
        let spans = &self.into.operand_spans;
        let span = spans.first().zip(spans.last()).map_or(0..0, |(first, last)| first.start..last.end);
        Error::at(span, format!("expected operands and a result of types that `{name}` takes"))
    }

    /// Makes the instruction `op` over the operands that were read.
    pub fn operation(&mut self, op: Op, flags: Flags, to: Type) -> Result<()> {
        if !is_well_typed(op, &self.operand_types, &to) {
            return Err(self.ill_typed(op.name()));
        }
        if !op.allowed_flags().has(flags) {
            return Err(Error::at(self.ill_typed("").span, format!("expected flags that `{}` takes", op.name())));
        }
        self.give(Kind::Op(op, flags), to);
        Ok(())
    }

    pub fn give(&mut self, kind: Kind, ty: Type) {
        self.into.kind = kind;
        self.into.ty = ty;
    }

    /// Makes the instruction `op` if it has one, and otherwise opaque.
    pub fn operation_or_opaque(&mut self, opcode: &str, flags: Flags, to: Type) -> Result<()> {
        if let Some(op) = Op::named(opcode) {
            return self.operation(op, flags, to);
        }
        self.opaque(opcode, to);
        Ok(())
    }

    pub fn opaque(&mut self, opcode: &str, ty: Type) {
        self.obstacle = Some(format!("`{opcode}`"));
        self.into.ty = ty;
    }
}
