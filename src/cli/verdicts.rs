//! The end of a command that proves things.

use super::{Exit, Result, files};
use crate::report::{self, Entry, Status};

/// Prints each verdict and their sum, and gives the exit code of the worst.
pub(super) fn conclude(entries: &[Entry]) -> Result<Exit> {
    // A file that could not be read has had its error message.
    let verdicts: String = entries.iter().filter(|entry| entry.status != Status::Failed).map(report::verdict).collect();
    files::print(&verdicts)?;
    Ok(sum_up(entries))
}

/// Counts the verdicts if there are several, and gives the exit code of the worst.
pub(super) fn sum_up(entries: &[Entry]) -> Exit {
    if entries.len() != 1 {
        note!("{}", report::counts(entries));
    }
    entries.iter().map(|entry| Exit::of_verdict(entry.status)).max().unwrap_or_default()
}
