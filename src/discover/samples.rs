//! The values of a DAG's terms on random inputs. What holds on all of them is a guess, for a proof to settle.

use crate::ir::random::Sampler;
use crate::ir::{Dag, Id, Width};

/// Enough to tell apart the terms that differ on more than a few inputs.
const USUAL_COUNT: usize = 256;

/// The value of every node on one input.
pub(super) struct Run {
    values: Vec<u128>,
}

impl Run {
    pub fn new(dag: &Dag, inputs: &[u128]) -> Run {
        Run { values: dag.evaluate(inputs) }
    }

    pub fn value(&self, id: Id) -> u128 {
        self.values[id.index()]
    }

    pub fn agree(&self, a: Id, b: Id) -> bool {
        self.value(a) == self.value(b)
    }

    pub fn all_hold(&self, conditions: &[Id]) -> bool {
        conditions.iter().all(|&condition| self.value(condition) == 1)
    }
}

pub(super) struct Samples {
    pub runs: Vec<Run>,
}

impl Samples {
    /// `widths` are those of the DAG's inputs.
    pub fn new(dag: &Dag, widths: &[Width]) -> Samples {
        Samples::draw(dag, &mut Sampler::new(dag, widths.to_vec()), USUAL_COUNT)
    }

    pub fn draw(dag: &Dag, sampler: &mut Sampler, count: usize) -> Samples {
        Samples { runs: (0..count).map(|_| Run::new(dag, &sampler.draw())).collect() }
    }

    pub fn count_where(&self, conditions: &[Id]) -> usize {
        self.runs.iter().filter(|run| run.all_hold(conditions)).count()
    }

    pub fn agree(&self, a: Id, b: Id) -> bool {
        self.runs.iter().all(|run| run.agree(a, b))
    }

    /// Whether two conditions are the same, or each other's negation.
    pub fn are_one_test(&self, a: Id, b: Id) -> bool {
        self.agree(a, b) || self.runs.iter().all(|run| !run.agree(a, b))
    }

    pub fn varies(&self, id: Id) -> bool {
        self.runs.iter().any(|run| run.value(id) != self.runs[0].value(id))
    }
}
