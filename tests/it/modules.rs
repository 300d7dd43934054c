//! Whole modules from real compilers.

use crate::Sandbox;
use crate::testing::has_tools;
use fastrand::Rng;

const TYPES: [&str; 6] = ["uint8_t", "uint16_t", "uint32_t", "uint64_t", "int16_t", "int32_t"];

/// An expression without undefined behaviour, given `-fwrapv`, and often one that has a cheaper form.
fn expression(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return ["a", "b", "c", "d", "i", "m[i & 7]", "3u", "0xffu", "0x80000000u", "1u"][rng.usize(..10)].into();
    }
    let [x, y] = [depth - 1, rng.u32(..depth)].map(|depth| expression(rng, depth));
    let (by, of) = (rng.u32(1..32), TYPES[rng.usize(..TYPES.len())]);
    match rng.u32(..14) {
        0 => format!("(({x} | {y}) - ({x} & {y}))"),
        1 => format!("((uint32_t){x} << {by} | (uint32_t){x} >> {})", 32 - by),
        2 => format!("({x} < {y} ? {x} : {y})"),
        3 => format!("(({of}){x})"),
        4 => format!("((uint64_t){x} << {by} | {})", by & 3),
        5 => format!("({x} >> ({y} & 15))"),
        6 => format!("((uint32_t){y} ? (uint32_t){x} / (uint32_t){y} : 0)"),
        7 => format!("({x} && {y} > {by})"),
        8 => format!("(~{x} & {})", (1u64 << by) - 1),
        other => format!("({x} {} {y})", ["+", "-", "^", "*", "|"][other as usize - 9]),
    }
}

fn statement(rng: &mut Rng, depth: u32) -> String {
    let (value, name) = (expression(rng, 2), ["a", "b", "c", "d"][rng.usize(..4)]);
    match if depth == 0 { rng.u32(..3) } else { rng.u32(..7) } {
        0 => format!("{name} = {value};"),
        1 => format!("{name} ^= {value}; note({name});"),
        2 => format!("m[{name} & 7] += {value};"),
        3 => format!("if ({value} & 1) {{ {} }}", statement(rng, depth - 1)),
        4 => format!(
            "if ({name} < {value}) {{ {} }} else {{ {} }}",
            statement(rng, depth - 1),
            statement(rng, depth - 1)
        ),
        5 => format!(
            "switch ({name} & 3) {{ case 0: {} break; case 2: {} default: c++; }}",
            statement(rng, 0),
            statement(rng, 0)
        ),
        _ => format!(
            "for (unsigned i = {}; i < 24; i += {}) {{ {} d += i | 1; }}",
            rng.u32(..5),
            1 << rng.u32(..3),
            statement(rng, depth - 1)
        ),
    }
}

fn program(rng: &mut Rng) -> String {
    let mut text = String::from(
        "#include <stdint.h>\n#include <stdio.h>\nuint64_t m[8], sum;\n\
         __attribute__((noinline)) void note(uint64_t x) { sum = sum * 31 + x; }\n",
    );
    for at in 0..8 {
        let [a, b, c, d] = [0; 4].map(|_| TYPES[rng.usize(..TYPES.len())]);
        let body: String = (0..3).map(|_| statement(rng, 2) + "\n").collect();
        text += &format!(
            "uint64_t f{at}({a} a, {b} b, {c} c, {d} d) {{\nfor (unsigned i = 0; i < 12; i += 4) {{\n{body}}}\nreturn a + b + c + d; }}\n"
        );
    }
    text + "int main(void) { uint64_t x = 1;\nfor (int n = 0; n < 300; n++) {\n\
            x = x * 6364136223846793005u + 1442695040888963407u; uint64_t y = x >> n % 64;\n"
        + &(0..8).map(|at| format!("note(f{at}(y, x >> 40, -y, n));\n")).collect::<String>()
        + "printf(\"%llx\\n\", (unsigned long long)(sum ^ m[n & 7])); } }\n"
}

#[test]
fn random_c_programs_print_the_same_with_and_without_bitsat() {
    if !has_tools(&["clang-22", "opt-22"]) {
        return;
    }
    let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(1));
    let ways = [
        ("-O0 -g -Xclang -disable-O0-optnone", "mem2reg", "normal"),
        ("-O0 -Xclang -disable-O0-optnone -fno-discard-value-names", "mem2reg,simplifycfg", "quick"),
        ("-O2 -g -fno-inline -fno-unroll-loops", "verify", "quick"),
        ("-O0", "verify", "quick"),
    ];
    for (options, passes, effort) in ways {
        sandbox.write("p.c", program(&mut rng));
        sandbox.ok(&format!(
            "clang-22 -w -fwrapv {options} -S -emit-llvm p.c -o - | opt-22 -S -passes={passes} -o in.ll
             bitsat optimize in.ll -o out.ll --effort {effort}
             if cmp -s in.ll out.ll; then exit 1; fi
             opt-22 -passes=verify -disable-output out.ll
             clang-22 -w -fwrapv p.c -o plain; clang-22 -w -O1 out.ll -o better
             ./plain > plain.txt; ./better | cmp - plain.txt"
        ));
    }
}

#[test]
fn source_files_go_through_their_compilers_and_wins_have_lines() {
    if !has_tools(&["clang-22", "llvm-as-22", "rustc"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "in/c.c",
        "void f(unsigned *p, int n) {\n  while (n--)\n    p[n] = ((p[n] >> 3) + ((p[n] & 7) != 0)) << 3;\n}\n",
    );
    sandbox.write("in/r.rs", "pub fn f(x: u32) -> u32 {\n    ((x >> 3) + u32::from(x & 7 != 0)) << 3\n}\n");
    sandbox.write("in/x.cpp", "struct S { ~S(); }; int g(int);\nint f(int x) { S s; try { x = g(x); } catch (...) { x = 1; }\n return x < 2u ? x : __builtin_popcount(x); }");
    sandbox.ok("llvm-as-22 $ROOT/corpus/rotates.ll -o in/b.bc; BITSAT_CLANG=clang-22 bitsat optimize in -o out --report r.json");
    assert_eq!(sandbox.ok("ls out"), "b.ll\nc.ll\nr.ll\nx.ll\n");
    sandbox.ok("for file in out/*; do llvm-as-22 $file -o /dev/null; done");
    let results = sandbox.results("r.json");
    for (file, line) in [("c.c", 3), ("r.rs", 2), ("x.cpp", 3)] {
        let is_there = |source: &serde_json::Value| {
            source["file"].as_str().is_some_and(|name| name.ends_with(file)) && source["line"] == line
        };
        assert!(results.iter().any(|result| is_there(&result["wins"][0]["source"])), "{file}: {results:?}");
    }
}

#[test]
fn a_fact_holds_only_where_its_source_dominates() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "in.ll",
        "define void @f(i32 noundef %x, ptr %p) {
  %small = icmp ult i32 %x, 16
  br i1 %small, label %inside, label %after
inside:
  %a = and i32 %x, 15
  store i32 %a, ptr %p
  br label %after
after:
  %b = and i32 %x, 15
  store volatile i32 %b, ptr %p
  call void @may_exit()
  call void @llvm.assume(i1 %small)
  %c = urem i32 %x, 17
  store atomic i32 %c, ptr %p unordered, align 4
  ret void
}
declare void @may_exit()
declare void @llvm.assume(i1)
",
    );
    let output = sandbox.ok("bitsat optimize in.ll");
    for kept in ["store i32 %x,", "%b = and i32 %x, 15", "store atomic i32 %x,"] {
        assert!(output.contains(kept), "{kept} in {output}");
    }
}

#[test]
fn only_what_dies_is_counted() {
    let text = "define i32 @f(i32 noundef %x, i32 noundef %y, ptr %p) {
  %or = or i32 %x, %y
  %and = and i32 %x, %y
  store volatile i32 %or, ptr %p
  store volatile i32 %and, ptr %p
  %r = sub i32 %or, %and
  ret i32 %r
}
";
    let sandbox = Sandbox::new();
    sandbox.write("in.ll", text);
    assert_eq!(sandbox.ok("bitsat optimize in.ll"), text);
}
