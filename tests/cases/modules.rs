//! Modules that are easy to misread or to splice wrongly.

use crate::sandbox::Sandbox;
use crate::testing::has_tools;
use crate::trial;
use libtest_mimic::Trial;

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
    ("gep-index-32bit", "--target generic", "and i64 %i", "ret i64 %i"),
    ("guarded-arm", "", "udiv i32 %x, %n", "add i32"),
    ("interposable-table", "", "load i8, ptr %4", "bs."),
    ("lost-terminator", "--target generic", "ret i8 %x", "%r = phi"),
    ("masked-popcount", "", "@llvm.ctpop.i32(", "lshr"),
    ("no-ident-llvm14", "", "store i32", "scmp"),
    ("numbered-type", "", "ret %0 zeroinitializer", "bs."),
    ("pieces-with-one-text", "", "ret <2 x i32> zeroinitializer", "add"),
    ("strictfp-optnone", "", "i32 %y) strictfp\n", "select"),
    ("table-llvm14", "", "trunc", "load"),
    ("two-on-a-line", "", "call void @effect()", "lshr"),
    ("unnamed-call", "", "add i32 %1, %x", "bs."),
    ("uselistorder", "", "lshr i32 %a, 6", "bs."),
];

fn check((name, options, wanted, unwanted): &(&str, &str, &str, &str)) {
    let sandbox = Sandbox::new();
    let result = sandbox.ok(&format!("bitsat optimize $ROOT/tests/data/modules/{name}.ll {options} | tee out.ll"));
    assert!(result.contains(wanted) && !result.contains(unwanted), "{result}");
    if has_tools(&["opt-22"]) {
        sandbox.ok("opt-22 -disable-output out.ll");
    }
}

pub fn trials() -> Vec<Trial> {
    CASES.iter().map(|case| trial(format!("tests/data/modules/{}.ll", case.0), || check(case))).collect()
}
