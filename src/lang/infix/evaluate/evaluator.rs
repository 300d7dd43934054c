//! All that is known while a text is run.

use super::frame::Frame;
use super::state::State;
use super::terms::Terms;
use super::variables::Variables;
use crate::ir::{Id, IdMap};
use crate::lang::infix::ast::Function;
use crate::lang::infix::{Context, Language, Settings};
use rustc_hash::FxHashSet;

pub(super) struct Evaluator<'a> {
    pub(super) settings: Settings,
    pub(super) language: Language,
    pub(super) context: &'a Context,
    pub(super) functions: &'a [Function<'a>],
    pub(super) terms: Terms,
    pub(super) variables: Variables<'a>,
    pub(super) state: State,
    pub(super) frame: Frame<'a>,
    /// The functions that are being inlined.
    pub(super) callers: Vec<&'a str>,
    /// All that have been inlined so far.
    pub(super) called: FxHashSet<&'a str>,
    pub(super) requires: Vec<Id>,
    /// Inside `freeze`, an oversized shift is only poison.
    pub(super) is_freezing: bool,
    pub(super) names: IdMap<String>,
    pub(super) notes: Vec<String>,
    /// Whether a literal is too large for 32 bits.
    pub(super) has_64_bit_literal: bool,
    pub(super) steps: usize,
    pub(super) depth: usize,
}
