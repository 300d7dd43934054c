//! Snippets: programs as s-expressions. `docs/formats.md` describes the format.

mod read;
mod write;

pub(crate) use read::{read, read_one};
pub(crate) use write::{operation, write};

use crate::ir::{Id, IdMap, Program};
use std::ops::Range;

#[derive(Clone)]
pub(crate) struct Snippet {
    /// `None` for a bare term.
    pub name: Option<String>,
    pub span: Range<usize>,
    pub program: Program,
    /// What `assume` states, which is a part of the program's requirements.
    pub assumed: Vec<Id>,
    /// What the text calls its inner values.
    pub names: IdMap<String>,
}
