//! A core: the smallest equality, still with concrete constants, that lies behind a win or a given pair.

use crate::engine::cost::Target;
use crate::engine::tactics::quick_prover;
use crate::ir::{Dag, Id, IdSet, Input, Node, Op, Program, Width};
use crate::prove::{Answer, Budget, Claim};

/// A rule with more nodes is none that anyone would want.
pub(super) const MAX_NODES: usize = 120;
/// Minimizing takes a proof for each node, so a left side with more nodes is not tried.
pub(super) const MAX_NODES_TO_MINIMIZE: usize = 240;

/// `lhs` equals `rhs` wherever the `conditions` hold. All are total terms.
#[derive(Clone)]
pub(super) struct Core {
    pub dag: Dag,
    /// Of each input.
    pub widths: Vec<Width>,
    pub lhs: Id,
    pub rhs: Id,
    pub conditions: Vec<Id>,
}

/// Two compact cores with one key are the same core.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CoreKey {
    nodes: Vec<Node>,
    roots: Vec<Id>,
}

impl Core {
    /// Whether the sides are equal under these conditions, in place of the core's own.
    pub fn decide(&self, conditions: &[Id]) -> Answer {
        let claim = Claim::new(&self.dag, &self.widths, conditions, self.lhs, self.rhs);
        quick_prover().decide(&claim, Budget::Normal)
    }

    pub fn holds(&self) -> bool {
        matches!(self.decide(&self.conditions), Answer::Proved(_))
    }

    pub fn roots(&self) -> Vec<Id> {
        [&[self.lhs, self.rhs], &self.conditions[..]].concat()
    }

    pub fn key(&self) -> CoreKey {
        CoreKey { nodes: self.dag.nodes().to_vec(), roots: self.roots() }
    }

    pub fn widest(&self) -> Width {
        self.dag.nodes().iter().map(|node| node.width).max().unwrap_or(Width::BOOL)
    }

    pub fn cost_before(&self, target: &Target) -> u32 {
        target.price(&self.dag, self.lhs, &IdSet::default()).value
    }

    pub fn cost_after(&self, target: &Target) -> u32 {
        target.price(&self.dag, self.rhs, &IdSet::default()).value
    }

    pub fn reads_a_table(&self) -> bool {
        self.dag.nodes().iter().any(|node| node.op == Op::Load)
    }

    /// The left side, undefined unless the conditions hold.
    pub fn program(&self) -> Program {
        let inputs = self.widths.iter().map(|&width| Input::plain("", width)).collect();
        let mut program = Program::straight(self.dag.clone().read_as_llvm(), inputs, self.lhs);
        program.requires.extend(&self.conditions);
        program
    }

    /// Without the conditions on inputs that the left side does not read; `None` if the right side reads one.
    pub fn closed(mut self) -> Option<Core> {
        let dag = &self.dag;
        let left = dag.cone(&[self.lhs]);
        let is_bound = |root: Id| dag.cone(&[root]).iter().all(|id| dag[*id].op != Op::Input || left.contains(id));
        if !is_bound(self.rhs) {
            return None;
        }
        self.conditions.retain(|&condition| is_bound(condition));
        Some(self)
    }

    /// In a DAG of its own, so that equal cores have equal nodes.
    pub fn compact(&self) -> Core {
        let mut dag = self.dag.sibling();
        let mut widths = Vec::new();
        let new = self.dag.copy(&self.roots(), &mut dag, |dag, _, node| {
            if node.op != Op::Input {
                return dag.add(node);
            }
            widths.push(node.width);
            dag.input(node.width, widths.len() - 1)
        });
        let conditions = self.conditions.iter().map(|condition| new[condition]).collect();
        Core { dag, widths, lhs: new[&self.lhs], rhs: new[&self.rhs], conditions }
    }
}
