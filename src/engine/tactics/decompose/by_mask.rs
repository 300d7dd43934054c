//! [Induction](super::induction) for `pdep` and `pext`, over a loop that takes the lowest one out of a mask in each round.
//!
//! Each round also moves the value or the result by one place. The
//! lemma is split by the place of that lowest one, which leaves the two sides of each case nearly the same circuit.

use super::induction::{Induction, Unfolding, unrolled};
use super::rewriter::Rewriter;
use crate::engine::tactics::goal::Goal;
use crate::ir::{Dag, Id, Op};
use crate::prove::kernel::{Split, Step};
use crate::prove::{Claim, Statement};

/// The closed form, and the two inputs that it is taken to be `op` of.
#[derive(Clone, Copy)]
struct Guess {
    op: Op,
    closed_form: Id,
    value: Id,
    mask: Id,
}

#[derive(Clone, Copy)]
struct State {
    value: Id,
    mask: Id,
}

impl Guess {
    fn at(&self, dag: &mut Dag, state: State) -> Id {
        let new = dag.rebuild(&[self.closed_form], |dag, id, node| {
            if id == self.value {
                state.value
            } else if id == self.mask {
                state.mask
            } else {
                dag.add(node)
            }
        });
        new[&self.closed_form]
    }

    fn next(&self, dag: &mut Dag, state: State) -> State {
        let below = dag.op_constant(Op::Add, state.mask, u128::MAX);
        let value = if self.op == Op::Pdep { dag.op_constant(Op::LShr, state.value, 1) } else { state.value };
        State { value, mask: dag.op(Op::And, &[below, state.mask]) }
    }

    /// The result from a state, given that from the next.
    fn unfolded(&self, dag: &mut Dag, state: State, later: Id) -> Id {
        let negated = dag.negate(state.mask);
        let lowest = dag.op(Op::And, &[state.mask, negated]);
        let [zero, one] = [0, 1].map(|value| dag.constant_like(lowest, value));
        let (tested, own, later) = match self.op {
            Op::Pdep => (one, lowest, later),
            _ => (lowest, one, dag.op(Op::Shl, &[later, one])),
        };
        let bit = dag.op(Op::And, &[state.value, tested]);
        let [is_clear, is_done] = [bit, state.mask].map(|word| dag.op(Op::Eq, &[word, zero]));
        let own = dag.op(Op::Select, &[is_clear, zero, own]);
        let both = dag.op(Op::Or, &[own, later]);
        dag.op(Op::Select, &[is_done, zero, both])
    }

    fn induction(&self, goal: &Goal, unrolled_loop: Id) -> Option<Induction> {
        let (mut dag, mut state) = (goal.dag.clone(), State { value: self.value, mask: self.mask });
        let next = self.next(&mut dag, state);
        let later = self.at(&mut dag, next);
        let one_round = Statement::equation(self.closed_form, self.unfolded(&mut dag, state, later));
        let lemma = Claim::of(&dag, &goal.widths, &one_round);
        if Goal::literal(&lemma).refute_by_samples(1).is_some() {
            return None;
        }
        let bits = goal.width().bits();
        let mut dag = lemma.dag.clone();
        let mask = dag.add(goal.dag[self.mask]);
        // At the last place there is no one at all.
        let with_lowest_one = |place: u32| {
            let bit = if place < bits { 1 << place } else { 0 };
            let above = dag.op_constant(Op::And, mask, u128::wrapping_neg(bit));
            vec![dag.op_constant(Op::Or, above, bit)]
        };
        let cases = (0..=bits).map(with_lowest_one).collect();
        let cases = Step::Split(Split { dag, terms: vec![mask], cases, assumes: false });

        let mut rewriter = Rewriter::new(goal);
        let one_round = rewriter.lemma(lemma);
        let numbers = [self.value, self.mask].map(|input| goal.dag[input].imm as usize);
        let mut rounds = Vec::new();
        for _ in 0..=bits {
            let [_, term] = rewriter.instance(one_round, numbers.into_iter().zip([state.value, state.mask]));
            state = self.next(&mut rewriter.dag, state);
            rounds.push(Unfolding { term, later: self.at(&mut rewriter.dag, state) });
        }
        Some(Induction { unrolling: unrolled(goal, rewriter, unrolled_loop, &rounds), cases })
    }
}

impl Goal {
    pub(in crate::engine::tactics) fn induction_by_mask(&self) -> Option<Induction> {
        for (closed_form, unrolled_loop) in [(self.right, self.left), (self.left, self.right)] {
            let has = |side: Id, op: Op| self.dag.cone(&[side]).into_iter().any(|id| self.dag[id].op == op);
            let mut inputs = self.dag.cone(&[closed_form]);
            inputs.retain(|&id| self.dag[id].op == Op::Input);
            let &[a, b] = &inputs[..] else { continue };
            // Spelt out, neither operator has a sum, where the loop has one in each round.
            let is_uniform = self.dag[a].width == self.width() && self.dag[b].width == self.width();
            if !is_uniform || has(closed_form, Op::Add) || !has(unrolled_loop, Op::Add) {
                continue;
            }
            for (op, value, mask) in [(Op::Pext, a, b), (Op::Pext, b, a), (Op::Pdep, a, b), (Op::Pdep, b, a)] {
                let guess = Guess { op, closed_form, value, mask };
                if let Some(induction) = guess.induction(self, unrolled_loop) {
                    return Some(induction);
                }
            }
        }
        None
    }
}
