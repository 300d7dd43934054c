//! Deciding a claim by running it: on samples, which can only refute, or on every input.

use crate::ir::random::Sampler;
use crate::ir::{Block, Id, Kernel, LANES, Lane, Op, with_lane};
use crate::prove::Claim;

/// Runs a claim on one block of inputs after another.
pub(in crate::prove) struct Runner<'a, L> {
    claim: &'a Claim,
    order: Vec<Id>,
    kernel: Kernel<L>,
    pub values: Vec<Block<L>>,
}

impl<'a, L: Lane> Runner<'a, L> {
    pub fn new(claim: &'a Claim) -> Self {
        let values = claim.dag.nodes().iter().map(|node| [L::of(node.constant().unwrap_or(0)); LANES]).collect();
        Runner { claim, order: claim.cone(), kernel: Kernel::fastest(), values }
    }

    /// Returns the lanes where the assumptions hold. `input` gives an input's value, by its number and the lane.
    pub fn run(&mut self, input: impl Fn(usize, usize) -> u128) -> u64 {
        let dag = &self.claim.dag;
        for &id in &self.order {
            let node = &dag[id];
            let (earlier, out) = self.values.split_at_mut(id.index());
            match node.op {
                Op::Const => {}
                Op::Input => out[0] = std::array::from_fn(|lane| L::of(input(node.imm as usize, lane))),
                op => self.kernel.map(
                    op,
                    dag.operand_width(node),
                    node.width,
                    node.operands.map(|arg| &earlier[arg.index()]),
                    &mut out[0],
                ),
            }
        }
        self.claim
            .assumed
            .iter()
            .fold(u64::MAX, |lanes, id| lanes & self.kernel.equal(&self.values[id.index()], L::ONE, L::ONE))
    }

    /// The inputs of a lane that refutes the claim.
    fn refutation(&mut self, input: impl Fn(usize, usize) -> u128) -> Option<Vec<u128>> {
        let assumed = self.run(&input);
        let (left, right) = (&self.values[self.claim.left.index()], &self.values[self.claim.right.index()]);
        let differences: Block<L> = std::array::from_fn(|lane| left[lane] ^ right[lane]);
        let wrong = assumed & !self.kernel.equal(&differences, !L::ZERO, L::ZERO);
        (wrong != 0)
            .then(|| (0..self.claim.widths.len()).map(|at| input(at, wrong.trailing_zeros() as usize)).collect())
    }
}

impl Claim {
    fn widest(&self) -> crate::ir::Width {
        self.cone().into_iter().map(|id| self.dag[id].width).max().expect("a claim has terms")
    }

    pub(in crate::prove) fn sampler(&self) -> Sampler {
        Sampler::new(&self.dag, self.widths.clone())
    }

    /// A few inputs on which the claim fails. Each count of blocks has samples of its own.
    pub(in crate::prove) fn refute_by_samples(&self, blocks: usize) -> Option<Vec<Vec<u128>>> {
        const ENOUGH: usize = 6;
        let mut sampler = (blocks > 0).then(|| self.sampler().reseeded(blocks as u64))?;
        let found: Vec<Vec<u128>> = with_lane!(self.widest(), L => {
            let mut runner = Runner::<L>::new(self);
            let refutations = (0..blocks).filter_map(|_| {
                let samples: [Vec<u128>; LANES] = std::array::from_fn(|_| sampler.draw());
                runner.refutation(|input, lane| samples[lane][input])
            });
            refutations.take(ENOUGH).collect()
        });
        (!found.is_empty()).then_some(found)
    }

    /// Tries every input, unless that takes more than `limit` block operations. `Some(None)` is a proof.
    pub(in crate::prove) fn try_every_input(&self, limit: u64) -> Option<Option<Vec<u128>>> {
        let (cone, mut offsets, mut bits) = (self.cone(), vec![0; self.widths.len()], 0);
        for node in cone.iter().map(|&id| &self.dag[id]).filter(|node| node.op == Op::Input) {
            offsets[node.imm as usize] = bits;
            bits += node.width.bits();
        }
        let blocks = 1u64.checked_shl(bits).filter(|_| bits <= 32)?.div_ceil(LANES as u64);
        let effort: u64 = cone.iter().map(|&id| if self.dag[id].op.is_division() { 8 } else { 1 }).sum();
        let input = |block: u64, at: usize, lane: usize| {
            u128::from((block * LANES as u64 + lane as u64) >> offsets[at]) & self.widths[at].mask()
        };
        (blocks * effort <= limit).then(|| {
            with_lane!(self.widest(), L => {
                let mut runner = Runner::<L>::new(self);
                (0..blocks).find_map(|block| runner.refutation(|at, lane| input(block, at, lane)))
            })
        })
    }
}
