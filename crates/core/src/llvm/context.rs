//! What reading a function needs from the rest of its module.

use super::attributes::Groups;
use super::cursor::Cursor;
use super::lexer::{KEYWORDS, Token};
use super::type_reader::Types;
use super::{Attributes, Constant, Type};
use crate::text::{Error, Result, suggestion};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::sync::Arc;

/// What reading a function needs from the rest of the module.
#[derive(Default)]
pub(super) struct Context<'a> {
    pub types: Types<'a>,
    pub groups: Groups<'a>,
    pub globals: FxHashMap<String, Global>,
    /// Of every function that is declared or defined.
    pub headers: FxHashMap<String, Header>,
    /// The metadata nodes that are lists of integers, by names such as `!3`.
    pub integer_lists: FxHashMap<&'a str, Vec<Constant>>,
    /// The functions whose blocks are named from outside.
    pub(super) addressed: FxHashSet<String>,
    pub(super) fixes_use_lists: bool,
    /// Whether the module flag says that the loader may replace any definition that is not `dso_local`.
    pub(super) has_semantic_interposition: bool,
}

impl Context<'_> {
    /// Whether a definition with this linkage and visibility may be replaced by one that means something else.
    pub fn is_interposable(&self, words: &[Token]) -> bool {
        let has_any = |wanted: &[&str]| words.iter().any(|token| wanted.contains(&token.text));
        let is_local = has_any(&["private", "internal", "dso_local", "hidden", "protected"]);
        has_any(&["weak", "linkonce", "common", "extern_weak"]) || (self.has_semantic_interposition && !is_local)
    }

    pub fn not_editable(&self, function: &str) -> Option<&'static str> {
        if self.fixes_use_lists {
            return Some("its module fixes the order of use lists");
        }
        if self.addressed.contains(function) {
            return Some("the addresses of its blocks are taken");
        }
        None
    }
}

pub(super) fn not_a_statement(token: &Token) -> Error {
    token.error(format!("expected an LLVM definition or declaration{}", suggestion(token.text, KEYWORDS)))
}

/// What is left over after a statement was meant as the start of another.
pub(super) fn expect_statement_end(cursor: &Cursor) -> Result<()> {
    cursor.token().map_or(Ok(()), |token| Err(not_a_statement(token)))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// Its type as it is written, for typed pointers.
    pub(super) type_text: String,
    /// In bytes. `None` if another definition may have another size.
    pub size: Option<u64>,
    /// That of its type, which any other definition must have at least.
    pub least_size: u64,
    pub alignment: u64,
    pub is_constant: bool,
    /// Whether its address does not matter, so that it may be merged with an equal constant.
    pub is_unnamed: bool,
    /// Whether it is such a constant and private too, so that its name does not matter either.
    pub is_anonymous: bool,
    /// Whether it is an ordinary variable: not weak and perhaps absent, nor one for each thread.
    pub is_plain: bool,
    /// What it holds, if it is constant, small, made of integers, and nothing can replace it.
    pub bytes: Option<Arc<[u8]>>,
    /// Where its type and its initializer are in the module's text. `None` if it is only declared.
    pub definition: Option<Range<usize>>,
}

pub(super) struct Parameter {
    pub ty: Type,
    pub attributes: Attributes,
    /// As written, without its `%`.
    pub(super) name: Option<String>,
    pub(super) span: Range<usize>,
}

/// What `declare` or `define` says before any body.
pub(super) struct Header {
    pub name: String,
    pub return_type: Type,
    pub return_attributes: Attributes,
    pub parameters: Vec<Parameter>,
    pub attributes: Attributes,
    pub is_interposable: bool,
}
