//! The files of a run: finding them, sharing them out, reading them and optimizing each.

use super::args::Shard;
use super::files::extension;
use super::settings::Targets;
use super::{Failure, Result, files, progress};
use crate::ir::Width;
use crate::llvm;
use crate::optimize::{Item, Status};
use crate::project::tools;
use crate::solve::{Dialect, Optimizer};
use crate::syntax::sexp::{self, Snippet};
use indicatif::ProgressBar;
use rayon::prelude::*;
use std::path::{Path, PathBuf};

pub(super) struct File {
    pub path: PathBuf,
    /// Its place under the folder that holds all of the inputs.
    pub relative: PathBuf,
}

pub(super) struct Source {
    pub name: String,
    pub text: String,
    pub is_sexp: bool,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source> {
        let extension = extension(path);
        let text = match tools::translator(&extension).filter(|_| path.is_file()) {
            Some((tool, options)) => tools::run(tool, options, path)?,
            None => files::read(path)?,
        };
        let first = text.lines().map(str::trim_start).find(|line| !line.is_empty() && !line.starts_with(';'));
        let is_sexp = extension == "sexp" || (extension != "ll" && first.is_some_and(|line| line.starts_with('(')));
        Ok(Source { name: files::name(path), text, is_sexp })
    }

    pub fn module(&self) -> Result<llvm::Module<'_>> {
        llvm::read(&self.text).map_err(|error| error.render(&self.name, &self.text).into())
    }

    /// Each snippet, with its name or else its place in the file.
    pub fn snippets(&self, width: Width) -> Result<Vec<(String, Snippet)>> {
        let snippets = sexp::read(&self.text, width)
            .map_err(|error| error.render(&self.name, &self.text))?
            .into_iter()
            .enumerate();
        Ok(snippets
            .map(|(at, snippet)| (snippet.name.clone().unwrap_or_else(|| format!("term{}", at + 1)), snippet))
            .collect())
    }
}

impl Shard {
    /// Depends on the name alone, so that adding a file moves no other.
    fn has(self, name: &str) -> bool {
        let digest = blake3::hash(name.as_bytes());
        digest.as_bytes().first_chunk().is_some_and(|bytes| u64::from_le_bytes(*bytes) % self.count + 1 == self.index)
    }
}

pub(super) struct Batch {
    pub files: Vec<File>,
    /// The folders that could not be read.
    pub failures: Vec<Failure>,
    /// Whether it is one file, given as such.
    pub is_single: bool,
    /// A single file is shared out by function.
    shard: Option<Shard>,
    progress: ProgressBar,
}

impl Batch {
    /// `output` is not searched for inputs.
    pub fn new(paths: &[PathBuf], output: Option<&Path>, shard: Option<Shard>) -> Batch {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| std::path::absolute(path).unwrap_or_default());
        let (output, mut found, mut failures) = (output.map(real), Vec::new(), Vec::new());
        let mut base: Option<PathBuf> = None;
        for path in paths {
            let folder = real(if path.is_dir() {
                path
            } else {
                path.parent().filter(|parent| *parent != "").unwrap_or(Path::new("."))
            });
            let shared = base.iter().flatten().zip(&folder).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
            base = Some(if base.is_some() { shared } else { folder.clone() });
            if !path.is_dir() {
                found.push((folder.join(path.file_name().unwrap_or_default()), path.clone()));
                continue;
            }
            let is_entered = |entry: &walkdir::DirEntry| {
                let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
                entry.depth() == 0 || !(is_hidden || (entry.file_type().is_dir() && Some(real(entry.path())) == output))
            };
            let before = found.len();
            for entry in walkdir::WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_entered) {
                match entry.map(walkdir::DirEntry::into_path) {
                    Ok(file)
                        if !file.is_dir()
                            && (["ll", "sexp", "opt"].contains(&&*extension(&file))
                                || tools::translator(&extension(&file)).is_some()) =>
                    {
                        found.push((folder.join(file.strip_prefix(path).unwrap_or(&file)), file));
                    }
                    Ok(_) => {}
                    Err(error) => failures.push(error.to_string().into()),
                }
            }
            if found.len() == before {
                failures.push(format!("{}: it holds no .ll, .sexp, .bc, .c, .cpp or .rs file", path.display()).into());
            }
        }
        let mut seen = rustc_hash::FxHashSet::default();
        found.retain(|(place, _)| seen.insert(place.clone()));
        let is_single = paths.len() == 1 && !paths[0].is_dir();
        let file = |(place, path): (PathBuf, PathBuf)| File {
            relative: place.iter().skip(base.iter().flatten().count()).collect(),
            path,
        };
        let mut files: Vec<File> = found.into_iter().map(file).collect();
        files.retain(|file| is_single || shard.is_none_or(|shard| shard.has(&file.relative.to_string_lossy())));
        Batch { files, failures, is_single, shard: shard.filter(|_| is_single), progress: ProgressBar::hidden() }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| file.path.as_path())
    }

    /// Does `work` on every file, on all threads, and returns the results in order.
    pub fn each<T: Send>(&mut self, work: impl Fn(&Batch, &File) -> T + Sync) -> Vec<T> {
        self.progress = progress::bar(0);
        let results = self.files.par_iter().with_max_len(1).map(|file| work(self, file)).collect();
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
        let is_wanted = |name: &str| self.shard.is_none_or(|shard| shard.has(name));
        if source.is_souper() {
            let dialect = Dialect { target: &targets.of(None), version: None };
            return super::souper::optimize(source, optimizer, dialect, is_wanted);
        }
        if !source.is_sexp {
            let module = source.module()?;
            self.progress
                .inc_length(module.functions.iter().filter(|function| is_wanted(&function.name)).count() as u64);
            return Ok(optimizer.module(&module, &targets.of(Some(&module)), is_wanted, || self.progress.inc(1)));
        }
        let (mut snippets, target) = (source.snippets(width)?, targets.of(None));
        snippets.retain(|(name, _)| is_wanted(name));
        self.progress.inc_length(snippets.len() as u64);
        let dialect = Dialect { target: &target, version: None };
        let optimize =
            |(name, snippet): &(String, Snippet)| optimizer.program(name, &snippet.program, &snippet.assumed, dialect);
        let items: Vec<Item> =
            snippets.par_iter().with_max_len(1).map(optimize).inspect(|_| self.progress.inc(1)).collect();
        let (mut text, mut at) = (String::new(), 0);
        let newline = if source.text.contains("\r\n") { "\r\n" } else { "\n" };
        for ((_, snippet), item) in snippets.iter().zip(&items).filter(|(_, item)| item.status == Status::Improved) {
            let written = sexp::write(snippet.name.as_deref(), &item.wins[0].result, &snippet.assumed, width);
            text.extend([&source.text[at..snippet.span.start], &written.replace('\n', newline)]);
            at = snippet.span.end;
        }
        Ok((text + &source.text[at..], items))
    }
}
