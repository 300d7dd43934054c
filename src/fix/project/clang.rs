//! C and C++ to LLVM text.

use super::tools::{self, Scratch};
use super::unit::{Emitted, Overlay, Platform, Stage, Unit};
use super::{Language, definitions, depfile, passes};
use crate::lang::Edit;
use rustc_hash::FxHashSet;
use std::path::PathBuf;
use std::process::Command;

/// With `.` as the folder, debug info names each file just as the compiler found it.
const EMIT: [&str; 6] =
    ["-g", "-gcolumn-info", "-fdebug-compilation-dir=.", "-fno-discard-value-names", "-S", "-emit-llvm"];
const NO_LIFETIMES: [&str; 2] = ["-Xclang", "-disable-lifetime-markers"];
/// `-fno-unroll-loops` would mark each loop, so that no later compilation unrolled it either.
const SCALAR: [&str; 6] = [
    "-fno-vectorize",
    "-fno-slp-vectorize",
    "-mllvm",
    "-unroll-runtime=false",
    "-mllvm",
    "-unroll-allow-partial=false",
];
const WARNINGS: [&str; 8] = [
    "-Wall",
    "-Wextra",
    "-Wconversion",
    "-Wshadow",
    "-Wpedantic",
    "-Wno-error",
    "-fno-caret-diagnostics",
    "-fno-color-diagnostics",
];
const EVERY_FUNCTION: &str = "-femit-all-decls";

fn machine_flags(unit: &Unit, platform: Platform) -> Vec<String> {
    let has_own_triple = unit.has_flag("--target") || unit.has_flag("-target");
    if has_own_triple {
        return Vec::new();
    }
    let Some(machine) = &unit.machine else { return Vec::new() };
    if platform == Platform::Host {
        return vec![if machine.has_signed_char { "-fsigned-char" } else { "-funsigned-char" }.to_owned()];
    }
    let mut flags = machine.clang_flags.clone();
    if !machine.is_host() {
        // Freestanding, <stdint.h> and <limits.h> are clang's own, so most bit tricks need no C library of the target.
        flags.extend([format!("--target={}", machine.triple), "-ffreestanding".into(), "-fbuiltin".into()]);
    }
    flags
}

/// clang with the unit's language and flags, and no file yet.
pub(super) fn command(unit: &Unit, platform: Platform) -> Result<Command, String> {
    let is_cpp = unit.language == Language::Cpp || unit.has_flag("-std=c++") || unit.has_flag("-std=gnu++");
    let mut command = unit.bare_command()?;
    command.args(["-x", if is_cpp { "c++" } else { "c" }]).args(machine_flags(unit, platform)).args(&unit.flags);
    Ok(command)
}

/// The unit without the flags that clang's message calls unknown, if there are any. A build may be made for gcc.
pub(super) fn without_unknown_flags(unit: &Unit, message: &str) -> Option<Unit> {
    let complaints: Vec<&str> = message.lines().filter(|line| line.contains("error: unknown argument")).collect();
    // A complaint has the flag in single quotes.
    let is_unknown = |flag: &String| complaints.iter().any(|line| line.split('\'').nth(1) == Some(flag));
    let flags: Vec<String> = unit.flags.iter().filter(|flag| !is_unknown(flag)).cloned().collect();
    if flags.len() == unit.flags.len() {
        return None;
    }
    Some(Unit { flags, ..unit.clone() })
}

/// Has clang read other text for a file, by whatever path or link it comes to that.
fn remap(command: &mut Command, unit: &Unit, overlays: &[Overlay], scratch: &Scratch) -> Result<(), String> {
    for (number, overlay) in overlays.iter().enumerate() {
        let mut original = overlay.path.clone();
        // The first semicolon ends the name.
        if original.as_os_str().as_encoded_bytes().contains(&b';') {
            original = scratch.path(&format!("original-{number}"));
            let real = unit.directory.join(&overlay.path).canonicalize();
            real.and_then(|real| std::os::unix::fs::symlink(real, &original)).map_err(|error| error.to_string())?;
        }
        let mut pair = original.into_os_string();
        pair.push(";");
        pair.push(scratch.write(&format!("overlay-{number}.txt"), &overlay.bytes)?);
        command.args(["-Xclang", "-remap-file", "-Xclang"]).arg(pair);
    }
    Ok(())
}

fn emit(unit: &Unit, platform: Platform, overlays: &[Overlay], options: &[&str]) -> Result<Emitted, String> {
    let scratch = Scratch::new()?;
    let mut command = command(unit, platform)?;
    command.args(EMIT).args(options).arg("-o").arg(scratch.path("unit.ll"));
    command.args(["-MMD", "-MT", "unit", "-MF"]).arg(scratch.path("unit.d"));
    remap(&mut command, unit, overlays, &scratch)?;
    let messages = tools::messages(command.arg(tools::operand(&unit.file)))?;
    let own_files = depfile::prerequisites(&scratch.read_bytes("unit.d")?, &unit.directory);
    Ok(Emitted { text: scratch.read("unit.ll")?, own_files, messages })
}

/// The unit's own files, from the preprocessor alone. A header that is missing does not stop it.
pub(super) fn own_files(unit: &Unit) -> Result<Vec<PathBuf>, String> {
    let scratch = Scratch::new()?;
    let mut command = command(unit, Platform::Target)?;
    command.args(["-O2", "-w", "-MM", "-MG", "-MT", "unit", "-MF"]).arg(scratch.path("unit.d"));
    tools::output(command.arg(tools::operand(&unit.file)))?;
    Ok(depfile::prerequisites(&scratch.read_bytes("unit.d")?, &unit.directory))
}

/// What the front end gives the optimizer. Unlike `-O0`, this has the macros of a release build, and `inline` bodies.
fn front_end(unit: &Unit, platform: Platform, overlays: &[Overlay], options: &[&str]) -> Result<Emitted, String> {
    emit(unit, platform, overlays, &[&["-O2", "-Xclang", "-disable-llvm-passes", EVERY_FUNCTION], options].concat())
}

/// The options with which clang traps on what C leaves undefined but LLVM only makes poison, which an unused value hides.
/// Shifting into the sign bit is not among that: compilers define it, and much code relies on them.
fn checks(unit: &Unit) -> [&'static str; 2] {
    let wraps = unit.flags.iter().any(|flag| flag == "-fwrapv" || flag == "-fno-strict-overflow");
    let checks = if wraps {
        "-fsanitize=shift-exponent,builtin"
    } else {
        "-fsanitize=shift-exponent,builtin,signed-integer-overflow"
    };
    [checks, "-fsanitize-trap=all"]
}

/// The text without the calls that a failed check makes, so that it goes straight to `unreachable`.
fn without_traps(text: &str) -> String {
    text.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("call void @llvm.ubsantrap(")).collect()
}

/// Nothing calls a header's functions, so an ordinary compilation would drop them all.
fn optimized_header(
    unit: &Unit,
    platform: Platform,
    overlays: &[Overlay],
    options: &[&str],
) -> Result<Emitted, String> {
    let emitted = front_end(unit, platform, overlays, &["-w"])?;
    let is_own = |file: &PathBuf| {
        let file = file.strip_prefix(".").unwrap_or(file);
        emitted.own_files.iter().any(|own| own.strip_prefix(".").unwrap_or(own) == file)
    };
    let module = definitions::read_output(&emitted.text)?;
    let own = definitions::of(&module).into_iter().filter(|defined| defined.file.as_ref().is_some_and(is_own));
    let own: FxHashSet<String> = own.map(|defined| defined.symbol).collect();
    let scratch = Scratch::new()?;
    let edits = passes::keeping(&module, |symbol| own.contains(symbol));
    let module = scratch.write("header.ll", Edit::apply(&emitted.text, &edits))?;
    let mut command = command(unit, platform)?;
    let text = tools::output(command.arg("-O2").args(options).args(EMIT).args(["-o", "-", "-x", "ir"]).arg(module))?;
    // The first line names the module by its temporary file, which would make the output differ from run to run.
    let (_, body) = text.split_once('\n').unwrap_or_default();
    Ok(Emitted { text: body.to_owned(), ..emitted })
}

pub(super) fn compile(unit: &Unit, stage: Stage, platform: Platform, overlays: &[Overlay]) -> Result<Emitted, String> {
    let options = match stage {
        Stage::Optimized => vec!["-w"],
        Stage::Scalar => [&SCALAR[..], &["-w"]].concat(),
        Stage::FrontEnd => return front_end(unit, platform, overlays, &[&NO_LIFETIMES[..], &["-w"]].concat()),
        Stage::AsWritten => {
            let options = [&NO_LIFETIMES[..], &checks(unit), &["-fsanitize=shift-base", "-w"]].concat();
            let emitted = front_end(unit, platform, overlays, &options)?;
            return Ok(Emitted { text: without_traps(&emitted.text), ..emitted });
        }
        Stage::Checked => {
            let flags = unit.flags.iter().filter(|flag| !matches!(flag.as_str(), "-w" | "-pedantic-errors"));
            let unit = Unit { flags: flags.cloned().collect(), ..unit.clone() };
            let options = [&NO_LIFETIMES[..], &checks(&unit), &WARNINGS, &["-gline-tables-only"]].concat();
            let emitted = front_end(&unit, platform, overlays, &options)?;
            return Ok(Emitted { text: without_traps(&emitted.text), ..emitted });
        }
    };
    if unit.is_header() {
        return optimized_header(unit, platform, overlays, &options);
    }
    let level: &[&str] = if unit.has_flag("-O") { &[] } else { &["-O2"] };
    emit(unit, platform, overlays, &[level, &options].concat())
}
