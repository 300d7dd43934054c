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
mod machine;
mod other_machines;
pub(crate) mod passes;
mod rustc;
pub(crate) mod tools;
mod translate;
mod unit;
mod workspace;

pub(crate) use database::Database;
pub(crate) use definitions::demangled;
pub(crate) use flags::harmless_flags;
pub(crate) use machine::Machine;
pub(crate) use other_machines::OtherMachines;
pub(crate) use translate::{Compiled, Origin, is_same_file};
pub(crate) use unit::{Language, Overlay, Platform, Stage, Unit};
