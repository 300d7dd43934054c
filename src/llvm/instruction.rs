//! One instruction. Whatever has a type, flag, attribute or attachment that is not known here is opaque.

use super::body::{Local, PASSING};
use super::lexer::{Token, bracketed, by_commas, span_of};
use super::module::Globals;
use super::{Instruction, Kind, Operand, Promises, Value, table};
use crate::ir::{Flags, Interval, Op, Signature, Table, Width};
use crate::syntax::{Error, Result, number, suggestion};
use rustc_hash::FxHashMap;
use std::ops::Range;

pub(super) const TERMINATORS: [&str; 11] = [
    "ret",
    "br",
    "switch",
    "indirectbr",
    "invoke",
    "callbr",
    "resume",
    "catchswitch",
    "catchret",
    "cleanupret",
    "unreachable",
];

pub(super) const OPCODES: &[&str] = &[
    "add",
    "sub",
    "mul",
    "udiv",
    "sdiv",
    "urem",
    "srem",
    "shl",
    "lshr",
    "ashr",
    "and",
    "or",
    "xor",
    "icmp",
    "select",
    "phi",
    "trunc",
    "zext",
    "sext",
    "freeze",
    "call",
    "tail",
    "musttail",
    "notail",
    "extractvalue",
    "insertvalue",
    "alloca",
    "load",
    "store",
    "fence",
    "cmpxchg",
    "atomicrmw",
    "getelementptr",
    "fneg",
    "fadd",
    "fsub",
    "fmul",
    "fdiv",
    "frem",
    "fcmp",
    "fptrunc",
    "fpext",
    "fptoui",
    "fptosi",
    "uitofp",
    "sitofp",
    "ptrtoint",
    "ptrtoaddr",
    "inttoptr",
    "bitcast",
    "addrspacecast",
    "extractelement",
    "insertelement",
    "shufflevector",
    "va_arg",
    "landingpad",
    "catchpad",
    "cleanuppad",
];

/// Attachments that do not change what an instruction computes.
const HINTS: [&str; 11] = [
    "!dbg",
    "!tbaa",
    "!prof",
    "!unpredictable",
    "!llvm.loop",
    "!alias.scope",
    "!noalias",
    "!nosanitize",
    "!annotation",
    "!invariant.load",
    "!llvm.access.group",
];

pub(super) struct Scope<'s> {
    pub locals: &'s FxHashMap<String, Local>,
    pub globals: &'s Globals<'s>,
    pub return_width: Option<Width>,
    /// Each use of a value as an integer, to be checked once all are read.
    pub used_as: Vec<(Value, Width, Range<usize>)>,
}

/// Why an instruction has no model.
enum Stop {
    Opaque(String),
    Invalid(Error),
}

type Parsed<T> = std::result::Result<T, Stop>;

fn opaque<T>(what: impl std::fmt::Display) -> Parsed<T> {
    Err(Stop::Opaque(format!("`{what}`")))
}

fn invalid<T>(tokens: &[Token], message: &str) -> Parsed<T> {
    Err(Stop::Invalid(Error::at(span_of(tokens), message)))
}

fn integer(token: &Token, width: Width) -> Option<u128> {
    let (negative, magnitude) = match token.text {
        "true" | "false" => (false, u128::from(token.text == "true")),
        text => number(text).filter(|_| !text.contains(['x', 'b', '_']))?,
    };
    Some(if negative { width.negate(magnitude) } else { magnitude & width.mask() })
}

/// The promises among a list of attributes, and the first attribute that is not known.
pub(super) fn promises<'a>(mut tokens: &[Token<'a>], width: Width) -> (Promises, Option<&'a str>) {
    let (mut promises, mut unknown) = (Promises::default(), None);
    while let Some((first, rest)) = tokens.split_first() {
        let (arguments, after) = bracketed(rest).unwrap_or((&[], rest));
        match (first.text, arguments) {
            ("noundef", []) => promises.noundef = true,
            ("range", [_, low, _, end]) => match integer(low, width).zip(integer(end, width)) {
                Some((low, end)) if low != end => promises.constraints.ranges.push(Interval::until(width, low, end)),
                _ => unknown = unknown.or(Some("range")),
            },
            (word, []) if PASSING.contains(&word) => {}
            (word, _) => unknown = unknown.or(Some(word)),
        }
        tokens = after;
    }
    (promises, unknown)
}

struct Reader<'r, 's> {
    scope: &'r mut Scope<'s>,
    into: &'r mut Instruction,
}

impl Reader<'_, '_> {
    fn width(&self, token: Option<&Token>) -> Parsed<Width> {
        let text = token.map_or("", |token| token.text);
        Width::parse(text)
            .ok_or_else(|| Stop::Opaque(if text == "<" { "a vector".into() } else { format!("the type `{text}`") }))
    }

    fn malformed<T>(&self, expected: &str) -> Parsed<T> {
        Err(Stop::Invalid(Error::at(self.into.span.clone(), format!("expected {expected}"))))
    }

    fn value(&self, token: &Token) -> Option<Value> {
        match self.scope.locals.get(token.name()).filter(|_| token.is_local()) {
            Some(&Local::Value(value)) => Some(value),
            _ => None,
        }
    }

    /// Reads an operand that has no type before it.
    fn untyped(&mut self, tokens: &[Token], width: Width) -> Parsed<()> {
        let operand = match tokens {
            [] => return self.malformed("an operand"),
            [only] if only.is_local() => {
                let Some(value) = self.value(only) else { return invalid(tokens, "expected a value") };
                self.scope.used_as.push((value, width, only.span()));
                Operand::Value(value)
            }
            [only] if only.text == "poison" => Operand::Poison(width),
            [only] if only.text == "zeroinitializer" => Operand::Constant(width, 0),
            [only] if only.text == "undef" || only.text.contains("0x") => return opaque(only.text),
            [only] => match integer(only, width) {
                Some(value) => Operand::Constant(width, value),
                None => return invalid(tokens, "expected a value or a number"),
            },
            [first, .., last] if last.text == ")" || first.text == "*" => return opaque(first.text),
            _ => return invalid(tokens, "expected one operand"),
        };
        self.into.operands.push(operand);
        Ok(())
    }

    fn typed(&mut self, tokens: &[Token]) -> Parsed<Width> {
        let width = self.width(tokens.first())?;
        self.untyped(&tokens[1..], width).map(|()| width)
    }

    fn operation(&mut self, op: Op, flags: Flags, widths: &[Width], to: Width) -> Parsed<Kind> {
        let same = &widths[usize::from(op == Op::Select).min(widths.len())..];
        let well_typed = widths.len() == op.arity()
            && same.iter().all(|&width| width == same[0])
            && op.accepts(same[0], to)
            && (op != Op::Select || widths[0] == Width::BOOL);
        if !well_typed {
            return self.malformed(&format!("operands and a result of types that `{}` takes", op.name()));
        }
        self.into.width = Some(to);
        Ok(Kind::Op(op, flags))
    }

    fn plain(&mut self, opcode: &str, parts: &[&[Token]]) -> Parsed<Kind> {
        let mut first = parts[0];
        let mut flags = Flags::NONE;
        while let Some(flag) = first.first().and_then(|token| Flags::named(token.text)) {
            (flags, first) = (flags | flag, &first[1..]);
        }
        let mut name = opcode;
        if opcode == "icmp" && !first.is_empty() {
            (name, first) = (first[0].text, &first[1..]);
        }
        let op = Op::named(name).or(Op::named_swapped(name)).filter(|op| op.is_comparison() == (opcode == "icmp"));
        let Some(op) = op else { return self.malformed("a comparison such as `eq` or `ult`") };
        if !op.allowed_flags().has(flags) {
            return self.malformed(&format!("flags that `{opcode}` takes"));
        }
        let kind = match (op.signature(), &parts[1..]) {
            (Signature::Cast, []) => {
                let Some(to) = first.iter().rposition(|token| token.text == "to") else {
                    return self.malformed("`to` and a type");
                };
                let (from, to) = (self.typed(&first[..to])?, self.width(first.get(to + 1))?);
                self.operation(op, flags, &[from], to)
            }
            (Signature::Select, [yes, no]) => {
                let widths = [self.typed(first)?, self.typed(yes)?, self.typed(no)?];
                self.operation(op, flags, &widths, widths[2])
            }
            (Signature::Uniform(1), []) => {
                self.typed(first).and_then(|width| self.operation(op, flags, &[width], width))
            }
            (Signature::Uniform(2) | Signature::Predicate, [second]) => {
                let width = self.typed(first)?;
                self.untyped(second, width)?;
                self.operation(op, flags, &[width; 2], if opcode == "icmp" { Width::BOOL } else { width })
            }
            _ => self.malformed(&format!("{} operand{}", op.arity(), if op.arity() == 1 { "" } else { "s" })),
        };
        if Op::named_swapped(name).is_some() {
            self.into.operands.reverse();
        }
        kind
    }

    fn call(&mut self, tokens: &[Token]) -> Parsed<Kind> {
        let tokens = &tokens[usize::from(tokens.first().is_some_and(|token| token.text == "call"))..];
        let Some(callee) = tokens.iter().position(|token| token.depth == 1 && token.text.starts_with('@')) else {
            return Err(Stop::Opaque("an indirect call".into()));
        };
        let (result, callee, after) = (&tokens[..callee], tokens[callee].name(), &tokens[callee + 1..]);
        let a_call = || Stop::Opaque(format!("a call of `@{callee}`"));
        let (arguments, attributes) = bracketed(after).ok_or_else(a_call)?;
        let mut name = callee.strip_prefix("llvm.").ok_or_else(a_call)?.trim_start_matches("amdgcn.");
        while let Some((stem, _)) =
            name.rsplit_once('.').filter(|&(_, suffix)| Width::parse(suffix).is_some() && Op::named(name).is_none())
        {
            name = stem;
        }
        if name.starts_with("dbg.") {
            return Ok(Kind::Debug);
        }
        let pair = name.strip_suffix(".with.overflow").and_then(|stem| Op::named(&format!("{stem}.overflow")));
        let op = pair.or(Op::named(name).filter(|&op| super::write::is_intrinsic(op) && op.overflow_base().is_none()));
        if (op.is_none() && name != "assume") || attributes.iter().any(|token| !token.text.starts_with('#')) {
            return Err(a_call());
        }
        let mut widths = Vec::new();
        for argument in by_commas(arguments) {
            let width = self.width(argument.first())?;
            let (attributes, value) = argument[1..].split_at(argument.len().saturating_sub(2));
            let (promised, unknown) = promises(attributes, width);
            if unknown.is_some() || !promised.constraints.ranges.is_empty() {
                return Err(a_call());
            }
            self.into.strict.extend(promised.noundef.then_some(widths.len()));
            self.untyped(value, width)?;
            widths.push(width);
        }
        let Some(op) = op else {
            return if widths == [Width::BOOL] { Ok(Kind::Assume) } else { self.malformed("one `i1` operand") };
        };
        if pair.is_some() {
            self.operation(op, Flags::NONE, &widths, Width::BOOL)?;
            self.into.width = Some(widths[0]);
            return if result[..].first().is_some_and(|token| token.text == "{") {
                Ok(Kind::Pair(op))
            } else {
                Err(a_call())
            };
        }
        let to = self.width(result.last())?;
        if promises(&result[..result.len() - 1], to).1.is_some() || (op.is_mul24() && to != Width::I32) {
            return Err(a_call());
        }
        let mut flags = Flags::NONE;
        if op.allowed_flags() != Flags::NONE {
            let (Some(Operand::Constant(Width::BOOL, poisons)), Some(_)) = (self.into.operands.pop(), widths.pop())
            else {
                return self.malformed("`i1 true` or `i1 false` as the last operand");
            };
            self.into.strict.retain(|&at| at == 0);
            flags = if poisons == 1 { op.allowed_flags() } else { Flags::NONE };
        }
        self.operation(op, flags, &widths, to)
    }

    fn address(&mut self, parts: &[&[Token]]) -> Parsed<Kind> {
        let [element, [pointer, global], indices @ ..] = parts else { return opaque("getelementptr") };
        let flags = element.iter().take_while(|token| matches!(token.text, "inbounds" | "nuw" | "nusw")).count();
        let known = pointer.text == "ptr" && self.scope.globals.tables.contains_key(global.text);
        let Some(sizes) = table::sizes(&element[flags..]).filter(|sizes| known && indices.len() <= sizes.len()) else {
            return opaque("getelementptr");
        };
        for index in indices {
            if self.typed(index)? > Width::I64 {
                return opaque("getelementptr");
            }
        }
        // With one index that moves, no sum of offsets can leave the table and come back, or wrap round into it.
        let moving: Vec<usize> =
            (0..indices.len()).filter(|&at| !matches!(self.into.operands[at], Operand::Constant(_, 0))).collect();
        let in_bounds = element[..flags].iter().any(|token| token.text == "inbounds");
        match moving[..] {
            [] => {}
            [at] if in_bounds || sizes[at] == 1 => {}
            _ => return opaque("getelementptr"),
        }
        Ok(Kind::Address { global: global.text.to_owned(), strides: sizes[..indices.len()].to_vec() })
    }

    fn load(&mut self, parts: &[&[Token]]) -> Parsed<Kind> {
        let [[element], [pointer, address], rest @ ..] = parts else { return opaque("load") };
        let (Some(size), Some(address)) = (table::sizes(&[*element]), self.value(address)) else {
            return opaque("load");
        };
        let aligned = |part: &&[Token]| matches!(part, [word, bytes] if word.text == "align" && bytes.text.parse().is_ok_and(|bytes: u64| bytes <= size[0]));
        if pointer.text != "ptr" || !rest.iter().all(aligned) {
            return opaque("load");
        }
        let width = self.width(Some(element))?;
        self.into.width = Some(width);
        self.into.operands.push(Operand::Value(address));
        // The table is filled in once the address has been read.
        Ok(Kind::Load(Table { name: String::new(), width, values: Vec::new() }.into()))
    }

    fn phi(&mut self, parts: &[&[Token]]) -> Parsed<Kind> {
        let width = self.width(parts[0].first())?;
        for (at, part) in parts.iter().enumerate() {
            let Some((inside @ [.., _, _], [])) = bracketed(&part[usize::from(at == 0)..]) else {
                return opaque("phi");
            };
            self.untyped(&inside[..inside.len() - 2], width)?;
        }
        self.into.width = Some(width);
        match self.into.targets.len() == parts.len() {
            true => Ok(Kind::Phi(self.into.successors().collect())),
            false => self.malformed("`[ VALUE, %block ]` pairs"),
        }
    }

    fn switch(&mut self, parts: &[&[Token]]) -> Parsed<Kind> {
        let [value, [_, _, cases @ ..]] = parts else { return self.malformed("a value, a default and cases") };
        let width = self.typed(value)?;
        let cases = bracketed(cases).map_or(&[][..], |(inside, _)| inside).chunks(5);
        let values: Option<Vec<u128>> = cases.map(|case| integer(case.get(1)?, width)).collect();
        match values.filter(|values| values.len() + 1 == self.into.targets.len()) {
            Some(values) => Ok(Kind::Switch(values)),
            None => self.malformed("cases such as `i32 1, label %one`"),
        }
    }

    fn kind(&mut self, opcode: &str, parts: &[&[Token]]) -> Parsed<Kind> {
        match (opcode, parts) {
            ("call" | "tail" | "notail", [tokens]) => self.call(tokens),
            ("getelementptr", _) => self.address(parts),
            ("load", _) => self.load(parts),
            ("phi", _) => self.phi(parts),
            ("switch", _) => self.switch(parts),
            ("unreachable", [[]]) => Ok(Kind::Unreachable),
            ("unreachable", _) => self.malformed("no operand"),
            ("br", [_]) if self.into.targets.len() == 1 => Ok(Kind::Branch),
            ("br", [condition, _, _]) if self.into.targets.len() == 2 && self.typed(condition)? == Width::BOOL => {
                Ok(Kind::Branch)
            }
            ("br", _) => self.malformed("a label, or an `i1` and two labels"),
            ("ret", [value]) => match Some(self.typed(value)?) == self.scope.return_width {
                true => Ok(Kind::Return),
                false => self.malformed("a value of the function's type"),
            },
            ("extractvalue", [[_, element, _, _, _, pair], [field]]) if matches!(field.text, "0" | "1") => {
                let Some((pair, width)) = self.value(pair).zip(Width::parse(element.text)) else {
                    return opaque(opcode);
                };
                self.into.operands.push(Operand::Value(pair));
                self.into.width = Some(width);
                Ok(Kind::Field(usize::from(field.text == "1")))
            }
            _ if opcode == "icmp" || Op::named(opcode).is_some() => self.plain(opcode, parts),
            _ => opaque(opcode),
        }
    }

    /// The promises of a call's result, whether or not the call is modelled.
    fn call_promises(&mut self, tokens: &[Token]) {
        let callee = tokens.windows(2).position(|pair| pair[0].text.starts_with(['@', '%']) && pair[1].text == "(");
        if let Some((result, attributes)) = callee.and_then(|callee| tokens[..callee].split_last())
            && let Some(width) = Width::parse(result.text)
        {
            self.into.promises = promises(attributes, width).0;
        }
    }
}

/// Fills in an instruction from its tokens, which start at the opcode.
pub(super) fn read(tokens: &[Token], into: &mut Instruction, scope: &mut Scope) -> Result<()> {
    for token in tokens.iter().filter(|token| token.is_local()) {
        match scope.locals.get(token.name()) {
            Some(&Local::Value(value)) => into.mentions.push((value, token.span())),
            Some(&Local::Block(block)) => into.targets.push((block, token.span())),
            None if scope.globals.types.contains(token.name())
                || tokens.iter().any(|token| token.text == "blockaddress") => {}
            None => {
                let hint = suggestion(token.name(), scope.locals.keys().map(String::as_str));
                return Err(token.error(format!("`{}` is not defined{hint}", token.text)));
            }
        }
    }
    let opcode = tokens[0].text;
    into.leads = matches!(opcode, "phi" | "landingpad" | "catchpad" | "cleanuppad" | "catchswitch");
    let mut parts: Vec<&[Token]> = by_commas(tokens).collect();
    parts[0] = &parts[0][1..];
    let mut reader = Reader { scope, into };
    if matches!(opcode, "call" | "tail" | "notail" | "invoke") {
        reader.call_promises(parts[0]);
    }
    let mut unknown = None;
    while let [_, .., [key, node @ ..]] = parts[..]
        && key.text.starts_with('!')
    {
        let node = node.first().map_or("", |token| token.text);
        let typed = |width: Width| tokens.iter().any(|token| Width::parse(token.text) == Some(width));
        match (key.text, reader.scope.globals.ranges.get(node)) {
            ("!dbg", _) => reader.into.location = Some(node.to_owned()),
            ("!noundef", _) => reader.into.promises.noundef = true,
            ("!range", Some(&(width, range))) if typed(width) => {
                reader.into.promises.constraints.ranges.push(range);
                // A list with gaps promises more than its hull, so an instruction with one has no exact model.
                unknown = unknown.or((opcode != "load").then_some("!range"));
            }
            (key, _) => unknown = unknown.or((!HINTS.contains(&key)).then_some(key)),
        }
        parts.pop();
    }
    let uses_before = reader.scope.used_as.len();
    let parsed = match unknown {
        _ if opcode.starts_with("#dbg_") => Ok(Kind::Debug),
        Some(key) => opaque(key),
        None => reader.kind(opcode, &parts),
    };
    into.kind = match parsed {
        Ok(kind) => kind,
        Err(Stop::Invalid(error)) => return Err(error),
        Err(Stop::Opaque(reason)) => {
            scope.used_as.truncate(uses_before);
            (into.operands, into.strict, into.width) = Default::default();
            Kind::Opaque(reason)
        }
    };
    Ok(())
}
