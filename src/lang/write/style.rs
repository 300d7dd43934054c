//! What the machine, the language's version and the code round a site allow a patch to be.

use super::tree::{Callee, Expr, Kind, Statement};

/// Rust's functions of the integer types, since when they are stable, and since when `const`. Those of traits never are.
/// The minor versions are those that the standard library's documentation gives.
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

#[derive(Clone, Copy, Debug)]
pub(crate) struct Style {
    pub int_bits: u32,
    pub long_bits: u32,
    /// No `?:`, `&&`, `||`, `if`, `.min()` or `.max()`.
    pub is_branch_free: bool,
    /// No statement but the last, as in a `constexpr` function of C++11.
    pub is_one_expression: bool,
    /// No declaration after a statement, and no compound literal.
    pub is_c89: bool,
    /// Only what Rust allows in a `const fn`.
    pub is_const: bool,
    /// The minor version of the oldest Rust that must take the code.
    pub rust_version: u32,
    /// Whether C++ has `<bit>`.
    pub has_bit_header: bool,
    /// The program is defined on every input, and must be written whatever that takes. No compiler proves the text, so the
    /// writers are given no facts.
    pub is_total: bool,
    /// The code is only shown to people, so it may have clang's own builtins, and name tables that it does not declare.
    pub is_formula: bool,
}

impl Default for Style {
    fn default() -> Style {
        Style {
            int_bits: 32,
            long_bits: 64,
            is_branch_free: false,
            is_one_expression: false,
            is_c89: false,
            is_const: false,
            rust_version: u32::MAX,
            has_bit_header: false,
            is_total: false,
            is_formula: false,
        }
    }
}

impl Style {
    /// Whether Rust has a function of its integer types.
    pub fn has(self, function: &str) -> bool {
        let row = FUNCTIONS.iter().find(|(names, ..)| names.contains(&function));
        let since = row.and_then(|&(_, stable, constant)| if self.is_const { constant } else { Some(stable) });
        since.is_some_and(|since| since <= self.rust_version)
    }

    /// Whether `if`, `&&` and `||` may be written.
    pub fn has_branches(self) -> bool {
        !self.is_const || CONST_BRANCHES <= self.rust_version
    }

    /// The statements in an order that the style allows, if it allows them at all.
    pub(crate) fn admit(self, statements: Vec<Statement>) -> Option<Vec<Statement>> {
        let is_missing = |expr: &Expr| match expr.kind {
            Kind::Method(name) | Kind::Call(Callee::Associated(name)) => !self.has(name),
            _ => false,
        };
        let lacks_function = statements.iter().filter_map(Statement::value).any(|value| value.contains(&is_missing));
        if lacks_function || (self.is_one_expression && statements.len() > 1) {
            return None;
        }
        Some(if self.is_c89 { declarations_first(statements) } else { statements })
    }
}

fn declarations_first(statements: Vec<Statement>) -> Vec<Statement> {
    let mut declarations = Vec::new();
    let mut others = Vec::new();
    for statement in statements {
        match statement {
            Statement::Declare { variable, declarator, value: Some(value) } if !others.is_empty() => {
                declarations.push(Statement::Declare { variable, declarator, value: None });
                others.push(Statement::Assign { variable, operator: None, value });
            }
            Statement::Declare { .. } => declarations.push(statement),
            _ => others.push(statement),
        }
    }
    declarations.extend(others);
    declarations
}
