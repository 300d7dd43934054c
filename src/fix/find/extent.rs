//! The parts of a function's text that a patch may replace: its body, its loops, and its largest expressions of logic.

use super::syntax::{self, children, descendants, field};
use crate::fix::source::{SourceFile, words};
use std::ops::Range;
use tree_sitter::Node;

/// With fewer, an expression holds nothing that a compiler would miss.
pub(super) const FEWEST_OPERATORS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Body,
    Loop,
    Expression,
}

pub(super) struct Extent<'t> {
    pub kind: Kind,
    /// The statements, or the one expression.
    pub nodes: Vec<Node<'t>>,
    pub span: Range<usize>,
    /// All that is under those.
    pub all: Vec<Node<'t>>,
}

impl<'t> Extent<'t> {
    fn new(kind: Kind, nodes: Vec<Node<'t>>) -> Option<Extent<'t>> {
        let span = nodes.first()?.start_byte()..nodes.last()?.end_byte();
        Some(Extent { kind, span, all: nodes.iter().flat_map(|&node| descendants(node)).collect(), nodes })
    }

    pub fn has(&self, node: Node) -> bool {
        self.span.contains(&node.start_byte())
    }

    pub fn names(&self) -> impl Iterator<Item = Node<'t>> {
        self.all.iter().copied().filter(|&node| syntax::is_name(node))
    }

    /// Whether it reads or changes a variable from outside, which it has not hidden by one of its own.
    pub fn uses(&self, name: &str, file: &SourceFile) -> bool {
        let mut mentions = self.names().filter(|&mention| file.of(mention) == name);
        let Some(first) = mentions.next() else { return false };
        // In Rust, `let x = x` reads the older one.
        let declaration = syntax::ancestors(first).find(|&node| node.kind() == "let_declaration");
        !syntax::is_declared(first)
            || mentions.any(|next| declaration.is_some_and(|whole| syntax::contains(whole, next)))
    }

    pub fn assigns(&self, name: &str, file: &SourceFile) -> bool {
        self.all
            .iter()
            .filter_map(|&node| syntax::assigned(node))
            .any(|place| words(file.of(place)).next() == Some(name))
    }
}

/// Larger ones come before those within them. `hidden` says how many operators a macro has.
pub(super) fn extents<'t>(
    body: Node<'t>,
    file: &SourceFile,
    hidden: &dyn Fn(&str) -> Option<usize>,
) -> Vec<Extent<'t>> {
    // The assertions that a body opens with stay.
    let asserts = |statement: &Node| words(file.of(*statement)).next().is_some_and(syntax::is_assertion);
    let statements = children(body).into_iter().skip_while(asserts).collect();
    let mut found: Vec<Extent> =
        Extent::new(Kind::Body, statements).filter(|_| syntax::is_block(body)).into_iter().collect();

    let mut pending = vec![body];
    while let Some(node) = pending.pop() {
        let parent = node.parent().unwrap_or(node);
        let statement = if parent.kind() == "expression_statement" { parent } else { node };
        if syntax::is_loop(node) && statement.parent().is_some_and(syntax::is_block) {
            found.extend(Extent::new(Kind::Loop, vec![statement]));
        }
        // The brackets of an `if` are the statement's own.
        let is_bracketed_test = node.kind() == "parenthesized_expression"
            && parent.kind().ends_with("_statement")
            && field(parent, "condition") == Some(node);
        let operators = syntax::operators(node, file, hidden).filter(|_| !is_bracketed_test);
        if operators.is_some_and(|count| count >= FEWEST_OPERATORS) {
            found.extend(Extent::new(Kind::Expression, vec![node]));
        }
        // What is not evaluated, or must be a constant, is left alone. An index is an expression of its own.
        let is_closed =
            matches!(node.kind(), "sizeof_expression" | "initializer_list" | "macro_invocation" | "const_item")
                || node.kind() == "lambda_expression"
                || node.kind() == "function_item";
        if operators.is_some_and(|count| count >= FEWEST_OPERATORS) {
            let accesses = syntax::descendants_within(node, |part| !syntax::is_access(part));
            pending.extend(accesses.into_iter().rev().filter(|&part| syntax::is_access(part)).flat_map(children));
        } else if !is_closed {
            pending.extend(children(node).into_iter().rev());
        }
    }
    found
}
