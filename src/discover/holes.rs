//! Expressing the right side's constants through the left side's.
//!
//! Each hole has candidates: small terms that had its value in the core. The best are those that make the sketch right for
//! the most choices of the symbols. They are found by changing one or two holes at a time.

use super::runner::{Choice, Runner};
use super::sketch::Sketch;
use super::tester::{Tester, Verdict};
use super::trials::Trials;
use crate::ir::{BATCH_SIZE, Id, IdMap};
use rustc_hash::FxHashMap;

/// How many choices are tried at the smallest scale, and at each other.
const FIRST_TRIED: usize = 9 * BATCH_SIZE;
const LATER_TRIED: usize = 3 * BATCH_SIZE;
/// A number up to this size may be right as it is, at any width.
const MAX_PLAIN_NUMBER: u128 = 8;
/// A term must make this many times as many choices right, for each word that it is heavier.
const LOW_PRICE_OF_A_WORD: f64 = 1.15;
const HIGH_PRICE_OF_A_WORD: f64 = 2.5;

struct Hole {
    input: Id,
    number: usize,
    candidates: Vec<Candidate>,
    /// The place of the lightest candidate that works on the places of bits.
    by_exponents: Option<usize>,
}

/// A term that may fill a hole.
struct Candidate {
    term: Id,
    weight: f64,
}

/// The trials at one scale.
struct Scorer<'a> {
    tester: Tester,
    choices: &'a [Choice],
    /// Each candidate's value on each choice.
    values: IdMap<Vec<u32>>,
    /// Whether each choice, with its holes filled, is right.
    verdicts: FxHashMap<Choice, bool>,
}

impl<'a> Scorer<'a> {
    fn new(sketch: &Sketch, terms: &[Id], trials: &'a Trials, tried: usize) -> Option<Self> {
        let choices = &trials.choices[..trials.choices.len().min(tried)];
        let tester = Tester::new(sketch, &trials.scale)?;
        let mut runner = Runner::new(sketch, terms, &trials.scale)?;
        let mut values: IdMap<Vec<u32>> = terms.iter().map(|&term| (term, Vec::new())).collect();
        for batch in choices.chunks(BATCH_SIZE) {
            runner.run_on(batch);
            for (&term, column) in &mut values {
                column.extend(runner.value(term));
            }
        }
        Some(Scorer { tester, choices, values, verdicts: FxHashMap::default() })
    }

    fn count_right(&mut self, holes: &[Hole], picks: &[usize]) -> usize {
        let columns: Vec<&Vec<u32>> =
            holes.iter().zip(picks).map(|(hole, &pick)| &self.values[&hole.candidates[pick].term]).collect();
        let mut filled = Choice::new();
        let mut count = 0;
        for (at, choice) in self.choices.iter().enumerate() {
            filled.clone_from(choice);
            for (hole, column) in holes.iter().zip(&columns) {
                filled[hole.number] = column[at];
            }
            if !self.verdicts.contains_key(&filled) {
                self.verdicts.insert(filled.clone(), self.tester.test(&filled) == Verdict::Right);
            }
            count += usize::from(self.verdicts[&filled]);
        }
        count
    }
}

/// A candidate for each hole.
#[derive(Clone)]
struct Filling {
    /// Places in [`Hole::candidates`].
    picks: Vec<usize>,
    /// How many choices it makes right.
    right: usize,
    weight: f64,
}

impl Filling {
    fn new(holes: &[Hole], scorers: &mut [Scorer], picks: Vec<usize>) -> Filling {
        let right = scorers.iter_mut().map(|scorer| scorer.count_right(holes, &picks)).sum();
        let weight = holes.iter().zip(&picks).map(|(hole, &pick)| hole.candidates[pick].weight).sum();
        Filling { picks, right, weight }
    }

    fn score(&self, price_of_a_word: f64) -> f64 {
        self.right as f64 / price_of_a_word.powf(self.weight)
    }
}

/// A sketch with no holes left.
pub(super) struct Filled {
    pub sketch: Sketch,
    pub weight: f64,
    /// How many choices it is right for, as a share of the most that any filling was.
    pub reach: f64,
}

/// The ways to fill a sketch's holes that are worth a guard.
pub(super) struct Fillings {
    /// The best short one and the most general, if they differ. Which makes the better rule depends on their guards.
    pub best: Vec<Filled>,
    /// The lightest, and the one that works on the places of bits, if they are others. The best may be right more often
    /// only by luck, in ways that no guard can say.
    pub fallbacks: Vec<Filled>,
}

struct Search<'a> {
    holes: &'a [Hole],
    scorers: Vec<Scorer<'a>>,
    /// The best so far at the low price of a word.
    general: Filling,
    /// And at the high price.
    short: Filling,
    /// The first candidate for each hole.
    lightest: Filling,
}

impl<'a> Search<'a> {
    fn run(holes: &'a [Hole], mut scorers: Vec<Scorer<'a>>) -> Self {
        let lightest = Filling::new(holes, &mut scorers, vec![0; holes.len()]);
        let mut search = Search { holes, scorers, general: lightest.clone(), short: lightest.clone(), lightest };
        search.improve_pairs();
        search.improve_each();
        // A change to a later hole may have made room for a better pick in an earlier one.
        if holes.len() > 1 {
            search.improve_each();
        }
        search
    }

    fn offer(&mut self, picks: Vec<usize>) {
        let filling = Filling::new(self.holes, &mut self.scorers, picks);
        if filling.score(HIGH_PRICE_OF_A_WORD) > self.short.score(HIGH_PRICE_OF_A_WORD) {
            self.short = filling.clone();
        }
        if filling.score(LOW_PRICE_OF_A_WORD) > self.general.score(LOW_PRICE_OF_A_WORD) {
            self.general = filling;
        }
    }

    /// Two constants often have to change together, so their lightest candidates are tried in pairs.
    fn improve_pairs(&mut self) {
        let few = if self.holes.len() == 2 { 12 } else { 6 };
        for second in 0..self.holes.len() {
            for first in 0..second {
                for first_pick in 0..few.min(self.holes[first].candidates.len()) {
                    for second_pick in 0..few.min(self.holes[second].candidates.len()) {
                        let mut picks = self.general.picks.clone();
                        picks[first] = first_pick;
                        picks[second] = second_pick;
                        self.offer(picks);
                    }
                }
            }
        }
    }

    fn improve_each(&mut self) {
        for (at, hole) in self.holes.iter().enumerate() {
            for pick in 0..hole.candidates.len() {
                let mut picks = self.general.picks.clone();
                picks[at] = pick;
                self.offer(picks);
            }
        }
    }
}

impl Sketch {
    /// `None` if no term has the hole's value.
    fn hole(&mut self, input: Id, trials: &[Trials]) -> Option<Hole> {
        let number = self.number(input);
        let width = self.dag[input].width;
        let value = self.original(input);
        let atoms = self.atoms(width);
        let mut terms = self.terms_for(&atoms, value, trials);
        let exponent_terms = self.exponent_terms_for(input, &atoms, trials);
        for &term in &exponent_terms {
            if !terms.contains(&term) {
                terms.push(term);
            }
        }
        let by_exponents = terms.iter().position(|term| exponent_terms.first() == Some(term));
        if width.signed(value).unsigned_abs() <= MAX_PLAIN_NUMBER {
            terms.push(self.dag.constant(width, value));
        }
        if terms.is_empty() {
            return None;
        }
        let candidates =
            terms.into_iter().map(|term| Candidate { term, weight: self.weight_in_a_hole(term) }).collect();
        Some(Hole { input, number, candidates, by_exponents })
    }

    /// `None` if some hole has no candidate.
    pub(super) fn fill_holes(&mut self, trials: &[Trials]) -> Option<Fillings> {
        let holes: Vec<Hole> = self.holes().into_iter().map(|input| self.hole(input, trials)).collect::<Option<_>>()?;
        let terms: Vec<Id> =
            holes.iter().flat_map(|hole| hole.candidates.iter().map(|candidate| candidate.term)).collect();
        let mut scorers = Vec::new();
        for (at, trial) in trials.iter().enumerate() {
            scorers.extend(Scorer::new(self, &terms, trial, if at == 0 { FIRST_TRIED } else { LATER_TRIED }));
        }
        let by_exponents = holes.iter().map(|hole| hole.by_exponents.unwrap_or(0)).collect();
        let by_exponents = Filling::new(&holes, &mut scorers, by_exponents);
        let search = Search::run(&holes, scorers);
        let most = search.general.right.max(1) as f64;
        let mut fillings = vec![search.short, search.general];
        fillings.dedup_by(|a, b| a.picks == b.picks);
        let mut fallbacks = vec![search.lightest, by_exponents];
        fallbacks.dedup_by(|a, b| a.picks == b.picks);
        fallbacks.retain(|fallback| fillings.iter().all(|filling| filling.picks != fallback.picks));
        let fill = |filling: Filling| {
            let terms =
                holes.iter().zip(filling.picks).map(|(hole, pick)| (hole.input, hole.candidates[pick].term)).collect();
            let mut sketch = self.clone();
            sketch.substitute(&terms);
            Filled { sketch, weight: filling.weight, reach: filling.right.max(1) as f64 / most }
        };
        let best = fillings.into_iter().map(fill).collect();
        Some(Fillings { best, fallbacks: fallbacks.into_iter().map(fill).collect() })
    }
}
