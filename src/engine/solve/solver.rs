//! The settings of a run, and what it remembers: each distinct region is solved once.

use super::region::{Dialect, Outcome, Region};
use super::{Cache, Wishes};
use crate::engine::effort::{Component, Effort};
use crate::engine::rules::RuleSet;
use crate::engine::saturate::RuleUse;
use crate::engine::tactics::quick_prover;
use crate::prove::{Engine, Prover};
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// What solving one region may use.
#[derive(Clone, Copy)]
pub(super) struct Means {
    /// For the proof of the result.
    pub engine: Engine,
    /// In the units of a [`Meter`](crate::prove::Meter).
    pub work: u64,
}

/// Filled by the first thread that needs it, while any other waits.
type SharedOutcome = Arc<OnceLock<Arc<Outcome>>>;

pub(crate) struct Solver {
    pub rules: RuleSet,
    pub effort: Effort,
    pub without: Option<Component>,
    pub explain: bool,
    pub dot: bool,
    /// Whether a result is held back if its time could depend on more of its data.
    pub keeps_timing: bool,
    /// For each term, and each function that is one.
    pub wishes: Wishes,
    /// Each final proof starts from a copy of this.
    pub prover: Prover,
    pub cache: Option<Arc<Cache>>,
    /// If they are counted, each rule's uses.
    pub rule_uses: Option<Mutex<Vec<RuleUse>>>,
    solved: Mutex<FxHashMap<blake3::Hash, SharedOutcome>>,
    /// Of the rules that are not built in.
    rules_digest: OnceLock<blake3::Hash>,
}

/// Gathers the bytes that `Hash` would feed to a weak hash, for a strong one.
#[derive(Default)]
struct Digest(Vec<u8>);

impl Hasher for Digest {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

impl Digest {
    fn add(&mut self, value: impl Hash) {
        value.hash(self);
    }

    fn strong_hash(&self) -> blake3::Hash {
        blake3::hash(&self.0)
    }
}

impl Solver {
    pub fn new(rules: RuleSet, effort: Effort) -> Solver {
        Solver {
            rules,
            effort,
            without: None,
            explain: false,
            dot: false,
            keeps_timing: false,
            wishes: Wishes::default(),
            prover: quick_prover(),
            cache: None,
            rule_uses: None,
            solved: Mutex::default(),
            rules_digest: OnceLock::new(),
        }
    }

    /// The cheapest program that the quickest methods prove to refine the region. Whoever writes it out has Z3 confirm
    /// it then, once.
    pub(crate) fn solve(&self, region: &Region, dialect: Dialect) -> Arc<Outcome> {
        self.solve_within(region, dialect, self.effort.allowance().whole.of(region.instruction_count()))
    }

    /// As [`Solver::solve`], for a region that gets only this much of its function's work.
    pub(crate) fn solve_within(&self, region: &Region, dialect: Dialect, work: u64) -> Arc<Outcome> {
        self.solve_once(region, dialect, Means { engine: Engine::Any, work })
    }

    /// As [`Solver::solve`], but each candidate in turn is put to the engine of [`Solver::prover`]. This is for a
    /// region whose first solution Z3 gave up on.
    pub(crate) fn solve_confirmed(&self, region: &Region, dialect: Dialect, work: u64) -> Arc<Outcome> {
        self.solve_once(region, dialect, Means { engine: self.prover.engine, work })
    }

    fn solve_once(&self, region: &Region, dialect: Dialect, means: Means) -> Arc<Outcome> {
        let key = self.key(region, dialect, means);
        let shared = self.solved.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        shared.get_or_init(|| Arc::new(self.load_or_run(&key, region, dialect, means))).clone()
    }

    fn load_or_run(&self, key: &blake3::Hash, region: &Region, dialect: Dialect, means: Means) -> Outcome {
        // A run that is to show its queries or count its rules must do the work.
        let must_run = self.prover.dump.is_some() || self.rule_uses.is_some();
        let cache = if must_run { None } else { self.cache.as_ref() };
        if let Some(outcome) = cache.and_then(|cache| cache.get(key)) {
            return outcome;
        }
        let mut outcome = self.run(region, dialect, means);
        outcome.clock_struck |= dialect.deadline.is_some_and(|deadline| std::time::Instant::now() >= deadline);
        // Where the clock ended a proof, another run may do better.
        if let Some(cache) = cache
            && !outcome.clock_struck
        {
            cache.put(key, &outcome);
        }
        outcome
    }

    /// The start of every key in the cache.
    fn settings(&self) -> Digest {
        let mut digest = Digest::default();
        // A digest of bitsat's source, the built-in rules included.
        digest.add(env!("BITSAT_BUILD"));
        digest.add((self.rules_digest(), self.effort, self.without));
        digest
    }

    /// A key for the cache, of something else that depends on the solver's settings and on `subject`.
    pub(crate) fn key_of(&self, subject: impl Hash) -> blake3::Hash {
        let mut digest = self.settings();
        digest.add(subject);
        digest.strong_hash()
    }

    /// Everything that an outcome depends on.
    fn key(&self, region: &Region, dialect: Dialect, means: Means) -> blake3::Hash {
        let mut digest = self.settings();
        digest.add((self.explain, self.dot, means.engine as u8, means.work));
        digest.add((
            dialect.target.digest,
            dialect.target.objective,
            dialect.version,
            dialect.missing,
            dialect.is_compiled,
            dialect.is_lane,
            dialect.wishes,
        ));

        let Region { program, free, counted } = region;
        digest.add((program.dag.nodes(), &program.dag.tables, &program.roots, &program.requires));
        digest.add((free, counted, program.inputs.len()));
        for input in &program.inputs {
            digest.add((input.width, input.noundef, input.may_be_undef, &input.constraints));
            // Only steps and drawings name the inputs.
            if self.explain || self.dot {
                digest.add(&input.name);
            }
        }
        digest.strong_hash()
    }

    fn rules_digest(&self) -> &blake3::Hash {
        self.rules_digest.get_or_init(|| {
            let mut digest = Digest::default();
            for rule in self.rules.extra() {
                digest.add(rule.to_string());
            }
            digest.strong_hash()
        })
    }

    /// Adds one region's counts to the run's.
    pub(super) fn count_uses(&self, uses: &[RuleUse]) {
        let Some(totals) = &self.rule_uses else { return };
        let mut totals = totals.lock().unwrap_or_else(PoisonError::into_inner);
        totals.resize(uses.len(), RuleUse::default());
        for (total, used) in totals.iter_mut().zip(uses) {
            total.fired += used.fired;
            total.nodes += used.nodes;
        }
    }
}
