//! The files of a run: sharing them out, and optimizing each.

use super::args::Shard;
use super::inputs::{File, Inputs};
use super::settings::Targets;
use super::source::Source;
use super::{Exit, Failure, Result, progress, souper};
use crate::ir::Width;
use crate::optimize::{Item, Status};
use crate::solve::{Dialect, Optimizer};
use crate::syntax::sexp::{self, Snippet};
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::path::Path;

impl Shard {
    /// Depends on the name alone, so that adding a file moves no other.
    pub fn has(self, name: &str) -> bool {
        let digest = blake3::hash(name.as_bytes());
        let first_word = u64::from_le_bytes(*digest.as_bytes().first_chunk().expect("a digest has 32 bytes"));
        first_word % self.count + 1 == self.index
    }
}

pub(super) struct Batch {
    /// Those of every shard.
    pub inputs: Inputs,
    /// Several files are shared out by file, and a single one by function.
    shard: Option<Shard>,
    progress: ProgressBar,
}

/// The text of a file of snippets, with the result of each that improved in its place.
pub(super) fn with_results(source: &Source, items: &[Item], width: Width) -> Result<String> {
    let newline = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
    let mut items = items.iter().peekable();
    let mut text = String::new();
    let mut copied = 0;
    for (name, snippet) in source.snippets(width)? {
        // The items are in the snippets' order, but a shard has only some.
        let Some(item) = items.next_if(|item| item.name == name) else { continue };
        if item.status == Status::Improved {
            let result = sexp::write(snippet.name.as_deref(), &item.wins[0].result, &snippet.assumed, width);
            text += &source.text[copied..snippet.span.start];
            text += &result.replace('\n', newline);
            copied = snippet.span.end;
        }
    }
    Ok(text + &source.text[copied..])
}

impl Batch {
    pub fn new(inputs: Inputs, shard: Option<Shard>) -> Batch {
        Batch { inputs, shard, progress: ProgressBar::hidden() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.inputs.files.iter().map(|file| file.path.as_path())
    }

    /// Says which folders and projects could not be read.
    pub fn report_failures(&self) -> Exit {
        self.inputs.failures.iter().map(Failure::report).max().unwrap_or_default()
    }

    fn has_file(&self, file: &File) -> bool {
        self.inputs.is_single || self.shard.is_none_or(|shard| shard.has(&file.relative.to_string_lossy()))
    }

    pub fn has_function(&self, name: &str) -> bool {
        !self.inputs.is_single || self.shard.is_none_or(|shard| shard.has(name))
    }

    /// Does `work` on every file of this shard, on all threads, and returns the results in order.
    pub fn each<T: Send>(&mut self, work: impl Fn(&Batch, &File) -> T + Sync) -> Vec<T> {
        self.progress = progress::bar(0);
        let files = self.inputs.files.par_iter().with_max_len(1).filter(|file| self.has_file(file));
        let results = files.map(|file| work(self, file)).collect();
        self.progress.finish_and_clear();
        results
    }

    /// The source's new text, and what became of each function or snippet.
    pub fn optimize(
        &self,
        source: &Source,
        optimizer: &Optimizer,
        targets: &Targets,
        width: Width,
    ) -> Result<(String, Vec<Item>)> {
        if source.is_souper() {
            let target = targets.of(None);
            let dialect = Dialect::latest(&target);
            return souper::optimize(source, optimizer, dialect, |name| self.has_function(name));
        }
        if source.is_sexp {
            let items = self.optimize_snippets(source.snippets(width)?, optimizer, targets);
            return Ok((with_results(source, &items, width)?, items));
        }
        let module = source.module()?;
        let is_wanted = |name: &str| self.has_function(name) && source.is_own(name);
        self.progress.inc_length(module.functions.iter().filter(|function| is_wanted(&function.name)).count() as u64);
        Ok(optimizer.module(&module, &targets.of(Some(&module)), &is_wanted, || self.progress.inc(1)))
    }

    fn optimize_snippets(
        &self,
        mut snippets: Vec<(String, Snippet)>,
        optimizer: &Optimizer,
        targets: &Targets,
    ) -> Vec<Item> {
        snippets.retain(|(name, _)| self.has_function(name));
        self.progress.inc_length(snippets.len() as u64);
        let target = targets.of(None);
        let dialect = Dialect::latest(&target);
        let optimize = |(name, snippet): &(String, Snippet)| {
            let item = optimizer.program(name, &snippet.program, &snippet.assumed, dialect);
            self.progress.inc(1);
            item
        };
        snippets.par_iter().with_max_len(1).map(optimize).collect()
    }
}
