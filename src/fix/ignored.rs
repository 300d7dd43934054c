//! The compiled functions that a `bitsat: ignore` comment applies to, for `bitsat cc`.

use super::source::{IGNORE, Sources};
use crate::fix::project::Language;
use crate::llvm::{DebugNode, Function, Module};
use std::path::Path;

pub(crate) fn has_ignore_comment(file: &Path) -> bool {
    std::fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(IGNORE))
}

/// The symbols of those that have code from a marked line or function, even inlined. The module needs line tables.
pub(crate) fn ignored_functions(module: &Module) -> Vec<String> {
    let sources = Sources::default();
    // A function's line is that of its name, and its type may stand on the line above.
    let is_marked = |node: DebugNode, lines_above: usize| {
        let Some(path) = node.subprogram().and_then(DebugNode::file) else { return false };
        let Ok(file) = sources.get(&path, Language::C) else { return false };
        let last = node.number("line").unwrap_or(0) as usize;
        let first = last.saturating_sub(lines_above).max(1);
        let mut spans = (first..=last).filter_map(|line| file.span_of_line(line));
        spans.any(|span| file.is_silenced(&(span.start..span.start + 1)))
    };
    let is_ignored = |function: &&Function| {
        let locations = function.values.values().filter_map(|value| module.debug_node(value.location.as_ref()?));
        let mut places = locations.flat_map(|location| location.chain("inlinedAt"));
        places.any(|place| is_marked(place, 0) || place.subprogram().is_some_and(|own| is_marked(own, 1)))
    };
    module.functions.iter().filter(is_ignored).map(|function| function.name.clone()).collect()
}
