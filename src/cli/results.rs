//! What optimizing one input gives.

use crate::rewrite::{Item, Status};

pub(super) struct Optimized {
    /// The input's text, with each result in its place.
    pub text: String,
    /// What became of each function, snippet or expression.
    pub items: Vec<Item>,
}

pub(super) fn is_changed(item: &Item) -> bool {
    item.status == Status::Improved
}

/// Takes back all of an item's changes.
pub(super) fn undo(item: &mut Item) {
    item.status = Status::Unchanged;
    item.after = item.before;
    item.wins.clear();
}
