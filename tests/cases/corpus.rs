//! Each file in `corpus/` against the `.expected` file beside it. `BITSAT_UPDATE=1` rewrites those.

use crate::sandbox::{Sandbox, assert_expected};
use crate::testing::has_tools;
use crate::{files, trial};
use libtest_mimic::Trial;

fn check(name: &str) {
    let sandbox = Sandbox::new();
    sandbox.ok(&format!("bitsat optimize $ROOT/corpus/{name} -o {name}"));
    assert_expected(&format!("corpus/{name}.expected"), &sandbox.read(name));
    sandbox.ok(&format!("bitsat verify $ROOT/corpus/{name} {name}"));
    if name.ends_with(".ll") && has_tools(&["opt-22"]) {
        sandbox.ok(&format!("opt-22 -passes=verify -disable-output {name}"));
    }
}

pub fn trials() -> Vec<Trial> {
    files("corpus", &[".ll", ".sexp"])
        .into_iter()
        .map(|name| trial(format!("corpus/{name}"), move || check(&name)))
        .collect()
}
