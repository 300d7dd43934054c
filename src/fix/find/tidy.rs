//! What goes with a patch: the declarations, and Rust's `mut`, that only the old code needed.

use super::extent::{Extent, Kind};
use super::function::FunctionReader;
use super::types;
use crate::fix::project::Language;
use crate::fix::site::{Delivery, IntType};
use crate::fix::source::words;
use crate::fix::syntax::{self, ancestors, children, field};
use crate::lang::Edit;
use std::ops::Range;
use tree_sitter::Node;

#[derive(Clone, Default)]
pub(in crate::fix) struct Tidying {
    pub edits: Vec<Edit>,
    /// For each variable that nothing else reads, the edit to make if the patch does not, and the one if it does.
    pub by_use: Vec<(String, Option<Edit>, Option<Edit>)>,
}

/// What a target is to its extent.
pub(super) struct Role {
    /// Whether the extent does not read its old value.
    pub is_fresh: bool,
    /// Whether there is no other target.
    pub is_only: bool,
}

impl<'a> FunctionReader<'a> {
    /// Where the variable that an extent knows by this name is declared.
    fn declared_at(&self, name: &str, extent: &Extent) -> Option<Node<'a>> {
        let is_in_scope = |&mention: &Node| {
            let scope = ancestors(mention)
                .find(|&outer| syntax::is_block(outer) || syntax::is_loop(outer) || syntax::is_function(outer));
            scope.is_some_and(|scope| syntax::contains(scope, extent.nodes[0]))
        };
        self.mentions(name)
            .filter(|m| m.start_byte() < extent.span.start && syntax::is_declared(*m))
            .filter(is_in_scope)
            .last()
    }

    /// The mentions of a variable after its declaration, other than in the extent.
    fn other_mentions(&self, declared: Node<'a>, extent: &Extent) -> Vec<Node<'a>> {
        let whole = ancestors(declared).find(|&outer| outer.kind() == "let_declaration").unwrap_or(declared);
        let scope = ancestors(declared).find(|&outer| syntax::is_block(outer)).unwrap_or(self.node);
        let later = self
            .mentions(self.text(declared))
            .filter(|&m| m.start_byte() >= whole.end_byte() && syntax::contains(scope, m));
        later.filter(|&mention| !extent.has(mention)).collect()
    }

    /// The text that declares a variable and nothing else, if that can simply go.
    fn removal(&self, declared: Node) -> Option<Range<usize>> {
        let statement = ancestors(declared).take(2).find(|&outer| syntax::is_declaration(outer))?;
        statement.parent().filter(|&block| syntax::is_block(block))?;
        let parts: Vec<Node> = statement.children_by_field_name("declarator", &mut statement.walk()).collect();
        let position = parts.iter().position(|&part| syntax::contains(part, declared));
        let own = position.map_or(statement, |position| parts[position]);
        field(own, "value").is_none_or(syntax::is_literal).then_some(())?;
        // One of several, as in `int i, j;`, goes with a comma.
        Some(match position {
            Some(0) if parts.len() > 1 => own.start_byte()..parts[1].start_byte(),
            Some(position) if position > 0 => parts[position - 1].end_byte()..own.end_byte(),
            _ => self.file.with_own_line(statement.byte_range()),
        })
    }

    /// What goes if a Rust variable is no longer changed: its `mut`, or all of a `let mut x = x;`.
    fn mutability(&self, declared: Node) -> Option<Range<usize>> {
        let keyword = declared.prev_sibling().filter(|keyword| keyword.kind() == "mutable_specifier")?;
        let statement = declared.parent()?;
        let is_copy = field(statement, "value").is_some_and(|value| self.text(value) == self.text(declared));
        Some(if is_copy {
            self.file.with_own_line(statement.byte_range())
        } else {
            keyword.start_byte()..declared.start_byte()
        })
    }

    fn is_changed(&self, mention: Node) -> bool {
        let is_borrowed = mention.parent().is_some_and(|outer| self.text(outer).starts_with("&mut"));
        is_borrowed || mention.parent().and_then(syntax::assigned) == Some(mention)
    }

    /// The declaration of a variable, up to its `=`, and without a `mut` that the code after the extent does not need.
    fn head(&self, declared: Node<'a>, extent: &Extent) -> Option<String> {
        let statement = ancestors(declared).take(2).find(|&outer| syntax::is_declaration(outer))?;
        let value = field(declared.parent()?, "value")?;
        let is_alone = statement.children_by_field_name("declarator", &mut statement.walk()).count() <= 1;
        let head = self.file.text[statement.start_byte()..value.start_byte()].trim_end().strip_suffix('=')?.trim_end();
        if !is_alone || words(head).any(|word| matches!(word, "auto" | "static")) {
            return None;
        }
        let stays_changed = self.other_mentions(declared, extent).iter().any(|&mention| self.is_changed(mention));
        Some(match self.file.language {
            Language::Rust if !stays_changed => {
                format!("let {}", &head[declared.start_byte() - statement.start_byte()..])
            }
            _ => head.to_owned(),
        })
    }

    /// Lets a patch give a variable its value where it declares it, if no statement then comes before a declaration.
    fn take_declaration(&self, declared: Node<'a>, extent: &Extent, tidying: &mut Tidying) -> Option<String> {
        let statement = ancestors(declared).take(2).find(|&outer| syntax::is_declaration(outer))?;
        field(declared.parent()?, "value").filter(|&value| syntax::is_literal(value))?;
        let block = statement.parent().filter(|&block| Some(block) == extent.nodes[0].parent())?;
        let is_between = |node: &Node| (statement.end_byte()..extent.span.start).contains(&node.start_byte());
        let follows_declarations = self.file.language == Language::Rust
            || children(block).into_iter().filter(is_between).all(syntax::is_declaration);
        if !follows_declarations || self.other_mentions(declared, extent).iter().any(is_between) {
            return None;
        }
        let head = self.head(declared, extent)?;
        tidying.edits.push(Edit::remove(self.file.with_own_line(statement.byte_range())));
        Some(head)
    }

    /// What follows an extent, if that returns a variable as it is, or in Rust makes it the value of the block.
    fn returning(&self, name: &str, ty: &IntType, extent: &Extent) -> Option<Node<'a>> {
        let last = self.node.descendant_for_byte_range(extent.span.end - 1, extent.span.end)?;
        let block =
            ancestors(last).find(|outer| Some(outer.id()) == extent.nodes[0].parent().map(|parent| parent.id()))?;
        let next = children(block).into_iter().find(|next| next.start_byte() >= extent.span.end)?;
        if self.file.language == Language::Rust {
            return (self.text(next) == name).then_some(next);
        }
        let returned = (*self.subprogram.node("type")?.list("types").first()?).and_then(types::integer)?;
        let is_declared_type =
            !words(&self.file.text[self.node.start_byte()..self.body.start_byte()]).any(|word| word == "auto");
        let returns_it = next.kind() == "return_statement"
            && children(next).iter().map(|&value| self.text(syntax::unbracketed(value))).eq([name]);
        (returns_it && returned.is_like(ty) && is_declared_type).then_some(next)
    }

    /// How a target gets its value.
    pub fn delivery(
        &self,
        name: &str,
        ty: &IntType,
        Role { is_fresh, is_only }: Role,
        extent: &Extent,
        tidying: &mut Tidying,
    ) -> Option<Delivery> {
        let head = match extent.declares(name, self.file) {
            Some(declared) => self.head(declared, extent)?,
            None => {
                let declared = self.declared_at(name, extent).filter(|_| is_fresh);
                let Some(head) = declared.and_then(|declared| self.take_declaration(declared, extent, tidying)) else {
                    return Some(Delivery::Assigned);
                };
                head
            }
        };
        let Some(next) = self.returning(name, ty, extent).filter(|_| is_only) else {
            return Some(Delivery::Declared(head));
        };
        tidying.edits.push(Edit::remove(extent.span.end..next.end_byte()));
        Some(Delivery::Returned)
    }

    /// `targets` are the variables that the extent leaves its results in.
    pub fn tidying(&self, extent: &Extent, targets: &[&str]) -> Tidying {
        let mut tidying = Tidying::default();
        let mut names: Vec<&str> = extent
            .names()
            .map(|name| self.text(name))
            .filter(|name| extent.uses(name, self.file) && !targets.contains(name))
            .collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let Some(declared) = self.declared_at(name, extent) else { continue };
            let others = self.other_mentions(declared, extent);
            let stays_changed =
                extent.kind == Kind::Expression || others.iter().any(|&mention| self.is_changed(mention));
            let immutable = self.mutability(declared).filter(|_| !stays_changed).map(Edit::remove);
            let removed = self.removal(declared).filter(|_| others.is_empty()).map(Edit::remove);
            tidying.by_use.push((name.to_owned(), removed.or(immutable.clone()), immutable));
        }
        tidying
    }
}
