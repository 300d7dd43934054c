//! The scripts under `tests/scenarios`. Each opens with what is right, and exits 0 if that holds.

use crate::testing::has_tools;
use crate::{Sandbox, own};

fn run_all(folder: &str, tools: &[&str]) {
    if !has_tools(tools) {
        return;
    }
    let mut failures = Vec::new();
    for entry in std::fs::read_dir(own(&format!("tests/scenarios/{folder}"))).unwrap() {
        let path = entry.unwrap().path();
        let output = Sandbox::new().command(r#"bash "$SCRIPT" 2>&1"#).env("SCRIPT", &path).output().unwrap();
        if !output.status.success() {
            failures.push(format!("{}:\n{}", path.display(), String::from_utf8_lossy(&output.stdout)));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn of_fix() {
    run_all("fix", &["clang-22", "opt-22", "llc-22", "gcc", "g++", "git"]);
}

#[test]
fn of_verify() {
    run_all("verify", &["clang-22", "gcc"]);
}

#[test]
fn of_cc() {
    run_all("cc", &["clang-22", "gdb"]);
}
