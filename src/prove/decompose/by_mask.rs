//! Induction for `pdep` and `pext`, over a loop that takes the lowest one out of a mask in each round.
//!
//! It is as in [`recurrence`](super::recurrence), but each round also moves the value or the result by one place. The
//! lemma is split by the place of that lowest one, which leaves the two sides of each case nearly the same circuit.

use super::recurrence::Induction;
use crate::ir::{Dag, Id, Op};
use crate::prove::Claim;
use crate::prove::claim::Statement;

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

    /// The lemma, on any value and on the mask that `mask_of` makes of any word.
    fn lemma(&self, claim: &Claim, mask_of: impl Fn(&mut Dag, Id) -> Id) -> Claim {
        let mut dag = claim.dag.clone();
        let state = State { value: self.value, mask: mask_of(&mut dag, self.mask) };
        let next = self.next(&mut dag, state);
        let later = self.at(&mut dag, next);
        let [left, right] = [self.at(&mut dag, state), self.unfolded(&mut dag, state, later)];
        claim.related(&dag, &Statement { assumed: Vec::new(), left, right })
    }

    fn induction(&self, claim: &Claim, unrolled_loop: Id) -> Induction {
        let bits = claim.dag[self.mask].width.bits();
        // At the last place there is no one at all.
        let with_lowest_one = |dag: &mut Dag, word: Id, place: u32| {
            let bit = if place < bits { 1 << place } else { 0 };
            let above = dag.op_constant(Op::And, word, u128::wrapping_neg(bit));
            dag.op_constant(Op::Or, above, bit)
        };
        let mut lemmas: Vec<Claim> =
            (0..=bits).map(|place| self.lemma(claim, |dag, word| with_lowest_one(dag, word, place))).collect();

        let mut dag = claim.dag.clone();
        let mut is_some_case = dag.truth(false);
        for place in 0..=bits {
            let case = with_lowest_one(&mut dag, self.mask, place);
            let is_this = dag.op(Op::Eq, &[case, self.mask]);
            is_some_case = dag.op(Op::Or, &[is_some_case, is_this]);
        }
        let cover = Statement { assumed: Vec::new(), left: is_some_case, right: dag.truth(true) };
        lemmas.push(claim.related(&dag, &cover));

        let mut states = vec![State { value: self.value, mask: self.mask }];
        for round in 0..=bits as usize {
            states.push(self.next(&mut dag, states[round]));
        }
        let mut unrolled = self.at(&mut dag, states.pop().expect("there is a state"));
        for &state in states.iter().rev() {
            unrolled = self.unfolded(&mut dag, state, unrolled);
        }
        let rest = Statement { assumed: claim.assumed.clone(), left: unrolled_loop, right: unrolled };
        Induction { lemmas, rest: claim.related(&dag, &rest) }
    }
}

impl Claim {
    pub(super) fn induction_by_mask(&self) -> Option<Induction> {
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
                if guess.lemma(self, |_, word| word).refute_by_samples(1).is_none() {
                    return Some(guess.induction(self, unrolled_loop));
                }
            }
        }
        None
    }
}
