//! What is found, and what is refuted, in the corpus.

use crate::testing::has_tools;
use crate::{Sandbox, assert_expected};

#[test]
fn wrong_folds_are_refuted_for_the_right_reason() {
    let sandbox = Sandbox::new();
    sandbox.expect(1, "bitsat verify $ROOT/tests/data/wrong-{source,target}.ll --report r.json");
    let results = sandbox.results("r.json");
    let faults: Vec<_> = results.iter().map(|result| result["counterexample"]["fault"].as_str().unwrap()).collect();
    assert_eq!(faults, ["poison", "poison", "poison", "poison", "value", "poison", "poison", "value"]);
}

#[test]
fn near_misses_are_reported_and_nothing_else_is() {
    let sandbox = Sandbox::new();
    let run = sandbox.expect(0, "bitsat optimize $ROOT/corpus/idioms.ll -o out.ll");
    let misses: Vec<&str> = run.err.lines().filter(|line| line.starts_with("near miss")).collect();
    assert!(misses.iter().all(|line| line.contains(": near_")), "{misses:?}");
    assert!(
        misses.iter().any(
            |line| line.contains("near_clz: this would be ctlz if the constant 0xffff were 0x10000: at x = 0xffff")
        ),
        "{misses:?}"
    );
}

#[test]
fn the_idioms_cost_no_more_than_the_figures_say() {
    let sandbox = Sandbox::new();
    sandbox.ok("bitsat optimize $ROOT/corpus/idioms.ll --target generic -o out.ll --report r.json");
    let cost: u64 = sandbox.results("r.json").iter().map(|result| result["cost_after"].as_u64().unwrap()).sum();
    assert!(cost <= 284, "{cost}");
}

#[test]
fn the_24_bit_multiplies_are_formed_and_fed_directly() {
    let sandbox = Sandbox::new();
    sandbox.ok("bitsat optimize $ROOT/tests/data/mul24.ll --target auto -o out.ll");
    assert_expected("tests/data/mul24.ll.expected", &sandbox.read("out.ll"));
    if has_tools(&["llc-22"]) {
        let assembly = sandbox.ok("llc-22 -mtriple=amdgcn -mcpu=gfx900 out.ll -o -");
        assert_eq!(assembly.matches("v_mul_i32_i24_e32 v0, -7, v0").count(), 2, "{assembly}");
        assert!(assembly.contains("v_mul_hi_u32_u24") && !assembly.contains("v_mul_lo"), "{assembly}");
    }
}
