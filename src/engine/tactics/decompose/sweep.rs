//! Sweeping: inner values that agree on samples are proved equal and merged, from the inputs up.
//!
//! The claim is copied node by node, and each copy equals its original wherever the assumptions hold. The assumptions
//! themselves stay as they were, since a merge may rest on them; their copies are assumed as well.

use super::rewriter::Rewriter;
use crate::engine::tactics::goal::Goal;
use crate::ir::{Id, IdMap, IdSet, Node, Op, Width};
use crate::prove::Statement;
use crate::prove::kernel::{Equation, Step};
use rustc_hash::FxHashMap;

const SAMPLE_BATCHES: usize = 3;
/// With fewer samples that meet the assumptions, agreeing on them says nothing.
const MIN_SAMPLES: usize = 8;
/// How many merged copies of assumptions are assumed.
const MAX_RESTATED: usize = 64;

pub(in crate::engine::tactics) struct Sweep<'a> {
    claim: &'a Goal,
    /// Has the goal's DAG, and the copies.
    rewriter: Rewriter,
    /// The nodes that are still to be copied, the next one last.
    pending: Vec<Id>,
    /// For a node, the smallest term that it agrees with.
    partners: IdMap<Id>,
    copies: IdMap<Id>,
    assumptions: IdSet,
    restated: Vec<Id>,
}

/// That a node may be replaced by another term.
pub(in crate::engine::tactics) struct Lemma {
    pub claim: Goal,
    node: Id,
    statement: Statement,
}

/// The claim's nodes with the smallest terms first, which also puts operands before their users.
fn by_size(claim: &Goal) -> Vec<Id> {
    let mut cone = claim.cone();
    let mut sizes: IdMap<u64> = IdMap::default();
    for &id in &cone {
        let size = claim.dag[id].args().iter().map(|arg| sizes[arg]).fold(1, u64::saturating_add);
        sizes.insert(id, size);
    }
    cone.sort_by_key(|id| sizes[id]);
    cone
}

fn partners(claim: &Goal, nodes: &[Id]) -> IdMap<Id> {
    let dag = &claim.dag;
    let mut partners = IdMap::default();
    let samples = claim.samples(nodes, SAMPLE_BATCHES);
    if samples.count < MIN_SAMPLES {
        return partners;
    }
    let hard = nodes.iter().filter(|&&id| claim.is_hard(id));
    let hard_operands: IdSet = hard.flat_map(|&id| dag[id].args()).copied().collect();
    // The first node of each width that has some values.
    let mut firsts: FxHashMap<&[u128], Vec<Id>> = FxHashMap::default();
    for &id in nodes {
        let node = &dag[id];
        let values = &samples.values[&id];
        let is_leaf = node.op.arity() == 0;
        let is_side = id == claim.left || id == claim.right;
        // That a condition is rarely true says little.
        let is_rare = node.width == Width::BOOL && values.iter().all(|&value| value == values[0]);
        if is_rare || (is_side && !is_leaf) {
            continue;
        }
        let earlier = firsts.entry(values).or_default();
        let same_width = earlier.iter().find(|&&other| dag[other].width == node.width).copied();
        // A wide product or quotient of narrow values can then be compared with the narrow one.
        let narrower = earlier.iter().find(|&&other| dag[other].width < node.width && hard_operands.contains(&id));
        if !is_leaf && let Some(partner) = narrower.copied().or(same_width) {
            partners.insert(id, partner);
        }
        if same_width.is_none() {
            earlier.push(id);
        }
    }
    partners
}

impl<'a> Sweep<'a> {
    /// `None` if no inner values agree.
    pub fn of(claim: &'a Goal) -> Option<Self> {
        let mut pending = by_size(claim);
        let partners = partners(claim, &pending);
        if partners.is_empty() {
            return None;
        }
        pending.reverse();
        Some(Sweep {
            claim,
            rewriter: Rewriter::new(claim),
            pending,
            partners,
            copies: IdMap::default(),
            assumptions: claim.assumed.iter().copied().collect(),
            restated: Vec::new(),
        })
    }

    fn copy_next(&mut self) -> Option<Id> {
        let id = self.pending.pop()?;
        let node = self.rewriter.dag[id].map(|arg| self.copies[&arg]);
        let copy = if node == self.rewriter.dag[id] { id } else { self.claim.form.add(&mut self.rewriter.dag, node) };
        self.copies.insert(id, copy);
        if copy != id {
            self.rewriter.state(Equation::Congruent(id, copy));
        }
        if copy != id && self.assumptions.contains(&id) && self.restated.len() < MAX_RESTATED {
            self.restated.push(copy);
        }
        Some(id)
    }

    fn statement(&self, left: Id, right: Id) -> Statement {
        Statement { assumed: [&self.claim.assumed[..], &self.restated].concat(), left, right }
    }

    /// The next equality that is worth proving.
    pub fn next_lemma(&mut self) -> Option<Lemma> {
        loop {
            let node = self.copy_next()?;
            let Some(partner) = self.partners.get(&node) else { continue };
            let mut replacement = self.copies[partner];
            let width = self.rewriter.dag[node].width;
            if self.rewriter.dag[replacement].width != width {
                replacement = self.claim.form.add(&mut self.rewriter.dag, Node::new(Op::ZExt, width, &[replacement]));
            }
            if self.copies[&node] != replacement {
                let statement = self.statement(self.copies[&node], replacement);
                return Some(Lemma { claim: self.claim.related(&self.rewriter.dag, &statement), node, statement });
            }
        }
    }

    /// Uses the latest lemma, which must have been proved.
    pub fn merge(&mut self, lemma: Lemma) {
        self.copies.insert(lemma.node, lemma.statement.right);
        self.rewriter.state(Equation::Goal(lemma.statement));
    }

    /// The goal after all merges, which holds on the same inputs as the first, and the step to the lemmas and to it.
    pub fn finish(mut self) -> (Goal, Step) {
        while self.copy_next().is_some() {}
        let result = self.statement(self.copies[&self.claim.left], self.copies[&self.claim.right]);
        (self.claim.related(&self.rewriter.dag, &result), self.rewriter.finish(result))
    }
}
