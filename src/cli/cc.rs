//! `bitsat cc`, which stands in for clang. It runs the driver's own jobs, with `bitsat optimize` in the middle of each
//! that makes optimized code.

use super::Result;
use crate::interrupt;
use crate::project::driver::{self, Job};
use crate::project::tools::{self, Scratch};
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

/// The options for `optimize`.
const FLAGS: &str = "BITSAT_FLAGS";
/// What clang's driver exits with when a job dies of a signal.
const FAILED: u8 = 1;

/// Makes the default folder for the cache, if that can be done.
fn make_cache_folder() -> Option<PathBuf> {
    let folder = tools::cache_folder()?.join("results");
    fs::create_dir_all(&folder).ok()?;
    Some(folder)
}

/// In a process of its own, so that the build survives whatever becomes of it.
fn optimize(module: &Path) -> std::result::Result<(), String> {
    let flags = shlex::split(&env::var(FLAGS).unwrap_or_default()).ok_or(format!("{FLAGS} has an unclosed quote"))?;
    let has = |option: &str| flags.iter().any(|flag| flag.starts_with(option));
    let mut command = Command::new(env::current_exe().map_err(|error| error.to_string())?);
    command.arg("optimize").arg(module).arg("-o").arg(module);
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

/// Runs a job with the build's own streams, and gives its exit code.
fn status(command: &mut Command) -> Result<u8> {
    let status = interrupt::status(command)
        .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    Ok(status.code().map_or(FAILED, |code| code as u8))
}

fn compile(job: &Job, scratch: &Scratch) -> Result<u8> {
    let module = scratch.path("module.ll");
    let code = status(&mut job.front_end(&module))?;
    if code != 0 {
        return Ok(code);
    }
    let failure = match optimize(&module) {
        Ok(()) if status(&mut job.back_end(&module))? == 0 => return Ok(0),
        Ok(()) => "clang did not take the result".to_owned(),
        Err(failure) => failure,
    };
    note!("bitsat: warning: {} is compiled without bitsat: {failure}", job.source());
    // The front end has given its warnings already.
    status(job.command().arg("-w"))
}

/// As the driver does: every file is compiled, nothing is linked after a failure, and a job that fails leaves no output.
fn run_jobs(jobs: &[Job], scratch: &Scratch) -> Result<u8> {
    let mut first_failure = None;
    for job in jobs {
        if first_failure.is_some() && !job.is_compiler() {
            continue;
        }
        let code = if job.optimizes() { compile(job, scratch)? } else { status(&mut job.command())? };
        if code != 0 {
            first_failure.get_or_insert(code);
            if let Some(output) = job.output()
                && Path::new(output).is_file()
            {
                // The job's own message says what went wrong.
                let _ = fs::remove_file(output);
            }
        }
    }
    Ok(first_failure.unwrap_or(0))
}

pub(super) fn run(arguments: &[OsString]) -> Result<ExitCode> {
    let mut clang = tools::command("clang")?;
    if let Ok(scratch) = Scratch::new()
        && let Some(found) = driver::jobs(arguments, &scratch)
    {
        for warning in &found.warnings {
            note!("{warning}");
        }
        return run_jobs(&found.jobs, &scratch).map(ExitCode::from);
    }
    // This returns only if it fails.
    let error = clang.args(arguments).exec();
    Err(format!("cannot run {}: {error}", clang.get_program().display()).into())
}
