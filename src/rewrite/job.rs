//! The work on one function.

use super::timing::Timing;
use crate::engine::solve::{Dialect, Solver};
use crate::llvm::{Function, Module, Place, Value};
use crate::rewrite::Win;

/// Which functions of a module are optimized, and which of their wins are wanted.
pub(crate) trait Selection: Sync {
    fn has_function(&self, function: &str) -> bool;

    /// A win in a part of a function goes by the name of its value.
    fn has_win(&self, _function: &str, _value: &str) -> bool {
        true
    }
}

impl<F: Fn(&str) -> bool + Sync> Selection for F {
    fn has_function(&self, function: &str) -> bool {
        self(function)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Job<'j> {
    pub solver: &'j Solver,
    pub module: &'j Module<'j>,
    pub function: &'j Function,
    pub dialect: Dialect<'j>,
    pub selection: &'j dyn Selection,
}

impl Job<'_> {
    /// The source line of the first of these values that has one.
    pub(super) fn place(&self, mut values: impl Iterator<Item = Value>) -> Option<Place> {
        values.find_map(|value| self.module.place(&self.function[value]))
    }

    pub(super) fn wants(&self, value: Option<&str>) -> bool {
        value.is_none_or(|value| self.selection.has_win(&self.function.name, value))
    }

    /// Whether new code would make the time depend on data. `whole` is the old code, if it is a function or a piece.
    pub(super) fn changes_timing(&self, whole: Option<&Function>, win: &Win) -> bool {
        let (triple, features) = (self.module.triple.unwrap_or_default(), &self.function.attributes.processor.features);
        self.dialect.target.abilities(triple, features).gains_hazard(&win.region.program, &win.result, &win.region.free)
            && whole.is_none_or(|function| Timing::of_optimized(self.module, function).hides_data())
    }
}
