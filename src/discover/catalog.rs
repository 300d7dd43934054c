//! Collections of rules: found in wins, merged, thinned out, ranked and written.

use super::core::{Core, cores};
use super::example::{Example, example};
use super::generalize::{cost_by_rules, generalize};
use crate::cost::Target;
use crate::ir::{IdSet, Width};
use crate::llvm::write::ModuleWriter;
use crate::optimize::Win;
use crate::prove::RuleProof;
use crate::rules::json::{Pair, Record, Sighting};
use crate::rules::{Rule, RuleSet, built_in};
use crate::solve::{Effort, Optimizer};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::sync::Mutex;

/// A proved rule, with an instance.
pub(crate) struct Entry {
    pub sighting: Sighting,
    proof: RuleProof,
    example: Option<Example>,
}

/// What became of the wins.
#[derive(Default)]
pub(crate) struct Tally {
    pub wins: usize,
    /// Those that the rules in use do not find.
    pub new: usize,
    /// Those of them that became rules, and those that became rules at several widths.
    pub ruled: usize,
    pub general: usize,
}

/// What a rule says, whatever it is called.
fn content(rule: &Rule) -> String {
    Rule { name: "_".into(), ..rule.clone() }.to_string()
}

/// `known` are the rules in use besides the built-in ones. Each win comes with its origin.
pub(crate) fn from_wins(wins: &[(String, &Win)], known: &[Rule], target: &Target) -> (Vec<Sighting>, Tally) {
    let by_rules = Optimizer::new(RuleSet::new(known.to_vec()), Effort::Rules);
    let is_new =
        |core: &Core| cost_by_rules(&by_rules, &core.program(), target) > core.costs(target, &IdSet::default())[1];
    let news = |win: &Win| {
        let is_derived = by_rules.region_cost(&win.region, target) <= win.after;
        (!is_derived).then(|| cores(win, target).into_iter().filter(is_new).collect::<Vec<_>>())
    };
    let parts: Vec<Option<Vec<Core>>> = wins.par_iter().with_max_len(1).map(|(_, win)| news(win)).collect();
    let key = |core: &Core| (core.dag.nodes().to_vec(), core.lhs, core.rhs, core.conditions.clone());
    let distinct: Vec<_> = parts
        .iter()
        .flatten()
        .flatten()
        .map(|core| (key(core), core))
        .collect::<FxHashMap<_, _>>()
        .into_iter()
        .collect();
    let rules: FxHashMap<_, Option<Rule>> =
        distinct.into_par_iter().with_max_len(1).map(|(key, core)| (key, generalize(core, known, target))).collect();
    let (mut sightings, mut tally) = (Vec::new(), Tally { wins: wins.len(), ..Tally::default() });
    for ((origin, _), cores) in wins.iter().zip(&parts).filter_map(|(win, cores)| Some((win, cores.as_ref()?))) {
        let found: Vec<&Rule> = cores.iter().filter_map(|core| rules[&key(core)].as_ref()).collect();
        let is_whole = !found.is_empty() && found.len() == cores.len();
        tally.new += 1;
        tally.ruled += usize::from(is_whole);
        tally.general += usize::from(is_whole && found.iter().all(|rule| rule.template.fixed.contains(&None)));
        let sighting = |rule: &Rule| Sighting {
            rule: rule.clone(),
            occurrences: 1,
            origins: vec![origin.clone()],
            is_provisional: true,
        };
        sightings.extend(found.into_iter().map(sighting));
    }
    (merge(sightings), tally)
}

impl Sighting {
    fn absorb(&mut self, other: Sighting) {
        self.occurrences = self.occurrences.saturating_add(other.occurrences);
        self.origins.extend(other.origins);
        self.origins.sort_unstable();
        self.origins.dedup();
    }
}

/// Makes one of the rules that say the same, with their occurrences summed.
pub(crate) fn merge(sightings: Vec<Sighting>) -> Vec<Sighting> {
    let (mut merged, mut places): (Vec<Sighting>, FxHashMap<String, usize>) = Default::default();
    for sighting in sightings {
        let place = *places.entry(content(&sighting.rule)).or_insert(merged.len());
        match merged.get_mut(place) {
            Some(first) => {
                if first.is_provisional && (!sighting.is_provisional || sighting.rule.name < first.rule.name) {
                    (first.rule.name, first.is_provisional) = (sighting.rule.name.clone(), sighting.is_provisional);
                }
                first.absorb(sighting);
            }
            None => merged.push(sighting),
        }
    }
    merged
}

/// Drops each provisional rule whose instance simpler ones derive. Its occurrences go to the first of those that fired.
pub(crate) fn consolidate(entries: Vec<Entry>, target: &Target) -> Vec<Entry> {
    let (mut provisional, mut kept): (Vec<Entry>, Vec<Entry>) =
        entries.into_iter().partition(|entry| entry.sighting.is_provisional);
    provisional.sort_by_cached_key(|entry| {
        let rule = &entry.sighting.rule;
        (
            rule.pattern.operators().count(),
            Reverse((rule.template.variables.len(), entry.proof.proved.len())),
            content(rule),
        )
    });
    let settled = kept.len();
    for entry in provisional {
        let rules = kept[settled..].iter().map(|entry| entry.sighting.rule.clone()).collect();
        let mut optimizer = Optimizer::new(RuleSet::new(rules), Effort::Rules);
        optimizer.rule_uses = Some(Mutex::default());
        let is_derived = entry
            .example
            .as_ref()
            .is_some_and(|example| cost_by_rules(&optimizer, &example.source, target) <= example.after);
        let uses = optimizer.rule_uses.and_then(|uses| uses.into_inner().ok()).unwrap_or_default();
        match uses.iter().skip(built_in().len()).position(|used| used.fired > 0).filter(|_| is_derived) {
            Some(deriver) => kept[settled + deriver].sighting.absorb(entry.sighting),
            None => kept.push(entry),
        }
    }
    kept
}

/// Sorts by occurrences times saving. With `renames`, rules of one name are told apart by a number.
pub(crate) fn rank(entries: &mut [Entry], renames: bool) {
    let worth = |entry: &Entry| entry.sighting.occurrences.saturating_mul(entry.saving().max(1).into());
    // Rules that were never met keep the order of their files.
    entries
        .sort_by_cached_key(|entry| (Reverse(worth(entry)), (worth(entry) > 0).then(|| content(&entry.sighting.rule))));
    let mut taken = FxHashSet::default();
    for rule in entries.iter_mut().map(|entry| &mut entry.sighting.rule).filter(|_| renames) {
        let mut names = [rule.name.clone()].into_iter().chain((2..).map(|number| format!("{}-{number}", rule.name)));
        rule.name = names.find(|name| taken.insert(name.clone())).expect("numbers do not run out");
    }
}

impl Entry {
    pub fn new(sighting: Sighting, proof: RuleProof, target: &Target) -> Entry {
        Entry { example: example(&sighting.rule, &proof.proved, target), sighting, proof }
    }

    fn saving(&self) -> u32 {
        self.example.as_ref().map_or(0, |example| example.before.saturating_sub(example.after))
    }

    /// Adds the instance's source as a function, and returns what its target costs.
    pub fn write_source(&self, name: &str, module: &mut ModuleWriter) -> Option<u32> {
        self.example
            .as_ref()
            .inspect(|example| module.function(name, &example.source, &example.assumed))
            .map(|example| example.after)
    }

    pub fn record(&self) -> Record {
        let Sighting { rule, occurrences, origins, .. } = &self.sighting;
        let bits = |widths: &Vec<Width>| widths.iter().map(|width| width.bits()).collect();
        let module = |program, assumed| {
            let mut module = ModuleWriter::default();
            module.function(&rule.name, program, assumed);
            module.finish()
        };
        let example = self.example.as_ref();
        Record {
            name: rule.name.clone(),
            lhs: rule.forms.0.to_string(),
            rhs: rule.forms.1.to_string(),
            guard: rule.forms.2.as_ref().map(ToString::to_string),
            widths: rule.widths.as_ref().map(bits),
            widths_proved: bits(&self.proof.proved),
            all_widths: self.proof.all_widths,
            cost_before: example.map_or(0, |example| example.before),
            cost_after: example.map_or(0, |example| example.after),
            occurrences: *occurrences,
            origins: origins.clone(),
            llvm: example.map(|example| Pair {
                source: module(&example.source, &example.assumed),
                target: module(&example.target, &[]),
            }),
        }
    }
}

/// Pairs of functions, named as Alive2 pairs them: `@src` and `@tgt`, followed by the rule's name if there are several.
pub(crate) fn to_llvm(entries: &[Entry]) -> String {
    let mut module = ModuleWriter::default();
    for entry in entries {
        let rule = &entry.sighting.rule;
        let suffix = if entries.len() == 1 { String::new() } else { format!("_{}", rule.name) };
        module.comment(&rule.to_string());
        match &entry.example {
            Some(example) => {
                module.function(&format!("src{suffix}"), &example.source, &example.assumed);
                module.function(&format!("tgt{suffix}"), &example.target, &[]);
            }
            None => module.comment("No instance was found whose source is ever defined."),
        }
    }
    module.finish()
}
