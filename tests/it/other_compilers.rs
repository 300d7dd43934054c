//! Souper's format, in and out, and Cranelift's rules out.

use crate::Sandbox;

const HARVEST: &str = "\
;; Harvested from `v2`\r
%0:i32 = var\r
%1:i32 = xor %0, -1\r
%2:i32 = add %1, 1\r
infer %2 ; negated\r
\r
%a:i8 = var\r
%b:i8 = var\r
%less:i1 = ult %a, %b\r
%least:i8 = select %less, %a, %b\r
infer %least\r
";

#[test]
fn optimize_answers_each_infer_that_souper_can_say_more_cheaply() {
    let sandbox = Sandbox::new();
    sandbox.write("in.opt", HARVEST);
    sandbox.ok("bitsat optimize in.opt -o out.opt");
    let answered = HARVEST.replace("negated\r\n", "negated\r\n%3:i32 = sub 0:i32, %0\r\nresult %3\r\n");
    assert_eq!(sandbox.read("out.opt"), answered);
    assert!(sandbox.ok("bitsat generalize out.opt").contains("(add (not ?x) "));
}

#[test]
fn verify_heeds_path_conditions_and_demanded_bits() {
    let sandbox = Sandbox::new();
    let halves = "%0:i8 = var\n%1 = sdiv %0, 2\n%2 = ashr %0, 1\n%3 = sle 0, %0\n";
    let low_bit = "%0:i4 = var\n%1 = add %0, 2\ncand %1 %0";
    sandbox.write("right.opt", format!("{halves}pc %3 1:i1\ncand %1 %2\n{low_bit} (demandedBits=0001)\n"));
    sandbox.write("wrong.opt", format!("{halves}cand %1 %2\n{low_bit} (demandedBits=0011)\n"));
    assert_eq!(sandbox.ok("bitsat verify right.opt").matches("proved").count(), 2);
    assert_eq!(sandbox.expect(1, "bitsat verify wrong.opt").out.matches("refuted").count(), 2);
}

const RULES: &str = "
(rule join (or (ne (and ?x ?C) 0) (ne (and ?x ?D) 0)) (ne (and ?x (or ?C ?D)) 0))
(rule shifts (shl (shl ?x ?C) ?D) (shl ?x (uadd.sat ?C ?D)))
(rule swap-shifts (lshr (shl ?x ?n) ?n) (and ?x (lshr -1 ?n)))
(rule oversize (select (ult ?n width) (shl ?x ?n) 0) (shl ?x ?n))
(rule flip (select (not ?c) ?x ?y) (select ?c ?y ?x))
(rule halve (udiv ?x 2) (lshr ?x 1))
(rule no-carry (or ?x ?y) (add ?x ?y) :if (disjoint ?x ?y))
(rule swap (rotl ?x 8) (bswap ?x) :widths (16))
(rule least (select (ult ?x ?y) ?x ?y) (umin ?x ?y))";

#[test]
fn exported_replacements_verify() {
    let sandbox = Sandbox::new();
    sandbox.write("r.rules", RULES);
    let verdicts = sandbox.ok("bitsat export r.rules --format souper -o r.opt; bitsat verify r.opt");
    assert_eq!(verdicts.matches("proved").count(), 9);
}

#[test]
fn isle_names_the_rules_that_are_wrong_or_unsayable_in_cranelift() {
    let sandbox = Sandbox::new();
    sandbox.write("r.rules", RULES);
    let run = sandbox.expect(0, "bitsat export r.rules --format isle");
    let left_out: Vec<&str> =
        run.err.lines().filter_map(|line| line.strip_prefix("left out: ")?.split(':').next()).collect();
    assert_eq!(left_out, ["oversize", "flip", "halve", "no-carry"]);
    assert!(run.out.contains("(rule (simplify (rotl $I16 x (iconst_u $I16 8)))\n      (bswap $I16 x))"), "{run:?}");
    assert!(run.out.contains("(if-let true (u64_lt t1 (ty_bits_u64 ty)))"), "the summed amount is bounded: {run:?}");
}

#[test]
fn isle_works_out_an_arithmetic_shift_of_constants() {
    let sandbox = Sandbox::new();
    sandbox.write("r.rules", "(rule below-range (slt ?C (ashr ?x ?D)) true :if (slt ?C (ashr int-min ?D)))");
    let text = sandbox.ok("bitsat export r.rules --format isle");
    assert!(text.contains("(u64_checked_shr (ty_smin ty)") && !text.contains("Left out"), "{text}");
}
