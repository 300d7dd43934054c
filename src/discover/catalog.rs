//! Lists of rules: merged, thinned out and named.

use super::generalize::cost_by_rules;
use super::proved::ProvedRule;
use crate::engine::cost::Target;
use crate::engine::effort::Effort;
use crate::engine::rules::{Finding, Rule, RuleSet, built_in};
use crate::engine::solve::Solver;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a rule says, whatever it is called.
pub(super) fn content(rule: &Rule) -> String {
    Rule { name: "_".into(), ..rule.clone() }.to_string()
}

impl Finding {
    /// Takes in a finding of the same rule. A settled name is kept. Among provisional ones the least is, so that the
    /// order in which they come does not matter.
    fn unite(&mut self, other: Finding) {
        if self.is_provisional && (!other.is_provisional || other.rule.name < self.rule.name) {
            self.rule.name.clone_from(&other.rule.name);
            self.is_provisional = other.is_provisional;
        }
        self.absorb(other);
    }

    /// Takes over the occurrences of a finding, whatever its rule.
    fn absorb(&mut self, other: Finding) {
        self.occurrences = self.occurrences.saturating_add(other.occurrences);
        self.saving = self.saving.saturating_add(other.saving);
        self.origins.extend(other.origins);
        self.origins.sort_unstable();
        self.origins.dedup();
    }
}

/// Makes one of the rules that say the same, with their occurrences summed.
pub(crate) fn merge(findings: impl IntoIterator<Item = Finding>) -> Vec<Finding> {
    let mut merged: Vec<Finding> = Vec::new();
    let mut places: FxHashMap<String, usize> = FxHashMap::default();
    for finding in findings {
        let place = *places.entry(content(&finding.rule)).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => first.unite(finding),
            None => merged.push(finding),
        }
    }
    merged
}

/// The rules found so far, each once, in the order that they came. Threads add to it, and it can be read at any time.
#[derive(Default)]
pub(crate) struct Catalog {
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    entries: Vec<ProvedRule>,
    /// The place of each, by its content.
    places: FxHashMap<String, usize>,
}

impl Catalog {
    fn lock(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Proves the rule, if it is new.
    pub fn add(&self, finding: Finding) {
        let place = self.lock().places.get(&content(&finding.rule)).copied();
        if let Some(place) = place {
            self.lock().entries[place].finding.unite(finding);
        } else if let Some(entry) = ProvedRule::prove(finding) {
            self.insert(entry);
        }
    }

    pub fn insert(&self, entry: ProvedRule) {
        let Contents { entries, places } = &mut *self.lock();
        let place = *places.entry(content(&entry.finding.rule)).or_insert(entries.len());
        match entries.get_mut(place) {
            Some(first) => first.finding.unite(entry.finding),
            None => entries.push(entry),
        }
    }

    pub fn entries(&self) -> Vec<ProvedRule> {
        self.lock().entries.clone()
    }
}

/// If `simpler` and the built-in rules make an entry's example as cheap as it does, the first of `simpler` that fired.
fn deriving_rule(entry: &ProvedRule, simpler: &[ProvedRule]) -> Option<usize> {
    let example = entry.example.as_ref()?;
    let rules = simpler.iter().map(|entry| entry.finding.rule.clone()).collect();
    let mut solver = Solver::new(RuleSet::new(rules), Effort::Rules);
    solver.rule_uses = Some(Mutex::default());
    if cost_by_rules(&solver, &example.source, Target::generic()) > entry.cost_after() {
        return None;
    }
    let uses = solver.rule_uses?.into_inner().ok()?;
    uses.iter().skip(built_in().len()).position(|used| used.fired > 0)
}

/// Drops each provisional rule that simpler ones derive. Its occurrences go to one of those.
pub(crate) fn consolidate(entries: Vec<ProvedRule>) -> Vec<ProvedRule> {
    let (mut provisional, mut settled): (Vec<ProvedRule>, Vec<ProvedRule>) =
        entries.into_iter().partition(|entry| entry.finding.is_provisional);
    // The simplest and most general come first, so that each rule meets those that may derive it.
    provisional.sort_by_cached_key(|entry| {
        let rule = &entry.finding.rule;
        let generality = (rule.template.variables.len(), entry.proof.proved.len());
        (rule.pattern.operators().count(), Reverse(generality), content(rule))
    });
    let mut kept: Vec<ProvedRule> = Vec::new();
    for entry in provisional {
        match deriving_rule(&entry, &kept) {
            Some(at) => kept[at].finding.absorb(entry.finding),
            None => kept.push(entry),
        }
    }
    settled.extend(kept);
    settled
}

/// Tells rules of one name apart by a number.
pub(crate) fn make_names_distinct<'a>(rules: impl IntoIterator<Item = &'a mut Rule>) {
    let mut taken = FxHashSet::default();
    for rule in rules {
        let plain = rule.name.clone();
        let mut number = 1;
        while !taken.insert(rule.name.clone()) {
            number += 1;
            rule.name = format!("{plain}-{number}");
        }
    }
}
