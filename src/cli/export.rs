//! `bitsat export`.

use super::args::Export;
use super::exit::Exit;
use super::plan::{Content, Plan};
use super::{files, setup};
use anyhow::Result;
use bitsat::project::paths;
use bitsat::{Options, Rule, RuleFormat};
use std::path::Path;

/// The output holds every input's rules, so it may replace an input of its own format.
fn check_files(args: &Export) -> Result<()> {
    let content = match args.format {
        RuleFormat::Json => Content::RuleJson,
        RuleFormat::Rules => Content::Rules,
        RuleFormat::Ll => Content::Llvm,
        _ => Content::Other,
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

pub(super) fn run(args: &Export, options: Options) -> Result<Exit> {
    check_files(args)?;
    let optimizer = setup::optimizer(&options)?;
    let list =
        optimizer.merge(if args.paths.is_empty() { Rule::built_in() } else { setup::read_all_rules(&args.paths)? })?;
    let export = optimizer.export(&list, args.format);
    for (name, reason) in &export.left_out {
        note!("left out: {}: {reason}", name.escape_debug());
    }
    if args.format == RuleFormat::Isle {
        note!("rules written: {} of {}", list.rules.len() - export.left_out.len(), list.rules.len());
    }
    files::write(args.output.as_deref(), &export.text)?;
    Ok(Exit::Done)
}
