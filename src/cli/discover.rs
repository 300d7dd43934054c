//! `bitsat discover`.

use super::args::Discover;
use super::exit::{Exit, complain, complain_of};
use super::plan::{Content, Plan};
use super::{files, setup, signals};
use anyhow::{Result, bail};
use bitsat::project::paths;
use bitsat::{Found, Optimizer, Options, Purpose, RuleList, Tally, report};
use std::path::PathBuf;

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
            bail!("{}: the report of `discover` is a page, and `-o` writes JSON", page.display());
        }
        plan.writes(self.json.as_deref(), Content::RuleJson);
        plan.writes(self.page.as_deref(), Content::Report);
        plan.check()
    }

    fn write(&self, list: &RuleList) -> Result<()> {
        files::write(self.json.as_deref(), list.to_json())?;
        if let Some(page) = &self.page {
            files::write(Some(page), report::rules_page(&list.rules))?;
        }
        note!("proved rules written: {}", list.rules.len());
        Ok(())
    }

    /// Makes an interrupt write what is found by then. With nothing found, an older output is left alone.
    fn write_on_interrupt(self, found: Found) {
        signals::on_interrupt(move || {
            let list = found.rules();
            if !list.rules.is_empty()
                && let Err(error) = self.write(&list)
            {
                complain(error);
            }
        });
    }
}

fn from_corpus(args: &Discover, optimizer: &Optimizer, outputs: &Outputs) -> Result<Exit> {
    let inputs = args.compiling.inputs(optimizer, &args.paths, None)?;
    let mut plan = Plan::default();
    plan.reads(inputs.paths());
    plan.reads(&args.compiling.database);
    plan.reads(args.searching.paths());
    outputs.check(plan)?;
    let mining = optimizer.mining(args.novel)?;
    outputs.clone().write_on_interrupt(mining.found());

    // A file that fails is reported, and the others go on.
    let errors = setup::each_file(optimizer, &inputs, args.searching.shard, |file, wanted| {
        let added = optimizer.read(file, Purpose::Optimize).and_then(|source| mining.add(&source, wanted));
        added.unwrap_or_else(|error| vec![error])
    });
    let exit = complain_of(inputs.failures.iter().chain(errors.iter().flatten()));
    setup::warn_of_cache(optimizer);
    let Tally { wins, new, ruled, general, .. } = mining.tally();
    let beyond = if args.novel { "LLVM" } else { "the existing rules" };
    note!(
        "improvements found: {wins}; missed by {beyond}: {new}; generalized: {ruled}, and {general} of those to several widths"
    );

    if exit == Exit::BadInput && mining.found().rules().rules.is_empty() {
        return Ok(exit);
    }
    let list = mining.finish(args.searching.shard.is_some())?;
    // From here on, an interrupt must not put a part of the rules over all of them.
    signals::on_interrupt(|| {});
    outputs.write(&list)?;
    Ok(exit)
}

pub(super) fn run(args: &Discover, mut options: Options) -> Result<Exit> {
    options.timeout = args.timeout;
    let optimizer = args.searching.optimizer(options)?;
    let outputs = Outputs { json: args.output.clone(), page: args.report.clone() };
    if let Some(path) = &args.families {
        let mut plan = Plan::default();
        plan.reads([path]);
        plan.reads(args.searching.paths());
        outputs.check(plan)?;
        outputs.write(&optimizer.families(&path.display().to_string(), &bitsat::read_text(path)?)?)?;
        return Ok(Exit::Done);
    }
    if !args.enumerate {
        return from_corpus(args, &optimizer, &outputs);
    }
    outputs.check(Plan::default())?;
    outputs.write(&optimizer.enumerate(&args.ops, args.size.into(), args.novel)?)?;
    Ok(Exit::Done)
}
