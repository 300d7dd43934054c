//! Which of a function's values may be undef, wholly or in part.

use crate::llvm::{Function, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

/// The values of which two reads may disagree. Undef comes from whatever is not logic, and spreads through logic until
/// it meets a freeze or a promise of `noundef`.
pub fn may_be_undef(function: &Function) -> EntitySet<Value> {
    let mut users: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    let mut pending = Vec::new();
    for (value, instruction) in function.values.iter() {
        if !instruction.is_logic {
            pending.push(value);
            continue;
        }
        for used in instruction.uses() {
            users[used].push(value);
        }
    }
    let mut found = EntitySet::new();
    while let Some(value) = pending.pop() {
        let is_defined = function[value].attributes.noundef || function[value].is_freeze();
        if !is_defined && found.insert(value) {
            pending.extend(&users[value]);
        }
    }
    found
}
