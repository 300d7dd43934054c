//! One diagonal of a matrix over GF(2), as a shift and a mask, and sums of such parts.

use crate::ir::{Dag, Id, Op, Width, lane};

/// A term, and the demanded bits of it that can be one.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub term: Id,
    pub bits: u128,
}

impl Part {
    pub fn zero(dag: &mut Dag, width: Width) -> Part {
        Part { term: dag.constant(width, 0), bits: 0 }
    }

    /// The sum over GF(2), which is an `or` where the parts do not overlap.
    pub fn plus(self, dag: &mut Dag, other: Part) -> Part {
        let op = if self.bits & other.bits == 0 { Op::Or } else { Op::Xor };
        Part { term: dag.fold_op(op, &[self.term, other.term]), bits: self.bits | other.bits }
    }
}

/// The bits of the result that one rotation to the left supplies.
#[derive(Clone, Copy, Default)]
pub(super) struct Diagonal {
    pub from_below: u128,
    /// Those that wrap round.
    pub from_above: u128,
}

impl Diagonal {
    /// `source` moved `left` places and masked, where `possible` are the bits of it that can be one.
    pub fn build(self, dag: &mut Dag, source: Id, possible: u128, left: u32, demand: u128) -> Part {
        let width = dag[source].width;
        let (op, amount) = if self.from_above == 0 {
            (Op::Shl, u128::from(left))
        } else if self.from_below == 0 {
            (Op::LShr, u128::from(width.bits() - left))
        } else {
            (Op::Fshl, u128::from(left))
        };
        let by = dag.constant(width, amount);
        let (moved, reached) = if op == Op::Fshl {
            (dag.fold_op(op, &[source, source, by]), lane::evaluate(op, width, width, [possible, possible, amount]))
        } else {
            (dag.fold_op(op, &[source, by]), lane::binary(op, width, possible, amount))
        };
        let bits = self.from_below | self.from_above;
        let term = if reached & demand == bits { moved } else { dag.fold_constant(Op::And, moved, bits) };
        Part { term, bits }
    }
}
