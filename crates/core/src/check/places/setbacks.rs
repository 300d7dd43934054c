//! What earlier attempts have shown, which the next one heeds.

use crate::ir::Constraints;
use crate::llvm::{Function, Value};
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;

/// Guesses at the known bits and the ranges of a function's values. Those that a proof rests on are proved too.
pub type Facts = fn(&Function) -> SecondaryMap<Value, Constraints>;

/// Where a pairing failed, as values of the source that are not to be paired as they were.
#[derive(Default)]
pub(super) struct Setbacks {
    /// The first instructions of steps that go into a cut.
    pub(super) steps: FxHashSet<Value>,
    /// Each with the phi of the target that it was paired with.
    pub(super) phis: FxHashSet<(Value, Value)>,
}

impl Setbacks {
    pub(super) fn len(&self) -> usize {
        self.steps.len() + self.phis.len()
    }
}
