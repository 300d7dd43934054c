//! The end of a command that proves things.

use super::{Exit, Result, files, progress};
use crate::report::{self, Entry, Status};
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

/// Prints verdicts as they come, in an order that does not depend on the threads.
pub(super) struct Printer {
    entries: Vec<Option<Entry>>,
    progress: ProgressBar,
}

impl Printer {
    pub fn new(claims: usize) -> Printer {
        Printer { entries: (0..claims).map(|_| None).collect(), progress: progress::bar(claims) }
    }

    /// Tries each claim that has no verdict yet, by its position. A verdict is printed once those before it are tried.
    pub fn decide(&mut self, work: impl Fn(usize) -> Option<Entry> + Sync) -> Result<()> {
        let open: Vec<usize> = (0..self.entries.len()).filter(|&at| self.entries[at].is_none()).collect();
        let state = Mutex::new((open.iter().copied().peekable(), BTreeMap::new(), &mut self.entries));
        open.iter().par_bridge().try_for_each(|&at| {
            let entry = work(at);
            let (unprinted, waiting, entries) = &mut *state.lock().unwrap_or_else(PoisonError::into_inner);
            waiting.insert(at, entry);
            while let Some(next) = unprinted.next_if(|next| waiting.contains_key(next)) {
                entries[next] = waiting.remove(&next).flatten();
                if let Some(entry) = &entries[next] {
                    self.progress.suspend(|| files::print(report::verdict(entry)))?;
                    self.progress.inc(1);
                }
            }
            Ok(())
        })
    }

    pub fn entries(self) -> Vec<Entry> {
        self.progress.finish_and_clear();
        self.entries.into_iter().flatten().collect()
    }
}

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
