//! The crates of a Cargo package or workspace.
//!
//! Only Cargo knows a crate's flags: its features, its dependencies, and what its build script adds. So bitsat has Cargo
//! make a release build, stands between it and rustc as clippy does, and records each command.

use super::tools::{self, Scratch};
use super::workspace::BuildFolder;
use super::{Language, Unit};
use crate::engine::cost::Machine;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::{env, fs, io};

pub(crate) const MANIFEST: &str = "Cargo.toml";
/// Names the folder for the records.
const RECORDS: &str = "BITSAT_CARGO_RECORDS";
/// The options of rustc, and those after its `-C`, that say what to write and where.
const OUTPUT_OPTIONS: [&str; 5] = ["--emit", "--out-dir", "--error-format", "--json", "--diagnostic-width"];
const OUTPUT_SETTINGS: [&str; 6] =
    ["extra-filename", "incremental", "lto", "linker-plugin-lto", "strip", "split-debug"];

/// One run of rustc.
#[derive(Serialize, Deserialize)]
struct Record {
    rustc: PathBuf,
    arguments: Vec<String>,
    directory: PathBuf,
    environment: Vec<(String, String)>,
}

impl Record {
    /// The word after an option.
    fn value(&self, option: &str) -> Option<&str> {
        tools::value_of(&self.arguments, option)
    }

    /// Build scripts and macros run only while building.
    fn is_shipped(&self) -> bool {
        let is_build_script = self.value("--crate-name").is_none_or(|name| name.starts_with("build_script_"));
        !is_build_script && self.value("--crate-type") != Some("proc-macro")
    }

    /// Where rustc lists what the crate depends on.
    fn dep_info(&self) -> Option<PathBuf> {
        let suffix = self.arguments.iter().find_map(|word| word.strip_prefix("extra-filename=")).unwrap_or_default();
        Some(Path::new(self.value("--out-dir")?).join(format!("{}{suffix}.d", self.value("--crate-name")?)))
    }

    /// The crate with the flags that say what it means, and none that say what to write.
    fn unit(self, machine: Option<&Arc<Machine>>) -> Option<Unit> {
        let mut file = None;
        let mut flags = Vec::new();
        let mut words = self.arguments.into_iter().peekable();
        let is_output_setting = |word: &String| OUTPUT_SETTINGS.iter().any(|name| word.starts_with(name));
        while let Some(word) = words.next() {
            let names_output_next = OUTPUT_OPTIONS.contains(&word.as_str())
                || (word == "-C" && words.peek().is_some_and(is_output_setting));
            let names_output = word.split_once('=').is_some_and(|(option, _)| OUTPUT_OPTIONS.contains(&option));
            if names_output_next {
                words.next();
            } else if file.is_none() && Language::of(Path::new(&word)) == Some(Language::Rust) {
                file = Some(word);
            } else if !names_output {
                flags.push(word);
            }
        }
        let unit = Unit::of(Path::new(&file?), &flags, machine)?;
        Some(Unit { directory: self.directory, compiler: Some(self.rustc), environment: self.environment, ..unit })
    }
}

fn keep(record: &Record, folder: &Path) -> io::Result<()> {
    fs::write(folder.join(std::process::id().to_string()), serde_json::to_vec(record)?)?;
    // Cargo runs rustc again when a variable in this list changes, as this one does on every run of bitsat.
    let dep_info = record.dep_info().ok_or_else(|| io::Error::other("rustc was given no `--out-dir`"))?;
    writeln!(fs::File::options().append(true).open(dep_info)?, "\n# env-dep:{RECORDS}={}", folder.display())
}

fn run_and_record(rustc: &Path, arguments: &[OsString], folder: &Path) -> io::Result<ExitCode> {
    if !Command::new(rustc).args(arguments).status()?.success() {
        return Ok(ExitCode::FAILURE);
    }
    // A build script may set any variable, and the record is private and short-lived. Cargo's job server ends with it.
    let environment = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .filter(|(name, _)| name != "CARGO_MAKEFLAGS");
    let record = Record {
        rustc: rustc.to_owned(),
        arguments: arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
        directory: env::current_dir()?,
        environment: environment.collect(),
    };
    if env::var_os("CARGO_PRIMARY_PACKAGE").is_some() && record.is_shipped() {
        keep(&record, folder)?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A program that gives a `Cargo.toml` as an input calls this first, since it is run again to see how Cargo compiles.
/// If Cargo started this process in place of rustc, does that job. `arguments` leave out the program's own name.
pub fn stand_in_for_rustc(arguments: &[OsString]) -> Option<io::Result<ExitCode>> {
    let folder = env::var_os(RECORDS)?;
    let (rustc, arguments) = arguments.split_first()?;
    // A build script inherits the variable, and may run `bitsat cc`.
    if !Path::new(rustc).file_name()?.to_string_lossy().contains("rustc") {
        return None;
    }
    Some(run_and_record(Path::new(rustc), arguments, Path::new(&folder)))
}

/// Cargo, in the package's folder, where it finds the package's configuration and toolchain.
fn cargo(manifest: &Path, subcommand: &str) -> Result<Command, String> {
    let mut command = tools::command("cargo")?;
    command.current_dir(manifest.parent().unwrap_or(manifest)).arg(subcommand);
    Ok(command)
}

/// The manifest of the workspace that a package is in.
fn root_manifest(manifest: &Path) -> Result<PathBuf, String> {
    let root = tools::output(cargo(manifest, "locate-project")?.args(["--workspace", "--message-format=plain"]))?;
    Ok(root.trim_end().into())
}

/// Whether Cargo can tell, without the network, that a build would leave `Cargo.lock` as it is.
fn is_locked(manifest: &Path) -> Result<bool, String> {
    Ok(tools::output(cargo(manifest, "update")?.args(["--workspace", "--frozen"])).is_ok())
}

pub(crate) struct Package {
    /// The crates that built, in the order of their paths.
    pub units: Vec<Unit>,
    /// What Cargo said, if not all of them did.
    pub failure: Option<String>,
}

/// Builds a package, or all of a workspace, with `flags` for `cargo build`. Cargo writes nothing in it.
pub(crate) fn build(manifest: &Path, flags: &[String], machine: Option<&Arc<Machine>>) -> Result<Package, String> {
    let manifest = manifest.canonicalize().map_err(|error| error.to_string())?;
    let has_flag = |starts: &[&str]| flags.iter().any(|flag| starts.iter().any(|start| flag.starts_with(start)));
    let scratch = Scratch::new()?;
    let bitsat = env::current_exe().map_err(|error| format!("cannot find bitsat's own program: {error}"))?;

    let root_manifest = root_manifest(&manifest)?;
    let root = root_manifest.parent().unwrap_or(&root_manifest);
    let no_folder = |error| format!("cannot make a build folder in bitsat's cache: {error}");
    let folder = BuildFolder::of(root).map_err(no_folder)?;
    let mirror = if is_locked(&manifest)? { None } else { Some(folder.mirror(root).map_err(no_folder)?) };
    let with_real_paths = |text: String| mirror.as_ref().map(|mirror| mirror.undo(&text)).unwrap_or(text);

    let mut command = cargo(&manifest, "build")?;
    if let Some(mirror) = &mirror {
        command.arg("--manifest-path").arg(mirror.image(&manifest));
    } else if !has_flag(&["--locked"]) {
        command.arg("--locked");
    }
    // `--target-dir` overrides this too.
    if ["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"].iter().all(|name| env::var_os(name).is_none()) {
        command.env("CARGO_TARGET_DIR", folder.target());
    }
    command.env("RUSTC_WORKSPACE_WRAPPER", bitsat).env(RECORDS, scratch.folder());
    command.args(["--quiet", "--keep-going"]).args(flags);
    if !has_flag(&["--release", "-r", "--profile"]) {
        command.arg("--release");
    }
    if !has_flag(&["--workspace", "--package", "-p"]) && root_manifest == manifest {
        command.arg("--workspace");
    }
    let failure = tools::output(&mut command).err().map(with_real_paths);

    let mut units = Vec::new();
    for entry in fs::read_dir(scratch.folder()).map_err(|error| error.to_string())?.flatten() {
        let text = with_real_paths(scratch.read(&entry.file_name().to_string_lossy())?);
        let record: Record = serde_json::from_str(&text).map_err(|error| error.to_string())?;
        units.extend(record.unit(machine));
    }
    units.sort_by_cached_key(|unit| (unit.path(), unit.flags.clone()));
    Ok(Package { units, failure })
}
