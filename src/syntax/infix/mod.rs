//! C-style expressions and function bodies. `docs/expressions.md` says how they are read.

mod calls;
mod expression;
mod lexer;
mod statement;
mod types;
mod write;

pub(crate) use statement::read;
pub(crate) use types::Type;
pub(crate) use write::write;
