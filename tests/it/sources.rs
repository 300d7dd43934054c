//! `verify` on C and Rust compares what the sources mean, and not what an optimizer leaves of them.

use crate::testing::has_tools;
use crate::{Run, Sandbox};

#[track_caller]
fn verify(code: i32, extension: &str, source: &str, target: &str, options: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("source.{extension}"), source);
    sandbox.write(&format!("target.{extension}"), target);
    sandbox.expect(code, &format!("bitsat verify source.{extension} target.{extension} {options}"))
}

#[test]
fn undefined_behaviour_in_c_is_neither_lost_nor_exploited() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let guarded = "unsigned f(unsigned x, unsigned n) { n &= 31; return n ? x << n | x >> (32 - n) : x; }";
    let unguarded = "unsigned f(unsigned x, unsigned n) { n &= 31; return x << n | x >> (32 - n); }";
    verify(1, "c", guarded, unguarded, "");
    verify(0, "c", unguarded, guarded, "");
    verify(1, "c", "int f(int a) { return 0; }", "int f(int a) { return a + 100 < a; }", "");
    verify(0, "c", "int f(int a) { return a << 1; }", "int f(int a) { return (unsigned)a + a; }", "");
    verify(0, "c", "int f(int a) { return __builtin_expect(a, 0) ? 1 : 0; }", "int f(int a) { return !!a; }", "");
    let digit = "unsigned f(unsigned char c) {
        __builtin_assume((c >= '0' && c <= '9') || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'));
        return c <= '9' ? c - '0' : c >= 'a' ? c - 'a' + 10 : c - 'A' + 10; }";
    verify(0, "c", digit, "unsigned f(unsigned char c) { return (c & 15) + 9 * (c >> 6); }", "");
}

#[test]
fn a_function_that_was_not_checked_never_exits_0() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let f = "unsigned f(unsigned x) { return x & 1; }";
    let with_g = |start: &str, factor: u32| format!("{f} {start} unsigned g(unsigned x) {{ return x * {factor}; }}");
    assert!(verify(1, "c", &with_g("", 3), &with_g("static inline", 4), "").out.contains("refuted g"));
    verify(1, "c", &with_g("inline", 3), &with_g("static", 4), "");
    assert!(verify(3, "c", &with_g("", 3), f, "").out.contains("unsupported g"));
    // A helper is checked as a part of its callers, and a system header is no part of the claim.
    let helped = "#include <stdlib.h>\nstatic unsigned low(unsigned x) { return x % 2; } unsigned f(unsigned x) { return low(x); }";
    assert_eq!(verify(0, "c", helped, f, "").out.lines().count(), 1);
    verify(1, "c", f, &helped.replace("% 2", "% 3"), "");
}

#[test]
fn flags_and_the_target_reach_the_compiler() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let (high, zero) = ("int f(char c) { return c > 127; }", "int f(char c) { return ZERO; }");
    verify(0, "c", high, zero, "--target x86-64 -- -DZERO=0");
    verify(1, "c", high, zero, "--target aarch64 -- -DZERO=0");
    assert!(verify(2, "c", high, zero, "--target arch64").err.contains("did you mean `aarch64`?"));
}

#[test]
fn rust_functions_are_matched_by_name() {
    let source = "pub fn f(v: u32) -> bool { v.to_le_bytes().iter().any(|&b| b == 0) }";
    let target = "fn less(v: u32) -> u32 { v.wrapping_sub(0x01010101) }
        #[no_mangle] pub fn f(v: u32) -> bool { less(v) & !v & 0x80808080 != 0 }";
    let out = verify(0, "rs", source, target, "").out;
    assert!(out.starts_with("proved f:") && out.lines().count() == 1, "{out}");

    let halves = "pub fn lo(x: u32) -> u32 { x % 256 } pub fn hi(x: u32) -> u32 { x / 256 }";
    let equal_bodies = "pub fn hi(x: u32) -> u32 { x >> 8 } pub fn lo(x: u32) -> u32 { x >> 8 }";
    let out = verify(1, "rs", halves, equal_bodies, "").out;
    assert!(out.contains("refuted lo") && out.contains("proved hi"), "{out}");
    verify(3, "rs", halves, "pub fn hi(x: u32) -> u32 { x >> 8 }", "");
}

#[test]
fn undefined_behaviour_in_unsafe_rust_is_not_lost() {
    let target = "pub fn f(x: u8) -> bool { unsafe { x.unchecked_add(1) > x } }";
    let sandbox = Sandbox::new();
    sandbox.write("a.rs", "pub fn f(_: u8) -> bool { true }");
    sandbox.write("b.rs", target);
    assert!(sandbox.expect(1, "bitsat verify a.rs b.rs").out.contains("undefined behaviour"));
}

#[test]
fn the_library_gives_a_verdict_on_every_function() {
    use bitsat::{Options, Prover, Verdict};
    let function = |name: &str, code: &str| format!("define i8 @{name}(i8 %x) {{\n  %y = {code}\n  ret i8 %y\n}}\n");
    let source = function("f", "mul i8 %x, 2") + &function("g", "shl i8 %x, 1") + &function("h", "add i8 %x, 0");
    let target = function("f", "shl i8 %x, 1") + &function("g", "add i8 %x, %x");
    let mut options = Options::default();
    options.prover = Some(Prover::Z3);
    let verdicts = bitsat::verify_llvm(&source, &target, &options).unwrap();
    let verdicts: Vec<Verdict> = verdicts.into_iter().map(|function| function.verdict).collect();
    assert!(matches!(verdicts[..], [Verdict::Proved, Verdict::Refuted(_), Verdict::Unsupported(_)]), "{verdicts:?}");
}
