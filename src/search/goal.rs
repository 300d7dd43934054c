//! What a term is wanted to give, lane by lane and bit by bit.

use crate::ir::{BATCH_SIZE, Batch, Kernel, Lane, Width};
use smallvec::SmallVec;

#[derive(Clone)]
pub(super) struct Goal<L> {
    pub width: Width,
    /// Zero outside `mask`.
    pub value: Batch<L>,
    pub mask: Batch<L>,
    /// The lanes that matter, in an order that makes a wrong guess fail early: varied values first.
    lanes: SmallVec<[u8; BATCH_SIZE]>,
    /// The same lanes, as a set.
    pub cared: u64,
    /// The bits that must be one in some lane, and those that must be zero in some lane.
    pub ones: L,
    pub zeros: L,
    /// Whether every bit of every lane matters.
    pub is_exact: bool,
}

impl<L: Lane> Goal<L> {
    pub fn new(kernel: &Kernel<L>, width: Width, value: &Batch<L>, mask: Batch<L>) -> Self {
        let all = L::of(width.mask());
        let mask = mask.map(|mask| mask & all);
        let value: Batch<L> = std::array::from_fn(|lane| value[lane] & mask[lane]);
        let (ones, zeros) = (0..BATCH_SIZE)
            .fold((L::ZERO, L::ZERO), |(ones, zeros), lane| (ones | value[lane], zeros | mask[lane] & !value[lane]));
        let (cared, widest) = (!kernel.equal(&mask, all, L::ZERO), kernel.equal(&mask, all, ones | zeros));
        let (mut keys, mut counts): (SmallVec<[u32; BATCH_SIZE]>, _) = (SmallVec::new(), [0u8; 256]);
        for lane in (0..BATCH_SIZE).filter(|lane| cared >> lane & 1 == 1) {
            let folded = value[lane].get() as u64 ^ (value[lane].get() >> 64) as u64;
            let repeats = &mut counts[(folded.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize];
            let is_dull = value[lane].ones() < 2 || (value[lane] ^ mask[lane]).ones() < 2;
            keys.push(
                u32::from(widest >> lane & 1 == 0) << 16
                    | u32::from(*repeats) << 9
                    | u32::from(is_dull) << 8
                    | lane as u32,
            );
            *repeats += 1;
        }
        keys.sort_unstable();
        let (lanes, is_exact) =
            (keys.iter().map(|&key| key as u8).collect(), widest == u64::MAX && ones | zeros == all);
        Goal { width, value, mask, lanes, cared, ones, zeros, is_exact }
    }

    #[inline(always)]
    pub fn lanes(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.lanes.iter().map(|&lane| usize::from(lane) % BATCH_SIZE)
    }

    /// The lane at a place in the order, or past the end the last.
    #[inline(always)]
    pub fn lane(&self, at: usize) -> usize {
        usize::from(self.lanes[at.min(self.lanes.len() - 1)]) % BATCH_SIZE
    }

    /// The bits that matter in some lane.
    #[inline]
    pub fn bits(&self) -> L {
        self.ones | self.zeros
    }

    #[inline(always)]
    pub fn is_met(&self, value: impl Fn(usize) -> L) -> bool {
        self.lanes().all(|lane| value(lane) & self.mask[lane] == self.value[lane])
    }

    /// The lanes that matter and that `batch` gets right.
    pub fn met_by(&self, kernel: &Kernel<L>, batch: &Batch<L>) -> u64 {
        let wrong: Batch<L> = std::array::from_fn(|lane| (batch[lane] & self.mask[lane]) ^ self.value[lane]);
        kernel.equal(&wrong, !L::ZERO, L::ZERO) & self.cared
    }

    /// The goal for an operand. `change` gives its value and mask from a lane and this goal's value and mask there.
    #[inline]
    pub fn inner(&self, kernel: &Kernel<L>, width: Width, change: impl Fn(usize, L, L) -> (L, L)) -> Self {
        let pairs: [(L, L); BATCH_SIZE] = std::array::from_fn(|lane| change(lane, self.value[lane], self.mask[lane]));
        Goal::new(kernel, width, &pairs.map(|pair| pair.0), pairs.map(|pair| pair.1))
    }
}

/// Every bit up to the highest one.
#[inline(always)]
pub(super) fn smeared<L: Lane>(bits: L) -> L {
    if bits == L::ZERO { bits } else { (!L::ZERO).down(bits.leading()) }
}
