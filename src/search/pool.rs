//! Sample inputs from the care set, and the values of terms on them.
//!
//! Values are *hostile*: where LLVM would make an oversized shift poison or a division undefined, the lane holds noise
//! and not the total value. So a term that matches on the samples does not lean on what LLVM leaves open.

use super::Workspace;
use crate::ir::random::Sampler;
use crate::ir::{Applied, BATCH_SIZE, Batch, Dag, Evaluator, Id, Kernel, Lane, Op, Width};
use crate::prove::{Answer, Budget, Claim};

const BATCHES: usize = 4;
pub(super) const SAMPLES: usize = BATCHES * BATCH_SIZE;

/// The lanes in which a shift or a division is outside its domain.
#[inline]
pub(super) fn outside<L: Lane>(kernel: &Kernel<L>, op: Op, width: Width, a: &Batch<L>, b: &Batch<L>) -> u64 {
    let is = |batch: &Batch<L>, value: u128| kernel.equal(batch, !L::ZERO, L::of(value));
    match op {
        Op::UDiv | Op::URem => is(b, 0),
        Op::SDiv | Op::SRem => is(b, 0) | is(a, width.sign_bit()) & is(b, width.mask()),
        _ if op.is_shift() && width.bits().is_power_of_two() => !kernel.equal(b, !L::of(width.value() - 1), L::ZERO),
        _ if op.is_shift() => {
            (0..BATCH_SIZE).fold(0, |set, lane| set | u64::from(b[lane] >= L::of(width.value())) << lane)
        }
        _ => 0,
    }
}

/// Replaces the values in some lanes by noise that depends only on the operation.
#[inline]
pub(super) fn spoil<L: Lane>(out: &mut Batch<L>, mut lanes: u64, width: Width, a: &Batch<L>) {
    const NOISE: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        out[lane] = out[lane] ^ (a[lane].times(L::of(6)).plus(L::of(NOISE)) & L::of(width.mask()));
        lanes &= lanes - 1;
    }
}

pub(super) struct Pool<L> {
    pub kernel: Kernel<L>,
    samples: Vec<Vec<u128>>,
    /// The samples that have refuted a guess, the latest last.
    telling: Vec<usize>,
    learnt: usize,
    evaluator: Evaluator<L, BATCHES>,
}

/// Why there are no samples.
pub(super) enum Barren {
    EmptyCareSet,
    NoneFound,
}

impl<L: Lane> Pool<L> {
    pub fn new(work: &mut Workspace) -> Result<Self, Barren> {
        /// The batches drawn in the hope of filling the pool.
        const ATTEMPTS: usize = 3 * BATCHES;
        let mut sampler = Sampler::new(&work.dag, work.widths.clone());
        let mut care = Evaluator::<L>::new(&work.dag, &work.care);
        let mut samples: Vec<Vec<u128>> = Vec::with_capacity(SAMPLES + BATCH_SIZE);
        for attempt in 0..ATTEMPTS {
            let is_narrow = attempt > 0 && samples.len() < attempt * BATCH_SIZE / 2;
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
            let drawn: [Vec<u128>; BATCH_SIZE] = std::array::from_fn(|lane| match samples.len() {
                known @ 1.. if is_narrow && lane % 4 != 0 => sampler.mutate(&samples[(known - 1) - lane * 7 % known]),
                _ => sampler.draw(),
            });
            care.run_lanes(|input, lane| drawn[lane][input]);
            let inside = care.lanes_where(&work.care);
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
        Ok(Pool { kernel: Kernel::fastest(), samples, telling: Vec::new(), learnt: 0, evaluator: Evaluator::empty() })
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
        self.evaluator.clear();
    }

    /// Marks a sample as one that the chosen lanes should include.
    pub fn remember(&mut self, sample: usize) {
        self.telling.retain(|&other| other != sample);
        self.telling.push(sample);
    }

    /// Evaluates `root` and everything under it.
    pub fn evaluate(&mut self, dag: &Dag, root: Id) {
        let input = |number: usize, batch: usize| {
            std::array::from_fn(|lane| L::of(self.samples[batch * BATCH_SIZE + lane][number]))
        };
        let add_noise = |Applied { op, width, operands: [a, b, _], result }: Applied<L>| {
            spoil(result, outside(&self.kernel, op, width, a, b), width, a);
        };
        self.evaluator.extend(dag, root, input, add_noise);
    }

    /// The values of a node that has been evaluated since the samples last changed.
    pub fn values(&self, id: Id) -> &[L] {
        self.evaluator.values(id)
    }

    /// The samples on which two terms differ.
    pub fn differences(&mut self, dag: &Dag, a: Id, b: Id) -> impl Iterator<Item = usize> + '_ {
        self.evaluate(dag, a);
        self.evaluate(dag, b);
        let (a, b) = (self.values(a), self.values(b));
        (0..if a == b { 0 } else { SAMPLES }).filter(move |&at| a[at] != b[at])
    }

    /// One batch's worth of samples: the telling ones, and then some of each way that the conditions under `root` fall.
    pub fn choose(&mut self, dag: &Dag, root: Id) -> [u8; BATCH_SIZE] {
        const MAX_TELLING: usize = 40;
        self.evaluate(dag, root);
        let mut kinds = [0u8; SAMPLES];
        for id in dag.cone(&[root]).into_iter().filter(|&id| dag[id].width == Width::BOOL || id == root) {
            for (kind, value) in kinds.iter_mut().zip(self.values(id)) {
                *kind = kind.wrapping_mul(37) ^ u8::from(*value == L::ZERO);
            }
        }
        let mut seen = [0u16; 256];
        let mut ranked: [(u16, u8); SAMPLES] = std::array::from_fn(|at| {
            seen[usize::from(kinds[at])] += 1;
            (seen[usize::from(kinds[at])], at as u8)
        });
        self.telling.iter().rev().take(MAX_TELLING).for_each(|&at| ranked[at].0 = 0);
        ranked.select_nth_unstable(BATCH_SIZE);
        ranked[..BATCH_SIZE].sort_unstable_by_key(|&(_, at)| at);
        std::array::from_fn(|lane| ranked[lane].1)
    }

    pub fn gather(&mut self, dag: &Dag, id: Id, chosen: &[u8; BATCH_SIZE]) -> Batch<L> {
        self.evaluate(dag, id);
        let values = self.values(id);
        chosen.map(|at| values[usize::from(at)])
    }
}
