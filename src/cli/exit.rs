//! How a command ends.

use crate::report::Status;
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

/// What stops a command, or one file of a batch.
pub(super) struct Failure {
    pub exit: Exit,
    pub message: String,
}

impl<T: Into<String>> From<T> for Failure {
    fn from(message: T) -> Failure {
        Failure { exit: Exit::BadInput, message: message.into() }
    }
}

impl Failure {
    pub fn report(&self) -> Exit {
        note!("error: {}", self.message);
        self.exit
    }
}

pub(super) type Result<T> = std::result::Result<T, Failure>;
