//! Finding a program: the bank and the search from the top take turns, so that each has about half of the work.

use super::bank::Bank;
use super::deduce::{Deducer, Goal};
use super::enumerator::{Enumerator, Verdict};
use super::inverse::Wanted;
use super::space::{START, Term, Terms};
use super::spec::{Point, failing_point, is_defined};
use crate::ir::BATCH_SIZE;

/// The rate at which the bank's candidates are charged to the meter, at eight samples each.
const CANDIDATES_PER_UNIT: u64 = 16;
/// The most candidates of one size, at eight samples each. Their rows take some 300 MB.
const MAX_CANDIDATES: u64 = 6_000_000;
/// No space that is worth searching has new terms for longer.
const MAX_SIZE: usize = 24;
/// The samples are changed once so many programs were right on them and wrong elsewhere.
const MAX_FALSE_HITS: usize = 6;

pub(super) fn goal(points: &[Point]) -> Goal {
    points.iter().map(|point| Wanted { value: point.value, mask: point.mask }).collect()
}

/// How a search on one set of samples ends.
enum Round {
    /// It is right at every point that is known.
    Found(Term),
    /// With the places of some points that the samples should have.
    Misled(Vec<usize>),
    GaveUp,
}

impl Enumerator {
    /// A proved program of fewer than `below` operations, if this much work finds one. Smaller ones are tried first.
    pub fn find(&mut self, below: u32, work: u64) -> Option<Term> {
        self.allow(work);
        while self.meter.has_any_left() {
            let round = if self.spec.is_functional() { self.round(below) } else { self.round_of_relation(below) };
            match round {
                Round::Found(term) if matches!(self.judge(term), Verdict::Proved(_)) => return Some(term),
                Round::Found(_) => {}
                Round::Misled(places) => self.telling.extend(places),
                Round::GaveUp => break,
            }
        }
        None
    }

    fn round(&mut self, below: u32) -> Round {
        let points = self.working_points(8);
        let Enumerator { space, terms, spec, meter, verdicts, is_for_llvm, .. } = self;
        let mut bank = Bank::new(space, terms, &points, &[]);
        let (peels, scale) = (Deducer::peels(&bank), bank.lanes as u64 / 8);
        let (mut found, mut misleading) = (None, Vec::new());
        let mut judge = |terms: &Terms, term: Term| {
            if terms.size(term) >= below || verdicts.contains_key(&term) {
                return false;
            }
            let (dag, root) = terms.alone(space, term);
            match failing_point(&spec.points, &dag, root) {
                Some(place) => misleading.push(place),
                None if *is_for_llvm && !is_defined(&spec.points, &dag) => {}
                None => found = Some(term),
            }
            found.is_some() || misleading.len() >= MAX_FALSE_HITS
        };
        let mut can_grow = true;
        for turn in 0..MAX_SIZE {
            // Once the bank is full, each turn undoes one operation more.
            let depths = if can_grow { 0..=bank.size.saturating_sub(1) } else { turn - 1..=turn - 1 };
            let mut deducer = Deducer::new((&bank, &peels), goal(&points), terms, meter, &mut judge);
            let mut depths = depths.filter(|depth| *depth < below as usize);
            let is_over = depths.any(|depth| deducer.solve_whole(depth)) || {
                let tree = deducer.by_cases(if can_grow { bank.size } else { bank.lanes });
                // A tree is made to fit, so one that is wrong says that there are too few samples.
                tree.is_some_and(|tree| (0..MAX_FALSE_HITS).any(|_| deducer.offer(tree)))
            };
            if is_over || !meter.has_any_left() || turn > below as usize {
                break;
            }
            let affordable = meter.limit.saturating_sub(meter.spent()).saturating_mul(CANDIDATES_PER_UNIT) / 3;
            let most = affordable.min(MAX_CANDIDATES) / scale;
            can_grow &= bank.next_count() <= most && bank.size + 1 < below as usize;
            if can_grow {
                meter.charge(bank.grow(most) * scale / CANDIDATES_PER_UNIT + 20);
            }
        }
        misleading.dedup();
        found
            .map_or_else(|| if misleading.is_empty() { Round::GaveUp } else { Round::Misled(misleading) }, Round::Found)
    }

    /// A relation gives no goal to work down from, so each term of the bank is tried on the latest samples.
    fn round_of_relation(&mut self, below: u32) -> Round {
        let Enumerator { space, terms, spec, meter, verdicts, .. } = self;
        let count = (BATCH_SIZE / 2).max(spec.call_count()) / spec.call_count() * spec.call_count();
        let mut points = spec.points[spec.points.len().saturating_sub(count)..].to_vec();
        let count = points.len();
        if count > BATCH_SIZE {
            return Round::GaveUp;
        }
        points.resize(count.next_power_of_two().max(8), points[0].clone());
        let mut bank = Bank::new(space, terms, &points, &[]);
        while bank.size < MAX_SIZE.min(below as usize) {
            for entry in bank.shelves[START].level(bank.size) {
                if !meter.try_charge(1) {
                    return Round::GaveUp;
                }
                if spec.holds_on_last(&bank.shelves[START].row(entry)[..count]) {
                    let term = bank.term(terms, START, entry);
                    if !verdicts.contains_key(&term) {
                        return Round::Found(term);
                    }
                }
            }
            meter.charge(bank.grow(MAX_CANDIDATES / 4) / 4);
        }
        Round::GaveUp
    }
}
