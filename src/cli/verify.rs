//! `bitsat verify`, and `bitsat generalize`, which takes the same pairs.

use super::args::{Generalize, Verify};
use super::exit::{Exit, sum_up};
use super::plan::{Content, Plan};
use super::{files, setup};
use anyhow::{Context, Result, bail, ensure};
use bitsat::project::Search;
use bitsat::report::{self, Entry};
use bitsat::{Optimizer, Options, Purpose, RuleList, Source, Verification};
use std::sync::OnceLock;

impl Verify {
    /// `plan` has whatever else the command writes.
    fn prepare(&self, mut options: Options, mut plan: Plan, purpose: Purpose) -> Result<(Optimizer, Vec<Source>)> {
        self.proving.set(&mut options)?;
        self.reading.set(&mut options);
        (options.undef, options.unroll) = (!self.no_undef, self.unroll.map(usize::from));
        let (paths, flags) = self.compiling.split(&self.paths);
        plan.reads(paths.iter().chain(&self.compiling.database));
        plan.check()?;
        let optimizer = setup::optimizer_for(self.target.as_deref(), options)?;
        let sources = match &self.expression[..] {
            [source, target] => vec![Source::expression(source, &self.reading.assume), Source::expression(target, &[])],
            [] => {
                let (database, format) = (self.compiling.database.as_deref(), self.compiling.format.as_deref());
                let read = |path: &std::path::PathBuf| {
                    let inputs = optimizer.inputs(Search {
                        paths: std::slice::from_ref(path),
                        database,
                        flags,
                        format,
                        skipped: None,
                    })?;
                    ensure!(inputs.is_single, "{}: expected one file", path.display());
                    Ok(optimizer.read(&inputs.files[0], purpose)?)
                };
                paths.iter().map(read).collect::<Result<_>>()?
            }
            _ => bail!("give `-e` twice: the source, and then the target"),
        };
        Ok((optimizer, sources))
    }

    /// Writes the report, and gives the exit code.
    fn conclude(&self, command: &str, optimizer: &Optimizer, sources: &[Source], all: &[Verification]) -> Result<Exit> {
        if all.is_empty() {
            self.functions.none_found().with_context(|| sources[sources.len() - 1].name.clone())?;
        }
        let entries: Vec<Entry> = all.iter().map(Entry::from).collect();
        self.proving.finish(command, &entries, optimizer)?;
        Ok(sum_up(&entries))
    }
}

pub(super) fn run(args: &Verify, options: Options) -> Result<Exit> {
    let (optimizer, sources) = args.prepare(options, args.proving.plan(), Purpose::Verify)?;
    let failure = OnceLock::new();
    let print = |verdict: &Verification| drop(files::show(&verdict.to_string()).map_err(|error| failure.set(error)));
    let verdicts = optimizer.verify_sources(&sources, &|name| args.functions.has(name), &print)?;
    failure.into_inner().map_or_else(|| args.conclude("verify", &optimizer, &sources, &verdicts), Err)
}

pub(super) fn generalize(Generalize { output, pairs: args }: &Generalize, options: Options) -> Result<Exit> {
    let mut plan = args.proving.plan();
    plan.writes(output.as_deref(), Content::RuleJson);
    let (optimizer, sources) = args.prepare(options, plan, Purpose::Generalize)?;
    let (mut text, mut rules, mut verdicts) = (String::new(), Vec::new(), Vec::new());
    for outcome in optimizer.generalize_sources(&sources, &|name| args.functions.has(name))? {
        text += &outcome.verification.to_string();
        text.extend(outcome.rules.iter().map(report::general_rule));
        rules.extend(outcome.rules);
        verdicts.push(outcome.verification);
    }
    if output.is_some() && !verdicts.is_empty() {
        files::write(output.as_deref(), RuleList::from_iter(rules).to_json())?;
    }
    if output.as_deref().is_some_and(|output| output == "-") {
        note!("{}", text.trim_end());
    } else {
        files::show(&text)?;
    }
    args.conclude("generalize", &optimizer, &sources, &verdicts)
}
