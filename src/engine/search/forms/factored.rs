//! Maps over GF(2) that mix bits, as sums of simpler maps or as one map after another.
//!
//! A product by a constant in GF(2^8), a few steps of an LFSR and a set of check bits all have too many diagonals to take
//! one by one. But some bits may each flip one pattern, which a product places; or the diagonals may come in pairs one
//! distance apart, which `x ^ (x << d)` gives at once; or the result may be a few parities.

use super::bits::{keep, length, moved, shift};
use super::diagonal::Diagonal;
use super::probe::{Affine, Column, Share, bits_of};
use crate::engine::search::{Workspace, ones_of};
use crate::ir::{Id, Op, Width};
use std::collections::{BTreeMap, BTreeSet};

/// How many times a map is split, one within the other.
pub(super) const MAX_DEPTH: u32 = 3;

/// Gives the cheapest term for a share, which it may factor so many times more.
type Builder = fn(&mut Workspace, &Affine, &Share, u32) -> Option<Id>;
const MAX_PRODUCTS: usize = 8;
const MAX_DIAGONALS: usize = 32;
const MAX_PARITIES: u32 = 8;

impl Share {
    fn with_effects(&self, effect: impl Fn(Column) -> u128) -> Share {
        Share {
            columns: self.columns.iter().map(|&column| Column { effect: effect(column), ..column }).collect(),
            ..*self
        }
    }

    /// For each bit of the result, the bits of the leaf that it is the sum of.
    fn rows(&self, width: Width) -> Vec<u128> {
        (0..width.bits()).map(|place| bits_of(self.live().filter(|column| column.effect >> place & 1 == 1))).collect()
    }

    fn of_rows(leaf: Id, possible: u128, rows: &[u128]) -> Share {
        let effect = |bit: u32| rows.iter().enumerate().map(|(place, row)| (row >> bit & 1) << place).sum();
        Share { leaf, possible, columns: ones_of(possible).map(|bit| Column { bit, effect: effect(bit) }).collect() }
    }
}

/// The rotations to the left that the rows take bits by, as a set.
fn diagonals(rows: &[u128]) -> u128 {
    let bits = rows.len() as u32;
    let of_row =
        |(place, &row): (u32, &u128)| ones_of(row).fold(0, |all, from| all | 1u128 << ((place + bits - from) % bits));
    (0..).zip(rows).map(of_row).fold(0, |all, more| all | more)
}

struct Factoring<'f, 'w> {
    work: &'f mut Workspace<'w>,
    map: &'f Affine,
    /// Of the leaf and of every term on the way.
    width: Width,
    depth: u32,
    build_factor: Builder,
}

impl Factoring<'_, '_> {
    /// The sum of some terms and of some shares, which are built in their turn.
    fn sum(&mut self, mut terms: Vec<Id>, shares: &[Share], depth: u32) -> Option<Id> {
        let map = Affine { width: self.width, shares: Vec::new(), ..*self.map };
        for share in shares.iter().filter(|share| share.reach() != 0) {
            terms.push((self.build_factor)(self.work, &map, share, depth)?);
        }
        terms.into_iter().reduce(|a, b| self.work.dag.fold_op(Op::Xor, &[a, b]))
    }

    /// Columns of `heavy` that are one pattern at one distance, and do not overlap, by one product. The rest of `share` is built
    /// without those.
    fn by_products(&mut self, share: &Share, heavy: &Share) -> Vec<Id> {
        let mut groups: BTreeMap<(u128, i32, u32), Vec<Column>> = BTreeMap::new();
        for column in heavy.live().filter(|column| column.effect.count_ones() > 2) {
            let lowest = column.effect.trailing_zeros();
            let key = |number: u32| (column.effect >> lowest, lowest as i32 - column.bit as i32, number);
            let has_room = |number: &u32| {
                groups
                    .get(&key(*number))
                    .is_none_or(|group| group.iter().all(|other| other.effect & column.effect == 0))
            };
            let number = (0..).find(has_room).unwrap_or(0);
            groups.entry(key(number)).or_default().push(column);
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|((pattern, ..), _)| pattern.count_zeros());
        let (mut products, mut rest, mut sums) = (Vec::new(), share.clone(), Vec::new());
        for ((pattern, left, _), columns) in groups.into_iter().take(MAX_PRODUCTS) {
            let dag = &mut self.work.dag;
            let shifted = shift(dag, share.leaf, left);
            let [present, wanted] =
                [share.possible, bits_of(columns.iter().copied())].map(|bits| moved(bits, left, self.width));
            let picked = keep(dag, shifted, present, wanted);
            products.push(dag.fold_constant(Op::Mul, picked, pattern));
            rest = rest.with_effects(|old| {
                old.effect ^ columns.iter().find(|column| column.bit == old.bit).map_or(0, |column| column.effect)
            });
            sums.extend(self.sum(products.clone(), std::slice::from_ref(&rest), 0));
        }
        sums
    }

    /// The share without the diagonals that most of its bits lie on.
    fn without_full_diagonals(&self, share: &Share) -> Share {
        let bits = self.width.bits();
        let lands = |column: Column, left: u32| column.effect & 1 << ((column.bit + left) % bits);
        let is_full = |&left: &u32| {
            4 * share.live().filter(|&column| lands(column, left) != 0).count() >= 3 * share.live().count()
        };
        let full: Vec<u32> = (0..bits).filter(is_full).collect();
        share.with_effects(|column| full.iter().fold(column.effect, |effect, &left| effect ^ lands(column, left)))
    }

    /// The rows, as those over `t = x ^ copy` and those that are left over `x`. The copy is the bits of `x` moved `left` places
    /// round the word, where they land in `kept`.
    fn split(rows: &[u128], possible: u128, left: u32, kept: u128) -> [Vec<u128>; 2] {
        let bits = rows.len() as u32;
        let of_t = |at: u32| (1 << at | (kept >> at & 1) << ((at + bits - left) % bits)) & possible;
        let (mut over_t, mut over_x) = (vec![0; rows.len()], rows.to_vec());
        for diagonal in ones_of(diagonals(rows)) {
            let (mut new_t, mut new_x) = (over_t.clone(), over_x.clone());
            for place in 0..bits {
                let at = (place + bits - diagonal) % bits;
                if of_t(at) != 0 && of_t(at) & !new_x[place as usize] == 0 {
                    new_x[place as usize] ^= of_t(at);
                    new_t[place as usize] |= 1 << at;
                }
            }
            if diagonals(&new_x).count_ones() + 2 <= diagonals(&over_x).count_ones() {
                (over_t, over_x) = (new_t, new_x);
            }
        }
        [over_t, over_x]
    }

    /// By the sum of the leaf and a copy of it that spares the most diagonals.
    fn by_common_sum(&mut self, share: &Share) -> Vec<Id> {
        const MAX_TRIED: usize = 2;
        let (rows, bits, all) = (share.rows(self.width), self.width.bits(), self.width.mask());
        let used: Vec<u32> = ones_of(diagonals(&rows)).collect();
        let mut gaps: BTreeMap<u32, usize> = BTreeMap::new();
        for gap in used.iter().flat_map(|a| used.iter().map(move |b| (a + bits - b) % bits)).filter(|&gap| gap != 0) {
            *gaps.entry(gap).or_default() += 1;
        }
        let most = gaps.values().copied().max().unwrap_or(0);
        gaps.retain(|_, count| *count >= 2 && *count + 1 >= most);
        let mut splits = Vec::new();
        for left in gaps.into_keys().take(2 * MAX_PRODUCTS).filter(|_| used.len() <= MAX_DIAGONALS) {
            let unwrapped = all << left & all;
            splits.extend(
                [unwrapped, all ^ unwrapped, all]
                    .map(|kept| (left, kept, Self::split(&rows, share.possible, left, kept))),
            );
        }
        splits.retain(|(.., [over_t, _])| diagonals(over_t).count_ones() >= 2);
        splits.sort_by_key(|(.., [over_t, over_x])| diagonals(over_t).count_ones() + diagonals(over_x).count_ones());
        let mut terms = Vec::new();
        for (left, kept, [over_t, over_x]) in splits.into_iter().take(MAX_TRIED) {
            let reached = kept
                & (moved(share.possible, left as i32, self.width)
                    | moved(share.possible, left as i32 - bits as i32, self.width));
            let copy = Diagonal { from_below: reached & all << left, from_above: reached & !(all << left) };
            let copy = copy.build(&mut self.work.dag, share.leaf, share.possible, left, all).term;
            let sum = self.work.dag.fold_op(Op::Xor, &[share.leaf, copy]);
            let shares = [
                Share::of_rows(sum, share.possible | reached, &over_t),
                Share::of_rows(share.leaf, share.possible, &over_x),
            ];
            terms.extend(self.sum(Vec::new(), &shares, self.depth - 1));
        }
        terms
    }

    /// Each bit of the result on its own, as a parity.
    fn by_rows(&mut self, share: &Share) -> Option<Id> {
        let rows: Vec<Share> =
            ones_of(share.reach()).map(|place| share.with_effects(|column| column.effect & 1 << place)).collect();
        (share.reach().count_ones() <= MAX_PARITIES).then(|| self.sum(Vec::new(), &rows, 0))?
    }

    /// A narrow value beside a copy of itself, so that each of its rotations is a shift to the right.
    fn doubled(&mut self, share: &Share) -> Option<Id> {
        let size = length(share.possible | share.reach());
        (2 * size <= self.width.bits()).then_some(())?;
        let from_above = |(place, row): (u32, u128)| (row | row << size) & Width::of(size).mask() << place;
        let rows: Vec<u128> = (0..).zip(share.rows(self.width)).map(from_above).collect();
        let both = self.work.dag.fold_constant(Op::Mul, share.leaf, 1 << size | 1);
        self.sum(Vec::new(), &[Share::of_rows(both, share.possible | share.possible << size, &rows)], self.depth - 1)
    }
}

/// Terms for a share, which is split at most `depth` times.
pub(super) fn build(work: &mut Workspace, map: &Affine, share: &Share, depth: u32, build_factor: Builder) -> Vec<Id> {
    let mut terms = Vec::new();
    if depth == 0 || !share.mixes() {
        return terms;
    }
    let own = work.dag[share.leaf].width.max(map.width);
    for width in BTreeSet::from([own, own.max(Width::I32)]) {
        let share = Share { leaf: work.dag.fold_resize(share.leaf, width, Op::ZExt), ..share.clone() };
        let mut factoring = Factoring { work, map, width, depth, build_factor };
        let mut found = factoring.by_products(&share, &share);
        found.extend(factoring.by_products(&share, &factoring.without_full_diagonals(&share)));
        found.extend(factoring.by_common_sum(&share));
        if depth == MAX_DEPTH {
            found.extend([factoring.by_rows(&share), factoring.doubled(&share)].into_iter().flatten());
        }
        terms.extend(found.into_iter().map(|term| work.dag.fold_resize(term, map.width, Op::ZExt)));
    }
    terms
}
