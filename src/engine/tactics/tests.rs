//! Refinement, rules and transfer functions, against the interpreter and with planted faults.

use super::*;
use crate::engine::analysis::{Known, Word, known};
use crate::ir::interpret::{self, Outcome};
use crate::ir::poison::{self, Encoded, Folding, Open};
use crate::ir::{Dag, Flags, Id, Node, Op, Program, Table, Width, random};
use crate::lang::expression::Expression;
use crate::prove::{Answer, Claim, Fault};
use std::sync::Arc;

pub(super) fn pair(source: &str, target: &str, width: u32) -> (Program, Program) {
    let mut first = Expression::read(source, Width::of(width)).unwrap();
    let second = first.beside(target, Width::of(width)).unwrap();
    (first.snippet.program, second)
}

fn verdict(source: &str, target: &str, width: u32) -> Verdict {
    let (source, target) = pair(source, target, width);
    quick_prover().verify(&source, &target)
}

/// That two programs have the same total value where the first is defined. Their terms are given as they were read.
pub(super) fn claim_between(source: &Program, target: &Program) -> Claim {
    let mut dag = Dag::default();
    let care = poison::total(source, &mut dag).care;
    let [left, right] = [source, target].map(|program| {
        let copies = program.dag.copy(&[program.root()], &mut dag, |dag, _, node| match node.op {
            Op::Poison => dag.constant(node.width, 0),
            Op::Freeze => node.operands[0],
            _ => dag.add(node.with_flags(Flags::NONE)),
        });
        copies[&program.root()]
    });
    let widths: Vec<Width> = target.inputs.iter().map(|input| input.width).collect();
    Claim::new(&dag, &widths, &care, left, right)
}

pub(super) fn claim_of(source: &str, target: &str, width: u32) -> Claim {
    let (source, target) = pair(source, target, width);
    claim_between(&source, &target)
}

/// The program with one constant, flag, operator or operand changed.
pub(super) fn mutant(rng: &mut fastrand::Rng, program: &Program) -> Program {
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
        let verdict = quick_prover().refines(&source, &target, Budget::Normal);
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
        let lowered = |(input, value): (&crate::ir::Input, &Option<u128>)| Encoded {
            bits: dag.constant(input.width, value.unwrap_or(1)),
            poison: dag.truth(value.is_none()),
        };
        let lowered: Vec<Encoded> = program.inputs.iter().zip(&arguments).map(lowered).collect();
        let lowering = poison::encode(&program, &mut dag, &lowered, Folding::Folded, |dag, _, open| {
            let Open::Freeze(operand) = open else { unreachable!("the program has no undef") };
            let zero = dag.constant_like(operand.bits, 0);
            dag.op(Op::Select, &[operand.poison, zero, operand.bits])
        });
        let values = dag.evaluate(&[]);
        let outcome =
            match [lowering.ub, lowering.results[0].poison, lowering.results[0].bits].map(|id| values[id.index()]) {
                [1, ..] => Outcome::Ub,
                [_, 1, _] => Outcome::Poison,
                [.., bits] => Outcome::Value(bits),
            };
        assert_eq!(outcome, interpret::run(&program, &arguments, |_| 0), "{program:?} on {arguments:?}");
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
    prove_rule(&mut quick_prover(), &crate::engine::rules::read(rule).unwrap()[0], Budget::Normal)
}

#[test]
fn a_rule_is_proved_width_by_width() {
    let linear = proof("(rule r (or ?x ?y) (add ?x ?y) :if (disjoint ?x ?y))");
    assert!(linear.all_widths && linear.proved.len() == WIDTHS.len());
    let counts = proof("(rule r (ctlz (bitreverse ?x)) (cttz ?x))");
    assert!(counts.holds() && !counts.all_widths);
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
        transfer::soundness(&mut quick_prover(), |setting| {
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
    let b = names.iter().position(|variable| variable.name == "b").unwrap();
    assert!(witnesses.iter().any(|witness| witness[b] == 0), "{witnesses:?}");
}

/// Six loads, each at an index that the one before gives.
fn chain(dag: &mut Dag, start: Id) -> Id {
    let values = (0..4096).map(|at| at * at % 127).collect();
    let table = Arc::new(Table { name: "t".into(), width: Width::I64, values });
    (0..6).fold(start, |index, _| dag.load(&table, index))
}

fn decide(dag: &Dag, left: Id, right: Id) -> Answer {
    let claim = Claim::new(dag, &[Width::I64], &[], left, right);
    assert!(claim.dag.len() < 1000, "no table is written out");
    quick_prover().decide(&claim, Budget::Normal)
}

#[test]
fn many_large_loads_are_known_by_their_index_and_their_bits_alone() {
    let mut dag = Dag::default();
    let x = dag.input(Width::I64, 0);
    let loaded = chain(&mut dag, x);

    let negated = dag.negate(x);
    let same_index = dag.negate(negated);
    let loaded_again = chain(&mut dag, same_index);
    assert!(matches!(decide(&dag, loaded, loaded_again), Answer::Proved(_)));

    let masked = dag.op_constant(Op::And, loaded, 127);
    assert!(matches!(decide(&dag, loaded, masked), Answer::Proved(_)));

    let one_more = dag.op_constant(Op::Add, loaded, 1);
    assert!(matches!(decide(&dag, loaded, one_more), Answer::Refuted(found) if found[0].len() == 1));

    // No entry is 127, so this is true, but only of the real table.
    let limited = dag.op_constant(Op::UMin, loaded, 126);
    assert_eq!(decide(&dag, loaded, limited), Answer::Unknown);
}
