//! Granting [`Wishes`] on one region: terms within a repertoire, the shortest term, and the others that are as good.

use super::canonical::add_canonical;
use super::legalize::Finisher;
use super::region::{Outcome, Solution};
use super::wishes::{Repertoire, Wishes};
use super::{Solver, definitions};
use crate::engine::enumerate::{Bound, Enumerator, Spec, Term};
use crate::engine::saturate::Graph;
use crate::engine::search::Workspace;
use crate::ir::{Id, IdSet, Op};

/// Enumeration finds nothing as long as this.
const MAX_ENUMERATED: u32 = 12;
/// Enumeration all but never improves a function of more inputs.
const MAX_INPUTS: usize = 4;
/// The sizes of the terms that it may improve. The search of each site has seen through shorter ones.
const LONG: std::ops::RangeInclusive<u32> = 5..=60;
/// A term that is defined in few operators may be long, and then is only written out.
const MAX_EXPLORED: u32 = 400;

/// The search of the programs that a repertoire gives a region.
struct Exhaustive {
    search: Enumerator,
    description: String,
}

impl Exhaustive {
    /// `None` if the region is no function of a few machine words, or may read values that cost nothing.
    fn new(work: &Workspace, repertoire: Repertoire, best: Id) -> Option<Exhaustive> {
        let width = work.dag[best].width;
        (work.free.is_empty() && work.widths.iter().chain([&width]).all(|width| width.bits() <= 64)).then_some(())?;
        let (space, description) = repertoire.space(&work.widths, width, &work.dag, &[best], work.target);
        let spec = Spec::of_term(&work.dag, &work.widths, &work.care, best);
        let mut search = Enumerator::new(space, spec, work.prover.clone(), crate::prove::Budget::Normal)
            .for_llvm(work.prover.meter.deadline);
        search.suggest_constants(&work.dag, best);
        Some(Exhaustive { search, description })
    }

    /// A program that the search has proved, as a term of the region. The graph learns of it.
    fn adopt(&self, work: &mut Workspace, term: Term) -> Id {
        let inputs: Vec<Id> = (0..work.widths.len()).map(|at| work.dag.input(work.widths[at], at)).collect();
        let built = self.search.terms.build(&self.search.space, term, &mut work.dag, &inputs);
        let term = work.dag.rebuild(&[built], |dag, _, node| dag.fold(node))[&built];
        work.graph.equate(&work.dag, [work.source, term], "enumeration", String::new);
        term
    }
}

fn size(work: &Workspace, term: Id) -> u32 {
    work.operations(term).len() as u32
}

impl Solver {
    /// A shorter program than `best`, by enumeration.
    fn enumerated(
        &self,
        work: &mut Workspace,
        repertoire: Repertoire,
        best: Id,
        below: u32,
        budget: u64,
    ) -> Option<Id> {
        let mut exhaustive = Exhaustive::new(work, repertoire, best).filter(|_| below > 1)?;
        let term = exhaustive.search.find(below.min(MAX_ENUMERATED), budget)?;
        Some(exhaustive.adopt(work, term))
    }

    /// Terms that keep to a repertoire, the cheapest last. `terms` are what was found with no regard to it.
    fn within(&self, work: &mut Workspace, repertoire: Repertoire, terms: &[Id]) -> Vec<Id> {
        let best = terms.last().copied().unwrap_or(work.source);
        let starts = terms.iter().rev().take(2).chain([&work.source]);
        let mut found: Vec<Id> =
            starts.filter_map(|&term| definitions::within(repertoire, &mut work.dag, term, work.target)).collect();
        let cheapest = found.iter().copied().min_by_key(|&term| work.price(term));
        if let Some(start) = cheapest.filter(|&term| size(work, term) <= MAX_EXPLORED) {
            let allowed =
                Op::ALL.iter().copied().filter(|&op| work.allowed.has(op) && repertoire.may_have(op)).collect();
            let graph = std::mem::replace(&mut work.graph, Graph::new(&work.dag, allowed, false));
            let unlimited =
                (std::mem::replace(&mut work.source, start), std::mem::replace(&mut work.allowed, allowed), graph);
            work.fill_graph(start);
            let explored = self.explore(work).terms;
            found.extend(
                explored
                    .into_iter()
                    .filter_map(|term| definitions::within(repertoire, &mut work.dag, term, work.target)),
            );
            (work.source, work.allowed, work.graph) = unlimited;
        }
        for &term in &found {
            work.graph
                .equate(&work.dag, [work.source, term], "definitions", || "only some operators are permitted".into());
        }
        if self.effort.searches() {
            let below = found.iter().map(|&term| size(work, term)).min().unwrap_or(u32::MAX);
            let share = if found.is_empty() { 4 } else { 32 };
            found.extend(self.enumerated(work, repertoire, best, below, self.effort.allowance().enumeration / share));
        }
        found.sort_by_key(|&term| (std::cmp::Reverse(work.price(term)), term));
        found.dedup();
        found
    }

    /// How many operations any program for the region has, and a shorter one than `best` if that turns up.
    fn lower_bound(&self, work: &mut Workspace, repertoire: Repertoire, best: Id) -> Option<(Bound, Option<Id>)> {
        let mut exhaustive = Exhaustive::new(work, repertoire, best)?;
        let (operations, shorter) =
            exhaustive.search.lower_bound(size(work, best), 3 * self.effort.allowance().lower_bound);
        let shorter = shorter.map(|term| exhaustive.adopt(work, term));
        Some((Bound { operations, is_met: false, space: exhaustive.description }, shorter))
    }

    /// The terms of a region with what wishes and enumeration add, the cheapest last. This also finds the lower bound.
    pub(super) fn granted(
        &self,
        work: &mut Workspace,
        wishes: Wishes,
        mut terms: Vec<Id>,
        outcome: &mut Outcome,
    ) -> Vec<Id> {
        if wishes.repertoire.is_limited() {
            terms = self.within(work, wishes.repertoire, &terms);
        }
        let allowance = self.effort.allowance();
        let budget = if wishes.is_minimal { allowance.lower_bound / 4 } else { allowance.last_enumeration };
        if budget == 0 {
            return terms;
        }
        let cheapest = terms.iter().rev().copied().min_by_key(|&term| work.price(term).value);
        let best = cheapest.or((!outcome.is_forced).then_some(work.source));
        let Some(mut best) = best.filter(|&best| work.dag[best].op != Op::Poison) else { return terms };
        let mut offer = |work: &Workspace, best: &mut Id, term: Option<Id>| {
            if let Some(term) = term.filter(|&term| work.price(term) < work.price(*best)) {
                terms.push(term);
                *best = term;
            }
        };
        let is_promising = work.widths.len() <= MAX_INPUTS && (wishes.is_minimal || LONG.contains(&size(work, best)));
        if is_promising {
            let found = self.enumerated(work, wishes.repertoire, best, size(work, best), budget);
            offer(work, &mut best, found);
        }
        if wishes.is_minimal
            && let Some((bound, shorter)) = self.lower_bound(work, wishes.repertoire, best)
        {
            offer(work, &mut best, shorter);
            outcome.bound = Some(bound);
        }
        terms
    }

    /// Other solutions that cost what `best` does: from `terms`, and from enumeration at its length.
    pub(super) fn equals(
        &self,
        work: &mut Workspace,
        finisher: &mut Finisher,
        best: Id,
        terms: &[Id],
    ) -> Vec<Solution> {
        let (wishes, budget) = (finisher.dialect.wishes, self.effort.allowance().lower_bound);
        let mut found = terms.to_vec();
        if let Some(mut exhaustive) = Exhaustive::new(work, wishes.repertoire, best) {
            let all = exhaustive.search.all_of_length(size(work, best), wishes.results.saturating_mul(4), budget);
            found.extend(all.into_iter().map(|term| exhaustive.adopt(work, term)));
        }
        // Two spellings of one program are not two results.
        let spelling = |work: &mut Workspace, term: Id| {
            work.dag.rebuild(&[term], |dag, _, node| {
                let folded = dag.fold(node);
                add_canonical(dag, dag[folded])
            })[&term]
        };
        let mut shown = IdSet::from_iter([spelling(work, best)]);
        found.retain(|&term| work.price(term).value == work.price(best).value && shown.insert(spelling(work, term)));
        let solutions = found.into_iter().filter_map(|term| {
            finisher.prover.allow(budget / 3);
            Some(finisher.finish(work, term, u32::MAX)?.1)
        });
        solutions.take(wishes.results - 1).collect()
    }
}
