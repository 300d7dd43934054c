//! `bitsat export`.

use super::args::{Export, RuleFormat};
use super::plan::{Content, Plan};
use super::rule_files::{self, Loaded};
use super::{Exit, Result, files, paths};
use crate::discover::{self, Entry, Isle};
use crate::lang::forms;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::path::Path;

/// The output holds every input's rules, so it may replace an input of its own format.
fn check_files(args: &Export) -> Result<()> {
    let content = match args.format {
        RuleFormat::Json => Content::RuleJson,
        RuleFormat::Rules => Content::Rules,
        RuleFormat::Ll => Content::Llvm,
        RuleFormat::Souper | RuleFormat::Isle => Content::Other,
    };
    let may_be_replaced = |path: &Path| match args.format {
        RuleFormat::Json => paths::extension(path) == "json",
        RuleFormat::Rules => paths::extension(path) == "rules",
        _ => false,
    };
    let mut plan = Plan::default();
    plan.reads(args.paths.iter().filter(|path| !may_be_replaced(path)));
    plan.writes(args.output.as_deref(), content);
    plan.check()
}

/// Makes one of the rules that say the same. It is blamed on the first file that has a rule of its name.
fn merge(loaded: Vec<Loaded>) -> Vec<Loaded> {
    let mut files: FxHashMap<String, String> = FxHashMap::default();
    for Loaded { file, finding } in &loaded {
        files.entry(finding.rule.name.clone()).or_insert_with(|| file.clone());
    }
    let merged = discover::merge(loaded.into_iter().map(|loaded| loaded.finding));
    merged.into_iter().map(|finding| Loaded { file: files[&finding.rule.name].clone(), finding }).collect()
}

fn isle(entries: &[Entry]) -> String {
    let Isle { text, left_out } = discover::to_isle(entries);
    for rule in &left_out {
        note!("left out: {}: {}", forms::as_atom(&rule.name), rule.reason);
    }
    note!("rules written: {} of {}", entries.len() - left_out.len(), entries.len());
    text
}

pub(super) fn run(args: &Export) -> Result<Exit> {
    check_files(args)?;
    let loaded = if args.paths.is_empty() { rule_files::built_in() } else { rule_files::read_all(&args.paths)? };
    let admitted = rule_files::admit(merge(loaded))?;
    let entries = admitted.into_par_iter().with_max_len(1).map(|rule| Entry::new(rule.finding, rule.proof)).collect();
    let mut entries = discover::consolidate(entries);
    discover::rank(&mut entries);
    discover::make_names_distinct(entries.iter_mut().map(|entry| &mut entry.finding.rule));
    let text = match args.format {
        RuleFormat::Json => discover::to_json(&entries, false),
        RuleFormat::Ll => discover::to_llvm(&entries),
        RuleFormat::Souper => discover::to_souper(&entries),
        RuleFormat::Isle => isle(&entries),
        RuleFormat::Rules => entries.iter().map(|entry| format!("{}\n", entry.finding.rule)).collect(),
    };
    files::write(args.output.as_deref(), &text)?;
    Ok(Exit::Done)
}
