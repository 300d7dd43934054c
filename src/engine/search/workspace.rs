//! What the rules and the search share while they work on one region.

use crate::engine::analysis::Facts;
use crate::engine::cost::{Cost, Target};
use crate::engine::saturate::Graph;
use crate::ir::{Dag, Id, IdMap, IdSet, Op, OpSet, Width};
use crate::prove::Prover;

/// The whole optimizer, which the search calls on for the parts of a term.
pub(crate) trait Explorer {
    /// The source of a workspace, and then the terms that are found for it, the cheapest last.
    fn terms(&self, work: &mut Workspace) -> Vec<Id>;
}

/// What the rules and the search share while they work on one region.
pub(crate) struct Workspace<'a> {
    /// Every total term that has come up.
    pub dag: Dag,
    pub graph: Graph,
    pub prover: &'a mut Prover,
    pub target: &'a Target,
    pub allowed: OpSet,
    /// Of the inputs.
    pub widths: Vec<Width>,
    /// The conditions that make up the care set.
    pub care: Vec<Id>,
    /// Values that exist whatever the result is.
    pub free: IdSet,
    pub source: Id,
    pub explorer: &'a dyn Explorer,
    /// How many larger terms this one is a part of.
    pub depth: u32,
}

impl Workspace<'_> {
    /// A workspace for a term of `dag`, with no care set and nothing free.
    fn inner(&mut self, dag: Dag, source: Id) -> Workspace<'_> {
        Workspace {
            graph: Graph::new(&dag, self.allowed, false),
            dag,
            prover: self.prover,
            widths: Vec::new(),
            care: Vec::new(),
            free: IdSet::default(),
            source,
            depth: self.depth + 1,
            ..*self
        }
    }

    /// Explores the source with half of the work that is left, and gives the DAG back.
    fn finish(mut self) -> (Dag, Vec<Id>) {
        let limit = self.prover.meter.limit;
        self.prover.meter.limit = limit - limit.saturating_sub(self.prover.meter.spent()) / 2;
        let ran_out = self.prover.meter.ran_out;
        self.fill_graph(self.source);
        let mut terms = self.explorer.terms(&mut self);
        terms.retain(|&term| self.dag[term].op != Op::Poison);
        (self.prover.meter.limit, self.prover.meter.ran_out) = (limit, ran_out);
        (self.dag, terms)
    }

    /// The cheapest term that is found for `part` where a condition holds, if `others` are computed anyway.
    pub(super) fn solve_part(&mut self, part: Id, condition: Option<Id>, others: &[Id]) -> Id {
        let mut free = self.free.clone();
        free.extend(others.iter().flat_map(|&other| self.operations(other)));
        let care = self.care.iter().copied().chain(condition).collect();
        let (widths, dag) = (self.widths.clone(), std::mem::take(&mut self.dag));
        let (dag, terms) = Workspace { widths, care, free, ..self.inner(dag, part) }.finish();
        self.dag = dag;
        terms.last().copied().unwrap_or(part)
    }

    /// The terms that are found for a function with inputs of its own, by LLVM's count of instructions.
    pub(super) fn solve_apart(&mut self, dag: &mut Dag, widths: &[Width], root: Id, allowed: OpSet) -> Vec<Id> {
        let graph = Graph::new(dag, allowed, false);
        let inner = self.inner(std::mem::take(dag), root);
        let (explored, terms) =
            Workspace { widths: widths.to_vec(), target: Target::generic(), allowed, graph, ..inner }.finish();
        *dag = explored;
        terms
    }

    /// Starts a new graph on `root`, which keeps no explanations. Returns the one that it replaces.
    pub fn restart_graph(&mut self, root: Id) -> Graph {
        let old = std::mem::replace(&mut self.graph, Graph::new(&self.dag, self.allowed, false));
        self.fill_graph(root);
        old
    }

    /// Adds `root` and the free values to the graph, and has it assume the care set.
    pub fn fill_graph(&mut self, root: Id) {
        self.graph.add(&self.dag, root);
        // What one condition says can sharpen what an earlier one does.
        let passes = if self.care.len() > 1 { 2 } else { 1 };
        for _ in 0..passes {
            for &condition in &self.care {
                self.graph.assume(&mut self.dag, condition);
            }
        }
        let mut free: Vec<Id> = self.free.iter().copied().collect();
        free.sort_unstable();
        for term in free {
            self.graph.add(&self.dag, term);
        }
    }

    pub fn price(&self, root: Id) -> Cost {
        self.target.price(&self.dag, root, &self.free)
    }

    /// Whether `new` is dearer than `old` on one of the machines that the target stands for.
    pub fn loses_somewhere(&self, new: Id, old: Id) -> bool {
        let price = |machine: &Target, term: Id| machine.price(&self.dag, term, &self.free).value;
        self.target.stands_for.iter().any(|machine| price(machine, new) > price(machine, old))
    }

    /// The nodes that computing `root` takes, with the free values and leaves that they read.
    pub fn cone(&self, root: Id) -> Vec<Id> {
        self.dag.cone_until(&[root], |id| self.free.contains(&id))
    }

    /// Whether the node is an operation that the result would have to do itself.
    pub fn is_work(&self, id: Id) -> bool {
        self.dag[id].op.arity() > 0 && !self.free.contains(&id)
    }

    /// Whether a result may have every operator that computing `root` takes.
    pub(super) fn allows(&self, root: Id) -> bool {
        self.operations(root).into_iter().all(|id| self.allowed.has(self.dag[id].op))
    }

    /// What the node adds to a result that needs it.
    pub(super) fn node_cost(&self, id: Id) -> u32 {
        if !self.is_work(id) {
            return 0;
        }
        let node = &self.dag[id];
        self.target.node_cost(node, self.dag.operand_width(node), |arg| self.dag[arg].constant())
    }

    /// The operations that computing `root` takes, operands first.
    pub fn operations(&self, root: Id) -> Vec<Id> {
        let mut cone = self.cone(root);
        cone.retain(|&id| self.is_work(id));
        cone
    }

    /// `root` with `new` for `old`, except inside free values, which stay as they are.
    pub(super) fn replaced(&mut self, root: Id, old: Id, new: Id) -> Id {
        let free = &self.free;
        let rebuilt = self.dag.rebuild(&[root], |dag, id, node| {
            if id == old {
                new
            } else if free.contains(&id) || dag[id] == node {
                id
            } else {
                dag.fold(node)
            }
        });
        rebuilt[&root]
    }

    pub(super) fn facts(&mut self, nodes: &[Id]) -> IdMap<Facts> {
        nodes.iter().map(|&id| (id, self.graph.facts(&self.dag, id))).collect()
    }
}

/// A term that may have a site's value.
pub(super) struct Guess {
    /// How it was found, as `--explain` shows it.
    pub(super) method: &'static str,
    pub(super) term: Id,
}

/// Whether a set of lanes holds a lane.
#[inline(always)]
pub(super) fn has_lane(lanes: u64, lane: usize) -> bool {
    lanes >> lane & 1 == 1
}
