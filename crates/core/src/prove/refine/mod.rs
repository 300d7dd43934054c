//! Refinement: the target is defined wherever the source is, and has the source's value wherever that has one.
//!
//! A read of undef, or a freeze of poison, may take any value. The target's choices are variables of the claim, so the
//! proof covers them all. For the source it is enough that *some* choices match, which
//! [`strategies`] looks for.
//!
//! One order must be kept. A freeze chooses before the results are read, so it may not copy a bare read of undef.

mod canonical;
mod choices;
mod pair;
mod questions;
mod strategies;
mod undef;
mod unknowns;

pub use pair::{Counterexample, Fault};

use super::{Answer, Budget, Claim, Engine, Methods, Prover};
use crate::ir::poison::{Encoded, Folding, Open, encode};
use crate::ir::random::Sampler;
use crate::ir::{Dag, Id, IdMap, IdSet, Op, Program, Width};
use canonical::Canonical;
use pair::{Pair, Side, Strategy};
use rustc_hash::FxHashMap;
use undef::{Expanded, expand};
use unknowns::{Unknowns, variable};

#[derive(Clone, Debug)]
pub enum Verdict {
    Proved(Methods),
    Refuted(Counterexample),
    /// The source never has a value, so anything would refine it.
    Vacuous,
    Unknown,
}

/// What an input that may be undef can be.
#[derive(Clone, Copy, PartialEq)]
pub enum UndefInputs {
    /// Any set of values, as a value within a function can.
    InPart,
    /// One value, or wholly undef. This is what Alive2 takes an argument for.
    Wholly,
}

/// Some of the roots and of the target's requirements, whose choices in the source no other goal shares.
#[derive(Default)]
struct Goal {
    roots: Vec<usize>,
    requires: Vec<Id>,
}

struct Refinement<'p> {
    pub prover: &'p mut Prover,
    pub budget: Budget,
    pub undef: UndefInputs,
    /// Whether each freeze in the source must be one term throughout: a constant, or a freeze of the target.
    fixes_freezes: bool,
    pub proved: FxHashMap<Canonical, Methods>,
}

fn has(program: &Program, op: Op) -> bool {
    program.cone().into_iter().any(|id| program.dag[id].op == op)
}

/// Whether a program reads an undef other than through a freeze.
fn has_bare_read(expanded: &Expanded) -> bool {
    expanded.reads.values().any(|read| !read.is_frozen && !read.is_pinned)
}

fn goals(source: &Expanded, target: &Expanded) -> Vec<Goal> {
    let Program { dag, roots, .. } = &source.program;
    if source.reads.is_empty() || has(&source.program, Op::Freeze) {
        return vec![Goal { roots: (0..roots.len()).collect(), requires: target.program.requires.clone() }];
    }
    /// Roots that share reads, with all of those reads.
    struct Group {
        roots: Vec<usize>,
        reads: IdSet,
    }
    let mut groups: Vec<Group> = Vec::new();
    for (at, &root) in roots.iter().enumerate() {
        let reads: IdSet = dag.cone(&[root]).into_iter().filter(|id| source.reads.contains_key(id)).collect();
        let sharing: Vec<Group> = groups.extract_if(.., |other| !other.reads.is_disjoint(&reads)).collect();
        let mut group = Group { roots: Vec::new(), reads };
        for other in sharing {
            group.roots.extend(other.roots);
            group.reads.extend(other.reads);
        }
        group.roots.push(at);
        groups.push(group);
    }
    // An input that is `noundef` in the target alone is part of every goal, so there is always one.
    let mut goals = vec![Goal::default()];
    goals.extend(target.program.requires.iter().map(|&required| Goal { roots: Vec::new(), requires: vec![required] }));
    goals.extend(groups.into_iter().map(|group| Goal { roots: group.roots, requires: Vec::new() }));
    goals
}

impl Refinement<'_> {
    fn compare(&mut self, source: Side, target: Side, order_matters: bool, unknowns: Unknowns) -> Verdict {
        let folding = if self.prover.engine == Engine::Z3Only { Folding::AsWritten } else { Folding::Folded };
        let mut pair = Pair::new(source, target, folding, unknowns);
        let has_freeze = has(source.program, Op::Freeze);
        if !has(source.program, Op::Undef) && !order_matters {
            let old = pair.encode_source(&Strategy::default());
            let witness = match self.source_allows(&mut pair, &old, &[]) {
                Answer::Proved(methods) => return Verdict::Proved(methods),
                Answer::Refuted(mut witnesses) => witnesses.swap_remove(0),
                Answer::Unknown => return Verdict::Unknown,
            };
            if let Some(case) = pair.plain_counterexample(witness) {
                return Verdict::Refuted(case);
            }
            // With no freeze to choose otherwise, only an unknown function with two values can have spoilt the witness.
            if !has_freeze {
                if pair.unknowns.is_exact {
                    return Verdict::Unknown;
                }
                return self.compare(source, target, false, Unknowns::exact());
            }
        }
        if !pair.unknowns.is_exact && has(source.program, Op::Unknown) {
            pair = Pair::new(source, target, folding, Unknowns::exact());
        }
        self.search(&mut pair, order_matters)
    }

    /// Compares two expanded programs goal by goal. `is_settled` tells the goals that need no proof.
    fn by_goals(&mut self, source: &Expanded, target: &Expanded, is_settled: impl Fn(&[Id]) -> bool) -> Verdict {
        let order_matters = has(&source.program, Op::Freeze) && (self.fixes_freezes || has_bare_read(target));
        let mut all = Verdict::Proved(Methods::default());
        for goal in goals(source, target) {
            if !self.prover.meter.try_charge((source.program.dag.len() + target.program.dag.len()) as u64 / 2) {
                return Verdict::Unknown;
            }
            let roots = |side: &Expanded| goal.roots.iter().map(|&at| side.program.roots[at]).collect::<Vec<_>>();
            if is_settled(&[roots(target), goal.requires.clone()].concat()) {
                continue;
            }
            let old = Program { roots: roots(source), ..source.program.clone() };
            let new = Program { roots: roots(target), requires: goal.requires.clone(), ..target.program.clone() };
            let old = Side { program: &old, reads: &source.reads };
            let new = Side { program: &new, reads: &target.reads };
            all = match (all, self.compare(old, new, order_matters, Unknowns::independent())) {
                (_, Verdict::Refuted(case)) if source.is_whole => {
                    return Verdict::Refuted(Counterexample { root: case.root.map(|at| goal.roots[at]), ..case });
                }
                (Verdict::Proved(some), Verdict::Proved(more)) if target.is_whole => Verdict::Proved(some.and(more)),
                _ => Verdict::Unknown,
            };
        }
        if target.is_whole { all } else { Verdict::Unknown }
    }

    /// Compares the two with these inputs undef. With none, only a constant `undef` is.
    fn with_undef(&mut self, source: &Program, target: &Program, is_undef: &[bool]) -> Verdict {
        let has_freeze = has(source, Op::Freeze);
        let mut new = expand(target, is_undef, 1);
        let has_undef_input = is_undef.contains(&true);
        // Two reads of one result show whether it is more undefined than a frozen one.
        let times = if has_freeze && has_bare_read(&new) { 2 } else { 1 };
        if times == 2 {
            new = expand(target, is_undef, times);
        } else if has_undef_input && new.is_whole && !reads_twice_in_one_result(target, &new, has_freeze) {
            return Verdict::Proved(Methods::default());
        }
        let old = expand(source, is_undef, times);
        // What reads each input once was covered by the comparison without undef.
        let is_settled = |terms: &[Id]| has_undef_input && !has_freeze && !new.reads_twice(terms);
        let verdict = self.by_goals(&old, &new, is_settled);
        let Verdict::Refuted(case) = verdict else { return verdict };
        Verdict::Refuted(Counterexample { root: case.root.map(|at| at % source.roots.len()), ..case })
    }

    fn verdict(&mut self, source: &Program, target: &Program) -> Verdict {
        match self.refines(source, target) {
            // Sides that are the same terms as written raise no claim, so no step is left unconfirmed.
            Verdict::Proved(methods) if self.prover.engine == Engine::Z3Only => Verdict::Proved(methods.confirmed()),
            other => other,
        }
    }

    fn refines(&mut self, source: &Program, target: &Program) -> Verdict {
        let no_inputs = vec![false; source.inputs.len()];
        let no_reads = IdMap::default();
        let without_undef = if has(source, Op::Undef) || has(target, Op::Undef) {
            self.with_undef(source, target, &no_inputs)
        } else {
            let [old, new] = [source, target].map(|program| Side { program, reads: &no_reads });
            self.compare(old, new, self.fixes_freezes, Unknowns::independent())
        };
        let is_undef: Vec<bool> = source.inputs.iter().map(|input| input.may_be_undef).collect();
        if matches!(without_undef, Verdict::Refuted(_)) || !is_undef.contains(&true) || !has(target, Op::Use) {
            return without_undef;
        }
        if matches!(without_undef, Verdict::Unknown) {
            self.budget = Budget::Quick;
        }
        match (without_undef, self.with_undef(source, target, &is_undef)) {
            (Verdict::Proved(some), Verdict::Proved(more)) => Verdict::Proved(some.and(more)),
            (_, refuted @ Verdict::Refuted(_)) => refuted,
            _ => Verdict::Unknown,
        }
    }
}

/// Whether one result, or one requirement, reads an input twice. The lanes of a result are uses with one tag. A freeze
/// in the source has one choice for all results, so with one they count together.
fn reads_twice_in_one_result(target: &Program, expanded: &Expanded, source_has_freeze: bool) -> bool {
    let Program { roots, requires, .. } = &expanded.program;
    if source_has_freeze {
        return expanded.reads_twice(&[&roots[..], requires].concat());
    }
    let mut results: FxHashMap<Option<u128>, Vec<Id>> = FxHashMap::default();
    for (original, &root) in target.roots.iter().map(|&root| &target.dag[root]).zip(roots) {
        let tag = if original.op == Op::Use { Some(original.imm) } else { None };
        results.entry(tag).or_default().push(root);
    }
    results.values().any(|lanes| expanded.reads_twice(lanes))
        || requires.iter().any(|&required| expanded.reads_twice(&[required]))
}

impl Prover {
    /// Whether `target` refines `source`. They must have inputs and results of the same widths. Inputs that may be undef
    /// are taken to be so if the programs mark their reads.
    pub fn refines(&mut self, source: &Program, target: &Program, budget: Budget) -> Verdict {
        self.refines_for(source, target, budget, UndefInputs::InPart)
    }

    pub fn refines_for(&mut self, source: &Program, target: &Program, budget: Budget, undef: UndefInputs) -> Verdict {
        Refinement { prover: self, budget, undef, fixes_freezes: false, proved: FxHashMap::default() }
            .verdict(source, target)
    }

    /// As [`Prover::refines_for`], where some input is picked only after the run, so that no freeze may depend on it.
    pub fn refines_with_fixed_freezes(
        &mut self,
        source: &Program,
        target: &Program,
        budget: Budget,
        undef: UndefInputs,
    ) -> Verdict {
        Refinement { prover: self, budget, undef, fixes_freezes: true, proved: FxHashMap::default() }
            .verdict(source, target)
    }

    /// Whether a program is shown to have undefined behaviour, or only poison for results, on every input.
    pub fn is_vacuous(&mut self, program: &Program) -> bool {
        /// Nearly every program has a value on one of so many.
        const VACUITY_SAMPLES: usize = 8;
        let mut dag = Dag::default();
        let mut widths: Vec<Width> = program.inputs.iter().map(|input| input.width).collect();
        let poison = dag.truth(false);
        let arguments: Vec<Encoded> =
            widths.iter().enumerate().map(|(at, &width)| Encoded { bits: dag.input(width, at), poison }).collect();
        let old = encode(program, &mut dag, &arguments, Folding::Folded, |dag, id, open| {
            let any = variable(dag, &mut widths, program.dag[id].width);
            let Open::Freeze(operand) = open else { return any };
            dag.fold_op(Op::Select, &[operand.poison, any, operand.bits])
        });
        let mut is_all_poison = dag.truth(!old.results.is_empty());
        for result in &old.results {
            is_all_poison = dag.fold_op(Op::And, &[is_all_poison, result.poison]);
        }
        let has_no_value = dag.fold_op(Op::Or, &[old.ub, is_all_poison]);
        let never = Claim::that(&mut dag, &widths, &[], has_no_value, true);
        let mut sampler = Sampler::new(&never.dag, widths);
        never.counterexamples((0..VACUITY_SAMPLES).map(|_| sampler.draw())).is_empty()
            && matches!(self.decide(&never, Budget::Normal), Answer::Proved(_))
    }

    /// As [`Prover::refines`], for whole functions, and a source that never has a value is reported.
    pub fn verify(&mut self, source: &Program, target: &Program) -> Verdict {
        match self.refines_for(source, target, Budget::Full, UndefInputs::Wholly) {
            Verdict::Proved(_) if self.is_vacuous(source) => Verdict::Vacuous,
            other => other,
        }
    }
}
