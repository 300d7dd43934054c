//! Looking for cheaper terms: the rules and the search take turns on the cheapest so far.

use super::Solver;
use crate::engine::effort::Component;
use crate::engine::saturate::{Limits, RuleUse, StopReason};
use crate::engine::search::{self, Explorer, NearMiss, Searcher, Start, Workspace};
use crate::ir::{Id, Node, Op};

/// How many times the search may hand a better term back to the rules.
const MAX_TURNS: usize = 32;
/// How many times in one turn the rules start again from the term that they gave.
const MAX_PASSES: usize = 8;
/// The node limit seldom stops the rules on a term of fewer nodes than this, so a second pass would only repeat the
/// first.
const SMALL_TERM: usize = 16;
/// A term of this many operations is likely to be an unrolled loop. The rules would be slow on it, and its values may
/// show a closed form at once, so the search goes first.
const LARGE_TERM: usize = 80;
/// Code that comes to no more operations than this was hardly meant to be some other idiom.
const SIMPLE_RESULT: usize = 2;

/// The rates at which the meter is charged.
const WORK_PER_NORMALIZED_NODE: u64 = 3;
const GRAPH_STEPS_PER_UNIT: u64 = 30;

#[derive(Default)]
pub(super) struct Findings {
    /// The source, and then the terms that were found for it, none dearer than the last.
    pub terms: Vec<Id>,
    pub near_misses: Vec<NearMiss>,
}

impl Explorer for Solver {
    fn terms(&self, work: &mut Workspace) -> Vec<Id> {
        self.explore(work).terms
    }
}

impl Solver {
    pub(super) fn explore(&self, work: &mut Workspace) -> Findings {
        let counted_rules = if self.rule_uses.is_some() { self.rules.len() } else { 0 };
        let mut uses = vec![RuleUse::default(); counted_rules];
        // What a source that never has a value may become.
        let poison = work.dag.add(Node::new(Op::Poison, work.dag[work.source].width, &[]));
        let mut best = work.source;
        let mut terms = vec![best];
        // The rules would only scramble a large disguise, so it is taken off first.
        if self.effort.searches() {
            best = work.simplify_mixed(best);
            terms.push(best);
        }
        // The search is started only once it is needed, since that takes samples.
        let mut start = None;
        let limit = work.prover.meter.limit;
        if work.operations(best).len() >= LARGE_TERM
            && self.effort.searches()
            && let Start::Ready(searcher) = start.insert(search::start(work, self.effort))
            && let Some(closed_form) = searcher.replace_whole(work, best)
        {
            best = closed_form;
            terms.push(best);
        }
        // The rules would spend all that a part may on a loop whose closed form was not found.
        let turns = if work.depth > 0 && work.operations(best).len() >= LARGE_TERM { 0 } else { MAX_TURNS };
        for turn in 0..turns {
            best = self.rewrite(work, best, &mut uses);
            terms.push(best);
            if turn == 0 && !work.graph.is_contradictory() && self.split_cases(work, best) {
                best = self.rewrite(work, best, &mut uses);
                terms.push(best);
            }
            if work.graph.is_contradictory() {
                terms.push(poison);
                break;
            }
            if !self.effort.searches() || work.price(best).value == 0 || !work.prover.meter.has_any_left() {
                break;
            }
            let searcher = match start.get_or_insert_with(|| search::start(work, self.effort)) {
                Start::Ready(searcher) => searcher,
                Start::NoSamples => break,
                Start::EmptyCareSet => {
                    terms.push(poison);
                    break;
                }
            };
            let better =
                searcher.improve(work, best).or_else(|| self.by_detour(work, &mut **searcher, best, &mut uses));
            let Some(better) = better else { break };
            best = better;
            terms.push(best);
            // The final proof will cost about as much as those of the guesses, so it is now left more.
            work.prover.meter.limit = limit / 4 * 3;
        }
        terms.dedup();
        self.count_uses(&uses);

        let mut near_misses = match &mut start {
            Some(Start::Ready(searcher)) if work.depth == 0 => searcher.near_misses(work),
            _ => Vec::new(),
        };
        if work.operations(best).len() <= SIMPLE_RESULT {
            near_misses.retain(|miss| miss.is_only);
        }
        Findings { terms, near_misses }
    }

    /// Lets the rules build on the guesses that were not cheaper at once. Those are not proved, and a wrong one would spoil
    /// the graph, so they get a graph of their own. Only what is extracted from it is proved.
    fn by_detour(
        &self,
        work: &mut Workspace,
        searcher: &mut dyn Searcher,
        best: Id,
        uses: &mut [RuleUse],
    ) -> Option<Id> {
        let guesses = searcher.guesses_aside();
        if guesses.is_empty() || !work.prover.meter.has_any_left() || self.without == Some(Component::Detours) {
            return None;
        }
        let proved_graph = work.restart_graph(best);
        for guess in guesses {
            work.graph.equate(&work.dag, guess, "guess", String::new);
        }
        let extracted = self.rewrite(work, best, uses);
        work.graph = proved_graph;
        let is_cheaper = work.price(extracted).value < work.price(best).value;
        if is_cheaper && searcher.accepts(work, best, extracted) { Some(extracted) } else { None }
    }

    /// Runs the rules, and the normal forms that need no proof, while they make `best` cheaper.
    fn rewrite(&self, work: &mut Workspace, mut best: Id, uses: &mut [RuleUse]) -> Id {
        let mut previous_size = 0;
        for pass in 0..MAX_PASSES {
            let is_first = pass == 0;
            if !is_first && !work.prover.meter.has_any_left() {
                break;
            }
            let size = work.cone(best).len();
            work.prover.meter.charge(WORK_PER_NORMALIZED_NODE * size as u64);
            let forms_changed = work.normalize(best);
            if !is_first && !forms_changed && size.max(previous_size) < SMALL_TERM {
                break;
            }
            previous_size = size;
            let allowance = self.effort.allowance();
            let limits = Limits {
                rounds: if self.without == Some(Component::Forms) { 1 } else { allowance.rounds },
                nodes: allowance.nodes.of(size) as usize,
            };
            let stop = work.graph.saturate(&work.dag, best, &self.rules, limits, uses);
            if stop == StopReason::Contradiction {
                break;
            }
            let previous = best;
            best = work.graph.extract(&mut work.dag, best, work.target, &work.free);
            charge_for_graph(work);
            if self.without == Some(Component::Forms) && best != previous {
                work.restart_graph(best);
                continue;
            }
            if best == previous {
                break;
            }
            // The first pass may only put the term in a shape that the normal forms can use.
            let cost = work.price(best);
            if cost.value == 0 || (!is_first && cost >= work.price(previous)) {
                break;
            }
        }
        best
    }
}

pub(super) fn charge_for_graph(work: &mut Workspace) {
    work.prover.meter.charge(work.graph.take_steps() / GRAPH_STEPS_PER_UNIT);
}
