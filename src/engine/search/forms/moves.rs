//! Maps that only move bits, each to a place of its own: gathers, spreads and permutations.
//!
//! Every construction here is planned on the places of the bits, and gives nothing unless the plan is right for all
//! values.

use super::bits::{cheapest, keep, length, low_mask, moved, shift, working_widths};
use super::permutation::{Move, Moves};
use super::probe::{Affine, Share};
use super::swaps;
use crate::engine::search::{Workspace, ones_of};
use crate::ir::{Dag, Id, Op, lane};

/// `((source >> before) & mask) * factor >> after`, and then masked to the targets.
struct Product {
    before: u32,
    is_masked: bool,
    factor: u128,
    after: u32,
    /// The bits that can be one before that last mask.
    reached: u128,
}

/// One way to move bits in stages, each by a power of two times a common unit.
#[derive(Clone, Copy)]
struct Staging {
    leftwards: bool,
    /// Spreading needs the longest moves first, and gathering needs them last.
    longest_first: bool,
    /// Whether the shift that all bits share comes before the stages or after them.
    shared_first: bool,
}

impl Moves {
    fn sources(&self) -> u128 {
        self.moves.iter().map(|step| 1 << step.from).sum()
    }

    fn targets(&self) -> u128 {
        self.moves.iter().map(|step| 1 << step.to).sum()
    }

    fn distances(&self) -> Vec<i32> {
        let mut distances: Vec<i32> = self.moves.iter().map(|step| step.distance()).collect();
        distances.sort_unstable();
        distances.dedup();
        distances
    }

    /// The moves that are left once a byte swap or a reversal has been applied to the source.
    fn after(&self, op: Op) -> Moves {
        let reorder = |bits: u128| lane::binary(op, self.width, bits, 0);
        let moves = self.moves.iter().map(|step| Move { from: reorder(1 << step.from).ilog2(), ..*step }).collect();
        Moves { moves, possible: reorder(self.possible), ..*self }
    }

    /// The moves that give the result if a byte swap or a reversal follows them.
    fn before(&self, op: Op) -> Moves {
        let reorder = |bits: u128| lane::binary(op, self.width, bits, 0);
        let moves = self.moves.iter().map(|step| Move { to: reorder(1 << step.to).ilog2(), ..*step }).collect();
        Moves { moves, demand: reorder(self.demand), ..*self }
    }

    /// `pext` and then `pdep`, for bits that keep their order. Either is a shift where its bits are side by side.
    fn by_deposit(&self, dag: &mut Dag, source: Id) -> Option<Id> {
        let mut in_order = self.moves.clone();
        in_order.sort_unstable_by_key(|step| step.from);
        if !Op::Pext.accepts(self.width, self.width) || !in_order.is_sorted_by_key(|step| step.to) {
            return None;
        }
        let packed = low_mask(self.moves.len() as u32);
        let [sources, targets] = [self.sources(), self.targets()];
        let is_run = |bits: u128| bits >> bits.trailing_zeros() == packed;
        let gathered = if is_run(sources) {
            shift(dag, source, -(sources.trailing_zeros() as i32))
        } else {
            dag.fold_constant(Op::Pext, source, sources)
        };
        if !is_run(targets) {
            return Some(dag.fold_constant(Op::Pdep, gathered, targets));
        }
        (!is_run(sources)).then(|| shift(dag, gathered, targets.trailing_zeros() as i32))
    }

    /// A product adds a shifted copy of its operand for each one in its factor. That moves the bits if each target gets
    /// just its own bit, and no carry can reach it. No carry is greater than when every bit is set.
    fn plan_product(&self, before: u32, is_masked: bool, after: u32) -> Option<Product> {
        let width = self.width;
        let mut factor = 0;
        for step in &self.moves {
            let distance = (step.to + after + before).checked_sub(step.from)?;
            if step.to + after >= width.bits() || step.from < before {
                return None;
            }
            factor |= 1 << distance;
        }
        let operand = if is_masked { self.sources() } else { self.possible } >> before;
        let targets = self.targets() << after;
        // Bit `n` of this is the factor's bit that brings the operand's bit `n` to the current place.
        let mut partners = 0u128;
        let mut carry = 0;
        let mut reached = 0;
        for place in 0..width.bits() {
            partners = partners << 1 | (factor >> place & 1);
            let total = carry + (operand & partners).count_ones();
            if targets >> place & 1 == 1 && total > 1 {
                return None;
            }
            reached |= u128::from(total > 0) << place;
            carry = total / 2;
        }
        Some(Product { before, is_masked, factor, after, reached: reached >> after })
    }

    /// The plans that work, with the result as low as it can be, or at the top so that the last shift clears the rest.
    fn products(&self) -> Vec<Product> {
        let mut products = Vec::new();
        let mut shifts_before = vec![0, self.sources().trailing_zeros()];
        shifts_before.dedup();
        let farthest_right = -self.distances()[0];
        for before in shifts_before {
            let lowest = (farthest_right - before as i32).max(0) as u32;
            let highest = self.width.bits() - length(self.targets());
            for after in [lowest, highest] {
                products.extend([false, true].into_iter().find_map(|mask| self.plan_product(before, mask, after)));
            }
        }
        products
    }

    fn build_product(&self, dag: &mut Dag, source: Id, plan: &Product) -> Id {
        let mut term = shift(dag, source, -(plan.before as i32));
        if plan.is_masked {
            term = keep(dag, term, self.possible >> plan.before, self.sources() >> plan.before);
        }
        term = dag.fold_constant(Op::Mul, term, plan.factor);
        term = shift(dag, term, -(plan.after as i32));
        keep(dag, term, plan.reached & self.demand, self.targets())
    }

    /// Any order of a few bits. One product lays copies of the source `stride` apart, from `offset` up. Each bit is
    /// taken from the first copy where its place is its target modulo the result's length, and a second product folds
    /// those together.
    fn plan_two_products(&self, stride: u32, offset: u32) -> Option<[(Moves, Product); 2]> {
        let period = length(self.targets());
        let mut spread = Moves { moves: Vec::new(), demand: self.width.mask(), ..*self };
        let mut fold = Moves { moves: Vec::new(), ..*self };
        for step in &self.moves {
            let mut copies = (step.from + offset..self.width.bits()).step_by(stride as usize);
            let place = copies.find(|place| place % period == step.to)?;
            spread.moves.push(Move { to: place, ..*step });
            fold.moves.push(Move { from: place, ..*step });
        }
        fold.possible = spread.targets();
        let second = fold.products().into_iter().next()?;
        let first = spread.products().into_iter().next()?;
        Some([(spread, first), (fold, second)])
    }

    fn by_two_products(&self, dag: &mut Dag, source: Id) -> Option<Id> {
        const MAX_BITS: u32 = 8;
        const MAX_GAP: u32 = 3;
        let period = length(self.targets());
        let span = length(self.sources());
        if period > MAX_BITS || span > MAX_BITS {
            return None;
        }
        let mut layouts = (span..=span + MAX_GAP).flat_map(|stride| (0..period).map(move |offset| (stride, offset)));
        let mut term = source;
        for (moves, plan) in layouts.find_map(|(stride, offset)| self.plan_two_products(stride, offset))? {
            term = moves.build_product(dag, term, &plan);
        }
        Some(term)
    }

    /// Each bit's distance is written in binary, and each stage moves the bits that have one of its digits.
    fn by_stages(&self, work: &mut Workspace, source: Id, staging: Staging) -> Option<Id> {
        let distances = self.distances();
        let shared = if staging.leftwards { distances[0] } else { distances[distances.len() - 1] };
        let unit = distances.iter().fold(0, |unit, distance| num_integer::gcd(unit, distance - shared));
        let units = |step: &Move| ((step.distance() - shared) / unit).unsigned_abs();
        let mut digits: Vec<u32> = ones_of(self.moves.iter().fold(0, |all, step| all | units(step)).into()).collect();
        if staging.longest_first {
            digits.reverse();
        }
        let first_shift = if staging.shared_first { shared } else { 0 };
        let mut places: Vec<u128> =
            self.moves.iter().map(|step| moved(1 << step.from, first_shift, self.width)).collect();
        let mut stages = Vec::new();
        for digit in digits {
            let distance = if staging.leftwards { unit << digit } else { -(unit << digit) };
            let mut stage = Stage { distance, movers: 0, stayers: 0 };
            for (step, place) in self.moves.iter().zip(&mut places) {
                if units(step) >> digit & 1 == 1 {
                    stage.movers |= *place;
                    *place = moved(*place, distance, self.width);
                } else {
                    stage.stayers |= *place;
                }
            }
            let none_is_lost = places.iter().fold(0, |all, place| all | place).count_ones() as usize == places.len();
            if !none_is_lost {
                return None;
            }
            stages.push(stage);
        }
        let mut term = shift(&mut work.dag, source, first_shift);
        term = keep(&mut work.dag, term, moved(self.possible, first_shift, self.width), stages[0].live());
        for stage in stages {
            let forms = stage.forms(&mut work.dag, term);
            term = cheapest(work, forms)?;
        }
        Some(shift(&mut work.dag, term, shared - first_shift))
    }

    fn constructions(&self, work: &mut Workspace, source: Id) -> Vec<Id> {
        /// With fewer distances than this, a shift and a mask for each is as short as the longer constructions.
        const MANY_DISTANCES: usize = 4;
        let distances = self.distances().len();
        if distances < 2 {
            return Vec::new();
        }
        let mut terms = Vec::from_iter(self.by_deposit(&mut work.dag, source));
        for plan in self.products() {
            terms.push(self.build_product(&mut work.dag, source, &plan));
        }
        if distances < MANY_DISTANCES {
            return terms;
        }
        terms.extend(self.by_two_products(&mut work.dag, source));
        for choice in 0..8 {
            let [leftwards, longest_first, shared_first] = [1, 2, 4].map(|bit| choice & bit == 0);
            terms.extend(self.by_stages(work, source, Staging { leftwards, longest_first, shared_first }));
        }
        terms
    }

    /// The constructions, and those with a byte swap or a reversal beside them where that leaves less to do.
    fn all_constructions(&self, work: &mut Workspace, source: Id) -> Vec<Id> {
        let mut terms = self.constructions(work, source);
        terms.extend(swaps::build(&mut work.dag, self, source));
        if self.distances().len() < 4 {
            return terms;
        }
        for op in [Op::Bswap, Op::Bitreverse].into_iter().filter(|op| op.accepts(self.width, self.width)) {
            let reordered = work.dag.fold_op(op, &[source]);
            let rest = self.after(op);
            terms.extend(rest.constructions(work, reordered));
            terms.extend(swaps::build(&mut work.dag, &rest, reordered));
            for term in self.before(op).constructions(work, source) {
                terms.push(work.dag.fold_op(op, &[term]));
            }
        }
        terms
    }
}

/// Some bits of a word move by one distance, onto places that no bit stays in. All its other bits are zero.
struct Stage {
    distance: i32,
    movers: u128,
    stayers: u128,
}

impl Stage {
    fn live(&self) -> u128 {
        self.movers | self.stayers
    }

    fn forms(&self, dag: &mut Dag, word: Id) -> Vec<Id> {
        let width = dag[word].width;
        let arrivals = moved(self.movers, self.distance, width);
        let copy = moved(self.live(), self.distance, width);
        let shifted = shift(dag, word, self.distance);
        let mut forms = Vec::new();
        // If the word and a shifted copy do not meet where it matters, one mask picks from both.
        if copy & self.stayers == 0 && self.live() & arrivals == 0 {
            let both = dag.fold_op(Op::Or, &[word, shifted]);
            forms.push(dag.fold_constant(Op::And, both, self.stayers | arrivals));
        }
        if self.distance > 0 && copy & self.live() == 0 {
            let both = dag.fold_constant(Op::Mul, word, (1 << self.distance) + 1);
            forms.push(dag.fold_constant(Op::And, both, self.stayers | arrivals));
        }
        // Adding `2^n - 1` times some bits moves them left by `n`.
        if self.distance > 0 {
            let movers = dag.fold_constant(Op::And, word, self.movers);
            let increase = dag.fold_constant(Op::Mul, movers, (1 << self.distance) - 1);
            forms.push(dag.fold_op(Op::Add, &[word, increase]));
        }
        let staying = dag.fold_constant(Op::And, word, self.stayers);
        let arriving = dag.fold_constant(Op::And, shifted, arrivals);
        forms.push(dag.fold_op(Op::Or, &[staying, arriving]));
        forms
    }
}

/// Terms for a share in which each bit sets its own copy of one pattern, which is most often a single bit.
pub(super) fn build(work: &mut Workspace, map: &Affine, share: &Share) -> Vec<Id> {
    let Some(first) = share.live().next() else { return Vec::new() };
    let pattern = first.effect >> first.effect.trailing_zeros();
    let mut moves = Vec::new();
    let mut covered = 0;
    for column in share.live() {
        let to = column.effect.trailing_zeros();
        if column.effect >> to != pattern || column.effect & covered != 0 {
            return Vec::new();
        }
        covered |= column.effect;
        moves.push(Move { from: column.bit, to });
    }
    let mut terms = Vec::new();
    for width in working_widths(work.dag[share.leaf].width.max(map.width)) {
        // A product would bring stray bits among those that matter.
        let demand = if pattern == 1 { map.demand } else { map.width.mask() };
        let moves = Moves { width, moves: moves.clone(), possible: share.possible, demand };
        let source = work.dag.fold_resize(share.leaf, width, Op::ZExt);
        for term in moves.all_constructions(work, source) {
            let term = work.dag.fold_resize(term, map.width, Op::ZExt);
            terms.push(work.dag.fold_constant(Op::Mul, term, pattern));
        }
    }
    terms
}
