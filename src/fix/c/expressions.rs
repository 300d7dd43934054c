//! A C expression as a site.

use super::ast::Node;
use super::sites::{Finder, has_effects, is_builtin_call, is_within, span};
use crate::fix::site::{Edit, IntType, Operand, Shape, Site, apply};
use std::ops::Range;

/// With fewer, an expression holds nothing that a compiler would miss.
const FEWEST_OPERATORS: usize = 3;

fn is_cast(node: &Node) -> bool {
    matches!(node.kind.as_str(), "CStyleCastExpr" | "CXXStaticCastExpr" | "CXXFunctionalCastExpr")
}

fn is_constant(node: &Node) -> bool {
    let is_literal = matches!(node.kind.as_str(), "IntegerLiteral" | "CharacterLiteral" | "CXXBoolLiteralExpr");
    is_literal || node.declaration().is_some_and(|declaration| declaration.kind == "EnumConstantDecl")
}

fn is_operator(node: &Node) -> bool {
    match node.kind.as_str() {
        "BinaryOperator" => !matches!(node.opcode.as_str(), "=" | ","),
        "UnaryOperator" => matches!(node.opcode.as_str(), "-" | "+" | "~" | "!"),
        kind => kind == "ConditionalOperator",
    }
}

/// Where a value is read in an expression.
struct Read<'a> {
    node: &'a Node,
    /// Whether it is behind a `?`, a `&&` or a `||`.
    is_guarded: bool,
}

/// The operands of a site so far, and the edits that put their parameters in its text.
#[derive(Default)]
pub(super) struct Operands {
    pub list: Vec<Operand>,
    renamings: Vec<Edit>,
}

impl Operands {
    /// Notes one read, which has this span in the file.
    pub fn add(&mut self, operand: Operand, span: Range<usize>) {
        let number = self.list.iter().position(|known| known.text == operand.text).unwrap_or(self.list.len());
        match self.list.get_mut(number) {
            Some(known) => known.is_always_readable |= operand.is_always_readable,
            None => self.list.push(operand),
        }
        let Operand { parameter, text, .. } = &self.list[number];
        if parameter != text {
            self.renamings.push(Edit { span, text: parameter.clone() });
        }
    }

    /// The site's text, which has this span in the file's, over the parameters.
    pub fn renamed(&self, text: &str, site: &Range<usize>) -> Option<String> {
        let mut edits = self.renamings.clone();
        for Edit { span, .. } in &mut edits {
            *span = span.start.checked_sub(site.start)?..span.end - site.start;
        }
        Some(apply(&text[site.clone()], &edits))
    }
}

impl<'a> Finder<'a> {
    /// Collects what an expression reads. False if it is not all integer logic over values that reading does not change.
    fn collect_reads(&self, node: &'a Node, is_guarded: bool, reads: &mut Vec<Read<'a>>) -> bool {
        if self.integer(node).is_none() {
            return false;
        }
        if is_constant(node) {
            return true;
        }
        if is_operator(node) || is_cast(node) || matches!(node.kind.as_str(), "ParenExpr" | "ImplicitCastExpr") {
            let guards = node.kind == "ConditionalOperator" || matches!(node.opcode.as_str(), "&&" | "||");
            let mut operands = node.inner.iter().enumerate();
            return operands
                .all(|(position, operand)| self.collect_reads(operand, is_guarded || (guards && position > 0), reads));
        }
        if is_builtin_call(node) {
            // Others, such as `__builtin_expect`, say something that a patch would drop.
            let callee = node.inner[0].bare().declaration().map_or("", |callee| &callee.name);
            let is_logic = ["popcount", "parity", "clz", "ctz", "bswap"].iter().any(|word| callee.contains(word));
            return is_logic && node.inner[1..].iter().all(|argument| self.collect_reads(argument, is_guarded, reads));
        }
        if !self.is_readable_place(node) {
            return false;
        }
        reads.push(Read { node, is_guarded });
        true
    }

    /// Whether it is an integer in memory or in a variable, and reading it does nothing else.
    pub fn is_readable_place(&self, node: &Node) -> bool {
        let is_place =
            matches!(node.kind.as_str(), "DeclRefExpr" | "MemberExpr" | "ArraySubscriptExpr") || node.is_dereference();
        // A bit-field is promoted by its own width, which no parameter can imitate.
        let is_bit_field = self.program.bit_fields.contains(node.referenced_member_decl.as_str());
        is_place && self.integer(node).is_some() && !has_effects(node) && !is_bit_field
    }

    pub fn expression_site(&self, node: &'a Node, parent: &Node, position: usize) -> Option<Site> {
        let mut reads = Vec::new();
        if !self.collect_reads(node, false, &mut reads) || reads.is_empty() {
            return None;
        }
        let nodes = node.descendants();
        let inside_reads: Vec<&Node> = reads.iter().flat_map(|read| read.node.descendants()).collect();
        let logic: Vec<&Node> = nodes.iter().copied().filter(|node| !is_within(node, &inside_reads)).collect();
        let span = span(self.file, node)?;
        // With its parent's span, it is only a part of a macro.
        let is_part_of_macro = node.range.begin.is_in_macro() && self::span(self.file, parent) == Some(span.clone());
        if logic.iter().filter(|node| is_operator(node)).count() < FEWEST_OPERATORS || is_part_of_macro {
            return None;
        }

        let mut operands = Operands::default();
        for read in &reads {
            // A reference is no integer variable, and is read as any other place is.
            let mut operand = match self.variable(read.node).filter(|variable| self.integer(variable).is_some()) {
                Some(variable) => self.variable_operand(variable, &nodes)?,
                None => self.place_operand(read.node, operands.list.len())?,
            };
            operand.is_always_readable |= !read.is_guarded;
            operands.add(operand, self::span(self.file, read.node)?);
        }
        let (shape, result) = self.context(node, parent, position)?;
        let outline = format!("return {};", operands.renamed(&self.file.text, &span)?);
        let obstacle = self.obstacle(&nodes, span.clone());
        Some(Site { obstacle, ..Site::new(span, shape, operands.list, result, outline) })
    }

    /// An operand such as `s->bits` or `p[i]`.
    pub fn place_operand(&self, place: &Node, number: usize) -> Option<Operand> {
        if place.range.begin.is_in_macro() || place.range.end.is_in_macro() {
            return None;
        }
        Some(Operand {
            text: self.file.text[span(self.file, place)?].to_owned(),
            is_always_readable: false,
            ..Operand::named(&format!("bitsat_operand_{number}"), self.integer(place)?)
        })
    }

    /// What the code round an expression makes of its value.
    fn context(&self, node: &Node, parent: &Node, position: usize) -> Option<(Shape, IntType)> {
        let is_test = match parent.kind.as_str() {
            "IfStmt" | "WhileStmt" => position == 0,
            "DoStmt" => position == 1,
            "ForStmt" => position == 2,
            _ => false,
        };
        if is_test {
            return Some((Shape::Condition, IntType::new("_Bool", 1, false)));
        }
        // `auto` takes whatever type it is given.
        let is_inferred = parent.kind == "VarDecl"
            && span(self.file, parent).is_none_or(|span| self.file.text[span].contains("auto"));
        let is_converted = match parent.kind.as_str() {
            "ReturnStmt" => self.result().is_some() && !self.returns_auto(),
            "VarDecl" => !is_inferred,
            _ => parent.opcode == "=",
        };
        let is_operand = is_operator(parent)
            || is_cast(parent)
            || matches!(parent.kind.as_str(), "ImplicitCastExpr" | "CXXOperatorCallExpr");
        Some((Shape::Expression { is_converted, is_operand }, self.integer(node)?))
    }

    fn returns_auto(&self) -> bool {
        let start = span(self.file, self.function).map(|span| span.start);
        let head =
            start.zip(self.function.loc.visible().offset).and_then(|(start, name)| self.file.text.get(start..name));
        head.is_none_or(|head| head.contains("auto"))
    }
}
