//! The rules in use, indexed for matching.

use super::{Rule, read};
use crate::engine::matcher::names_constant;
use crate::ir::{Op, OpSet};
use crate::lang::Render;
use std::sync::{LazyLock, OnceLock};

macro_rules! embedded {
    ($($theme:literal)*) => {
        [$(File { name: concat!("rules/", $theme, ".rules"), text: include_str!(concat!("../../../rules/", $theme, ".rules")) }),*]
    };
}

struct File {
    name: &'static str,
    text: &'static str,
}

const FILES: &[File] = &embedded!(
    "arithmetic" "bitwise" "shifts" "casts" "compare" "logic" "select" "minmax" "counts" "rotates" "mul24"
    "generated/arithmetic" "generated/casts" "generated/compare" "generated/facts" "generated/logic"
);

/// Reading all of the built-in rules takes longer than optimizing an expression, so each is read when it may first match.
pub(crate) struct BuiltIn {
    pub file: &'static str,
    text: &'static str,
    outline: Outline,
    rule: OnceLock<Rule>,
}

impl BuiltIn {
    pub fn rule(&self) -> &Rule {
        self.rule.get_or_init(|| read_embedded(self.file, self.text).remove(0))
    }
}

/// The operator at the root of a rule's left side, and for each operand the operator that it must have, if any.
#[derive(Clone, Copy)]
struct Outline {
    op: Op,
    needs: [OpSet; 3],
}

impl Outline {
    fn of(rule: &Rule) -> Outline {
        Outline { op: rule.pattern.op(), needs: rule.pattern.operand_ops().map(OpSet::from_iter) }
    }

    /// As much of it as a glance at one rule's text shows.
    fn of_text(text: &str) -> Option<Outline> {
        let (_, left) = text.strip_prefix("(rule ")?.split_once(" (")?;
        let mut words = left.split_whitespace();
        let mut outline = Outline { op: Op::named(words.next()?)?, needs: Default::default() };
        let (mut depth, mut operands) = (0, 0);
        for word in words {
            if depth == 0 {
                let op = match word.strip_prefix('(') {
                    Some("not") => Some(Op::Xor),
                    // An operator over literals is a constant, as `(sub width 1)` is.
                    Some(head) => Op::named(head).filter(|&op| op != Op::Sub),
                    None => (!word.starts_with('?') || names_constant(word)).then_some(Op::Const),
                };
                *outline.needs.get_mut(operands)? = OpSet::from_iter(op);
                operands += 1;
            }
            depth += word.matches('(').count() as isize - word.matches(')').count() as isize;
            if depth < 0 {
                break;
            }
        }
        (operands == outline.op.arity()).then_some(outline)
    }
}

/// The rules of a file that is part of bitsat, where an error is a bug.
pub(crate) fn read_embedded(name: &str, text: &str) -> Vec<Rule> {
    read(text).unwrap_or_else(|error| panic!("{}", error.render(name, text)))
}

pub(crate) fn built_in() -> &'static [BuiltIn] {
    static RULES: LazyLock<Vec<BuiltIn>> = LazyLock::new(|| {
        let mut all = Vec::new();
        for &File { name: file, text } in FILES {
            let starts: Vec<usize> = text.match_indices("\n(").map(|(at, _)| at + 1).chain([text.len()]).collect();
            for text in starts.windows(2).map(|form| &text[form[0]..form[1]]) {
                let already_read = |rule: Rule| BuiltIn { file, text, outline: Outline::of(&rule), rule: rule.into() };
                match Outline::of_text(text) {
                    Some(outline) => all.push(BuiltIn { file, text, outline, rule: OnceLock::new() }),
                    None => all.extend(read_embedded(file, text).into_iter().map(already_read)),
                }
            }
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
        let outlines = built_in.iter().map(|known| known.outline).chain(extra.iter().map(Outline::of));
        for (number, Outline { op, needs }) in outlines.enumerate() {
            by_root[op as usize].push(Candidate { number, needs });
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
            Some(known) => known.rule(),
            None => &self.extra[number - self.built_in.len()],
        }
    }

    pub fn rooted_at(&self, op: Op) -> &[Candidate] {
        &self.by_root[op as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outline_asks_no_more_than_its_rule_and_names_are_distinct() {
        let mut names = rustc_hash::FxHashSet::default();
        for known in built_in() {
            let (name, full) = (&known.rule().name, Outline::of(known.rule()));
            assert_eq!(known.outline.op, full.op, "{name}");
            assert!(full.needs.iter().zip(known.outline.needs).all(|(full, glanced)| full.covers(glanced)), "{name}");
            assert!(names.insert(name), "there are two rules named {name}");
        }
    }
}
