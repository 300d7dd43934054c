//! What became of one function or snippet.

use crate::ir::{Id, Program};
use crate::prove::Methods;
use crate::solve::Optimizer;
use crate::solve::{Dialect, Outcome, Region, StepText};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Status {
    Improved,
    #[default]
    Unchanged,
    Skipped(String),
    Failed(String),
}

/// One region that was replaced.
#[derive(Clone, Debug)]
pub(crate) struct Win {
    /// The value's name in the input, if the region is only a part of its function.
    pub value: Option<String>,
    /// The source file and line.
    pub place: Option<(String, u32)>,
    pub region: Region,
    pub result: Program,
    pub before: u32,
    pub after: u32,
    pub methods: Methods,
    pub steps: Vec<StepText>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    pub name: String,
    pub status: Status,
    pub before: u32,
    pub after: u32,
    pub wins: Vec<Win>,
    /// Each a sentence, and the place that it is about.
    pub near_misses: Vec<(String, Option<(String, u32)>)>,
    /// Whether something cheaper was found but not proved.
    pub left_unproved: bool,
    pub clock_struck: bool,
    pub dots: Vec<String>,
    /// If it is one term, what it now computes, and the conditions that it assumes.
    pub program: Option<(Program, Vec<Id>)>,
}

impl Item {
    /// Takes note of all that an outcome says besides its solution, and returns that as a win.
    pub(super) fn note(&mut self, region: Region, outcome: &Outcome, place: Option<(String, u32)>) -> Option<Win> {
        self.left_unproved |= outcome.left_unproved;
        self.clock_struck |= outcome.clock_struck;
        self.dots.extend(outcome.dot.clone());
        for miss in &outcome.near_misses {
            let at: Vec<String> = miss
                .inputs
                .iter()
                .map(|(at, value)| format!("{} = {value}", region.program.inputs[*at].name))
                .collect();
            let (idiom, others) = (&miss.idiom, if miss.is_only { "" } else { "; there may be other such inputs" });
            let text = format!(
                "this is {idiom} except at {}, where it gives {} and not {}{others}",
                at.join(", "),
                miss.gives,
                miss.idiom_gives
            );
            if !self.near_misses.iter().any(|(known, _)| *known == text) {
                self.near_misses.push((text, place.clone()));
            }
        }
        let solution = outcome.solution.as_ref()?;
        let (result, steps) = (solution.program(&region), solution.steps.clone());
        Some(Win {
            value: None,
            place,
            region,
            result,
            before: outcome.before,
            after: solution.cost,
            methods: solution.methods,
            steps,
        })
    }

    /// Runs `work`, so that a fault in bitsat costs this item and no other.
    pub(super) fn guarded<T: Default>(name: &str, work: impl FnOnce(&mut Item) -> T) -> (Item, T) {
        let mut item = Item { name: name.to_owned(), ..Item::default() };
        match catch_unwind(AssertUnwindSafe(|| work(&mut item))) {
            Ok(done) => (item, done),
            Err(panic) => {
                let message =
                    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
                let status = Status::Failed(format!("a bug in bitsat: {}", message.unwrap_or("no message")));
                (
                    Item { name: item.name, status, before: item.before, after: item.before, ..Item::default() },
                    T::default(),
                )
            }
        }
    }
}

impl Optimizer {
    /// A program with more operations than this is too large to be one region.
    pub(super) const MAX_WHOLE: usize = 400;

    /// What a region costs once it is solved.
    pub fn region_cost(&self, region: &Region, target: &crate::cost::Target) -> u32 {
        let outcome = self.solve(region, Dialect { target, version: None });
        outcome.solution.as_ref().map_or(outcome.before, |solution| solution.cost)
    }

    /// Optimizes a program that stands alone. `assumed` is the part of its requirements that the result may keep.
    pub fn program(&self, name: &str, program: &Program, assumed: &[Id], dialect: Dialect) -> Item {
        let work = |item: &mut Item| {
            let region = Region::of(program.clone(), dialect.target);
            (item.before, item.after, item.program) =
                (region.counted, region.counted, Some((program.clone(), assumed.to_vec())));
            if program.dag.nodes().iter().filter(|node| node.op.arity() > 0).count() > Self::MAX_WHOLE {
                item.status = Status::Skipped(format!(
                    "it has more than {} operations; as LLVM IR it would be worked in windows",
                    Self::MAX_WHOLE
                ));
                return;
            }
            let outcome = self.solve(&region, dialect);
            (item.before, item.after) = (outcome.before, outcome.before);
            if let Some(win) = item.note(region, &outcome, None) {
                (item.status, item.after, item.program) =
                    (Status::Improved, win.after, Some((win.result.clone(), assumed.to_vec())));
                item.wins.push(win);
            }
        };
        Item::guarded(name, work).0
    }
}
