//! Finding a term that meets a goal, top down, with the bank for its operands.
//!
//! A goal is met by an entry itself; by one or two operators over an entry, their constants solved for ([`super::fit`]);
//! by an operator over two entries ([`super::pairs`]); or by undoing an operator and meeting the goal that this leaves
//! for its operand ([`super::peel`]).

use super::bank::{Bank, EntryId};
use super::goal::{Goal, smeared};
use super::grow::Layer;
use crate::engine::search::Workspace;
use crate::ir::{Batch, Id, Lane, Node, Op, Width};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(in crate::engine::search) struct Found {
    pub term: Id,
    pub cost: u32,
}

/// The best term for a goal so far.
pub(super) struct Best {
    found: Option<Found>,
    /// What a better one must cost less than.
    pub cost_bound: u32,
}

impl Best {
    /// The most that the operands may cost if the operator costs `own`.
    #[inline]
    pub fn room(&self, own: u32) -> Option<u32> {
        self.cost_bound.checked_sub(own + 1)
    }

    #[inline]
    pub fn is_beaten_by(&self, cost: u32) -> bool {
        cost < self.cost_bound
    }

    pub fn offer(&mut self, term: Id, cost: u32) {
        if self.is_beaten_by(cost) {
            self.found = Some(Found { term, cost });
            self.cost_bound = cost;
        }
    }
}

/// One operator applied to a term.
#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    Unary(Op),
    /// A cast, or a three-way comparison with zero.
    Cast(Op, Width),
    /// `term op constant`. A funnel shift rotates the term.
    Right(Op, u128),
    /// `constant op term`. A funnel shift rotates the constant.
    Left(u128, Op),
}

/// An operand of a [`Step`].
#[derive(Clone, Copy, Default)]
enum Operand {
    #[default]
    Term,
    Constant(u128),
}

impl Operand {
    fn constant(self) -> Option<u128> {
        match self {
            Operand::Term => None,
            Operand::Constant(value) => Some(value),
        }
    }
}

/// `a op b`, where a funnel shift is a rotation of `a`.
pub(super) fn binary_node<I: Copy + Default>(op: Op, width: Width, a: I, b: I) -> Node<I> {
    if op.is_funnel() { Node::new(op, width, &[a, a, b]) } else { Node::new(op, width, &[a, b]) }
}

impl Step {
    fn node(self, from: Width) -> Node<Operand> {
        use Operand::{Constant, Term};
        let result = |op: Op| if op.is_comparison() { Width::BOOL } else { from };
        match self {
            Step::Unary(op) => Node::new(op, from, &[Term]),
            Step::Cast(op, to) if op.arity() == 2 => Node::new(op, to, &[Term, Constant(0)]),
            Step::Cast(op, to) => Node::new(op, to, &[Term]),
            Step::Right(op, value) => binary_node(op, result(op), Term, Constant(value)),
            Step::Left(value, op) => binary_node(op, result(op), Constant(value), Term),
        }
    }
}

#[derive(PartialEq, Eq, Hash)]
struct GoalDigest {
    value: u64,
    mask: u64,
    width: Width,
}

/// The limits within which a goal was not met.
struct Failure {
    cost_bound: u32,
    depth: usize,
}

pub(super) struct Synthesizer<'s, 'a, L> {
    pub work: &'s mut Workspace<'a>,
    pub bank: &'s Bank<L>,
    pub limits: &'s Limits,
    /// What is left of [`Limits::fuel`].
    pub fuel: i64,
    failures: FxHashMap<GoalDigest, Failure>,
    /// One lane of every member of a group, in batches, by the group's width and the lane.
    pub columns: FxHashMap<(Width, usize), Vec<Batch<L>>>,
}

impl<'s, 'a, L: Lane> Synthesizer<'s, 'a, L> {
    pub fn new(work: &'s mut Workspace<'a>, bank: &'s Bank<L>, limits: &'s Limits) -> Self {
        Synthesizer {
            work,
            bank,
            limits,
            fuel: limits.fuel,
            failures: FxHashMap::default(),
            columns: FxHashMap::default(),
        }
    }

    /// What the steps cost on a term of some width, if they are allowed there.
    pub fn cost_of_steps(&self, mut width: Width, steps: &[Step]) -> Option<u32> {
        let mut cost = 0;
        for step in steps {
            let node = step.node(width);
            if !self.work.allowed.has(node.op) || !node.op.accepts(width, node.width) {
                return None;
            }
            cost += self.work.target.node_cost(&node, width, Operand::constant);
            width = node.width;
        }
        Some(cost)
    }

    pub fn apply_steps(&mut self, mut term: Id, steps: &[Step]) -> Id {
        let dag = &mut self.work.dag;
        for step in steps {
            let node = step.node(dag[term].width).map(|operand| match operand {
                Operand::Term => term,
                Operand::Constant(value) => dag.constant_like(term, value),
            });
            term = dag.fold(node);
        }
        term
    }

    /// Offers `steps` over an entry. The caller has checked them against the goal.
    pub fn offer_steps(&mut self, best: &mut Best, id: EntryId, steps: &[Step]) {
        let entry = &self.bank.entries[id];
        let Some(own) = self.cost_of_steps(entry.width(), steps) else { return };
        let cost = entry.cost + own;
        if best.is_beaten_by(cost) {
            let term = self.bank.term(&mut self.work.dag, id);
            best.offer(self.apply_steps(term, steps), cost);
        }
    }

    /// A constant with these bits set and those clear: one of the region's own if possible, or else a simple one.
    pub fn constant(&self, width: Width, ones: L, zeros: L) -> u128 {
        let trivial = [0, width.mask()];
        let runs = [smeared(ones).get(), !smeared(zeros).get() & width.mask()];
        let mut choices = trivial.iter().chain(self.bank.region_constants(width)).chain(&runs).copied();
        choices.find(|value| value & (ones | zeros).get() == ones.get()).unwrap_or(ones.get())
    }

    fn matching_entry(&self, goal: &Goal<L>, max_cost: u32) -> Option<EntryId> {
        if goal.is_exact {
            return self.bank.find(goal.width, &goal.value);
        }
        let mut entries = self.bank.affordable(goal.width, max_cost).iter().copied();
        entries.find(|&entry| goal.is_met(|lane| self.bank.values[entry][lane]))
    }

    /// The cheapest term found that meets the goal and costs less than `cost_bound`, with up to `depth` operators undone.
    pub fn solve(&mut self, goal: &Goal<L>, cost_bound: u32, depth: usize) -> Option<Found> {
        const FUEL_PER_GOAL: i64 = 40;
        if cost_bound == 0 {
            return None;
        }
        let is_constant = goal.ones & goal.zeros == L::ZERO;
        if is_constant {
            let value = self.constant(goal.width, goal.ones, goal.zeros);
            return Some(Found { term: self.work.dag.constant(goal.width, value), cost: 0 });
        }
        let kernel = &self.bank.kernel;
        let digest =
            GoalDigest { value: kernel.digest(&goal.value), mask: kernel.digest(&goal.mask), width: goal.width };
        let has_failed =
            self.failures.get(&digest).is_some_and(|old| old.cost_bound >= cost_bound && old.depth >= depth);
        if self.fuel <= 0 || has_failed {
            return None;
        }
        self.fuel -= FUEL_PER_GOAL;
        let mut best = Best { found: None, cost_bound };
        if let Some(entry) = self.matching_entry(goal, cost_bound - 1) {
            self.offer_steps(&mut best, entry, &[]);
        }
        let breadth = self.limits.breadth[depth];
        self.fit(goal, &mut best, breadth);
        self.pair(goal, &mut best, breadth);
        if depth > 0 {
            self.peel(goal, &mut best, depth - 1);
        }
        if best.found.is_none() {
            self.failures.insert(digest, Failure { cost_bound, depth });
        }
        best.found
    }
}

/// What one attempt at one site may do.
pub(in crate::engine::search) struct Limits {
    /// The layers of the bank above the region's own values.
    pub layers: &'static [Layer],
    /// How many entries are looked at for a goal, by the number of operators that may still be undone. So its length
    /// bounds that number.
    pub breadth: &'static [usize],
    /// Roughly the candidates that the solver may try.
    pub fuel: i64,
    /// Whether the site may be an unrolled loop. Its inner values are then of no use as leaves, and counts are undone.
    pub is_for_loops: bool,
}

impl Limits {
    pub const fn new(layers: &'static [Layer], breadth: &'static [usize], fuel: i64) -> Limits {
        Limits { layers, breadth, fuel, is_for_loops: false }
    }

    pub fn enumerates(&self) -> bool {
        !self.layers.is_empty()
    }
}
