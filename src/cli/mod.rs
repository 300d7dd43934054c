//! Arguments, files, progress and exit codes. Knows nothing of how anything works.

/// A line on standard error. There is nowhere to report a failure to write it.
macro_rules! note {
    ($($part:tt)*) => {{
        use std::io::Write;
        let line = $crate::cli::files::harmless(&format!($($part)*)) + "\n";
        let _ = $crate::cli::progress::beside(|| std::io::stderr().write_all(line.as_bytes()));
    }};
}

mod analyze;
mod args;
mod cc;
mod destinations;
mod diff;
mod discover;
mod exit;
mod export;
mod files;
mod fix;
mod optimize;
mod plan;
mod progress;
mod prove;
#[cfg(test)]
mod reference;
mod replace;
mod setup;
mod signals;
mod synthesize;
mod verify;

use anyhow::{Context, Result, bail};
use args::{Cli, Command};
use bitsat::Options;
use clap::{CommandFactory, Parser};
use exit::Exit;
use std::ffi::OsString;
use std::process::ExitCode;

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "bitsat", &mut script);
    files::print(script)?;
    Ok(Exit::Done)
}

fn run(cli: Cli) -> Result<Exit> {
    let mut options = Options::default();
    options.threads = cli.jobs.map(usize::from);
    match cli.command {
        Command::Optimize(args) => optimize::run(&args, options),
        Command::Fix(args) => fix::run(&args, options),
        Command::Verify(args) => verify::run(&args, options),
        Command::Synthesize(args) => synthesize::run(&args, options),
        Command::Prove(args) => prove::run(&args, options),
        Command::Analyze(args) => analyze::run(&args, options),
        Command::Discover(args) => discover::run(&args, options),
        Command::Export(args) => export::run(&args, options),
        Command::Generalize(args) => verify::generalize(&args, options),
        Command::Cc { .. } => bail!("`cc` takes no option before it; put bitsat's own in BITSAT_FLAGS"),
        Command::Completions { shell } => completions(shell),
    }
}

fn dispatch(arguments: &[OsString]) -> Result<ExitCode> {
    if let Some(ended) = bitsat::project::stand_in_for_rustc(arguments) {
        return ended.context("cannot run rustc for Cargo");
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
    run(cli).map(ExitCode::from)
}

pub(crate) fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().skip(1).collect();
    dispatch(&arguments).unwrap_or_else(|error| exit::complain(error).into())
}
