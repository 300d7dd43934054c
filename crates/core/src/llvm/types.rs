//! Types. A named type is its structure, and a typed pointer is a pointer.

use super::cursor::Cursor;
use super::lexer::Token;
use crate::ir::Width;
use crate::text::Result;
use std::fmt;
use std::sync::Arc;

pub(super) const FLOATS: [&str; 7] = ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"];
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

pub(super) fn integer_bits(word: &str) -> Option<u32> {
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
