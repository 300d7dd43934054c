//! The files in `tests/data/stored` were written by or for version 0.1.0, and must go on opening. Never regenerate them.

use crate::Sandbox;
use serde_json::Value;

fn with_stored_files() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.ok("cp -r $ROOT/tests/data/stored/* .");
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
    for file in ["mine.rules", "rotates.rules"] {
        let proved = sandbox.ok(&format!("bitsat prove {file}")).lines().count();
        assert_eq!(proved, sandbox.read(file).matches("(rule ").count(), "{file}");
    }
    for file in ["discovered.json", "exported.json"] {
        sandbox.ok(&format!("bitsat export {file} -o again.json; bitsat optimize -e x --rules {file}"));
        assert_eq!(stated(&sandbox.json("again.json")), stated(&sandbox.json(file)), "{file}");
    }
}

#[test]
fn snippets_mean_what_they_did() {
    let verdicts = with_stored_files().ok("bitsat verify input.sexp snippets.sexp");
    assert_eq!(verdicts.lines().filter(|line| line.starts_with("proved")).count(), 3, "{verdicts}");
}

#[test]
fn a_target_keeps_its_prices() {
    let run = with_stored_files().expect(0, "bitsat optimize -e 'bitreverse(x)' --target zbb.target --effort rules");
    assert!(run.err.starts_with("cost 25;"), "{run:?}");
}
