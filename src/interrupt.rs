//! What must be finished, stopped or removed before an interrupt ends the run.
//!
//! Other threads go on while [`end`] works. It takes each lock below and never gives it back, so a thread that is about
//! to write a file, start a program or make a folder waits there until the process is gone.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock, RwLockReadGuard};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

/// How long programs have to remove their own temporary files before they are killed.
const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);

/// Shared by whoever is writing a file.
static WRITING: RwLock<()> = RwLock::new(());
static LEFTOVERS: Mutex<Leftovers> = Mutex::new(Leftovers { programs: Vec::new(), folders: Vec::new() });

struct Leftovers {
    /// As `kill` takes them: a process's number, or a group's negated.
    programs: Vec<libc::pid_t>,
    folders: Vec<PathBuf>,
}

fn leftovers() -> MutexGuard<'static, Leftovers> {
    LEFTOVERS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An interrupt waits until the result is dropped. A thread may hold only one at a time.
pub fn defer() -> RwLockReadGuard<'static, ()> {
    WRITING.read().unwrap_or_else(PoisonError::into_inner)
}

/// A folder that is removed when this is dropped, or by an interrupt.
pub(crate) struct TemporaryFolder(PathBuf);

impl TemporaryFolder {
    pub fn new(builder: &tempfile::Builder) -> io::Result<TemporaryFolder> {
        let mut leftovers = leftovers();
        let path = builder.tempdir()?.keep();
        leftovers.folders.push(path.clone());
        Ok(TemporaryFolder(path))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for TemporaryFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
        leftovers().folders.retain(|folder| *folder != self.0);
    }
}

/// What an interrupt stops.
#[derive(Clone, Copy)]
enum Reach {
    Process,
    Group,
}

fn run<T>(command: &mut Command, reach: Reach, wait: impl FnOnce(Child) -> io::Result<T>) -> io::Result<T> {
    let mut known = leftovers();
    let child = command.spawn()?;
    let program = match reach {
        Reach::Process => child.id().cast_signed(),
        Reach::Group => -child.id().cast_signed(),
    };
    known.programs.push(program);
    drop(known);
    let ended = wait(child);
    leftovers().programs.retain(|&other| other != program);
    ended
}

/// As [`Command::output`]. An interrupt stops the program and all that it started.
pub fn output(command: &mut Command) -> io::Result<Output> {
    output_on(command, Stdio::null())
}

/// The same, with a standard input.
pub(crate) fn output_on(command: &mut Command, input: Stdio) -> io::Result<Output> {
    std::os::unix::process::CommandExt::process_group(command, 0);
    command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::piped());
    run(command, Reach::Group, Child::wait_with_output)
}

/// As [`Command::status`]. An interrupt stops the program, which stays in our group so that it may use the terminal.
pub(crate) fn status(command: &mut Command) -> io::Result<ExitStatus> {
    run(command, Reach::Process, |mut child| child.wait())
}

/// Sends a signal to each program, and forgets those that are gone.
fn signal(programs: &mut Vec<libc::pid_t>, signal: libc::c_int) {
    // SAFETY: `kill` has no precondition.
    programs.retain(|&program| unsafe { libc::kill(program, signal) } == 0);
}

fn stop(programs: &mut Vec<libc::pid_t>) {
    const ONLY_ASK: libc::c_int = 0;
    signal(programs, libc::SIGTERM);
    let start = Instant::now();
    while !programs.is_empty() && start.elapsed() < GRACE {
        thread::sleep(POLL);
        signal(programs, ONLY_ASK);
    }
    signal(programs, libc::SIGKILL);
}

/// Ends the process, with no file half written, no program running and no temporary folder left.
pub fn end(code: i32) -> ! {
    let _all_written = WRITING.write();
    let mut leftovers = leftovers();
    stop(&mut leftovers.programs);
    for folder in &leftovers.folders {
        // Another thread may still be filling it.
        let start = Instant::now();
        while fs::remove_dir_all(folder).is_err() && folder.exists() && start.elapsed() < GRACE {}
    }
    // SAFETY: `_exit` has no precondition. Unlike `exit`, it does not tear Z3 down under the threads that use it.
    unsafe { libc::_exit(code) }
}
