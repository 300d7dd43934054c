//! Whether two modules mean the same by a name.
//!
//! Lowering takes some callees and globals as unknowns, which the two functions share because they have one name. That
//! is right only if the two modules define them alike.

use super::Side;
use crate::llvm::{Module, globals_in};
use rustc_hash::FxHashSet;

/// The text of a function, or of a global's type and initializer.
fn definition<'m>(module: &'m Module, name: &str) -> Option<&'m str> {
    if let Some(function) = module.function(name) {
        return Some(&module.text[function.span.clone()]);
    }
    Some(&module.text[module.global(name)?.definition.clone()?])
}

/// Whether the target's module has done away with a variable, which it may have shown to hold only some values.
pub(super) fn is_variable_of_source_alone(source: Side, target: Side, name: &str) -> bool {
    let is_variable = |side: Side| side.module.global(name).is_some_and(|global| !global.is_constant);
    is_variable(source) && !is_variable(target) && definition(source.module, name).is_some()
}

/// A name among `names`, or one that they lead to, that the two modules define differently.
pub(super) fn differing_definition(source: Side, target: Side, names: Vec<String>) -> Option<String> {
    if std::ptr::eq(source.module, target.module) {
        return None;
    }
    let mut seen = FxHashSet::default();
    // A call of the function that is being compared is covered by induction on the depth of calls.
    if source.function.name == target.function.name {
        seen.insert(source.function.name.clone());
    }
    let mut pending = names;
    while let Some(name) = pending.pop() {
        let is_shared = source.module.global(&name).is_some() || source.module.declares(&name);
        if !is_shared || !seen.insert(name.clone()) {
            continue;
        }
        let text = definition(target.module, &name);
        // The text has only the number of a group of attributes.
        let [old, new] = [source, target].map(|side| side.module.function(&name).map(|callee| &callee.attributes));
        if definition(source.module, &name) != text || old != new {
            return Some(name);
        }
        let mut mentioned = globals_in(text.unwrap_or(""));
        // A constant holds only the address of a function, which is the same whatever its body.
        if new.is_none() {
            mentioned.retain(|other| target.module.function(other).is_none());
        }
        pending.extend(mentioned);
    }
    None
}
