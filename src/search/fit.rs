//! Solving for constants: is the goal one or two operators over this entry, for some constants?
//!
//! Each form reads its constants off a few lanes, or gathers constraints lane by lane until they clash. Nearly every
//! entry fails within a handful of lanes.

use super::goal::{Goal, smeared};
use super::solver::{Hunt, Link, Solver};
use crate::ir::lane::Shape;
use crate::ir::{Batch, Lane, Op, Width};

/// What the forms need to know of a goal, worked out once.
struct Extremes<L> {
    /// The least and the greatest value, unsigned and then signed.
    bounds: [L; 4],
    /// A lane whose value is strictly between them.
    middle: usize,
    /// The lane with the greatest value.
    top: usize,
    /// The lowest bit that varies.
    bit: u32,
}

/// The inverse of an odd number, modulo 2^128, by Newton's iteration.
fn inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |guess, _| guess.wrapping_mul(2u128.wrapping_sub(odd.wrapping_mul(guess))))
}

/// The bits of `a` that equal bit `bit` of the goal in every lane, and those that always differ from it.
#[inline(always)]
fn sources<L: Lane>(goal: &Goal<L>, a: &Batch<L>, all: L, bit: u32) -> (L, L) {
    let (mut same, mut opposite) = (all, all);
    for lane in goal.lanes().filter(|&lane| goal.mask[lane].down(bit) & L::ONE == L::ONE) {
        let agree = a[lane] ^ (goal.value[lane].down(bit) & L::ONE).minus(L::ONE);
        (same, opposite) = (same & agree, opposite & !agree);
        if same | opposite == L::ZERO {
            break;
        }
    }
    (same, opposite)
}

/// The constant that, added to `a`, meets the goal. Where low bits do not matter, each lane bounds it from below.
#[inline(always)]
fn addend<L: Lane>(goal: &Goal<L>, a: impl Fn(usize) -> L) -> Option<L> {
    let (first, bits) = (goal.lane(0), goal.mask[goal.lane(0)]);
    let (top, low) = (smeared(bits), bits.minus(L::ONE) & !bits);
    let mut constant = goal.value[first].minus(a(first));
    for lane in goal.lanes().take_while(|&lane| low != L::ZERO && goal.mask[lane] == bits) {
        let step = goal.value[lane].minus(a(lane)).minus(constant) & top;
        if step <= low {
            constant = constant.plus(step);
        } else if step.plus(low) & top >= low {
            return None;
        }
    }
    goal.is_met(|lane| a(lane).plus(constant)).then_some(constant & top)
}

/// The least and the greatest key among the false lanes and among the true ones.
#[inline(always)]
fn spans<L: Lane>(goal: &Goal<L>, lanes: usize, key: impl Fn(usize) -> L) -> [(L, L); 2] {
    let mut spans = [(!L::ZERO, L::ZERO); 2];
    for lane in goal.lanes().take(lanes) {
        let span = &mut spans[goal.value[lane].get() as usize & 1];
        *span = (span.0.min(key(lane)), span.1.max(key(lane)));
    }
    spans
}

/// The truth value whose lanes' keys form an interval that holds no other key.
#[inline(always)]
fn enclosed<L: Lane>(goal: &Goal<L>, lanes: usize, key: impl Fn(usize) -> L + Copy) -> Option<(usize, [(L, L); 2])> {
    let spans = spans(goal, lanes, key);
    let is_clean = |truth: &usize| {
        let (low, high) = spans[*truth];
        goal.lanes()
            .take(lanes)
            .all(|lane| goal.value[lane].get() as usize == *truth || key(lane) < low || key(lane) > high)
    };
    [1, 0].into_iter().find(is_clean).map(|truth| (truth, spans))
}

impl<L: Lane> Solver<'_, '_, L> {
    pub fn fit(&mut self, goal: &Goal<L>, hunt: &mut Hunt, breadth: usize) {
        let (bank, sign) = (self.bank, L::of(goal.width.sign_bit()));
        let bound = |flip: L, pick: fn(L, L) -> L| {
            goal.lanes().map(|lane| goal.value[lane] ^ flip).fold(goal.value[goal.lane(0)] ^ flip, pick) ^ flip
        };
        let bounds = [bound(L::ZERO, L::min), bound(L::ZERO, L::max), bound(sign, L::min), bound(sign, L::max)];
        let lane_with =
            |wanted: &dyn Fn(L) -> bool| goal.lanes().find(|&lane| wanted(goal.value[lane])).unwrap_or(goal.lane(0));
        let (middle, top) = (lane_with(&|value| !bounds.contains(&value)), lane_with(&|value| value == bounds[1]));
        let extremes = Extremes { bounds, middle, top, bit: (goal.ones & goal.zeros).trailing() };
        for group in &bank.groups {
            let is_cast = group.width != goal.width && goal.width != Width::BOOL;
            let least = if is_cast { self.work.target.least_cost(Op::Trunc, Width::MAX, goal.width).min(1) } else { 1 };
            for &entry in group.members.iter().take(breadth) {
                if hunt.room(least).is_none_or(|room| bank.entries[entry].cost > room) {
                    break;
                }
                self.fuel -= if is_cast { 1 } else { 8 };
                match group.width {
                    from if is_cast => self.fit_cast(goal, hunt, entry, from),
                    from if goal.width == Width::BOOL && from != Width::BOOL => self.fit_test(goal, hunt, entry, from),
                    _ => self.fit_word(goal, hunt, entry, &extremes),
                }
            }
        }
    }

    fn fit_cast(&mut self, goal: &Goal<L>, hunt: &mut Hunt, entry: usize, from: Width) {
        let (a, shape) = (&self.bank.values[entry], Shape::<L>::new(from, goal.width));
        if goal.is_met(|lane| a[lane]) {
            self.take_chain(
                hunt,
                entry,
                &[Link::Cast(if from < goal.width { Op::ZExt } else { Op::Trunc }, goal.width)],
            );
        } else if from < goal.width && goal.is_met(|lane| shape.apply(Op::SExt, a[lane], L::ZERO, L::ZERO)) {
            self.take_chain(hunt, entry, &[Link::Cast(Op::SExt, goal.width)]);
        } else if from != Width::BOOL && goal.is_met(|lane| shape.apply(Op::SCmp, a[lane], L::ZERO, L::ZERO)) {
            self.take_chain(hunt, entry, &[Link::Cast(Op::SCmp, goal.width)]);
        }
    }

    /// Forms whose result is `i1`: a threshold, an interval, equality under a mask, and one bit.
    fn fit_test(&mut self, goal: &Goal<L>, hunt: &mut Hunt, entry: usize, from: Width) {
        /// A first look at this many lanes rules out most entries.
        const GLANCE: usize = 10;
        let (a, all) = (&self.bank.values[entry], L::of(from.mask()));
        let equality = |truth: usize| if truth == 1 { Op::Eq } else { Op::Ne };
        for (flip, less) in [(L::ZERO, Op::Ult), (L::of(from.sign_bit()), Op::Slt)] {
            let key = |lane: usize| a[lane] ^ flip;
            let Some((truth, spans)) = enclosed(goal, GLANCE, key).and_then(|_| enclosed(goal, usize::MAX, key)) else {
                continue;
            };
            let ((low, high), (other_low, other_high)) = (spans[truth], spans[1 - truth]);
            let plain = |key: L| (key ^ flip).get() & from.mask();
            if low == high {
                self.take_chain(hunt, entry, &[Link::Then(equality(truth), plain(low))]);
            }
            if high < other_low || low > other_high {
                let (below, above) = if high < other_low { (high, other_low) } else { (other_high, low) };
                if other_low == other_high {
                    self.take_chain(hunt, entry, &[Link::Then(equality(1 - truth), plain(other_low))]);
                }
                // Of the thresholds in the gap, the roundest is the likeliest.
                let round = above & !smeared(below ^ above).down(1);
                let is_less = (truth == 1) == (high < other_low);
                self.take_chain(
                    hunt,
                    entry,
                    &[if is_less {
                        Link::Then(less, plain(round))
                    } else {
                        Link::After(plain(round.minus(L::ONE)), less)
                    }],
                );
            } else {
                let (start, count) = if truth == 1 {
                    (low, high.minus(low).plus(L::ONE))
                } else {
                    (high.plus(L::ONE), low.minus(high).minus(L::ONE))
                };
                self.take_chain(
                    hunt,
                    entry,
                    &[Link::Then(Op::Add, from.negate(plain(start))), Link::Then(Op::Ult, (count & all).get())],
                );
            }
        }
        if goal.is_met(|lane| a[lane]) {
            self.take_chain(hunt, entry, &[Link::Cast(Op::Trunc, Width::BOOL)]);
        }
        if hunt.room(2).is_none_or(|room| self.bank.entries[entry].cost > room) {
            return;
        }
        for truth in [1, 0] {
            let side = |wanted: usize| goal.lanes().filter(move |&lane| goal.value[lane].get() as usize == wanted);
            let Some(pattern) = side(truth).next().map(|lane| a[lane]) else { continue };
            let steady = side(truth)
                .try_fold(all, |steady, lane| Some(steady & !(a[lane] ^ pattern)).filter(|&bits| bits != L::ZERO));
            if let Some(steady) =
                steady.filter(|&steady| side(1 - truth).all(|lane| (a[lane] ^ pattern) & steady != L::ZERO))
            {
                let mask = steady & goal.lanes().fold(L::ZERO, |varies, lane| varies | (a[lane] ^ pattern));
                self.take_chain(
                    hunt,
                    entry,
                    &[Link::Then(Op::And, mask.get()), Link::Then(equality(truth), (pattern & mask).get())],
                );
            }
        }
    }

    /// Each bit is zero, one, the entry's bit or its complement.
    fn fit_bitwise(&mut self, goal: &Goal<L>, hunt: &mut Hunt, entry: usize) {
        let (a, width) = (&self.bank.values[entry], goal.width);
        // Indexed by the entry's bit and then the goal's: the positions at which that pair has been seen.
        let mut seen = [[L::ZERO; 2]; 2];
        for lane in goal.lanes() {
            let wanted = [goal.mask[lane] & !goal.value[lane], goal.value[lane]];
            seen = [
                [0, 1].map(|bit| seen[0][bit] | wanted[bit] & !a[lane]),
                [0, 1].map(|bit| seen[1][bit] | wanted[bit] & a[lane]),
            ];
            if seen[0][0] & seen[0][1] | seen[1][0] & seen[1][1] != L::ZERO {
                return;
            }
        }
        let [[stays_clear, rises], [falls, stays_set]] = seen;
        let (flipped, unflipped) = (rises | falls, stays_clear | stays_set);
        let link = |op: Op, ones: L, zeros: L| Link::Then(op, self.constant(width, ones, zeros));
        let forced = stays_clear & falls | rises & stays_set;
        let links = match () {
            _ if rises == L::ZERO && falls & stays_set == L::ZERO => &[link(Op::And, stays_set, falls)][..],
            _ if falls == L::ZERO => &[link(Op::Or, rises, stays_clear)],
            _ if flipped & unflipped == L::ZERO => &[link(Op::Xor, flipped, unflipped)],
            _ => &[
                link(Op::And, !forced & goal.bits(), forced),
                link(Op::Xor, rises | falls & !forced, stays_clear | stays_set & !forced),
            ],
        };
        let links: smallvec::SmallVec<[Link; 2]> = links.into();
        self.take_chain(hunt, entry, &links);
    }

    /// A multiple of the entry, plus a constant.
    fn fit_affine(&mut self, goal: &Goal<L>, hunt: &mut Hunt, entry: usize) {
        let (a, first) = (&self.bank.values[entry], goal.lane(0));
        let low = goal.mask[first] & !goal.mask[first].plus(L::ONE);
        let step = |lane: usize| (a[lane].minus(a[first]) & low, goal.value[lane].minus(goal.value[first]));
        let [(run, rise), (other_run, other_rise)] = [step(goal.lane(1)), step(goal.lane(2))];
        if low == L::ZERO || rise.times(other_run).minus(other_rise.times(run)) & low != L::ZERO {
            return;
        }
        let steps = goal.lanes().filter(|&lane| goal.mask[lane] & low == low).map(step);
        let Some((run, rise)) = steps.min_by_key(|(run, _)| run.trailing()).filter(|(run, _)| *run != L::ZERO) else {
            return;
        };
        // The factor's top bits are open if the entry's low ones never change; they become copies of its sign.
        let known = Width::of(low.ones() - run.trailing());
        let factor = (rise.get() >> run.trailing()).wrapping_mul(inverse(run.get() >> run.trailing())) & known.mask();
        let factor = if factor.is_power_of_two() { factor } else { goal.width.wrap(known.signed(factor)) };
        let offset = goal.value[first].minus(a[first].times(L::of(factor))) & low;
        if goal.is_met(|lane| a[lane].times(L::of(factor)).plus(offset)) {
            let scale = if factor.is_power_of_two() {
                Link::Then(Op::Shl, factor.ilog2().into())
            } else {
                Link::Then(Op::Mul, factor)
            };
            self.take_chain(
                hunt,
                entry,
                &[scale, Link::Then(Op::Add, offset.get())][..1 + usize::from(offset != L::ZERO)],
            );
        }
    }

    /// A constant shifted or rotated by the entry.
    fn fit_amount(&mut self, goal: &Goal<L>, hunt: &mut Hunt, entry: usize) {
        let (a, width) = (&self.bank.values[entry], goal.width);
        let (shape, bits) = (Shape::<L>::new(width, width), L::of(width.value()));
        let in_range = goal.lanes().all(|lane| a[lane] < bits);
        let mut attempt = |op: Op, undo: &dyn Fn(L, L) -> L| {
            let (mut ones, mut zeros) = (L::ZERO, L::ZERO);
            let agrees = goal.lanes().all(|lane| {
                (ones, zeros) = (
                    ones | undo(goal.value[lane], a[lane]),
                    zeros | undo(goal.mask[lane] & !goal.value[lane], a[lane]),
                );
                ones & zeros == L::ZERO
            });
            let constant = L::of(if agrees { self.constant(width, ones, zeros) } else { return });
            if goal.is_met(|lane| {
                if op.is_funnel() {
                    shape.apply(op, constant, constant, a[lane])
                } else {
                    shape.apply(op, constant, a[lane], L::ZERO)
                }
            }) {
                self.take_chain(hunt, entry, &[Link::After(constant.get(), op)]);
            }
        };
        if in_range {
            attempt(Op::Shl, &|bits, by| shape.apply(Op::LShr, bits, by, by));
            attempt(Op::LShr, &|bits, by| shape.apply(Op::Shl, bits, by, by));
            attempt(Op::AShr, &|bits, by| shape.apply(Op::Shl, bits, by, by));
        }
        if width.bits().is_power_of_two() {
            attempt(Op::Fshr, &|bits, by| shape.apply(Op::Fshl, bits, bits, by));
        }
    }

    fn fit_word(&mut self, goal: &Goal<L>, hunt: &mut Hunt, entry: usize, extremes: &Extremes<L>) {
        let (bank, width) = (self.bank, goal.width);
        let (a, shape, all) = (&bank.values[entry], Shape::<L>::new(width, width), L::of(width.mask()));
        self.fit_bitwise(goal, hunt, entry);
        if width == Width::BOOL {
            return;
        }
        // Macros, so that each check is compiled for its one operator.
        macro_rules! unary {
            ($($op:ident)*) => {$(if goal.is_met(|lane| shape.apply(Op::$op, a[lane], L::ZERO, L::ZERO)) {
                self.take_chain(hunt, entry, &[Link::Unary(Op::$op)]);
            })*};
        }
        macro_rules! then {
            ($($op:ident $constant:expr),*) => {$({
                let constant: L = $constant & all;
                if goal.is_met(|lane| shape.apply(Op::$op, a[lane], if Op::$op.is_funnel() { a[lane] } else { constant }, constant)) {
                    self.take_chain(hunt, entry, &[Link::Then(Op::$op, constant.get())]);
                }
            })*};
        }
        if let Some(constant) = addend(goal, |lane| a[lane]) {
            self.take_chain(hunt, entry, &[Link::Then(Op::Add, constant.get())]);
        }
        if let Some(constant) = addend(goal, |lane| L::ZERO.minus(a[lane])) {
            self.take_chain(hunt, entry, &[Link::After(constant.get(), Op::Sub)]);
        }
        let (same, _) = sources(goal, a, all, extremes.bit);
        if same != L::ZERO && same.trailing() != extremes.bit {
            let up = L::of(u128::from((extremes.bit + width.bits() - same.trailing()) % width.bits()));
            let down = L::of(width.value()).minus(up);
            then!(Shl up, LShr down, AShr down, Fshl up);
        }
        self.fit_affine(goal, hunt, entry);
        self.fit_amount(goal, hunt, entry);
        unary!(Ctpop Ctlz Cttz Abs Bswap Bitreverse);
        let (bounds, gap) = (extremes.bounds, goal.value[extremes.middle].minus(a[extremes.middle]));
        then!(UMax bounds[0], UMin bounds[1], SMax bounds[2], SMin bounds[3], UAddSat gap, SAddSat gap, USubSat L::ZERO.minus(gap));
        let sum = goal.value[extremes.top].plus(a[extremes.top]) & all;
        if goal.is_met(|lane| shape.apply(Op::USubSat, sum, a[lane], L::ZERO)) {
            self.take_chain(hunt, entry, &[Link::After(sum.get(), Op::USubSat)]);
        }
        if goal.is_met(|lane| shape.apply(Op::SCmp, a[lane], L::ZERO, L::ZERO)) {
            self.take_chain(hunt, entry, &[Link::Cast(Op::SCmp, width)]);
        }
        let may_divide = hunt
            .room(self.work.target.least_cost(Op::UDiv, width, width))
            .is_some_and(|room| bank.entries[entry].cost <= room);
        if may_divide && bank.entries[entry].leaf.is_some() {
            let largest = goal.lanes().max_by_key(|&lane| a[lane].min(a[lane] ^ all)).unwrap_or(0);
            let guesses = [
                shape.apply(Op::UDiv, a[extremes.top], bounds[1], L::ZERO),
                shape.apply(Op::SDiv, a[largest], goal.value[largest], L::ZERO),
            ];
            // What a remainder takes away is a multiple of its divisor.
            let modulus = |gap: &dyn Fn(usize) -> L| {
                L::of(goal.lanes().take(12).fold(0, |all, lane| num_integer::gcd(all, gap(lane).get())))
            };
            let gap = |lane: usize| a[lane].minus(goal.value[lane]) & all;
            let moduli = [modulus(&gap), modulus(&|lane| shape.apply(Op::Abs, gap(lane), L::ZERO, L::ZERO))];
            let own = bank.group(width).into_iter().flat_map(|group| &group.constants).map(|&value| L::of(value));
            for divisor in own.chain(guesses).chain(moduli).filter(|&by| by & all > L::ONE && by != all) {
                then!(UDiv divisor, URem divisor, SDiv divisor, SRem divisor);
            }
        }
    }
}
