//! The graph on its own, with a few rules of each test's choosing.

use super::{Graph, Limits, RuleUse, StopReason};
use crate::engine::cost::Target;
use crate::engine::rules::{self, RuleSet};
use crate::ir::{Dag, Id, IdSet, Op, Width};
use crate::lang::sexp;

const AMPLE: Limits = Limits { rounds: 10, nodes: 1000 };

/// Terms over the `i8` inputs `x`, `y` and `z`, and a graph of them.
struct Bench {
    dag: Dag,
    graph: Graph,
}

impl Bench {
    fn new() -> Bench {
        let dag = Dag::default();
        Bench { graph: Graph::new(&dag, Op::ALL.iter().copied().collect(), true), dag }
    }

    fn term(&mut self, text: &str) -> Id {
        let snippet = format!("(snippet f (inputs (x i8) (y i8) (z i8)) {text})");
        let program = sexp::read_one(&snippet, Width::I32, &|_| None).unwrap().program;
        program.dag.copy(&program.roots, &mut self.dag, |dag, _, node| dag.fold(node))[&program.root()]
    }

    fn assume(&mut self, condition: &str) {
        let condition = self.term(condition);
        self.graph.assume(&mut self.dag, condition);
    }

    fn equate(&mut self, old: &str, new: &str) {
        let sides = [self.term(old), self.term(new)];
        self.graph.equate(&self.dag, sides, "given", String::new);
    }

    fn saturate(&mut self, root: &str, rules: &str, limits: Limits) -> StopReason {
        let root = self.term(root);
        self.graph.saturate(&self.dag, root, &rule_set(rules), limits, &mut [])
    }

    fn are_equal(&mut self, a: &str, b: &str) -> bool {
        let [a, b] = [self.term(a), self.term(b)];
        self.graph.are_equal(&self.dag, a, b)
    }

    fn known_zeros(&mut self, term: &str) -> u128 {
        let term = self.term(term);
        self.graph.facts(&self.dag, term).known.zeros.value
    }

    fn extract(&mut self, term: &str, free: &[&str]) -> Id {
        let term = self.term(term);
        let free: IdSet = free.iter().map(|text| self.term(text)).collect();
        self.graph.extract(&mut self.dag, term, Target::generic(), &free)
    }
}

fn rule_set(text: &str) -> RuleSet {
    RuleSet::alone(rules::read(text).unwrap())
}

const DISJOINT_ADD: &str = "(rule disjoint-add (add ?x ?y) (or ?x ?y) :if (eq (and ?x ?y) 0))";
/// Each application makes a term that it matches again.
const ENDLESS: &str = "(rule endless (add ?x ?y) (add (xor ?x ?y) (shl (and ?x ?y) 1)))";

#[test]
fn a_rule_fires_where_its_guard_is_known_to_hold() {
    let mut bench = Bench::new();
    bench.saturate("(add (shl x 4) (lshr y 4))", DISJOINT_ADD, AMPLE);
    assert!(bench.are_equal("(add (shl x 4) (lshr y 4))", "(or (shl x 4) (lshr y 4))"));
}

#[test]
fn a_rule_does_not_fire_where_its_guard_may_fail() {
    let mut bench = Bench::new();
    bench.saturate("(add (shl x 4) (lshr y 3))", DISJOINT_ADD, AMPLE);
    assert!(!bench.are_equal("(add (shl x 4) (lshr y 3))", "(or (shl x 4) (lshr y 3))"));
}

#[test]
fn an_assumption_can_make_a_guard_hold() {
    let mut bench = Bench::new();
    bench.assume("(ult y 16)");
    bench.saturate("(add (shl x 4) y)", DISJOINT_ADD, AMPLE);
    assert!(bench.are_equal("(add (shl x 4) y)", "(or (shl x 4) y)"));
}

#[test]
fn a_rule_adds_no_operator_that_is_not_allowed() {
    let mut bench = Bench::new();
    bench.graph.allowed = Op::ALL.iter().copied().filter(|&op| op != Op::Or).collect();
    bench.saturate("(add (shl x 4) (lshr y 4))", DISJOINT_ADD, AMPLE);
    assert!(!bench.are_equal("(add (shl x 4) (lshr y 4))", "(or (shl x 4) (lshr y 4))"));
}

#[test]
fn a_merge_adds_known_bits_to_the_class_and_to_its_users() {
    let mut bench = Bench::new();
    let user = "(and (shl x 2) 0xc3)";
    assert_eq!(bench.known_zeros("(shl x 2)"), 0x03);
    assert_eq!(bench.known_zeros(user), 0x3f);
    bench.equate("(shl x 2)", "(lshr y 2)");
    bench.saturate(user, DISJOINT_ADD, AMPLE);
    assert_eq!(bench.known_zeros("(shl x 2)"), 0xc3);
    assert!(bench.are_equal(user, "(sub x x)"));
}

#[test]
fn operands_that_become_equal_in_either_order_join_their_users() {
    let mut bench = Bench::new();
    assert!(!bench.are_equal("(mul x y)", "(mul y z)"));
    bench.equate("x", "z");
    bench.saturate("(mul x y)", DISJOINT_ADD, AMPLE);
    assert!(bench.are_equal("(mul x y)", "(mul y z)"));
}

#[test]
fn extraction_counts_a_shared_operand_once() {
    // As a tree the first has seven operations, and as a DAG three. The second has four either way.
    let shared = "(mul (mul (add x y) (add x y)) (mul (add x y) (add x y)))";
    let chain = "(xor (sub (mul (sub x y) z) y) x)";
    let mut bench = Bench::new();
    bench.equate(chain, shared);
    bench.saturate(chain, DISJOINT_ADD, AMPLE);
    assert_eq!(bench.extract(chain, &[]), bench.term(shared));
}

#[test]
fn extraction_takes_a_dearer_operand_to_share_it_with_a_sibling() {
    let cheap_alone = "(sub (ctpop x) z)";
    let shares = "(xor (add (mul x y) z) y)";
    let root = |left: &str| format!("(sub {left} (add (mul x y) z))");
    let mut bench = Bench::new();
    bench.equate(cheap_alone, shares);
    bench.saturate(&root(cheap_alone), DISJOINT_ADD, AMPLE);
    assert_eq!(bench.extract(cheap_alone, &[]), bench.term(cheap_alone));
    assert_eq!(bench.extract(&root(cheap_alone), &[]), bench.term(&root(shares)));
}

#[test]
fn extraction_pays_nothing_for_a_free_value() {
    let mut bench = Bench::new();
    bench.equate("(add x y)", "(udiv (mul x z) y)");
    bench.saturate("(add x y)", DISJOINT_ADD, AMPLE);
    assert_eq!(bench.extract("(add x y)", &["(udiv (mul x z) y)"]), bench.term("(udiv (mul x z) y)"));
}

#[test]
fn each_way_to_stop_is_reported() {
    assert_eq!(Bench::new().saturate("(add (shl x 4) (lshr y 4))", DISJOINT_ADD, AMPLE), StopReason::Saturated);
    assert_eq!(Bench::new().saturate("(add x y)", ENDLESS, Limits { rounds: 2, ..AMPLE }), StopReason::RoundLimit);
    assert_eq!(Bench::new().saturate("(add x y)", ENDLESS, Limits { nodes: 6, ..AMPLE }), StopReason::NodeLimit);

    let mut bench = Bench::new();
    bench.assume("(ult x 4)");
    bench.assume("(ult 9 x)");
    assert_eq!(bench.saturate("(add x y)", ENDLESS, AMPLE), StopReason::Contradiction);
}

#[test]
fn uses_are_counted_and_steps_name_only_the_rules_that_the_result_needs() {
    let rules = rule_set(&format!("(rule aside (shl ?x 4) (mul ?x 16)) {DISJOINT_ADD}"));
    let mut bench = Bench::new();
    let sum = bench.term("(add (shl x 4) (lshr y 4))");
    let mut uses = [RuleUse::default(); 2];
    bench.graph.saturate(&bench.dag, sum, &rules, AMPLE, &mut uses);
    assert_eq!(uses.map(|count| count.fired), [1, 1]);

    let result = bench.term("(or (shl x 4) (lshr y 4))");
    let steps = bench.graph.explain(&mut bench.dag, &rules, sum, result);
    assert_eq!(steps.iter().map(|step| step.name.as_str()).collect::<Vec<_>>(), ["disjoint-add"]);
}
