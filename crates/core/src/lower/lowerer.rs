//! The state of lowering one function, and what it requires of a run.

use super::builder::Builder;
use super::observed::Behaviour;
use super::run::{Callee, Lifetimes, ObjectUse, Options, Path, Tags, Visits};
use super::shape::Lanes;
use crate::ir::Id;
use crate::llvm::{Function, Module, Value};
use rustc_hash::FxHashMap;

/// The values of one run of a function.
pub struct Frame<'f> {
    pub function: &'f Function,
    /// In a loop, those of the latest round.
    pub terms: FxHashMap<Value, Lanes>,
    /// What stands for some operands of the next instruction, by their positions, whatever its text says.
    pub operands: FxHashMap<usize, Lanes>,
}

impl<'f> Frame<'f> {
    pub fn new(function: &'f Function) -> Self {
        Frame { function, terms: FxHashMap::default(), operands: FxHashMap::default() }
    }
}

/// Lowers code of one module into a [`Builder`], which the code that it is compared with shares.
pub struct Lowerer<'a> {
    pub build: &'a mut Builder,
    pub(super) module: &'a Module<'a>,
    /// `None` where there is only scalar logic, and so no memory, no call and no loop.
    pub(super) options: Option<Options>,
    /// Where the run is now.
    pub(super) path: Path,
    pub(super) visits: Visits,
    /// The functions that are being lowered, each inlined into the one before.
    pub(super) call_stack: Vec<&'a str>,
    /// One for each of them but the first.
    pub(super) callees: Vec<Callee>,
    pub(super) objects: ObjectUse,
    pub(super) lifetimes: Lifetimes,
    pub(super) tags: Tags,
    /// What has been seen so far.
    pub behaviour: Behaviour,
}

impl<'a> Lowerer<'a> {
    /// A lowerer of scalar logic.
    pub fn new(build: &'a mut Builder, module: &'a Module<'a>) -> Self {
        Lowerer {
            path: Path::default(),
            build,
            module,
            options: None,
            visits: Visits::new(),
            call_stack: Vec::new(),
            callees: Vec::new(),
            objects: ObjectUse::default(),
            lifetimes: Lifetimes::default(),
            tags: Tags::default(),
            behaviour: Behaviour::default(),
        }
    }

    /// The condition under which the run gets here.
    pub(super) fn reached(&mut self) -> Id {
        self.path.reached.unwrap_or_else(|| self.build.dag.truth(true))
    }

    /// That `condition` holds if the run gets here.
    pub(super) fn if_reached(&mut self, condition: Id) -> Id {
        match self.path.reached {
            Some(reached) => {
                let always = self.build.dag.truth(true);
                self.build.choose(reached, condition, always)
            }
            None => condition,
        }
    }

    /// Behaviour is undefined if the run gets here, and `condition` is false or poison.
    pub(super) fn require(&mut self, condition: Id) {
        let guarded = self.if_reached(condition);
        if self.build.dag[guarded].constant() != Some(1) {
            self.behaviour.requires.push(guarded);
        }
    }

    /// Behaviour is undefined if the run gets here.
    pub(super) fn require_unreachable(&mut self) {
        let never = self.build.dag.truth(false);
        self.require(never);
    }

    pub(super) fn require_all_defined(&mut self, lanes: &[Id]) -> Lanes {
        lanes.iter().map(|&lane| self.require_defined(lane)).collect()
    }

    /// Requires that `value` is neither poison nor undef, and returns it as such.
    pub(super) fn require_defined(&mut self, value: Id) -> Id {
        let is_defined = self.build.is_defined(value);
        self.require(is_defined);
        self.build.pinned(value)
    }
}
