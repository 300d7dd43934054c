//! Each source in `tests/data/fix` opens with a command. Its `.expected` file has all that the command prints.

use crate::sandbox::{Sandbox, assert_expected, own, read};
use crate::testing::has_tools;
use crate::{files, trial};
use libtest_mimic::Trial;

const FOLDER: &str = "tests/data/fix";

fn check(name: &str) {
    if !has_tools(&["clang-22", "opt-22", "llc-22", "rustc"]) {
        return;
    }
    let (sandbox, source) = (Sandbox::new(), read(own(&format!("{FOLDER}/{name}"))));
    sandbox.write(name, &source);
    let options = source.lines().next().and_then(|line| line.strip_prefix("// bitsat fix")).unwrap();
    // The count of instructions changes with rustc's version.
    let filter = if name.ends_with(".rs") { "2>/dev/null" } else { "2>&1" };
    assert_expected(
        &format!("{FOLDER}/{name}.expected"),
        &sandbox.ok(&format!("bitsat fix {name} {options} {filter}")),
    );
}

pub fn trials() -> Vec<Trial> {
    let names = files(FOLDER, &[".c", ".cpp", ".rs"]);
    names.into_iter().map(|name| trial(format!("{FOLDER}/{name}"), move || check(&name))).collect()
}
