//! Expressing the right side's constants through the left side's.
//!
//! Each hole has options: small terms that had its value in the core. The best are those that make the sketch right for
//! the most choices of the symbols. They are found by changing one or two holes at a time.

use super::bench::{Bench, Choice, Machine, Verdict};
use super::sketch::Sketch;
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
    options: Vec<Id>,
    weights: Vec<f64>,
}

/// The trials at one scale.
struct Scorer<'a> {
    bench: Bench,
    choices: &'a [Choice],
    /// Each option's value on each choice.
    values: IdMap<Vec<u32>>,
    /// Whether each choice, with its holes filled, is right.
    verdicts: FxHashMap<Choice, bool>,
}

impl<'a> Scorer<'a> {
    fn new(sketch: &Sketch, options: &[Id], trials: &'a Trials, tried: usize) -> Option<Self> {
        let choices = &trials.choices[..trials.choices.len().min(tried)];
        let bench = Bench::new(sketch, &trials.scale)?;
        let mut machine = Machine::new(sketch, options, &trials.scale)?;
        let mut values: IdMap<Vec<u32>> = options.iter().map(|&option| (option, Vec::new())).collect();
        for batch in choices.chunks(BATCH_SIZE) {
            machine.run_on(batch);
            for (&option, column) in &mut values {
                column.extend(machine.value(option));
            }
        }
        Some(Scorer { bench, choices, values, verdicts: FxHashMap::default() })
    }

    fn count_right(&mut self, holes: &[Hole], picks: &[usize]) -> usize {
        let columns: Vec<&Vec<u32>> =
            holes.iter().zip(picks).map(|(hole, &pick)| &self.values[&hole.options[pick]]).collect();
        let mut filled = Choice::new();
        let mut count = 0;
        for (at, choice) in self.choices.iter().enumerate() {
            filled.clone_from(choice);
            for (hole, column) in holes.iter().zip(&columns) {
                filled[hole.number] = column[at];
            }
            if !self.verdicts.contains_key(&filled) {
                self.verdicts.insert(filled.clone(), self.bench.judge(&filled) == Verdict::Right);
            }
            count += usize::from(self.verdicts[&filled]);
        }
        count
    }
}

/// An option for each hole.
#[derive(Clone, Default)]
struct Filling {
    picks: Vec<usize>,
    /// How many choices it makes right.
    right: usize,
    weight: f64,
}

impl Filling {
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

struct Search<'a> {
    holes: &'a [Hole],
    scorers: Vec<Scorer<'a>>,
    /// The best so far, by each price of a word.
    general: Filling,
    short: Filling,
}

impl Search<'_> {
    fn offer(&mut self, picks: Vec<usize>) {
        let right = self.scorers.iter_mut().map(|scorer| scorer.count_right(self.holes, &picks)).sum();
        let weight = self.holes.iter().zip(&picks).map(|(hole, &pick)| hole.weights[pick]).sum();
        let filling = Filling { picks, right, weight };
        if filling.score(HIGH_PRICE_OF_A_WORD) > self.short.score(HIGH_PRICE_OF_A_WORD) {
            self.short = filling.clone();
        }
        if filling.score(LOW_PRICE_OF_A_WORD) > self.general.score(LOW_PRICE_OF_A_WORD) {
            self.general = filling;
        }
    }

    /// Two constants often have to change together, so their lightest options are tried in pairs.
    fn improve_pairs(&mut self) {
        let few = if self.holes.len() == 2 { 12 } else { 6 };
        for second in 0..self.holes.len() {
            for first in 0..second {
                for first_pick in 0..few.min(self.holes[first].options.len()) {
                    for second_pick in 0..few.min(self.holes[second].options.len()) {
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
            for pick in 0..hole.options.len() {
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
        let mut options = self.terms_for(&atoms, value, trials);
        for term in self.exponent_terms_for(input, &atoms, trials) {
            if !options.contains(&term) {
                options.push(term);
            }
        }
        if width.signed(value).unsigned_abs() <= MAX_PLAIN_NUMBER {
            options.push(self.dag.constant(width, value));
        }
        let weights = options.iter().map(|&option| self.weight(option)).collect();
        if options.is_empty() { None } else { Some(Hole { input, number, options, weights }) }
    }

    /// The most general filling and, if it is another, the best short one. Which makes the better rule depends on their
    /// guards.
    pub(super) fn fill_holes(&mut self, trials: &[Trials]) -> Option<Vec<Filled>> {
        let holes: Vec<Hole> = self.holes().into_iter().map(|input| self.hole(input, trials)).collect::<Option<_>>()?;
        let options: Vec<Id> = holes.iter().flat_map(|hole| hole.options.iter().copied()).collect();
        let mut scorers = Vec::new();
        for (at, trial) in trials.iter().enumerate() {
            scorers.extend(Scorer::new(self, &options, trial, if at == 0 { FIRST_TRIED } else { LATER_TRIED }));
        }
        let weight = holes.iter().map(|hole| hole.weights[0]).sum();
        let lightest = Filling { picks: vec![0; holes.len()], right: 0, weight };
        let mut search = Search { holes: &holes, scorers, general: lightest.clone(), short: lightest };
        search.improve_pairs();
        search.improve_each();
        if holes.len() > 1 {
            search.improve_each();
        }
        let most = search.general.right.max(1) as f64;
        let mut fillings = vec![search.short, search.general];
        fillings.dedup_by(|a, b| a.picks == b.picks);
        let fill = |filling: Filling| {
            let terms = holes.iter().zip(filling.picks).map(|(hole, pick)| (hole.input, hole.options[pick])).collect();
            let mut sketch = self.clone();
            sketch.substitute(&terms);
            Filled { sketch, weight: filling.weight, reach: filling.right.max(1) as f64 / most }
        };
        Some(fillings.into_iter().map(fill).collect())
    }
}
