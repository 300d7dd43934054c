//! Exact lines through integer points: `value = (slope * key + offset) >> shift`.
//!
//! For a given slope and shift, each point bounds the offset from both sides. The gap between the tightest two bounds is a
//! convex function of the slope, so the slopes that leave room for an offset are an interval, which bisection finds. Only
//! points on the convex hull can give a tightest bound.

use std::ops::RangeInclusive;

/// No sum or product here overflows with keys, values and shifts of up to this many bits.
pub(super) const MAX_BITS: u32 = 40;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub key: i128,
    pub value: i128,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Line {
    pub slope: i128,
    pub offset: i128,
    pub shift: u32,
}

/// The convex hull of some points.
pub(super) struct Hull {
    points: Vec<Point>,
    /// From the first point to the last.
    run: i128,
    rise: i128,
}

/// One side of the hull, by Andrew's monotone chain.
fn chain(points: &[Point], side: i128) -> Vec<Point> {
    let mut chain: Vec<Point> = Vec::new();
    for &next in points {
        while let [.., a, b] = chain[..]
            && side * ((b.key - a.key) * (next.value - a.value) - (b.value - a.value) * (next.key - a.key)) <= 0
        {
            chain.pop();
        }
        chain.push(next);
    }
    chain
}

/// The least number of a range for which a test that goes from false to true holds, or else its end.
fn first_where(range: RangeInclusive<i128>, holds: impl Fn(i128) -> bool) -> i128 {
    let (mut low, mut high) = range.into_inner();
    while low < high {
        let middle = low + (high - low) / 2;
        if holds(middle) { high = middle } else { low = middle + 1 }
    }
    low
}

impl Hull {
    /// Of points in the order of their keys, if they rise or fall throughout.
    pub fn of(points: &[Point]) -> Option<Hull> {
        let (first, last) = (points.first()?, points.last()?);
        let (run, rise) = (last.key - first.key, last.value - first.value);
        let is_small = [first.value, last.value, last.key].iter().all(|number| number.abs() >> MAX_BITS == 0);
        let is_monotone = rise != 0 && points.is_sorted_by_key(|point| point.value * rise.signum());
        (is_small && is_monotone).then(|| Hull { points: [chain(points, 1), chain(points, -1)].concat(), run, rise })
    }

    /// The offsets that go with a slope. The range is empty if there are none.
    fn offsets(&self, slope: i128, shift: u32) -> RangeInclusive<i128> {
        let least = || self.points.iter().map(|point| (point.value << shift) - slope * point.key);
        least().max().unwrap_or(0)..=least().min().unwrap_or(0) + (1 << shift) - 1
    }

    /// The best lines with this shift: those that need no offset or have a slope with few ones, which is a shift or an address
    /// computation.
    pub fn lines(&self, shift: u32) -> Vec<Line> {
        const MAX_SLOPES: i128 = 64;
        let shortfall = |slope: i128| {
            let offsets = self.offsets(slope, shift);
            offsets.start() - offsets.end()
        };
        let [least, greatest] = [((self.rise - 1) << shift) / self.run - 1, ((self.rise + 1) << shift) / self.run + 1];
        let best = first_where(least..=greatest, |slope| shortfall(slope + 1) >= shortfall(slope));
        let lowest = first_where(least..=best, |slope| shortfall(slope) <= 0);
        // Of the slopes that reach every point without an offset, the least is the likeliest not to overshoot.
        let through_zero = first_where(least..=greatest, |slope| *self.offsets(slope, shift).start() <= 0);
        let mut slopes: Vec<i128> = (lowest..lowest + MAX_SLOPES).take_while(|&slope| shortfall(slope) <= 0).collect();
        slopes.sort_by_key(|slope| slope.unsigned_abs().count_ones());
        slopes.truncate(1);
        slopes.extend(Some(through_zero).filter(|&slope| self.offsets(slope, shift).contains(&0)));
        let line = |slope: i128| {
            let offsets = self.offsets(slope, shift);
            Line { slope, offset: 0.clamp(*offsets.start(), *offsets.end()), shift }
        };
        slopes.into_iter().map(line).collect()
    }

    /// Those with the least shift, and the first that needs no offset.
    pub fn simplest_lines(&self) -> Vec<Line> {
        let mut shifts = (0..=MAX_BITS).map(|shift| self.lines(shift)).filter(|lines| !lines.is_empty());
        let mut lines = shifts.next().unwrap_or_default();
        if lines.iter().all(|line| line.offset != 0) {
            lines.extend(shifts.flatten().find(|line| line.offset == 0));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rounded_ratio_has_a_line_that_is_exact_at_every_key() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..100 {
            let [factor, addend, divisor] = [rng.i128(-4000..4000), rng.i128(0..4000), rng.i128(1..4000)];
            let points: Vec<Point> = (0..rng.i128(2..3000))
                .map(|key| Point { key, value: (key * factor + addend).div_euclid(divisor) })
                .collect();
            let Some(hull) = Hull::of(&points) else {
                assert_eq!(points[0].value, points[points.len() - 1].value);
                continue;
            };
            let lines = hull.simplest_lines();
            assert!(!lines.is_empty(), "({factor} * key + {addend}) / {divisor}");
            for Line { slope, offset, shift } in lines {
                assert!(points.iter().all(|point| (slope * point.key + offset) >> shift == point.value));
            }
        }
    }

    #[test]
    fn a_curve_has_no_line() {
        let points: Vec<Point> = (0..20).map(|key| Point { key, value: key * key / 7 }).collect();
        assert!(Hull::of(&points).unwrap().simplest_lines().is_empty());
    }
}
