//! Claims: the one kind of question that is proved.

use super::expand::expand;
use crate::ir::{Dag, Id, IdMap, Node, Op, Width};

/// `left` equals `right` wherever all `assumed` are true. Terms are total.
#[derive(Clone, Debug)]
pub struct Claim {
    pub dag: Dag,
    /// Of each input, used or not.
    pub widths: Vec<Width>,
    pub assumed: Vec<Id>,
    pub left: Id,
    pub right: Id,
}

/// The roots of a claim in some DAG.
#[derive(Clone, Debug)]
pub struct Statement {
    pub assumed: Vec<Id>,
    pub left: Id,
    pub right: Id,
}

impl Statement {
    /// That two terms are always equal.
    pub fn equation(left: Id, right: Id) -> Statement {
        Statement { assumed: Vec::new(), left, right }
    }

    pub fn roots(&self) -> Vec<Id> {
        [&self.assumed[..], &[self.left, self.right]].concat()
    }

    pub fn renamed(&self, new: &IdMap<Id>) -> Statement {
        let assumed = self.assumed.iter().map(|id| new[id]).collect();
        Statement { assumed, left: new[&self.left], right: new[&self.right] }
    }
}

impl Claim {
    /// `dag` holds flagless terms over inputs of these `widths`.
    pub fn new(dag: &Dag, widths: &[Width], assumed: &[Id], left: Id, right: Id) -> Claim {
        Claim::of(dag, widths, &Statement { assumed: assumed.to_vec(), left, right })
    }

    /// The claim that a condition holds, or that it does not.
    pub fn that(dag: &mut Dag, widths: &[Width], assumed: &[Id], condition: Id, holds: bool) -> Claim {
        let truth = dag.truth(holds);
        Claim::new(dag, widths, assumed, condition, truth)
    }

    pub fn of(dag: &Dag, widths: &[Width], statement: &Statement) -> Claim {
        Claim::copied(dag, widths.to_vec(), statement, |into, _, node| into.add(node))
    }

    /// A claim about a copy of some terms. `build` gets each old id, and its node over the new operands.
    pub fn copied(
        dag: &Dag,
        widths: Vec<Width>,
        statement: &Statement,
        build: impl FnMut(&mut Dag, Id, Node) -> Id,
    ) -> Claim {
        let mut into = dag.sibling();
        let Statement { assumed, left, right } = statement.renamed(&dag.copy(&statement.roots(), &mut into, build));
        Claim { dag: into, widths, assumed, left, right }
    }

    /// The same claim, with each part of a conjunction as an assumption of its own.
    pub fn with_conjuncts(mut self) -> Claim {
        self.assumed = self.assumed.iter().flat_map(|&id| self.dag.conjuncts(id, true)).collect();
        self.assumed.sort_unstable();
        self.assumed.dedup();
        self
    }

    /// The claim in the basic operators, with nothing folded. This is what the kernel proves.
    pub fn expanded(&self) -> Claim {
        let build = |into: &mut Dag, _, node| expand(into, node, Dag::add);
        Claim::copied(&self.dag, self.widths.clone(), &self.statement(), build).with_conjuncts()
    }

    pub fn statement(&self) -> Statement {
        Statement { assumed: self.assumed.clone(), left: self.left, right: self.right }
    }

    pub fn roots(&self) -> Vec<Id> {
        self.statement().roots()
    }

    pub fn cone(&self) -> Vec<Id> {
        self.dag.cone(&self.roots())
    }

    /// Of the two sides.
    pub fn width(&self) -> Width {
        self.dag[self.left].width
    }

    pub fn is_trivial(&self) -> bool {
        self.left == self.right || self.assumed.iter().any(|&id| self.dag[id].constant() == Some(0))
    }

    /// Whether it is well typed, in the basic operators, and over its own inputs.
    pub(super) fn is_well_formed(&self) -> bool {
        let is_valid = |node: &Node| match node.op {
            Op::Input => usize::try_from(node.imm).ok().and_then(|at| self.widths.get(at)) == Some(&node.width),
            op => op.is_basic() && node.flags == Default::default() && self.dag.is_well_typed(node),
        };
        self.dag.nodes().iter().all(is_valid)
            && self.roots().iter().all(|root| root.index() < self.dag.len())
            && self.assumed.iter().all(|&id| self.dag[id].width == Width::BOOL)
            && self.dag[self.right].width == self.width()
    }

    /// The claim over a DAG from a plan, if that starts with its own, is well formed, and has all of `terms`.
    pub(super) fn over(&self, dag: &Dag, mut terms: impl Iterator<Item = Id>) -> Option<Claim> {
        let over = Claim { dag: dag.clone(), widths: self.widths.clone(), assumed: self.assumed.clone(), ..*self };
        let is_valid = dag.nodes().starts_with(self.dag.nodes()) && over.is_well_formed();
        (is_valid && terms.all(|id| id.index() < dag.len())).then_some(over)
    }

    fn fails_on(&self, inputs: &[u128]) -> bool {
        let values = self.dag.evaluate(inputs);
        values[self.left.index()] != values[self.right.index()] && self.assumed.iter().all(|id| values[id.index()] == 1)
    }

    /// Those of the candidates on which the claim fails when it is run. Values past its own inputs are dropped.
    pub fn counterexamples(&self, candidates: impl IntoIterator<Item = Vec<u128>>) -> Vec<Vec<u128>> {
        let mut found = Vec::new();
        for mut inputs in candidates {
            inputs.resize(self.widths.len(), 0);
            if !found.contains(&inputs) && self.fails_on(&inputs) {
                found.push(inputs);
            }
        }
        found
    }
}
