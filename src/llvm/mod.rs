//! LLVM text, read and written. The reader is trusted: a proof is about what it saw.
//!
//! So it parses every token of a function, and what it does not understand it does not ignore. An instruction with an
//! unknown opcode, flag or attachment is [`Kind::Opaque`], and an unknown attribute is kept in [`Attributes::others`].

mod access;
mod attributes;
mod body;
mod call;
mod catalog;
mod cfg;
mod constant;
mod cursor;
mod debug;
mod function;
mod global;
mod instruction;
mod layout;
mod lexer;
mod metadata;
mod module;
mod opcode;
mod reader;
mod spelling;
mod table;
#[cfg(test)]
mod tests;
mod tuples;
mod types;
mod validate;
pub(crate) mod write;
mod write_module;
mod x86;

pub(crate) use attributes::{Access, Attributes, HIDDEN_PLACES, attribute_name, is_convention, is_inherited};
pub(crate) use constant::{Constant, Form};
pub(crate) use debug::{Binding, DebugNode, Place};
pub(crate) use function::{Block, Call, Function, Gep, Instruction, Kind, Operand, TableLoad, Value};
pub(crate) use global::Global;
pub(crate) use layout::Layout;
pub(crate) use lexer::globals_in;
pub(crate) use metadata::{AliasTag, without_hints};
pub(crate) use module::{Module, read};
pub(crate) use spelling::Speller;
pub(crate) use table::elements;
pub(crate) use types::Type;
