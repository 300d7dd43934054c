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
        .replace(&C[loop_start..C.find("\n}\n\nvoid mix").unwrap()], "return (unsigned)__builtin_parity(word);")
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

    sandbox.ok(r"printf '\n/* caf\xe9 */ int g(int x) { return x; }\n' > latin.c");
    let run = sandbox.expect(2, "bitsat fix . --write");
    assert!(!run.err.contains("latin.c"), "{run:?}");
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
    let corrupt = "for word; do case $word in *overlay-0.txt) text=${word#*;};; -fsanitize-trap=all) proof=1;; esac; done\n\
        [ \"$proof\" ] && [ \"$text\" ] && sed -i 's/return a + b/(void)(a << b); &/' \"$text\"";
    let touch = "case $* in *overlay-0.txt*) echo '// edited' >> a.c;; esac";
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

pub fn user(a: u32, b: u32, call: fn(fn(u32, u32, ()) -> u32, u32, u32)) {
    call(generic, a, b)
}

pub fn unused<T>(a: u32, b: u32, _: T) -> u32 {
    (a | b) * 3 - (a & b) - (a ^ b) * 2
}
";
    sandbox.write("lib.rs", source);
    let run = sandbox.expect(0, "bitsat fix lib.rs --target x86-64-v3 --write");
    let generic = &source[source.find("\npub fn generic").unwrap()..];
    let generic = generic.replacen("(a | b) * 3 - (a & b) - (a ^ b) * 2", "a.wrapping_add(b)", 1);
    assert_eq!(sandbox.read("lib.rs"), format!("pub fn ones(x: u8) -> u32 {{\n    x.count_ones()\n}}\n{generic}"));
    assert!(run.err.contains("unused: not searched, as it is generic"), "{run:?}");
    sandbox.expect(3, "bitsat fix lib.rs --target x86-64-v3 --check");
    sandbox.ok("rustc --crate-type lib -D warnings lib.rs");
}

/// Patches a file, and returns its new text and the notes. A second run must find nothing.
fn patched(sandbox: &Sandbox, name: &str, source: &str) -> (String, String) {
    sandbox.write(name, source);
    let run = sandbox.expect(0, &format!("bitsat fix {name} --target x86-64-v3 --write"));
    assert_eq!(sandbox.ok(&format!("bitsat fix {name} --target x86-64-v3 --check")), "");
    (sandbox.read(name), run.err)
}

#[test]
fn a_c_loop_goes_with_the_declarations_that_only_it_needs() {
    if !has_tools(&["clang-22", "llc-22", "gcc"]) {
        return;
    }
    let source = "\
struct set { unsigned char bits; unsigned count; };
void show(unsigned);
void parities(const unsigned short *v, int length) {
    int i, j;
    for (i = 0; i < length; i++) {
        unsigned short x = v[i];
        unsigned odd = 0;
        for (j = 0; j < 16; j++)
            odd ^= x >> j & 1;
        show(odd);
    }
}
void count(struct set *s) {
    unsigned n = 0;
    for (int i = 0; i < 8; i++)
        n += s->bits >> i & 1;
    s->count = n;
}
";
    let sandbox = Sandbox::new();
    let expected = source
        .replace("int i, j;", "int i;")
        .replace(
            "0;\n        for (j = 0; j < 16; j++)\n            odd ^= x >> j & 1;",
            "(unsigned)__builtin_parity(x);",
        )
        .replace(
            "0;\n    for (int i = 0; i < 8; i++)\n        n += s->bits >> i & 1;",
            "(unsigned)__builtin_popcount(s->bits);",
        );
    assert_eq!(patched(&sandbox, "a.c", source).0, expected);
    sandbox.ok("for cc in gcc clang-22; do $cc -Wall -Wextra -Wconversion -Werror -c a.c; done");
}

#[test]
fn pointers_and_records_are_patched_portably() {
    if !has_tools(&["clang-22", "llc-22", "gcc"]) {
        return;
    }
    let source = "\
#include <stdint.h>
typedef struct { uint64_t low, high; } wide;
uint64_t read_le(const uint8_t *p) {
    uint64_t v = 0;
    for (int i = 7; i >= 0; i--)
        v = v * 256 + p[i];
    return v;
}
wide add(uint64_t a, uint64_t b) {
    wide sum;
    sum.low = a + b;
    sum.high = ((a & b) | ((a | b) & ~sum.low)) >> 63;
    return sum;
}
void add_to(uint64_t a, uint64_t b, uint64_t *carry) {
    uint64_t halves = (a >> 1) + (b >> 1) + (a & b & 1);
    *carry = halves >> 63;
}
";
    let sandbox = Sandbox::new();
    let (text, _) = patched(&sandbox, "a.c", source);
    assert!(text.contains("{\n    return (uint64_t)p[0] | ((uint64_t)p[1] << 8) |"), "{text}");
    assert!(text.contains("<< 24)\n         | ((uint64_t)p[4] << 32) |"), "{text}");
    assert!(text.contains("    uint64_t t = a + b;\n    return (wide){ t, t < a };\n"), "{text}");
    assert!(text.contains("{\n    *carry = a + b < a;\n}"), "{text}");
    sandbox.ok("for cc in gcc clang-22; do $cc -Wall -Wextra -Werror -c a.c; done");
}

#[test]
fn a_body_that_ends_within_an_if_directive_costs_only_itself() {
    if !has_tools(&["clang-22", "llc-22"]) {
        return;
    }
    let source = "\
unsigned first(unsigned x) {
    x |= 1;
#if defined(__GNUC__)
    return __builtin_ctz(x);
#else
    return 0;
#endif
}
unsigned sum(unsigned a, unsigned b) { return (a | b) * 3 - (a & b) - (a ^ b) * 2; }
int show(void);
void in_range(int level, int mode) { if (level < 0 || level > 9 || mode < 0 || mode > 4) show(); }
";
    let (text, notes) = patched(&Sandbox::new(), "a.c", source);
    assert_eq!(text, source.replace("(a | b) * 3 - (a & b) - (a ^ b) * 2", "a + b"));
    assert!(!notes.contains("in_range"), "{notes}");
}

#[test]
fn cpp_keeps_the_value_of_a_variable_that_is_read_again() {
    if !has_tools(&["clang-22", "llc-22", "g++"]) {
        return;
    }
    let source = "\
#include <cstdint>
void show(unsigned);
struct Board {
    std::uint16_t bits;
    int parity() const;
};
int Board::parity() const {
    int odd = 0;
    for (unsigned b = bits; b; b >>= 1) odd ^= b & 1;
    return odd;
}
std::uint32_t sum(std::uint32_t a, const std::uint32_t &b) { return (a | b) * 3 - (a & b) - (a ^ b) * 2; }
void next_round(const int (&all)[300], std::uint16_t x) {
    for (int step : all) {
        unsigned odd = step;
        for (; x; x >>= 1) odd ^= x & 1;
        show(odd);
    }
}
void by_reference(std::uint16_t x) {
    const std::uint16_t &rest = x;
    unsigned odd = 0;
    for (; x; x >>= 1) odd ^= x & 1;
    show(odd + rest);
}
";
    let sandbox = Sandbox::new();
    let expected = source
        .replace(
            "int odd = 0;\n    for (unsigned b = bits; b; b >>= 1) odd ^= b & 1;\n    return odd;",
            "return __builtin_parity(bits);",
        )
        .replace("(a | b) * 3 - (a & b) - (a ^ b) * 2", "a + b")
        .replace("0;\n    for (; x; x >>= 1) odd ^= x & 1;", "(unsigned)__builtin_parity(x);\n    x = 0;")
        .replace("for (; x; x >>= 1) odd ^= x & 1;", "odd ^= __builtin_popcount(x) & 1;\n        x = 0;");
    assert_eq!(patched(&sandbox, "a.cpp", source).0, expected);
    sandbox.ok("g++ -Wall -Wextra -Werror -c a.cpp");
}

#[test]
fn a_piece_of_rust_is_patched_only_with_its_true_types() {
    if !has_tools(&["rustc", "llc-22"]) {
        return;
    }
    let source = "\
pub fn each(all: &[u8], show: fn(u32)) {
    for &byte in all {
        let mut byte = byte;
        let mut n = 0;
        while byte != 0 {
            n += u32::from(byte & 1);
            byte >>= 1;
        }
        show(n);
    }
}

/// `n` is a `u8`, and not the `i32` that its own text suggests.
pub fn narrow(all: &[u8], show: fn(u8)) {
    for &byte in all {
        let mut x = byte;
        let mut n = 0;
        while x != 0 {
            if x & 1 == 1 {
                n += 1;
            }
            x >>= 1;
        }
        show(n);
    }
}

pub fn called_again(mut x: u8, run: fn(&mut dyn FnMut() -> u32)) {
    run(&mut || {
        let mut n = 0;
        while x != 0 {
            n += u32::from(x & 1);
            x >>= 1;
        }
        n
    });
}

pub fn both(a: u32, b: u32) -> (u32, u32) {
    ((a ^ b) + (a & b) * 2, (a | b) * 3 - (a & b) * 2 - (a ^ b) * 3)
}
";
    let sandbox = Sandbox::new();
    let first_loop = &source[source.find("let mut byte").unwrap()..source.find("\n        show(n)").unwrap()];
    let second_loop = &source[source.find("let mut x = byte").unwrap()..source.rfind("\n        show(n)").unwrap()];
    let expected = source
        .replace(first_loop, "let n = byte.count_ones();")
        .replace(second_loop, "let x = byte;\n        let n = x.count_ones() as u8;")
        .replace("((a ^ b) + (a & b) * 2, (a | b) * 3 - (a & b) * 2 - (a ^ b) * 3)", "(a.wrapping_add(b), a & b)");
    assert_eq!(patched(&sandbox, "lib.rs", source).0, expected);
    sandbox.ok("rustc --crate-type lib -D warnings lib.rs");
}

#[test]
fn what_a_maintainer_would_reject_is_not_patched() {
    if !has_tools(&["clang-22", "llc-22"]) {
        return;
    }
    let source = "\
#include <assert.h>
#ifdef __GNUC__
int fast_parity(unsigned short x) { return __builtin_parity(x); }
#endif
int slow_parity(unsigned short x) { int odd = 0; for (; x; x >>= 1) odd ^= x & 1; return odd; }
unsigned sum(unsigned a, unsigned b) {
    assert(a != b);
    unsigned both = a & b;
    return (a | b) * 3 - both - (a ^ b) * 2;
}
int count(unsigned char x) {
    int n = 0;
    for (int i = 0; i < 8; i++) n += x >> i & 1;
    assert(n < 8);
    return n & 7;
}
void show(void);
unsigned digits(unsigned v) {
    if (v >= 100000000) return 9;
    if (v >= 10000000) return 8;
    if (v >= 1000000) return 7;
    if (v >= 100000) return 6;
    if (v >= 10000) return 5;
    if (v >= 1000) return 4;
    if (v >= 100) return 3;
    return v >= 10 ? 2 : 1;
}
void obscure(unsigned got, unsigned char next) { if (next == (got < 2 ? 0 : 0xff)) show(); }
";
    let sandbox = Sandbox::new();
    let sum = "unsigned both = a & b;\n    return (a | b) * 3 - both - (a ^ b) * 2;";
    let counting = "0;\n    for (int i = 0; i < 8; i++) n += x >> i & 1;";
    let expected = source.replace(sum, "return a + b;").replace(counting, "__builtin_popcount(x);");
    for flags in ["-DNDEBUG", "-UNDEBUG"] {
        sandbox.write("a.c", source);
        let run = sandbox.expect(0, &format!("bitsat fix a.c --target x86-64-v3 --write -- {flags}"));
        assert_eq!(sandbox.read("a.c"), expected, "{flags}");
        assert!(run.err.contains("slow_parity: not patched, as the file uses `__builtin_parity` only with"), "{run:?}");
        assert!(!run.err.contains("likely a bug"), "{run:?}");
    }
}

#[test]
fn a_table_that_is_left_unused_is_mentioned_and_breaks_no_strict_build() {
    if !has_tools(&["clang-22", "llc-22"]) {
        return;
    }
    let source = "\
static const unsigned char ones[16] = { 0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4 };
int of_byte(unsigned char b) { return ones[b & 15] + ones[b >> 4]; }
int of_half(unsigned short h) { return ones[h & 15] + ones[h >> 4 & 15] + ones[h >> 8 & 15] + ones[h >> 12]; }
";
    let sandbox = Sandbox::new();
    let (text, notes) = patched(&sandbox, "a.c", source);
    assert!(text.ends_with("{ return __builtin_popcount(h); }\n"), "{text}");
    assert!(notes.contains("`ones` is now unused, and can go"), "{notes}");

    sandbox.write("a.c", source);
    let notes = sandbox.expect(0, "bitsat fix a.c --target x86-64-v3 --write -- -Wall -Werror").err;
    assert!(notes.contains("not patched, as a patch would leave `ones` unused"), "{notes}");
    sandbox.ok("clang-22 -Wall -Wextra -Werror -c a.c");
}
