//! The settings of a run, and what it remembers: each distinct region is solved once.

use super::Cache;
use super::region::{Dialect, Outcome, Region};
use crate::prove::Prover;
use crate::rules::RuleSet;
use crate::saturate::RuleUse;
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// How hard to look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, clap::ValueEnum)]
pub(crate) enum Effort {
    /// Rules and the analyses alone
    Rules,
    /// Also idioms and normal forms; no enumeration
    Quick,
    /// Also synthesis
    #[default]
    Normal,
    /// Synthesis and proofs with some fifty times the budget
    Deep,
}

pub(crate) struct Optimizer {
    pub rules: RuleSet,
    pub effort: Effort,
    pub explain: bool,
    pub dot: bool,
    /// Each final proof starts from a copy of this.
    pub prover: Prover,
    pub cache: Option<Cache>,
    /// If they are counted, each rule's uses.
    pub rule_uses: Option<Mutex<Vec<RuleUse>>>,
    solved: Mutex<FxHashMap<blake3::Hash, Arc<OnceLock<Arc<Outcome>>>>>,
    rules_digest: OnceLock<blake3::Hash>,
}

/// Gathers the bytes that `Hash` would feed to a weak hash, for a strong one.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.len() as u64
    }
}

fn digest(value: impl Hash) -> blake3::Hash {
    let mut bytes = Bytes::default();
    value.hash(&mut bytes);
    blake3::hash(&bytes.0)
}

impl Optimizer {
    pub fn new(rules: RuleSet, effort: Effort) -> Optimizer {
        let (prover, solved, rules_digest) = Default::default();
        Optimizer {
            rules,
            effort,
            explain: false,
            dot: false,
            prover,
            cache: None,
            rule_uses: None,
            solved,
            rules_digest,
        }
    }

    /// Everything that an outcome depends on. `BITSAT_BUILD` is a digest of the source, the built-in rules included.
    fn key(&self, region: &Region, dialect: Dialect) -> blake3::Hash {
        let Region { program, free, counted } = region;
        let rules = self
            .rules_digest
            .get_or_init(|| digest(self.rules.extra().iter().map(ToString::to_string).collect::<Vec<_>>()));
        let named = self.explain || self.dot;
        let inputs: Vec<_> = program
            .inputs
            .iter()
            .map(|input| {
                (named.then_some(&input.name), input.width, input.noundef, input.may_be_undef, &input.constraints)
            })
            .collect();
        let code = (program.dag.nodes(), &program.dag.tables, inputs, &program.roots, &program.requires, free, counted);
        let settings = (self.effort, self.explain, self.dot, self.prover.engine as u8, dialect.version);
        digest((env!("BITSAT_BUILD"), rules, dialect.target.digest, dialect.target.objective, settings, code))
    }

    pub(crate) fn solve(&self, region: &Region, dialect: Dialect) -> Arc<Outcome> {
        let key = self.key(region, dialect);
        let cell = self.solved.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        // A run that is to show its queries or count its rules must do the work.
        let cache = self.cache.as_ref().filter(|_| self.prover.dump.is_none() && self.rule_uses.is_none());
        let solve = || {
            let outcome = self.run(region, dialect);
            cache.filter(|_| !outcome.clock_struck).inspect(|cache| cache.put(&key, &outcome));
            outcome
        };
        cell.get_or_init(|| Arc::new(cache.and_then(|cache| cache.get(&key)).unwrap_or_else(solve))).clone()
    }

    pub(crate) fn count_uses(&self, uses: &[RuleUse]) {
        let Some(totals) = &self.rule_uses else { return };
        let mut totals = totals.lock().unwrap_or_else(PoisonError::into_inner);
        totals.resize(uses.len(), RuleUse::default());
        for (total, used) in totals.iter_mut().zip(uses) {
            (total.fired, total.nodes) = (total.fired + used.fired, total.nodes + used.nodes);
        }
    }
}
