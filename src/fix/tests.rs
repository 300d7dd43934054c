//! The proof can fail: no fault in the printer gets a wrong patch past it.

use super::write::{FAULTS, Fault};
use super::{Fixer, Kind, Outcome};
use crate::engine::cost::{Objective, Target};
use crate::engine::effort::Effort;
use crate::engine::rules::RuleSet;
use crate::engine::solve::Solver;
use crate::fix::project::Unit;
use crate::prove::Engine;
use crate::rewrite::targets::Targets;
use crate::testing::has_tools;
use rayon::prelude::*;
use std::borrow::Cow;

const TARGET: &str = "x86-64-v3";
/// Some faults draw a warning, which would stop them before the proof.
const SOURCE: &str = "\
#pragma clang diagnostic ignored \"-Weverything\"
#include <stdint.h>
void show(unsigned);
void parities(const uint16_t *all, int count) {
    for (int i = 0; i < count; i++) {
        uint16_t word = all[i];
        unsigned odd = 0;
        for (; word; word >>= 1)
            odd ^= word & 1;
        show(odd);
    }
}
void sum(unsigned a, unsigned b) { show((a | b) * 3 - (a & b) - (a ^ b) * 2); show(b); }
unsigned zeros(uint64_t x) { unsigned n = 0; for (uint64_t bit = 1; bit && !(x & bit); bit <<= 1) n++; return n; }
uint32_t average(uint32_t a, uint32_t b) {
    uint32_t r = 0;
    for (int i = 0; i < 32; i += 8) r |= (((a >> i & 255) + (b >> i & 255)) / 2) << i;
    return r;
}
unsigned below(unsigned a, unsigned b) { return ((~a & b) | (~(a ^ b) & (a - b))) >> 31; }
uint32_t ungray(uint32_t g) { uint32_t b = 0; for (; g; g >>= 1) b ^= g; return b; }
uint32_t lowest_clear(uint32_t x) { uint32_t bit = 1; while (bit & x) bit <<= 1; return bit; }
uint64_t pair(uint32_t x) { uint64_t r = 0; for (int i = 0; i < 32; i++) if (x >> i & 1) r |= 1ull << (i + 16); return r; }
";

/// For each of the [`FAULTS`], a function whose patch it makes wrong.
const VICTIMS: [&str; FAULTS.len()] = [
    "zeros",
    "sum",
    "average",
    "average",
    "below",
    "lowest_clear",
    "pair",
    "zeros",
    "zeros",
    "zeros",
    "parities",
    "ungray",
    "sum",
    "sum",
];

/// The code of a function's patches, and of those that were not proved.
fn run(unit: &Unit, solver: &Solver, function: &str, fault: Option<Fault>) -> [Vec<String>; 2] {
    let fixer = Fixer {
        solver,
        prover: &crate::engine::tactics::prover(Engine::Z3Only),
        targets: &Targets::One(Cow::Borrowed(Target::built_in(TARGET, Objective::Size).unwrap())),
        allows_timing_changes: true,
        is_for_style: false,
        is_wanted: &|_, name| name == function,
        refusal: &|_| None,
        fault,
    };
    let Outcome { findings, failures } = fixer.run(std::slice::from_ref(unit), &[], &|_| {});
    assert_eq!(failures, []);
    let [mut patched, mut unproved] = [Vec::new(), Vec::new()];
    for finding in findings {
        match finding.kind {
            Kind::Patch { gain, .. } => patched.push(gain.code),
            Kind::Unpatched { gain, reason } if reason.contains("not proved") => unproved.push(gain.code),
            _ => {}
        }
    }
    [patched, unproved]
}

#[test]
fn each_fault_in_the_printer_is_caught() {
    if !has_tools(&["clang-22", "opt-22", "llc-22"]) {
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("bits.c");
    std::fs::write(&path, SOURCE).unwrap();
    let unit = Unit::of(&path, &[], Target::built_in(TARGET, Objective::Size).unwrap().machine.as_ref()).unwrap();
    let solver = Solver::new(RuleSet::new(Vec::new()), Effort::Normal);
    FAULTS.par_iter().zip(VICTIMS).for_each(|(&(name, fault), function)| {
        let [right, unproved] = run(&unit, &solver, function, None);
        assert!(right.len() == 1 && unproved.is_empty(), "{function}: {right:?} {unproved:?}");
        let [patched, unproved] = run(&unit, &solver, function, Some(fault));
        assert!(patched.is_empty() && unproved.len() == 1, "{name}: {patched:?} {unproved:?}");
    });
}
