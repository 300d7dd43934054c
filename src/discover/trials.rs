//! Trying a sketch on many choices of constants, mostly at small widths, where chance hits rare relations.

use super::sketch::{Role, Scale, Scaled, Sketch};
use crate::ir::{BATCH_SIZE, Batch, Evaluator, Id, Width, random};
use fastrand::Rng;

/// Batches of values for the variables: every pair of 4-bit values, or every byte.
const BATCHES: usize = 4;

/// Runs terms at one scale, of at most 32 bits.
pub(super) struct Machine {
    scaled: Scaled,
    evaluator: Evaluator<u32>,
}

impl Machine {
    pub fn new(sketch: &Sketch, roots: &[Id], scale: &Scale) -> Option<Machine> {
        let scaled = sketch.scaled(roots, scale).filter(|_| scale.iter().all(|&width| width <= Width::I32))?;
        let every_node: Vec<Id> = scaled.dag.ids().collect();
        let evaluator = Evaluator::new(&scaled.dag, &every_node);
        Some(Machine { scaled, evaluator })
    }

    pub fn run(&mut self, input: impl Fn(usize) -> Batch<u32>) {
        self.evaluator.run(input);
    }

    /// Runs on up to a batch of choices, one in each lane.
    pub fn run_on(&mut self, choices: &[Vec<u32>]) {
        self.run(|input| {
            std::array::from_fn(|lane| choices.get(lane).and_then(|choice| choice.get(input)).copied().unwrap_or(0))
        });
    }

    pub fn value(&self, id: Id) -> &Batch<u32> {
        self.evaluator.value(self.scaled.ids[&id])
    }

    pub fn holds(&self, id: Id) -> u64 {
        self.evaluator.lanes_where(&[self.scaled.ids[&id]])
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Right,
    Wrong,
    /// Right, but only because the conditions never hold or the left side has collapsed, or with a shift that no code has.
    Idle,
}

/// Choices of constants at one scale. Each has a value for every input, of which the symbols' count.
pub(super) struct Trials {
    pub scale: Scale,
    pub choices: Vec<Vec<u32>>,
}

/// Judges choices for one sketch at one scale.
pub(super) struct Bench<'s> {
    sketch: &'s Sketch,
    machine: Machine,
    /// For each input that is a variable, its values.
    samples: Vec<Option<[Batch<u32>; BATCHES]>>,
    /// The operands of the left side's root that are not constant.
    moving: Vec<Id>,
    /// The constants that the left side shifts by.
    amounts: Vec<Id>,
}

impl<'s> Bench<'s> {
    pub fn new(sketch: &'s Sketch, scale: &Scale) -> Option<Self> {
        let machine = Machine::new(sketch, &sketch.roots(), scale)?;
        let (widths, variables) = (&machine.scaled.widths, sketch.numbers(|role| role == Role::Value));
        let is_small = variables.iter().map(|&at| widths[at].bits()).sum::<u32>() <= (BATCHES * BATCH_SIZE).ilog2();
        let (mut rng, mut samples, mut offset) = (Rng::with_seed(1), vec![None; widths.len()], 0);
        for at in variables {
            let mut value = |number: usize| match is_small {
                // An odd factor permutes the numbers, so that the first batch is already varied.
                true => (number * 167) as u128 >> offset & widths[at].mask(),
                false if rng.bool() => rng.u128(..) & widths[at].mask(),
                false => random::value(&mut rng, widths[at]),
            };
            samples[at] =
                Some(std::array::from_fn(|batch| std::array::from_fn(|lane| value(batch * BATCH_SIZE + lane) as u32)));
            offset += widths[at].bits();
        }
        let varies = |root: Id| sketch.dag.cone(&[root]).iter().any(|&id| sketch.role(id) == Some(Role::Value));
        let watched = if varies(sketch.rhs) { &[sketch.lhs] } else { sketch.dag[sketch.lhs].args() };
        let shifts = sketch
            .dag
            .cone(&[sketch.lhs])
            .into_iter()
            .map(|id| sketch.dag[id])
            .filter(|node| node.op.is_shift() || node.op.is_funnel());
        let amounts = shifts.map(|node| node.operands[node.op.arity() - 1]).filter(|&amount| !varies(amount)).collect();
        Some(Bench {
            sketch,
            machine,
            samples,
            amounts,
            moving: watched.iter().copied().filter(|&id| varies(id)).collect(),
        })
    }

    pub fn judge(&mut self, choice: &[u32]) -> Verdict {
        let (mut firsts, mut has_moved) = (Vec::new(), 0u8);
        for batch in 0..BATCHES {
            self.machine.run(|input| {
                self.samples[input].as_ref().map_or_else(|| [choice[input]; BATCH_SIZE], |values| values[batch])
            });
            let machine = &self.machine;
            let cared = self.sketch.conditions.iter().fold(u64::MAX, |lanes, &id| lanes & machine.holds(id));
            let ids = &machine.scaled.ids;
            if cared & machine.evaluator.lanes_that_differ(ids[&self.sketch.lhs], ids[&self.sketch.rhs]) != 0 {
                return Verdict::Wrong;
            }
            for (at, &id) in self.moving.iter().enumerate().filter(|_| cared != 0) {
                firsts.extend((firsts.len() == at).then(|| machine.value(id)[cared.trailing_zeros() as usize]));
                has_moved |=
                    u8::from(cared & !machine.evaluator.kernel().equal(machine.value(id), u32::MAX, firsts[at]) != 0)
                        << at;
            }
        }
        let Scaled { dag, ids, .. } = &self.machine.scaled;
        let is_usual = |amount: &Id| (1..dag[ids[amount]].width.bits()).contains(&self.machine.value(*amount)[0]);
        if has_moved.count_ones() as usize == self.moving.len() && self.amounts.iter().all(is_usual) {
            Verdict::Right
        } else {
            Verdict::Idle
        }
    }
}

/// The scales at which a sketch exists and is tried, the smallest first.
pub(super) fn scales(sketch: &Sketch) -> Vec<Scale> {
    let listed: &[&[u32]] = match sketch.widths.len() {
        0 => &[&[]],
        1 => &[&[4], &[5], &[8], &[16]],
        2 => &[&[3, 6], &[4, 5], &[4, 8], &[3, 8], &[8, 16], &[16, 32]],
        3 => &[&[2, 4, 8], &[3, 4, 5], &[4, 6, 8], &[8, 16, 32]],
        _ => &[&[2, 4, 8, 16], &[4, 8, 16, 32]],
    };
    let mut all: Vec<Scale> = listed.iter().map(|scale| scale.iter().map(|&bits| Width::of(bits)).collect()).collect();
    all.extend((!all.contains(&sketch.widths)).then(|| sketch.widths.clone()));
    all.retain(|scale| scale.len() == sketch.widths.len() && Machine::new(sketch, &sketch.roots(), scale).is_some());
    all
}

impl Trials {
    /// Every choice if there are at most `count`, and otherwise that many, which often keep what was special about the
    /// original constants: equal ones equal, and named ones as named.
    pub fn new(sketch: &mut Sketch, scale: &Scale, count: usize) -> Trials {
        let (symbols, originals) = (sketch.symbols(), sketch.originals());
        let named: Vec<Option<Id>> =
            symbols.iter().map(|&at| sketch.named(sketch.inputs[at].0, originals[at])).collect();
        let scaled = sketch
            .scaled(&named.iter().flatten().copied().collect::<Vec<_>>(), scale)
            .expect("a name exists at any width");
        let (widths, values, mut rng) = (&scaled.widths, scaled.dag.evaluate(&[]), Rng::with_seed(2));
        let bits: u32 = symbols.iter().map(|&at| widths[at].bits()).sum();
        let is_complete = bits <= count.ilog2();
        let choose = |mut number: usize| {
            let mut choice = vec![0; originals.len()];
            for (place, &at) in symbols.iter().enumerate() {
                let twin = symbols[..place].iter().find(|&&other| originals[other] == originals[at]);
                let value = match (rng.u32(..8), named[place], twin) {
                    _ if is_complete => number as u128,
                    (0..4, Some(name), _) => values[scaled.ids[&name].index()],
                    (0..6, _, Some(&twin)) => choice[twin].into(),
                    (0..3, ..) => originals[at],
                    _ => random::value(&mut rng, widths[at]),
                };
                (choice[at], number) = ((value & widths[at].mask()) as u32, number >> widths[at].bits());
            }
            choice
        };
        let mut choices: Vec<Vec<u32>> = (0..if is_complete { 1 << bits } else { count }).map(choose).collect();
        choices.sort_unstable();
        choices.dedup();
        rng.shuffle(&mut choices);
        Trials { scale: scale.clone(), choices }
    }
}
