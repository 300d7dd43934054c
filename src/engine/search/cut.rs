//! Cuts: small sets of values through which alone a site depends on the inputs.

use super::Workspace;
use super::site::Site;
use crate::ir::{Id, Op};

/// A cut has at least this many operations between it and the site, the site included.
const MIN_OPERATIONS: usize = 3;

/// How many cuts are kept of one value, of two and of three.
const MAX_CUTS: [usize; 3] = [5, 3, 2];

/// The site's cuts: the smallest first, and among those of one size, the nearest to the inputs first.
pub(super) fn cuts(work: &Workspace, site: &Site) -> Vec<Vec<Id>> {
    cuts_past(work, site, MIN_OPERATIONS)
}

/// The same with another least number of operations.
pub(super) fn cuts_past(work: &Workspace, site: &Site, min_operations: usize) -> Vec<Vec<Id>> {
    let dag = &work.dag;
    let mut by_size: [Vec<Vec<Id>>; MAX_CUTS.len()] = Default::default();
    let mut frontier = vec![site.id];
    let mut operations = 0;
    // The frontier is in order. Opening its latest value each time passes through every cut that has only one.
    while let Some(latest) = frontier.iter().rposition(|&id| dag[id].op != Op::Input) {
        let opened = frontier.remove(latest);
        frontier.extend(dag[opened].args().iter().filter(|&&arg| dag[arg].op != Op::Const));
        frontier.sort_unstable();
        frontier.dedup();
        operations += 1;
        if operations >= min_operations && (1..=MAX_CUTS.len()).contains(&frontier.len()) {
            by_size[frontier.len() - 1].push(frontier.clone());
        }
    }
    by_size.into_iter().zip(MAX_CUTS).flat_map(|(cuts, kept)| cuts.into_iter().rev().take(kept)).collect()
}
