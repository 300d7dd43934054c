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
