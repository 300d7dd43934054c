//! One side of a comparison, and the settings that both share.

use crate::llvm::{Function, Module};

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub module: &'a Module<'a>,
    pub function: &'a Function,
}

#[derive(Clone, Copy)]
pub struct Settings {
    /// Whether an argument may be undef, unless it is `noundef`.
    pub undef: bool,
    /// The most rounds to try for a loop.
    pub unroll: Option<usize>,
}
