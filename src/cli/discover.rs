//! `bitsat discover`.

use super::args::Discover;
use super::batch::Batch;
use super::format::Format;
use super::inputs::Inputs;
use super::plan::{Content, Plan};
use super::source::Source;
use super::targets::Targets;
use super::{Exit, Result, files, paths, settings, signals};
use crate::discover::{self, Catalog, Entry, Llvm, Miner, Sizes, Tally};
use crate::engine::rules::Finding;
use crate::engine::solve::Optimizer;
use crate::fix::project::{Machine, assembly, tools};
use crate::ir::{Op, Signature, Width};
use crate::lang::suggestion;
use crate::report;
use crate::rewrite::{Item, Status};
use rayon::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

fn run_opt(module: &str) -> std::result::Result<String, String> {
    let scratch = tools::Scratch::new()?;
    let path = scratch.write("instances.ll", module)?;
    tools::run("opt", &["-O2", "-vectorize-slp=false", "-S", "-o", "-"], &path)
}

/// Whether a line of assembly is an instruction, other than a move between registers that code round it would not need.
fn does_work(line: &&str) -> bool {
    let mut words = line.split([' ', ',']).filter(|word| !word.is_empty());
    let is_move = words.next().is_some_and(|word| matches!(word, "mov" | "movl" | "movq" | "mv"));
    let is_register = |word: &str| word.starts_with(|first: char| first == '%' || first.is_alphabetic());
    line.starts_with(' ') && !(is_move && words.all(is_register))
}

/// A machine that the user's `llc` has no back end for is left out.
fn run_llc(module: &str, machines: &[&Machine]) -> Vec<Sizes> {
    let mut all = Vec::new();
    for &machine in machines {
        let Ok(functions) = assembly::compile(module, None, Some(machine)) else { continue };
        let sizes = functions.into_iter().map(|(name, code)| (name, code.text.lines().filter(does_work).count()));
        all.push(sizes.collect());
    }
    all
}

/// Those whose code a novel fold must shorten: the target's, or else the two that most code runs on.
fn machines(args: &Discover) -> Vec<&'static Machine> {
    match Machine::named(args.searching.target()) {
        Some(machine) => vec![machine],
        None => ["x86-64-v3", "aarch64"].into_iter().filter_map(Machine::named).collect(),
    }
}

/// Where the rules go.
#[derive(Clone)]
struct Outputs {
    json: Option<PathBuf>,
    page: Option<PathBuf>,
}

impl Outputs {
    fn check(&self, mut plan: Plan) -> Result<()> {
        if let Some(page) = &self.page
            && matches!(paths::extension(page).as_str(), "json" | "sarif")
        {
            return Err(format!("{}: the report of `discover` is a page, and `-o` writes JSON", page.display()).into());
        }
        plan.writes(self.json.as_deref(), Content::RuleJson);
        plan.writes(self.page.as_deref(), Content::Report);
        plan.check()
    }

    /// The rules of a part of a corpus keep their names, since `export` is yet to merge them with others.
    fn write(&self, mut entries: Vec<Entry>, is_part: bool) -> Result<()> {
        discover::rank(&mut entries);
        if !is_part {
            discover::make_names_distinct(entries.iter_mut().map(|entry| &mut entry.finding.rule));
        }
        files::write(self.json.as_deref(), discover::to_json(&entries, is_part))?;
        if let Some(page) = &self.page {
            files::write(Some(page), report::rules_page(&entries))?;
        }
        note!("proved rules written: {}", entries.len());
        Ok(())
    }

    /// Makes an interrupt write what the catalog has by then. With nothing in it, an older output is left alone.
    fn write_on_interrupt(&self, catalog: Arc<Catalog>) {
        let outputs = self.clone();
        signals::on_interrupt(move || {
            let entries = catalog.entries();
            if !entries.is_empty()
                && let Err(failure) = outputs.write(entries, true)
            {
                failure.report();
            }
        });
    }
}

/// Says whether there were any.
fn report_bad_lines(items: &[Item]) -> bool {
    let mut has_bad_line = false;
    for item in items {
        if let Status::Failed(message) = &item.status {
            note!("error: {message}");
            has_bad_line = true;
        }
    }
    has_bad_line
}

fn show_tally(args: &Discover, tally: Tally) {
    let Tally { wins, new, ruled, general } = tally;
    let beyond = if args.novel { "LLVM" } else { "the rules in use" };
    note!("wins: {wins}; beyond {beyond}: {new}; made rules: {ruled}; at several widths: {general}");
}

struct Mined {
    tally: Tally,
    exit: Exit,
}

/// Adds the rules of every file to the catalog. A file that fails is reported, and the others go on.
fn mine_files(batch: &mut Batch, optimizer: &Optimizer, targets: &Targets, miner: &Miner, catalog: &Catalog) -> Mined {
    let has_bad_line = AtomicBool::new(false);
    let results = batch.each(|batch, file| -> Result<Tally> {
        let source = Source::of(file)?;
        let items = batch.optimize(&source, optimizer, targets, Width::I32)?.items;
        if source.format == Format::Expressions && report_bad_lines(&items) {
            has_bad_line.store(true, Ordering::Relaxed);
        }
        Ok(miner.mine(&source.name, &items, |finding| catalog.add(finding))?)
    });
    let mut exit = batch.inputs.report_failures();
    if has_bad_line.into_inner() {
        exit = Exit::BadInput;
    }
    let mut tally = Tally::default();
    for result in results {
        match result {
            Ok(more) => tally += more,
            Err(failure) => exit = exit.max(failure.report()),
        }
    }
    Mined { tally, exit }
}

fn from_corpus(args: &Discover, outputs: &Outputs) -> Result<Exit> {
    let inputs = Inputs::find(&args.paths, &args.compiling, args.searching.target(), None)?;
    let mut batch = Batch::new(inputs, args.searching.shard);
    let mut plan = Plan::default();
    plan.reads(batch.inputs.paths());
    plan.reads(&args.compiling.database);
    plan.reads(args.searching.paths());
    outputs.check(plan)?;
    let optimizer = args.searching.optimizer()?;
    let targets = args.searching.targets()?;
    let target = targets.of(None);
    let llc = |module: &str| run_llc(module, &machines(args));
    let mut llvm = None;
    if args.novel {
        llvm = Some(Llvm { opt: &run_opt, llc: &llc });
        // A missing tool is better told now, and once.
        run_opt("")?;
        if llc("").is_empty() {
            note!("warning: without `llc`, rules that leave the machine code as it is are listed too");
        }
    }
    let miner = Miner::new(optimizer.rules.extra(), &target, llvm);
    let catalog = Arc::new(Catalog::default());
    outputs.write_on_interrupt(catalog.clone());

    let Mined { tally, exit } = mine_files(&mut batch, &optimizer, &targets, &miner, &catalog);
    settings::warn_of_cache(&optimizer);
    show_tally(args, tally);

    let mut entries = catalog.entries();
    if exit == Exit::BadInput && entries.is_empty() {
        return Ok(exit);
    }
    if let Some(llvm) = llvm {
        entries = Entry::keep_novel(entries, llvm, &target)?;
    }
    // Which rules others derive can only be told once the shards are merged.
    let is_shard = args.searching.shard.is_some();
    if !is_shard {
        entries = discover::consolidate(entries);
    }
    // From here on, an interrupt must not put the partial catalog over the finished one.
    signals::on_interrupt(|| {});
    outputs.write(entries, is_shard)?;
    Ok(exit)
}

fn enumerable_operator(name: &str) -> Result<Op> {
    const BYTE: Width = Width::of(8);
    let is_usable = |op: &Op| matches!(op.signature(), Signature::Uniform(1 | 2)) && op.accepts(BYTE, BYTE);
    let usable: Vec<Op> = Op::pure().filter(is_usable).collect();
    if let Some(&op) = usable.iter().find(|op| op.name() == name) {
        return Ok(op);
    }
    let hint = suggestion(name, usable.iter().map(|op| op.name()));
    Err(format!("`{name}` is not an operator that can be enumerated{hint}").into())
}

fn by_enumeration(args: &Discover, outputs: &Outputs) -> Result<Exit> {
    outputs.check(Plan::default())?;
    let ops: Vec<Op> = args.ops.iter().map(|name| enumerable_operator(name)).collect::<Result<_>>()?;
    let rules = discover::enumerate(&ops, args.size.into());
    let mut entries: Vec<Entry> = rules.into_par_iter().filter_map(|rule| Entry::prove(Finding::from(rule))).collect();
    if args.novel {
        let llvm = Llvm { opt: &run_opt, llc: &|_| Vec::new() };
        entries = Entry::keep_novel(entries, llvm, &args.searching.targets()?.of(None))?;
    }
    outputs.write(entries, false)?;
    Ok(Exit::Done)
}

pub(super) fn run(args: &Discover) -> Result<Exit> {
    let outputs = Outputs { json: args.output.clone(), page: args.report.clone() };
    if args.enumerate { by_enumeration(args, &outputs) } else { from_corpus(args, &outputs) }
}
