//! Other programs, for the tests that need them.

use std::io::Write;
use std::process::{Command, Stdio};

/// Whether all of the programs are installed. If not, the test says that it is skipped, or where
/// `BITSAT_REQUIRE_TOOLS` is set, fails.
pub fn has_tools(names: &[&str]) -> bool {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect();
    let Some(missing) = names.iter().find(|name| !folders.iter().any(|folder| folder.join(name).is_file())) else {
        return true;
    };
    assert!(std::env::var_os("BITSAT_REQUIRE_TOOLS").is_none(), "`{missing}` is required");
    // Unlike `eprintln`, this is not captured.
    let test = std::thread::current().name().unwrap_or("a test").to_owned();
    std::io::stderr().write_all(format!("SKIPPED {test}: `{missing}` is not installed\n").as_bytes()).unwrap();
    false
}

/// Runs a program that must succeed, and returns what it prints.
#[allow(dead_code, reason = "the tests of the binary include this file, and have a shell for this")]
pub fn output_of(program: impl AsRef<std::ffi::OsStr>, args: &[&str], input: &str) -> String {
    let mut child = Command::new(&program)
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success(), "{:?} {args:?}: {}", program.as_ref(), String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}
