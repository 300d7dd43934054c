//! What is printed for people: formulas, hints, and text that comes from files.

use crate::Sandbox;
use crate::testing::has_tools;

/// A formula as a function of C.
fn function(name: &str, inputs: &str, formula: &str) -> String {
    let (declarations, value) = formula.split_at(formula.rfind("; ").map_or(0, |end| end + 2));
    format!("uint64_t {name}({inputs}) {{ {declarations}return {value}; }}\n")
}

#[test]
fn formulas_are_c_that_means_what_was_proved() {
    if !has_tools(&["clang-22", "opt-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.c",
        "#include <stdint.h>\n\
        uint64_t bit(uint64_t x, uint64_t n) { return (x | 1ull << n) - (x & 1ull << n); }\n\
        uint32_t top(uint32_t x) { x |= x >> 1; x |= x >> 2; x |= x >> 4; x |= x >> 8; x |= x >> 16; return x - (x >> 1); }\n\
        uint8_t sum(uint8_t a, uint8_t b) { return (a ^ b) + 2 * (a & b); }\n\
        uint16_t product(uint16_t a, uint16_t b) { return (uint32_t)(a & b) * (a | b) + (uint32_t)(a & ~b) * (~a & b); }\n",
    );
    sandbox
        .ok("clang-22 -O1 -S -emit-llvm -Xclang -disable-llvm-passes in.c; opt-22 -passes=mem2reg -S in.ll -o in.ll");
    sandbox.ok("bitsat optimize in.ll $ROOT/corpus/rotates.ll --target generic --report r.json");
    let mut texts = [(); 2].map(|()| "#include <stdbool.h>\n#include <stdint.h>\n".to_owned());
    for result in sandbox.results("r.json").iter().filter(|result| result["status"] == "improved") {
        let formula = &result["wins"][0]["formula"];
        if formula.get("given").is_some() {
            continue;
        }
        let inputs: Vec<&str> = formula["inputs"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        for (text, side) in texts.iter_mut().zip(["before", "after"]) {
            *text += &function(result["name"].as_str().unwrap(), &inputs.join(", "), formula[side].as_str().unwrap());
        }
    }
    assert!(["1ull << b", "top(", "sum(", "product("].iter().all(|part| texts[1].contains(part)), "{}", texts[1]);
    sandbox.write("old.c", &texts[0]);
    sandbox.write("new.c", &texts[1]);
    sandbox.ok("clang-22 -Wall -Wno-unused -Werror -fsyntax-only old.c new.c; bitsat verify old.c new.c");
}

#[test]
fn an_infix_result_has_no_freeze() {
    let smear = "x |= x >> 1; x |= x >> 2; x |= x >> 4; x |= x >> 8; x |= x >> 16; x - (x >> 1)";
    let result = Sandbox::new().ok(&format!("bitsat optimize -e '{smear}' --target generic"));
    assert_eq!(result, "x & (0x80000000u >> (ctlz(x) & 31))\n");
}

#[test]
fn pasted_code_of_another_language_gets_a_hint() {
    let error = |text: &str| Sandbox::new().expect(2, &format!("bitsat optimize -e '{text}'")).err;
    for (text, language) in [
        ("fn f(x: u32) -> u32 { x & x.wrapping_sub(1) }", "Rust"),
        ("x.count_ones() & 1", "Rust"),
        ("(x as u64) >> 3", "Rust"),
        ("func f(x uint32) uint32 { return x &^ (x - 1) }", "Go"),
        ("y := x >> 1; x ^ y", "Go"),
        ("public static uint F(uint x) => x & (x - 1);", "C#"),
        ("BitOperations.PopCount(x) & 1", "C#"),
    ] {
        assert!(error(text).contains(&format!("looks like {language}")), "{}", error(text));
    }
    for text in ["outlet +", "(let t (add x 1) (eevn t))"] {
        assert!(!error(text).contains("looks like"), "{}", error(text));
    }
}

#[test]
fn lines_that_end_in_cr_are_lines() {
    let sandbox = Sandbox::new();
    sandbox.write("in.txt", "# two\r(x ^ y) + 2 * (x & y)\rx +\r");
    let run = sandbox.expect(2, "bitsat optimize in.txt");
    assert!(run.out == "# two\rx + y\rx +\r" && run.err.contains("in.txt:3:"), "{run:?}");
    sandbox.write("in.opt", "; one\r%x:i8 = var\r%y = xor %x, %x\rinfer %y\r");
    assert!(sandbox.ok("bitsat optimize - < in.opt").ends_with("infer %y\rresult 0:i8\r"));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("a\x1b[31m.txt", "x +\x1b[2J y\n(x | y) - (x & y) # \x1b[1m\n");
    sandbox.write("b.sexp", "(add x\x1b[2J x\x1b[2J)");
    for command in [
        "optimize a* --check",
        "analyze a* b*",
        "optimize a*x",
        "prove a*",
        "synthesize a*",
        "optimize b* --explain -o out.sexp",
    ] {
        let run = sandbox.run(&format!("bitsat {command}"));
        assert!(!(run.out.clone() + &run.err).contains('\x1b'), "{command}: {run:?}");
    }
    // A result is data, and stays as it is unless it goes to a terminal.
    assert!(sandbox.run("bitsat optimize a*").out.contains("# \x1b[1m"));
    if has_tools(&["script"]) {
        let shown = sandbox.run("script -qc 'bitsat optimize a* 2>/dev/null' /dev/null").out;
        assert!(shown.contains("x ^ y") && !shown.contains('\x1b'), "{shown}");
    }
}
