//! Deciding a claim by running it: on samples, which can only refute, or on every input.

use crate::ir::random::Sampler;
use crate::ir::{BATCH_SIZE, Evaluator, Lane, Op, with_lane};
use crate::prove::Claim;

impl Claim {
    pub(in crate::prove) fn evaluator<L: Lane>(&self) -> Evaluator<L> {
        Evaluator::new(&self.dag, &[&self.assumed[..], &[self.left, self.right]].concat())
    }

    /// The inputs of a lane that refutes the claim. `input` gives an input's value, by its number and the lane.
    fn refutation<L: Lane>(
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

    fn widest(&self) -> crate::ir::Width {
        self.cone().into_iter().map(|id| self.dag[id].width).max().expect("a claim has terms")
    }

    pub(in crate::prove) fn sampler(&self) -> Sampler {
        Sampler::new(&self.dag, self.widths.clone())
    }

    /// A few inputs on which the claim fails. Each count of batches has samples of its own.
    pub(in crate::prove) fn refute_by_samples(&self, batches: usize) -> Option<Vec<Vec<u128>>> {
        const ENOUGH: usize = 6;
        let mut sampler = (batches > 0).then(|| self.sampler().reseeded(batches as u64))?;
        let found: Vec<Vec<u128>> = with_lane!(self.widest(), L => {
            let mut evaluator = self.evaluator::<L>();
            let refutations = (0..batches).filter_map(|_| {
                let samples: [Vec<u128>; BATCH_SIZE] = std::array::from_fn(|_| sampler.draw());
                self.refutation(&mut evaluator, |input, lane| samples[lane][input])
            });
            refutations.take(ENOUGH).collect()
        });
        (!found.is_empty()).then_some(found)
    }

    /// Tries every input, unless that takes more than `limit` batch operations. `Some(None)` is a proof.
    pub(in crate::prove) fn try_every_input(&self, limit: u64) -> Option<Option<Vec<u128>>> {
        let (cone, mut offsets, mut bits) = (self.cone(), vec![0; self.widths.len()], 0);
        for node in cone.iter().map(|&id| &self.dag[id]).filter(|node| node.op == Op::Input) {
            offsets[node.imm as usize] = bits;
            bits += node.width.bits();
        }
        let batches = 1u64.checked_shl(bits).filter(|_| bits <= 32)?.div_ceil(BATCH_SIZE as u64);
        let effort: u64 = cone.iter().map(|&id| if self.dag[id].op.is_division() { 8 } else { 1 }).sum();
        let input = |batch: u64, at: usize, lane: usize| {
            u128::from((batch * BATCH_SIZE as u64 + lane as u64) >> offsets[at]) & self.widths[at].mask()
        };
        (batches * effort <= limit).then(|| {
            with_lane!(self.widest(), L => {
                let mut evaluator = self.evaluator::<L>();
                (0..batches).find_map(|batch| self.refutation(&mut evaluator, |at, lane| input(batch, at, lane)))
            })
        })
    }
}
