//! Whether one function refines another.
//!
//! Both are lowered over the same inputs. All that the outside can see of them becomes pairs of roots: which function
//! each call is of, its arguments, the result, and a byte of memory at each call and at the return. The byte's address
//! is an input, so the proof covers every byte.

use super::definitions::differing_definition;
use super::finding::{Finding, Legend, NO_METHOD, Subject};
use crate::ir::{Id, Op, Program, Width};
use crate::llvm::{Function, Module};
use crate::lower::{self, Behaviour, Builder, Event, Options};
use crate::prove::{Budget, Meter, Prover, UndefInputs, Verdict};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// The bounds that are tried for a loop. One over the bits of a word enters its header once more than it has bits.
const BOUNDS: [usize; 6] = [3, 9, 17, 33, 65, 129];
/// The bound within which a loop that may not end is searched for a counterexample first.
const SHORT_RUNS: usize = 9;
/// The most work on one pair, in the units of a [`Meter`].
const MAX_WORK: u64 = 20_000_000;

#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
}

#[derive(Clone, Copy)]
pub(crate) struct Settings {
    /// Whether an argument may be undef, unless it is `noundef`.
    pub undef: bool,
    /// The most rounds to try for a loop.
    pub unroll: Option<usize>,
}

/// What is compared.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// Two functions, with the functions of their modules that they call.
    WithCallees,
    /// Two functions, to which all callees are unknown.
    Alone,
    /// Two pieces of functions, whose inputs are values that may be undef in some of their bits.
    Piece,
}

/// The two functions, lowered.
struct Lowered {
    build: Builder,
    old: Behaviour,
    new: Behaviour,
    undef_inputs: UndefInputs,
}

/// The roots of the two programs, pair by pair.
#[derive(Default)]
struct Roots {
    old: Vec<Id>,
    new: Vec<Id>,
    subjects: Vec<Subject>,
    /// All of the source's results, whether or not they need a proof.
    results: Vec<Id>,
}

/// One thing that the outside sees, in the source and in the target.
struct Sight {
    lanes: [Vec<Id>; 2],
    subjects: Vec<Subject>,
}

impl Lowered {
    fn new(source: Side, target: Side, options: Options, undef_inputs: UndefInputs) -> Result<Lowered, Finding> {
        let mut build = Builder::for_proof();
        let mut lower = |side: Side, name: &str| {
            let lowered = lower::behaviour(&mut build, side.module, side.function, options);
            lowered.map_err(|what| Finding::Unsupported(format!("the {name}: it has {}", what.0)))
        };
        let old = lower(source, "source")?;
        let mut new = lower(target, "target")?;
        if let Some(name) = differing_definition(source, target, new.unseen.iter().cloned().collect()) {
            new.note_unmodelled(&format!("another definition of `@{name}` than the source"));
        }
        Ok(Lowered { build, old, new, undef_inputs })
    }

    /// Whether some loop of either function runs past where it was cut. `None` if none was cut.
    fn overruns(&mut self) -> Option<Id> {
        let always = self.build.dag.truth(true);
        let overruns = self.old.overruns.iter().chain(&self.new.overruns).copied();
        overruns.reduce(|any, more| self.build.choose(more, always, any))
    }

    fn source_requires(&self) -> Vec<Id> {
        [&self.build.axioms[..], &self.old.requires].concat()
    }

    /// Whether every loop ends within its bound, wherever the source is defined.
    fn ends(&mut self, prover: &mut Prover) -> Verdict {
        let Some(overruns) = self.overruns() else { return Verdict::Proved(Default::default()) };
        let never = self.build.dag.truth(false);
        let source = self.build.program(vec![never], self.source_requires());
        prover.refines_for(&source, &self.build.program(vec![overruns], Vec::new()), Budget::FULL, self.undef_inputs)
    }

    /// The lanes that `of` gives for whichever of `events` happens, or `otherwise`. `None` if it gives none for any.
    fn when(&mut self, events: &[Event], of: impl Fn(&Event) -> Option<Vec<Id>>) -> Option<Vec<Id>> {
        let mut merged: Option<Vec<Id>> = None;
        for event in events {
            let Some(lanes) = of(event) else { continue };
            let poison = || lanes.iter().map(|&lane| self.build.dag.poison(self.build.dag[lane].width)).collect();
            let others: Vec<Id> = merged.unwrap_or_else(poison);
            merged = Some(
                lanes.iter().zip(others).map(|(&lane, other)| self.build.choose(event.happens, lane, other)).collect(),
            );
        }
        merged
    }

    /// Passing undef where `noundef` is promised is undefined behaviour. A target that refines a value which the source
    /// promises so much of needs no proof of its own.
    fn require_defined(&mut self, events: [&[Event]; 2], callee: &str, at: usize) {
        let [old, new] = events.map(|events| events.iter().filter(|event| event.callee == callee).collect::<Vec<_>>());
        let is_promised = !old.is_empty() && old.iter().all(|event| event.values[at].noundef);
        let always = self.build.dag.truth(true);
        let new = if is_promised { Vec::new() } else { new };
        for (events, requires) in [(old, &mut self.old.requires), (new, &mut self.new.requires)] {
            for event in events.into_iter().filter(|event| event.values[at].noundef) {
                for &lane in &event.values[at].lanes {
                    let is_defined = self.build.is_defined(lane);
                    requires.push(self.build.choose(event.happens, is_defined, always));
                }
            }
        }
    }

    /// Where only some of the source's calls with one number make a promise, the target's may make it only on their runs.
    fn require_promises(&mut self, old: &[Event], new: &[Event]) {
        for event in new {
            for promise in &event.promises {
                let alike = old.iter().filter(|old| old.callee == event.callee);
                let (with, without): (Vec<&Event>, Vec<&Event>) = alike.partition(|old| old.promises.contains(promise));
                if with.is_empty() || without.is_empty() {
                    continue;
                }
                let always = self.build.dag.truth(true);
                let mut is_promised = self.build.dag.truth(false);
                for old in with {
                    is_promised = self.build.choose(old.happens, always, is_promised);
                }
                self.new.requires.push(self.build.choose(event.happens, is_promised, always));
            }
        }
    }

    /// What the outside sees at the calls with one number, or with `None` at the return.
    fn sights(&mut self, number: Option<u128>, events: [&[Event]; 2]) -> Vec<Sight> {
        let mut sights = Vec::new();
        let mut kinds: Vec<&Event> = events.iter().copied().flatten().collect();
        kinds.sort_by_key(|event| &event.callee);
        kinds.dedup_by_key(|event| &event.callee);
        if let Some(number) = number {
            let callees: Vec<String> = kinds.iter().map(|kind| kind.callee.clone()).collect();
            let lanes = events.map(|events| {
                let mut which = self.build.dag.constant(Width::I32, 0);
                for event in events {
                    let position = callees.binary_search(&event.callee).expect("it is listed");
                    let this = self.build.dag.constant(Width::I32, position as u128 + 1);
                    which = self.build.choose(event.happens, this, which);
                }
                vec![which]
            });
            sights.push(Sight { lanes, subjects: vec![Subject::Callee { number, callees }] });
        }
        // Where only one side has an event, the callees differ or the other has undefined behaviour.
        for kind in &kinds {
            for (at, value) in kind.values.iter().enumerate() {
                self.require_defined(events, &kind.callee, at);
                let lanes = |event: &Event| Some(event.values[at].lanes.to_vec());
                let of_kind = |event: &Event| if event.callee == kind.callee { lanes(event) } else { None };
                let [Some(old), Some(new)] = events.map(|events| self.when(events, of_kind)) else { continue };
                let subject = |path: &String| match number {
                    Some(number) => {
                        Subject::Argument(format!("argument {}{path} of call {number}, of {},", at + 1, kind.callee))
                    }
                    None => Subject::Result(path.clone()),
                };
                sights.push(Sight { lanes: [old, new], subjects: value.paths.iter().map(subject).collect() });
            }
        }
        let count = if self.old.uses_tags || self.new.uses_tags { 2 } else { 1 };
        let memory = |event: &Event| Some(event.memory.as_ref()?.get(..count)?.to_vec());
        if let [Some(old), Some(new)] = events.map(|events| self.when(events, memory)) {
            let when = number.map_or("at the return".into(), |number| format!("at call {number}"));
            sights.push(Sight { lanes: [old, new], subjects: vec![Subject::Byte(when.clone()), Subject::Tag(when)] });
        }
        sights
    }

    fn roots(&mut self) -> Roots {
        let (old_calls, new_calls) = (self.old.calls.clone(), self.new.calls.clone());
        let numbers: std::collections::BTreeSet<u128> = old_calls.keys().chain(new_calls.keys()).copied().collect();
        let mut sights = Vec::new();
        for number in numbers {
            let events = [&old_calls, &new_calls].map(|calls| calls.get(&number).map_or(&[][..], Vec::as_slice));
            self.require_promises(events[0], events[1]);
            sights.extend(self.sights(Some(number), events));
        }
        let (old_result, new_result) = (self.old.result.clone(), self.new.result.clone());
        sights.extend(self.sights(None, [old_result.as_slice(), new_result.as_slice()]));

        let mut roots = Roots::default();
        for Sight { lanes: [old, new], subjects } in sights {
            let tag = self.build.fresh_tag();
            if matches!(subjects.first(), Some(Subject::Result(_))) {
                roots.results.extend(&old);
            }
            // A freeze is never the same term in both, so these are the same on every run.
            if old == new {
                continue;
            }
            for ((old, new), subject) in old.into_iter().zip(new).zip(subjects) {
                roots.old.push(self.build.read(old, tag));
                roots.new.push(self.build.read(new, tag));
                roots.subjects.push(subject);
            }
        }
        roots
    }

    /// Something that the target promises, and that is neither checked nor promised by the source.
    fn unchecked_promise(&self) -> Option<&String> {
        self.new.unmodelled.as_ref().or(self.new.promises.difference(&self.old.promises).next())
    }

    /// The verdict on the runs in which every loop ends within its bound.
    fn decide(mut self, prover: &mut Prover, budget: Budget) -> Finding {
        let roots = self.roots();
        let mut assumed = self.source_requires();
        if let Some(overruns) = self.overruns() {
            assumed.push(self.build.dag.simplify_not(overruns));
        }
        let known: crate::ir::IdSet = assumed.iter().copied().collect();
        let required = self.new.requires.iter().copied().filter(|required| !known.contains(required)).collect();
        let source = self.build.program(roots.old, assumed);
        let verdict = prover.refines_for(&source, &self.build.program(roots.new, required), budget, self.undef_inputs);

        let inexact = self.old.inexact.as_ref().or(self
            .new
            .inexact
            .as_ref()
            .filter(|&what| self.new.unmodelled.as_ref() != Some(what)));
        match (&verdict, self.unchecked_promise(), inexact) {
            (Verdict::Proved(_), Some(promise), _) => {
                return Finding::Unsupported(format!("the target: it has {promise}, which is not modelled"));
            }
            (Verdict::Refuted(_), _, Some(what)) => {
                return Finding::Unknown(format!(
                    "a counterexample was found, but {what} is not modelled exactly and may rule it out"
                ));
            }
            _ => {}
        }
        // A function with effects does something even if its result is poison.
        let has_effects = !self.old.calls.is_empty() || self.old.writes_memory;
        let values = Program { roots: if has_effects { Vec::new() } else { roots.results }, ..source.clone() };
        if matches!(verdict, Verdict::Proved(_)) && prover.is_vacuous(&values) {
            return Finding::Vacuous;
        }
        Finding::of(
            &source,
            &verdict,
            &Legend { roles: &self.build.roles, unknowns: &self.build.unknowns, subjects: &roots.subjects },
        )
    }
}

fn bounds(settings: &Settings) -> Vec<usize> {
    let most = settings.unroll.unwrap_or(BOUNDS[BOUNDS.len() - 1]);
    BOUNDS.into_iter().filter(|&rounds| rounds < most).chain([most]).collect()
}

fn compare_with(
    source: Side,
    target: Side,
    settings: &Settings,
    scope: Scope,
    prover: &mut Prover,
) -> Result<Finding, Finding> {
    let options = |rounds: usize| Options {
        undef: settings.undef,
        rounds,
        counts_every_round: settings.unroll.is_some(),
        inlines: scope == Scope::WithCallees,
        lists_accesses: false,
    };
    let undef_inputs = if scope == Scope::Piece { UndefInputs::InPart } else { UndefInputs::Wholly };
    let mut tried = 0;
    let mut why = "a loop may run for more than";
    for rounds in bounds(settings) {
        let mut lowered = match Lowered::new(source, target, options(rounds), undef_inputs) {
            Err(_) if tried > 0 => break,
            lowered => lowered?,
        };
        tried = rounds;
        match lowered.ends(prover) {
            Verdict::Proved(of_bound) => {
                return Ok(match lowered.decide(prover, Budget::FULL) {
                    Finding::Proved(methods) => Finding::Proved(methods.and(of_bound)),
                    other => other,
                });
            }
            Verdict::Refuted(_) => {}
            _ => {
                why = "a loop was not proved to end within";
                break;
            }
        }
    }
    let mut searched = vec![SHORT_RUNS.min(tried), tried];
    searched.dedup();
    for rounds in searched {
        if let refuted @ Finding::Refuted(_) =
            Lowered::new(source, target, options(rounds), undef_inputs)?.decide(prover, Budget::QUICK)
        {
            return Ok(refuted);
        }
    }
    Ok(Finding::Unknown(format!("{why} {tried} rounds; `--unroll` sets how many are tried")))
}

fn calls_own_function(side: Side) -> bool {
    side.function.values.values().filter_map(lower::callee_name).any(|name| side.module.function(name).is_some())
}

/// Whether one expression or snippet may replace another.
pub(crate) fn compare_programs(
    source: &Program,
    target: &Program,
    settings: &Settings,
    prover: &mut Prover,
) -> Finding {
    if !settings.undef {
        return Finding::of_programs(source, &prover.verify(source, target));
    }
    let mut marked = target.with_reads_marked();
    for (at, (old, new)) in source.inputs.iter().zip(&target.inputs).enumerate() {
        if old.may_be_undef && !new.may_be_undef {
            let input = marked.dag.input(old.width, at);
            let reads = [0, 1].map(|tag| marked.dag.read(input, tag));
            marked.requires.push(marked.dag.op(Op::Eq, &reads));
        }
    }
    Finding::of_programs(source, &prover.verify(&source.with_reads_marked(), &marked))
}

/// Whether `target` may replace `source`.
pub(crate) fn compare(source: Side, target: Side, settings: &Settings, prover: &mut Prover) -> Finding {
    prover.meter = Meter::with_limit(prover.meter.limit.min(MAX_WORK));
    // A fault in bitsat costs one pair, and not the batch.
    catch_unwind(AssertUnwindSafe(|| compare_functions(source, target, settings, prover)))
        .unwrap_or_else(|_| Finding::Unknown("bitsat failed on this pair, which is a bug".into()))
}

/// As [`compare`], for two functions with one header that were cut out of others.
pub(super) fn compare_pieces(source: Side, target: Side, settings: &Settings, prover: &mut Prover) -> Finding {
    compare_with(source, target, settings, Scope::Piece, prover).unwrap_or_else(|unsupported| unsupported)
}

fn compare_functions(source: Side, target: Side, settings: &Settings, prover: &mut Prover) -> Finding {
    let parameters =
        |side: Side| side.function.parameters().map(|value| side.function[value].ty.clone()).collect::<Vec<_>>();
    if parameters(source) != parameters(target) || source.function.return_type != target.function.return_type {
        return Finding::Unsupported("the source and the target have different types".into());
    }
    let is_scalar = |side: Side| lower::whole(side.module, side.function).is_ok();
    if source.module.layout() != target.module.layout() && !(is_scalar(source) && is_scalar(target)) {
        return Finding::Unsupported("the source and the target have different data layouts".into());
    }
    // Unlike other attributes, this one allows more, so a target may not drop it.
    let may_access_null = |side: Side| side.function.attributes.has("null_pointer_is_valid");
    if may_access_null(source) && !may_access_null(target) {
        return Finding::Unsupported("the source: it has `null_pointer_is_valid`, which is not modelled".into());
    }
    let inlined =
        compare_with(source, target, settings, Scope::WithCallees, prover).unwrap_or_else(|unsupported| unsupported);
    if !matches!(inlined, Finding::Unknown(_) | Finding::Unsupported(_))
        || !(calls_own_function(source) || calls_own_function(target))
    {
        return inlined;
    }
    // A callee may be beyond us and its caller not. If it is one function in both, it can be taken as unknown.
    match compare_with(source, target, settings, Scope::Alone, prover) {
        Ok(proved @ Finding::Proved(_)) => proved,
        _ => inlined,
    }
}

/// A function with its loops unrolled as far as they are proved to run, and its locals and calls seen through.
pub(crate) fn bounded(side: Side, lists_accesses: bool, prover: &mut Prover) -> Result<(Builder, Behaviour), String> {
    for rounds in BOUNDS {
        let options = Options { undef: false, rounds, counts_every_round: false, inlines: true, lists_accesses };
        let mut build = Builder::default();
        let old = lower::behaviour(&mut build, side.module, side.function, options)
            .map_err(|what| format!("it has {}", what.0))?;
        let mut lowered = Lowered { build, old, new: Behaviour::default(), undef_inputs: UndefInputs::Wholly };
        match lowered.ends(prover) {
            Verdict::Proved(_) => return Ok((lowered.build, lowered.old)),
            Verdict::Refuted(_) => {}
            _ => return Err(NO_METHOD.into()),
        }
    }
    Err("it has a loop that may not end".into())
}

/// A function as one program over its integer parameters, if it is scalar logic once it is [`bounded`].
pub(crate) fn unrolled(side: Side, prover: &mut Prover) -> Result<Program, String> {
    let (build, old) = bounded(side, false, prover)?;
    let is_pure = old.calls.is_empty() && !old.writes_memory && side.function.return_type.width().is_some();
    let Some(result) = old.result.filter(|_| is_pure) else {
        return Err("it has effects, or no integer result".into());
    };
    let whole = build.program(result.values[0].lanes.to_vec(), old.requires);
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
