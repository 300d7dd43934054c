//! Typed values in a DAG, and C's conversions between them.

use crate::ir::{Dag, Id, Llvm, Node, Op, Width};
use crate::lang::infix::Type;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Value {
    pub id: Id,
    pub of: Type,
}

impl Value {
    pub fn boolean(id: Id) -> Value {
        Value { id, of: Type::BOOL }
    }
}

pub(super) struct Terms {
    pub dag: Dag<Llvm>,
    default: Width,
}

impl Terms {
    pub fn new(default: Width) -> Terms {
        Terms { dag: Dag::default(), default }
    }

    pub fn constant(&mut self, of: Type, value: u128) -> Value {
        Value { id: self.dag.constant(of.width, value), of }
    }

    pub fn as_constant(&self, value: Value) -> Option<u128> {
        self.dag[value.id].constant()
    }

    /// Adds a node. Only what a compiler takes for a constant expression is folded, so that `x + 0` keeps its cost.
    pub fn add(&mut self, node: Node) -> Id {
        if node.args().iter().all(|&operand| self.dag[operand].op == Op::Const) {
            return self.dag.simplify(node);
        }
        self.dag.add(node)
    }

    pub fn op(&mut self, op: Op, operands: &[Id]) -> Id {
        self.add(self.dag.node(op, operands))
    }

    /// `a op value`.
    pub fn op_constant(&mut self, op: Op, a: Id, value: u128) -> Id {
        let b = self.dag.constant_like(a, value);
        self.op(op, &[a, b])
    }

    /// A select between terms of one width.
    pub fn choose(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        if yes == no && self.dag[condition].op != Op::Poison {
            return yes;
        }
        self.dag.simplify_op(Op::Select, &[condition, yes, no])
    }

    /// Truncates or extends, as a cast does.
    pub fn cast(&mut self, value: Value, to: Type) -> Value {
        let extension = if value.of.is_signed { Op::SExt } else { Op::ZExt };
        Value { id: self.dag.simplify_resize(value.id, to.width, extension), of: to }
    }

    /// Whether a value is not zero.
    pub fn truth(&mut self, value: Value) -> Id {
        if value.of.width == Width::BOOL { value.id } else { self.op_constant(Op::Ne, value.id, 0) }
    }

    /// Converts as an assignment does.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        if to == Type::BOOL { Value::boolean(self.truth(value)) } else { self.cast(value, to) }
    }

    pub fn promote(&mut self, value: Value) -> Value {
        self.cast(value, value.of.promoted(self.default))
    }

    /// C's usual arithmetic conversions.
    pub fn balance(&mut self, a: Value, b: Value) -> [Value; 2] {
        let common = a.of.promoted(self.default).common(b.of.promoted(self.default));
        [self.cast(a, common), self.cast(b, common)]
    }

    /// `condition ? yes : no`. Arms of one type keep it, since promoting them would change no value.
    pub fn select(&mut self, condition: Id, yes: Value, no: Value) -> Value {
        let [yes, no] = if yes.of == no.of { [yes, no] } else { self.balance(yes, no) };
        Value { id: self.choose(condition, yes.id, no.id), of: yes.of }
    }

    /// The bits of `value` from `offset` up, as a `part`.
    pub fn extract(&mut self, value: Value, offset: u32, part: Type) -> Value {
        let shifted = self.dag.simplify_constant(Op::LShr, value.id, offset.into());
        self.cast(Value { id: shifted, of: Type::unsigned(value.of.width) }, part)
    }

    /// `whole`, with the bits from `offset` up replaced by those of `part`.
    pub fn insert(&mut self, whole: Value, offset: u32, part: Value) -> Value {
        let widened = self.dag.simplify_resize(part.id, whole.of.width, Op::ZExt);
        let placed = self.dag.simplify_constant(Op::Shl, widened, offset.into());
        let kept = self.dag.simplify_constant(Op::And, whole.id, !(part.of.width.mask() << offset));
        Value { id: self.dag.simplify_op(Op::Or, &[kept, placed]), of: whole.of }
    }

    /// The bits of `high` above those of `low`. `whole` is as wide as both.
    pub fn concatenate(&mut self, high: Value, low: Value, whole: Width) -> Value {
        let upper = self.dag.simplify_resize(high.id, whole, Op::ZExt);
        let upper = self.dag.simplify_constant(Op::Shl, upper, low.of.width.value());
        let lower = self.dag.simplify_resize(low.id, whole, Op::ZExt);
        Value { id: self.dag.simplify_op(Op::Or, &[upper, lower]), of: Type::unsigned(whole) }
    }
}
