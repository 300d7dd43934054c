//! Learning a guard: a few predicates, all true of the original constants, that shut out every choice on which the
//! sketch is wrong and as few as possible on which it is right. The prover supplies the wrong choices that trials miss.

use super::bench::{Bench, Choice, Machine, Verdict};
use super::sketch::{Role, Sketch};
use super::trials::Trials;
use super::weight::GuardWeights;
use crate::ir::{BATCH_SIZE, Id, IdMap, Op};
use crate::prove::{Answer, Budget, Claim, Prover};
use rustc_hash::FxHashSet;
use std::ops::Range;

const MAX_PREDICATES: usize = 6;
/// How many times the prover may refute a guard.
const MAX_ROUNDS: usize = 12;
/// A guard with one more word is better only if the shorter one admits less than this share of what it does.
const WORTH_OF_A_WORD: f64 = 0.8;

/// A set of choices, a batch to a word.
#[derive(Clone, Default)]
struct Choices(Vec<u64>);

impl Choices {
    fn count(&self) -> f64 {
        self.count_in(self)
    }

    fn count_in(&self, other: &Choices) -> f64 {
        self.0.iter().zip(&other.0).map(|(a, b)| (a & b).count_ones()).sum::<u32>().into()
    }

    fn count_within(&self, words: &Range<usize>) -> f64 {
        self.0[words.clone()].iter().map(|word| word.count_ones()).sum::<u32>().into()
    }

    fn meets(&self, other: &Choices) -> bool {
        self.0.iter().zip(&other.0).any(|(a, b)| a & b != 0)
    }
}

struct Predicate {
    id: Id,
    /// 0 if it pins a symbol down, since the left side can then say it.
    weight: f64,
    /// Whether it says that a shift is in range, as it is in any real code.
    bounds_an_amount: bool,
    holds: Choices,
}

/// Predicates, by their places in [`Evidence::predicates`].
type Guard = Vec<usize>;

#[derive(Default)]
struct Evidence {
    predicates: Vec<Predicate>,
    right: Choices,
    wrong: Choices,
    /// The words of each scale that has right choices.
    scales: Vec<Range<usize>>,
}

/// How a greedy cover picks its next predicate.
#[derive(Clone, Copy)]
struct Strategy {
    /// The higher this is, the more a lost right choice counts against an excluded wrong one.
    caution: i32,
    max_weight: f64,
}

/// The last finds a few plain conditions where one clever one would shut out as much.
const STRATEGIES: [Strategy; 4] = [
    Strategy { caution: 1, max_weight: f64::INFINITY },
    Strategy { caution: 3, max_weight: f64::INFINITY },
    Strategy { caution: 12, max_weight: f64::INFINITY },
    Strategy { caution: 3, max_weight: 2.0 },
];

/// What a learnt guard is like.
pub(super) struct Learnt {
    /// Of the right choices, those that it admits.
    pub share: f64,
    pub weight: f64,
    /// The symbols that it leaves a real choice of values.
    pub free_symbols: Vec<Id>,
}

impl Evidence {
    fn add(&mut self, sketch: &Sketch, trials: &Trials, mut judge: impl FnMut(&[u32]) -> Verdict) -> Option<()> {
        let ids: Vec<Id> = self.predicates.iter().map(|predicate| predicate.id).collect();
        let mut machine = Machine::new(sketch, &ids, &trials.scale)?;
        let start = self.right.0.len();
        for batch in trials.choices.chunks(BATCH_SIZE) {
            let mut right = 0;
            let mut wrong = 0;
            for (lane, choice) in batch.iter().enumerate() {
                match judge(choice) {
                    Verdict::Right => right |= 1 << lane,
                    Verdict::Wrong => wrong |= 1 << lane,
                    Verdict::Idle => {}
                }
            }
            self.right.0.push(right);
            self.wrong.0.push(wrong);
            machine.run_on(batch);
            for predicate in &mut self.predicates {
                predicate.holds.0.push(machine.holds(predicate.id));
            }
        }
        let words = start..self.right.0.len();
        if self.right.count_within(&words) > 0.0 {
            self.scales.push(words);
        }
        Some(())
    }

    fn admitted(&self, choices: &Choices, guard: &[usize]) -> Choices {
        let mut admitted = choices.clone();
        for &at in guard {
            for (word, holds) in admitted.0.iter_mut().zip(&self.predicates[at].holds.0) {
                *word &= holds;
            }
        }
        admitted
    }

    /// The share of the right choices that a guard admits: a geometric mean, so that every scale has its say.
    fn share(&self, guard: &[usize]) -> f64 {
        /// Keeps one scale with nothing admitted from making the mean zero.
        const SMOOTHING: f64 = 0.25;
        let admitted = self.admitted(&self.right, guard);
        let of_scale =
            |words| (admitted.count_within(words) + SMOOTHING) / (self.right.count_within(words) + SMOOTHING);
        let product: f64 = self.scales.iter().map(of_scale).product();
        product.powf(1.0 / self.scales.len().max(1) as f64)
    }

    fn weight(&self, guard: &[usize]) -> f64 {
        guard.iter().map(|&at| self.predicates[at].weight).sum()
    }

    fn worth(&self, guard: &[usize]) -> f64 {
        self.share(guard) * WORTH_OF_A_WORD.powf(self.weight(guard))
    }

    /// The predicate that does most to shut out `wrong` and keep `right`, for its weight.
    fn most_useful(&self, right: &Choices, wrong: &Choices, strategy: Strategy) -> Option<usize> {
        let all_right = right.count();
        let all_wrong = wrong.count();
        let mut best = None;
        let mut best_gain = 0.0;
        for (at, predicate) in self.predicates.iter().enumerate() {
            let still_wrong = wrong.count_in(&predicate.holds);
            if still_wrong == all_wrong || predicate.weight > strategy.max_weight {
                continue;
            }
            let kept = (right.count_in(&predicate.holds) + 0.5) / (all_right + 0.5);
            let excluded = ((all_wrong + 0.5) / (still_wrong + 0.5)).ln();
            let gain = kept.powi(strategy.caution) * excluded / (1.0 + 0.2 * predicate.weight);
            if gain > best_gain {
                best = Some(at);
                best_gain = gain;
            }
        }
        best
    }

    /// Adds predicates greedily until no wrong choice is left.
    fn cover(&self, mut guard: Guard, strategy: Strategy) -> Option<Guard> {
        while guard.len() <= 2 * MAX_PREDICATES {
            let wrong = self.admitted(&self.wrong, &guard);
            if wrong.count() == 0.0 {
                return Some(guard);
            }
            guard.push(self.most_useful(&self.admitted(&self.right, &guard), &wrong, strategy)?);
        }
        None
    }

    /// The best guard that has all of `rest` and at most one more predicate, if any admits no wrong choice.
    fn completed(&self, rest: Guard) -> Option<Guard> {
        let wrong = self.admitted(&self.wrong, &rest);
        if wrong.count() == 0.0 {
            return Some(rest);
        }
        let sufficient = (0..self.predicates.len()).filter(|&at| !wrong.meets(&self.predicates[at].holds));
        self.best(sufficient.map(|at| [&rest[..], &[at]].concat()))
    }

    /// The first of those that are worth most.
    fn best(&self, guards: impl IntoIterator<Item = Guard>) -> Option<Guard> {
        let priced = guards.into_iter().map(|guard| (self.worth(&guard), guard));
        priced.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, guard)| guard)
    }

    /// Drops predicates that the others make needless, and trades one or two for a better one, while that helps.
    fn polished(&self, mut guard: Guard) -> Guard {
        loop {
            let mut neighbours = Vec::new();
            for (at, &first) in guard.iter().enumerate() {
                for &second in &guard[at..] {
                    let rest = guard.iter().copied().filter(|&other| other != first && other != second).collect();
                    neighbours.extend(self.completed(rest));
                }
            }
            match self.best(neighbours) {
                Some(better) if self.worth(&better) > self.worth(&guard) => guard = better,
                Some(shorter) if self.worth(&shorter) == self.worth(&guard) && shorter.len() < guard.len() => {
                    guard = shorter;
                }
                _ => return guard,
            }
        }
    }

    fn weakest(&self) -> Option<Guard> {
        // A symbol that is nearly always one thing is better named as that than described.
        const NEARLY_ALWAYS: f64 = 0.7;
        let all_right = self.right.count();
        let those = |is_wanted: &dyn Fn(&Predicate) -> bool| -> Guard {
            (0..self.predicates.len()).filter(|&at| is_wanted(&self.predicates[at])).collect()
        };
        let pins = those(&|pin| pin.weight == 0.0 && self.right.count_in(&pin.holds) >= NEARLY_ALWAYS * all_right);
        let bounds = those(&|predicate| predicate.bounds_an_amount);
        let mut starts = vec![Vec::new(), bounds.clone(), [pins, bounds].concat()];
        starts.dedup();
        let mut covers: Vec<Guard> = self.completed(Vec::new()).into_iter().collect();
        for start in starts {
            covers.extend(STRATEGIES.into_iter().filter_map(|strategy| self.cover(start.clone(), strategy)));
        }
        for cover in &mut covers {
            cover.sort_unstable();
        }
        covers.sort_unstable();
        covers.dedup();
        let polished = covers.into_iter().map(|cover| self.polished(cover));
        self.best(polished.filter(|guard| guard.len() <= MAX_PREDICATES))
    }
}

/// A symbol, and the other symbol or the literal that a condition says it is.
pub(super) struct Pin {
    symbol: Id,
    term: Id,
}

impl Sketch {
    /// Choices at some scale that the guard admits and on which the sketch is wrong.
    fn refutation(&self, guard: &[Id], trials: &[Trials]) -> Option<Trials> {
        for Trials { scale, .. } in trials {
            let Some(scaled) = self.scaled(&[&self.roots()[..], guard].concat(), scale) else { continue };
            let assumed: Vec<Id> = self.conditions.iter().chain(guard).map(|id| scaled.ids[id]).collect();
            let claim = Claim::new(&scaled.dag, &scaled.widths, &assumed, scaled.ids[&self.lhs], scaled.ids[&self.rhs]);
            match Prover::default().decide(&claim, Budget::QUICK) {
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
        let mut words = admitted.0.iter();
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

    /// Adds a guard to the conditions.
    pub(super) fn learn_guard(&mut self, trials: &[Trials]) -> Option<Learnt> {
        let ids = self.predicates(trials);
        let weights = GuardWeights::new(self);
        let weighed = |id: Id| Predicate {
            id,
            weight: weights.of(id),
            bounds_an_amount: weights.bounds_an_amount(id),
            holds: Choices::default(),
        };
        let predicates = ids.into_iter().map(weighed).collect();
        let mut evidence = Evidence { predicates, ..Evidence::default() };
        for trial in trials {
            let mut bench = Bench::new(self, &trial.scale)?;
            evidence.add(self, trial, |choice| bench.judge(choice))?;
        }
        for _ in 0..MAX_ROUNDS {
            let guard = evidence.weakest()?;
            let ids: Vec<Id> = guard.iter().map(|&at| evidence.predicates[at].id).collect();
            if let Some(wrong) = self.refutation(&ids, trials) {
                evidence.add(self, &wrong, |_| Verdict::Wrong)?;
                continue;
            }
            self.conditions.extend(ids);
            self.absorb_pins();
            let free_symbols = self.free_symbols(trials, &evidence.admitted(&evidence.right, &guard));
            return Some(Learnt { share: evidence.share(&guard), weight: evidence.weight(&guard), free_symbols });
        }
        None
    }
}
