//! What a term is wanted to give, lane by lane and bit by bit.

use crate::engine::search::has_lane;
use crate::ir::{BATCH_SIZE, Batch, Kernel, Lane, Width};
use smallvec::SmallVec;

/// What is wanted in one lane: the bits of `value` that are in `mask`.
#[derive(Clone, Copy)]
pub(super) struct Wanted<L> {
    pub value: L,
    pub mask: L,
}

impl<L: Lane> Wanted<L> {
    /// For an operation that moves bits.
    #[inline(always)]
    pub fn moved(self, change: impl Fn(L) -> L) -> Self {
        Wanted { value: change(self.value), mask: change(self.mask) }
    }

    #[inline(always)]
    pub fn with_value(self, value: L) -> Self {
        Wanted { value, ..self }
    }

    #[inline(always)]
    pub fn only(self, bits: L) -> Self {
        Wanted { mask: self.mask & bits, ..self }
    }
}

#[derive(Clone)]
pub(super) struct Goal<L> {
    pub width: Width,
    /// Zero outside `mask`.
    pub value: Batch<L>,
    pub mask: Batch<L>,
    /// The lanes that matter, in an order that makes a wrong guess fail early.
    order: SmallVec<[u8; BATCH_SIZE]>,
    /// The same lanes, as a set.
    pub cared: u64,
    /// The bits that must be one in some lane.
    pub ones: L,
    /// The bits that must be zero in some lane.
    pub zeros: L,
    /// Whether every bit of every lane matters.
    pub is_exact: bool,
}

/// The lanes of `cared`, those that say most first: the lanes of `fullest`, then values that have not come up yet, and
/// then values that have several ones and several zeros.
fn order_lanes<L: Lane>(value: &Batch<L>, mask: &Batch<L>, cared: u64, fullest: u64) -> SmallVec<[u8; BATCH_SIZE]> {
    const HASH_FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
    let mut seen = [0u8; 256];
    // This sort is hot, so each key is packed into one number, with the lane in its low byte.
    let mut keys: SmallVec<[u32; BATCH_SIZE]> = SmallVec::new();
    for lane in (0..BATCH_SIZE).filter(|&lane| has_lane(cared, lane)) {
        let folded = value[lane].get() as u64 ^ (value[lane].get() >> 64) as u64;
        let repeats = &mut seen[(folded.wrapping_mul(HASH_FACTOR) >> 56) as usize];
        let is_partial = !has_lane(fullest, lane);
        let is_dull = value[lane].count_ones() < 2 || (value[lane] ^ mask[lane]).count_ones() < 2;
        keys.push(u32::from(is_partial) << 16 | u32::from(*repeats) << 9 | u32::from(is_dull) << 8 | lane as u32);
        *repeats += 1;
    }
    keys.sort_unstable();
    keys.iter().map(|&key| key as u8).collect()
}

impl<L: Lane> Goal<L> {
    pub fn new(kernel: &Kernel<L>, width: Width, value: &Batch<L>, mask: Batch<L>) -> Self {
        let all = L::of(width.mask());
        let mask = mask.map(|mask| mask & all);
        let value: Batch<L> = std::array::from_fn(|lane| value[lane] & mask[lane]);
        let mut ones = L::ZERO;
        let mut zeros = L::ZERO;
        for lane in 0..BATCH_SIZE {
            ones = ones | value[lane];
            zeros = zeros | (mask[lane] & !value[lane]);
        }
        let cared = !kernel.equal(&mask, all, L::ZERO);
        // The lanes in which every bit matters that does in any.
        let fullest = kernel.equal(&mask, all, ones | zeros);
        let order = order_lanes(&value, &mask, cared, fullest);
        let is_exact = fullest == u64::MAX && ones | zeros == all;
        Goal { width, value, mask, order, cared, ones, zeros, is_exact }
    }

    /// The lanes that matter.
    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        // The remainder changes nothing, but spares the callers their bounds checks.
        self.order.iter().map(|&lane| usize::from(lane) % BATCH_SIZE)
    }

    /// The lane at a place in the order, or past the end the last.
    #[inline(always)]
    pub fn lane(&self, place: usize) -> usize {
        usize::from(self.order[place.min(self.order.len() - 1)]) % BATCH_SIZE
    }

    /// The bits that matter in some lane.
    #[inline]
    pub fn bits(&self) -> L {
        self.ones | self.zeros
    }

    /// The bits that must be zero in a lane.
    #[inline(always)]
    pub fn zeros_in(&self, lane: usize) -> L {
        self.mask[lane] & !self.value[lane]
    }

    /// Whether a sum can be undone: in each lane, every bit below one that matters also matters.
    pub fn admits_arithmetic(&self) -> bool {
        self.width != Width::BOOL && self.lanes().all(|lane| self.mask[lane] == smeared(self.mask[lane]))
    }

    /// The least and the greatest value, in the order that flipping the bits of `flip` makes unsigned.
    pub fn extremes(&self, flip: L) -> Span<L> {
        let mut span = Span::empty();
        for lane in self.lanes() {
            span.include(self.value[lane] ^ flip);
        }
        Span { least: span.least ^ flip, greatest: span.greatest ^ flip }
    }

    #[inline(always)]
    pub fn is_met(&self, value: impl Fn(usize) -> L) -> bool {
        self.lanes().all(|lane| value(lane) & self.mask[lane] == self.value[lane])
    }

    /// The lanes that matter and that `values` gets right.
    pub fn met_by(&self, kernel: &Kernel<L>, values: &Batch<L>) -> u64 {
        let wrong: Batch<L> = std::array::from_fn(|lane| (values[lane] & self.mask[lane]) ^ self.value[lane]);
        kernel.equal(&wrong, !L::ZERO, L::ZERO) & self.cared
    }

    /// The goal for an operand. `change` says what is wanted of it in a lane, given what this goal wants there.
    #[inline]
    pub fn inner(&self, kernel: &Kernel<L>, width: Width, change: impl Fn(usize, Wanted<L>) -> Wanted<L>) -> Self {
        let inner: Batch<Wanted<L>> =
            std::array::from_fn(|lane| change(lane, Wanted { value: self.value[lane], mask: self.mask[lane] }));
        Goal::new(kernel, width, &inner.map(|wanted| wanted.value), inner.map(|wanted| wanted.mask))
    }
}

/// The least and the greatest of some values.
#[derive(Clone, Copy)]
pub(super) struct Span<L> {
    pub least: L,
    pub greatest: L,
}

impl<L: Lane> Span<L> {
    #[inline(always)]
    pub fn empty() -> Self {
        Span { least: !L::ZERO, greatest: L::ZERO }
    }

    #[inline(always)]
    pub fn include(&mut self, value: L) {
        self.least = self.least.min(value);
        self.greatest = self.greatest.max(value);
    }

    #[inline(always)]
    pub fn contains(&self, value: L) -> bool {
        self.least <= value && value <= self.greatest
    }
}

/// Every bit up to the highest one.
#[inline(always)]
pub(super) fn smeared<L: Lane>(bits: L) -> L {
    if bits == L::ZERO { bits } else { (!L::ZERO).down(bits.leading_zeros()) }
}
