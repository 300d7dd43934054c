//! Cutting a core down to what makes it true. Each step is kept only if the core is still proved.

use super::conjuncts;
use super::core::Core;
use crate::engine::cost::Target;
use crate::ir::{Constraints, Id, Op};

/// What a rule is wanted for.
#[derive(Clone, Copy)]
pub(super) enum Goal<'a> {
    /// To make code cheaper on this target.
    Saving(&'a Target),
    /// To say what a given pair says, cheaper or not.
    Equality,
}

impl Core {
    pub(super) fn meets(&self, goal: Goal) -> bool {
        match goal {
            Goal::Saving(target) => self.cost_after(target) < self.cost_before(target),
            Goal::Equality => self.lhs != self.rhs,
        }
    }

    /// With a new input in place of a subterm, if that is still true. The input's bits under `zeros` are zero.
    fn with_variable_for(&self, term: Id, zeros: u128, goal: Goal) -> Option<Core> {
        let mut core = self.clone();
        let width = self.dag[term].width;
        let input = core.dag.input(width, self.widths.len());
        core.widths.push(width);
        let new = core.dag.rebuild(&self.roots(), |dag, id, node| if id == term { input } else { dag.add(node) });
        core.lhs = new[&self.lhs];
        core.rhs = new[&self.rhs];
        core.conditions = self.conditions.iter().map(|condition| new[condition]).collect();
        // A flag's promise relates the term to its operands. Kept, it would smuggle the term into the guard.
        let mut inner_inputs = self.dag.cone(&[term]);
        inner_inputs.retain(|&id| self.dag[id].op == Op::Input);
        core.conditions.retain(|&condition| {
            let read = core.dag.cone(&[condition]);
            !(read.contains(&input) && inner_inputs.iter().any(|inner| read.contains(inner)))
        });
        let known = Constraints { zeros, ..Constraints::default() };
        core.conditions.extend(known.conditions(&mut core.dag, input));
        core.closed().filter(|core| core.meets(goal) && core.holds())
    }

    /// With the outermost subterm that can be a variable made one.
    fn with_one_more_variable(&self, goal: Goal) -> Option<Core> {
        let mut inner = self.dag.cone(&[self.lhs]);
        inner.retain(|&id| id != self.lhs && self.dag[id].op.arity() > 0);
        inner.reverse();
        if let Some(core) = inner.iter().find_map(|&term| self.with_variable_for(term, 0, goal)) {
            return Some(core);
        }
        // A term that both sides share may matter only for its known bits. Whoever gives a pair wants its shape kept.
        if matches!(goal, Goal::Equality) || self.dag[self.rhs].op.arity() == 0 {
            return None;
        }
        let right = self.dag.cone(&[self.rhs]);
        let facts = crate::engine::analysis::facts(&self.dag, &self.program().inputs, &[self.lhs], &[]);
        for term in inner {
            let zeros = facts[&term].known.zeros.value;
            if zeros != 0
                && right.contains(&term)
                && let Some(core) = self.with_variable_for(term, zeros, goal)
            {
                return Some(core);
            }
        }
        None
    }

    fn drop_needless_conditions(&mut self) {
        for at in (0..self.conditions.len()).rev() {
            let condition = self.conditions.remove(at);
            if !self.holds() {
                self.conditions.insert(at, condition);
            }
        }
    }

    /// Without the last operation of both sides, if it is the same but for one operand and has no part in the equality.
    fn without_shared_root(&self) -> Option<Core> {
        let left = self.dag[self.lhs];
        let mut right = self.dag[self.rhs];
        if left.op != right.op {
            return None;
        }
        let [a, b, _] = left.operands;
        if right.op.is_commutative() && (right.operands[0] == b || right.operands[1] == a) {
            right = right.commuted();
        }
        let differing: Vec<usize> =
            (0..left.op.arity()).filter(|&at| left.operands[at] != right.operands[at]).collect();
        let [at] = differing[..] else { return None };
        let lhs = left.operands[at];
        let rhs = right.operands[at];
        if self.dag[lhs].width != self.dag[rhs].width || self.dag[lhs].op.arity() == 0 {
            return None;
        }
        Core { lhs, rhs, ..self.clone() }.closed().filter(Core::holds)
    }

    /// Makes every subterm that can be one a variable, and drops the conditions that are not needed.
    pub(super) fn minimized(mut self, goal: Goal) -> Core {
        while let Some(inner) = self.without_shared_root().filter(|inner| inner.meets(goal)) {
            self = inner;
        }
        while let Some(smaller) = self.with_one_more_variable(goal) {
            self = smaller;
        }
        self.conditions = conjuncts::split(&mut self.dag, &self.conditions);
        self.drop_needless_conditions();
        self
    }

    /// With conditions that are as weak as they can be.
    pub(super) fn weakened(mut self) -> Core {
        if self.weaken_conditions() {
            self.drop_needless_conditions();
        }
        self
    }
}
