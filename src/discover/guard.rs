//! Learning a guard: a few predicates, all true of the original constants, that shut out every choice on which the
//! sketch is wrong and as few as possible on which it is right. The prover supplies the wrong choices that trials miss.

use super::cover::{Choices, Evidence, Predicate};
use super::runner::Choice;
use super::sketch::{Role, Scale, Sketch};
use super::tester::{Tester, Verdict};
use super::trials::Trials;
use super::weight::GuardWeights;
use crate::engine::tactics::quick_prover;
use crate::ir::{BATCH_SIZE, Id, IdMap, Op, Width};
use crate::prove::{Answer, Budget, Claim};
use rustc_hash::FxHashSet;

/// How many times the prover may refute a guard.
const MAX_ROUNDS: usize = 12;
/// What a learnt guard is like.
pub(super) struct Learnt {
    /// Of the right choices, those that it admits.
    pub share: f64,
    pub weight: f64,
    /// The symbols that it leaves a real choice of values.
    pub free_symbols: Vec<Id>,
}

/// A symbol, and the other symbol or the literal that a condition says it is.
pub(super) struct Pin {
    symbol: Id,
    term: Id,
}

/// The first scale with its narrowest type as `i1`, if it has several types. A rule can limit only its widest type, so
/// its guard has to be right there too. That scale has too few choices to be among the trials.
fn with_one_bit_type(trials: &[Trials]) -> Option<Scale> {
    let mut scale = trials.first()?.scale.clone();
    if scale.len() < 2 {
        return None;
    }
    scale[0] = Width::BOOL;
    Some(scale)
}

impl Sketch {
    /// Choices at some scale that the guard admits and on which the sketch is wrong.
    fn refutation(&self, guard: &[Id], trials: &[Trials]) -> Option<Trials> {
        let one_bit = with_one_bit_type(trials);
        for scale in one_bit.iter().chain(trials.iter().map(|trial| &trial.scale)) {
            let Some(scaled) = self.scaled(&[&self.roots()[..], guard].concat(), scale) else { continue };
            let assumed: Vec<Id> = self.conditions.iter().chain(guard).map(|id| scaled.ids[id]).collect();
            let claim = Claim::new(&scaled.dag, &scaled.widths, &assumed, scaled.ids[&self.lhs], scaled.ids[&self.rhs]);
            match quick_prover().decide(&claim, Budget::Quick) {
                Answer::Proved(_) => {}
                // Wider scales would be unknown too.
                Answer::Unknown => break,
                Answer::Refuted(found) => {
                    let narrow = |inputs: &Vec<u128>| inputs.iter().map(|&value| value as u32).collect();
                    return Some(Trials { scale: scale.clone(), choices: found.iter().map(narrow).collect() });
                }
            }
        }
        None
    }

    pub(super) fn pin(&self, condition: Id) -> Option<Pin> {
        /// As many as `width - 1` has.
        const MAX_LITERAL_NODES: usize = 3;
        let is_literal = |root: Id| {
            let nodes = self.dag.cone(&[root]);
            let is_fixed = |&id: &Id| matches!(self.role(id), None | Some(Role::WidthOf(_) | Role::IntMin));
            nodes.len() <= MAX_LITERAL_NODES && nodes.iter().all(is_fixed) && self.weight(root) < 1.0
        };
        if self.dag[condition].op != Op::Eq {
            return None;
        }
        let [a, b, _] = self.dag[condition].operands;
        let pins = [Pin { symbol: a, term: b }, Pin { symbol: b, term: a }];
        pins.into_iter().find(|pin| self.is_symbol(pin.symbol) && (self.is_symbol(pin.term) || is_literal(pin.term)))
    }

    /// What the guard pins down, the left side says instead.
    pub(super) fn absorb_pins(&mut self) {
        while let Some(pin) = self.conditions.iter().find_map(|&condition| self.pin(condition)) {
            self.substitute(&IdMap::from_iter([(pin.symbol, pin.term)]));
        }
    }

    /// The symbols that take more than two values, at some scale, among the `admitted` choices.
    fn free_symbols(&self, trials: &[Trials], admitted: &Choices) -> Vec<Id> {
        let mut free = Vec::new();
        let mut words = admitted.words.iter();
        for trial in trials {
            let mut choices: Vec<&Choice> = Vec::new();
            for (batch, lanes) in trial.choices.chunks(BATCH_SIZE).zip(words.by_ref()) {
                choices.extend((0..batch.len()).filter(|lane| lanes >> lane & 1 == 1).map(|lane| &batch[lane]));
            }
            for symbol in self.symbols() {
                let values: FxHashSet<u32> = choices.iter().map(|choice| choice[self.number(symbol)]).collect();
                if values.len() > 2 && !free.contains(&symbol) {
                    free.push(symbol);
                }
            }
        }
        free
    }

    fn weighed_predicates(&mut self, trials: &[Trials]) -> Vec<Predicate> {
        let ids = self.predicates(trials);
        let weights = GuardWeights::new(self);
        let weighed = |id: Id| Predicate { id, weight: weights.of(id), bounds_an_amount: weights.bounds_an_amount(id) };
        ids.into_iter().map(weighed).collect()
    }

    /// Adds a guard to the conditions. Counterexamples only make a guard longer or narrower, so this gives up once
    /// neither the best guard nor a shortest one is `wanted`.
    pub(super) fn learn_guard(
        &mut self,
        trials: &[Trials],
        wanted: impl Fn(&Sketch, &Learnt) -> bool,
    ) -> Option<Learnt> {
        let mut evidence = Evidence::new(self.weighed_predicates(trials));
        for trial in trials {
            let mut tester = Tester::new(self, &trial.scale)?;
            evidence.add(self, trial, |choice| tester.test(choice))?;
        }
        for _ in 0..MAX_ROUNDS {
            let learnt = |sketch: &Sketch, guard: &[usize]| Learnt {
                share: evidence.share(guard),
                weight: evidence.weight(guard),
                free_symbols: sketch.free_symbols(trials, &evidence.right_choices_under(guard)),
            };
            let is_wanted = |guard: &Vec<usize>| wanted(self, &learnt(self, guard));
            let best = evidence.best_guard()?;
            let guard = if is_wanted(&best) { best } else { evidence.shortest_guards().find(is_wanted)? };
            let ids = evidence.conditions(&guard);
            if let Some(wrong) = self.refutation(&ids, trials) {
                evidence.add(self, &wrong, |_| Verdict::Wrong)?;
                continue;
            }
            self.conditions.extend(ids);
            self.absorb_pins();
            return Some(learnt(self, &guard));
        }
        None
    }
}
