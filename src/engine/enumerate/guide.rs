//! Following a guide: a term that is right, but that the space may not spell. Each of its values in turn is sought as a small
//! term over those before it. So a long program is as easy as its hardest step, and needs no rule for translation.

use super::bank::Bank;
use super::deduce::Deducer;
use super::enumerator::{Enumerator, Verdict};
use super::find::goal;
use super::space::{START, Term, Terms};
use super::spec::Point;
use crate::ir::{Dag, Evaluator, Id, IdMap, Op};

/// A guide with more operations is not followed.
const MAX_STEPS: usize = 300;
/// Each counterexample has the guide followed again.
const MAX_ROUNDS: usize = 6;
const SAMPLES: usize = 32;
/// How many earlier values one step may read.
const MAX_GIVEN: usize = 5;

/// A term of some class, and its values.
type Given = (usize, Term, Vec<u64>);

impl Enumerator {
    /// A proved program that follows a term over the space's parameters, if it has fewer than `below` operations.
    pub fn follow(&mut self, dag: &Dag, root: Id, below: u32, work: u64) -> Option<Term> {
        let cone = dag.cone(&[root]);
        let is_in_reach = cone.len() <= MAX_STEPS && cone.iter().all(|&id| dag[id].width.bits() <= 64);
        (is_in_reach && self.spec.is_functional()).then_some(())?;
        self.allow(work);
        for _ in 0..MAX_ROUNDS {
            let term = self.follow_on_samples(dag, &cone).filter(|&term| self.terms.size(term) < below)?;
            match self.judge(term) {
                Verdict::Proved(_) => return Some(term),
                Verdict::Refuted => {}
                Verdict::Unknown => break,
            }
        }
        None
    }

    fn follow_on_samples(&mut self, dag: &Dag, cone: &[Id]) -> Option<Term> {
        let (points, root) = (self.working_points(SAMPLES), *cone.last()?);
        let mut evaluator = Evaluator::<u64>::new(dag, &[root]);
        evaluator.run(|input| std::array::from_fn(|lane| points[lane % points.len()].inputs[input]));
        let mut found: IdMap<Given> = IdMap::default();
        for &id in cone.iter().filter(|&&id| dag[id].op != Op::Input || id == root) {
            let classes = &self.space.classes;
            let Some(class) = classes.iter().position(|class| class.width == dag[id].width) else { continue };
            let row = evaluator.value(id)[..points.len()].to_vec();
            let mask = dag[id].width.mask() as u64;
            let at_step = points.iter().zip(&row).map(|(point, &value)| Point { value, mask, ..point.clone() });
            // The nearest come first, and then what those are made of.
            let mut nearest = dag[id].args().to_vec();
            for at in 0..4 * MAX_GIVEN {
                let Some(&earlier) = nearest.get(at) else { break };
                nearest.extend(dag[earlier].args().iter().filter(|arg| !nearest.contains(arg)).collect::<Vec<_>>());
            }
            let given: Vec<Given> =
                nearest.iter().filter_map(|earlier| found.get(earlier).cloned()).take(MAX_GIVEN).collect();
            let term = if id == root {
                self.step(START, &points, &given)
            } else {
                self.step(class, &at_step.collect::<Vec<_>>(), &given)
            };
            found.extend(term.map(|term| (id, (class, term, row))));
        }
        found.get(&root).map(|&(_, term, _)| term)
    }

    /// The term with the fewest operations in all, among those that take the fewest new ones, or one more.
    fn step(&mut self, class: usize, points: &[Point], given: &[Given]) -> Option<Term> {
        const MAX_CANDIDATES: u64 = 60_000;
        let Enumerator { space, terms, meter, .. } = self;
        let mut bank = Bank::new(space, terms, points, given);
        let peels = Deducer::peels(&bank);
        let mut best: Option<(u32, Term)> = None;
        for (size, depth) in [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2)] {
            if (best.is_some() && size + depth > 2) || !meter.has_any_left() {
                break;
            }
            if bank.size < size {
                meter.charge(bank.grow(MAX_CANDIDATES) / 4);
            }
            let mut judge = |terms: &Terms, term: Term| {
                best = best.into_iter().chain([(terms.size(term), term)]).min();
                false
            };
            let mut deducer = Deducer::new((&bank, &peels), goal(points), terms, meter, &mut judge);
            deducer.limit = 400_000;
            deducer.solve(class, &goal(points), depth);
            // Nothing is shorter than a leaf.
            if size == 0 && best.is_some_and(|(operations, _)| operations == 0) {
                break;
            }
        }
        best.map(|(_, term)| term)
    }
}
