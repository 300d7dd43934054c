//! Rules as Cranelift's `simplify` rules, in ISLE.
//!
//! Cranelift's instructions are not quite a rule's operators: a shift's amount is masked, a truth value is a byte of
//! which a select tests every bit, and a division traps. So a rule is translated word for word, and what that
//! translation means ([`meaning`]) is proved anew at each choice of Cranelift's types.

mod constants;
mod meaning;
mod text;
mod types;

use super::ProvedRule;
use crate::engine::rules::Rule;
use crate::ir::{Op, Width};
use crate::lang::template::Kind;
use rayon::prelude::*;
use text::Naming;
use types::{Refusal, TYPES, stored};

/// Whether Cranelift has well-typed code of the left side's shape at these widths.
fn can_match(rule: &Rule, widths: &[Width]) -> bool {
    let template = &rule.template;
    rule.pattern.operators().all(|node| {
        let Kind::Op(operation) = &template.nodes[node] else { return true };
        let from = widths[template.slot(operation.operands[0])];
        let to = widths[template.slot(node)];
        match operation.op {
            Op::SExt if from == Width::BOOL => true,
            Op::ZExt | Op::SExt | Op::Trunc | Op::Bswap => operation.op.accepts(stored(from), stored(to)),
            _ => true,
        }
    })
}

/// Each choice of a type for every slot at which the left side can match.
fn typings(rule: &Rule) -> Result<Vec<Vec<Width>>, Refusal> {
    let mut all: Vec<Vec<Width>> = vec![Vec::new()];
    for fixed in &rule.template.fixed {
        if let Some(odd) = fixed.filter(|&width| width != Width::BOOL && !TYPES.contains(&width)) {
            return Err(format!("it needs the type {odd}"));
        }
        let options = if fixed.is_some() { fixed.as_slice() } else { &TYPES };
        let mut longer = Vec::new();
        for start in &all {
            longer.extend(options.iter().map(|&width| [&start[..], &[width]].concat()));
        }
        all = longer;
    }
    all.retain(|widths| can_match(rule, widths));
    Ok(all)
}

/// A rule's text in ISLE, at a choice of types where it is proved.
struct Proved<'a> {
    widths: &'a [Width],
    texts: Vec<String>,
}

/// One rule for all types if it holds at all of them, and otherwise one for each typing at which it does.
fn translate(rule: &Rule) -> Result<Vec<String>, Refusal> {
    let typings = typings(rule)?;
    let mut refusal = Refusal::from("it applies at none of Cranelift's types");
    let mut proved = Vec::new();
    for widths in &typings {
        let Some(instance) = rule.instance(widths) else { continue };
        let texts = text::rules(rule, widths, Naming::Variables)?;
        match meaning::prove(rule, &instance) {
            Ok(()) => proved.push(Proved { widths, texts }),
            Err(reason) => refusal = reason,
        }
    }
    let Some(first) = proved.first() else { return Err(refusal) };
    if proved.len() == typings.len() && proved.iter().all(|other| other.texts == first.texts) {
        return Ok(first.texts.clone());
    }
    let mut all = Vec::new();
    for Proved { widths, .. } in proved {
        all.extend(text::rules(rule, widths, Naming::Types)?);
    }
    Ok(all)
}

pub(crate) struct Isle {
    pub text: String,
    pub left_out: Vec<LeftOut>,
}

/// A rule that Cranelift cannot have.
pub(crate) struct LeftOut {
    pub name: String,
    pub reason: Refusal,
}

pub(crate) fn to_isle(entries: &[ProvedRule]) -> Isle {
    let translations: Vec<_> = entries.par_iter().with_max_len(1).map(|entry| translate(&entry.finding.rule)).collect();
    let mut isle = Isle { text: String::new(), left_out: Vec::new() };
    for (entry, translation) in entries.iter().zip(translations) {
        let rule = &entry.finding.rule;
        isle.text += &format!(";; {rule}\n");
        match translation {
            Ok(texts) => isle.text += &texts.concat(),
            Err(reason) => {
                isle.text += &format!(";; Left out: {reason}.\n");
                isle.left_out.push(LeftOut { name: rule.name.clone(), reason });
            }
        }
        isle.text.push('\n');
    }
    isle
}
