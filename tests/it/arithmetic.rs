//! Arithmetic that stalls bit-level methods: quotients of variables, and nonlinear mixed boolean-arithmetic.

use crate::Sandbox;
use crate::testing::has_tools;

/// What `optimize` makes of a 64-bit expression, with Z3 confirming it.
fn simplified(expression: &str) -> String {
    Sandbox::new().ok(&format!("bitsat optimize --effort quick --prover z3 --width 64 -e '{expression}'")).trim().into()
}

fn cost(expression: &str) -> u32 {
    let command = format!("bitsat optimize --effort quick --prover z3 --width 64 -e '{expression}'");
    let summary = Sandbox::new().expect(0, &command).err;
    let after = summary.split("-> ").nth(1).expect("the expression gets cheaper");
    after.split(|letter: char| !letter.is_ascii_digit()).next().unwrap().parse().unwrap()
}

#[test]
fn a_product_in_disguise_is_found() {
    assert_eq!(simplified("(x & y) * (x | y) + (x & ~y) * (~x & y)"), "x * y");
}

#[test]
fn nested_disguises_come_off_from_the_leaves_up() {
    let sum = "((a ^ b) + 2 * (a & b))";
    let product = format!("(({sum} & c) * ({sum} | c) + ({sum} & ~c) * (~{sum} & c))");
    // `((a + b) * c) ^ d`
    assert_eq!(cost(&format!("{product} - d - 2 * ({product} | ~d) - 2")), 3);
}

#[test]
fn a_sum_of_products_is_factored() {
    // `(x | y) * (x ^ y)`, multiplied out over minterms.
    let expanded = "(x&y)*(x&~y) + (x&y)*(~x&y) + (x&~y)*(x&~y) + 2*(x&~y)*(~x&y) + (~x&y)*(~x&y)";
    assert_eq!(cost(expanded), 3);
}

fn assert_proved(source: &str, target: &str) {
    let verdict = Sandbox::new().ok(&format!("bitsat verify -e '{source}' -e '{target}'"));
    assert!(verdict.starts_with("proved"), "{verdict}");
}

#[test]
fn a_remainder_that_was_lifted_to_a_wider_type_is_proved() {
    let quotient = "(sdiv (ashr (shl (zext i64 n) 32) 32) (sext i64 d))";
    assert_proved("(srem n d)", &format!("(trunc i32 (sub (zext i64 n) (mul {quotient} (zext i64 d))))"));
}

#[test]
fn a_remainder_by_the_bits_of_a_fraction_is_proved_and_not_with_too_few() {
    let by_fraction = |bits: u32| {
        let mask = (1u64 << bits) - 1;
        let inverse = format!("(add (udiv {mask} (zext i64 d)) 1)");
        format!("(trunc i16 (lshr (mul (and (mul {inverse} (zext i64 n)) {mask}) (zext i64 d)) {bits}))")
    };
    let verify = |bits: u32| format!("bitsat verify --width 16 -e '(urem n d)' -e '{}'", by_fraction(bits));
    assert!(Sandbox::new().ok(&verify(32)).starts_with("proved"));
    assert!(Sandbox::new().expect(1, &verify(24)).out.starts_with("refuted"));
}

#[test]
fn repeated_squaring_is_not_multiplied_out() {
    // The polynomial would have a degree of 2^40.
    assert_eq!(cost("for (int i = 0; i < 40; i++) x *= x; (x | y) - (x & y) + (z - z)"), 41);
}

#[test]
fn a_logarithm_by_de_bruijns_table_is_confirmed_without_the_clock() {
    let sandbox = Sandbox::new();
    let table = "0,9,1,10,13,21,2,29,11,14,16,18,22,25,3,30,8,12,20,28,15,17,24,7,19,27,23,6,26,5,4,31";
    let smear = "for (int i = 1; i < 32; i *= 2) v |= v >> i;";
    let function = format!("const u8 t[32] = {{{table}}}; u32 f(u32 v) {{ {smear} return t[v * 0x07c4acddu >> 27]; }}");
    let result = sandbox.ok(&format!("bitsat optimize -e '{function}' --report r.json"));
    assert!(result.contains("ctlz"), "{result}");
    assert_ne!(sandbox.results("r.json")[0]["timed_out"], true);
}

#[test]
fn a_small_win_among_many_quotients_is_confirmed_within_its_budget() {
    if !has_tools(&["clang-22"]) {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.write(
        "calendar.c",
        "int day_number(int year, int month, int day) {
             year -= month < 3;
             int cycle = (year < 0 ? year - 399 : year) / 400;
             unsigned rest = year - 400 * cycle;
             unsigned since_march = (153 * (month > 2 ? month - 3 : month + 9) + 2) / 5 + day;
             return 146097 * cycle + (int)(365 * rest + rest / 4 - rest / 100 + since_march);
         }",
    );
    sandbox.ok("bitsat optimize calendar.c --target generic --report r.json");
    assert_eq!(sandbox.results("r.json")[0]["wins"][0]["confirmed_by"], "z3");
}
