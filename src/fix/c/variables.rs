//! What a C function does with its variables: which it reads where, and which declarations a patch may remove.

use super::ast::Node;
use super::sites::{Finder, has_effects, is_within, span};
use crate::fix::site::{IfUnused, Operand};
use std::ops::Range;

fn names_variable(code: &Node) -> bool {
    code.descendants().iter().any(|node| node.declaration().is_some())
}

/// Whether nothing is made of the value of an expression under this node.
fn is_discarded_by(parent: &Node) -> bool {
    parent.opcode == "," || (parent.kind.ends_with("Stmt") && parent.kind != "ReturnStmt")
}

impl<'a> Finder<'a> {
    pub fn variable(&self, name: &Node) -> Option<&'a Node> {
        self.program.variables.get(name.declaration()?.id.as_str()).copied()
    }

    pub fn is_local(&self, variable: &Node) -> bool {
        !matches!(variable.storage_class.as_str(), "static" | "extern") && is_within(variable, &self.nodes)
    }

    /// Whether all the code that names a variable is among `nodes`.
    fn is_only_named_in(&self, variable: &Node, nodes: &[&Node]) -> bool {
        let count = nodes.iter().filter(|node| node.names(variable)).count();
        self.program.mentions.get(variable.id.as_str()).is_none_or(|&all| all == count)
    }

    /// Whether anything outside `nodes` reads a variable. Merely assigning to it does not keep a warning away.
    pub fn is_read_outside(&self, variable: &Node, nodes: &[&Node]) -> bool {
        let names = |node: &&Node| node.names(variable);
        let outside: Vec<&Node> = self.nodes.iter().copied().filter(|node| !is_within(node, nodes)).collect();
        let writes = outside.iter().filter_map(|node| node.assigned()).filter(names).count();
        outside.iter().copied().filter(names).count() > writes
    }

    /// Whether a variable is only ever read and assigned by its name, so that nothing else can reach it.
    pub fn is_only_used_by_name(&self, variable: &Node) -> bool {
        let has_closure = self.nodes.iter().any(|node| matches!(node.kind.as_str(), "LambdaExpr" | "BlockExpr"));
        if has_closure || variable.inner.iter().any(|node| node.kind == "CleanupAttr") {
            return false;
        }
        let mut plain_uses = 0;
        for parent in self.nodes.iter().filter(|node| node.kind != "ParenExpr") {
            let reads = parent.cast_kind == "LValueToRValue";
            for child in parent.inner.iter().map(Node::unbracketed) {
                // In C++ an assignment is itself a place, which a reference could keep.
                let is_kept = child.value_category == "lvalue" && !reads && !is_discarded_by(parent);
                let assigns = child.assigned().is_some_and(|place| place.names(variable)) && !is_kept;
                plain_uses += usize::from(assigns || (reads && child.names(variable)));
            }
        }
        plain_uses == self.nodes.iter().filter(|node| node.names(variable)).count()
    }

    /// The text that declares a variable and nothing else, if that can simply go.
    fn removable_declaration(&self, variable: &Node) -> Option<Range<usize>> {
        let blocks = self.nodes.iter().filter(|node| node.kind == "CompoundStmt");
        let mut declarations = blocks.flat_map(|block| &block.inner).filter(|node| node.kind == "DeclStmt");
        let statement = declarations.find(|statement| statement.inner.iter().any(|node| node.id == variable.id))?;
        if has_effects(variable) || statement.range.begin.is_in_macro() || variable.inner.iter().any(names_variable) {
            return None;
        }
        if statement.inner.len() == 1 {
            return Some(self.file.with_own_line(span(self.file, statement)?));
        }
        // One of several, as in `int i, j;`, goes with a comma.
        let position = statement.inner.iter().position(|node| node.id == variable.id)?;
        let end = span(self.file, variable)?.end;
        if position > 0 {
            return Some(span(self.file, &statement.inner[position - 1])?.end..end);
        }
        let after_comma = self.file.text[end..].trim_start().strip_prefix(',')?.trim_start();
        Some(variable.loc.offset?..self.file.text.len() - after_comma.len())
    }

    /// A variable as an operand of the site that is made of `nodes`.
    pub fn variable_operand(&self, variable: &Node, nodes: &[&Node]) -> Option<Operand> {
        let is_local = self.is_local(variable);
        let if_unused = if !is_local || self.is_read_outside(variable, nodes) {
            IfUnused::Nothing
        } else if let Some(declaration) =
            self.removable_declaration(variable).filter(|_| self.is_only_named_in(variable, nodes))
        {
            IfUnused::Remove(declaration)
        } else {
            IfUnused::Warning
        };
        let has_value = (variable.kind == "ParmVarDecl" || variable.init.is_some()) && !self.has_labels();
        let is_always_readable = is_local && has_value;
        Some(Operand { is_always_readable, if_unused, ..Operand::named(&variable.name, self.integer(variable)?) })
    }

    /// A jump can pass over an initializer, or run code again.
    pub fn has_labels(&self) -> bool {
        self.nodes.iter().any(|node| node.kind == "LabelStmt")
    }
}
