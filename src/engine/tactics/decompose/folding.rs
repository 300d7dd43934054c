//! Folding as something to prove: each fold is a small claim about a few nodes, whatever lies below them.

use super::rewriter::Rewriter;
use crate::engine::tactics::goal::{Goal, expand};
use crate::ir::{Dag, Id, IdMap, IdSet};
use crate::prove::Claim;
use crate::prove::kernel::Step;

/// No fold looks deeper into its operands than this.
const WINDOW_DEPTH: usize = 3;

/// That `before` equals `after`, with inputs for the terms that lie deep under `before`; and those terms.
fn fold_lemma(dag: &Dag, before: Id, after: Id) -> (Claim, Vec<Id>) {
    let mut window = IdSet::default();
    let mut level = vec![before];
    for _ in 0..WINDOW_DEPTH {
        window.extend(level.iter().copied());
        level = level.iter().flat_map(|&id| dag[id].args()).copied().collect();
    }
    let is_below = |id: Id| level.contains(&id) && !window.contains(&id);

    let mut into = Dag::default();
    let mut below = Vec::new();
    let mut copies = IdMap::default();
    for id in dag.cone_until(&[before, after], is_below) {
        let node = &dag[id];
        let is_free = node.constant().is_none() && (is_below(id) || node.op.arity() == 0);
        let copy = if is_free {
            below.push(id);
            into.input(node.width, below.len() - 1)
        } else {
            into.add(node.map(|arg| copies[&arg]))
        };
        copies.insert(id, copy);
    }
    let widths = below.iter().map(|&id| dag[id].width).collect();
    (Claim { dag: into, widths, assumed: Vec::new(), left: copies[&before], right: copies[&after] }, below)
}

impl Goal {
    /// The step whose goals are a lemma for each fold, and last the folded goal.
    pub(in crate::engine::tactics) fn folding(&self) -> Step {
        let mut rewriter = Rewriter::new(self);
        let mut folded = IdMap::default();
        for id in self.cone() {
            let before = rewriter.with_operands(id, self.dag[id].map(|arg| folded[&arg]).args());
            let node = rewriter.dag[before];
            let after = expand(&mut rewriter.dag, node);
            if before != after {
                let (lemma, below) = fold_lemma(&rewriter.dag, before, after);
                let lemma = rewriter.lemma(lemma);
                rewriter.apply(lemma, &below);
            }
            folded.insert(id, after);
        }
        rewriter.finish(self.statement().renamed(&folded))
    }
}
