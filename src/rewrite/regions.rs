//! Optimizing a function region by region.

use super::editor::NewText;
use super::facts::FunctionFacts;
use super::function::Job;
use super::partition::{Cone, MAX_OWNED_MIXED, Partition};
use super::splice::{DeadCode, Rewrite, forget_split_pairs, splice};
use super::window::{View, Windows};
use super::{Item, Status, Win};
use crate::check::{Change, Hints, Origin, Rejection, Replacement, check_edit};
use crate::engine::solve::Outcome;
use crate::engine::tactics::quick_prover;
use crate::ir::{Constraints, Program};
use crate::llvm::{Constant, Form, Type, Value};
use crate::prove::{Budget, Meter, Verdict};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

/// A solution that has not been checked yet.
struct Candidate<'w> {
    windows: &'w Windows<'w>,
    cone: Cone,
    view: View,
    win: Win,
    relies_on: Vec<Value>,
    /// Whether it is what was found after the first solution went unproved.
    is_second: bool,
}

impl Candidate<'_> {
    fn rewrite(&self) -> Rewrite<'_> {
        Rewrite { root: self.cone.root, program: &self.win.result, existing: &self.view.existing }
    }

    fn change(&self) -> Change {
        let root = self.win.result.root();
        let node = &self.win.result.dag[root];
        let replacement = match self.view.existing.get(&root) {
            Some(&value) => Replacement::Value(value),
            None if self.rewrite().is_written() => Replacement::Last,
            None => {
                let form = node.constant().map_or(Form::Poison, Form::Int);
                Replacement::Constant(Constant { ty: Type::Int(node.width.bits()), form })
            }
        };
        Change { window: self.view.window.clone(), relies_on: self.relies_on.clone(), replacement }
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
        let candidate = Candidate { windows, cone: cone.clone(), view, win, relies_on, is_second: false };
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
        let outcomes = self.optimizer.solve_all(&regions, self.dialect, self.function.values.len(), item.work);
        for ((cone, view), outcome) in cones.iter().zip(&views).zip(&outcomes) {
            let place = if outcome.near_misses.is_empty() { None } else { self.place(cone.owned.iter().copied()) };
            item.note(&view.region, outcome, &place);
        }
        let solved = cones.par_iter().zip(views).zip(outcomes);
        solved.filter_map(|((cone, view), outcome)| self.candidate(windows, cone, view, &outcome)).collect()
    }

    /// What to try in the place of a candidate that was not proved: a solution that needs no facts, and that the prover
    /// which was asked for has proved.
    fn second_try<'w>(&self, first: &Candidate<'w>, item: &mut Item) -> Option<Candidate<'w>> {
        if first.is_second {
            return None;
        }
        item.note_unconfirmed();
        let view = first.windows.view(&first.cone, None, self.dialect.target);
        let outcome = self.optimizer.solve_part_confirmed(&view.region, self.dialect);
        Some(Candidate { is_second: true, ..self.candidate(first.windows, &first.cone, view, &outcome)? })
    }

    /// A candidate that chooses a freeze anew, while a branch that it meant to remove stays and may read the old one.
    fn branch_on_rewritten_freeze(&self, candidates: &[Candidate], origins: &[Origin]) -> Option<usize> {
        let function = self.function;
        let kept_branch = |origin: &Origin| match *origin {
            Origin::Kept(value) if function.is_scalar_branch(value) => Some(value),
            _ => None,
        };
        let branches: FxHashSet<Value> = origins.iter().filter_map(kept_branch).collect();
        candidates.iter().map(|candidate| &candidate.cone.owned).position(|owned| {
            owned.iter().any(|&value| function[value].is_freeze()) && owned.iter().any(|value| branches.contains(value))
        })
    }

    /// Splices the candidates in and checks the text, until all that are left are proved.
    fn apply(
        &self,
        partition: &Partition,
        mut candidates: Vec<Candidate>,
        facts: &FunctionFacts,
        item: &mut Item,
    ) -> Option<NewText> {
        while !candidates.is_empty() {
            let changes_timing = |Candidate { win, .. }: &Candidate| {
                self.changes_timing(None, &win.region.program, &win.result, &win.region.free)
            };
            if let Some(at) = candidates.iter().position(changes_timing) {
                item.held_back.insert(candidates.remove(at).win.value);
                continue;
            }
            let rewrites: Vec<Rewrite> = candidates.iter().map(Candidate::rewrite).collect();
            let spliced = splice(self.module, partition, &rewrites, self.dialect, DeadCode::Keep);
            if let Some(at) = self.branch_on_rewritten_freeze(&candidates, &spliced.origins) {
                candidates.remove(at);
                continue;
            }
            let applied = || spliced.applied.iter().map(|&at| &candidates[at]);
            let saved: u32 = applied().map(|candidate| candidate.win.before - candidate.win.after).sum();
            let after = if self.dialect.target.is_additive() { spliced.cost } else { item.after.saturating_sub(saved) };
            if after >= item.after {
                return None;
            }
            let changes = applied().map(Candidate::change).collect();
            let hints = Hints::Windows { origins: spliced.origins, changes, facts: &|value| facts.constraints(value) };
            // Each change is proved with a copy of this.
            let mut prover = self.optimizer.prover.clone();
            prover.meter = Meter::with_limit(self.optimizer.effort.work_for_check(candidates.len()));
            let checked = check_edit(self.module, self.function, &spliced.new.text, &hints, &mut prover);
            item.clock_struck |= prover.clock_struck;
            match checked {
                Ok(proofs) => {
                    item.after = after;
                    for ((candidate, methods), block) in applied().zip(proofs).zip(spliced.blocks) {
                        item.wins.push(Win { methods, block: Some(block), ..candidate.win.clone() });
                    }
                    return Some(spliced.new);
                }
                Err(Rejection::Unproved(changes)) => {
                    for at in changes.into_iter().rev().map(|change| spliced.applied[change]) {
                        match self.second_try(&candidates[at], item) {
                            Some(second) => candidates[at] = second,
                            None => drop(candidates.remove(at)),
                        }
                    }
                }
                Err(rejection) => {
                    item.reject(&rejection);
                    return None;
                }
            }
        }
        None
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
        let solved: FxHashSet<Value> = candidates.iter().map(|candidate| candidate.cone.root).collect();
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
                more.rewrite().reads().into_iter().all(|read| !windows.is_private(read, more.cone.root))
            });
            candidates.extend(more);
            candidates.sort_by_key(|candidate| function.position(candidate.cone.root));
        }
        candidates.retain(|candidate| self.wants(candidate.win.value.as_deref()));
        self.apply(partition, candidates, &facts, item)
    }
}
