//! A small function as straight-line code: loads of whole words, integer logic, and stores of whole words.
//!
//! Its loops are unrolled and its locals are seen through, so the search gets one term for each result and goes by their
//! values. A function of vectors is solved for one lane.

mod terms;
mod words;
mod write;

pub(crate) use terms::Terms;
pub(crate) use words::Word;
pub(in crate::rewrite) use write::Body;
pub(crate) use write::ClosedForm;

use super::price::{cost_of, instruction_cost};
use crate::check::{self, Side};
use crate::engine::cost::Target;
use crate::engine::solve::{Dialect, JointOutcome, Solver};
use crate::engine::tactics::quick_prover;
use crate::ir::{IdSet, Program};
use crate::llvm::{Block, Function, Kind, Module};
use crate::prove::Meter;
use terms::Lowered;
use words::Memory;

/// The work that goes into finding a loop's bound, in the units of a [`Meter`].
const BOUND_WORK: u64 = 200_000;
/// How much longer than a loop's text its closed form may be.
const MAX_GROWTH: u32 = 64;

/// What a closed form is wanted of.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
    /// How many of its first instructions stay whatever becomes of the rest.
    pub context: usize,
    pub dialect: Dialect<'a>,
    /// What the search may spend, in the units of a [`Meter`].
    pub work: u64,
}

/// What the search for a closed form came to.
#[derive(Default)]
pub(crate) struct Attempt {
    /// Nothing has proved yet that it may replace the function.
    pub found: Option<ClosedForm>,
    pub outcome: JointOutcome,
}

impl Terms {
    /// What the loads and stores cost. Only LLVM needs an instruction for each address.
    fn access_cost(&self, target: &Target) -> u32 {
        let cost = |offset: i64| 1 + u32::from(offset != 0 && !target.is_machine());
        self.loads.iter().chain(&self.stores).map(|word| cost(word.offset)).sum()
    }

    fn logic_cost(&self, target: &Target) -> u32 {
        let free: IdSet = self.free().into_iter().collect();
        target.price_of_all(&self.program.dag, &self.program.roots, &free).value
    }
}

/// What the source costs, which a closed form must beat.
struct Bar {
    counted: u32,
    /// Of its text. On a machine, that may be less than its instructions cost one by one.
    size: u32,
    /// Of a run, if it has a loop. A closed form that is longer than the text must cost less than `most`.
    by_rounds: u32,
    most: u32,
}

impl Subject<'_> {
    fn memory(&self) -> Memory {
        let layout = self.module.layout();
        Memory {
            is_big_endian: layout.is_big_endian,
            widest: layout.address_width().map_or(1, |width| i64::from(width.bits() / 8)),
            needs_alignment: self.dialect.needs_alignment,
        }
    }

    /// `plain` has the source's own accesses.
    fn bar(&self, lowered: &Lowered, plain: &Terms, target: &Target) -> Bar {
        let function = self.function;
        let cost = |value| instruction_cost(function, value, self.dialect.target);
        let context = function.blocks[Block::ENTRY].values().take(self.context);
        let packing = function.reachable().filter(|&value| matches!(function[value].kind, Kind::InsertValue(_)));
        let counted = cost_of(function, self.dialect.target).saturating_sub(context.chain(packing).map(cost).sum());
        let straight = plain.logic_cost(target) + plain.access_cost(target);
        if !function.cfg.has_loop() {
            let has_locals = function.reachable().any(|value| matches!(function[value].kind, Kind::Alloca { .. }));
            let size = match plain.lanes {
                Some(_) if !target.is_additive() => straight,
                _ if has_locals || target.is_additive() => counted,
                _ => counted.min(straight),
            };
            return Bar { counted, size, by_rounds: size, most: size };
        }

        let listing = &lowered.behaviour.listing;
        let later_rounds =
            |(&block, &visits): (&Block, &u32)| (visits - 1) * function.blocks[block].values().map(cost).sum::<u32>();
        let longest: u32 = listing.visits.iter().map(later_rounds).sum();
        let by_rounds = counted + if listing.may_end_early { longest / 2 } else { longest };
        // What costs nearly as much as all the rounds is only the loop unrolled, and that is the compiler's to decide.
        // And a loop that may end early is quicker on some inputs, so its closed form must gain more.
        let worth = if listing.may_end_early { by_rounds / 2 } else { by_rounds };
        let most = worth.min(straight * 3 / 4).min(counted + MAX_GROWTH).max(counted);
        Bar { counted, size: counted, by_rounds, most }
    }

    fn solve(&self, solver: &Solver, terms: Terms, bar: &Bar, dialect: Dialect, attempt: &mut Attempt) {
        let limit = attempt.found.as_ref().map_or(bar.most, |found| found.after);
        let accesses = terms.access_cost(dialect.target);
        let Some(bound) = limit.checked_sub(accesses).filter(|&bound| bound > 0) else { return };
        let work = self.work.saturating_sub(attempt.outcome.work);
        let mut result = solver.solve_jointly(&terms.program, &terms.free(), dialect, work, &mut attempt.outcome);
        // A root that the search has left alone is still as it was lowered, and now runs whatever the branches were.
        let unchanged: Vec<_> =
            result.roots.iter().copied().filter(|root| terms.program.roots.contains(root)).collect();
        let has_branches = self.function.blocks.len() > 1;
        let flat = result.dag.rebuild(&unchanged, |dag, id, node| match dag.unpoisoned(&node) {
            _ if terms.existing.contains_key(&id) => id,
            Some(arm) => arm,
            None if has_branches => dag.add_without_trap(node),
            None => dag.add(node),
        });
        for root in &mut result.roots {
            *root = flat.get(root).copied().unwrap_or(*root);
        }

        let free: IdSet = terms.free().into_iter().collect();
        let logic = dialect.target.price_of_all(&result.dag, &result.roots, &free).value;
        if logic < bound {
            let after = logic + accesses;
            let before = if after < bar.size { bar.size } else { bar.by_rounds };
            attempt.found =
                Some(ClosedForm { source: terms, result, counted: bar.counted, before, after, freezes_bytes: false });
        }
    }
}

impl Solver {
    /// The cheapest straight-line code that is found for a function, if that is cheaper than the function.
    pub(crate) fn closed_form(&self, subject: Subject) -> Attempt {
        let Subject { module, function, context, .. } = subject;
        let mut attempt = Attempt::default();
        let mut prover = quick_prover();
        prover.meter = Meter::with_limit(BOUND_WORK.min(subject.work));
        let bounded = check::bounded(Side { module, function }, true, &mut prover);
        attempt.outcome.work = prover.meter.spent();
        let Ok((build, behaviour)) = bounded else { return attempt };
        let lowered = Lowered { function, context, build, behaviour };
        let Some(plain) = lowered.terms(Memory { widest: 1, ..subject.memory() }) else { return attempt };
        // New accesses are written with plain pointers.
        if module.has_typed_pointers && plain.has_accesses() {
            return attempt;
        }

        let dialect = if plain.lanes.is_some() { subject.dialect.for_vectors() } else { subject.dialect };
        let bar = subject.bar(&lowered, &plain, dialect.target);
        let merged = lowered.terms(subject.memory()).filter(Terms::has_merged_word);
        // With one result and no control flow, the logic on its own is a region like any other.
        let is_region = merged.is_some() && function.blocks.len() == 1 && plain.program.roots.len() == 1;
        if let Some(merged) = merged {
            subject.solve(self, merged, &bar, dialect, &mut attempt);
        }
        if attempt.found.is_none() && !is_region {
            subject.solve(self, plain, &bar, dialect, &mut attempt);
        }
        attempt
    }
}

/// What a loop-free function does to each lane of its vectors, if it treats them all alike.
pub(crate) fn one_lane(side: Side) -> Option<Program> {
    if side.function.cfg.has_loop() {
        return None;
    }
    let (build, behaviour) = check::bounded(side, true, &mut quick_prover()).ok()?;
    let lowered = Lowered { function: side.function, context: 0, build, behaviour };
    let terms = lowered.terms(Memory { is_big_endian: false, widest: 1, needs_alignment: false })?;
    (terms.lanes.is_some() && !terms.has_accesses()).then_some(terms.program)
}
