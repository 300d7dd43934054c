//! `bitsat synthesize`.

use super::args::Synthesize;
use super::exit::Exit;
use super::files;
use super::plan::Content;
use anyhow::{Result, ensure};
use bitsat::project::paths;
use bitsat::report::{self, Entry};
use bitsat::{Options, read_text};

pub(super) fn run(args: &Synthesize, mut options: Options) -> Result<Exit> {
    ensure!(args.searching.shard.is_none(), "`synthesize` takes one file, which cannot be shared out with `--shard`");
    args.proving.set(&mut options)?;
    args.wishing.set(&mut options);
    options.width = args.width;
    let mut plan = args.proving.plan();
    plan.reads(args.searching.paths().into_iter().chain([&*args.path]));
    plan.writes(args.output.as_deref(), Content::Other);
    plan.check()?;

    let (optimizer, name) = (args.searching.optimizer(options)?, paths::name(&args.path));
    let synthesis = optimizer.synthesize(&name, &read_text(&args.path)?)?;
    let entry = Entry::of_synthesis(&name, &synthesis);
    let is_found = !synthesis.answers.is_empty();
    if is_found {
        files::write(args.output.as_deref(), synthesis.answers.join("\n") + "\n")?;
    } else if synthesis.rows.is_none() {
        files::print(if synthesis.is_infeasible { "infeasible\n" } else { "fail\n" })?;
    }
    note!("{}", report::synthesis(&entry, &synthesis));
    args.proving.finish("synthesize", &[entry], &optimizer)?;
    Ok(if is_found { Exit::Done } else { Exit::Unknown })
}
