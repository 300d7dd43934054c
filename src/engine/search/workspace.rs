//! What the rules and the search share while they work on one region.

use crate::engine::analysis::Facts;
use crate::engine::cost::{Cost, Target};
use crate::engine::saturate::Graph;
use crate::ir::{Dag, Id, IdMap, IdSet, OpSet, Width};
use crate::prove::Prover;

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
}

impl Workspace<'_> {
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
