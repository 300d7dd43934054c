//! Weighted sums of bits. Bits of one weight are counted; the rest are read as fields, each a number times a factor.

use super::field_sum;
use super::probe::{Affine, Share, bits_of};
use super::sum::{self, Scaled};
use crate::ir::{Dag, Id, Op, Width};
use std::collections::BTreeMap;

const MAX_FIELDS: usize = 3;
/// Fewer bits than this are not worth a count.
const MIN_COUNTED: usize = 3;

/// Which bits of a leaf go into the count.
#[derive(Clone, Copy, PartialEq)]
enum Counted {
    /// Those of the commonest weight.
    Alike,
    /// All of them. Fields then make up the difference, as in `x - ctpop(x)`.
    All,
}

/// Bits that are shifted down together and multiplied by one factor.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Field {
    shift: u32,
    factor: u128,
}

impl Field {
    /// The field with the smallest factor that gives `bit` this weight.
    fn starting_with(bit: u32, weight: u128, width: Width) -> Field {
        let shift = bit.saturating_sub(weight.trailing_zeros());
        Field { shift, factor: width.wrap(width.signed(weight) >> (bit - shift)) }
    }

    fn gives(self, bit: u32, weight: u128, width: Width) -> bool {
        self.shift <= bit && (self.factor << (bit - self.shift)) & width.mask() == weight
    }
}

fn commonest_weight(share: &Share) -> Option<u128> {
    let sharing = |weight: u128| share.live().filter(|column| column.effect == weight).count();
    let commonest = share.live().map(|column| column.effect).max_by_key(|&weight| sharing(weight))?;
    (sharing(commonest) >= MIN_COUNTED).then_some(commonest)
}

/// The terms of one leaf.
fn terms_of(dag: &mut Dag, share: &Share, width: Width, counted: Counted) -> Option<Vec<Scaled>> {
    let mut terms = Vec::new();
    let mut columns = share.columns.clone();
    if let Some(weight) = commonest_weight(share) {
        let is_counted = |effect: u128| counted == Counted::All || effect == weight;
        let bits = bits_of(columns.iter().copied().filter(|column| is_counted(column.effect)));
        terms.push(Scaled { term: share.count_ones(dag, bits, width), factor: weight });
        for column in columns.iter_mut().filter(|column| is_counted(column.effect)) {
            column.effect = column.effect.wrapping_sub(weight) & width.mask();
        }
    }

    let mut fields: BTreeMap<Field, u128> = BTreeMap::new();
    for column in columns.iter().filter(|column| column.effect != 0) {
        let existing = fields.keys().copied().find(|field| field.gives(column.bit, column.effect, width));
        let field = existing.unwrap_or_else(|| Field::starting_with(column.bit, column.effect, width));
        *fields.entry(field).or_default() |= 1 << column.bit;
        if fields.len() > MAX_FIELDS {
            return None;
        }
    }
    for (Field { shift, factor }, bits) in fields {
        let mut value = dag.fold_constant(Op::LShr, share.leaf, shift.into());
        if bits >> shift != share.possible >> shift {
            value = dag.fold_constant(Op::And, value, bits >> shift);
        }
        terms.push(Scaled { term: dag.fold_resize(value, width, Op::ZExt), factor });
    }
    Some(terms)
}

fn by_fields(dag: &mut Dag, function: &Affine, counted: Counted) -> Option<Id> {
    let mut terms = Vec::new();
    for share in &function.shares {
        terms.extend(terms_of(dag, share, function.width, counted)?);
    }
    Some(sum::build(dag, function.width, &terms, function.base))
}

/// Each leaf's fields are added up all at once.
fn by_whole_words(dag: &mut Dag, function: &Affine) -> Option<Id> {
    let mut terms = Vec::new();
    for share in &function.shares {
        terms.push(Scaled { term: field_sum::build(dag, share, function.width, function.demand)?, factor: 1 });
    }
    Some(sum::build(dag, function.width, &terms, function.base))
}

pub(super) fn build(dag: &mut Dag, function: &Affine) -> Vec<Id> {
    let terms = [
        by_fields(dag, function, Counted::Alike),
        by_fields(dag, function, Counted::All),
        by_whole_words(dag, function),
    ];
    terms.into_iter().flatten().collect()
}
