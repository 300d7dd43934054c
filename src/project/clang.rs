//! C and C++ to LLVM text.

use super::tools::{self, Scratch};
use super::unit::{Emitted, Language, Overlay, Platform, Stage, Unit};
use super::{definitions, depfile};
use rustc_hash::FxHashSet;
use std::path::PathBuf;
use std::process::Command;

/// With `.` as the folder, debug info names each file just as the compiler found it.
const EMIT: [&str; 6] = ["-g", "-fdebug-compilation-dir=.", "-fno-discard-value-names", "-w", "-S", "-emit-llvm"];
/// What the front end gives the optimizer. Unlike `-O0`, this has the macros of a release build, and `inline` bodies.
const FRONT_END: [&str; 3] = ["-O2", "-Xclang", "-disable-llvm-passes"];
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
const EVERY_FUNCTION: &str = "-femit-all-decls";

fn machine_flags(unit: &Unit, platform: Platform) -> Vec<String> {
    let has_own_triple = unit.has_flag("--target") || unit.has_flag("-target");
    if has_own_triple {
        return Vec::new();
    }
    let Some(machine) = unit.machine else { return Vec::new() };
    if platform == Platform::Host {
        return vec![if machine.has_signed_char { "-fsigned-char" } else { "-funsigned-char" }.to_owned()];
    }
    let mut flags: Vec<String> = machine.clang_flags.iter().map(|&flag| flag.to_owned()).collect();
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

/// A virtual file system in which one file has other text, under its own name.
fn write_overlay(overlay: Overlay, scratch: &Scratch) -> Result<PathBuf, String> {
    let stand_in = scratch.write("overlay.txt", overlay.text)?;
    let file = serde_json::json!({
        "type": "file",
        "name": overlay.path.to_string_lossy(),
        "external-contents": stand_in.to_string_lossy(),
    });
    let system = serde_json::json!({"version": 0, "use-external-names": false, "roots": [file]});
    scratch.write("overlay.json", &system.to_string())
}

fn emit(unit: &Unit, platform: Platform, overlay: Option<Overlay>, options: &[&str]) -> Result<Emitted, String> {
    let scratch = Scratch::new()?;
    let mut command = command(unit, platform)?;
    command.args(options).args(EMIT).arg("-o").arg(scratch.path("unit.ll"));
    command.args(["-MMD", "-MT", "unit", "-MF"]).arg(scratch.path("unit.d"));
    if let Some(overlay) = overlay {
        command.arg("-ivfsoverlay").arg(write_overlay(overlay, &scratch)?);
    }
    tools::output(command.arg(tools::operand(&unit.file)))?;
    Ok(Emitted {
        text: scratch.read("unit.ll")?,
        own_files: depfile::prerequisites(&scratch.read_bytes("unit.d")?, &unit.directory),
    })
}

/// Gives the unit's own functions external linkage, so that the optimizer keeps them and assumes nothing of callers.
fn exported(emitted: &Emitted) -> String {
    let is_own = |file: &PathBuf| {
        let file = file.strip_prefix(".").unwrap_or(file);
        emitted.own_files.iter().any(|own| own.strip_prefix(".").unwrap_or(own) == file)
    };
    let own_symbols: FxHashSet<String> = definitions::scan(&emitted.text)
        .into_iter()
        .filter(|definition| definition.file.as_ref().is_some_and(is_own))
        .map(|definition| definition.symbol)
        .collect();

    let mut text = String::new();
    for line in emitted.text.split_inclusive('\n') {
        let is_own_header = definitions::defined_symbol(line).is_some_and(|symbol| own_symbols.contains(&symbol));
        let discardable = ["define internal ", "define linkonce_odr ", "define available_externally "];
        match discardable.iter().find_map(|start| line.strip_prefix(start)) {
            Some(rest) if is_own_header => text.extend(["define ", rest]),
            _ => text.push_str(line),
        }
    }
    text
}

/// Nothing calls a header's functions, so an ordinary compilation would drop them all.
fn optimized_header(
    unit: &Unit,
    platform: Platform,
    overlay: Option<Overlay>,
    options: &[&str],
) -> Result<Emitted, String> {
    let emitted = emit(unit, platform, overlay, &[&FRONT_END[..], &[EVERY_FUNCTION]].concat())?;
    let scratch = Scratch::new()?;
    let module = scratch.write("header.ll", &exported(&emitted))?;
    let mut command = command(unit, platform)?;
    let text = tools::output(command.arg("-O2").args(options).args(EMIT).args(["-o", "-", "-x", "ir"]).arg(module))?;
    // The first line names the module by its temporary file, which would make the output differ from run to run.
    let (_, body) = text.split_once('\n').unwrap_or_default();
    Ok(Emitted { text: body.to_owned(), ..emitted })
}

pub(super) fn compile(
    unit: &Unit,
    stage: Stage,
    platform: Platform,
    overlay: Option<Overlay>,
) -> Result<Emitted, String> {
    let options: &[&str] = match stage {
        Stage::Optimized => &[],
        Stage::Scalar => &SCALAR,
        Stage::AsWritten => {
            return emit(unit, platform, overlay, &[&FRONT_END[..], &NO_LIFETIMES, &[EVERY_FUNCTION]].concat());
        }
    };
    if unit.is_header() {
        return optimized_header(unit, platform, overlay, options);
    }
    let level: &[&str] = if unit.has_flag("-O") { &[] } else { &["-O2"] };
    emit(unit, platform, overlay, &[level, options].concat())
}
