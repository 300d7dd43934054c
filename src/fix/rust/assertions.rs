//! Code that compiles only if a site's operands and its result have the types that were guessed for them.
//!
//! Stating a type would steer inference, and so could make a wrong guess come true. These assertions take any integer,
//! and fail once rustc has chosen which.

use crate::fix::site::{IntType, Operand, Shape, Site};

const TYPES: [&str; 13] =
    ["bool", "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "u128", "i128", "usize", "isize"];

/// The items that define `bitsat_is::<N, _>(value)`, for a value whose type is at position `N` of [`TYPES`].
fn definitions() -> String {
    let mut items = "trait BitsatType: Copy { const NUMBER: usize; } ".to_owned();
    for (number, name) in TYPES.iter().enumerate() {
        items += &format!("impl BitsatType for {name} {{ const NUMBER: usize = {number}; }} ");
    }
    items
        + "const fn bitsat_is<const N: usize, T: BitsatType>(value: T) -> T { const { assert!(T::NUMBER == N) }; value }"
}

fn asserted(value: &str, ty: &IntType) -> String {
    let number = TYPES.iter().position(|&name| name == ty.name).unwrap_or(TYPES.len());
    format!("bitsat_is::<{number}, _>({value})")
}

/// What to put in the place of a loop or an expression. `code` is its own text or a patch's, and `operands` are those
/// that are still declared.
pub(in crate::fix) fn with_types_asserted(site: &Site, code: &str, operands: &[&Operand]) -> String {
    let mut statements = definitions();
    for operand in operands {
        statements += &format!(" {};", asserted(&operand.text, &operand.ty));
    }
    match site.shape {
        Shape::Loop { .. } => format!("{code}; {{ {statements} }};"),
        _ => format!("({{ {statements} {} }})", asserted(code, &site.result)),
    }
}
