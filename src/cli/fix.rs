//! `bitsat fix`.

use super::args::Fix;
use super::inputs::{File, Inputs};
use super::{Exit, Failure, Result, files, paths, progress, settings};
use crate::fix::{self, Edit, Finding, Fixer, Kind, Subject};
use crate::llvm::Module;
use crate::prove::Prover;
use crate::report::{self, Entry, Status};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use similar::TextDiff;
use std::path::Path;

/// What came of one source file.
struct Fixed<'a> {
    subject: &'a Subject,
    /// Its path as people see it.
    name: String,
    findings: Result<Vec<Finding>>,
}

/// A file that could not be compiled or patched.
struct Failed {
    name: String,
    failure: Failure,
}

/// A folder may also hold LLVM text and snippets. Those are an error only if they are named, or are all that there is.
fn find_inputs(args: &Fix) -> Result<Inputs> {
    let mut inputs = Inputs::find(&args.paths, &args.compiling, args.searching.target(), None)?;
    if inputs.files.iter().any(|file| file.unit.is_some()) {
        inputs.files.retain(|file| file.unit.is_some() || args.paths.contains(&file.path));
    }
    Ok(inputs)
}

fn subjects_of(file: &File) -> Result<Vec<std::result::Result<Subject, String>>> {
    let name = paths::name(&file.path);
    let unit = file.unit.as_ref().ok_or_else(|| format!("{name}: `fix` patches C, C++ and Rust source"))?;
    // Of a missing file, our own message is clearer than a compiler's.
    std::fs::metadata(&file.path).map_err(|error| format!("{name}: {error}"))?;
    fix::subjects(unit).map_err(|error| format!("{name}: {error}").into())
}

/// Each source file once, as the first unit that includes it sees it. Inputs that fail go to `failures`.
fn all_subjects(args: &Fix, inputs: &Inputs, failures: &mut Vec<Failed>) -> Vec<Subject> {
    let by_input: Vec<_> = inputs.files.par_iter().with_max_len(1).map(subjects_of).collect();
    let mut seen_paths = FxHashSet::default();
    let mut seen_errors = FxHashSet::default();
    let mut all = Vec::new();
    for (file, subjects) in inputs.files.iter().zip(by_input) {
        let mut fail = |failure: Failure| failures.push(Failed { name: paths::name(&file.path), failure });
        let subjects = match subjects {
            Ok(subjects) => subjects,
            Err(failure) => {
                fail(failure);
                continue;
            }
        };
        for subject in subjects {
            match subject {
                Ok(subject) if seen_paths.insert(subject.path().to_owned()) => all.push(subject),
                Err(error) if seen_errors.insert(error.clone()) => fail(error.into()),
                _ => {}
            }
        }
    }
    if let Some(shard) = args.searching.shard {
        all.retain(|subject| shard.has(&paths::name(&paths::shortened(subject.path()))));
    }
    all
}

fn patched_text(subject: &Subject, findings: &[Finding]) -> String {
    let mut all: Vec<&Edit> = Vec::new();
    for finding in findings {
        if let Kind::Patch { edits, .. } = &finding.kind {
            all.extend(edits);
        }
    }
    fix::apply(subject.text(), all)
}

/// As `git apply` and `patch -p1` take it, in the working folder.
fn diff(name: &str, old: &str, new: &str) -> String {
    let name = name.trim_start_matches('/');
    // A tab after a name tells `patch` that the spaces before it belong to the name.
    let end = if name.contains(' ') { "\t" } else { "" };
    // Unlike `TextDiff::from_lines`, those two take a lone carriage return for a part of its line.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().newline_terminated(true).diff_slices(&old, &new);
    diff.unified_diff().header(&format!("a/{name}{end}"), &format!("b/{name}{end}")).to_string()
}

/// Prints or applies the patches of one file.
fn deliver(args: &Fix, subject: &Subject, name: &str, findings: &[Finding]) -> Result<()> {
    let old = subject.text();
    let new = patched_text(subject, findings);
    if new == old || args.check {
        return Ok(());
    }
    if !args.write {
        if Path::new(name).is_absolute() {
            note!("note: {name} is outside the working folder, so its diff needs `patch -p1 -d /`; or use `--write`");
        }
        return files::print(&diff(name, old, &new));
    }
    let is_as_it_was = std::fs::read(subject.path()).is_ok_and(|current| current == old.as_bytes());
    if !is_as_it_was {
        return Err(format!("{name}: it changed while bitsat ran, so it is not patched").into());
    }
    files::write(Some(subject.path()), &new)
}

/// Delivers each file's patches, and gives an entry for each finding. Files that fail go to `failures`.
fn deliver_all(args: &Fix, all: Vec<Fixed>, failures: &mut Vec<Failed>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for Fixed { subject, name, findings } in all {
        let delivered = findings.and_then(|findings| {
            deliver(args, subject, &name, &findings)?;
            Ok(findings)
        });
        match delivered {
            Ok(findings) => {
                entries.extend(findings.iter().map(|finding| Entry::of_finding(&name, subject.text(), finding)));
            }
            Err(failure) => failures.push(Failed { name, failure }),
        }
    }
    entries
}

fn find<'a>(args: &Fix, subjects: &'a [Subject], prover: &Prover) -> Result<Vec<Fixed<'a>>> {
    let targets = args.searching.targets()?;
    let optimizer = args.searching.optimizer()?;
    let target_of = |module: &Module| targets.of(Some(module)).into_owned();
    let fixer = Fixer { optimizer: &optimizer, prover, target_of: &target_of };
    let progress = progress::bar(subjects.len());
    let fix_one = |subject: &'a Subject| {
        let name = paths::name(&paths::shortened(subject.path()));
        let findings = fixer.findings(subject).map_err(|error| format!("{name}: {error}").into());
        progress.inc(1);
        Fixed { subject, name, findings }
    };
    let all = subjects.par_iter().with_max_len(1).map(fix_one).collect();
    progress.finish_and_clear();
    settings::warn_of_cache(&optimizer);
    Ok(all)
}

/// Says what was found and what failed, and writes the report. `exit` is what has gone wrong so far.
fn conclude(args: &Fix, found: Vec<Entry>, failures: &[Failed], prover: &Prover, mut exit: Exit) -> Result<Exit> {
    let is_patch = |entry: &Entry| entry.status == Status::Improved;
    for entry in &found {
        let gets_diagnostic = args.check && is_patch(entry);
        if !gets_diagnostic {
            note!("{}", report::patch_remark(entry));
        }
    }
    let has_findings = !found.is_empty();
    let (patches, others): (Vec<Entry>, Vec<Entry>) = found.into_iter().partition(is_patch);
    if args.check && !patches.is_empty() {
        files::print(&report::diagnostics(&patches))?;
        exit = exit.max(Exit::Refuted);
    }
    let summary = report::patch_summary(&patches, args.write);

    let mut entries = patches;
    entries.extend(others);
    for Failed { name, failure } in failures {
        exit = exit.max(failure.report());
        entries.push(Entry::failed(name, &failure.message));
    }
    args.proving.finish("fix", &entries, prover)?;
    // After an error, "nothing to patch" would mislead.
    if exit != Exit::BadInput || has_findings {
        note!("{summary}");
    }
    Ok(exit)
}

pub(super) fn run(args: &Fix) -> Result<Exit> {
    let prover = args.proving.confirming_prover()?;
    // A bad option should stop the run before anything is compiled.
    args.searching.targets()?;
    let inputs = find_inputs(args)?;
    let mut plan = args.proving.plan();
    plan.reads(args.searching.paths());
    plan.reads(&args.compiling.database);
    plan.reads(inputs.paths());
    plan.check()?;

    let exit = inputs.report_failures();
    let mut failures = Vec::new();
    let subjects = all_subjects(args, &inputs, &mut failures);
    // Nothing is written until all is compiled, since one file may include another.
    let fixed = find(args, &subjects, &prover)?;
    let found = deliver_all(args, fixed, &mut failures);
    conclude(args, found, &failures, &prover, exit)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_line_feed_ends_a_line_of_a_diff() {
        let diff = super::diff("a.c", "a\rb\nc", "a\rb\nd\n");
        assert_eq!(diff, "--- a/a.c\n+++ b/a.c\n@@ -1,2 +1,2 @@\n a\rb\n-c\n\\ No newline at end of file\n+d\n");
    }
}
