//! Undoing an outermost operator, which leaves a goal for its operand: often one in which fewer bits or lanes matter.

use super::goal::{Goal, smeared};
use super::solver::{Hunt, Link, Solver};
use crate::ir::lane::Shape;
use crate::ir::{BATCH_SIZE, Id, Lane, Op, Width};

/// How many of the region's own values are tried as the other operand.
const MAX_OTHERS: usize = 5;

/// A term that gets some lanes right, and so could be one arm of a select.
#[derive(Clone, Copy)]
struct Arm {
    entry: Result<usize, u128>,
    cost: u32,
    lanes: u64,
}

impl<L: Lane> Solver<'_, '_, L> {
    /// Meets the goal as `link` over a term of width `from`, whose goal `change` gives.
    #[inline]
    fn undo(
        &mut self,
        goal: &Goal<L>,
        hunt: &mut Hunt,
        peels: usize,
        (from, link): (Width, Link),
        change: impl Fn(L, L) -> (L, L),
    ) {
        let Some(own) =
            self.chain_cost(from, &[link]).filter(|&own| hunt.room(own + u32::from(peels == 0 && own > 0)).is_some())
        else {
            return;
        };
        let inner = goal.inner(&self.bank.kernel, from, |_, value, mask| change(value, mask));
        if let Some(found) = self.solve(&inner, hunt.below - own, peels) {
            hunt.take(self.chain(found.term, &[link]), found.cost + own);
        }
    }

    fn peel_casts(&mut self, goal: &Goal<L>, hunt: &mut Hunt, peels: usize) {
        for from in self.bank.groups.iter().map(|group| group.width).filter(|&from| from != goal.width) {
            let (high, sign) = (!L::of(from.mask()), L::of(from.sign_bit()));
            if from > goal.width {
                self.undo(goal, hunt, peels, (from, Link::Cast(Op::Trunc, goal.width)), |value, mask| (value, mask));
            } else if goal.ones & high == L::ZERO {
                self.undo(goal, hunt, peels, (from, Link::Cast(Op::ZExt, goal.width)), |value, mask| (value, mask));
            } else if goal
                .lanes()
                .all(|lane| [L::ZERO, goal.mask[lane] & (high | sign)].contains(&(goal.value[lane] & (high | sign))))
            {
                let folded = |bits: L| if bits & high == L::ZERO { bits } else { bits | sign };
                self.undo(goal, hunt, peels, (from, Link::Cast(Op::SExt, goal.width)), |value, mask| {
                    (folded(value), folded(mask))
                });
            }
        }
    }

    fn peel_constants(&mut self, goal: &Goal<L>, hunt: &mut Hunt, peels: usize) {
        let (width, all) = (goal.width, L::of(goal.width.mask()));
        let then = |op: Op, constant: L| (width, Link::Then(op, (constant & all).get()));
        let amount = |op: Op, by: u32| (width, Link::Then(op, by.into()));
        let (never, always, spare) = (goal.zeros & !goal.ones, goal.ones & !goal.zeros, L::BITS - width.bits());
        if never != L::ZERO {
            let constant = L::of(self.constant(width, goal.ones, never));
            self.undo(goal, hunt, peels, then(Op::And, constant), |value, mask| (value, mask & !never));
        }
        if always != L::ZERO {
            self.undo(goal, hunt, peels, then(Op::Or, always), |value, mask| (value, mask & !always));
        }
        let (low, high) = (goal.ones.trailing(), goal.ones.leading() - spare);
        if low > 0 && goal.zeros.trailing() < low {
            self.undo(goal, hunt, peels, amount(Op::Shl, low), |value, mask| (value.down(low), mask.down(low)));
        }
        if high > 0 && goal.zeros > smeared(goal.ones) {
            self.undo(goal, hunt, peels, amount(Op::LShr, high), |value, mask| (value.up(high), mask.up(high)));
        }
        let differs = |lane: usize| goal.value[lane].min(goal.mask[lane] & !goal.value[lane]);
        let copies = goal.lanes().fold(L::ZERO, |any, lane| any | differs(lane)).leading() - spare;
        if high == 0 && copies > 1 && width != Width::BOOL {
            let (by, sign) = (copies - 1, L::of(width.sign_bit()));
            let raised = |bits: L| if bits > all.down(by) { bits.up(by) | sign } else { bits.up(by) };
            self.undo(goal, hunt, peels, amount(Op::AShr, by), |value, mask| (raised(value), raised(mask)));
        }
        self.undo(goal, hunt, peels, then(Op::Xor, all), |value, mask| (!value, mask));
        if width == Width::BOOL || goal.lanes().any(|lane| goal.mask[lane] != smeared(goal.mask[lane])) {
            return;
        }
        self.undo(goal, hunt, peels, (width, Link::After(0, Op::Sub)), |value, mask| (L::ZERO.minus(value), mask));
        // A goal with a short span of values may be a narrow term, moved.
        let sign = L::of(width.sign_bit());
        for flip in [L::ZERO, sign] {
            let keys = goal.lanes().map(|lane| goal.value[lane] ^ flip);
            let (least, most) = keys.fold((all, L::ZERO), |(least, most), key| (least.min(key), most.max(key)));
            if most.minus(least) < sign && least != flip {
                self.undo(goal, hunt, peels, then(Op::Add, least ^ flip), |value, mask| {
                    (value.minus(least ^ flip), mask)
                });
                self.undo(goal, hunt, peels, (width, Link::After((most ^ flip).get(), Op::Sub)), |value, mask| {
                    ((most ^ flip).minus(value), mask)
                });
            }
        }
        let own = self.bank.group(width).map_or(&[][..], |group| &group.constants);
        for constant in own
            .iter()
            .take(3)
            .chain(&[1, width.mask()])
            .map(|&value| L::of(value))
            .filter(|_| self.is_thorough)
            .collect::<Vec<L>>()
        {
            self.undo(goal, hunt, peels, then(Op::Add, constant), |value, mask| (value.minus(constant), mask));
        }
        if self.work.dag.nodes().iter().any(|node| matches!(node.op, Op::Bswap | Op::Bitreverse)) {
            let shape = Shape::<L>::new(width, width);
            for op in [Op::Bswap, Op::Bitreverse] {
                let moved = |bits: L| shape.apply(op, bits, bits, bits);
                self.undo(goal, hunt, peels, (width, Link::Unary(op)), |value, mask| (moved(value), moved(mask)));
            }
        }
    }

    /// Undoes an operator whose other operand is one of the region's values.
    fn peel_values(&mut self, goal: &Goal<L>, hunt: &mut Hunt, peels: usize) {
        let (bank, width) = (self.bank, goal.width);
        let members = bank.group(width).map_or(&[][..], |group| &group.members);
        let shape = Shape::<L>::new(width, width);
        let carries = width != Width::BOOL && goal.lanes().all(|lane| goal.mask[lane] == smeared(goal.mask[lane]));
        for (place, &entry) in members.iter().filter(|&&entry| bank.entries[entry].leaf.is_some()).enumerate() {
            let other = &bank.values[entry];
            let mut attempt = |op: Op, is_first: bool, change: &dyn Fn(L, L, L) -> (L, L)| {
                let own = bank.entries[entry].cost + self.work.target.least_cost(op, width, width);
                if hunt.room(own + 1).is_none() {
                    return;
                }
                let inner = goal.inner(&bank.kernel, width, |lane, value, mask| change(value, mask, other[lane]));
                if let Some(found) = self.solve(&inner, hunt.below - own, peels) {
                    let term = bank.term(&mut self.work.dag, entry);
                    hunt.take(
                        self.work.dag.fold_op(op, &if is_first { [term, found.term] } else { [found.term, term] }),
                        found.cost + own,
                    );
                }
            };
            if goal.lanes().all(|lane| goal.value[lane] & !other[lane] == L::ZERO) {
                attempt(Op::And, false, &|value, mask, other| (value, mask & other));
            }
            if goal.lanes().all(|lane| other[lane] & goal.mask[lane] & !goal.value[lane] == L::ZERO) {
                attempt(Op::Or, false, &|value, mask, other| (value, mask & !other));
            }
            if place >= MAX_OTHERS {
                continue;
            }
            attempt(Op::Xor, false, &|value, mask, other| (value ^ other, mask));
            if carries {
                attempt(Op::Add, false, &|value, mask, other| (value.minus(other), mask));
                attempt(Op::Sub, false, &|value, mask, other| (value.plus(other), mask));
                attempt(Op::Sub, true, &|value, mask, other| (other.minus(value), mask));
            }
            for (op, back) in [(Op::Shl, Op::LShr), (Op::LShr, Op::Shl)].into_iter().filter(|_| width != Width::BOOL) {
                let undone = |bits: L, by: L| shape.apply(back, bits, by, by);
                let survives = |lane: usize| {
                    shape.apply(op, undone(goal.value[lane], other[lane]), other[lane], L::ZERO) == goal.value[lane]
                };
                if goal.lanes().all(|lane| other[lane] < L::of(width.value()) && survives(lane)) {
                    attempt(op, false, &|value, mask, by| (undone(value, by), undone(mask, by)));
                }
            }
        }
    }

    fn arm_term(&mut self, arm: Arm, width: Width) -> Id {
        match arm.entry {
            Ok(entry) => self.bank.term(&mut self.work.dag, entry),
            Err(value) => self.work.dag.constant(width, value),
        }
    }

    /// The constants and entries that get some lanes right, cheapest first.
    fn arms(&mut self, goal: &Goal<L>, room: u32, breadth: usize) -> Vec<Arm> {
        let (bank, mut arms, mut unseen) = (self.bank, Vec::new(), goal.cared);
        while unseen != 0 {
            let value = goal.value[unseen.trailing_zeros() as usize];
            let lanes = goal.met_by(&bank.kernel, &[value; BATCH_SIZE]);
            arms.push(Arm { entry: Err(value.get()), cost: 0, lanes });
            unseen &= !lanes;
        }
        arms.sort_by_key(|arm| arm.lanes.count_zeros());
        arms.truncate(4);
        let members = bank.group(goal.width).map_or(&[][..], |group| bank.affordable(group, room));
        for &entry in members.iter().take(breadth) {
            let lanes = goal.met_by(&bank.kernel, &bank.values[entry]);
            if lanes.count_ones() > 1 && arms.len() < BATCH_SIZE && !arms.iter().any(|arm| lanes & !arm.lanes == 0) {
                arms.push(Arm { entry: Ok(entry), cost: bank.entries[entry].cost, lanes });
            }
        }
        self.fuel -= 2 * members.len().min(breadth) as i64;
        arms
    }

    /// Given two arms, solves for the condition; given a condition and one arm, for the other arm.
    fn peel_select(&mut self, goal: &Goal<L>, hunt: &mut Hunt, peels: usize) {
        let (bank, width) = (self.bank, goal.width);
        let own = self.work.target.least_cost(Op::Select, width, width);
        let Some(room) = hunt.room(own).filter(|_| width != Width::BOOL) else { return };
        let arms = self.arms(goal, room, self.breadth[peels]);
        let in_set = |lanes: u64, lane: usize| if lanes >> lane & 1 == 1 { !L::ZERO } else { L::ZERO };
        let mut pairs: Vec<(Arm, Arm)> =
            arms.iter().enumerate().flat_map(|(at, &yes)| arms[..at].iter().map(move |&no| (yes, no))).collect();
        pairs.retain(|(yes, no)| yes.lanes | no.lanes == goal.cared);
        pairs.sort_by_key(|(yes, no)| yes.cost + no.cost);
        for (yes, no) in pairs.into_iter().take(2).flat_map(|(a, b)| [(a, b), (b, a)]) {
            let own =
                own + yes.entry.ok().zip(no.entry.ok()).map_or(yes.cost + no.cost, |(a, b)| bank.joint_cost(a, b));
            let condition = goal.inner(&bank.kernel, Width::BOOL, |lane, _, _| {
                (in_set(yes.lanes, lane), in_set(yes.lanes ^ no.lanes, lane))
            });
            if let Some(found) = self.solve(&condition, hunt.below.saturating_sub(own), peels) {
                let operands = [found.term, self.arm_term(yes, width), self.arm_term(no, width)];
                hunt.take(self.work.dag.fold_op(Op::Select, &operands), found.cost + own);
            }
        }
        let conditions = bank.group(Width::BOOL).map_or(&[][..], |group| bank.affordable(group, room));
        let mut splits: Vec<(usize, bool, u64, Arm)> = Vec::new();
        for &entry in conditions.iter().take(self.breadth[peels]) {
            let holds = bank.kernel.equal(&bank.values[entry], L::ONE, L::ONE);
            for (truth, lanes) in [(true, holds & goal.cared), (false, !holds & goal.cared)] {
                let arm = arms.iter().find(|arm| lanes != 0 && lanes & !arm.lanes == 0);
                splits.extend(arm.map(|&arm| (entry, truth, lanes, arm)));
            }
        }
        splits.sort_by_key(|&(entry, _, lanes, arm)| {
            (bank.entries[entry].leaf.is_none(), bank.entries[entry].cost + arm.cost, lanes.count_zeros())
        });
        for (entry, truth, lanes, arm) in splits.into_iter().take(4) {
            let own = own + arm.entry.map_or(bank.entries[entry].cost, |arm| bank.joint_cost(entry, arm));
            let rest = goal.inner(&bank.kernel, width, |lane, value, mask| (value, mask & in_set(!lanes, lane)));
            if let Some(found) = self.solve(&rest, hunt.below.saturating_sub(own), peels) {
                let (condition, arm) = (bank.term(&mut self.work.dag, entry), self.arm_term(arm, width));
                let operands = if truth { [condition, arm, found.term] } else { [condition, found.term, arm] };
                hunt.take(self.work.dag.fold_op(Op::Select, &operands), found.cost + own);
            }
        }
    }

    /// `peels` more operators may be undone after this one.
    pub fn peel(&mut self, goal: &Goal<L>, hunt: &mut Hunt, peels: usize) {
        self.peel_casts(goal, hunt, peels);
        self.peel_select(goal, hunt, peels);
        self.peel_constants(goal, hunt, peels);
        if self.is_thorough {
            self.peel_values(goal, hunt, peels);
        }
    }
}
