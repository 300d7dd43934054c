//! The jobs that clang's driver would run for a command line. Asking it spares us knowing any of its options.

use super::tools::{self, Scratch};
use crate::interrupt;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::Path;
use std::process::Command;

/// Options with which the driver itself does more than run its jobs.
const DRIVER_OUTPUTS: [&str; 4] = ["-###", "-v", "--verbose", "-MJ"];
/// What the compiler proper is told to write, where that is optimized code.
const CODE_ACTIONS: [&str; 3] = ["-emit-obj", "-S", "-emit-llvm"];

/// What `-x` calls C and C++, before and after preprocessing.
const LANGUAGES: [&str; 4] = ["c", "c++", "cpp-output", "c++-cpp-output"];

/// One program that the driver would run: the compiler proper, an assembler or a linker.
pub(crate) struct Job {
    /// The program, and then its arguments.
    words: Vec<String>,
}

impl Job {
    fn has(&self, word: &str) -> bool {
        self.words.iter().any(|own| own == word)
    }

    pub fn is_compiler(&self) -> bool {
        self.has("-cc1")
    }

    /// The compiler's last word.
    pub fn source(&self) -> &str {
        self.words.last().map_or("", String::as_str)
    }

    pub fn output(&self) -> Option<&str> {
        tools::value_of(&self.words, "-o")
    }

    /// Whether it turns a file of C or its kin into optimized code. Standard input could not be read a second time.
    pub fn optimizes(&self) -> bool {
        let [.., option, language, source] = &self.words[..] else { return false };
        let is_source = option == "-x" && LANGUAGES.contains(&language.as_str());
        let level = self.words.iter().rfind(|word| word.starts_with("-O"));
        self.is_compiler()
            && is_source
            && Path::new(source).is_file()
            && level.is_some_and(|level| level != "-O0")
            && CODE_ACTIONS.iter().any(|action| self.has(action))
            && !self.words.iter().any(|word| word.starts_with("-flto"))
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]);
        command
    }

    /// The job as far as optimized LLVM text. It gives the diagnostics and writes the dependency file.
    pub fn front_end(&self, module: &Path) -> Command {
        // Of several actions and outputs, the last counts.
        let mut command = self.command();
        command.args(["-emit-llvm", "-o"]).arg(module);
        command
    }

    /// The rest of the job. No pass runs again, for it might undo what was gained.
    pub fn back_end(&self, module: &Path) -> Command {
        // The job ends in `-x LANGUAGE SOURCE`.
        let without_source = &self.words[1..self.words.len() - 3];
        let mut command = Command::new(&self.words[0]);
        command.args(without_source).args(["-disable-llvm-passes", "-x", "ir"]).arg(module);
        command
    }
}

pub(crate) struct Jobs {
    pub jobs: Vec<Job>,
    /// What the driver itself has to say, a line each.
    pub warnings: Vec<String>,
}

/// The jobs for some arguments, with their temporary files in `scratch`; or nothing, if clang had better run by itself.
pub(crate) fn jobs(arguments: &[OsString], scratch: &Scratch) -> Option<Jobs> {
    let is_driver_output =
        |word: &OsString| DRIVER_OUTPUTS.iter().any(|start| word.to_string_lossy().starts_with(start));
    if arguments.iter().any(is_driver_output) {
        return None;
    }
    let mut command = tools::command("clang").ok()?;
    // The driver looks at its own standard error, which here is a pipe.
    if std::io::stderr().is_terminal() {
        command.arg("-fcolor-diagnostics");
    }
    let output = interrupt::output(command.arg("-###").args(arguments).env("TMPDIR", scratch.folder())).ok()?;
    let listing = String::from_utf8(output.stderr).ok()?;

    let mut found = Jobs { jobs: Vec::new(), warnings: Vec::new() };
    for line in listing.lines() {
        if line.starts_with(" \"") {
            found.jobs.push(Job { words: shlex::split(line)? });
        } else if line.contains("error: ") {
            return None;
        } else if line.contains("warning: ") {
            found.warnings.push(line.to_owned());
        }
    }
    let is_worth_it = output.status.success() && found.jobs.iter().any(Job::optimizes);
    if is_worth_it { Some(found) } else { None }
}
