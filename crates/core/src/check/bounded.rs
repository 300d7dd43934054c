//! One function with its loops unrolled as far as they are proved to run.

use super::Side;
use super::compare::BOUNDS;
use super::judgement::NO_METHOD;
use super::lowered::Lowered;
use crate::ir::{Id, Op, Program};
use crate::llvm::Type;
use crate::lower::{self, Behaviour, Builder, Options, Unsupported};
use crate::prove::{Prover, UndefInputs, Verdict};

fn lowered_to(side: Side, options: Options) -> Result<Lowered, String> {
    let mut build = Builder::default();
    let old = lower::behaviour(&mut build, side.module, side.function, options)
        .map_err(|Unsupported(what)| format!("it has {what}"))?;
    Ok(Lowered { build, old, new: Behaviour::default(), undef_inputs: UndefInputs::Wholly })
}

/// The least number of rounds within which a function's loops are proved to end.
pub fn most_rounds(side: Side, prover: &mut Prover) -> Option<usize> {
    let bounds: Vec<usize> = (1..=BOUNDS[BOUNDS.len() - 1]).collect();
    let too_few = bounds.partition_point(|&rounds| {
        let options = Options { undef: false, rounds, counts_every_round: true, inlines: true, lists_accesses: false };
        !lowered_to(side, options).is_ok_and(|mut lowered| matches!(lowered.ends(prover), Verdict::Proved(_)))
    });
    bounds.get(too_few).copied()
}

/// Such a function, with its locals and its calls seen through.
pub fn bounded(side: Side, lists_accesses: bool, prover: &mut Prover) -> Result<(Builder, Behaviour), String> {
    for rounds in BOUNDS {
        let options = Options { undef: false, rounds, counts_every_round: false, inlines: true, lists_accesses };
        let mut lowered = lowered_to(side, options)?;
        match lowered.ends(prover) {
            Verdict::Proved(_) => return Ok((lowered.build, lowered.old)),
            Verdict::Refuted(_) => {}
            Verdict::Unknown | Verdict::Vacuous => return Err(NO_METHOD.into()),
        }
    }
    Err("it has a loop that may not end".into())
}

/// A function as one program over its integer parameters, with a root for each integer that it returns, if it is scalar logic once it is [`bounded`].
pub fn unrolled(side: Side, prover: &mut Prover) -> Result<Program, String> {
    let (build, old) = bounded(side, false, prover)?;
    let is_pure = old.calls.is_empty() && !old.writes_memory && side.function.return_type != Type::Void;
    let whole = match old.result {
        Some(result) if is_pure => build.program(result.values[0].lanes.to_vec(), old.requires),
        _ => return Err("it has effects, or no integer result".into()),
    };
    let count = side.function.parameters().count();
    let is_foreign = |id: Id| {
        let node = &whole.dag[id];
        matches!(node.op, Op::Undef | Op::Unknown) || (node.op == Op::Input && node.imm as usize >= count)
    };
    let has_integer_parameters = side.function.parameters().all(|parameter| side.function[parameter].width().is_some());
    if !has_integer_parameters || whole.cone().into_iter().any(is_foreign) {
        return Err("it reads more than integer parameters".into());
    }
    let mut dag = whole.dag.sibling();
    let new = whole.dag.copy(&[&whole.requires[..], &whole.roots].concat(), &mut dag, |dag, _, node| dag.add(node));
    let renamed = |ids: &[Id]| ids.iter().map(|id| new[id]).collect();
    Ok(Program {
        dag,
        inputs: whole.inputs[..count].to_vec(),
        roots: renamed(&whole.roots),
        requires: renamed(&whole.requires),
    })
}
