//! When a local is alive: between its markers if it has any, and until its function returns.
//!
//! A load from a dead local gives poison, and a store to one is undefined. A local starts each life as undef.

use super::heap::{Memory, ObjectId, Origin, Pointer, State};
use super::{Frame, Lowerer, Result, callee_name, unsupported};
use crate::ir::Id;
use crate::llvm::{Function, Instruction, Kind, Layout, Value};
use rustc_hash::FxHashMap;

/// What an instruction does to the lifetime of a local.
#[derive(Clone, Copy)]
pub(super) struct Marker {
    alloca: Value,
    starts: bool,
}

/// The `alloca` that a call of a marker is for, if it is plainly for the whole of one.
fn marked_alloca(function: &Function, call: &Instruction, layout: &Layout) -> Option<Value> {
    // Before LLVM 22 a size comes first.
    let (size, pointer) = match &call.operands[..] {
        [pointer, _] => (None, pointer),
        [size, pointer, _] => (Some(size.int()?), pointer),
        _ => return None,
    };
    let mut value = pointer.value()?;
    loop {
        let Instruction { kind, operands, .. } = &function[value];
        match kind {
            Kind::Bitcast => {}
            Kind::Gep(_) if operands[1..].iter().all(|index| index.int() == Some(0)) => {}
            Kind::Alloca { ty, .. } => {
                let count = operands.first().map_or(Some(1), |count| count.int())?;
                let whole = count.checked_mul(layout.size(ty)?.into())?;
                let is_whole = size.is_none_or(|size| size == whole || size == u128::from(u64::MAX));
                return if is_whole { Some(value) } else { None };
            }
            _ => return None,
        }
        value = operands[0].value()?;
    }
}

/// The instructions that start or end a life. `None` if the local of some marker cannot be told.
fn markers(function: &Function, layout: &Layout) -> Option<FxHashMap<Value, Marker>> {
    let mut markers = FxHashMap::default();
    for value in function.reachable() {
        let name = callee_name(&function[value]).unwrap_or("");
        let Some(which) = name.strip_prefix("llvm.lifetime.") else { continue };
        let alloca = marked_alloca(function, &function[value], layout)?;
        let starts = which.starts_with("start");
        markers.insert(value, Marker { alloca, starts });
        // A local that is started anywhere is dead until then.
        if starts {
            markers.insert(alloca, Marker { alloca, starts: false });
        }
    }
    Some(markers)
}

impl Lowerer<'_> {
    /// The markers of a function that are followed: all or none. Only a proof needs them.
    pub(super) fn markers(&mut self, function: &Function) -> FxHashMap<Value, Marker> {
        if !self.build.marks_reads {
            return FxHashMap::default();
        }
        markers(function, self.module.layout()).unwrap_or_else(|| {
            self.behaviour.note_unmodelled("a marker of a lifetime that is not that of one whole `alloca`");
            FxHashMap::default()
        })
    }

    pub(super) fn mark(&mut self, frame: &Frame, marker: Marker) -> Result<()> {
        let [local] = self.build.objects_of(Pointer::of(&frame.terms[&marker.alloca]))[..] else {
            return unsupported("a marker of the lifetime of an `alloca` in a loop");
        };
        self.lifetimes.marked.insert(local);
        self.path.memory = self.build.state(State::Marker { earlier: self.path.memory, local, starts: marker.starts });
        Ok(())
    }

    fn find_is_alive(&mut self, object: ObjectId, mut memory: Option<Memory>) -> Id {
        while let Some(state) = memory {
            memory = match self.build.states[state].clone() {
                State::Marker { local, starts, .. } if local == object => return self.build.dag.truth(starts),
                State::Marker { earlier, .. } | State::Store { earlier, .. } | State::Call { earlier, .. } => earlier,
                State::Merge { which, memories } => {
                    let each: Vec<Id> = memories.iter().map(|&memory| self.is_alive_in(object, memory)).collect();
                    return self.build.map_cases(which, &mut |_, way| each[way as usize]);
                }
            };
        }
        self.build.dag.truth(true)
    }

    /// Whether its markers leave an object alive in a memory.
    pub(super) fn is_alive_in(&mut self, object: ObjectId, memory: Option<Memory>) -> Id {
        if !self.lifetimes.marked.contains(&object) {
            return self.build.dag.truth(true);
        }
        if let Some(&known) = self.lifetimes.is_alive.get(&(object, memory)) {
            return known;
        }
        let is_alive = self.find_is_alive(object, memory);
        self.lifetimes.is_alive.insert((object, memory), is_alive);
        is_alive
    }

    pub(super) fn is_alive(&mut self, object: ObjectId) -> Id {
        if self.lifetimes.ended.contains(&object) {
            return self.build.dag.truth(false);
        }
        self.is_alive_in(object, self.path.memory)
    }

    pub(super) fn may_be_dead(&mut self, object: ObjectId) -> bool {
        let is_alive = self.is_alive(object);
        self.build.dag[is_alive].constant() != Some(1)
    }

    /// Notes an access through an outside pointer, which may be one to a dead local that has come back.
    pub(super) fn check_dangling(&mut self, object: ObjectId) {
        if self.build.objects[object].origin != Origin::Outside {
            return;
        }
        for local in self.objects.escaped_locals.clone() {
            if self.objects.passed_out.contains(&local) && self.may_be_dead(local) {
                self.behaviour.note_unmodelled("an access through a pointer that may be to a dead local");
            }
        }
    }
}
