//! Proved patches to C, C++ and Rust source.

use super::inputs::Inputs;
use super::{Error, Event, Optimizer, Prover};
use crate::fix::project::{Unit, paths};
use crate::fix::{Finding, Fixer, Kind};
use crate::lang::Edit;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Which code may be patched.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// Whether to look at a function, by the real path of its file and its name.
    pub is_wanted: &'a (dyn Fn(&Path, &str) -> bool + Sync),
    /// Why the file with this real path must not be patched, if it must not.
    pub refusal: &'a (dyn Fn(&Path) -> Option<String> + Sync),
}

/// A file in which something was found. Nothing is written to it.
#[non_exhaustive]
pub struct PatchedFile {
    /// Its real path.
    pub path: PathBuf,
    /// What it held.
    pub old: Vec<u8>,
    /// What it holds with all of its patches, which are proved together with those of the other files.
    pub new: Vec<u8>,
    /// In the order of the text.
    pub findings: Vec<Finding>,
}

/// What was found in all the files of a run.
#[non_exhaustive]
pub struct Patches {
    /// In the order of their paths.
    pub files: Vec<PatchedFile>,
    /// The name of each input that could not be searched, with the cause.
    pub failures: Vec<(String, Error)>,
}

/// Each way in which each input is compiled, with the input's name. Inputs that are no source go to `failures`.
fn units_of(inputs: &Inputs, failures: &mut Vec<(String, Error)>) -> (Vec<String>, Vec<Unit>) {
    let mut all = Vec::new();
    for file in &inputs.files {
        let name = paths::name(&file.path);
        let message = match (std::fs::metadata(&file.path), &file.unit) {
            (_, None) => "`fix` patches C, C++ and Rust source".to_owned(),
            // Of a missing file, our own message is clearer than a compiler's.
            (Err(error), _) => error.to_string(),
            (Ok(_), Some(unit)) => {
                all.extend([unit].into_iter().chain(&file.other_units).map(|unit| (name.clone(), unit.clone())));
                continue;
            }
        };
        failures.push((name.clone(), Error::input(format!("{name}: {message}"))));
    }
    all.into_iter().unzip()
}

fn patched(findings: &[Finding]) -> PatchedFile {
    let file = &findings[0].file;
    let edits = findings.iter().flat_map(|it| if let Kind::Patch { edits, .. } = &it.kind { &edits[..] } else { &[] });
    let new = Edit::apply_to_bytes(&file.bytes, edits);
    PatchedFile { path: file.path.clone(), old: file.bytes.clone(), new, findings: findings.to_vec() }
}

impl Optimizer {
    /// Finds patches that make the machine code better, and proves them in every build that the inputs show.
    pub fn fix(&self, inputs: &Inputs, scope: Scope) -> Patches {
        let mut failures = Vec::new();
        let (names, units) = units_of(inputs, &mut failures);
        let fixer = Fixer {
            solver: self.searcher(),
            prover: &self.prover_or(Prover::Z3),
            targets: &self.targets,
            allows_timing_changes: self.options.allow_timing_changes,
            is_for_style: self.options.patch_for_style,
            is_wanted: scope.is_wanted,
            refusal: scope.refusal,
            #[cfg(test)]
            fault: None,
        };
        // The last step is the proof of them all.
        self.tell(Event::Planned(units.len() + 1));
        let outcome =
            self.install(|| fixer.run(&units, &inputs.unlisted_units, &|count| self.tell(Event::Finished(count))));
        self.tell(Event::Finished(1));
        for (position, message) in outcome.failures {
            failures.push((names[position].clone(), Error::tool(format!("{}: {message}", names[position]))));
        }
        Patches {
            files: outcome.findings.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file)).map(patched).collect(),
            failures,
        }
    }
}
