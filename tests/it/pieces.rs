//! Loops, words in memory, several results and vectors, within larger functions.

use crate::testing::has_tools;
use crate::{Sandbox, own, read};

/// The text of each function, with the comment before it.
fn functions(module: &str) -> Vec<(&str, &str)> {
    let parts = module.split("\n\n").filter(|part| part.contains("\ndefine "));
    parts.map(|part| part.split_once('\n').unwrap()).collect()
}

#[test]
fn each_result_has_what_its_comment_says() {
    let sandbox = Sandbox::new();
    sandbox.ok("bitsat optimize $ROOT/tests/data/pieces.ll --target generic -o out.ll --report report.json");
    let output = sandbox.read("out.ll");
    let results = functions(&output);
    assert_eq!(results.len(), read(own("tests/data/pieces.ll")).matches("\ndefine ").count());
    for (comment, function) in results {
        let (_, body) = function.split_once('\n').unwrap();
        for clause in comment[2..].split("; ") {
            let (verb, texts) = clause.split_once(": ").unwrap();
            for text in texts.replace(", %", "\0").split(", ").map(|text| text.replace('\0', ", %")) {
                assert_eq!(body.contains(&text), verb == "has", "{clause}, `{text}`:\n{function}");
            }
        }
    }
    for result in sandbox.results("report.json").iter().filter(|result| result["status"] == "improved") {
        assert!(result["cost_after"].as_u64() < result["cost_before"].as_u64(), "{result}");
        assert!(result["wins"].as_array().unwrap().iter().all(|win| win["confirmed_by"] == "z3"), "{result}");
    }
    if has_tools(&["opt-22"]) {
        sandbox.ok("opt-22 -passes=verify -disable-output out.ll");
    }
}

#[test]
fn a_word_follows_the_byte_order_and_the_alignment_of_its_machine() {
    let sandbox = Sandbox::new();
    let function = |alignment: u32| {
        format!(
            "define i16 @f(ptr %p) {{\n%q = getelementptr i8, ptr %p, i64 1\n%a = load i8, ptr %p, align {alignment}\n\
            %b = load i8, ptr %q\n%c = zext i8 %a to i16\n%d = zext i8 %b to i16\n%e = shl i16 %c, 8\n\
            %r = or i16 %e, %d\nret i16 %r\n}}\n"
        )
    };
    let optimized = |triple: &str, alignment: u32| {
        sandbox.write("in.ll", format!("target triple = \"{triple}\"\n{}", function(alignment)));
        let text = sandbox.ok("bitsat optimize in.ll");
        (text.contains("load i16"), text.contains("bswap") || text.contains("fsh"))
    };
    assert_eq!(optimized("x86_64-linux-gnu", 1), (true, true));
    assert_eq!(optimized("powerpc64-linux-gnu", 1), (true, false));
    assert_eq!(optimized("riscv32-unknown-elf", 1), (false, false));
    assert_eq!(optimized("riscv32-unknown-elf", 2), (true, true));
}

#[test]
fn loops_in_c_become_what_an_expert_writes() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let cases = [
        ("ctpop", "unsigned f(unsigned long x) { unsigned n = 0; while (x) { n += x & 1; x >>= 1; } return n; }"),
        ("ctlz", "unsigned f(unsigned x) { unsigned r = 0; while (x) { r = x & -x; x &= x - 1; } return r; }"),
        ("ctlz", "unsigned f(int v) { unsigned n = 1; while (v < -64 || v > 63) { v >>= 7; n++; } return n; }"),
        (
            "pext",
            "unsigned f(unsigned x, unsigned m) { unsigned r = 0; \
            for (unsigned b = 1; m; b += b, m &= m - 1) if (x & m & -m) r |= b; return r; }",
        ),
        (
            "load i64",
            "unsigned f(unsigned char *p) { unsigned v = 0; for (int i = 0; i < 8; i++) v = v * 10 + (p[i] & 15); return v; }",
        ),
    ];
    for (expected, source) in cases {
        sandbox.write("f.c", source);
        let text = sandbox.ok("bitsat optimize f.c --target x86-64-v3");
        assert!(text.contains(expected) && !text.contains("  br "), "{source}:\n{text}");
    }
}
