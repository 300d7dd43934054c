//! Arguments, files, progress and exit codes. Knows nothing of how anything works.

/// A line on standard error. There is nowhere to report a failure to write it.
macro_rules! note {
    ($($part:tt)*) => {{
        use std::io::Write;
        let _ = writeln!(std::io::stderr(), $($part)*);
    }};
}

mod analyze;
mod args;
mod batch;
mod cc;
mod confirm;
mod destinations;
mod discover;
mod emit;
mod exit;
mod export;
mod files;
mod fix;
mod format;
mod generalize;
mod inputs;
mod lines;
mod optimize;
mod pairs;
mod paths;
mod places;
mod plan;
mod progress;
mod prove;
mod replace;
mod results;
mod rule_files;
mod settings;
mod signals;
mod souper;
mod source;
mod targets;
mod verdicts;
mod verify;

use crate::fix::project::cargo;
use crate::ir::Width;
use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use exit::{Exit, Failure, Result};
use std::ffi::OsString;
use std::process::ExitCode;

/// Decision diagrams recurse once for each input bit.
const STACK_BYTES: usize = 256 << 20;

fn throughput() -> Result<Exit> {
    for width in [8, 16, 32, 64].map(Width::of) {
        let (tuned, plain) = crate::engine::search::throughput(width);
        files::print(format!(
            "{width}: {:.1} million candidates a second, interpreted {:.2}: {:.0} times\n",
            tuned / 1e6,
            plain / 1e6,
            tuned / plain
        ))?;
    }
    Ok(Exit::Done)
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "bitsat", &mut script);
    files::print(script)?;
    Ok(Exit::Done)
}

fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Optimize(args) => optimize::run(&args),
        Command::Fix(args) => fix::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Prove(args) => prove::run(&args),
        Command::Analyze(args) => analyze::run(&args),
        Command::Discover(args) => discover::run(&args),
        Command::Export(args) => export::run(&args),
        Command::Generalize(args) => generalize::run(&args),
        Command::Cc { .. } => Err("`cc` takes no option before it; put bitsat's own in BITSAT_FLAGS".into()),
        Command::Throughput => throughput(),
        Command::Completions { shell } => completions(shell),
    }
}

/// Runs `work` with `jobs` threads at its disposal, or one for each core.
fn on_threads<T: Send>(jobs: Option<u16>, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(jobs.map_or(0, usize::from)).stack_size(STACK_BYTES);
    let pool = builder.build().map_err(|error| format!("cannot start threads: {error}"))?;
    pool.install(work)
}

fn dispatch(arguments: &[OsString]) -> Result<ExitCode> {
    if let Some(ended) = cargo::stand_in_for_rustc(arguments) {
        return ended.map_err(|error| format!("cannot run rustc for Cargo: {error}").into());
    }
    signals::install();
    // All that follows `cc` is the compiler's, even where bitsat has an option of the same name.
    if let [command, rest @ ..] = arguments
        && command == "cc"
        && rest != ["--help"]
    {
        return cc::run(rest);
    }
    let cli = Cli::parse();
    signals::survive_size_limit();
    on_threads(cli.jobs, || run(cli.command)).map(ExitCode::from)
}

pub(crate) fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    dispatch(&arguments).unwrap_or_else(|failure| failure.report().into())
}
