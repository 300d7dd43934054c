//! `bitsat fix`, on C and on Rust.

use crate::Sandbox;
use crate::testing::has_tools;

const C: &str = "\
#include <stdint.h>
#include \"bits.h\"
struct reader { uint32_t a, b; };

/* Stays. */
unsigned parity(uint16_t word) {
\t/* Stays too. */
\tunsigned odd = 0;
\tfor (; word; word >>= 1)
\t\todd ^= word & 1;
\treturn odd;
}

void mix(const struct reader *r, uint32_t *out, unsigned n) {
\tif (n)
\t\tout[n] = (r->a | out[n]) * 3 - (r->a & out[n]) - (r->a ^ out[n]) * 2;
}

// bitsat: ignore
uint32_t silenced(uint32_t a, uint32_t b) { return (a | b) * 3 - (a & b) - (a ^ b) * 2; }

#define SUM(a, b) ((a | b) * 3 - (a & b) - (a ^ b) * 2)
uint32_t from_macro(uint32_t a, uint32_t b) { return SUM(a, b); }

uint32_t known(uint32_t x) { return x << 24 | (x & 0xff00) << 8 | (x >> 8 & 0xff00) | x >> 24; }
";

const HEADER: &str = "\
static inline uint8_t fill(uint8_t b) { for (int i = 0; i < 7; i++) b |= b >> 1; return b; }
";

#[test]
fn c_is_patched_as_a_person_would_and_only_once() {
    if !has_tools(&["clang-22", "llc-22", "gcc", "git"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.c", C.replace('\n', "\r\n"));
    sandbox.write("bits.h", HEADER);
    let run = sandbox.expect(0, "bitsat fix a.c --target x86-64-v3 --report r.sarif > patch && git apply patch");
    let loop_start = C.find("unsigned odd").unwrap();
    let expected = C
        .replace(&C[loop_start..C.find("\n}\n\nvoid mix").unwrap()], "return __builtin_parity(word);")
        .replace("(r->a | out[n]) * 3 - (r->a & out[n]) - (r->a ^ out[n]) * 2", "r->a + out[n]");
    assert_eq!(sandbox.read("a.c"), expected.replace('\n', "\r\n"));
    assert!(!sandbox.read("bits.h").contains("for"));
    assert!(run.err.contains("from_macro: not patched, as it comes from a macro: `return a + b;`"), "{run:?}");
    assert!(!run.err.contains("silenced") && !run.err.contains("known"), "{run:?}");
    sandbox.ok("for cc in gcc clang-22; do $cc -march=x86-64-v3 -Wall -Wextra -Werror -c a.c; done");

    let log = sandbox.json("r.sarif");
    let results = log["runs"][0]["results"].as_array().unwrap();
    let fixes: Vec<_> = results.iter().filter_map(|result| result.get("fixes")).collect();
    assert_eq!(fixes.len(), 3);
    let edits = fixes.iter().map(|fixes| &fixes[0]["artifactChanges"][0]["replacements"][0]);
    assert!(edits.map(|edit| &edit["deletedRegion"]).any(|region| region["startLine"] == 8 && region["endLine"] == 11));

    assert_eq!(sandbox.ok("bitsat fix a.c --target x86-64-v3 --check"), "");
}

#[test]
fn a_near_miss_is_a_warning_and_a_bad_file_costs_only_itself() {
    if !has_tools(&["clang-22", "llc-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let near_miss =
        "int count(unsigned char x) { int n = 0; for (int i = 0; i < 8; i++) n += x >> i & 1; return n & 7; }\n";
    sandbox.write("near.c", near_miss);
    sandbox.write("broken.c", "int f(void) { return }\n");
    sandbox.write("good.c", "unsigned f(unsigned a, unsigned b) { return (a | b) * 3 - (a & b) - (a ^ b) * 2; }\n");
    let run = sandbox.expect(1, "bitsat fix good.c --check");
    assert!(run.out.starts_with("good.c:1:38: warning: f: "), "{run:?}");

    let run = sandbox.expect(2, "bitsat fix . --write");
    assert!(run.err.contains("near.c:1:30: warning: count: likely a bug"), "{run:?}");
    assert!(run.err.contains("expected expression"), "{run:?}");
    assert_eq!(sandbox.read("near.c"), near_miss);
    assert_eq!(sandbox.read("good.c"), "unsigned f(unsigned a, unsigned b) { return a + b; }\n");
}

/// The compiler is a script that does something else first.
#[test]
fn what_is_not_proved_or_has_changed_is_not_written() {
    if !has_tools(&["clang-22", "llc-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let source = "unsigned f(unsigned a, unsigned b) { return (a | b) * 3 - (a & b) - (a ^ b) * 2; }\n";
    sandbox.write("a.c", source);
    // Where the patched file is compiled for its proof, this gives the patch undefined behaviour.
    let corrupt = "for word; do case $word in *overlay.json) text=${word%json}txt;; -disable-llvm-passes) proof=1;; esac; done\n\
        [ \"$proof\" ] && [ \"$text\" ] && sed -i 's/return a + b;/unsigned t = a << b; return a + b;/' \"$text\"";
    let touch = "case $* in *overlay.json*) echo '// edited' >> a.c;; esac";
    for (name, first) in [("corrupt", corrupt), ("touch", touch)] {
        sandbox.write(name, format!("#!/bin/sh\n{first}\nexec clang-22 \"$@\"\n"));
    }
    sandbox.ok("chmod +x corrupt touch; BITSAT_CLANG=./corrupt bitsat fix a.c --write");
    assert_eq!(sandbox.read("a.c"), source);
    let run = sandbox.expect(2, "BITSAT_CLANG=./touch bitsat fix a.c --write");
    assert!(run.err.contains("changed while bitsat ran"), "{run:?}");
    assert!(sandbox.read("a.c").starts_with(source));
}

#[test]
fn rust_is_patched_with_its_own_methods() {
    if !has_tools(&["rustc", "llc-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    let source = "\
pub fn ones(mut x: u8) -> u32 {
    let mut n = 0;
    while x != 0 {
        n += u32::from(x & 1);
        x >>= 1;
    }
    n
}

pub fn generic<T>(a: u32, b: u32, _: T) -> u32 {
    (a | b) * 3 - (a & b) - (a ^ b) * 2
}
";
    sandbox.write("lib.rs", source);
    let run = sandbox.expect(0, "bitsat fix lib.rs --target x86-64-v3 --write");
    let generic = &source[source.find("\npub fn generic").unwrap()..];
    assert_eq!(sandbox.read("lib.rs"), format!("pub fn ones(x: u8) -> u32 {{\n    x.count_ones()\n}}\n{generic}"));
    assert!(run.err.contains("it is in a generic function: `a.wrapping_add(b)`"), "{run:?}");
    sandbox.ok("rustc --crate-type lib -D warnings lib.rs");
}
