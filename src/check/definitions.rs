//! Whether two modules mean the same by a name.
//!
//! Lowering takes some callees and constants as unknowns, which the two functions share because they have one name. That
//! is right only if the two modules define them alike.

use super::Side;
use crate::llvm::{Module, globals_in};
use rustc_hash::FxHashSet;

/// The text of a function, or of a constant's type and initializer. A variable has none, since it may hold anything.
fn definition<'m>(module: &'m Module, name: &str) -> Option<&'m str> {
    if let Some(function) = module.function(name) {
        return Some(&module.text[function.span.clone()]);
    }
    let constant = module.global(name).filter(|global| global.is_constant)?;
    Some(&module.text[constant.definition.clone()?])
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
