//! From options to the optimizer, prover and report of a run.

use super::args::{Discharge, Proving, Reading, Searching};
use super::plan::{Content, Plan};
use super::{Result, files, paths, rule_files};
use crate::engine::rules::RuleSet;
use crate::engine::solve::{Cache, Optimizer};
use crate::lang::expression::Expression;
use crate::lang::infix;
use crate::prove::{Engine, Prover, z3_advice};
use crate::report::{self, Entry, Format};
use std::path::Path;
use std::sync::{Arc, PoisonError};

/// How much of a query's digest names its file.
const NAME_DIGITS: usize = 16;

impl Searching {
    /// The files that these options name.
    pub fn paths(&self) -> Vec<&Path> {
        let mut paths: Vec<&Path> = self.rules.iter().map(AsRef::as_ref).collect();
        let target = Path::new(self.target());
        if target.is_file() {
            paths.push(target);
        }
        paths
    }

    pub fn optimizer(&self) -> Result<Optimizer> {
        let mut optimizer = Optimizer::new(RuleSet::new(rule_files::trusted(&self.rules)?), self.effort);
        if let Some(folder) = &self.cache {
            let cache =
                Cache::open(folder).map_err(|error| format!("cannot use {} as a cache: {error}", folder.display()))?;
            optimizer.cache = Some(cache);
        }
        Ok(optimizer)
    }
}

pub(super) fn warn_of_cache(optimizer: &Optimizer) {
    if let Some(error) = optimizer.cache.as_ref().and_then(|cache| cache.failure.get()) {
        note!("warning: some results could not be written to the cache: {error}");
    }
}

impl Reading {
    pub fn settings(&self) -> infix::Settings {
        infix::Settings { width: self.width, language: self.language, never_true: crate::engine::tactics::never_true }
    }

    pub fn expression(&self, text: &str) -> Result<Expression> {
        let mut expression =
            Expression::read(text, self.settings()).map_err(|error| error.render(report::EXPRESSION, text))?;
        for condition in &self.assume {
            expression.assume(condition, self.settings()).map_err(|error| error.render("<assumption>", condition))?;
        }
        for assumption in expression.notes.drain(..) {
            note!("note: {assumption}");
        }
        Ok(expression)
    }
}

fn report_format(path: &Path) -> Result<Format> {
    match paths::extension(path).as_str() {
        "json" => Ok(Format::Json),
        "html" | "htm" => Ok(Format::Page),
        "sarif" => Ok(Format::Sarif),
        _ => Err(format!("{}: a report's name ends in .json, .html or .sarif", path.display()).into()),
    }
}

fn write_queries(folder: &Path, prover: &Prover) -> Result<()> {
    let Some(dump) = &prover.dump else { return Ok(()) };
    std::fs::create_dir_all(folder).map_err(|error| format!("cannot write {}: {error}", folder.display()))?;
    for query in dump.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
        let digest = blake3::hash(query.as_bytes()).to_hex();
        files::write(Some(&folder.join(format!("{}.smt2", &digest[..NAME_DIGITS]))), query)?;
    }
    Ok(())
}

impl Proving {
    /// A plan that writes the report.
    pub fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        plan.writes(self.report.as_deref(), Content::Report);
        plan
    }

    pub fn wants_page(&self) -> bool {
        self.report.as_deref().is_some_and(|path| matches!(report_format(path), Ok(Format::Page)))
    }

    /// Also refuses a report or queries that could not be written, before the work is done.
    pub fn prover(&self) -> Result<Prover> {
        self.prover_or(Discharge::Any)
    }

    /// As [`Proving::prover`], for a command that changes code.
    pub fn confirming_prover(&self) -> Result<Prover> {
        self.prover_or(Discharge::Z3)
    }

    fn prover_or(&self, default: Discharge) -> Result<Prover> {
        if let Some(path) = &self.report {
            report_format(path)?;
        }
        if let Some(folder) = &self.dump_smt
            && folder.is_file()
        {
            return Err(format!("{}: this is a file, and the queries need a folder", folder.display()).into());
        }
        if let Some(advice) = z3_advice() {
            note!("note: {advice}");
        }
        let dump = if self.dump_smt.is_some() { Some(Arc::default()) } else { None };
        let engine = match self.prover.unwrap_or(default) {
            Discharge::Z3 => Engine::Z3Only,
            // Only what Z3 is asked can be dumped.
            Discharge::Any if dump.is_some() => Engine::Z3First,
            Discharge::Any => Engine::Any,
        };
        let mut prover = crate::engine::tactics::prover(engine);
        prover.dump = dump;
        prover.timeout = self.timeout;
        Ok(prover)
    }

    /// Writes the report and the queries.
    pub fn finish(&self, command: &str, entries: &[Entry], prover: &Prover) -> Result<()> {
        if let Some(path) = &self.report {
            files::write(Some(path), report_format(path)?.write(command, entries))?;
        }
        if let Some(folder) = &self.dump_smt {
            write_queries(folder, prover)?;
        }
        Ok(())
    }
}
