//! The parts of a function's text that a patch may replace: its body, its loops, its runs of statements, and its largest
//! expressions of logic.

use crate::fix::source::{SourceFile, words};
use crate::fix::syntax::{self, children, descendants, field};
use std::ops::Range;
use tree_sitter::Node;

/// With fewer, an expression holds nothing that a compiler would miss.
pub(super) const FEWEST_OPERATORS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Body,
    Loop,
    /// Statements of which each works on what an earlier one has computed.
    Run,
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

    /// Whether it is statements, and not all of a body.
    pub fn is_statements(&self) -> bool {
        matches!(self.kind, Kind::Loop | Kind::Run)
    }

    /// Where one of its own statements declares a variable, which then outlives it. Of several in Rust, the last.
    pub fn declares(&self, name: &str, file: &SourceFile) -> Option<Node<'t>> {
        let is_own = |mention: Node| {
            syntax::ancestors(mention).take(2).any(|outer| syntax::is_declaration(outer) && self.nodes.contains(&outer))
        };
        self.names()
            .filter(|&mention| file.of(mention) == name && syntax::is_declared(mention) && is_own(mention))
            .last()
    }

    pub fn assigns(&self, name: &str, file: &SourceFile) -> bool {
        self.all
            .iter()
            .filter_map(|&node| syntax::assigned(node))
            .any(|place| words(file.of(place)).next() == Some(name))
    }
}

/// The variables that a statement gives values, if it does nothing else but compute.
fn computed<'t>(
    statement: Node<'t>,
    file: &'t SourceFile,
    hidden: &dyn Fn(&str) -> Option<usize>,
) -> Option<Vec<&'t str>> {
    let is_logic = |value: Node| syntax::operators(value, file, hidden).is_some();
    let all =
        |nodes: Vec<Node<'t>>| nodes.into_iter().map(|inner| computed(inner, file, hidden)).collect::<Option<Vec<_>>>();
    let name = match statement.kind() {
        "if_statement" | "if_expression" => {
            let arms = ["consequence", "alternative"].into_iter().filter_map(|arm| field(statement, arm)).collect();
            return is_logic(syntax::unbracketed(field(statement, "condition")?))
                .then(|| all(arms))?
                .map(|names| names.concat());
        }
        "expression_statement" | "else_clause" | "compound_statement" | "block" => {
            return Some(all(children(statement))?.concat());
        }
        "declaration" => {
            let [declarator] =
                statement.children_by_field_name("declarator", &mut statement.walk()).collect::<Vec<_>>()[..]
            else {
                return None;
            };
            field(declarator, "declarator").filter(|_| field(declarator, "value").is_some_and(is_logic))?
        }
        "let_declaration" => field(statement, "pattern").filter(|_| field(statement, "value").is_some_and(is_logic))?,
        _ => syntax::assigned(statement).filter(|_| field(statement, "right").is_none_or(is_logic))?,
    };
    (syntax::is_name(name) || syntax::is_access(name)).then(|| vec![file.of(name)])
}

fn runs<'t>(block: Node<'t>, file: &'t SourceFile, hidden: &dyn Fn(&str) -> Option<usize>) -> Vec<Extent<'t>> {
    /// With fewer operators on bits, the expressions of a run say all that there is to find.
    const FEWEST_BIT_OPERATORS: usize = 5;
    let bit_operators =
        |&statement: &Node| descendants(statement).into_iter().filter(|&node| syntax::is_on_bits(node)).count();
    let mut runs: Vec<Vec<Node>> = Vec::new();
    let mut names: Vec<&str> = Vec::new();
    for statement in children(block) {
        let own = computed(statement, file, hidden).unwrap_or_default();
        let goes_on = !own.is_empty() && descendants(statement).iter().any(|&node| names.contains(&file.of(node)));
        if !goes_on {
            names.clear();
            runs.push(Vec::new());
        }
        runs.last_mut().expect("the first statement starts one").extend((!own.is_empty()).then_some(statement));
        names.extend(own);
    }
    for run in &mut runs {
        run.truncate(run.iter().rposition(|statement| bit_operators(statement) > 0).map_or(0, |last| last + 1));
    }
    runs.retain(|run| run.len() > 1 && run.iter().map(bit_operators).sum::<usize>() >= FEWEST_BIT_OPERATORS);
    runs.into_iter().filter_map(|run| Extent::new(Kind::Run, run)).collect()
}

/// Larger ones come before those within them. `hidden` says how many operators a macro has.
pub(super) fn extents<'t>(
    body: Node<'t>,
    file: &'t SourceFile,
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
        if syntax::is_block(node) {
            found.extend(runs(node, file, hidden));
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
