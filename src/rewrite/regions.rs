//! Optimizing a function region by region.

use super::editor::NewText;
use super::facts::FunctionFacts;
use super::job::Job;
use super::partition::{Cone, MAX_OWNED_MIXED, Partition};
use super::settle::{Placement, Solved, Written, settle};
use super::splice::{DeadCode, Rewrite, forget_split_pairs, splice};
use super::window::{View, Windows};
use super::{Item, Status, Win};
use crate::check::{Change, Hints, Origin, Rejection, Replacement, check_edit};
use crate::engine::solve::Outcome;
use crate::engine::tactics::quick_prover;
use crate::ir::{Constraints, Program};
use crate::llvm::{Constant, Form, Type, Value};
use crate::prove::{Budget, Methods, Prover, Verdict};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// A region, as it was seen when it was solved.
struct Seen<'w> {
    windows: &'w Windows<'w>,
    cone: Cone,
    view: View,
    relies_on: Vec<Value>,
}

type Candidate<'w> = Solved<Seen<'w>>;

impl Candidate<'_> {
    fn rewrite(&self) -> Rewrite<'_> {
        Rewrite { root: self.cut.cone.root, program: &self.win.result, existing: &self.cut.view.existing }
    }

    fn change(&self) -> Change {
        let root = self.win.result.root();
        let node = &self.win.result.dag[root];
        let replacement = match self.cut.view.existing.get(&root) {
            Some(&value) => Replacement::Value(value),
            None if self.rewrite().is_written() => Replacement::Last,
            None => {
                let form = node.constant().map_or(Form::Poison, Form::Int);
                Replacement::Constant(Constant { ty: Type::Int(node.width.bits()), form })
            }
        };
        Change { window: self.cut.view.window.clone(), relies_on: self.cut.relies_on.clone(), replacement }
    }
}

struct Splicing<'w> {
    job: &'w Job<'w>,
    partition: &'w Partition<'w>,
    facts: &'w FunctionFacts<'w>,
}

impl<'w> Placement for Splicing<'w> {
    type Cut = Seen<'w>;
    type Text = (NewText, Vec<Origin>);

    fn changes_timing(&self, candidate: &Candidate) -> bool {
        self.job.changes_timing(None, &candidate.win)
    }

    fn write(&self, candidates: &mut Vec<Candidate>, cost: u32) -> Option<Written<Self::Text>> {
        let Job { module, dialect, .. } = *self.job;
        let spliced = loop {
            let rewrites: Vec<Rewrite> = candidates.iter().map(Candidate::rewrite).collect();
            let spliced = splice(module, self.partition, &rewrites, dialect, DeadCode::Keep);
            match self.job.branch_on_rewritten_freeze(candidates, &spliced.origins) {
                Some(at) => drop(candidates.remove(at)),
                None => break spliced,
            }
        };
        let mut saved = 0;
        for (&at, block) in spliced.applied.iter().zip(spliced.blocks) {
            let win = &mut candidates[at].win;
            win.block = Some(block);
            saved += win.cost_before - win.cost_after;
        }
        let after = if dialect.target.is_additive() { spliced.cost } else { cost.saturating_sub(saved) };
        let text = (spliced.new, spliced.origins);
        (after < cost && !spliced.applied.is_empty()).then_some(Written { text, applied: spliced.applied, cost: after })
    }

    fn work_for_check(&self, cuts: usize) -> u64 {
        let allowance = self.job.solver.effort.allowance();
        allowance.check.max(allowance.shared_check / cuts as u64)
    }

    fn check(
        &self,
        candidates: &[Candidate],
        written: &Written<Self::Text>,
        prover: &mut Prover,
    ) -> Result<Vec<Methods>, Rejection> {
        let (new, origins) = &written.text;
        let changes = written.applied.iter().map(|&at| candidates[at].change()).collect();
        let facts = self.facts;
        let hints = Hints::Windows { origins: origins.clone(), changes, facts: &|value| facts.constraints(value) };
        check_edit(self.job.module, self.job.function, &new.text, &hints, prover)
    }

    /// A solution that needs no facts, and that the prover which was asked for has proved.
    fn second_try(&self, Solved { cut, .. }: &Candidate<'w>, _: bool) -> Option<Candidate<'w>> {
        let Job { solver, dialect, .. } = *self.job;
        let view = cut.windows.view(&cut.cone, None, dialect.target);
        let outcome = solver.solve_confirmed(&view.region, dialect, solver.effort.allowance().check);
        self.job.candidate(cut.windows, &cut.cone, view, &outcome)
    }
}

impl Job<'_> {
    /// The inputs whose facts a win needs. Each costs a proof of all the facts behind it, so the fewer the better.
    fn needed_facts(&self, view: &View, win: &Win) -> Vec<Value> {
        let inputs = &view.region.program.inputs;
        let promised = |at: usize| self.function[view.inputs[at]].attributes.hull();
        let has_facts =
            |at: &usize| inputs[*at].constraints != promised(*at) && inputs[*at].constraints != Constraints::default();
        let mut needed: Vec<usize> = (0..inputs.len()).filter(has_facts).collect();
        let holds_with = |kept: &[usize]| {
            let mut inputs = inputs.clone();
            for (at, input) in inputs.iter_mut().enumerate().filter(|(at, _)| !kept.contains(at)) {
                input.constraints = promised(at);
            }
            let [old, new] =
                [&win.region.program, &win.result].map(|program| Program { inputs: inputs.clone(), ..program.clone() });
            matches!(quick_prover().refines(&old, &new, Budget::Glance), Verdict::Proved(_))
        };
        if needed.is_empty() || holds_with(&[]) {
            return Vec::new();
        }
        for at in needed.clone() {
            let fewer: Vec<usize> = needed.iter().copied().filter(|&other| other != at).collect();
            if !fewer.is_empty() && holds_with(&fewer) {
                needed = fewer;
            }
        }
        needed.into_iter().map(|at| view.inputs[at]).collect()
    }

    /// Whether a proof in this window would choose a freeze that other code may rely on. An arm of a phi may hold another
    /// region's freeze; or another region's phi, which the check takes to depend on every freeze in the window.
    fn shares_a_freeze(&self, cone: &Cone, view: &View) -> bool {
        let function = self.function;
        let open = || view.window.members.iter().filter(|member| member.is_open).map(|member| member.value);
        let is_shared =
            |value: Value| (function[value].is_freeze() || function[value].is_phi()) && !cone.owned.contains(&value);
        open().any(|value| function[value].is_freeze()) && open().any(is_shared)
    }

    fn candidate<'w>(
        &self,
        windows: &'w Windows,
        cone: &Cone,
        mut view: View,
        outcome: &Outcome,
    ) -> Option<Candidate<'w>> {
        let function = self.function;
        if self.shares_a_freeze(cone, &view) {
            return None;
        }
        let mut win = Win::of(&view.region, outcome, self.place(cone.owned.iter().copied()))?;
        win.value.clone_from(&function[cone.root].name);
        win.loop_depth = function.cfg.loops_round(function[cone.root].block).count() as u32;
        forget_split_pairs(&win.result, &win.region.free, &mut view.existing);
        let relies_on = self.needed_facts(&view, &win);
        let candidate = Solved { cut: Seen { windows, cone: cone.clone(), view, relies_on }, win };
        let reads_private_value =
            candidate.rewrite().reads().into_iter().any(|read| windows.is_private(read, cone.root));
        if reads_private_value { None } else { Some(candidate) }
    }

    fn candidates<'w>(
        &self,
        windows: &'w Windows,
        cones: &[Cone],
        facts: &FunctionFacts,
        item: &mut Item,
    ) -> Vec<Candidate<'w>> {
        let views: Vec<View> =
            cones.par_iter().map(|cone| windows.view(cone, Some(facts), self.dialect.target)).collect();
        let regions: Vec<_> = views.iter().map(|view| view.region.clone()).collect();
        let outcomes = self.solver.solve_all(&regions, self.dialect, self.function.values.len(), item.work);
        for ((cone, view), outcome) in cones.iter().zip(&views).zip(&outcomes) {
            let place = if outcome.near_misses.is_empty() { None } else { self.place(cone.owned.iter().copied()) };
            item.note(&view.region, outcome, &place);
        }
        let solved = cones.par_iter().zip(views).zip(outcomes);
        solved.filter_map(|((cone, view), outcome)| self.candidate(windows, cone, view, &outcome)).collect()
    }

    /// A candidate that chooses a freeze anew, while a branch that it meant to remove stays and may read the old one.
    fn branch_on_rewritten_freeze(&self, candidates: &[Candidate], origins: &[Origin]) -> Option<usize> {
        let function = self.function;
        let kept_branch = |origin: &Origin| match *origin {
            Origin::Kept(value) if function.is_scalar_branch(value) => Some(value),
            _ => None,
        };
        let branches: FxHashSet<Value> = origins.iter().filter_map(kept_branch).collect();
        candidates.iter().map(|candidate| &candidate.cut.cone.owned).position(|owned| {
            owned.iter().any(|&value| function[value].is_freeze()) && owned.iter().any(|value| branches.contains(value))
        })
    }

    pub(super) fn by_regions(&self, item: &mut Item) -> Option<NewText> {
        self.by_regions_within(MAX_OWNED_MIXED, item)
    }

    /// `max_mixed` bounds a region of sums, products and bitwise operators.
    pub(super) fn by_regions_within(&self, max_mixed: usize, item: &mut Item) -> Option<NewText> {
        let function = self.function;
        let windows = Windows::new(self.module, Partition::keeping_phis(function, &FxHashSet::default(), max_mixed));
        let partition = &windows.partition;
        if partition.cones.is_empty() && item.program.is_none() && item.work == 0 && item.wins.is_empty() {
            let reason =
                crate::lower::whole(self.module, function).err().map_or(String::new(), |reason| format!(": {reason}"));
            item.status = Status::Skipped(format!("it has no integer logic that bitsat models{reason}"));
            return None;
        }
        let facts = FunctionFacts::of(function);
        let mut candidates = self.candidates(&windows, &partition.cones, &facts, item);

        // Selects can cost more than the phis that they stand for, and so hide a saving in an arm. So where a region
        // with phis gained nothing, its parts get a turn with the phis left in place.
        let solved: FxHashSet<Value> = candidates.iter().map(|candidate| candidate.cut.cone.root).collect();
        let has_phi = |cone: &Cone| cone.owned.iter().any(|&value| function[value].is_phi());
        let unsolved = partition.cones.iter().filter(|cone| !solved.contains(&cone.root) && has_phi(cone));
        let retried: FxHashSet<Value> = unsolved.flat_map(|cone| cone.owned.clone()).collect();
        let phis: FxHashSet<Value> =
            function.values.keys().filter(|&value| retried.contains(&value) && function[value].is_phi()).collect();
        let finer = if phis.is_empty() {
            None
        } else {
            Some(Windows::new(self.module, Partition::keeping_phis(function, &phis, max_mixed)))
        };
        if let Some(finer) = &finer {
            let is_part =
                |cone: &&Cone| cone.owned.iter().all(|&value| retried.contains(&value) && !function[value].is_freeze());
            let parts: Vec<Cone> = finer.partition.cones.iter().filter(is_part).cloned().collect();
            let mut more = self.candidates(finer, &parts, &facts, item);
            more.retain(|more| {
                more.rewrite().reads().into_iter().all(|read| !windows.is_private(read, more.cut.cone.root))
            });
            candidates.extend(more);
            candidates.sort_by_key(|candidate| function.position(candidate.cut.cone.root));
        }
        candidates.retain(|candidate| self.wants(candidate.win.value.as_deref()));
        settle(self.solver, &Splicing { job: self, partition, facts: &facts }, candidates, item).map(|text| text.0)
    }
}
