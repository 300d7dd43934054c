//! Modules that are easy to misread or to splice wrongly.

use crate::testing::has_tools;
use crate::{Sandbox, own};

/// A module, the options to run with, and text that its result must and must not hold.
const CASES: &[(&str, &str, &str, &str)] = &[
    ("addrspace-llvm14", "", "icmp eq i32 addrspace(1)* %p", "bs."),
    ("amdgpu-llvm14", "--target auto", "@llvm.amdgcn.mul.u24(", ".u24.i32"),
    ("big-endian-triple", "", "ret i16 1\n", "load"),
    ("escaped-name", "", "ret i8 %a", "bs."),
    ("foreign-blockaddress", "", "blockaddress(@f, %a)", "xor"),
    ("freeze-after-shared-phi", "", "store i8 %small", "poison"),
    ("freeze-dropped-undef", "", "freeze i32 %x", "i32 %x, i32 %x"),
    ("function-pointer-llvm14", "", "icmp eq i32 (i32)* %f, null", "bs."),
    ("gep-index-32bit", "", "and i64 %i", "ret i64 %i"),
    ("guarded-arm", "", "udiv i32 %x, %n", "add i32"),
    ("interposable-table", "", "load i8, ptr %4", "bs."),
    ("lost-terminator", "", "ret i8 %x", "%r = phi"),
    ("no-ident-llvm14", "", "store i32", "scmp"),
    ("numbered-type", "", "ret %0 zeroinitializer", "bs."),
    ("pieces-with-one-text", "", "ret <2 x i32> zeroinitializer", "add"),
    ("strictfp-optnone", "", "i32 %y) strictfp\n", "select"),
    ("table-llvm14", "", "trunc", "load"),
    ("two-on-a-line", "", "call void @effect()", "lshr"),
    ("unnamed-call", "", "add i32 %1, %x", "bs."),
    ("uselistorder", "", "lshr i32 %a, 6", "bs."),
];

#[test]
fn each_module_comes_back_valid_and_right() {
    let sandbox = Sandbox::new();
    let can_validate = has_tools(&["opt-22"]);
    for (name, options, wanted, unwanted) in CASES {
        let result = sandbox.ok(&format!("bitsat optimize $ROOT/tests/data/modules/{name}.ll {options} | tee out.ll"));
        assert!(result.contains(wanted) && !result.contains(unwanted), "{name}:\n{result}");
        if can_validate {
            sandbox.ok("opt-22 -disable-output out.ll");
        }
    }
}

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
