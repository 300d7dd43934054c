//! Why two e-classes were joined.

use super::language::Class;
use crate::engine::analysis::Facts;
use crate::ir::{Id, Width};

/// What a rule's variable matched, and what was known of that at the time.
pub(super) struct Binding {
    pub(super) class: Class,
    pub(super) facts: Facts,
}

/// Why two classes were joined.
pub(super) enum Cause {
    Rule { number: usize, bindings: Vec<Binding>, widths: Vec<Width> },
    Given { old: Id, new: Id, name: String, because: String },
    Analysis,
    Commuted,
}

pub(super) struct Union {
    pub a: Class,
    pub b: Class,
    pub cause: Cause,
}
