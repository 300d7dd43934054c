//! From given pairs to general rules.

use crate::Sandbox;

fn general(source: &str, target: &str, options: &str) -> String {
    Sandbox::new().ok(&format!("bitsat generalize -e '{source}' -e '{target}' {options}"))
}

#[test]
fn the_rule_goes_from_source_to_target_even_if_that_is_dearer() {
    let found = general("(x & 1) * y", "-(x & 1) & y", "");
    assert!(found.contains("(mul (and ?x 1) ?y) (and (neg (and ?x 1)) ?y))"), "{found}");
}

#[test]
fn a_constant_near_the_width_becomes_a_symbol() {
    let found = general("(ult (add x -1) 7)", "(ult x 8)", "--assume 'x != 0' --width 8");
    assert!(found.contains("?C") && !found.contains("width 1"), "{found}");
}

#[test]
fn a_divisor_becomes_a_symbol() {
    let found = general("(select (ule 10 x) (urem (sub x 10) 10) x)", "(urem x 10)", "--width 6");
    assert!(found.contains("(urem ?x ?C)"), "{found}");
}

#[test]
fn an_assumed_bound_is_weakened_to_what_the_rule_needs() {
    let found =
        general("(lshr (add x y) 1)", "(add (and x y) (lshr (xor x y) 1))", "--assume 'x < 99' --assume 'y < 50'");
    assert!(found.contains(":if (add-nuw ?x ?y))"), "{found}");
}

#[test]
fn it_says_whether_the_guard_is_necessary() {
    let exact = general("(x & 0xf0) | 0x0c", "(x | 0x0c) & 0xfc", "--width 8");
    assert!(!exact.contains(":if") && !exact.contains("necessary"), "{exact}");
    assert!(general("(select (ult x 2) x (ctpop x))", "(ctpop x)", "--width 8").contains("is also necessary"));
    let lossy = general("(ult (not x) (umax x 8))", "(slt x 0)", "--width 8");
    assert!(lossy.contains("(nonneg ?C)") && lossy.contains("also holds for ?C = -8"), "{lossy}");
}

const PAIRS: &str = "
define i1 @src_bits(i16 %x) {
  %a = and i16 %x, 12
  %b = and i16 %x, 48
  %p = icmp ne i16 %a, 0
  %q = icmp ne i16 %b, 0
  %r = select i1 %p, i1 true, i1 %q
  ret i1 %r
}
define i1 @tgt_bits(i16 %x) {
  %a = and i16 %x, 60
  %r = icmp ne i16 %a, 0
  ret i1 %r
}
define i8 @src_wrong(i8 %x) {
  %r = sdiv i8 %x, 2
  ret i8 %r
}
define i8 @tgt_wrong(i8 %x) {
  %r = ashr i8 %x, 1
  ret i8 %r
}
";

#[test]
fn a_wrong_pair_gives_its_counterexample_and_the_rest_go_on() {
    let sandbox = Sandbox::new();
    sandbox.write("pairs.ll", PAIRS);
    let run = sandbox.expect(1, "bitsat generalize pairs.ll -o rules.json");
    assert!(run.out.contains("refuted src_wrong: the values differ\n  i8 x = "), "{run:?}");
    let rules = sandbox.json("rules.json")["rules"].clone();
    assert_eq!(rules.as_array().unwrap().len(), 1);
    assert_eq!(rules[0]["origins"][0], "pairs.ll:src_bits");
    assert_eq!(rules[0]["rhs"], "(ne (and ?x (or ?C ?D)) 0)");
}

#[test]
fn a_rule_that_keeps_a_short_circuit_select_still_fires() {
    let sandbox = Sandbox::new();
    sandbox.write("r.rules", "(rule r (select (eq (ctlz ?x) 0) true (eq (ctlz ?y) 0)) (slt (or ?x ?y) 0))");
    let optimize = "bitsat optimize --effort rules --rule-stats -e '(select (eq (ctlz a) 0) true (eq (ctlz b) 0))'";
    assert_eq!(sandbox.ok(&format!("{optimize} --rules r.rules")), "(slt (or a b) 0)\n");
}

#[test]
fn an_operation_that_both_sides_end_with_is_left_out() {
    let found = general("(mul (umin (ctlz x) (ctlz y)) z)", "(mul (ctlz (or x y)) z)", "--width 8");
    assert!(found.contains(" (umin (ctlz ?x) (ctlz ?y)) (ctlz (or ?x ?y)))"), "{found}");
}

#[test]
fn a_guard_is_in_its_plainest_words() {
    let found = general("(and (lshr x (cttz x)) 1)", "(i8 1)", "--width 8 --assume '(ult (cttz x) 8)'");
    assert!(found.contains("(nonzero ?x)"), "{found}");
}

#[test]
fn a_comparison_that_a_shift_settles_is_guarded_by_the_range_of_the_shift() {
    let signed = general("(slt -900 (ashr x 7))", "true", "--width 16");
    assert!(signed.contains(":if (slt ?C (ashr int-min ?D)))"), "{signed}");
    let bits = general("(and (shl x 5) 0xfff4)", "(shl x 5)", "--width 16");
    assert!(bits.contains(":if (subset (shl -1 ?C) ?D))"), "{bits}");
}

#[test]
fn the_sign_bit_can_become_a_symbol() {
    let found = general("(ult (lshr x 5) 0x8000)", "true", "--width 16");
    assert!(found.contains(":if (ult (lshr -1 ?C) ?D))"), "{found}");
}

#[test]
fn a_lone_zero_becomes_a_symbol_if_that_takes_few_words() {
    let found = general("(sle x 0)", "(slt x 1)", "--width 16");
    assert!(found.contains("(sle ?x ?C)"), "{found}");
}

#[test]
fn a_guard_says_that_the_new_constant_does_not_wrap() {
    let found = general("(uadd.sat (uadd.sat (uadd.sat x 11) 23) 50)", "(uadd.sat x 84)", "--width 8");
    assert_eq!(found.matches("(add-nuw ").count(), 2, "{found}");
}

#[test]
fn two_plain_conditions_beat_a_count_of_zeros() {
    let found = general("(neg (sdiv x 11))", "(sdiv x -11)", "--width 8");
    assert!(found.contains("(ne ?C int-min)") && !found.contains("cttz"), "{found}");
}

#[test]
fn a_guard_is_not_bent_to_admit_adding_zero() {
    let found = general("(and (add x 48) 7)", "(and x 7)", "--width 8");
    assert!(found.contains("(mask ?D)") && found.contains("(disjoint ?C ?D)"), "{found}");
}

#[test]
fn a_constant_can_be_a_difference_of_logarithms() {
    let found = general("(ne (and (lshr 512 x) 8) 0)", "(eq x 6)", "--width 16");
    assert!(found.contains("(eq ?x (sub (") && !found.contains("div") && !found.contains("0x200"), "{found}");
}

#[test]
fn a_constant_that_moves_to_a_narrower_type_is_truncated() {
    let found = general("(umin (zext i32 (i16 x)) 300)", "(zext i32 (umin (i16 x) 300))", "");
    assert!(found.contains("(umin ?x (trunc ?C))"), "{found}");
}

#[test]
fn a_guard_is_also_right_where_the_narrow_type_has_one_bit() {
    let found = general("(select (ult 20 (i8 x)) (sext i16 x) 21)", "(sext i16 (umax (i8 x) 21))", "");
    assert!(found.contains("(select (ult ?C ?x) (sext ?x) ?D)"), "{found}");
}

#[test]
fn a_flag_stays_if_its_weaker_form_holds_for_one_constant_only() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "pair.ll",
        "define i1 @src(i8 %x) {
           %half = lshr exact i8 %x, 1
           %r = icmp ugt i8 %half, 40
           ret i1 %r
         }
         define i1 @tgt(i8 %x) {
           %r = icmp ugt i8 %x, 80
           ret i1 %r
         }",
    );
    let found = sandbox.ok("bitsat generalize pair.ll");
    assert!(found.contains("(lshr-exact ?x ?D)"), "{found}");
}

#[test]
fn the_narrower_rule_has_no_symbol_that_its_guard_fixes() {
    let found = general("(urem (add (mul (and x 255) 24) 48) 24)", "(i32 0)", "");
    assert!(found.contains("(rule ") && !found.contains("(eq ?C 48)") && !found.contains("(eq ?D 48)"), "{found}");
}

#[test]
fn a_factor_may_follow_from_a_shift() {
    let found = general("(lshr (mul nuw x 17) 4)", "(add x (lshr x 4))", "--width 8");
    assert!(found.contains("(lshr (mul ?x ?C) ?D)") && found.contains("LLVM fold"), "{found}");
}

#[test]
fn it_says_why_constants_stay() {
    let found = general("x / 7 > 11", "x > 83", "");
    assert!(found.contains(" 83 ") && found.contains("the constants stay, since no short"), "{found}");
    assert!(!general("x * 8", "x << 3", "").contains("stay"));
}

#[test]
fn a_pair_of_splat_vectors_gives_the_rule_of_a_lane() {
    let sandbox = Sandbox::new();
    let generalized = |code: i32, factors: &str| {
        let function = |name: &str, body: &str| {
            format!("define <2 x i8> @{name}(<2 x i8> %x) {{\n  %r = {body}\n  ret <2 x i8> %r\n}}\n")
        };
        let source = function("src", &format!("mul <2 x i8> %x, {factors}"));
        sandbox.write("pair.ll", source + &function("tgt", "shl <2 x i8> %x, splat (i8 3)"));
        sandbox.expect(code, "bitsat generalize pair.ll").out
    };
    assert!(generalized(0, "<i8 8, i8 8>").contains("(mul ?x ?C)"));
    assert!(generalized(3, "<i8 8, i8 9>").starts_with("unsupported"));
}

#[test]
fn vectors_of_another_length_are_no_pair() {
    let sandbox = Sandbox::new();
    let function = |name: &str, ty: &str, op: &str| {
        format!("define {ty} @{name}({ty} %x) {{\n  %r = {op} {ty} %x, %x\n  ret {ty} %r\n}}\n")
    };
    for other in ["i8", "<2 x i8>"] {
        sandbox.write("pair.ll", function("src", "<4 x i8>", "sub") + &function("tgt", other, "xor"));
        let run = sandbox.expect(3, "bitsat generalize pair.ll");
        assert!(run.out.starts_with("unsupported") && run.out.contains("different types"), "{run:?}");
    }
}
