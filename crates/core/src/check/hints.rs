//! What the optimizer says of an edit, and what the check says back.

use crate::ir::Program;
use crate::llvm::{Constant, Value};
use crate::lower::Window;
use crate::prove::{Budget, Methods, Prover, Verdict};

/// Where an instruction of the target came from.
#[derive(Clone, Debug)]
pub enum Origin {
    Kept(Value),
    /// A jump to the join of this branch, whose arms did nothing but compute.
    Jump(Value),
    /// Part of a change, by its number. For each operand, the source's value that it stands for, if any.
    New {
        change: usize,
        reads: Vec<Option<Value>>,
    },
}

/// What takes the place of a changed value.
#[derive(Clone, Debug)]
pub enum Replacement {
    Value(Value),
    Constant(Constant),
    /// The last new instruction of its change.
    Last,
}

#[derive(Clone, Debug)]
pub struct Change {
    pub window: Window,
    /// The inputs of the window whose facts the proof needs.
    pub relies_on: Vec<Value>,
    pub replacement: Replacement,
}

#[derive(Debug)]
pub enum Rejection {
    /// These changes were not proved within the budget. For a whole function, it is change 0.
    Unproved(Vec<usize>),
    /// The new code does not refine the old.
    Refuted,
    /// The new text is invalid, or is not what the hints say, for this reason.
    Wrong(String),
}

impl Rejection {
    /// What is wrong with the new text, unless it is only unproved.
    pub fn fault(&self) -> Option<&str> {
        match self {
            Rejection::Unproved(_) => None,
            Rejection::Refuted => Some("the new code does not refine the old"),
            Rejection::Wrong(reason) => Some(reason),
        }
    }
}

impl<T: Into<String>> From<T> for Rejection {
    fn from(reason: T) -> Rejection {
        Rejection::Wrong(reason.into())
    }
}

/// The methods of a proof, or `None` if it is unknown.
pub(super) fn prove(source: &Program, target: &Program, prover: &mut Prover) -> Result<Option<Methods>, Rejection> {
    match prover.refines(source, target, Budget::Full) {
        Verdict::Proved(methods) => Ok(Some(methods)),
        Verdict::Refuted(_) => Err(Rejection::Refuted),
        Verdict::Unknown | Verdict::Vacuous => Ok(None),
    }
}

pub(super) fn ensure(holds: bool, otherwise: &str) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err(otherwise.into()) }
}
