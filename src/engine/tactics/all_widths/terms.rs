//! A rule's terms with their widths left open, and with equal terms made one.

use crate::engine::rules::Rule;
use crate::ir::{Node, Op, Width};
use crate::lang::template::{Kind, Literal, NodeId};
use cranelift_entity::PrimaryMap;

/// The number of a width that terms share.
pub(super) type Slot = usize;

/// What a cast needs of two widths.
pub(super) struct Order {
    pub narrow: Slot,
    pub wide: Slot,
    /// A cast that is matched must change the width. One that is built need not.
    pub is_strict: bool,
}

pub(super) struct Terms<'a> {
    rule: &'a Rule,
    /// Operands are the first of the nodes that are equal to them.
    kinds: PrimaryMap<NodeId, Kind>,
    /// The distinct nodes of the two sides and the guard, operands first.
    pub nodes: Vec<NodeId>,
    pub lhs: NodeId,
    pub rhs: NodeId,
    pub guard: Option<NodeId>,
    pub orders: Vec<Order>,
}

fn orders(rule: &Rule, used: &[NodeId]) -> Vec<Order> {
    let template = &rule.template;
    let mut orders = Vec::new();
    for &node in used {
        let Kind::Op(cast) = &template.nodes[node] else { continue };
        let from = template.slot(cast.operands[0]);
        let to = template.slot(node);
        let is_strict = rule.pattern.operators().any(|matched| matched == node);
        match cast.op {
            Op::ZExt | Op::SExt => orders.push(Order { narrow: from, wide: to, is_strict }),
            Op::Trunc => orders.push(Order { narrow: to, wide: from, is_strict }),
            _ => {}
        }
    }
    orders
}

impl<'a> Terms<'a> {
    pub fn new(rule: &'a Rule) -> Self {
        let template = &rule.template;
        let mut kinds: PrimaryMap<NodeId, Kind> = PrimaryMap::new();
        let mut firsts: PrimaryMap<NodeId, NodeId> = PrimaryMap::new();
        for (node, kind) in &template.nodes {
            let mut kind = kind.clone();
            if let Kind::Op(operation) = &mut kind {
                *operation = operation.map(|operand| firsts[operand]);
                if operation.op.is_commutative() && operation.operands[0] > operation.operands[1] {
                    *operation = operation.commuted();
                }
            }
            let first = kinds.keys().find(|&other| kinds[other] == kind && template.slot(other) == template.slot(node));
            firsts.push(first.unwrap_or(node));
            kinds.push(kind);
        }
        let roots = [&[rule.pattern.root, rule.rhs], rule.guard.as_slice()].concat();
        let used: Vec<NodeId> = roots.into_iter().flat_map(|root| template.cone(root)).collect();
        let mut nodes: Vec<NodeId> = used.iter().map(|&node| firsts[node]).collect();
        nodes.sort_unstable();
        nodes.dedup();
        Terms {
            rule,
            kinds,
            nodes,
            lhs: firsts[rule.pattern.root],
            rhs: firsts[rule.rhs],
            guard: rule.guard.map(|guard| firsts[guard]),
            orders: orders(rule, &used),
        }
    }

    pub fn kind(&self, node: NodeId) -> &Kind {
        &self.kinds[node]
    }

    pub fn slot(&self, node: NodeId) -> Slot {
        self.rule.template.slot(node)
    }

    /// The stated width of each slot.
    pub fn fixed(&self) -> &[Option<Width>] {
        &self.rule.template.fixed
    }

    pub fn is_bool(&self, node: NodeId) -> bool {
        self.fixed()[self.slot(node)] == Some(Width::BOOL)
    }

    pub fn operation(&self, node: NodeId) -> Option<Node<NodeId>> {
        match self.kinds[node] {
            Kind::Op(operation) => Some(operation),
            _ => None,
        }
    }

    /// The value of a node that is a plain number.
    pub fn number(&self, node: NodeId) -> Option<i128> {
        let Kind::Literal(Literal::Number { negative, magnitude }) = self.kinds[node] else { return None };
        let magnitude = i128::try_from(magnitude).ok()?;
        Some(if negative { -magnitude } else { magnitude })
    }

    /// For `width` or `(width TERM)`, that width's slot.
    pub fn width_of(&self, node: NodeId) -> Option<Slot> {
        let Kind::Literal(Literal::WidthOf(of)) = self.kinds[node] else { return None };
        Some(self.slot(of.unwrap_or(node)))
    }

    /// For one less than a width, that width's slot.
    pub fn last_bit_of(&self, node: NodeId) -> Option<Slot> {
        let Node { op, operands: [width, one, _], .. } = self.operation(node)?;
        if op == Op::Sub && self.number(one) == Some(1) { self.width_of(width) } else { None }
    }

    /// For a commutative operation with a number as one operand, the other operand and the number.
    pub fn with_number(&self, operation: &Node<NodeId>) -> Option<(NodeId, i128)> {
        let [a, b, _] = operation.operands;
        match self.number(b) {
            Some(number) => Some((a, number)),
            None => Some((b, self.number(a)?)),
        }
    }
}
