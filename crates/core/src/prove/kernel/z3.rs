//! Z3. Queries are SMT-LIB text, so what `--dump-smt` writes is exactly what was asked.

use super::strategy::Strategy;
use crate::ir::Width;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;
use z3::ast::BV;
use z3::{Config, Model, Params, SatResult, Solver, StatisticsValue};

/// The clock is only a backstop, for the parts of Z3 that do not count their work.
const BACKSTOP_MS: u32 = 20_000;
/// What a query gets in a kept context. Of the confirmations of InstCombine's tests, 97% need less.
const KEPT_RLIMIT: u32 = 60_000;
/// The work on one query is taken to vary by less than this factor from one context to another.
const VARIATION: u32 = 8;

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

    /// Whether it is likely to be unsatisfiable at once. These strategies are for claims that another method has proved.
    fn is_small(&self) -> bool {
        const MAX_BYTES: usize = 3_000;
        matches!(self.strategy, Strategy::Sat | Strategy::Ring) && self.text.len() <= MAX_BYTES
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
        let left =
            deadline.map_or(u128::MAX, |deadline| deadline.saturating_duration_since(Instant::now()).as_millis());
        let milliseconds = left.clamp(1, BACKSTOP_MS.into()) as u32;
        let checked = check(query, rlimit, milliseconds);
        // Whoever asks next may have more time.
        if milliseconds == BACKSTOP_MS || !matches!(checked.reply, Reply::TimedOut) {
            replies().insert(key, checked.clone());
        }
        checked
    }
}

/// A new context costs more than most queries do, so a small one is first asked in the context that this thread keeps. But
/// there, earlier queries steer Z3's search. So only a quick `unsat` is taken from it, which a new context gives too. Models,
/// give-ups and the work that is reported all come from new contexts, and so repeat.
fn check(query: &Query, rlimit: u32, milliseconds: u32) -> Checked {
    let in_new_context = || z3::with_z3_config(&Config::new(), || check_here(query, rlimit, milliseconds));
    if !query.is_small() || rlimit < KEPT_RLIMIT * VARIATION {
        return in_new_context();
    }
    let mut checked = check_here(query, KEPT_RLIMIT, milliseconds);
    if !matches!(checked.reply, Reply::Unsat) {
        checked = in_new_context();
    }
    // Whichever context gave it, a quick `unsat` is free. Otherwise budgets would depend on what this thread was asked before.
    if matches!(checked.reply, Reply::Unsat) && checked.rlimit_used < KEPT_RLIMIT * VARIATION {
        checked.rlimit_used = 0;
    }
    checked
}

/// Z3 swallows errors, but text that it rejects only leaves assertions out, and that cannot make a query unsatisfiable.
fn check_here(query: &Query, rlimit: u32, milliseconds: u32) -> Checked {
    let solver = query.strategy.solver();
    let used_before = rlimit_count(&solver).unwrap_or(0);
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
    Checked { reply, rlimit_used: rlimit_count(&solver).map_or(rlimit, |count| (count - used_before) as u32) }
}

/// The work of all the queries in the solver's context.
fn rlimit_count(solver: &Solver) -> Option<u64> {
    solver.get_statistics().value("rlimit count").map(|count| match count {
        StatisticsValue::UInt(count) => count.into(),
        StatisticsValue::Double(count) => count as u64,
    })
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
