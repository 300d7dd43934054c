//! The reader of LLVM text. It is trusted: a proof is about what it saw.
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
mod context;
mod cursor;
mod debug;
mod debug_info;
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
mod type_reader;
mod types;
mod validate;
pub mod x86;

pub use attributes::{Access, Attributes, HIDDEN_PLACES, attribute_name, is_convention, is_inherited};
pub use cfg::Block;
pub use constant::{Constant, Form};
pub use context::Global;
pub use debug::{Binding, DebugNode, Place};
pub use function::{AliasTag, Call, Function, Gep, Instruction, Kind, Operand, TableLoad, Value};
pub use layout::Layout;
pub use lexer::{canonical_name, escape, global_uses, globals_in, quoted};
pub use metadata::without_hints;
pub use module::{Module, read};
pub use spelling::Speller;
pub use table::elements;
pub use types::Type;
