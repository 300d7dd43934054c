//! Types. A named type is its structure, and a typed pointer is a pointer.

use super::Layout;
use super::cursor::Cursor;
use super::lexer::Token;
use crate::ir::Width;
use crate::text::{MAX_NESTING, Result};
use rustc_hash::FxHashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

const FLOATS: [&str; 7] = ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"];
const UNSIZED: [&str; 5] = ["label", "metadata", "token", "x86_mmx", "x86_amx"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Void,
    Int(u32),
    /// In this address space.
    Pointer(u32),
    Float(&'static str),
    Vector(u32, Arc<Type>),
    Array(u64, Arc<Type>),
    Struct(Arc<Struct>),
    /// A function that returns this.
    Function(Arc<Type>),
    /// A type whose values have no model, such as a scalable vector.
    Other,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Struct {
    pub fields: Vec<Type>,
    /// `None` if a field has no known size.
    pub placement: Option<Placement>,
}

/// Where a struct's fields are in memory, in bytes.
#[derive(Debug, PartialEq, Eq)]
pub struct Placement {
    pub offsets: Vec<u64>,
    pub size: u64,
    pub alignment: u64,
}

impl Type {
    pub const BOOL: Type = Type::Int(1);

    pub(super) fn structure(fields: Vec<Type>, is_packed: bool, layout: &Layout) -> Type {
        let placement = layout.place(&fields, is_packed);
        Type::Struct(Arc::new(Struct { fields, placement }))
    }

    /// Of an integer that fits in one term.
    pub fn width(&self) -> Option<Width> {
        match self {
            Type::Int(bits) => Width::new(*bits),
            _ => None,
        }
    }

    /// As LLVM writes it, if it is made of integers and plain pointers. A struct is taken not to be packed.
    pub fn spelling(&self) -> Option<String> {
        /// Named structs can nest to an exponential size.
        const MAX_FIELDS: usize = 16;
        match self {
            Type::Struct(structure) if structure.fields.len() <= MAX_FIELDS => {
                let flat = |field: &Type| if matches!(field, Type::Struct(_)) { None } else { field.spelling() };
                Some(format!("{{ {} }}", structure.fields.iter().map(flat).collect::<Option<Vec<_>>>()?.join(", ")))
            }
            Type::Array(_, element) if matches!(**element, Type::Int(_)) => Some(self.to_string()),
            _ => matches!(self.scalar(), Type::Void | Type::Int(_) | Type::Pointer(0)).then(|| self.to_string()),
        }
    }

    /// A vector's element; any other type itself.
    pub fn scalar(&self) -> &Type {
        match self {
            Type::Vector(_, element) => element,
            _ => self,
        }
    }

    /// `scalar`, or if this is a vector, a vector of as many of them.
    pub(super) fn with_scalar(&self, scalar: Type) -> Type {
        match self {
            Type::Vector(length, _) => Type::Vector(*length, Arc::new(scalar)),
            Type::Other => Type::Other,
            _ => scalar,
        }
    }

    /// How many members a vector, an array or a struct has.
    pub fn member_count(&self) -> Option<u64> {
        match self {
            Type::Vector(length, _) => Some(u64::from(*length)),
            Type::Array(length, _) => Some(*length),
            Type::Struct(structure) => Some(structure.fields.len() as u64),
            _ => None,
        }
    }

    pub fn member(&self, index: u64) -> Option<&Type> {
        match self {
            Type::Struct(structure) => structure.fields.get(usize::try_from(index).ok()?),
            Type::Vector(_, element) | Type::Array(_, element) if index < self.member_count()? => Some(element),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Pointer(0) => f.write_str("ptr"),
            Type::Pointer(space) => write!(f, "ptr addrspace({space})"),
            Type::Float(name) => f.write_str(name),
            Type::Vector(length, element) => write!(f, "<{length} x {element}>"),
            Type::Array(length, element) => write!(f, "[{length} x {element}]"),
            // Not its fields, since named structs can nest to an exponential size.
            Type::Struct(structure) => write!(f, "struct of {}", structure.fields.len()),
            Type::Function(_) => f.write_str("function"),
            Type::Other => f.write_str("type with no model"),
        }
    }
}

fn integer_bits(word: &str) -> Option<u32> {
    let digits = word.strip_prefix('i').filter(|digits| !digits.starts_with('+'))?;
    digits.parse().ok().filter(|bits| (1..=1 << 23).contains(bits))
}

pub(super) fn starts_type(token: &Token) -> bool {
    let word = token.text;
    matches!(word, "void" | "ptr" | "target" | "[" | "{" | "<")
        || token.is_local()
        || integer_bits(word).is_some()
        || FLOATS.contains(&word)
        || UNSIZED.contains(&word)
}

/// Reads `addrspace(N)`, if it is next.
pub(super) fn address_space(cursor: &mut Cursor) -> Result<u32> {
    if !cursor.eat("addrspace") {
        return Ok(0);
    }
    // A space that is given by name is not the plain one, which is all that matters here.
    Ok(cursor.bracketed("(")?.peek().parse().unwrap_or(u32::MAX))
}

struct Named<'a> {
    /// The tokens after `type`.
    definition: Vec<Token<'a>>,
    resolved: OnceLock<Type>,
}

/// A module's named types, and its layout.
#[derive(Default)]
pub(super) struct Types<'a> {
    pub layout: Layout,
    named: FxHashMap<String, Named<'a>>,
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
    fn read_nested(&self, cursor: &mut Cursor, depth: usize) -> Result<Type> {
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
    fn read_plain(&self, cursor: &mut Cursor, depth: usize) -> Result<Type> {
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
    fn read_length_and_element(&self, mut inside: Cursor, depth: usize) -> Result<(u64, Arc<Type>)> {
        let length = inside.number()?;
        inside.expect("x")?;
        let element = Arc::new(self.read_nested(&mut inside, depth)?);
        inside.expect_end()?;
        Ok((length, element))
    }

    /// Reads a packed struct or a vector.
    fn read_in_angle_brackets(&self, mut inside: Cursor, depth: usize) -> Result<Type> {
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

    fn read_fields(&self, inside: Cursor, is_packed: bool, depth: usize) -> Result<Type> {
        let fields = inside.list(|cursor| self.read_nested(cursor, depth))?;
        Ok(Type::structure(fields, is_packed, &self.layout))
    }

    fn resolve(&self, name: &Token, depth: usize) -> Result<Type> {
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
