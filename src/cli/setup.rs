//! From options to the optimizer, the inputs and the report of a run.

use super::args::{Compiling, Proving, Reading, Searching, Shard, Wishing};
use super::plan::{Content, Plan};
use super::{files, progress};
use anyhow::{Context, Result, bail, ensure};
use bitsat::project::{InputFile, Inputs, Search, paths};
use bitsat::report::{Entry, Format};
use bitsat::{Optimizer, Options, Rule, Wanted, read_text};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// How much of a query's digest names its file.
const NAME_DIGITS: usize = 16;

pub(super) fn optimizer(options: &Options) -> Result<Optimizer> {
    let mut optimizer = Optimizer::new(options)?;
    optimizer.on_event(progress::show);
    Ok(optimizer)
}

/// One for a built-in target, or for a target file.
pub(super) fn optimizer_for(target: Option<&str>, mut options: Options) -> Result<Optimizer> {
    let Some(name) = target else { return optimizer(&options) };
    let is_file = name.contains(['/', '.']) || (Path::new(name).is_file() && !Options::is_built_in_target(name));
    if !is_file {
        options.target = name.to_owned();
    }
    let mut optimizer = optimizer(&options)?;
    if is_file {
        optimizer.set_target(name, &read_text(name.as_ref())?)?;
    }
    Ok(optimizer)
}

pub(super) fn read_rules(path: &Path) -> Result<Vec<Rule>, bitsat::Error> {
    Rule::read(&paths::name(path), &read_text(path)?)
}

pub(super) fn read_all_rules(paths: &[PathBuf]) -> Result<Vec<Rule>> {
    Ok(paths.iter().map(|path| read_rules(path)).collect::<Result<Vec<_>, _>>()?.concat())
}

/// Makes the default folder for the cache, if that can be done.
pub(super) fn default_cache() -> Option<std::path::PathBuf> {
    let folder = bitsat::project::cache_folder()?.join("results");
    std::fs::create_dir_all(&folder).ok()?;
    Some(folder)
}

pub(super) fn warn_of_cache(optimizer: &Optimizer) {
    if let Some(error) = optimizer.cache_failure() {
        note!("warning: some results could not be written to the cache: {error}");
    }
}

impl Searching {
    /// The files that these options name.
    pub fn paths(&self) -> Vec<&Path> {
        let target = self.target.as_deref().map(Path::new).filter(|path| path.is_file());
        self.rules.iter().map(AsRef::as_ref).chain(target).collect()
    }

    pub fn optimizer(&self, mut options: Options) -> Result<Optimizer> {
        (options.effort, options.objective, options.without) = (self.effort, self.objective, self.without);
        options.cache = self.cache.clone().or(options.cache);
        let mut optimizer = optimizer_for(self.target.as_deref(), options)?;
        optimizer.add_rules(read_all_rules(&self.rules)?)?;
        Ok(optimizer)
    }
}

impl Wishing {
    pub fn set(&self, options: &mut Options) {
        (options.operators, options.branch_free) = (self.ops.clone(), self.branch_free);
        (options.minimal, options.results) = (self.minimal, self.all.into());
    }
}

impl Reading {
    pub fn set(&self, options: &mut Options) {
        (options.width, options.language) = (self.width, self.language);
    }
}

impl Compiling {
    /// The paths that were given, and the flags. With no other input, `--` only ends the options.
    pub fn split(&self, given: &[PathBuf]) -> (Vec<PathBuf>, &[String]) {
        if given.is_empty() && self.database.is_none() {
            return (self.flags.iter().map(PathBuf::from).collect(), &[]);
        }
        (given.to_vec(), &self.flags)
    }

    /// `output` is not searched for inputs.
    pub fn inputs(&self, optimizer: &Optimizer, given: &[PathBuf], output: Option<&Path>) -> Result<Inputs> {
        let ((paths, flags), database) = (self.split(given), self.database.as_deref());
        Ok(optimizer.inputs(Search {
            paths: &paths,
            database,
            flags,
            format: self.format.as_deref(),
            skipped: output,
        })?)
    }
}

/// Does `work` on every file of a shard, on all threads, and returns the results in order. Several files are shared out
/// by file, and a single one by function, so `work` is also told which functions are the shard's.
pub(super) fn each_file<T: Send>(
    optimizer: &Optimizer,
    inputs: &Inputs,
    shard: Option<Shard>,
    work: impl Fn(&InputFile, Wanted) -> T + Sync,
) -> Vec<T> {
    let is_ours = |name: &str| shard.is_none_or(|shard| shard.has(name));
    let files: Vec<_> =
        inputs.files.iter().filter(|it| inputs.is_single || is_ours(&it.relative.to_string_lossy())).collect();
    progress::show(bitsat::Event::Planned(files.len()));
    let work = |file: &&InputFile| {
        let result = work(file, &|function| !inputs.is_single || is_ours(function));
        progress::show(bitsat::Event::Finished(1));
        result
    };
    optimizer.install(|| files.par_iter().with_max_len(1).map(work).collect())
}

fn report_format(path: &Path) -> Result<Format> {
    match paths::extension(path).as_str() {
        "json" => Ok(Format::Json),
        "html" | "htm" => Ok(Format::Page),
        "sarif" => Ok(Format::Sarif),
        _ => bail!("{}: a report's name ends in .json, .html or .sarif", path.display()),
    }
}

impl Proving {
    /// A plan that writes the report.
    pub fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        plan.writes(self.report.as_deref(), Content::Report);
        plan
    }

    /// Also refuses a report or queries that could not be written, before the work is done.
    pub fn set(&self, options: &mut Options) -> Result<()> {
        options.explain = self.report.as_deref().map(report_format).transpose()? == Some(Format::Page);
        if let Some(folder) = &self.dump_smt {
            ensure!(!folder.is_file(), "{}: this is a file, and the queries need a folder", folder.display());
        }
        if let Some(advice) = bitsat::z3_advice() {
            note!("note: {advice}");
        }
        (options.prover, options.timeout, options.keep_queries) = (self.prover, self.timeout, self.dump_smt.is_some());
        Ok(())
    }

    /// Writes the report and the queries.
    pub fn finish(&self, command: &str, entries: &[Entry], optimizer: &Optimizer) -> Result<()> {
        if let Some(path) = &self.report {
            files::write(Some(path), report_format(path)?.write(command, entries))?;
        }
        let Some(folder) = &self.dump_smt else { return Ok(()) };
        std::fs::create_dir_all(folder).with_context(|| format!("cannot write {}", folder.display()))?;
        for query in optimizer.queries() {
            let digest = blake3::hash(query.as_bytes()).to_hex();
            files::write(Some(&folder.join(format!("{}.smt2", &digest[..NAME_DIGITS]))), query)?;
        }
        Ok(())
    }
}
