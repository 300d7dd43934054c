//! The prover asks its tactics how to prove a claim, and has the kernel replay what they propose.
//!
//! Budgets count steps and not time, so an answer never depends on load.

use super::kernel::{self, Ask, Dump, Plan, Proposal, Query, Reply, Theorem, Z3};
use super::{Claim, Meter, Method, Methods, tables};
use rustc_hash::FxHashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// The meter's rates. Starting Z3 takes this many units.
const Z3_START_WORK: u64 = 1_500;
const RLIMIT_PER_UNIT: u64 = 3;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<P = Theorem> {
    Proved(P),
    /// One or more inputs on which the claim fails.
    Refuted(Vec<Vec<u128>>),
    Unknown,
}

impl<P> Answer<P> {
    /// Runs a claim on each candidate. It is refuted by those on which it fails, and unknown if there are none.
    pub fn on_inputs(claim: &Claim, candidates: impl IntoIterator<Item = Vec<u128>>) -> Answer<P> {
        let found = claim.counterexamples(candidates);
        if found.is_empty() { Answer::Unknown } else { Answer::Refuted(found) }
    }

    pub fn map<Q>(self, change: impl FnOnce(P) -> Q) -> Answer<Q> {
        match self {
            Answer::Proved(proof) => Answer::Proved(change(proof)),
            Answer::Refuted(inputs) => Answer::Refuted(inputs),
            Answer::Unknown => Answer::Unknown,
        }
    }

    pub fn proof(self) -> Option<P> {
        if let Answer::Proved(proof) = self { Some(proof) } else { None }
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self, Answer::Unknown)
    }
}

/// Looks for a plan for the [expanded](Claim::expanded) claim, or for a counterexample. It may be as wrong as it likes.
pub type Tactics = fn(&Claim, Budget, &mut Prover) -> Answer<Proposal>;

/// How hard the tactics are to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Budget {
    /// For a guess that is only worth having if it comes at once.
    Glance,
    Quick,
    Normal,
    Full,
}

/// Who may have the last word on a proof.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// The quickest complete method.
    #[default]
    Any,
    /// Z3, and the other methods only where it gives up.
    Z3First,
    Z3Only,
}

/// Clones share what Z3 has answered.
#[derive(Clone)]
pub struct Prover {
    pub engine: Engine,
    pub dump: Option<Arc<Dump>>,
    /// Whether the wall-clock backstop ended a query, so that a faster machine might answer otherwise.
    pub clock_struck: bool,
    /// Every attempt is charged to this. Once it is empty, whatever is not trivial is unknown.
    pub meter: Meter,
    /// How long one function or rule may take, from when it is [`started`](Prover::started).
    pub timeout: Option<Duration>,
    tactics: Tactics,
    z3: Z3,
    /// The queries that this prover has been charged for and found unsatisfiable. Unlike Z3's replies, clones do not share
    /// them, so what a proof costs does not depend on other threads.
    paid_for: FxHashSet<blake3::Hash>,
}

/// The plainest tactic, which puts the whole claim to Z3.
fn ask_whole(claim: &Claim, _: Budget, prover: &mut Prover) -> Answer<Proposal> {
    let ask = Ask::sat(u32::MAX);
    let methods = Methods::default().with(Method::BitBlasting);
    prover.bit_blast(&claim.expanded(), ask).map(|()| Proposal { plan: Plan::Ask(ask), methods })
}

impl Prover {
    pub fn new(engine: Engine, tactics: Tactics) -> Prover {
        Prover {
            engine,
            dump: None,
            clock_struck: false,
            meter: Meter::default(),
            timeout: None,
            tactics,
            z3: Z3::default(),
            paid_for: FxHashSet::default(),
        }
    }

    /// A prover that has Z3 and no tactics.
    pub fn plain() -> Prover {
        Prover::new(Engine::Z3Only, ask_whole)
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
        let (had_run_out, engine) = (self.meter.ran_out, self.engine);
        let general = tables::generalize(claim);
        let asked = general.as_ref().unwrap_or(claim);
        let answer = match (self.tactics)(asked, budget, self) {
            Answer::Proved(proposal) => {
                let theorem = kernel::replay(asked, &proposal, &mut |query, rlimit| self.recall(query, rlimit));
                debug_assert!(theorem.is_some(), "the kernel rejects {proposal:?} for {asked:?}");
                let is_enough = |theorem: &Theorem| engine != Engine::Z3Only || theorem.methods().confirmed_by_z3();
                theorem.filter(is_enough).map_or(Answer::Unknown, Answer::Proved)
            }
            Answer::Refuted(candidates) => Answer::on_inputs(claim, candidates),
            Answer::Unknown => Answer::Unknown,
        };
        if !answer.is_unknown() {
            // Whatever the meter cut short was not needed.
            self.meter.ran_out = had_run_out;
        }
        answer
    }

    /// Whether a query is unsatisfiable. The tactics have asked it before, as a rule, and then that is free.
    fn recall(&mut self, query: &Query, rlimit: u32) -> bool {
        self.paid_for.contains(&blake3::hash(query.text.as_bytes())) || self.is_unsatisfiable(query, rlimit)
    }

    fn ask(&mut self, query: &Query, rlimit: u32) -> Reply {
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
        let checked = self.z3.ask(query, rlimit, self.meter.deadline);
        self.meter.charge(u64::from(checked.rlimit_used) * slowness / RLIMIT_PER_UNIT);
        self.clock_struck |= matches!(checked.reply, Reply::TimedOut);
        if matches!(checked.reply, Reply::Unsat) {
            self.paid_for.insert(digest);
        }
        if let Some(dump) = &self.dump {
            dump.record(query, rlimit, &checked.reply);
        }
        checked.reply
    }

    /// For a tactic, which must know that a query will succeed before it plans on it.
    pub fn is_unsatisfiable(&mut self, query: &Query, rlimit: u32) -> bool {
        matches!(self.ask(query, rlimit), Reply::Unsat)
    }

    /// The same for one claim in the basic operators, which Z3 may also refute.
    pub fn bit_blast(&mut self, claim: &Claim, ask: Ask) -> Answer<()> {
        let query = ask.query([claim]);
        match self.ask(&query, ask.rlimit) {
            Reply::Unsat => Answer::Proved(()),
            Reply::Sat(values) => Answer::on_inputs(claim, [query.inputs(claim.widths.len(), &values)]),
            Reply::Unknown | Reply::TimedOut => Answer::Unknown,
        }
    }
}
