//! The terms of one class, as rows of values on some samples, and the ways to find a row by its values.

use super::space::Term;
use crate::ir::{BATCH_SIZE, Kernel, Width};
use rustc_hash::FxHashSet;
use std::cell::OnceCell;
use std::ops::Range;

const NONE: u32 = u32::MAX;
pub(super) const MAX_KEY_LANES: usize = 8;

#[derive(Clone, Copy)]
pub(super) enum Origin {
    Given(Term),
    /// The operands are entries of the production's classes.
    Built {
        production: u32,
        operands: [u32; 3],
    },
}

/// Which quarters of a word a lookup knows, as four bits. A shift or a product that is undone loses one end of the word.
pub(super) type Quarters = usize;

#[inline(always)]
fn digest(values: &[u64], mask: u64) -> u64 {
    values.iter().fold(0x243f_6a88_85a3_08d3, |state, value| {
        let product = u128::from(state ^ (value & mask)) * 0x9e37_79b9_7f4a_7c15;
        product as u64 ^ (product >> 64) as u64
    })
}

/// A hash table of the entries, by some bits of their first few values.
pub(super) struct Index {
    mask: u64,
    /// Most lookups fail, and these sixteen bits an entry, which the processor's cache can hold, say so.
    filter: Vec<u64>,
    heads: Vec<u32>,
    next: Vec<u32>,
}

impl Index {
    #[inline(always)]
    fn place_in_filter(&self, digest: u64) -> (usize, u64) {
        ((digest >> 32) as usize & (self.filter.len() - 1), 1 << (digest & 63) | 1 << (digest >> 6 & 63))
    }

    #[inline(always)]
    pub fn may_have(&self, key: &[u64]) -> bool {
        let (word, bits) = self.place_in_filter(digest(key, self.mask));
        self.filter[word] & bits == bits
    }

    /// The entries that may have this key, the smallest first.
    pub fn entries(&self, key: &[u64]) -> impl Iterator<Item = usize> {
        let first = self.heads[digest(key, self.mask) as usize & (self.heads.len() - 1)];
        let some = |entry: u32| (entry != NONE).then_some(entry as usize);
        std::iter::successors(some(first), move |&entry| some(self.next[entry]))
    }
}

pub(super) struct Shelf {
    lanes: usize,
    /// How many of the first lanes make an entry's key.
    pub key_lanes: usize,
    quarters: [u64; 4],
    pub rows: Vec<u64>,
    /// The first value of each row, for scans.
    firsts: Vec<u64>,
    pub origins: Vec<Origin>,
    /// Where the terms of each size end.
    ends: Vec<usize>,
    seen: FxHashSet<u64>,
    indexes: [OnceCell<Index>; 16],
}

impl Shelf {
    pub fn new(width: Width, lanes: usize) -> Shelf {
        let below = |quarter: u32| ((1u128 << (width.bits() * quarter / 4)) - 1) as u64;
        Shelf {
            lanes,
            key_lanes: (128 / width.bits() as usize).min(MAX_KEY_LANES).min(lanes),
            quarters: [0, 1, 2, 3].map(|quarter| below(quarter + 1) ^ below(quarter)),
            rows: Vec::new(),
            firsts: Vec::new(),
            origins: Vec::new(),
            ends: Vec::new(),
            seen: FxHashSet::default(),
            indexes: Default::default(),
        }
    }

    #[inline(always)]
    pub fn row(&self, entry: usize) -> &[u64] {
        &self.rows[entry * self.lanes..][..self.lanes]
    }

    /// Keeps a term unless an earlier one has its values.
    #[inline(always)]
    pub fn offer(&mut self, row: &[u64], origin: Origin) {
        if self.seen.insert(digest(row, u64::MAX)) {
            self.rows.extend_from_slice(row);
            self.firsts.push(row[0]);
            self.origins.push(origin);
        }
    }

    pub fn end_level(&mut self) {
        self.ends.push(self.origins.len());
        self.indexes = Default::default();
    }

    /// How many terms have at most this size.
    pub fn count_within(&self, size: usize) -> usize {
        self.ends[size.min(self.ends.len() - 1)]
    }

    /// The entries of one size.
    pub fn level(&self, size: usize) -> Range<usize> {
        size.checked_sub(1).map_or(0, |smaller| self.count_within(smaller))..self.count_within(size)
    }

    #[inline(always)]
    pub fn quarters_in(&self, mask: u64) -> Quarters {
        let has = |at: usize| usize::from(self.quarters[at] != 0 && self.quarters[at] & !mask == 0) << at;
        has(0) | has(1) | has(2) | has(3)
    }

    #[inline(always)]
    pub fn index(&self, quarters: Quarters) -> &Index {
        self.indexes[quarters].get_or_init(|| self.build_index(quarters))
    }

    fn build_index(&self, quarters: Quarters) -> Index {
        let count = self.origins.len();
        let mask = (0..4).filter(|at| quarters >> at & 1 == 1).map(|at| self.quarters[at]).sum();
        let (words, buckets) = ((count / 4).next_power_of_two(), count.next_power_of_two());
        let mut index = Index { mask, filter: vec![0; words], heads: vec![NONE; buckets], next: vec![NONE; count] };
        for entry in (0..count).rev() {
            let digest = digest(&self.row(entry)[..self.key_lanes], mask);
            let (word, bits) = index.place_in_filter(digest);
            index.filter[word] |= bits;
            index.next[entry] = std::mem::replace(&mut index.heads[digest as usize & (buckets - 1)], entry as u32);
        }
        index
    }

    /// Those of the first `count` entries whose first value has `value` under `mask`.
    pub fn scan(&self, kernel: Kernel<u64>, count: usize, mask: u64, value: u64) -> impl Iterator<Item = usize> {
        let (batches, rest) = self.firsts[..count].as_chunks::<BATCH_SIZE>();
        let in_batches = batches.iter().enumerate().flat_map(move |(number, batch)| {
            let lanes = crate::ir::lane::ones_of(kernel.equal(batch, mask, value).into());
            lanes.map(move |lane| number * BATCH_SIZE + lane as usize)
        });
        in_batches.chain((count - rest.len()..count).filter(move |&entry| self.firsts[entry] & mask == value))
    }
}
