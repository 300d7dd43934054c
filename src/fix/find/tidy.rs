//! What goes with a patch: the declarations, and Rust's `mut`, that only the old code needed.

use super::extent::{Extent, Kind};
use super::function::FunctionReader;
use super::syntax::{self, ancestors, children, field};
use crate::fix::project::Language;
use crate::fix::source::words;
use crate::lang::Edit;
use std::ops::Range;
use tree_sitter::Node;

#[derive(Clone, Default)]
pub(in crate::fix) struct Tidying {
    pub edits: Vec<Edit>,
    /// For each variable that nothing else reads, the edit to make if the patch does not, and the one if it does.
    pub by_use: Vec<(String, Option<Edit>, Option<Edit>)>,
    /// The declaration of a loop's variable, up to its `=`, if the edits remove that for the patch to make it.
    pub declaration: Option<String>,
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

    /// Lets a patch give a loop's variable its value where it declares it, if no statement then comes before a declaration.
    fn take_declaration(&self, declared: Node<'a>, extent: &Extent, ty: &str, tidying: &mut Tidying) -> Option<()> {
        let statement = ancestors(declared).take(2).find(|&outer| syntax::is_declaration(outer))?;
        let own = declared.parent()?;
        let value = field(own, "value").filter(|&value| syntax::is_literal(value))?;
        let block = statement.parent().filter(|&block| Some(block) == extent.nodes[0].parent())?;
        let others = self.other_mentions(declared, extent);
        let is_between = |node: &Node| (statement.end_byte()..extent.span.start).contains(&node.start_byte());
        let is_rust = self.file.language == Language::Rust;
        let is_alone = statement.children_by_field_name("declarator", &mut statement.walk()).count() <= 1;
        let follows_declarations =
            is_rust || children(block).into_iter().filter(is_between).all(syntax::is_declaration);
        let mut head = self.file.text[statement.start_byte()..value.start_byte()]
            .trim_end()
            .strip_suffix('=')?
            .trim_end()
            .to_owned();
        if !is_alone
            || !follows_declarations
            || others.iter().any(is_between)
            || words(&head).any(|word| matches!(word, "auto" | "static"))
        {
            return None;
        }
        if is_rust && !others.iter().any(|&mention| self.is_changed(mention)) {
            head = format!("let {}", &head[declared.start_byte() - statement.start_byte()..]);
        }
        // Without a type, clippy objects to a `let` whose variable is at once the block's value.
        let is_value_of_block = self.file.text[extent.span.end..block.end_byte() - 1].trim() == self.text(declared);
        if is_rust && is_value_of_block && field(statement, "type").is_none() {
            head += &format!(": {ty}");
        }
        tidying.declaration = Some(head);
        tidying.edits.push(Edit::remove(self.file.with_own_line(statement.byte_range())));
        Some(())
    }

    /// `target` is the variable that a loop leaves its result in, with its type if the loop does not read its old value.
    pub fn tidying(&self, extent: &Extent, target: Option<(&str, Option<&str>)>) -> Tidying {
        let mut tidying = Tidying::default();
        let mut names: Vec<&str> =
            extent.names().map(|name| self.text(name)).filter(|name| extent.uses(name, self.file)).collect();
        names.sort_unstable();
        names.dedup();
        for name in names {
            let Some(declared) = self.declared_at(name, extent) else { continue };
            if let Some((_, fresh_type)) = target.filter(|&(target, _)| target == name) {
                fresh_type.and_then(|ty| self.take_declaration(declared, extent, ty, &mut tidying));
                continue;
            }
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
