//! The prover: its answers, its budgets, and who has the last word.
//!
//! A claim is first decided by whatever method is quickest. If Z3 is to confirm it, it is then proved again from the
//! terms as they were given, with Z3 as the only method that can close a goal. Budgets count steps and not time, so an
//! answer never depends on load.

use super::decompose::Folding;
use super::portfolio::{Attempt, Pass, is_easy_for_z3};
use super::smt::{Checked, Dump, Query, Reply, Z3};
use super::{Claim, Meter, Method, Methods};
use rustc_hash::FxHashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The meter's rates. Starting Z3 takes this many units.
const Z3_START_WORK: u64 = 1_500;
const RLIMIT_PER_UNIT: u64 = 3;
/// Of one node on one batch of samples.
const BATCH_OPERATIONS_PER_UNIT: u64 = 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Answer {
    Proved(Methods),
    /// One or more inputs on which the claim fails.
    Refuted(Vec<Vec<u128>>),
    Unknown,
}

impl Answer {
    pub(super) fn proved_by(method: Method) -> Answer {
        Answer::Proved(Methods::default().with(method))
    }

    /// Adds a method to the record of a proof.
    pub(super) fn using(self, method: Method) -> Answer {
        match self {
            Answer::Proved(methods) => Answer::Proved(methods.with(method)),
            other => other,
        }
    }
}

/// The passes to make, cheapest first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    passes: &'static [Pass],
    /// The `rlimit` of each pass in which Z3 tries to confirm a proof.
    confirmations: &'static [u32],
}

impl Budget {
    /// For a guess that is only worth having if it comes at once.
    pub const GLANCE: Budget = Budget { passes: &[Pass::Own(4_000)], confirmations: &[100_000] };
    pub const QUICK: Budget =
        Budget { passes: &[Pass::Own(8_000), Pass::Own(150_000), Pass::Z3(150_000)], confirmations: &[700_000] };
    pub const NORMAL: Budget = Budget {
        passes: &[Pass::Own(8_000), Pass::Own(150_000), Pass::Z3(300_000), Pass::Own(2_500_000)],
        confirmations: &[700_000, 5_000_000],
    };
    pub const FULL: Budget = Budget {
        passes: &[Pass::Own(8_000), Pass::Own(150_000), Pass::Z3(300_000), Pass::Own(6_000_000), Pass::Z3(15_000_000)],
        confirmations: &[700_000, 5_000_000, 30_000_000],
    };
}

/// Who discharges the steps of a proof.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Engine {
    /// The quickest complete method.
    #[default]
    Any,
    /// Z3, and the other methods only where it gives up.
    Z3First,
    Z3Only,
}

/// Clones share what Z3 has answered.
#[derive(Clone, Default)]
pub(crate) struct Prover {
    pub engine: Engine,
    pub dump: Option<Arc<Dump>>,
    /// Whether the wall-clock backstop ended a query, so that a faster machine might answer otherwise.
    pub clock_struck: bool,
    /// Every attempt is charged to this. Once it is empty, whatever is not trivial is unknown.
    pub meter: Meter,
    /// How long one function or rule may take, from when it is [`started`](Prover::started).
    pub timeout: Option<Duration>,
    z3: Z3,
    /// The queries that this prover has been charged for and found unsatisfiable. Unlike Z3's replies, clones do not share
    /// them, so what a proof costs does not depend on other threads.
    paid_for: FxHashSet<blake3::Hash>,
}

impl Prover {
    pub fn new(engine: Engine, dump: Option<Arc<Dump>>) -> Prover {
        Prover { engine, dump, ..Prover::default() }
    }

    /// When the time of a task that starts now runs out.
    pub fn deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.timeout?)
    }

    /// A copy for one function or rule.
    pub fn started(&self) -> Prover {
        let mut prover = self.clone();
        prover.meter.deadline = self.deadline();
        prover
    }

    /// Starts a new budget of work, within the same time.
    pub fn allow(&mut self, work: u64) {
        let deadline = self.meter.deadline;
        self.meter = Meter::with_limit(work);
        self.meter.deadline = deadline;
    }

    pub fn decide(&mut self, claim: &Claim, budget: Budget) -> Answer {
        let had_run_out = self.meter.ran_out;
        // Making the claim took time too.
        self.meter.charge(1 + claim.dag.len() as u64 / 4);
        let answer = self.search_and_confirm(claim, budget);
        if answer != Answer::Unknown {
            // Whatever the meter cut short was not needed.
            self.meter.ran_out = had_run_out;
        }
        match (answer, &claim.exact) {
            (Answer::Refuted(candidates), Some(exact)) => exact.refuted_by(candidates),
            (answer, _) => answer,
        }
    }

    fn search_and_confirm(&mut self, claim: &Claim, budget: Budget) -> Answer {
        let found = self.search(claim, budget);
        let Answer::Proved(methods) = found else {
            if self.dump.is_some() && found != Answer::Unknown {
                // Whoever reads the queries expects the refuted claim among them.
                self.bit_blast(&claim.literal(), Pass::Z3(budget.confirmations[0]));
            }
            return found;
        };
        if self.engine == Engine::Any {
            return Answer::Proved(methods.unconfirmed());
        }
        match self.confirm(&claim.literal(), methods, budget) {
            Answer::Proved(methods) => Answer::Proved(methods.confirmed()),
            Answer::Unknown if self.engine == Engine::Z3First => Answer::Proved(methods.unconfirmed()),
            other => other,
        }
    }

    /// Decides a folded claim by any method.
    pub(super) fn search(&mut self, claim: &Claim, budget: Budget) -> Answer {
        for (position, &pass) in budget.passes.iter().enumerate() {
            let sample_batches = if position == 0 {
                // The first pass costs about as much as sampling, and finds better counterexamples.
                0
            } else if matches!(pass, Pass::Own(_)) {
                8
            } else {
                64
            };
            if let Some(inputs) = self.refute_by_samples(claim, sample_batches) {
                return Answer::Refuted(inputs);
            }
            let answer = self.solve(claim, Attempt::whole(pass));
            if answer != Answer::Unknown {
                return answer;
            }
        }
        Answer::Unknown
    }

    pub(super) fn refute_by_samples(&mut self, claim: &Claim, batches: usize) -> Option<Vec<Vec<u128>>> {
        /// Drawing a batch for one input takes as long as this many operations on it.
        const DRAW_EFFORT: usize = 30;
        let operations = batches * (claim.dag.len() + DRAW_EFFORT * claim.widths.len());
        if !self.meter.try_charge(operations as u64 / BATCH_OPERATIONS_PER_UNIT) {
            return None;
        }
        claim.refute_by_samples(batches)
    }

    /// Proves a literal claim with Z3 alone. `plan` is how it was proved before.
    fn confirm(&mut self, claim: &Claim, plan: Methods, budget: Budget) -> Answer {
        if claim.is_trivial() {
            return Answer::Proved(Methods::default());
        }
        let first_rlimit = budget.confirmations[0];
        if is_easy_for_z3(claim) {
            let answer = self.bit_blast(claim, Pass::Confirm { rlimit: first_rlimit, plan });
            if answer != Answer::Unknown {
                return answer;
            }
        }
        // The plan was found on folded terms, so it is followed on them, once Z3 has proved each fold.
        let Folding { folds, result } = claim.folding();
        let folded_by =
            if folds.is_empty() { Answer::Proved(Methods::default()) } else { self.confirm_all(&folds, first_rlimit) };
        let (claim, methods) = match folded_by {
            Answer::Proved(methods) => (&result, methods),
            _ => (claim, Methods::default()),
        };
        for &rlimit in budget.confirmations {
            match self.solve(claim, Attempt::whole(Pass::Confirm { rlimit, plan })) {
                Answer::Proved(more) => return Answer::Proved(methods.and(more)),
                Answer::Refuted(inputs) => return Answer::Refuted(inputs),
                Answer::Unknown => {}
            }
        }
        Answer::Unknown
    }

    pub(super) fn ask(&mut self, query: &Query, rlimit: u32) -> Reply {
        let digest = blake3::hash(query.text.as_bytes());
        if self.dump.is_none() && self.paid_for.contains(&digest) {
            return Reply::Unsat;
        }
        if !self.meter.try_charge(Z3_START_WORK + query.text.len() as u64 / 4) {
            return Reply::Unknown;
        }
        let slowness = query.slowness();
        let granted = self.meter.steps_within(rlimit.into(), RLIMIT_PER_UNIT) / slowness;
        // An `rlimit` of zero would mean none.
        let rlimit = granted.max(1) as u32;
        let Checked { reply, rlimit_used } = self.z3.ask(query, rlimit, self.meter.deadline);
        self.meter.charge(u64::from(rlimit_used) * slowness / RLIMIT_PER_UNIT);
        self.clock_struck |= matches!(reply, Reply::TimedOut);
        if matches!(reply, Reply::Unsat) {
            self.paid_for.insert(digest);
        }
        if let Some(dump) = &self.dump {
            dump.record(query, rlimit, &reply);
        }
        reply
    }

    pub(super) fn is_unsatisfiable(&mut self, query: &Query, rlimit: u32) -> bool {
        matches!(self.ask(query, rlimit), Reply::Unsat)
    }
}
