//! Finding a term that meets a goal, top down, with the bank for its operands.
//!
//! A goal is met by an entry itself; by one or two operators over an entry, their constants solved for ([`super::fit`]);
//! by an operator over two entries ([`super::pairs`]); or by undoing an operator and meeting the goal that this leaves
//! for its operand ([`super::peel`]). Whatever is found agrees with the goal on one batch of samples, and no more.

use super::Workspace;
use super::bank::Bank;
use super::goal::{Goal, smeared};
use crate::ir::{Batch, Id, Lane, Node, Op, Width};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(super) struct Found {
    pub term: Id,
    pub cost: u32,
}

/// The best term for a goal so far, and what a better one must cost less than.
pub(super) struct Hunt {
    pub found: Option<Found>,
    pub below: u32,
}

impl Hunt {
    /// The most that the operands may cost if the operator costs `own`.
    #[inline]
    pub fn room(&self, own: u32) -> Option<u32> {
        self.below.checked_sub(own + 1)
    }

    pub fn take(&mut self, term: Id, cost: u32) {
        if cost < self.below {
            (self.found, self.below) = (Some(Found { term, cost }), cost);
        }
    }
}

/// One operator applied to a term.
#[derive(Clone, Copy, Debug)]
pub(super) enum Link {
    Unary(Op),
    Cast(Op, Width),
    /// The term, then a constant; a funnel shift rotates by it.
    Then(Op, u128),
    /// A constant, then the term; a funnel shift rotates the constant.
    After(u128, Op),
}

impl Link {
    /// The node, over `None` for the term and a value for each constant.
    fn node(self, from: Width) -> Node<Option<u128>> {
        let result = |op: Op| if op.is_comparison() { Width::BOOL } else { from };
        match self {
            Link::Unary(op) => Node::new(op, from, &[None]),
            Link::Cast(op, to) => Node::new(op, to, &[None, Some(0)][..op.arity()]),
            Link::Then(op, value) => Node::new(op, result(op), &[None, None, Some(value)][3 - op.arity()..]),
            Link::After(value, op) => Node::new(op, result(op), &[Some(value), Some(value), None][3 - op.arity()..]),
        }
    }
}

pub(super) struct Solver<'s, 'a, L> {
    pub work: &'s mut Workspace<'a>,
    pub bank: &'s Bank<L>,
    /// Whether operators may be undone against the region's values, and not only against constants.
    pub is_thorough: bool,
    /// How many entries are looked at for a goal, by the number of peels that may still follow.
    pub breadth: &'s [usize],
    /// Roughly the candidates that may still be tried.
    pub fuel: i64,
    /// The goals that have failed: for each, the bound on cost and the peels that were allowed.
    pub failed: FxHashMap<(u64, u64, Width), (u32, usize)>,
    /// One lane of every member of a group, in batches, by the group's width and the lane.
    pub columns: FxHashMap<(Width, usize), Vec<Batch<L>>>,
}

impl<L: Lane> Solver<'_, '_, L> {
    pub fn chain_cost(&self, mut width: Width, links: &[Link]) -> Option<u32> {
        let mut cost = 0;
        for link in links {
            let node = link.node(width);
            let from = std::mem::replace(&mut width, node.width);
            if !self.work.allowed.has(node.op) || !node.op.accepts(from, node.width) {
                return None;
            }
            cost += self.work.target.node_cost(&node, from, |constant| constant);
        }
        Some(cost)
    }

    pub fn chain(&mut self, term: Id, links: &[Link]) -> Id {
        let dag = &mut self.work.dag;
        links.iter().fold(term, |term, link| {
            let node = link
                .node(dag[term].width)
                .map(|constant| constant.map_or(term, |value| dag.constant_like(term, value)));
            dag.fold(node)
        })
    }

    /// Takes `links` over an entry, which the caller has checked against the goal, if that is the cheapest so far.
    pub fn take_chain(&mut self, hunt: &mut Hunt, entry: usize, links: &[Link]) {
        let own = self.bank.entries[entry];
        if let Some(cost) =
            self.chain_cost(own.width(), links).map(|cost| cost + own.cost).filter(|&cost| cost < hunt.below)
        {
            let term = self.bank.term(&mut self.work.dag, entry);
            hunt.take(self.chain(term, links), cost);
        }
    }

    /// A constant with these bits set and those clear: one of the region's own if possible, or else a simple one.
    pub fn constant(&self, width: Width, ones: L, zeros: L) -> u128 {
        let own = self.bank.group(width).map_or(&[][..], |group| &group.constants);
        let simple = [smeared(ones).get(), !smeared(zeros).get() & width.mask(), ones.get()];
        let fits = |value: &u128| value & (ones | zeros).get() == ones.get();
        [0, width.mask()].iter().chain(own).chain(&simple).copied().find(fits).unwrap_or(ones.get())
    }

    /// The cheapest term found that meets the goal and costs less than `below`, with up to `peels` operators undone.
    pub fn solve(&mut self, goal: &Goal<L>, below: u32, peels: usize) -> Option<Found> {
        if below == 0 {
            return None;
        }
        if goal.ones & goal.zeros == L::ZERO {
            let value = self.constant(goal.width, goal.ones, goal.zeros);
            return Some(Found { term: self.work.dag.constant(goal.width, value), cost: 0 });
        }
        let bank = self.bank;
        let key = (bank.kernel.digest(&goal.value), bank.kernel.digest(&goal.mask), goal.width);
        if self.fuel <= 0 || self.failed.get(&key).is_some_and(|&(bound, depth)| bound >= below && depth >= peels) {
            return None;
        }
        self.fuel -= 40;
        let mut hunt = Hunt { found: None, below };
        let members = bank.group(goal.width).map_or(&[][..], |group| bank.affordable(group, below - 1));
        let same = match goal.is_exact {
            true => bank.find(goal.width, &goal.value),
            false => members.iter().copied().find(|&entry| goal.is_met(|lane| bank.values[entry][lane])),
        };
        if let Some(entry) = same {
            self.take_chain(&mut hunt, entry, &[]);
        }
        self.fit(goal, &mut hunt, self.breadth[peels]);
        self.pair(goal, &mut hunt, self.breadth[peels]);
        if peels > 0 {
            self.peel(goal, &mut hunt, peels - 1);
        }
        if hunt.found.is_none() {
            self.failed.insert(key, (below, peels));
        }
        hunt.found
    }
}
