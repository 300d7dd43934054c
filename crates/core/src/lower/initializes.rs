//! The promise `initializes`, which LLVM infers for most functions that fill a struct.
//!
//! It is kept if each byte that it names is written through the argument before it is read through it, and before the
//! function returns. A target that makes the promise is proved to keep it.

use super::heap::{Initialized, ObjectId, Touch};
use super::{Builder, Lowerer};
use crate::ir::{Id, Op};

/// Each byte takes conditions of its own.
const MAX_BYTES: usize = 256;

/// The bytes that an attribute such as `initializes((0, 4), (8, 12))` names.
pub(super) fn offsets(attribute: &str) -> Option<Vec<i64>> {
    let words = attribute.split(['(', ')', ',', ' ']).skip(1).filter(|word| !word.is_empty());
    let ends: Vec<i64> = words.map(|word| word.parse().ok()).collect::<Option<_>>()?;
    let (ranges, []) = ends.as_chunks::<2>() else { return None };
    let offsets: Vec<i64> = ranges.iter().flat_map(|&[low, high]| low..high).take(MAX_BYTES + 1).collect();
    if offsets.is_empty() || offsets.len() > MAX_BYTES { None } else { Some(offsets) }
}

impl Builder {
    /// Whether an access happens and reaches the byte at `offset`.
    fn reaches(&mut self, touch: Touch, offset: i64) -> Id {
        let byte = self.dag.constant_like(touch.at.offset, offset as u128);
        let distance = self.gathered(Op::Sub, byte, touch.at.offset);
        let is_inside = self.op_constant(Op::Ult, distance, touch.size.into());
        let never = self.dag.truth(false);
        self.choose(touch.happens, is_inside, never)
    }

    /// The conditions under which the byte at `offset` is written first, and has been wherever the function `returns`.
    fn is_written_first(&mut self, touches: &[Touch], offset: i64, returns: Id) -> Vec<Id> {
        let always = self.dag.truth(true);
        let mut is_written = self.dag.truth(false);
        let mut conditions = Vec::new();
        for &touch in touches {
            let reaches = self.reaches(touch, offset);
            if touch.writes {
                is_written = self.choose(is_written, always, reaches);
            } else {
                conditions.push(self.implies(&[reaches], is_written));
            }
        }
        conditions.push(self.implies(&[returns], is_written));
        conditions
    }
}

impl Lowerer<'_> {
    pub(super) fn note_initializes(&mut self, promise: String, attribute: &str, object: ObjectId) {
        let offsets = offsets(attribute);
        self.objects.initialized.push(Initialized { promise, object, offsets, touches: Vec::new() });
    }

    pub(super) fn note_initializing_access(&mut self, touch: Touch) {
        for initialized in self.objects.initialized.iter_mut().filter(|each| each.object == touch.at.object) {
            initialized.touches.push(touch);
        }
    }

    /// Gives the conditions for each promise once the walk is over.
    pub(super) fn finish_initializes(&mut self) {
        let never = self.build.dag.truth(false);
        let returns = self.behaviour.result.as_ref().map_or(never, |event| event.happens);
        for Initialized { promise, object, offsets, touches } in std::mem::take(&mut self.objects.initialized) {
            // Whoever has been given the pointer may access its bytes out of sight.
            let is_passed_out = self.objects.passed_out.contains(&object);
            let (Some(offsets), false) = (offsets, is_passed_out) else {
                self.behaviour.initializes.insert(promise, None);
                continue;
            };
            let conditions = offsets.into_iter().flat_map(|at| self.build.is_written_first(&touches, at, returns));
            self.behaviour.initializes.insert(promise, Some(conditions.collect()));
        }
    }
}
