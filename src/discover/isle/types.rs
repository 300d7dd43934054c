//! Cranelift's types, and why a rule may not fit them.

use crate::ir::Width;

pub(super) const TYPES: [Width; 4] = [Width::of(8), Width::of(16), Width::of(32), Width::of(64)];

/// Why a rule is left out.
pub(super) type Refusal = String;

/// The type that Cranelift holds a value in.
pub(super) fn stored(width: Width) -> Width {
    width.max(TYPES[0])
}
