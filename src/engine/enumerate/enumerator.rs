//! What the searches of one space share: the spec with its counterexamples, the prover, and the verdicts so far.

use super::space::{Space, Term, Terms};
use super::spec::{Point, Spec, failing_point};
use crate::ir::{BATCH_SIZE, Dag, Id, Op};
use crate::prove::{Answer, Budget, Meter, Methods, Prover};
use rustc_hash::FxHashMap;

/// What one proof may spend.
const PROOF_WORK: u64 = 2_000_000;

/// What became of a program that was right on the samples.
#[derive(Clone, Copy)]
pub(super) enum Verdict {
    Proved(Methods),
    /// The spec now has a point at which it is wrong.
    Refuted,
    Unknown,
}

/// The search of one space for one spec.
pub(crate) struct Enumerator {
    pub space: Space,
    pub terms: Terms,
    pub(super) spec: Spec,
    pub(super) prover: Prover,
    budget: Budget,
    /// The work that is left for the present step.
    pub(super) meter: Meter,
    /// The points that have refuted some program, by their places in the spec.
    pub(super) telling: Vec<usize>,
    pub(super) verdicts: FxHashMap<Term, Verdict>,
    /// Whether a program that is found must not shift too far or divide by zero.
    pub(super) is_for_llvm: bool,
}

impl Enumerator {
    pub fn new(mut space: Space, spec: Spec, prover: Prover, budget: Budget) -> Enumerator {
        let last_bit = u64::from(space.width().bits() - 1);
        space.suggest(&[0, 1, u64::MAX, last_bit]);
        let (terms, meter, telling, verdicts) = Default::default();
        Enumerator { space, terms, spec, prover, budget, meter, telling, verdicts, is_for_llvm: false }
    }

    /// For programs that will have LLVM's or C's meaning.
    pub fn for_llvm(mut self, deadline: Option<std::time::Instant>) -> Enumerator {
        self.prover.meter.deadline = deadline;
        Enumerator { is_for_llvm: true, ..self }
    }

    /// Has the search start from a term's constants, where the space admits any.
    pub fn suggest_constants(&mut self, dag: &Dag, root: Id) {
        const MAX_CONSTANTS: usize = 6;
        let constants = dag.cone(&[root]).into_iter().rev().filter(|&id| dag[id].op == Op::Const);
        self.space.suggest(&constants.map(|id| dag[id].imm as u64).take(MAX_CONSTANTS).collect::<Vec<_>>());
    }

    /// Whether no function at all meets the spec, as far as its points show.
    pub fn is_contradictory(&self) -> bool {
        self.spec.is_contradictory()
    }

    /// Whether some program was right on every sample, and was then neither proved nor refuted.
    pub fn has_left_unproved(&self) -> bool {
        self.verdicts.values().any(|verdict| matches!(verdict, Verdict::Unknown))
    }

    /// How a result of this search was proved.
    pub fn proof(&self, term: Term) -> Option<Methods> {
        if let Verdict::Proved(methods) = self.verdicts.get(&term)? { Some(*methods) } else { None }
    }

    pub(super) fn allow(&mut self, work: u64) {
        self.meter = Meter::with_limit(work);
        self.meter.deadline = self.prover.meter.deadline;
    }

    pub(super) fn judge(&mut self, term: Term) -> Verdict {
        if let Some(&verdict) = self.verdicts.get(&term).filter(|verdict| !matches!(verdict, Verdict::Refuted)) {
            return verdict;
        }
        let (dag, root) = self.terms.alone(&self.space, term);
        let mut verdict = Verdict::Refuted;
        if failing_point(&self.spec.points, &dag, root).is_none() {
            self.prover.allow(if self.budget == Budget::Full { 10 * PROOF_WORK } else { PROOF_WORK });
            match self.prover.decide(&self.spec.claim(&dag, root), self.budget) {
                Answer::Proved(theorem) => verdict = Verdict::Proved(theorem.methods()),
                Answer::Refuted(samples) => samples.into_iter().for_each(|sample| self.spec.learn(sample)),
                Answer::Unknown => verdict = Verdict::Unknown,
            }
            self.meter.charge(self.prover.meter.spent());
        }
        self.telling.extend(failing_point(&self.spec.points, &dag, root).filter(|at| !self.telling.contains(at)));
        self.verdicts.insert(term, verdict);
        verdict
    }

    /// The points to work on: a few that look random, which make the best keys; the latest counterexamples; and then others, up to a
    /// power of two that is at least `least`.
    pub(super) fn working_points(&self, least: usize) -> Vec<Point> {
        const RICH: usize = 4;
        let points = &self.spec.points;
        let mut rich: Vec<usize> = (0..points.len()).collect();
        rich.sort_by_key(|&at| std::cmp::Reverse(points[at].richness()));
        rich.truncate(RICH);
        let count = (RICH + self.telling.len()).next_power_of_two().clamp(least, BATCH_SIZE);
        let mut seen = rustc_hash::FxHashSet::default();
        // Neighbours in the spec are alike, so the rest go by strides.
        let others = (0..7).flat_map(|start| (start..points.len()).step_by(7));
        let places = rich.into_iter().chain(self.telling.iter().rev().copied()).chain(others);
        let mut chosen: Vec<Point> =
            places.filter(|&at| seen.insert(at)).take(count).map(|at| points[at].clone()).collect();
        let idle = Point { inputs: vec![0; self.space.parameters.len()], value: 0, mask: 0 };
        chosen.resize(count, chosen.first().cloned().unwrap_or(idle));
        chosen
    }
}
