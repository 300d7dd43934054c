//! The rules in use, indexed for matching.

use super::{Rule, read};
use crate::ir::{Op, OpSet};
use crate::lang::Render;
use std::sync::LazyLock;

macro_rules! embedded {
    ($($theme:literal)*) => {
        [$(File { name: concat!("rules/", $theme, ".rules"), text: include_str!(concat!("../../../rules/", $theme, ".rules")) }),*]
    };
}

struct File {
    name: &'static str,
    text: &'static str,
}

const FILES: &[File] =
    &embedded!("arithmetic" "bitwise" "shifts" "casts" "compare" "logic" "select" "minmax" "counts" "rotates" "mul24");

pub(crate) struct BuiltIn {
    pub file: &'static str,
    pub rule: Rule,
}

/// The rules of a file that is part of bitsat, where an error is a bug.
pub(crate) fn read_embedded(name: &str, text: &str) -> Vec<Rule> {
    read(text).unwrap_or_else(|error| panic!("{}", error.render(name, text)))
}

pub(crate) fn built_in() -> &'static [BuiltIn] {
    static RULES: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for &File { name, text } in FILES {
            all.extend(read_embedded(name, text).into_iter().map(|rule| BuiltIn { file: name, rule }));
        }
        all
    });
    &RULES
}

/// A rule that may match at some operator.
#[derive(Clone, Copy)]
pub(crate) struct Candidate {
    pub number: usize,
    /// For each operand of the rule's root, the operator that it must have, if any.
    pub needs: [OpSet; 3],
}

/// Rules are numbered with the built-in ones first.
pub(crate) struct RuleSet {
    built_in: &'static [BuiltIn],
    extra: Vec<Rule>,
    /// For each operator, the rules whose left sides have it on top.
    by_root: Vec<Vec<Candidate>>,
}

impl RuleSet {
    /// The built-in rules, and `extra`, which the caller has proved.
    pub fn new(extra: Vec<Rule>) -> RuleSet {
        RuleSet::of(built_in(), extra.into_iter().map(Rule::for_matching).collect())
    }

    /// Without the built-in rules.
    pub fn alone(rules: Vec<Rule>) -> RuleSet {
        RuleSet::of(&[], rules)
    }

    fn of(built_in: &'static [BuiltIn], extra: Vec<Rule>) -> RuleSet {
        let mut by_root = vec![Vec::new(); Op::ALL.len()];
        for (number, rule) in built_in.iter().map(|known| &known.rule).chain(&extra).enumerate() {
            let needs = rule.pattern.operand_ops().map(OpSet::from_iter);
            by_root[rule.pattern.op() as usize].push(Candidate { number, needs });
        }
        RuleSet { built_in, extra, by_root }
    }

    /// Stops the other rules from matching. Every rule keeps its number.
    pub fn retain(&mut self, is_wanted: impl Fn(&Rule) -> bool) {
        let wanted: Vec<bool> = (0..self.len()).map(|number| is_wanted(self.get(number))).collect();
        for candidates in &mut self.by_root {
            candidates.retain(|candidate| wanted[candidate.number]);
        }
    }

    pub fn extra(&self) -> &[Rule] {
        &self.extra
    }

    pub fn len(&self) -> usize {
        self.built_in.len() + self.extra.len()
    }

    pub fn get(&self, number: usize) -> &Rule {
        match self.built_in.get(number) {
            Some(known) => &known.rule,
            None => &self.extra[number - self.built_in.len()],
        }
    }

    pub fn rooted_at(&self, op: Op) -> &[Candidate] {
        &self.by_root[op as usize]
    }
}
