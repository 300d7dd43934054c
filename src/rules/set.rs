//! The rules in use, indexed for matching.

use super::{Rule, read};
use crate::ir::{Op, OpSet};
use std::sync::LazyLock;

macro_rules! embedded {
    ($($name:literal)*) => { &[$((concat!("rules/", $name, ".rules"), include_str!(concat!("../../rules/", $name, ".rules"))),)*] };
}

const FILES: &[(&str, &str)] =
    embedded!("arithmetic" "bitwise" "shifts" "casts" "compare" "select" "minmax" "counts" "rotates" "mul24");

/// The built-in rules, each with its file's name.
pub(crate) fn built_in() -> &'static [(&'static str, Rule)] {
    static RULES: LazyLock<Vec<(&str, Rule)>> = LazyLock::new(|| {
        let rules = |&(file, text): &(&'static str, &str)| {
            read(text)
                .unwrap_or_else(|error| panic!("{}", error.render(file, text)))
                .into_iter()
                .map(move |rule| (file, rule))
        };
        FILES.iter().flat_map(rules).collect()
    });
    &RULES
}

/// A rule's number, and for each operand of its root the operator, if any, that it must be spelt with.
pub(crate) type Entry = (usize, [OpSet; 3]);

pub(crate) struct RuleSet {
    built_in: &'static [(&'static str, Rule)],
    extra: Vec<Rule>,
    by_root: Vec<Vec<Entry>>,
}

impl RuleSet {
    /// The built-in rules, and `extra`, which the caller has proved.
    pub fn new(extra: Vec<Rule>) -> RuleSet {
        RuleSet::of(built_in(), extra)
    }

    /// Without the built-in rules.
    pub fn alone(rules: Vec<Rule>) -> RuleSet {
        RuleSet::of(&[], rules)
    }

    fn of(built_in: &'static [(&'static str, Rule)], extra: Vec<Rule>) -> RuleSet {
        let mut by_root = vec![Vec::new(); Op::ALL.len()];
        for (number, rule) in built_in.iter().map(|(_, rule)| rule).chain(&extra).enumerate() {
            let needs = rule.pattern.operand_ops().map(|op| op.into_iter().collect());
            by_root[rule.pattern.op() as usize].push((number, needs));
        }
        RuleSet { built_in, extra, by_root }
    }

    pub fn extra(&self) -> &[Rule] {
        &self.extra
    }

    pub fn len(&self) -> usize {
        self.built_in.len() + self.extra.len()
    }

    pub fn get(&self, number: usize) -> &Rule {
        self.built_in.get(number).map_or_else(|| &self.extra[number - self.built_in.len()], |(_, rule)| rule)
    }

    pub fn rooted_at(&self, op: Op) -> &[Entry] {
        &self.by_root[op as usize]
    }
}
