//! Undoing a select: given two arms, solve for the condition; given a condition and one arm, for the other arm.

use super::bank::EntryId;
use super::goal::{Goal, Wanted};
use super::peel::Peeling;
use super::solver::Synthesizer;
use crate::engine::search::has_lane;
use crate::ir::{BATCH_SIZE, Id, Lane, Op, Width};

#[derive(Clone, Copy)]
enum ArmValue {
    Constant(u128),
    Entry(EntryId),
}

/// A term that gets some lanes right, and so could be one arm of a select.
#[derive(Clone, Copy)]
struct Arm {
    value: ArmValue,
    cost: u32,
    lanes: u64,
}

/// A condition, and an arm that is right in all the lanes where the condition is `truth`.
struct Split {
    condition: EntryId,
    truth: bool,
    lanes: u64,
    arm: Arm,
}

/// All ones if the lane is in the set, and otherwise zero.
fn lane_mask<L: Lane>(lanes: u64, lane: usize) -> L {
    if has_lane(lanes, lane) { !L::ZERO } else { L::ZERO }
}

impl<L: Lane> Synthesizer<'_, '_, L> {
    pub fn peel_select(&mut self, outer: &mut Peeling<L>) {
        let width = outer.goal.width;
        if width == Width::BOOL {
            return;
        }
        let select_cost = self.work.target.least_cost(Op::Select, width, width);
        let Some(room) = outer.best.room(select_cost) else { return };
        let breadth = self.limits.breadth[outer.depth];
        let arms = self.arms(outer.goal, room, breadth);
        for [a, b] in covering_pairs(outer.goal, &arms) {
            self.solve_condition(outer, select_cost, a, b);
            self.solve_condition(outer, select_cost, b, a);
        }
        for split in self.splits(outer.goal, &arms, room, breadth) {
            self.solve_other_arm(outer, select_cost, &split);
        }
    }

    /// The constants that get the most lanes right, and then the entries that do better than anything before them.
    fn arms(&mut self, goal: &Goal<L>, room: u32, breadth: usize) -> Vec<Arm> {
        const MAX_CONSTANTS: usize = 4;
        const MAX_ARMS: usize = 64;
        let bank = self.bank;
        let mut arms = Vec::new();
        let mut unmet = goal.cared;
        while unmet != 0 {
            let value = goal.value[unmet.trailing_zeros() as usize];
            let lanes = goal.met_by(&bank.kernel, &[value; BATCH_SIZE]);
            arms.push(Arm { value: ArmValue::Constant(value.get()), cost: 0, lanes });
            unmet &= !lanes;
        }
        arms.sort_by_key(|arm| arm.lanes.count_zeros());
        arms.truncate(MAX_CONSTANTS);
        for &entry in bank.affordable(goal.width, room).iter().take(breadth) {
            self.fuel -= 2;
            let lanes = goal.met_by(&bank.kernel, &bank.values[entry]);
            if lanes.count_ones() > 1 && arms.len() < MAX_ARMS && !arms.iter().any(|arm| arm.covers(lanes)) {
                arms.push(Arm { value: ArmValue::Entry(entry), cost: bank.entries[entry].cost, lanes });
            }
        }
        arms
    }

    /// The best few: those on the region's own conditions, then the cheapest, then those that settle the most lanes.
    fn splits(&self, goal: &Goal<L>, arms: &[Arm], room: u32, breadth: usize) -> Vec<Split> {
        const MAX_SPLITS: usize = 4;
        let bank = self.bank;
        let mut splits = Vec::new();
        for &condition in bank.affordable(Width::BOOL, room).iter().take(breadth) {
            let holds = bank.kernel.equal(&bank.values[condition], L::ONE, L::ONE);
            for (truth, lanes) in [(true, holds & goal.cared), (false, !holds & goal.cared)] {
                if lanes != 0
                    && let Some(&arm) = arms.iter().find(|arm| arm.covers(lanes))
                {
                    splits.push(Split { condition, truth, lanes, arm });
                }
            }
        }
        splits.sort_by_key(|split| {
            let condition = &bank.entries[split.condition];
            (condition.leaf.is_none(), condition.cost + split.arm.cost, split.lanes.count_zeros())
        });
        splits.truncate(MAX_SPLITS);
        splits
    }

    fn solve_condition(&mut self, outer: &mut Peeling<L>, select_cost: u32, yes: Arm, no: Arm) {
        let arms_cost = match (yes.value, no.value) {
            (ArmValue::Entry(a), ArmValue::Entry(b)) => self.bank.joint_cost(a, b),
            _ => yes.cost + no.cost,
        };
        let own = select_cost + arms_cost;
        // Where both arms are right, the condition may be anything.
        let wanted =
            |lane, _| Wanted { value: lane_mask(yes.lanes, lane), mask: lane_mask(yes.lanes ^ no.lanes, lane) };
        let condition = outer.goal.inner(&self.bank.kernel, Width::BOOL, wanted);
        if let Some(found) = self.solve(&condition, outer.best.cost_bound.saturating_sub(own), outer.depth) {
            let operands = [found.term, self.arm_term(yes, outer.goal.width), self.arm_term(no, outer.goal.width)];
            outer.best.offer(self.work.dag.fold_op(Op::Select, &operands), found.cost + own);
        }
    }

    fn solve_other_arm(&mut self, outer: &mut Peeling<L>, select_cost: u32, split: &Split) {
        let bank = self.bank;
        let width = outer.goal.width;
        let known_cost = match split.arm.value {
            ArmValue::Entry(arm) => bank.joint_cost(split.condition, arm),
            ArmValue::Constant(_) => bank.entries[split.condition].cost,
        };
        let own = select_cost + known_cost;
        let rest = outer.goal.inner(&bank.kernel, width, |lane, wanted| wanted.only(lane_mask(!split.lanes, lane)));
        if let Some(found) = self.solve(&rest, outer.best.cost_bound.saturating_sub(own), outer.depth) {
            let condition = bank.term(&mut self.work.dag, split.condition);
            let arm = self.arm_term(split.arm, width);
            let operands = if split.truth { [condition, arm, found.term] } else { [condition, found.term, arm] };
            outer.best.offer(self.work.dag.fold_op(Op::Select, &operands), found.cost + own);
        }
    }

    fn arm_term(&mut self, arm: Arm, width: Width) -> Id {
        match arm.value {
            ArmValue::Entry(entry) => self.bank.term(&mut self.work.dag, entry),
            ArmValue::Constant(value) => self.work.dag.constant(width, value),
        }
    }
}

impl Arm {
    fn covers(&self, lanes: u64) -> bool {
        lanes & !self.lanes == 0
    }
}

/// The cheapest few pairs of arms that between them get every lane right.
fn covering_pairs<L>(goal: &Goal<L>, arms: &[Arm]) -> Vec<[Arm; 2]> {
    const MAX_PAIRS: usize = 2;
    let mut pairs = Vec::new();
    for (place, &a) in arms.iter().enumerate() {
        pairs.extend(arms[..place].iter().filter(|b| a.lanes | b.lanes == goal.cared).map(|&b| [a, b]));
    }
    pairs.sort_by_key(|[a, b]| a.cost + b.cost);
    pairs.truncate(MAX_PAIRS);
    pairs
}
