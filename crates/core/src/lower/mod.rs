//! What LLVM's instructions mean, as scalar terms. This is the one place that knows it, and every proof trusts it.
//!
//! A value is a list of *lanes*, each a term of at most 128 bits with its own poison ([`shape`]). Branches and phis
//! become selects ([`decision`]), loops are unrolled ([`walk`]), a load selects among earlier stores ([`memory`]), and
//! what would be undefined behaviour becomes a requirement under the condition that it is reached.
//!
//! [`Lowerer::instruction`] gives one instruction its meaning. It serves both a whole function ([`walk`]) and a
//! [`Window`] into one.

mod access;
mod alias_tags;
mod attributes;
mod builder;
mod call;
mod decision;
mod effects;
mod gep;
mod initializes;
mod inline;
mod instruction;
mod intrinsic;
mod lifetime;
mod listing;
mod load_store;
mod memory;
mod object;
mod pointer;
mod shape;
mod undef;
mod unknown_call;
mod vector;
mod visit;
mod walk;
mod whole;
mod wide;
mod window;
mod x86;

pub use builder::{Builder, Role};
pub use call::callee_name;
pub use effects::{Behaviour, Event};
pub use listing::{Base, ListedAccess, Listing};
pub use shape::Lanes;
pub use undef::may_be_undef;
pub use whole::{Options, Whole, behaviour, logic, scalar_arguments, whole};
pub use window::{Condition, Member, Window};

use crate::ir::Id;
use crate::llvm::{Function, Module, Value};
use rustc_hash::FxHashMap;

/// What a function has that is not modelled, as a noun phrase.
#[derive(Clone, Debug)]
pub struct Unsupported(pub String);

type Result<T> = std::result::Result<T, Unsupported>;

fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Unsupported(what.into()))
}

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
    module: &'a Module<'a>,
    /// `None` where there is only scalar logic, and so no memory, no call and no loop.
    options: Option<Options>,
    /// Where the run is now.
    path: effects::Path,
    visits: visit::Visits,
    /// The functions that are being lowered, each inlined into the one before.
    call_stack: Vec<&'a str>,
    /// One for each of them but the first.
    callees: Vec<inline::Callee>,
    objects: object::ObjectUse,
    lifetimes: lifetime::Lifetimes,
    tags: alias_tags::Tags,
    /// What has been seen so far.
    pub behaviour: Behaviour,
}

impl<'a> Lowerer<'a> {
    /// A lowerer of scalar logic.
    pub fn new(build: &'a mut Builder, module: &'a Module<'a>) -> Self {
        Lowerer {
            path: effects::Path::default(),
            build,
            module,
            options: None,
            visits: visit::Visits::new(),
            call_stack: Vec::new(),
            callees: Vec::new(),
            objects: object::ObjectUse::default(),
            lifetimes: lifetime::Lifetimes::default(),
            tags: alias_tags::Tags::default(),
            behaviour: Behaviour::default(),
        }
    }

    /// The condition under which the run gets here.
    fn reached(&mut self) -> Id {
        self.path.reached.unwrap_or_else(|| self.build.dag.truth(true))
    }

    /// That `condition` holds if the run gets here.
    fn if_reached(&mut self, condition: Id) -> Id {
        match self.path.reached {
            Some(reached) => {
                let always = self.build.dag.truth(true);
                self.build.choose(reached, condition, always)
            }
            None => condition,
        }
    }

    /// Behaviour is undefined if the run gets here, and `condition` is false or poison.
    fn require(&mut self, condition: Id) {
        let guarded = self.if_reached(condition);
        if self.build.dag[guarded].constant() != Some(1) {
            self.behaviour.requires.push(guarded);
        }
    }

    /// Behaviour is undefined if the run gets here.
    fn require_unreachable(&mut self) {
        let never = self.build.dag.truth(false);
        self.require(never);
    }

    fn require_all_defined(&mut self, lanes: &[Id]) -> Lanes {
        lanes.iter().map(|&lane| self.require_defined(lane)).collect()
    }

    /// Requires that `value` is neither poison nor undef, and returns it as such.
    fn require_defined(&mut self, value: Id) -> Id {
        let is_defined = self.build.is_defined(value);
        self.require(is_defined);
        self.build.pinned(value)
    }
}
