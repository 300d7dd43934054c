//! Shifts and divisions outside their domains.
//!
//! Where LLVM would make an oversized shift poison or a division undefined, the search computes noise and not the total
//! value. So a term that matches on the samples does not lean on what LLVM leaves open.

use crate::ir::{Batch, Kernel, Lane, Op, Width};

/// The lanes in which `a op b` is an oversized shift, or a division that has no result.
#[inline]
pub(super) fn lanes_outside<L: Lane>(kernel: &Kernel<L>, op: Op, width: Width, a: &Batch<L>, b: &Batch<L>) -> u64 {
    let lanes_with = |batch: &Batch<L>, value: u128| kernel.equal(batch, !L::ZERO, L::of(value));
    match op {
        Op::UDiv | Op::URem => lanes_with(b, 0),
        Op::SDiv | Op::SRem => lanes_with(b, 0) | (lanes_with(a, width.sign_bit()) & lanes_with(b, width.mask())),
        _ if op.is_shift() => oversized(kernel, width, b),
        _ => 0,
    }
}

#[inline]
fn oversized<L: Lane>(kernel: &Kernel<L>, width: Width, amounts: &Batch<L>) -> u64 {
    if width.bits().is_power_of_two() {
        let high_bits = !L::of(width.value() - 1);
        return !kernel.equal(amounts, high_bits, L::ZERO);
    }
    let mut lanes = 0;
    for (lane, &amount) in amounts.iter().enumerate() {
        lanes |= u64::from(amount >= L::of(width.value())) << lane;
    }
    lanes
}

/// Changes the result in some lanes by noise. The noise depends only on the first operand, so that the same operation
/// has the same value wherever it is computed.
#[inline]
pub(super) fn add_noise<L: Lane>(result: &mut Batch<L>, mut lanes: u64, width: Width, first_operand: &Batch<L>) {
    // An odd constant plus an even multiple is never zero, so the result always changes.
    const ODD: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;
    while lanes != 0 {
        let lane = lanes.trailing_zeros() as usize;
        let noise = first_operand[lane].times(L::of(6)).plus(L::of(ODD));
        result[lane] = result[lane] ^ (noise & L::of(width.mask()));
        lanes &= lanes - 1;
    }
}
