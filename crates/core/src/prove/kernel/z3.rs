//! Z3. Queries are SMT-LIB text, so what `--dump-smt` writes is exactly what was asked.

use crate::ir::Width;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use z3::ast::BV;
use z3::{Config, Model, Params, SatResult, Solver, StatisticsValue, Tactic};

/// The clock is only a backstop, for the parts of Z3 that do not count their work.
const BACKSTOP_MS: u32 = 20_000;
/// How many times larger Z3 may make a product by multiplying it out. Its own limit is 10.
const MAX_BLOWUP: u32 = 1_000_000;

/// How Z3 goes about a query.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Strategy {
    /// Its own choice for bit-vectors, which prepares the query with care.
    BitVectors,
    /// Straight to a SAT problem. On a small query this takes a third of the time.
    Sat,
    /// Multiplies out products of bit-vectors, and gives up unless that settles the query.
    Ring,
    /// Multiplies out products of integers, and then searches.
    Integers,
    /// The same, but first settles what interval arithmetic can. That is most of the steps to a polynomial.
    Intervals,
}

impl Strategy {
    /// Whether products are multiplied out first.
    fn multiplies_out(self) -> bool {
        matches!(self, Strategy::Ring | Strategy::Integers | Strategy::Intervals)
    }

    fn is_over_integers(self) -> bool {
        matches!(self, Strategy::Integers | Strategy::Intervals)
    }

    /// The tactics that follow simplification.
    fn tactics(self) -> &'static [&'static str] {
        match self {
            Strategy::BitVectors => &["qfbv"],
            Strategy::Sat => &["propagate-values", "bit-blast", "aig", "sat"],
            Strategy::Ring => &["skip"],
            Strategy::Integers => &["smt"],
            Strategy::Intervals => &["propagate-ineqs", "smt"],
        }
    }

    fn solver(self) -> Solver {
        let mut tactic = Tactic::new("simplify");
        if self.multiplies_out() {
            let mut params = Params::new();
            params.set_bool("som", true);
            params.set_u32("som_blowup", MAX_BLOWUP);
            tactic = tactic.with(&params);
        }
        for name in self.tactics() {
            tactic = tactic.and_then(&Tactic::new(name));
        }
        tactic.solver()
    }

    /// A script for a stock Z3 that does what [`Strategy::solver`] does.
    fn script(self, query: &str) -> String {
        let logic = if self.is_over_integers() { "QF_UFNIA" } else { "QF_BV" };
        let simplify = format!("(using-params simplify :som {} :som_blowup {MAX_BLOWUP})", self.multiplies_out());
        format!("(set-logic {logic})\n{query}(check-sat-using (then {simplify} {}))\n", self.tactics().join(" "))
    }
}

pub struct Query {
    pub(in crate::prove) text: String,
    strategy: Strategy,
    /// The number in its claim and the width of each of the constants `x0`, `x1` and so on.
    pub(super) variables: Vec<(usize, Width)>,
}

impl Query {
    pub fn new(text: String, strategy: Strategy) -> Query {
        Query { text, strategy, variables: Vec::new() }
    }

    /// For a query about one claim with so many inputs: those, from the values of the variables.
    pub(in crate::prove) fn inputs(&self, count: usize, values: &[u128]) -> Vec<u128> {
        let mut inputs = vec![0; count];
        for (&(input, _), &value) in self.variables.iter().zip(values) {
            inputs[input] = value;
        }
        inputs
    }

    /// How many times as long as usual a unit of `rlimit` takes. Over the integers, a step works on rows of long
    /// fractions, which grow with the query.
    pub(in crate::prove) fn slowness(&self) -> u64 {
        const BYTES_PER_MULTIPLE: usize = 60_000;
        if !self.strategy.is_over_integers() {
            return 1;
        }
        1 + (self.text.len() / BYTES_PER_MULTIPLE) as u64
    }
}

#[derive(Clone)]
pub(in crate::prove) enum Reply {
    Unsat,
    /// With the value of each of the query's variables.
    Sat(Vec<u128>),
    Unknown,
    TimedOut,
}

/// A reply, and the work that it took.
#[derive(Clone)]
pub(in crate::prove) struct Checked {
    pub reply: Reply,
    pub rlimit_used: u32,
}

/// The queries put to Z3, each as a file's text.
#[derive(Default)]
pub struct Dump(pub Mutex<Vec<String>>);

impl Dump {
    pub(in crate::prove) fn record(&self, query: &Query, rlimit: u32, reply: &Reply) {
        let header = match reply {
            Reply::Unsat => "(set-info :status unsat)\n".into(),
            Reply::Sat(_) => "(set-info :status sat)\n".into(),
            Reply::Unknown | Reply::TimedOut => format!("(set-info :status unknown)\n(set-option :rlimit {rlimit})\n"),
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(header + &query.strategy.script(&query.text));
    }
}

#[derive(PartialEq, Eq, Hash)]
struct Key {
    text: blake3::Hash,
    strategy: Strategy,
    rlimit: u32,
}

/// Z3, with a memory of its replies that all clones share. A reply depends only on its key, so it makes no difference
/// which thread asked first.
#[derive(Clone, Default)]
pub(in crate::prove) struct Z3 {
    replies: Arc<Mutex<FxHashMap<Key, Checked>>>,
}

impl Z3 {
    pub fn ask(&self, query: &Query, rlimit: u32, deadline: Option<Instant>) -> Checked {
        let replies = || self.replies.lock().unwrap_or_else(PoisonError::into_inner);
        let key = Key { text: blake3::hash(query.text.as_bytes()), strategy: query.strategy, rlimit };
        if let Some(reply) = replies().get(&key) {
            return reply.clone();
        }
        // A new context, so that no earlier query can change the answer.
        let left =
            deadline.map_or(u128::MAX, |deadline| deadline.saturating_duration_since(Instant::now()).as_millis());
        let milliseconds = left.clamp(1, BACKSTOP_MS.into()) as u32;
        let checked = z3::with_z3_config(&Config::new(), || check(query, rlimit, milliseconds));
        // Whoever asks next may have more time.
        if milliseconds == BACKSTOP_MS || !matches!(checked.reply, Reply::TimedOut) {
            replies().insert(key, checked.clone());
        }
        checked
    }
}

/// Z3 swallows errors, but text that it rejects only leaves assertions out, and that cannot make a query unsatisfiable.
fn check(query: &Query, rlimit: u32, milliseconds: u32) -> Checked {
    let solver = query.strategy.solver();
    let mut params = Params::new();
    params.set_u32("rlimit", rlimit);
    params.set_u32("timeout", milliseconds);
    params.set_bool("ctrl_c", false);
    solver.set_params(&params);
    solver.from_string(query.text.as_str());
    let started = Instant::now();
    let reply = match solver.check() {
        SatResult::Unsat => Reply::Unsat,
        SatResult::Sat => match solver.get_model() {
            Some(model) => Reply::Sat((0..query.variables.len()).map(|at| value(&model, query, at)).collect()),
            None => Reply::Unknown,
        },
        SatResult::Unknown if started.elapsed().as_millis() >= milliseconds.into() => Reply::TimedOut,
        SatResult::Unknown => Reply::Unknown,
    };
    let rlimit_used = match solver.get_statistics().value("rlimit count") {
        Some(StatisticsValue::UInt(count)) => count,
        _ => rlimit,
    };
    Checked { reply, rlimit_used }
}

/// The crate reads at most 64 bits of a model at a time.
fn value(model: &Model, query: &Query, variable: usize) -> u128 {
    let wide = BV::new_const(format!("x{variable}"), query.variables[variable].1.bits()).zero_ext(128);
    let half = |low: u32| model.eval(&wide.extract(low + 63, low), true).and_then(|half| half.as_u64()).unwrap_or(0);
    u128::from(half(64)) << 64 | u128::from(half(0))
}

/// A line of advice if the Z3 in use is older than bitsat is made for.
pub fn z3_advice() -> Option<String> {
    const OLDEST_GOOD_VERSION: [u32; 3] = [4, 13, 3];
    let version = z3::full_version().trim_start_matches("Z3 ");
    let numbers: Vec<u32> = version.split('.').filter_map(|part| part.parse().ok()).collect();
    if numbers[..] >= OLDEST_GOOD_VERSION[..] {
        return None;
    }
    Some(format!("Z3 {version} is slow and leaves more unproved; `scripts/install` builds bitsat with a newer one"))
}
