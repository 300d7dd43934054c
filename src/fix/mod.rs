//! Proved patches to C and Rust source. `docs/fix.md` says what users see.
//!
//! 1. A parser gives the *sites* of a file: function bodies, loops and expressions ([`c`], [`rust`]).
//! 2. Each site is copied into a function of its own, a *probe*, so that the compiler says what it means, and what it
//!    already makes of it ([`probes`]).
//! 3. The optimizer finds a cheaper program, which is written as source ([`mod@write`]). That is a *candidate*.
//! 4. A candidate becomes a patch if the machine code gets better ([`judge`]), and the patched source is proved ([`proof`]).
//!
//! Only the proof is trusted, with [`meaning`], which turns compiled functions into programs.

mod c;
mod candidate;
mod compound;
mod judge;
mod machine;
mod meaning;
mod probes;
mod proof;
mod rust;
mod site;
mod write;

pub(crate) use machine::Size;
pub(crate) use site::{Edit, apply};

use crate::cost::Target;
use crate::llvm::Module;
use crate::project::{Compiled, Language, Origin, Overlay, Stage, Unit};
use crate::prove::{Meter, Methods, Prover};
use crate::solve::Optimizer;
use site::{Function, Site, SourceFile};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What a run searches and proves with.
pub(crate) struct Fixer<'a> {
    pub optimizer: &'a Optimizer,
    /// It has the last word on every patch.
    pub prover: &'a Prover,
    pub target_of: &'a (dyn Fn(&Module) -> Target + Sync),
}

/// One of the user's files, as one unit sees it.
pub(crate) struct Subject {
    origin: Arc<Origin>,
    file: SourceFile,
}

pub(crate) struct Finding {
    pub function: String,
    /// Of the code that it is about.
    pub span: Range<usize>,
    pub kind: Kind,
}

pub(crate) enum Kind {
    Patch {
        gain: Gain,
        edits: Vec<Edit>,
    },
    /// Better code that is not put in place, and why.
    Unpatched {
        gain: Gain,
        reason: String,
    },
    /// A likely bug, as a sentence.
    NearMiss(String),
}

pub(crate) struct Gain {
    /// The code that replaces the finding's span.
    pub code: String,
    pub before: Size,
    pub after: Size,
    pub methods: Methods,
}

/// The files of a unit that are the user's own and hold sites. One that cannot be read costs only itself.
pub(crate) fn subjects(unit: &Unit) -> Result<Vec<Result<Subject, String>>, String> {
    let compiled = unit.compile(Stage::AsWritten)?;
    let origin = Arc::new(compiled.origin);
    let files = match unit.language {
        Language::Rust => rust_files(&origin, &compiled.text),
        Language::C | Language::Cpp => c::files(&origin)?,
    };
    let subject_of = |mut file: SourceFile| {
        file.drop_silenced_sites();
        file.functions.retain(|function| !function.sites.is_empty());
        Subject { origin: origin.clone(), file }
    };
    let mut subjects: Vec<_> = files.into_iter().map(|file| file.map(subject_of)).collect();
    subjects.retain(|subject| !subject.as_ref().is_ok_and(|subject| subject.file.functions.is_empty()));
    Ok(subjects)
}

fn rust_files(origin: &Origin, module: &str) -> Vec<Result<SourceFile, String>> {
    let layout = module.lines().find(|line| line.starts_with("target datalayout")).unwrap_or_default();
    let pointer_bits = if layout.contains("-p:32:") { 32 } else { 64 };
    let paths: BTreeSet<&PathBuf> =
        origin.own_files().filter(|path| Language::of(path) == Some(Language::Rust)).collect();
    let mut files = Vec::new();
    for path in paths {
        let file = rust::file(path.clone(), pointer_bits);
        let has_function =
            origin.own_functions.values().any(|defined| is_defined_in(origin, defined.file.as_deref(), path));
        // What `include!` brings in need not be a whole file.
        if file.is_ok() || has_function {
            files.push(file);
        }
    }
    files
}

fn is_defined_in(origin: &Origin, named: Option<&Path>, path: &Path) -> bool {
    named.and_then(|name| origin.own_file(name)).is_some_and(|own| own == path)
}

impl Subject {
    /// Absolute, with no links.
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    /// The text that findings and edits refer to.
    pub fn text(&self) -> &str {
        &self.file.text
    }

    /// The flags under which optimized code is scalar, and each function has a body of its own.
    fn scalar_flags(&self) -> &'static [&'static str] {
        match self.language() {
            Language::Rust => &["-Copt-level=1"],
            Language::C | Language::Cpp => &["-O2", "-fno-vectorize", "-fno-slp-vectorize"],
        }
    }

    fn language(&self) -> Language {
        self.origin.unit.language
    }

    /// Compiles the unit with other text for this file, and with more flags.
    fn compile(&self, text: &str, stage: Stage, flags: &[&str]) -> Result<Compiled, String> {
        let mut unit = self.origin.unit.clone();
        unit.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        unit.compile_on(self.origin.platform, stage, Some(Overlay { path: &self.file.path, text }))
    }

    /// The file with some edits, optimized, and with code for each function even if it is inlined.
    fn optimized<'e>(&self, edits: impl IntoIterator<Item = &'e Edit>, flags: &[&str]) -> Result<Compiled, String> {
        let mut edits: Vec<Edit> = edits.into_iter().cloned().collect();
        if self.language() != Language::Rust {
            let starts = self.file.functions.iter().map(|function| function.span.start);
            edits.extend(starts.map(|start| Edit::insert(start, "__attribute__((used)) ")));
        }
        self.compile(&apply(self.text(), &edits), Stage::Optimized, flags)
    }

    /// A function's [`meaning::plain_name`], given the origin of a module that was compiled from the file's own text.
    fn compiled_name(&self, function: &Function, origin: &Origin) -> Option<String> {
        if let Some(symbol) = &function.symbol {
            return Some(meaning::plain_name(symbol));
        }
        let lines = self.file.lines_of(function.span.start..function.name_start);
        let mut names = Vec::new();
        for defined in origin.own_functions.values().filter(|defined| lines.contains(&(defined.line as usize))) {
            let name = meaning::plain_name(&defined.symbol);
            if name.rsplit("::").next() == Some(&function.name)
                && is_defined_in(origin, defined.file.as_deref(), &self.file.path)
            {
                names.push(name);
            }
        }
        if names.len() == 1 { names.pop() } else { None }
    }

    fn has_assertion(&self, function: &Function) -> bool {
        site::words(&self.text()[function.span.clone()]).any(site::is_assertion)
    }

    fn sites(&self) -> impl Iterator<Item = (&Function, &Site)> {
        self.file.functions.iter().flat_map(|function| function.sites.iter().map(move |site| (function, site)))
    }
}

impl Fixer<'_> {
    /// In the order of the text. No two patches overlap, and they are proved together.
    pub fn findings(&self, subject: &Subject) -> Result<Vec<Finding>, String> {
        let (candidates, mut findings) = self.candidates(subject)?;
        let promising = judge::promising(subject, candidates)?;
        let mut prover = self.prover.clone();
        // Each attempt gets twice the most that a check of optimized code does, since a patch is not optimized.
        prover.meter = Meter::with_limit(2 * self.optimizer.effort.work_for_check_of_piece());
        findings.extend(judge::judge(subject, promising, &prover)?);
        findings.sort_by_key(|finding| finding.span.start);
        Ok(findings)
    }
}
