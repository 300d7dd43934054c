//! Standing in for clang in a build.
//!
//! Clang runs first, with the user's own arguments, so the diagnostics, the side files and the exit code are its own. If it
//! succeeds and a file has a win, the jobs that make the outputs run again in silence, with the better code.

use super::ignored::{has_ignore_comment, ignored_functions};
use super::project::driver::{self, Job};
use super::project::read_output;
use super::project::tools::{self, Scratch};
use crate::interrupt;
use std::ffi::OsString;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{ExitCode, ExitStatus, Stdio};
use std::{fs, io};

/// With the reason that a file is left as clang made it.
type Attempt<T> = Result<T, String>;

/// What standing in for clang needs of its caller.
pub trait Helper {
    /// Optimizes a file of LLVM text in place, except for the functions with these symbols.
    fn optimize(&self, module: &Path, left_alone: &[String]) -> Attempt<()>;

    /// Tells the user that something is compiled as clang alone would.
    fn warn(&self, message: &str);
}

/// The functions that are `optnone`, or that hold code which a `bitsat: ignore` comment marks.
fn left_alone(job: &Job, text: &str, files: &[PathBuf], scratch: &Scratch) -> Attempt<Vec<String>> {
    let has_comment = files.iter().any(|file| has_ignore_comment(file));
    if !has_comment && !text.contains(" optnone") {
        return Ok(Vec::new());
    }
    let (text, _) = job.front_end(&["-debug-info-kind=line-tables-only"], scratch)?;
    let module = read_output(&text)?;
    let optnone =
        module.functions.iter().filter(|function| function.attributes.is_optnone).map(|function| function.name.clone());
    Ok(optnone.chain(ignored_functions(&module)).collect())
}

/// The job's module, if bitsat makes it better.
fn improved(job: &Job, number: usize, scratch: &Scratch, helper: &dyn Helper) -> Attempt<Option<PathBuf>> {
    let (text, files) = job.front_end(&[], scratch)?;
    helper.optimize(&scratch.write("module.ll", &text)?, &left_alone(job, &text, &files, scratch)?)?;
    let new = scratch.read("module.ll")?;
    (new != text).then(|| scratch.write(&format!("improved{number}.ll"), new)).transpose()
}

/// Makes the outputs again, if any file has a win. Returns what that prints, as with `-o -`.
fn improve(jobs: &[Job], scratch: &Scratch, helper: &dyn Helper) -> Attempt<Option<Vec<u8>>> {
    let mut modules = Vec::new();
    for (number, job) in jobs.iter().enumerate() {
        let module = if job.optimizes() { improved(job, number, scratch, helper) } else { Ok(None) };
        modules.push(module.unwrap_or_else(|reason| {
            helper.warn(&format!("{} is compiled without bitsat: {reason}", job.source()));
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

/// Does what clang would with these arguments, and gives its exit code and what it has for standard output. If nothing is to
/// be optimized, clang takes this process's place.
pub fn stand_in_for_clang(arguments: &[OsString], helper: &dyn Helper) -> Attempt<(ExitCode, Vec<u8>)> {
    let mut clang = tools::command("clang")?;
    clang.args(arguments);
    let program = clang.get_program().display().to_string();
    let cannot_run = |error: io::Error| format!("cannot run {program}: {error}");
    let scratch = Scratch::new();
    let jobs = scratch.as_ref().ok().and_then(|scratch| driver::jobs(arguments, scratch));
    let (Ok(scratch), Some(jobs)) = (&scratch, jobs) else {
        drop(scratch);
        // This returns only if it fails.
        return Err(cannot_run(clang.exec()));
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
        match improve(&jobs, scratch, helper) {
            Ok(better) => printed = better.filter(|_| prints).unwrap_or(printed),
            Err(reason) => {
                helper.warn(&format!("this is compiled without bitsat, as a job failed on the new code: {reason}"));
                // That job may have taken its output with it.
                let input = fs::File::open(&input).map_or(Stdio::null(), Stdio::from);
                status = interrupt::output_on(&mut clang, input).map_err(cannot_run)?.status;
            }
        }
    }
    Ok((exit_code(status), printed))
}
