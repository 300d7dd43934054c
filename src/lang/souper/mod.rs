//! Souper's format, which Cranelift's harvester also writes.
//!
//! A file is a list of *replacements*. Each defines values, states path conditions with `pc`, and ends with `infer`
//! and perhaps `result`, or with `cand`. Instructions mean what LLVM's do. A `var` is never poison or undef.

mod lexer;
mod read;
mod spelling;
#[cfg(test)]
mod tests;
mod write;

pub(crate) use read::{Replacement, read, with_constants};
pub(crate) use write::{expressible, write_pair, write_result};

use spelling::{is_plain_instruction, overflow_name, suffixes};
