//! Evaluating total terms on a batch of inputs at a time.

use super::{BATCH_SIZE, Batch, Dag, Id, Kernel, Lane, Op, Table, Width};
use std::sync::Arc;

/// Terms compiled to a list of steps, with the values of their last run. A run covers `BATCHES` batches of inputs.
pub struct Evaluator<L, const BATCHES: usize = 1> {
    kernel: Kernel<L>,
    /// Operands come before their users. Step `n` writes `values[n]`.
    steps: Vec<Step>,
    values: Vec<[Batch<L>; BATCHES]>,
    /// For each node of the DAG, its step, if it has one.
    step_of: Vec<Option<u32>>,
}

enum Step {
    /// Its values are written once, when it is added.
    Constant,
    /// The caller supplies the values of the leaf with this number.
    Leaf(usize),
    Load {
        table: Arc<Table>,
        index: usize,
    },
    Operation {
        op: Op,
        from: Width,
        to: Width,
        operands: [usize; 3],
    },
}

/// An operator that has just been applied to one batch.
pub struct Applied<'a, L> {
    pub op: Op,
    pub width: Width,
    pub operands: [&'a Batch<L>; 3],
    pub result: &'a mut Batch<L>,
}

impl<L: Lane, const BATCHES: usize> Evaluator<L, BATCHES> {
    pub fn empty() -> Self {
        Evaluator { kernel: Kernel::fastest(), steps: Vec::new(), values: Vec::new(), step_of: Vec::new() }
    }

    /// Adds the nodes under `root` that are not here yet, and evaluates only those. `input` gives the values of an
    /// input, by its number and the batch. `adjust` may change each operator's result before its users read it.
    pub fn extend(
        &mut self,
        dag: &Dag,
        root: Id,
        input: impl FnMut(usize, usize) -> Batch<L>,
        adjust: impl FnMut(Applied<L>),
    ) {
        if self.has(root) {
            return;
        }
        let first_new = self.steps.len();
        for id in dag.cone_until(&[root], |id| self.has(id)) {
            if !self.has(id) {
                self.add_step(dag, id, input_number(dag, id));
            }
        }
        self.run_from(first_new, input, adjust);
    }

    /// Forgets every node.
    pub fn clear(&mut self) {
        self.steps.clear();
        self.values.clear();
        self.step_of.clear();
    }

    /// The values of a node in every batch of the last run.
    pub fn values(&self, id: Id) -> &[L] {
        self.values[self.step(id)].as_flattened()
    }

    pub fn kernel(&self) -> &Kernel<L> {
        &self.kernel
    }

    fn has(&self, id: Id) -> bool {
        matches!(self.step_of.get(id.index()), Some(Some(_)))
    }

    fn step(&self, id: Id) -> usize {
        self.step_of[id.index()].expect("the node is under a root") as usize
    }

    fn add_step(&mut self, dag: &Dag, id: Id, leaf: Option<usize>) {
        let node = &dag[id];
        let step = match (leaf, node.op) {
            (Some(number), _) => Step::Leaf(number),
            (None, Op::Const) => Step::Constant,
            (None, Op::Load) => Step::Load { table: dag.table(node).clone(), index: self.step(node.operands[0]) },
            (None, op) => {
                assert!(op.arity() > 0, "a total term's leaves are constants, or are supplied");
                let operands = node.map(|arg| self.step(arg)).operands;
                Step::Operation { op, from: dag.operand_width(node), to: node.width, operands }
            }
        };
        self.step_of.resize(dag.len(), None);
        self.step_of[id.index()] = Some(self.steps.len() as u32);
        self.steps.push(step);
        self.values.push([[L::of(node.constant().unwrap_or(0)); BATCH_SIZE]; BATCHES]);
    }

    fn run_from(
        &mut self,
        first: usize,
        mut leaf: impl FnMut(usize, usize) -> Batch<L>,
        mut adjust: impl FnMut(Applied<L>),
    ) {
        for (at, step) in self.steps.iter().enumerate().skip(first) {
            let (earlier, later) = self.values.split_at_mut(at);
            for (batch, result) in later[0].iter_mut().enumerate() {
                match *step {
                    Step::Constant => {}
                    Step::Leaf(number) => *result = leaf(number, batch),
                    Step::Load { ref table, index } => {
                        *result = earlier[index][batch].map(|index| L::of(table.at(index.get())));
                    }
                    Step::Operation { op, from, to, operands } => {
                        let operands = operands.map(|operand| &earlier[operand][batch]);
                        self.kernel.map(op, from, to, operands, result);
                        adjust(Applied { op, width: to, operands, result });
                    }
                }
            }
        }
    }
}

impl<L: Lane> Evaluator<L> {
    /// Evaluates `roots` from the DAG's inputs. Each input is the leaf with its own number.
    pub fn new(dag: &Dag, roots: &[Id]) -> Self {
        let mut evaluator = Self::empty();
        for id in dag.cone(roots) {
            evaluator.add_step(dag, id, input_number(dag, id));
        }
        evaluator
    }

    /// Evaluates `roots` from `leaves`, which are numbered by their places. Every path to an input must pass one.
    pub fn over(dag: &Dag, roots: &[Id], leaves: &[Id]) -> Self {
        let mut evaluator = Self::empty();
        for id in dag.cone_until(roots, |id| leaves.contains(&id)) {
            evaluator.add_step(dag, id, leaves.iter().position(|&leaf| leaf == id));
        }
        evaluator
    }

    /// Evaluates every node. `leaf` gives the values of a leaf, by its number.
    pub fn run(&mut self, mut leaf: impl FnMut(usize) -> Batch<L>) {
        self.run_from(0, |number, _| leaf(number), |_| {});
    }

    /// As [`Evaluator::run`], with the value of a leaf given by its number and the lane.
    pub fn run_lanes(&mut self, leaf: impl Fn(usize, usize) -> u128) {
        self.run(|number| std::array::from_fn(|lane| L::of(leaf(number, lane))));
    }

    /// The values of a node in the last run.
    pub fn value(&self, id: Id) -> &Batch<L> {
        &self.values[self.step(id)][0]
    }

    /// The lanes in which all of these `i1` nodes were true.
    pub fn lanes_where(&self, conditions: &[Id]) -> u64 {
        let mut lanes = u64::MAX;
        for &condition in conditions {
            lanes &= self.kernel.equal(self.value(condition), L::ONE, L::ONE);
        }
        lanes
    }

    /// The lanes in which two nodes had different values.
    pub fn lanes_that_differ(&self, a: Id, b: Id) -> u64 {
        let (a, b) = (self.value(a), self.value(b));
        let differences: Batch<L> = std::array::from_fn(|lane| a[lane] ^ b[lane]);
        !self.kernel.equal(&differences, !L::ZERO, L::ZERO)
    }
}

fn input_number(dag: &Dag, id: Id) -> Option<usize> {
    let node = &dag[id];
    if node.op == Op::Input { Some(node.imm as usize) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{Flags, random};

    #[test]
    fn agrees_with_evaluating_one_input_at_a_time() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..50 {
            let program = random::program(&mut rng, &[5, 8, 32, 64], 12);
            let mut dag: Dag = Dag::default();
            let copies = program.dag.copy(&program.roots, &mut dag, |dag, _, node| match node.op {
                Op::Freeze => node.operands[0],
                _ => dag.add(node.with_flags(Flags::NONE)),
            });
            let root = copies[&program.root()];
            let samples: [Vec<u128>; BATCH_SIZE] = std::array::from_fn(|_| {
                program.inputs.iter().map(|input| random::value(&mut rng, input.width)).collect()
            });
            let mut evaluator = Evaluator::<u64>::new(&dag, &[root]);
            evaluator.run_lanes(|input, lane| samples[lane][input]);
            for (sample, &value) in samples.iter().zip(evaluator.value(root)) {
                assert_eq!(u128::from(value), dag.evaluate(sample)[root.index()]);
            }
        }
    }
}
