//! Normal forms. Each reads a site as a function of some kind, and builds a term for that function afresh.

mod bit_map;
mod bit_sum;
mod linear;
mod probe;
mod sum;
mod truth;

use super::site::Site;
use super::{Guess, Workspace};
use crate::ir::{Id, Lane, Op};
use probe::Probe;

pub(super) fn guesses<L: Lane>(work: &mut Workspace, site: &Site) -> Vec<Guess> {
    let mut guesses = Vec::new();
    if site.cone.len() >= 2 {
        word_forms(work, site, &|id| site.owns(id), &mut guesses);
        // Looking into shared values costs their sharing, but they may cancel.
        let reads_operation = site.operands(work).iter().any(|&id| work.dag[id].op != Op::Input);
        if reads_operation {
            word_forms(work, site, &|_| true, &mut guesses);
        }
    }
    if site.cone.len() >= 3 {
        for leaves in probe::leaf_sets(work, site) {
            bit_forms::<L>(work, site, &leaves, &mut guesses);
        }
    }
    guesses
}

/// The forms that are read off the term's structure, looking only into the nodes that `opens` allows.
fn word_forms(work: &mut Workspace, site: &Site, opens: &dyn Fn(Id) -> bool, guesses: &mut Vec<Guess>) {
    if let Some(term) = sum::collect(work, site.id, opens) {
        guesses.push(Guess { method: "sum", term });
    }
    guesses.extend(linear::guesses(&mut work.dag, site.id, opens));
}

/// The forms that are read off the site's values, as a function of the bits of `leaves`.
fn bit_forms<L: Lane>(work: &mut Workspace, site: &Site, leaves: &[Id], guesses: &mut Vec<Guess>) {
    let mut probe = Probe::<L>::new(work, site, leaves);
    let linearity = probe.linearity();
    if linearity.over_xor
        && let Some(term) = bit_map::build(work, &probe.bit_map())
    {
        guesses.push(Guess { method: "bit-map", term });
    }
    if linearity.over_add {
        let terms = bit_sum::build(&mut work.dag, &probe.bit_sum());
        guesses.extend(terms.into_iter().map(|term| Guess { method: "bit-sum", term }));
    }
}
