//! Proved patches to C and Rust source. `docs/fix.md` says what users see.
//!
//! 1. Each unit is compiled once, and its *sites* are cut out of the result: bodies, statements and expressions ([`find`]).
//! 2. The optimizer finds a cheaper program for a site, which is written as source ([`mod@write`]). That is a *candidate*.
//! 3. Candidates become patches if the machine code gets better ([`judge`]), and the patched files are proved ([`proof`])
//!    in every [`build`] that has them.
//!
//! Only the last step is trusted.

mod build;
mod candidate;
pub(crate) mod cc;
mod comments;
mod compound;
pub(crate) mod confirm;
mod describe;
mod find;
mod finding;
mod fixer;
mod ignored;
mod judge;
pub(crate) mod machine;
mod portability;
pub(crate) mod project;
mod proof;
mod search;
mod seen;
mod site;
mod source;
mod syntax;
#[cfg(test)]
mod tests;
mod write;

pub use finding::{Finding, Gain, Kind, Loop};
pub(crate) use fixer::Fixer;
pub(crate) use source::SourceFile;

use crate::prove::Meter;
use build::Build;
use candidate::Candidate;
use find::Claimed;
use judge::Judge;
use project::{Language, Origin, Platform, Stage, Unit, read_output};
use rayon::prelude::*;
use seen::Barren;
use source::Sources;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Outcome {
    /// By file, and then in the order of the text. No two patches overlap, and they are proved together.
    pub findings: Vec<Finding>,
    /// The units that could not be searched, by their positions.
    pub failures: Vec<(usize, String)>,
}

/// The search through the units of a run.
#[derive(Default)]
struct Survey {
    sources: Sources,
    claimed: Claimed,
    /// Of each unit that compiles.
    origins: Vec<Arc<Origin>>,
    /// Those that do not.
    broken: Vec<Unit>,
    candidates: Vec<Candidate>,
    outcome: Outcome,
}

impl Fixer<'_> {
    /// Searches some units, of which the first has this position. A function is searched in the first unit that has it.
    fn search(&self, first: usize, units: &[Unit], survey: &mut Survey) {
        let compile = |unit: &Unit| {
            let compiled = unit.compile(Stage::FrontEnd)?;
            Ok((compiled.promoted()?, Arc::new(compiled.origin)))
        };
        let known: Vec<Option<Barren>> = units.iter().map(|unit| self.recalled(unit)).collect();
        let compiled: Vec<Option<Result<_, String>>> =
            units.par_iter().zip(&known).map(|(unit, known)| known.is_none().then(|| compile(unit))).collect();
        let mut with_sites = Vec::new();
        for (position, ((unit, known), compiled)) in (first..).zip(units.iter().zip(known).zip(compiled)) {
            if let Some(known) =
                known.filter(|known| known.left_to_others.iter().all(|function| survey.claimed.contains(function)))
            {
                // The caller learns from these calls which of the names that it asks for exist.
                for (file, name) in &known.names {
                    (self.is_wanted)(file, name);
                }
                survey.claimed.extend(known.claimed);
                survey.origins.push(Arc::new(Origin::new(
                    unit,
                    Platform::Target,
                    known.files.into_iter().map(|(name, _)| name).collect(),
                )));
                continue;
            }
            let is_wanted = |file: &SourceFile, function: &str| (self.is_wanted)(&file.path, function);
            let read = compiled.unwrap_or_else(|| compile(unit)).and_then(|(text, origin)| {
                let sites =
                    find::sites(&read_output(&text)?, &origin, &survey.sources, &mut survey.claimed, &is_wanted);
                Ok((text, origin, sites))
            });
            match read {
                Ok((text, origin, mut sites)) => {
                    let barren = std::mem::take(&mut sites.barren)
                        .filter(|_| sites.unread.is_empty() && origin.unit.is_like(unit));
                    survey.outcome.findings.append(&mut sites.unread);
                    survey.origins.push(origin.clone());
                    with_sites.push((position, origin, text, sites, barren));
                }
                Err(failure) => {
                    survey.broken.push(unit.clone());
                    survey.outcome.failures.push((position, failure));
                }
            }
        }
        let search = |(position, origin, text, sites, barren): (usize, _, String, _, Option<Barren>)| {
            let found = self.candidates(&origin, &text, sites);
            if let (Some(barren), Ok((candidates, near_misses))) = (barren, &found)
                && candidates.is_empty()
                && near_misses.is_empty()
            {
                self.remember(&origin, barren, &survey.sources);
            }
            (position, found)
        };
        for (position, found) in with_sites.into_par_iter().map(search).collect::<Vec<_>>() {
            match found {
                Ok((candidates, near_misses)) => {
                    survey.candidates.extend(candidates);
                    survey.outcome.findings.extend(near_misses);
                }
                Err(failure) => survey.outcome.failures.push((position, failure)),
            }
        }
    }

    /// Every build that has a file with a candidate. A header gets an obstacle if some unit's files cannot be told.
    fn builds(&self, survey: &mut Survey, others: &[Unit]) -> Vec<Build> {
        let mut origins = survey.origins.clone();
        let unknown: Vec<&Unit> =
            survey.broken.iter().chain(others).filter(|unit| unit.language != Language::Rust).collect();
        for (unit, origin) in unknown.iter().zip(unknown.par_iter().map(|unit| unit.preprocess()).collect::<Vec<_>>()) {
            let is_header = |candidate: &&mut Candidate| {
                Unit::of(&candidate.at.file.path, &[], None).is_none_or(|unit| unit.is_header())
            };
            match origin {
                Ok(origin) => origins.push(Arc::new(origin)),
                Err(_) => survey.candidates.iter_mut().filter(is_header).for_each(|candidate| {
                    candidate
                        .obstacle
                        .get_or_insert(format!("{} may include it, and does not compile", unit.path().display()));
                }),
            }
        }
        let mut builds = Vec::new();
        for build in origins.iter().map(Build::as_given) {
            let mut own: Vec<&mut Candidate> = survey
                .candidates
                .iter_mut()
                .filter(|it| Arc::ptr_eq(&it.home, &build.origin) && it.obstacle.is_none())
                .collect();
            match if own.is_empty() { Ok(Vec::new()) } else { build.variants() } {
                Ok(variants) => builds.extend([build].into_iter().chain(variants)),
                Err(failure) => own.iter_mut().for_each(|candidate| candidate.obstacle = Some(failure.clone())),
            }
        }
        builds
    }

    /// Patches the files of `units`, calling `done` after each unit. The patches hold in `others` too, which are not searched.
    pub fn run(&self, units: &[Unit], others: &[Unit], done: &(dyn Fn(usize) + Sync)) -> Outcome {
        let mut survey = Survey::default();
        // Only so many modules are held at once.
        let at_once = 2 * rayon::current_num_threads();
        for (number, some) in units.chunks(at_once).enumerate() {
            self.search(number * at_once, some, &mut survey);
            done(some.len());
        }
        let mut files: Vec<_> =
            survey.origins.iter().flat_map(|it| it.own_files().map(|path| (path, it.unit.language))).collect();
        files.retain(|&(path, language)| {
            language != Language::C && (self.refusal)(path).is_none() && Language::of(path).is_some()
        });
        files.sort_by_key(|&(path, _)| path);
        files.dedup_by_key(|&mut (path, _)| path);
        for file in files.into_iter().filter_map(|(path, language)| survey.sources.get(path, language).ok()) {
            let unread = find::uncompiled(&file, &survey.claimed).into_iter();
            survey.outcome.findings.extend(unread.filter(|finding| (self.is_wanted)(&file.path, &finding.function)));
        }

        let is_open = survey.candidates.iter().any(|candidate| candidate.obstacle.is_none());
        let builds = if is_open { self.builds(&mut survey, others) } else { Vec::new() };
        let mut prover = self.prover.clone();
        prover.meter = Meter::with_limit(self.solver.effort.allowance().lone_check.fixed);
        let mut outcome = survey.outcome;
        outcome.findings.extend(Judge::new(&survey.candidates, builds, &prover).findings());
        outcome.findings.sort_by_key(|finding| (finding.file.path.clone(), finding.span.start));
        outcome
    }
}
