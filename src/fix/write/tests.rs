//! A patch that is written wrongly is only lost, since it is not proved. These tests keep that from happening quietly.

use super::{Access, Accesses, Setting, Style};
use crate::fix::project::Language;
use crate::fix::site::{Compound, Field, IntType, Operand, Pointer, Returned, Shape, Site};
use crate::ir::interpret::{self, Outcome};
use crate::ir::{Program, Width, random};
use crate::lang::expression::Expression;

fn int_type(language: Language, bits: u32, is_signed: bool) -> IntType {
    let name = match (language, bits, is_signed) {
        (_, 1, _) => "bool".to_owned(),
        (Language::Rust, _, _) => format!("{}{bits}", if is_signed { 'i' } else { 'u' }),
        _ => format!("{}int{bits}_t", if is_signed { "" } else { "u" }),
    };
    IntType::new(name, bits, is_signed && bits > 1)
}

fn site(shape: Shape, operands: &[(&str, IntType)], result: IntType) -> Site {
    let operand = |(name, ty): &(&str, IntType)| Operand { is_reusable: true, ..Operand::named(name, ty.clone()) };
    Site::new(shape, operands.iter().map(operand).collect(), result, String::new())
}

/// A function over a program's inputs.
fn function(language: Language, program: &Program, mut is_signed: impl FnMut() -> bool) -> Site {
    let mut ty = |width: Width| int_type(language, width.bits(), is_signed());
    let operands: Vec<_> = program.inputs.iter().map(|input| (input.name.as_str(), ty(input.width))).collect();
    site(Shape::Body, &operands, ty(program.width()))
}

fn usual_types(language: Language) -> Vec<IntType> {
    [8, 16, 32, 64].into_iter().flat_map(|bits| [false, true].map(|sign| int_type(language, bits, sign))).collect()
}

fn read(text: &str) -> Program {
    Expression::read(text, Width::I32).expect(text).snippet.program
}

fn written(language: Language, style: Style, site: &Site, program: &Program) -> Option<String> {
    let setting = Setting { language, site, types: &usual_types(language), surroundings: "", style, fault: None };
    Some(setting.code(program)?.parts.join(" "))
}

/// With unsigned types throughout.
fn body(language: Language, style: Style, text: &str) -> Option<String> {
    let program = read(text);
    written(language, style, &function(language, &program, || false), &program)
}

#[track_caller]
fn assert_bodies(language: Language, style: Style, cases: &[(&str, &str)]) {
    let found: Vec<_> = cases.iter().map(|(text, _)| body(language, style, text).unwrap_or_default()).collect();
    assert_eq!(found, cases.iter().map(|&(_, code)| code).collect::<Vec<_>>());
}

#[test]
fn code_reads_as_a_person_would_write_it() {
    let cases = [
        (
            "x ^= x >> 16; x ^= x >> 8; x ^ x >> 4",
            "x ^= x >> 16; x ^= x >> 8; return x ^ (x >> 4);",
            "let x = x ^ (x >> 16); let x = x ^ (x >> 8); x ^ (x >> 4)",
        ),
        ("u64 x; (u32)popcount(x)", "return (uint32_t)__builtin_popcountll(x);", "x.count_ones()"),
        ("31 - clz(x | 1)", "return (uint32_t)(31 - __builtin_clz(x | 1));", "31 - (x | 1).leading_zeros()"),
        (
            "(snippet f (inputs (b i8)) (add b (mul (lshr b 4) 6)))",
            "return (uint8_t)(b + (b >> 4) * 6);",
            "b.wrapping_add((b >> 4) * 6)",
        ),
        ("(x + -16843009) & ~x", "return (x - 0x01010101) & ~x;", "x.wrapping_sub(0x0101_0101) & !x"),
        ("(ult 99999 x)", "return x > 99999;", "x > 99999"),
        ("clz(x | 1) ^ 31", "return (uint32_t)(31 - __builtin_clz(x | 1));", "31 - (x | 1).leading_zeros()"),
        ("(x & 31) * -9 + 352", "return 352 - (x & 0x1f) * 9;", "352 - (x & 0x1f) * 9"),
        (
            "(snippet f (inputs (b i8)) (ctlz (not b)))",
            "return (uint8_t)(b != 0xff ? __builtin_clz((uint8_t)~b) - 24 : 8);",
            "(!b).leading_zeros() as u8",
        ),
    ];
    for (text, c, rust) in cases {
        assert_bodies(Language::C, Style::default(), &[(text, c)]);
        assert_bodies(Language::Rust, Style::default(), &[(text, rust)]);
    }
}

#[test]
fn a_test_for_zero_needs_no_cast() {
    let program = read("clz(x)");
    let site = function(Language::C, &program, || true);
    let code = written(Language::C, Style::default(), &site, &program).unwrap();
    assert_eq!(code, "return x ? __builtin_clz((uint32_t)x) : 32;");
}

#[test]
fn a_small_int_changes_promotions_suffixes_and_builtins() {
    let cases = [
        ("popcount(x)", "return (uint32_t)__builtin_popcountl(x);"),
        ("x & 0x12345", "return x & 0x12345l;"),
        ("(snippet f (inputs (h i16)) (ctlz (or h 1)))", "return (uint16_t)__builtin_clz(h | 1);"),
        ("(snippet f (inputs (a i8) (b i8)) (mul a b))", "return (uint8_t)((uint16_t)a * b);"),
    ];
    assert_bodies(Language::C, Style { int_bits: 16, long_bits: 32, ..Style::default() }, &cases);
}

#[test]
fn a_long_has_its_own_builtins_and_is_cast_to_only_for_a_result() {
    let long = IntType::new("unsigned long", 64, false);
    let code = |text: &str| {
        let operands = [("x", long.clone()), ("y", int_type(Language::C, 32, false))];
        let program = read(&format!("uint64_t f(uint64_t x, uint32_t y) {{ return {text}; }}"));
        written(Language::C, Style::default(), &site(Shape::Body, &operands, long.clone()), &program).unwrap()
    };
    assert_eq!(code("__builtin_popcountll(x)"), "return (unsigned long)__builtin_popcountl(x);");
    assert_eq!(code("__builtin_popcount(x)"), "return (unsigned long)__builtin_popcount((uint32_t)x);");
    assert_eq!(code("__builtin_clzll(x | 1)"), "return (unsigned long)__builtin_clzll(x | 1);");
    assert_eq!(code("(uint64_t)y << 40"), "return (uint64_t)y << 40;");
}

#[test]
fn branch_free_code_uses_masks_and_sentinels() {
    let style = Style { is_branch_free: true, ..Style::default() };
    let c = [
        ("(umin a b)", "return b ^ ((a ^ b) & (uint32_t)-(a < b));"),
        ("clz(x)", "return (uint32_t)(__builtin_clz(x | 1) + (x == 0));"),
        ("ctz(x)", "return (uint32_t)(__builtin_ctz(x | 0x80000000u) + (x == 0));"),
        ("(snippet f (inputs (b i8)) (cttz b))", "return (uint8_t)__builtin_ctz(b | 0x100);"),
        ("(and (ult a b) (ult b 9))", "return (a < b) & (b < 9);"),
        ("(select (ult n 32) (shl x n) 0)", "return (x << (n & 0x1f)) & (uint32_t)-(n < 32);"),
    ];
    assert_bodies(Language::C, style, &c);
    let rust = [("(umin a b)", "b ^ ((a ^ b) & -i32::from(a < b) as u32)"), ("clz(x)", "x.leading_zeros()")];
    assert_bodies(Language::Rust, style, &rust);
}

#[test]
fn one_expression_repeats_values_until_it_is_too_long() {
    let style = Style { is_one_expression: true, ..Style::default() };
    assert_bodies(
        Language::Cpp,
        style,
        &[("x ^= x >> 8; x & x >> 4", "return (x ^ (x >> 8)) & ((x ^ (x >> 8)) >> 4);")],
    );
    assert_eq!(body(Language::Cpp, style, &format!("{} x", "x ^= x >> 3; x += x << 2; ".repeat(4))), None);
}

#[test]
fn c89_declares_first() {
    let case =
        ("x ^= x >> 8; t = x * 3; (t ^ t >> 4) + x", "uint32_t t; x ^= x >> 8; t = x * 3; return (t ^ (t >> 4)) + x;");
    assert_bodies(Language::C, Style { is_c89: true, ..Style::default() }, &[case]);
}

#[test]
fn records_follow_the_language() {
    let mut program = read("(ult (add a b) a)");
    program.roots.insert(0, program.dag[program.root()].operands[0]);
    let code = |language, style| {
        let ty = int_type(language, 32, false);
        let site = site(Shape::CompoundBody, &[("a", ty.clone()), ("b", ty.clone())], ty.clone());
        let fields = ["low", "high"].map(|name| Field { name: name.to_owned(), ty: ty.clone() }).into();
        let compound = Compound { pointers: Vec::new(), returned: Returned::Record { ty: "wide".to_owned(), fields } };
        let setting =
            Setting { language, site: &site, types: &usual_types(language), surroundings: "", style, fault: None };
        let accesses = Accesses { loads: Vec::new(), stores: Vec::new() };
        setting.compound_code(&compound, program.clone(), accesses).unwrap().parts.join(" ")
    };
    assert_eq!(code(Language::C, Style::default()), "uint32_t t = a + b; return (wide){ t, t < a };");
    assert_eq!(code(Language::Cpp, Style::default()), "uint32_t t = a + b; return {t, (uint32_t)(t < a)};");
    assert_eq!(
        code(Language::C, Style { is_c89: true, ..Style::default() }),
        "uint32_t t = a + b; wide result; result.low = t; result.high = t < a; return result;"
    );
}

#[test]
fn a_long_load_takes_a_part_for_each_line() {
    let element = int_type(Language::C, 8, false);
    let pointer = Pointer { name: "p".to_owned(), element };
    let compound = Compound { pointers: vec![pointer.clone()], returned: Returned::Integer };
    let mut site = site(Shape::CompoundBody, &[], int_type(Language::C, 64, false));
    site.old_code = "\n".to_owned();
    let types = &usual_types(Language::C);
    let setting =
        Setting { language: Language::C, site: &site, types, surroundings: "", style: Style::default(), fault: None };
    let loads = vec![Access { pointer: &pointer, first: 0, width: Width::I64, is_big_endian: false }];
    let code = setting.compound_code(&compound, read("u64 x; x"), Accesses { loads, stores: Vec::new() });
    let lines = [
        "return (uint64_t)p[0] | ((uint64_t)p[1] << 8) | ((uint64_t)p[2] << 16) | ((uint64_t)p[3] << 24)",
        "     | ((uint64_t)p[4] << 32) | ((uint64_t)p[5] << 40) | ((uint64_t)p[6] << 48) | ((uint64_t)p[7] << 56);",
    ];
    assert_eq!(code.unwrap().parts, lines);
}

#[test]
fn a_const_fn_calls_no_trait() {
    let style = Style { is_const: true, ..Style::default() };
    let cases = [("(umin a b)", "if a < b { a } else { b }"), ("(u32)(a < b)", "(a < b) as u32")];
    assert_bodies(Language::Rust, style, &cases);
    let before_if = [("(umin a b)", "b ^ ((a ^ b) & -((a < b) as i32) as u32)")];
    assert_bodies(Language::Rust, Style { rust_version: 45, ..style }, &before_if);
    assert_eq!(body(Language::Rust, Style { rust_version: 31, ..style }, "popcount(x)"), None);
}

#[test]
fn an_old_rust_gets_no_new_method() {
    let version = |rust_version| Style { rust_version, ..Style::default() };
    assert_bodies(Language::Rust, version(51), &[("(abs x)", "(x as i32).unsigned_abs()")]);
    assert_bodies(Language::Rust, version(50), &[("(abs x)", "if (x as i32) < 0 { x.wrapping_neg() } else { x }")]);
}

#[test]
fn arrays_of_bytes_take_over_a_swap() {
    let code = |text, shape| {
        let program = read(text);
        let mut site = function(Language::Rust, &program, || false);
        site.shape = shape;
        site.operands[0].reading = crate::fix::site::Reading::Bytes;
        written(Language::Rust, Style::default(), &site, &program).unwrap()
    };
    assert_eq!(code("(xor (bswap w) 1)", Shape::Body), "u32::from_be_bytes(w) ^ 1");
    assert_eq!(code("(bswap (xor w 1))", Shape::BytesBody), "(u32::from_le_bytes(w) ^ 1).to_be_bytes()");
}

#[test]
fn an_unconverted_expression_keeps_its_very_type() {
    let (int, long) = (IntType::new("int", 32, true), IntType::new("unsigned long", 64, false));
    let (byte, plain) = (int_type(Language::C, 8, false), IntType::new("char", 8, true));
    let least = "(snippet f (inputs (x i8)) (zext i32 (select (ult x 9) x x)))";
    let cases = [
        (Language::C, "(u32)(x == 1)", &int, &int, Some("x == 1")),
        (Language::Cpp, "(u32)(x == 1)", &int, &int, Some("(int)(x == 1)")),
        (Language::Cpp, "(eq x 1)", &int, &int_type(Language::Cpp, 1, false), Some("x == 1")),
        (Language::Cpp, least, &byte, &int, Some("(int)(x < 9 ? x : x)")),
        (Language::Cpp, "(select (eq x 48) 97 98)", &int, &int, Some("x == '0' ? 97 : 98")),
        (Language::Cpp, "u64 x; x & 7", &long, &long, Some("x & 7")),
        (Language::C, "u64 x; x & 0xff00000000", &long, &long, Some("(unsigned long)(x & 0xff00000000ull)")),
        (Language::C, "(snippet f (inputs (x i8)) (xor x 1))", &plain, &plain, None),
    ];
    for (language, text, operand, result, expected) in cases {
        let shape = Shape::Expression { is_converted: false, is_operand: false };
        let mut site = site(shape, &[("x", operand.clone())], result.clone());
        site.old_code = "'0' 'a' 'b'".to_owned();
        assert_eq!(written(language, Style::default(), &site, &read(text)).as_deref(), expected, "{text}");
    }
}

#[test]
fn written_c_reads_back_with_the_same_values() {
    check_written_c(Style::default());
}

#[test]
fn branch_free_c_reads_back_with_the_same_values() {
    check_written_c(Style { is_branch_free: true, ..Style::default() });
}

fn has_branch(code: &str) -> bool {
    ["?", "&&", "||", "if ", ".min(", ".max("].iter().any(|token| code.contains(token))
}

fn check_written_c(style: Style) {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut count = 0;
    for size in (1..6).cycle().take(6000) {
        let program = random::program(&mut rng, &[1, 8, 16, 32, 64], size);
        // What a freeze gives is not fixed, and the reader does not know x86's builtins.
        let is_comparable =
            program.dag.nodes().iter().all(|node| node.op.name() != "freeze" && !node.op.is_bit_instruction());
        let site = function(Language::C, &program, || rng.bool());
        let text = written(Language::C, style, &site, &program);
        if style.is_branch_free {
            let rust = written(Language::Rust, style, &function(Language::Rust, &program, || rng.bool()), &program);
            assert!(!text.iter().chain(&rust).any(|code| has_branch(code)), "{text:?} {rust:?}");
        }
        let Some(text) = text.filter(|_| is_comparable) else { continue };
        let parameters: Vec<String> =
            site.operands.iter().map(|operand| format!("{} {}", operand.ty.name, operand.text)).collect();
        let function = format!("{} f({}) {{ {text} }}", site.result.name, parameters.join(", "));
        let copy = read(&function);
        for _ in 0..12 {
            let arguments: Vec<_> =
                program.inputs.iter().map(|input| Some(random::value(&mut rng, input.width))).collect();
            let expected = interpret::run(&program, &arguments, |_| 0);
            let found = interpret::run(&copy, &arguments, |_| 0);
            let are_values = matches!([expected, found], [Outcome::Value(_), Outcome::Value(_)]);
            assert!(
                !are_values || expected == found,
                "{expected:x?} and {found:x?} on {arguments:x?}: {function}\n{program:?}"
            );
        }
        count += 1;
    }
    assert!(count > 2000, "only {count} were written");
}
