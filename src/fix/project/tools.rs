//! The user's own compilers and LLVM tools.

use crate::interrupt::{self, TemporaryFolder};
use std::env;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

/// The versions that a tool's name may end in, as in `clang-22`.
const VERSIONS: std::ops::RangeInclusive<u32> = 14..=30;

/// The names that a tool may have, best first.
fn usual_names(tool: &str) -> Vec<String> {
    let plain = std::iter::once(tool.to_owned());
    let versioned = VERSIONS.rev().map(|version| format!("{tool}-{version}"));
    match tool {
        "rustc" | "cargo" => plain.collect(),
        // The compiler that the user means is the plain one, but only the newest reader takes what any compiler wrote.
        "clang" => plain.chain(versioned).collect(),
        _ => versioned.chain(plain).collect(),
    }
}

/// The result is absolute, so that it holds for a command that runs in another folder.
fn locate(name: &str) -> Option<PathBuf> {
    std::path::absolute(which::which(name).ok()?).ok()
}

/// A command for what `BITSAT_CLANG` or the like names, or else for the first of the tool's usual names that exists.
pub(crate) fn command(tool: &str) -> Result<Command, String> {
    let variable = format!("BITSAT_{}", tool.to_uppercase().replace('-', "_"));
    let program = match env::var(&variable) {
        Ok(chosen) => locate(&chosen)
            .ok_or_else(|| format!("this needs `{tool}`, and {variable} names `{chosen}`, which is no program"))?,
        Err(_) => usual_names(tool).iter().find_map(|name| locate(name)).ok_or_else(|| {
            format!("this needs `{tool}`, which is not on the PATH; install it, or name it in {variable}")
        })?,
    };
    Ok(Command::new(program))
}

/// Runs a command and returns what it prints. If it fails, the error holds its message.
pub(crate) fn output(command: &mut Command) -> Result<String, String> {
    Ok(String::from_utf8_lossy(&succeed(command)?.stdout).into_owned())
}

/// As [`output`], for what it prints to standard error.
pub(super) fn messages(command: &mut Command) -> Result<String, String> {
    Ok(String::from_utf8_lossy(&succeed(command)?.stderr).into_owned())
}

fn succeed(command: &mut Command) -> Result<Output, String> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let output = interrupt::output(command).map_err(|error| format!("cannot run `{name}`: {error}"))?;
    if !output.status.success() {
        return Err(format!("`{name}` failed:\n{}", String::from_utf8_lossy(&output.stderr).trim_end()));
    }
    Ok(output)
}

/// A path in a form that no tool takes for an option, or for a file of options.
pub(crate) fn operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_encoded_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}

/// The word after an option in a command line.
pub(super) fn value_of<'a>(words: &'a [String], option: &str) -> Option<&'a str> {
    let position = words.iter().position(|word| word == option)?;
    words.get(position + 1).map(String::as_str)
}

/// Runs a tool on a file and returns what it prints.
pub(crate) fn run(tool: &str, options: &[&str], file: &Path) -> Result<String, String> {
    let printed = command(tool).and_then(|mut command| output(command.args(options).arg(operand(file))));
    printed.map_err(|error| format!("{}: {error}", file.display()))
}

/// Where bitsat keeps what makes a second run quick. It may not exist yet.
pub fn cache_folder() -> Option<PathBuf> {
    let caches = match env::var_os("XDG_CACHE_HOME") {
        Some(stated) if !stated.is_empty() => PathBuf::from(stated),
        _ => env::home_dir()?.join(".cache"),
    };
    Some(caches.join("bitsat"))
}

/// A private folder for the files of one run of a tool, removed when it is dropped or the run is interrupted.
pub(crate) struct Scratch(TemporaryFolder);

impl Scratch {
    pub fn new() -> Result<Scratch, String> {
        let folder =
            TemporaryFolder::new(tempfile::Builder::new().prefix("bitsat-").permissions(Permissions::from_mode(0o700)));
        folder.map(Scratch).map_err(|error| format!("cannot make a temporary folder: {error}"))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> Result<PathBuf, String> {
        let path = self.path(name);
        std::fs::write(&path, text).map_err(|error| format!("cannot write {}: {error}", path.display()))?;
        Ok(path)
    }

    /// A file that a tool was asked to write.
    pub fn read_bytes(&self, name: &str) -> Result<Vec<u8>, String> {
        std::fs::read(self.path(name)).map_err(|error| format!("the compiler wrote no {name}: {error}"))
    }

    pub fn read(&self, name: &str) -> Result<String, String> {
        Ok(String::from_utf8_lossy(&self.read_bytes(name)?).into_owned())
    }
}
