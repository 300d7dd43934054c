//! Turning the wins in a corpus into rules, a file at a time.

use super::core::{Core, CoreKey};
use super::generalize::{self, cost_by_rules};
use super::novel::{Llvm, Question, are_novel};
use super::samples::Samples;
use super::savings;
use crate::engine::cost::Target;
use crate::engine::effort::Effort;
use crate::engine::rules::{Finding, Rule, RuleSet};
use crate::engine::solve::{Dialect, Solver};
use crate::ir::{Op, Program, Width};
use crate::rewrite::{Item, Win};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// What became of the wins.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Tally {
    /// All of them.
    pub wins: usize,
    /// Those that the rules in use, or LLVM, do not find, and that say more than a branch above them does.
    pub new: usize,
    /// Those of them that became rules.
    pub ruled: usize,
    /// Those that became rules at several widths.
    pub general: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        self.wins += other.wins;
        self.new += other.new;
        self.ruled += other.ruled;
        self.general += other.general;
    }
}

pub(crate) struct Miner<'a> {
    target: &'a Target,
    /// With this, a core is new if LLVM misses it, whatever bitsat's rules know.
    llvm: Option<Llvm<'a>>,
    /// Has the rules in use.
    by_rules: Solver,
    /// Real code repeats itself, so each core is generalized once.
    rules: Mutex<FxHashMap<CoreKey, Arc<OnceLock<Option<Rule>>>>>,
}

/// A win, and those of its cores that may become rules.
struct Candidate {
    origin: String,
    /// What the win saved where it stood. Values with other uses may make that less than its cores do.
    saving: u32,
    cores: Vec<Core>,
}

impl Core {
    /// Whether the core says only that a test is known: it compares plain values that its conditions order, or one of
    /// its conditions is one of its tests. A flag's promise is no such condition.
    fn restates_a_condition(&self) -> bool {
        let mut dag = self.dag.clone();
        let left = dag.cone(&[self.lhs]);
        let mut promises = Vec::new();
        for &id in left.iter().filter(|&&id| !self.dag[id].op.is_comparison()) {
            promises.extend(self.dag[id].op.allowed_flags().each().map(|flag| dag.keeps(id, flag)));
        }
        let samples = Samples::new(&dag, &self.widths);
        let mut assumed = self.conditions.clone();
        assumed.retain(|&condition| !promises.iter().any(|&promise| samples.agree(condition, promise)));
        if assumed.is_empty() {
            return false;
        }
        if dag[self.lhs].op.is_comparison() && dag[self.rhs].op == Op::Const {
            return true;
        }
        let mut tests = left.into_iter().filter(|&id| dag[id].width == Width::BOOL);
        tests.any(|test| assumed.iter().any(|&known| samples.are_one_test(known, test)))
    }

    fn question(&self) -> Question {
        let source = self.program();
        let target = Program::straight(source.dag.clone(), source.inputs.clone(), self.rhs);
        Question { source, target, assumed: self.conditions.clone() }
    }
}

impl<'a> Miner<'a> {
    /// `known` are the rules in use besides the built-in ones.
    pub fn new(known: &[Rule], target: &'a Target, llvm: Option<Llvm<'a>>) -> Self {
        let by_rules = Solver::new(RuleSet::new(known.to_vec()), Effort::Rules);
        Miner { target, llvm, by_rules, rules: Mutex::default() }
    }

    fn new_cores(&self, win: &Win) -> Vec<Core> {
        // A rule has one result, and no loop.
        if win.result.roots.len() != 1 || win.removes_loop() {
            return Vec::new();
        }
        let asks_rules = self.llvm.is_none();
        if asks_rules && self.by_rules.solve(&win.region, Dialect::latest(self.target)).cost() <= win.cost_after {
            return Vec::new();
        }
        let is_derived =
            |core: &Core| cost_by_rules(&self.by_rules, &core.program(), self.target) <= core.cost_after(self.target);
        let mut cores = savings::cores(win, self.target);
        cores.retain(|core| !core.restates_a_condition());
        if asks_rules {
            cores.retain(|core| !is_derived(core));
        }
        cores
    }

    fn rule(&self, core: &Core) -> Option<Rule> {
        let cell = self.rules.lock().unwrap_or_else(PoisonError::into_inner).entry(core.key()).or_default().clone();
        cell.get_or_init(|| generalize::for_saving(core, self.by_rules.rules.extra(), self.target)).clone()
    }

    /// Calls `found` with the rule of each core, and returns what this win adds to the tally.
    fn make_rules(&self, candidate: &Candidate, found: &(impl Fn(Finding) + Sync)) -> Tally {
        let mut is_ruled = true;
        let mut is_general = true;
        for core in &candidate.cores {
            let Some(rule) = self.rule(core) else {
                is_ruled = false;
                continue;
            };
            is_general &= rule.open_widths() > 0;
            let saving = candidate.saving.min(core.cost_before(self.target) - core.cost_after(self.target));
            let origins = vec![candidate.origin.clone()];
            found(Finding { rule, occurrences: 1, saving: saving.into(), origins, is_provisional: true });
        }
        Tally { wins: 0, new: 1, ruled: is_ruled.into(), general: (is_ruled && is_general).into() }
    }

    /// Calls `found` with each rule as soon as it is proved, in no fixed order.
    pub fn mine(&self, file: &str, items: &[Item], found: impl Fn(Finding) + Sync) -> Result<Tally, String> {
        let candidates_of = |item: &Item| -> Vec<Candidate> {
            let candidate = |win: &Win| Candidate {
                origin: format!("{file}:{}", item.name),
                saving: win.cost_before.saturating_sub(win.cost_after),
                cores: self.new_cores(win),
            };
            item.wins.par_iter().with_max_len(1).map(candidate).collect()
        };
        let mut candidates: Vec<Candidate> = items.par_iter().with_max_len(1).flat_map_iter(candidates_of).collect();
        let mut tally = Tally { wins: candidates.len(), ..Tally::default() };
        if let Some(llvm) = &self.llvm {
            let questions: Vec<Question> =
                candidates.iter().flat_map(|candidate| &candidate.cores).map(Core::question).collect();
            let mut verdicts = are_novel(&questions, llvm, self.target)?.into_iter();
            for candidate in &mut candidates {
                candidate.cores.retain(|_| verdicts.next() == Some(true));
            }
        }
        candidates.retain(|candidate| !candidate.cores.is_empty());
        let outcomes: Vec<Tally> =
            candidates.par_iter().with_max_len(1).map(|candidate| self.make_rules(candidate, &found)).collect();
        for outcome in outcomes {
            tally += outcome;
        }
        Ok(tally)
    }
}
