//! Global variables, and the bytes of those that are constant.

use super::context::{Context, Global, expect_statement_end};
use super::cursor::Cursor;
use super::types::address_space;
use super::{Constant, Form, Layout, Type};
use crate::text::Result;

/// The bytes of a larger constant are not kept: each entry of a table is a case in a proof.
const MAX_BYTES: u64 = 4096;

/// Appends a constant to `bytes`. `None` if any of its bytes is not a known number, as padding is not.
fn write_bytes(constant: &Constant, layout: &Layout, bytes: &mut Vec<u8>) -> Option<()> {
    let start = bytes.len();
    let size = usize::try_from(layout.size(&constant.ty)?).ok()?;
    match (&constant.form, &constant.ty) {
        (Form::Zero, _) => bytes.resize(start + size, 0),
        (Form::Bytes(text), _) => bytes.extend_from_slice(text),
        (Form::Int(value), Type::Int(bits)) if *bits as usize == 8 * size => {
            bytes.extend(&value.to_le_bytes()[..size]);
            if layout.is_big_endian {
                bytes[start..].reverse();
            }
        }
        (Form::Members(members), Type::Array(..) | Type::Struct(_)) => {
            for member in members.iter() {
                write_bytes(member, layout, bytes)?;
            }
        }
        _ => return None,
    }
    if bytes.len() == start + size { Some(()) } else { None }
}

/// Skips the linkage and the other words before `global` or `constant`, and returns the address space.
fn read_prefix(cursor: &mut Cursor) -> Result<u32> {
    let mut space = 0;
    while !matches!(cursor.peek(), "global" | "constant" | "alias" | "ifunc") {
        if cursor.peek() == "addrspace" {
            space = address_space(cursor)?;
        } else if cursor.token().is_some_and(|token| token.is_word()) {
            cursor.skip();
            cursor.try_bracketed("(");
        } else {
            return Err(cursor.expected("`global` or `constant`"));
        }
    }
    Ok(space)
}

/// Reads what follows the initializer, and returns the alignment if one is stated.
fn read_suffix(cursor: &mut Cursor) -> Result<Option<u64>> {
    let mut alignment = None;
    while cursor.eat(",") {
        if cursor.eat("align") {
            alignment = Some(cursor.number()?);
        }
        // Its section, its comdat, its debug info and the like, which say nothing of what it holds.
        while cursor.token().is_some_and(|token| token.text != "," && !token.starts_line) {
            cursor.skip();
        }
    }
    while cursor.peek().starts_with('#') {
        cursor.skip();
    }
    expect_statement_end(cursor)?;
    Ok(alignment)
}

impl Global {
    /// A function, as something that has an address and no bytes.
    pub fn of_function() -> Global {
        Global {
            type_text: String::new(),
            size: Some(0),
            least_size: 0,
            alignment: 1,
            is_constant: true,
            is_unnamed: false,
            is_anonymous: false,
            is_plain: true,
            bytes: None,
            definition: None,
        }
    }

    /// Reads what follows `@name =`. `None` for an alias or an indirect function.
    pub(super) fn read(cursor: &mut Cursor, context: &Context) -> Result<Option<Global>> {
        let (types, start) = (&context.types, *cursor);
        let space = read_prefix(cursor)?;
        let words = cursor.since(&start);
        let has = |word: &str| words.iter().any(|token| token.text == word);
        let Some(keyword) = cursor.eat_any(&["global", "constant"]) else { return Ok(None) };
        let before_type = *cursor;
        let ty = types.read(cursor)?;
        let type_text = cursor.text_since(&before_type);
        let is_declaration = has("external") || has("extern_weak");
        let initializer = if is_declaration { None } else { Some(types.constant(cursor, ty.clone())?) };
        let definition = if is_declaration { None } else { Some(cursor.span_since(&before_type)) };
        let alignment = read_suffix(cursor)?.or(types.layout.alignment(&ty)).unwrap_or(1);

        let is_fixed = !context.is_interposable(words) && !has("externally_initialized") && !has("appending");
        let is_constant = keyword == "constant";
        let is_plain = space == 0 && !has("extern_weak") && !has("thread_local") && alignment.is_power_of_two();
        let size = if is_fixed && !is_declaration { types.layout.size(&ty) } else { None };
        let least_size = types.layout.size(&ty).unwrap_or(0);
        let mut bytes = Vec::new();
        let is_known = is_constant
            && is_plain
            && size.is_some_and(|size| size <= MAX_BYTES)
            && initializer.is_some_and(|constant| write_bytes(&constant, &types.layout, &mut bytes).is_some());
        let bytes = if is_known { Some(bytes.into()) } else { None };
        let is_unnamed = has("unnamed_addr");
        Ok(Some(Global {
            type_text,
            size,
            least_size,
            alignment,
            is_constant,
            is_unnamed,
            is_anonymous: is_unnamed && is_constant && has("private"),
            is_plain,
            bytes,
            definition,
        }))
    }
}
