//! A question about one place, and all that it is asked in.

use super::guess::Texts;
use super::numbers::Numbers;
use super::pairing::{Both, Pairing};
use crate::check::Wanted;
use crate::check::facts::FactChecker;
use crate::llvm::Value;
use crate::prove::Methods;
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::sync::Mutex;

/// What the values of the two functions may be.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Values {
    /// As in LLVM: poison, and with `undef` also that.
    Llvm { undef: bool },
    /// As in C and Rust, where an integer that is passed or loaded has some value. Only a local may have none.
    Defined,
}

pub(super) struct Query {
    /// With none, only the cut is compared.
    pub wanted: Option<Both<Wanted>>,
    pub cut: Option<usize>,
    /// The source's instruction whose conditions hold, unless the query has a cut.
    pub at: Value,
}

#[derive(Clone, Copy)]
pub(super) enum Answer {
    /// With the cut that is proved too.
    Proved {
        methods: Methods,
        cut: Option<usize>,
    },
    /// It is false, or beyond the model, as it was put.
    Failed,
    OutOfWork,
}

/// The verdicts on queries that mean the same in any module.
#[derive(Default)]
pub struct Memo(pub(super) Mutex<FxHashMap<(Both<String>, bool), Answer>>);

pub(super) struct Context<'c, 'f> {
    pub texts: &'c Texts<'c>,
    pub pairing: &'c Pairing,
    pub numbers: Numbers,
    pub(super) values: Values,
    pub(super) memo: &'c Memo,
    pub(super) facts: &'c RefCell<FactChecker<'f>>,
    /// The cut that computes each of these values.
    pub cut_of: Both<FxHashMap<Value, usize>>,
    pub(super) may_be_undef: Both<EntitySet<Value>>,
    pub assumptions: Vec<Value>,
}
