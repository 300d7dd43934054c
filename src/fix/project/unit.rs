//! A source file, with all that is needed to compile it.

use super::tools;
use crate::engine::cost::Machine;
use crate::lang::write::Language;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

/// How far the compiler takes the code. Every stage has debug info.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    /// As a release build would. Of a header or of Rust, every function is kept, even if nothing calls it.
    Optimized,
    /// As that, but no code is vectorized, and a loop is unrolled wholly or not at all. The rest only hides what it does.
    Scalar,
    /// With the source's own meaning: no undefined behaviour is lost or exploited, and every function is kept.
    AsWritten,
    /// What the front end writes, with the variables and their types in its debug info.
    FrontEnd,
    /// The same with lines only, with a trap where C has undefined behaviour that LLVM has not, and with warnings.
    Checked,
}

/// Text that stands in for one file of a unit. The file itself is left alone.
pub(crate) struct Overlay {
    /// As the compiler finds it, from the unit's folder.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
}

/// A translation unit of C or C++, a header on its own, or a crate.
#[derive(Clone, Debug)]
pub(crate) struct Unit {
    /// The file that the compiler is given, from `directory`.
    pub file: PathBuf,
    pub language: Language,
    /// Where the compiler runs. It is empty for the working folder.
    pub directory: PathBuf,
    /// The user's or the build's. They come after the machine's flags, and before those of the [`Stage`].
    pub flags: Vec<String>,
    pub machine: Option<Arc<Machine>>,
    /// Whether the flags are those of a build, which may be meant for another compiler.
    pub(super) is_from_build: bool,
    /// The rustc that Cargo chose, and the variables that it set.
    pub(super) compiler: Option<PathBuf>,
    pub(super) environment: Vec<(String, String)>,
}

impl Unit {
    /// A file on its own, if it is source code.
    pub fn of(path: &Path, flags: &[String], machine: Option<&Arc<Machine>>) -> Option<Unit> {
        Some(Unit::in_language(path, Language::of(path)?, flags, machine))
    }

    pub fn in_language(path: &Path, language: Language, flags: &[String], machine: Option<&Arc<Machine>>) -> Unit {
        Unit {
            file: path.to_owned(),
            language,
            directory: PathBuf::new(),
            flags: flags.to_vec(),
            machine: machine.cloned(),
            is_from_build: false,
            compiler: None,
            environment: Vec::new(),
        }
    }

    /// The file, from the working folder.
    pub fn path(&self) -> PathBuf {
        self.directory.join(&self.file)
    }

    /// Whether two units of one file compile it in the same way.
    pub fn is_like(&self, other: &Unit) -> bool {
        self.flags == other.flags && self.directory == other.directory
    }

    pub fn is_header(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension.to_string_lossy().starts_with(['h', 'H']))
    }

    /// Whether a flag starts with this text.
    pub fn has_flag(&self, start: &str) -> bool {
        self.flags.iter().any(|flag| flag.starts_with(start))
    }

    /// A variable that Cargo set for it.
    pub fn variable(&self, name: &str) -> Option<&str> {
        self.environment.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }

    /// The compiler, in its folder and its environment, with no arguments yet.
    pub(super) fn bare_command(&self) -> Result<Command, String> {
        let mut command = match (&self.compiler, self.language) {
            (Some(compiler), _) => Command::new(compiler),
            (None, Language::Rust) => tools::command("rustc")?,
            (None, _) => tools::command("clang")?,
        };
        if self.directory != Path::new("") {
            // The system's error for this would blame the compiler.
            if !self.directory.is_dir() {
                return Err(format!("its build folder {} does not exist", self.directory.display()));
            }
            command.current_dir(&self.directory);
        }
        command.envs(self.environment.iter().cloned());
        Ok(command)
    }
}

/// Which machine's types and libraries a unit with a [`Machine`] is compiled with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Platform {
    Target,
    /// The target's headers or standard library are not installed, so the host's stand in for them.
    Host,
}

/// What one run of a compiler gives.
pub(super) struct Emitted {
    pub text: String,
    /// The unit's files, from its `directory`, without system headers and other crates.
    pub own_files: Vec<PathBuf>,
    /// What the compiler said.
    pub messages: String,
}
