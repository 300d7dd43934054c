//! Folding as something to prove: each fold is a small claim about a few nodes, whatever lies below them.

use crate::ir::{Dag, Id, IdMap, IdSet};
use crate::prove::Claim;
use crate::prove::claim::Statement;
use crate::prove::expand::Form;

/// No fold looks deeper into its operands than this.
const WINDOW_DEPTH: usize = 3;

/// A folded claim and its folds. Together they imply the literal one, and all are to be taken as they stand.
pub(in crate::prove) struct Folding {
    pub folds: Vec<Claim>,
    pub result: Claim,
}

/// That `before` equals `after`, with inputs for the terms that lie deep under `before`.
fn fold_claim(dag: &Dag, before: Id, after: Id) -> Claim {
    let mut window = IdSet::default();
    let mut level = vec![before];
    for _ in 0..WINDOW_DEPTH {
        window.extend(level.iter().copied());
        level = level.iter().flat_map(|&id| dag[id].args()).copied().collect();
    }
    let is_below = |id: Id| level.contains(&id) && !window.contains(&id);

    let mut into = Dag::default();
    let mut widths = Vec::new();
    let mut copies = IdMap::default();
    for id in dag.cone_until(&[before, after], is_below) {
        let node = &dag[id];
        let is_free = node.constant().is_none() && (is_below(id) || node.op.arity() == 0);
        let copy = if is_free {
            widths.push(node.width);
            into.input(node.width, widths.len() - 1)
        } else {
            into.add(node.map(|arg| copies[&arg]))
        };
        copies.insert(id, copy);
    }
    let statement = Statement { assumed: Vec::new(), left: copies[&before], right: copies[&after] };
    Claim::owning(into, widths, statement, Form::Literal)
}

impl Claim {
    pub(in crate::prove) fn folding(&self) -> Folding {
        let mut folds = Vec::new();
        let mut dag = Dag::default();
        let new = self.dag.copy(&self.roots(), &mut dag, |dag, _, node| {
            let after = Form::Folded.add(dag, node);
            let before = dag.add(node);
            if before != after {
                folds.push(fold_claim(dag, before, after));
            }
            after
        });
        let result =
            Claim::copied(&dag, self.widths.clone(), &self.statement().renamed(&new), Form::Literal, |_, _| None);
        Folding { folds, result }
    }
}
