//! Maps that are affine over GF(2). One is rebuilt from the diagonals of its matrix, each a shift and a mask, perhaps
//! after a byte swap or a reversal.

use super::probe::{Affine, Share, bits_of};
use crate::ir::{Dag, Id, Op, Width, lane};
use crate::search::{Workspace, ones_of};
use std::collections::BTreeMap;

const MAX_DIAGONALS: usize = 8;

/// A term, and the demanded bits of it that can be one.
#[derive(Clone, Copy)]
struct Part {
    term: Id,
    bits: u128,
}

impl Part {
    fn zero(dag: &mut Dag, width: Width) -> Part {
        Part { term: dag.constant(width, 0), bits: 0 }
    }

    /// The sum over GF(2), which is an `or` where the parts do not overlap.
    fn plus(self, dag: &mut Dag, other: Part) -> Part {
        let op = if self.bits & other.bits == 0 { Op::Or } else { Op::Xor };
        Part { term: dag.fold_op(op, &[self.term, other.term]), bits: self.bits | other.bits }
    }
}

/// A byte swap or a reversal that is applied to a leaf first, at some width.
#[derive(Clone, Copy)]
struct Reordering {
    op: Op,
    width: Width,
}

/// The bits of the result that one rotation to the left supplies.
#[derive(Clone, Copy, Default)]
struct Diagonal {
    from_below: u128,
    /// Those that wrap round.
    from_above: u128,
}

impl Diagonal {
    /// `source` moved `left` places and masked, where `possible` are the bits of it that can be one.
    fn build(self, dag: &mut Dag, source: Id, possible: u128, left: u32, demand: u128) -> Part {
        let width = dag[source].width;
        let (op, amount) = if self.from_above == 0 {
            (Op::Shl, u128::from(left))
        } else if self.from_below == 0 {
            (Op::LShr, u128::from(width.bits() - left))
        } else {
            (Op::Fshl, u128::from(left))
        };
        let by = dag.constant(width, amount);
        let (moved, reached) = if op == Op::Fshl {
            (dag.fold_op(op, &[source, source, by]), lane::evaluate(op, width, width, [possible, possible, amount]))
        } else {
            (dag.fold_op(op, &[source, by]), lane::binary(op, width, possible, amount))
        };
        let bits = self.from_below | self.from_above;
        let term = if reached & demand == bits { moved } else { dag.fold_constant(Op::And, moved, bits) };
        Part { term, bits }
    }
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

fn cheapest_part(work: &mut Workspace, map: &Affine, share: &Share) -> Option<Part> {
    let dag = &mut work.dag;
    let mut parts = Vec::from_iter(by_diagonals(dag, map, share, None));
    for op in [Op::Bswap, Op::Bitreverse] {
        for width in [dag[share.leaf].width, map.width] {
            if op.accepts(width, width) {
                parts.extend(by_diagonals(dag, map, share, Some(Reordering { op, width })));
            }
        }
    }
    parts.extend(by_parity(dag, map, share));
    parts.into_iter().min_by_key(|part| work.price(part.term))
}

pub(super) fn build(work: &mut Workspace, map: &Affine) -> Option<Id> {
    let mut sum = Part::zero(&mut work.dag, map.width);
    for share in &map.shares {
        let part = cheapest_part(work, map, share)?;
        sum = sum.plus(&mut work.dag, part);
    }
    Some(work.dag.fold_constant(Op::Xor, sum.term, map.base))
}
