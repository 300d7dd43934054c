//! Deciding a claim by running it: on samples, which can only refute, or on every input.

use crate::engine::tactics::goal::Goal;
use crate::ir::random::Sampler;
use crate::ir::{BATCH_SIZE, Evaluator, Id, IdMap, Lane, Op, Width, with_lane};
use crate::prove::Answer;

/// Sampling stops once it has this many counterexamples.
const ENOUGH_COUNTEREXAMPLES: usize = 6;
/// The most input bits whose every setting is tried, whatever the budget.
const MAX_INPUT_BITS: u32 = 32;
/// A division takes about as long as this many other operations.
const DIVISION_EFFORT: u64 = 8;

/// The values of each node of a claim, on samples that meet its assumptions.
pub(in crate::engine::tactics) struct Samples {
    pub count: usize,
    pub values: IdMap<Vec<u128>>,
}

/// Where an input gets its value when every input is tried.
#[derive(Clone, Copy)]
enum InputSource {
    /// It is not used, or is a truth value that an assumption settles.
    Fixed(u128),
    /// A field of the one counter that runs through all settings.
    Counter { offset: u32 },
}

/// A run through every input.
struct Enumeration {
    sources: Vec<InputSource>,
    batches: u64,
    operations: u64,
}

impl Goal {
    fn widest(&self) -> Width {
        self.cone().into_iter().map(|id| self.dag[id].width).max().expect("a claim has terms")
    }

    fn sampler(&self) -> Sampler {
        Sampler::new(&self.dag, self.widths.clone())
    }

    /// Runs one batch, and returns the inputs of a lane that refutes the claim. `input` gives an input's value, by its
    /// number and the lane.
    fn run_batch<L: Lane>(
        &self,
        evaluator: &mut Evaluator<L>,
        input: impl Fn(usize, usize) -> u128,
    ) -> Option<Vec<u128>> {
        evaluator.run_lanes(&input);
        let wrong = evaluator.lanes_where(&self.assumed) & evaluator.lanes_that_differ(self.left, self.right);
        if wrong == 0 {
            return None;
        }
        let lane = wrong.trailing_zeros() as usize;
        Some((0..self.widths.len()).map(|number| input(number, lane)).collect())
    }

    /// A few inputs on which the claim fails. Each count of batches has samples of its own.
    pub(in crate::engine::tactics) fn refute_by_samples(&self, batches: usize) -> Option<Vec<Vec<u128>>> {
        if batches == 0 {
            return None;
        }
        let found = with_lane!(self.widest(), L => self.failing_samples::<L>(batches));
        if found.is_empty() { None } else { Some(found) }
    }

    fn failing_samples<L: Lane>(&self, batches: usize) -> Vec<Vec<u128>> {
        let mut sampler = self.sampler().reseeded(batches as u64);
        let mut evaluator = Evaluator::<L>::new(&self.dag, &self.roots());
        let mut found = Vec::new();
        for _ in 0..batches {
            let samples: [Vec<u128>; BATCH_SIZE] = std::array::from_fn(|_| sampler.draw());
            found.extend(self.run_batch(&mut evaluator, |input, lane| samples[lane][input]));
            if found.len() == ENOUGH_COUNTEREXAMPLES {
                break;
            }
        }
        found
    }

    /// The values of `nodes`, which must be in the claim's cone.
    pub(in crate::engine::tactics) fn samples(&self, nodes: &[Id], batches: usize) -> Samples {
        let mut sampler = self.sampler();
        let mut evaluator = Evaluator::<u128>::new(&self.dag, &self.roots());
        let mut found = Samples { count: 0, values: nodes.iter().map(|&id| (id, Vec::new())).collect() };
        for _ in 0..batches {
            let samples: [Vec<u128>; BATCH_SIZE] = std::array::from_fn(|_| sampler.draw());
            evaluator.run_lanes(|input, lane| samples[lane][input]);
            let assumed = evaluator.lanes_where(&self.assumed);
            let lanes: Vec<usize> = (0..BATCH_SIZE).filter(|lane| assumed >> lane & 1 == 1).collect();
            found.count += lanes.len();
            for (&id, values) in &mut found.values {
                let batch = evaluator.value(id);
                values.extend(lanes.iter().map(|&lane| batch[lane]));
            }
        }
        found
    }

    /// `None` if there are too many input bits.
    fn enumeration(&self) -> Option<Enumeration> {
        let mut sources = vec![InputSource::Fixed(0); self.widths.len()];
        let settled = self.settled();
        let mut input_bits = 0;
        let mut effort = 0;
        for id in self.cone() {
            let node = &self.dag[id];
            effort += if node.op.is_division() { DIVISION_EFFORT } else { 1 };
            if node.op != Op::Input {
                continue;
            }
            if let Some(&value) = settled.get(&id) {
                sources[node.imm as usize] = InputSource::Fixed(value.into());
            } else {
                sources[node.imm as usize] = InputSource::Counter { offset: input_bits };
                input_bits += node.width.bits();
            }
        }
        if input_bits > MAX_INPUT_BITS {
            return None;
        }
        let batches = (1u64 << input_bits).div_ceil(BATCH_SIZE as u64);
        Some(Enumeration { sources, batches, operations: batches * effort })
    }

    /// How many operations on batches it takes to try every input.
    pub(in crate::engine::tactics) fn operations_for_every_input(&self) -> u64 {
        self.enumeration().map_or(u64::MAX, |enumeration| enumeration.operations)
    }

    /// Tries every input, unless that takes more than `limit` operations on batches.
    pub(in crate::engine::tactics) fn try_every_input(&self, limit: u64) -> Answer<()> {
        let Some(Enumeration { sources, batches, operations }) = self.enumeration() else { return Answer::Unknown };
        if operations > limit {
            return Answer::Unknown;
        }
        match with_lane!(self.widest(), L => self.first_failure::<L>(batches, &sources)) {
            Some(inputs) => Answer::on_inputs(self, [inputs]),
            None => Answer::Proved(()),
        }
    }

    fn first_failure<L: Lane>(&self, batches: u64, sources: &[InputSource]) -> Option<Vec<u128>> {
        let mut evaluator = Evaluator::<L>::new(&self.dag, &self.roots());
        (0..batches).find_map(|batch| {
            self.run_batch(&mut evaluator, |input, lane| {
                let counter = batch * BATCH_SIZE as u64 + lane as u64;
                match sources[input] {
                    InputSource::Fixed(value) => value,
                    InputSource::Counter { offset } => u128::from(counter >> offset) & self.widths[input].mask(),
                }
            })
        })
    }
}
