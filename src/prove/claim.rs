//! Claims: the one kind of question that the provers answer.

use super::Answer;
use super::expand::Form;
use super::tables::{self, Exact, Generalized};
use crate::ir::{Dag, Id, IdMap, Node, Op, Width};

/// Up to this many bits, a product or a quotient troubles no method.
const MAX_EASY_BITS: u32 = 6;
/// A product by a constant of less magnitude than this is a few sums.
const MIN_HARD_FACTOR: u128 = 32;

/// `left` equals `right` wherever all `assumed` are true. Terms are total, and use only the basic operators.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(super) dag: Dag,
    /// Of each input, used or not.
    pub(super) widths: Vec<Width>,
    pub(super) assumed: Vec<Id>,
    pub(super) left: Id,
    pub(super) right: Id,
    /// Claims that are made from this one have the same form.
    pub(super) form: Form,
    /// What the caller said. A claim that the prover made for itself has none.
    given: Option<Given>,
    /// If the caller's loads were too large to keep, the claim with them.
    pub(super) exact: Option<Exact>,
}

/// The roots of a claim in some DAG.
#[derive(Clone, Debug)]
pub(super) struct Statement {
    pub assumed: Vec<Id>,
    pub left: Id,
    pub right: Id,
}

impl Statement {
    pub fn roots(&self) -> Vec<Id> {
        [&self.assumed[..], &[self.left, self.right]].concat()
    }

    pub fn renamed(&self, new: &IdMap<Id>) -> Statement {
        let assumed = self.assumed.iter().map(|id| new[id]).collect();
        Statement { assumed, left: new[&self.left], right: new[&self.right] }
    }
}

/// A claim before any folding, with the ids of the caller's DAG.
#[derive(Clone, Debug)]
struct Given {
    nodes: Vec<(Id, Node)>,
    statement: Statement,
}

impl Claim {
    /// `dag` holds flagless terms over inputs of these `widths`.
    pub fn new(dag: &Dag, widths: &[Width], assumed: &[Id], left: Id, right: Id) -> Claim {
        let statement = Statement { assumed: assumed.to_vec(), left, right };
        if let Some(Generalized { dag, widths, statement, exact }) = tables::generalize(dag, widths, &statement) {
            let general = Claim::new(&dag, &widths, &statement.assumed, statement.left, statement.right);
            return Claim { exact: Some(exact), ..general };
        }
        let mut nodes = Vec::new();
        let mut into = dag.sibling();
        let new = dag.copy(&statement.roots(), &mut into, |into, id, node| {
            nodes.push((id, dag[id]));
            Form::Folded.add(into, node)
        });
        let claim = Claim::owning(into, widths.to_vec(), statement.renamed(&new), Form::Folded);
        Claim { given: Some(Given { nodes, statement }), ..claim }
    }

    /// The claim that a condition holds.
    pub fn that(dag: &mut Dag, widths: &[Width], assumed: &[Id], condition: Id, holds: bool) -> Claim {
        let truth = dag.truth(holds);
        Claim::new(dag, widths, assumed, condition, truth)
    }

    /// A claim about terms that are already in the given form.
    pub(super) fn owning(mut dag: Dag, widths: Vec<Width>, statement: Statement, form: Form) -> Claim {
        let Statement { assumed: conditions, left, right } = statement;
        let mut assumed: Vec<Id> = conditions.into_iter().flat_map(|id| dag.conjuncts(id, true)).collect();
        assumed.sort_unstable();
        assumed.dedup();
        let mut claim = Claim { dag, widths, assumed, left, right, form, given: None, exact: None };
        if form == Form::Folded && !claim.assumed.is_empty() {
            claim.fold_assumptions_into_sides();
        }
        claim
    }

    /// A claim about a copy of some terms of `dag`. `replace` may give a term to put for a node.
    pub(super) fn copied(
        dag: &Dag,
        widths: Vec<Width>,
        statement: &Statement,
        form: Form,
        mut replace: impl FnMut(&mut Dag, Id) -> Option<Id>,
    ) -> Claim {
        let mut into = dag.sibling();
        let add = |into: &mut Dag, id: Id, node: Node| replace(into, id).unwrap_or_else(|| form.add(into, node));
        let new = dag.copy(&statement.roots(), &mut into, add);
        Claim::owning(into, widths, statement.renamed(&new), form)
    }

    /// Another claim over this one's inputs and in its form, about a copy of some terms of `dag`.
    pub(super) fn related(&self, dag: &Dag, statement: &Statement) -> Claim {
        Claim::copied(dag, self.widths.clone(), statement, self.form, |_, _| None)
    }

    /// The truth values that the assumptions state outright.
    pub(super) fn settled(&self) -> IdMap<bool> {
        let mut settled: IdMap<bool> = IdMap::default();
        for &id in &self.assumed {
            match self.dag.complemented(id) {
                Some(inner) => settled.insert(inner, false),
                None => settled.insert(id, true),
            };
        }
        settled
    }

    fn fold_assumptions_into_sides(&mut self) {
        let settled = self.settled();
        let new = self.dag.rebuild(&[self.left, self.right], |dag, id, node| match settled.get(&id) {
            Some(&value) if node.op != Op::Const => dag.truth(value),
            _ if dag[id] == node => id,
            _ => dag.fold(node),
        });
        self.left = new[&self.left];
        self.right = new[&self.right];
    }

    /// The claim as its maker stated it, with nothing folded.
    pub(super) fn literal(&self) -> Claim {
        let given = self.given.as_ref().expect("a claim from outside the prover keeps its terms");
        let mut dag = self.dag.sibling();
        let mut new = IdMap::default();
        for (id, node) in &given.nodes {
            let term = Form::Literal.add(&mut dag, node.map(|arg| new[&arg]));
            new.insert(*id, term);
        }
        Claim::owning(dag, self.widths.clone(), given.statement.renamed(&new), Form::Literal)
    }

    pub(super) fn folded(&self) -> Claim {
        Claim::copied(&self.dag, self.widths.clone(), &self.statement(), Form::Folded, |_, _| None)
    }

    /// The claim with the nodes that `replace` gives terms for replaced. `widths` are the new claim's inputs.
    pub(super) fn substituted(&self, widths: Vec<Width>, replace: impl FnMut(&mut Dag, Id) -> Option<Id>) -> Claim {
        Claim::copied(&self.dag, widths, &self.statement(), self.form, replace)
    }

    pub(super) fn statement(&self) -> Statement {
        Statement { assumed: self.assumed.clone(), left: self.left, right: self.right }
    }

    pub(super) fn roots(&self) -> Vec<Id> {
        [&self.assumed[..], &[self.left, self.right]].concat()
    }

    pub(super) fn cone(&self) -> Vec<Id> {
        self.dag.cone(&self.roots())
    }

    /// Of the two sides.
    pub(super) fn width(&self) -> Width {
        self.dag[self.left].width
    }

    pub(super) fn is_trivial(&self) -> bool {
        self.left == self.right || self.assumed.iter().any(|&id| self.dag[id].constant() == Some(0))
    }

    fn fails_on(&self, inputs: &[u128]) -> bool {
        let values = self.dag.evaluate(inputs);
        values[self.left.index()] != values[self.right.index()] && self.assumed.iter().all(|id| values[id.index()] == 1)
    }

    /// Runs the claim on each candidate. It is refuted by those on which it fails, and unknown if there are none.
    pub(super) fn refuted_by(&self, candidates: impl IntoIterator<Item = Vec<u128>>) -> Answer {
        let mut counterexamples = Vec::new();
        for inputs in candidates {
            if !counterexamples.contains(&inputs) && self.fails_on(&inputs) {
                counterexamples.push(inputs);
            }
        }
        if counterexamples.is_empty() { Answer::Unknown } else { Answer::Refuted(counterexamples) }
    }

    /// For a node that is `operand op constant`, or that commutes to it, those two.
    pub(super) fn with_constant(&self, id: Id) -> Option<(Id, u128)> {
        let node = &self.dag[id];
        let &[a, b] = node.args() else { return None };
        match (self.dag[a].constant(), self.dag[b].constant()) {
            (_, Some(constant)) => Some((a, constant)),
            (Some(constant), None) if node.op.is_commutative() => Some((b, constant)),
            _ => None,
        }
    }

    /// Whether a node is a multiplication or a division that bit-level methods stall on.
    pub(super) fn is_hard(&self, id: Id) -> bool {
        let node = &self.dag[id];
        if !matches!(node.op, Op::Mul | Op::UDiv | Op::URem | Op::UMulO | Op::SMulO) {
            return false;
        }
        let width = self.dag.operand_width(node);
        let is_easy = match (node.op, self.with_constant(id)) {
            (Op::Mul, Some((_, factor))) if width.signed(factor).unsigned_abs() < MIN_HARD_FACTOR => true,
            (Op::Mul | Op::UDiv | Op::URem, Some((_, constant))) => constant.is_power_of_two(),
            _ => false,
        };
        width.bits() > MAX_EASY_BITS && !is_easy
    }
}
