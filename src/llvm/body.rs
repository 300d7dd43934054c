//! A function definition: its header, its blocks, and the names that tie its instructions together.

use super::instruction::{self, OPCODES, Scope, TERMINATORS};
use super::lexer::{Token, bracketed, by_commas, span_of, unquoted};
use super::module::Globals;
use super::{Block, Flow, Function, Instruction, Kind, Operand, Promises};
use crate::ir::Width;
use crate::syntax::{Error, Result, suggestion};
use rustc_hash::FxHashMap;

/// What a local name stands for.
#[derive(Clone, Copy)]
pub(super) enum Local {
    Value(usize),
    Block(usize),
}

/// Attributes that say how an integer is passed, and nothing about its value.
pub(super) const PASSING: [&str; 5] = ["zeroext", "signext", "noext", "inreg", "immarg"];

#[derive(Default)]
struct Names {
    locals: FxHashMap<String, Local>,
    next_number: u64,
}

impl Names {
    /// Defines a name, or the next number if there is none, and returns it with its `%`.
    fn define(&mut self, written: Option<&str>, local: Local, place: &Token) -> Result<String> {
        let name = written.map_or_else(|| self.next_number.to_string(), str::to_owned);
        if let Ok(number) = name.parse::<u32>() {
            self.next_number = u64::from(number) + 1;
        }
        match self.locals.insert(unquoted(&name).to_owned(), local) {
            Some(_) => Err(place.error(format!("`%{name}` is defined twice"))),
            None => Ok(format!("%{name}")),
        }
    }
}

fn blank(name: Option<String>, block: usize, tokens: &[Token]) -> Instruction {
    let (operands, mentions, targets, promises, strict) = Default::default();
    let (kind, span) = (Kind::Parameter, span_of(tokens));
    Instruction {
        name,
        kind,
        block,
        span,
        width: None,
        operands,
        mentions,
        targets,
        promises,
        strict,
        leads: false,
        location: None,
    }
}

/// Splits a body into labels and instructions.
fn lines<'t, 'a>(body: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let starts_one = move |at: usize| {
        let (before, token) = (&body[at - 1], &body[at]);
        let continues = matches!(token.text, "to" | "cleanup" | "catch" | "filter" | "]" | ")" | "}" | ">" | "[" | ",")
            || matches!(before.text, "," | "=");
        let assigns = token.is_local() && body.get(at + 1).is_some_and(|next| next.text == "=");
        let after_label = before.depth == 1 && before.label().is_some();
        token.depth == 1
            && (after_label
                || assigns
                || token.label().is_some()
                || token.text == "ret"
                || (token.starts_line && !continues))
    };
    let mut start = 0;
    (1..=body.len())
        .filter(move |&at| at == body.len() || starts_one(at))
        .map(move |end| &body[std::mem::replace(&mut start, end)..end])
}

pub(super) fn read(tokens: &[Token], globals: &Globals) -> Result<Function> {
    let malformed = || tokens[0].error("expected `define TYPE @name(PARAMETERS) { BODY }`");
    let name_at = tokens.iter().position(|token| token.text.starts_with('@')).ok_or_else(malformed)?;
    let (parameters, rest) = bracketed(&tokens[name_at + 1..]).ok_or_else(malformed)?;
    let open = rest.iter().rposition(|token| token.text == "{" && token.depth == 0).ok_or_else(malformed)?;
    let (body, _) = bracketed(&rest[open..]).ok_or_else(malformed)?;
    let close = &rest[open + body.len() + 1];

    let (mut names, mut instructions, mut unknown_attribute) = (Names::default(), Vec::new(), None);
    for parameter in by_commas(parameters).filter(|tokens| tokens.first().is_none_or(|first| first.text != "...")) {
        let (last, first) = parameter.last().zip(parameter.first()).ok_or_else(malformed)?;
        let named = parameter.len() > 1 && last.is_local();
        let name = names.define(named.then(|| &last.text[1..]), Local::Value(instructions.len()), last)?;
        let mut instruction = blank(Some(name), 0, parameter);
        let attributes = &parameter[1..parameter.len() - usize::from(named)];
        instruction.width = Width::parse(first.text).filter(|_| attributes.iter().all(|token| token.text != "*"));
        if let Some(width) = instruction.width {
            let unknown;
            (instruction.promises, unknown) = instruction::promises(attributes, width);
            unknown_attribute = unknown_attribute.or(unknown.map(str::to_owned));
        }
        instructions.push(instruction);
    }
    let return_width = Width::parse(tokens[name_at - 1].text);
    let returns =
        return_width.map_or_else(Promises::default, |width| instruction::promises(&tokens[1..name_at - 1], width).0);

    let (mut blocks, mut texts, mut open_block): (Vec<Block>, Vec<&[Token]>, bool) = Default::default();
    let mut frozen = None;
    for line in lines(body) {
        if matches!(line[0].text, "uselistorder" | "uselistorder_bb") {
            frozen = Some("it fixes the order of its use lists");
            continue;
        }
        let label = line[0].label();
        if label.is_some() && open_block {
            return Err(line[0].error("the block before this label has no terminator"));
        }
        if !open_block {
            let name = names.define(label, Local::Block(blocks.len()), &line[0])?;
            let label = label.map(|name| line[0].start..line[0].start + name.len());
            blocks.push(Block { name, label, instructions: instructions.len()..instructions.len() });
            open_block = true;
        }
        if label.is_some() {
            continue;
        }
        let assigns = line[0].is_local() && line.get(1).is_some_and(|token| token.text == "=");
        let name = assigns
            .then(|| names.define(Some(&line[0].text[1..]), Local::Value(instructions.len()), &line[0]))
            .transpose()?;
        let text = &line[if assigns { 2 } else { 0 }..];
        let opcode = text.first().ok_or_else(|| line[0].error("expected an instruction"))?;
        if !OPCODES.contains(&opcode.text) && !TERMINATORS.contains(&opcode.text) && !opcode.text.starts_with("#dbg_") {
            let hint = suggestion(opcode.text, OPCODES.iter().chain(&TERMINATORS).copied());
            return Err(opcode.error(format!("unknown instruction `{}`{hint}", opcode.text)));
        }
        open_block = !TERMINATORS.contains(&opcode.text);
        instructions.push(blank(name, blocks.len() - 1, line));
        texts.push(text);
        blocks.last_mut().expect("a block is open").instructions.end += 1;
    }
    if open_block || blocks.is_empty() {
        return Err(close.error("the function ends without a terminator"));
    }
    if names.locals.keys().any(|name| globals.types.contains(name.as_str())) {
        frozen = Some("a value and a type share a name");
    }
    if globals.addressed.contains(tokens[name_at].name()) {
        frozen = Some("the addresses of its blocks are taken");
    }

    let first = instructions.len() - texts.len();
    let mut scope = Scope { locals: &names.locals, globals, return_width, used_as: Vec::new() };
    for (instruction, text) in instructions[first..].iter_mut().zip(&texts) {
        instruction::read(text, instruction, &mut scope)?;
        match (&instruction.name, instruction.is_logic()) {
            (None, true) => frozen = Some("a value has no name"),
            (Some(name), false) if !matches!(instruction.kind, Kind::Opaque(_)) => {
                return Err(Error::at(instruction.span.clone(), format!("this has no result to name `{name}`")));
            }
            _ => {}
        }
    }
    settle(&mut instructions, scope, globals)?;
    let flow = Flow::of(&blocks, &instructions);
    let name = tokens[name_at].name().to_owned();
    let function = Function { name, instructions, blocks, returns, flow, unknown_attribute, frozen };
    check_order(&function).map(|()| function)
}

/// Gives opaque values the widths that they are used at, and ties fields to pairs and loads to addresses.
fn settle(instructions: &mut [Instruction], scope: Scope, globals: &Globals) -> Result<()> {
    for at in 0..instructions.len() {
        let source =
            instructions[at].operands.first().and_then(|operand| operand.value()).map(|value| &instructions[value]);
        let kind = match (&instructions[at].kind, source.map(|source| (&source.kind, source))) {
            (Kind::Field(field), Some((Kind::Pair(_), pair))) if pair.width == instructions[at].width => {
                instructions[at].width = if *field == 0 { pair.width } else { Some(Width::BOOL) };
                continue;
            }
            (Kind::Field(_), _) => Kind::Opaque("`extractvalue`".into()),
            (Kind::Load(element), Some((Kind::Address { global, strides }, _)))
                if strides.iter().all(|stride| stride.is_multiple_of(u64::from(element.width.bits() / 8))) =>
            {
                Kind::Load(super::table::view(global, &globals.tables[global.as_str()], element.width).into())
            }
            (Kind::Load(_), _) => Kind::Opaque("`load`".into()),
            _ => continue,
        };
        if let Kind::Opaque(_) = kind {
            instructions[at].operands.clear();
            instructions[at].width = instructions[at].width.filter(|_| matches!(instructions[at].kind, Kind::Load(_)));
        }
        instructions[at].kind = kind;
    }
    for (value, width, span) in scope.used_as {
        let used = &mut instructions[value];
        let integer = !matches!(used.kind, Kind::Pair(_) | Kind::Address { .. });
        if *used.width.get_or_insert(width) != width || !integer {
            return Err(Error::at(span, format!("`{}` is not an {width}", used.name.as_deref().unwrap_or("this"))));
        }
    }
    Ok(())
}

/// In reachable code, a value must be defined before it is used, and a phi must cover its block's predecessors.
fn check_order(function: &Function) -> Result<()> {
    let Function { instructions, blocks, flow, .. } = function;
    if let Some(&block) = flow.predecessors[0].first() {
        return Err(Error::at(
            instructions[blocks[block].terminator()].span.clone(),
            "nothing may branch to the entry block",
        ));
    }
    for (at, instruction) in instructions.iter().enumerate().filter(|(_, user)| flow.is_reachable(user.block)) {
        let error = |message: String| Err(Error::at(instruction.span.clone(), message));
        let mut user = vec![at; instruction.operands.len()];
        if let Kind::Phi(from) = &instruction.kind {
            user = from.iter().map(|&block| blocks[block].terminator()).collect();
            let listed: rustc_hash::FxHashSet<_> = from.iter().collect();
            if let Some(&missed) = flow.predecessors[instruction.block].iter().find(|block| !listed.contains(block)) {
                return error(format!("this phi has no value for `{}`", blocks[missed].name));
            }
            if instruction.block == 0 {
                return error("the entry block cannot have a phi".into());
            }
        }
        for (operand, user) in instruction.operands.iter().zip(user) {
            let &Operand::Value(value) = operand else { continue };
            // An `invoke` defines its result on the edge that a phi reads it from.
            let on_edge = value == user && user != at;
            if flow.is_reachable(instructions[user].block) && !on_edge && !function.precedes(value, user) {
                return error(format!(
                    "`{}` is not always defined before this",
                    instructions[value].name.as_deref().unwrap_or("?")
                ));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_ill_formed_body_is_refused_with_its_cause() {
        let cases = [
            ("%y = br label %b\nb:\nret i1 %y", "no result to name `%y`"),
            ("%y = call void @llvm.assume(i1 %x)\nret i1 %y", "no result to name `%y`"),
            ("%y = call void @llvm.dbg.value(metadata i1 %x)\nret i1 %y", "no result to name `%y`"),
            ("br label %b\nb:\nunreachable %b", "no operand"),
            ("%y = xor i1 %z, %x\n%z = xor i1 %x, %x\nret i1 %y", "`%z` is not always defined"),
            ("%y = zext i1 %x to i8\nret i1 %y", "`%y` is not an i1"),
            ("br label %b\nb:\n%y = phi i1 [ %x, %b ]\nret i1 %y", "no value for `%0`"),
            ("%x = xor i1 true, true\nret i1 %x", "`%x` is defined twice"),
            ("%y = xor i1 %x, true", "without a terminator"),
        ];
        for (body, cause) in cases {
            let text = format!("define i1 @f(i1 %x) {{\n{body}\n}}");
            let said = super::super::read(&text).err().map(|error| error.render("f.ll", &text));
            assert!(said.as_ref().is_some_and(|said| said.contains(cause)), "{body}: {said:?}");
        }
    }
}
