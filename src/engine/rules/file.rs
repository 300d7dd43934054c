//! The text of a `.rules` file.

use super::{Forms, Rule};
use crate::ir::Width;
use crate::lang::forms::{self, Form};
use crate::lang::{Result, family, suggestion};
use rustc_hash::FxHashSet;
use std::fmt;

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Forms { lhs, rhs, guard } = &self.forms;
        write!(f, "(rule {} {lhs} {rhs}", forms::as_atom(&self.name))?;
        if let Some(guard) = guard {
            write!(f, " :if {guard}")?;
        }
        if let Some(widths) = &self.widths {
            let numbers: Vec<String> = widths.iter().map(|width| width.bits().to_string()).collect();
            write!(f, " :widths ({})", numbers.join(" "))?;
        }
        write!(f, ")")
    }
}

fn read_widths(list: &Form) -> Result<Vec<Width>> {
    let items = list.list().ok_or_else(|| list.error("expected a list of widths"))?;
    let width = |form: &Form| Width::new(form.count()?).ok_or_else(|| form.error("a width is from 1 to 128"));
    items.iter().map(width).collect()
}

fn read_rule(form: &Form) -> Result<Rule> {
    let Some(("rule", [name, lhs, rhs, options @ ..])) = form.call() else {
        return Err(form.error("expected `(rule NAME LEFT RIGHT)`, perhaps with `:if GUARD` and `:widths (N...)`"));
    };
    let mut guard = None;
    let mut widths = None;
    for option in options.chunks(2) {
        let keyword = &option[0];
        match (keyword.atom(), option.get(1)) {
            (Some(":if"), Some(condition)) if guard.is_none() => guard = Some(condition.clone()),
            (Some(":widths"), Some(list)) if widths.is_none() => widths = Some(read_widths(list)?),
            (word, _) => {
                let word = word.unwrap_or_default();
                let hint = suggestion(word, [":if", ":widths"].into_iter().filter(|&known| known != word));
                return Err(keyword.error(format!("expected one `:if GUARD` or `:widths (N...)`{hint}")));
            }
        }
    }
    Rule::new(name.name()?, Forms { lhs: lhs.clone(), rhs: rhs.clone(), guard }, widths)
}

pub(crate) fn read(text: &str) -> Result<Vec<Rule>> {
    let mut rules = Vec::new();
    let mut names = FxHashSet::default();
    for form in family::read(text)? {
        let rule = read_rule(&form)?;
        if !names.insert(rule.name.clone()) {
            return Err(form.error(format!("there are two rules named `{}`", rule.name)));
        }
        rules.push(rule);
    }
    Ok(rules)
}
