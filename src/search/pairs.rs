//! Is the goal one operator over two entries?
//!
//! An invertible operator is met in the middle: each entry names the one vector that would complete it, and that is
//! looked up. For `and` and `or`, only entries whose bits allow it are paired. For the rest the bank is turned on its
//! side, so that one vector operation tries an operator on 64 entries at one sample.

use super::bank::Group;
use super::goal::Goal;
use super::pool::outside;
use super::solver::{Hunt, Solver};
use crate::ir::{BATCH_SIZE, Batch, Lane, Node, Op, Width};

const WORD_OPS: &[Op] = {
    use Op::*;
    &[
        Add, Sub, Xor, Mul, Shl, LShr, AShr, UMin, UMax, SMin, SMax, UAddSat, USubSat, SAddSat, SSubSat, Fshl, Fshr,
        UCmp, SCmp, UDiv, URem, SDiv, SRem,
    ]
};
const TESTS: &[Op] = &[Op::Eq, Op::Ult, Op::Slt, Op::UAddO, Op::SAddO, Op::SSubO, Op::UMulO, Op::SMulO];

/// The comparison that is false where this one is true, with its operands exchanged.
fn opposite(op: Op) -> Option<Op> {
    match op {
        Op::Eq => Some(Op::Ne),
        Op::Ult => Some(Op::Ule),
        Op::Slt => Some(Op::Sle),
        _ => None,
    }
}

impl<L: Lane> Solver<'_, '_, L> {
    /// Takes `a op b` if it meets the goal and is the cheapest so far. A funnel shift rotates `a`.
    fn try_pair(&mut self, goal: &Goal<L>, hunt: &mut Hunt, op: Op, [a, b]: [usize; 2]) {
        let (bank, from) = (self.bank, self.bank.entries[a].width());
        let cost = bank.joint_cost(a, b) + self.work.target.least_cost(op, from, goal.width);
        if cost >= hunt.below || !self.work.allowed.has(op) {
            return;
        }
        self.fuel -= 2;
        let (node, mut out) = (Node::new(op, goal.width, &[a, a, b][3 - op.arity()..]), [L::ZERO; BATCH_SIZE]);
        bank.kernel.map(op, from, goal.width, node.operands.map(|arg| &bank.values[arg]), &mut out);
        let stray = outside(&bank.kernel, op, from, &bank.values[a], &bank.values[b]);
        if goal.met_by(&bank.kernel, &out) == goal.cared
            && stray & if op.is_division() { u64::MAX } else { goal.cared } == 0
        {
            let node = node.map(|arg| bank.term(&mut self.work.dag, arg));
            hunt.take(self.work.dag.fold(node), cost);
        }
    }

    fn meet_in_the_middle(&mut self, goal: &Goal<L>, hunt: &mut Hunt, members: &[usize]) {
        let (bank, mut wanted) = (self.bank, [L::ZERO; BATCH_SIZE]);
        self.fuel -= 3 * members.len() as i64;
        for &a in members {
            let (own, value) = (&bank.values[a], &goal.value);
            for (op, undo, operands) in
                [(Op::Xor, Op::Xor, [value, own]), (Op::Add, Op::Sub, [value, own]), (Op::Sub, Op::Sub, [own, value])]
            {
                bank.kernel.map(undo, goal.width, goal.width, [operands[0], operands[1], own], &mut wanted);
                if let Some(b) = bank.find(goal.width, &wanted) {
                    self.try_pair(goal, hunt, op, [a, b]);
                }
            }
        }
    }

    fn cover(&mut self, goal: &Goal<L>, hunt: &mut Hunt, members: &[usize]) {
        const MAX_KEPT: usize = 96;
        let values = &self.bank.values;
        self.fuel -= members.len() as i64;
        // With both sides complemented, an `or` is an `and`.
        for (op, flip) in [(Op::And, L::ZERO), (Op::Or, !L::ZERO)] {
            let allows = |&a: &usize| {
                goal.lanes()
                    .all(|lane| (goal.value[lane] ^ flip) & goal.mask[lane] & !(values[a][lane] ^ flip) == L::ZERO)
            };
            let kept: Vec<usize> = members.iter().copied().filter(allows).take(MAX_KEPT).collect();
            self.fuel -= (kept.len() * kept.len() / 8) as i64;
            for (at, &a) in kept.iter().enumerate() {
                for &b in kept[..at]
                    .iter()
                    .filter(|&&b| goal.is_met(|lane| ((values[a][lane] ^ flip) & (values[b][lane] ^ flip)) ^ flip))
                {
                    self.try_pair(goal, hunt, op, [a, b]);
                }
            }
        }
    }

    fn column(&mut self, group: &Group, lane: usize, chunk: usize) -> &Batch<L> {
        let (column, values) = (self.columns.entry((group.width, lane)).or_default(), &self.bank.values);
        while column.len() <= chunk {
            let members = &group.members[column.len() * BATCH_SIZE..];
            column.push(std::array::from_fn(|at| members.get(at).map_or(L::ZERO, |&entry| values[entry][lane])));
        }
        &column[chunk]
    }

    /// Tries `op` between the entry `b` and the members in one chunk of a group that `alive` picks.
    fn sweep(
        &mut self,
        goal: &Goal<L>,
        hunt: &mut Hunt,
        (op, b, is_first): (Op, usize, bool),
        group: &Group,
        chunk: usize,
        alive: u64,
    ) {
        let (kernel, mut out) = (self.bank.kernel, [L::ZERO; BATCH_SIZE]);
        let (mut right, mut reversed) = (alive, if opposite(op).is_some() { alive } else { 0 });
        for lane in goal.lanes() {
            self.fuel -= if op.is_division() { 16 } else { 1 };
            let fixed = [self.bank.values[b][lane]; BATCH_SIZE];
            let column = self.column(group, lane, chunk);
            let [x, y] = if is_first { [&fixed, column] } else { [column, &fixed] };
            kernel.map(op, group.width, goal.width, if op.is_funnel() { [x, x, y] } else { [x, y, y] }, &mut out);
            let met = kernel.equal(&out, goal.mask[lane], goal.value[lane]);
            (right, reversed) = (right & met, reversed & !met);
            if (right | reversed).count_ones() <= 1 {
                break;
            }
        }
        let mut left = right | reversed;
        while left != 0 {
            let (at, a) = (left.trailing_zeros(), group.members[chunk * BATCH_SIZE + left.trailing_zeros() as usize]);
            match opposite(op).filter(|_| reversed >> at & 1 == 1) {
                Some(opposite) => self.try_pair(goal, hunt, opposite, if is_first { [a, b] } else { [b, a] }),
                None => self.try_pair(goal, hunt, op, if is_first { [b, a] } else { [a, b] }),
            }
            left &= left - 1;
        }
    }

    pub fn pair(&mut self, goal: &Goal<L>, hunt: &mut Hunt, breadth: usize) {
        let (bank, Some(room)) = (self.bank, hunt.room(1)) else { return };
        if let Some(group) = bank.group(goal.width) {
            let members = bank.affordable(group, room);
            let members = &members[..members.len().min(breadth)];
            self.cover(goal, hunt, members);
            if goal.is_exact {
                self.meet_in_the_middle(goal, hunt, members);
            }
        }
        let is_tiny = goal.ones & goal.zeros == goal.bits()
            && goal.lanes().all(|lane| goal.value[lane] <= L::ONE || goal.value[lane] == goal.mask[lane]);
        for group in &bank.groups {
            let ops = match (goal.width == Width::BOOL, group.width == Width::BOOL) {
                (true, true) => &[Op::Xor, Op::Eq, Op::Ult][..],
                (true, false) => TESTS,
                (false, false) if group.width == goal.width => WORD_OPS,
                _ => &[Op::UCmp, Op::SCmp],
            };
            let is_looked_up = |op: Op| goal.is_exact && matches!(op, Op::Add | Op::Sub | Op::Xor);
            let ops = ops.iter().filter(|&&op| !is_looked_up(op) && (is_tiny || !matches!(op, Op::UCmp | Op::SCmp)));
            let priced: Vec<(Op, u32)> =
                ops.map(|&op| (op, self.work.target.least_cost(op, group.width, goal.width))).collect();
            let stop = self.fuel - 12 * breadth as i64 - 400;
            // Each pair is tried once, with `b` the cheaper.
            for (place, &b) in group.members.iter().enumerate().take_while(|(_, b)| 2 * bank.entries[**b].cost <= room)
            {
                for &(op, cost) in &priced {
                    let Some(room) = hunt.room(cost + bank.entries[b].cost) else { continue };
                    let is_rare = op.is_division() || op.overflow_base().is_some();
                    let end = bank.affordable(group, room).len().min(if is_rare { BATCH_SIZE } else { breadth });
                    for chunk in (place / BATCH_SIZE..end.div_ceil(BATCH_SIZE)).filter(|_| place < end) {
                        let (from, to) =
                            (place.saturating_sub(chunk * BATCH_SIZE), (end - chunk * BATCH_SIZE).min(BATCH_SIZE));
                        for is_first in [false, true].into_iter().take(2 - usize::from(op.is_commutative())) {
                            self.sweep(
                                goal,
                                hunt,
                                (op, b, is_first),
                                group,
                                chunk,
                                (u64::MAX >> (BATCH_SIZE - to)) & (u64::MAX << from),
                            );
                        }
                    }
                }
                if self.fuel < stop {
                    break;
                }
            }
        }
    }
}
