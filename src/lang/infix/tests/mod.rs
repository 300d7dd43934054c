//! What pasted code means, case by case and against a C compiler.

mod random_c;

use super::{Language, Settings};
use crate::engine::tactics::{never_true, quick_prover};
use crate::ir::interpret::{self, Outcome};
use crate::ir::{Program, Width};
use crate::lang::expression::Expression;
use crate::lang::{Render, sexp};
use crate::prove::Verdict;

const SETTINGS: Settings = Settings { width: Width::I32, language: None, never_true };

fn read(text: &str) -> Expression {
    Expression::read(text, SETTINGS).unwrap_or_else(|error| panic!("{}", error.render("text", text)))
}

fn run(program: &Program, arguments: &[u128]) -> Outcome {
    assert_eq!(program.inputs.len(), arguments.len(), "the inputs are {:?}", program.inputs);
    let arguments: Vec<_> = arguments.iter().copied().map(Some).collect();
    interpret::run(program, &arguments, |_| 0)
}

fn assert_values(cases: &[(&str, &[u128], u128)]) {
    for &(text, arguments, value) in cases {
        assert_eq!(run(&read(text).snippet.program, arguments), Outcome::Value(value), "{text}");
    }
}

fn verdict(source: &str, target: &str) -> Verdict {
    let mut source = read(source);
    let target = source.beside(target, SETTINGS).expect(target);
    quick_prover().verify(&source.snippet.program, &target)
}

#[test]
fn infix_has_the_meaning_of_c() {
    assert_values(&[
        ("1 + 2 * 3 << 1 | 1", &[], 15),
        ("x - 1 < x", &[0], 0),
        ("(int)x >> 31", &[1 << 31], 0xffff_ffff),
        ("uint8_t x; ~x >> 8", &[0xff], 0xffff_ffff),
        ("int8_t x; x == 0x80", &[0x80], 0),
        ("-1 < 1u", &[], 0),
        ("0b101 + 010 + 0xFFull + 1'000", &[], 1268),
        ("y ? x / y : 7", &[0, 5], 7),
        ("x ^= x >> 4; x += 1; x++; x", &[0x10], 0x13),
        ("x++", &[4], 4),
        ("(t = x, t + 1)", &[4], 5),
        ("a = b = x; a + b", &[4], 8),
        ("int f(int x) { return --x; }", &[4], 3),
        ("x--1 + --(x + 0)", &[4], 9),
        ("int f(unsigned x) { int n = 0; if (x > 9) { int x = 3; n = x; } else n = 1; return n + x; }", &[10], 13),
        ("int f(unsigned x) { if (x) { if (x > 5) return 1; } else return 2; return 3; }", &[4], 3),
        ("int f(int a) { int r; if (a) r = 1; if (!a) r = 2; return r; }", &[0], 2),
        ("int twice(char a) { return 2 * a; } int f(int x) { return twice(x) + twice(1); }", &[0x103], 8),
        ("int f(int x) { if (x) goto out; x = 7; out: return x + 1; }", &[0], 8),
        ("int f(int i1, int i2) { return (i1) - i2; }", &[5, 3], 2),
        ("byte + word + (word) * 2", &[1, 2], 7),
        ("typedef unsigned char small; (small)-x", &[1], 0xff),
        ("uint_fast8_t f(uint_fast16_t x) { return x >> 32; }", &[0x1ff << 32], 0xff),
        ("static_cast<uint8_t>(x) + std::uint16_t(x)", &[0x10203], 0x206),
        ("\u{feff}// größe\r\n\tgröße /* a */ + 1 # more\r\n", &[1], 2),
    ]);
}

#[test]
fn tables_have_scopes_and_sizes() {
    assert_values(&[
        ("static const u8 t[4] = {9, 8, 7}; t[x] + t[3]", &[2], 7),
        ("const uint16_t t[8] = {1, 2}; x % (sizeof(t) / sizeof(t[0])) + sizeof t", &[9], 17),
        ("int f(int x) { const int t[2] = {1, 2}; { const int t[2] = {7, 7}; } return t[x & 1]; }", &[1], 2),
        ("\"\\0\\1\\1\\xff\"[x & 3]", &[3], 0xff),
        ("char c; sizeof(c) + 10 * sizeof(c < 1) + 100 * sizeof(c ? c : c) + sizeof(x++) * x", &[0, 0], 441),
    ]);
}

#[test]
fn constants_and_builtins_are_the_platforms() {
    assert_values(&[
        ("(x & UCHAR_MAX) + SCHAR_MIN + USHRT_MAX", &[0x1ff], 127 + 0xffff),
        ("SIZE_MAX == UINT64_MAX && INT_FAST16_MIN == LONG_MIN && __INT_MAX__ == INT32_MAX", &[], 1),
        ("(UINT64_C(1) << 40) + UINT32_C(3)", &[], (1 << 40) + 3),
        ("sizeof(18446744073709551615) + sizeof(UINT8_MAX)", &[], 12),
        ("x == 'a' ? '\\n' + '\\xff' + 'ab' : 0", &[97], 9 + 0x6162),
        ("__builtin_popcountll(x) + rotr(x, 4) + min((int)x, -1) + sizeof(long) * CHAR_BIT", &[0x30], 68),
        ("int f(int a) { return __builtin_abs(a) > -1; }", &[5], 1),
        ("int f(char a) { return abs(a); }", &[0x80], 128),
        ("u8 x; min(x, 300)", &[200], 200),
        ("__builtin_ffs(x) + __builtin_ffs(x - x)", &[8], 4),
        ("-x**2 + 2**3**2", &[3], 503),
        ("x % 2**32", &[5], 5),
    ]);
}

#[test]
fn the_preprocessor_is_followed() {
    assert_values(&[
        ("int f(int x) {\n#if 0\n return x + 1;\n#else\n return x + 2;\n#endif\n}", &[0], 2),
        ("#define MASK 0xff\n(x & MASK) >> 4", &[0xfff], 15),
        ("#include <stdint.h>\n#define SQUARE(a) a * a\n#define N (2) \\\r\n + 1\nSQUARE(N)", &[], 5),
        ("#define x (x + 1)\n#define SAME(a) a\nSAME(x)", &[1], 2),
        (
            "#define A 2\n#if defined(B) || A < 2\n1\n#elif A == 2\n#ifdef B\n2\n#else\n3\n#endif\n#else\n4\n#endif",
            &[],
            3,
        ),
        ("#if 0\n#if __GNUC__\n#error no\n#endif\n#endif\n# a comment, isn't it\n5", &[], 5),
    ]);
}

#[test]
fn loops_with_a_bound_are_unrolled() {
    assert_values(&[
        ("int n = 0; for (int i = 0; i < 32; i++) n += x >> i & 1; n", &[0xf1], 5),
        ("int f(uint8_t x) { int n = 0; while (x) { x &= x - 1; n++; } return n; }", &[0xff], 8),
        ("int f(unsigned x) { int n = 0; do n++; while (x >>= 1); return n; }", &[1 << 31], 32),
        (
            "int f(u16 x) { for (int i = 0; ; i++) { if (i == 2) continue; if (i > 15 || x >> i & 1) return i; } }",
            &[12],
            3,
        ),
    ]);
}

#[test]
fn decompilers_are_read() {
    assert_values(&[
        ("ulong f(ulong p) { return SUB168(ZEXT816(p) * ZEXT816(6),8); }", &[1 << 63], 3),
        (
            "undefined8 f(undefined4 a, byte b) { return CONCAT44(a, CONCAT31((int3)a, b)); }",
            &[0x0102_0304, 5],
            0x0102_0304_0203_0405,
        ),
        ("SEXT48(x) + CARRY4(x, x) + SBORROW4(x, 1) + SUB41(x, 3)", &[1 << 31], 0xffff_ffff_8000_0082),
        ("ulong x; x._4_2_ = 0xabcd; x._3_4_", &[0x0102_0304_0506_0708], 0x02ab_cd05),
        (
            "__int64 __fastcall f(unsigned __int64 a) { return HIDWORD(a) + BYTE1(a) + SLOBYTE(a) + 1i64; }",
            &[0x5_0000_02ff],
            7,
        ),
        ("char __usercall f@<al>(int a@<ecx>) { int v; LOBYTE(v) = a > 1; return v; }", &[2], 1),
        ("_DWORD x; __ROL4__(x, 4) + __ROR1__(x, 1) + (__PAIR64__(x, 0) >> 60)", &[0x8000_0001], 0x18 + 0x80 + 8),
    ]);
}

#[test]
fn what_decompilers_put_around_a_function_is_read() {
    assert_values(&[
        ("uint __thiscall a::Foo::bar(Foo *this, uint param_1) { return param_1 + 1; }", &[4], 5),
        ("__int64 __fastcall Foo::bar(Foo *__hidden this, void **a2, int a3) { return a3; }", &[4], 4),
        ("uint processEntry entry(void *p, uint a) { return a; }", &[4], 4),
        ("int __spoils<ecx> __regparm3 f(int a) { return a == L'\\x80' || a == L'é' || a == L'\\n'; }", &[0x80], 1),
        (
            "ulong f(ulong p) { undefined1 auVar1 [16]; auVar1._8_8_ = 0; auVar1._0_8_ = p; \
             return SUB168(auVar1 * ZEXT816(6),8); }",
            &[1 << 63],
            3,
        ),
        ("int g(int, char *); [[nodiscard]] int f(int x) { const auto y = x + 1; return y; }", &[4], 5),
    ]);
}

#[test]
fn java_is_read_with_its_class_and_its_library() {
    let class = r#"package a.b;
        import java.util.*;
        public final class Bits extends Object {
            private static final int[] T = new int[] {5, 6};
            @SuppressWarnings("all") @a.Pure
            public static int f(final int word) throws Exception { var bit = word >>> 33; return T[bit & 1]; }
        }"#;
    assert_values(&[
        (class, &[2], 6),
        ("Integer.highestOneBit(x) + Integer.lowestOneBit(x)", &[0x58], 0x48),
        ("Integer.highestOneBit(x)", &[0], 0),
        ("Long.signum(x)", &[1 << 31], 0xffff_ffff),
        ("Integer.divideUnsigned(x, 16) + Integer.remainderUnsigned(x, 16)", &[0xffff_fff1], 0x1000_0000),
    ]);
    assert!(read(class).notes.is_empty());
    assert!(read("static int f(byte b) { return b >> 4; }").notes[0].contains("--language java"));
}

#[test]
fn an_assertion_is_a_precondition() {
    for text in ["int f(int x) { assert(x > 0); return x >> 31; }", "int x; assert x > 0 : \"x is \" + x; x >>> 31"] {
        assert!(read(text).notes[0].contains("precondition"));
        assert!(matches!(verdict(text, "0"), Verdict::Proved(_)), "{text}");
    }
}

#[test]
fn code_that_does_not_count_gets_a_note() {
    assert!(read("x &amp; y").notes[0].contains("not used"));
    assert!(read("int f(int x) { return x; } int g(int x) { return 1; }").notes[0].contains("does not use `f`"));
    assert!(read("int f(int x) { return x; } int g(int x) { return f(x); }").notes.is_empty());
    assert!(read("c && (x = 1); x + 1;").notes.is_empty());
}

#[test]
fn java_is_followed_where_it_is_certain_or_named() {
    assert_values(&[
        ("static int f(int x, int n) { return x >>> n; }", &[1 << 31, 33], 1 << 30),
        ("public long f(long x, byte b) { return (x & 0xffffffff) + b; }", &[1 << 40, 0xff], (1 << 40) - 1),
        ("final int x = Integer.MIN_VALUE; x / y", &[0xffff_ffff], 1 << 31),
        ("Integer.bitCount(x) + Long.numberOfLeadingZeros(x) + (x++ + x++)", &[3], 2 + 62 + 7),
    ]);
    let named = Expression::read("x << 33", Settings { language: Some(Language::Java), ..SETTINGS }).unwrap();
    assert_eq!(run(&named.snippet.program, &[1]), Outcome::Value(2));
    assert!(named.notes.is_empty());
    assert!(read("x >>> n").notes[0].contains("read as Java"));
    assert!(read("uint32_t x; x >>> n").notes[0].contains("read as C"));
    assert!(read("x & 0x7f007f007f").notes[0].contains("--width 64"));
}

#[test]
fn undefined_behaviour_counts_wherever_it_is_evaluated() {
    let wrong = [
        ("y ? x / y : x", "x ? x / y : 0"),
        ("y ? x % y : 0", "if (x == 0) return 0; return x % y;"),
        ("x < 4 ? x : 0", "const u8 t[4] = {0,1,2,3}; x < 100 ? t[x] : 0"),
        ("uint64_t n; x << (n & 31)", "x << (n & 0xffffffff0000001f)"),
        ("x", "x << 0x100000000"),
        ("x", "t = x / y; x"),
        ("x", "t = x << y; x"),
        ("x", "t = __builtin_clz(x); x"),
        ("INT_MIN", "INT_MIN / -1"),
        ("x", "x + (1 << 40)"),
        ("x - 1", "x + 1 / 0"),
        ("x", "const u8 t[1] = {0}; x + t[(u128)y << 64]"),
        ("x", "int f(int x) { int r; if (x) r = x; return r; }"),
        ("x", "int f(int x) { if (x) return x; }"),
    ];
    for (source, target) in wrong {
        assert!(matches!(verdict(source, target), Verdict::Refuted(_)), "{source} to {target}");
    }
    let right = [
        ("c ? x / y : 0", "c ? (y ? x / y : 5) : 0"),
        ("y != 0 && x % y == 0", "if (!y) return false; return x % y == 0;"),
        ("t = x / y; y != 0", "true"),
        ("x", "x + 0 * sizeof(x / y) + (0 && x << 40)"),
    ];
    for (source, target) in right {
        assert!(matches!(verdict(source, target), Verdict::Proved(_)), "{source} to {target}");
    }
}

#[test]
fn a_guarded_operation_stays_harmless_when_it_is_written() {
    let doubling = format!("if (y > 40) {{ x /= y - 9; }} else if (y < 32) {{ x <<= y; {} }} x", "x *= x; ".repeat(12));
    for text in ["y ? x / y * (x / y) : 7", "y < 32 ? (x << y) * (x << y) : 0", &doubling] {
        let expression = read(text);
        let program = &expression.snippet.program;
        for written in [expression.write(program, Width::I32), sexp::write(Some("f"), program, &[], Width::I32)] {
            let mut again = read(text);
            let copy = again.beside(&written, SETTINGS).expect(&written);
            for y in [0, 1, 9, 33, 50] {
                assert_eq!(run(&copy, &[y, 77]), run(program, &[y, 77]), "{written} at {y}");
            }
        }
    }
}

#[test]
fn what_is_not_understood_is_refused() {
    let cases = [
        ("#ifdef __GNUC__\nx\n#endif", "may define `__GNUC__`"),
        ("#include \"a.h\"\n#if FAST\nx\n#endif", "may define `FAST`"),
        ("#if 1\nx", "no `#endif`"),
        ("#define J(a, b) a ## b\nx", "`##`"),
        ("x & RAND_MAX", "not known here"),
        ("RAND_MAX", "not known here"),
        ("x++ + x", "does not say which comes first"),
        ("x ^= y ^= x ^= y", "does not say which comes first"),
        ("(uint)*p", "pointers"),
        ("int p; int f(char *p) { return (long)p; }", "pointers"),
        ("int f(int x) { if (x < 0) throw new Error(); return x; }", "`throw` is not read"),
        ("uint f(uint x) { return x ^ DAT_00104010; }", "declare it before the function"),
        ("(word_t)-x", "expected an integer type"),
        ("x ** y", "constant exponent"),
        ("n = 0; while (x != 1) { x += 2; n++; } n", "not known to end"),
        ("for (;;) {} x", "steps"),
        ("int f(int x) { again: if (--x) goto again; return 0; }", "leads back"),
        ("int f(int x) { return x ? f(x - 1) : 0; }", "calls itself"),
        ("int f(int x) { static int n = 0; return n += x; }", "from one call to the next"),
        ("int g; int f(int x) { g = x; return x; }", "outside the function"),
        ("u8 t[2] = {1, 2}; t[0] = x; t[0]", "table is constant"),
        ("switch (x) { case 0: if (y) { case 1: return 1; } } 0", "directly inside"),
    ];
    for (text, cause) in cases {
        let error = Expression::read(text, Width::I32).err().expect(text);
        assert!(error.message.contains(cause), "{text}: {}", error.message);
    }
}

#[test]
fn size_is_no_obstacle_and_nesting_is_refused() {
    let sum: Vec<String> = (1..=5000).map(|factor| format!("{factor}*(x&~y)")).collect();
    assert_values(&[(&sum.join("+"), &[1, 0], 5000 * 5001 / 2)]);
    let nested = |depth: usize| format!("{}x{}", "x|x^x+x*(".repeat(depth), ")".repeat(depth));
    assert_values(&[(&nested(200), &[0], 0)]);
    assert!(Expression::read(&nested(300), Width::I32).is_err());

    let doubling: String = (0..40).map(|at| format!("#define M{} M{at} + M{at}\n", at + 1)).collect();
    let error = Expression::read(&format!("{doubling}M40"), Width::I32).err().unwrap();
    assert!(error.message.contains("expand to more than"), "{}", error.message);
}
