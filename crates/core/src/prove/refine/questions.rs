//! One comparison of a source and a target, with the source's choices fixed, as claims that the prover can decide.

use super::Refinement;
use super::canonical::Canonical;
use super::pair::Pair;
use super::unknowns::variable;
use crate::ir::poison::Encoding;
use crate::ir::{Dag, Id, IdSet, Op, Width};
use crate::prove::{Answer, Budget, Claim, Methods, Theorem};

/// The most assumptions from which those that bear on a question are picked.
const MAX_SLICED: usize = 128;

/// A pair of one result and at most this many variables is asked about as it is.
const MAX_SMALL_VARIABLES: usize = 16;

/// That `left` equals `right` wherever all `assumed` are true.
struct Question {
    assumed: Vec<Id>,
    left: Id,
    right: Id,
}

/// A question with only the assumptions that bear on it, in a DAG of its own.
struct Slice {
    dag: Dag,
    widths: Vec<Width>,
    /// The two sides, and then the assumptions.
    terms: Vec<Id>,
    /// The number that each of its variables has in the pair.
    numbers: Vec<usize>,
    /// The other assumptions, in the pair's DAG. They share no variable with it.
    left_out: Vec<Id>,
}

impl Slice {
    fn of(pair: &Pair, question: &Question) -> Slice {
        let variables = |roots: &[Id]| -> IdSet {
            pair.dag.cone(roots).into_iter().filter(|&id| pair.dag[id].op == Op::Input).collect()
        };
        let mut terms = vec![question.left, question.right];
        let mut relevant = variables(&terms);
        let mut others: Vec<(Id, IdSet)> = question.assumed.iter().map(|&id| (id, variables(&[id]))).collect();
        while let Some(at) = others.iter().position(|(_, own)| own.is_empty() || !own.is_disjoint(&relevant)) {
            let (assumption, own) = others.remove(at);
            terms.push(assumption);
            relevant.extend(own);
        }
        let mut dag: Dag = pair.dag.sibling();
        let (mut widths, mut numbers) = (Vec::new(), Vec::new());
        let new = pair.dag.copy(&terms, &mut dag, |dag, _, node| {
            if node.op != Op::Input {
                return dag.add(node);
            }
            numbers.push(node.imm as usize);
            variable(dag, &mut widths, node.width)
        });
        let terms = terms.iter().map(|term| new[term]).collect();
        Slice { dag, widths, terms, numbers, left_out: others.into_iter().map(|(id, _)| id).collect() }
    }

    fn claim(&self) -> Claim {
        Claim::new(&self.dag, &self.widths, &self.terms[2..], self.terms[0], self.terms[1])
    }
}

/// The questions that together say that `bad` is false wherever all `assumed` are true.
fn ask_that_never(dag: &mut Dag, assumed: &[Id], bad: Id) -> Vec<Question> {
    let mut conditions = dag.conjuncts(bad, false);
    conditions.retain(|condition| !assumed.contains(condition));
    conditions.into_iter().map(|left| Question { assumed: assumed.to_vec(), left, right: dag.truth(true) }).collect()
}

/// No new undefined behaviour, and for each result no new poison and the same value.
fn questions(pair: &mut Pair, old: &Encoding, given: &[Id]) -> Vec<Question> {
    let (dag, new) = (&mut pair.dag, &pair.new);
    let defined = [dag.conjuncts(old.ub, false), given.to_vec()].concat();
    let mut questions = ask_that_never(dag, &defined, new.ub);
    for (old, new) in old.results.iter().zip(&new.results) {
        let has_value = [defined.clone(), dag.conjuncts(old.poison, false)].concat();
        questions.extend(ask_that_never(dag, &has_value, new.poison));
        questions.push(Question { assumed: has_value, left: old.bits, right: new.bits });
    }
    questions
}

impl Refinement<'_> {
    fn decide_whole(&mut self, pair: &Pair, question: &Question) -> Answer<Methods> {
        let claim = Claim::new(&pair.dag, &pair.widths, &question.assumed, question.left, question.right);
        self.prover.decide(&claim, self.budget).map(Theorem::methods)
    }

    /// Completes a slice's counterexample with any values that satisfy the assumptions which it left out.
    fn complete_witness(&mut self, pair: &Pair, slice: &Slice, found: &[u128]) -> Answer<Methods> {
        let mut dag = pair.dag.clone();
        let never = dag.truth(false);
        let is_impossible = Claim::that(&mut dag, &pair.widths, &slice.left_out, never, true);
        let mut witness = match self.prover.decide(&is_impossible, self.budget).map(Theorem::methods) {
            Answer::Refuted(mut satisfying) => satisfying.swap_remove(0),
            other => return other,
        };
        for (&number, &value) in slice.numbers.iter().zip(found) {
            witness[number] = value;
        }
        Answer::Refuted(vec![witness])
    }

    fn decide_slice(&mut self, pair: &Pair, question: &Question) -> Answer<Methods> {
        // Telling which of very many assumptions matter would cost more than it saves.
        if question.assumed.len() > MAX_SLICED {
            return self.decide_whole(pair, question);
        }
        let slice = Slice::of(pair, question);
        let canonical = Canonical { nodes: slice.dag.nodes().to_vec(), terms: slice.terms.clone() };
        // Tables are numbered by each pair's own DAG.
        if slice.dag.tables.is_empty()
            && let Some(&methods) = self.proved.get(&canonical)
        {
            return Answer::Proved(methods);
        }
        match self.prover.decide(&slice.claim(), self.budget).map(Theorem::methods) {
            Answer::Proved(methods) => {
                self.proved.insert(canonical, methods);
                Answer::Proved(methods)
            }
            Answer::Refuted(found) => self.complete_witness(pair, &slice, &found[0]),
            Answer::Unknown => Answer::Unknown,
        }
    }

    /// Whether the source, as `old`, allows what the target does wherever all of `given` hold.
    pub fn source_allows(&mut self, pair: &mut Pair, old: &Encoding, given: &[Id]) -> Answer<Methods> {
        let is_small =
            old.results.len() == 1 && pair.source.reads.is_empty() && pair.widths.len() <= MAX_SMALL_VARIABLES;
        let mut all = Answer::Proved(Methods::default());
        for question in questions(pair, old, given) {
            let slicing_work = pair.dag.len() * (1 + question.assumed.len() / 16) / 16;
            let answer = if is_small {
                self.decide_whole(pair, &question)
            } else if self.prover.meter.try_charge(slicing_work as u64) {
                self.decide_slice(pair, &question)
            } else {
                return Answer::Unknown;
            };
            all = match (all, answer) {
                (_, refuted @ Answer::Refuted(_)) => return refuted,
                (Answer::Proved(some), Answer::Proved(more)) => Answer::Proved(some.and(more)),
                _ => Answer::Unknown,
            };
            // What is left can only refute, which takes little if it can be done.
            if all == Answer::Unknown && !is_small {
                self.budget = Budget::Quick;
            }
        }
        all
    }
}
