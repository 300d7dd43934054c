//! From options to the targets, optimizer, prover and report of a run.

use super::args::{Discharge, Proving, Reading, Searching};
use super::plan::{Content, Plan};
use super::{Result, files, rule_files};
use crate::cost::{Objective, Target};
use crate::llvm::Module;
use crate::prove::{Engine, Prover, z3_advice};
use crate::report::{self, Entry, Format};
use crate::rules::RuleSet;
use crate::solve::{Cache, Optimizer};
use crate::syntax::expression::Expression;
use crate::syntax::{infix, suggestion};
use std::borrow::Cow;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError};

/// How much of a query's digest names its file.
const NAME_DIGITS: usize = 16;

pub(super) enum Targets {
    One(Box<Target>),
    /// `generic`, because none was asked for.
    Default {
        target: Box<Target>,
        /// Whether some module was for a machine that has prices of its own.
        met_machine: AtomicBool,
    },
    /// Whatever each module says that it is for.
    Auto(Objective),
}

/// The name of the built-in target that a module is for.
fn stated_target(module: &Module) -> &'static str {
    let [triple, cpu, features] = [module.triple, module.cpu, module.features].map(Option::unwrap_or_default);
    Target::detect(triple, cpu, features)
}

impl Targets {
    pub fn of(&self, module: Option<&Module>) -> Cow<'_, Target> {
        match self {
            Targets::One(target) => Cow::Borrowed(target),
            Targets::Default { target, met_machine } => {
                if module.is_some_and(|module| stated_target(module) != "generic") {
                    met_machine.store(true, Ordering::Relaxed);
                }
                Cow::Borrowed(target)
            }
            Targets::Auto(objective) => {
                let name = module.map_or("generic", stated_target);
                Cow::Owned(Target::built_in(name, *objective).expect("it names a built-in target"))
            }
        }
    }

    /// A line of advice, if the run could have had better prices.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Targets::Default { met_machine, .. } if met_machine.load(Ordering::Relaxed) => {
                Some("costs count LLVM instructions; `--target auto` prices the machine that the input is for")
            }
            _ => None,
        }
    }
}

pub(super) fn unknown_target(name: &str) -> String {
    let hint = suggestion(name, Target::names());
    let names = Target::names().collect::<Vec<_>>().join(", ");
    format!("unknown target `{name}`{hint}\n  the targets are {names}")
}

impl Searching {
    pub fn target(&self) -> &str {
        self.target.as_deref().unwrap_or("generic")
    }

    /// The files that these options name.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let target_file = Some(Path::new(self.target())).filter(|path| path.is_file());
        self.rules.iter().map(AsRef::as_ref).chain(target_file)
    }

    pub fn targets(&self) -> Result<Targets> {
        let name = self.target();
        if name == "auto" {
            return Ok(Targets::Auto(self.objective));
        }
        if let Some(target) = Target::built_in(name, self.objective) {
            let target = Box::new(target);
            return Ok(match self.target {
                Some(_) => Targets::One(target),
                None => Targets::Default { target, met_machine: AtomicBool::new(false) },
            });
        }
        let path = Path::new(name);
        if !path.exists() && !name.contains(['/', '.']) {
            return Err(format!("{}, auto, or a file", unknown_target(name)).into());
        }
        let text = files::read(path)?;
        let target = Target::read(&text, self.objective).map_err(|error| error.render(name, &text))?;
        Ok(Targets::One(Box::new(target)))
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
        infix::Settings { width: self.width, language: self.language, never_true: crate::prove::never_true }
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
    match files::extension(path).as_str() {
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

    /// Also refuses a report that could not be written, before the work is done.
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
        if let Some(advice) = z3_advice() {
            note!("note: {advice}");
        }
        let engine = match (self.prover.unwrap_or(default), &self.dump_smt) {
            (Discharge::Z3, _) => Engine::Z3Only,
            (_, Some(_)) => Engine::Z3First,
            _ => Engine::Any,
        };
        Ok(Prover::new(engine, self.dump_smt.as_ref().map(|_| Arc::default())))
    }

    /// Writes the report and the queries.
    pub fn finish(&self, command: &str, entries: &[Entry], prover: &Prover) -> Result<()> {
        if let Some(path) = &self.report {
            files::write(Some(path), &report_format(path)?.write(command, entries))?;
        }
        if let Some(folder) = &self.dump_smt {
            write_queries(folder, prover)?;
        }
        Ok(())
    }
}
