//! What an access requires: that its bytes are there, that it is aligned, and that it keeps to the attributes.

use super::Lowerer;
use super::memory::Location;
use super::object::{ObjectId, Origin};
use super::pointer::Pointer;
use crate::ir::{Id, Op, Width};
use crate::llvm::Access;
use cranelift_entity::EntityRef;

/// An access that was made, for `noalias`.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    at: Location,
    size: u64,
    writes: bool,
    happens: Id,
}

impl Lowerer<'_> {
    /// Whether an outside pointer may be one of the function's own, which was passed out and has come back.
    fn may_have_come_back(&self, object: ObjectId) -> bool {
        let is_own = |&other: &ObjectId| matches!(self.build.objects[other].origin, Origin::Argument | Origin::Local);
        self.build.objects[object].origin == Origin::Outside && self.objects.passed_out.iter().any(is_own)
    }

    /// Whether such a pointer is one of them. If so, what is promised of other pointers does not hold of it.
    fn has_come_back(&mut self, object: ObjectId) -> Id {
        self.behaviour.note_inexact("which outside pointers are based on its own");
        let name = format!("pointer {}: is based on an argument or a local", object.index());
        self.build.circumstance(name, Width::BOOL)
    }

    /// Whether the function's attributes allow an access to an object, and it is still there.
    fn is_allowed(&mut self, object: ObjectId, access: Access) -> Id {
        let is_outside = matches!(self.build.objects[object].origin, Origin::Outside | Origin::Variable);
        let default = if is_outside { self.objects.allowed_outside } else { Access::default() };
        let is_allowed = self.objects.allowed.get(&object).unwrap_or(&default).includes(access);
        if self.may_have_come_back(object) {
            self.objects.has_lost_track = true;
            if !is_allowed {
                return self.has_come_back(object);
            }
        }
        self.build.dag.truth(is_allowed && !self.objects.ended.contains(&object))
    }

    /// Notes an access that may break the attributes of an inlined function.
    fn check_callee_limits(&mut self, object: ObjectId, access: Access) {
        for limit in &self.objects.callee_limits {
            let is_exempt = match self.build.objects[object].origin {
                Origin::Local => object >= limit.first_local,
                Origin::Constant(_) | Origin::Null => true,
                _ => false,
            };
            if !is_exempt && !limit.arguments.get(&object).unwrap_or(&limit.other_memory).includes(access) {
                self.behaviour.note_unmodelled(&format!("an access against the attributes of `@{}`", limit.callee));
            }
        }
    }

    /// Whether `size` bytes from a location are there to be read, or written.
    fn is_accessible(&mut self, at: Location, size: u64, access: Access) -> Id {
        let object = self.build.objects[at.object].clone();
        let past = self.build.moved(at, size).offset;
        let is_allowed = self.is_allowed(at.object, access);
        let build = &mut *self.build;
        let mut conditions = vec![
            is_allowed,
            build.op(Op::Sle, &[object.start, at.offset]),
            build.op(Op::Slt, &[at.offset, past]),
            build.op(Op::Sle, &[past, object.end]),
        ];
        if access.writes {
            conditions.push(object.is_writable);
        }
        if let (Some(lifetime), Some(last_free)) = (object.lifetime, self.path.last_free) {
            conditions.push(build.op(Op::Ule, &[last_free, lifetime]));
        }
        if let (Origin::Argument | Origin::Outside, Some(place)) = (&object.origin, object.place) {
            let address = build.gathered(Op::Add, place.address, at.offset);
            // No object holds address zero, or wraps round to it.
            let below = build.op_constant(Op::Add, address, u128::MAX);
            conditions.push(build.op_constant(Op::Ult, below, !u128::from(size)));
        }
        build.all(&conditions)
    }

    pub(super) fn is_aligned(&mut self, at: Location, alignment: u64) -> Id {
        if alignment > self.build.objects[at.object].alignment {
            self.escape(at.object);
        }
        let object = &self.build.objects[at.object];
        let address = match object.place {
            Some(place) if alignment > object.alignment => self.build.gathered(Op::Add, place.address, at.offset),
            _ => at.offset,
        };
        // Only the low bits of a constant part count, so a run of aligned accesses makes one condition.
        let sum = self.build.split_sum(address);
        let mask = u128::from(alignment - 1);
        match sum.variable {
            Some(variable) if mask != 0 => {
                let low = self.build.op_constant(Op::And, variable, mask);
                self.build.op_constant(Op::Eq, low, sum.constant.wrapping_neg() & mask)
            }
            _ => self.build.dag.truth(sum.constant & mask == 0),
        }
    }

    /// Requires that an access through a `noalias` argument and one through anything else do not conflict.
    fn check_noalias(&mut self, new: Touch) {
        if self.objects.noalias.is_empty() {
            return;
        }
        for old in self.objects.accesses.clone() {
            let is_promised = [old, new].iter().any(|touch| self.objects.noalias.contains(&touch.at.object));
            if !is_promised || old.at.object == new.at.object || !(old.writes || new.writes) {
                continue;
            }
            let Some(distance) = self.build.distance(new.at, old.at) else { continue };
            let overlap = self.build.overlap(distance, new.size, old.size);
            let (mut apart, always) = (self.build.dag.simplify_not(overlap), self.build.dag.truth(true));
            for (own, other) in [(old.at.object, new.at.object), (new.at.object, old.at.object)] {
                if self.objects.passed_out.contains(&own) && self.may_have_come_back(other) {
                    let is_based_on_it = self.has_come_back(other);
                    apart = self.build.choose(is_based_on_it, always, apart);
                }
            }
            let unless_old = self.build.choose(old.happens, apart, always);
            let unless_new = self.build.choose(new.happens, unless_old, always);
            self.require(unless_new);
        }
        self.objects.accesses.push(new);
    }

    /// Requires what an access does, and returns its pointer as one that is read once.
    pub(super) fn access(&mut self, lanes: &[Id], size: u64, alignment: u64, access: Access) -> Pointer {
        let pointer = Pointer::of(&self.require_all_defined(lanes));
        for object in self.build.objects_of(pointer) {
            let at = Location { object, offset: pointer.offset };
            let is_this = self.build.is_case(pointer.object, object.index() as u128);
            let (always, never) = (self.build.dag.truth(true), self.build.dag.truth(false));
            for condition in [self.is_accessible(at, size, access), self.is_aligned(at, alignment)] {
                let guarded = self.build.choose(is_this, condition, always);
                self.require(guarded);
            }
            if access != Access::NONE {
                self.check_callee_limits(object, access);
                let reached = self.reached();
                let happens = self.build.choose(reached, is_this, never);
                self.check_noalias(Touch { at, size, writes: access.writes, happens });
            }
        }
        pointer
    }
}
