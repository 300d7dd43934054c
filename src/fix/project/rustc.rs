//! Rust to LLVM text.

use super::tools::{self, Scratch};
use super::unit::{Emitted, Overlay, Platform, Stage, Unit};
use super::{definitions, depfile};
use crate::lang::Edit;
use crate::llvm;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{fs, io};

/// Without `link-dead-code`, rustc leaves small and `#[inline]` functions for their callers to compile.
const EMIT: [&str; 4] = ["-Cdebuginfo=1", "-Ccodegen-units=1", "-Clink-dead-code", "--emit=llvm-ir,dep-info"];
const WARNINGS: [&str; 2] = ["--cap-lints=warn", "--error-format=short"];
/// What a file on its own is compiled as.
const DEFAULTS: [(&str, &str); 3] = [("--edition", "2021"), ("--crate-type", "lib"), ("--crate-name", "input")];
/// Level 1 is the highest that merges no functions. Only `v0` names tell the instances of a generic function apart.
const AS_WRITTEN: [&str; 2] = ["-Copt-level=1", "-Csymbol-mangling-version=v0"];
const SCALAR: [&str; 3] =
    ["-Cno-vectorize-loops", "-Cno-vectorize-slp", "-Cllvm-args=-unroll-runtime=false -unroll-allow-partial=false"];

/// rustc with the unit's flags, and no file yet.
pub(super) fn command(unit: &Unit, platform: Platform) -> Result<Command, String> {
    let mut command = unit.bare_command()?;
    for (option, value) in DEFAULTS {
        if !unit.has_flag(option) {
            command.args([option, value]);
        }
    }
    if let Some(machine) = &unit.machine
        && platform == Platform::Target
        && !unit.has_flag("--target")
    {
        if !machine.is_host() {
            command.args(["--target", &machine.rust_triple]);
        }
        if !machine.cpu.is_empty() {
            command.arg(format!("-Ctarget-cpu={}", machine.cpu));
        }
        if !machine.features.is_empty() {
            command.arg(format!("-Ctarget-feature={}", machine.features));
        }
    }
    command.args(&unit.flags);
    Ok(command)
}

/// Makes `copy` a folder of links to all that `folder` holds, but with real folders on the way to each of `files`.
fn mirror(folder: &Path, copy: &Path, files: &[PathBuf]) -> io::Result<()> {
    fs::create_dir(copy)?;
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name();
        let original = folder.join(&name);
        if original.is_dir() && files.iter().any(|file| file.starts_with(&original)) {
            mirror(&original, &copy.join(name), files)?;
        } else {
            std::os::unix::fs::symlink(original, copy.join(name))?;
        }
    }
    Ok(())
}

/// The path with no `.` and no `..`. Links stay, since the mirror has its own folders in their place.
fn lexical(path: &Path) -> io::Result<PathBuf> {
    let mut plain = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        if component == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    Ok(plain)
}

/// rustc has no virtual files, so it gets a mirror of the crate. Returns the folder of the mirror's root file.
fn mirrored_folder(unit: &Unit, overlays: &[Overlay], scratch: &Scratch) -> io::Result<PathBuf> {
    let paths = overlays.iter().map(|overlay| unit.directory.join(&overlay.path)).chain([unit.path()]);
    let files = paths.map(|path| lexical(&path)).collect::<io::Result<Vec<_>>>()?;
    let root = &files[overlays.len()];
    let folder = root.parent().unwrap_or(root);
    let shared =
        folder.ancestors().find(|ancestor| files.iter().all(|file| file.starts_with(ancestor))).unwrap_or(folder);
    // One level more takes in what crates commonly include, such as `../README.md`.
    let top = shared.parent().unwrap_or(shared);
    let copy = scratch.path("mirror");
    let in_copy = |path: &Path| copy.join(path.strip_prefix(top).unwrap_or(Path::new("")));
    mirror(top, &copy, &files)?;
    for (overlay, file) in overlays.iter().zip(&files) {
        // The link goes first, or the write would follow it to the user's file.
        fs::remove_file(in_copy(file))?;
        fs::write(in_copy(file), &overlay.bytes)?;
    }
    Ok(in_copy(folder))
}

fn emit(unit: &Unit, platform: Platform, overlays: &[Overlay], options: &[&str]) -> Result<Emitted, String> {
    // In a folder that they shared, two runs of rustc would pick the same name for a temporary file.
    let scratch = Scratch::new()?;
    let mut command = command(unit, platform)?;
    command.args(EMIT).args(options).arg("-o").arg(scratch.path("unit"));
    if !options.contains(&WARNINGS[0]) {
        command.arg("--cap-lints=allow");
    }

    let folder = unit.file.parent().unwrap_or(Path::new(""));
    let mut mirror = None;
    if overlays.is_empty() {
        command.arg(tools::operand(&unit.file));
    } else {
        let copy =
            mirrored_folder(unit, overlays, &scratch).map_err(|error| format!("cannot copy the crate: {error}"))?;
        command.arg(format!("--remap-path-prefix={}={}", copy.display(), folder.display()));
        command.arg(copy.join(unit.file.file_name().unwrap_or_default()));
        mirror = Some(copy);
    }
    let messages = tools::messages(&mut command)?;

    let mut own_files = depfile::rust_prerequisites(&scratch.read_bytes("unit.d")?);
    for file in &mut own_files {
        if let Some(mirror) = &mirror
            && let Ok(inside) = file.strip_prefix(mirror)
        {
            *file = folder.join(inside);
        }
    }
    Ok(Emitted { text: scratch.read("unit.ll")?, own_files, messages })
}

/// With no pass of rustc's or LLVM's, and with the checks that the unit's own level has. A panic ends the run, or every
/// call would be a branch to the destructors.
fn front_end(unit: &Unit, platform: Platform, overlays: &[Overlay], options: &[&str]) -> Result<Emitted, String> {
    let level = unit.flags.iter().rfind(|flag| flag.contains("opt-level"));
    let is_debug = level.map_or(unit.compiler.is_some(), |level| level.ends_with('0'));
    let has_own_checks = is_debug || unit.flags.iter().any(|flag| flag.contains("debug-assertions"));
    let checks: &[&str] = if has_own_checks { &[] } else { &["-Cdebug-assertions=off"] };
    emit(unit, platform, overlays, &[&["-Copt-level=0", "-Cpanic=abort"], checks, options].concat())
}

/// Whether a text may hold unsafe code. A comment that says so counts too, which is the safe way to be wrong.
fn says_unsafe(text: &str) -> bool {
    let harmless = ["(no_mangle)", "_code"];
    text.split("unsafe").skip(1).any(|rest| !harmless.iter().any(|start| rest.starts_with(start)))
}

/// Whether the function at a `line` of `source` is a closure, or is private and named elsewhere in that text. The
/// compiler's output cannot say: it gives small public functions local linkage, and keeps no trace of an inlined call.
pub(super) fn is_helper(symbol: &str, source: &str, line: u32) -> bool {
    if symbol.contains("{closure") {
        return true;
    }
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|character: char| !character.is_alphanumeric() && character != '_').filter(|word| !word.is_empty())
    }
    let name = symbol.rsplit("::").next().unwrap_or(symbol);
    let header = source.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
    let Some((start, _)) = header.split_once(&format!("fn {name}(")) else { return false };
    let qualifiers = start.rsplit(['{', '}', ';']).next().unwrap_or(start);
    // The method of a trait is as public as the trait, and has no `pub` of its own.
    let is_public = symbol.contains(" as ") || words(qualifiers).any(|word| word == "pub");
    !is_public && words(source).filter(|&word| word == name).count() > 1
}

/// Calls each function by its path within its crate, so that two versions of a crate use the same names.
fn with_plain_names(text: &str) -> Result<String, String> {
    let mut taken: FxHashSet<String> = llvm::globals_in(text).into_iter().collect();
    let mut names: FxHashMap<String, String> = FxHashMap::default();
    for function in definitions::read_output(text)?.functions {
        let Some(path) = definitions::demangled(&function.name) else { continue };
        let name = path.replace("input::", "");
        if name.is_ascii() && !name.contains(['"', '\\']) && taken.insert(name.clone()) {
            names.insert(function.name, format!("@\"{name}\""));
        }
    }
    let renamed =
        llvm::global_uses(text).filter_map(|(old, span)| Some(Edit { span, text: names.get(&*old)?.clone() }));
    Ok(Edit::apply(text, &renamed.collect::<Vec<_>>()))
}

/// Safe Rust has no undefined behaviour for LLVM to lose or exploit, so LLVM may clear away its iterators and closures.
fn as_written(unit: &Unit, platform: Platform, overlays: &[Overlay]) -> Result<Emitted, String> {
    // Arithmetic wraps, as in a release build, unless the unit's own flags ask for `overflow-checks`.
    let mut emitted = emit(unit, platform, overlays, &AS_WRITTEN)?;
    let is_unsafe = |file: &PathBuf| fs::read_to_string(unit.directory.join(file)).is_ok_and(|text| says_unsafe(&text));
    if emitted.own_files.iter().any(is_unsafe) {
        emitted = emit(unit, platform, overlays, &[&AS_WRITTEN[..], &["-Cno-prepopulate-passes"]].concat())?;
    }
    Ok(Emitted { text: with_plain_names(&emitted.text)?, ..emitted })
}

pub(super) fn compile(unit: &Unit, stage: Stage, platform: Platform, overlays: &[Overlay]) -> Result<Emitted, String> {
    let has_level = unit.flags.iter().any(|flag| flag.contains("opt-level"));
    let level: &[&str] = if has_level { &[] } else { &["-Copt-level=3"] };
    match stage {
        Stage::Optimized => emit(unit, platform, overlays, level),
        Stage::Scalar => emit(unit, platform, overlays, &[level, &SCALAR].concat()),
        Stage::AsWritten => as_written(unit, platform, overlays),
        Stage::FrontEnd => front_end(unit, platform, overlays, &["-Cdebuginfo=2"]),
        Stage::Checked => front_end(unit, platform, overlays, &WARNINGS),
    }
}
