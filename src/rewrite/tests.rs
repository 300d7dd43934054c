//! Random programs, optimized and then run in the interpreter, which shares nothing with the prover's encoding.

use super::*;
use crate::engine::cost::{Objective, Target};
use crate::engine::effort::Effort;
use crate::engine::rules::RuleSet;
use crate::engine::solve::{Dialect, Solver};
use crate::ir::interpret::{self, Outcome};
use crate::ir::{Op, Program, Width, random};
use crate::lang::llvm::ModuleWriter;
use crate::lang::sexp;
use crate::llvm;

fn solver(effort: Effort) -> Solver {
    Solver::new(RuleSet::new(Vec::new()), effort)
}

fn assert_refines(rng: &mut fastrand::Rng, source: &Program, result: &Program) {
    for _ in 0..200 {
        let arguments: Vec<_> =
            source.inputs.iter().map(|input| (rng.u8(..12) > 0).then(|| random::value(rng, input.width))).collect();
        let mut had_a_choice = false;
        let expected = interpret::run(source, &arguments, |_| {
            had_a_choice = true;
            0
        });
        let found = interpret::run(result, &arguments, |_| rng.u128(..));
        assert!(
            had_a_choice || expected.allows(found),
            "{expected:?} became {found:?} on {arguments:?}:\n{source:?}\n{result:?}"
        );
    }
}

#[test]
fn random_programs_keep_their_meaning_through_llvm_text() {
    let (mut rng, solver) = (fastrand::Rng::with_seed(1), solver(Effort::Normal));
    for (name, objective) in
        [("generic", Objective::Size), ("riscv64", Objective::Size), ("aarch64", Objective::Latency)]
    {
        let programs: Vec<Program> =
            (0..150).map(|at| random::program(&mut rng, &[1, 4, 8, 13, 16], 2 + at % 7)).collect();
        let mut writer = ModuleWriter::default();
        programs.iter().enumerate().for_each(|(at, program)| writer.function(&format!("f{at}"), program, &[]));
        let (text, target) = (writer.finish(), Target::built_in(name, objective).unwrap());
        let (output, items) = solver.module(&llvm::read(&text).unwrap(), target, &|_: &str| true, || ());
        let module = llvm::read(&output).unwrap();
        for ((program, function), item) in programs.iter().zip(&module.functions).zip(&items) {
            assert!(matches!(item.status, Status::Improved | Status::Unchanged), "{item:?}");
            assert_eq!(item.status == Status::Improved, item.cost_after < item.cost_before);
            assert_refines(&mut rng, program, &crate::lower::whole(&module, function).unwrap().program);
        }
        assert!(items.iter().filter(|item| item.status == Status::Improved).count() > 50);
    }
}

fn optimized(text: &str, target: &str, effort: Effort) -> (Program, Item) {
    let snippet = sexp::read_one(text, Width::I32, &|_| None).unwrap();
    let target = Target::built_in(target, Objective::Size).unwrap();
    let item = solver(effort).program("f", &snippet.program, &snippet.assumed, Dialect::latest(target));
    (item.program.clone().unwrap().0, item)
}

fn spelt(text: &str, target: &str) -> String {
    let program = optimized(text, target, Effort::Normal).0;
    sexp::write(None, &program, &[], Width::I32)
}

#[test]
fn the_parallel_popcount_is_recognized_at_every_whole_number_of_bytes() {
    for bits in (8..=128).step_by(8) {
        let text = format!(
            "(snippet f (inputs (x i{bits}))
               (let a (sub x (and (splat 0x55) (lshr x 1))))
               (let b (add (and (lshr a 2) (splat 0x33)) (and a (splat 0x33))))
               (lshr (mul (splat 1) (and (add (lshr b 4) b) (splat 15))) {}))",
            bits - 8
        );
        let (program, item) = optimized(&text, "generic", Effort::Quick);
        assert_eq!((program.dag[program.root()].op, item.cost_after), (Op::Ctpop, 1), "at {bits} bits");
    }
}

#[test]
fn a_chain_of_bit_tests_is_one_masked_comparison() {
    for (length, op) in [3, 5, 20].into_iter().flat_map(|length| [(length, "or"), (length, "and")]) {
        let shifts: String = (0..length).map(|at| format!(" (lshr x {})", 1 + at * 7 % 31)).collect();
        for test in ["ne", "eq"] {
            let (_, item) = optimized(&format!("({test} (and ({op}{shifts}) 1) 0)"), "generic", Effort::Quick);
            assert_eq!(item.cost_after, 2, "{test} of {length} joined by {op}");
        }
    }
}

#[test]
fn a_value_that_may_be_undef_is_frozen_before_it_is_read_twice() {
    let text = |input: &str| format!("(snippet f (inputs (x i32 {input})) (or (shl x 3) (lshr x 29)))");
    assert_eq!(spelt(&text(""), "generic"), "(fshl x x 3)");
    let (program, _) = optimized(&text("maybe-poison"), "generic", Effort::Normal);
    assert_eq!(program.dag[program.dag[program.root()].operands[0]].op, Op::Freeze);
    assert_eq!(interpret::run(&program, &[Some(1 << 31)], |_| 0), Outcome::Value(4));
}

#[test]
fn the_target_decides_what_is_a_win() {
    let smear =
        "(snippet f (inputs (x i64)) (let a (or x (lshr x 1))) (let b (or a (lshr a 2))) (let c (or b (lshr b 4)))
                   (let d (or c (lshr c 8))) (let e (or d (lshr d 16))) (or e (lshr e 32)))";
    assert_eq!(optimized(smear, "riscv64-zbb", Effort::Normal).1.status, Status::Improved);
    assert_eq!(optimized(smear, "riscv64", Effort::Normal).1.status, Status::Unchanged);
    // LLVM picks between these two by itself.
    for (cast, target) in [("zext", "riscv64"), ("sext", "x86-64"), ("sext", "aarch64")] {
        let extended = format!("(snippet f (inputs (x i32)) ({cast} i64 (lshr x 1)))");
        assert_eq!(optimized(&extended, target, Effort::Normal).1.status, Status::Unchanged, "{target}");
    }
}

#[test]
fn a_panic_costs_one_item() {
    let (item, ()) = Item::guarded("f", |_| panic!("planted"));
    assert_eq!(item.status, Status::Failed("a bug in bitsat: planted".into()));
}
