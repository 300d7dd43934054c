//! From a core to the most general rule that is proved.

use super::core::Core;
use super::draft::Generality;
use super::guard::Learnt;
use super::holes::{Filled, Fillings};
use super::print::Types;
use super::sketch::Sketch;
use super::trials::Trials;
use super::widths::{has_several_widths, is_unrefuted, proved};
use super::words;
use crate::engine::cost::Target;
use crate::engine::effort::Effort;
use crate::engine::rules::{Rule, RuleSet};
use crate::engine::solve::{Dialect, Solver};
use crate::ir::{Id, Program, Width};
use std::fmt;

const MAX_SYMBOLS: usize = 6;
const MAX_HOLES: usize = 4;

/// What a free symbol, and a guard that admits every right choice, are worth in words of the rule's text.
const WORTH_OF_A_SYMBOL: f64 = 2.75;
const WORTH_OF_A_WEAKEST_GUARD: f64 = 3.0;
/// A 0, a 1 or a -1 is mostly there for a reason, so a symbol in its place has to come cheaper.
const WORTH_OF_A_SYMBOL_FOR_AN_EXTREME: f64 = 1.75;
/// But a rule with no symbol at all is a special case, so the first is worth at least this.
const WORTH_OF_HAVING_A_SYMBOL: f64 = 2.5;

/// A rule that scores less is harder to read than the core with its bare numbers.
const LOWEST_SCORE: f64 = -1.0;

/// What a program costs after the rules alone have worked on it.
pub(super) fn cost_by_rules(solver: &Solver, program: &Program, target: &Target) -> u32 {
    solver.program("", program, &[], Dialect::latest(target)).cost_after
}

/// The sketch's rule with no more widths tied together than need be, given the proved rule that ties them all.
fn loosened(sketch: &Sketch, tied: Rule, own: Width) -> Rule {
    let loose = sketch.rule(Types::Loose).filter(|loose| loose.open_widths() != tied.open_widths());
    match loose.and_then(|loose| proved(loose, own)) {
        Some(loose) if loose.widths == tied.widths => loose,
        _ => tied,
    }
}

/// A sketch with its right side and its guard, and how good a rule it would be.
struct Scored {
    sketch: Sketch,
    score: f64,
}

fn worth_of_symbols(sketch: &Sketch, symbols: &[Id]) -> f64 {
    if symbols.is_empty() {
        return 0.0;
    }
    let mut worth = 0.0;
    for &symbol in symbols {
        let was_extreme = words::is_extreme(sketch.dag[symbol].width, sketch.original(symbol));
        worth += if was_extreme { WORTH_OF_A_SYMBOL_FOR_AN_EXTREME } else { WORTH_OF_A_SYMBOL };
    }
    worth.max(WORTH_OF_HAVING_A_SYMBOL)
}

/// Learns a sketch's guard. `None` if there is none, or if what the rule gains is not worth the words that it takes.
fn guarded(filled: Filled, trials: &[Trials]) -> Option<Scored> {
    let Filled { mut sketch, weight, reach } = filled;
    let score = |sketch: &Sketch, guard: &Learnt| {
        worth_of_symbols(sketch, &guard.free_symbols) + WORTH_OF_A_WEAKEST_GUARD * guard.share * reach
            - weight
            - guard.weight
    };
    let guard = sketch.learn_guard(trials, |sketch, guard| score(sketch, guard) > LOWEST_SCORE)?;
    let score = score(&sketch, &guard);
    if score > LOWEST_SCORE { Some(Scored { sketch, score }) } else { None }
}

/// Why a rule has numbers and no symbols. A later one means that the search came further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Obstacle {
    TooManyConstants,
    NoRightSide,
    NoGuard,
    NoProof,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Obstacle::TooManyConstants => "there are too many to search among",
            Obstacle::NoRightSide => "no short formula was found that gives the right side's from the left side's",
            Obstacle::NoGuard => "no short formulas and guard were found that make it right for other values",
            Obstacle::NoProof => "the rule with symbols for them was not proved",
        })
    }
}

/// Fills a sketch's holes and learns its guard, in each way that is worth reading.
fn completions(mut draft: Sketch) -> Result<Vec<Scored>, Obstacle> {
    if draft.symbols().len() > MAX_SYMBOLS || draft.holes().len() > MAX_HOLES {
        return Err(Obstacle::TooManyConstants);
    }
    let trials = Trials::all(&mut draft);
    if trials.is_empty() {
        return Err(Obstacle::NoGuard);
    }
    let Fillings { best, fallbacks } = draft.fill_holes(&trials).ok_or(Obstacle::NoRightSide)?;
    let mut all: Vec<Scored> = best.into_iter().filter_map(|filled| guarded(filled, &trials)).collect();
    if all.iter().all(|scored| scored.score <= 0.0) {
        all.extend(fallbacks.into_iter().filter_map(|filled| guarded(filled, &trials)));
    }
    if all.is_empty() { Err(Obstacle::NoGuard) } else { Ok(all) }
}

/// The sketches that may be rules at several widths, the best first, and what it means if none with symbols is proved.
/// The `cores` differ only in their conditions.
fn sketches(cores: &[Core]) -> (Vec<Sketch>, Obstacle) {
    let levels = [Generality::SymbolUnlessNamed, Generality::SymbolForEachValue, Generality::SymbolForEachUse];
    let mut scored: Vec<Scored> = Vec::new();
    let mut obstacle = Obstacle::TooManyConstants;
    for core in cores {
        let mut drafts = Vec::from(levels.map(|level| Sketch::of(core, level)));
        drafts.dedup_by(|a, b| a.dag.nodes() == b.dag.nodes() && a.leaves == b.leaves);
        for draft in drafts {
            match completions(draft) {
                Ok(completed) => {
                    scored.extend(completed);
                    obstacle = Obstacle::NoProof;
                }
                Err(met) => obstacle = obstacle.max(met),
            }
        }
    }
    scored.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut all: Vec<Sketch> = scored.into_iter().map(|scored| scored.sketch).collect();
    let easier: Vec<Sketch> = all.iter().filter_map(Sketch::with_hard_symbols_fixed).collect();
    all.extend(easier);
    all.extend([Generality::Names, Generality::Numbers].map(|level| Sketch::of(&cores[0], level)));
    (all, obstacle)
}

/// The core itself, with its own types.
fn literal_rule(core: &Core) -> Option<Rule> {
    proved(Sketch::of(core, Generality::Numbers).rule(Types::Fixed)?, core.widest())
}

/// The most general rule that finds the core's saving again. `known` are the rules in use besides the built-in ones.
pub(super) fn for_saving(core: &Core, known: &[Rule], target: &Target) -> Option<Rule> {
    /// A freeze or a guard that the result needs may cost a part of the saving.
    const SLACK: u32 = 1;
    let own = core.widest();
    let recovers = |rule: &Rule| {
        let solver = Solver::new(RuleSet::new([known, std::slice::from_ref(rule)].concat()), Effort::Rules);
        let cost = cost_by_rules(&solver, &core.program(), target);
        cost < core.cost_before(target) && cost <= core.cost_after(target) + SLACK
    };
    let (sketches, _) = sketches(std::slice::from_ref(core));
    for sketch in sketches {
        let Some(tied) = sketch.rule(Types::Tied).and_then(|rule| proved(rule, own)) else { continue };
        if has_several_widths(&tied) && recovers(&tied) {
            return Some(loosened(&sketch, tied, own));
        }
    }
    literal_rule(core).filter(recovers)
}

/// The most general rule for the core. Products and quotients of symbols may be proved only at small widths; then the
/// best rule that is proved at the core's own width follows. The obstacle applies if the last rule has no symbol.
pub(super) fn for_pair(cores: &[Core]) -> (Vec<Rule>, Obstacle) {
    const SMALL: Width = Width::of(6);
    let core = &cores[0];
    let own = core.widest();
    let mut rules = Vec::new();
    let (sketches, obstacle) = sketches(cores);
    for sketch in sketches {
        let Some(rule) = sketch.rule(Types::Tied) else { continue };
        match proved(rule.clone(), own) {
            Some(tied) if has_several_widths(&tied) => {
                rules.push(loosened(&sketch, tied, own));
                return (rules, obstacle);
            }
            None if rules.is_empty() && is_unrefuted(&rule, own) => {
                rules.extend(proved(rule, SMALL).filter(has_several_widths));
            }
            _ => {}
        }
    }
    rules.extend(literal_rule(core));
    (rules, obstacle)
}
