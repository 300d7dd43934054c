//! The types of Rust expressions, as far as the text states them. A wrong guess only costs a site: its probe or its
//! patch does not compile, or the patch is not proved, or [`super::assertions`] fail.

use super::Definition;
use crate::fix::site::{Field, IntType};
use rustc_hash::FxHashMap;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, Lit, Member, ReturnType, Stmt, Type};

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

    /// The fields of a tuple of integers.
    pub fn of_tuple(&self, ty: &Type) -> Option<Vec<Field>> {
        let Type::Tuple(tuple) = ty else { return None };
        let field = |(position, ty): (usize, &Type)| Some(Field { name: position.to_string(), ty: self.integer(ty)? });
        tuple.elems.iter().enumerate().map(field).collect()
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
            Type::Path(path) => {
                let last = path.path.segments.last()?;
                if let syn::PathArguments::AngleBracketed(arguments) = &last.arguments
                    && let Some(syn::GenericArgument::Type(element)) = arguments.args.first()
                    && last.ident == "Vec"
                {
                    return self.integer(element).map(Known::Sequence);
                }
                Some(Known::Record(last.ident.to_string()))
            }
            _ => None,
        }
    }

    /// The integer that a `for` binds, to a pattern such as `&x` if it `is_dereferenced`.
    pub fn item_of(&self, iterated: &Expr, is_dereferenced: bool) -> Option<Known> {
        match iterated {
            Expr::Range(range) => [&range.start, &range.end].into_iter().flatten().find_map(|bound| self.of(bound)),
            Expr::Reference(reference) => self.item_of(&reference.expr, is_dereferenced),
            Expr::MethodCall(call) if call.method == "iter" => self.item_of(&call.receiver, is_dereferenced),
            Expr::MethodCall(call) if call.method == "copied" => self.item_of(&call.receiver, true),
            _ => match self.of(iterated)? {
                Known::Sequence(element) if is_dereferenced => Some(Known::Integer(element)),
                _ => None,
            },
        }
    }

    /// The likely type of a variable that starts as a number with no suffix: that of what it meets, or of the function
    /// that returns it, or else Rust's default.
    pub fn inferred(&self, name: &str, function: &Definition) -> Option<IntType> {
        let mut partners = Partners { types: self, name, found: None };
        partners.visit_block(function.body);
        let returned = match (function.body.stmts.last(), &function.signature.output) {
            (Some(Stmt::Expr(last, None)), ReturnType::Type(_, ty)) if is_named(last, name) => self.integer(ty),
            _ => None,
        };
        partners.found.or(returned).or_else(|| self.named("i32"))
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
            Expr::Lit(syn::ExprLit { lit: Lit::Bool(_), .. }) => integer("bool"),
            Expr::MethodCall(call) if call.method == "len" => integer("usize"),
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

fn is_named(expr: &Expr, name: &str) -> bool {
    plain_name(expr).is_some_and(|own| own == name)
}

/// Looks for a value of a known type that a variable is assigned, or meets in an operator that needs one type.
struct Partners<'a> {
    types: &'a Types,
    name: &'a str,
    found: Option<IntType>,
}

impl<'ast> Visit<'ast> for Partners<'_> {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        let is_shift =
            |op: &BinOp| matches!(op, BinOp::Shl(_) | BinOp::Shr(_) | BinOp::ShlAssign(_) | BinOp::ShrAssign(_));
        let [left, right] = match expr {
            Expr::Assign(assign) => [&assign.left, &assign.right],
            Expr::Binary(binary) if !is_shift(&binary.op) => [&binary.left, &binary.right],
            _ => return visit::visit_expr(self, expr),
        };
        for [one, other] in [[left, right], [right, left]] {
            if self.found.is_none() && is_named(one, self.name) {
                self.found = self.types.integer_of(other);
            }
        }
        visit::visit_expr(self, expr);
    }
}
