//! Compiling a unit, and telling its own code from that of its libraries.

use super::definitions::{self, Definition};
use super::unit::{Emitted, Overlay, Platform, Stage, Unit};
use super::{Language, cargo, clang, passes, rustc};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) struct Compiled {
    /// LLVM text.
    pub text: String,
    pub origin: Origin,
    /// The compiler's warnings, at [`Stage::Checked`].
    pub messages: String,
}

/// Where the code of a compiled unit comes from.
pub(crate) struct Origin {
    pub unit: Unit,
    pub platform: Platform,
    /// The unit's files, without system headers and other crates: the real path of each, by the compiler's name for it.
    pub own_files: BTreeMap<PathBuf, PathBuf>,
    /// The functions that those files define, by symbol.
    pub own_functions: FxHashMap<String, Definition>,
}

/// Whether two paths lead to one file, even as two hard links.
pub(crate) fn is_same_file(first: &Path, second: &Path) -> bool {
    let identity = |path: &Path| path.metadata().map(|file| (file.dev(), file.ino())).ok();
    identity(first).is_some_and(|first| Some(first) == identity(second))
}

impl Origin {
    pub fn new(unit: &Unit, platform: Platform, names: Vec<PathBuf>) -> Origin {
        let with_real_path = |name: PathBuf| Some((name.clone(), unit.directory.join(name).canonicalize().ok()?));
        let own_files = names.into_iter().filter_map(with_real_path).collect();
        Origin { unit: unit.clone(), platform, own_files, own_functions: FxHashMap::default() }
    }

    /// Their real paths.
    pub fn own_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.own_files.values()
    }

    /// The real path of a file that debug info names, if it is one of the user's own.
    pub fn own_file(&self, name: &Path) -> Option<PathBuf> {
        if let Some(path) = self.own_files.get(name) {
            return Some(path.clone());
        }
        let path = self.unit.directory.join(name).canonicalize().ok()?;
        self.own_files().any(|own| *own == path).then_some(path)
    }

    /// The names by which the compiler finds a file. There are none if the unit does not have it.
    pub fn names_of(&self, file: &Path) -> Vec<&PathBuf> {
        self.own_files.iter().filter(|(_, path)| is_same_file(path, file)).map(|(name, _)| name).collect()
    }
}

impl Compiled {
    fn new(unit: &Unit, emitted: Emitted, platform: Platform) -> Result<Compiled, String> {
        let mut origin = Origin::new(unit, platform, emitted.own_files);
        let mut sources: FxHashMap<PathBuf, String> = FxHashMap::default();
        for mut definition in definitions::of(&definitions::read_output(&emitted.text)?) {
            // A function with no debug info may be the user's, marked `nodebug`. Those of the compiler start with `_`.
            let is_own = match &definition.file {
                Some(file) => origin.own_file(file).is_some(),
                None => unit.language != Language::Rust && !definition.is_reserved(),
            };
            if !is_own {
                continue;
            }
            if unit.language == Language::Rust
                && let Some(file) = &definition.file
            {
                let read = || std::fs::read_to_string(unit.directory.join(file)).unwrap_or_default();
                let source = sources.entry(file.clone()).or_insert_with(read);
                definition.is_helper = rustc::is_helper(&definition.symbol, source, definition.line);
            }
            origin.own_functions.insert(definition.symbol.clone(), definition);
        }
        Ok(Compiled { text: emitted.text, origin, messages: emitted.messages })
    }

    /// Whether a function is the user's, and one that they named. A Rust closure is a part of the function that has it.
    pub fn is_named_function(&self, symbol: &str) -> bool {
        let is_closure = || definitions::demangled(symbol).is_some_and(|name| name.contains("{closure"));
        self.origin.own_functions.contains_key(symbol) && !is_closure()
    }

    /// The user's functions with their locals in registers.
    pub fn promoted(&self) -> Result<String, String> {
        passes::promoted(&self.text, self.origin.unit.language, |symbol| self.is_named_function(symbol))
    }
}

impl Unit {
    /// The compiler with the unit's flags. The caller adds what it should do, and then [`Unit::file`].
    pub fn command(&self, platform: Platform) -> Result<Command, String> {
        match self.language {
            Language::Rust => rustc::command(self, platform),
            Language::C | Language::Cpp => clang::command(self, platform),
        }
    }

    /// Compiles the unit for one platform, perhaps with other text for some of its files.
    pub fn compile_on(&self, platform: Platform, stage: Stage, overlays: &[Overlay]) -> Result<Compiled, String> {
        let emitted = match self.language {
            Language::Rust => rustc::compile(self, stage, platform, overlays)?,
            Language::C | Language::Cpp => clang::compile(self, stage, platform, overlays)?,
        };
        Compiled::new(self, emitted, platform)
    }

    /// Whether the host may stand in for the unit's machine. A proof about the source needs types of the same sizes.
    fn may_use_host(&self, stage: Stage) -> bool {
        let Some(machine) = &self.machine else { return false };
        !machine.is_host()
            && (matches!(stage, Stage::Optimized | Stage::Scalar) || machine.pointer_bits() == Some(usize::BITS))
    }

    /// Compiles the unit for its machine, or with the host's libraries if only those will do.
    /// The result's [`Origin`] has the unit and the platform that worked, to compile it again in the same way.
    pub fn compile(&self, stage: Stage) -> Result<Compiled, String> {
        let mut compiled = self.compile_on(Platform::Target, stage, &[]);
        if let Err(message) = &compiled
            && self.is_from_build
            && let Some(unit) = clang::without_unknown_flags(self, message)
        {
            return unit.compile(stage);
        }
        if compiled.is_err() && self.may_use_host(stage) {
            compiled = self.compile_on(Platform::Host, stage, &[]).or(compiled);
        }
        compiled.map_err(|message| match self.unused_manifest() {
            Some(manifest) => {
                format!("{message}\nnote: it was compiled on its own; for its package, give {}", manifest.display())
            }
            None => message,
        })
    }

    /// The files of a unit of C or C++, without compiling it.
    pub fn preprocess(&self) -> Result<Origin, String> {
        match clang::own_files(self) {
            Ok(names) => Ok(Origin::new(self, Platform::Target, names)),
            Err(message) => clang::without_unknown_flags(self, &message).ok_or(message)?.preprocess(),
        }
    }

    /// The manifest of the package that a Rust file is in, if Cargo had no say in how it is compiled.
    pub fn unused_manifest(&self) -> Option<PathBuf> {
        if self.language != Language::Rust || self.compiler.is_some() {
            return None;
        }
        let path = self.path().canonicalize().ok()?;
        path.ancestors().map(|folder| folder.join(cargo::MANIFEST)).find(|manifest| manifest.is_file())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::has_tools;

    /// Compiles `root` with `part` replaced by a text in which 1111 is 2222.
    fn overlaid(root: (&str, &str), part: (&str, &str)) {
        let folder = tempfile::tempdir().unwrap();
        let source = folder.path().canonicalize().unwrap().join("src");
        std::fs::create_dir(&source).unwrap();
        for (name, text) in [root, part] {
            std::fs::write(source.join(name), text).unwrap();
        }
        let unit = Unit::of(&source.join(root.0), &[], None).unwrap();
        let overlays = [Overlay { path: source.join(part.0), bytes: part.1.replace("1111", "2222").into() }];
        let overlay = &overlays[0];
        for stage in [Stage::Optimized, Stage::AsWritten] {
            let compiled = unit.compile_on(Platform::Target, stage, &overlays).unwrap();
            assert!(compiled.text.contains(", 2222") && !compiled.text.contains(", 1111"), "{}", compiled.text);
            let [function] = &compiled.origin.own_functions.values().collect::<Vec<_>>()[..] else { panic!() };
            assert_eq!(compiled.origin.own_file(function.file.as_ref().unwrap()).unwrap(), overlay.path);
        }
        assert_eq!(std::fs::read_to_string(&overlay.path).unwrap(), part.1);
    }

    #[test]
    fn an_overlay_stands_in_for_a_header_and_leaves_it_alone() {
        if has_tools(&["clang-22"]) {
            overlaid(("a.c", "#include \"b.h\"\n"), ("b.h", "unsigned f(unsigned x) { return x ^ 1111; }\n"));
        }
    }

    #[test]
    fn an_overlay_stands_in_for_a_module_and_leaves_it_alone() {
        overlaid(("lib.rs", "pub mod b;\n"), ("b.rs", "pub fn f(x: u32) -> u32 { x ^ 1111 }\n"));
    }
}
