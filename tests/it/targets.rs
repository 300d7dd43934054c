//! What counts as a gain on a machine.

use crate::Sandbox;
use crate::testing::has_tools;

/// Each of these is the same machine code as the cheaper-looking forms of it, or shorter.
const NO_GAIN: &str = "
define i32 @low_bit(i32 %x) {
  %r = and i32 %x, 1
  ret i32 %r
}
define i1 @divisible(i32 %x) {
  %m = srem i32 %x, 18
  %r = icmp eq i32 %m, 0
  ret i1 %r
}
define i8 @high_byte(i16 %x) {
  %s = lshr i16 %x, 8
  %r = trunc nuw i16 %s to i8
  ret i8 %r
}
define i24 @odd_rotate(i24 noundef %x, i24 noundef %n) {
  %m = sub i24 24, %n
  %a = shl i24 %x, %n
  %b = lshr i24 %x, %m
  %r = or i24 %a, %b
  ret i24 %r
}
define i32 @choice(i32 %x) {
  %c = icmp eq i32 %x, 2
  %r = select i1 %c, i32 57, i32 42
  ret i32 %r
}
define i64 @remainder(i64 %x) {
  %r = urem i64 %x, 65521
  ret i64 %r
}
define i64 @exact(i64 %x) {
  %r = sdiv exact i64 %x, 48
  ret i64 %r
}
";

#[test]
fn what_the_back_end_does_by_itself_is_no_win() {
    let sandbox = Sandbox::new();
    sandbox.write("in.ll", NO_GAIN);
    for target in ["x86-64", "x86-64-v3"] {
        assert_eq!(sandbox.ok(&format!("bitsat optimize in.ll --target {target}")), NO_GAIN, "for {target}");
    }
}

#[test]
fn the_back_end_s_rules_are_true() {
    Sandbox::new()
        .ok("bitsat prove $ROOT/targets/back-end.rules $ROOT/targets/canonical.rules $ROOT/targets/definitions.rules");
}

#[test]
fn a_small_machine_gains_no_call_to_the_runtime_library() {
    let sandbox = Sandbox::new();
    let remainder = "'(snippet f (inputs (x i32) (y i32)) (sub x (mul (udiv x y) y)))'";
    let optimized = |target: &str| sandbox.ok(&format!("bitsat optimize -e {remainder} --target {target}"));
    assert!(optimized("riscv32").contains("urem"));
    assert!(!optimized("cortex-m0").contains("urem"));

    let bits: String = (0..8).map(|bit| format!(" (and (lshr x {}) {})", 7 * bit + 7, 1 << bit)).collect();
    for target in ["cortex-m0", "cortex-m4", "riscv32"] {
        let gathered = sandbox.ok(&format!("bitsat optimize -e '(or{bits})' --width 64 --target {target}"));
        assert!(!gathered.contains("urem") && !gathered.contains("udiv"), "for {target}: {gathered}");
    }
}

#[test]
fn each_small_machine_uses_the_instructions_that_it_has() {
    let sandbox = Sandbox::new();
    let smear = "'x |= x >> 1; x |= x >> 2; x |= x >> 4; x |= x >> 8; x |= x >> 16; x - (x >> 1)'";
    for (target, counts_zeros) in [("cortex-m0", false), ("cortex-m4", true), ("riscv32", false), ("wasm32", true)] {
        let result = sandbox.ok(&format!("bitsat optimize -e {smear} --target {target}"));
        assert_eq!(result.contains("ctlz"), counts_zeros, "for {target}: {result}");
    }
}

#[test]
fn the_default_target_is_the_modules_machine_or_else_portable() {
    let sandbox = Sandbox::new();
    sandbox.ok("cp $ROOT/corpus/popcount.ll plain.ll; (echo 'target triple = \"riscv64\"'; cat plain.ll) > riscv.ll");
    let result = |arguments: &str| sandbox.ok(&format!("bitsat optimize {arguments} 2>&1"));
    assert_eq!(result("plain.ll"), result("plain.ll --target portable"));
    assert_eq!(result("riscv.ll"), result("riscv.ll --target riscv64"));
    assert_ne!(result("riscv.ll"), result("riscv.ll --target portable"));
}

#[test]
fn results_are_spelt_as_people_write_them() {
    let sandbox = Sandbox::new();
    for (code, result) in [
        ("(x | x >> 2 | x >> 7 | x >> 11) & 1", "(x & 0x885) != 0"),
        ("x >> 1 & x >> 6 & x >> 4 & x >> 13 & 1", "(x & 0x2052) == 0x2052"),
        ("(x + 0) | 0", "x\n"),
        ("~~x", "x\n"),
        ("x == x", "true"),
    ] {
        let printed = sandbox.ok(&format!("bitsat optimize -e '{code}'"));
        assert!(printed.contains(result) && printed.len() < code.len(), "{code}: {printed}");
    }
}

#[test]
fn a_portable_result_loses_on_no_machine() {
    let sandbox = Sandbox::new();
    let result = |target: &str| sandbox.ok(&format!("bitsat optimize -e 'x == 0 | y == 0' --target {target}"));
    assert!(result("generic").contains("min") && !result("portable").contains("min"));
}

#[test]
fn equal_code_has_one_price() {
    let sandbox = Sandbox::new();
    sandbox.write("in.sexp", "(sub x 1)\n(add x -1)\n(udiv x y)");
    for target in ["portable", "x86-64", "aarch64", "cortex-m0", "riscv32", "wasm32"] {
        sandbox.ok(&format!("bitsat optimize in.sexp --target {target} --report r.json"));
        let costs: Vec<_> = sandbox.results("r.json").iter().map(|result| result["cost_before"].as_u64()).collect();
        assert!(costs[0] == costs[1] && costs[2] >= Some(4), "{target}: {costs:?}");
    }
}

#[test]
fn source_that_is_left_unchanged_comes_back_as_clang_compiles_it() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.c", "void add(int *restrict a, int *restrict b) { for (int i = 0; i < 4; i++) a[i] += b[i]; }");
    let run = sandbox.expect(0, "bitsat optimize a.c --target x86-64-v3");
    assert!(run.out.contains("add nsw <4 x i32>"), "{run:?}");
}
