//! From a guess to an equality: it must be cheaper, agree on every sample, and be proved.

use super::Workspace;
use super::pool::Pool;
use crate::ir::{Id, Lane, Op};
use crate::prove::{Answer, Budget, Claim};
use rustc_hash::FxHashSet;

pub(super) enum Reply {
    /// The guess is in the graph, and this is the whole term with it.
    Taken(Id),
    /// The pool has a new telling sample, so guessing again may do better.
    Learnt,
    /// It would not make the whole term cheaper.
    Dearer,
    Dropped,
}

pub(super) struct Judge<L> {
    pub pool: Pool<L>,
    pub budget: Budget,
    /// Undecided guesses are the slowest, so a region is allowed only so many.
    pub patience: u32,
    pub tried: FxHashSet<(Id, Id)>,
    /// The parts of code that is exactly an idiom. None of them is a near miss of another.
    pub recognized: FxHashSet<Id>,
}

/// Whether `new` equals `old` on the care set even if the shifts that it adds give anything at all when oversized,
/// and its added divisions cannot trap.
fn prove(work: &mut Workspace, old: Id, new: Id, budget: Budget) -> Answer {
    let existing = work.dag.cone(&[old]);
    let mut added = work.cone(new);
    added.retain(|id| existing.binary_search(id).is_err() && work.is_work(*id));
    added.retain(|&id| work.dag[id].op.is_division() || work.dag[id].op.is_shift());
    added.retain(|&id| work.dag[id].op.is_division() || work.dag[work.dag[id].operands[1]].op != Op::Const);
    if added.is_empty() {
        return work.prover.decide(&Claim::new(&work.dag, &work.widths, &work.care, old, new), budget);
    }
    // These terms have inputs that the region does not, so they are kept out of its DAG.
    let (mut dag, mut widths) = (work.dag.clone(), work.widths.clone());
    for &id in &added {
        let Some(safe) = dag.does_not_trap(id) else { continue };
        match work.prover.decide(&Claim::that(&mut dag, &widths, &work.care, safe, true), budget) {
            Answer::Proved(_) => {}
            other => return other,
        }
    }
    let hostile = dag.rebuild(&[new], |dag, id, node| {
        let total = dag.add(node);
        if !node.op.is_shift() || !added.contains(&id) {
            return total;
        }
        let bit = dag.input(crate::ir::Width::BOOL, widths.len());
        widths.push(crate::ir::Width::BOOL);
        let (inside, any) =
            (dag.op_constant(Op::Ult, node.operands[1], node.width.value()), dag.resize(bit, node.width, Op::SExt));
        dag.op(Op::Select, &[inside, total, any])
    });
    // The two extremes stand for every value here; the final proof covers them all.
    match work.prover.decide(&Claim::new(&dag, &widths, &work.care, old, hostile[&new]), budget) {
        Answer::Proved(_) => work.prover.decide(&Claim::new(&work.dag, &work.widths, &work.care, old, new), budget),
        other => other,
    }
}

impl<L: Lane> Judge<L> {
    /// Offers `new` for `old` in the term `best`. `name` says how it was found.
    pub fn offer(&mut self, work: &mut Workspace, best: Id, [old, new]: [Id; 2], name: &str) -> Reply {
        let root = work.replaced(best, old, new);
        let usable =
            |&id: &Id| work.dag[id].width.bits() <= L::BITS && (!work.is_work(id) || work.allowed.has(work.dag[id].op));
        if !work.cone(new).iter().all(usable) {
            return Reply::Dropped;
        }
        if work.price(root) >= work.price(best) {
            return Reply::Dearer;
        }
        if self.patience == 0 || !self.tried.insert((best, root)) {
            return Reply::Dropped;
        }
        // An inner equality is the easier proof and tells the graph more, but only the whole need hold.
        for sides in [[old, new], [best, root]].into_iter().skip(usize::from(old == best)) {
            let wrong: Vec<usize> = self.pool.differences(&work.dag, best, root).take(4).collect();
            if !wrong.is_empty() {
                wrong.into_iter().for_each(|sample| self.pool.remember(sample));
                return Reply::Learnt;
            }
            if self.pool.differences(&work.dag, sides[0], sides[1]).next().is_some() {
                continue;
            }
            match prove(work, sides[0], sides[1], self.budget) {
                Answer::Proved(methods) => {
                    work.graph.equate(&work.dag, sides, name, || format!("proved by {methods}"));
                    work.graph.add(&work.dag, root);
                    return Reply::Taken(root);
                }
                Answer::Refuted(witnesses) => self.pool.learn(witnesses),
                Answer::Unknown => {
                    self.patience -= 1;
                    return Reply::Dropped;
                }
            }
        }
        Reply::Learnt
    }
}
