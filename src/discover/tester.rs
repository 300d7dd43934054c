//! Running a sketch on a choice of constants, to see whether it is right for all values of its variables.

use super::runner::Runner;
use super::sketch::{Scale, Sketch};
use crate::ir::{BATCH_SIZE, Batch, Id, Op, Width, random};
use fastrand::Rng;

/// Batches of values for the variables: every pair of 4-bit values, or every byte.
const BATCHES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Right,
    Wrong,
    /// Right, but only because the conditions never hold or the left side has collapsed, or with a constant that no
    /// real code has, as in `x + 0` or an oversized shift.
    Degenerate,
}

/// A term of the scaled DAG that should take more than one value, if the choice is to say anything.
struct Probe {
    id: Id,
    first: Option<u32>,
    has_moved: bool,
}

/// Tests choices for one sketch at one scale. Its ids are those of the scaled DAG.
pub(super) struct Tester {
    runner: Runner,
    lhs: Id,
    rhs: Id,
    conditions: Vec<Id>,
    /// For each input that is a variable, its values.
    samples: Vec<Option<[Batch<u32>; BATCHES]>>,
    probes: Vec<Probe>,
    /// The constants that the left side shifts by.
    amounts: Vec<Id>,
    trivial_values: Vec<TrivialValue>,
}

/// A value of a symbol that makes an operation of the left side trivial.
struct TrivialValue {
    /// The symbol's number.
    input: usize,
    value: u32,
}

/// The identities and absorbing elements of the operations on symbols, at these `widths` of the inputs. A guard earns
/// nothing by admitting them, since a compiler has folded such code before the rule sees it.
fn trivial_values(sketch: &Sketch, widths: &[Width]) -> Vec<TrivialValue> {
    let mut found = Vec::new();
    for id in sketch.dag.cone(&[sketch.lhs]) {
        let node = &sketch.dag[id];
        let values: &[i128] = match node.op {
            Op::Add | Op::Xor => &[0],
            Op::And | Op::Or | Op::UMin | Op::UMax => &[0, -1],
            Op::Mul => &[0, 1],
            _ => continue,
        };
        for &symbol in node.args().iter().filter(|&&operand| sketch.is_symbol(operand)) {
            let input = sketch.number(symbol);
            // The rule is about the value that the core had, trivial or not.
            for &value in values.iter().filter(|&&value| node.width.wrap(value) != sketch.original(symbol)) {
                found.push(TrivialValue { input, value: widths[input].wrap(value) as u32 });
            }
        }
    }
    found
}

impl Probe {
    fn new(id: Id) -> Probe {
        Probe { id, first: None, has_moved: false }
    }
}

/// Every value of the variables if they fit the batches, and otherwise a mix of uniform and special ones.
fn samples(sketch: &Sketch, widths: &[Width]) -> Vec<Option<[Batch<u32>; BATCHES]>> {
    /// An odd factor permutes the numbers, so that the first batch is already varied.
    const SCRAMBLE: usize = 167;
    let variables: Vec<usize> = sketch.variables().into_iter().map(|id| sketch.number(id)).collect();
    let bits: u32 = variables.iter().map(|&number| widths[number].bits()).sum();
    let is_exhaustive = bits <= (BATCHES * BATCH_SIZE).ilog2();
    let mut rng = Rng::with_seed(1);
    let mut samples = vec![None; widths.len()];
    let mut offset = 0;
    for number in variables {
        let width = widths[number];
        let mut value = |sample: usize| {
            if is_exhaustive {
                (sample * SCRAMBLE) as u128 >> offset & width.mask()
            } else if rng.bool() {
                rng.u128(..) & width.mask()
            } else {
                random::value(&mut rng, width)
            }
        };
        let batches = std::array::from_fn(|batch| std::array::from_fn(|lane| value(batch * BATCH_SIZE + lane) as u32));
        samples[number] = Some(batches);
        offset += width.bits();
    }
    samples
}

impl Tester {
    pub fn new(sketch: &Sketch, scale: &Scale) -> Option<Tester> {
        let runner = Runner::new(sketch, &sketch.roots(), scale)?;
        let ids = &runner.scaled.ids;
        // A left side that is to be a constant cannot move, but its operands can.
        let probed = if sketch.has_variable(sketch.rhs) { &[sketch.lhs] } else { sketch.dag[sketch.lhs].args() };
        let probed = probed.iter().filter(|&&id| sketch.has_variable(id));
        Some(Tester {
            lhs: ids[&sketch.lhs],
            rhs: ids[&sketch.rhs],
            conditions: sketch.conditions.iter().map(|id| ids[id]).collect(),
            samples: samples(sketch, &runner.scaled.widths),
            probes: probed.map(|id| Probe::new(ids[id])).collect(),
            amounts: sketch.constant_amounts().iter().map(|id| ids[id]).collect(),
            trivial_values: trivial_values(sketch, &runner.scaled.widths),
            runner,
        })
    }

    pub fn test(&mut self, choice: &[u32]) -> Verdict {
        let evaluator = &mut self.runner.evaluator;
        for probe in &mut self.probes {
            *probe = Probe::new(probe.id);
        }
        for batch in 0..BATCHES {
            evaluator.run(|input| match &self.samples[input] {
                Some(values) => values[batch],
                None => [choice[input]; BATCH_SIZE],
            });
            let guarded_lanes = evaluator.lanes_where(&self.conditions);
            if guarded_lanes == 0 {
                continue;
            }
            if guarded_lanes & evaluator.lanes_that_differ(self.lhs, self.rhs) != 0 {
                return Verdict::Wrong;
            }
            for probe in &mut self.probes {
                let values = evaluator.value(probe.id);
                let first = *probe.first.get_or_insert(values[guarded_lanes.trailing_zeros() as usize]);
                probe.has_moved |= guarded_lanes & !evaluator.kernel().equal(values, u32::MAX, first) != 0;
            }
        }
        if self.is_degenerate(choice) { Verdict::Degenerate } else { Verdict::Right }
    }

    /// Of the choice that has just been run.
    fn is_degenerate(&self, choice: &[u32]) -> bool {
        let Runner { scaled, evaluator } = &self.runner;
        let is_usual = |&amount: &Id| (1..scaled.dag[amount].width.bits()).contains(&evaluator.value(amount)[0]);
        let has_collapsed = self.probes.iter().any(|probe| !probe.has_moved);
        let is_trivial = self.trivial_values.iter().any(|trivial| choice[trivial.input] == trivial.value);
        has_collapsed || is_trivial || !self.amounts.iter().all(is_usual)
    }
}
