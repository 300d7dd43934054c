//! Hashing by a product: the top bits of `key * factor`, for a factor that is found by trying many.

use crate::ir::Width;

/// A key, and the bits that it must give.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub key: u64,
    pub value: u64,
    pub mask: u64,
}

/// `(key * factor) >> shift`.
#[derive(Clone, Copy)]
pub(super) struct Hash {
    pub factor: u64,
    pub shift: u32,
}

impl Hash {
    #[inline]
    pub fn of(self, key: u64, width: Width) -> u64 {
        (key.wrapping_mul(self.factor) & width.mask() as u64) >> self.shift
    }
}

/// Hashes to so many bits. Factors with few ones are the ones that keep a pattern in the keys, so a part of them are such.
fn hashes(width: Width, bits: u32, count: u64) -> impl Iterator<Item = Hash> {
    let mut rng = fastrand::Rng::with_seed(bits.into());
    (0..count).map(move |number| {
        let random = if number % 4 == 0 { rng.u64(..) & rng.u64(..) & rng.u64(..) } else { rng.u64(..) };
        Hash { factor: random & width.mask() as u64, shift: width.bits() - bits }
    })
}

/// A hash that is the value itself.
pub(super) fn exact(entries: &[Entry], width: Width, tries: u64) -> Option<Hash> {
    let bits = entries.iter().map(|entry| u64::BITS - entry.value.leading_zeros()).max()?.max(1);
    hashes(width, bits, tries)
        .find(|hash| entries.iter().all(|entry| hash.of(entry.key, width) & entry.mask == entry.value))
}

/// A hash to so many bits under which keys with different values never meet, and the value of each slot that is used.
pub(super) fn perfect(entries: &[Entry], width: Width, bits: u32, tries: u64) -> Option<(Hash, Vec<Option<u64>>)> {
    // Each slot has its value, and the hash that put it there.
    let mut slots = vec![(0, u64::MAX); 1 << bits];
    let (hash, number) = hashes(width, bits, tries).zip(0..).find(|&(hash, number)| {
        entries.iter().all(|entry| {
            let (value, writer) =
                std::mem::replace(&mut slots[hash.of(entry.key, width) as usize], (entry.value, number));
            writer != number || value == entry.value
        })
    })?;
    Some((hash, slots.into_iter().map(|(value, writer)| (writer == number).then_some(value)).collect()))
}
