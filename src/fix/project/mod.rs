//! The user's source files and the compilers that turn them into LLVM text. Knows nothing of the terminal.
//!
//! A lone file, an entry of a compilation database and a crate of a Cargo package each become a [`Unit`], which can be
//! compiled any number of times.

pub(crate) mod assembly;
pub(crate) mod cargo;
mod clang;
mod database;
mod definitions;
mod depfile;
pub(crate) mod driver;
mod flags;
mod invocation;
mod other_machines;
pub(crate) mod passes;
pub mod paths;
mod read;
mod rustc;
pub(crate) mod tools;
mod translate;
mod unit;
mod workspace;

pub(crate) use crate::lang::write::Language;
pub(crate) use database::Database;
pub use definitions::demangled;
pub(crate) use definitions::read_output;
pub(crate) use flags::harmless_flags;
pub(crate) use other_machines::OtherMachines;
pub(crate) use read::read_text;
pub(crate) use translate::{Compiled, Origin, is_same_file};
pub(crate) use unit::{Overlay, Platform, Stage, Unit};
