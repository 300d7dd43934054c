//! [Induction](super::induction) for `pdep` and `pext`, over a loop that takes the lowest one out of a mask in each round.
//!
//! Each round also moves the value or the result by one place. The
//! lemma is split by the place of that lowest one, which leaves the two sides of each case nearly the same circuit.

use super::induction::{Induction, Unfolding, unrolled};
use super::rewriter::Rewriter;
use crate::engine::tactics::goal::Goal;
use crate::ir::{Dag, Id, Op, lane};
use crate::prove::kernel::{Split, Step};
use crate::prove::{Claim, Statement};

/// A closed form, and the two terms that it is taken to be `op` of.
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

    /// `side` has the closed form in it.
    fn induction(&self, goal: &Goal, side: Id, unrolled_loop: Id) -> Option<Induction> {
        let (mut dag, width) = (goal.dag.clone(), goal.dag[self.mask].width);
        let numbers = [goal.widths.len(), goal.widths.len() + 1];
        let any = State { value: dag.input(width, numbers[0]), mask: dag.input(width, numbers[1]) };
        let next = self.next(&mut dag, any);
        let [now, later] = [any, next].map(|state| self.at(&mut dag, state));
        let one_round = Statement::equation(now, self.unfolded(&mut dag, any, later));
        let lemma = Claim::of(&dag, &[&goal.widths[..], &[width; 2]].concat(), &one_round);
        if Goal::literal(&lemma).refute_by_samples(1).is_some() {
            return None;
        }
        let bits = width.bits();
        let mut dag = lemma.dag.clone();
        let mask = dag.input(width, numbers[1]);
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
        let mut state = State { value: self.value, mask: self.mask };
        let mut rounds = Vec::new();
        for _ in 0..=bits {
            let [_, term] = rewriter.instance(one_round, numbers.into_iter().zip([state.value, state.mask]));
            state = self.next(&mut rewriter.dag, state);
            rounds.push(Unfolding { term, later: self.at(&mut rewriter.dag, state) });
        }
        Some(Induction { unrolling: unrolled(goal, rewriter, [unrolled_loop, side, self.closed_form], &rounds), cases })
    }
}

impl Goal {
    pub(in crate::engine::tactics) fn induction_by_mask(&self) -> Option<Induction> {
        /// The operands come before all that spells the operator out, and that is long.
        const MAX_OPERANDS: usize = 6;
        const LEAST_SPELLING: usize = 64;
        for (side, unrolled_loop) in [(self.right, self.left), (self.left, self.right)] {
            let sums = |side: Id| self.dag.cone(&[side]).into_iter().filter(|&id| self.dag[id].op == Op::Add).count();
            let mut words = self.dag.cone(&[side]);
            words
                .retain(|&id| self.dag[id].op != Op::Const && Op::Pdep.accepts(self.dag[id].width, self.dag[id].width));
            // Spelt out, neither operator has a sum, where the loop has one in each round.
            if words.len() < LEAST_SPELLING || 2 * sums(side) >= sums(unrolled_loop) {
                continue;
            }
            let samples = self.samples(&words, 1);
            let pairs = words[..MAX_OPERANDS].iter().flat_map(|&a| words[..MAX_OPERANDS].iter().map(move |&b| (a, b)));
            for (value, mask) in pairs.filter(|&(a, b)| a != b && self.dag[a].width == self.dag[b].width) {
                for op in [Op::Pext, Op::Pdep] {
                    let width = self.dag[mask].width;
                    let operands = samples.values[&value].iter().zip(&samples.values[&mask]);
                    let wanted: Vec<u128> = operands.map(|(&a, &b)| lane::binary(op, width, a, b)).collect();
                    let is_closed_form = |&&id: &&Id| self.dag[id].width == width && samples.values[&id] == wanted;
                    let guess = words[MAX_OPERANDS..].iter().rfind(is_closed_form).map(|&closed_form| Guess {
                        op,
                        closed_form,
                        value,
                        mask,
                    });
                    if let Some(induction) = guess.and_then(|guess| guess.induction(self, side, unrolled_loop)) {
                        return Some(induction);
                    }
                }
            }
        }
        None
    }
}
