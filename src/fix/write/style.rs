//! What the machine, the language's version and the code round a site allow a patch to be.

use super::rust::versions;
use super::tree::{Callee, Expr, Kind, Statement};

#[derive(Clone, Copy, Debug)]
pub(in crate::fix) struct Style {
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
        }
    }
}

impl Style {
    /// The statements in an order that the style allows, if it allows them at all.
    pub(super) fn admit(self, statements: Vec<Statement>) -> Option<Vec<Statement>> {
        let is_missing = |expr: &Expr| match expr.kind {
            Kind::Method(name) | Kind::Call(Callee::Associated(name)) => !versions::has(self, name),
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
