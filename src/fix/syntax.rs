//! What `fix` asks of a syntax tree, for C, C++ and Rust alike. The tree is of the text as it is written, before the
//! preprocessor. Nothing that is read from it is trusted.

use crate::fix::source::{SourceFile, words};
use tree_sitter::Node;

/// The builtins and the methods of integers that only compute.
const C_FUNCTIONS: [&str; 5] = ["popcount", "parity", "clz", "ctz", "bswap"];
const RUST_METHODS: [&str; 11] = [
    "wrapping_",
    "saturating_",
    "rotate_",
    "swap_bytes",
    "reverse_bits",
    "min",
    "max",
    "abs",
    "count_",
    "leading_",
    "trailing_",
];

pub(super) fn children<'t>(node: Node<'t>) -> Vec<Node<'t>> {
    node.named_children(&mut node.walk()).filter(|child| !child.kind().ends_with("comment")).collect()
}

/// A node and all under it, in the order of the text, without what is under those that are not `entered`.
pub(super) fn descendants_within<'t>(node: Node<'t>, is_entered: impl Fn(Node) -> bool) -> Vec<Node<'t>> {
    let mut found = Vec::new();
    let mut pending = vec![node];
    while let Some(next) = pending.pop() {
        found.push(next);
        if is_entered(next) {
            pending.extend(children(next).into_iter().rev());
        }
    }
    found
}

pub(super) fn descendants(node: Node) -> Vec<Node> {
    descendants_within(node, |_| true)
}

/// Innermost first, without the node itself.
pub(super) fn ancestors(node: Node) -> impl Iterator<Item = Node> {
    std::iter::successors(node.parent(), Node::parent)
}

pub(super) fn field<'t>(node: Node<'t>, name: &str) -> Option<Node<'t>> {
    node.child_by_field_name(name)
}

pub(super) fn contains(outer: Node, inner: Node) -> bool {
    outer.start_byte() <= inner.start_byte() && inner.end_byte() <= outer.end_byte()
}

pub(super) fn is_function(node: Node) -> bool {
    matches!(node.kind(), "function_definition" | "lambda_expression" | "function_item" | "closure_expression")
}

pub(super) fn is_loop(node: Node) -> bool {
    matches!(node.kind(), "for_statement" | "while_statement" | "do_statement" | "for_range_loop")
        || matches!(node.kind(), "for_expression" | "while_expression" | "loop_expression")
}

pub(super) fn is_block(node: Node) -> bool {
    matches!(node.kind(), "compound_statement" | "case_statement" | "block")
}

pub(super) fn is_declaration(node: Node) -> bool {
    matches!(node.kind(), "declaration" | "let_declaration")
}

pub(super) fn is_name(node: Node) -> bool {
    matches!(node.kind(), "identifier" | "self" | "this")
}

pub(super) fn is_literal(node: Node) -> bool {
    matches!(node.kind(), "number_literal" | "char_literal" | "true" | "false" | "integer_literal" | "boolean_literal")
}

/// Whether it is a part of the preprocessor's, or a Rust attribute.
pub(super) fn is_directive(node: Node) -> bool {
    node.kind().starts_with("preproc_") || matches!(node.kind(), "attribute_item" | "inner_attribute_item")
}

/// Whether a word is `assert`, `debug_assert`, `MY_ASSERT` or the like.
pub(super) fn is_assertion(word: &str) -> bool {
    word.to_ascii_lowercase().split('_').any(|part| part == "assert")
}

pub(super) fn unbracketed(node: Node) -> Node {
    match children(node)[..] {
        [inner] if matches!(node.kind(), "parenthesized_expression" | "condition_clause") => unbracketed(inner),
        _ => node,
    }
}

/// Its mark, if it is an operator.
pub(super) fn operator<'t>(node: Node<'t>) -> &'t str {
    let mark = field(node, "operator").or_else(|| node.child(0).filter(|first| !first.is_named()));
    mark.map_or("", |mark| mark.kind())
}

/// Whether it is a shift or a bitwise operator, also in an assignment.
pub(super) fn is_on_bits(node: Node) -> bool {
    node.kind() != "pointer_expression" && matches!(operator(node).trim_end_matches('='), "&" | "|" | "^" | "<<" | ">>")
}

/// Whether a word is written as the name of a constant or of a macro is.
pub(super) fn is_capitalized(word: &str) -> bool {
    word.len() > 1 && word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase)
}

/// Whether it is a field, an element or what a pointer points to.
pub(super) fn is_access(node: Node) -> bool {
    match node.kind() {
        "field_expression" => node.parent().and_then(|call| field(call, "function")) != Some(node),
        "pointer_expression" | "unary_expression" => operator(node) == "*",
        kind => matches!(kind, "subscript_expression" | "index_expression"),
    }
}

/// What an assignment, a `++` or a `--` changes.
pub(super) fn assigned(node: Node) -> Option<Node> {
    match node.kind() {
        "assignment_expression" | "compound_assignment_expr" => field(node, "left").map(unbracketed),
        "update_expression" => field(node, "argument").map(unbracketed),
        _ => None,
    }
}

/// Whether a name is one that is declared there.
pub(super) fn is_declared(name: Node) -> bool {
    let Some(parent) = name.parent() else { return false };
    let is_in = |part: &str| parent.children_by_field_name(part, &mut parent.walk()).any(|child| child == name);
    is_in("declarator")
        || is_in("pattern")
        || parent.kind().ends_with("_pattern")
        || matches!(parent.kind(), "closure_parameters" | "reference_declarator")
        || (matches!(parent.kind(), "const_item" | "static_item") && is_in("name"))
}

/// Whether a name gets a value there that does not depend on the one that it had.
pub(super) fn is_overwritten(name: Node, file: &SourceFile) -> bool {
    let is_plain = |parent: &Node| parent.kind() == "assignment_expression" && matches!(operator(*parent), "=" | "");
    let assignment = name.parent().filter(is_plain).filter(|&parent| assigned(parent) == Some(name));
    let value = assignment.and_then(|assignment| field(assignment, "right"));
    is_declared(name) || value.is_some_and(|value| words(file.of(value)).all(|word| word != file.of(name)))
}

/// The type and the operand of a conversion.
pub(super) fn cast<'t>(node: Node<'t>, file: &'t SourceFile) -> Option<(&'t str, Node<'t>)> {
    if matches!(node.kind(), "cast_expression" | "type_cast_expression") {
        return Some((file.of(field(node, "type")?), field(node, "value")?));
    }
    let (callee, arguments) = (field(node, "function")?, children(field(node, "arguments")?));
    let &[operand] = &arguments[..] else { return None };
    let text = file.of(callee);
    let ty = match callee.kind() {
        // Without the declarations, `(word)(x)` reads as a call.
        "parenthesized_expression" | "primitive_type" => file.of(unbracketed(callee)),
        "template_function" => text.strip_prefix("static_cast")?.trim_matches(['<', '>', ' ']),
        _ => text.strip_suffix("::from")?,
    };
    Some((ty, operand))
}

pub(super) fn is_builtin(name: &str) -> bool {
    name.strip_prefix("__builtin_").is_some_and(|rest| C_FUNCTIONS.iter().any(|known| rest.starts_with(known)))
}

/// The name and the receiver of a call of one of Rust's methods of integers.
pub(super) fn integer_method<'t>(node: Node<'t>, file: &'t SourceFile) -> Option<(&'t str, Node<'t>)> {
    let callee = field(node, "function")?;
    let name = file.of(field(callee, "field")?);
    RUST_METHODS.iter().any(|known| name.starts_with(known)).then_some((name, field(callee, "value")?))
}

/// How many operators an expression of integer logic has. `None` if it does more than read and compute. A macro counts as
/// `hidden` many.
pub(super) fn operators(node: Node, file: &SourceFile, hidden: &dyn Fn(&str) -> Option<usize>) -> Option<usize> {
    let sum =
        |nodes: Vec<Node>| nodes.into_iter().map(|operand| operators(operand, file, hidden)).sum::<Option<usize>>();
    if let Some((_, operand)) = cast(node, file) {
        return operators(operand, file, hidden);
    }
    if is_access(node) {
        let has_effect =
            |part: Node| assigned(part).is_some() || matches!(part.kind(), "call_expression" | "macro_invocation");
        return (!descendants(node).into_iter().any(has_effect)).then_some(0);
    }
    match node.kind() {
        "parenthesized_expression" => sum(children(node)),
        "binary_expression" | "unary_expression" | "conditional_expression" => Some(1 + sum(children(node))?),
        "call_expression" => {
            let arguments = sum(children(field(node, "arguments")?))?;
            if let Some((_, receiver)) = integer_method(node, file) {
                return Some(1 + arguments + operators(receiver, file, hidden)?);
            }
            let name = file.of(field(node, "function")?);
            Some(arguments + if is_builtin(name) { 1 } else { hidden(name)? })
        }
        "sizeof_expression" | "qualified_identifier" | "scoped_identifier" => Some(0),
        _ => (is_name(node) || is_literal(node)).then_some(0),
    }
}

/// The name that a function is defined with.
pub(super) fn function_name<'t>(function: Node, file: &'t SourceFile) -> &'t str {
    let declarators = std::iter::successors(field(function, "declarator"), |&outer| field(outer, "declarator"));
    field(function, "name").or(declarators.last()).map_or("a closure", |name| file.of(name))
}

pub(super) fn is_generic(function: Node) -> bool {
    let has_types = |list: Node| children(list).iter().any(|parameter| !parameter.kind().starts_with("lifetime"));
    [function].into_iter().chain(ancestors(function)).any(|node| {
        matches!(node.kind(), "template_declaration" | "trait_item")
            || field(node, "type_parameters").is_some_and(has_types)
    })
}

/// Whether the build may leave it out: it is under an `#if` within `outer`, or has an attribute such as `#[cfg]`.
pub(super) fn is_conditional(node: Node, outer: Node, file: &SourceFile) -> bool {
    let has_condition = |node: Node| {
        let attributes = std::iter::successors(node.prev_named_sibling(), Node::prev_named_sibling);
        let mut attributes = attributes.take_while(|sibling| sibling.kind() == "attribute_item");
        attributes.any(|attribute| words(file.of(attribute)).any(|word| matches!(word, "cfg" | "test")))
    };
    let mut enclosing = [node].into_iter().chain(ancestors(node)).take_while(|&inner| inner != outer);
    enclosing.any(|inner| inner.kind().starts_with("preproc_") || has_condition(inner))
}

pub(super) fn is_comment(node: Node) -> bool {
    node.kind().ends_with("comment")
}

/// The comments on the lines just above the code at an offset, in order.
pub(super) fn comments_above(file: &SourceFile, offset: usize) -> Vec<Node<'_>> {
    let mut found: Vec<Node> = Vec::new();
    let mut start = offset;
    while let Some(last) = file.text[..start].trim_end().len().checked_sub(1)
        && file.line_of(last) + 1 == file.line_of(start)
        && let Some(leaf) = file.root().descendant_for_byte_range(last, last + 1)
        && let Some(comment) = [leaf].into_iter().chain(ancestors(leaf)).find(|&node| is_comment(node))
        && file.line_before(comment.start_byte()).trim().is_empty()
    {
        start = comment.start_byte();
        found.insert(0, comment);
    }
    found
}
