//! A question up to the names of its inputs.

use crate::ir::{Id, Node};

/// A claim with its variables numbered as they are met, so that the lanes of a vector make the same one.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Canonical {
    pub(super) nodes: Vec<Node>,
    pub(super) terms: Vec<Id>,
}
