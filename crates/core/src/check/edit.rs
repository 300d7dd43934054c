//! The check of what the optimizer wrote for one function, from the two texts.
//!
//! The optimizer says where each instruction came from, and which window justifies each change. Those are hints: all
//! of them are checked, and a wrong one only loses the proof.
//!
//! The argument is a simulation. Each value of the source that is still needed has an *image* in the target, which
//! refines it. The two functions have the same effects, token for token and in the same order, on operands that are
//! images ([`outline`](super::outline)). An unchanged instruction over images is an image. A changed value's image is
//! proved to be one in its window ([`window`](super::window)), where other values are inputs, so each proof is of a
//! bounded size and unchanged code needs none.

use super::compare::{compare, compare_pieces};
use super::facts::FactChecker;
use super::hints::{Change, Origin, Rejection, prove};
use super::outline::Outline;
use super::{Cut, Judgement, Settings, Side, pruned, replaced, window};
use crate::ir::{Constraints, Input, Width};
use crate::llvm::{Function, Module, Value};
use crate::lower::{self, Builder, Unsupported};
use crate::prove::{Methods, Prover};
use rayon::prelude::*;

pub enum Hints<'h> {
    /// Both functions are loop-free scalar logic, and are compared as a whole.
    Whole,
    /// They are compared as a whole, with their loops unrolled and their locals seen through.
    Unrolled,
    /// They are the same but for this piece of the source, which is compared in that way with what stands in its place.
    Piece(&'h Cut<'h>),
    /// The target is these values of the source, and its branches on constants are jumps.
    Pruned(&'h [Value]),
    Windows {
        /// One for each of the target's instructions.
        origins: Vec<Origin>,
        /// In the order of the function.
        changes: Vec<Change>,
        /// What is said to hold of a value unless it is poison.
        facts: &'h (dyn Fn(Value) -> Constraints + Sync),
    },
}

fn check_whole(
    module: &Module,
    source: &Function,
    target: &Function,
    prover: &mut Prover,
) -> Result<Vec<Methods>, Rejection> {
    let mut build = Builder::for_proof();
    let arguments = lower::scalar_arguments(&mut build, source);
    let old = lower::logic(&mut build, module, source, &arguments)
        .map_err(|Unsupported(what)| format!("the input has {what}"))?;
    let new = lower::logic(&mut build, module, target, &arguments)
        .map_err(|Unsupported(what)| format!("the output has {what}"))?;
    // The headers are the same, so if the result must be defined, a refinement of the source's is.
    let assumed = [old.requires, old.result_requires].concat();
    let tag = build.fresh_tag();
    let [old_root, new_root] = [old.restricted, new.restricted].map(|root| build.read(root, tag));
    let proof = prove(&build.program(vec![old_root], assumed), &build.program(vec![new_root], new.requires), prover)?;
    proof.map(|methods| vec![methods]).ok_or(Rejection::Unproved(vec![0]))
}

fn conclude(judgement: Judgement) -> Result<Vec<Methods>, Rejection> {
    match judgement {
        Judgement::Proved(methods) => Ok(vec![methods]),
        Judgement::Refuted(_) => Err(Rejection::Refuted),
        _ => Err(Rejection::Unproved(vec![0])),
    }
}

fn check_unrolled(
    module: &Module,
    source: &Function,
    target: &Function,
    prover: &mut Prover,
) -> Result<Vec<Methods>, Rejection> {
    let [source, target] = [source, target].map(|function| Side { module, function });
    conclude(compare(source, target, &Settings { undef: true, unroll: None }, prover))
}

fn check_piece(module: &Module, cut: &Cut, target: &Function, prover: &mut Prover) -> Result<Vec<Methods>, Rejection> {
    let read = |text: &str| module.read_function(text).map_err(|error| format!("a piece is not valid: {error}"));
    let old = read(&cut.as_function())?;
    let new = read(&replaced::replacement(cut, target, module.text_of(target))?)?;
    let may_be_undef = lower::may_be_undef(cut.function);
    let undef = cut.inputs.iter().any(|&input| may_be_undef.contains(input));
    let [old, new] = [&old, &new].map(|function| Side { module, function });
    conclude(compare_pieces(old, new, &Settings { undef, unroll: None }, prover))
}

/// What a window may assume of one of its inputs.
fn input(function: &Function, value: Value, width: Width, may_be_undef: bool) -> Input {
    let instruction = &function[value];
    let own = instruction.as_input(width);
    Input { may_be_undef, noundef: own.noundef || instruction.is_freeze(), ..own }
}

/// The outcome of one change's proof, which has a prover of its own.
struct Attempt {
    /// `None` if it is unknown.
    proof: Option<Methods>,
    clock_struck: bool,
}

fn check_windows(
    module: &Module,
    outline: &Outline,
    changes: &[Change],
    facts: &(dyn Fn(Value) -> Constraints + Sync),
    prover: &mut Prover,
) -> Result<Vec<Methods>, Rejection> {
    let source = outline.source;
    window::check_freezes(outline, changes)?;
    let may_be_undef = lower::may_be_undef(source);
    let attempt = |(number, change): (usize, &Change)| {
        let describe = |value: Value, width: Width| {
            let mut input = input(source, value, width, may_be_undef.contains(value));
            if change.relies_on.contains(&value) {
                input.constraints = facts(value);
            }
            input
        };
        let [old, new] = window::programs(module, outline, number, change, describe)?;
        let mut prover = prover.clone();
        let proof = prove(&old, &new, &mut prover)?;
        Ok(Attempt { proof, clock_struck: prover.clock_struck })
    };
    let attempts: Vec<Attempt> = changes.par_iter().enumerate().map(attempt).collect::<Result<_, Rejection>>()?;

    let mut fact_checker = FactChecker::new(module, source, facts);
    let (mut methods, mut unproved) = (Vec::new(), Vec::new());
    for (number, attempt) in attempts.into_iter().enumerate() {
        prover.clock_struck |= attempt.clock_struck;
        match attempt.proof {
            Some(proof) if fact_checker.hold(&changes[number].relies_on, prover) => methods.push(proof),
            _ => unproved.push(number),
        }
    }
    if unproved.is_empty() { Ok(methods) } else { Err(Rejection::Unproved(unproved)) }
}

/// Reads `text` back as the new text of `source`, and proves that it refines it. Returns the methods of each change.
pub fn check_edit(
    module: &Module,
    source: &Function,
    text: &str,
    hints: &Hints,
    prover: &mut Prover,
) -> Result<Vec<Methods>, Rejection> {
    let target = module.read_function(text).map_err(|error| format!("the output is not valid: {error}"))?;
    if target.skips_numbers && !source.skips_numbers && module.version.is_some_and(|version| version < 19) {
        return Err("the output skips a number, which this version of LLVM does not accept".into());
    }
    if text[..target.body_start] != module.text_of(source)[source.span.start..source.body_start] {
        return Err("the function's header has changed".into());
    }
    match hints {
        Hints::Whole => check_whole(module, source, &target, prover),
        Hints::Unrolled => check_unrolled(module, source, &target, prover),
        Hints::Piece(cut) if std::ptr::eq(cut.function, source) => check_piece(module, cut, &target, prover),
        Hints::Piece(_) => Err("the piece is of another function".into()),
        Hints::Pruned(kept) => {
            pruned::check(module, source, &target, kept)?;
            Ok(Vec::new())
        }
        Hints::Windows { origins, changes, facts } => {
            let outline = Outline::check(module.text_of(source), source, text, &target, origins, changes)?;
            check_windows(module, &outline, changes, *facts, prover)
        }
    }
}
