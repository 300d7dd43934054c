//! Running a sketch on a choice of constants, to see whether it is right for all values of its variables.

use super::sketch::{Scale, Scaled, Sketch};
use crate::ir::{BATCH_SIZE, Batch, Evaluator, Id, Op, Width, random};
use fastrand::Rng;

/// Batches of values for the variables: every pair of 4-bit values, or every byte.
const BATCHES: usize = 4;

/// A value for every input of a sketch, of which only the symbols' and the holes' count.
pub(super) type Choice = Vec<u32>;

/// Runs terms at one scale, of at most 32 bits.
pub(super) struct Machine {
    scaled: Scaled,
    evaluator: Evaluator<u32>,
}

impl Machine {
    pub fn new(sketch: &Sketch, roots: &[Id], scale: &Scale) -> Option<Machine> {
        if scale.iter().any(|&width| width > Width::I32) {
            return None;
        }
        let scaled = sketch.scaled(roots, scale)?;
        let every_node: Vec<Id> = scaled.dag.ids().collect();
        let evaluator = Evaluator::new(&scaled.dag, &every_node);
        Some(Machine { scaled, evaluator })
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Right,
    Wrong,
    /// Right, but only because the conditions never hold or the left side has collapsed, or with a constant that no
    /// real code has, as in `x + 0` or an oversized shift.
    Idle,
}

/// A term of the scaled DAG that should take more than one value, if the choice is to say anything.
struct Probe {
    id: Id,
    first: Option<u32>,
    has_moved: bool,
}

/// Judges choices for one sketch at one scale. Its ids are those of the scaled DAG.
pub(super) struct Bench {
    machine: Machine,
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

impl Bench {
    pub fn new(sketch: &Sketch, scale: &Scale) -> Option<Bench> {
        let machine = Machine::new(sketch, &sketch.roots(), scale)?;
        let ids = &machine.scaled.ids;
        // A left side that is to be a constant cannot move, but its operands can.
        let probed = if sketch.has_variable(sketch.rhs) { &[sketch.lhs] } else { sketch.dag[sketch.lhs].args() };
        let probed = probed.iter().filter(|&&id| sketch.has_variable(id));
        Some(Bench {
            lhs: ids[&sketch.lhs],
            rhs: ids[&sketch.rhs],
            conditions: sketch.conditions.iter().map(|id| ids[id]).collect(),
            samples: samples(sketch, &machine.scaled.widths),
            probes: probed.map(|id| Probe { id: ids[id], first: None, has_moved: false }).collect(),
            amounts: sketch.constant_amounts().iter().map(|id| ids[id]).collect(),
            trivial_values: trivial_values(sketch, &machine.scaled.widths),
            machine,
        })
    }

    pub fn judge(&mut self, choice: &[u32]) -> Verdict {
        let evaluator = &mut self.machine.evaluator;
        for probe in &mut self.probes {
            probe.first = None;
            probe.has_moved = false;
        }
        for batch in 0..BATCHES {
            evaluator.run(|input| match &self.samples[input] {
                Some(values) => values[batch],
                None => [choice[input]; BATCH_SIZE],
            });
            let cared = evaluator.lanes_where(&self.conditions);
            if cared == 0 {
                continue;
            }
            if cared & evaluator.lanes_that_differ(self.lhs, self.rhs) != 0 {
                return Verdict::Wrong;
            }
            for probe in &mut self.probes {
                let values = evaluator.value(probe.id);
                let first = *probe.first.get_or_insert(values[cared.trailing_zeros() as usize]);
                probe.has_moved |= cared & !evaluator.kernel().equal(values, u32::MAX, first) != 0;
            }
        }
        let dag = &self.machine.scaled.dag;
        let is_usual = |&amount: &Id| (1..dag[amount].width.bits()).contains(&evaluator.value(amount)[0]);
        let all_moved = self.probes.iter().all(|probe| probe.has_moved);
        let is_trivial = self.trivial_values.iter().any(|trivial| choice[trivial.input] == trivial.value);
        if all_moved && !is_trivial && self.amounts.iter().all(is_usual) { Verdict::Right } else { Verdict::Idle }
    }
}
