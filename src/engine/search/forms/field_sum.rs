//! Weighted sums of evenly spaced fields, such as the bytes or the digits in a word, computed on all of them at once.
//!
//! One product can add up every field in the top slot, if no slot overflows. Where one would, neighbours are first
//! combined in pairs, which halves the fields and doubles their slots.

use super::bits::{keep, length, low_mask, repeated, shift};
use super::probe::Share;
use crate::ir::{Dag, Id, Op, Width};

const MIN_FIELDS: usize = 3;

#[derive(Clone, Copy)]
struct Field {
    /// The greatest value that it can have.
    max: u128,
    weight: u128,
}

/// A word with field `n` at bit `n * slot`, and zeros between the fields.
struct Packed {
    word: Id,
    width: Width,
    slot: u32,
    fields: Vec<Field>,
}

impl Packed {
    /// A field is a run of bits, each with twice the weight of the one below.
    fn of(dag: &mut Dag, share: &Share, result: Width) -> Option<Packed> {
        let mut starts: Vec<u32> = Vec::new();
        let mut fields: Vec<Field> = Vec::new();
        for column in share.live() {
            if let (Some(&start), Some(field)) = (starts.last(), fields.last_mut())
                && column.bit == start + length(field.max)
                && column.effect == (field.weight << length(field.max)) & result.mask()
            {
                field.max = field.max << 1 | 1;
            } else {
                starts.push(column.bit);
                fields.push(Field { max: 1, weight: column.effect });
            }
        }
        if fields.len() < MIN_FIELDS {
            return None;
        }
        let width = dag[share.leaf].width.max(result);
        let slot = starts[1] - starts[0];
        let is_even = starts.windows(2).all(|pair| pair[1] - pair[0] == slot);
        // At these widths no product of a field and a weight overflows here.
        if !is_even || slot * fields.len() as u32 > width.bits() || width > Width::I64 {
            return None;
        }
        let mask = fields.iter().zip(&starts).map(|(field, start)| field.max << (start - starts[0])).sum();
        let mut word = dag.fold_resize(share.leaf, width, Op::ZExt);
        word = shift(dag, word, -(starts[0] as i32));
        word = keep(dag, word, share.possible >> starts[0], mask);
        Some(Packed { word, width, slot, fields })
    }

    /// The whole sum by one product. `demand` is the low bits of it that matter.
    fn by_one_product(&self, dag: &mut Dag, demand: u128) -> Option<Id> {
        let count = self.fields.len();
        let total: u128 = self.fields.iter().map(|field| field.max * field.weight).sum();
        if total.min(demand) > low_mask(self.slot) {
            return None;
        }
        // The slots below the top one hold fields times their neighbours' weights, which must not carry into it.
        let mut carry = 0;
        for gap in (1..count).rev() {
            let strays = self.fields.iter().zip(&self.fields[gap..]).map(|(low, high)| low.max * high.weight);
            carry = (carry + strays.sum::<u128>()) >> self.slot;
        }
        if carry > 0 {
            return None;
        }
        let top = self.width.bits() - self.slot;
        let parts = self.fields.iter().enumerate().map(|(at, field)| field.weight << (top - at as u32 * self.slot));
        let product = dag.fold_constant(Op::Mul, self.word, parts.sum());
        Some(shift(dag, product, -(top as i32)))
    }

    /// Each two neighbours as one field, if their weights are in the same ratio throughout.
    fn paired(&self, dag: &mut Dag) -> Option<Packed> {
        let (pairs, []) = self.fields.as_chunks::<2>() else { return None };
        let common = num_integer::gcd(self.fields[0].weight, self.fields[1].weight);
        let [low_factor, high_factor] = pairs[0].map(|field| field.weight / common);
        let combined = |low: &Field, high: &Field| low.max * low_factor + high.max * high_factor;
        let mut fields = Vec::new();
        for [low, high] in pairs {
            let weight = low.weight / low_factor;
            if low.weight != weight * low_factor || high.weight != weight * high_factor {
                return None;
            }
            fields.push(Field { max: combined(low, high), weight });
        }
        let slot = 2 * self.slot;
        if fields.iter().any(|field| field.max > low_mask(slot)) {
            return None;
        }
        let even_slots = repeated(low_mask(self.slot), slot, self.width);
        let down = -(self.slot as i32);
        // A product combines every field with the next, so it needs room in the odd slots too.
        let has_room = self.fields.windows(2).all(|pair| combined(&pair[0], &pair[1]) <= low_mask(self.slot));
        let word = if has_room {
            let product = dag.fold_constant(Op::Mul, self.word, low_factor << self.slot | high_factor);
            let sums = shift(dag, product, down);
            keep(dag, sums, self.width.mask() >> self.slot, even_slots & low_mask(slot * fields.len() as u32))
        } else if low_factor == 1 && high_factor > 1 {
            // The upper of each two has the weight of its place, and loses what that has too much.
            let upper = shift(dag, self.word, down);
            let upper = dag.fold_constant(Op::And, upper, even_slots);
            let excess = dag.fold_constant(Op::Mul, upper, (1u128 << self.slot).wrapping_sub(high_factor));
            dag.fold_op(Op::Sub, &[self.word, excess])
        } else {
            let upper = shift(dag, self.word, down);
            let halves = [(self.word, low_factor), (upper, high_factor)].map(|(word, factor)| {
                let half = dag.fold_constant(Op::And, word, even_slots);
                dag.fold_constant(Op::Mul, half, factor)
            });
            dag.fold_op(Op::Add, &halves)
        };
        Some(Packed { word, slot, fields, ..*self })
    }
}

/// A leaf's share of a weighted sum of some width.
pub(super) fn build(dag: &mut Dag, share: &Share, width: Width, demand: u128) -> Option<Id> {
    let mut packed = Packed::of(dag, share, width)?;
    let sum = loop {
        if let [field] = packed.fields[..] {
            break dag.fold_constant(Op::Mul, packed.word, field.weight);
        }
        if let Some(sum) = packed.by_one_product(dag, demand) {
            break sum;
        }
        packed = packed.paired(dag)?;
    };
    Some(dag.fold_resize(sum, width, Op::ZExt))
}
