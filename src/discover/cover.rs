//! Choosing a guard as a set cover: a few predicates that shut out every wrong choice of constants, and as few right
//! ones as they can. Greedy covers from several starts are improved by local search, and the best is taken.

use super::runner::Runner;
use super::sketch::Sketch;
use super::tester::Verdict;
use super::trials::Trials;
use crate::ir::{BATCH_SIZE, Id};
use rustc_hash::FxHashMap;
use std::ops::Range;

const MAX_PREDICATES: usize = 6;
/// A guard with one more word is better only if the shorter one admits less than this share of what it does.
const WORTH_OF_A_WORD: f64 = 0.8;

/// A set of choices, as a bit set with a word for each batch. Counts are floats, since they only go into ratios.
#[derive(Clone, Default)]
pub(super) struct Choices {
    pub words: Vec<u64>,
}

impl Choices {
    fn is_empty(&self) -> bool {
        self.words.iter().all(|&word| word == 0)
    }

    fn count(&self) -> f64 {
        self.count_within(&(0..self.words.len()))
    }

    fn count_within(&self, words: &Range<usize>) -> f64 {
        self.words[words.clone()].iter().map(|word| word.count_ones()).sum::<u32>().into()
    }

    /// The words that hold some choice, with their places.
    fn batches(&self) -> impl DoubleEndedIterator<Item = (usize, u64)> {
        self.words.iter().copied().enumerate().filter(|&(_, word)| word != 0)
    }
}

pub(super) struct Predicate {
    pub id: Id,
    /// 0 if it pins a symbol down.
    pub weight: f64,
    pub bounds_an_amount: bool,
}

/// Predicates, by their places in [`Evidence::predicates`].
type Guard = Vec<usize>;

/// The choices that have been tried, and which predicates hold on each.
#[derive(Default)]
pub(super) struct Evidence {
    /// The lightest first.
    predicates: Vec<Predicate>,
    /// For each batch and each predicate, the choices on which it holds. Every search goes over all predicates, and few batches.
    holds: Vec<Vec<u64>>,
    right: Choices,
    wrong: Choices,
    /// The words of each scale that has right choices, and how many those are.
    scales: Vec<(Range<usize>, f64)>,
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

impl Evidence {
    pub fn new(mut predicates: Vec<Predicate>) -> Evidence {
        predicates.sort_by(|a, b| a.weight.total_cmp(&b.weight));
        Evidence { predicates, ..Evidence::default() }
    }

    pub fn conditions(&self, guard: &[usize]) -> Vec<Id> {
        guard.iter().map(|&at| self.predicates[at].id).collect()
    }

    pub fn right_choices_under(&self, guard: &[usize]) -> Choices {
        self.admitted(&self.right, guard)
    }

    /// `None` if some predicate does not exist at the trials' scale.
    pub fn add(&mut self, sketch: &Sketch, trials: &Trials, mut test: impl FnMut(&[u32]) -> Verdict) -> Option<()> {
        let ids: Vec<Id> = self.predicates.iter().map(|predicate| predicate.id).collect();
        let mut runner = Runner::new(sketch, &ids, &trials.scale)?;
        let start = self.right.words.len();
        for batch in trials.choices.chunks(BATCH_SIZE) {
            let mut right = 0;
            let mut wrong = 0;
            for (lane, choice) in batch.iter().enumerate() {
                match test(choice) {
                    Verdict::Right => right |= 1 << lane,
                    Verdict::Wrong => wrong |= 1 << lane,
                    Verdict::Degenerate => {}
                }
            }
            self.right.words.push(right);
            self.wrong.words.push(wrong);
            runner.run_on(batch);
            self.holds.push(ids.iter().map(|&id| runner.holds(id)).collect());
        }
        let words = start..self.right.words.len();
        let count = self.right.count_within(&words);
        if count > 0.0 {
            self.scales.push((words, count));
        }
        Some(())
    }

    fn admitted(&self, choices: &Choices, guard: &[usize]) -> Choices {
        let admit = |(&word, holds): (&u64, &Vec<u64>)| guard.iter().fold(word, |word, &at| word & holds[at]);
        Choices { words: choices.words.iter().zip(&self.holds).map(admit).collect() }
    }

    /// For each predicate, on how many of the choices it holds.
    fn counts(&self, choices: &Choices) -> Vec<u32> {
        let mut counts = vec![0; self.predicates.len()];
        for (batch, word) in choices.batches() {
            for (count, holds) in counts.iter_mut().zip(&self.holds[batch]) {
                *count += (word & holds).count_ones();
            }
        }
        counts
    }

    /// The share of the right choices that a guard admits: a geometric mean, so that every scale has its say.
    pub fn share(&self, guard: &[usize]) -> f64 {
        /// Keeps one scale with nothing admitted from making the mean zero.
        const SMOOTHING: f64 = 0.25;
        let admitted = self.admitted(&self.right, guard);
        let of_scale = |(words, count): &(_, f64)| (admitted.count_within(words) + SMOOTHING) / (count + SMOOTHING);
        let product: f64 = self.scales.iter().map(of_scale).product();
        product.powf(1.0 / self.scales.len().max(1) as f64)
    }

    pub fn weight(&self, guard: &[usize]) -> f64 {
        guard.iter().map(|&at| self.predicates[at].weight).sum()
    }

    fn worth(&self, guard: &[usize]) -> f64 {
        self.share(guard) * WORTH_OF_A_WORD.powf(self.weight(guard))
    }

    /// The predicate that does most to shut out `wrong` and keep `right`, for its weight.
    fn most_useful(&self, right: &Choices, wrong: &Choices, strategy: Strategy) -> Option<usize> {
        /// Added to each count, so that no ratio is zero or infinite.
        const SMOOTHING: f64 = 0.5;
        const PRICE_OF_A_WORD: f64 = 0.2;
        let all_right = right.count();
        let all_wrong = wrong.count();
        let (rights, wrongs) = (self.counts(right), self.counts(wrong));
        let mut best = None;
        let mut best_gain = 0.0;
        for (at, predicate) in self.predicates.iter().enumerate() {
            let still_wrong = f64::from(wrongs[at]);
            if still_wrong == all_wrong || predicate.weight > strategy.max_weight {
                continue;
            }
            let kept = (f64::from(rights[at]) + SMOOTHING) / (all_right + SMOOTHING);
            let excluded = ((all_wrong + SMOOTHING) / (still_wrong + SMOOTHING)).ln();
            let gain = kept.powi(strategy.caution) * excluded / (1.0 + PRICE_OF_A_WORD * predicate.weight);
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
            if wrong.is_empty() {
                return Some(guard);
            }
            guard.push(self.most_useful(&self.admitted(&self.right, &guard), &wrong, strategy)?);
        }
        None
    }

    /// The best guard that has all of `rest` and at most one more predicate, if any admits no wrong choice.
    fn completed(&self, rest: Guard) -> Option<Guard> {
        let wrong = self.admitted(&self.wrong, &rest);
        if wrong.is_empty() {
            return Some(rest);
        }
        let mut sufficient: Vec<usize> = (0..self.predicates.len()).collect();
        // The last batches are the prover's counterexamples, which the fewest predicates shut out.
        for (batch, word) in wrong.batches().rev() {
            sufficient.retain(|&at| self.holds[batch][at] & word == 0);
        }
        let ceiling = self.worth(&rest);
        let (mut best, mut best_worth) = (None, f64::NEG_INFINITY);
        for at in sufficient {
            // One more predicate admits no more, and those after this one weigh no less.
            if ceiling * WORTH_OF_A_WORD.powf(self.predicates[at].weight) <= best_worth {
                break;
            }
            let guard = [&rest[..], &[at]].concat();
            let worth = self.worth(&guard);
            if worth > best_worth {
                (best, best_worth) = (Some(guard), worth);
            }
        }
        best
    }

    /// The first of those that are worth most.
    fn best(&self, guards: impl IntoIterator<Item = Guard>) -> Option<Guard> {
        let mut best = None;
        let mut best_worth = f64::NEG_INFINITY;
        for guard in guards {
            let worth = self.worth(&guard);
            if worth > best_worth {
                best = Some(guard);
                best_worth = worth;
            }
        }
        best
    }

    /// Whether a guard is worth more than another, or as much with fewer predicates.
    fn is_better(&self, new: &[usize], old: &[usize]) -> bool {
        self.worth(new) > self.worth(old) || (self.worth(new) == self.worth(old) && new.len() < old.len())
    }

    /// Drops predicates that the others make needless, and trades one or two for a better one, while that helps.
    ///
    /// `completions` keeps what [`Evidence::completed`] has given.
    fn improved(&self, mut guard: Guard, completions: &mut FxHashMap<Guard, Option<Guard>>) -> Guard {
        loop {
            let mut neighbours = Vec::new();
            for (at, &first) in guard.iter().enumerate() {
                for &second in &guard[at..] {
                    let rest = guard.iter().copied().filter(|&other| other != first && other != second).collect();
                    let completed = completions.entry(rest).or_insert_with_key(|rest| self.completed(rest.clone()));
                    neighbours.extend(completed.clone());
                }
            }
            match self.best(neighbours) {
                Some(neighbour) if self.is_better(&neighbour, &guard) => guard = neighbour,
                _ => return guard,
            }
        }
    }

    /// The guards that covers start from: none, the bounds on amounts, and those with the likely pins.
    fn starts(&self) -> Vec<Guard> {
        /// A symbol that is nearly always one thing is better named as that than described.
        const NEARLY_ALWAYS: f64 = 0.7;
        let (all_right, rights) = (self.right.count(), self.counts(&self.right));
        let mut pins = Vec::new();
        let mut bounds = Vec::new();
        for (at, predicate) in self.predicates.iter().enumerate() {
            if predicate.weight == 0.0 && f64::from(rights[at]) >= NEARLY_ALWAYS * all_right {
                pins.push(at);
            }
            if predicate.bounds_an_amount {
                bounds.push(at);
            }
        }
        let mut starts = vec![Vec::new(), bounds.clone(), [pins, bounds].concat()];
        starts.dedup();
        starts
    }

    /// The guards that admit no wrong choice and say just one thing, besides bounds on amounts and pins.
    pub fn shortest_guards(&self) -> impl Iterator<Item = Guard> {
        self.starts().into_iter().filter_map(|start| self.completed(start))
    }

    /// The best guard that was found to admit no wrong choice.
    pub fn best_guard(&self) -> Option<Guard> {
        let mut covers: Vec<Guard> = self.completed(Vec::new()).into_iter().collect();
        for start in self.starts() {
            covers.extend(STRATEGIES.into_iter().filter_map(|strategy| self.cover(start.clone(), strategy)));
        }
        for cover in &mut covers {
            cover.sort_unstable();
        }
        covers.sort_unstable();
        covers.dedup();
        let mut completions = FxHashMap::default();
        let improved = covers.into_iter().map(|cover| self.improved(cover, &mut completions));
        self.best(improved.filter(|guard| guard.len() <= MAX_PREDICATES))
    }
}
