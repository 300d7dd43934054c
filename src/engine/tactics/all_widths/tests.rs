use super::*;
use crate::engine::rules::{built_in, read};
use crate::engine::tactics::{prove_rule, quick_prover};
use crate::ir::Width;
use crate::prove::Budget;

type Method = fn(&Terms) -> bool;

fn rule(body: &str) -> Option<Rule> {
    read(&format!("(rule r {body})")).ok()?.pop()
}

fn proves(method: Method, body: &str) -> bool {
    method(&Terms::new(&rule(body).unwrap()))
}

/// Words that a mutation swaps for one another.
const ALIKE: [&[&str]; 12] = [
    &["add", "sub", "mul", "and", "or", "xor"],
    &["shl", "lshr", "ashr"],
    &["eq", "ne", "ult", "ule", "slt", "sle", "uadd.overflow", "sadd.overflow", "usub.overflow", "ssub.overflow"],
    &["umin", "umax", "smin", "smax", "uadd.sat", "usub.sat", "sadd.sat", "ssub.sat"],
    &["udiv", "urem", "sdiv", "srem"],
    &["zext", "sext"],
    &["fshl", "fshr"],
    &["ucmp", "scmp"],
    &["not", "neg", "abs", "bitreverse", "low-mask"],
    &["disjoint", "subset", "add-nuw", "add-nsw", "sub-nuw", "sub-nsw"],
    &["0", "1", "-1", "2", "-3", "int-min", "int-max", "width"],
    &["?x", "?y", "?n", "?C", "?D"],
];

/// A built-in rule with one word changed, in one place or everywhere.
fn mutant(rng: &mut fastrand::Rng) -> Option<Rule> {
    let text = rng.choice(built_in())?.rule().to_string().replace('(', "( ").replace(')', " )");
    let mut words: Vec<&str> = text.split(' ').collect();
    let at = rng.usize(3..words.len());
    let old = words[at];
    let new = *rng.choice(*ALIKE.iter().find(|alike| alike.contains(&old))?)?;
    let is_everywhere = rng.bool();
    for (place, word) in words.iter_mut().enumerate() {
        if place == at || (is_everywhere && *word == old) {
            *word = new;
        }
    }
    read(&words.join(" ")).ok()?.pop().filter(|rule| new != old && rule.open_widths() > 0)
}

/// Whatever a method proves, bit-blasting must not refute. The mutants must be of both kinds, for that to say much.
fn check_on_mutants(method: Method, count: usize) {
    let mut rng = fastrand::Rng::with_seed(1);
    let mutants: Vec<Rule> = std::iter::repeat_with(|| mutant(&mut rng)).flatten().take(count).collect();
    let mut proved = 0;
    for mut mutant in mutants.into_iter().filter(|mutant| method(&Terms::new(mutant))) {
        mutant.widths = Some([1, 2, 3, 4, 6].map(Width::of).into());
        assert!(prove_rule(&mut quick_prover(), &mutant, Budget::Quick).refuted.is_none(), "{mutant}");
        proved += 1;
    }
    assert!(proved > count / 50 && proved < count / 2, "{proved} of {count}");
}

#[test]
fn ring_normal_forms_prove_no_wrong_mutant() {
    check_on_mutants(ring::proves, 3000);
}

#[test]
fn automata_prove_no_wrong_mutant() {
    check_on_mutants(streams::proves, 2000);
}

#[test]
fn a_symbolic_index_proves_no_wrong_mutant() {
    check_on_mutants(index::proves, 300);
}

#[test]
fn each_method_proves_its_own_kind() {
    let nonlinear = "(add (mul (and ?x ?y) (or ?x ?y)) (mul (and ?x (not ?y)) (and (not ?x) ?y))) (mul ?x ?y)";
    assert!(proves(ring::proves, nonlinear));
    assert!(proves(streams::proves, "(add (and ?x 1) (lshr ?x 1)) (sub ?x (lshr ?x 1))"));
    assert!(proves(streams::proves, "(sadd.sat ?x ?y) (add ?x ?y) :if (add-nsw ?x ?y)"));
    assert!(proves(streams::proves, "(and ?x (add ?x -1)) 0 :if (pow2 ?x)"));
    assert!(proves(index::proves, "(lshr (shl ?x ?n) ?n) (and ?x (lshr -1 ?n))"));
    assert!(proves(index::proves, "(lshr (shl ?x ?n) ?n) ?x :if (shl-nuw ?x ?n)"));
}

#[test]
fn a_rule_that_fails_only_at_some_widths_is_not_proved() {
    let holds = |body: &str| holds_at_all_widths(&rule(body).unwrap());
    assert!(!holds("(and ?x 0xffffffffff) ?x"), "it fails from 41 bits up");
    assert!(!holds("(slt ?x 1) (sle ?x 0)"), "on one bit, 1 is negative");
    assert!(holds("(slt ?x 1) (sle ?x 0) :if (ne (as ?x int-min) 1)"));
}

#[test]
fn most_built_in_rules_hold_at_all_widths() {
    let proved = built_in().iter().filter(|known| holds_at_all_widths(known.rule())).count();
    assert!(proved * 100 >= built_in().len() * 75, "{proved} of {}", built_in().len());
}
