//! Normal forms. Each reads a site as a function of some kind, and builds a term for that function afresh.

mod bit_map;
mod bit_sum;
mod bits;
mod crc;
mod diagonal;
mod factored;
mod field_sum;
mod keys;
mod line;
mod linear;
mod mixed;
mod moves;
mod permutation;
mod prefix;
mod probe;
mod sets;
mod sum;
mod swaps;
mod swar;
mod table;
mod truth;

use super::cut::{cuts, cuts_past};
use super::site::Site;
use super::{Guess, Workspace};
use crate::ir::{Dag, Id, Lane, Op, Width};
use bits::DEAR;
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
    // A single dear operation, such as a reversal that the machine lacks, may have a cheaper construction.
    if site.cone.len() >= 3 || site.saving >= DEAR {
        for leaves in probe::leaf_sets(work, site) {
            bit_forms::<L>(work, site, &leaves, &mut guesses);
        }
    }
    value_forms::<L>(work, site, &mut guesses);
    let divides_by_constant =
        |&id: &Id| work.dag[id].op.is_division() && work.dag[work.dag[id].operands[1]].op == Op::Const;
    if site.cone.iter().any(divides_by_constant) {
        for cut in cuts_past(work, site, 1).into_iter().filter(|cut| cut.len() == 1) {
            add(&mut guesses, "range", keys::over_range::<L>(work, site, cut[0]));
        }
    }
    guesses.retain(|guess| work.allows(guess.term));
    guesses
}

/// The site as work on all the fields of some words at once.
pub(super) fn fieldwise<L: Lane>(work: &mut Workspace, site: &Site) -> Vec<Guess> {
    /// How many cuts of each size are tried.
    const MAX_CUTS: [usize; 3] = [2, 2, 1];
    let mut guesses = Vec::new();
    if site.saving < DEAR || site.cone.len() < DEAR as usize {
        return guesses;
    }
    let cuts = cuts(work, site);
    for (size, most) in (1..).zip(MAX_CUTS) {
        for cut in cuts.iter().filter(|cut| cut.len() == size).take(most) {
            add(&mut guesses, "fieldwise", swar::build::<L>(work, site, cut));
        }
        if !guesses.is_empty() {
            break;
        }
    }
    guesses.retain(|guess| work.allows(guess.term));
    guesses
}

/// Terms that have these values at these keys, which are in order, and any values at other keys.
pub(crate) fn table_terms(
    dag: &mut Dag,
    key: Id,
    width: Width,
    entries: impl Iterator<Item = (u128, u128)>,
) -> Vec<Id> {
    let entries: Vec<(u128, u128)> = entries.collect();
    let is_small = entries.last().is_some_and(|&(key, _)| key < keys::MAX_KEYS);
    let table = table::Table::new(key, width, entries, None);
    if is_small { table.build(dag) } else { table.by_arithmetic(dag) }
}

fn add(guesses: &mut Vec<Guess>, method: &'static str, terms: impl IntoIterator<Item = Id>) {
    guesses.extend(terms.into_iter().map(|term| Guess { method, term }));
}

/// The forms that are read off the site's values, as a function of one word or of two.
fn value_forms<L: Lane>(work: &mut Workspace, site: &Site, guesses: &mut Vec<Guess>) {
    /// No table is cheaper than this. Work on a whole word at once needs a site that is [`DEAR`].
    const MIN_SAVING: u32 = 4;
    /// How many cuts of each size are tried.
    const MAX_CUTS: usize = 2;
    if site.saving < MIN_SAVING {
        return;
    }
    let is_large = site.saving >= DEAR;
    let cuts = cuts(work, site);
    for cut in cuts.iter().filter(|cut| cut.len() == 1).take(MAX_CUTS) {
        let tables = keys::build::<L>(work, site, cut[0]);
        add(guesses, "table", tables);
    }
    if is_large {
        for cut in cuts.iter().filter(|cut| cut.len() == 2).take(MAX_CUTS) {
            let words = [cut[0], cut[1]];
            add(guesses, "fill", prefix::occluded_fills::<L>(&mut work.dag, site.id, words));
        }
    }
}

/// The forms that are read off the term's structure, looking only into the nodes that `opens` allows.
fn word_forms(work: &mut Workspace, site: &Site, opens: &dyn Fn(Id) -> bool, guesses: &mut Vec<Guess>) {
    add(guesses, "sum", sum::collect(work, site.id, opens));
    guesses.extend(linear::guesses(&mut work.dag, site.id, opens));
}

/// The forms that are read off the site's values, as a function of the bits of `leaves`.
fn bit_forms<L: Lane>(work: &mut Workspace, site: &Site, leaves: &[Id], guesses: &mut Vec<Guess>) {
    let mut probe = Probe::<L>::new(work, site, leaves);
    let linearity = probe.linearity();
    if linearity.over_xor {
        let map = probe.bit_map();
        add(guesses, "bit-map", bit_map::build(work, &map));
        add(guesses, "bit-map", bit_map::side_by_side(work, &map));
        add(guesses, "crc", crc::build(work, &map));
    } else if linearity.over_or && leaves.len() == 1 {
        let map = probe.bit_map();
        add(guesses, "fill", prefix::build(&mut work.dag, &map, &map.shares[0], Op::Or));
    }
    if linearity.over_add {
        add(guesses, "bit-sum", bit_sum::build(&mut work.dag, &probe.bit_sum()));
    }
}
