//! How a value of each type is laid out in lanes.
//!
//! An integer of up to 128 bits is one lane. A wider one is 64-bit limbs, lowest first, that are all poison if any is.
//! A pointer is the three lanes of a [`Pointer`](super::pointer::Pointer). A vector, an array or a struct is the lanes
//! of its members, in order.

use super::{Result, unsupported};
use crate::ir::{Id, Width};
use crate::llvm::Type;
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
