//! Whether one function refines another: which bounds are tried for their loops, and whether their callees are inlined.

use super::judgement::Judgement;
use super::lowered::Lowered;
use super::side::{Settings, Side};
use crate::ir::{Op, Program};
use crate::llvm::{Attributes, Function};
use crate::lower::{self, Options};
use crate::prove::{Budget, Prover, UndefInputs, Verdict};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The bounds that are tried for a loop. One over the bits of a word enters its header once more than it has bits.
pub(super) const BOUNDS: [usize; 6] = [3, 9, 17, 33, 65, 129];
/// The bound within which a loop that may not end is searched for a counterexample first.
const SHORT_RUNS: usize = 9;
/// The most work on one pair, in the units of a [`Meter`].
const MAX_WORK: u64 = 20_000_000;

/// What is compared.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Two functions, with the functions of their modules that they call.
    WithCallees,
    /// Two functions, to which all callees are unknown.
    Alone,
    /// Two pieces of functions, whose inputs are values that may be undef in some of their bits.
    Piece,
    /// The same, with the functions that they call.
    PieceWithCallees,
}

fn bounds(settings: &Settings) -> Vec<usize> {
    let most = settings.unroll.unwrap_or(BOUNDS[BOUNDS.len() - 1]);
    BOUNDS.into_iter().filter(|&rounds| rounds < most).chain([most]).collect()
}

fn compare_with(source: Side, target: Side, settings: &Settings, scope: Scope, prover: &mut Prover) -> Judgement {
    let is_piece = matches!(scope, Scope::Piece | Scope::PieceWithCallees);
    let undef_inputs = if is_piece { UndefInputs::InPart } else { UndefInputs::Wholly };
    let lowered_to = |rounds: usize| {
        let options = Options {
            undef: settings.undef,
            rounds,
            counts_every_round: settings.unroll.is_some(),
            inlines: matches!(scope, Scope::WithCallees | Scope::PieceWithCallees),
            lists_accesses: false,
        };
        Lowered::new(source, target, options, undef_inputs)
    };
    let mut tried = 0;
    let mut why = "a loop may run for more than";
    for rounds in bounds(settings) {
        let mut lowered = match lowered_to(rounds) {
            Ok(lowered) => lowered,
            Err(reason) if tried == 0 => return Judgement::Unsupported(reason),
            // It was lowered to a smaller bound, which may still hold a counterexample.
            Err(_) => break,
        };
        tried = rounds;
        match lowered.ends(prover) {
            Verdict::Proved(of_bound) => {
                return match lowered.decide(prover, Budget::Full) {
                    Judgement::Proved(methods) => Judgement::Proved(methods.and(of_bound)),
                    other => other,
                };
            }
            Verdict::Refuted(_) => {}
            Verdict::Unknown | Verdict::Vacuous => {
                why = "a loop was not proved to end within";
                break;
            }
        }
    }

    // With no bound that is proved, the runs within one can only refute.
    let mut searched = vec![SHORT_RUNS.min(tried), tried];
    searched.dedup();
    // A piece may start in a state that its function never gives it, so its counterexamples are of no use.
    searched.retain(|_| !is_piece && !prover.meter.is_late());
    for rounds in searched {
        let judgement = match lowered_to(rounds) {
            Ok(lowered) => lowered.decide(prover, Budget::Quick),
            Err(reason) => return Judgement::Unsupported(reason),
        };
        if matches!(judgement, Judgement::Refuted(_)) {
            return judgement;
        }
    }
    Judgement::Unknown(format!("{why} {tried} rounds; `--unroll` sets how many are tried"))
}

pub(super) fn calls_own_function(side: Side) -> bool {
    side.function.values.values().filter_map(lower::callee_name).any(|name| side.module.function(name).is_some())
}

/// Whether one expression or snippet may replace another.
pub fn compare_programs(source: &Program, target: &Program, settings: &Settings, prover: &mut Prover) -> Judgement {
    if !settings.undef {
        return Judgement::of_programs(source, &prover.verify(source, target));
    }
    let mut marked = target.with_reads_marked();
    for (at, (old, new)) in source.inputs.iter().zip(&target.inputs).enumerate() {
        if old.may_be_undef && !new.may_be_undef {
            // The target alone promises that it is not undef, so two reads of it must agree.
            let input = marked.dag.input(old.width, at);
            let reads = [0, 1].map(|tag| marked.dag.read(input, tag));
            marked.requires.push(marked.dag.op(Op::Eq, &reads));
        }
    }
    Judgement::of_programs(source, &prover.verify(&source.with_reads_marked(), &marked))
}

/// Whether `target` may replace `source`.
pub fn compare(source: Side, target: Side, settings: &Settings, prover: &mut Prover) -> Judgement {
    prover.allow(prover.meter.limit.min(MAX_WORK));
    guarded(|| compare_functions(source, target, settings, prover))
        .unwrap_or_else(|| Judgement::Unknown("bitsat failed on this pair, which is a bug".into()))
}

/// A fault in bitsat costs one pair, and not the batch.
pub(super) fn guarded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// As [`compare`], for two functions with one header that were cut out of others.
pub(super) fn compare_pieces(source: Side, target: Side, settings: &Settings, prover: &mut Prover) -> Judgement {
    with_or_without_callees(source, target, settings, [Scope::PieceWithCallees, Scope::Piece], prover)
}

fn abi(function: &Function) -> Vec<Vec<&str>> {
    let parameters = function.parameters().map(|parameter| &function[parameter].attributes);
    [&function.return_attributes].into_iter().chain(parameters).map(Attributes::abi).collect()
}

/// Why two functions cannot be compared, whatever their bodies do.
pub(super) fn mismatch(source: Side, target: Side) -> Option<&'static str> {
    let parameters =
        |side: Side| side.function.parameters().map(|value| side.function[value].ty.clone()).collect::<Vec<_>>();
    if parameters(source) != parameters(target) || source.function.return_type != target.function.return_type {
        return Some("the source and the target have different types");
    }
    if abi(source.function) != abi(target.function) {
        return Some(
            "the source and the target have different calling conventions, or pass a value in different places",
        );
    }
    let is_scalar = |side: Side| lower::whole(side.module, side.function).is_ok();
    if source.module.layout() != target.module.layout() && !(is_scalar(source) && is_scalar(target)) {
        return Some("the source and the target have different data layouts");
    }
    // Unlike other attributes, this one allows more, so a target may not drop it.
    let may_access_null = |side: Side| side.function.attributes.has("null_pointer_is_valid");
    if may_access_null(source) && !may_access_null(target) {
        return Some("the source: it has `null_pointer_is_valid`, which is not modelled");
    }
    None
}

fn compare_functions(source: Side, target: Side, settings: &Settings, prover: &mut Prover) -> Judgement {
    if let Some(reason) = mismatch(source, target) {
        return Judgement::Unsupported(reason.into());
    }
    with_or_without_callees(source, target, settings, [Scope::WithCallees, Scope::Alone], prover)
}

fn with_or_without_callees(
    source: Side,
    target: Side,
    settings: &Settings,
    [with, without]: [Scope; 2],
    prover: &mut Prover,
) -> Judgement {
    let inlined = compare_with(source, target, settings, with, prover);
    let is_open = matches!(inlined, Judgement::Unknown(_) | Judgement::Unsupported(_));
    if !is_open || !(calls_own_function(source) || calls_own_function(target)) {
        return inlined;
    }
    // A callee may be beyond us and its caller not. If it is one function in both, it can be taken as unknown.
    match compare_with(source, target, settings, without, prover) {
        proved @ Judgement::Proved(_) => proved,
        _ => inlined,
    }
}
