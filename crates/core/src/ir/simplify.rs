//! Building terms with LLVM's meaning, with constants folded. Unlike [`super::fold`], it keeps poison: `x ^ x` stays.

use super::{Dag, Flags, Id, Llvm, Node, Op, Width, interpret};

impl Dag<Llvm> {
    pub fn poison(&mut self, width: Width) -> Id {
        self.add(Node::new(Op::Poison, width, &[]))
    }

    /// Adds a node, or returns a simpler term that has the same value, and is poison on the same inputs.
    pub fn simplify(&mut self, node: Node) -> Id {
        let [a, b, c] = node.operands;
        if node.op == Op::Select {
            return match self[a].constant() {
                Some(1) => b,
                Some(_) => c,
                None => self.add(node),
            };
        }
        if !node.op.is_pure() {
            return self.add(node);
        }
        if node.args().iter().any(|&arg| self[arg].op == Op::Poison) {
            return self.poison(node.width);
        }
        if node.args().iter().all(|&arg| self[arg].op == Op::Const) {
            if self.keeps_folded && self.operand_width(&node) != Width::BOOL {
                self.add(node);
            }
            return match interpret::step(self, &node, node.map(|arg| self[arg].constant()).operands) {
                Some(value) => self.constant(node.width, value),
                None => self.poison(node.width),
            };
        }
        self.unchanged_operand(&node).unwrap_or_else(|| self.add(node))
    }

    /// That each operation on constants has the value that it was folded to.
    pub fn folds_hold(&mut self) -> Id {
        let mut all = self.truth(true);
        for id in self.ids() {
            let node = self[id];
            if node.op.is_pure() && node.op.arity() > 0 && node.args().iter().all(|&arg| self[arg].op == Op::Const) {
                let value = self.simplify(node);
                if self[value].op == Op::Const {
                    let holds = self.op(Op::Eq, &[id, value]);
                    all = self.op(Op::And, &[all, holds]);
                }
            }
        }
        all
    }

    /// The term that a node only passes on, as `x + 0` does `x`.
    fn unchanged_operand(&self, node: &Node) -> Option<Id> {
        let [a, b, _] = node.operands;
        if node.flags != Flags::NONE {
            return None;
        }
        if node.op == Op::Trunc && matches!(self[a].op, Op::ZExt | Op::SExt) && self[a].flags == Flags::NONE {
            let narrow = self[a].operands[0];
            return if self[narrow].width == node.width { Some(narrow) } else { None };
        }
        if matches!(node.op, Op::ZExt | Op::SExt) && self[a].op == Op::Trunc && self[a].flags == Flags::NONE {
            // A count of up to 128 bits has room in nine, with its sign.
            let count = self[a].operands[0];
            let is_whole = self[count].op == Op::Ctpop && self[a].width.bits() >= 9;
            return (is_whole && self[count].width == node.width).then_some(count);
        }
        let neutral = match node.op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr => 0,
            Op::Mul => 1,
            Op::And => node.width.mask(),
            _ => return None,
        };
        if self[b].constant() == Some(neutral) {
            return Some(a);
        }
        if node.op.is_commutative() && self[a].constant() == Some(neutral) {
            return Some(b);
        }
        let is_complement = node.op == Op::Xor && self[b].constant() == Some(node.width.mask());
        if is_complement { self.complemented(a) } else { None }
    }

    pub fn simplify_op(&mut self, op: Op, args: &[Id]) -> Id {
        self.simplify(self.node(op, args))
    }

    /// `a op value`.
    pub fn simplify_constant(&mut self, op: Op, a: Id, value: u128) -> Id {
        let b = self.constant_like(a, value);
        self.simplify_op(op, &[a, b])
    }

    pub fn simplify_not(&mut self, a: Id) -> Id {
        self.simplify_constant(Op::Xor, a, u128::MAX)
    }

    /// As [`Dag::resize`].
    pub fn simplify_resize(&mut self, a: Id, width: Width, extension: Op) -> Id {
        match self[a].width.cmp(&width) {
            std::cmp::Ordering::Less => self.simplify(Node::new(extension, width, &[a])),
            std::cmp::Ordering::Equal => a,
            std::cmp::Ordering::Greater => self.simplify(Node::new(Op::Trunc, width, &[a])),
        }
    }
}
