//! The grammar of each instruction. One that has no model is still parsed to its end, with its type and its operands.

use super::cursor::Cursor;
use super::module::Context;
use super::types::address_space;
use super::{Block, Gep, Instruction, Kind, Operand, Type, Value};
use crate::ir::{Flags, Op};
use crate::syntax::{Error, Result};
use cranelift_entity::EntityRef;

const TERMINATORS: &str = "ret br switch indirectbr invoke callbr resume catchswitch catchret cleanupret unreachable";

const OTHER_OPCODES: &str = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor icmp select phi trunc zext sext \
    freeze call tail musttail notail extractvalue insertvalue alloca load store fence cmpxchg atomicrmw getelementptr \
    fneg fadd fsub fmul fdiv frem fcmp fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast \
    addrspacecast extractelement insertelement shufflevector va_arg landingpad catchpad cleanuppad";

const FAST_MATH: [&str; 8] = ["fast", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"];
const ORDERINGS: [&str; 6] = ["unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"];

/// Attachments that promise nothing of what an instruction does.
const HINTS: [&str; 9] = [
    "!prof",
    "!unpredictable",
    "!llvm.loop",
    "!nosanitize",
    "!annotation",
    "!nontemporal",
    "!srcloc",
    "!DIAssignID",
    "!llvm.access.group",
];
const ALIAS_TAGS: [&str; 5] = ["!tbaa", "!tbaa.struct", "!alias.scope", "!noalias", "!invariant.load"];

pub(super) fn opcodes() -> impl Iterator<Item = &'static str> {
    OTHER_OPCODES.split(' ').chain(TERMINATORS.split(' '))
}

pub(super) fn is_opcode(word: &str) -> bool {
    static OPCODES: std::sync::LazyLock<rustc_hash::FxHashSet<&str>> = std::sync::LazyLock::new(|| opcodes().collect());
    OPCODES.contains(word)
}

pub(super) fn is_terminator(opcode: &str) -> bool {
    static ALL: std::sync::LazyLock<Vec<&str>> = std::sync::LazyLock::new(|| TERMINATORS.split(' ').collect());
    ALL.contains(&opcode)
}

/// Whether `op` takes operands of these types to a result of the type `to`.
pub(super) fn is_well_typed(op: Op, types: &[Type], to: &Type) -> bool {
    if types.len() != op.arity() {
        return false;
    }
    let (condition, operands) = types.split_at(usize::from(op == Op::Select));
    let from = &operands[0];
    if operands.iter().any(|ty| ty != from) {
        return false;
    }
    match (from.scalar(), to.scalar()) {
        (Type::Other, _) => true,
        _ if op == Op::Select => from == to && [Type::BOOL, from.with_scalar(Type::BOOL)].contains(&condition[0]),
        _ if op == Op::Freeze => from == to,
        _ if *to != from.with_scalar(to.scalar().clone()) => false,
        (Type::Pointer(_), Type::Int(1)) => op.is_comparison(),
        (Type::Int(from), Type::Int(to)) => op.accepts_bits(*from, *to),
        _ => false,
    }
}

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

    pub fn push_operand(&mut self, operand: Operand, ty: Type, span: std::ops::Range<usize>) {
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
    fn next_operand(&mut self) -> Result<Type> {
        self.cursor.expect(",")?;
        self.typed_operand()
    }

    fn target(&mut self) -> Result<()> {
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
    fn eat_comma(&mut self) -> bool {
        !self.cursor.ahead(1).starts_with('!') && self.cursor.eat(",")
    }

    pub fn skip_fast_math(&mut self) {
        while let Some(flag) = self.cursor.eat_any(&FAST_MATH) {
            self.give_up(format!("`{flag}`"));
        }
    }

    fn flags(&mut self) -> Flags {
        let mut flags = Flags::NONE;
        while let Some(flag) = Flags::named(self.cursor.peek()) {
            flags = flags | flag;
            self.cursor.skip();
        }
        self.skip_fast_math();
        flags
    }

    fn ill_typed(&self, name: &str) -> Error {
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
    fn operation_or_opaque(&mut self, opcode: &str, flags: Flags, to: Type) -> Result<()> {
        if let Some(op) = Op::named(opcode) {
            return self.operation(op, flags, to);
        }
        self.opaque(opcode, to);
        Ok(())
    }

    fn opaque(&mut self, opcode: &str, ty: Type) {
        self.obstacle = Some(format!("`{opcode}`"));
        self.into.ty = ty;
    }

    fn two_operands(&mut self) -> Result<Type> {
        let ty = self.typed_operand()?;
        self.cursor.expect(",")?;
        self.operand(&ty)?;
        Ok(ty)
    }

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
        while path.is_empty() || self.cursor.ahead(1).parse::<u64>().is_ok() && self.cursor.peek() == "," {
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

    fn gep(&mut self) -> Result<()> {
        let mut gep = Gep { pointee: Type::Other, is_inbounds: false, flags: Flags::NONE };
        while let Some(flag) = self.cursor.eat_any(&["inbounds", "nusw", "nuw"]) {
            gep.is_inbounds |= flag == "inbounds";
            gep.flags = gep.flags | if flag == "nuw" { Flags::NUW } else { Flags::NSW };
        }
        gep.pointee = self.read_type()?;
        let mut result = self.next_operand()?;
        while self.eat_comma() {
            let index = self.typed_operand()?;
            if !matches!(index, Type::Int(_)) {
                result = index.with_scalar(result.scalar().clone());
            }
        }
        self.give(Kind::Gep(gep), result);
        Ok(())
    }

    /// Reads the end of an instruction that accesses a value of the type `ty`, and returns its alignment.
    fn ordering_and_alignment(&mut self, ty: &Type) -> Result<u64> {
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
        Some(self.cursor.number()?).filter(|bytes| bytes.is_power_of_two()).ok_or(invalid)
    }

    fn access(&mut self, opcode: &str) -> Result<()> {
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

    fn alloca(&mut self) -> Result<()> {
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

    fn switch(&mut self) -> Result<()> {
        let ty = self.typed_operand()?;
        self.cursor.expect(",")?;
        self.label()?;
        let mut cases = Vec::new();
        self.inside("[", |reader| {
            while !reader.cursor.is_done() {
                let mismatch = reader.cursor.expected("a case such as `i32 1, label %one`");
                let case = reader.context.types.typed_constant(reader.cursor)?;
                match case.int() {
                    _ if case.ty != ty => return Err(mismatch),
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

    fn attachment(&mut self) -> Result<()> {
        let key = self.cursor.next("an attachment")?.text;
        let start = *self.cursor;
        self.metadata()?;
        let node = self.cursor.text_since(&start);
        // The integers of a node such as `!{i8 0, i8 2}`.
        let integers = self.context.integer_lists.get(&*node).map_or(&[][..], Vec::as_slice);
        let bounds: Vec<u128> = integers.iter().filter_map(super::Constant::int).collect();
        let is_of_result = integers.iter().all(|bound| bound.ty == *self.into.ty.scalar());
        let bytes = bounds.first().and_then(|&bytes| u64::try_from(bytes).ok());
        let attributes = &mut self.into.attributes;
        match (key, self.into.ty.scalar().width(), bytes) {
            ("!dbg", ..) => self.into.location = Some(node),
            ("!noundef", ..) => attributes.noundef = true,
            ("!nonnull", ..) => attributes.nonnull = true,
            ("!align", _, Some(bytes)) if bytes.is_power_of_two() => attributes.alignment = Some(bytes),
            ("!dereferenceable", _, Some(bytes)) => attributes.dereferenceable = bytes,
            ("!range", Some(width), _) if is_of_result && bounds.len().is_multiple_of(2) => {
                let list = super::attributes::intervals(width, &bounds);
                if !list.is_empty() && 2 * list.len() == bounds.len() {
                    attributes.ranges.push(list);
                } else {
                    self.give_up("`!range`");
                }
            }
            _ if HINTS.contains(&key) => {}
            _ if ALIAS_TAGS.contains(&key) => self.into.alias_tags.push(format!("{key} {node}")),
            _ => self.give_up(format!("`{key}`")),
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
