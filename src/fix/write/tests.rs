//! A patch that is written wrongly is only lost, since it is not proved. These tests keep that from happening quietly.

use super::Setting;
use crate::fix::site::{IntType, Operand, Shape, Site};
use crate::ir::interpret::{self, Outcome};
use crate::ir::{Program, Width, random};
use crate::project::Language;
use crate::syntax::expression::Expression;

fn int_type(language: Language, bits: u32, is_signed: bool) -> IntType {
    let name = match (language, bits, is_signed) {
        (_, 1, _) => "bool".to_owned(),
        (Language::Rust, _, _) => format!("{}{bits}", if is_signed { 'i' } else { 'u' }),
        _ => format!("{}int{bits}_t", if is_signed { "" } else { "u" }),
    };
    IntType::new(name, bits, is_signed && bits > 1)
}

/// The body of a function over the program's inputs, and the types of those and of its result.
fn body(language: Language, program: &Program, mut is_signed: impl FnMut() -> bool) -> Option<(String, Site)> {
    let mut operands = Vec::new();
    for input in &program.inputs {
        let ty = int_type(language, input.width.bits(), is_signed());
        operands.push(Operand { is_reusable: true, ..Operand::named(&input.name, ty) });
    }
    let result = int_type(language, program.width().bits(), is_signed());
    let site = Site::new(0..0, Shape::Body, operands, result, String::new());
    let types = [8, 16, 32, 64].into_iter().flat_map(|bits| [false, true].map(|sign| int_type(language, bits, sign)));
    let names: Vec<&str> = program.inputs.iter().map(|input| input.name.as_str()).collect();
    let code = Setting { language, site: &site, types: &types.collect::<Vec<_>>(), surroundings: &names.join(" ") }
        .code(program)?;
    Some((code.parts.join(" "), site))
}

#[test]
fn code_reads_as_a_person_would_write_it() {
    let cases = [
        (
            "x ^= x >> 16; x ^= x >> 8; x ^ x >> 4",
            "x ^= x >> 16; x ^= x >> 8; return x ^ (x >> 4);",
            "let x = x ^ (x >> 16); let x = x ^ (x >> 8); x ^ (x >> 4)",
        ),
        ("u64 x; (u32)popcount(x)", "return __builtin_popcountll(x);", "x.count_ones()"),
        ("31 - clz(x | 1)", "return 31 - __builtin_clz(x | 1);", "31 - (x | 1).leading_zeros()"),
        (
            "(snippet f (inputs (b i8)) (add b (mul (lshr b 4) 6)))",
            "return b + (b >> 4) * 6;",
            "b.wrapping_add((b >> 4) * 6)",
        ),
        ("(x + -16843009) & ~x", "return (x - 0x01010101) & ~x;", "x.wrapping_sub(0x0101_0101) & !x"),
        ("(ult 99999 x)", "return x > 99999;", "x > 99999"),
        ("clz(x | 1) ^ 31", "return 31 - __builtin_clz(x | 1);", "31 - (x | 1).leading_zeros()"),
        ("(x & 31) * -9 + 352", "return 352 - (x & 0x1f) * 9;", "352 - (x & 0x1f) * 9"),
        (
            "(snippet f (inputs (b i8)) (ctlz (not b)))",
            "return b != 0xff ? __builtin_clz((uint8_t)~b) - 24 : 8;",
            "(!b).leading_zeros() as u8",
        ),
    ];
    for (text, c, rust) in cases {
        let program = Expression::read(text, Width::I32).unwrap().snippet.program;
        assert_eq!(body(Language::C, &program, || false).unwrap().0, c);
        assert_eq!(body(Language::Rust, &program, || false).unwrap().0, rust);
    }
}

#[test]
fn a_test_for_zero_needs_no_cast() {
    let program = Expression::read("clz(x)", Width::I32).unwrap().snippet.program;
    assert_eq!(body(Language::C, &program, || true).unwrap().0, "return x ? __builtin_clz(x) : 32;");
}

#[test]
fn written_c_reads_back_with_the_same_values() {
    let mut rng = fastrand::Rng::with_seed(5);
    let mut written = 0;
    for size in (1..6).cycle().take(6000) {
        let program = random::program(&mut rng, &[1, 8, 16, 32, 64], size);
        // What a freeze gives is not fixed, and the reader does not know x86's builtins.
        let is_comparable =
            program.dag.nodes().iter().all(|node| node.op.name() != "freeze" && !node.op.is_bit_instruction());
        let Some((text, site)) = body(Language::C, &program, || rng.bool()).filter(|_| is_comparable) else { continue };
        let parameters: Vec<String> =
            site.operands.iter().map(|operand| format!("{} {}", operand.ty.name, operand.text)).collect();
        let function = format!("{} f({}) {{ {text} }}", site.result.name, parameters.join(", "));
        let copy = Expression::read(&function, Width::I32).expect(&function).snippet.program;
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
        written += 1;
    }
    assert!(written > 2000, "only {written} were written");
}
