//! A call that is being run, and the jumps out of its statements.

use super::state::State;
use super::terms::Value;
use crate::lang::infix::Type;
use crate::lang::infix::lexer::Token;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Target<'a> {
    Return,
    /// Out of the loop or switch at this depth.
    Break(usize),
    /// To the next round of the loop at this depth.
    Continue(usize),
    Label(&'a str),
    Case(usize),
}

pub(super) struct Jump<'a> {
    pub token: Token<'a>,
    pub(super) target: Target<'a>,
    pub(super) state: State,
}

/// What belongs to one call, or to the statements outside any function.
#[derive(Default)]
pub(super) struct Frame<'a> {
    /// The jumps whose targets are still ahead.
    pub jumps: Vec<Jump<'a>>,
    pub(super) returns: Option<Type>,
    pub(super) open_loops: usize,
    pub(super) open_loops_and_switches: usize,
    /// How many times a `goto` or a `case` has brought a state into the code.
    pub(super) entries: usize,
    /// The value of the latest statement.
    pub(super) last: Option<Value>,
}
