//! `bitsat fix`.

use super::args::Fix;
use super::diff::diff;
use super::exit::{Exit, complain, complain_of};
use super::{files, setup};
use anyhow::{Error, Result, ensure};
use bitsat::project::{Inputs, PatchedFile, Patches, Scope, paths};
use bitsat::report::{self, Entry, Status};
use bitsat::{Optimizer, Options};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};

/// The real paths under which files may be patched.
fn writable_places(args: &Fix, inputs: &Inputs) -> Vec<PathBuf> {
    let is_source = |path: &Path| inputs.files.iter().any(|file| file.is_source_code() && file.path == path);
    let place = |path: &PathBuf| {
        let real = paths::real_path(path);
        if real.is_file() && !is_source(path) { real.with_file_name("") } else { real }
    };
    let mut places: Vec<PathBuf> = args.paths.iter().chain(&args.compiling.database).map(place).collect();
    places.push(paths::real_path(Path::new(".")));
    // A diff changes nothing, so it may be of any file that a database lists.
    places.extend(inputs.paths().filter(|_| !args.write).map(paths::real_path));
    places
}

/// Prints or applies the patches of one file.
fn deliver(args: &Fix, file: &PatchedFile) -> Result<()> {
    if file.new == file.old || args.check {
        return Ok(());
    }
    let path = paths::shortened(&file.path);
    let name = paths::name(&path);
    if !args.write {
        if path.is_absolute() {
            note!("note: {name} is outside the working folder, so its diff needs `patch -p1 -d /`; or use `--write`");
        }
        return files::print(diff(&path, &file.old, &file.new));
    }
    let is_unchanged = std::fs::read(&file.path).is_ok_and(|current| current == file.old);
    ensure!(is_unchanged, "{name}: it changed while bitsat ran, so it is not patched");
    files::write(Some(&path), &file.new)
}

fn find(args: &Fix, optimizer: &Optimizer, inputs: &Inputs) -> Result<Patches> {
    let has_named_function = AtomicBool::new(false);
    let is_wanted = |file: &Path, function: &str| {
        let is_named = args.functions.has(function);
        has_named_function.fetch_or(is_named, Ordering::Relaxed);
        is_named && args.searching.shard.is_none_or(|shard| shard.has(&paths::name(&paths::shortened(file))))
    };
    let places = writable_places(args, inputs);
    let refusal = |file: &Path| {
        let is_outside = !places.iter().any(|place| file.starts_with(place));
        is_outside.then(|| "its file is under neither the working folder nor a path that was named".to_owned())
    };
    let patches = optimizer.fix(inputs, Scope { is_wanted: &is_wanted, refusal: &refusal });
    setup::warn_of_cache(optimizer);
    if patches.failures.is_empty() && !has_named_function.load(Ordering::Relaxed) {
        args.functions.none_found()?;
    }
    Ok(patches)
}

/// Says what was found and what failed, and writes the report. `exit` is what has gone wrong so far.
fn conclude(
    args: &Fix,
    found: Vec<Entry>,
    failures: Vec<(String, Error)>,
    optimizer: &Optimizer,
    mut exit: Exit,
) -> Result<Exit> {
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
        files::print(report::diagnostics(&patches))?;
        exit = exit.max(Exit::Refuted);
    }
    let unread = others.iter().filter(|entry| entry.status == Status::Unsupported).count();
    if args.check && unread > 0 {
        exit = exit.max(Exit::Unknown);
    }
    let summary = report::patch_summary(&patches, unread, args.write);

    let mut entries = patches;
    entries.extend(others);
    for (name, error) in failures {
        entries.push(Entry::failed(&name, &error.to_string()));
        exit = exit.max(complain(error));
    }
    args.proving.finish("fix", &entries, optimizer)?;
    // After an error, "nothing to patch" would mislead.
    if exit != Exit::BadInput || has_findings {
        note!("{summary}");
    }
    Ok(exit)
}

pub(super) fn run(args: &Fix, mut options: Options) -> Result<Exit> {
    args.proving.set(&mut options)?;
    options.allow_timing_changes = args.timing.allow_timing_changes;
    options.patch_for_style = args.style;
    options.cache = setup::default_cache();
    let optimizer = args.searching.optimizer(options)?;
    let mut inputs = args.compiling.inputs(&optimizer, &args.paths, None)?;
    // A folder may also hold LLVM text and snippets. Those are an error only if they are named, or are all that there is.
    if inputs.files.iter().any(|file| file.is_source_code()) {
        inputs.files.retain(|file| file.is_source_code() || args.paths.contains(&file.path));
    }
    let mut plan = args.proving.plan();
    plan.reads(args.searching.paths());
    plan.reads(&args.compiling.database);
    plan.reads(inputs.paths());
    plan.check()?;

    let exit = complain_of(&inputs.failures);
    // Nothing is written until all is proved, since one file may include another.
    let patches = find(args, &optimizer, &inputs)?;
    let mut failures: Vec<(String, Error)> =
        patches.failures.into_iter().map(|(name, error)| (name, error.into())).collect();
    let mut found = Vec::new();
    for file in &patches.files {
        let name = paths::name(&paths::shortened(&file.path));
        match deliver(args, file) {
            Ok(()) => found.extend(file.findings.iter().map(|finding| Entry::of_finding(&name, finding))),
            Err(error) => failures.push((name, error)),
        }
    }
    conclude(args, found, failures, &optimizer, exit)
}
