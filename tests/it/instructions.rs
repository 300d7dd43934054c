//! The machine's own bit instructions: formed only where they exist, and written so that compilers take them.

use super::Sandbox;
use super::testing::has_tools;

const GATHER: &str = "u32 x; u32 r = 0; for (int i = 0; i < 16; i++) r |= (x >> 2 * i & 1) << i; r";
const SPREAD: &str = "u64 x; u64 r = 0; for (int i = 0; i < 21; i++) r |= (x >> i & 1) << 3 * i; r";
const CRC: &str = "u32 c; u8 d; c ^= d; for (int i = 0; i < 8; i++) c = c & 1 ? c >> 1 ^ 0x82f63b78 : c >> 1; c";

#[test]
fn they_are_formed_only_for_a_target_that_has_them() {
    let sandbox = Sandbox::new();
    sandbox.write("clmul.target", "(default 1 1) (op clmul (i32 1 3))");
    let prefix = "u32 x; u32 r = 0; for (int i = 0; i < 32; i++) r ^= x << i; r";
    for (code, target, result) in [
        (GATHER, "x86-64-v3", "pext(x, 0x55555555)"),
        (SPREAD, "x86-64-v3", "pdep(x, 0x1249249249249249)"),
        (CRC, "x86-64-v3", "crc32c_8("),
        (prefix, "./clmul.target", "clmul(x, "),
    ] {
        let with = sandbox.expect(0, &format!("bitsat optimize -e '{code}' --target {target}"));
        assert!(with.out.contains(result), "{with:?}");
        let without = sandbox.expect(0, &format!("bitsat optimize -e '{code}' --target x86-64 --effort quick"));
        assert!(!without.out.contains(&result[..4]), "{without:?}");
    }
}

#[test]
fn a_function_gets_them_only_if_its_features_allow() {
    let function = |name: &str, attributes: &str| {
        format!(
            "define i32 @{name}(i32 noundef %x) {attributes} {{
               %low = and i32 %x, 15
               %shifted = lshr i32 %x, 4
               %middle = and i32 %shifted, 240
               %far = lshr i32 %x, 12
               %high = and i32 %far, 3840
               %both = or i32 %low, %middle
               %all = or i32 %both, %high
               ret i32 %all
             }}\n"
        )
    };
    let sandbox = Sandbox::new();
    for (attributes, is_allowed) in [
        (r#""target-features"="+bmi,+bmi2""#, true),
        (r#""target-cpu"="haswell""#, true),
        (r#""target-cpu"="haswell" "target-features"="-bmi2""#, false),
        ("", false),
    ] {
        let other = function("other", r#""target-cpu"="x86-64""#);
        sandbox
            .write("in.ll", format!("target triple = \"x86_64-pc-linux-gnu\"\n{}{other}", function("f", attributes)));
        let run = sandbox.expect(0, "bitsat optimize in.ll --target x86-64-v3");
        assert_eq!(run.out.matches("call i32 @llvm.x86.bmi.pext.32").count(), usize::from(is_allowed), "{run:?}");
    }
}

#[test]
fn written_intrinsics_are_read_back_and_compile() {
    let sandbox = Sandbox::new();
    let emit = |term: &str, file: &str| {
        sandbox.expect(0, &format!("bitsat optimize -e '{term}' --effort rules --emit ll -o {file}"))
    };
    emit("(crc32c.16 x y)", "whole.ll");
    emit("(crc32c.8 (crc32c.8 x y) (lshr y 8))", "halves.ll");
    emit("(crc32c.8 (crc32c.8 x y) y)", "wrong.ll");
    sandbox.expect(0, "bitsat verify whole.ll halves.ll");
    sandbox.expect(1, "bitsat verify whole.ll wrong.ll");
    if has_tools(&["llc-22"]) {
        emit("(clmul (pdep (pext x y) (crc32c.32 x y)) (crc32c.8 x y))", "all.ll");
        sandbox.expect(0, "llc-22 -mtriple=x86_64 -mcpu=x86-64-v3 all.ll -o all.s; grep -q crc32b all.s");
    }
}

#[test]
fn written_c_gives_the_same_with_the_instructions_as_without() {
    if !cfg!(target_arch = "x86_64") || !has_tools(&["gcc"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let term = "(xor (pdep x y) (pext x y) (clmul x y) (crc32c.8 x y) (crc32c.16 x y) (crc32c.32 x y))";
    sandbox.write("f.sexp", format!("(snippet f (inputs (x i32) (y i32)) {term})"));
    sandbox.write(
        "main.c",
        "#include <stdio.h>\n#include \"f.c\"\n\
         int main(void) { for (unsigned i = 0; i < 99; i++) printf(\"%u\\n\", f(i * 0x9e3779b9, i * i * 0x85ebca6b)); }",
    );
    sandbox.expect(0, "bitsat optimize f.sexp --effort rules --emit c -o f.c");
    sandbox.expect(0, "gcc main.c -o plain; gcc -march=native main.c -o native; cmp <(./plain) <(./native)");
}
