//! One region from start to end: lower it to total terms, explore, and then legalize and prove the cheapest term that
//! can be.

use super::explore::Findings;
use super::legalize::Finisher;
use super::region::{Dialect, Outcome, Region};
use super::solver::Means;
use super::{Solver, back_end, steps};
use crate::engine::cost::Target;
use crate::engine::saturate::{EGraph, Graph};
use crate::engine::search::Workspace;
use crate::engine::tactics::quick_prover;
use crate::ir::poison::{self, CareForm};
use crate::ir::{Dag, Flags, Id, Node, Op, OpSet, Width};
use crate::prove::{Answer, Budget, Claim, Engine, Meter, Prover};

/// How many of the cheapest terms are put to the prover.
const MAX_CANDIDATES: usize = 3;

/// The region as total terms, with those of the free values that its root does not read.
fn lower(region: &Region, dag: &mut Dag) -> CareForm {
    let source = &region.program.dag;
    let mut total = poison::total(&region.program, dag);
    for id in source.cone_until(&region.free, |id| total.terms.contains_key(&id)) {
        if !total.terms.contains_key(&id) {
            let node = source[id].with_flags(Flags::NONE).map(|arg| total.terms[&arg]);
            total.terms.insert(id, dag.fold(node));
        }
    }
    total
}

/// Tells the graph which shifts are never oversized. A shift behind a select has no bound of its own on its amount,
/// yet the care set as a whole may give it one.
fn bound_shift_amounts(work: &mut Workspace) {
    let is_compound = |&id: &Id| matches!(work.dag[id].op, Op::And | Op::Or | Op::Select);
    if !work.dag.cone(&work.care).iter().any(is_compound) {
        return;
    }
    for id in work.cone(work.source) {
        let Node { op, width, operands: [_, amount, _], .. } = work.dag[id];
        if !op.is_shift() {
            continue;
        }
        let in_range = work.dag.fold_constant(Op::Ult, amount, width.value());
        if work.graph.knows(&work.dag, in_range) {
            continue;
        }
        let claim = Claim::that(&mut work.dag, &work.widths, &work.care, in_range, true);
        if let Answer::Proved(_) = work.prover.decide(&claim, Budget::Glance) {
            work.graph.assume(&mut work.dag, in_range);
        }
    }
}

/// The terms to try, in order: the cheapest few, and then the dearest, which is nearest to the source and so the
/// easiest to prove. `terms` has the cheapest last.
fn candidates(terms: &[Id]) -> Vec<Id> {
    let mut candidates: Vec<Id> = terms.iter().rev().take(MAX_CANDIDATES).copied().collect();
    if terms.len() > MAX_CANDIDATES {
        candidates.push(terms[0]);
    }
    candidates
}

/// How many operations lowering has dropped as idle, such as `x + 0` or `~~x`.
fn idle_operations(region: &Region, total: &CareForm, lowered: &Dag) -> u32 {
    let source = &region.program.dag;
    let is_idle = |id: &Id| {
        let (node, term) = (&source[*id], total.terms[id]);
        let is_same = |arg: &Id| total.terms[arg] == term;
        let is_undone = |arg: &Id| source[*arg].args().iter().any(is_same);
        match node.op {
            // Logic on truth values and most selects may only stand for branches, and a freeze is no instruction.
            op if op == Op::Freeze || (node.width == Width::BOOL && !op.is_comparison()) => false,
            Op::Select => node.args()[1..].iter().all(is_same),
            _ => lowered[term].op == Op::Const || node.args().iter().any(|arg| is_same(arg) || is_undone(arg)),
        }
    };
    region.instructions().into_iter().filter(is_idle).count() as u32
}

/// What a result must cost less than.
fn cost_to_beat(region: &Region, total: &CareForm, work: &Workspace, dialect: Dialect) -> u32 {
    if work.target.is_additive() {
        return region.counted;
    }
    // Instructions that were counted one by one may fold into fewer. But what a person wrote in vain counts.
    let idle = if dialect.is_compiled { 0 } else { idle_operations(region, total, &work.dag) };
    (work.price(work.source).value + idle).min(region.counted)
}

impl Solver {
    pub(super) fn run(&self, region: &Region, dialect: Dialect, means: Means) -> Outcome {
        if let Some(region) = region.with_shared_freezes_as_inputs() {
            // A near miss would name inputs that the caller does not have.
            return Outcome { near_misses: Vec::new(), ..self.run(&region, dialect, means) };
        }
        let mut dag = region.program.dag.sibling();
        let total = lower(region, &mut dag);
        // Guesses are many and small, so they always go to the quickest method, and are not shown.
        let mut guess_prover = self.prover.clone();
        guess_prover.engine = Engine::Any;
        guess_prover.dump = None;
        // The rest is kept for the proof of the result, without which all would be lost.
        guess_prover.meter = Meter::with_limit(means.work / 3 * 2);
        guess_prover.meter.deadline = dialect.deadline;
        let mut work = self.workspace(region, dialect, dag, &total, &mut guess_prover);
        let before = cost_to_beat(region, &total, &work, dialect);
        bound_shift_amounts(&mut work);

        let Findings { terms, near_misses } = if before > 0 { self.explore(&mut work) } else { Findings::default() };
        let repertoire = dialect.wishes.repertoire;
        let is_forced = !repertoire.permits_all(&region.program.dag, region.program.root(), dialect.target);
        let mut outcome = Outcome { before, is_forced, near_misses, ..Outcome::default() };
        let terms = self.granted(&mut work, dialect.wishes, terms, &mut outcome);
        if self.dot {
            outcome.dot = Some(work.graph.to_dot("e-graph", &region.program.inputs));
        }

        let limit = if is_forced { u32::MAX } else { before };
        let cheaper: Vec<Id> = terms.iter().copied().filter(|&term| work.price(term).value < limit).collect();
        let mut gains = candidates(&cheaper);
        if !is_forced {
            gains = back_end::real_gains(&mut work, region, dialect, &total, gains);
            // Lowering alone may have saved something.
            if work.price(work.source).value < before && !gains.contains(&work.source) {
                gains.push(work.source);
            }
        }
        // The proof of the result often has the lemmas of the last guess's.
        let mut prover = work.prover.clone();
        prover.dump.clone_from(&self.prover.dump);
        prover.engine = means.engine;
        prover.meter = Meter::with_limit(means.work.saturating_sub(work.prover.meter.spent()).max(means.work / 3));
        let budget = self.effort.allowance().result_proof;
        let mut finisher = Finisher { region, dialect, total: &total, budget, prover: &mut prover };
        let (nearest, mut best) = (gains.last().copied(), work.source);
        for term in gains {
            // A hard proof of a cheaper term must not cost the easy one too.
            if Some(term) == nearest {
                let meter = &mut finisher.prover.meter;
                meter.limit = meter.limit.max(meter.spent() + means.work / 8);
            }
            let Some((term, mut solution)) = finisher.finish(&mut work, term, limit) else {
                outcome.left_unproved = true;
                continue;
            };
            if self.explain {
                solution.steps = steps::explain(&mut work, &self.rules, &region.program, term);
            }
            (outcome.solution, best) = (Some(solution), term);
            break;
        }
        if let Some(bound) = &mut outcome.bound {
            bound.is_met = bound.operations as usize == work.operations(best).len();
        }
        if dialect.wishes.results > 1 && (outcome.solution.is_some() || !is_forced) {
            finisher.prover.engine = self.prover.engine;
            outcome.equals = self.equals(&mut work, &mut finisher, best, &terms);
        }
        outcome.clock_struck = prover.clock_struck || guess_prover.clock_struck;
        outcome.work = prover.meter.spent() + guess_prover.meter.spent();
        outcome.out_of_budget = prover.meter.ran_out || guess_prover.meter.ran_out;
        outcome
    }

    /// The cheapest term that is found for a total one, by LLVM's count, with no new operator but the `allowed` ones.
    pub(crate) fn simplified(&self, dag: Dag, widths: &[Width], root: Id, allowed: OpSet, budget: u64) -> (Dag, Id) {
        let mut prover = quick_prover();
        prover.meter.deadline = self.prover.deadline();
        prover.allow(budget);
        let allowed = Op::ALL
            .iter()
            .copied()
            .filter(|&op| allowed.has(op) || op.arity() == 0)
            .chain(dag.nodes().iter().map(|node| node.op))
            .collect();
        let mut work = Workspace {
            free: Default::default(),
            widths: widths.to_vec(),
            care: Vec::new(),
            source: root,
            target: Target::generic(),
            graph: Graph::new(&dag, allowed, false),
            dag,
            prover: &mut prover,
            allowed,
            explorer: self,
            depth: 0,
        };
        work.fill_graph(root);
        let simplest = self.explore(&mut work).terms.pop().unwrap_or(root);
        (work.dag, simplest)
    }

    /// The e-graph of a region once the rules and the search are done with it, and the class of the region's value.
    pub(crate) fn explored(&self, region: &Region, dialect: Dialect) -> (EGraph, egg::Id) {
        let mut dag = region.program.dag.sibling();
        let total = lower(region, &mut dag);
        let mut prover = quick_prover();
        prover.meter = Meter::with_limit(self.effort.allowance().whole.of(region.instruction_count()));
        let mut work = self.workspace(region, dialect, dag, &total, &mut prover);
        bound_shift_amounts(&mut work);
        self.explore(&mut work);
        work.graph.into_egraph(&work.dag, total.root)
    }

    /// A graph that holds the region and assumes its care set, and all else that the rules and the search share.
    fn workspace<'a>(
        &'a self,
        region: &Region,
        dialect: Dialect<'a>,
        dag: Dag,
        total: &CareForm,
        prover: &'a mut Prover,
    ) -> Workspace<'a> {
        let allowed = dialect.operators(&region.program);
        let free_terms = region.free.iter().map(|id| total.terms[id]);
        // A machine keeps a comparison in its flags, and so makes it again for each new user.
        let source_terms = dag.cone(&[total.root]);
        let is_made_again =
            |term: Id| dialect.target.is_machine() && dag[term].op.is_comparison() && !source_terms.contains(&term);
        let mut work = Workspace {
            free: free_terms.filter(|&term| dag[term].op.arity() > 0 && !is_made_again(term)).collect(),
            widths: region.program.inputs.iter().map(|input| input.width).collect(),
            care: total.care.clone(),
            source: total.root,
            target: dialect.target,
            graph: Graph::new(&dag, allowed, self.explain),
            dag,
            prover,
            allowed,
            explorer: self,
            depth: 0,
        };
        work.fill_graph(total.root);
        work
    }
}
