//! The jobs that clang's driver would run for a command line. Asking it spares us knowing any of its options.

use super::depfile;
use super::tools::{self, Scratch};
use crate::interrupt;
use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What the compiler proper is told to write, where that is code.
const CODE_ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];
/// The options that name a side file in the next word, and those that do in their own. Clang has written these already.
const SIDE_FILES: [&str; 6] = [
    "-dependency-file",
    "-serialize-diagnostic-file",
    "-opt-record-file",
    "-diagnostic-log-file",
    "-header-include-file",
    "-stack-usage-file",
];
const JOINED_SIDE_FILES: [&str; 2] = ["-ftime-trace", "-stats-file="];

/// In the scratch folder.
pub(crate) const INPUT: &str = "input";

/// One program that the driver would run: the compiler proper, an assembler or a linker.
pub(crate) struct Job {
    program: String,
    arguments: Vec<String>,
}

impl Job {
    fn has(&self, word: &str) -> bool {
        self.arguments.iter().any(|own| own == word)
    }

    pub fn is_compiler(&self) -> bool {
        self.has("-cc1")
    }

    /// The compiler's last word.
    pub fn source(&self) -> &str {
        self.arguments.last().map_or("", String::as_str)
    }

    /// Whether its source is the standard input, of which the jobs then read a copy, [`INPUT`].
    pub fn reads_input(&self) -> bool {
        self.is_compiler() && matches!(self.source(), "-" | "/dev/stdin")
    }

    /// Whether its output is the standard one.
    pub fn prints(&self) -> bool {
        matches!(tools::value_of(&self.arguments, "-o"), Some("-" | "/dev/stdout"))
    }

    /// Whether it makes optimized code, and leaves none of that to the linker.
    pub fn optimizes(&self) -> bool {
        let level = self.arguments.iter().rfind(|word| word.starts_with("-O"));
        self.is_compiler()
            && level.is_some_and(|level| level != "-O0")
            && CODE_ACTIONS.iter().any(|action| self.has(action))
            && !self.arguments.iter().any(|word| word.starts_with("-flto") || word == "-disable-llvm-passes")
    }

    /// The compiler's options, without its side files and the `-x LANGUAGE SOURCE` that it ends in.
    fn options_and_source(&self) -> Result<(Vec<&str>, &[String]), String> {
        let (options, source) = self.arguments.split_at(self.arguments.len().saturating_sub(3));
        if source.first().is_none_or(|option| option != "-x") {
            return Err("clang's job does not end in its input".into());
        }
        let mut kept = Vec::new();
        let mut words = options.iter().map(String::as_str);
        while let Some(word) = words.next() {
            if SIDE_FILES.contains(&word) {
                words.next();
            } else if !JOINED_SIDE_FILES.iter().any(|start| word.starts_with(start)) {
                kept.push(word);
            }
        }
        Ok((kept, source))
    }

    /// Runs the program in silence, and returns what it prints.
    fn run(&self, arguments: &[&str], scratch: &Scratch) -> Result<Vec<u8>, String> {
        if arguments.iter().any(|word| word.contains(char::REPLACEMENT_CHARACTER)) {
            return Err("an argument is not UTF-8".into());
        }
        let mut command = Command::new(&self.program);
        if self.is_compiler() {
            // The arguments may be too long for a command line.
            let quoted = |word: &&str| format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\""));
            let file = scratch.write("arguments", arguments.iter().map(quoted).collect::<String>())?;
            command.arg(format!("@{}", file.display()));
        } else {
            command.args(arguments);
        }
        let input = if self.reads_input() { scratch.path(INPUT) } else { "/dev/null".into() };
        let output = File::open(input).and_then(|input| interrupt::output_on(&mut command, input.into()));
        let output = output.map_err(|error| format!("cannot run {}: {error}", self.program))?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(String::from_utf8_lossy(&output.stderr).trim_end().to_owned())
        }
    }

    /// The job as far as optimized LLVM text, and the files that it reads.
    pub fn front_end(&self, more: &[&str], scratch: &Scratch) -> Result<(String, Vec<PathBuf>), String> {
        let (mut arguments, source) = self.options_and_source()?;
        let list = scratch.write("files.d", "")?.display().to_string();
        // Of several actions and outputs, the last counts.
        arguments.extend(["-w", "-emit-llvm", "-o", "-", "-dependency-file", &list, "-MT", "module"]);
        arguments.extend(more.iter().copied().chain(source.iter().map(String::as_str)));
        let text = String::from_utf8(self.run(&arguments, scratch)?).map_err(|error| error.to_string())?;
        Ok((text, depfile::prerequisites(&scratch.read_bytes("files.d").unwrap_or_default(), Path::new("."))))
    }

    /// Makes the job's output again, from `module` if there is one. No pass runs on that, for it might undo what was gained.
    pub fn repeat(&self, module: Option<&Path>, scratch: &Scratch) -> Result<Vec<u8>, String> {
        if !self.is_compiler() {
            return self.run(&self.arguments.iter().map(String::as_str).collect::<Vec<_>>(), scratch);
        }
        let (mut arguments, source) = self.options_and_source()?;
        let module = module.map(Path::to_string_lossy);
        arguments.push("-w");
        match &module {
            Some(module) => arguments.extend(["-disable-llvm-passes", "-x", "ir", module]),
            None => arguments.extend(source.iter().map(String::as_str)),
        }
        self.run(&arguments, scratch)
    }
}

/// The jobs for some arguments, with their temporary files in `scratch`; or nothing, if none of them optimizes.
pub(crate) fn jobs(arguments: &[OsString], scratch: &Scratch) -> Option<Vec<Job>> {
    if arguments.iter().any(|word| word == "-###") {
        return None;
    }
    let mut command = tools::command("clang").ok()?;
    let output = interrupt::output(command.arg("-###").args(arguments).env("TMPDIR", scratch.folder())).ok()?;
    let mut jobs = Vec::new();
    for line in String::from_utf8_lossy(&output.stderr).lines().filter(|line| line.starts_with(" \"")) {
        let mut words = shlex::split(line)?.into_iter();
        jobs.push(Job { program: words.next()?, arguments: words.collect() });
    }
    jobs.iter().any(Job::optimizes).then_some(jobs)
}
