//! What became of one function or snippet.

use crate::check::Rejection;
use crate::engine::enumerate::Bound;
use crate::engine::search;
use crate::engine::solve::{JointOutcome, Outcome, Region, StepText};
use crate::ir::{Id, Program};
use crate::llvm::Place;
use crate::prove::Methods;
use serde::Serialize;
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// What became of an [`Item`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It has a cheaper form, which is proved.
    Improved,
    /// Nothing cheaper was found and proved.
    #[default]
    Unchanged,
    /// It was not searched, for this reason.
    Skipped(String),
    /// It could not be read, or bitsat went wrong on it. It stays as it was.
    Failed(String),
}

/// One cut that was replaced.
#[derive(Clone, Debug)]
pub struct Win {
    /// The value's name in the input, if the cut is only a part of its function.
    pub value: Option<String>,
    /// Where debug info puts it.
    pub place: Option<Place>,
    /// How many loops it is in.
    pub loop_depth: u32,
    /// What the cut cost on the target.
    pub cost_before: u32,
    /// What its replacement costs.
    pub cost_after: u32,
    /// How the replacement was proved.
    pub methods: Methods,
    /// How it was found, if explanations were asked for.
    pub steps: Vec<StepText>,
    pub(crate) region: Region,
    pub(crate) result: Program,
    /// If it is more than one term of scalar logic, its code. The programs then have a root for each result.
    pub(crate) excerpts: Option<Excerpts>,
    /// If it is a region, the block that it is now in.
    pub(super) block: Option<String>,
    /// Whether it was found after a first solution failed its check.
    pub(super) is_second: bool,
    /// Whether the cut has an operator that is not permitted, so that this replaces it whatever it costs.
    pub(super) is_forced: bool,
}

/// Code before and after, as LLVM functions.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "cli"), expect(dead_code, reason = "only reports show them"))]
pub(crate) struct Excerpts {
    pub before: String,
    pub after: String,
    pub removes_loop: bool,
}

/// Code that is a known function on all but a few inputs, which is likely to be a bug.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NearMiss {
    /// The function, and an input on which the code differs from it.
    pub message: String,
    /// Where debug info puts it.
    pub place: Option<Place>,
}

impl NearMiss {
    /// `name` gives that of each input.
    pub(crate) fn message<'n>(miss: &search::NearMiss, name: impl Fn(usize) -> &'n String) -> String {
        let inputs: Vec<String> = miss.inputs.iter().map(|(at, value)| format!("{} = {value}", name(*at))).collect();
        let (inputs, search::NearMiss { idiom, gives, idiom_gives, .. }) = (inputs.join(", "), miss);
        match (&miss.edit, miss.is_only) {
            (Some(edit), _) => {
                format!("this would be {idiom} if {edit}: at {inputs} it gives {gives} and not {idiom_gives}")
            }
            (None, true) => format!("this is {idiom} except at {inputs}, where it gives {gives} and not {idiom_gives}"),
            (None, false) => {
                format!("this is {idiom} on most inputs, but at {inputs} it gives {gives} and not {idiom_gives}")
            }
        }
    }
}

/// What a compiler makes of a function before and after its changes.
#[derive(Clone, Debug, Serialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct MachineCode {
    pub instructions_before: u32,
    pub instructions_after: u32,
    pub assembly_before: String,
    pub assembly_after: String,
    /// Whether the changes were dropped for making it longer.
    #[serde(skip)]
    pub is_longer: bool,
}

/// The result of optimizing one term or function.
#[derive(Clone, Debug, Default)]
pub struct Item {
    /// A function's symbol, or what else the input calls it.
    pub name: String,
    /// Whether it changed.
    pub status: Status,
    /// What the input costs on the target.
    pub cost_before: u32,
    /// What the result costs.
    pub cost_after: u32,
    /// Its changes. A term has at most one.
    pub wins: Vec<Win>,
    /// Likely bugs in it.
    pub near_misses: Vec<NearMiss>,
    /// Whether something cheaper was found but not proved.
    pub left_unproved: bool,
    /// How many results bitsat's own methods proved, and the prover that was asked for did not.
    pub unconfirmed: u32,
    /// The values whose wins are left out because they would make the time depend on data.
    pub held_back: BTreeSet<Option<String>>,
    /// Whether the budget of work ran out, so that more might find more.
    pub out_of_budget: bool,
    /// Whether the clock ended a proof, so that another run may differ.
    pub clock_struck: bool,
    /// Its e-graphs for Graphviz, if they were asked for.
    pub drawings: Vec<String>,
    /// If it changed and a compiler judged that.
    pub machine_code: Option<MachineCode>,
    /// With [`Options::minimal`](crate::Options::minimal), if it is one term of up to 64 bits.
    pub bound: Option<Bound>,
    /// With [`Options::results`](crate::Options::results), other programs that cost what its result does.
    pub(crate) equals: Vec<Program>,
    /// Whether it is not known to keep to [`Options::operators`](crate::Options::operators) and the like, and no form that does was found.
    pub is_beyond_limits: bool,
    /// What the search and the checks have spent.
    pub(super) work: u64,
    pub(super) checking: u64,
    /// If it is one term, what it now computes, and the conditions that it assumes.
    pub(crate) program: Option<(Program, Vec<Id>)>,
}

impl Win {
    /// Whether the cut had a loop.
    pub fn removes_loop(&self) -> bool {
        self.excerpts.as_ref().is_some_and(|excerpts| excerpts.removes_loop)
    }

    pub(super) fn new(region: Region, result: Program, cost_before: u32, cost_after: u32) -> Win {
        let (value, place, loop_depth, methods, steps, excerpts, block, is_second, is_forced) = Default::default();
        Win {
            value,
            place,
            loop_depth,
            cost_before,
            cost_after,
            methods,
            steps,
            region,
            result,
            excerpts,
            block,
            is_second,
            is_forced,
        }
    }

    /// The solution of an outcome, if it has one.
    pub(super) fn of(region: &Region, outcome: &Outcome, place: Option<Place>) -> Option<Win> {
        let solution = outcome.solution.as_ref()?;
        let win = Win::new(region.clone(), solution.program(region), outcome.before, solution.cost);
        Some(Win {
            place,
            methods: solution.methods,
            steps: solution.steps.clone(),
            is_forced: outcome.is_forced,
            ..win
        })
    }
}

impl Item {
    pub(crate) fn with_status(name: &str, status: Status) -> Item {
        Item { name: name.to_owned(), status, ..Item::default() }
    }

    /// Whether it has a cheaper form.
    pub fn is_improved(&self) -> bool {
        self.status == Status::Improved
    }

    /// Takes back all of its changes.
    pub(crate) fn undo(&mut self) {
        self.status = Status::Unchanged;
        self.cost_after = self.cost_before;
        if let (Some(win), Some((program, _))) = (self.wins.first(), &mut self.program)
            && win.value.is_none()
            && win.excerpts.is_none()
        {
            program.clone_from(&win.region.program);
        }
        self.wins.clear();
    }

    /// Takes note of all that an outcome says besides its solution.
    pub(super) fn note(&mut self, region: &Region, outcome: &Outcome, place: &Option<Place>) {
        self.left_unproved |= outcome.left_unproved;
        self.work += outcome.work;
        self.out_of_budget |= outcome.out_of_budget;
        self.clock_struck |= outcome.clock_struck;
        self.drawings.extend(outcome.dot.clone());
        for miss in &outcome.near_misses {
            let message = NearMiss::message(miss, |number| &region.program.inputs[number].name);
            if self.near_misses.iter().all(|known| known.message != message) {
                self.near_misses.push(NearMiss { message, place: place.clone() });
            }
        }
    }

    /// Takes note of what was wished of the whole item, once its solution has been checked.
    pub(super) fn note_wishes(&mut self, region: &Region, outcome: &Outcome) {
        let is_as_solved = outcome.solution.is_none() || self.wins.first().is_some_and(|win| !win.is_second);
        self.is_beyond_limits = outcome.is_forced && self.wins.is_empty();
        self.bound = outcome.bound.clone().map(|bound| Bound { is_met: bound.is_met && is_as_solved, ..bound });
        self.equals = outcome.equals.iter().filter(|_| is_as_solved).map(|solution| solution.program(region)).collect();
    }

    pub(super) fn note_joint(&mut self, outcome: &JointOutcome) {
        self.left_unproved |= outcome.left_unproved;
        self.work += outcome.work;
        self.clock_struck |= outcome.clock_struck;
    }

    /// Takes note of a text that the check did not pass.
    pub(super) fn reject(&mut self, rejection: &Rejection) {
        match rejection.fault() {
            Some(reason) => self.fail(reason),
            None => self.note_unconfirmed(),
        }
    }

    pub(super) fn note_unconfirmed(&mut self) {
        self.left_unproved = true;
        self.unconfirmed += 1;
    }

    /// Marks the item as one that bitsat got wrong. Its input stays.
    pub(super) fn fail(&mut self, reason: &str) {
        let status = Status::Failed(format!("a bug in bitsat: {reason}"));
        *self = Item {
            name: std::mem::take(&mut self.name),
            status,
            cost_before: self.cost_before,
            cost_after: self.cost_before,
            ..Item::default()
        };
    }

    /// Runs `work`, so that a fault in bitsat costs this item and no other.
    pub(super) fn guarded<T: Default>(name: &str, work: impl FnOnce(&mut Item) -> T) -> (Item, T) {
        let mut item = Item { name: name.to_owned(), ..Item::default() };
        let done = catch_unwind(AssertUnwindSafe(|| work(&mut item))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            item.fail(message.unwrap_or("no message"));
            T::default()
        });
        (item, done)
    }
}
