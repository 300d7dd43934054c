//! Solving for constants: is the goal one or two operators over this entry, for some constants?
//!
//! Each form reads its constants off a few lanes, or gathers constraints lane by lane until they clash. Nearly every
//! entry fails within a handful of lanes. The forms whose result is `i1` are in [`super::fit_test`].

use super::bank::EntryId;
use super::goal::{Goal, Span, smeared};
use super::solver::{Best, Step, Synthesizer};
use crate::engine::algebra::odd_inverse;
use crate::ir::lane::Shape;
use crate::ir::{Batch, Lane, Op, Width};

/// What the forms need to know of a goal, worked out once.
struct Landmarks<L> {
    unsigned: Span<L>,
    signed: Span<L>,
    /// A lane whose value is no end of either span, so that nothing saturates there.
    middle_lane: usize,
    /// The lane with the greatest unsigned value.
    top_lane: usize,
    lowest_varying_bit: u32,
}

impl<L: Lane> Landmarks<L> {
    fn of(goal: &Goal<L>) -> Self {
        let unsigned = goal.extremes(L::ZERO);
        let signed = goal.extremes(L::of(goal.width.sign_bit()));
        let ends = [unsigned.least, unsigned.greatest, signed.least, signed.greatest];
        let middle_lane = goal.lanes().find(|&lane| !ends.contains(&goal.value[lane]));
        let top_lane = goal.lanes().find(|&lane| goal.value[lane] == unsigned.greatest);
        Landmarks {
            unsigned,
            signed,
            middle_lane: middle_lane.unwrap_or(goal.lane(0)),
            top_lane: top_lane.unwrap_or(goal.lane(0)),
            lowest_varying_bit: (goal.ones & goal.zeros).trailing_zeros(),
        }
    }
}

/// The bits of `a` that equal one bit of the goal in every lane.
#[inline(always)]
fn copies_of_bit<L: Lane>(goal: &Goal<L>, a: &Batch<L>, bit: u32) -> L {
    let mut copies = L::of(goal.width.mask());
    for lane in goal.lanes().filter(|&lane| goal.mask[lane].down(bit) & L::ONE == L::ONE) {
        let ones_if_clear = (goal.value[lane].down(bit) & L::ONE).minus(L::ONE);
        copies = copies & (a[lane] ^ ones_if_clear);
        if copies == L::ZERO {
            break;
        }
    }
    copies
}

/// The constant that, added to `a`, meets the goal.
#[inline(always)]
fn addend<L: Lane>(goal: &Goal<L>, a: impl Fn(usize) -> L) -> Option<L> {
    let first = goal.lane(0);
    let mask = goal.mask[first];
    let up_to_top = smeared(mask);
    let open_low_bits = mask.minus(L::ONE) & !mask;
    let mut constant = goal.value[first].minus(a(first));
    // Where low bits do not matter, each lane only bounds the constant from below.
    for lane in goal.lanes().take_while(|&lane| open_low_bits != L::ZERO && goal.mask[lane] == mask) {
        let shortfall = goal.value[lane].minus(a(lane)).minus(constant) & up_to_top;
        if shortfall <= open_low_bits {
            constant = constant.plus(shortfall);
        } else if shortfall.plus(open_low_bits) & up_to_top >= open_low_bits {
            return None;
        }
    }
    goal.is_met(|lane| a(lane).plus(constant)).then_some(constant & up_to_top)
}

/// The places at which each pair of an entry's bit and the goal's bit has been seen.
struct Transitions<L> {
    stays_clear: L,
    rises: L,
    falls: L,
    stays_set: L,
}

impl<L: Lane> Transitions<L> {
    /// There are none if some bit of the goal is not a function of the same bit of `a`.
    #[inline(always)]
    fn of(goal: &Goal<L>, a: &Batch<L>) -> Option<Self> {
        let mut seen = Transitions { stays_clear: L::ZERO, rises: L::ZERO, falls: L::ZERO, stays_set: L::ZERO };
        for lane in goal.lanes() {
            seen.stays_clear = seen.stays_clear | (!a[lane] & goal.zeros_in(lane));
            seen.rises = seen.rises | (!a[lane] & goal.value[lane]);
            seen.falls = seen.falls | (a[lane] & goal.zeros_in(lane));
            seen.stays_set = seen.stays_set | (a[lane] & goal.value[lane]);
            if (seen.stays_clear & seen.rises) | (seen.falls & seen.stays_set) != L::ZERO {
                return None;
            }
        }
        Some(seen)
    }
}

/// `a op b`, where a funnel shift is a rotation of `a`.
#[inline(always)]
fn binary<L: Lane>(shape: Shape<L>, op: Op, a: L, b: L) -> L {
    if op.is_funnel() { shape.apply(op, a, a, b) } else { shape.apply(op, a, b, L::ZERO) }
}

impl<L: Lane> Synthesizer<'_, '_, L> {
    pub fn fit(&mut self, goal: &Goal<L>, best: &mut Best, breadth: usize) {
        let bank = self.bank;
        let landmarks = Landmarks::of(goal);
        for group in &bank.groups {
            let is_cast = group.width != goal.width && goal.width != Width::BOOL;
            let is_test = group.width != goal.width && goal.width == Width::BOOL;
            // A cast may be free. Anything else costs at least 1.
            let least = if is_cast { self.work.target.least_cost(Op::Trunc, Width::MAX, goal.width).min(1) } else { 1 };
            for &entry in group.members.iter().take(breadth) {
                if !best.is_beaten_by(bank.entries[entry].cost + least) {
                    break;
                }
                self.fuel -= if is_cast { 1 } else { 8 };
                if is_cast {
                    self.fit_cast(goal, best, entry);
                } else if is_test {
                    self.fit_test(goal, best, entry);
                } else {
                    self.fit_word(goal, best, entry, &landmarks);
                }
            }
        }
    }

    fn fit_cast(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId) {
        let a = &self.bank.values[entry];
        let from = self.bank.entries[entry].width();
        let shape = Shape::<L>::new(from, goal.width);
        let op = if goal.is_met(|lane| a[lane]) {
            if from < goal.width { Op::ZExt } else { Op::Trunc }
        } else if from < goal.width && goal.is_met(|lane| binary(shape, Op::SExt, a[lane], L::ZERO)) {
            Op::SExt
        } else if from != Width::BOOL && goal.is_met(|lane| binary(shape, Op::SCmp, a[lane], L::ZERO)) {
            Op::SCmp
        } else {
            return;
        };
        self.offer_steps(best, entry, &[Step::Cast(op, goal.width)]);
    }

    fn fit_word(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId, landmarks: &Landmarks<L>) {
        self.fit_bitwise(goal, best, entry);
        if goal.width == Width::BOOL {
            return;
        }
        self.fit_addend(goal, best, entry);
        self.fit_shift(goal, best, entry, landmarks.lowest_varying_bit);
        self.fit_affine(goal, best, entry);
        self.fit_amount(goal, best, entry);
        self.fit_unary(goal, best, entry);
        self.fit_clamp(goal, best, entry, landmarks);
        self.fit_division(goal, best, entry, landmarks);
    }

    /// Offers one step if it meets the goal. Inlined, so that each check is compiled for its one operator.
    #[inline(always)]
    fn check(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId, step: Step) {
        let a = &self.bank.values[entry];
        let shape = Shape::<L>::new(goal.width, goal.width);
        let is_met = match step {
            Step::Unary(op) | Step::Cast(op, _) => goal.is_met(|lane| binary(shape, op, a[lane], L::ZERO)),
            Step::Right(op, constant) => goal.is_met(|lane| binary(shape, op, a[lane], L::of(constant))),
            Step::Left(constant, op) => goal.is_met(|lane| binary(shape, op, L::of(constant), a[lane])),
        };
        if is_met {
            self.offer_steps(best, entry, &[step]);
        }
    }

    /// Each bit is zero, one, the entry's bit or its complement.
    fn fit_bitwise(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId) {
        let Some(Transitions { stays_clear, rises, falls, stays_set }) =
            Transitions::of(goal, &self.bank.values[entry])
        else {
            return;
        };
        let step = |op: Op, ones: L, zeros: L| Step::Right(op, self.constant(goal.width, ones, zeros));
        let flipped = rises | falls;
        let unflipped = stays_clear | stays_set;
        let steps: &[Step] = if rises == L::ZERO {
            &[step(Op::And, stays_set, falls)]
        } else if falls == L::ZERO {
            &[step(Op::Or, rises, stays_clear)]
        } else if flipped & unflipped == L::ZERO {
            &[step(Op::Xor, flipped, unflipped)]
        } else {
            // The bits that are the same whatever the entry's are cleared first.
            let fixed = (stays_clear & falls) | (rises & stays_set);
            &[
                step(Op::And, !fixed & goal.bits(), fixed),
                step(Op::Xor, rises | (falls & !fixed), stays_clear | (stays_set & !fixed)),
            ]
        };
        self.offer_steps(best, entry, steps);
    }

    fn fit_addend(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId) {
        let a = &self.bank.values[entry];
        if let Some(constant) = addend(goal, |lane| a[lane]) {
            self.offer_steps(best, entry, &[Step::Right(Op::Add, constant.get())]);
        }
        if let Some(constant) = addend(goal, |lane| L::ZERO.minus(a[lane])) {
            self.offer_steps(best, entry, &[Step::Left(constant.get(), Op::Sub)]);
        }
    }

    /// The entry shifted or rotated by a constant, which is how far it is from `bit` of the goal to a copy of it.
    fn fit_shift(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId, bit: u32) {
        let copies = copies_of_bit(goal, &self.bank.values[entry], bit);
        if copies == L::ZERO || copies.trailing_zeros() == bit {
            return;
        }
        let bits = goal.width.bits();
        let left = (bit + bits - copies.trailing_zeros()) % bits;
        self.check(goal, best, entry, Step::Right(Op::Shl, left.into()));
        self.check(goal, best, entry, Step::Right(Op::LShr, (bits - left).into()));
        self.check(goal, best, entry, Step::Right(Op::AShr, (bits - left).into()));
        self.check(goal, best, entry, Step::Right(Op::Fshl, left.into()));
    }

    /// A multiple of the entry, plus a constant.
    fn fit_affine(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId) {
        struct Slope<L> {
            run: L,
            rise: L,
        }
        let a = &self.bank.values[entry];
        let first = goal.lane(0);
        // The line is solved for modulo the run of low bits that matter.
        let low = goal.mask[first] & !goal.mask[first].plus(L::ONE);
        let slope_to =
            |lane: usize| Slope { run: a[lane].minus(a[first]) & low, rise: goal.value[lane].minus(goal.value[first]) };
        let [second, third] = [slope_to(goal.lane(1)), slope_to(goal.lane(2))];
        let are_in_line = second.rise.times(third.run).minus(third.rise.times(second.run)) & low == L::ZERO;
        if low == L::ZERO || !are_in_line {
            return;
        }
        // The run with the fewest trailing zeros fixes the most bits of the factor.
        let slopes = goal.lanes().filter(|&lane| goal.mask[lane] & low == low).map(slope_to);
        let Some(Slope { run, rise }) = slopes.min_by_key(|slope| slope.run.trailing_zeros()) else { return };
        if run == L::ZERO {
            return;
        }
        let zeros = run.trailing_zeros();
        let solved = Width::of(low.count_ones() - zeros);
        let mut factor = (rise.get() >> zeros).wrapping_mul(odd_inverse(run.get() >> zeros)) & solved.mask();
        let scale = if factor.is_power_of_two() {
            Step::Right(Op::Shl, factor.ilog2().into())
        } else {
            // The factor's other bits are open, and become copies of its sign.
            factor = goal.width.wrap(solved.signed(factor));
            Step::Right(Op::Mul, factor)
        };
        let offset = goal.value[first].minus(a[first].times(L::of(factor))) & low;
        if !goal.is_met(|lane| a[lane].times(L::of(factor)).plus(offset)) {
            return;
        }
        if offset == L::ZERO {
            self.offer_steps(best, entry, &[scale]);
        } else {
            self.offer_steps(best, entry, &[scale, Step::Right(Op::Add, offset.get())]);
        }
    }

    /// A constant shifted or rotated by the entry.
    fn fit_amount(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId) {
        let a = &self.bank.values[entry];
        if goal.lanes().all(|lane| a[lane] < L::of(goal.width.value())) {
            self.fit_moved_constant(goal, best, entry, Op::Shl, Op::LShr);
            self.fit_moved_constant(goal, best, entry, Op::LShr, Op::Shl);
            self.fit_moved_constant(goal, best, entry, Op::AShr, Op::Shl);
        }
        if goal.width.bits().is_power_of_two() {
            self.fit_moved_constant(goal, best, entry, Op::Fshr, Op::Fshl);
        }
    }

    /// `constant op entry`. Moving each lane's wanted bits `back` shows some bits of the constant.
    #[inline(always)]
    fn fit_moved_constant(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId, op: Op, back: Op) {
        let a = &self.bank.values[entry];
        let shape = Shape::<L>::new(goal.width, goal.width);
        let mut ones = L::ZERO;
        let mut zeros = L::ZERO;
        for lane in goal.lanes() {
            ones = ones | binary(shape, back, goal.value[lane], a[lane]);
            zeros = zeros | binary(shape, back, goal.zeros_in(lane), a[lane]);
            if ones & zeros != L::ZERO {
                return;
            }
        }
        self.check(goal, best, entry, Step::Left(self.constant(goal.width, ones, zeros), op));
    }

    fn fit_unary(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId) {
        self.check(goal, best, entry, Step::Unary(Op::Ctpop));
        self.check(goal, best, entry, Step::Unary(Op::Ctlz));
        self.check(goal, best, entry, Step::Unary(Op::Cttz));
        self.check(goal, best, entry, Step::Unary(Op::Abs));
        self.check(goal, best, entry, Step::Unary(Op::Bswap));
        self.check(goal, best, entry, Step::Unary(Op::Bitreverse));
    }

    /// The operators that hold a value within bounds: minima, maxima, saturating sums and the sign.
    fn fit_clamp(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId, landmarks: &Landmarks<L>) {
        let Landmarks { unsigned, signed, middle_lane, top_lane, .. } = *landmarks;
        let a = &self.bank.values[entry];
        let gap = goal.value[middle_lane].minus(a[middle_lane]).get() & goal.width.mask();
        let minuend = goal.value[top_lane].plus(a[top_lane]).get() & goal.width.mask();
        self.check(goal, best, entry, Step::Right(Op::UMax, unsigned.least.get()));
        self.check(goal, best, entry, Step::Right(Op::UMin, unsigned.greatest.get()));
        self.check(goal, best, entry, Step::Right(Op::SMax, signed.least.get()));
        self.check(goal, best, entry, Step::Right(Op::SMin, signed.greatest.get()));
        self.check(goal, best, entry, Step::Right(Op::UAddSat, gap));
        self.check(goal, best, entry, Step::Right(Op::SAddSat, gap));
        self.check(goal, best, entry, Step::Right(Op::USubSat, goal.width.negate(gap)));
        self.check(goal, best, entry, Step::Left(minuend, Op::USubSat));
        self.check(goal, best, entry, Step::Cast(Op::SCmp, goal.width));
    }

    /// A quotient or a remainder of one of the region's own values.
    fn fit_division(&mut self, goal: &Goal<L>, best: &mut Best, entry: EntryId, landmarks: &Landmarks<L>) {
        const LANES_FOR_GCD: usize = 12;
        let bank = self.bank;
        let width = goal.width;
        if bank.entries[entry].leaf.is_none()
            || !best.is_beaten_by(bank.entries[entry].cost + self.work.target.least_cost(Op::UDiv, width, width))
        {
            return;
        }
        let a = &bank.values[entry];
        let shape = Shape::<L>::new(width, width);
        let all = L::of(width.mask());
        // The greater a quotient is, the more exactly it tells its divisor.
        let farthest_from_zero = goal.lanes().max_by_key(|&lane| a[lane].min(a[lane] ^ all)).unwrap_or(0);
        let of_quotients = [
            binary(shape, Op::UDiv, a[landmarks.top_lane], landmarks.unsigned.greatest).get(),
            binary(shape, Op::SDiv, a[farthest_from_zero], goal.value[farthest_from_zero]).get(),
        ];
        // What a remainder takes away is a multiple of its divisor.
        let taken = goal.lanes().take(LANES_FOR_GCD).map(|lane| a[lane].minus(goal.value[lane]) & all);
        let of_remainders = [
            taken.clone().map(L::get).fold(0, num_integer::gcd),
            taken.map(|taken| binary(shape, Op::Abs, taken, L::ZERO).get()).fold(0, num_integer::gcd),
        ];
        for &divisor in bank.region_constants(width).iter().chain(&of_quotients).chain(&of_remainders) {
            if divisor > 1 && divisor != width.mask() {
                self.check(goal, best, entry, Step::Right(Op::UDiv, divisor));
                self.check(goal, best, entry, Step::Right(Op::URem, divisor));
                self.check(goal, best, entry, Step::Right(Op::SDiv, divisor));
                self.check(goal, best, entry, Step::Right(Op::SRem, divisor));
            }
        }
    }
}
