//! Programs as C and Rust that a person would write, with no more casts, brackets or variables than they need.
//!
//! A program is first put in the terms that the language and the style have (`expand`, `phrase`, `branch_free`; for whole
//! functions also `native`). Each node then becomes an expression of the `tree` (`draft`, with `c` or `rust`), and `print`
//! makes text of that. Patches, `--emit` and infix results all end in that one printer.

mod bounds;
mod branch_free;
mod c;
mod c_names;
pub(crate) mod draft;
mod expand;
#[cfg(feature = "cli")]
pub(crate) mod formula;
mod functions;
mod helpers;
mod native;
mod phrase;
pub(crate) mod print;
pub(crate) mod rust;
mod style;
pub(crate) mod terms;
pub(crate) mod tree;
mod types;

pub(crate) use c::Model;
pub(crate) use functions::functions;
pub(crate) use style::Style;
pub(crate) use types::{IntType, Language};
