//! Is the goal one operator over two entries?
//!
//! An invertible operator is met in the middle: each entry names the one vector that would complete it, and that is
//! looked up. For `and` and `or`, only entries whose bits allow it are paired. For the rest the bank is turned on its
//! side, so that one vector operation tries an operator on 64 entries at one sample.

use super::bank::{EntryId, Group};
use super::goal::Goal;
use super::solver::{Best, Synthesizer, binary_node};
use crate::engine::search::{domain, has_lane, ones_of};
use crate::ir::{BATCH_SIZE, Batch, Lane, Op, Width};
use std::ops::Range;

const WORD_OPS: &[Op] = {
    use Op::*;
    &[
        Add, Sub, Xor, Mul, Shl, LShr, AShr, UMin, UMax, SMin, SMax, UAddSat, USubSat, SAddSat, SSubSat, Fshl, Fshr,
        UCmp, SCmp, UDiv, URem, SDiv, SRem,
    ]
};
const TESTS: &[Op] = &[Op::Eq, Op::Ult, Op::Slt, Op::UAddO, Op::SAddO, Op::SSubO, Op::UMulO, Op::SMulO];
const BOOLEAN_OPS: &[Op] = &[Op::Xor, Op::Eq, Op::Ult];
const ORDERINGS: &[Op] = &[Op::UCmp, Op::SCmp];

/// The comparison that is false where this one is true, with its operands exchanged.
fn inverse(op: Op) -> Option<Op> {
    match op {
        Op::Eq => Some(Op::Ne),
        Op::Ult => Some(Op::Ule),
        Op::Slt => Some(Op::Sle),
        _ => None,
    }
}

/// The operators that are worth sweeping for a goal, over operands of some width.
fn operators<L: Lane>(goal: &Goal<L>, from: Width) -> impl Iterator<Item = Op> {
    let ops = if goal.width == Width::BOOL {
        if from == Width::BOOL { BOOLEAN_OPS } else { TESTS }
    } else if from == goal.width {
        WORD_OPS
    } else {
        ORDERINGS
    };
    // An ordering is -1, 0 or 1, and so every bit of it varies.
    let may_be_ordering = goal.ones & goal.zeros == goal.bits()
        && goal.lanes().all(|lane| goal.value[lane] <= L::ONE || goal.value[lane] == goal.mask[lane]);
    ops.iter().copied().filter(move |op| match op {
        Op::Add | Op::Sub | Op::Xor => !goal.is_exact,
        Op::UCmp | Op::SCmp => may_be_ordering,
        _ => true,
    })
}

/// An operator with one operand fixed.
#[derive(Clone, Copy)]
struct Section {
    op: Op,
    fixed: EntryId,
    is_fixed_first: bool,
}

impl Section {
    fn operands<T>(self, fixed: T, other: T) -> [T; 2] {
        if self.is_fixed_first { [fixed, other] } else { [other, fixed] }
    }
}

impl<L: Lane> Synthesizer<'_, '_, L> {
    pub fn pair(&mut self, goal: &Goal<L>, best: &mut Best, breadth: usize) {
        let bank = self.bank;
        let Some(room) = best.room(1) else { return };
        let members = bank.affordable(goal.width, room);
        let members = &members[..members.len().min(breadth)];
        self.cover(goal, best, members);
        if goal.is_exact {
            self.meet_in_the_middle(goal, best, members);
        }
        for group in &bank.groups {
            self.sweep_group(goal, best, group, room, breadth);
        }
    }

    /// Offers `a op b` if it meets the goal. A funnel shift rotates `a`.
    fn try_pair(&mut self, goal: &Goal<L>, best: &mut Best, op: Op, [a, b]: [EntryId; 2]) {
        let bank = self.bank;
        let from = bank.entries[a].width();
        let cost = bank.joint_cost(a, b) + self.work.target.least_cost(op, from, goal.width);
        if !best.is_beaten_by(cost) || !self.work.allowed.has(op) {
            return;
        }
        self.fuel -= 2;
        let node = binary_node(op, goal.width, a, b);
        let mut result = [L::ZERO; BATCH_SIZE];
        bank.kernel.map(op, from, goal.width, node.operands.map(|arg| &bank.values[arg]), &mut result);
        // A division would trap even where its result does not matter.
        let must_be_inside = if op.is_division() { u64::MAX } else { goal.cared };
        let outside = domain::lanes_outside(&bank.kernel, op, from, &bank.values[a], &bank.values[b]);
        if goal.met_by(&bank.kernel, &result) == goal.cared && outside & must_be_inside == 0 {
            let node = node.map(|arg| bank.term(&mut self.work.dag, arg));
            best.offer(self.work.dag.fold(node), cost);
        }
    }

    fn meet_in_the_middle(&mut self, goal: &Goal<L>, best: &mut Best, members: &[EntryId]) {
        let bank = self.bank;
        let mut partner = [L::ZERO; BATCH_SIZE];
        self.fuel -= 3 * members.len() as i64;
        for &a in members {
            let known = &bank.values[a];
            for op in [Op::Xor, Op::Add, Op::Sub] {
                let (undo, left, right) = match op {
                    Op::Xor => (Op::Xor, &goal.value, known),
                    Op::Add => (Op::Sub, &goal.value, known),
                    _ => (Op::Sub, known, &goal.value),
                };
                bank.kernel.map(undo, goal.width, goal.width, [left, right, right], &mut partner);
                if let Some(b) = bank.find(goal.width, &partner) {
                    self.try_pair(goal, best, op, [a, b]);
                }
            }
        }
    }

    /// Pairs for `and` and `or`.
    fn cover(&mut self, goal: &Goal<L>, best: &mut Best, members: &[EntryId]) {
        const MAX_OPERANDS: usize = 96;
        let values = &self.bank.values;
        self.fuel -= members.len() as i64;
        // With both sides complemented, an `or` is an `and`.
        for (op, flip) in [(Op::And, L::ZERO), (Op::Or, !L::ZERO)] {
            let value = |entry: EntryId, lane: usize| values[entry][lane] ^ flip;
            let has_every_one = |&entry: &EntryId| {
                goal.lanes().all(|lane| (goal.value[lane] ^ flip) & goal.mask[lane] & !value(entry, lane) == L::ZERO)
            };
            let operands: Vec<EntryId> = members.iter().copied().filter(has_every_one).take(MAX_OPERANDS).collect();
            self.fuel -= (operands.len() * operands.len() / 8) as i64;
            for (place, &a) in operands.iter().enumerate() {
                for &b in &operands[..place] {
                    if goal.is_met(|lane| (value(a, lane) & value(b, lane)) ^ flip) {
                        self.try_pair(goal, best, op, [a, b]);
                    }
                }
            }
        }
    }

    /// Tries each pair of a group's members once, with the cheaper one fixed. Together they may cost `room`.
    fn sweep_group(&mut self, goal: &Goal<L>, best: &mut Best, group: &Group, room: u32, breadth: usize) {
        let bank = self.bank;
        let priced: Vec<(Op, u32)> = operators(goal, group.width)
            .map(|op| (op, self.work.target.least_cost(op, group.width, goal.width)))
            .collect();
        let fuel_floor = self.fuel - 12 * breadth as i64 - 400;
        for (place, &fixed) in group.members.iter().enumerate() {
            let fixed_cost = bank.entries[fixed].cost;
            if 2 * fixed_cost > room {
                break;
            }
            for &(op, cost) in &priced {
                let Some(room) = best.room(cost + fixed_cost) else { continue };
                let is_rare = op.is_division() || op.overflow_base().is_some();
                let end = bank.affordable(group.width, room).len().min(if is_rare { BATCH_SIZE } else { breadth });
                self.sweep_members(goal, best, op, group, place..end);
            }
            if self.fuel < fuel_floor {
                break;
            }
        }
    }

    /// Tries `op` between the first of some members and each of them, a batch of members at a time.
    fn sweep_members(&mut self, goal: &Goal<L>, best: &mut Best, op: Op, group: &Group, places: Range<usize>) {
        if places.is_empty() {
            return;
        }
        let fixed = group.members[places.start];
        for batch in places.start / BATCH_SIZE..places.end.div_ceil(BATCH_SIZE) {
            let first = places.start.saturating_sub(batch * BATCH_SIZE);
            let end = (places.end - batch * BATCH_SIZE).min(BATCH_SIZE);
            let candidates = (u64::MAX << first) & (u64::MAX >> (BATCH_SIZE - end));
            self.sweep(goal, best, Section { op, fixed, is_fixed_first: false }, group, batch, candidates);
            if !op.is_commutative() {
                self.sweep(goal, best, Section { op, fixed, is_fixed_first: true }, group, batch, candidates);
            }
        }
    }

    /// Applies a section to `candidates`, a set of the members in one batch, sample by sample until one is left at most.
    fn sweep(
        &mut self,
        goal: &Goal<L>,
        best: &mut Best,
        section: Section,
        group: &Group,
        batch: usize,
        candidates: u64,
    ) {
        let Section { op, fixed, .. } = section;
        let kernel = self.bank.kernel;
        let mut result = [L::ZERO; BATCH_SIZE];
        let mut always_right = candidates;
        // A comparison that is always wrong has an inverse that is right.
        let mut always_wrong = if inverse(op).is_some() { candidates } else { 0 };
        for lane in goal.lanes() {
            self.fuel -= if op.is_division() { 16 } else { 1 };
            let repeated = [self.bank.values[fixed][lane]; BATCH_SIZE];
            let [a, b] = section.operands(&repeated, self.column(group, lane, batch));
            kernel.map(op, group.width, goal.width, if op.is_funnel() { [a, a, b] } else { [a, b, b] }, &mut result);
            let right = kernel.equal(&result, goal.mask[lane], goal.value[lane]);
            always_right &= right;
            always_wrong &= !right;
            if (always_right | always_wrong).count_ones() <= 1 {
                break;
            }
        }
        for place in ones_of((always_right | always_wrong).into()).map(|place| place as usize) {
            let [a, b] = section.operands(fixed, group.members[batch * BATCH_SIZE + place]);
            match inverse(op) {
                Some(inverse) if has_lane(always_wrong, place) => self.try_pair(goal, best, inverse, [b, a]),
                _ => self.try_pair(goal, best, op, [a, b]),
            }
        }
    }

    /// The values in one lane of a batch of a group's members.
    fn column(&mut self, group: &Group, lane: usize, batch: usize) -> &Batch<L> {
        let values = &self.bank.values;
        let batches = self.columns.entry((group.width, lane)).or_default();
        while batches.len() <= batch {
            let members = &group.members[batches.len() * BATCH_SIZE..];
            batches.push(std::array::from_fn(|at| members.get(at).map_or(L::ZERO, |&entry| values[entry][lane])));
        }
        &batches[batch]
    }
}
