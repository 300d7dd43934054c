//! Undoing the operators that loops stand for: a count of zeros, a constant shifted by some amount, and a deposit.

use super::goal::{Goal, Wanted};
use super::peel::Peeling;
use super::solver::{Step, Synthesizer};
use crate::ir::{Id, Lane, Op, Width, lane};

/// What a count says of the word that it counts in.
#[derive(Clone, Copy, PartialEq)]
enum Count {
    Trailing,
    Leading,
    /// The place of the highest one.
    Log2,
    /// One more than that.
    Length,
}

impl Count {
    /// The bits that this count settles, and their values.
    fn settles<L: Lane>(self, count: u32, width: Width) -> Wanted<L> {
        let all = width.mask();
        let (value, mask) = match self {
            Count::Length => return Count::Log2.settles(count.wrapping_sub(1), width),
            _ if count >= width.bits() => (0, all),
            Count::Trailing => (1 << count, all >> (width.bits() - 1 - count)),
            Count::Leading => (width.sign_bit() >> count, all << (width.bits() - 1 - count)),
            Count::Log2 => (1 << count, all << count),
        };
        Wanted { value: L::of(value), mask: L::of(mask & all) }
    }

    fn steps(self, from: Width, to: Width) -> Vec<Step> {
        let mut steps = vec![Step::Unary(if self == Count::Trailing { Op::Cttz } else { Op::Ctlz })];
        if matches!(self, Count::Log2 | Count::Length) {
            steps.push(Step::Left(from.value() - u128::from(self == Count::Log2), Op::Sub));
        }
        if from != to {
            steps.push(Step::Cast(if from < to { Op::ZExt } else { Op::Trunc }, to));
        }
        steps
    }
}

/// The one value of a goal that is no place in a word of some width, if it has one. `None` if it has several.
fn value_for_none<L: Lane>(goal: &Goal<L>, width: Width) -> Option<Option<u128>> {
    let mut others = goal.lanes().map(|lane| goal.value[lane].get()).filter(|&value| value >= width.value());
    let first = others.next();
    others.all(|other| Some(other) == first).then_some(first)
}

impl<L: Lane> Synthesizer<'_, '_, L> {
    /// A goal of small numbers may be the place of a word's lowest or highest one, with one other value for zero.
    pub fn peel_counts(&mut self, outer: &mut Peeling<L>) {
        let (goal, bank) = (outer.goal, self.bank);
        for from in bank.groups.iter().map(|group| group.width).filter(|from| from.bits() >= 8) {
            let Some(none) = value_for_none(goal, from) else { continue };
            for count in [Count::Trailing, Count::Leading, Count::Log2, Count::Length] {
                let steps = count.steps(from, goal.width);
                let at_zero = if count == Count::Log2 { from.mask() } else { from.value() } & goal.width.mask();
                let special = none.filter(|&value| value != at_zero);
                if count == Count::Length && special.is_some() {
                    continue;
                }
                let target = self.work.target;
                let test = special.map_or(0, |_| {
                    target.least_cost(Op::Eq, from, Width::BOOL) + target.least_cost(Op::Select, goal.width, goal.width)
                });
                let Some(own) =
                    self.cost_of_steps(from, &steps).map(|own| own + test).filter(|&own| outer.best.is_beaten_by(own))
                else {
                    continue;
                };
                let wanted = |_, wanted: Wanted<L>| {
                    let settled = count.settles(wanted.value.get().min(from.value()) as u32, from);
                    if wanted.mask == L::ZERO { wanted } else { settled }
                };
                let inner = goal.inner(&bank.kernel, from, wanted);
                let Some(found) = self.solve(&inner, outer.best.cost_bound - own, outer.depth) else { continue };
                let counted = self.apply_steps(found.term, &steps);
                let term = special.map_or(counted, |value| self.unless_zero(found.term, counted, value));
                outer.best.offer(term, found.cost + own);
            }
        }
    }

    fn unless_zero(&mut self, word: Id, term: Id, value: u128) -> Id {
        let dag = &mut self.work.dag;
        let operands = [dag.fold_constant(Op::Eq, word, 0), dag.constant_like(term, value), term];
        dag.fold_op(Op::Select, &operands)
    }

    /// A goal of single bits or of masks from one end may be a constant, shifted by an amount.
    pub fn peel_amounts(&mut self, outer: &mut Peeling<L>) {
        let (goal, width) = (outer.goal, outer.goal.width);
        let [all, top] = [width.mask(), width.sign_bit()];
        for (constant, op) in
            [(1, Op::Shl), (2, Op::Shl), (all, Op::Shl), (all, Op::LShr), (top, Op::LShr), (top, Op::AShr)]
        {
            let amount = |value: L| {
                let value = value.get();
                let [above, below] =
                    [value.leading_zeros() - (128 - width.bits()), value.trailing_zeros().min(width.bits())];
                let amount = match op {
                    Op::Shl => below.checked_sub(constant.trailing_zeros())?,
                    Op::LShr => above,
                    _ => (width.bits() - 1).checked_sub(below)?,
                };
                (amount < width.bits() && lane::binary(op, width, constant & all, amount.into()) == value)
                    .then_some(L::of(amount.into()))
            };
            if goal.lanes().all(|lane| goal.mask[lane] == L::of(all) && amount(goal.value[lane]).is_some()) {
                self.undo(outer, Step::Left(constant & all, op), |wanted| {
                    wanted.with_value(amount(wanted.value).unwrap_or(L::ZERO))
                });
            }
        }
    }
}
