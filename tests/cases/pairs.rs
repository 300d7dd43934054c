//! Pairs of functions whose names start with their verdict, or for a wrong pair with its fault.

use crate::sandbox::{Sandbox, own, read};
use crate::trial;
use libtest_mimic::Trial;
use serde_json::Value;
use std::sync::{Arc, OnceLock};

/// The module with one of the two texts that each `{{old|new}}` holds.
fn edited(template: &str, side: usize) -> String {
    let mut parts = template.split("{{");
    let start = parts.next().unwrap().to_owned();
    parts.fold(start, |text, part| {
        let (both, rest) = part.split_once("}}").unwrap();
        text + both.split('|').nth(side).unwrap() + rest
    })
}

/// A file holds each `@src` with its `@tgt`, or else functions with edits.
fn verify(text: &str) -> Vec<Value> {
    let sandbox = Sandbox::new();
    if text.contains("@tgt") {
        sandbox.write("pairs.ll", text);
        sandbox.expect(1, "bitsat verify pairs.ll --report r.json");
    } else {
        sandbox.write("old.ll", edited(text, 0));
        sandbox.write("new.ll", edited(text, 1));
        sandbox.ok("bitsat verify old.ll old.ll");
        sandbox.expect(1, "bitsat verify old.ll new.ll --prover z3 --report r.json");
    }
    sandbox.results("r.json")
}

fn check(name: &str, results: &[Value]) {
    let result = results.iter().find(|result| result["name"] == name).expect("it has a verdict");
    let found = if result["status"] == "refuted" { &result["counterexample"]["fault"] } else { &result["status"] };
    assert_eq!(found, name.trim_start_matches("tgt_").split('_').next().unwrap(), "{result}");
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for file in ["refinement.ll", "attributes-and-memory.ll", "wrong-edits.ll"] {
        let (text, results) = (Arc::new(read(own(&format!("tests/data/{file}")))), Arc::new(OnceLock::new()));
        let names = text
            .lines()
            .filter(|line| line.starts_with("define "))
            .filter_map(|line| line.split(['@']).nth(1)?.split('(').next());
        for name in names.filter(|name| name.starts_with("tgt") || !text.contains("@tgt")).map(str::to_owned) {
            let (text, results) = (text.clone(), results.clone());
            trials.push(trial(format!("tests/data/{file}/{name}"), move || {
                check(&name, results.get_or_init(|| verify(&text)))
            }));
        }
    }
    trials
}
