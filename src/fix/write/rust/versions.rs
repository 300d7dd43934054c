//! Which Rust has what. The minor versions are those that the standard library's documentation gives.

use crate::fix::write::Style;

/// Functions of the integer types, since when they are stable, and since when `const`. Those of traits never are.
const FUNCTIONS: [(&[&str], u32, Option<u32>); 10] = [
    (&["count_ones", "leading_zeros", "trailing_zeros", "swap_bytes"], 0, Some(32)),
    (&["rotate_left", "rotate_right", "wrapping_add", "wrapping_sub", "wrapping_mul"], 0, Some(32)),
    (&["saturating_add", "saturating_sub"], 0, Some(47)),
    (&["wrapping_neg", "wrapping_shl", "wrapping_shr"], 2, Some(32)),
    (&["overflowing_add", "overflowing_sub", "overflowing_mul"], 7, Some(32)),
    (&["min", "max"], 21, None),
    // From `bool`.
    (&["from"], 28, None),
    (&["from_le_bytes", "from_be_bytes", "to_le_bytes", "to_be_bytes"], 32, Some(44)),
    (&["reverse_bits"], 37, Some(37)),
    (&["unsigned_abs"], 51, Some(51)),
];
const CONST_BRANCHES: u32 = 46;

pub(in crate::fix::write) fn has(style: Style, function: &str) -> bool {
    let row = FUNCTIONS.iter().find(|(names, ..)| names.contains(&function));
    let since = row.and_then(|&(_, stable, constant)| if style.is_const { constant } else { Some(stable) });
    since.is_some_and(|since| since <= style.rust_version)
}

/// Whether `if`, `&&` and `||` may be written.
pub(in crate::fix::write) fn has_branches(style: Style) -> bool {
    !style.is_const || CONST_BRANCHES <= style.rust_version
}
