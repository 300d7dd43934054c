//! One region from start to end: saturate and search in turn, then legalize and prove the cheapest term that can be.

use super::legalize::Legalizer;
use super::region::{Dialect, Outcome, Region, StepText};
use super::{Effort, Optimizer};
use crate::ir::poison::{self, CareForm};
use crate::ir::{Dag, Flags, Id, Input, Meaning, Node, Op};
use crate::prove::{Answer, Budget, Claim};
use crate::saturate::{Graph, Limits, RuleUse};
use crate::search::{self, Depth, NearMiss, Start, Workspace};
use crate::syntax::sexp;

/// How many times the search may hand a better term back to the rules.
const MAX_ROUNDS: usize = 32;
/// How many of the terms found are put to the prover, cheapest first.
const MAX_CANDIDATES: usize = 3;

/// A term for people, with whatever lies deeper than `depth` left out.
fn sketch(dag: &Dag<impl Meaning>, inputs: &[Input], id: Id, depth: usize) -> String {
    match dag[id].op {
        Op::Input => inputs[dag[id].imm as usize].name.clone(),
        op if op.arity() > 0 && depth == 0 => "…".into(),
        _ => sexp::operation(dag, id, |arg| sketch(dag, inputs, arg, depth - 1)),
    }
}

/// The region as total terms, with those of the free values that its root does not read.
fn lower(region: &Region, dag: &mut Dag) -> CareForm {
    let (source, mut total) = (&region.program.dag, poison::total(&region.program, dag));
    for id in source.cone_until(&region.free, |id| total.terms.contains_key(&id)) {
        if !total.terms.contains_key(&id) {
            let node = source[id].with_flags(Flags::NONE).map(|arg| total.terms[&arg]);
            total.terms.insert(id, dag.fold(node));
        }
    }
    total
}

/// A shift behind a select has no bound of its own on its amount, yet the care set as a whole may give it one.
fn bound_amounts(work: &mut Workspace) {
    let hides = |id: &Id| matches!(work.dag[*id].op, Op::And | Op::Or | Op::Select);
    if !work.dag.cone(&work.care).iter().any(hides) {
        return;
    }
    for shift in
        work.cone(work.source).into_iter().map(|id| work.dag[id]).filter(|node| node.op.is_shift()).collect::<Vec<_>>()
    {
        let inside = work.dag.fold_constant(Op::Ult, shift.operands[1], shift.width.value());
        if !work.graph.knows(&work.dag, inside)
            && let Answer::Proved(_) =
                work.prover.decide(&Claim::that(&mut work.dag, &work.widths, &work.care, inside, true), Budget::GLANCE)
        {
            work.graph.assume(&mut work.dag, inside);
        }
    }
}

impl Optimizer {
    /// Runs the rules, and the normal forms that need no proof, while they make `best` cheaper.
    fn rewrite(&self, work: &mut Workspace, mut best: Id, uses: &mut [RuleUse]) -> Id {
        let (rounds, base, each) = match self.effort {
            Effort::Rules | Effort::Quick => (4, 30, 5),
            Effort::Normal => (5, 60, 6),
            Effort::Deep => (10, 600, 30),
        };
        for pass in 0..8 {
            let (before, size) = (work.price(best), work.cone(best).len());
            let is_news = work.normalize(best);
            if pass > 0 && !is_news && size < 16 {
                break;
            }
            work.graph.saturate(&work.dag, best, &self.rules, Limits { rounds, nodes: base + each * size }, uses);
            if work.graph.is_contradictory() {
                break;
            }
            let old = best;
            best = work.graph.extract(&mut work.dag, best, work.target, &work.free);
            if best == old || work.price(best).value == 0 || (pass > 0 && work.price(best) >= before) {
                break;
            }
        }
        best
    }

    /// The terms found for the source, each cheaper than the last.
    fn explore(&self, work: &mut Workspace, near_misses: &mut Vec<NearMiss>) -> Vec<Id> {
        let mut uses = vec![RuleUse::default(); if self.rule_uses.is_some() { self.rules.len() } else { 0 }];
        let depth = match self.effort {
            Effort::Rules => None,
            Effort::Quick => Some(Depth::Forms),
            Effort::Normal => Some(Depth::Normal),
            Effort::Deep => Some(Depth::Deep),
        };
        let poison = work.dag.add(Node::new(Op::Poison, work.dag[work.source].width, &[]));
        let (mut found, mut best, mut start) = (vec![work.source], work.source, None);
        for _ in 0..MAX_ROUNDS {
            best = self.rewrite(work, best, &mut uses);
            found.push(best);
            if work.graph.is_contradictory() {
                found.push(poison);
            }
            let Some(depth) = depth.filter(|_| work.price(best).value > 0 && !work.graph.is_contradictory()) else {
                break;
            };
            match start.get_or_insert_with(|| search::start(work, depth)) {
                Start::Ready(searcher) => match searcher.improve(work, best) {
                    Some(better) => best = better,
                    None => break,
                },
                Start::EmptyCareSet => {
                    found.push(poison);
                    break;
                }
                Start::NoSamples => break,
            }
            found.push(best);
        }
        if let Some(Start::Ready(searcher)) = &mut start {
            *near_misses = searcher.near_misses();
            // Code that is exactly something simple was hardly meant to be anything else.
            near_misses
                .retain(|miss| miss.is_only || work.cone(best).iter().filter(|&&id| work.is_work(id)).count() > 2);
        }
        self.count_uses(&uses);
        found.dedup();
        found
    }

    pub(crate) fn run(&self, region: &Region, dialect: Dialect) -> Outcome {
        let (program, target, mut prover) = (&region.program, dialect.target, self.prover.clone());
        let mut dag = program.dag.sibling();
        let total = lower(region, &mut dag);
        let free = region.free.iter().map(|id| total.terms[id]).filter(|&id| dag[id].op.arity() > 0).collect();
        let allowed = dialect.operators(program);
        let mut graph = Graph::new(&dag, allowed, self.explain);
        graph.add(&dag, total.root);
        // What one condition says can sharpen what another does.
        for &condition in total.care.iter().cycle().take(total.care.len() * total.care.len().min(2)) {
            graph.assume(&mut dag, condition);
        }
        region.free.iter().for_each(|id| graph.add(&dag, total.terms[id]));
        let (widths, care) = (program.inputs.iter().map(|input| input.width).collect(), total.care.clone());
        // Guesses are many and small, so whoever is to discharge the final proof, they go to the quickest method.
        let mut guesser = crate::prove::Prover::default();
        let mut work =
            Workspace { dag, graph, prover: &mut guesser, target, allowed, widths, care, free, source: total.root };
        let before =
            if target.is_additive() { region.counted } else { work.price(total.root).value.min(region.counted) };
        let mut outcome = Outcome { before, ..Outcome::default() };
        bound_amounts(&mut work);
        let mut candidates = if before > 0 { self.explore(&mut work, &mut outcome.near_misses) } else { Vec::new() };
        candidates.retain(|&term| work.price(term).value < before);
        outcome.dot = self.dot.then(|| work.graph.to_dot("e-graph", &program.inputs));

        let budget = if self.effort == Effort::Deep { Budget::FULL } else { Budget::NORMAL };
        let fallback = candidates.first().copied().filter(|_| candidates.len() > MAX_CANDIDATES);
        for term in candidates.into_iter().rev().take(MAX_CANDIDATES).chain(fallback) {
            let mut legalizer = Legalizer { region, dialect, total: &total, work: &mut work, term };
            let Some(mut solution) = legalizer.prove(&mut prover, budget, before) else {
                outcome.left_unproved = true;
                continue;
            };
            let steps = work.graph.explain(&mut work.dag, &self.rules, total.root, term);
            let text = |id: Id| sketch(&work.dag, &program.inputs, id, 3);
            solution.steps = steps
                .into_iter()
                .map(|step| StepText {
                    name: step.name,
                    from: text(step.old),
                    to: text(step.new),
                    because: step.because,
                })
                .collect();
            if self.explain && solution.steps.is_empty() {
                let (name, because) = match work.dag[term].op {
                    Op::Poison => ("no-value", "the source is always poison or undefined"),
                    _ => ("fold", "constants and trivial operations fold as they are read"),
                };
                let from = sketch(&program.dag, &program.inputs, program.root(), 3);
                solution.steps.push(StepText { name: name.into(), from, to: text(term), because: because.into() });
            }
            outcome.solution = Some(solution);
            break;
        }
        outcome.clock_struck = prover.clock_struck || guesser.clock_struck;
        outcome
    }
}
