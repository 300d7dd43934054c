//! `bitsat fix`.

use super::args::Fix;
use super::inputs::{File, Inputs};
use super::{Exit, Failure, Result, files, progress, settings};
use crate::fix::{self, Edit, Finding, Fixer, Kind, Subject};
use crate::llvm::Module;
use crate::prove::Prover;
use crate::report::{self, Entry, Status};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use similar::TextDiff;

/// What came of one source file.
struct Fixed<'a> {
    subject: &'a Subject,
    /// Its path as people see it.
    name: String,
    findings: Result<Vec<Finding>>,
}

fn subjects_of(file: &File) -> Result<Vec<Subject>> {
    let name = files::name(&file.path);
    let unit = file.unit.as_ref().ok_or_else(|| format!("{name}: `fix` patches C, C++ and Rust source"))?;
    // Of a missing file, our own message is clearer than a compiler's.
    std::fs::metadata(&file.path).map_err(|error| format!("{name}: {error}"))?;
    fix::subjects(unit).map_err(|error| format!("{name}: {error}").into())
}

/// Each source file once, as the first unit that includes it sees it. Inputs that fail go to `failures`.
fn all_subjects(args: &Fix, inputs: &Inputs, failures: &mut Vec<(String, Failure)>) -> Vec<Subject> {
    let by_input: Vec<Result<Vec<Subject>>> = inputs.files.par_iter().with_max_len(1).map(subjects_of).collect();
    let mut seen = FxHashSet::default();
    let mut all = Vec::new();
    for (file, subjects) in inputs.files.iter().zip(by_input) {
        match subjects {
            Ok(subjects) => all.extend(subjects.into_iter().filter(|subject| seen.insert(subject.path().to_owned()))),
            Err(failure) => failures.push((files::name(&file.path), failure)),
        }
    }
    if let Some(shard) = args.searching.shard {
        all.retain(|subject| shard.has(&files::name(&files::shortened(subject.path()))));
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
    TextDiff::from_lines(old, new)
        .unified_diff()
        .header(&format!("a/{name}{end}"), &format!("b/{name}{end}"))
        .to_string()
}

/// Prints or applies the patches of one file.
fn deliver(args: &Fix, fixed: &Fixed, findings: &[Finding]) -> Result<()> {
    let old = fixed.subject.text();
    let new = patched_text(fixed.subject, findings);
    if new == old || args.check {
        return Ok(());
    }
    if !args.write {
        return files::print(&diff(&fixed.name, old, &new));
    }
    if !std::fs::read(fixed.subject.path()).is_ok_and(|current| current == old.as_bytes()) {
        return Err(format!("{}: it changed while bitsat ran, so it is not patched", fixed.name).into());
    }
    files::write(Some(fixed.subject.path()), &new)
}

fn find<'a>(args: &Fix, subjects: &'a [Subject], prover: &Prover) -> Result<Vec<Fixed<'a>>> {
    let targets = args.searching.targets()?;
    let optimizer = args.searching.optimizer()?;
    let target_of = |module: &Module| targets.of(Some(module)).into_owned();
    let fixer = Fixer { optimizer: &optimizer, prover, target_of: &target_of };
    let progress = progress::bar(subjects.len());
    let fix_one = |subject: &'a Subject| {
        let name = files::name(&files::shortened(subject.path()));
        let findings = fixer.findings(subject).map_err(|error| format!("{name}: {error}").into());
        progress.inc(1);
        Fixed { subject, name, findings }
    };
    let all = subjects.par_iter().with_max_len(1).map(fix_one).collect();
    progress.finish_and_clear();
    settings::warn_of_cache(&optimizer);
    Ok(all)
}

pub(super) fn run(args: &Fix) -> Result<Exit> {
    let prover = args.proving.confirming_prover()?;
    // A bad option should stop the run before anything is compiled.
    args.searching.targets()?;
    let inputs = Inputs::find(&args.paths, &args.compiling, args.searching.target(), None)?;
    let mut plan = args.proving.plan();
    plan.reads(args.searching.paths());
    plan.reads(&args.compiling.database);
    plan.reads(inputs.files.iter().map(|file| &file.path));
    plan.check()?;

    let mut exit = inputs.failures.iter().map(Failure::report).max().unwrap_or_default();
    let mut failures = Vec::new();
    let subjects = all_subjects(args, &inputs, &mut failures);
    let mut entries = Vec::new();
    // Nothing is written until all is compiled, since one file may include another.
    for fixed in find(args, &subjects, &prover)? {
        let delivered =
            fixed.findings.as_ref().map_err(|failure| failure.message.clone().into()).and_then(|findings| {
                deliver(args, &fixed, findings)?;
                Ok(findings)
            });
        match delivered {
            Ok(findings) => entries
                .extend(findings.iter().map(|finding| Entry::of_finding(&fixed.name, fixed.subject.text(), finding))),
            Err(failure) => failures.push((fixed.name, failure)),
        }
    }

    for entry in entries.iter().filter(|entry| !(args.check && entry.status == Status::Improved)) {
        note!("{}", report::patch_remark(entry));
    }
    let (mut patches, others): (Vec<Entry>, Vec<Entry>) =
        entries.into_iter().partition(|entry| entry.status == Status::Improved);
    if args.check && !patches.is_empty() {
        files::print(&report::diagnostics(&patches))?;
        exit = exit.max(Exit::Refuted);
    }
    let summary = report::patch_summary(&patches, args.write);
    patches.extend(others);
    let mut entries = patches;
    for (name, failure) in &failures {
        exit = exit.max(failure.report());
        entries.push(Entry::failed(name, &failure.message));
    }
    args.proving.finish("fix", &entries, &prover)?;
    if exit != Exit::BadInput || entries.len() > failures.len() {
        note!("{summary}");
    }
    Ok(exit)
}
