//! From options to the targets, optimizer, prover and report of a run.

use super::args::{Discharge, Proving, Reading, Searching};
use super::plan::{Content, Plan};
use super::{Result, files, rule_files};
use crate::cost::{Objective, Target};
use crate::llvm::Module;
use crate::prove::{Engine, Prover, z3_advice};
use crate::report::{self, Entry};
use crate::rules::RuleSet;
use crate::solve::{Cache, Optimizer};
use crate::syntax::expression::Expression;
use crate::syntax::{infix, suggestion};
use std::borrow::Cow;
use std::path::Path;
use std::sync::{Arc, PoisonError};

pub(super) enum Targets {
    One(Box<Target>),
    /// Whatever each module says that it is for.
    Auto(Objective),
}

impl Targets {
    pub fn of(&self, module: Option<&Module>) -> Cow<'_, Target> {
        match self {
            Targets::One(target) => Cow::Borrowed(target),
            Targets::Auto(objective) => {
                let said = module.map_or([None; 3], |module| [module.triple, module.cpu, module.features]);
                let [triple, cpu, features] = said.map(Option::unwrap_or_default);
                Cow::Owned(
                    Target::built_in(Target::detect(triple, cpu, features), *objective)
                        .expect("it names a built-in target"),
                )
            }
        }
    }
}

impl Searching {
    /// The files that these options name.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let target_file = Some(Path::new(&self.target)).filter(|path| path.is_file());
        self.rules.iter().map(AsRef::as_ref).chain(target_file)
    }

    pub fn targets(&self) -> Result<Targets> {
        let (name, path) = (&self.target, Path::new(&self.target));
        let target = match Target::built_in(name, self.objective) {
            Some(target) => target,
            None if name == "auto" => return Ok(Targets::Auto(self.objective)),
            None if path.exists() || name.contains(['/', '.']) => {
                let text = files::read(path)?;
                Target::read(&text, self.objective).map_err(|error| error.render(name, &text))?
            }
            None => {
                let (names, hint) = (Target::names().collect::<Vec<_>>().join(", "), suggestion(name, Target::names()));
                return Err(format!("unknown target `{name}`{hint}\n  the targets are {names}, auto, or a file").into());
            }
        };
        Ok(Targets::One(Box::new(target)))
    }

    pub fn optimizer(&self) -> Result<Optimizer> {
        let mut optimizer = Optimizer::new(RuleSet::new(rule_files::trusted(&self.rules)?), self.effort);
        let open = |folder: &Path| {
            Cache::open(folder).map_err(|error| format!("cannot use {} as a cache: {error}", folder.display()))
        };
        optimizer.cache = self.cache.as_deref().map(open).transpose()?;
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
            Expression::read(text, self.settings()).map_err(|error| error.render("<expression>", text))?;
        for condition in &self.assume {
            expression.assume(condition, self.settings()).map_err(|error| error.render("<assumption>", condition))?;
        }
        for assumption in expression.notes.drain(..) {
            note!("note: {assumption}");
        }
        Ok(expression)
    }
}

impl Proving {
    /// A plan that writes the report.
    pub fn plan(&self) -> Plan {
        let mut plan = Plan::default();
        plan.writes(self.report.as_deref(), Content::Report);
        plan
    }

    pub fn wants_page(&self) -> bool {
        self.report.as_deref().is_some_and(|path| files::extension(path).starts_with("htm"))
    }

    /// Also refuses a report that could not be written, before the work is done.
    pub fn prover(&self) -> Result<Prover> {
        if let Some(path) = self.report.as_deref().filter(|path| !self.wants_page() && files::extension(path) != "json")
        {
            return Err(format!("{}: a report's name ends in .json or .html", path.display()).into());
        }
        z3_advice().inspect(|advice| note!("note: {advice}"));
        let engine = match (self.prover, &self.dump_smt) {
            (Discharge::Z3, _) => Engine::Z3Only,
            (_, Some(_)) => Engine::Z3First,
            _ => Engine::Any,
        };
        Ok(Prover::new(engine, self.dump_smt.as_ref().map(|_| Arc::default())))
    }

    /// Writes the report and the queries.
    pub fn finish(&self, command: &str, entries: &[Entry], prover: &Prover) -> Result<()> {
        if let Some(path) = &self.report {
            files::write(
                Some(path),
                &if self.wants_page() { report::page(command, entries) } else { report::json(command, entries) },
            )?;
        }
        let Some((folder, dump)) = self.dump_smt.as_ref().zip(prover.dump.as_ref()) else { return Ok(()) };
        std::fs::create_dir_all(folder).map_err(|error| format!("cannot write {}: {error}", folder.display()))?;
        let queries = dump.0.lock().unwrap_or_else(PoisonError::into_inner);
        let name = |query: &String| format!("{}.smt2", &blake3::hash(query.as_bytes()).to_hex()[..16]);
        queries.iter().try_for_each(|query| files::write(Some(&folder.join(name(query))), query))
    }
}
