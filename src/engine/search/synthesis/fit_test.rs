//! Solving for the constants of a test on an entry: a threshold, an interval, one bit, or equality under a mask.

use super::bank::EntryId;
use super::goal::{Goal, Span, smeared};
use super::solver::{Best, Step, Synthesizer};
use crate::ir::{Lane, Op, Width};

/// The lanes of one truth value have keys in an interval that holds no key of the other.
struct Separation<L> {
    truth: bool,
    inside: Span<L>,
    outside: Span<L>,
}

impl<L: Lane> Separation<L> {
    /// Looks at the first `lanes` lanes only.
    #[inline(always)]
    fn find(goal: &Goal<L>, lanes: usize, key: impl Fn(usize) -> L) -> Option<Self> {
        let truth_in = |lane: usize| goal.value[lane] == L::ONE;
        let mut spans = [Span::empty(); 2];
        for lane in goal.lanes().take(lanes) {
            spans[usize::from(truth_in(lane))].include(key(lane));
        }
        [true, false].into_iter().find_map(|truth| {
            let inside = spans[usize::from(truth)];
            let is_clean = goal.lanes().take(lanes).all(|lane| truth_in(lane) == truth || !inside.contains(key(lane)));
            is_clean.then_some(Separation { truth, inside, outside: spans[usize::from(!truth)] })
        })
    }
}

/// The comparison that gives `truth` where its operands are equal.
fn equality(truth: bool) -> Op {
    if truth { Op::Eq } else { Op::Ne }
}

impl<L: Lane> Synthesizer<'_, '_, L> {
    pub fn fit_test(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId) {
        self.fit_interval(goal, best, entry, Op::Ult);
        self.fit_interval(goal, best, entry, Op::Slt);
        let a = &self.bank.values[entry];
        if goal.is_met(|lane| a[lane]) {
            self.offer_steps(best, entry, &[Step::Cast(Op::Trunc, Width::BOOL)]);
        }
        if best.is_beaten_by(self.bank.entries[entry].cost + 2) {
            self.fit_masked_equality(goal, best, entry, true);
            self.fit_masked_equality(goal, best, entry, false);
        }
    }

    /// The tests that one interval passes, in the order of `less`.
    #[inline(always)]
    fn fit_interval(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId, less: Op) {
        /// A first look at this many lanes rules out most entries.
        const GLANCE: usize = 10;
        let a = &self.bank.values[entry];
        let width = self.bank.entries[entry].width();
        // Keys are in unsigned order.
        let flip = if less == Op::Slt { L::of(width.sign_bit()) } else { L::ZERO };
        let key = |lane: usize| a[lane] ^ flip;
        let constant = |key: L| (key ^ flip).get() & width.mask();
        if Separation::find(goal, GLANCE, key).is_none() {
            return;
        }
        let Some(Separation { truth, inside, outside }) = Separation::find(goal, usize::MAX, key) else { return };
        if inside.least == inside.greatest {
            self.offer_steps(best, entry, &[Step::Right(equality(truth), constant(inside.least))]);
        }
        let is_lower = inside.greatest < outside.least;
        let is_upper = inside.least > outside.greatest;
        if !is_lower && !is_upper {
            // The true keys are `start..end`, which may wrap round.
            let past_inside = inside.greatest.plus(L::ONE);
            let (start, end) = if truth { (inside.least, past_inside) } else { (past_inside, inside.least) };
            let count = end.minus(start).get() & width.mask();
            let steps = [Step::Right(Op::Add, width.negate(constant(start))), Step::Right(Op::Ult, count)];
            self.offer_steps(best, entry, &steps);
            return;
        }
        if outside.least == outside.greatest {
            self.offer_steps(best, entry, &[Step::Right(equality(!truth), constant(outside.least))]);
        }
        // Of the thresholds in the gap, the roundest is the likeliest.
        let (lower, upper) = if is_lower { (inside, outside) } else { (outside, inside) };
        let threshold = upper.least & !smeared(lower.greatest ^ upper.least).down(1);
        let step = if truth == is_lower {
            Step::Right(less, constant(threshold))
        } else {
            Step::Left(constant(threshold.minus(L::ONE)), less)
        };
        self.offer_steps(best, entry, &[step]);
    }

    /// `entry & mask == pattern`, which holds in just the lanes where the goal is `truth`.
    fn fit_masked_equality(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId, truth: bool) {
        let a = &self.bank.values[entry];
        let values_where =
            |truth: bool| goal.lanes().filter(move |&lane| (goal.value[lane] == L::ONE) == truth).map(|lane| a[lane]);
        let Some(pattern) = values_where(truth).next() else { return };
        let mut steady = L::of(self.bank.entries[entry].width().mask());
        for value in values_where(truth) {
            steady = steady & !(value ^ pattern);
            if steady == L::ZERO {
                return;
            }
        }
        if values_where(!truth).any(|value| (value ^ pattern) & steady == L::ZERO) {
            return;
        }
        // A bit that never changes at all need not be tested.
        let varying = goal.lanes().fold(L::ZERO, |bits, lane| bits | (a[lane] ^ pattern));
        let mask = steady & varying;
        let steps = [Step::Right(Op::And, mask.get()), Step::Right(equality(truth), (pattern & mask).get())];
        self.offer_steps(best, entry, &steps);
    }
}
