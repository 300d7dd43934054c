//! A rule under one match: finding its parts in the graph, checking its guard, and adding its right side.

use super::Graph;
use super::language::Class;
use crate::engine::analysis::Facts;
use crate::engine::matcher::Match;
use crate::engine::rules::Rule;
use crate::ir::{Node, Op, Signature, Width};
use crate::lang::template::{Kind, NodeId};

#[derive(Clone, Copy)]
pub(super) struct Instance<'a> {
    pub rule: &'a Rule,
    pub found: &'a Match<Class>,
}

/// What a node of the rule's template stands for under the match.
enum Part<'a> {
    Bound(Class),
    Operation(&'a Node<NodeId>),
    /// It is computed from literals and matched constants alone.
    Constant,
}

impl<'a> Instance<'a> {
    fn part(self, node: NodeId) -> Part<'a> {
        match &self.rule.template.nodes[node] {
            Kind::Variable(_) => Part::Bound(self.found.ids[node]),
            Kind::Op(operation) if !self.rule.pattern.is_constant[node] => Part::Operation(operation),
            _ => Part::Constant,
        }
    }

    fn width(self, node: NodeId) -> Option<Width> {
        self.found.width(&self.rule.template, node)
    }

    fn value(self, graph: &Graph, node: NodeId) -> Option<u128> {
        self.found.constant(&self.rule.template, &graph.egraph, node)
    }

    /// The class that the left side matched.
    pub fn matched(self) -> Class {
        self.found.ids[self.rule.pattern.root]
    }

    /// Whether the rule holds here, and says something that the graph does not have yet.
    pub fn is_worth_applying(self, graph: &Graph) -> bool {
        let holds = || self.rule.guard.is_none_or(|guard| self.holds(graph, guard));
        let is_new = || self.existing(graph, self.rule.rhs) != Some(self.matched());
        // A guard on constants alone needs no lookup, and mostly fails.
        let is_quick = self.rule.guard.is_some_and(|guard| self.rule.pattern.is_constant[guard]);
        self.has_allowed_width() && (!is_quick || holds()) && is_new() && (is_quick || holds())
    }

    fn has_allowed_width(self) -> bool {
        let Some(allowed) = &self.rule.widths else { return true };
        let widest = self.found.widths.iter().flatten().max();
        widest.is_some_and(|widest| allowed.contains(widest))
    }

    /// The class of a template node, if the graph already has it.
    fn existing(self, graph: &Graph, node: NodeId) -> Option<Class> {
        let width = self.width(node)?;
        match self.part(node) {
            Part::Bound(class) => Some(class),
            Part::Constant => graph.lookup(Node::leaf(Op::Const, width, self.value(graph, node)?)),
            Part::Operation(operation) => {
                let mut operands = [Class::default(); 3];
                for (class, &arg) in operands.iter_mut().zip(operation.args()) {
                    *class = self.existing(graph, arg)?;
                }
                graph.lookup(Node::new(operation.op, width, &operands))
            }
        }
    }

    /// What the analysis knows of a part of a guard, whether or not the graph has that term.
    fn facts(self, graph: &Graph, node: NodeId) -> Option<Facts> {
        let width = self.width(node)?;
        if self.rule.pattern.is_constant[node] {
            return Some(Facts::exactly(width, self.value(graph, node)?));
        }
        if let Some(class) = self.existing(graph, node) {
            return Some(graph.egraph[class].data.facts);
        }
        let Part::Operation(operation) = self.part(node) else { return None };
        let mut operands = [Facts::nothing(width); 3];
        for (facts, &arg) in operands.iter_mut().zip(operation.args()) {
            *facts = self.facts(graph, arg)?;
        }
        let op = operation.op;
        let from = operands[op.arity() - 1].width();
        if op.accepts(from, width) {
            let by_position = Node::new(op, width, &[0, 1, 2]);
            return Some(Facts::of(&by_position, &graph.egraph.analysis.tables, |position| operands[position]));
        }
        if is_empty_cast(op, from, width) { Some(operands[0]) } else { None }
    }

    /// Whether a guard is known to be true.
    fn holds(self, graph: &Graph, guard: NodeId) -> bool {
        if self.rule.pattern.is_constant[guard] {
            return self.value(graph, guard) == Some(1);
        }
        if let Part::Operation(operation) = self.part(guard) {
            let [left, right, _] = operation.operands;
            match operation.op {
                Op::And => return self.holds(graph, left) && self.holds(graph, right),
                Op::Or if self.holds(graph, left) || self.holds(graph, right) => return true,
                Op::Eq if self.are_one_class(graph, left, right) => return true,
                _ => {}
            }
        }
        self.facts(graph, guard).is_some_and(|facts| facts.constant() == Some(1))
    }

    fn are_one_class(self, graph: &Graph, left: NodeId, right: NodeId) -> bool {
        let class = self.existing(graph, left);
        class.is_some() && class == self.existing(graph, right)
    }

    /// Adds a template node, unless it does not exist at the match's widths or uses an operator that is not allowed.
    pub fn build(self, graph: &mut Graph, node: NodeId) -> Option<Class> {
        let width = self.width(node)?;
        match self.part(node) {
            Part::Bound(class) => Some(class),
            Part::Constant => {
                let value = self.value(graph, node)?;
                Some(graph.insert(Node::leaf(Op::Const, width, value)))
            }
            Part::Operation(operation) => {
                let op = operation.op;
                let from = self.width(*operation.args().last()?)?;
                if is_empty_cast(op, from, width) {
                    return self.build(graph, operation.operands[0]);
                }
                if !op.accepts(from, width) || !graph.allowed.has(op) {
                    return None;
                }
                let mut operands = [Class::default(); 3];
                for (class, &arg) in operands.iter_mut().zip(operation.args()) {
                    *class = self.build(graph, arg)?;
                }
                Some(graph.insert(Node::new(op, width, &operands)))
            }
        }
    }
}

/// A rule may cast between two widths that turn out to be the same. That cast stands for its operand.
fn is_empty_cast(op: Op, from: Width, to: Width) -> bool {
    from == to && op.signature() == Signature::Cast
}
