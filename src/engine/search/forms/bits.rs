//! Small pieces of terms and of masks, for the forms that are built from bits.

use crate::engine::analysis::{self, Demand};
use crate::engine::search::Workspace;
use crate::engine::search::site::Site;
use crate::ir::{Dag, Id, Op, Width};

/// `bits` moved left, or for a negative distance right, within a width.
pub(super) fn moved(bits: u128, left: i32, width: Width) -> u128 {
    let distance = left.unsigned_abs();
    let result = if left >= 0 { bits.checked_shl(distance) } else { bits.checked_shr(distance) };
    result.unwrap_or(0) & width.mask()
}

/// As [`moved`], for a term.
pub(super) fn shift(dag: &mut Dag, term: Id, left: i32) -> Id {
    let op = if left >= 0 { Op::Shl } else { Op::LShr };
    dag.fold_constant(op, term, left.unsigned_abs().into())
}

/// `term` with only the bits of `wanted`, where any but those of `present` are zero already or do not matter.
pub(super) fn keep(dag: &mut Dag, term: Id, present: u128, wanted: u128) -> Id {
    if present & !wanted == 0 { term } else { dag.fold_constant(Op::And, term, wanted) }
}

/// How many bits a number takes.
pub(super) fn length(value: u128) -> u32 {
    u128::BITS - value.leading_zeros()
}

pub(super) fn low_mask(bits: u32) -> u128 {
    if bits == 0 { 0 } else { Width::of(bits).mask() }
}

/// `pattern` at every multiple of `stride` within a width.
pub(super) fn repeated(pattern: u128, stride: u32, width: Width) -> u128 {
    (0..width.bits()).step_by(stride as usize).fold(0, |all, at| all | pattern << at) & width.mask()
}

/// The widths at which a construction is tried: `own`, and the machine words that are wider.
pub(super) fn working_widths(own: Width) -> impl Iterator<Item = Width> {
    [own].into_iter().chain([Width::I32, Width::I64].into_iter().filter(move |&word| word > own))
}

/// The cheapest of the terms that have only allowed operators; of equals, the first.
pub(super) fn cheapest(work: &Workspace, terms: impl IntoIterator<Item = Id>) -> Option<Id> {
    terms.into_iter().filter(|&term| work.allows(term)).min_by_key(|&term| work.price(term))
}

/// The saving from which the longer constructions can pay.
pub(super) const DEAR: u32 = 8;

/// The bits of `leaf` that the site reads.
pub(super) fn demanded_bits(work: &mut Workspace, site: &Site, leaf: Id) -> u128 {
    let mut cone = work.dag.cone_until(&[site.id], |id| id == leaf);
    let facts = work.facts(&cone);
    cone.retain(|&id| id != leaf);
    analysis::demands(&work.dag, &cone, &[Demand { value: site.id, bits: site.demand }], &facts)[&leaf]
}
