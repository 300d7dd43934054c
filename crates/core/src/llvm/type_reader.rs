//! Reading types, and the names that a module gives them.

use super::Layout;
use super::cursor::Cursor;
use super::lexer::Token;
use super::types::{FLOATS, Type, address_space, integer_bits, starts_type};
use crate::text::{MAX_NESTING, Result};
use rustc_hash::FxHashMap;
use std::sync::{Arc, OnceLock};

pub(super) struct Named<'a> {
    /// The tokens after `type`.
    pub(super) definition: Vec<Token<'a>>,
    pub(super) resolved: OnceLock<Type>,
}

/// A module's named types, and its layout.
#[derive(Default)]
pub(super) struct Types<'a> {
    pub layout: Layout,
    pub(super) named: FxHashMap<String, Named<'a>>,
}

impl<'a> Types<'a> {
    pub fn define(&mut self, name: &Token, definition: &[Token<'a>]) {
        let named = Named { definition: definition.to_vec(), resolved: OnceLock::new() };
        self.named.insert(name.name().into_owned(), named);
    }

    pub fn read(&self, cursor: &mut Cursor) -> Result<Type> {
        self.read_nested(cursor, 0)
    }

    /// `depth` counts the types that this one is inside, by brackets or by name.
    pub(super) fn read_nested(&self, cursor: &mut Cursor, depth: usize) -> Result<Type> {
        let Some(first) = cursor.token().filter(|token| starts_type(token)) else {
            return Err(cursor.expected("a type"));
        };
        if depth > MAX_NESTING {
            return Err(crate::text::Error::too_deep(first.span()));
        }
        // What a typed pointer points to is skipped: it means nothing, and may be the type that is being defined.
        let mut start = *cursor;
        cursor.skip();
        let mut suffix = None;
        if first.text == "ptr" {
            suffix = Some(Type::Pointer(address_space(cursor)?));
        } else if first.text == "target" {
            cursor.bracketed("(")?;
        }
        let mut is_function = false;
        loop {
            if cursor.try_bracketed("(").is_some() {
                is_function = true;
            } else if cursor.peek() == "*" || (cursor.peek() == "addrspace" && cursor.ahead(4) == "*") {
                suffix = Some(Type::Pointer(address_space(cursor)?));
                cursor.expect("*")?;
                is_function = false;
            } else {
                break;
            }
        }
        let plain = match suffix {
            Some(pointer) => pointer,
            None => self.read_plain(&mut start, depth + 1)?,
        };
        Ok(if is_function { Type::Function(Arc::new(plain)) } else { plain })
    }

    /// Reads a type that is not a pointer or a function.
    pub(super) fn read_plain(&self, cursor: &mut Cursor, depth: usize) -> Result<Type> {
        if let Some(inside) = cursor.try_bracketed("{") {
            return self.read_fields(inside, false, depth);
        }
        if let Some(inside) = cursor.try_bracketed("[") {
            let (length, element) = self.read_length_and_element(inside, depth)?;
            return Ok(Type::Array(length, element));
        }
        if let Some(inside) = cursor.try_bracketed("<") {
            return self.read_in_angle_brackets(inside, depth);
        }
        let token = cursor.next("a type")?;
        if token.is_local() {
            return self.resolve(token, depth);
        }
        if let Some(bits) = integer_bits(token.text) {
            return Ok(Type::Int(bits));
        }
        Ok(match FLOATS.iter().find(|&&name| name == token.text) {
            Some(name) => Type::Float(name),
            None if token.text == "void" => Type::Void,
            None => Type::Other,
        })
    }

    /// Reads `4 x i8`.
    pub(super) fn read_length_and_element(&self, mut inside: Cursor, depth: usize) -> Result<(u64, Arc<Type>)> {
        let length = inside.number()?;
        inside.expect("x")?;
        let element = Arc::new(self.read_nested(&mut inside, depth)?);
        inside.expect_end()?;
        Ok((length, element))
    }

    /// Reads a packed struct or a vector.
    pub(super) fn read_in_angle_brackets(&self, mut inside: Cursor, depth: usize) -> Result<Type> {
        if let Some(fields) = inside.try_bracketed("{") {
            inside.expect_end()?;
            return self.read_fields(fields, true, depth);
        }
        if inside.peek() == "vscale" {
            return Ok(Type::Other);
        }
        let (length, element) = self.read_length_and_element(inside, depth)?;
        let is_scalar = matches!(*element, Type::Int(_) | Type::Pointer(_) | Type::Float(_));
        Ok(match u32::try_from(length) {
            Ok(length) if length > 0 && is_scalar => Type::Vector(length, element),
            _ => Type::Other,
        })
    }

    pub(super) fn read_fields(&self, inside: Cursor, is_packed: bool, depth: usize) -> Result<Type> {
        let fields = inside.list(|cursor| self.read_nested(cursor, depth))?;
        Ok(Type::structure(fields, is_packed, &self.layout))
    }

    pub(super) fn resolve(&self, name: &Token, depth: usize) -> Result<Type> {
        let Some(named) = self.named.get(&*name.name()) else {
            return Err(name.error(format!("the type `{}` is not defined", name.text)));
        };
        if let Some(known) = named.resolved.get() {
            return Ok(known.clone());
        }
        let mut cursor = Cursor::new(&named.definition);
        let found = if cursor.eat("opaque") { Type::Other } else { self.read_nested(&mut cursor, depth)? };
        cursor.expect_end()?;
        Ok(named.resolved.get_or_init(|| found).clone())
    }
}
