//! Induction over the rounds of a loop that uses up a word.
//!
//! One side of the claim is the loop, unrolled, and the other a closed form `g(x)`. If `h` is the loop's step, a lemma on
//! any `a` and `v` says that `a + g(v)` is `(a + d(v)) + g(h(v))` unless the loop ends at `v`, and another what it is if it
//! does. Applied once for each bit, they unroll the closed form in step with the loop, which leaves an easy claim.
//! The step is read from the claim. The rest is guessed from short lists, and nothing counts until it is proved.

use crate::ir::{Dag, Id, IdMap, IdSet, Op};
use crate::prove::Claim;
use crate::prove::claim::Statement;

/// A loop's step has at most so many operations, and so many are tried.
const MAX_STEP_SIZE: usize = 4;
const MAX_STEPS: usize = 6;

/// Lemmas, and the claim that is left once they are used. Together they imply the first claim.
pub(in crate::prove) struct Induction {
    pub lemmas: Vec<Claim>,
    pub rest: Claim,
}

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

    fn lemmas(&self, claim: &Claim) -> Vec<Claim> {
        let (mut dag, mut widths) = (claim.dag.clone(), claim.widths.clone());
        let [sum, word] = [self.closed_form, self.start].map(|like| {
            widths.push(dag[like].width);
            dag.input(dag[like].width, widths.len() - 1)
        });
        let left = self.remaining(&mut dag, sum, word);
        // Z3 stalls on a lemma with the select in it, so that the two sums are equal is a lemma of its own.
        let round = Guess { skips_zero: false, ..*self }.round(&mut dag, sum, word);
        let goes_on = dag.not(round.ends);
        let later = self.remaining(&mut dag, round.next_sum, round.next_word);
        let own_sum = self.round(&mut dag, sum, word).next_sum;
        let mut equations = vec![(goes_on, left, later), (round.ends, left, round.result)];
        equations.extend((own_sum != round.next_sum).then_some((goes_on, own_sum, round.next_sum)));
        let lemma = |(assumed, left, right)| {
            let statement = Statement { assumed: vec![assumed], left, right };
            Claim::copied(&dag, widths.clone(), &statement, claim.form, |_, _| None)
        };
        equations.into_iter().map(lemma).collect()
    }

    fn rest(&self, claim: &Claim, unrolled_loop: Id) -> Claim {
        let mut dag = claim.dag.clone();
        // Zero is the identity of both ways to combine.
        let (mut sum, mut word) = (dag.constant_like(self.closed_form, 0), self.start);
        let mut rounds = Vec::new();
        for _ in 0..=dag[word].width.bits() {
            let round = self.round(&mut dag, sum, word);
            (sum, word) = (round.next_sum, round.next_word);
            rounds.push(round);
        }
        let mut unrolled = self.remaining(&mut dag, sum, word);
        for round in rounds.iter().rev() {
            unrolled = dag.op(Op::Select, &[round.ends, round.result, unrolled]);
        }
        let statement = Statement { assumed: claim.assumed.clone(), left: unrolled_loop, right: unrolled };
        claim.related(&dag, &statement)
    }
}

impl Claim {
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

    /// The first induction whose lemmas hold on samples.
    pub(in crate::prove) fn induction(&self) -> Option<Induction> {
        self.induction_by_sum().or_else(|| self.induction_by_mask())
    }

    fn induction_by_sum(&self) -> Option<Induction> {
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
                    let lemmas = guess.lemmas(self);
                    if lemmas.iter().all(|lemma| lemma.refute_by_samples(2).is_none()) {
                        return Some(Induction { lemmas, rest: guess.rest(self, unrolled_loop) });
                    }
                }
            }
        }
        None
    }
}
