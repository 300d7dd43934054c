//! The walk over one C function, which finds its body, its loops, and its largest expressions of integer logic.

use super::Program;
use super::ast::Node;
use crate::fix::site::{IntType, Site, SourceFile, TableUse, bracketed, is_assertion, words};
use std::ops::Range;

/// A node's text. A macro at either end is taken whole.
pub(super) fn span(file: &SourceFile, node: &Node) -> Option<Range<usize>> {
    let (first, last) = (node.range.begin.visible(), node.range.end.visible());
    if first.own_file.as_deref() != Some(&file.path) || last.own_file != first.own_file {
        return None;
    }
    let start = first.offset?;
    let mut end = last.offset? + last.tok_len;
    if node.range.end.is_in_macro() {
        end += bracketed(file.text.get(end..)?).len();
    }
    file.text.get(start..end).map(|_| start..end)
}

/// A call of one of the compiler's own functions, such as `__builtin_clz`.
pub(super) fn is_builtin_call(node: &Node) -> bool {
    let callee = node.inner.first().and_then(|callee| callee.bare().declaration());
    node.kind == "CallExpr" && callee.is_some_and(|callee| callee.name.starts_with("__builtin_"))
}

/// Whether evaluating code may do more than give a value.
pub(super) fn has_effects(code: &Node) -> bool {
    code.descendants().into_iter().any(|node| {
        let types = [Some(&node.ty.qual_type), node.ty.desugared_qual_type.as_ref()];
        let is_volatile = types.into_iter().flatten().any(|name| name.contains("volatile") || name.contains("_Atomic"));
        let runs_code =
            node.kind.contains("Call") || node.kind.ends_with("Stmt") || node.kind.starts_with("CXXConstruct");
        is_volatile
            || runs_code
            || node.assigned().is_some()
            || matches!(node.kind.as_str(), "VAArgExpr" | "AtomicExpr")
    })
}

/// Whether a copy of some code leaves the preprocessor as it was. A body may start in one arm of an `#if`, and end in it.
fn can_be_copied(code: &str) -> bool {
    let mut depth = 0;
    for directive in code.lines().filter_map(|line| line.trim_start().strip_prefix('#')) {
        match words(directive).next() {
            Some("if" | "ifdef" | "ifndef") => depth += 1,
            Some("else" | "elif" | "error") if depth > 0 => {}
            Some("endif") if depth > 0 => depth -= 1,
            Some("pragma") => {}
            _ => return false,
        }
    }
    depth == 0
}

pub(super) struct Finder<'a> {
    pub program: &'a Program<'a>,
    pub file: &'a SourceFile,
    pub function: &'a Node,
    pub body: &'a Node,
    /// All of the function.
    pub nodes: Vec<&'a Node>,
    sites: Vec<Site>,
}

impl<'a> Finder<'a> {
    pub fn new(program: &'a Program<'a>, file: &'a SourceFile, function: &'a Node, body: &'a Node) -> Self {
        Finder { program, file, function, body, nodes: function.descendants(), sites: Vec::new() }
    }

    pub fn sites(mut self) -> Vec<Site> {
        self.sites.extend(self.body_site());
        self.visit(self.body, None);
        self.sites.retain(|site| can_be_copied(&self.file.text[site.span.clone()]));
        self.sites
    }

    fn visit(&mut self, parent: &'a Node, outer_loop: Option<&'a Node>) {
        // What is not evaluated, or must be a constant, is left alone.
        if matches!(
            parent.kind.as_str(),
            "UnaryExprOrTypeTraitExpr" | "ConstantExpr" | "GenericSelectionExpr" | "LambdaExpr"
        ) {
            return;
        }
        for (position, node) in parent.inner.iter().enumerate() {
            if node.is_loop() {
                self.sites.extend(self.loop_site(parent, position, outer_loop));
                self.visit(node, Some(node));
            } else if let Some(site) = self.expression_site(node, parent, position) {
                self.sites.push(site);
            } else {
                self.visit(node, outer_loop);
            }
        }
    }

    pub fn integer(&self, node: &Node) -> Option<IntType> {
        self.program.types.integer(&node.ty)
    }

    /// Why code made of `nodes` must not be replaced: a patch would lose a name, or be right in one configuration only.
    pub fn obstacle(&self, nodes: &[&Node], span: Range<usize>) -> Option<String> {
        if nodes.iter().any(|node| node.range.begin.is_in_own_macro() || node.range.end.is_in_own_macro()) {
            return Some("it comes from a macro".to_owned());
        }
        if words(&self.file.text[span.clone()]).any(is_assertion) {
            return Some("a patch would lose an assertion".to_owned());
        }
        if self.file.text[span].lines().any(|line| line.trim_start().starts_with('#')) {
            return Some("it holds a preprocessor directive".to_owned());
        }
        let constant =
            nodes.iter().filter_map(|node| node.declaration()).find(|named| named.kind == "EnumConstantDecl")?;
        Some(format!("a patch would lose the name `{}`", constant.name))
    }

    /// Whether statements compute with their variables and with memory, and call nothing.
    pub fn is_closed_logic(&self, nodes: &[&Node]) -> bool {
        nodes.iter().all(|node| match node.kind.as_str() {
            "CallExpr" => is_builtin_call(node),
            "CXXThisExpr" | "GCCAsmStmt" => false,
            "MemberExpr" => !node.is_arrow,
            "UnaryOperator" => node.opcode != "&",
            _ => !node.ty.qual_type.contains("volatile"),
        })
    }

    /// The variables from outside the function that `nodes` name, once for each mention.
    fn outside_variables(&self, nodes: &[&Node]) -> Vec<&'a Node> {
        nodes
            .iter()
            .filter_map(|node| self.variable(node))
            .filter(|variable| !is_within(variable, &self.nodes))
            .collect()
    }

    /// Why a patch must not fold the constants from outside the function that `nodes` read.
    pub fn outside_constant_obstacle(&self, nodes: &[&Node]) -> Option<String> {
        let constant = self.outside_variables(nodes).into_iter().find(|variable| self.integer(variable).is_some())?;
        Some(format!("a patch would lose the name `{}`", constant.name))
    }

    pub fn table_uses(&self, nodes: &[&Node]) -> Vec<TableUse> {
        let mut uses: Vec<TableUse> = Vec::new();
        for table in self.outside_variables(nodes).into_iter().filter(|variable| variable.storage_class == "static") {
            match uses.iter_mut().find(|known| known.name == table.name) {
                Some(known) => known.mentions += 1,
                None => {
                    let all_mentions = self.program.mentions[table.id.as_str()];
                    uses.push(TableUse { name: table.name.clone(), mentions: 1, all_mentions });
                }
            }
        }
        uses
    }

    /// clang leaves the last semicolon out of most statements.
    pub fn statement_end(&self, statement: &Node) -> Option<usize> {
        let end = span(self.file, statement)?.end;
        let rest = &self.file.text[end..];
        match rest.trim_start().strip_prefix(';') {
            Some(after) => Some(self.file.text.len() - after.len()),
            None => Some(end),
        }
    }
}

pub(super) fn is_within(node: &Node, nodes: &[&Node]) -> bool {
    nodes.iter().any(|&other| std::ptr::eq(node, other))
}
