//! Lists of rules: merged, thinned out and ranked.

use super::entry::Entry;
use super::generalize::cost_by_rules;
use crate::cost::Target;
use crate::rules::{Finding, Rule, RuleSet, built_in};
use crate::solve::{Effort, Optimizer};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What a rule says, whatever it is called.
fn content(rule: &Rule) -> String {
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
pub(crate) struct Catalog(Mutex<Shelf>);

#[derive(Default)]
struct Shelf {
    entries: Vec<Entry>,
    /// The place of each, by its content.
    places: FxHashMap<String, usize>,
}

impl Catalog {
    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Proves the rule, if it is new.
    pub fn add(&self, finding: Finding) {
        let place = self.shelf().places.get(&content(&finding.rule)).copied();
        if let Some(place) = place {
            self.shelf().entries[place].finding.unite(finding);
        } else if let Some(entry) = Entry::prove(finding) {
            self.insert(entry);
        }
    }

    pub fn insert(&self, entry: Entry) {
        let Shelf { entries, places } = &mut *self.shelf();
        let place = *places.entry(content(&entry.finding.rule)).or_insert(entries.len());
        match entries.get_mut(place) {
            Some(first) => first.finding.unite(entry.finding),
            None => entries.push(entry),
        }
    }

    pub fn entries(&self) -> Vec<Entry> {
        self.shelf().entries.clone()
    }
}

/// If `simpler` and the built-in rules make an entry's example as cheap as it does, the first of `simpler` that fired.
fn deriver(entry: &Entry, simpler: &[Entry]) -> Option<usize> {
    let example = entry.example.as_ref()?;
    let rules = simpler.iter().map(|entry| entry.finding.rule.clone()).collect();
    let mut optimizer = Optimizer::new(RuleSet::new(rules), Effort::Rules);
    optimizer.rule_uses = Some(Mutex::default());
    if cost_by_rules(&optimizer, &example.source, &Target::generic()) > entry.cost_after() {
        return None;
    }
    let uses = optimizer.rule_uses?.into_inner().ok()?;
    uses.iter().skip(built_in().len()).position(|used| used.fired > 0)
}

/// Drops each provisional rule that simpler ones derive. Its occurrences go to one of those.
pub(crate) fn consolidate(entries: Vec<Entry>) -> Vec<Entry> {
    let (mut provisional, mut settled): (Vec<Entry>, Vec<Entry>) =
        entries.into_iter().partition(|entry| entry.finding.is_provisional);
    provisional.sort_by_cached_key(|entry| {
        let rule = &entry.finding.rule;
        let generality = (rule.template.variables.len(), entry.proof.proved.len());
        (rule.pattern.operators().count(), Reverse(generality), content(rule))
    });
    let mut kept: Vec<Entry> = Vec::new();
    for entry in provisional {
        match deriver(&entry, &kept) {
            Some(at) => kept[at].finding.absorb(entry.finding),
            None => kept.push(entry),
        }
    }
    settled.extend(kept);
    settled
}

/// How likely a rule is to fit other code than it came from, up to 1. Each word narrows it, and a bare number much more.
fn breadth(rule: &Rule) -> f64 {
    const FOR_A_WORD: f64 = 0.88;
    const FOR_A_NUMBER: f64 = 0.4;
    let text = content(&Rule { widths: None, ..rule.clone() });
    let is_number = |word: &&str| word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit());
    let numbers = text.split([' ', '(', ')']).filter(is_number).filter(|word| !matches!(*word, "0" | "1" | "-1"));
    FOR_A_WORD.powi(text.matches('(').count() as i32) * FOR_A_NUMBER.powi(numbers.count() as i32)
}

/// The functions that a rule helps, times what it saves at an occurrence, times its [`breadth`]. A loop unrolled 64
/// times is one place.
fn worth(entry: &Entry) -> f64 {
    let Finding { occurrences, saving, origins, .. } = &entry.finding;
    if *occurrences == 0 {
        return 0.0;
    }
    let saving_of_example = entry.cost_before().saturating_sub(entry.cost_after()).max(1);
    let each = if *saving > 0 { *saving as f64 / *occurrences as f64 } else { saving_of_example.into() };
    each * origins.len().max(1) as f64 * breadth(&entry.finding.rule)
}

/// Sorts the most useful first. Rules that were never met keep the order of their files.
pub(crate) fn rank(entries: &mut [Entry]) {
    entries.sort_by_cached_key(|entry| {
        let millionths = (1e6 * worth(entry)).ceil() as u64;
        let tie_break = if millionths > 0 { content(&entry.finding.rule) } else { String::new() };
        (Reverse(millionths), tie_break)
    });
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
