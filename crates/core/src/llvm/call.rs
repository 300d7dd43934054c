//! Calls: their grammar, and the intrinsics that are operators.

use super::attributes::Position;
use super::opcode::is_well_typed;
use super::reader::Reader;
use super::x86::X86_INTRINSICS;
use super::{Attributes, Call, Form, Kind, Operand, Type, Value};
use crate::ir::{Flags, Op, Width};
use crate::text::Result;
use cranelift_entity::EntityRef;

/// What is true of every intrinsic that is an operator, so that a call of one may say so too.
const OPERATOR_ATTRIBUTES: [&str; 10] = [
    "nocallback",
    "nocreateundeforpoison",
    "nofree",
    "nosync",
    "nounwind",
    "speculatable",
    "willreturn",
    "mustprogress",
    "norecurse",
    "strictfp",
];

/// An intrinsic's name without `llvm.` and the types at its end.
fn intrinsic_stem(callee: &str) -> Option<&str> {
    let mut stem = callee.strip_prefix("llvm.")?.trim_start_matches("amdgcn.");
    let is_type = |suffix: &str| {
        let rest = suffix.strip_prefix(['i', 'v', 'p']).unwrap_or("");
        rest.starts_with(|first: char| first.is_ascii_digit())
    };
    // `mul.i24` is a name, not `mul` at a type.
    while let Some((shorter, suffix)) = stem.rsplit_once('.')
        && is_type(suffix)
        && Op::named(stem).is_none()
    {
        stem = shorter;
    }
    Some(stem)
}

/// What a call of an intrinsic means, if it is one that has a [`Kind`] of its own.
fn intrinsic_kind(stem: &str) -> Option<Kind> {
    if stem == "assume" {
        return Some(Kind::Assume);
    }
    if let Some(x86) = X86_INTRINSICS.iter().find(|x86| x86.name == stem) {
        return Some(Kind::Op(x86.op, Flags::NONE));
    }
    if let Some(name) = stem.strip_prefix("vector.reduce.") {
        return Op::named(name).filter(|op| op.is_associative()).map(Kind::Reduce);
    }
    if let Some(name) = stem.strip_suffix(".with.overflow") {
        return Op::named(&format!("{name}.overflow")).map(Kind::WithOverflow);
    }
    let op = Op::named(stem).filter(|&op| op.is_intrinsic() && op.overflow_base().is_none())?;
    // An operator of x86 goes only by its name there.
    if X86_INTRINSICS.iter().any(|x86| x86.op == op) {
        return None;
    }
    Some(Kind::Op(op, Flags::NONE))
}

impl Reader<'_, '_, '_> {
    pub(super) fn argument(&mut self) -> Result<Attributes> {
        if self.cursor.eat("metadata") {
            self.give_up("a metadata argument");
            self.metadata()?;
            return Ok(Attributes::default());
        }
        if self.cursor.eat("...") {
            self.give_up("`...`");
            return Ok(Attributes::default());
        }
        let (ty, attributes) = self.context.types.parameter(self.cursor, &self.context.groups)?;
        self.operand(&ty)?;
        Ok(attributes)
    }

    /// Reads operand bundles, and the targets of an `invoke` or a `callbr`.
    fn call_ending(&mut self, opcode: &str) -> Result<()> {
        if self.cursor.peek() == "[" {
            self.give_up("an operand bundle");
            self.list("[", |reader| {
                reader.cursor.next("the name of a bundle")?;
                reader.list("(", |reader| reader.argument().map(drop))
            })?;
        }
        if matches!(opcode, "invoke" | "callbr") {
            self.cursor.expect("to")?;
            self.label()?;
            if self.cursor.eat("unwind") { self.label()? } else { self.list("[", Self::label)? }
        }
        Ok(())
    }

    pub(super) fn call(&mut self, opcode: &str) -> Result<()> {
        if matches!(opcode, "tail" | "musttail" | "notail") {
            self.cursor.expect("call")?;
        }
        if matches!(opcode, "invoke" | "callbr" | "musttail") {
            self.give_up(format!("`{opcode}`"));
        }
        self.skip_fast_math();
        let (types, groups) = (&self.context.types, &self.context.groups);
        self.into.attributes = types.attributes(self.cursor, Position::Result, groups)?;
        self.into.ty = match self.read_type()? {
            Type::Function(result) => (*result).clone(),
            result => result,
        };
        let before_callee = *self.cursor;
        let callee = if self.cursor.token().is_some_and(|token| token.is_local()) {
            self.cursor.skip();
            Operand::Value(Value::new(0))
        } else {
            Operand::Constant(types.constant(self.cursor, Type::Pointer(0))?)
        };
        let callee_span = self.cursor.span_since(&before_callee);
        let mut call = Call { attributes: Attributes::default(), arguments: Vec::new() };
        self.list("(", |reader| reader.argument().map(|attributes| call.arguments.push(attributes)))?;
        call.attributes = types.attributes(self.cursor, Position::Function, groups)?;
        self.call_ending(opcode)?;

        let name = match callee.constant().map(|constant| &constant.form) {
            Some(Form::Global { name, offset: 0, .. }) => name.clone(),
            _ => "".into(),
        };
        let stem = intrinsic_stem(&name).unwrap_or("");
        if stem.starts_with("dbg.") {
            self.obstacle = None;
            self.into.kind = Kind::Debug;
            return Ok(());
        }
        if let Some(kind) = intrinsic_kind(stem)
            && self.has_types_of(stem)
            && self.obstacle.is_none()
            && self.fits(&kind, &call)
        {
            return self.intrinsic(kind, &call);
        }
        self.add_declared_attributes(&name, &mut call);
        // A `tail` call promises not to touch the caller's stack.
        if opcode == "tail" {
            call.attributes.others.push("tail".into());
        }
        // A function may live in another address space, so any pointer will do.
        self.push_operand(callee, Type::Other, callee_span);
        self.into.kind = Kind::Call(Box::new(call));
        Ok(())
    }

    /// Whether the call has the types that an intrinsic's name fixes. Only x86's names do.
    fn has_types_of(&self, stem: &str) -> bool {
        X86_INTRINSICS.iter().filter(|x86| x86.name == stem).all(|x86| {
            let [first, second] = x86.operand_bits.map(Type::Int);
            self.into.ty == first && self.operand_types == [first, second]
        })
    }

    fn add_declared_attributes(&mut self, callee: &str, call: &mut Call) {
        let Some(header) = self.context.headers.get(callee) else { return };
        let declared_types = header.parameters.iter().map(|parameter| &parameter.ty);
        let count = header.parameters.len();
        if header.return_type != self.into.ty || !declared_types.eq(self.operand_types.iter().take(count)) {
            self.give_up(format!("a call of `@{callee}` at another type than its own"));
            return;
        }
        if header.return_attributes.convention() != self.into.attributes.convention() {
            self.give_up(format!("a call of `@{callee}` by another convention than its own"));
            return;
        }
        call.attributes.extend(&header.attributes);
        self.into.attributes.extend(&header.return_attributes);
        for (argument, parameter) in call.arguments.iter_mut().zip(&header.parameters) {
            argument.extend(&parameter.attributes);
        }
    }

    /// Whether a call of an intrinsic can be given the meaning `kind`, with no promise lost.
    fn fits(&self, kind: &Kind, call: &Call) -> bool {
        let only_noundef =
            |argument: &Attributes| *argument == Attributes { noundef: argument.noundef, ..Attributes::default() };
        let result = &self.into.ty;
        let exists_at_type = match kind {
            Kind::Op(op, _) if op.is_mul24() => result.width() == Some(Width::I32),
            Kind::Op(Op::Clmul, _) => result.scalar().width().is_some_and(|width| width <= Width::I64),
            _ => true,
        };
        exists_at_type
            && call.arguments.iter().all(only_noundef)
            && call.attributes.others.iter().all(|word| OPERATOR_ATTRIBUTES.contains(&word.as_str()))
            && self.into.attributes.others.is_empty()
            && !self.operand_types.contains(&Type::Other)
    }

    /// Of an intrinsic that is not an operator.
    fn is_well_formed(&self, kind: &Kind) -> bool {
        let result = &self.into.ty;
        match kind {
            Kind::WithOverflow(op) => {
                let bit = result.member(1).unwrap_or(&Type::Void);
                let is_pair = matches!(result, Type::Struct(_)) && result.member_count() == Some(2);
                is_pair
                    && result.member(0) == self.operand_types.first()
                    && is_well_typed(*op, &self.operand_types, bit)
            }
            Kind::Reduce(_) => matches!(&self.operand_types[..], [Type::Vector(_, element)] if **element == *result),
            _ => self.operand_types == [Type::BOOL] && *result == Type::Void,
        }
    }

    /// Gives the call the meaning `kind`.
    fn intrinsic(&mut self, kind: Kind, call: &Call) -> Result<()> {
        match kind {
            // Its data is narrower than its state, and lowering extends it.
            Kind::Op(op, _) if op.crc_bits().is_some() => self.into.kind = kind,
            Kind::Op(op, _) => {
                let flags = self.take_poison_flag(op)?;
                self.operation(op, flags, self.into.ty.clone())?;
            }
            _ if self.is_well_formed(&kind) => self.into.kind = kind,
            _ => return Err(self.cursor.expected("the intrinsic's own types in the call before this")),
        }
        self.into.noundef_operands = (0..self.into.operands.len()).filter(|&at| call.arguments[at].noundef).collect();
        Ok(())
    }

    /// Turns the last argument of `ctlz`, `cttz` or `abs` into a flag.
    fn take_poison_flag(&mut self, op: Op) -> Result<Flags> {
        if op.allowed_flags() == Flags::NONE {
            return Ok(Flags::NONE);
        }
        let value = self.into.operands.pop().and_then(|operand| operand.int());
        self.into.operand_spans.pop();
        match (self.operand_types.pop(), value) {
            (Some(Type::Int(1)), Some(1)) => Ok(op.allowed_flags()),
            (Some(Type::Int(1)), Some(_)) => Ok(Flags::NONE),
            _ => Err(self.cursor.expected("`i1 true` or `i1 false` as the last argument of the call before this")),
        }
    }
}
