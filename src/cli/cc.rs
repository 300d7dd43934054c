//! `bitsat cc`, which stands in for clang.
//!
//! Clang runs first, with the user's own arguments, so the diagnostics, the side files and the exit code are its own. If it
//! succeeds and a file has a win, the jobs that make the outputs run again in silence, with the better code.

use super::Result;
use crate::fix::project::driver::{self, Job};
use crate::fix::project::tools::{self, Scratch};
use crate::{fix, interrupt, llvm};
use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, ExitStatus, Stdio};
use std::{env, fs, io};

/// The options for `optimize`.
const FLAGS: &str = "BITSAT_FLAGS";

/// With the reason that a file is left as clang made it.
type Attempt<T> = std::result::Result<T, String>;

/// Makes the default folder for the cache, if that can be done.
fn make_cache_folder() -> Option<PathBuf> {
    let folder = tools::cache_folder()?.join("results");
    fs::create_dir_all(&folder).ok()?;
    Some(folder)
}

/// In a process of its own, so that the build survives whatever becomes of it.
fn optimize(module: &Path, left_alone: &[String]) -> Attempt<()> {
    let flags = shlex::split(&env::var(FLAGS).unwrap_or_default()).ok_or(format!("{FLAGS} has an unclosed quote"))?;
    let has = |option: &str| flags.iter().any(|flag| flag.starts_with(option));
    let mut command = Command::new(env::current_exe().map_err(|error| error.to_string())?);
    command.arg("optimize").arg(module).arg("-o").arg(module);
    command.args(left_alone.iter().map(|symbol| format!("--except={symbol}")));
    if !has("--target") {
        command.args(["--target", "auto"]);
    }
    // The build runs its compilers in parallel already.
    if !has("--jobs") && !has("-j") {
        command.args(["--jobs", "1"]);
    }
    if !has("--cache")
        && let Some(folder) = make_cache_folder()
    {
        command.arg("--cache").arg(folder);
    }
    tools::output(command.args(&flags))?;
    Ok(())
}

/// The functions that are `optnone`, or that hold code which a `bitsat: ignore` comment marks.
fn left_alone(job: &Job, text: &str, files: &[PathBuf], scratch: &Scratch) -> Attempt<Vec<String>> {
    let has_comment = files.iter().any(|file| fix::has_ignore_comment(file));
    if !has_comment && !text.contains(" optnone") {
        return Ok(Vec::new());
    }
    let (text, _) = job.front_end(&["-debug-info-kind=line-tables-only"], scratch)?;
    let module = llvm::read(&text).map_err(|error| error.render("clang's output", &text))?;
    let optnone =
        module.functions.iter().filter(|function| function.attributes.is_optnone).map(|function| function.name.clone());
    Ok(optnone.chain(fix::ignored_functions(&module)).collect())
}

/// The job's module, if bitsat makes it better.
fn improved(job: &Job, number: usize, scratch: &Scratch) -> Attempt<Option<PathBuf>> {
    let (text, files) = job.front_end(&[], scratch)?;
    optimize(&scratch.write("module.ll", &text)?, &left_alone(job, &text, &files, scratch)?)?;
    let new = scratch.read("module.ll")?;
    (new != text).then(|| scratch.write(&format!("improved{number}.ll"), new)).transpose()
}

/// Makes the outputs again, if any file has a win. Returns what that prints, as with `-o -`.
fn improve(jobs: &[Job], scratch: &Scratch) -> Attempt<Option<Vec<u8>>> {
    let mut modules = Vec::new();
    for (number, job) in jobs.iter().enumerate() {
        let module = if job.optimizes() { improved(job, number, scratch) } else { Ok(None) };
        modules.push(module.unwrap_or_else(|reason| {
            note!("bitsat: warning: {} is compiled without bitsat: {reason}", job.source());
            None
        }));
    }
    if modules.iter().all(Option::is_none) {
        return Ok(None);
    }
    // An assembler or a linker needs the temporary files of all jobs before it, and clang has removed its own.
    let repeats_all = jobs.iter().any(|job| !job.is_compiler() || job.prints());
    let mut printed = Vec::new();
    for (job, module) in jobs.iter().zip(modules).filter(|(_, module)| repeats_all || module.is_some()) {
        printed.extend(job.repeat(module.as_deref(), scratch)?);
    }
    Ok(Some(printed))
}

fn exit_code(status: ExitStatus) -> ExitCode {
    ExitCode::from(status.code().unwrap_or(128 + status.signal().unwrap_or(0)) as u8)
}

pub(super) fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let mut clang = tools::command("clang")?;
    clang.args(arguments);
    let program = clang.get_program().display().to_string();
    let cannot_run = |error: io::Error| format!("cannot run {program}: {error}");
    let scratch = Scratch::new();
    let jobs = scratch.as_ref().ok().and_then(|scratch| driver::jobs(arguments, scratch));
    let (Ok(scratch), Some(jobs)) = (&scratch, jobs) else {
        drop(scratch);
        // This returns only if it fails.
        return Err(cannot_run(clang.exec()).into());
    };
    let input = scratch.path(driver::INPUT);
    if jobs.iter().any(Job::reads_input) {
        fs::File::create(&input).and_then(|mut copy| io::copy(&mut io::stdin(), &mut copy)).map_err(cannot_run)?;
        clang.stdin(fs::File::open(&input).map_err(cannot_run)?);
    }
    let prints = jobs.iter().any(Job::prints);
    if prints {
        clang.stdout(fs::File::create(scratch.path("printed")).map_err(cannot_run)?);
    }
    let mut status = interrupt::status(&mut clang).map_err(cannot_run)?;
    let mut printed = if prints { scratch.read_bytes("printed")? } else { Vec::new() };
    if status.success() {
        match improve(&jobs, scratch) {
            Ok(better) => printed = better.filter(|_| prints).unwrap_or(printed),
            Err(reason) => {
                note!("bitsat: warning: this is compiled without bitsat, as a job failed on the new code: {reason}");
                // That job may have taken its output with it.
                let input = fs::File::open(&input).map_or(Stdio::null(), Stdio::from);
                status = interrupt::output_on(&mut clang, input).map_err(cannot_run)?.status;
            }
        }
    }
    super::files::print(printed)?;
    Ok(exit_code(status))
}
