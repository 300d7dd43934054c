//! Normal forms and synthesis that offer new equalities to the e-graph. Knows nothing of files.
//!
//! The search looks at the cheapest term so far, one *site* at a time, and guesses a cheaper term for it from its
//! values on samples. A guess joins the graph only once it is proved ([`offer`]).

mod bank;
mod bits;
mod chains;
mod demand;
mod fit;
mod goal;
mod linear;
mod offer;
mod pairs;
mod peel;
mod pool;
mod recognize;
mod schedule;
mod site;
mod solver;
mod throughput;
mod truth;

pub(crate) use recognize::NearMiss;
pub(crate) use schedule::{Depth, Start, start};
pub(crate) use throughput::throughput;

use crate::analysis::Facts;
use crate::cost::{Cost, Target};
use crate::ir::{Dag, Id, IdMap, IdSet, OpSet, Width};
use crate::prove::Prover;
use crate::saturate::Graph;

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
    pub fn price(&self, root: Id) -> Cost {
        self.target.price(&self.dag, root, &self.free)
    }

    /// The nodes that computing `root` takes, with the free values and leaves that they read.
    pub fn cone(&self, root: Id) -> Vec<Id> {
        self.dag.cone_until(&[root], |id| self.free.contains(&id))
    }

    /// Whether the node is an operation that the result would have to do itself.
    pub fn is_work(&self, id: Id) -> bool {
        self.dag[id].op.arity() > 0 && !self.free.contains(&id)
    }

    fn node_cost(&self, id: Id) -> u32 {
        let node = &self.dag[id];
        let cost = self.target.node_cost(node, self.dag.operand_width(node), |arg| self.dag[arg].constant());
        if self.is_work(id) { cost } else { 0 }
    }

    /// `root` with `new` for `old`, except inside free values, which stay as they are.
    fn replaced(&mut self, root: Id, old: Id, new: Id) -> Id {
        let free = &self.free;
        let change = |dag: &mut Dag, id: Id, node| match id {
            _ if id == old => new,
            _ if free.contains(&id) || dag[id] == node => id,
            _ => dag.fold(node),
        };
        self.dag.rebuild(&[root], change)[&root]
    }

    fn facts(&mut self, nodes: &[Id]) -> IdMap<Facts> {
        nodes.iter().map(|&id| (id, self.graph.facts(&self.dag, id))).collect()
    }

    /// Adds the equalities that hold by construction: regrouped chains, and operands simplified for their users.
    /// Says whether any was news.
    pub fn normalize(&mut self, root: Id) -> bool {
        chains::regroup(self, root) | chains::share_products(self, root) | demand::simplify(self, root)
    }
}
