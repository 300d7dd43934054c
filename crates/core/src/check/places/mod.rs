//! Two functions that differ in places, compared in time that goes by the size of those places.
//!
//! The argument is a simulation. Both functions are walked as [chains](super::chain), side by side ([`pairing`]). A step
//! is either paired with one of the same text, or is part of a *cut*: a run of steps on each side, between two pairs.
//! Paired branches lead to paired chains, and chains that meet do so on both sides. The invariant is that the two runs
//! are at paired places, the target's memory refines the source's, and so does the latest value of each paired instruction
//! and phi. It is kept if
//!
//! - each operand of a paired instruction, and each value that a paired phi is given, refines its partner's, and
//! - each cut of the target refines that of the source, as a function.
//!
//! Most operands are the same term over paired values, and need no proof ([`numbers`]). The others, and the cuts, are
//! written as small functions and compared, with their loops unrolled ([`goals`]).
//!
//! What is paired with what is a guess ([`guess`]). A wrong one only loses the proof, and the walk is then made again
//! with a larger cut there.

mod context;
mod goals;
mod guess;
mod numbers;
mod pairing;
mod query;
mod selection;
mod setbacks;

pub use context::{Memo, Values};
pub use setbacks::Facts;

use super::Side;
use super::compare::mismatch;
use super::facts::FactChecker;
use crate::llvm::{Module, Speller, Value};
use crate::prove::{Methods, Prover};
use context::Context;
use goals::Goals;
use guess::Texts;
use pairing::Pairing;
use setbacks::Setbacks;
use std::cell::{LazyCell, RefCell};
use std::collections::BTreeSet;

/// How many times the functions are paired before the comparison gives up.
const MAX_ATTEMPTS: usize = 10;

/// A proof that holds if each of the `symbols` means in the target's module what it does in the source's, or refines it.
pub struct Proof {
    pub methods: Methods,
    pub symbols: BTreeSet<String>,
}

/// The proof that `target` refines `source`, if one is found. That none is says nothing of the two.
pub fn compare_in_places(
    source: Side,
    target: Side,
    values: Values,
    memo: &Memo,
    facts: Facts,
    prover: &mut Prover,
) -> Option<Proof> {
    let [old, new] = [source, target].map(|side| Speller::new(side.module).header(side.function));
    if old == new { compare_bodies(source, target, values, memo, facts, prover) } else { None }
}

/// As [`compare_in_places`], where the target's header is known to promise no more than the source's.
pub fn compare_bodies(
    source: Side,
    target: Side,
    values: Values,
    memo: &Memo,
    facts: Facts,
    prover: &mut Prover,
) -> Option<Proof> {
    if mismatch(source, target).is_some() || source.module.layout() != target.module.layout() {
        return None;
    }
    let mut spellers = [source, target].map(|side| Speller::new(side.module));
    let texts = Texts::of([source, target], &mut spellers);
    let [old, new] = spellers.map(|speller| speller.symbols);
    let symbols = old.intersection(&new).cloned().collect();

    let guesses = LazyCell::new(|| facts(source.function));
    let guess = |value: Value| guesses[value].clone();
    let checker = RefCell::new(FactChecker::new(source.module, source.function, &guess));
    let mut setbacks = Setbacks::default();
    for _ in 0..MAX_ATTEMPTS {
        let known = setbacks.len();
        if let Some(pairing) = Pairing::find(&texts, &mut setbacks) {
            let mut goals = Goals::new(Context::new(&texts, &pairing, values, memo, &checker), prover);
            if goals.prove(&mut setbacks)? {
                return Some(Proof { methods: goals.methods, symbols });
            }
        }
        if setbacks.len() == known {
            break;
        }
    }
    None
}

/// Checks that two modules declare some symbols alike, and those that their definitions lead to. Returns the functions
/// among them that both define, whose bodies are not looked at. The error is a symbol that differs.
pub fn differing_symbol(source: &Module, target: &Module, symbols: BTreeSet<String>) -> Result<Vec<String>, String> {
    let [mut old, mut new] = [source, target].map(Speller::new);
    let mut seen = BTreeSet::new();
    let mut functions = Vec::new();
    new.symbols = symbols;
    while let Some(name) = new.symbols.pop_first() {
        if !seen.insert(name.clone()) {
            continue;
        }
        match (source.function(&name), target.function(&name)) {
            (Some(before), Some(after)) if old.header(before) == new.header(after) => functions.push(name),
            (None, None) if old.symbol(&name) == new.symbol(&name) => {}
            _ => return Err(name),
        }
    }
    Ok(functions)
}
