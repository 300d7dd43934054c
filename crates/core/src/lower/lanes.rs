//! Constants, inputs and operands, lane by lane.

use super::shape::{Lanes, lane_count, limb_widths};
use super::{Builder, Lowerer, Result, unsupported};
use crate::ir::{Id, Node, Op, Width};
use crate::llvm::{Constant, Form, Type};

impl Builder {
    /// The bits of `pieces`, lowest first, cut into lanes of `widths`. A lane is poison if a piece that it has bits of
    /// is. Bits past the last piece are zero.
    pub(super) fn regroup(&mut self, pieces: &[Id], widths: &[Width]) -> Lanes {
        let mut lanes = Lanes::new();
        let mut lane_start = 0;
        for &width in widths {
            let mut lane = self.dag.constant(width, 0);
            let mut piece_start = 0;
            for &piece in pieces {
                let piece_end = piece_start + self.dag[piece].width.bits();
                if piece_start < lane_start + width.bits() && lane_start < piece_end {
                    let wanted = self.op_constant(Op::LShr, piece, lane_start.saturating_sub(piece_start).into());
                    let sized = self.resize(wanted, width, Op::ZExt);
                    let placed = self.op_constant(Op::Shl, sized, piece_start.saturating_sub(lane_start).into());
                    lane = self.op(Op::Or, &[lane, placed]);
                }
                piece_start = piece_end;
            }
            lanes.push(lane);
            lane_start += width.bits();
        }
        lanes
    }

    /// Makes the limbs of a wide integer all poison if any is.
    pub(super) fn share_poison(&mut self, limbs: &[Id]) -> Lanes {
        if limbs.len() == 1 {
            return limbs.into();
        }
        let conditions: Vec<Id> = limbs.iter().map(|&limb| self.is_not_poison(limb)).collect();
        let all = self.all(&conditions);
        limbs.iter().map(|&limb| self.poison_unless(all, limb)).collect()
    }

    /// An undef of its own.
    pub(super) fn undef(&mut self, width: Width) -> Id {
        let tag = self.fresh_tag();
        self.dag.add(Node::leaf(Op::Undef, width, tag))
    }
}

impl Lowerer<'_> {
    pub(super) fn constant(&mut self, constant: &Constant) -> Result<Lanes> {
        // This refuses a type that has no lanes, or too many.
        lane_count(&constant.ty)?;
        let Type::Int(bits) = constant.ty else { return self.other_constant(constant) };
        let mut lanes = Lanes::new();
        for (at, width) in limb_widths(bits).into_iter().enumerate() {
            lanes.push(match &constant.form {
                Form::Int(value) => self.build.dag.constant(width, *value),
                Form::Wide(value) => {
                    self.build.dag.constant(width, value.iter_u64_digits().nth(at).unwrap_or(0).into())
                }
                Form::Poison => self.build.dag.poison(width),
                Form::Undef => self.build.undef(width),
                _ => return unsupported("a constant expression"),
            });
        }
        Ok(lanes)
    }

    pub(super) fn other_constant(&mut self, constant: &Constant) -> Result<Lanes> {
        if matches!(constant.ty, Type::Pointer(_)) {
            return Ok(self.constant_pointer(&constant.form)?.lanes());
        }
        let mut lanes = Lanes::new();
        for index in 0..constant.ty.member_count().unwrap_or(0) {
            let Some(member) = constant.member(index) else { return unsupported("a constant expression") };
            lanes.extend(self.constant(&member)?);
        }
        Ok(lanes)
    }

    /// A value of the type `ty` that is all poison.
    pub(super) fn poison(&mut self, ty: &Type) -> Result<Lanes> {
        self.constant(&Constant { ty: ty.clone(), form: Form::Poison })
    }
}
