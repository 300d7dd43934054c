//! Constants.

use super::cursor::Cursor;
use super::lexer::unescape;
use super::opcode::is_opcode;
use super::type_reader::Types;
use super::types::Type;
use crate::text::Result;
use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constant {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// An integer of at most 128 bits.
    Int(u128),
    Wide(Arc<BigUint>),
    Poison,
    Undef,
    /// All bits zero, of a type that is not an integer: `zeroinitializer` or `null`.
    Zero,
    /// The members of a vector, an array or a struct.
    Members(Arc<[Constant]>),
    Splat(Arc<Constant>),
    /// An array of `i8`.
    Bytes(Arc<[u8]>),
    /// The address of a global, plus an offset in bytes.
    Global {
        name: Arc<str>,
        offset: i64,
        is_inbounds: bool,
    },
    /// Any other, as text: a float, a constant expression, inline assembly or metadata.
    Other(Arc<str>),
}

/// The words that are a constant on their own.
const LITERALS: [&str; 7] = ["true", "false", "null", "none", "undef", "poison", "zeroinitializer"];

/// The words that begin a longer constant, besides the opcodes.
const PREFIXES: [&str; 6] = ["splat", "asm", "blockaddress", "dso_local_equivalent", "no_cfi", "ptrauth"];

/// Whether a bare word begins a value, and so is not an attribute.
pub(super) fn word_starts_value(word: &str) -> bool {
    LITERALS.contains(&word)
        || PREFIXES.contains(&word)
        || word.starts_with("u0x")
        || word.starts_with("s0x")
        || is_opcode(word)
}

/// Reads a decimal, `u0x` or `s0x` literal.
fn integer_literal(text: &str) -> Option<BigInt> {
    /// More digits than any integer that is modelled has. Reading a longer literal would take quadratic time.
    const MAX_DIGITS: usize = 20_000;
    if text.len() > MAX_DIGITS || text.contains(['_', '+']) {
        return None;
    }
    if let Some(digits) = text.strip_prefix("u0x") {
        return Some(BigUint::parse_bytes(digits.as_bytes(), 16)?.into());
    }
    let Some(digits) = text.strip_prefix("s0x") else { return text.parse().ok() };
    // LLVM takes the highest bit that is set for the sign.
    let magnitude = BigUint::parse_bytes(digits.as_bytes(), 16)?;
    let modulus = if magnitude.bits() == 0 { BigInt::ZERO } else { BigInt::from(1) << magnitude.bits() };
    Some(BigInt::from(magnitude) - modulus)
}

fn integer(text: &str, bits: u32) -> Option<Form> {
    let mask = u128::MAX >> 128u32.saturating_sub(bits);
    if bits <= 128
        && !text.starts_with('+')
        && let Ok(small) = text.parse::<i128>()
    {
        return Some(Form::Int(small as u128 & mask));
    }
    let value = match text {
        "true" | "false" if bits == 1 => BigInt::from(u8::from(text == "true")),
        "zeroinitializer" => BigInt::ZERO,
        _ => integer_literal(text)?,
    };
    let wrapped = value.mod_floor(&(BigInt::from(1) << bits)).into_parts().1;
    Some(if bits <= 128 { Form::Int(u128::try_from(wrapped).ok()?) } else { Form::Wide(Arc::new(wrapped)) })
}

impl Constant {
    pub fn int(&self) -> Option<u128> {
        match self.form {
            Form::Int(value) => Some(value),
            _ => None,
        }
    }

    /// A member of a vector, an array or a struct. `None` if the constant is an expression.
    pub fn member(&self, index: u64) -> Option<Constant> {
        let ty = self.ty.member(index)?.clone();
        let form = match &self.form {
            Form::Members(members) => members[index as usize].form.clone(),
            Form::Splat(element) => element.form.clone(),
            Form::Bytes(bytes) => Form::Int(u128::from(bytes[index as usize])),
            Form::Zero => match ty {
                Type::Int(bits) => integer("0", bits)?,
                _ => Form::Zero,
            },
            Form::Poison | Form::Undef => self.form.clone(),
            _ => return None,
        };
        Some(Constant { ty, form })
    }
}

impl Types<'_> {
    pub(super) fn typed_constant(&self, cursor: &mut Cursor) -> Result<Constant> {
        let ty = self.read(cursor)?;
        self.constant(cursor, ty)
    }

    pub(super) fn constant(&self, cursor: &mut Cursor, ty: Type) -> Result<Constant> {
        let start = *cursor;
        let form = self.form(cursor, &ty)?.unwrap_or_else(|| Form::Other(cursor.text_since(&start).into()));
        Ok(Constant { ty, form })
    }

    /// Takes the tokens of a constant. `None` if it has no model.
    fn form(&self, cursor: &mut Cursor, ty: &Type) -> Result<Option<Form>> {
        if cursor.token().is_some_and(|token| token.is_opening()) {
            return self.members(cursor, ty);
        }
        let token = cursor.next("a value")?;
        match (token.text, ty) {
            ("poison", _) => return Ok(Some(Form::Poison)),
            ("undef", _) => return Ok(Some(Form::Undef)),
            (word, _) if PREFIXES.contains(&word) || is_opcode(word) => {
                return self.expression(cursor, word, ty);
            }
            (text, Type::Int(bits)) => {
                return integer(text, *bits).map(Some).ok_or_else(|| token.error("expected a value or a number"));
            }
            ("zeroinitializer" | "null", _) => return Ok(Some(Form::Zero)),
            (_, Type::Pointer(_)) if token.is_global() => {
                return Ok(Some(Form::Global { name: token.name().into(), offset: 0, is_inbounds: true }));
            }
            _ => {}
        }
        if let Some(inside) = token.text.strip_prefix("c\"").and_then(|rest| rest.strip_suffix('"')) {
            let bytes = unescape(inside);
            if *ty != Type::Array(bytes.len() as u64, Arc::new(Type::Int(8))) {
                return Err(token.error(format!("expected a constant of the type `{ty}`")));
            }
            return Ok(Some(Form::Bytes(bytes.into())));
        }
        let is_number = token.text.starts_with(|first: char| first.is_ascii_digit() || "+-f".contains(first));
        if token.text == "none" || (is_number && matches!(ty, Type::Float(_))) {
            return Ok(None);
        }
        Err(token.error("expected a value"))
    }

    fn members(&self, cursor: &mut Cursor, ty: &Type) -> Result<Option<Form>> {
        let mismatch = cursor.expected(&format!("a constant of the type `{ty}`"));
        let is_packed_struct = cursor.peek() == "<" && cursor.ahead(1) == "{";
        let mut inside = cursor.bracketed(cursor.peek())?;
        if is_packed_struct {
            inside = inside.bracketed("{")?;
        }
        let members = inside.list(|cursor| self.typed_constant(cursor))?;
        if *ty == Type::Other {
            return Ok(None);
        }
        let is_well_typed = ty.member_count() == Some(members.len() as u64)
            && (0..).zip(&members).all(|(index, member)| ty.member(index) == Some(&member.ty));
        if is_well_typed { Ok(Some(Form::Members(members.into()))) } else { Err(mismatch) }
    }

    /// Takes the rest of a constant that begins with `word`.
    fn expression(&self, cursor: &mut Cursor, word: &str, ty: &Type) -> Result<Option<Form>> {
        if matches!(word, "dso_local_equivalent" | "no_cfi") {
            cursor.next("a global")?;
            return Ok(None);
        }
        let mut flags = Vec::new();
        while let Some(flag) = cursor.token().filter(|token| token.is_word()) {
            flags.push(flag.text);
            cursor.skip();
            if flag.text == "inrange" {
                cursor.bracketed("(")?;
            }
        }
        if word == "asm" {
            cursor.next("the assembly")?;
            cursor.expect(",")?;
            cursor.next("its constraints")?;
            return Ok(None);
        }
        let mut inside = cursor.bracketed("(")?;
        Ok(match word {
            "splat" if matches!(ty, Type::Vector(..)) => {
                let element = self.typed_constant(&mut inside)?;
                if element.ty != *ty.scalar() {
                    return Err(inside.expected(&format!("an element of the type `{}`", ty.scalar())));
                }
                inside.expect_end()?;
                Some(Form::Splat(Arc::new(element)))
            }
            // Between typed pointers, it changes nothing.
            "bitcast" if *ty == Type::Pointer(0) => {
                let operand = self.typed_constant(&mut inside)?;
                if matches!(operand.form, Form::Global { .. }) { Some(operand.form) } else { None }
            }
            "getelementptr" if *ty == Type::Pointer(0) => self.constant_address(inside, &flags),
            _ => None,
        })
    }

    /// A `getelementptr` of a global by indices that only go forward, so that no step can leave it and come back.
    fn constant_address(&self, mut inside: Cursor, flags: &[&str]) -> Option<Form> {
        let is_inbounds = flags.contains(&"inbounds");
        if !flags.iter().all(|&flag| flag == "inbounds" || (is_inbounds && matches!(flag, "nuw" | "nusw"))) {
            return None;
        }
        let mut pointee = Type::Array(u64::MAX, Arc::new(self.read(&mut inside).ok()?));
        inside.expect(",").ok()?;
        let operands = inside.list(|cursor| self.typed_constant(cursor)).ok()?;
        let Form::Global { name, offset: 0, .. } = &operands.first()?.form else { return None };
        let mut offset = 0i64;
        for index in &operands[1..] {
            let index = u64::try_from(index.ty.width()?.signed(index.int()?)).ok()?;
            offset = offset.checked_add(i64::try_from(self.layout.offset(&pointee, index)?).ok()?)?;
            pointee = pointee.member(if matches!(pointee, Type::Struct(_)) { index } else { 0 })?.clone();
        }
        Some(Form::Global { name: name.clone(), offset, is_inbounds })
    }
}
