//! A word whose bits are bits of another, by how far each has moved.

use crate::ir::Width;

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub from: u32,
    pub to: u32,
}

impl Move {
    pub(super) fn distance(self) -> i32 {
        self.to as i32 - self.from as i32
    }
}

/// Moves within a word.
#[derive(Clone)]
pub(super) struct Moves {
    pub width: Width,
    pub moves: Vec<Move>,
    /// The bits of the source that can be one.
    pub possible: u128,
    /// The bits of the result that matter.
    pub(super) demand: u128,
}
