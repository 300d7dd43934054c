//! The encodings against the interpreter, and Z3's checks against plans that are wrong.

use super::decompose::mixed;
use super::goal::Goal;
use super::native::integer::{Integers, Lanes};
use super::quick_prover;
use super::tests::claim_of;
use crate::engine::algebra::Mixed;
use crate::ir::{Dag, Id, Node, Op, Width, lane, random};
use crate::prove::Claim;
use crate::prove::kernel::Ask;
use crate::prove::kernel::integers::Certificate;

const RLIMIT: u32 = 50_000_000;

fn holds(claim: &Claim) -> bool {
    quick_prover().is_unsatisfiable(&Ask::sat(RLIMIT).query([claim]), RLIMIT)
}

/// That an operator has the interpreter's value on each tuple. The claim is literal, so Z3 does the evaluating.
fn on_tuples(op: Op, from: Width, to: Width, tuples: &[[u128; 3]]) -> Claim {
    let mut dag = Dag::default();
    let mut all_are_right = dag.truth(true);
    for &tuple in tuples {
        let widths = [if op == Op::Select { Width::BOOL } else { from }, from, from];
        let values = [0, 1, 2].map(|at| tuple[at] & widths[at].mask());
        let args: Vec<Id> = (0..op.arity()).map(|at| dag.constant(widths[at], values[at])).collect();
        let result = dag.add(Node::new(op, to, &args));
        let is_right = dag.op_constant(Op::Eq, result, lane::evaluate(op, from, to, values));
        all_are_right = dag.op(Op::And, &[all_are_right, is_right]);
    }
    Claim::that(&mut dag, &[], &[], all_are_right, true).expanded()
}

#[test]
fn the_bit_vector_encoding_agrees_with_the_interpreter() {
    let mut rng = fastrand::Rng::with_seed(4);
    for op in Op::pure() {
        for from in [1, 2, 13, 32, 128].map(Width::of) {
            let Some(to) = [from, Width::BOOL, Width::of(40)].into_iter().find(|&to| op.accepts(from, to)) else {
                continue;
            };
            let tuples: Vec<[u128; 3]> = match from.bits() {
                ..=2 => (0..1u128 << (2 * op.arity())).map(|all| [all, all >> 2, all >> 4]).collect(),
                _ => (0..24).map(|_| [0; 3].map(|_| random::value(&mut rng, from))).collect(),
            };
            assert!(holds(&on_tuples(op, from, to, &tuples)), "{op:?} at {from}");
        }
    }
}

/// Between them they use each operator that has a polynomial.
const POLYNOMIAL_TERMS: [&str; 9] = [
    "(add (mul (ashr x 3) (lshr y 2)) (sub (shl x 2) y))",
    "(xor (or (and x 0x3c) (lshr y 5)) 0x11)",
    "(add (udiv x 10) (urem y 7))",
    "(add (udiv x y) (urem y x))",
    "(udiv (shl (abs x) y) (lshr y x))",
    "(select (xor (slt x y) (ult x 9)) x (sext i8 (trunc i3 y)))",
    "(and (eq x y) (slt x 0))",
    "(or (umul.overflow x y) (smul.overflow x y))",
    "(ctpop (and x 0x37))",
];

fn is_accepted(certificate: &Certificate, goal: &Claim) -> bool {
    let queries = certificate.queries(goal);
    queries.is_some_and(|queries| queries.iter().all(|(query, rlimit)| quick_prover().is_unsatisfiable(query, *rlimit)))
}

#[test]
fn z3_accepts_each_polynomial_and_no_corruption_of_one() {
    for term in POLYNOMIAL_TERMS {
        let goal = Goal::literal(&claim_of(term, term, 8));
        let lanes = if term.contains("ctpop") { Lanes::EveryBit } else { Lanes::WhereMasked };
        let right = Integers::of(&goal, lanes).certificate(RLIMIT, None);
        assert!(is_accepted(&right, &goal), "{term}");
        for id in goal.cone().into_iter().filter(|&id| goal.dag[id].op.arity() > 0) {
            // The node's value is off by one, in a way that agrees with itself.
            let mut wrong = right.clone();
            let encoding = wrong.nodes.get_mut(&id).unwrap();
            for value in [&mut encoding.value, &mut encoding.derivation.as_mut().unwrap().unwrapped] {
                let less_one = [&wrong.terms[value.term][..], &[((-1).into(), Vec::new())]].concat();
                value.term = wrong.terms.push(less_one);
                value.bounds = value.bounds.start() - 1..=value.bounds.end().clone();
            }
            assert!(!is_accepted(&wrong, &goal), "{term}: {:?}", goal.dag[id]);
        }
        let mut wrong = right.clone();
        let bounds = &mut wrong.nodes.get_mut(&goal.left).unwrap().value.bounds;
        *bounds = bounds.start().clone()..=bounds.start().clone();
        assert!(!is_accepted(&wrong, &goal), "{term} with false bounds");
    }
}

/// Whether `goal` follows by the normal forms of `planned`, whose nodes have the same ids.
fn follows_by_normal_forms(goal: &Goal, planned: &Goal) -> bool {
    let mut forms = Mixed::new(planned.width(), 100_000);
    for side in [planned.left, planned.right] {
        forms.add(&planned.dag, side).unwrap();
    }
    let goals = mixed::step(goal, &forms).and_then(|(step, _)| step.goals(goal));
    goals.is_some_and(|goals| goals.iter().all(holds))
}

#[test]
fn z3_rejects_the_normal_forms_of_another_claim() {
    let goal = |source: &str| Goal::literal(&claim_of(source, "(x ^ y) & z", 4));
    let right = goal("((x | y) - (x & y)) & z");
    assert!(follows_by_normal_forms(&right, &right));
    for wrong in ["((x | y) + (x & y)) & z", "((x ^ y) - (x & y)) & z", "((x | y) - (x & y)) | z"].map(goal) {
        assert!(!follows_by_normal_forms(&wrong, &right), "{wrong:?}");
        assert!(!follows_by_normal_forms(&wrong, &wrong), "{wrong:?}");
    }
}
