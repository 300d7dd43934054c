//! The files in `tests/data/stored` were written by or for the commit that names their folder, and must go on opening. Never regenerate them.

use crate::Sandbox;
use serde_json::Value;

fn with_stored_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("cp -r $ROOT/tests/data/stored/6900dfc/* $ROOT/tests/data/stored/b23bb7f .");
    sandbox
}

/// Each rule's own text and counts, in order of name.
fn stated(file: &Value) -> Vec<[&Value; 5]> {
    let rules = file["rules"].as_array().unwrap().iter();
    let mut rules: Vec<_> =
        rules.map(|rule| ["name", "lhs", "rhs", "occurrences", "origins"].map(|field| &rule[field])).collect();
    rules.sort_by_key(|[name, ..]| name.as_str());
    rules
}

#[test]
fn rules_are_read_whole() {
    let sandbox = with_stored_files();
    for file in ["mine.rules", "rotates.rules", "b23bb7f/rotates.rules"] {
        let proved = sandbox.ok(&format!("bitsat prove {file}")).lines().count();
        assert_eq!(proved, sandbox.read(file).matches("(rule ").count(), "{file}");
    }
    for file in ["discovered.json", "exported.json", "b23bb7f/discovered.json"] {
        sandbox.ok(&format!("bitsat export {file} -o again.json; bitsat optimize -e x --rules {file}"));
        assert_eq!(stated(&sandbox.json("again.json")), stated(&sandbox.json(file)), "{file}");
    }
}

#[test]
fn snippets_mean_what_they_did() {
    let verdicts = with_stored_files().ok("bitsat verify input.sexp snippets.sexp");
    assert_eq!(verdicts.lines().filter(|line| line.starts_with("proved")).count(), 3, "{verdicts}");
    with_stored_files().ok("cd b23bb7f; bitsat verify known-bits.sexp known-bits-optimized.sexp");
}

#[test]
fn a_target_keeps_its_prices() {
    let run = with_stored_files().expect(0, "bitsat optimize -e 'bitreverse(x)' --target zbb.target --effort rules");
    assert!(run.err.starts_with("cost 25;"), "{run:?}");
}

#[test]
fn a_target_with_the_later_forms_keeps_its_prices() {
    let sandbox = with_stored_files();
    for (target, expression, cost) in
        [("x86-64-v3", "popcount(x)", 1), ("x86-64-v3", "~x & y", 1), ("cortex-m0", "x / y", 41)]
    {
        let run = sandbox
            .expect(0, &format!("bitsat optimize -e '{expression}' --target b23bb7f/{target}.target --effort rules"));
        assert!(run.err.starts_with(&format!("cost {cost};")), "{target}: {run:?}");
    }
}
