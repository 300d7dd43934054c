//! What a piece of Rust names, binds and does.

use super::types::{is_integer_name, plain_name};
use rustc_hash::FxHashSet;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr};

pub(super) fn is_compound_assignment(op: &BinOp) -> bool {
    use BinOp::*;
    matches!(
        op,
        AddAssign(_)
            | SubAssign(_)
            | MulAssign(_)
            | DivAssign(_)
            | RemAssign(_)
            | BitXorAssign(_)
            | BitAndAssign(_)
            | BitOrAssign(_)
            | ShlAssign(_)
            | ShrAssign(_)
    )
}

pub(super) fn is_constant_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}

fn is_standard(path: &syn::Path) -> bool {
    let first = path.segments[0].ident.to_string();
    matches!(first.as_str(), "core" | "std" | "Some") || is_integer_name(&first)
}

#[derive(Default)]
pub(super) struct Survey {
    /// The plain names that it uses, in order.
    pub names: Vec<String>,
    pub bound: FxHashSet<String>,
    pub assigned: Vec<String>,
    /// Whether it calls a function that is not the standard library's, whose name a patch would lose.
    pub calls_own_code: bool,
    /// Whether it has a macro other than `matches!`: an assertion, say, that a release build leaves out.
    has_macro: bool,
    has_attribute: bool,
    /// Whether it defines or imports a name, which code outside its function does not see.
    pub has_item: bool,
    /// The constants such as `Self::MASK` that are not the standard library's.
    constants: Vec<String>,
    pub returns: bool,
}

impl<'ast> Visit<'ast> for Survey {
    fn visit_expr(&mut self, expr: &'ast Expr) {
        self.names.extend(plain_name(expr));
        match expr {
            Expr::Assign(assign) => self.assigned.push(plain_name(&assign.left).unwrap_or_default()),
            Expr::Binary(binary) if is_compound_assignment(&binary.op) => {
                self.assigned.push(plain_name(&binary.left).unwrap_or_default())
            }
            Expr::Return(_) | Expr::Try(_) => self.returns = true,
            Expr::Call(call) => {
                let Expr::Path(callee) = &*call.func else { return self.calls_own_code = true };
                self.calls_own_code |= !is_standard(&callee.path);
            }
            Expr::Path(named) if named.path.segments.len() > 1 && !is_standard(&named.path) => {
                self.constants.extend(named.path.segments.last().map(|last| last.ident.to_string()));
            }
            _ => {}
        }
        visit::visit_expr(self, expr);
    }

    fn visit_pat_ident(&mut self, pattern: &'ast syn::PatIdent) {
        self.bound.insert(pattern.ident.to_string());
    }

    fn visit_item(&mut self, item: &'ast syn::Item) {
        self.has_item = true;
        visit::visit_item(self, item);
    }

    fn visit_item_const(&mut self, constant: &'ast syn::ItemConst) {
        self.bound.insert(constant.ident.to_string());
    }

    fn visit_item_static(&mut self, table: &'ast syn::ItemStatic) {
        self.bound.insert(table.ident.to_string());
    }

    fn visit_macro(&mut self, call: &'ast syn::Macro) {
        self.has_macro |= !call.path.is_ident("matches");
    }

    fn visit_attribute(&mut self, _: &'ast syn::Attribute) {
        self.has_attribute = true;
    }
}

impl Survey {
    pub fn obstacle(&self) -> Option<String> {
        if self.has_macro {
            return Some("it uses a macro".to_owned());
        }
        if self.has_attribute {
            return Some("it has an attribute".to_owned());
        }
        let outer = self.names.iter().find(|name| is_constant_name(name) && !self.bound.contains(*name));
        let constant = outer.or(self.constants.first())?;
        Some(format!("a patch would lose the name `{constant}`"))
    }
}
