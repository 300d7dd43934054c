//! How a value of each type is laid out in lanes.
//!
//! An integer of up to 128 bits is one lane. A wider one is 64-bit limbs, lowest first, that are all poison if any is.
//! A pointer is the three lanes of a [`Pointer`](super::pointer::Pointer). A vector, an array or a struct is the lanes
//! of its members, in order.

use super::{Builder, Lowerer, Result, unsupported};
use crate::ir::{Id, Node, Op, Width};
use crate::llvm::{Constant, Form, Type};
use std::ops::Range;

pub type Lanes = smallvec::SmallVec<[Id; 1]>;

pub(super) const LIMB_BITS: u32 = 64;
const MAX_BITS: u32 = 1024;
const MAX_LANES: usize = 1024;
pub(super) const POINTER_LANES: usize = 3;

/// An integer or a pointer within a value.
pub struct Part {
    /// The way to it, as in `[2]` or `.0[1]`. Empty if it is the whole value.
    pub path: String,
    pub ty: Type,
    pub lanes: Range<usize>,
}

/// The widths of an integer's lanes.
pub(super) fn limb_widths(bits: u32) -> Vec<Width> {
    match Width::new(bits) {
        Some(width) => vec![width],
        None => (0..bits).step_by(LIMB_BITS as usize).map(|low| Width::of(LIMB_BITS.min(bits - low))).collect(),
    }
}

fn collect_parts(ty: &Type, path: String, parts: &mut Vec<Part>, budget: &mut usize) -> Result<()> {
    let start = parts.last().map_or(0, |last| last.lanes.end);
    // Empty structs have no lanes, so the members that are visited are limited too.
    if start > MAX_LANES || *budget == 0 {
        return unsupported(format!("a value of more than {MAX_LANES} lanes"));
    }
    *budget -= 1;
    let count = match ty {
        Type::Void => return Ok(()),
        Type::Int(bits) if *bits > MAX_BITS => return unsupported(format!("an integer of more than {MAX_BITS} bits")),
        Type::Int(bits) => limb_widths(*bits).len(),
        Type::Pointer(0) => POINTER_LANES,
        Type::Float(_) => return unsupported("floating point"),
        Type::Vector(..) | Type::Array(..) | Type::Struct(_) => {
            for index in 0..ty.member_count().unwrap_or(0) {
                let path =
                    if matches!(ty, Type::Struct(_)) { format!("{path}.{index}") } else { format!("{path}[{index}]") };
                collect_parts(ty.member(index).expect("it is counted"), path, parts, budget)?;
            }
            return Ok(());
        }
        _ => return unsupported(format!("a {ty}")),
    };
    parts.push(Part { path, ty: ty.clone(), lanes: start..start + count });
    Ok(())
}

pub fn parts(ty: &Type) -> Result<Vec<Part>> {
    let mut parts = Vec::new();
    collect_parts(ty, String::new(), &mut parts, &mut (4 * MAX_LANES))?;
    Ok(parts)
}

pub(super) fn lane_count(ty: &Type) -> Result<usize> {
    if ty.width().is_some() {
        return Ok(1);
    }
    Ok(parts(ty)?.last().map_or(0, |last| last.lanes.end))
}

/// The lanes of the member that `path` leads to.
pub(super) fn member_lanes(mut ty: &Type, path: &[u64]) -> Result<Range<usize>> {
    let mut start = 0;
    for &index in path {
        for earlier in (0..index).filter_map(|earlier| ty.member(earlier)) {
            start += lane_count(earlier)?;
        }
        ty = ty.member(index).expect("the reader checked the path");
    }
    Ok(start..start + lane_count(ty)?)
}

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

    fn other_constant(&mut self, constant: &Constant) -> Result<Lanes> {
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
