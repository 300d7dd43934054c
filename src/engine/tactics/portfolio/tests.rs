//! Each tactic against plain bit-blasting, on true claims and their mutants, and what Z3 is asked to confirm.

use super::{Attempt, Obstacles, Pass, Planner, Tactic};
use crate::engine::tactics::goal::Goal;
use crate::engine::tactics::tests::{claim_between, claim_of, mutant, pair};
use crate::engine::tactics::{prover, quick_prover};
use crate::ir::{Op, Program, random};
use crate::prove::kernel::Ask;
use crate::prove::{Answer, Budget, Claim, Engine, Method, Methods, Prover};
use std::sync::Arc;

/// True at any even width from 8. Between them they need every tactic.
const TRUE_PAIRS: [(&str, &str); 17] = [
    ("(x | y) - (x & y)", "x ^ y"),
    ("3 * (x ^ y) + 6 * (x & y) - y", "3 * x + 2 * y"),
    ("(x & y) * (x | y) + (x & ~y) * (~x & y)", "x * y"),
    ("(((x + y) | z) - ((x + y) & z)) & y", "(((x ^ y) + 2 * (x & y)) ^ z) & y"),
    ("(x + y) * (x - y)", "x * x - y * y"),
    ("((x | y) + (x & y)) * z * 77", "(x + y) * z * 77"),
    ("(x * y + z) - z", "x * y"),
    ("x / 10 * 10 + x % 10", "x"),
    ("x / 5 / 7", "x / 35"),
    ("y / (x & -x)", "y >> ctz(x)"),
    ("(x << n) >> n", "x & (~0u >> n)"),
    ("x != 0 && x * y / x != y", "umul_overflow(x, y)"),
    ("ctpop(x & 85) + ctpop(x & 42)", "ctpop(x & 127)"),
    ("(add (mul (ashr x 4) (ashr y 5)) (mul (ashr x 4) 3))", "(mul (ashr x 4) (add (ashr y 5) 3))"),
    ("(sub x (mul (sdiv x y) y))", "(srem x y)"),
    ("(snippet f (assume (ule x 15)) (assume (ult y 16)) (lshr (mul x y) 8))", "0"),
    ("(snippet f (assume (mul-nuw x y)) (udiv (mul x y) y))", "x"),
];

fn tactics() -> Vec<(Tactic, Pass)> {
    use Tactic::*;
    let own = [EveryInput, Mixed, Polynomials, Diagram, Abstraction, InnerValues, FewValues, Amounts];
    let confirm = Pass::Confirm { rlimit: 60_000, found_by: Methods::default().with(Method::Integers) };
    let mut tactics = own.map(|tactic| (tactic, Pass::Own(200_000))).to_vec();
    tactics.push((Polynomials, Pass::Z3(60_000)));
    tactics.extend([Mixed, Polynomials, FewValues, Amounts].map(|tactic| (tactic, confirm)));
    tactics
}

fn apply(prover: &mut Prover, (tactic, pass): (Tactic, Pass), claim: &Claim) -> Answer<()> {
    let goal = if matches!(pass, Pass::Confirm { .. }) { Goal::literal(claim) } else { Goal::folded(claim) };
    Planner { prover }.apply(tactic, &goal, Attempt::whole(pass), Obstacles::of(&goal)).map(drop)
}

#[test]
fn each_tactic_agrees_with_bit_blasting() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut claims = Vec::new();
    for (source, target) in TRUE_PAIRS.map(|(source, target)| pair(source, target, 8)) {
        claims.push(claim_between(&source, &target));
        claims.extend((0..10).map(|_| claim_between(&source, &mutant(&mut rng, &target))));
    }
    for size in (2..7).cycle().take(100) {
        let program = random::program(&mut rng, &[2, 3, 4, 7], size);
        claims.push(claim_between(&program, &mutant(&mut rng, &program)));
    }
    let mut prover = quick_prover();
    let mut proofs = vec![0; tactics().len()];
    let mut false_claims = 0;
    for claim in claims.iter().filter(|claim| !Goal::folded(claim).is_trivial()) {
        let is_true = match prover.bit_blast(&claim.expanded(), Ask::sat(5_000_000)) {
            Answer::Proved(_) => true,
            Answer::Refuted(_) => false,
            Answer::Unknown => continue,
        };
        false_claims += usize::from(!is_true);
        for (tactic, proofs) in tactics().into_iter().zip(&mut proofs) {
            let answer = apply(&mut prover, tactic, claim);
            if answer != Answer::Unknown {
                assert_eq!(matches!(answer, Answer::Proved(_)), is_true, "{tactic:?} on {claim:?}");
                *proofs += usize::from(is_true);
            }
        }
    }
    assert!(!proofs.contains(&0) && false_claims > 50, "too little was tested: {proofs:?}, {false_claims}");
}

/// Flips the result on one input, which is in the care set of every pair and is no corner that sampling would try.
fn with_one_wrong_value(mut program: Program) -> Program {
    const SCRAMBLE: u128 = 0x9e37_79b9_7f4a_7c15;
    let root = program.root();
    let dag = &mut program.dag;
    let mut is_there = dag.truth(true);
    for (number, input) in program.inputs.iter().enumerate() {
        let input = dag.input(input.width, number);
        let scrambled = dag.op_constant(Op::Xor, input, SCRAMBLE);
        let matches = dag.op_constant(Op::Eq, scrambled, SCRAMBLE ^ (11 + 2 * number as u128));
        is_there = dag.op(Op::And, &[is_there, matches]);
    }
    let flip = dag.resize(is_there, dag[root].width, Op::ZExt);
    program.roots = vec![dag.op(Op::Xor, &[root, flip])];
    program
}

#[test]
fn wide_claims_are_confirmed_and_not_proved_when_wrong_on_one_input() {
    let mut prover = prover(Engine::Z3Only);
    for (source_text, target_text) in TRUE_PAIRS {
        let (source, target) = pair(source_text, target_text, 64);
        let answer = prover.decide(&claim_between(&source, &target), Budget::Full);
        assert!(
            matches!(answer, Answer::Proved(theorem) if theorem.methods().confirmed_by_z3()),
            "{source_text}: {answer:?}"
        );

        let wrong = claim_between(&source, &with_one_wrong_value(target));
        for tactic in tactics() {
            assert!(!matches!(apply(&mut prover, tactic, &wrong), Answer::Proved(_)), "{tactic:?} on {source_text}");
        }
    }
}

fn methods(engine: Engine, claim: &Claim) -> Methods {
    match prover(engine).decide(claim, Budget::Normal) {
        Answer::Proved(theorem) => theorem.methods(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_proof_is_confirmed_only_if_all_its_parts_are() {
    let claim = claim_of("(x | y) - (x & y)", "x ^ y", 16);
    let confirmed = methods(Engine::Z3Only, &claim);
    assert!(confirmed.and(confirmed).and(Methods::default()).confirmed_by_z3());
    assert!(!confirmed.and(methods(Engine::Any, &claim)).confirmed_by_z3());
    assert!(!confirmed.has(Method::Diagram));
}

#[test]
fn z3_sees_a_claim_that_folds_to_nothing() {
    let claim = claim_of("(xor (mul x 1) (sub y y))", "x", 32);
    assert!(Goal::folded(&claim).is_trivial());
    let dump = Arc::default();
    let mut prover = prover(Engine::Z3Only);
    prover.dump = Some(Arc::clone(&dump));
    prover.decide(&claim, Budget::Normal);
    let queries = dump.0.lock().unwrap();
    assert!(queries.iter().any(|query| query.contains("bvmul") && query.contains("bvsub")), "{queries:?}");
}
