//! Regions solved on their own, and what their solutions do with inputs that may be undef.

use super::{Dialect, Region, Solver};
use crate::engine::cost::Target;
use crate::engine::effort::Effort;
use crate::engine::rules::RuleSet;
use crate::ir::{Id, Op, Program, Width};
use crate::lang::sexp;
use crate::prove::Engine;

fn solver() -> Solver {
    Solver::new(RuleSet::new(Vec::new()), Effort::Normal)
}

/// A region over `x` and `y`, which may be undef, and `z`, which is not.
fn region(body: &str) -> Region {
    let text = format!("(snippet f (inputs (x i8 maybe-poison) (y i8 maybe-poison) (z i8)) {body})");
    Region::of(sexp::read_one(&text, Width::I32, &|_| None).unwrap().program, Target::generic())
}

fn solved(region: &Region) -> Option<Program> {
    let outcome = solver().solve(region, Dialect::latest(Target::generic()));
    Some(outcome.solution.as_ref()?.program(region))
}

fn nodes_with(program: &Program, op: Op) -> Vec<Id> {
    program.dag.cone(&program.roots).into_iter().filter(|&id| program.dag[id].op == op).collect()
}

#[test]
fn a_freeze_of_what_may_be_undef_stays_although_it_cannot_be_poison() {
    let region = region("(or (freeze x) (and x 0))");
    assert_eq!([solved(&region).unwrap().root()], nodes_with(&region.program, Op::Freeze)[..]);
}

#[test]
fn a_freeze_of_a_sum_stays_one_freeze() {
    let region = region("(let f (freeze (add x y))) (or (shl f 3) (lshr f 5))");
    let result = solved(&region).unwrap();
    assert_eq!(nodes_with(&result, Op::Freeze), nodes_with(&region.program, Op::Freeze));
}

#[test]
fn an_input_is_frozen_when_the_value_that_the_source_froze_is_gone() {
    let result = solved(&region("(xor (xor (freeze (xor x z)) z) (and x 0))")).unwrap();
    let root = result.dag[result.root()];
    assert_eq!((root.op, result.dag[root.operands[0]].op), (Op::Freeze, Op::Input));
}

#[test]
fn a_freeze_goes_when_the_result_does_not_depend_on_it() {
    let result = solved(&region("(let f (freeze x)) (xor (xor f z) f)")).unwrap();
    assert_eq!(result.dag[result.root()].op, Op::Input);
}

#[test]
fn two_freezes_that_other_code_reads_are_not_taken_for_one() {
    let mut region = region("(sub (freeze x) (freeze (add x 0)))");
    assert!(solved(&region).is_some());
    region.free = nodes_with(&region.program, Op::Freeze);
    region.counted = 1;
    assert!(solved(&region).is_none());
}

#[test]
fn only_a_confirmed_solution_is_put_to_the_chosen_engine() {
    let mut solver = solver();
    solver.prover.engine = Engine::Z3Only;
    let region = region("(sub (or z 5) (and z 5))");
    let target = Target::generic();
    let dialect = Dialect::latest(target);
    assert!(!solver.solve(&region, dialect).solution.as_ref().unwrap().methods.confirmed_by_z3());
    assert!(solver.solve_confirmed(&region, dialect, 1_000_000).solution.as_ref().unwrap().methods.confirmed_by_z3());
}

/// A chain of remainders and products, on which every proof stalls.
fn hard_region(seed: u32) -> Region {
    let step = |at: u32| format!("(let v{} (srem (mul (urem v{at} {}) y) {})) ", at + 1, 101 + seed + at, 977 - at);
    let steps: String = (0..6).map(step).collect();
    let text = format!("(snippet f (inputs (v0 i64) (y i64)) {steps} v6)");
    Region::of(sexp::read_one(&text, Width::I32, &|_| None).unwrap().program, Target::generic())
}

#[test]
fn a_region_keeps_to_its_share_and_says_when_that_ran_out() {
    let target = Target::generic();
    let dialect = Dialect::latest(target);
    let solver = solver();
    let hard = solver.solve_within(&hard_region(0), dialect, 20_000);
    assert!(hard.out_of_budget && hard.work < 40_000, "{hard:?}");

    let easy = region("(sub (or z 5) (and z 5))");
    assert!(solver.solve_within(&easy, dialect, 0).out_of_budget);
    let with_more = solver.solve_within(&easy, dialect, 20_000);
    assert!(!with_more.out_of_budget && with_more.cost() == 1, "{with_more:?}");
}

#[test]
fn the_regions_of_a_function_share_its_fixed_work() {
    let target = Target::generic();
    let dialect = Dialect::latest(target);
    let regions: Vec<Region> = (0..12).map(hard_region).collect();
    let outcomes = solver().solve_all(&regions, dialect, 12 * 18, 0);
    let spent: u64 = outcomes.iter().map(|outcome| outcome.work).sum();
    assert!(spent < Effort::Normal.allowance().whole.of(regions[0].instruction_count()), "{spent}");
}
