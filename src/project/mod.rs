//! The user's source files and the compilers that turn them into LLVM text. Knows nothing of the terminal.

pub(crate) mod tools;
