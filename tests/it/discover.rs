//! Discovering, exporting and loading rules.

use crate::assert_expected;
use crate::testing::has_tools;
use crate::{Sandbox, own, read};
use serde_json::Value;

fn assert_fits_schema(rules: &Value) {
    let schema = serde_json::from_str(&read(own("docs/rules.schema.json"))).unwrap();
    jsonschema::validate(&schema, rules).unwrap();
}

#[test]
fn the_example_output_is_current() {
    let sandbox = Sandbox::new();
    let found = sandbox.ok("cd $ROOT; bitsat discover corpus/unruled.sexp");
    assert_expected("corpus/discovered.json", &found);
    let rules: Value = serde_json::from_str(&found).unwrap();
    assert_fits_schema(&rules);
    assert_eq!(rules["rules"][0]["occurrences"], 2, "two constants and widths make one rule");
}

#[test]
fn a_found_rule_fires_with_other_constants_and_widths() {
    let sandbox = Sandbox::new();
    let optimize = "bitsat optimize --effort rules -e '(shl (add (lshr n 5) (zext (ne (and n 31) 0))) 5)' --width 16";
    assert!(sandbox.ok(optimize).contains("lshr"));
    assert_eq!(sandbox.ok(&format!("{optimize} --rules $ROOT/corpus/discovered.json")), "(and (add n 31) -32)\n");
}

fn rules_of(snippet: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("win.sexp", snippet);
    sandbox.ok("bitsat discover win.sexp | bitsat export - --format rules")
}

#[test]
fn a_factor_and_a_limit_both_become_symbols() {
    let found = rules_of("(snippet f (inputs (x i32)) (and (not (umul.overflow x 20)) (ult (mul x 20) 999)))");
    assert!(found.contains("(ult (mul ?x ?C) ?D)"), "{found}");
}

#[test]
fn a_guard_has_its_negations_pushed_into_comparisons() {
    let found = rules_of(
        "(snippet f (inputs (x i32)) (assume (select (eq x -1) false true))
           (add (lshr (add x 1) 3) (zext (ne (and (add x 1) 7) 0))))",
    );
    assert!(found.contains("(ne ?x -1)"), "{found}");
}

#[test]
fn a_disjunction_holds_when_it_is_assumed_whole() {
    let sandbox = Sandbox::new();
    sandbox.write("r.rules", "(rule r (umin (ctpop ?x) (ctpop ?y)) 0 :if (or (eq ?x 0) (eq ?y 0)))");
    sandbox.write(
        "f.sexp",
        "(snippet f (inputs (x i8) (y i8)) (assume (or (eq x 0) (eq y 0))) (umin (ctpop x) (ctpop y)))",
    );
    assert!(sandbox.ok("bitsat optimize f.sexp --effort rules").contains("umin"));
    assert!(!sandbox.ok("bitsat optimize f.sexp --effort rules --rules r.rules").contains("umin"));
}

#[test]
fn a_file_of_rules_is_not_trusted() {
    let (sandbox, text) = (Sandbox::new(), read(own("corpus/discovered.json")));
    sandbox.write("edited.json", text.replace("(ctlz (or ?x ?y))", "(ctlz (xor ?x ?y))"));
    for command in ["prove", "export", "optimize -e x --rules"] {
        let run = sandbox.expect(1, &format!("bitsat {command} edited.json"));
        assert!((run.out + &run.err).contains("refuted umin-ctlz-to-ctlz-or"));
    }
    sandbox.write("later.json", text.replace("\"schema_version\": 1", "\"schema_version\": 2"));
    assert!(sandbox.expect(2, "bitsat prove later.json").err.contains("later.json: unknown schema_version 2"));
    sandbox.write("unnamed.json", text.replace("\"umin-ctlz-to-ctlz-or\"", "\"\""));
    assert!(sandbox.expect(2, "bitsat export unnamed.json").err.contains("has an empty name"));
    sandbox.write("cut.json", &text[..200]);
    assert!(sandbox.expect(2, "bitsat prove cut.json").err.contains("line"));
}

#[test]
fn export_merges_and_writes_pairs_that_verify() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp $ROOT/corpus/discovered.json a.json; bitsat export a.json | cmp - a.json; bitsat export a.json a.json -o twice.json");
    assert_eq!(sandbox.json("twice.json")["rules"][0]["occurrences"], 4);
    sandbox.ok("bitsat export a.json $ROOT/rules/{arithmetic,rotates,mul24}.rules -o all.json; bitsat export all.json --format ll -o all.ll");
    assert_fits_schema(&sandbox.json("all.json"));
    assert_eq!(
        sandbox.ok("bitsat verify all.ll").lines().count(),
        sandbox.json("all.json")["rules"].as_array().unwrap().len()
    );
    sandbox.ok("bitsat export a.json --format rules | bitsat prove -");
    if has_tools(&["opt-22"]) {
        sandbox.ok("opt-22 -passes=verify -disable-output all.ll");
    }
}

#[test]
fn enumeration_finds_or_is_add_with_its_guard() {
    let found =
        Sandbox::new().ok("bitsat discover --enumerate --ops and,or,xor,add,sub,shl | bitsat export - --format rules");
    assert!(found.contains("(or ?x ?y) (add ?x ?y) :if (disjoint ?x ?y))"), "{found}");
    assert!(found.lines().count() < 100);
}

#[test]
fn a_win_with_several_results_is_passed_over() {
    let summary = Sandbox::new().expect(0, "bitsat discover $ROOT/tests/data/pieces.ll --effort quick").err;
    assert!(summary.starts_with("improvements found: "), "{summary}");
}

#[test]
fn novel_leaves_out_what_llvm_does() {
    if !has_tools(&["opt-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("in.sexp", "(umin (ctlz a) (ctlz b))\n(xor (ashr x 31) (add x (ashr x 31)))\n(select (ult x 2) x (ctpop x))\n(eq (ctpop (sub x 1)) 32)");
    let summary = sandbox.expect(0, "bitsat discover in.sexp --novel").err;
    assert!(summary.starts_with("improvements found: 3; missed by LLVM: 1;"), "{summary}");
}

#[test]
fn novel_lists_what_llvm_misses_though_a_built_in_rule_knows_it() {
    if !has_tools(&["opt-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("in.sexp", "(add (ctpop (and x 0xf0)) (ctpop (and y 0xf)))");
    assert!(!sandbox.ok("bitsat discover in.sexp").contains("ctpop"));
    assert!(sandbox.ok("bitsat discover in.sexp --novel").contains("ctpop"));
}

#[test]
fn novel_leaves_out_what_no_machine_gains_by() {
    if !has_tools(&["opt-22", "llc-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("in.sexp", "(or (eq x 0) (eq y 0))\n(add (ctpop (and x 0xf0)) (ctpop (and y 0xf)))");
    assert!(sandbox.ok("bitsat optimize in.sexp --target generic").contains("(umin x y)"));
    let found = sandbox.ok("bitsat discover in.sexp --novel --target generic | bitsat export - --format rules");
    assert!(found.contains("add-ctpop") && !found.contains("or-eq"), "{found}");
}

#[test]
fn what_only_restates_a_condition_is_left_out() {
    let inputs = "(inputs (x i16) (y i16) (z i16)) (assume (ult x y)) (assume (ult y z))";
    let sandbox = Sandbox::new();
    sandbox.write("in.sexp", format!("(snippet f {inputs} (ult (umax x y) z))"));
    assert!(sandbox.ok("bitsat optimize in.sexp").contains("true"));
    assert!(!sandbox.ok("bitsat discover in.sexp").contains("lhs"));
}

#[test]
fn rules_are_ranked_by_functions_helped_and_the_page_keeps_names_as_text() {
    let sandbox = Sandbox::new();
    let twice = "(inputs (a i16) (b i16)) (umin (ctlz a) (ctlz b))";
    let once = "(inputs (a i16)) (select (ult a 2) a (ctpop a))";
    sandbox
        .write("in.sexp", format!("(snippet f {once}) (snippet <b> {twice}) (snippet g {twice}) (snippet h {twice})"));
    sandbox.ok("bitsat discover in.sexp --target generic -o found.json --report found.html");
    let first = &sandbox.json("found.json")["rules"][0];
    assert_eq!((&first["name"], &first["saving"]), (&"umin-ctlz-to-ctlz-or".into(), &3.into()));
    let page = sandbox.read("found.html");
    assert!(page.contains("in.sexp:&lt;b&gt;") && page.contains("@src(") && !page.contains("<b>"), "{page}");
}

#[test]
fn an_interrupted_run_writes_what_it_has() {
    let sandbox = Sandbox::new();
    sandbox.write("a.sexp", "(umin (ctlz a) (ctlz b))");
    // One thread takes the files in order, so it opens the pipe only when it is done with the first.
    let run = sandbox
        .run("mkfifo b.sexp; bitsat discover -j1 a.sexp b.sexp -o found.json & exec 3>b.sexp; kill -INT $!; wait $!");
    assert_eq!(run.code, 130, "{run:?}");
    assert!(sandbox.ok("bitsat export found.json --format rules").contains("(ctlz (or ?x ?y))"));
}

#[test]
fn a_rule_of_bare_numbers_ranks_below_a_general_one_that_saves_less() {
    let sandbox = Sandbox::new();
    let set = "(or (or (eq (and x 15) 3) (eq (and x 15) 6)) (eq (and x 15) 13))";
    sandbox.write("in.sexp", format!("{set}\n(umin (ctlz a) (ctlz b))"));
    sandbox.ok("bitsat discover in.sexp --target generic -o found.json");
    let rules = sandbox.json("found.json")["rules"].clone();
    assert_eq!(rules[0]["name"], "umin-ctlz-to-ctlz-or");
    assert!(rules[0]["saving"].as_u64() < rules[1]["saving"].as_u64(), "{rules}");
}
