//! The scripts under `tests/scenarios`. Each opens with what is right, and exits 0 if that holds.

use crate::sandbox::{Sandbox, own};
use crate::testing::has_tools;
use crate::{files, trial};
use libtest_mimic::Trial;

/// Each with the programs that its scripts need.
const FOLDERS: [(&str, &[&str]); 3] = [
    ("fix", &["clang-22", "opt-22", "llc-22", "gcc", "g++", "git"]),
    ("verify", &["clang-22", "gcc"]),
    ("cc", &["clang-22", "gdb"]),
];

fn check(script: &str, tools: &[&str]) {
    if has_tools(tools) {
        let output = Sandbox::new().command(r#"bash "$SCRIPT" 2>&1"#).env("SCRIPT", own(script)).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    }
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for (folder, tools) in FOLDERS {
        for name in files(&format!("tests/scenarios/{folder}"), &[".sh"]) {
            let script = format!("tests/scenarios/{folder}/{name}");
            trials.push(trial(script.clone(), move || check(&script, tools)));
        }
    }
    trials
}
