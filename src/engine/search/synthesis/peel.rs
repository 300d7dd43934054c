//! Undoing an outermost operator, which leaves a goal for its operand: often one in which fewer bits or lanes matter.

use super::bank::EntryId;
use super::goal::{Goal, Span, Wanted, smeared};
use super::solver::{Best, Step, Synthesizer};
use crate::ir::lane::Shape;
use crate::ir::{Lane, Op, Width};

/// A goal whose outermost operator is being guessed.
pub(super) struct Peeling<'p, L> {
    pub goal: &'p Goal<L>,
    pub best: &'p mut Best,
    /// How many more operators may be undone after this one.
    pub depth: usize,
}

/// An operator with one of the region's values as an operand.
#[derive(Clone, Copy)]
enum WithValue {
    /// `term op value`.
    Right(Op, EntryId),
    /// `value op term`.
    Left(EntryId, Op),
}

impl<L: Lane> Synthesizer<'_, '_, L> {
    pub fn peel(&mut self, goal: &Goal<L>, best: &mut Best, depth: usize) {
        let outer = &mut Peeling { goal, best, depth };
        if self.limits.is_for_loops {
            return self.peel_for_loops(outer);
        }
        self.peel_casts(outer);
        self.peel_select(outer);
        self.peel_masks(outer);
        self.peel_shifts(outer);
        self.undo(outer, Step::Right(Op::Xor, goal.width.mask()), |wanted| wanted.with_value(!wanted.value));
        if goal.admits_arithmetic() {
            self.peel_sums(outer);
            self.peel_reorderings(outer);
        }
        if self.limits.enumerates() {
            self.peel_values(outer);
        }
    }

    /// The few operators that a loop's closed form is mostly made of, so that the search can go deeper.
    fn peel_for_loops(&mut self, outer: &mut Peeling<L>) {
        if outer.goal.admits_arithmetic() {
            self.peel_counts(outer);
            self.peel_amounts(outer);
        }
        self.peel_values(outer);
        self.undo(outer, Step::Right(Op::Xor, outer.goal.width.mask()), |wanted| wanted.with_value(!wanted.value));
        self.peel_masks(outer);
        self.peel_casts(outer);
    }

    /// Meets the goal as `step` over a term of its own width. `change` says what is then wanted of that term.
    #[inline]
    pub fn undo(&mut self, outer: &mut Peeling<L>, step: Step, change: impl Fn(Wanted<L>) -> Wanted<L>) {
        self.undo_from(outer, outer.goal.width, step, change);
    }

    #[inline]
    fn undo_from(&mut self, outer: &mut Peeling<L>, from: Width, step: Step, change: impl Fn(Wanted<L>) -> Wanted<L>) {
        let Some(own) = self.cost_of_steps(from, &[step]) else { return };
        // The step over a bare entry has been tried by `fit`, so the last peel needs room for one more operator.
        let least_inner = u32::from(outer.depth == 0 && own > 0);
        if !outer.best.is_beaten_by(own + least_inner) {
            return;
        }
        let inner = outer.goal.inner(&self.bank.kernel, from, |_, wanted| change(wanted));
        if let Some(found) = self.solve(&inner, outer.best.cost_bound - own, outer.depth) {
            outer.best.offer(self.apply_steps(found.term, &[step]), found.cost + own);
        }
    }

    fn peel_casts(&mut self, outer: &mut Peeling<L>) {
        let goal = outer.goal;
        for from in self.bank.groups.iter().map(|group| group.width).filter(|&from| from != goal.width) {
            let high = !L::of(from.mask());
            let sign = L::of(from.sign_bit());
            let high_bits_agree = |lane: usize| {
                goal.value[lane] & (high | sign) == L::ZERO || goal.zeros_in(lane) & (high | sign) == L::ZERO
            };
            if from > goal.width {
                self.undo_from(outer, from, Step::Cast(Op::Trunc, goal.width), |wanted| wanted);
            } else if goal.ones & high == L::ZERO {
                self.undo_from(outer, from, Step::Cast(Op::ZExt, goal.width), |wanted| wanted);
            } else if goal.lanes().all(high_bits_agree) {
                let onto_sign = |bits: L| if bits & high == L::ZERO { bits } else { bits | sign };
                self.undo_from(outer, from, Step::Cast(Op::SExt, goal.width), |wanted| wanted.moved(onto_sign));
            }
        }
    }

    /// Bits that are never set, or always, may be the work of a mask.
    fn peel_masks(&mut self, outer: &mut Peeling<L>) {
        let goal = outer.goal;
        let never = goal.zeros & !goal.ones;
        let always = goal.ones & !goal.zeros;
        if never != L::ZERO {
            let mask = self.constant(goal.width, goal.ones, never);
            self.undo(outer, Step::Right(Op::And, mask), |wanted| wanted.only(!never));
        }
        if always != L::ZERO {
            self.undo(outer, Step::Right(Op::Or, always.get()), |wanted| wanted.only(!always));
        }
    }

    /// Zeros at either end, or copies of the sign, may have been shifted in.
    fn peel_shifts(&mut self, outer: &mut Peeling<L>) {
        let goal = outer.goal;
        let leading_zeros = |bits: L| bits.leading_zeros() - (L::BITS - goal.width.bits());
        let low_zeros = goal.ones.trailing_zeros();
        let high_zeros = leading_zeros(goal.ones);
        if goal.zeros.trailing_zeros() < low_zeros {
            self.undo(outer, Step::Right(Op::Shl, low_zeros.into()), |wanted| {
                wanted.moved(|bits| bits.down(low_zeros))
            });
        }
        if goal.zeros > smeared(goal.ones) {
            self.undo(outer, Step::Right(Op::LShr, high_zeros.into()), |wanted| {
                wanted.moved(|bits| bits.up(high_zeros))
            });
        }
        let unlike_sign = |lane: usize| goal.value[lane].min(goal.zeros_in(lane));
        let sign_copies = leading_zeros(goal.lanes().fold(L::ZERO, |bits, lane| bits | unlike_sign(lane)));
        if high_zeros == 0 && sign_copies > 1 {
            let amount = sign_copies - 1;
            let below_copies = L::of(goal.width.mask() >> amount);
            let sign = L::of(goal.width.sign_bit());
            let raised = |bits: L| if bits > below_copies { bits.up(amount) | sign } else { bits.up(amount) };
            self.undo(outer, Step::Right(Op::AShr, amount.into()), |wanted| wanted.moved(raised));
        }
    }

    fn undo_add(&mut self, outer: &mut Peeling<L>, addend: L) {
        self.undo(outer, Step::Right(Op::Add, addend.get()), |wanted| wanted.with_value(wanted.value.minus(addend)));
    }

    fn undo_subtract_from(&mut self, outer: &mut Peeling<L>, minuend: L) {
        self.undo(outer, Step::Left(minuend.get(), Op::Sub), |wanted| wanted.with_value(minuend.minus(wanted.value)));
    }

    fn peel_sums(&mut self, outer: &mut Peeling<L>) {
        const MAX_REGION_CONSTANTS: usize = 3;
        let width = outer.goal.width;
        self.undo_subtract_from(outer, L::ZERO);
        // A goal with a short span of values may be a narrow term, moved.
        let sign = L::of(width.sign_bit());
        for flip in [L::ZERO, sign] {
            let Span { least, greatest } = outer.goal.extremes(flip);
            let is_short = (greatest ^ flip).minus(least ^ flip) < sign;
            if is_short && least != L::ZERO {
                self.undo_add(outer, least);
                self.undo_subtract_from(outer, greatest);
            }
        }
        if self.limits.enumerates() {
            let own = self.bank.region_constants(width).iter().take(MAX_REGION_CONSTANTS);
            for &addend in own.chain(&[1, width.mask()]) {
                self.undo_add(outer, L::of(addend));
            }
        }
    }

    /// A byte swap or a reversal, in a region where one has come up.
    fn peel_reorderings(&mut self, outer: &mut Peeling<L>) {
        if !self.work.dag.nodes().iter().any(|node| matches!(node.op, Op::Bswap | Op::Bitreverse)) {
            return;
        }
        let shape = Shape::<L>::new(outer.goal.width, outer.goal.width);
        for op in [Op::Bswap, Op::Bitreverse] {
            self.undo(outer, Step::Unary(op), |wanted| wanted.moved(|bits| shape.apply(op, bits, bits, bits)));
        }
    }

    /// As [`Synthesizer::undo`]. `change` is also given the value of the other operand.
    fn undo_with(&mut self, outer: &mut Peeling<L>, step: WithValue, change: &dyn Fn(Wanted<L>, L) -> Wanted<L>) {
        let bank = self.bank;
        let width = outer.goal.width;
        let (WithValue::Right(op, entry) | WithValue::Left(entry, op)) = step;
        let own = bank.entries[entry].cost + self.work.target.least_cost(op, width, width);
        if !outer.best.is_beaten_by(own + 1) {
            return;
        }
        let inner = outer.goal.inner(&bank.kernel, width, |lane, wanted| change(wanted, bank.values[entry][lane]));
        let Some(found) = self.solve(&inner, outer.best.cost_bound - own, outer.depth) else { return };
        let value = bank.term(&mut self.work.dag, entry);
        let operands = match step {
            WithValue::Right(..) => [found.term, value],
            WithValue::Left(..) => [value, found.term],
        };
        outer.best.offer(self.work.dag.fold_op(op, &operands), found.cost + own);
    }

    /// Undoes an operator whose other operand is one of the region's values.
    fn peel_values(&mut self, outer: &mut Peeling<L>) {
        use WithValue::{Left, Right};
        /// Few values can be undone by `and` or `or`. Any can by the other operators, so only this many are.
        const MAX_VALUES: usize = 5;
        let bank = self.bank;
        let goal = outer.goal;
        let admits_arithmetic = goal.admits_arithmetic();
        let leaves = bank.members(goal.width).iter().filter(|&&entry| bank.entries[entry].leaf.is_some());
        for (place, &entry) in leaves.enumerate() {
            let other = &bank.values[entry];
            if goal.lanes().all(|lane| goal.value[lane] & !other[lane] == L::ZERO) {
                self.undo_with(outer, Right(Op::And, entry), &|wanted, other| wanted.only(other));
                if self.limits.is_for_loops
                    && self.work.allowed.has(Op::Pdep)
                    && Op::Pdep.accepts(goal.width, goal.width)
                {
                    let shape = Shape::<L>::new(goal.width, goal.width);
                    let by_rank =
                        |wanted: Wanted<L>, other: L| wanted.moved(|bits| shape.apply(Op::Pext, bits, other, other));
                    self.undo_with(outer, Right(Op::Pdep, entry), &by_rank);
                }
            }
            if goal.lanes().all(|lane| goal.zeros_in(lane) & other[lane] == L::ZERO) {
                self.undo_with(outer, Right(Op::Or, entry), &|wanted, other| wanted.only(!other));
            }
            if place >= MAX_VALUES || (self.limits.is_for_loops && bank.entries[entry].cost > 0) {
                continue;
            }
            self.undo_with(outer, Right(Op::Xor, entry), &|wanted, other| wanted.with_value(wanted.value ^ other));
            if admits_arithmetic {
                self.undo_with(outer, Right(Op::Add, entry), &|wanted, other| {
                    wanted.with_value(wanted.value.minus(other))
                });
                self.undo_with(outer, Right(Op::Sub, entry), &|wanted, other| {
                    wanted.with_value(wanted.value.plus(other))
                });
                self.undo_with(outer, Left(entry, Op::Sub), &|wanted, other| {
                    wanted.with_value(other.minus(wanted.value))
                });
            }
            if goal.width != Width::BOOL {
                self.peel_shift_by(outer, entry, Op::Shl, Op::LShr);
                self.peel_shift_by(outer, entry, Op::LShr, Op::Shl);
            }
        }
    }

    /// Undoes `op` by an entry, if it is never oversized and shifting the goal `back` loses none of its ones.
    fn peel_shift_by(&mut self, outer: &mut Peeling<L>, entry: EntryId, op: Op, back: Op) {
        let goal = outer.goal;
        let amounts = &self.bank.values[entry];
        let shape = Shape::<L>::new(goal.width, goal.width);
        let shift = |op: Op, bits: L, amount: L| shape.apply(op, bits, amount, L::ZERO);
        let can_be_undone = |lane: usize| {
            let restored = shift(op, shift(back, goal.value[lane], amounts[lane]), amounts[lane]);
            amounts[lane] < L::of(goal.width.value()) && restored == goal.value[lane]
        };
        if goal.lanes().all(can_be_undone) {
            self.undo_with(outer, WithValue::Right(op, entry), &|wanted, by| {
                wanted.moved(|bits| shift(back, bits, by))
            });
        }
    }
}
