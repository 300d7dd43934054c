//! `bitsat prove`.

use super::args::Prove;
use super::exit::{Exit, complain, sum_up};
use super::{files, setup};
use anyhow::Result;
use bitsat::project::paths;
use bitsat::report::Entry;
use bitsat::{Options, Rule};

pub(super) fn run(args: &Prove, mut options: Options) -> Result<Exit> {
    args.proving.set(&mut options)?;
    let mut plan = args.proving.plan();
    plan.reads(&args.paths);
    plan.check()?;
    let optimizer = setup::optimizer(&options)?;
    let mut rules = if args.paths.is_empty() { Rule::built_in() } else { Vec::new() };
    let mut entries = Vec::new();
    for path in &args.paths {
        match setup::read_rules(path) {
            Ok(more) => rules.extend(more),
            Err(error) => {
                entries.push(Entry::failed(&paths::name(path), &error.to_string()));
                complain(error);
            }
        }
    }
    let mut verdicts = optimizer.prove(&rules);
    if args.paths.is_empty() {
        verdicts.extend(optimizer.prove_analyses());
    }
    entries.extend(verdicts.iter().map(Entry::from));
    args.proving.finish("prove", &entries, &optimizer)?;
    files::show(&verdicts.iter().map(ToString::to_string).collect::<String>())?;
    Ok(sum_up(&entries))
}
