//! Snippets: programs as s-expressions. `docs/formats.md` describes the format.

mod read;
mod write;

pub(crate) use read::{Snippet, read, read_families, read_one};
pub(crate) use write::{operation, write};
