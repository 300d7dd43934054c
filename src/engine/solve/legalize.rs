//! From a total term to a program that is proved to refine the source.
//!
//! The first attempt is the boldest: the source's own instructions with their flags, every flag that the graph knows to
//! hold, and no freeze that `undef` does not call for. Each counterexample then shows which caution is missing. Nothing
//! here is trusted: only the proof of the last attempt counts.

use super::canonical::canonical;
use super::freezes::{self, Plan};
use super::region::{Dialect, Region, Solution};
use crate::engine::search::Workspace;
use crate::ir::interpret::{self, Outcome};
use crate::ir::poison::CareForm;
use crate::ir::{Dag, Flags, Id, IdMap, IdSet, Llvm, Node, Op, Program, Width};
use crate::prove::{Budget, Counterexample, Prover, Verdict};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

/// What an attempt does to be no more poisonous or undefined than the source. Cautions are only ever added.
#[derive(Clone, Default, PartialEq)]
struct Cautions {
    /// The inputs whose poison the source hides, by number.
    frozen_inputs: BTreeSet<usize>,
    drop_flags: bool,
    /// Those whose amount may be oversized.
    freeze_shifts: bool,
    /// Divisions and loads.
    guard_traps: bool,
}

/// The source's instructions, so that new code which computes the same can be that very instruction.
#[derive(Default)]
struct SourceInstructions {
    /// Without their flags, and in both orders if they commute.
    operations: FxHashMap<Node, Id>,
    /// By what they freeze.
    freezes: IdMap<Id>,
}

impl SourceInstructions {
    fn of(source: &Program) -> SourceInstructions {
        let mut found = SourceInstructions::default();
        for id in source.dag.cone(&[source.root()]) {
            let node = source.dag[id].with_flags(Flags::NONE);
            if node.op == Op::Freeze {
                found.freezes.entry(node.operands[0]).or_insert(id);
                continue;
            }
            found.operations.insert(node, id);
            if node.op.is_commutative() {
                found.operations.insert(node.commuted(), id);
            }
        }
        found
    }
}

pub(super) struct Legalizer<'l, 'a> {
    pub region: &'l Region,
    pub dialect: Dialect<'l>,
    pub total: &'l CareForm,
    pub work: &'l mut Workspace<'a>,
    pub term: Id,
}

impl Legalizer<'_, '_> {
    /// The term as a proved solution that costs less than `limit`, if it can be made one.
    pub fn prove(&mut self, prover: &mut Prover, budget: Budget, limit: u32) -> Option<Solution> {
        let source = &self.region.program;
        let free: IdSet = self.region.free.iter().copied().collect();
        let mut cautions = Cautions::default();
        loop {
            let program = self.build(&cautions);
            let cost = self.dialect.target.price(&program.dag, program.root(), &free).value;
            if cost >= limit {
                return None;
            }
            let more_cautions = match prover.refines(source, &program, budget) {
                Verdict::Proved(_) if self.is_wrong_on_undef(&program, prover) => return None,
                Verdict::Proved(methods) => {
                    let nodes = program.dag.nodes()[source.dag.len()..].to_vec();
                    return Some(Solution { nodes, root: program.root(), cost, methods, steps: Vec::new() });
                }
                Verdict::Refuted(counterexample) => self.mend(&cautions, &counterexample),
                // Each new flag is one more thing to prove.
                Verdict::Unknown | Verdict::Vacuous if self.adds_flags(&program) => {
                    Cautions { drop_flags: true, ..cautions.clone() }
                }
                Verdict::Unknown | Verdict::Vacuous => return None,
            };
            if more_cautions == cautions {
                return None;
            }
            cautions = more_cautions;
        }
    }

    /// The plan of freezes is a rule of thumb where the source has freezes of its own, so there it is put to the test.
    fn is_wrong_on_undef(&self, program: &Program, prover: &mut Prover) -> bool {
        let source = &self.region.program;
        let has_freeze = source.cone().into_iter().any(|id| source.dag[id].op == Op::Freeze);
        if !has_freeze || !source.inputs.iter().any(|input| input.may_be_undef) {
            return false;
        }
        let verdict = prover.refines(&source.with_reads_marked(), &program.with_reads_marked(), Budget::Quick);
        matches!(verdict, Verdict::Refuted(_))
    }

    fn adds_flags(&self, program: &Program) -> bool {
        let is_new = |id: Id| id.index() >= self.region.program.dag.len();
        program.dag.cone(&[program.root()]).into_iter().any(|id| is_new(id) && program.dag[id].flags != Flags::NONE)
    }

    /// `cautions` with the one that the counterexample shows to be missing.
    fn mend(&mut self, cautions: &Cautions, counterexample: &Counterexample) -> Cautions {
        let mut mended = cautions.clone();
        for (number, argument) in counterexample.arguments.iter().enumerate() {
            let is_poison = argument.is_none();
            if is_poison {
                mended.frozen_inputs.insert(number);
            }
        }
        if mended != *cautions {
            return mended;
        }
        let flagless = self.build(&Cautions { drop_flags: true, ..cautions.clone() });
        let without_flags = interpret::run(&flagless, &counterexample.arguments, |_| 0);
        if counterexample.source.allows(without_flags) {
            mended.drop_flags = true;
        } else if without_flags == Outcome::Ub && !cautions.guard_traps {
            mended.guard_traps = true;
        } else if !cautions.freeze_shifts {
            mended.freeze_shifts = true;
        } else {
            mended.drop_flags = true;
        }
        mended
    }

    /// The term as a program, in a copy of the source's DAG.
    fn build(&mut self, cautions: &Cautions) -> Program {
        let source = &self.region.program;
        let instructions = SourceInstructions::of(source);
        let plan = self.plan_freezes(cautions, &instructions);
        // If several free values have one total term, the first serves.
        let free_values: IdMap<Id> = self.region.free.iter().rev().map(|&id| (self.total.terms[&id], id)).collect();

        let mut dag = source.dag.clone();
        let mut built = IdMap::default();
        for id in self.work.dag.cone_until(&[self.term], |id| plan.reused.contains(&id)) {
            let mut value = if plan.reused.contains(&id) {
                free_values[&id]
            } else {
                let node = self.work.dag[id].map(|arg| built[&arg]);
                self.add_instruction(&mut dag, id, node, cautions, &instructions)
            };
            if plan.frozen.contains(&id) || (cautions.freeze_shifts && self.may_be_oversized_shift(id)) {
                value = instructions.freezes.get(&value).copied().unwrap_or_else(|| dag.freeze(value));
            }
            built.insert(id, value);
        }

        let root = built[&self.term];
        // The free values have run already, so only the rest can trap.
        let mut to_run = dag.cone_until(&[root], |id| self.region.free.contains(&id));
        to_run.retain(|id| !self.region.free.contains(id));
        let requires = to_run.into_iter().filter_map(|id| dag.does_not_trap(id)).collect();
        Program { dag, inputs: source.inputs.clone(), roots: vec![root], requires }
    }

    /// Adds the instruction for the total term `term`. `node` is that term's operation over the new operands.
    fn add_instruction(
        &mut self,
        dag: &mut Dag<Llvm>,
        term: Id,
        node: Node,
        cautions: &Cautions,
        instructions: &SourceInstructions,
    ) -> Id {
        let flags = if cautions.drop_flags { Flags::NONE } else { self.known_flags(term) };
        if cautions.guard_traps {
            return dag.add_without_trap(node.with_flags(flags));
        }
        if !cautions.drop_flags
            && let Some(&same) = instructions.operations.get(&node)
        {
            return same;
        }
        dag.add(node.with_flags(flags))
    }

    fn plan_freezes(&self, cautions: &Cautions, instructions: &SourceInstructions) -> Plan {
        let dag = &self.work.dag;
        let mut needs = freezes::Needs {
            dag,
            undef_inputs: IdSet::default(),
            poison_inputs: IdSet::default(),
            source_frozen: instructions.freezes.keys().map(|operand| self.total.terms[operand]).collect(),
        };
        for (number, input) in self.region.program.inputs.iter().enumerate() {
            let Some(term) = dag.find(&Node::leaf(Op::Input, input.width, number as u128)) else { continue };
            if input.may_be_undef {
                needs.undef_inputs.insert(term);
            }
            if cautions.frozen_inputs.contains(&number) {
                needs.poison_inputs.insert(term);
            }
        }
        needs.plan(self.term, &self.work.free)
    }

    fn may_be_oversized_shift(&mut self, term: Id) -> bool {
        let Node { op, width, operands: [_, amount, _], .. } = self.work.dag[term];
        op.is_shift() && self.work.graph.facts(&self.work.dag, amount).unsigned.max.value >= width.value()
    }

    /// The flags that the graph knows to hold of a term.
    fn known_flags(&mut self, term: Id) -> Flags {
        let Workspace { dag, graph, .. } = &mut *self.work;
        let mut known = Flags::NONE;
        if dag.operand_width(&dag[term]) == Width::BOOL {
            return known;
        }
        for flag in self.dialect.flags(dag[term].op).each() {
            let is_kept = dag.keeps(term, flag);
            if graph.knows(dag, is_kept) {
                known = known | flag;
            }
        }
        known
    }
}

/// What turns the terms of one region into proved solutions.
pub(super) struct Finisher<'f> {
    pub region: &'f Region,
    pub dialect: Dialect<'f>,
    pub total: &'f CareForm,
    pub budget: Budget,
    pub prover: &'f mut Prover,
}

impl Finisher<'_> {
    /// A term in its canonical spelling, and as a solution that costs less than `limit` and has only permitted operators.
    pub fn finish(&mut self, work: &mut Workspace, term: Id, limit: u32) -> Option<(Id, Solution)> {
        let Finisher { region, dialect, total, budget, .. } = *self;
        let (repertoire, respelt) = (dialect.wishes.repertoire, canonical(work, term));
        let term = if repertoire.permits_all(&work.dag, respelt, dialect.target) { respelt } else { term };
        let solution = Legalizer { region, dialect, total, work, term }.prove(self.prover, budget, limit)?;
        let is_permitted = |program: Program| repertoire.permits_all(&program.dag, program.root(), dialect.target);
        (!repertoire.is_limited() || is_permitted(solution.program(region))).then_some((term, solution))
    }
}
