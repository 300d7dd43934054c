//! The user's own compilers and LLVM tools.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::Path;
use std::process::{Command, Stdio};

/// What `BITSAT_CLANG` and the like name, or else the first of the tool's usual names that exists.
fn names(tool: &str) -> Vec<String> {
    if let Ok(chosen) = std::env::var(format!("BITSAT_{}", tool.to_uppercase().replace('-', "_"))) {
        return vec![chosen];
    }
    let mut names: Vec<String> =
        (14..=30).rev().filter(|_| tool != "rustc").map(|version| format!("{tool}-{version}")).collect();
    // A newer reader takes what any compiler wrote, but the compiler that the user means is the plain one.
    names.insert(if tool == "clang" { 0 } else { names.len() }, tool.to_owned());
    names
}

/// Runs a tool on a file and returns what it prints.
pub(crate) fn run(tool: &str, options: &[&str], file: &Path) -> Result<String, String> {
    // With a folder in front, a file's name cannot be taken for an option.
    let (shown, file) = (
        file.display(),
        if file.as_os_str().as_encoded_bytes().starts_with(b"-") { &Path::new(".").join(file) } else { file },
    );
    for name in names(tool) {
        let output =
            match Command::new(&name).args(options.iter().map(OsStr::new)).arg(file).stdin(Stdio::null()).output() {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                other => other.map_err(|error| format!("{shown}: cannot run `{name}`: {error}"))?,
            };
        return match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(format!("{shown}: `{name}` failed:\n{}", String::from_utf8_lossy(&output.stderr).trim_end())),
        };
    }
    let variable = tool.to_uppercase().replace('-', "_");
    Err(format!("{shown}: this needs `{tool}`, which is not on the PATH; install it, or name it in BITSAT_{variable}"))
}

/// The tool that turns files with this extension into LLVM text, and its options.
pub(crate) fn translator(extension: &str) -> Option<(&'static str, &'static [&'static str])> {
    Some(match extension {
        "bc" => ("llvm-dis", &["-o", "-"]),
        "c" | "cc" | "cpp" | "cxx" => {
            ("clang", &["-O2", "-g", "-fno-discard-value-names", "-S", "-emit-llvm", "-o", "-"])
        }
        // Without the last option, rustc leaves small functions for their callers to compile.
        "rs" => (
            "rustc",
            &[
                "-O",
                "-Cdebuginfo=1",
                "-Ccodegen-units=1",
                "--edition=2021",
                "--crate-type=lib",
                "--crate-name=input",
                "--emit=llvm-ir=-",
                "-Clink-dead-code",
            ],
        ),
        _ => return None,
    })
}
