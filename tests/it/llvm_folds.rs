//! Rules as LLVM folds, with poison and undef.

use crate::Sandbox;
use serde_json::json;

const RULES: &str = "
(rule nsw-compare (slt (add ?x ?C) ?D) (slt ?x (sub ?D ?C)) :if (and (add-nsw ?x ?C) (sub-nsw ?D ?C)))
(rule same-twice (and ?x (or ?x ?y)) ?x)
(rule add-to-shl (add ?x ?x) (shl ?x 1))
(rule select-to-and (select ?a ?b false) (and ?a ?b))
(rule shl-to-add (shl ?x 1) (add ?x ?x))
(rule oversize (select (ult ?n width) (shl ?x ?n) 0) (shl ?x ?n))
(rule shl-shl (shl (shl ?x ?C) ?D) (shl ?x (add ?C ?D)) :if (and (ult ?C width) (ult ?D width)))";

#[test]
fn prove_says_what_a_fold_needs_and_still_succeeds() {
    let sandbox = Sandbox::new();
    sandbox.write("r.rules", RULES);
    let text = sandbox.ok("bitsat prove r.rules --report r.json");
    assert!(text.contains("is wrong for undef, so freeze ?x") && text.contains("makes poison, so freeze ?b"), "{text}");
    let results = sandbox.results("r.json");
    let holds: Vec<_> = results.iter().map(|result| result["holds_in_llvm"].clone()).collect();
    assert_eq!(holds, [true, true, true, false, false, false, false]);
    assert_eq!(results[2]["llvm_fails_at"], json!([1]), "a shift of one bit by 1 is oversized");
    assert!(results[5]["llvm_needs"].as_str().unwrap().contains("oversized"));
}

#[test]
fn export_writes_the_general_fold_with_its_repairs() {
    let sandbox = Sandbox::new();
    sandbox.write("r.rules", RULES);
    let module = sandbox.ok("bitsat export r.rules --format ll | tee r.ll");
    assert!(module.contains("@src_nsw-compare(i8 %x, i8 noundef %C, i8 noundef %D)"), "{module}");
    assert!(module.contains("add nsw i8 %x, %C") && module.contains("freeze i1 %b"), "{module}");
    assert_eq!(sandbox.ok("bitsat verify r.ll").matches("proved").count(), 7);
}

#[test]
fn a_pair_that_is_wrong_only_for_undef_gives_its_rule() {
    let sandbox = Sandbox::new();
    let function = |name: &str, body: &str| format!("define i8 @{name}(i8 %x) {{\n  %r = {body}\n  ret i8 %r\n}}\n");
    sandbox.write("pair.ll", function("src", "shl i8 %x, 1") + &function("tgt", "add i8 %x, %x"));
    sandbox.expect(1, "bitsat verify pair.ll");
    sandbox.ok("bitsat generalize pair.ll -o r.json");
    assert_eq!(sandbox.json("r.json")["rules"][0]["llvm_needs"], "freeze ?x");
}
