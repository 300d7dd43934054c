//! A claim as the tactics work on it: in the basic operators, and folded unless the kernel is to see it.

use crate::ir::{Dag, Id, IdMap, Node, Op};
use crate::prove::kernel::Step;
use crate::prove::{Claim, Statement, expand};

/// Up to this many bits, a product or a quotient troubles no method.
const MAX_EASY_BITS: u32 = 6;
/// A product by a constant of less magnitude than this is a few sums.
const MIN_HARD_FACTOR: u128 = 32;

/// Whether terms are simplified as they are built.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Folded,
    /// As the kernel has them.
    Literal,
}

/// Adds a node in terms of the basic operators, folded.
pub(crate) fn expand(dag: &mut Dag, node: Node) -> Id {
    expand::expand(dag, node, fold)
}

fn fold(dag: &mut Dag, node: Node) -> Id {
    easier_spelling(dag, node).unwrap_or_else(|| dag.fold(node))
}

/// A term for a basic node that the methods have less trouble with.
fn easier_spelling(dag: &mut Dag, node: Node) -> Option<Id> {
    let [a, b, _] = node.operands;
    match node.op {
        Op::Mul if dag[a].op == Op::Const && dag[b].op != Op::Const => Some(fold(dag, node.commuted())),
        Op::Mul | Op::UDiv | Op::URem => {
            let power = dag[b].constant().filter(|value| value.is_power_of_two())?;
            Some(match node.op {
                Op::Mul => dag.fold_constant(Op::Shl, a, power.ilog2().into()),
                Op::UDiv => dag.fold_constant(Op::LShr, a, power.ilog2().into()),
                _ => dag.fold_constant(Op::And, a, power - 1),
            })
        }
        // Pushing a truncation towards the leaves lets a wide value meet a narrow spelling of its low half.
        Op::Trunc if dag[a].op.is_bitwise() => {
            let inner = dag[a];
            let halves = [0, 1].map(|at| dag.fold(Node::new(Op::Trunc, node.width, &[inner.operands[at]])));
            Some(dag.fold_op(inner.op, &halves))
        }
        _ => None,
    }
}

impl Form {
    pub fn add(self, dag: &mut Dag, node: Node) -> Id {
        match self {
            Form::Folded => expand(dag, node),
            Form::Literal => dag.add(node),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Goal {
    claim: Claim,
    /// Goals that are made from this one have the same form.
    pub form: Form,
}

impl std::ops::Deref for Goal {
    type Target = Claim;
    fn deref(&self) -> &Claim {
        &self.claim
    }
}

impl Goal {
    pub fn literal(claim: &Claim) -> Goal {
        Goal { claim: claim.expanded(), form: Form::Literal }
    }

    pub fn folded(claim: &Claim) -> Goal {
        Goal::copied(claim, &claim.dag, &claim.statement(), Form::Folded, |_, _| None)
    }

    /// A goal over the inputs of `like`, about a copy of some terms of `dag`. `replace` may give a term to put for a node.
    fn copied(
        like: &Claim,
        dag: &Dag,
        statement: &Statement,
        form: Form,
        mut replace: impl FnMut(&mut Dag, Id) -> Option<Id>,
    ) -> Goal {
        let add = |into: &mut Dag, id: Id, node: Node| replace(into, id).unwrap_or_else(|| form.add(into, node));
        let mut goal = Goal { claim: Claim::copied(dag, like.widths.clone(), statement, add).with_conjuncts(), form };
        if form == Form::Folded && !goal.assumed.is_empty() {
            goal.fold_assumptions_into_sides();
        }
        goal
    }

    /// Another goal over this one's inputs and in its form, about a copy of some terms of `dag`.
    pub fn related(&self, dag: &Dag, statement: &Statement) -> Goal {
        Goal::copied(self, dag, statement, self.form, |_, _| None)
    }

    /// The goal with the nodes that `replace` gives terms for replaced.
    pub fn substituted(&self, replace: impl FnMut(&mut Dag, Id) -> Option<Id>) -> Goal {
        Goal::copied(self, &self.dag, &self.statement(), self.form, replace)
    }

    /// The goals that the kernel makes of this one by a step.
    pub fn reduced(&self, step: &Step) -> Option<Vec<Goal>> {
        Some(
            step.goals(self)?.into_iter().map(|claim| Goal { claim, form: Form::Literal }.in_form(self.form)).collect(),
        )
    }

    /// The same terms, from which goals are made with no more folding.
    pub fn as_literal(&self) -> Goal {
        Goal { claim: self.claim.clone(), form: Form::Literal }
    }

    pub fn in_form(&self, form: Form) -> Goal {
        if form == Form::Folded { Goal::folded(self) } else { self.as_literal() }
    }

    /// The truth values that the assumptions state outright.
    pub fn settled(&self) -> IdMap<bool> {
        let state = |&id: &Id| self.dag.complemented(id).map_or((id, true), |inner| (inner, false));
        self.assumed.iter().map(state).collect()
    }

    fn fold_assumptions_into_sides(&mut self) {
        let settled = self.settled();
        let Claim { dag, left, right, .. } = &mut self.claim;
        let new = dag.rebuild(&[*left, *right], |dag, id, node| match settled.get(&id) {
            Some(&value) if node.op != Op::Const => dag.truth(value),
            _ if dag[id] == node => id,
            _ => dag.fold(node),
        });
        (*left, *right) = (new[left], new[right]);
    }

    /// For a node that is `operand op constant`, or that commutes to it, those two.
    pub fn with_constant(&self, id: Id) -> Option<(Id, u128)> {
        let node = &self.dag[id];
        let &[a, b] = node.args() else { return None };
        match (self.dag[a].constant(), self.dag[b].constant()) {
            (_, Some(constant)) => Some((a, constant)),
            (Some(constant), None) if node.op.is_commutative() => Some((b, constant)),
            _ => None,
        }
    }

    /// Whether a node is a multiplication or a division that bit-level methods stall on.
    pub fn is_hard(&self, id: Id) -> bool {
        let node = &self.dag[id];
        if !matches!(node.op, Op::Mul | Op::UDiv | Op::URem | Op::UMulO | Op::SMulO) {
            return false;
        }
        let width = self.dag.operand_width(node);
        let is_easy = match (node.op, self.with_constant(id)) {
            (Op::Mul, Some((_, factor))) if width.signed(factor).unsigned_abs() < MIN_HARD_FACTOR => true,
            (Op::Mul | Op::UDiv | Op::URem, Some((_, constant))) => constant.is_power_of_two(),
            _ => false,
        };
        width.bits() > MAX_EASY_BITS && !is_easy
    }
}
