//! The files of a run: sharing them out, and optimizing each.

use super::args::{Functions, Shard};
use super::format::Format;
use super::inputs::{File, Inputs};
use super::lines::{self, Line};
use super::results::{Optimized, is_changed};
use super::source::{Named, Source};
use super::targets::Targets;
use super::{Result, progress, souper};
use crate::engine::solve::{Dialect, Optimizer};
use crate::ir::Width;
use crate::lang::Edit;
use crate::lang::infix::Settings;
use crate::lang::sexp::{self, Snippet};
use crate::rewrite::Item;
use indicatif::ProgressBar;
use rayon::prelude::*;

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
    pub functions: Functions,
    progress: ProgressBar,
}

/// The text of a file of snippets, with the result of each that improved in its place.
pub(super) fn with_results(source: &Source, items: &[Item], width: Width) -> Result<String> {
    let newline = source.newline();
    let mut items = items.iter().peekable();
    let mut edits = Vec::new();
    for Named { name, code: snippet } in source.snippets(width)? {
        // The items are in the snippets' order, but a shard has only some.
        let Some(item) = items.next_if(|item| item.name == name) else { continue };
        if is_changed(item) {
            let result = sexp::write(snippet.name.as_deref(), &item.wins[0].result, &snippet.assumed, width);
            edits.push(Edit { span: snippet.span, text: result.replace('\n', newline) });
        }
    }
    Ok(Edit::apply(&source.text, &edits))
}

impl Batch {
    pub fn new(inputs: Inputs, shard: Option<Shard>) -> Batch {
        Batch { inputs, shard, functions: Functions::default(), progress: ProgressBar::hidden() }
    }

    fn has_file(&self, file: &File) -> bool {
        self.inputs.is_single || self.shard.is_none_or(|shard| shard.has(&file.relative.to_string_lossy()))
    }

    fn has_function(&self, name: &str) -> bool {
        self.functions.has(name) && (!self.inputs.is_single || self.shard.is_none_or(|shard| shard.has(name)))
    }

    /// Does `work` on every file of this shard, on all threads, and returns the results in order.
    pub fn each<T: Send>(&mut self, work: impl Fn(&Batch, &File) -> T + Sync) -> Vec<T> {
        self.progress = progress::bar(0);
        let files = self.inputs.files.par_iter().with_max_len(1).filter(|file| self.has_file(file));
        let results = files.map(|file| work(self, file)).collect();
        self.progress.finish_and_clear();
        results
    }

    pub fn optimize(
        &self,
        source: &Source,
        optimizer: &Optimizer,
        targets: &Targets,
        width: Width,
    ) -> Result<Optimized> {
        let target = targets.of(None);
        let dialect = Dialect::latest(&target);
        match source.format {
            Format::Llvm => self.optimize_module(source, optimizer, targets),
            Format::Souper => souper::optimize(source, optimizer, dialect, |name| self.has_function(name)),
            Format::Snippets => {
                let items = self.optimize_snippets(source.snippets(width)?, optimizer, dialect);
                Ok(Optimized { text: with_results(source, &items, width)?, items })
            }
            Format::Expressions => {
                let lines =
                    self.lines(source, Settings { never_true: crate::engine::tactics::never_true, ..width.into() });
                let items = self.optimize_lines(&lines, optimizer, dialect);
                Ok(Optimized { text: lines::with_results(source, &lines, &items, width), items })
            }
        }
    }

    /// This shard's expressions of a file.
    pub fn lines(&self, source: &Source, settings: Settings) -> Vec<Line> {
        let mut lines = lines::read(source, settings);
        lines.retain(|line| self.has_function(&line.name));
        lines
    }

    pub fn optimize_lines(&self, lines: &[Line], optimizer: &Optimizer, dialect: Dialect) -> Vec<Item> {
        self.progress.inc_length(lines.len() as u64);
        let items = lines.par_iter().with_max_len(1).map(|line| line.optimize(optimizer, dialect));
        items.inspect(|_| self.progress.inc(1)).collect()
    }

    fn optimize_module(&self, source: &Source, optimizer: &Optimizer, targets: &Targets) -> Result<Optimized> {
        let module = source.module()?;
        let is_wanted = |name: &str| self.has_function(name) && source.is_own(name);
        let count = module.functions.iter().filter(|function| is_wanted(&function.name)).count();
        self.progress.inc_length(count as u64);
        let (text, items) = optimizer.module(&module, &targets.of(Some(&module)), &is_wanted, || self.progress.inc(1));
        Ok(Optimized { text, items })
    }

    fn optimize_snippets(
        &self,
        mut snippets: Vec<Named<Snippet>>,
        optimizer: &Optimizer,
        dialect: Dialect,
    ) -> Vec<Item> {
        snippets.retain(|snippet| self.has_function(&snippet.name));
        self.progress.inc_length(snippets.len() as u64);
        let optimize = |Named { name, code }: &Named<Snippet>| {
            let item = optimizer.program(name, &code.program, &code.assumed, dialect);
            self.progress.inc(1);
            item
        };
        snippets.par_iter().with_max_len(1).map(optimize).collect()
    }
}
