//! From a total term to a program that is proved to refine the source.
//!
//! The first attempt is the boldest: the source's own instructions with their flags, every flag that the graph knows to
//! hold, and no freeze that `undef` does not call for. Each counterexample then shows which caution is missing. Nothing
//! here is trusted: only the proof of the last attempt counts.

use super::region::{Dialect, Region, Solution};
use crate::ir::interpret::{self, Outcome};
use crate::ir::poison::CareForm;
use crate::ir::{Dag, Flags, Id, IdMap, IdSet, Node, Op, Program, Width};
use crate::prove::{Budget, Prover, Verdict};
use crate::search::Workspace;
use rustc_hash::FxHashMap;

#[derive(Clone, Default, PartialEq)]
struct Caution {
    /// The inputs whose poison the source hides, by number.
    frozen: Vec<usize>,
    drops_flags: bool,
    freezes_shifts: bool,
    guards_traps: bool,
}

pub(crate) struct Legalizer<'l, 'a> {
    pub region: &'l Region,
    pub dialect: Dialect<'l>,
    pub total: &'l CareForm,
    pub work: &'l mut Workspace<'a>,
    pub term: Id,
}

/// How many paths lead from `root` to each node, up to 2, without passing through a node where `stop` holds.
fn reads(dag: &Dag, root: Id, stop: impl Fn(Id) -> bool + Copy) -> IdMap<u8> {
    let mut counts: IdMap<u8> = [(root, 1)].into_iter().collect();
    for id in dag.cone_until(&[root], stop).into_iter().rev().filter(|&id| !stop(id)) {
        let own = counts[&id];
        for &arg in dag[id].args() {
            let count = counts.entry(arg).or_default();
            *count = (*count + own).min(2);
        }
    }
    counts
}

impl Legalizer<'_, '_> {
    /// The free values that may be read as they are, and the values that must be frozen because they may be undef and
    /// are read twice. A free value is computed anew if it would read such an input twice, or if other code reads one of
    /// its own: a freeze cannot reach inside it.
    fn undef_plan(&self, caution: &Caution) -> (IdSet, IdSet) {
        let (dag, inputs) = (&self.work.dag, &self.region.program.inputs);
        let may_be_undef = |id: Id| dag[id].op == Op::Input && inputs[dag[id].imm as usize].may_be_undef;
        let is_frozen = |id: Id| dag[id].op == Op::Input && caution.frozen.contains(&(dag[id].imm as usize));
        let mut free = self.work.free.clone();
        loop {
            let counts = reads(dag, self.term, |id| free.contains(&id));
            let mut edge: Vec<Id> =
                counts.keys().copied().filter(|&id| free.contains(&id) || may_be_undef(id)).collect();
            edge.sort_unstable();
            let inside: Vec<IdMap<u8>> = edge.iter().map(|&id| reads(dag, id, |_| false)).collect();
            let is_shared = |input: Id| {
                inside.iter().filter_map(|counts| counts.get(&input)).map(|&count| u32::from(count)).sum::<u32>() > 1
            };
            let tangled = |at: &usize| {
                free.contains(&edge[*at])
                    && inside[*at].keys().any(|&id| (may_be_undef(id) && is_shared(id)) || is_frozen(id))
            };
            match (0..edge.len()).rev().find(tangled) {
                Some(at) => drop(free.remove(&edge[at])),
                None => {
                    let repeated = (0..edge.len())
                        .filter(|&at| counts[&edge[at]] > 1 && inside[at].keys().any(|&id| may_be_undef(id)));
                    return (
                        free,
                        repeated.map(|at| edge[at]).chain(counts.keys().copied().filter(|&id| is_frozen(id))).collect(),
                    );
                }
            }
        }
    }

    fn known_flags(&mut self, id: Id) -> Flags {
        let Workspace { dag, graph, .. } = &mut *self.work;
        let possible =
            if dag.operand_width(&dag[id]) == Width::BOOL { Flags::NONE } else { self.dialect.flags(dag[id].op) };
        let known = possible.each().filter(|&flag| {
            let kept = dag.keeps(id, flag);
            graph.knows(dag, kept)
        });
        known.fold(Flags::NONE, |all, flag| all | flag)
    }

    /// The program, in a copy of the source's DAG, and its cost.
    fn build(&mut self, caution: &Caution) -> (Program, u32) {
        let (source, (free, frozen)) = (&self.region.program, self.undef_plan(caution));
        let given: IdMap<Id> = self.region.free.iter().rev().map(|&id| (self.total.terms[&id], id)).collect();
        let mut twins: FxHashMap<Node, Id> = FxHashMap::default();
        for id in source.dag.cone(&[source.root()]).into_iter().filter(|_| !caution.drops_flags) {
            let plain = source.dag[id].with_flags(Flags::NONE);
            twins.extend([(plain, id)].into_iter().chain(plain.op.is_commutative().then(|| (plain.commuted(), id))));
        }
        let (mut dag, mut new) = (source.dag.clone(), IdMap::default());
        for id in self.work.dag.cone_until(&[self.term], |id| free.contains(&id)) {
            let old = self.work.dag[id];
            let is_loose = old.op.is_shift()
                && self.work.graph.facts(&self.work.dag, old.operands[1]).unsigned.max.value >= old.width.value();
            let built = match free.contains(&id).then(|| given[&id]) {
                Some(given) => given,
                None => {
                    let node = old.map(|arg| new[&arg]);
                    let flags =
                        if caution.drops_flags || node.op.arity() == 0 { Flags::NONE } else { self.known_flags(id) };
                    match twins.get(&node) {
                        _ if caution.guards_traps => dag.add_without_trap(node.with_flags(flags)),
                        Some(&twin) => twin,
                        None => dag.add(node.with_flags(flags)),
                    }
                }
            };
            new.insert(
                id,
                if frozen.contains(&id) || (is_loose && caution.freezes_shifts) { dag.freeze(built) } else { built },
            );
        }
        let (root, free): (Id, IdSet) = (new[&self.term], self.region.free.iter().copied().collect());
        let mut runs = dag.cone_until(&[root], |id| free.contains(&id));
        runs.retain(|id| !free.contains(id));
        let requires = runs.into_iter().filter_map(|id| dag.does_not_trap(id)).collect();
        let cost = self.dialect.target.price(&dag, root, &free).value;
        (Program { dag, inputs: source.inputs.clone(), roots: vec![root], requires }, cost)
    }

    /// The term as a proved solution that costs less than `limit`, if it can be made one.
    pub fn prove(&mut self, prover: &mut Prover, budget: Budget, limit: u32) -> Option<Solution> {
        let (source, mut caution) = (&self.region.program, Caution::default());
        loop {
            let (program, cost) = Some(self.build(&caution)).filter(|(_, cost)| *cost < limit)?;
            let mut next = caution.clone();
            match prover.refines(source, &program, budget) {
                Verdict::Proved(methods) => {
                    let nodes = program.dag.nodes()[source.dag.len()..].to_vec();
                    return Some(Solution { nodes, root: program.root(), cost, methods, steps: Vec::new() });
                }
                Verdict::Refuted(case) => {
                    let flagless = self.build(&Caution { drops_flags: true, ..caution.clone() }).0;
                    let poisoned = (0..case.arguments.len())
                        .filter(|at| case.arguments[*at].is_none() && !caution.frozen.contains(at));
                    next.frozen.extend(poisoned);
                    match interpret::run(&flagless, &case.arguments, |_| 0) {
                        _ if next.frozen.len() > caution.frozen.len() => {}
                        outcome if case.source.allows(outcome) => next.drops_flags = true,
                        Outcome::Ub if !caution.guards_traps => next.guards_traps = true,
                        _ if !caution.freezes_shifts => next.freezes_shifts = true,
                        _ => next.drops_flags = true,
                    }
                }
                Verdict::Unknown | Verdict::Vacuous => {
                    let mut cone = program.dag.cone(&[program.root()]).into_iter();
                    next.drops_flags |=
                        cone.any(|id| id.index() >= source.dag.len() && program.dag[id].flags != Flags::NONE);
                }
            }
            if std::mem::replace(&mut caution, next) == caution {
                return None;
            }
        }
    }
}
