//! The builds in which a patch must hold, and what each compiles.

use super::candidate::Candidate;
use super::portability;
use super::source::{SourceFile, overlap};
use crate::fix::project::{Compiled, Language, Origin, OtherMachines, Overlay, Stage, Unit};
use crate::lang::Edit;
use std::sync::Arc;

/// What the checks of a debug build call when they fail. Old code may be taken not to overflow, since its author would
/// have met the panic, and new code must be proved not to.
const OVERFLOW_PANICS: [&str; 6] = ["add", "sub", "mul", "neg", "shl", "shr"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variant {
    /// A unit as the run was given it.
    AsGiven,
    /// C in which it is undefined to shift into the sign bit, as its standard has it.
    Standard,
    /// Rust with its overflow checks and its debug assertions.
    Debug,
    /// C for a machine that nobody named.
    OtherMachine,
    /// Only the Rust functions that use `usize`, with 32 bits for it. No other machine's library need be installed.
    NarrowUsize,
}

pub(super) struct Build {
    /// Its files are those of the unit as it was given.
    pub origin: Arc<Origin>,
    unit: Unit,
    pub variant: Variant,
    /// As a report has it.
    pub name: String,
    _headers: Option<Arc<OtherMachines>>,
}

/// Each file that some of the patches are in.
pub(super) fn files_of<'c>(patches: &[&'c Candidate]) -> Vec<&'c Arc<SourceFile>> {
    let mut files: Vec<&Arc<SourceFile>> = patches.iter().map(|patch| &patch.at.file).collect();
    files.sort_by_key(|file| &file.path);
    files.dedup_by_key(|file| &file.path);
    files
}

impl Build {
    pub fn as_given(origin: &Arc<Origin>) -> Build {
        let unit = origin.unit.clone();
        let here = std::env::current_dir().unwrap_or_default();
        let path = unit.path();
        let mut name = path.strip_prefix(here).unwrap_or(&path).display().to_string();
        // Cargo's flags are long, and most are about where things are.
        let shown = unit.flags.iter().filter(|flag| unit.language != Language::Rust || flag.starts_with("feature="));
        name.extend(shown.flat_map(|flag| [" ", flag]));
        Build { origin: origin.clone(), unit, variant: Variant::AsGiven, name, _headers: None }
    }

    fn varied(&self, variant: Variant, how: &str, flags: &[&str]) -> Build {
        let mut unit = self.unit.clone();
        unit.flags.extend(flags.iter().map(|&flag| flag.to_owned()));
        Build { origin: self.origin.clone(), unit, variant, name: format!("{}, {how}", self.name), _headers: None }
    }

    /// What else a patch that was found in this build must hold in.
    pub fn variants(&self) -> Result<Vec<Build>, String> {
        let is_portable = self.unit.machine.is_none();
        if self.unit.language == Language::Rust {
            let debug =
                self.varied(Variant::Debug, "as a debug build", &["-Cdebug-assertions=on", "-Coverflow-checks=on"]);
            let narrow = is_portable.then(|| self.varied(Variant::NarrowUsize, "with a `usize` of 32 bits", &[]));
            return Ok([debug].into_iter().chain(narrow).collect());
        }
        let mut builds =
            vec![self.varied(Variant::Standard, "by the letter of the standard", &["-fsanitize=shift-base"])];
        if is_portable {
            let machines = Arc::new(OtherMachines::of(&self.origin)?);
            for (description, unit) in &machines.units {
                let build = self.varied(Variant::OtherMachine, &format!("on {description}"), &[]);
                builds.push(Build { unit: unit.clone(), _headers: Some(machines.clone()), ..build });
            }
        }
        Ok(builds)
    }

    /// Whether a patch is in what it compiles, and could mean something else there than elsewhere.
    pub fn bears_on(&self, patch: &Candidate) -> bool {
        let is_telling = match self.variant {
            Variant::Standard => patch.code.contains("<<"),
            Variant::NarrowUsize => patch.at.may_vary,
            _ => true,
        };
        is_telling && !self.origin.names_of(&patch.at.file.path).is_empty()
    }

    /// A file with nothing in it but the functions of some patches, each in its place, and another `usize`.
    fn narrowed(file: &SourceFile, patches: &[&Candidate], is_patched: bool) -> Vec<u8> {
        let mut spans: Vec<_> = patches.iter().map(|patch| patch.at.function.span.clone()).collect();
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, earlier| overlap(later, earlier));
        let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
        let ends = spans.iter().map(|span| span.start).chain([file.text.len()]);
        let gaps: Vec<_> = starts.zip(ends).map(|(start, end)| Edit::remove(start..end)).collect();
        let edits = patches.iter().filter(|_| is_patched).flat_map(|patch| &patch.edits);
        [file.edited_in_place(gaps.iter().chain(edits).collect()), b"\ntype usize = u32; type isize = i32;\n".to_vec()]
            .concat()
    }

    /// Compiles the files that the patches are in as they were read, or with `is_patched` as they would be written.
    pub fn compile(&self, stage: Stage, patches: &[&Candidate], is_patched: bool) -> Result<Compiled, String> {
        let files = files_of(patches);
        if self.variant == Variant::NarrowUsize {
            let unit = Unit::of(&files[0].path, &[], None).ok_or("it is not named as a Rust file")?;
            let overlay = Overlay { path: unit.file.clone(), bytes: Self::narrowed(files[0], patches, is_patched) };
            return unit.compile_on(self.origin.platform, stage, &[overlay]);
        }
        let mut overlays = Vec::new();
        for file in files {
            let own = patches.iter().filter(|patch| is_patched && Arc::ptr_eq(&patch.at.file, file));
            let bytes = file.edited_in_place(own.flat_map(|patch| &patch.edits).collect());
            let names = self.origin.names_of(&file.path).into_iter();
            overlays.extend(names.map(|name| Overlay { path: name.clone(), bytes: bytes.clone() }));
        }
        let mut unit = self.unit.clone();
        // A line of its own for the header would move all others.
        if patches.iter().any(|patch| portability::needs_bit_header(&patch.code)) {
            unit.flags.extend(["-include".to_owned(), "bit".to_owned()]);
        }
        let mut compiled = unit.compile_on(self.origin.platform, stage, &overlays)?;
        if self.variant == Variant::Debug {
            let names = OVERFLOW_PANICS.map(|operation| format!("panic_const_{operation}_overflow"));
            let is_panic =
                |line: &&str| line.trim_start().starts_with("call ") && names.iter().any(|name| line.contains(name));
            compiled.text = compiled.text.split_inclusive('\n').filter(|line| !is_panic(line)).collect();
        }
        Ok(compiled)
    }
}
