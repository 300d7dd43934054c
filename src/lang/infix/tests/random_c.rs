//! Random C functions, read here and compiled by clang. Each run must give the same value in both, or be undefined
//! here exactly when the sanitizer stops it there.

use super::{read, run};
use crate::ir::interpret::Outcome;
use crate::ir::{Width, random};
use crate::testing::{has_tools, output_of};

const TYPES: [&str; 9] =
    ["_Bool", "char", "unsigned char", "short", "uint16_t", "int", "unsigned", "long", "unsigned long long"];
const OPERATORS: [&str; 18] =
    ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "==", "!=", "<", "<=", ">", ">=", "&&", "||"];
const LITERALS: [&str; 16] = [
    "0",
    "1",
    "3",
    "7u",
    "31",
    "32",
    "077",
    "255",
    "0x80000000",
    "2147483648",
    "5l",
    "0xffffffffffffffff",
    "'a'",
    "'\\377'",
    "INT_MIN",
    "UCHAR_MAX",
];
const VARIABLES: [&str; 4] = ["a", "b", "c", "v"];
const RUNS: usize = 12;

struct Generator {
    rng: fastrand::Rng,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn expression(&mut self, depth: usize) -> String {
        if depth == 0 {
            return if self.rng.u8(..4) == 0 { self.pick(&LITERALS) } else { self.pick(&VARIABLES) }.to_owned();
        }
        let below = self.rng.usize(..depth);
        let first = self.expression(depth - 1);
        let second = self.expression(below);
        match self.rng.u8(..16) {
            0 => format!("{} {first}", self.pick(&["-", "~", "!", "+"])),
            1 => format!("({})({first})", self.pick(&TYPES)),
            2 | 3 => format!("({} ? {first} : {second})", self.expression(below)),
            4 => format!("({second}, {first})"),
            5 => format!("(sizeof({first}) + {second})"),
            6 => format!("table[({first}) % 6]"),
            // With a constant argument, clang would fold the call and check nothing inside it.
            7 => format!(
                "{}(v ^ ({first}))",
                self.pick(&["__builtin_popcount", "__builtin_clzll", "__builtin_ctz", "__builtin_ffsl"])
            ),
            // Without brackets, precedence is put to the test.
            8..=10 => format!("{first} {} {second}", self.pick(&OPERATORS)),
            _ => format!("({first} {} {second})", self.pick(&OPERATORS)),
        }
    }

    fn statement(&mut self, depth: usize, is_in_loop: bool) -> String {
        let value = self.expression(2);
        let variable = self.pick(&VARIABLES);
        if depth == 0 {
            return match self.rng.u8(..12) {
                0 => format!("return {value};"),
                1 => format!("{variable}{};", self.pick(&["++", "--"])),
                2 => format!("({value}) && ({variable} = {});", self.expression(1)),
                3 => "goto end;".to_owned(),
                4 | 5 if is_in_loop => self.pick(&["break;", "continue;"]).to_owned(),
                _ => format!("{variable} {}= {value};", self.pick(&["", "", "+", "-", "*", "^", "|", "&", ">>", "%"])),
            };
        }
        let kind = self.rng.u8(..7);
        let first = self.statement(depth - 1, is_in_loop || kind == 0);
        let below = self.rng.usize(..depth);
        let second = self.statement(below, is_in_loop || kind == 0);
        match kind {
            0 => format!("for (int i = 0; i < 3; i++) {{ v += i; {first} {second} }}"),
            1 => format!("switch (({value}) & 3) {{ case 0: {first} default: v++; break; case 2: case 3: {second} }}"),
            2 => format!("{{ {} {variable} = {}; {first} }} {second}", self.pick(&TYPES), self.pick(&LITERALS)),
            3 | 4 => format!("if ({value}) {{ {first} }} else {{ {second} }}"),
            _ => format!("if ({value}) {{ {first} }} {second}"),
        }
    }

    fn function(&mut self, name: &str) -> String {
        let [a, b, c, local, result] = [(); 5].map(|()| self.pick(&TYPES));
        let depth = self.rng.usize(..4);
        format!(
            "{result} {name}({a} a, {b} b, {c} c) {{ const short table[5] = {{-3, 1, 400}}; {local} v = 1; {} end: return {}; }}\n",
            self.statement(depth, false),
            self.expression(3),
        )
    }
}

/// Prints each result in hexadecimal, or `undefined` where the sanitizer traps.
const HARNESS: &str = r#"
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
static sigjmp_buf back;
static void trapped(int number) { siglongjmp(back, 1); }
/* Signed overflow wraps in what bitsat reads, except in a division. */
void __ubsan_handle_divrem_overflow(void) { trapped(0); }
void __ubsan_handle_add_overflow(void) {}
void __ubsan_handle_sub_overflow(void) {}
void __ubsan_handle_mul_overflow(void) {}
void __ubsan_handle_negate_overflow(void) {}
typedef unsigned long word;
static void show(word (*function)(const word *), const word *arguments, int runs) {
    signal(SIGILL, trapped);
    signal(SIGTRAP, trapped);
    for (volatile int run = 0; run < runs; run++) {
        if (sigsetjmp(back, 1)) puts("undefined"); else printf("%lx\n", function(arguments + 3 * run));
    }
}
"#;

#[test]
fn random_c_means_what_clang_makes_of_it() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let count = std::env::var("BITSAT_RANDOM_C").map_or(500, |count| count.parse().unwrap());
    let mut generator = Generator { rng: fastrand::Rng::with_seed(count) };
    let mut source = HARNESS.to_owned();
    let mut calls = String::new();
    let mut runs = Vec::new();
    for number in 0..count {
        let function = generator.function(&format!("f{number}"));
        let program = read(&function).snippet.program;
        let mut values = Vec::new();
        for _ in 0..RUNS {
            let arguments: Vec<u128> =
                program.inputs.iter().map(|input| random::value(&mut generator.rng, input.width)).collect();
            values.extend(arguments.iter().map(|value| format!("{value:#x}")));
            runs.push((function.clone(), run(&program, &arguments), arguments, program.width()));
        }
        source += &function;
        source += &format!("word call{number}(const word *v) {{ return f{number}(v[0], v[1], v[2]); }}\n");
        source += &format!("const word arguments{number}[] = {{{}}};\n", values.join(", "));
        calls += &format!("show(call{number}, arguments{number}, {RUNS});\n");
    }
    source += &format!("int main(void) {{ {calls} }}");

    let folder = tempfile::tempdir().unwrap();
    let binary = folder.path().join("program");
    let flags = "-xc - -Wno-everything -fwrapv -fsigned-char -fno-sanitize-link-runtime \
        -fsanitize=integer-divide-by-zero,signed-integer-overflow,shift-exponent,array-bounds,builtin \
        -fsanitize-trap=all -fno-sanitize-trap=signed-integer-overflow -o";
    let options: Vec<&str> = flags.split_whitespace().chain(binary.to_str()).collect();
    output_of("clang-22", &options, &source);
    let printed = output_of(&binary, &[], "");
    assert_eq!(printed.lines().count(), runs.len());
    let mut undefined = 0;
    for (line, (function, ours, arguments, width)) in printed.lines().zip(&runs) {
        let theirs = outcome(line, *width);
        assert_eq!(*ours, theirs, "on {arguments:x?}: {function}");
        undefined += usize::from(theirs == Outcome::Ub);
    }
    assert!(
        (runs.len() / 20..runs.len() * 3 / 4).contains(&undefined),
        "{undefined} of {} runs are undefined",
        runs.len()
    );
}

fn outcome(line: &str, width: Width) -> Outcome {
    match line {
        "undefined" => Outcome::Ub,
        value => Outcome::Value(u128::from_str_radix(value, 16).unwrap() & width.mask()),
    }
}
