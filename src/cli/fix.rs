//! `bitsat fix`.

use super::args::Fix;
use super::inputs::Inputs;
use super::{Exit, Failure, Result, files, paths, progress, settings};
use crate::fix::project::Unit;
use crate::fix::{Finding, Fixer, Kind, Outcome, SourceFile};
use crate::lang::Edit;
use crate::llvm::Module;
use crate::prove::Prover;
use crate::report::{self, Entry, Status};
use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// How many lines a diff shows round a change.
const CONTEXT_LINES: usize = 3;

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

/// Each way in which each input is compiled, with the input's name. Inputs that are no source go to `failures`.
fn units_of(inputs: &Inputs, failures: &mut Vec<Failed>) -> (Vec<String>, Vec<Unit>) {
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
        failures.push(Failed { failure: format!("{name}: {message}").into(), name });
    }
    all.into_iter().unzip()
}

/// The real paths under which files may be patched.
fn writable_places(args: &Fix, inputs: &Inputs) -> Vec<PathBuf> {
    let is_project = |path: &Path| path.is_file() && Unit::of(path, &[], None).is_none();
    let named = args.paths.iter().chain(&args.compiling.database).map(|path| paths::real_path(path));
    let mut places: Vec<PathBuf> =
        named.map(|path| if is_project(&path) { path.with_file_name("") } else { path }).collect();
    places.push(paths::real_path(Path::new(".")));
    // A diff changes nothing, so it may be of any file that a database lists.
    places.extend(inputs.paths().filter(|_| !args.write).map(paths::real_path));
    places
}

/// A file's name as a diff has it, in quotes where `git apply` and `patch` need them.
fn diff_name(side: &str, path: &Path) -> Vec<u8> {
    let bytes = path.strip_prefix("/").unwrap_or(path).as_os_str().as_bytes();
    let needs_escape = |byte: &u8| byte.is_ascii_control() || b"\"\\".contains(byte);
    if !bytes.iter().any(needs_escape) {
        // A tab after a name tells `patch` that the spaces before it belong to the name.
        return [side.as_bytes(), bytes, if bytes.contains(&b' ') { b"\t" } else { b"" }].concat();
    }
    let escaped = bytes
        .iter()
        .flat_map(|byte| if needs_escape(byte) { format!("\\{byte:03o}").into_bytes() } else { vec![*byte] });
    [b"\"", side.as_bytes(), &escaped.collect::<Vec<u8>>(), b"\""].concat()
}

/// As `git apply` and `patch -p1` take it, in the working folder. To them only a line feed ends a line.
fn diff(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let mut text = [b"--- ", &diff_name("a/", path)[..], b"\n+++ ", &diff_name("b/", path), b"\n"].concat();
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES) {
        text.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            text.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            text.extend(change.value());
            if !change.value().ends_with(b"\n") {
                text.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    text
}

/// Prints or applies the patches of one file.
fn deliver(args: &Fix, file: &SourceFile, findings: &[Finding]) -> Result<()> {
    let edits = findings
        .iter()
        .flat_map(|finding| if let Kind::Patch { edits, .. } = &finding.kind { &edits[..] } else { &[] });
    let new = Edit::apply_to_bytes(&file.bytes, edits);
    if new == file.bytes || args.check {
        return Ok(());
    }
    let path = paths::shortened(&file.path);
    let name = paths::name(&path);
    if !args.write {
        if path.is_absolute() {
            note!("note: {name} is outside the working folder, so its diff needs `patch -p1 -d /`; or use `--write`");
        }
        return files::print(diff(&path, &file.bytes, &new));
    }
    if !std::fs::read(&file.path).is_ok_and(|current| current == file.bytes) {
        return Err(format!("{name}: it changed while bitsat ran, so it is not patched").into());
    }
    files::write(Some(&path), new)
}

/// Delivers each file's patches, and gives an entry for each finding. Files that fail go to `failures`.
fn deliver_all(args: &Fix, findings: &[Finding], failures: &mut Vec<Failed>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for of_file in findings.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file)) {
        let name = paths::name(&paths::shortened(&of_file[0].file.path));
        match deliver(args, &of_file[0].file, of_file) {
            Ok(()) => entries.extend(of_file.iter().map(|finding| Entry::of_finding(&name, finding))),
            Err(failure) => failures.push(Failed { name, failure }),
        }
    }
    entries
}

fn find(args: &Fix, inputs: &Inputs, units: &[Unit], prover: &Prover) -> Result<Outcome> {
    let targets = args.searching.targets()?;
    let optimizer = args.searching.optimizer()?;
    let target_of = |module: &Module| targets.of(Some(module)).into_owned();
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
    let fixer = Fixer {
        optimizer: &optimizer,
        prover,
        target_of: &target_of,
        allows_timing_changes: args.timing.allow_timing_changes,
        is_wanted: &is_wanted,
        refusal: &refusal,
        #[cfg(test)]
        fault: None,
    };
    let progress = progress::bar(units.len());
    let outcome = fixer.run(units, &inputs.unlisted_units, &|count| progress.inc(count as u64));
    progress.finish_and_clear();
    settings::warn_of_cache(&optimizer);
    if outcome.failures.is_empty() && !has_named_function.load(Ordering::Relaxed) {
        args.functions.none_found()?;
    }
    Ok(outcome)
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
    let (names, units) = units_of(&inputs, &mut failures);
    // Nothing is written until all is proved, since one file may include another.
    let outcome = find(args, &inputs, &units, &prover)?;
    for (position, message) in outcome.failures {
        let name = names[position].clone();
        failures.push(Failed { failure: format!("{name}: {message}").into(), name });
    }
    let found = deliver_all(args, &outcome.findings, &mut failures);
    conclude(args, found, &failures, &prover, exit)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_line_feed_ends_a_line_of_a_diff() {
        let diff = super::diff("a.c".as_ref(), b"a\rb\nc\r", b"a\rb\nd\n");
        assert_eq!(diff, b"--- a/a.c\n+++ b/a.c\n@@ -1,2 +1,2 @@\n a\rb\n-c\r\n\\ No newline at end of file\n+d\n");
    }
}
