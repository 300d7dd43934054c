//! What an access requires: that its bytes are there, that it is aligned, and that it keeps to the attributes.

use super::heap::{Location, ObjectId, Origin, Pointer, Touch};
use super::{Builder, Lowerer};
use crate::ir::{Id, Op, Width};
use crate::llvm::Access;
use cranelift_entity::EntityRef;

impl Builder {
    /// Whether two accesses have no byte in common. `None` if they cannot conflict, as two reads cannot.
    pub(super) fn is_apart(&mut self, old: Touch, new: Touch) -> Option<Id> {
        if !old.writes && !new.writes {
            return None;
        }
        let distance = self.distance(new.at, old.at)?;
        let overlap = self.overlap(distance, new.size, old.size);
        if self.dag[overlap].constant() == Some(0) {
            return None;
        }
        Some(self.dag.simplify_not(overlap))
    }
}

impl Lowerer<'_> {
    /// Whether an outside pointer may be one of the function's own, which was passed out and has come back.
    pub(super) fn may_have_come_back(&self, object: ObjectId) -> bool {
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
        self.build.dag.truth(is_allowed && !self.lifetimes.ended.contains(&object))
    }

    /// Whether `size` bytes from a location are there to be read, or written.
    fn is_accessible(&mut self, at: Location, size: u64, access: Access) -> Id {
        let object = self.build.objects[at.object].clone();
        let past = self.build.moved(at, size).offset;
        let is_allowed = self.is_allowed(at.object, access);
        let is_alive = self.is_alive(at.object);
        let build = &mut *self.build;
        let mut conditions = vec![
            is_allowed,
            build.op(Op::Sle, &[object.start, at.offset]),
            build.op(Op::Slt, &[at.offset, past]),
            build.op(Op::Sle, &[past, object.end]),
        ];
        if access.writes {
            conditions.extend([object.is_writable, is_alive]);
        }
        let is_kept = self.objects.keeps_arguments && object.origin == Origin::Argument;
        if !is_kept && let (Some(lifetime), Some(last_free)) = (object.lifetime, self.path.last_free) {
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

    /// Requires that two accesses do not conflict, given that one is through a `noalias` argument.
    pub(super) fn require_apart(&mut self, old: Touch, new: Touch) {
        if old.at.object == new.at.object {
            return;
        }
        let Some(mut is_apart) = self.build.is_apart(old, new) else { return };
        let always = self.build.dag.truth(true);
        for (own, other) in [(old.at.object, new.at.object), (new.at.object, old.at.object)] {
            if self.objects.passed_out.contains(&own) && self.build.objects[other].origin == Origin::Outside {
                let is_based_on_it = self.has_come_back(other);
                is_apart = self.build.choose(is_based_on_it, always, is_apart);
            }
        }
        let required = self.build.implies(&[new.happens, old.happens], is_apart);
        self.behaviour.requires.push(required);
    }

    /// Holds an access to the `noalias` arguments of the function that is compared.
    fn check_noalias(&mut self, new: Touch) {
        if self.objects.noalias.is_empty() {
            return;
        }
        for old in self.objects.accesses.clone() {
            if [old, new].iter().any(|touch| self.objects.noalias.contains(&touch.at.object)) {
                self.require_apart(old, new);
            }
        }
        self.objects.accesses.push(new);
    }

    /// An access that is made here, where its pointer has this one of its objects.
    pub(super) fn touch(&mut self, pointer: Pointer, object: ObjectId, size: u64, access: Access) -> Touch {
        let is_this = self.build.is_case(pointer.object, object.index() as u128);
        let (reached, never) = (self.reached(), self.build.dag.truth(false));
        let at = Location { object, offset: pointer.offset };
        Touch { at, size, writes: access.writes, happens: self.build.choose(reached, is_this, never) }
    }

    /// Requires what an access does, and returns its pointer as one that is read once.
    pub(super) fn access(&mut self, lanes: &[Id], size: u64, alignment: u64, access: Access) -> Pointer {
        let pointer = Pointer::of(&self.require_all_defined(lanes));
        for object in self.build.objects_of(pointer) {
            let at = Location { object, offset: pointer.offset };
            let is_this = self.build.is_case(pointer.object, object.index() as u128);
            let always = self.build.dag.truth(true);
            for condition in [self.is_accessible(at, size, access), self.is_aligned(at, alignment)] {
                let guarded = self.build.choose(is_this, condition, always);
                self.require(guarded);
            }
            self.check_dangling(object);
            if access != Access::NONE {
                let touch = self.touch(pointer, object, size, access);
                self.note_callee_access(touch, access);
                self.note_initializing_access(touch);
                self.check_noalias(touch);
            } else if self.may_be_dead(object) {
                self.behaviour.note_unmodelled("`dereferenceable` on a local that may be dead");
            }
        }
        pointer
    }
}
