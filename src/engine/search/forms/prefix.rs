//! Prefixes and fills in logarithmic steps: `x ^= x >> 1; x ^= x >> 2; …`, or the same with `or`.
//!
//! Each bit of the result is the `xor` or the `or` of a set of the source's bits, its *row*. Starting from the source
//! itself, each step joins the word with a shifted copy, masked where that would do harm. The step that brings the rows
//! nearest to their goal is taken, which for a run of equal gaps doubles its length each time.

use super::bits::{keep, length, moved, shift};
use super::probe::{Affine, Share, bits_of};
use crate::engine::search::ones_of;
use crate::ir::{Dag, Evaluator, Id, Lane, Op};
use std::cmp::Reverse;

const MAX_STEPS: usize = 8;

struct Step {
    left: i32,
    /// The places that must not take the copy.
    harmed: u128,
    /// How many wrong entries of the rows it puts right.
    gain: u32,
}

struct Rows {
    op: Op,
    current: Vec<u128>,
    wanted: Vec<u128>,
    /// The places whose rows matter.
    places: u128,
}

impl Rows {
    fn joined(&self, place: usize, left: i32) -> u128 {
        let copy =
            place.checked_add_signed(-left as isize).and_then(|from| self.current.get(from)).copied().unwrap_or(0);
        if self.op == Op::Xor { self.current[place] ^ copy } else { self.current[place] | copy }
    }

    fn step(&self, left: i32) -> Step {
        let mut step = Step { left, harmed: 0, gain: 0 };
        for place in ones_of(self.places).map(|place| place as usize) {
            let changed = self.joined(place, left) ^ self.current[place];
            if changed & !(self.current[place] ^ self.wanted[place]) != 0 {
                step.harmed |= 1 << place;
            } else if changed != 0 {
                step.gain += changed.count_ones();
            }
        }
        step
    }

    fn best_step(&self) -> Option<Step> {
        let steps = (1..self.current.len() as i32).flat_map(|distance| [self.step(distance), self.step(-distance)]);
        steps.filter(|step| step.gain > 0).min_by_key(|step| (Reverse(step.gain), step.harmed != 0))
    }

    fn take(&mut self, step: &Step) {
        let row = |place: usize| {
            if step.harmed >> place & 1 == 1 { self.current[place] } else { self.joined(place, step.left) }
        };
        self.current = (0..self.current.len()).map(row).collect();
    }

    fn are_right(&self) -> bool {
        ones_of(self.places).all(|place| self.current[place as usize] == self.wanted[place as usize])
    }
}

/// All fields of a word joined into the lowest, as in a checksum. Each step folds the upper half onto the lower.
fn fold_fields(dag: &mut Dag, map: &Affine, share: &Share, op: Op) -> Option<Id> {
    /// Fewer are joined as cheaply one by one.
    const MIN_FIELDS: u32 = 4;
    let live = bits_of(share.live());
    let places = share.reach();
    let field_bits = length(places).next_power_of_two();
    let fields = length(live).div_ceil(field_bits);
    if fields < MIN_FIELDS || share.live().any(|column| column.effect != 1 << (column.bit % field_bits)) {
        return None;
    }
    let mut word = keep(dag, share.leaf, share.possible, live);
    for halving in (0..fields.next_power_of_two().ilog2()).rev() {
        let upper_half = shift(dag, word, -((field_bits << halving) as i32));
        word = dag.fold_op(op, &[word, upper_half]);
    }
    word = keep(dag, word, dag[word].width.mask() & map.demand, places);
    Some(dag.fold_resize(word, map.width, Op::ZExt))
}

/// A share of a map that is linear over `op`, which is `xor` or `or`.
pub(super) fn build(dag: &mut Dag, map: &Affine, share: &Share, op: Op) -> Option<Id> {
    let live = bits_of(share.live());
    let places = share.reach();
    if !share.mixes() {
        return fold_fields(dag, map, share, op);
    }
    let width = dag[share.leaf].width.max(map.width);
    let mut wanted = vec![0; width.bits() as usize];
    for column in share.live() {
        for place in ones_of(column.effect) {
            wanted[place as usize] |= 1 << column.bit;
        }
    }
    let current = (0..width.bits()).map(|place| live & (1 << place)).collect();
    let mut rows = Rows { op, current, wanted, places };
    let mut steps = Vec::new();
    while !rows.are_right() {
        if steps.len() == MAX_STEPS {
            return None;
        }
        let step = rows.best_step()?;
        rows.take(&step);
        steps.push(step);
    }
    let mut word = dag.fold_resize(share.leaf, width, Op::ZExt);
    word = keep(dag, word, share.possible, live);
    for step in steps {
        let copy = shift(dag, word, step.left);
        let copy = dag.fold_constant(Op::And, copy, !step.harmed);
        word = dag.fold_op(op, &[word, copy]);
    }
    let reached: u128 = (0..rows.current.len()).filter(|&place| rows.current[place] != 0).map(|place| 1 << place).sum();
    word = keep(dag, word, reached & map.demand, places);
    Some(dag.fold_resize(word, map.width, Op::ZExt))
}

/// `seeds` flooded through the bits of `open`, by up to `2^rounds - 1` moves of one distance. Each round doubles the
/// distance, and leaves open only the places where the whole of the longer move is.
fn flood(dag: &mut Dag, [mut seeds, mut open]: [Id; 2], left: i32, rounds: u32) -> Id {
    for round in 0..rounds {
        let reached = shift(dag, seeds, left << round);
        let entered = dag.fold_op(Op::And, &[reached, open]);
        seeds = dag.fold_op(Op::Or, &[seeds, entered]);
        let open_behind = shift(dag, open, left << round);
        open = dag.fold_op(Op::And, &[open, open_behind]);
    }
    seeds
}

/// The site as a fill of one of two values through the other. A single seed in an open word shows the distance, the
/// reach, and the places that are closed in any case, as a board's edge is.
pub(super) fn occluded_fills<L: Lane>(dag: &mut Dag, site: Id, leaves: [Id; 2]) -> Vec<Id> {
    let width = dag[site].width;
    if leaves.iter().any(|&leaf| dag[leaf].width != width) || width.bits() > 64 {
        return Vec::new();
    }
    let mut evaluator = Evaluator::<L>::over(dag, &[site], &leaves);
    let mut terms = Vec::new();
    for (seeds, open) in [(0, 1), (1, 0)] {
        for open_value in [width.mask(), 0] {
            evaluator.run_lanes(|leaf, lane| if leaf == seeds { (1 << lane) & width.mask() } else { open_value });
            let floods = evaluator.value(site).map(L::get);
            let floods = &floods[..width.bits() as usize];
            let Some(start) = (0..floods.len()).max_by_key(|&start| floods[start].count_ones()) else { continue };
            let flooded = floods[start] & !(1 << start);
            let moves = flooded.count_ones();
            if moves < 3 || floods[start] >> start & 1 == 0 {
                continue;
            }
            let nearest = ones_of(flooded).map(|place| place as i32 - start as i32).min_by_key(|left| left.abs());
            let left = nearest.expect("some place is flooded");
            let rounds = (moves + 1).next_power_of_two().ilog2();
            if (left.unsigned_abs() << (rounds - 1)) >= width.bits() {
                continue;
            }
            let entered = floods.iter().enumerate().fold(0, |all, (start, flood)| all | (flood & !(1 << start)));
            let mut gate = if open_value == 0 { dag.fold_not(leaves[open]) } else { leaves[open] };
            gate = keep(dag, gate, moved(width.mask(), left, width), entered);
            terms.push(flood(dag, [leaves[seeds], gate], left, rounds));
        }
    }
    terms
}
