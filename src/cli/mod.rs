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
mod discover;
mod emit;
mod files;
mod optimize;
mod prove;
mod settings;
mod verify;

use args::{Cli, Command};
use clap::{CommandFactory, Parser};
use std::process::ExitCode;

/// How a run ends, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    #[default]
    Done,
    Unknown,
    Refuted,
    BadInput,
}

/// What stops a command, or one file of a batch.
struct Failure {
    exit: Exit,
    message: String,
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Failure {
        Failure { exit: Exit::BadInput, message: message.into() }
    }
}

impl Failure {
    fn report(&self) -> Exit {
        note!("error: {}", self.message);
        self.exit
    }
}

type Result<T> = std::result::Result<T, Failure>;

fn throughput() -> Result<Exit> {
    for width in [8, 16, 32, 64].map(crate::ir::Width::of) {
        let (tuned, plain) = crate::search::throughput(width);
        let (millions, ratio) = ([tuned, plain].map(|rate| rate / 1e6), tuned / plain);
        files::print(&format!(
            "{width}: {:.1} million candidates a second, interpreted {:.2}: {ratio:.0} times\n",
            millions[0], millions[1]
        ))?;
    }
    Ok(Exit::Done)
}

fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Optimize(args) => optimize::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Prove(args) => prove::run(&args),
        Command::Analyze(args) => analyze::run(&args),
        Command::Discover(args) => discover::run(&args),
        Command::Export(args) => discover::export(&args),
        Command::Throughput => throughput(),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "bitsat", &mut script);
            files::print(&String::from_utf8_lossy(&script)).map(|()| Exit::Done)
        }
    }
}

pub(crate) fn main() -> ExitCode {
    /// Decision diagrams recurse once for each input bit.
    const STACK: usize = 256 << 20;
    let cli = Cli::parse();
    files::stop_cleanly_on_interrupt();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(cli.jobs.map_or(0, usize::from)).stack_size(STACK).build();
    let ended = pool
        .map_err(|error| format!("cannot start threads: {error}").into())
        .and_then(|pool| pool.install(|| run(cli.command)));
    ExitCode::from(match ended.unwrap_or_else(|failure| failure.report()) {
        Exit::Done => 0,
        Exit::Refuted => 1,
        Exit::BadInput => 2,
        Exit::Unknown => 3,
    })
}
