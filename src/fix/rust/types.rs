//! The types of Rust expressions, as far as the text states them. A wrong guess only costs a site: its probe or its
//! patch does not compile, or the patch is not proved.

use crate::fix::site::IntType;
use rustc_hash::FxHashMap;
use syn::{BinOp, Expr, Lit, Member, Type};

/// The methods of integers that give a value of the same type.
const CLOSED_METHODS: [&str; 15] = [
    "wrapping_add",
    "wrapping_sub",
    "wrapping_mul",
    "wrapping_neg",
    "wrapping_shl",
    "wrapping_shr",
    "saturating_add",
    "saturating_sub",
    "rotate_left",
    "rotate_right",
    "swap_bytes",
    "reverse_bits",
    "min",
    "max",
    "abs",
];
/// Those that give a `u32`.
const COUNTING_METHODS: [&str; 6] =
    ["count_ones", "count_zeros", "leading_zeros", "trailing_zeros", "leading_ones", "trailing_ones"];

pub(super) fn is_integer_method(name: &syn::Ident) -> bool {
    CLOSED_METHODS.iter().chain(&COUNTING_METHODS).any(|known| name == known)
}

pub(super) fn is_integer_name(name: &str) -> bool {
    matches!(name.strip_prefix(['u', 'i']), Some("8" | "16" | "32" | "64" | "128" | "size"))
}

#[derive(Clone)]
pub(super) enum Known {
    Integer(IntType),
    /// An array, a slice or a vector of integers.
    Sequence(IntType),
    /// A structure, by its name.
    Record(String),
}

#[derive(Default)]
pub(super) struct Types {
    pub pointer_bits: u32,
    /// Of the file's structures, by the structure's and the field's name.
    pub fields: FxHashMap<(String, String), Known>,
    /// `None` for a variable whose type is not known.
    pub variables: FxHashMap<String, Option<Known>>,
}

pub(super) fn plain_name(expr: &Expr) -> Option<String> {
    let Expr::Path(path) = expr else { return None };
    path.path.get_ident().map(ToString::to_string)
}

impl Types {
    pub fn named(&self, name: &str) -> Option<IntType> {
        if name == "bool" {
            return Some(IntType::new(name, 1, false));
        }
        if !is_integer_name(name) {
            return None;
        }
        let bits = name[1..].parse().unwrap_or(self.pointer_bits);
        Some(IntType::new(name, bits, name.starts_with('i')))
    }

    pub fn integer(&self, ty: &Type) -> Option<IntType> {
        let Type::Path(path) = ty else { return None };
        self.named(&path.path.get_ident()?.to_string())
    }

    /// The integer that `[u8; N]` is the bytes of.
    pub fn of_bytes(&self, ty: &Type) -> Option<IntType> {
        let Type::Array(array) = ty else { return None };
        let Expr::Lit(syn::ExprLit { lit: Lit::Int(length), .. }) = &array.len else { return None };
        let length: u8 = length.base10_parse().ok()?;
        if self.integer(&array.elem)?.name == "u8" { self.named(&format!("u{}", u32::from(length) * 8)) } else { None }
    }

    pub fn declared(&self, ty: &Type) -> Option<Known> {
        if let Some(integer) = self.integer(ty) {
            return Some(Known::Integer(integer));
        }
        match ty {
            Type::Reference(reference) => {
                self.declared(&reference.elem).filter(|known| !matches!(known, Known::Integer(_)))
            }
            Type::Array(syn::TypeArray { elem, .. }) | Type::Slice(syn::TypeSlice { elem, .. }) => {
                self.integer(elem).map(Known::Sequence)
            }
            Type::Path(path) => Some(Known::Record(path.path.segments.last()?.ident.to_string())),
            _ => None,
        }
    }

    pub fn integer_of(&self, expr: &Expr) -> Option<IntType> {
        match self.of(expr)? {
            Known::Integer(ty) => Some(ty),
            _ => None,
        }
    }

    pub fn of(&self, expr: &Expr) -> Option<Known> {
        let integer = |name: &str| self.named(name).map(Known::Integer);
        match expr {
            Expr::Path(_) => self.variables.get(&plain_name(expr)?).cloned().flatten(),
            Expr::Paren(inner) => self.of(&inner.expr),
            Expr::Cast(cast) => self.declared(&cast.ty),
            Expr::Lit(syn::ExprLit { lit: Lit::Int(number), .. }) => integer(number.suffix()),
            Expr::Lit(syn::ExprLit { lit: Lit::Byte(_), .. }) => integer("u8"),
            Expr::Unary(unary) if !matches!(unary.op, syn::UnOp::Deref(_)) => self.of(&unary.expr),
            Expr::Binary(binary) => match binary.op {
                BinOp::Eq(_) | BinOp::Ne(_) | BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) => {
                    integer("bool")
                }
                BinOp::And(_) | BinOp::Or(_) => integer("bool"),
                BinOp::Shl(_) | BinOp::Shr(_) => self.of(&binary.left),
                _ => self.of(&binary.left).or_else(|| self.of(&binary.right)),
            },
            Expr::MethodCall(call) if COUNTING_METHODS.iter().any(|name| call.method == name) => integer("u32"),
            Expr::MethodCall(call) if is_integer_method(&call.method) => {
                self.integer_of(&call.receiver).map(Known::Integer)
            }
            // `u32::from(x)` and the like.
            Expr::Call(call) => match &*call.func {
                Expr::Path(path)
                    if path.path.segments.len() == 2 && path.path.segments[1].ident.to_string().starts_with("from") =>
                {
                    integer(&path.path.segments[0].ident.to_string())
                }
                _ => None,
            },
            Expr::Index(index) if !matches!(*index.index, Expr::Range(_)) => match self.of(&index.expr)? {
                Known::Sequence(element) => Some(Known::Integer(element)),
                _ => None,
            },
            Expr::Field(field) => {
                let Known::Record(record) = self.of(&field.base)? else { return None };
                let name = match &field.member {
                    Member::Named(name) => name.to_string(),
                    Member::Unnamed(position) => position.index.to_string(),
                };
                self.fields.get(&(record, name)).cloned()
            }
            _ => None,
        }
    }
}
