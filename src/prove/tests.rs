//! Each rung against plain bit-blasting, mutants of true claims, and the encodings against the interpreter.

use super::methods::Method;
use super::portfolio;
use super::*;
use crate::analysis::{Known, Word, known};
use crate::ir::interpret::{self, Outcome};
use crate::ir::poison::{self, Lowered};
use crate::ir::{Dag, Flags, Id, Node, Op, Program, Width, lane, random};
use crate::syntax::expression::Expression;

fn pair(source: &str, target: &str, width: u32) -> (Program, Program) {
    let mut first = Expression::read(source, Width::of(width)).unwrap();
    let second = first.beside(target, Width::of(width)).unwrap();
    (first.snippet.program, second)
}

fn verdict(source: &str, target: &str, width: u32) -> Verdict {
    let (source, target) = pair(source, target, width);
    Prover::default().verify(&source, &target)
}

fn claim(source: &Program, target: &Program) -> Claim {
    let mut dag = Dag::default();
    let (old, new) = (poison::total(source, &mut dag), poison::total(target, &mut dag));
    Claim::new(&dag, &target.inputs.iter().map(|input| input.width).collect::<Vec<_>>(), &old.care, old.root, new.root)
}

/// The program with one constant, flag, operator or operand changed.
fn mutant(rng: &mut fastrand::Rng, program: &Program) -> Program {
    let (mut dag, cone) = (program.dag.clone(), program.dag.cone(&[program.root()]));
    let victim = cone[rng.usize(..cone.len())];
    let root = dag.rebuild(&[program.root()], |dag, id, mut node| {
        let (old, others) = (node, Op::pure().filter(|op| op.signature() == node.op.signature()).collect::<Vec<_>>());
        match (node.op, rng.u8(..3)) {
            _ if id != victim => {}
            (Op::Const, _) => node.imm ^= 1 << rng.u32(..node.width.bits()),
            (Op::Input | Op::Poison, _) => {}
            (op, 0) => node.flags = rng.choice(op.allowed_flags().each().collect::<Vec<_>>()).unwrap_or_default(),
            (_, 1) => node = Node { op: others[rng.usize(..others.len())], flags: Flags::NONE, imm: 0, ..node },
            (op, _) => node.operands[rng.usize(..op.arity())] = Id::new(rng.usize(..dag.len())),
        }
        dag.add(if dag.is_well_typed(&node) { node } else { old })
    })[&program.root()];
    Program::straight(dag, program.inputs.clone(), root)
}

/// True at any even width from 8. Between them they need every rung.
const TRUE_PAIRS: [(&str, &str); 14] = [
    ("(x | y) - (x & y)", "x ^ y"),
    ("3 * (x ^ y) + 6 * (x & y) - y", "3 * x + 2 * y"),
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
    ("(snippet f (assume (ule x 15)) (assume (ult y 16)) (lshr (mul x y) 8))", "0"),
    ("(snippet f (assume (mul-nuw x y)) (udiv (mul x y) y))", "x"),
];

type Rung = fn(&Claim) -> Option<Answer>;

const RUNGS: [(&str, Rung); 8] = [
    ("every input", |claim| portfolio::every_input(claim, 200_000)),
    ("normal forms", portfolio::normal_forms),
    ("diagram", |claim| portfolio::diagram(claim, 100_000)),
    ("abstraction", |claim| Prover::default().by_alone(Method::Abstraction, claim)),
    ("inner values", |claim| Prover::default().by_alone(Method::InnerValues, claim)),
    ("cases", |claim| Prover::default().by_alone(Method::Cases, claim)),
    ("integers", |claim| Prover::default().over_integers(claim, false, 50_000)),
    ("lanes", |claim| Prover::default().over_integers(claim, true, 20_000)),
];

#[test]
fn each_rung_agrees_with_bit_blasting() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut claims = Vec::new();
    for (source, target) in TRUE_PAIRS.map(|(source, target)| pair(source, target, 8)) {
        claims.push(claim(&source, &target));
        claims.extend((0..14).map(|_| claim(&source, &mutant(&mut rng, &target))));
    }
    for size in (2..7).cycle().take(120) {
        let program = random::program(&mut rng, &[2, 3, 4, 7], size);
        claims.push(claim(&program, &mutant(&mut rng, &program)));
    }
    let (mut proofs, mut refuted) = ([0; RUNGS.len()], 0);
    for claim in claims.iter().filter(|claim| !claim.is_trivial()) {
        let Some(truth) = Prover::default().bit_blast(claim, 20_000_000) else { continue };
        let is_true = matches!(truth, Answer::Proved(_));
        refuted += usize::from(!is_true);
        for ((name, rung), proofs) in RUNGS.iter().zip(&mut proofs) {
            let Some(answer) = rung(claim) else { continue };
            assert_eq!(matches!(answer, Answer::Proved(_)), is_true, "{name} on {claim:?}");
            *proofs += usize::from(is_true);
        }
    }
    assert!(proofs.iter().all(|&count| count > 0) && refuted > 50, "too little was tested: {proofs:?}, {refuted}");
}

#[test]
fn wide_claims_are_proved_and_not_when_wrong_on_one_input() {
    for (source, target) in TRUE_PAIRS {
        assert!(matches!(verdict(source, target, 64), Verdict::Proved(_)), "{source}");
        // Inside the care set of every pair, and no corner that sampling would try.
        let (source, mut target) = pair(source, target, 64);
        let (dag, inputs) = (&mut target.dag, &target.inputs);
        let tests: Vec<Id> = (0..inputs.len())
            .map(|at| {
                let input = dag.input(inputs[at].width, at);
                let scrambled = dag.op_constant(Op::Xor, input, 0x9e37_79b9_7f4a_7c15);
                dag.op_constant(Op::Eq, scrambled, 0x9e37_79b9_7f4a_7c15 ^ (11 + 2 * at as u128))
            })
            .collect();
        let there = tests.into_iter().reduce(|all, more| dag.op(Op::And, &[all, more])).unwrap();
        let flip = dag.resize(there, dag[target.roots[0]].width, Op::ZExt);
        target.roots[0] = dag.op(Op::Xor, &[target.roots[0], flip]);
        let claim = claim(&source, &target);
        assert!(RUNGS.iter().all(|(_, rung)| !matches!(rung(&claim), Some(Answer::Proved(_)))), "{claim:?}");
        assert!(!matches!(Prover::default().refines(&source, &target, Budget::QUICK), Verdict::Proved(_)));
    }
}

#[test]
fn refinement_agrees_with_running_every_input() {
    let (mut rng, mut counts) = (fastrand::Rng::with_seed(2), [0; 2]);
    for size in (1..6).cycle().take(500) {
        let source = random::program(&mut rng, &[2, 3], size);
        let target = mutant(&mut rng, &source);
        if source.dag.nodes().iter().any(|node| node.op == Op::Freeze) {
            continue;
        }
        let all = source.inputs.iter().fold(vec![Vec::new()], |all: Vec<Vec<_>>, input| {
            let values = || (0..=input.width.mask()).map(Some).chain([None]);
            all.iter().flat_map(|start| values().map(move |value| [&start[..], &[value]].concat())).collect()
        });
        let refines = all.iter().all(|arguments| {
            interpret::run(&source, arguments, |_| 0).allows(interpret::run(&target, arguments, |_| 0))
        });
        let verdict = Prover::default().refines(&source, &target, Budget::NORMAL);
        assert!(
            matches!((&verdict, refines), (Verdict::Proved(_), true) | (Verdict::Refuted(_), false)),
            "{verdict:?} for {source:?}"
        );
        counts[usize::from(refines)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 50), "{counts:?}");
}

#[test]
fn poison_as_terms_agrees_with_the_interpreter() {
    let mut rng = fastrand::Rng::with_seed(3);
    for size in (1..8).cycle().take(3000) {
        let (program, mut dag) = (random::program(&mut rng, &[1, 3, 8, 16, 32, 33, 64, 128], size), Dag::default());
        let arguments: Vec<_> = program
            .inputs
            .iter()
            .map(|input| (rng.u8(..20) > 0).then(|| random::value(&mut rng, input.width)))
            .collect();
        let lowered = |(input, value): (&crate::ir::Input, &Option<u128>)| Lowered {
            bits: dag.constant(input.width, value.unwrap_or(1)),
            poison: dag.truth(value.is_none()),
        };
        let lowered: Vec<Lowered> = program.inputs.iter().zip(&arguments).map(lowered).collect();
        let lowering = poison::lower(&program, &mut dag, &lowered, |dag, _, operand| {
            let zero = dag.constant_like(operand.bits, 0);
            dag.op(Op::Select, &[operand.poison, zero, operand.bits])
        });
        let values = dag.evaluate(&[]);
        let outcome =
            match [lowering.undefined, lowering.result.poison, lowering.result.bits].map(|id| values[id.index()]) {
                [1, ..] => Outcome::Ub,
                [_, 1, _] => Outcome::Poison,
                [.., bits] => Outcome::Value(bits),
            };
        assert_eq!(outcome, interpret::run(&program, &arguments, |_| 0), "{program:?} on {arguments:?}");
    }
}

/// That an operator has the interpreter's value on each tuple. The operands are inputs, so that nothing folds.
fn on_tuples(op: Op, from: Width, to: Width, tuples: &[[u128; 3]]) -> Claim {
    let (mut dag, mut widths, mut assumed) = (Dag::default(), Vec::new(), Vec::new());
    let mut all = dag.truth(true);
    for tuple in tuples {
        let tuple = [if op == Op::Select { tuple[0] & 1 } else { tuple[0] }, tuple[1], tuple[2]];
        let mut operand = |at: usize| {
            widths.push(if op == Op::Select && at == 0 { Width::BOOL } else { from });
            let input = dag.input(widths[widths.len() - 1], widths.len() - 1);
            assumed.push(dag.op_constant(Op::Eq, input, tuple[at]));
            input
        };
        let args: Vec<Id> = (0..op.arity()).map(&mut operand).collect();
        let result = dag.add(Node::new(op, to, &args));
        let is_right = dag.op_constant(Op::Eq, result, lane::evaluate(op, from, to, tuple));
        all = dag.op(Op::And, &[all, is_right]);
    }
    Claim::that(&mut dag, &widths, &assumed, all, true)
}

#[test]
fn the_smt_encoding_agrees_with_the_interpreter() {
    let mut rng = fastrand::Rng::with_seed(4);
    for (op, from) in Op::pure().flat_map(|op| [1, 2, 13, 32, 128].map(|bits| (op, Width::of(bits)))) {
        let Some(to) = [from, Width::BOOL, Width::of(40)].into_iter().find(|&to| op.accepts(from, to)) else {
            continue;
        };
        let tuples: Vec<[u128; 3]> = match from.bits() {
            ..=2 => (0..1u128 << (2 * op.arity())).map(|all| [0, 2, 4].map(|at| all >> at & from.mask())).collect(),
            _ => (0..24).map(|_| [0; 3].map(|_| random::value(&mut rng, from))).collect(),
        };
        let answer = Prover::default().bit_blast(&on_tuples(op, from, to, &tuples), 50_000_000);
        assert!(matches!(answer, Some(Answer::Proved(_))), "{op:?} at {from}: {answer:?}");
    }
}

#[test]
fn the_source_may_choose_what_a_freeze_gives_and_the_target_may_not() {
    let snippet = |term: &str| format!("(snippet f (inputs (x i8 maybe-poison)) {term})");
    let frozen = snippet("(freeze (add nsw x 1))");
    assert!(matches!(verdict(&frozen, &snippet("(add (freeze x) 1)"), 8), Verdict::Proved(_)));
    assert!(matches!(verdict(&snippet("(add (freeze x) 1)"), &frozen, 8), Verdict::Refuted(_)));
    assert!(matches!(
        verdict(&snippet("(let y (freeze x)) (sub y y)"), &snippet("(sub (freeze x) (freeze x))"), 8),
        Verdict::Refuted(_)
    ));
}

#[test]
fn a_refutation_names_its_fault() {
    let fault = |source, target| match verdict(source, target, 32) {
        Verdict::Refuted(case) => case.fault(),
        other => panic!("{other:?}"),
    };
    assert_eq!(fault("(sdiv x 2)", "(ashr x 1)"), Fault::Value);
    assert_eq!(fault("(add x y)", "(add nsw x y)"), Fault::Poison);
    assert_eq!(fault("(and x 0)", "(urem 0 x)"), Fault::Ub);
    assert_eq!(fault("(mul.u24 x (add y 1))", "(add (mul.u24 x y) x)"), Fault::Value);
    assert_eq!(fault("(mulhi.i24 x y)", "(mulhi.u24 x y)"), Fault::Value);
}

#[test]
fn a_source_that_never_has_a_value_is_vacuous() {
    assert!(matches!(verdict("(shl x (or n 32))", "7", 32), Verdict::Vacuous));
}

fn proof(rule: &str) -> RuleProof {
    Prover::default().rule(&crate::rules::read(rule).unwrap()[0], Budget::NORMAL)
}

#[test]
fn a_rule_is_proved_width_by_width() {
    let linear = proof("(rule r (or ?x ?y) (add ?x ?y) :if (disjoint ?x ?y))");
    assert!(linear.all_widths && linear.proved.len() == WIDTHS.len());
    let shifts = proof("(rule r (shl (lshr ?x ?n) ?n) (and ?x (shl -1 ?n)))");
    assert!(shifts.holds() && !shifts.all_widths);
    let unguarded = proof("(rule r (or ?x ?y) (add ?x ?y))");
    assert_eq!(unguarded.refuted.unwrap().1, [1, 1]);
    // A rotate's amount is taken modulo the width, which is a mask only at a power of two.
    assert_eq!(
        proof("(rule r (rotl ?x (and ?n (sub width 1))) (rotl ?x ?n))").refuted.unwrap().0.variables[0].bits(),
        3
    );
    let vacuous = proof("(rule r (add ?x ?C) ?x :if (and (odd ?C) (eq ?C 0)))");
    assert!(vacuous.proved.is_empty() && vacuous.refuted.is_none() && !vacuous.holds());
}

#[test]
fn a_planted_fault_in_a_transfer_function_is_caught() {
    let width = Width::of(4);
    let check = |is_faulty: bool| {
        Prover::default().soundness(|setting| {
            setting.known_bits(Op::Mul, width, width, |operands @ [a, b, _]| {
                // "Negative times non-negative is negative."
                let sound = known::transfer(Op::Mul, width, operands);
                if is_faulty {
                    Known { ones: sound.ones | (a.ones & b.zeros & a.ones.sign_bit()), ..sound }
                } else {
                    sound
                }
            })
        })
    };
    assert!(matches!(check(false).0, Answer::Proved(_)));
    let (Answer::Refuted(witnesses), names) = check(true) else { panic!("the fault was missed") };
    let b = names.iter().position(|(name, _)| name == "b").unwrap();
    assert!(witnesses.iter().any(|witness| witness[b] == 0), "{witnesses:?}");
}
