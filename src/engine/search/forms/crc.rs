//! Steps of a cyclic redundancy check.
//!
//! Such a map is a polynomial modulo a generator of some degree `n`: each input bit stands for a power of `z`. The powers
//! below `n` pass straight to the result. The higher ones, the *overflow*, are divided by the generator, and the
//! quotient times the generator is added. Both of those are carry-less products by constants, which for a sparse
//! generator are a few shifts.

use super::bit_map;
use super::bits::{length, low_mask, working_widths};
use super::probe::{Affine, Column, Share};
use crate::engine::search::{Workspace, ones_of};
use crate::ir::{Id, Op, Width, lane};

/// The most bits that one step takes in.
const MAX_OVERFLOW: u32 = 32;

#[derive(Clone, Copy)]
struct Generator {
    degree: u32,
    /// Whether higher powers are in lower bits.
    is_reflected: bool,
    /// `z^degree` modulo the generator.
    remainder: u128,
}

impl Generator {
    /// The place of `z^power` in a polynomial of `size` bits.
    fn place(self, power: u32, size: u32) -> u32 {
        if self.is_reflected { size - 1 - power } else { power }
    }

    /// The bit of a polynomial of `size` bits that stands for `z^power`, if it has one.
    fn bit(self, power: u32, size: u32) -> u128 {
        if power < size { 1 << self.place(power, size) } else { 0 }
    }

    /// Each power of `z` from zero, modulo the generator.
    fn powers(self) -> Vec<u128> {
        let mut powers = vec![self.bit(0, self.degree)];
        for power in 1..self.degree + MAX_OVERFLOW {
            let last = powers[power as usize - 1];
            let shifted = if self.is_reflected { last >> 1 } else { (last << 1) & low_mask(self.degree) };
            powers.push(if self.has_top_power(last) { shifted ^ self.remainder } else { shifted });
        }
        powers
    }

    fn has_top_power(self, polynomial: u128) -> bool {
        polynomial & self.bit(self.degree - 1, self.degree) != 0
    }

    /// The quotient of `z^(degree + excess)`, in `size` bits. It has a term for each time that the generator is taken
    /// away while that power is reached step by step.
    fn quotient(self, powers: &[u128], excess: u32, size: u32) -> u128 {
        let is_taken = |step: &u32| self.has_top_power(powers[(self.degree + step - 1) as usize]);
        (0..=excess).filter(is_taken).map(|step| self.bit(excess - step, size)).sum()
    }

    /// The low terms of the generator times `z^power`, as far as they fit.
    fn multiple(self, power: u32) -> u128 {
        if self.is_reflected { self.remainder >> power } else { (self.remainder << power) & low_mask(self.degree) }
    }

    /// The share with each effect replaced by the power of `z` that it is. Neighbouring bits have neighbouring powers.
    fn exponents(self, powers: &[u128], share: &Share) -> Option<Share> {
        let first = share.live().next()?;
        let direction = if self.is_reflected { -1 } else { 1 };
        let starting_at = |start: usize| {
            let exponent = |column: Column| {
                let power = start.checked_add_signed(direction * (column.bit - first.bit) as isize)?;
                (*powers.get(power)? == column.effect).then_some(Column { effect: power as u128, ..column })
            };
            share.live().map(exponent).collect::<Option<Vec<Column>>>()
        };
        let columns = (0..powers.len()).find_map(starting_at)?;
        Some(Share { columns, ..*share })
    }
}

/// A map, read as a polynomial modulo a generator.
struct Reduction {
    generator: Generator,
    powers: Vec<u128>,
    /// The effect of each column is its exponent.
    shares: Vec<Share>,
    /// How many powers there are from the generator's degree up.
    overflow: u32,
}

impl Reduction {
    fn with(generator: Generator, map: &Affine) -> Option<Reduction> {
        let powers = generator.powers();
        let shares: Vec<Share> =
            map.shares.iter().map(|share| generator.exponents(&powers, share)).collect::<Option<_>>()?;
        let highest = shares.iter().flat_map(|share| &share.columns).map(|column| column.effect as u32).max()?;
        let overflow = (highest + 1).checked_sub(generator.degree)?;
        (2..=generator.degree).contains(&overflow).then_some(Reduction { generator, powers, shares, overflow })
    }

    /// The first power that overflows is the generator's remainder, so that is one of the columns.
    fn of(map: &Affine) -> Option<Reduction> {
        let degree = length(map.shares.iter().fold(0, |all, share| all | share.reach()));
        let effects = map.shares.first()?.live().map(|column| column.effect).filter(|effect| effect.count_ones() > 1);
        let generators = effects
            .flat_map(|remainder| [false, true].map(|is_reflected| Generator { degree, is_reflected, remainder }));
        generators.filter_map(|generator| Reduction::with(generator, map)).min_by_key(|reduction| reduction.overflow)
    }

    /// The sum of `shares` with each power of `z` sent to the bits that `effect` gives.
    fn gather(work: &mut Workspace, shares: &[Share], width: Width, effect: impl Fn(u32) -> u128) -> Option<Id> {
        let with_effects = |share: &Share| {
            let columns = share.columns.iter().map(|column| Column { effect: effect(column.effect as u32), ..*column });
            Share { columns: columns.collect(), ..*share }
        };
        let shares = shares.iter().map(with_effects).collect();
        bit_map::build(work, &Affine { width, demand: width.mask(), base: 0, shares })
    }

    /// A term of [`Reduction::overflow`] bits, as a share whose effects are exponents.
    fn polynomial(&self, leaf: Id) -> Share {
        let column = |power: u32| Column { bit: self.generator.place(power, self.overflow), effect: power.into() };
        let mut columns: Vec<Column> = (0..self.overflow).map(column).collect();
        columns.sort_unstable_by_key(|column| column.bit);
        Share { leaf, possible: low_mask(self.overflow), columns }
    }

    fn by_products(&self, work: &mut Workspace, width: Width) -> Option<Id> {
        let Reduction { generator, overflow, .. } = *self;
        let degree = generator.degree;
        let passed = Self::gather(work, &self.shares, width, |power| generator.bit(power, degree))?;
        let excess_bit = |power: u32| power.checked_sub(degree).map_or(0, |excess| generator.bit(excess, overflow));
        let excess = Self::gather(work, &self.shares, width, excess_bit)?;
        let divide = |power: u32| generator.quotient(&self.powers, power, overflow);
        let quotient = Self::gather(work, &[self.polynomial(excess)], width, divide)?;
        let multiple = Self::gather(work, &[self.polynomial(quotient)], width, |power| generator.multiple(power))?;
        Some(work.dag.fold_op(Op::Xor, &[passed, multiple]))
    }

    /// The machine's CRC-32C step multiplies a state, plus data in its low bits, by `z^overflow`.
    fn by_instruction(&self, work: &mut Workspace) -> Option<Id> {
        let Reduction { generator, overflow, .. } = *self;
        let op = Op::ALL.iter().copied().find(|op| op.crc_bits() == Some(overflow))?;
        let lowest = |share: &Share| share.columns.iter().map(|column| column.effect as u32).min().unwrap_or(0);
        let is_crc32c = generator.is_reflected && generator.degree == 32 && generator.remainder == lane::CRC32C.into();
        if !is_crc32c || self.shares.iter().any(|share| lowest(share) < overflow) {
            return None;
        }
        let mut state = self.shares.clone();
        let data = Vec::from_iter(state.iter().rposition(|share| lowest(share) >= 32).map(|at| state.remove(at)));
        let unshifted = |power: u32| generator.bit(power - overflow, 32);
        let operands =
            [Self::gather(work, &state, Width::I32, unshifted)?, Self::gather(work, &data, Width::I32, unshifted)?];
        Some(work.dag.fold_op(op, &operands))
    }
}

pub(super) fn build(work: &mut Workspace, map: &Affine) -> Vec<Id> {
    let mixes_bits = |share: &Share| share.live().any(|column| ones_of(column.effect).count() > 2);
    if !map.shares.iter().any(mixes_bits) {
        return Vec::new();
    }
    let Some(reduction) = Reduction::of(map) else { return Vec::new() };
    let mut terms = Vec::from_iter(reduction.by_instruction(work));
    for width in working_widths(map.width) {
        terms.extend(reduction.by_products(work, width));
    }
    let dag = &mut work.dag;
    let finish = |term: Id| {
        let resized = dag.fold_resize(term, map.width, Op::ZExt);
        dag.fold_constant(Op::Xor, resized, map.base)
    };
    terms.into_iter().map(finish).collect()
}
