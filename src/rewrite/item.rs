//! What became of one function or snippet.

use super::hazards::Machine;
use crate::check::Rejection;
use crate::engine::solve::{Dialect, JointOutcome, Optimizer, Outcome, Region, StepText};
use crate::ir::{Id, Program};
use crate::lang::expression::Expression;
use crate::lang::infix;
use crate::llvm::Place;
use crate::prove::{Budget, Methods, Verdict};
use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// An expression or a snippet with more operations than this is skipped.
const MAX_OPERATIONS: usize = 5000;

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
    pub place: Option<Place>,
    /// If it is a region, the block that it is now in.
    pub(super) block: Option<String>,
    /// How many loops it is in.
    pub loop_depth: u32,
    pub region: Region,
    pub result: Program,
    pub before: u32,
    pub after: u32,
    /// Those of the proof of the final result.
    pub methods: Methods,
    pub steps: Vec<StepText>,
    /// If it is more than one term of scalar logic, its code. The programs then have a root for each result.
    pub excerpts: Option<Excerpts>,
}

/// Code before and after, as LLVM functions.
#[derive(Clone, Debug)]
pub(crate) struct Excerpts {
    pub before: String,
    pub after: String,
    pub removes_loop: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct NearMiss {
    pub message: String,
    pub place: Option<Place>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Item {
    pub name: String,
    pub status: Status,
    pub before: u32,
    pub after: u32,
    pub wins: Vec<Win>,
    pub near_misses: Vec<NearMiss>,
    /// Whether something cheaper was found but not proved.
    pub left_unproved: bool,
    /// How many results bitsat's own methods proved, and the prover that was asked for did not.
    pub unconfirmed: u32,
    /// The values whose wins are left out because they would make the time depend on data.
    pub held_back: BTreeSet<Option<String>>,
    /// Whether the budget of work ran out, so that more might find more.
    pub out_of_budget: bool,
    /// How much of that budget has been spent.
    pub work: u64,
    pub clock_struck: bool,
    pub dots: Vec<String>,
    /// If it is one term, what it now computes, and the conditions that it assumes.
    pub program: Option<(Program, Vec<Id>)>,
}

impl Win {
    pub fn removes_loop(&self) -> bool {
        self.excerpts.as_ref().is_some_and(|excerpts| excerpts.removes_loop)
    }

    /// The solution of an outcome, if it has one.
    pub(super) fn of(region: &Region, outcome: &Outcome, place: Option<Place>) -> Option<Win> {
        let solution = outcome.solution.as_ref()?;
        Some(Win {
            value: None,
            block: None,
            place,
            loop_depth: 0,
            region: region.clone(),
            result: solution.program(region),
            before: outcome.before,
            after: solution.cost,
            methods: solution.methods,
            steps: solution.steps.clone(),
            excerpts: None,
        })
    }
}

impl Item {
    /// Takes note of all that an outcome says besides its solution.
    pub(super) fn note(&mut self, region: &Region, outcome: &Outcome, place: &Option<Place>) {
        self.left_unproved |= outcome.left_unproved;
        self.work += outcome.work;
        self.out_of_budget |= outcome.out_of_budget;
        self.clock_struck |= outcome.clock_struck;
        self.dots.extend(outcome.dot.clone());
        for miss in &outcome.near_misses {
            let inputs = miss.inputs.iter().map(|(at, value)| format!("{} = {value}", region.program.inputs[*at].name));
            let mut message = format!(
                "this is {} except at {}, where it gives {} and not {}",
                miss.idiom,
                inputs.collect::<Vec<_>>().join(", "),
                miss.gives,
                miss.idiom_gives
            );
            if !miss.is_only {
                message += "; there may be other such inputs";
            }
            if self.near_misses.iter().all(|known| known.message != message) {
                self.near_misses.push(NearMiss { message, place: place.clone() });
            }
        }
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
            before: self.before,
            after: self.before,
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

impl Optimizer {
    /// What a region costs once it is solved.
    pub fn region_cost(&self, region: &Region, target: &crate::engine::cost::Target) -> u32 {
        self.solve(region, Dialect::latest(target)).cost()
    }

    /// The win of a program that stands alone, once the prover that was asked for has proved it.
    fn confirmed_win(&self, region: &Region, first: &Outcome, dialect: Dialect, item: &mut Item) -> Option<Win> {
        let mut win = Win::of(region, first, None)?;
        let mut prover = self.prover.clone();
        for is_first in [true, false] {
            let machine = Machine::of(dialect.target, "", "");
            if self.keeps_timing && machine.gains_hazard(&region.program, &win.result, &region.free) {
                item.held_back.insert(None);
                return None;
            }
            let verdict =
                prover.refines(&region.program.with_reads_marked(), &win.result.with_reads_marked(), Budget::Full);
            item.clock_struck |= prover.clock_struck;
            match verdict {
                Verdict::Proved(methods) => return Some(Win { methods, ..win }),
                Verdict::Refuted(_) => {
                    item.fail("the new code does not refine the old");
                    return None;
                }
                _ if is_first => item.note_unconfirmed(),
                _ => break,
            }
            win = Win::of(region, &self.solve_confirmed(region, dialect), None)?;
        }
        None
    }

    /// Optimizes a program that stands alone. `assumed` is the part of its requirements that the result may keep.
    pub fn program(&self, name: &str, program: &Program, assumed: &[Id], dialect: Dialect) -> Item {
        self.region(name, &Region::of(program.clone(), dialect.target), assumed, dialect)
    }

    /// Optimizes an expression. A result stands only if its text, read back, is proved too.
    pub fn expression(&self, name: &str, expression: &Expression, settings: infix::Settings, dialect: Dialect) -> Item {
        let snippet = &expression.snippet;
        let mut item = self.program(name, &snippet.program, &snippet.assumed, dialect);
        let Some(win) = item.wins.first() else { return item };
        let mut original = expression.clone();
        let settings = infix::Settings { language: Some(infix::Language::C), ..settings };
        let written = original.beside(&expression.write(&win.result, settings.width), settings);
        let is_proved = written.is_ok_and(|written| {
            // The result is proved already, so the text need only refine that, which is far easier.
            let olds = [&win.result, &original.snippet.program];
            let mut comparable = olds.into_iter().filter(|old| old.width() == written.width());
            comparable
                .any(|old| matches!(self.prover.clone().verify(old, &written), Verdict::Proved(_) | Verdict::Vacuous))
        });
        if !is_proved {
            item.fail("the result's text, read back, is not proved");
            item.program = Some((snippet.program.clone(), snippet.assumed.clone()));
        }
        item
    }

    /// As [`Optimizer::program`], where other code needs some of its values.
    pub fn region(&self, name: &str, region: &Region, assumed: &[Id], dialect: Dialect) -> Item {
        let dialect = Dialect { deadline: self.prover.deadline(), ..dialect };
        let program = &region.program;
        let work = |item: &mut Item| {
            (item.before, item.after) = (region.counted, region.counted);
            item.program = Some((program.clone(), assumed.to_vec()));
            let cone = program.dag.cone(&program.roots);
            if cone.into_iter().filter(|&id| program.dag[id].op.arity() > 0).count() > MAX_OPERATIONS {
                let reason =
                    format!("it has more than {MAX_OPERATIONS} operations; as LLVM IR it would be worked in windows");
                item.status = Status::Skipped(reason);
                return;
            }
            let outcome = self.solve(region, dialect);
            (item.before, item.after) = (outcome.before, outcome.before);
            item.note(region, &outcome, &None);
            if let Some(win) = self.confirmed_win(region, &outcome, dialect, item) {
                item.status = Status::Improved;
                item.after = win.after;
                item.program = Some((win.result.clone(), assumed.to_vec()));
                item.wins.push(win);
            }
        };
        Item::guarded(name, work).0
    }
}
