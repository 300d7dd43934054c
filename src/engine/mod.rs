//! Finding cheaper terms, and plans for their proofs. Nothing here is trusted, and nothing knows of LLVM text.

pub(crate) mod algebra;
pub(crate) mod analysis;
pub(crate) mod cost;
pub(crate) mod effort;
pub(crate) mod enumerate;
pub(crate) mod matcher;
pub(crate) mod rules;
pub(crate) mod saturate;
pub(crate) mod search;
pub(crate) mod solve;
pub(crate) mod tactics;
