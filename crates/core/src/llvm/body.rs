//! A function's header and body, and the names that tie its instructions together.

use super::attributes::Position;
use super::cfg::Cfg;
use super::context::{Context, Header, Parameter};
use super::cursor::Cursor;
use super::function::BlockData;
use super::lexer::{Token, canonical_name};
use super::opcode::{is_opcode, is_terminator, opcodes};
use super::reader::Reader;
use super::{Block, Function, Instruction, Kind, Operand, Type, Value};
use crate::text::{Error, Result, suggestion};
use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Skips attachments such as `!dbg !7`.
fn skip_attachments(cursor: &mut Cursor) {
    while cursor.peek().starts_with('!') {
        // After a name such as `!7`, braces are the function's result type or its body.
        let opens_node = if cursor.peek() == "!" { "{" } else { "(" };
        cursor.skip();
        if cursor.peek() == opens_node {
            cursor.skip();
        }
    }
}

impl Header {
    /// Reads from `declare` or `define` up to the body.
    pub fn read(cursor: &mut Cursor, context: &Context) -> Result<Header> {
        let (types, groups) = (&context.types, &context.groups);
        cursor.skip();
        skip_attachments(cursor);
        let start = *cursor;
        let return_attributes = types.attributes(cursor, Position::Result, groups)?;
        let is_interposable = context.is_interposable(cursor.since(&start));
        let return_type = types.read(cursor)?;
        let name = cursor.token().filter(|token| token.is_global()).ok_or_else(|| cursor.expected("`@` and a name"))?;
        cursor.skip();
        let parameters = cursor.bracketed("(")?.list(|cursor| {
            let start = *cursor;
            if cursor.eat("...") {
                return Ok(None);
            }
            let (ty, attributes) = types.parameter(cursor, groups)?;
            let name = cursor.token().filter(|token| token.is_local()).map(|token| token.text[1..].to_owned());
            if name.is_some() {
                cursor.skip();
            }
            Ok(Some(Parameter { ty, attributes, name, span: cursor.span_since(&start) }))
        })?;
        let mut attributes = types.attributes(cursor, Position::Function, groups)?;
        while let Some(word) = cursor.eat_any(&["prefix", "prologue", "personality"]) {
            types.typed_constant(cursor)?;
            // A personality matters only to the instructions of exception handling.
            if word != "personality" {
                attributes.others.push(word.into());
            }
        }
        skip_attachments(cursor);
        let parameters = parameters.into_iter().flatten().collect();
        let name = name.name().into_owned();
        Ok(Header { name, return_type, return_attributes, parameters, attributes, is_interposable })
    }
}

/// What a local name stands for.
#[derive(Clone, Copy)]
enum Local {
    Value(Value),
    Block(Block),
}

/// A function while it is read.
struct Body<'c, 'a> {
    context: &'c Context<'a>,
    values: PrimaryMap<Value, Instruction>,
    blocks: PrimaryMap<Block, BlockData>,
    /// The type that each operand of each instruction is written with.
    operand_types: PrimaryMap<Value, Vec<Type>>,
    locals: FxHashMap<String, Local>,
    next_number: u64,
    skips_numbers: bool,
    not_editable: Option<&'static str>,
}

impl<'a> Body<'_, 'a> {
    /// Defines a name, or the next number if there is none, and returns it with its `%`.
    fn define(&mut self, written: Option<&str>, local: Local, span: Range<usize>) -> Result<String> {
        let name = written.map_or_else(|| self.next_number.to_string(), str::to_owned);
        if self.locals.insert(canonical_name(&name).into_owned(), local).is_some() {
            return Err(Error::at(span, format!("`%{name}` is defined twice")));
        }
        if let Ok(number) = name.parse::<u32>().map(u64::from) {
            if number < self.next_number {
                return Err(Error::at(
                    span,
                    format!("`%{name}` is out of order: expected {} or more", self.next_number),
                ));
            }
            self.skips_numbers |= number > self.next_number;
            self.next_number = number + 1;
        }
        Ok(format!("%{name}"))
    }

    fn add_parameter(&mut self, parameter: &Parameter) -> Result<()> {
        let mut instruction = Instruction::new(Kind::Parameter, parameter.ty.clone(), Block::ENTRY);
        let local = Local::Value(self.values.next_key());
        instruction.name = Some(self.define(parameter.name.as_deref(), local, parameter.span.clone())?);
        instruction.attributes = parameter.attributes.clone();
        instruction.span = parameter.span.clone();
        self.values.push(instruction);
        self.operand_types.push(Vec::new());
        Ok(())
    }

    /// Reads one instruction, and says whether it ends its block.
    fn read_instruction(&mut self, cursor: &mut Cursor<'_, 'a>, block: Block) -> Result<bool> {
        let start = *cursor;
        let name = cursor.token().filter(|token| token.is_local() && cursor.ahead(1) == "=");
        if name.is_some() {
            cursor.skip();
            cursor.expect("=")?;
        }
        let opcode = cursor.next("an instruction")?;
        if opcode.label().is_some() {
            return Err(opcode.error("the block before this label has no terminator"));
        }
        if !is_opcode(opcode.text) && !opcode.text.starts_with("#dbg_") {
            let hint = suggestion(opcode.text, opcodes());
            return Err(opcode.error(format!("unknown instruction `{}`{hint}", opcode.text)));
        }
        let mut reader = Reader::new(self.context, cursor, block);
        reader.read(opcode.text)?;
        let Reader { into: mut instruction, operand_types, .. } = reader;
        instruction.span = cursor.span_since(&start);
        if instruction.ty != Type::Void {
            let local = Local::Value(self.values.next_key());
            instruction.name = Some(self.define(name.map(|name| &name.text[1..]), local, instruction.span.clone())?);
            if name.is_none() {
                self.not_editable = Some("a value has no name");
            }
        } else if let Some(name) = name {
            return Err(Error::at(instruction.span, format!("this has no result to name `{}`", name.text)));
        }
        self.values.push(instruction);
        self.operand_types.push(operand_types);
        Ok(is_terminator(opcode.text))
    }

    fn read_block(&mut self, cursor: &mut Cursor<'_, 'a>, start: &Token) -> Result<()> {
        let block = self.blocks.next_key();
        let name = self.define(start.label(), Local::Block(block), start.span())?;
        let label = start.label().map(|name| start.start..start.start + name.len());
        if label.is_some() {
            cursor.skip();
        }
        let first = self.values.next_key();
        loop {
            if cursor.is_done() {
                return Err(Error::at(cursor.expected("").span, "the function ends without a terminator"));
            }
            let terminator = self.values.next_key();
            if self.read_instruction(cursor, block)? {
                self.blocks.push(BlockData { name, label, first, terminator });
                return Ok(());
            }
        }
    }

    fn look_up(&self, text: &str, span: &Range<usize>) -> Result<Local> {
        let written = &text[span.clone()];
        let name = canonical_name(&written[1..]);
        self.locals.get(&*name).copied().ok_or_else(|| {
            let hint = suggestion(&name, self.locals.keys().map(String::as_str));
            Error::at(span.clone(), format!("`{written}` is not defined{hint}"))
        })
    }

    /// Puts the real values and blocks for the placeholders of one instruction, and checks their types.
    fn resolve(&mut self, user: Value, text: &str) -> Result<()> {
        for at in 0..self.values[user].operands.len() {
            if self.values[user].operands[at].value().is_none() {
                continue;
            }
            let span = self.values[user].operand_spans[at].clone();
            let Local::Value(value) = self.look_up(text, &span)? else {
                return Err(Error::at(span, "expected a value"));
            };
            self.values[user].operands[at] = Operand::Value(value);
            let expected = &self.operand_types[user][at];
            let defined = &mut self.values[value];
            // An opaque result whose type could not be worked out has the type that it is used at.
            if defined.ty == Type::Other && matches!(defined.kind, Kind::Opaque(_)) {
                defined.ty = expected.clone();
            }
            if defined.ty != *expected && *expected != Type::Other {
                return Err(Error::at(span.clone(), format!("`{}` is not an {expected}", &text[span])));
            }
        }
        for at in 0..self.values[user].targets.len() {
            let span = self.values[user].target_spans[at].clone();
            let Local::Block(block) = self.look_up(text, &span)? else {
                return Err(Error::at(span, "expected a block"));
            };
            self.values[user].targets[at] = block;
        }
        Ok(())
    }
}

/// Reads a whole `define`, whose `tokens` are of `text`.
pub(super) fn read<'a>(tokens: &[Token<'a>], text: &str, context: &Context<'a>) -> Result<Function> {
    let mut cursor = Cursor::new(tokens);
    let start = cursor;
    let header = Header::read(&mut cursor, context)?;
    let body_start = cursor.token().map_or(0, |brace| brace.start);
    let mut inside = cursor.bracketed("{")?;
    super::context::expect_statement_end(&cursor)?;

    let mut body = Body {
        context,
        values: PrimaryMap::new(),
        blocks: PrimaryMap::new(),
        operand_types: PrimaryMap::new(),
        locals: FxHashMap::default(),
        next_number: 0,
        skips_numbers: false,
        not_editable: context.not_editable(&header.name),
    };
    for parameter in &header.parameters {
        body.add_parameter(parameter)?;
    }
    while let Some(token) = inside.token() {
        if token.text == "uselistorder" {
            body.not_editable = Some("it fixes the order of its use lists");
            break;
        }
        body.read_block(&mut inside, token)?;
    }
    if body.blocks.is_empty() {
        return Err(Error::at(inside.expected("").span, "the function ends without a terminator"));
    }
    for value in body.values.keys() {
        body.resolve(value, text)?;
    }
    let successors = body.blocks.values().map(|block| &body.values[block.terminator].targets[..]).collect();
    let mut function = Function {
        name: header.name,
        own_text: None,
        span: cursor.span_since(&start),
        body_start,
        return_type: header.return_type,
        return_attributes: header.return_attributes,
        attributes: header.attributes,
        is_interposable: header.is_interposable,
        cfg: Cfg::of(&successors),
        values: body.values,
        blocks: body.blocks,
        skips_numbers: body.skips_numbers,
        not_editable: body.not_editable,
    };
    super::validate::validate(&function)?;
    function.mark_logic();
    super::table::recognize_loads(&mut function, context);
    Ok(function)
}
