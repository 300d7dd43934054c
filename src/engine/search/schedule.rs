//! The order in which the search's methods are tried, and what each may spend.

use super::pool::{NoSamples, Pool};
use super::recognize::{self, Recognizer};
use super::site::{Site, Survey};
use super::synthesis::{self, Layer, Limits, Problem};
use super::verifier::{Replacement, Reply, Verifier};
use super::{Guess, NearMiss, Workspace, forms, parts};
use crate::engine::effort::Effort;
use crate::ir::{Id, IdSet, Lane, Op, Width, with_lane};
use rustc_hash::FxHashSet;

/// How many times a search may solve the parts of a site in vain.
const MAX_FAILED_COMPOSITIONS: u32 = 3;

/// One pass of synthesis over the sites.
struct Stage {
    /// The least effort that runs it.
    effort: Effort,
    /// The least saving that it can be of use for.
    saving: u32,
    sites: Sites,
    /// A site that depends on more inputs than this is passed over. Enumeration all but never improves one.
    inputs: usize,
    limits: Limits,
}

enum Sites {
    Root,
    Inner,
    All,
}

impl Sites {
    fn has(&self, site: &Site, survey: &Survey) -> bool {
        match self {
            Sites::Root => site.id == survey.root,
            Sites::Inner => site.id != survey.root,
            Sites::All => true,
        }
    }
}

enum Method {
    Idioms,
    NormalForms,
    Fields,
    Parts,
    Synthesis(Stage),
}

/// Each method is tried on every site before the next, which is dearer, is tried on any.
///
/// Nearly every attempt fails, and spends all its fuel, while most successes come in the first tenth of it. The limits of the
/// normal effort are the least that lose under 0.1% of cost on InstCombine's tests and on nine C libraries.
static METHODS: &[Method] = &[
    Method::Idioms,
    Method::NormalForms,
    Method::Fields,
    Method::Synthesis(Stage {
        effort: Effort::Quick,
        saving: 1,
        sites: Sites::All,
        inputs: usize::MAX,
        limits: Limits::new(&[], &[64, 64, 128], 20_000),
    }),
    Method::Synthesis(Stage {
        effort: Effort::Normal,
        saving: 3,
        sites: Sites::Root,
        inputs: 3,
        limits: Limits::new(&[Layer::any(3_000)], &[100, 3_000], 45_000),
    }),
    Method::Synthesis(Stage {
        effort: Effort::Normal,
        saving: 3,
        sites: Sites::Inner,
        inputs: 3,
        limits: Limits::new(&[Layer::any(600)], &[50, 600], 10_000),
    }),
    Method::Synthesis(Stage {
        effort: Effort::Normal,
        saving: 4,
        sites: Sites::Root,
        inputs: 2,
        limits: Limits::new(&[Layer::any(1_500), Layer::common(2_500)], &[40, 500, 3_000], 50_000),
    }),
    Method::Synthesis(Stage {
        effort: Effort::Normal,
        saving: 24,
        sites: Sites::Root,
        inputs: 2,
        limits: Limits {
            is_for_loops: true,
            ..Limits::new(&[Layer::any(600), Layer::common(1_500)], &[60, 150, 300, 2_000], 250_000)
        },
    }),
    Method::Parts,
    Method::Synthesis(Stage {
        effort: Effort::Deep,
        saving: 4,
        sites: Sites::All,
        inputs: usize::MAX,
        limits: Limits::new(&[Layer::any(8_000), Layer::any(60_000)], &[1_000, 20_000, 80_000], 8_000_000),
    }),
    Method::Synthesis(Stage {
        effort: Effort::Deep,
        saving: 5,
        sites: Sites::All,
        inputs: usize::MAX,
        limits: Limits::new(
            &[Layer::common(2_000), Layer::common(20_000), Layer::common(60_000)],
            &[100, 1_000, 10_000, 80_000],
            12_000_000,
        ),
    }),
];

/// The rate at which synthesis is charged to the meter.
const FUEL_PER_UNIT: u64 = 20;

/// What the meter is charged for an attempt that looks at the samples of so many nodes.
fn work_to_sample(nodes: usize) -> u64 {
    50 + 5 * nodes as u64
}

pub(crate) trait Searcher {
    /// A term that is cheaper than `best` and proved equal to it. The equality is added to the graph.
    fn improve(&mut self, work: &mut Workspace, best: Id) -> Option<Id>;
    /// As [`Searcher::improve`], but only by replacing the whole term. That goes by its values, whatever its size.
    fn replace_whole(&mut self, work: &mut Workspace, best: Id) -> Option<Id>;
    /// Takes the best few of the guesses that were not cheaper at once, as pairs of terms that are likely to be equal.
    fn guesses_aside(&mut self) -> Vec<[Id; 2]>;
    /// Whether a term that was found by other means is cheaper than `best` and proved equal to it. That is added to the graph.
    fn accepts(&mut self, work: &mut Workspace, best: Id, term: Id) -> bool;
    fn near_misses(&mut self, work: &mut Workspace) -> Vec<NearMiss>;
}

pub(crate) enum Start {
    Ready(Box<dyn Searcher>),
    /// The source never has a value.
    EmptyCareSet,
    NoSamples,
}

/// A method at a site. It is worth making again only once the site's saving or demand has changed.
#[derive(PartialEq, Eq, Hash)]
struct Attempt {
    /// Its place in [`METHODS`].
    method: usize,
    site: Id,
    saving: u32,
    demand: u128,
}

struct Search<L> {
    verifier: Verifier<L>,
    recognizer: Recognizer,
    effort: Effort,
    /// What the stages that enumerate may still spend on this region.
    fuel: i64,
    /// How many more attempts may solve parts in vain.
    compositions_left: u32,
    failed: FxHashSet<Attempt>,
}

/// The widest value that the search is to compute.
fn search_width(work: &Workspace) -> Width {
    let dag = &work.dag;
    let cone = dag.cone(&[&work.care[..], &[work.source]].concat());
    let widest = cone.iter().map(|&id| dag[id].width).max().unwrap_or(Width::BOOL);
    // Several products of variables may be the parts of one that is twice as wide.
    let products = cone.iter().filter(|&&id| dag[id].op == Op::Mul && dag[dag[id].operands[1]].op != Op::Const);
    if products.count() >= 3 { Width::new(2 * widest.bits()).unwrap_or(widest) } else { widest }
}

pub(crate) fn start(work: &mut Workspace, effort: Effort) -> Start {
    with_lane!(search_width(work), L => start_with::<L>(work, effort))
}

fn start_with<L: Lane + 'static>(work: &mut Workspace, effort: Effort) -> Start {
    work.prover.meter.charge(work_to_sample(work.dag.len()));
    let pool = match Pool::<L>::new(work) {
        Ok(pool) => pool,
        Err(NoSamples::EmptyCareSet) => return Start::EmptyCareSet,
        Err(NoSamples::NoneFound) => return Start::NoSamples,
    };
    let allowance = effort.allowance();
    Start::Ready(Box::new(Search {
        verifier: Verifier::new(pool, allowance.guess_proof, allowance.undecided_guesses),
        recognizer: Recognizer::default(),
        effort,
        fuel: allowance.fuel,
        compositions_left: MAX_FAILED_COMPOSITIONS,
        failed: FxHashSet::default(),
    }))
}

impl<L: Lane> Search<L> {
    fn try_methods(&mut self, work: &mut Workspace, best: Id, max_sites: usize) -> Option<Id> {
        if !Pool::<L>::can_evaluate(&work.dag, best) {
            return None;
        }
        let survey = Survey::of(work, best, max_sites);
        work.prover.meter.charge(survey.sites.iter().map(|site| site.cone.len() as u64).sum());
        for (place, method) in METHODS.iter().enumerate() {
            for site in &survey.sites {
                if self.verifier.has_given_up() || !work.prover.meter.has_any_left() {
                    return None;
                }
                let attempt = Attempt { method: place, site: site.id, saving: site.saving, demand: site.demand };
                if self.failed.contains(&attempt) {
                    continue;
                }
                if let Some(root) = self.attempt(work, &survey, site, method) {
                    return Some(root);
                }
                self.failed.insert(attempt);
            }
        }
        None
    }

    fn attempt(&mut self, work: &mut Workspace, survey: &Survey, site: &Site, method: &Method) -> Option<Id> {
        match method {
            Method::Idioms => {
                work.prover.meter.charge(work_to_sample(site.cone.len()));
                self.recognizer.improve(work, &mut self.verifier, survey.root, site)
            }
            Method::NormalForms => {
                work.prover.meter.charge(work_to_sample(site.cone.len()));
                let guesses = forms::guesses::<L>(work, site);
                self.offer_cheapest(work, survey, site, guesses)
            }
            // A part may have fields, but neither a part nor a field is taken apart again.
            Method::Fields if work.depth > 1 => None,
            Method::Fields | Method::Parts if self.compositions_left == 0 => None,
            Method::Parts if work.depth > 0 => None,
            Method::Fields => self.compose(work, survey, site, forms::fieldwise::<L>),
            Method::Parts => self.compose(work, survey, site, parts::guesses),
            Method::Synthesis(stage) if stage.effort > self.effort || site.saving < stage.saving => None,
            Method::Synthesis(stage) if !stage.sites.has(site, survey) => None,
            Method::Synthesis(stage) if site.input_count(work) > stage.inputs => None,
            Method::Synthesis(stage) => self.synthesize(work, survey, site, &stage.limits),
        }
    }

    /// Tries a method that may call on the whole optimizer. Where that was in vain it mostly is at the sites below too.
    fn compose(
        &mut self,
        work: &mut Workspace,
        survey: &Survey,
        site: &Site,
        method: fn(&mut Workspace, &Site) -> Vec<Guess>,
    ) -> Option<Id> {
        let spent = work.prover.meter.spent();
        let guesses = method(work, site);
        let has_solved_parts = work.prover.meter.spent() > spent;
        let root = self.offer_cheapest(work, survey, site, guesses);
        if has_solved_parts && root.is_none() {
            self.compositions_left -= 1;
        }
        root
    }

    /// Offers some guesses, first the one that makes the whole term cheapest.
    fn offer_cheapest(
        &mut self,
        work: &mut Workspace,
        survey: &Survey,
        site: &Site,
        mut guesses: Vec<Guess>,
    ) -> Option<Id> {
        const MAX_OFFERS: usize = 10;
        guesses.sort_by_cached_key(|guess| {
            let root = work.replaced(survey.root, site.id, guess.term);
            work.price(root)
        });
        let mut offered = IdSet::default();
        for guess in guesses.into_iter().filter(|guess| offered.insert(guess.term)).take(MAX_OFFERS) {
            match self.verifier.offer(work, survey.root, Replacement { old: site.id, new: guess.term }, guess.method) {
                Reply::Taken(root) => return Some(root),
                Reply::Refuted | Reply::Dropped => {}
            }
        }
        None
    }

    /// Guesses from samples, learns from the counterexample, and guesses again.
    fn synthesize(&mut self, work: &mut Workspace, survey: &Survey, site: &Site, limits: &Limits) -> Option<Id> {
        const MAX_ROUNDS: usize = 12;
        let enumerates = limits.enumerates();
        if enumerates && self.fuel <= 0 {
            return None;
        }
        let method = if enumerates { "synthesis" } else { "closed-form" };
        let mut seeds = if enumerates { recognize::seeds(work, site, L::BITS) } else { Vec::new() };
        seeds.extend(site.masked_operands(work, &mut self.verifier.pool));
        seeds.extend(site.tests_of_counts(work));
        if limits.is_for_loops {
            seeds.extend(site.full_shifts(work, L::BITS));
        }
        let term_size = work.cone(survey.root).len();
        let mut problem =
            Problem { survey, site, seeds: &seeds, cost_bound: site.saving, is_bare: limits.is_for_loops };
        for _ in 0..MAX_ROUNDS {
            let outcome = synthesis::synthesize(work, &mut self.verifier.pool, &problem, limits);
            work.prover.meter.charge(work_to_sample(term_size) + outcome.fuel_spent.unsigned_abs() / FUEL_PER_UNIT);
            if enumerates {
                self.fuel -= outcome.fuel_spent;
            }
            let found = outcome.found?;
            match self.verifier.offer(work, survey.root, Replacement { old: site.id, new: found.term }, method) {
                Reply::Taken(root) => return Some(root),
                Reply::Refuted => {}
                Reply::Dropped => problem.cost_bound = found.cost,
            }
            if (enumerates && self.fuel <= 0) || !work.prover.meter.has_any_left() {
                break;
            }
        }
        None
    }
}

impl<L: Lane> Searcher for Search<L> {
    fn improve(&mut self, work: &mut Workspace, best: Id) -> Option<Id> {
        self.try_methods(work, best, usize::MAX)
    }

    fn replace_whole(&mut self, work: &mut Workspace, best: Id) -> Option<Id> {
        self.try_methods(work, best, 1)
    }

    fn guesses_aside(&mut self) -> Vec<[Id; 2]> {
        const MAX_GUESSES: usize = 6;
        self.verifier.aside.sort_by_key(|&(cost, _)| cost);
        self.verifier.aside.drain(..).take(MAX_GUESSES).map(|(_, site)| [site.old, site.new]).collect()
    }

    fn accepts(&mut self, work: &mut Workspace, best: Id, term: Id) -> bool {
        self.verifier.offer(work, best, Replacement { old: best, new: term }, "guesses and rules").taken().is_some()
    }

    fn near_misses(&mut self, work: &mut Workspace) -> Vec<NearMiss> {
        let by_edit = self.recognizer.by_one_edit(work, &mut self.verifier.pool);
        by_edit.or(self.recognizer.near_miss.take()).into_iter().collect()
    }
}
