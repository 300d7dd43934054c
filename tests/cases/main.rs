//! A test for each data file, and for each case in one.

mod corpus;
mod manual;
mod modules;
mod pairs;
mod patches;
#[allow(dead_code, reason = "the other tests of the binary use the rest")]
#[path = "../it/sandbox.rs"]
mod sandbox;
mod scenarios;
#[path = "../../src/testing.rs"]
mod testing;

use libtest_mimic::{Arguments, Trial};

/// A test that fails by panicking, as others do.
fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

/// The files in a folder of the repository that end in one of these ways, by name.
fn files(folder: &str, endings: &[&str]) -> Vec<String> {
    let names =
        std::fs::read_dir(sandbox::own(folder)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| endings.iter().any(|ending| name.ends_with(ending))).collect();
    assert!(!names.is_empty(), "{folder} has no tests");
    names.sort();
    names
}

fn main() {
    let all = [
        manual::trials(),
        corpus::trials(),
        scenarios::trials(),
        modules::trials(),
        pairs::trials(),
        patches::trials(),
    ];
    libtest_mimic::run(&Arguments::from_args(), all.into_iter().flatten().collect()).exit();
}
