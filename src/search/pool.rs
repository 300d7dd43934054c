//! Sample inputs from the care set, and the values of terms on them.
//!
//! Values are *hostile*: where LLVM would make an oversized shift poison or a division undefined, the lane holds noise
//! and not the total value. So a term that matches on the samples does not lean on what LLVM leaves open.

use super::Workspace;
use crate::ir::random::Sampler;
use crate::ir::{Block, Dag, Id, Kernel, LANES, Lane, Node, Op, Width};
use crate::prove::{Answer, Budget, Claim};

const BLOCKS: usize = 4;
pub(super) const SAMPLES: usize = BLOCKS * LANES;

pub(super) type Values<L> = [Block<L>; BLOCKS];

/// Applies a node's operator to one block of lanes, as a total function.
pub(super) fn apply<L: Lane>(kernel: &Kernel<L>, dag: &Dag, node: &Node, operands: [&Block<L>; 3], out: &mut Block<L>) {
    match node.op {
        Op::Const => *out = [L::of(node.imm); LANES],
        Op::Load => *out = operands[0].map(|index| L::of(dag.table(node).at(index.get()))),
        op => kernel.map(op, dag.operand_width(node), node.width, operands, out),
    }
}

/// The lanes in which a shift or a division is outside its domain.
#[inline]
pub(super) fn outside<L: Lane>(kernel: &Kernel<L>, op: Op, width: Width, a: &Block<L>, b: &Block<L>) -> u64 {
    let is = |block: &Block<L>, value: u128| kernel.equal(block, !L::ZERO, L::of(value));
    match op {
        Op::UDiv | Op::URem => is(b, 0),
        Op::SDiv | Op::SRem => is(b, 0) | is(a, width.sign_bit()) & is(b, width.mask()),
        _ if op.is_shift() && width.bits().is_power_of_two() => !kernel.equal(b, !L::of(width.value() - 1), L::ZERO),
        _ if op.is_shift() => (0..LANES).fold(0, |set, lane| set | u64::from(b[lane] >= L::of(width.value())) << lane),
        _ => 0,
    }
}

/// Replaces the values in some lanes by noise that depends only on the operation.
#[inline]
pub(super) fn spoil<L: Lane>(out: &mut Block<L>, mut lanes: u64, width: Width, a: &Block<L>) {
    const NOISE: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        out[lane] = out[lane] ^ (a[lane].times(L::of(6)).plus(L::of(NOISE)) & L::of(width.mask()));
        lanes &= lanes - 1;
    }
}

/// The total values of the nodes in `order` on one block. `given` supplies those of the leaves.
pub(super) fn run<L: Lane>(dag: &Dag, order: &[Id], given: impl Fn(Id) -> Option<Block<L>>) -> Vec<Block<L>> {
    let (kernel, mut values) = (Kernel::fastest(), vec![[L::ZERO; LANES]; order.len() + 1]);
    for (at, &id) in order.iter().enumerate() {
        let (earlier, later) = values.split_at_mut(at + 1);
        match given(id) {
            Some(block) => later[0] = block,
            None => {
                let places = dag[id].map(|arg| 1 + order.partition_point(|&other| other < arg));
                apply(&kernel, dag, &dag[id], places.operands.map(|place| &earlier[place]), &mut later[0]);
            }
        }
    }
    values.split_off(1)
}

pub(super) struct Pool<L> {
    pub kernel: Kernel<L>,
    samples: Vec<Vec<u128>>,
    /// The samples that have refuted a guess, the latest last.
    telling: Vec<usize>,
    learnt: usize,
    /// Each evaluated node's place in `values`; 0 for the others.
    places: Vec<u32>,
    values: Vec<Values<L>>,
}

/// Why there are no samples.
pub(super) enum Barren {
    EmptyCareSet,
    NoneFound,
}

impl<L: Lane> Pool<L> {
    pub fn new(work: &mut Workspace) -> Result<Self, Barren> {
        /// The blocks drawn in the hope of filling the pool.
        const ATTEMPTS: usize = 3 * BLOCKS;
        let mut sampler = Sampler::new(&work.dag, work.widths.clone());
        let (order, kernel) = (work.dag.cone(&work.care), Kernel::<L>::fastest());
        let mut samples: Vec<Vec<u128>> = Vec::with_capacity(SAMPLES + LANES);
        for attempt in 0..ATTEMPTS {
            let is_narrow = attempt > 0 && samples.len() < attempt * LANES / 2;
            if attempt == 1 && samples.len() < 4 {
                let never = work.dag.truth(false);
                match work
                    .prover
                    .decide(&Claim::that(&mut work.dag, &work.widths, &work.care, never, true), Budget::QUICK)
                {
                    Answer::Proved(_) => return Err(Barren::EmptyCareSet),
                    Answer::Refuted(witnesses) => samples.extend(witnesses),
                    Answer::Unknown => {}
                }
            }
            // A narrow care set is explored from the samples that are already inside it.
            let drawn: [Vec<u128>; LANES] = std::array::from_fn(|lane| match samples.len() {
                known @ 1.. if is_narrow && lane % 4 != 0 => sampler.mutate(&samples[(known - 1) - lane * 7 % known]),
                _ => sampler.draw(),
            });
            let dag = &work.dag;
            let input = |id: Id| {
                (dag[id].op == Op::Input).then(|| drawn.each_ref().map(|sample| L::of(sample[dag[id].imm as usize])))
            };
            let values = run(dag, &order, input);
            let holds = |id: &Id| kernel.equal(&values[order.partition_point(|other| other < id)], L::ONE, L::ONE);
            let inside = work.care.iter().map(holds).fold(u64::MAX, |all, lanes| all & lanes);
            samples.extend(
                drawn.into_iter().enumerate().filter(|(lane, _)| inside >> lane & 1 == 1).map(|(_, sample)| sample),
            );
            if samples.len() >= SAMPLES {
                break;
            }
        }
        if samples.is_empty() {
            return Err(Barren::NoneFound);
        }
        for at in 0..SAMPLES.saturating_sub(samples.len()) {
            samples.push(samples[at].clone());
        }
        samples.truncate(SAMPLES);
        let values = vec![[[L::ZERO; LANES]; BLOCKS]];
        Ok(Pool { kernel, samples, telling: Vec::new(), learnt: 0, places: Vec::new(), values })
    }

    pub fn sample(&self, at: usize) -> &[u128] {
        &self.samples[at]
    }

    /// Takes in counterexamples, in place of the later half of the samples in turn.
    pub fn learn(&mut self, witnesses: Vec<Vec<u128>>) {
        for mut witness in witnesses {
            let at = SAMPLES - 1 - self.learnt % (SAMPLES / 2);
            witness.truncate(self.samples[at].len());
            (self.samples[at], self.learnt) = (witness, self.learnt + 1);
            self.remember(at);
        }
        self.places.clear();
        self.values.truncate(1);
    }

    /// Marks a sample as one that the chosen lanes should include.
    pub fn remember(&mut self, sample: usize) {
        self.telling.retain(|&other| other != sample);
        self.telling.push(sample);
    }

    /// Evaluates `root` and everything under it.
    pub fn evaluate(&mut self, dag: &Dag, root: Id) {
        self.places.resize(dag.len(), 0);
        if self.places[root.index()] != 0 {
            return;
        }
        for id in dag.cone_until(&[root], |id| self.places[id.index()] != 0) {
            if self.places[id.index()] != 0 {
                continue;
            }
            let (node, mut values) = (&dag[id], [[L::ZERO; LANES]; BLOCKS]);
            let places = node.map(|arg| self.places[arg.index()] as usize).operands;
            for (block, out) in values.iter_mut().enumerate() {
                let operands = places.map(|place| &self.values[place][block]);
                match node.op {
                    Op::Input => {
                        *out = std::array::from_fn(|lane| L::of(self.samples[block * LANES + lane][node.imm as usize]))
                    }
                    _ => apply(&self.kernel, dag, node, operands, out),
                }
                spoil(
                    out,
                    outside(&self.kernel, node.op, node.width, operands[0], operands[1]),
                    node.width,
                    operands[0],
                );
            }
            self.places[id.index()] = self.values.len() as u32;
            self.values.push(values);
        }
    }

    /// The values of a node that has been evaluated since the samples last changed.
    pub fn values(&self, id: Id) -> &Values<L> {
        debug_assert_ne!(self.places[id.index()], 0);
        &self.values[self.places[id.index()] as usize]
    }

    /// The samples on which two terms differ.
    pub fn differences(&mut self, dag: &Dag, a: Id, b: Id) -> impl Iterator<Item = usize> + '_ {
        self.evaluate(dag, a);
        self.evaluate(dag, b);
        let (a, b) = (self.values(a).as_flattened(), self.values(b).as_flattened());
        (0..if a == b { 0 } else { SAMPLES }).filter(move |&at| a[at] != b[at])
    }

    /// One block's worth of samples: the telling ones, and then some of each way that the conditions under `root` fall.
    pub fn choose(&mut self, dag: &Dag, root: Id) -> [u8; LANES] {
        const MAX_TELLING: usize = 40;
        self.evaluate(dag, root);
        let mut kinds = [0u8; SAMPLES];
        for id in dag.cone(&[root]).into_iter().filter(|&id| dag[id].width == Width::BOOL || id == root) {
            for (kind, value) in kinds.iter_mut().zip(self.values(id).as_flattened()) {
                *kind = kind.wrapping_mul(37) ^ u8::from(*value == L::ZERO);
            }
        }
        let mut seen = [0u16; 256];
        let mut ranked: [(u16, u8); SAMPLES] = std::array::from_fn(|at| {
            seen[usize::from(kinds[at])] += 1;
            (seen[usize::from(kinds[at])], at as u8)
        });
        self.telling.iter().rev().take(MAX_TELLING).for_each(|&at| ranked[at].0 = 0);
        ranked.select_nth_unstable(LANES);
        ranked[..LANES].sort_unstable_by_key(|&(_, at)| at);
        std::array::from_fn(|lane| ranked[lane].1)
    }

    pub fn gather(&mut self, dag: &Dag, id: Id, chosen: &[u8; LANES]) -> Block<L> {
        self.evaluate(dag, id);
        let values = self.values(id).as_flattened();
        chosen.map(|at| values[usize::from(at)])
    }
}
