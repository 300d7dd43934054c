//! x86's vector shifts, which unlike LLVM's own are defined for every amount.

use super::{Lanes, Lowerer};
use crate::ir::{Id, Op, Width};
use crate::llvm::Type;

/// Where a shift finds its amount.
#[derive(Clone, Copy)]
enum Amount {
    /// In the low 64 bits of a vector, as in `psrl`.
    LowBits,
    /// In one integer, as in `psrli`.
    Scalar,
    /// In each lane, as in `psrlv`.
    EachLane,
}

fn shift(name: &str) -> Option<(Op, Amount)> {
    let ["llvm", "x86", "sse2" | "avx2" | "avx512", mnemonic, ..] = name.split('.').collect::<Vec<_>>()[..] else {
        return None;
    };
    let (stem, ending) = mnemonic.split_at_checked(4)?;
    let op = [("psll", Op::Shl), ("psrl", Op::LShr), ("psra", Op::AShr)].into_iter().find(|it| it.0 == stem)?.1;
    let amounts = [("", Amount::LowBits), ("i", Amount::Scalar), ("v", Amount::EachLane)];
    // Those on `dq` move whole bytes across the lanes.
    let is_by_lane = matches!(name.split('.').nth(4), Some("w" | "d" | "q"));
    Some((op, amounts.into_iter().find(|it| it.0 == ending && is_by_lane)?.1))
}

impl Lowerer<'_> {
    /// An oversized amount shifts out every bit.
    fn saturating_shift(&mut self, op: Op, value: Id, amount: Id) -> Id {
        let build = &mut *self.build;
        let width = build.dag[value].width;
        let clamped = build.op_constant(Op::UMin, amount, width.value() - 1);
        let clamped = build.resize(clamped, width, Op::ZExt);
        let shifted = build.op(op, &[value, clamped]);
        if op == Op::AShr {
            return shifted;
        }
        let fits = build.op_constant(Op::Ult, amount, width.value());
        let mask = build.resize(fits, width, Op::SExt);
        build.op(Op::And, &[shifted, mask])
    }

    /// `None` if the intrinsic is not such a shift.
    pub(super) fn x86_shift(&mut self, name: &str, ty: &Type, arguments: &[Lanes]) -> Option<Lanes> {
        let ((op, source), [values, amounts]) = (shift(name)?, arguments) else { return None };
        let width = ty.scalar().width().filter(|width| matches!(width.bits(), 16 | 32 | 64))?;
        let are_lanes = |lanes: &Lanes| lanes.iter().all(|&lane| self.build.dag[lane].width == width);
        let low_lanes = (64 / width.bits()) as usize;
        let is_well_typed = match source {
            Amount::LowBits => are_lanes(amounts) && amounts.len() >= low_lanes,
            Amount::Scalar => matches!(amounts[..], [amount] if self.build.dag[amount].width == Width::I32),
            Amount::EachLane => are_lanes(amounts) && amounts.len() == values.len(),
        };
        if !is_well_typed || !are_lanes(values) || ty.member_count() != Some(values.len() as u64) {
            return None;
        }
        let [values, amounts] = [values, amounts].map(|lanes| {
            let tag = self.build.fresh_tag();
            self.read(lanes, tag)
        });
        let amounts = match source {
            Amount::LowBits => self.build.regroup(&amounts[..low_lanes], &[Width::I64]),
            _ => amounts,
        };
        let lanes = values.iter().zip(amounts.iter().cycle());
        Some(lanes.map(|(&value, &amount)| self.saturating_shift(op, value, amount)).collect())
    }
}
