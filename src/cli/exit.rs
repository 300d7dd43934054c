//! How a command ends.

use bitsat::ErrorKind;
use bitsat::report::{self, Entry, Status};
use std::process::ExitCode;

/// From best to worst, so that a run ends with the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exit {
    #[default]
    Done,
    Unknown,
    Refuted,
    BadInput,
}

impl Exit {
    /// What a verdict of `verify` or `prove` asks for.
    pub fn of_verdict(status: Status) -> Exit {
        match status {
            Status::Refuted | Status::Vacuous => Exit::Refuted,
            Status::Unknown | Status::Unsupported => Exit::Unknown,
            Status::Failed => Exit::BadInput,
            _ => Exit::Done,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> ExitCode {
        ExitCode::from(match exit {
            Exit::Done => 0,
            Exit::Refuted => 1,
            Exit::BadInput => 2,
            Exit::Unknown => 3,
        })
    }
}

/// Says what stopped a command or one file of a batch, and gives the exit code for that.
pub(super) fn complain(error: impl Into<anyhow::Error>) -> Exit {
    let error = error.into();
    note!("error: {error:#}");
    match error.downcast_ref().map(bitsat::Error::kind) {
        Some(ErrorKind::WrongRule) => Exit::Refuted,
        Some(ErrorKind::UnprovedRule) => Exit::Unknown,
        _ => Exit::BadInput,
    }
}

/// The same for several, with the worst code.
pub(super) fn complain_of<'e>(errors: impl IntoIterator<Item = &'e bitsat::Error>) -> Exit {
    errors.into_iter().cloned().map(complain).max().unwrap_or_default()
}

/// Counts the verdicts if there are several, and gives the exit code of the worst.
pub(super) fn sum_up(entries: &[Entry]) -> Exit {
    if entries.len() != 1 {
        note!("{}", report::counts(entries));
    }
    entries.iter().map(|entry| Exit::of_verdict(entry.status)).max().unwrap_or_default()
}
