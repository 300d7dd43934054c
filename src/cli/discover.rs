//! `bitsat discover` and `bitsat export`.

use super::args::{Discover, Export, RuleFormat};
use super::batch::{Batch, Source};
use super::plan::{Content, Plan};
use super::{Exit, Failure, Result, files, rule_files, settings};
use crate::cost::Target;
use crate::discover::{self, Entry};
use crate::ir::{Op, Signature, Width};
use crate::llvm::{self, write::ModuleWriter};
use crate::optimize::{Item, cost_of};
use crate::project::tools;
use crate::rules::json::{self, Sighting};
use crate::syntax::suggestion;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// Proves the rules and finds an instance of each. Costs are always generic, so that any two files can be merged.
fn entries(loaded: Vec<rule_files::Loaded>) -> Result<Vec<Entry>> {
    let target = Target::generic();
    Ok(rule_files::admit(loaded)?
        .into_par_iter()
        .with_max_len(1)
        .map(|(sighting, proof)| Entry::new(sighting, proof, &target))
        .collect())
}

fn from_corpus(args: &Discover, exit: &mut Exit) -> Result<Vec<Sighting>> {
    let mut batch = Batch::new(&args.paths, None, args.searching.shard);
    let mut plan = Plan::default();
    plan.reads(batch.paths());
    plan.reads(args.searching.paths());
    plan.writes(args.output.as_deref(), Content::RuleJson);
    plan.check()?;
    let (optimizer, targets) = (args.searching.optimizer()?, args.searching.targets()?);
    let results = batch.each(|batch, file| {
        let source = Source::read(&file.path)?;
        let items = batch
            .optimize(&source, &optimizer, &targets, Width::I32)?
            .1
            .into_iter()
            .filter(|item| !item.wins.is_empty());
        Ok((source.name, items.collect::<Vec<Item>>()))
    });
    let failures = batch.failures.iter().chain(results.iter().filter_map(|result: &Result<_>| result.as_ref().err()));
    *exit = failures.map(Failure::report).max().unwrap_or_default();
    let items = results.iter().flatten().flat_map(|(file, items)| items.iter().map(move |item| (file, item)));
    let wins: Vec<_> = items
        .flat_map(|(file, item)| item.wins.iter().map(move |win| (format!("{file}:{}", item.name), win)))
        .collect();
    let (sightings, tally) = discover::from_wins(&wins, optimizer.rules.extra(), &targets.of(None));
    settings::warn_of_cache(&optimizer);
    let discover::Tally { wins, new, ruled, general } = tally;
    note!("wins: {wins}; beyond the rules in use: {new}; made rules: {ruled}; at several widths: {general}");
    Ok(sightings)
}

fn from_nothing(args: &Discover) -> Result<Vec<Sighting>> {
    let usable = || {
        Op::pure()
            .filter(|op| matches!(op.signature(), Signature::Uniform(1 | 2)) && op.accepts(Width::of(8), Width::of(8)))
    };
    let named = |name: &String| {
        let hint = || suggestion(name, usable().map(Op::name));
        usable()
            .find(|op| op.name() == name)
            .ok_or_else(|| format!("`{name}` is not an operator that can be enumerated{}", hint()).into())
    };
    Ok(discover::enumerate(&args.ops.iter().map(named).collect::<Result<Vec<_>>>()?, args.size.into()))
}

/// Drops the rules whose instances `opt -O2` makes as cheap as they do.
fn keep_novel(entries: &mut Vec<Entry>) -> Result<()> {
    let mut module = ModuleWriter::default();
    let costs: Vec<_> =
        entries.iter().enumerate().map(|(at, entry)| entry.write_source(&format!("f{at}"), &mut module)).collect();
    let folder = tempfile::tempdir().map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let path = folder.path().join("instances.ll");
    files::write(Some(&path), &module.finish())?;
    let text = tools::run("opt", &["-O2", "-vectorize-slp=false", "-S", "-o", "-"], &path)?;
    let (optimized, target) =
        (llvm::read(&text).map_err(|error| error.render("the output of opt", &text))?, Target::generic());
    let mut verdicts = costs.into_iter().enumerate().map(|(at, ours)| {
        let theirs = optimized.functions.iter().find(|function| function.name == format!("f{at}"));
        ours.zip(theirs).is_some_and(|(ours, theirs)| ours < cost_of(theirs, &target))
    });
    entries.retain(|_| verdicts.next() == Some(true));
    Ok(())
}

pub(super) fn run(args: &Discover) -> Result<Exit> {
    let (mut exit, is_shard) = (Exit::Done, args.searching.shard.is_some());
    let sightings = if args.enumerate { from_nothing(args)? } else { from_corpus(args, &mut exit)? };
    if exit == Exit::BadInput && sightings.is_empty() {
        return Ok(exit);
    }
    let mut found = entries(sightings.into_iter().map(|sighting| ("<discovered>".to_owned(), sighting)).collect())?;
    args.novel.then(|| keep_novel(&mut found)).transpose()?;
    // Which rules others derive can only be told once the shards are merged.
    found = if is_shard { found } else { discover::consolidate(found, &Target::generic()) };
    discover::rank(&mut found, !is_shard);
    files::write(args.output.as_deref(), &json::write(found.iter().map(Entry::record).collect(), is_shard))?;
    note!("proved rules written: {}", found.len());
    Ok(exit)
}

/// The output holds every input's rules, so it may replace an input of its own format.
fn check_export(args: &Export) -> Result<()> {
    let (content, extension) = match args.format {
        RuleFormat::Json => (Content::RuleJson, Some("json")),
        RuleFormat::Rules => (Content::Rules, Some("rules")),
        RuleFormat::Ll => (Content::Llvm, None),
    };
    let mut plan = Plan::default();
    plan.reads(args.paths.iter().filter(|path| Some(files::extension(path).as_str()) != extension));
    plan.writes(args.output.as_deref(), content);
    plan.check()
}

pub(super) fn export(args: &Export) -> Result<Exit> {
    check_export(args)?;
    let loaded = if args.paths.is_empty() { rule_files::built_in() } else { rule_files::read_all(&args.paths)? };
    let files: FxHashMap<String, String> =
        loaded.iter().rev().map(|(file, sighting)| (sighting.rule.name.clone(), file.clone())).collect();
    let merged = discover::merge(loaded.into_iter().map(|(_, sighting)| sighting).collect());
    let merged = merged.into_iter().map(|sighting| (files[&sighting.rule.name].clone(), sighting)).collect();
    let mut all = discover::consolidate(entries(merged)?, &Target::generic());
    discover::rank(&mut all, true);
    let text = match args.format {
        RuleFormat::Json => json::write(all.iter().map(Entry::record).collect(), false),
        RuleFormat::Ll => discover::to_llvm(&all),
        RuleFormat::Rules => all.iter().map(|entry| format!("{}\n", entry.sighting.rule)).collect(),
    };
    files::write(args.output.as_deref(), &text).map(|()| Exit::Done)
}
