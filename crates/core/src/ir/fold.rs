//! Building total terms with constants folded and trivial operations left out.

use super::{Dag, Id, Node, Op, Width};

impl Dag {
    /// Adds a flagless node, or returns a simpler term with the same total value.
    pub fn fold(&mut self, mut node: Node) -> Id {
        if node.op.arity() == 0 {
            return self.add(node);
        }
        if node.args().iter().all(|&arg| self[arg].op == Op::Const) {
            let value = self.apply(&node, node.map(|arg| self[arg].imm).operands);
            return self.constant(node.width, value);
        }
        let rank = |id: Id| (self[id].op == Op::Const, id);
        if node.op.is_commutative() && rank(node.operands[0]) > rank(node.operands[1]) {
            node = node.commuted();
        }
        self.identity(&node).unwrap_or_else(|| self.add(node))
    }

    pub fn fold_op(&mut self, op: Op, args: &[Id]) -> Id {
        self.fold(self.node(op, args))
    }

    pub fn fold_constant(&mut self, op: Op, a: Id, value: u128) -> Id {
        let b = self.constant_like(a, value);
        self.fold_op(op, &[a, b])
    }

    pub fn fold_not(&mut self, a: Id) -> Id {
        self.fold_constant(Op::Xor, a, u128::MAX)
    }

    /// As [`Dag::resize`].
    pub fn fold_resize(&mut self, a: Id, width: Width, extension: Op) -> Id {
        let resized = self.resize(a, width, extension);
        self.fold(self[resized])
    }

    fn identity(&mut self, node: &Node) -> Option<Id> {
        let [a, b, c] = node.operands;
        let ones = self.operand_width(node).mask();
        match node.op {
            Op::Select => {
                return match (self[a].constant(), self[b].constant(), self[c].constant()) {
                    (Some(condition), ..) => Some(if condition == 1 { b } else { c }),
                    _ if b == c => Some(b),
                    (_, Some(1), _) if node.width == Width::BOOL => Some(self.fold_op(Op::Or, &[a, c])),
                    (_, _, Some(0)) if node.width == Width::BOOL => Some(self.fold_op(Op::And, &[a, b])),
                    _ => None,
                };
            }
            Op::Trunc if matches!(self[a].op, Op::ZExt | Op::SExt | Op::Trunc) => {
                return Some(self.resize(self[a].operands[0], node.width, self[a].op));
            }
            _ if node.op.arity() != 2 => return None,
            _ => {}
        }
        match (node.op, self[b].constant()) {
            (Op::And | Op::Or, _) if a == b => Some(a),
            (Op::Sub | Op::Xor | Op::Ne | Op::Ult | Op::Slt, _) if a == b => Some(self.constant(node.width, 0)),
            (Op::Eq | Op::Ule | Op::Sle, _) if a == b => Some(self.truth(true)),
            (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, Some(0)) => Some(a),
            (Op::And | Op::Mul, Some(0)) => Some(b),
            (Op::Mul | Op::UDiv, Some(1)) => Some(a),
            (Op::And, Some(value)) if value == ones => Some(a),
            (Op::Or, Some(value)) if value == ones => Some(b),
            (Op::Xor, Some(value)) if value == ones => self.complemented(a),
            _ => None,
        }
    }
}
