//! Modules that are easy to misread or to splice wrongly.

use crate::{Sandbox, own};

#[test]
fn freezes_are_neither_dropped_nor_doubled() {
    let sandbox = Sandbox::new();
    for (name, freezes) in [("freeze-split", 1), ("freeze-dropped-undef", 3)] {
        let input = own(&format!("tests/data/modules/{name}.ll"));
        let result = sandbox.ok(&format!("bitsat optimize {input} | tee out.ll"));
        assert_eq!(result.matches("= freeze").count(), freezes, "{result}");
    }
}

#[test]
fn no_promise_of_a_target_is_ignored() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "bitsat verify $ROOT/tests/data/modules/verify-ignored-promises.ll --report r.json");
    let results = sandbox.results("r.json");
    assert_eq!(results.len(), 7);
    assert!(results.iter().all(|result| result["status"] == "refuted" || result["status"] == "unsupported"));
}

#[test]
fn a_win_whose_sides_are_one_term_is_confirmed() {
    let sandbox = Sandbox::new();
    let body = "%p = alloca i32\nstore i32 %x, ptr %p\n%y = load i32, ptr %p\nret i32 %y";
    sandbox.write("local.ll", format!("define i32 @f(i32 noundef %x) {{\n{body}\n}}\n"));
    sandbox.ok("bitsat optimize local.ll --report r.json");
    assert_eq!(sandbox.results("r.json")[0]["wins"][0]["confirmed_by"], "z3");
}

#[test]
fn z3_confirms_each_win_unless_any_prover_will_do() {
    let sandbox = Sandbox::new();
    for (options, confirmed_by) in [("", "z3".into()), ("--prover any", serde_json::Value::Null)] {
        let inputs = "$ROOT/corpus/loops.ll $ROOT/corpus/rotates.ll $ROOT/corpus/counts.sexp";
        sandbox.ok(&format!("bitsat optimize {inputs} {options} --report r.json"));
        let results = sandbox.results("r.json");
        let wins: Vec<_> = results.iter().filter_map(|result| result["wins"].as_array()).flatten().collect();
        assert!(wins.len() > 6 && wins.iter().all(|win| win["confirmed_by"] == confirmed_by), "{wins:?}");
    }
}
