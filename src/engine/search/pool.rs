//! Sample inputs from the care set, and the values of terms on them. An operation outside its [domain](super::domain)
//! gives noise.

use super::{Workspace, domain, has_lane};
use crate::ir::random::Sampler;
use crate::ir::{Applied, BATCH_SIZE, Batch, Dag, Evaluator, Id, Kernel, Lane, Width};
use crate::prove::{Answer, Budget, Claim};

const BATCHES: usize = 4;
pub(super) const SAMPLES: usize = BATCHES * BATCH_SIZE;

/// A value for each input.
pub(super) type Sample = Vec<u128>;

/// One batch's worth of the pool's samples, by their places.
pub(super) type Selection = [u8; BATCH_SIZE];

pub(super) struct Pool<L> {
    pub kernel: Kernel<L>,
    samples: Vec<Sample>,
    /// The places of the samples that have refuted a guess, the latest last.
    counterexamples: Vec<usize>,
    /// How many samples have come from the prover.
    learnt: usize,
    evaluator: Evaluator<L, BATCHES>,
}

pub(super) enum NoSamples {
    EmptyCareSet,
    NoneFound,
}

/// Asks the prover for inputs in the care set. If it gives up, there are none to add.
fn solve_for_samples(work: &mut Workspace) -> Result<Vec<Sample>, NoSamples> {
    let never = work.dag.truth(false);
    let is_empty = Claim::that(&mut work.dag, &work.widths, &work.care, never, true);
    match work.prover.decide(&is_empty, Budget::Quick) {
        Answer::Proved(_) => Err(NoSamples::EmptyCareSet),
        Answer::Refuted(witnesses) => Ok(witnesses),
        Answer::Unknown => Ok(Vec::new()),
    }
}

/// A batch of inputs to try. Three in four are mutations of `parents`, if there are any.
fn draw_batch(sampler: &mut Sampler, parents: &[Sample]) -> [Sample; BATCH_SIZE] {
    std::array::from_fn(|lane| {
        if parents.is_empty() || lane % 4 == 0 {
            return sampler.draw();
        }
        let from_the_end = lane * 7 % parents.len();
        sampler.mutate(&parents[parents.len() - 1 - from_the_end])
    })
}

/// At least one input in the care set, and with luck enough to fill the pool.
fn draw_samples<L: Lane>(work: &mut Workspace) -> Result<Vec<Sample>, NoSamples> {
    const MAX_DRAWS: usize = 3 * BATCHES;
    /// With fewer than this after the first batch, chance is unlikely to find more.
    const TOO_FEW: usize = 4;
    let mut sampler = Sampler::new(&work.dag, work.widths.clone());
    let mut care = Evaluator::<L>::new(&work.dag, &work.care);
    let mut samples: Vec<Sample> = Vec::with_capacity(SAMPLES + BATCH_SIZE);
    for draws in 0..MAX_DRAWS {
        // A care set that most draws miss is explored from the samples that are already inside it.
        let is_narrow = samples.len() < draws * BATCH_SIZE / 2;
        if draws == 1 && samples.len() < TOO_FEW {
            samples.extend(solve_for_samples(work)?);
        }
        let drawn = draw_batch(&mut sampler, if is_narrow { &samples } else { &[] });
        care.run_lanes(|input, lane| drawn[lane][input]);
        let inside = care.lanes_where(&work.care);
        for (lane, sample) in drawn.into_iter().enumerate() {
            if has_lane(inside, lane) {
                samples.push(sample);
            }
        }
        if samples.len() >= SAMPLES {
            break;
        }
    }
    if samples.is_empty() { Err(NoSamples::NoneFound) } else { Ok(samples) }
}

impl<L: Lane> Pool<L> {
    pub fn new(work: &mut Workspace) -> Result<Self, NoSamples> {
        let samples = draw_samples::<L>(work)?.into_iter().cycle().take(SAMPLES).collect();
        let evaluator = Evaluator::empty();
        Ok(Pool { kernel: *evaluator.kernel(), samples, counterexamples: Vec::new(), learnt: 0, evaluator })
    }

    /// Whether every value under `root` fits a lane.
    pub fn can_evaluate(dag: &Dag, root: Id) -> bool {
        dag.cone(&[root]).into_iter().all(|id| dag[id].width.bits() <= L::BITS)
    }

    pub fn sample(&self, place: usize) -> &[u128] {
        &self.samples[place]
    }

    /// Takes in the prover's counterexamples, in place of the later half of the samples in turn.
    pub fn learn(&mut self, witnesses: Vec<Sample>) {
        for mut witness in witnesses {
            let place = SAMPLES - 1 - self.learnt % (SAMPLES / 2);
            // A claim may have more inputs than the region.
            witness.truncate(self.samples[place].len());
            self.samples[place] = witness;
            self.learnt += 1;
            self.remember(place);
        }
        self.evaluator.clear();
    }

    /// Marks a sample as a counterexample, which the next selections include.
    pub fn remember(&mut self, place: usize) {
        self.counterexamples.retain(|&other| other != place);
        self.counterexamples.push(place);
    }

    fn evaluate(&mut self, dag: &Dag, root: Id) {
        let input = |number: usize, batch: usize| {
            std::array::from_fn(|lane| L::of(self.samples[batch * BATCH_SIZE + lane][number]))
        };
        let add_noise = |applied: Applied<L>| {
            let [a, b, _] = applied.operands;
            let lanes = domain::lanes_outside(&self.kernel, applied.op, applied.width, a, b);
            domain::add_noise(applied.result, lanes, applied.width, a);
        };
        self.evaluator.extend(dag, root, input, add_noise);
    }

    /// A term's value on each sample.
    pub fn values(&mut self, dag: &Dag, term: Id) -> &[L] {
        self.evaluate(dag, term);
        self.evaluator.values(term)
    }

    /// A term's values on some of the samples.
    pub fn gather(&mut self, dag: &Dag, term: Id, selection: &Selection) -> Batch<L> {
        let values = self.values(dag, term);
        selection.map(|place| values[usize::from(place)])
    }

    /// The places of the samples on which two terms differ in some of `bits`.
    pub fn differences(&mut self, dag: &Dag, a: Id, b: Id, bits: u128) -> impl Iterator<Item = usize> + '_ {
        self.evaluate(dag, a);
        self.evaluate(dag, b);
        let (a, b) = (self.evaluator.values(a), self.evaluator.values(b));
        (0..SAMPLES).filter(move |&place| (a[place] ^ b[place]) & L::of(bits) != L::ZERO)
    }

    /// The latest counterexamples, and then samples of each way that the conditions under `root` can fall.
    pub fn select(&mut self, dag: &Dag, root: Id) -> Selection {
        const MAX_COUNTEREXAMPLES: usize = 40;
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        struct Ranked {
            rank: u16,
            place: u8,
        }
        // The first sample of each kind has rank 1, the second rank 2, and so on.
        let kinds = self.kinds(dag, root);
        let mut seen = [0u16; 256];
        let mut ranked: [Ranked; SAMPLES] = std::array::from_fn(|place| {
            let count = &mut seen[usize::from(kinds[place])];
            *count += 1;
            Ranked { rank: *count, place: place as u8 }
        });
        for &place in self.counterexamples.iter().rev().take(MAX_COUNTEREXAMPLES) {
            ranked[place].rank = 0;
        }
        ranked.select_nth_unstable(BATCH_SIZE);
        let mut selection: Selection = std::array::from_fn(|lane| ranked[lane].place);
        selection.sort_unstable();
        selection
    }

    /// For each sample, a hash of which conditions under `root` hold, and of whether `root` is zero.
    fn kinds(&mut self, dag: &Dag, root: Id) -> [u8; SAMPLES] {
        self.evaluate(dag, root);
        let mut kinds = [0u8; SAMPLES];
        for id in dag.cone(&[root]) {
            if dag[id].width != Width::BOOL && id != root {
                continue;
            }
            for (kind, &value) in kinds.iter_mut().zip(self.evaluator.values(id)) {
                *kind = kind.wrapping_mul(37) ^ u8::from(value == L::ZERO);
            }
        }
        kinds
    }
}
