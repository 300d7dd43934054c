//! The order in which the search's methods are tried, and what each may spend.

use super::bank::Bank;
use super::offer::{Judge, Reply};
use super::pool::{Barren, Pool};
use super::recognize::{self, NearMiss};
use super::site::{Site, Survey};
use super::solver::Solver;
use super::{Workspace, bits, linear};
use crate::ir::{Id, Lane, Op, Width, with_lane};
use crate::prove::Budget;
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// Idioms, normal forms and closed forms of the region's own values. Nothing is enumerated.
    Forms,
    Normal,
    Deep,
}

/// One pass over the sites.
struct Stage {
    /// The least depth that runs it.
    depth: Depth,
    /// The least saving that it can be of use for.
    saving: u32,
    /// For each layer of the bank, the candidates to try and whether only common operators are used.
    layers: &'static [(u64, bool)],
    /// See [`Solver::breadth`]. Its length bounds the peels.
    breadth: &'static [usize],
    /// What one attempt at one site may spend.
    fuel: i64,
}

const STAGES: [Stage; 5] = [
    Stage { depth: Depth::Forms, saving: 1, layers: &[], breadth: &[64, 64, 128], fuel: 20_000 },
    Stage { depth: Depth::Normal, saving: 3, layers: &[(3_000, false)], breadth: &[400, 4_000], fuel: 150_000 },
    Stage {
        depth: Depth::Normal,
        saving: 4,
        layers: &[(2_000, false), (5_000, true)],
        breadth: &[100, 1_500, 8_000],
        fuel: 400_000,
    },
    Stage {
        depth: Depth::Deep,
        saving: 4,
        layers: &[(8_000, false), (60_000, false)],
        breadth: &[1_000, 20_000, 80_000],
        fuel: 8_000_000,
    },
    Stage {
        depth: Depth::Deep,
        saving: 5,
        layers: &[(2_000, true), (20_000, true), (60_000, true)],
        breadth: &[100, 1_000, 10_000, 80_000],
        fuel: 12_000_000,
    },
];

/// How often a site is tried again with the counterexamples to its last guess.
const MAX_ROUNDS: usize = 12;

pub(crate) trait Searcher {
    /// A term that is cheaper than `best` and proved equal to it. The equality is added to the graph.
    fn improve(&mut self, work: &mut Workspace, best: Id) -> Option<Id>;
    fn near_misses(&mut self) -> Vec<NearMiss>;
}

pub(crate) enum Start {
    Ready(Box<dyn Searcher>),
    /// The source never has a value.
    EmptyCareSet,
    NoSamples,
}

struct Search<L> {
    judge: Judge<L>,
    depth: Depth,
    /// What the stages that enumerate may still spend on this region.
    fuel: i64,
    /// The method, site, saving and demand of each attempt that found nothing.
    exhausted: FxHashSet<(usize, Id, u32, u128)>,
    near_misses: Vec<NearMiss>,
}

pub(crate) fn start(work: &mut Workspace, depth: Depth) -> Start {
    let cone = work.dag.cone(&[&work.care[..], &[work.source]].concat());
    let widest = cone.iter().map(|&id| work.dag[id].width).max().unwrap_or(Width::BOOL);
    // Several products of variables may be the parts of one that is twice as wide.
    let is_product = |id: &&Id| work.dag[**id].op == Op::Mul && work.dag[work.dag[**id].operands[1]].op != Op::Const;
    let doubled = Width::new(2 * widest.bits()).filter(|_| cone.iter().filter(is_product).count() >= 3);
    let (budget, patience, fuel) = match depth {
        Depth::Forms => (Budget::QUICK, 1, 0),
        Depth::Normal => (Budget::NORMAL, 2, 1_500_000),
        Depth::Deep => (Budget::FULL, 4, 80_000_000),
    };
    with_lane!(doubled.unwrap_or(widest), L => match Pool::<L>::new(work) {
        Ok(pool) => {
            let judge = Judge { pool, budget, patience, tried: FxHashSet::default(), recognized: FxHashSet::default() };
            Start::Ready(Box::new(Search { judge, depth, fuel, exhausted: FxHashSet::default(), near_misses: Vec::new() }))
        }
        Err(Barren::EmptyCareSet) => Start::EmptyCareSet,
        Err(Barren::NoneFound) => Start::NoSamples,
    })
}

impl<L: Lane> Search<L> {
    /// Guesses from samples, learns from the counterexample, and guesses again.
    fn synthesize(&mut self, work: &mut Workspace, survey: &Survey, site: &Site, stage: &Stage) -> Option<Id> {
        let enumerates = !stage.layers.is_empty();
        let mut seeds = if enumerates { recognize::seeds(work, site, L::BITS) } else { Vec::new() };
        seeds.extend(site.masked_operands(work, &mut self.judge.pool));
        let shifts = site.dying.iter().filter(|&&id| work.dag[id].op.is_shift() || work.dag[id].op.is_funnel()).count();
        let mut below = site.saving;
        for _ in 0..MAX_ROUNDS {
            let pool = &mut self.judge.pool;
            let chosen = pool.choose(&work.dag, survey.root);
            let mut bank = Bank::new(work, pool, survey, site, &chosen, &seeds);
            if shifts > 0 && below > 1 {
                bank.add_funnels(work);
            }
            stage.layers.iter().for_each(|&(attempts, only_plain)| bank.grow(work, attempts, only_plain));
            let goal = survey.goal(work, pool, site, &chosen);
            let (failed, columns) = Default::default();
            let mut solver = Solver {
                work,
                bank: &bank,
                is_thorough: enumerates,
                breadth: stage.breadth,
                fuel: stage.fuel,
                failed,
                columns,
            };
            let found = solver.solve(&goal, below, stage.breadth.len() - 1);
            if enumerates {
                self.fuel -= stage.fuel - solver.fuel + 6 * bank.tried as i64;
            }
            let name = if enumerates { "synthesis" } else { "closed-form" };
            match self.judge.offer(work, survey.root, [site.id, found?.term], name) {
                Reply::Taken(root) => return Some(root),
                Reply::Learnt => {}
                Reply::Dearer | Reply::Dropped => below = found?.cost,
            }
            if enumerates && self.fuel <= 0 {
                break;
            }
        }
        None
    }

    fn normal_forms(&mut self, work: &mut Workspace, survey: &Survey, site: &Site) -> Option<Id> {
        let mut forms = linear::forms(work, site);
        forms.extend(bits::forms::<L>(work, site));
        let mut priced: Vec<_> =
            forms.into_iter().map(|(name, term)| (work.replaced(survey.root, site.id, term), name, term)).collect();
        priced.sort_by_cached_key(|&(root, ..)| work.price(root));
        priced.into_iter().take(3).find_map(|(_, name, term)| {
            match self.judge.offer(work, survey.root, [site.id, term], name) {
                Reply::Taken(root) => Some(root),
                _ => None,
            }
        })
    }
}

impl<L: Lane> Searcher for Search<L> {
    fn improve(&mut self, work: &mut Workspace, best: Id) -> Option<Id> {
        if work.dag.cone(&[best]).iter().any(|&id| work.dag[id].width.bits() > L::BITS) {
            return None;
        }
        let survey = Survey::of(work, best);
        for method in 0..STAGES.len() + 2 {
            for site in &survey.sites {
                let key = (method, site.id, site.saving, site.demand);
                if self.exhausted.contains(&key) || self.judge.patience == 0 {
                    continue;
                }
                let found = match method.checked_sub(2).map(|stage| &STAGES[stage]) {
                    None if method == 0 => recognize::idiom(work, &mut self.judge, best, site, &mut self.near_misses),
                    None => self.normal_forms(work, &survey, site),
                    Some(stage) if stage.depth > self.depth || site.saving < stage.saving => None,
                    Some(stage) if !stage.layers.is_empty() && self.fuel <= 0 => None,
                    Some(stage) => self.synthesize(work, &survey, site, stage),
                };
                if found.is_some() {
                    return found;
                }
                self.exhausted.insert(key);
            }
        }
        None
    }

    fn near_misses(&mut self) -> Vec<NearMiss> {
        std::mem::take(&mut self.near_misses)
    }
}
