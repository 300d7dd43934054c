//! Folds: operators that the target does as one.

use super::table::{Price, Prices, register};
use crate::engine::matcher::{Match, Pattern};
use crate::ir::{Dag, Id, Meaning, Node, Op, Width};
use crate::lang::template::{Kind, NodeId, Template};

#[derive(Clone, Debug)]
pub(super) struct Fold {
    pub template: Template,
    pub pattern: Pattern,
    guard: Option<NodeId>,
    /// By the widest type in the match.
    pub prices: Prices,
    /// The operator that each operand of the root must have, if any. This rules out most folds without a search.
    operand_ops: [Option<Op>; 3],
    /// A comparison sets flags for its user, and is otherwise the instruction that it is alone.
    pub has_comparison: bool,
}

impl Fold {
    pub fn new(template: Template, pattern: Pattern, guard: Option<NodeId>, prices: Prices) -> Fold {
        let is_comparison = |node| matches!(template.nodes[node], Kind::Op(operation) if operation.op.is_comparison());
        let has_comparison = pattern.operators().any(is_comparison);
        Fold { operand_ops: pattern.operand_ops(), template, pattern, guard, prices, has_comparison }
    }

    pub fn is_rotation(&self) -> bool {
        self.pattern.op().is_funnel() && self.pattern.operators().count() == 1
    }

    pub fn may_match(&self, dag: &Dag<impl Meaning>, node: &Node) -> bool {
        let fits = |node: &Node| {
            node.args().iter().zip(self.operand_ops).all(|(&arg, op)| op.is_none_or(|op| dag[arg].op == op))
        };
        // A choice between truth values is logic, and no conditional move.
        let is_logic = node.op == Op::Select && node.width == Width::BOOL;
        !is_logic && (fits(node) || (node.op.is_commutative() && fits(&node.commuted())))
    }

    /// The price of a match, if the target has the fold there.
    pub fn price(&self, dag: &Dag<impl Meaning>, found: &Match<Id>) -> Option<Price> {
        if self.guard.is_some_and(|guard| found.constant(&self.template, dag, guard) != Some(1)) {
            return None;
        }
        let widest = *found.widths.iter().flatten().max()?;
        if self.is_rotation() && register(widest) != widest {
            return None;
        }
        self.prices.exactly(widest)
    }

    /// The values of a match, but for the constants that the pattern asks for.
    pub fn operands(&self, found: &Match<Id>) -> impl Iterator<Item = Id> {
        let variables = self.template.variables.iter().filter(|variable| !self.pattern.is_constant[variable.node]);
        variables.map(|variable| found.ids[variable.node])
    }

    /// The operations of a match, the root first.
    pub fn operations(&self, found: &Match<Id>) -> impl Iterator<Item = Id> {
        self.pattern.operators().map(|node| found.ids[node])
    }
}
