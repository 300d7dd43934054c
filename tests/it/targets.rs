//! What counts as a gain on a machine.

use crate::Sandbox;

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
    Sandbox::new().ok("bitsat prove $ROOT/targets/back-end.rules $ROOT/targets/canonical.rules");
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
fn a_module_that_names_a_machine_gets_a_hint_unless_a_target_was_chosen() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.ll", NO_GAIN);
    sandbox.write("arm.ll", format!("target triple = \"thumbv7em-none-eabi\"\n{NO_GAIN}"));
    let hints = |arguments: &str| {
        let printed = sandbox.ok(&format!("bitsat optimize {arguments} --effort rules 2>&1 >/dev/null"));
        printed.matches("`--target auto`").count()
    };
    assert_eq!(hints("arm.ll"), 1);
    assert_eq!(hints("plain.ll"), 0);
    assert_eq!(hints("arm.ll --target generic"), 0);
}
