//! [Induction](super::induction) for a loop that uses up a word.
//!
//! If `g` is the closed form and `h` the loop's step, the lemma says of any `a` and `v` that `a + g(v)` is
//! `(a + d(v)) + g(h(v))` unless the loop ends at `v`, and what it is if it does.
//! The step is read from the claim. The rest is guessed from short lists, and nothing counts until it is proved.

use super::induction::{Induction, Unfolding, unrolled};
use super::rewriter::Rewriter;
use crate::engine::tactics::goal::Goal;
use crate::ir::{Dag, Id, IdMap, IdSet, Op, Width};
use crate::prove::kernel::{Split, Step};
use crate::prove::{Claim, Statement};

/// A loop's step has at most so many operations, and so many are tried.
const MAX_STEP_SIZE: usize = 4;
const MAX_STEPS: usize = 6;

/// What one round adds to the result.
#[derive(Clone, Copy)]
enum Addend {
    Zero,
    One,
    MinusOne,
    LowestBit,
    HighestBit,
    Word,
}

/// Where the loop ends.
#[derive(Clone, Copy)]
enum End {
    /// At zero, with the closed form's value there.
    AtZero,
    /// One round earlier, with the word that is left.
    BeforeZero,
}

#[derive(Clone, Copy)]
struct Guess {
    closed_form: Id,
    /// The value that the loop starts with, and that after one round.
    start: Id,
    step: Id,
    combine: Op,
    addend: Addend,
    /// Whether the loop branches round its addition. The same shape here leaves Z3 two equal circuits.
    skips_zero: bool,
    end: End,
}

/// The terms of one round.
struct Round {
    ends: Id,
    /// The result if it does.
    result: Id,
    next_sum: Id,
    next_word: Id,
}

impl Guess {
    /// `term` with `word` for the start.
    fn at(&self, dag: &mut Dag, term: Id, word: Id) -> Id {
        dag.rebuild(&[term], |dag, id, node| if id == self.start { word } else { dag.add(node) })[&term]
    }

    /// What the whole loop gives, if it has come to this sum and this word.
    fn remaining(&self, dag: &mut Dag, sum: Id, word: Id) -> Id {
        let closed_form = self.at(dag, self.closed_form, word);
        dag.op(self.combine, &[sum, closed_form])
    }

    fn round(&self, dag: &mut Dag, sum: Id, word: Id) -> Round {
        let width = dag[self.closed_form].width;
        let addend = match self.addend {
            Addend::Zero => dag.constant(width, 0),
            Addend::One => dag.constant(width, 1),
            Addend::MinusOne => dag.constant(width, u128::MAX),
            Addend::LowestBit => dag.op_constant(Op::And, word, 1),
            Addend::HighestBit => dag.op_constant(Op::LShr, word, dag[word].width.value() - 1),
            Addend::Word => word,
        };
        let next_sum = if self.skips_zero && matches!(self.addend, Addend::LowestBit | Addend::HighestBit) {
            let (is_zero, counted) = (dag.op_constant(Op::Eq, addend, 0), dag.op_constant(self.combine, sum, 1));
            dag.op(Op::Select, &[is_zero, sum, counted])
        } else {
            let addend = dag.resize(addend, width, Op::ZExt);
            dag.op(self.combine, &[sum, addend])
        };
        let next_word = self.at(dag, self.step, word);
        let (tested, result) = match self.end {
            End::AtZero => {
                let zero = dag.constant_like(word, 0);
                (word, self.remaining(dag, sum, zero))
            }
            End::BeforeZero => {
                let last = dag.resize(word, width, Op::ZExt);
                (next_word, dag.op(self.combine, &[sum, last]))
            }
        };
        Round { ends: dag.op_constant(Op::Eq, tested, 0), result, next_sum, next_word }
    }

    /// The lemma on one round, over the goal's inputs and then a sum and a word; and when the loop ends, in its DAG.
    fn lemma(&self, goal: &Goal) -> (Claim, Id) {
        let (mut dag, [sum, word], widths) = self.state(goal);
        let left = self.remaining(&mut dag, sum, word);
        let round = Guess { skips_zero: false, ..*self }.round(&mut dag, sum, word);
        let later = self.remaining(&mut dag, round.next_sum, round.next_word);
        let right = dag.op(Op::Select, &[round.ends, round.result, later]);
        let mut ends = round.ends;
        let lemma = Claim::copied(&dag, widths, &Statement::equation(left, right), |into, id, node| {
            let copy = into.add(node);
            if id == round.ends {
                ends = copy;
            }
            copy
        });
        (lemma, ends)
    }

    /// The goal's DAG with any sum and any word as two more inputs, and the widths of all.
    fn state(&self, goal: &Goal) -> (Dag, [Id; 2], Vec<Width>) {
        let (mut dag, mut widths) = (goal.dag.clone(), goal.widths.clone());
        let inputs = [self.closed_form, self.start].map(|like| {
            widths.push(dag[like].width);
            dag.input(dag[like].width, widths.len() - 1)
        });
        (dag, inputs, widths)
    }

    /// Z3 stalls on a lemma with the select in it, so that the two ways to add are equal is a lemma of its own.
    fn lemma_on_sums(&self, goal: &Goal) -> Claim {
        let (mut dag, [sum, word], widths) = self.state(goal);
        let [plain, own] =
            [Guess { skips_zero: false, ..*self }, *self].map(|it| it.round(&mut dag, sum, word).next_sum);
        Claim::of(&dag, &widths, &Statement::equation(plain, own))
    }

    fn induction(&self, goal: &Goal, unrolled_loop: Id) -> Option<Induction> {
        let (lemma, ends) = self.lemma(goal);
        if Goal::literal(&lemma).refute_by_samples(2).is_some() {
            return None;
        }
        let mut dag = lemma.dag.clone();
        let cases = [false, true].map(|value| vec![dag.truth(value)]).into();
        let cases = Step::Split(Split { dag, terms: vec![ends], cases, assumes: true });

        let mut rewriter = Rewriter::new(goal);
        let (one_round, sums) = (rewriter.lemma(lemma), rewriter.lemma(self.lemma_on_sums(goal)));
        // Zero is the identity of both ways to combine.
        let from_zero = rewriter.law(goal.width(), |dag, [any]| {
            let zero = dag.constant_like(any, 0);
            [dag.op(self.combine, &[zero, any]), any]
        });
        rewriter.apply(from_zero, &[self.closed_form]);
        let mut state = [rewriter.dag.constant_like(self.closed_form, 0), self.start];
        let mut rounds = Vec::new();
        for _ in 0..=goal.dag[self.start].width.bits() {
            let inputs = || (goal.widths.len()..).zip(state);
            let [_, term] = rewriter.instance(one_round, inputs());
            let [_, own] = rewriter.instance(sums, inputs());
            let later = rewriter.dag[term].operands[2];
            let closed_form = rewriter.dag[later].operands[1];
            rewriter.with_operands(later, &[own, closed_form]);
            rounds.push(Unfolding { term, later });
            state = [own, self.at(&mut rewriter.dag, self.step, state[1])];
        }
        Some(Induction {
            unrolling: unrolled(goal, rewriter, [unrolled_loop, self.closed_form, self.closed_form], &rounds),
            cases,
        })
    }
}

impl Goal {
    /// Whether `step` is a small function of `start` alone that brings a word to zero, a bit at a time.
    fn is_step(&self, step: Id, start: Id) -> bool {
        let dag = &self.dag;
        let width = dag[start].width;
        let mut nodes = dag.cone_until(&[step], |id| id == start);
        nodes.retain(|&id| id != start);
        let operations = nodes.iter().filter(|&&id| dag[id].op != Op::Const).count();
        if operations > MAX_STEP_SIZE || nodes.iter().any(|&id| dag[id].op == Op::Input) {
            return false;
        }
        let mut function = Dag::default();
        let word = function.input(width, 0);
        let mut copies = IdMap::from_iter([(start, word)]);
        for id in nodes {
            let node = dag[id].map(|arg| copies[&arg]);
            copies.insert(id, function.add(node));
        }
        // From all ones, it must take just as many rounds as there are bits.
        let apply = |&value: &u128| Some(function.evaluate(&[value])[copies[&step].index()]);
        let rounds = std::iter::successors(Some(width.mask()), apply).take(width.bits() as usize + 1);
        rounds.take_while(|&value| value != 0).count() == width.bits() as usize
    }

    /// Whether a node is `c ? n + 1 : n`, in either order.
    fn counts_on_one_side(&self, id: Id) -> bool {
        let [_, a, b] = self.dag[id].operands;
        let is_next = |next: Id, old: Id| {
            let [counter, step, _] = self.dag[next].operands;
            self.dag[next].op == Op::Add && counter == old && self.dag[step].constant() == Some(1)
        };
        self.dag[id].op == Op::Select && (is_next(a, b) || is_next(b, a))
    }

    /// The steps of `start` among `nodes`.
    fn steps(&self, nodes: &[Id], start: Id) -> Vec<Id> {
        let dag = &self.dag;
        let is_candidate = |&id: &Id| id > start && dag[id].width == dag[start].width && dag[id].op.arity() > 0;
        // A step comes soon after the word, since all later rounds need it.
        let candidates = nodes.iter().copied().filter(is_candidate).take(8 * MAX_STEPS);
        candidates.filter(|&step| self.is_step(step, start)).take(MAX_STEPS).collect()
    }

    pub(in crate::engine::tactics) fn induction_by_sum(&self) -> Option<Induction> {
        let mut sides = [self.left, self.right].map(|side| (side, self.dag.cone(&[side])));
        sides.sort_by_key(|(_, cone)| cone.len());
        let [(closed_form, _), (unrolled_loop, loop_terms)] = sides;
        let in_loop: IdSet = loop_terms.iter().copied().collect();
        let mut starts = self.dag.cone_until(&[closed_form], |id| in_loop.contains(&id));
        starts.retain(|id| in_loop.contains(id) && self.dag[*id].op != Op::Const && self.dag[*id].width.bits() > 8);
        // The closed form may have a part of the first round in it, and then the start is below that.
        let below: Vec<Id> = starts.iter().flat_map(|&id| self.dag[id].args()).copied().collect();
        starts.extend(below.into_iter().filter(|&id| self.dag[id].op != Op::Const && self.dag[id].width.bits() > 8));

        let addends = [Addend::One, Addend::LowestBit, Addend::HighestBit, Addend::MinusOne, Addend::Word];
        let mut shapes = vec![(Op::Xor, Addend::Zero, End::BeforeZero)];
        shapes.extend([Op::Add, Op::Xor].into_iter().flat_map(|op| addends.map(|addend| (op, addend, End::AtZero))));
        let skips_zero = loop_terms.iter().any(|&id| self.counts_on_one_side(id));
        for start in starts.into_iter().take(MAX_STEPS) {
            for step in self.steps(&loop_terms, start) {
                for &(combine, addend, end) in &shapes {
                    let guess = Guess { closed_form, start, step, combine, addend, skips_zero, end };
                    if let Some(induction) = guess.induction(self, unrolled_loop) {
                        return Some(induction);
                    }
                }
            }
        }
        None
    }
}
