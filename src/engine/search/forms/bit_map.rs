//! Maps that are affine over GF(2). Each leaf's share is built in every way that suits it, and the cheapest is kept. The
//! plain way is by the diagonals of its matrix, each a shift and a mask, perhaps after a byte swap or a reversal.

use super::bits::{cheapest, keep, length, moved, shift, working_widths};
use super::diagonal::{Diagonal, Part};
use super::probe::{Affine, Column, Share, bits_of};
use super::{factored, moves, prefix};
use crate::engine::search::{Workspace, ones_of};
use crate::ir::{Dag, Id, Op, Width, lane};
use std::collections::{BTreeMap, BTreeSet};

const MAX_DIAGONALS: usize = 8;

/// A byte swap or a reversal that is applied to a leaf first, at some width.
#[derive(Clone, Copy)]
struct Reordering {
    op: Op,
    width: Width,
}

/// A leaf's share of the map, as a sum of diagonals.
fn by_diagonals(dag: &mut Dag, map: &Affine, share: &Share, first: Option<Reordering>) -> Option<Part> {
    let leaf_width = first.map_or(dag[share.leaf].width, |first| first.width);
    let reordered = |bits: u128| match first {
        Some(Reordering { op, width }) => lane::binary(op, width, bits & width.mask(), 0),
        None => bits,
    };
    let width = leaf_width.max(map.width);
    let mut diagonals: BTreeMap<u32, Diagonal> = BTreeMap::new();
    for column in share.live() {
        // A reordering at a narrower width may lose the bit.
        let from = ones_of(reordered(1 << column.bit)).next()?;
        for to in ones_of(column.effect) {
            let diagonal = diagonals.entry((to + width.bits() - from) % width.bits()).or_default();
            if to < from {
                diagonal.from_above |= 1 << to;
            } else {
                diagonal.from_below |= 1 << to;
            }
        }
        if diagonals.len() > MAX_DIAGONALS {
            return None;
        }
    }
    let mut source = dag.fold_resize(share.leaf, leaf_width, Op::ZExt);
    if let Some(first) = first {
        source = dag.fold_op(first.op, &[source]);
    }
    source = dag.fold_resize(source, width, Op::ZExt);
    let mut sum = Part::zero(dag, width);
    for (left, diagonal) in diagonals {
        let part = diagonal.build(dag, source, reordered(share.possible), left, map.demand);
        sum = sum.plus(dag, part);
    }
    Some(Part { term: dag.fold_resize(sum.term, map.width, Op::ZExt), ..sum })
}

/// If three or more bits count, and all flip the same one bit of the result, that is their parity.
fn by_parity(dag: &mut Dag, map: &Affine, share: &Share) -> Option<Part> {
    let target = share.live().nth(2)?.effect;
    if !target.is_power_of_two() || share.live().any(|column| column.effect != target) {
        return None;
    }
    let count = share.count_ones(dag, bits_of(share.live()), map.width);
    let parity = dag.fold_constant(Op::And, count, 1);
    Some(Part { term: dag.fold_constant(Op::Shl, parity, target.ilog2().into()), bits: target })
}

/// If the leaf's top bit fills the top of the result, its sign extension does that and one diagonal below it.
fn by_sign_extension(dag: &mut Dag, map: &Affine, share: &Share) -> Vec<Part> {
    let Some(sign) = share.live().last() else { return Vec::new() };
    let leaf_width = dag[share.leaf].width;
    let lowest_copy = sign.effect.trailing_zeros();
    let fills_top = sign.effect == map.demand >> lowest_copy << lowest_copy && sign.effect.count_ones() > 1;
    if leaf_width > map.width || sign.bit != leaf_width.bits() - 1 || !fills_top {
        return Vec::new();
    }
    let distance_of = |column: Column| column.effect.trailing_zeros() as i32 - column.bit as i32;
    // Further down than the sign's own distance, the extension only has more copies to mask.
    let distances: BTreeSet<i32> = share.live().map(distance_of).filter(|&left| left <= distance_of(sign)).collect();
    if distances.len() > MAX_DIAGONALS {
        return Vec::new();
    }
    distances.into_iter().filter_map(|left| with_signed_diagonal(dag, map, share, left)).collect()
}

/// The leaf, extended by its sign and moved `left` places, and then the diagonals for all that this leaves out.
fn with_signed_diagonal(dag: &mut Dag, map: &Affine, share: &Share, left: i32) -> Option<Part> {
    let sign_bit = dag[share.leaf].width.bits() - 1;
    let copies = map.width.mask() << sign_bit.checked_add_signed(left)?;
    let mut rest = share.clone();
    let mut bits = 0;
    for column in &mut rest.columns {
        let lands_on = if column.bit == sign_bit { copies } else { moved(1 << column.bit, left, map.width) };
        bits |= column.effect & lands_on;
        column.effect &= !lands_on;
    }
    let extended = dag.fold_resize(share.leaf, map.width, Op::SExt);
    let shifted = dag.fold_constant(if left < 0 { Op::AShr } else { Op::Shl }, extended, left.unsigned_abs().into());
    let term = keep(dag, shifted, (moved(share.possible, left, map.width) | copies) & map.demand, bits);
    let rest = by_diagonals(dag, map, &rest, None)?;
    Some(Part { term, bits }.plus(dag, rest))
}

/// If each bit's effect is that of the bit below, moved up one, the share is part of a carry-less product.
fn by_carryless_product(dag: &mut Dag, map: &Affine, share: &Share, width: Width) -> Option<Id> {
    // The product is shifted down by as much as any bit moves down.
    let down = share.live().map(|column| column.bit.saturating_sub(column.effect.trailing_zeros())).max()?;
    let reach = share.reach();
    if length(reach) + down > width.bits() || !Op::Clmul.accepts(width, width) {
        return None;
    }
    let factor = share.live().fold(0, |factor, column| factor | column.effect << down >> column.bit);
    let effect = |column: Column| (factor << column.bit & width.mask()) >> down;
    if share.live().any(|column| effect(column) & reach != column.effect) {
        return None;
    }
    let source = dag.fold_resize(share.leaf, width, Op::ZExt);
    let source = keep(dag, source, share.possible, bits_of(share.live()));
    let product = dag.fold_constant(Op::Clmul, source, factor);
    let shifted = shift(dag, product, -(down as i32));
    let term = keep(dag, shifted, share.live().fold(0, |all, column| all | effect(column)) & map.demand, reach);
    Some(dag.fold_resize(term, map.width, Op::ZExt))
}

/// The cheapest term for one share. `depth` is how many times it may be [`factored`].
fn build_share(work: &mut Workspace, map: &Affine, share: &Share, depth: u32) -> Option<Id> {
    let dag = &mut work.dag;
    let leaf_width = dag[share.leaf].width;
    let mut parts = Vec::from_iter(by_diagonals(dag, map, share, None));
    for op in [Op::Bswap, Op::Bitreverse] {
        for width in [leaf_width, map.width] {
            if op.accepts(width, width) {
                parts.extend(by_diagonals(dag, map, share, Some(Reordering { op, width })));
            }
        }
    }
    parts.extend(by_parity(dag, map, share));
    parts.extend(by_sign_extension(dag, map, share));
    let mut terms: Vec<Id> = parts.into_iter().map(|part| part.term).collect();
    // A share that still mixes at depth 0 is what some products have left over. There are many, and they are no prefixes.
    if depth > 0 || !share.mixes() {
        terms.extend(prefix::build(dag, map, share, Op::Xor));
    }
    // LLVM accepts the product for any machine, and makes hundreds of instructions of it where there is none.
    if work.target.offers(Op::Clmul) {
        terms.extend(
            working_widths(leaf_width.max(map.width)).filter_map(|width| by_carryless_product(dag, map, share, width)),
        );
    }
    terms.extend(moves::build(work, map, share));
    terms.extend(factored::build(work, map, share, depth, build_share));
    cheapest(work, terms)
}

/// Two leaves that are treated alike but for a shift, as when their bits are interleaved. They are put in the halves of
/// a word twice as wide, and treated at once.
pub(super) fn side_by_side(work: &mut Workspace, map: &Affine) -> Option<Id> {
    let [a, b] = &map.shares[..] else { return None };
    let [low, high] = if a.reach() < b.reach() { [a, b] } else { [b, a] };
    let half = map.width.bits();
    let width = Width::new(2 * half).filter(|&width| width <= Width::I64)?;
    let offset = high.reach().trailing_zeros().checked_sub(low.reach().trailing_zeros())?;
    let is_alike =
        |(low, high): (Column, Column)| low.bit == high.bit && moved(low.effect, offset as i32, width) == high.effect;
    let fits = [low, high].iter().all(|share| length(share.possible) <= half);
    if !fits || low.live().count() != high.live().count() || !low.live().zip(high.live()).all(is_alike) {
        return None;
    }
    let dag = &mut work.dag;
    let [lower, upper] = [low, high].map(|share| dag.fold_resize(share.leaf, width, Op::ZExt));
    let upper = shift(dag, upper, half as i32);
    let copies = low.live().map(|column| Column { bit: column.bit + half, effect: column.effect << half });
    let both = Share {
        leaf: dag.fold_op(Op::Or, &[lower, upper]),
        possible: low.possible | high.possible << half,
        columns: low.live().chain(copies).collect(),
    };
    let treated = build(work, &Affine { width, demand: width.mask(), base: 0, shares: vec![both] })?;
    let dag = &mut work.dag;
    let brought_down = shift(dag, treated, offset as i32 - half as i32);
    // The lower half is shifted too, and must fall off the end.
    let strays = moved(low.reach(), offset as i32 - half as i32, width);
    let brought_down = keep(dag, brought_down, strays, high.reach());
    let sum = Part { term: treated, bits: low.reach() }.plus(dag, Part { term: brought_down, bits: high.reach() });
    let result = dag.fold_resize(sum.term, map.width, Op::ZExt);
    (strays & high.reach() == 0).then(|| dag.fold_constant(Op::Xor, result, map.base))
}

pub(super) fn build(work: &mut Workspace, map: &Affine) -> Option<Id> {
    let mut sum = Part::zero(&mut work.dag, map.width);
    for share in &map.shares {
        let part = Part { term: build_share(work, map, share, factored::MAX_DEPTH)?, bits: share.reach() };
        sum = sum.plus(&mut work.dag, part);
    }
    Some(work.dag.fold_constant(Op::Xor, sum.term, map.base))
}
