//! The operators that Ghidra and IDA write as calls. Their sizes are in bytes.

use super::Evaluator;
use super::calls::exactly;
use super::terms::Value;
use crate::ir::{Op, Width};
use crate::lang::Result;
use crate::lang::infix::Type;
use crate::lang::infix::lexer::Token;

fn bytes(digits: &str) -> Option<Width> {
    if digits.starts_with('0') {
        return None;
    }
    Width::new(u32::from(digits.parse::<u8>().ok()?) * 8)
}

/// Each way to read digits as two sizes. `168` is 16 and 8, but `111` may be 1 and 11 or 11 and 1.
fn size_pairs(digits: &str) -> Vec<(Width, Width)> {
    let splits = (1..digits.len().min(3)).map(|at| digits.split_at(at));
    splits.filter_map(|(first, second)| bytes(first).zip(bytes(second))).collect()
}

/// A name's letters, and the digits after them.
fn split_digits(name: &str) -> (&str, &str) {
    name.split_at(name.trim_end_matches(|last: char| last.is_ascii_digit()).len())
}

/// Some whole bytes of a value.
#[derive(Clone, Copy)]
pub(super) struct Part {
    /// In bits.
    pub offset: u32,
    pub of: Type,
}

impl Part {
    fn within(self, whole: Type, place: Token) -> Result<Part> {
        if self.offset + self.of.width.bits() > whole.width.bits() {
            return Err(place.error(format!("`{}` lies outside a value of {} bits", place.text, whole.width.bits())));
        }
        Ok(self)
    }

    /// Ghidra's `._4_2_`: two bytes, from the fifth.
    pub fn of_field(field: Token, whole: Type) -> Result<Part> {
        let read = || {
            let (offset, size) = field.text.strip_prefix('_')?.strip_suffix('_')?.split_once('_')?;
            Some(Part { offset: u32::from(offset.parse::<u8>().ok()?) * 8, of: Type::unsigned(bytes(size)?) })
        };
        let part = read().ok_or_else(|| field.error("structures are not read here; put the code in a `.c` file"))?;
        part.within(whole, field)
    }

    /// IDA's `LOBYTE`, `HIDWORD` or `BYTE2`, and with an `S` in front their signed forms. `None` for any other name.
    pub fn of_macro(name: Token, whole: Type) -> Result<Option<Part>> {
        let (letters, digits) = split_digits(name.text);
        let unsigned = letters.strip_prefix('S').unwrap_or(letters);
        let Some((end, width)) = [("DWORD", 32), ("WORD", 16), ("BYTE", 8)]
            .into_iter()
            .find_map(|(unit, bits)| Some((unsigned.strip_suffix(unit)?, Width::of(bits))))
        else {
            return Ok(None);
        };
        let offset = match (end, digits.parse::<u8>()) {
            ("", Ok(index)) => u32::from(index) * width.bits(),
            ("LO", _) if digits.is_empty() => 0,
            ("HI", _) if digits.is_empty() => whole.width.bits().saturating_sub(width.bits()),
            _ => return Ok(None),
        };
        let part = Part { offset, of: Type { width, is_signed: letters.starts_with('S') } };
        part.within(whole, name).map(Some)
    }
}

impl Evaluator<'_> {
    /// `None` if the callee is not a decompiler's.
    pub(super) fn decompiler_call(&mut self, callee: Token, arguments: &[Value]) -> Result<Option<Value>> {
        if let &[value] = arguments
            && let Some(part) = Part::of_macro(callee, value.of)?
        {
            self.note_high_part(callee, part, value.of);
            return Ok(Some(self.terms.extract(value, part.offset, part.of)));
        }
        let (letters, digits) = split_digits(callee.text.trim_matches('_'));
        let value = match letters {
            "CONCAT" => self.concat(callee, digits, arguments)?,
            "SUB" => self.subpiece(callee, digits, arguments)?,
            "ZEXT" | "SEXT" => self.extend(callee, digits, letters == "SEXT", arguments)?,
            "PAIR" | "SPAIR" => self.pair(callee, digits, letters == "SPAIR", arguments)?,
            "CARRY" | "CFADD" => self.flag(callee, Op::UAddO, digits, arguments)?,
            "SCARRY" | "OFADD" => self.flag(callee, Op::SAddO, digits, arguments)?,
            "SBORROW" | "OFSUB" => self.flag(callee, Op::SSubO, digits, arguments)?,
            "CFSUB" => self.flag(callee, Op::Ult, digits, arguments)?,
            "SETS" => {
                let [value] = exactly(callee, arguments)?;
                Value::boolean(self.terms.op_constant(Op::Slt, value.id, 0))
            }
            "POPCOUNT" | "LZCOUNT" => {
                let [value] = exactly(callee, arguments)?;
                let op = if letters == "POPCOUNT" { Op::Ctpop } else { Op::Ctlz };
                let count = Value { id: self.terms.op(op, &[value.id]), of: Type::unsigned(value.of.width) };
                self.terms.cast(count, Type::INT)
            }
            _ => return Ok(None),
        };
        Ok(Some(value))
    }

    /// Windows has a `HIBYTE` and a `HIWORD` too, which give the second part and not the top one.
    fn note_high_part(&mut self, callee: Token, part: Part, whole: Type) {
        if matches!(callee.text, "HIBYTE" | "HIWORD") && part.offset != part.of.width.bits() {
            let (name, bits) = (callee.text, whole.width.bits());
            self.note(format!("`{name}` is read as IDA means it: the top of all {bits} bits"));
        }
    }

    /// `CONCAT44(high, low)`.
    fn concat(&mut self, callee: Token, digits: &str, arguments: &[Value]) -> Result<Value> {
        let [high, low] = exactly(callee, arguments)?;
        let mut sizes = size_pairs(digits);
        sizes.retain(|(first, second)| first.bits() + second.bits() <= Width::MAX.bits());
        if sizes.len() > 1 {
            sizes.retain(|&sizes| sizes == (high.of.width, low.of.width));
        }
        let [(high_width, low_width)] = sizes[..] else {
            return Err(callee.error("expected two sizes of at most 16 bytes in all, as in `CONCAT44`"));
        };
        let high = self.terms.cast(high, Type::unsigned(high_width));
        let low = self.terms.cast(low, Type::unsigned(low_width));
        Ok(self.terms.concatenate(high, low, Width::of(high_width.bits() + low_width.bits())))
    }

    /// `SUB168(x, 8)`: 8 bytes of a value of 16, after dropping its lowest 8.
    fn subpiece(&mut self, callee: Token, digits: &str, arguments: &[Value]) -> Result<Value> {
        let [value, dropped] = exactly(callee, arguments)?;
        let sizes = size_pairs(digits).into_iter().find(|(from, to)| from >= to);
        let (from, to) = sizes.ok_or_else(|| callee.error("expected a size and a smaller one, as in `SUB84`"))?;
        let Some(dropped @ 0..16) = self.terms.as_constant(dropped) else {
            return Err(callee.error("expected a constant number of bytes to drop"));
        };
        let value = self.terms.cast(value, Type::unsigned(from));
        let part = Part { offset: dropped as u32 * 8, of: Type::unsigned(to) }.within(value.of, callee)?;
        Ok(self.terms.extract(value, part.offset, part.of))
    }

    /// `ZEXT48(x)` or `SEXT48(x)`.
    fn extend(&mut self, callee: Token, digits: &str, is_signed: bool, arguments: &[Value]) -> Result<Value> {
        let [value] = exactly(callee, arguments)?;
        let sizes = size_pairs(digits).into_iter().find(|(from, to)| from < to);
        let (from, to) = sizes.ok_or_else(|| callee.error("expected a size and a larger one, as in `ZEXT48`"))?;
        let narrow = self.terms.cast(value, Type { width: from, is_signed });
        Ok(self.terms.cast(narrow, Type { width: to, is_signed }))
    }

    /// `__PAIR64__(high, low)`, whose size is in bits.
    fn pair(&mut self, callee: Token, digits: &str, is_signed: bool, arguments: &[Value]) -> Result<Value> {
        let [high, low] = exactly(callee, arguments)?;
        let Ok(bits @ (16 | 32 | 64 | 128)) = digits.parse::<u32>() else {
            return Err(callee.error("expected the pair's size in bits, as in `__PAIR64__`"));
        };
        let half = Type::unsigned(Width::of(bits / 2));
        let high = self.terms.cast(high, half);
        let low = self.terms.cast(low, half);
        let whole = self.terms.concatenate(high, low, Width::of(bits));
        Ok(Value { id: whole.id, of: Type { is_signed, ..whole.of } })
    }

    /// A carry or an overflow. Ghidra gives the size, as in `CARRY4`; IDA means that of the wider operand.
    fn flag(&mut self, callee: Token, op: Op, digits: &str, arguments: &[Value]) -> Result<Value> {
        let [a, b] = exactly(callee, arguments)?;
        let width = if digits.is_empty() { Some(a.of.width.max(b.of.width)) } else { bytes(digits) };
        let of = Type::unsigned(width.ok_or_else(|| callee.error("expected a size of at most 16 bytes"))?);
        let operands = [self.terms.cast(a, of).id, self.terms.cast(b, of).id];
        Ok(Value::boolean(self.terms.op(op, &operands)))
    }
}
