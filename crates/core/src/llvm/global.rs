//! Global variables, and the bytes of those that are constant.

use super::cursor::Cursor;
use super::module::{Context, expect_statement_end};
use super::types::address_space;
use super::{Constant, Form, Layout, Type};
use crate::text::Result;
use std::ops::Range;
use std::sync::Arc;

/// The bytes of a larger constant are not kept: each entry of a table is a case in a proof.
const MAX_BYTES: u64 = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// Its type as it is written, for typed pointers.
    pub(super) type_text: String,
    /// In bytes. `None` if another definition may have another size.
    pub size: Option<u64>,
    /// That of its type, which any other definition must have at least.
    pub least_size: u64,
    pub alignment: u64,
    pub is_constant: bool,
    /// Whether its address does not matter, so that it may be merged with an equal constant.
    pub is_unnamed: bool,
    /// Whether it is such a constant and private too, so that its name does not matter either.
    pub is_anonymous: bool,
    /// Whether it is an ordinary variable: not weak and perhaps absent, nor one for each thread.
    pub is_plain: bool,
    /// What it holds, if it is constant, small, made of integers, and nothing can replace it.
    pub bytes: Option<Arc<[u8]>>,
    /// Where its type and its initializer are in the module's text. `None` if it is only declared.
    pub definition: Option<Range<usize>>,
}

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
