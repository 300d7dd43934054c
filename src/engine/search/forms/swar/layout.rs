//! Where the fields of a word are, and values to try in them.

use crate::engine::search::forms::bits::low_mask;
use crate::ir::{BATCH_SIZE, Width};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Field {
    pub at: u32,
    pub size: u32,
}

impl Field {
    pub fn bits(self) -> u128 {
        low_mask(self.size) << self.at
    }

    pub fn of(self, word: u128) -> u128 {
        word >> self.at & low_mask(self.size)
    }
}

#[derive(Clone)]
pub(super) struct Layout {
    pub width: Width,
    pub fields: Vec<Field>,
}

impl Layout {
    /// The word with a value in each field, which is given by its number. What does not fit is dropped.
    pub fn pack(&self, mut value: impl FnMut(usize) -> u128) -> u128 {
        self.fields.iter().enumerate().fold(0, |word, (number, field)| word | value(number) << field.at & field.bits())
    }

    pub fn bits(&self) -> u128 {
        self.pack(|_| u128::MAX)
    }

    pub fn lows(&self) -> u128 {
        self.pack(|_| 1)
    }

    pub fn tops(&self) -> u128 {
        self.pack(|number| 1 << (self.fields[number].size - 1))
    }

    /// The size of every field, if they have one.
    pub fn size(&self) -> Option<u32> {
        let size = self.fields[0].size;
        self.fields.iter().all(|field| field.size == size).then_some(size)
    }
}

/// What one field holds in each of the words. A function of one word ignores the second.
pub(super) type Row = [u128; 2];

pub(super) const BATCHES: usize = 4;
pub(super) const ROWS: usize = BATCHES * BATCH_SIZE;

/// Every row if they are few. Otherwise rows near the ends of the range, near `constants` and near one another, and others.
pub(super) fn rows(size: u32, words: usize, constants: &[u128]) -> Vec<Row> {
    let max = low_mask(size);
    if size * words as u32 <= ROWS.ilog2() {
        return (0..ROWS as u128).map(|number| [number & max, number >> size & max]).collect();
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let corners = [0, 1, max / 2, max / 2 + 1, max];
    let mut rows: Vec<Row> = corners.iter().flat_map(|&a| corners.map(|b| [a, b])).collect();
    let near = |value: u128, by: u128| value.wrapping_add(by).wrapping_sub(1) & max;
    for &constant in constants.iter().take(ROWS / 16) {
        let values =
            [constant, constant.wrapping_neg()].into_iter().flat_map(|value| [0, 1, 2].map(|by| near(value, by)));
        rows.extend(values.map(|value| [value, rng.u128(..=max)]));
    }
    while rows.len() < ROWS {
        let a = rng.u128(..=max) >> (rng.u32(..size) * rng.u32(..2));
        let b = match rng.u32(..4) {
            0 => near(a, rng.u128(..3)),
            1 => near(!a, rng.u128(..3)),
            _ => rng.u128(..=max),
        };
        rows.push([a, b]);
    }
    rows
}

/// The row that a field has in a sample. Over all samples, each field has every row, beside many others.
pub(super) fn row_in(sample: usize, field: usize) -> usize {
    (sample * (2 * field * field + 1) + 37 * field) % ROWS
}
