//! Running a sketch's terms at a small scale, on a batch of choices at a time.

use super::sketch::{Scale, Scaled, Sketch};
use crate::ir::{Batch, Evaluator, Id, Width};

/// A value for every input of a sketch, of which only the symbols' and the holes' count.
pub(super) type Choice = Vec<u32>;

/// Runs terms at one scale, of at most 32 bits.
pub(super) struct Runner {
    pub scaled: Scaled,
    pub evaluator: Evaluator<u32>,
}

impl Runner {
    pub fn new(sketch: &Sketch, roots: &[Id], scale: &Scale) -> Option<Runner> {
        if scale.iter().any(|&width| width > Width::I32) {
            return None;
        }
        let scaled = sketch.scaled(roots, scale)?;
        let every_node: Vec<Id> = scaled.dag.ids().collect();
        let evaluator = Evaluator::new(&scaled.dag, &every_node);
        Some(Runner { scaled, evaluator })
    }

    /// Runs on up to a batch of choices, one in each lane.
    pub fn run_on(&mut self, choices: &[Choice]) {
        let value = |input: usize, lane: usize| choices.get(lane).and_then(|choice| choice.get(input)).copied();
        self.evaluator.run(|input| std::array::from_fn(|lane| value(input, lane).unwrap_or(0)));
    }

    pub fn value(&self, id: Id) -> &Batch<u32> {
        self.evaluator.value(self.scaled.ids[&id])
    }

    /// The lanes in which a condition was true.
    pub fn holds(&self, id: Id) -> u64 {
        self.evaluator.lanes_where(&[self.scaled.ids[&id]])
    }
}
