//! An idiom is proved where it is spelt out, with its operand free.
//!
//! The search may turn a parallel count of `v` into `ctpop(v)`, and that into `ctpop(u)`. No inner value of the result is
//! then `v`, so a sweep has nothing to hold on to. This puts the term in between back.

use super::rewriter::Rewriter;
use crate::engine::tactics::goal::Goal;
use crate::ir::{Id, IdSet, Op};
use crate::prove::Statement;
use crate::prove::kernel::{Equation, Step};

const SAMPLE_BATCHES: usize = 2;

impl Goal {
    /// The step to two goals: that a term of one side is an operator of the other side on one of its own inner values, and
    /// the goal with that operator for the term.
    pub(in crate::engine::tactics) fn spelt_idiom(&self) -> Option<Step> {
        let cones = [self.left, self.right].map(|side| self.dag.cone(&[side]));
        let samples = self.samples(&self.cone(), SAMPLE_BATCHES);
        let values = |id: Id| &samples.values[&id];
        for (spelt, named) in [(&cones[0], &cones[1]), (&cones[1], &cones[0])] {
            let shared: IdSet = spelt.iter().copied().collect();
            let is_idiom = |id: Id| matches!(self.dag[id].op, Op::Ctpop | Op::Ctlz | Op::Cttz) && !shared.contains(&id);
            for idiom in named.iter().copied().filter(|&id| is_idiom(id)) {
                let node = self.dag[idiom];
                let is_like = |&id: &Id| self.dag[id].width == node.width && self.dag[id].op != Op::Const;
                let Some(term) = spelt.iter().copied().filter(is_like).find(|&id| values(id) == values(idiom)) else {
                    continue;
                };
                let gives_term = |&operand: &Id| {
                    values(operand).iter().zip(values(term)).all(|(&of, &is)| self.dag.apply(&node, [of, 0, 0]) == is)
                };
                let inner = self.dag.cone(&[term]).into_iter().filter(|id| is_like(id) && *id != term);
                let Some(operand) = inner.rev().find(gives_term).filter(|&it| it != node.operands[0]) else { continue };
                let mut rewriter = Rewriter::new(self);
                let between = rewriter.dag.op(node.op, &[operand]);
                rewriter.state(Equation::Goal(Statement::equation(term, between)));
                let new = rewriter.replaced(&self.roots(), [(term, between)].into_iter().collect());
                return Some(rewriter.finish(self.statement().renamed(&new)));
            }
        }
        None
    }
}
