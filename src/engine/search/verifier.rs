//! From a guess to an equality: it must be cheaper, agree on every sample, and be proved. One that is nearly cheaper is
//! put aside, for the rules to build on.

use super::Workspace;
use super::pool::Pool;
use crate::engine::cost::Cost;
use crate::ir::{Dag, Id, Lane, Op, Width};
use crate::prove::{Answer, Budget, Claim};
use rustc_hash::FxHashSet;

/// How much dearer a guess may make the term and still be put aside.
const MAX_DETOUR: u32 = 2;

/// A term, and one that is to take its place.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Replacement {
    pub old: Id,
    pub new: Id,
}

pub(super) enum Reply {
    /// The guess is in the graph, and this is the whole term with it.
    Taken(Id),
    /// The pool has a new counterexample, so guessing again may do better.
    Refuted,
    /// It would not make the whole term cheaper, cannot be used, was tried before, or could not be decided.
    Dropped,
}

impl Reply {
    pub fn taken(self) -> Option<Id> {
        match self {
            Reply::Taken(root) => Some(root),
            _ => None,
        }
    }
}

pub(super) struct Verifier<L> {
    pub pool: Pool<L>,
    budget: Budget,
    /// Undecided guesses are the slowest, so a region is allowed only so many.
    failures_left: u32,
    /// The replacements of the whole term that have been offered.
    tried: FxHashSet<Replacement>,
    /// Those of sites that agree on every sample and are not proved, with what each would make the whole term cost.
    pub aside: Vec<(Cost, Replacement)>,
}

impl<L: Lane> Verifier<L> {
    pub fn new(pool: Pool<L>, budget: Budget, failure_limit: u32) -> Self {
        Verifier { pool, budget, failures_left: failure_limit, tried: FxHashSet::default(), aside: Vec::new() }
    }

    pub fn has_given_up(&self) -> bool {
        self.failures_left == 0
    }

    /// Offers a replacement for one site of the term `best`. `method` says how it was found.
    pub fn offer(&mut self, work: &mut Workspace, best: Id, site: Replacement, method: &str) -> Reply {
        let whole = Replacement { old: best, new: work.replaced(best, site.old, site.new) };
        if !work.allows(site.new) {
            return Reply::Dropped;
        }
        let (old_cost, cost) = (work.price(whole.old), work.price(whole.new));
        if cost >= old_cost || work.loses_somewhere(whole.new, work.source) {
            let is_near =
                cost.value <= old_cost.value + MAX_DETOUR && !work.graph.are_equal(&work.dag, site.old, site.new);
            if is_near && self.counterexamples(work, site).is_empty() {
                self.aside.push((cost, site));
            }
            return Reply::Dropped;
        }
        if self.has_given_up() || !self.tried.insert(whole) {
            return Reply::Dropped;
        }
        // An inner equality is the easier proof and tells the graph more, but only the whole need hold.
        let equalities = if site.old == best { &[whole][..] } else { &[site, whole] };
        for &equality in equalities {
            let wrong = self.counterexamples(work, whole);
            if !wrong.is_empty() {
                for place in wrong {
                    self.pool.remember(place);
                }
                return Reply::Refuted;
            }
            if !self.counterexamples(work, equality).is_empty() {
                continue;
            }
            match prove(work, equality, self.budget) {
                Answer::Proved(proof) => {
                    work.graph.equate(&work.dag, [equality.old, equality.new], method, || {
                        format!("proved by {}", proof.methods())
                    });
                    work.graph.add(&work.dag, whole.new);
                    return Reply::Taken(whole.new);
                }
                Answer::Refuted(witnesses) => self.pool.learn(witnesses),
                Answer::Unknown => {
                    self.failures_left -= 1;
                    return Reply::Dropped;
                }
            }
        }
        Reply::Refuted
    }

    /// The places of a few samples on which the two terms differ. A term that is too wide for the pool has none.
    fn counterexamples(&mut self, work: &Workspace, replacement: Replacement) -> Vec<usize> {
        const ENOUGH: usize = 4;
        if !Pool::<L>::can_evaluate(&work.dag, replacement.new) {
            return Vec::new();
        }
        self.pool.differences(&work.dag, replacement.old, replacement.new, u128::MAX).take(ENOUGH).collect()
    }
}

/// The divisions, and the shifts by a variable, that the new term has and the old one has not.
fn added_partial_operations(work: &Workspace, replacement: Replacement) -> Vec<Id> {
    let existing = work.dag.cone(&[replacement.old]);
    let mut added = work.operations(replacement.new);
    added.retain(|id| {
        let node = &work.dag[*id];
        let is_variable_shift = node.op.is_shift() && work.dag[node.operands[1]].op != Op::Const;
        (node.op.is_division() || is_variable_shift) && existing.binary_search(id).is_err()
    });
    added
}

/// `term`, with each of `shifts` giving all zeros or all ones when oversized, as a new input chooses.
fn with_open_shifts(dag: &mut Dag, widths: &mut Vec<Width>, term: Id, shifts: &[Id]) -> Id {
    let rebuilt = dag.rebuild(&[term], |dag, id, node| {
        let total = dag.add(node);
        if !node.op.is_shift() || !shifts.contains(&id) {
            return total;
        }
        let choice = dag.input(Width::BOOL, widths.len());
        widths.push(Width::BOOL);
        let is_inside = dag.op_constant(Op::Ult, node.operands[1], node.width.value());
        let extreme = dag.resize(choice, node.width, Op::SExt);
        dag.op(Op::Select, &[is_inside, total, extreme])
    });
    rebuilt[&term]
}

/// Whether the two terms are equal on the care set even if the added shifts give anything at all when oversized, and
/// the added divisions cannot trap.
fn prove(work: &mut Workspace, replacement: Replacement, budget: Budget) -> Answer {
    let Replacement { old, new } = replacement;
    let added = added_partial_operations(work, replacement);
    if !added.is_empty() {
        // These claims have inputs that the region does not, so they are kept out of its DAG.
        let mut dag = work.dag.clone();
        let mut widths = work.widths.clone();
        for &id in &added {
            let Some(is_safe) = dag.does_not_trap(id) else { continue };
            let answer = work.prover.decide(&Claim::that(&mut dag, &widths, &work.care, is_safe, true), budget);
            if !matches!(answer, Answer::Proved(_)) {
                return answer;
            }
        }
        // The two extremes stand for every value here; the final proof covers them all.
        let open = with_open_shifts(&mut dag, &mut widths, new, &added);
        let answer = work.prover.decide(&Claim::new(&dag, &widths, &work.care, old, open), budget);
        if !matches!(answer, Answer::Proved(_)) {
            return answer;
        }
    }
    work.prover.decide(&Claim::new(&work.dag, &work.widths, &work.care, old, new), budget)
}
