//! What an optimizer owns: its rules, target, threads and cache. Its jobs are in the files beside this one.

use super::{Error, Options, Prover};
use crate::engine::cost::{Machine, Target};
use crate::engine::effort::Component;
use crate::engine::rules::{Rule, RuleSet};
use crate::engine::solve::{Cache, Repertoire, Solver, Wishes};
use crate::engine::tactics;
use crate::ir::Width;
use crate::lang::{infix, suggestion};
use crate::llvm::Module;
use crate::prove::{self, Dump, Engine};
use crate::rewrite::targets::Targets;
use rayon::prelude::*;
use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Decision diagrams recurse once for each input bit.
const STACK_BYTES: usize = 256 << 20;

/// What happens while an optimizer works.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// So many more functions, rules or files are to be worked on.
    Planned(usize),
    /// So many of those are done.
    Finished(usize),
    /// Something was assumed, or is worth knowing.
    Note(&'a str),
    /// Something is not as it was asked for, and the work goes on.
    Warning(&'a str),
}

/// What one rule has done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuleCount {
    /// The rule's.
    pub name: String,
    /// How often it joined two e-classes.
    pub fired: u64,
    /// How many e-nodes it added.
    pub nodes: u64,
}

/// Optimizes, verifies and analyzes terms and texts, and discovers rules. It can be shared among threads, and it solves
/// equal terms once, so keep one for a whole run.
pub struct Optimizer {
    pub(super) options: Options,
    pub(super) width: Width,
    pub(super) targets: Targets,
    pub(super) wishes: Wishes,
    /// Besides the built-in ones. Each is proved.
    rules: Vec<Rule>,
    cache: Option<Arc<Cache>>,
    queries: Option<Arc<Dump>>,
    threads: rayon::ThreadPool,
    listener: Box<dyn Fn(Event) + Send + Sync>,
    confirming: OnceLock<Solver>,
    searching: OnceLock<Solver>,
}

fn built_in_target(options: &Options) -> Result<Targets, Error> {
    match (options.target.as_str(), Target::built_in(&options.target, options.objective)) {
        (_, Some(target)) => Ok(Targets::One(Cow::Borrowed(target))),
        ("auto", _) if options.minimal => built_in_target(&Options { target: "generic".into(), ..options.clone() }),
        ("auto", _) => Ok(Targets::Auto(options.objective)),
        (name, _) => {
            let (hint, names) = (suggestion(name, Target::names()), Target::names().collect::<Vec<_>>().join(", "));
            Err(Error::setting(format!("unknown target `{name}`{hint}\n  the targets are {names}, auto, or a file")))
        }
    }
}

impl Optimizer {
    /// One with the built-in rules.
    pub fn new(options: &Options) -> Result<Optimizer, Error> {
        let open = |folder: &std::path::PathBuf| {
            let refusal = |error| Error::setting(format!("cannot use {} as a cache: {error}", folder.display()));
            Cache::open(folder).map(Arc::new).map_err(refusal)
        };
        let threads = rayon::ThreadPoolBuilder::new().num_threads(options.threads.unwrap_or(0)).stack_size(STACK_BYTES);
        Ok(Optimizer {
            width: Width::new(options.width).ok_or_else(|| Error::setting("a width is from 1 to 128"))?,
            targets: built_in_target(options)?,
            wishes: Wishes {
                repertoire: Repertoire::new(&options.operators, options.branch_free).map_err(Error::setting)?,
                is_minimal: options.minimal,
                results: options.results,
            },
            rules: Vec::new(),
            cache: options.cache.as_ref().map(open).transpose()?,
            queries: options.keep_queries.then(Arc::default),
            threads: threads.build().map_err(|error| Error::setting(format!("cannot start threads: {error}")))?,
            listener: Box::new(|_| ()),
            confirming: OnceLock::new(),
            searching: OnceLock::new(),
            options: options.clone(),
        })
    }

    /// Takes its prices from the text of a target file. Errors call the file `name`.
    pub fn set_target(&mut self, name: &str, text: &str) -> Result<(), Error> {
        self.targets =
            Targets::One(Cow::Owned(Target::read(text, self.options.objective).map_err(Error::within(name, text))?));
        Ok(())
    }

    /// Has `listener` told of each event from now on, on whichever thread it happens.
    pub fn on_event(&mut self, listener: impl Fn(Event) + Send + Sync + 'static) {
        self.listener = Box::new(listener);
    }

    /// Runs `work` on the optimizer's threads, which any rayon iterator in it then shares.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.threads.install(work)
    }

    /// The queries that Z3 was asked, as SMT-LIB, if [`Options::keep_queries`] is set.
    pub fn queries(&self) -> Vec<String> {
        let queries = self.queries.iter().map(|dump| dump.0.lock().unwrap_or_else(PoisonError::into_inner));
        queries.flat_map(|queries| queries.iter().cloned().collect::<Vec<_>>()).collect()
    }

    /// For each rule, the busiest first, if [`Options::count_rules`] is set.
    pub fn rule_counts(&self) -> Vec<RuleCount> {
        let Solver { rules, rule_uses: Some(uses), .. } = self.solver() else { return Vec::new() };
        let uses = uses.lock().unwrap_or_else(PoisonError::into_inner);
        let count = |number: usize| {
            let used = uses.get(number).copied().unwrap_or_default();
            RuleCount { name: rules.get(number).name.clone(), fired: used.fired, nodes: used.nodes }
        };
        let mut counts: Vec<RuleCount> = (0..rules.len()).map(count).collect();
        counts.sort_by_key(|count| Reverse(count.fired));
        counts
    }

    /// The first failure to write to the cache. The work goes on without it.
    pub fn cache_failure(&self) -> Option<&std::io::Error> {
        self.cache.as_ref()?.failure.get()
    }

    pub(super) fn tell(&self, event: Event) {
        (self.listener)(event);
    }

    /// Does `work` on each of `all`, in parallel and with progress.
    pub(super) fn each<T: Sync, U: Send>(&self, all: &[T], work: impl Fn(&T) -> U + Sync + Send) -> Vec<U> {
        self.tell(Event::Planned(all.len()));
        self.install(|| all.par_iter().with_max_len(1).map(work).inspect(|_| self.tell(Event::Finished(1))).collect())
    }

    pub(super) fn target(&self, module: Option<&Module>) -> &Target {
        self.targets.of(module)
    }

    pub(super) fn machine(&self) -> Option<&Arc<Machine>> {
        self.target(None).machine.as_ref()
    }

    pub(super) fn reading(&self) -> infix::Settings {
        infix::Settings { width: self.width, language: self.options.language, never_true: tactics::never_true }
    }

    pub(super) fn prover_or(&self, default: Prover) -> prove::Prover {
        let mut prover = tactics::prover(match self.options.prover.unwrap_or(default) {
            Prover::Z3 => Engine::Z3Only,
            // Only what Z3 is asked can be kept.
            Prover::Any if self.queries.is_some() => Engine::Z3First,
            Prover::Any => Engine::Any,
        });
        prover.dump.clone_from(&self.queries);
        prover.timeout = self.options.timeout;
        prover
    }

    pub(super) fn use_rules(&mut self, proved: impl IntoIterator<Item = Rule>) {
        self.rules.extend(proved);
        (self.confirming, self.searching) = Default::default();
    }

    fn new_solver(&self) -> Solver {
        let mut solver = Solver::new(RuleSet::new(self.rules.clone()), self.options.effort);
        solver.without = self.options.without;
        match solver.without {
            Some(Component::Rules) => solver.rules.retain(|_| false),
            Some(Component::Guards) => solver.rules.retain(|rule| !rule.needs_facts()),
            _ => {}
        }
        solver.cache.clone_from(&self.cache);
        solver.prover.timeout = self.options.timeout;
        solver
    }

    /// For results that are handed out.
    pub(super) fn solver(&self) -> &Solver {
        self.confirming.get_or_init(|| {
            let (mut solver, options) = (self.new_solver(), &self.options);
            solver.prover = self.prover_or(Prover::Z3);
            (solver.explain, solver.dot) = (options.explain, options.draw);
            solver.keeps_timing = !options.allow_timing_changes;
            solver.wishes = self.wishes;
            solver.rule_uses = options.count_rules.then(Mutex::default);
            solver
        })
    }

    /// For results that only lead to a patch or a rule, which has a proof of its own.
    pub(super) fn searcher(&self) -> &Solver {
        self.searching.get_or_init(|| self.new_solver())
    }
}
