//! Permutations of the bits of a word, as delta swaps.

use super::bits::{keep, low_mask, shift};
use super::permutation::Moves;
use crate::engine::search::ones_of;
use crate::ir::{Dag, Id, Op};

/// Exchanges each bit of `mask` with the one `distance` above it.
#[derive(Clone, Copy)]
struct Swap {
    distance: usize,
    mask: u128,
}

impl Swap {
    fn of(distance: usize, size: usize, is_swapped: impl Fn(usize) -> bool) -> Swap {
        Swap { distance, mask: (0..size).filter(|&place| is_swapped(place)).map(|place| 1 << place).sum() }
    }

    fn apply(self, targets: &mut [usize]) {
        for place in ones_of(self.mask) {
            targets.swap(place as usize, place as usize + self.distance);
        }
    }

    /// `size` is the number of low bits that the permutation moves. The others are zero.
    fn build(self, dag: &mut Dag, word: Id, size: usize) -> Id {
        let distance = self.distance as i32;
        let down = shift(dag, word, -distance);
        if self.mask.count_ones() as usize == size / 2 {
            // No bit stays, so the two halves make up the result.
            let low = dag.fold_constant(Op::And, word, self.mask);
            let halves = [shift(dag, low, distance), dag.fold_constant(Op::And, down, self.mask)];
            return dag.fold_op(Op::Or, &halves);
        }
        let differences = dag.fold_op(Op::Xor, &[word, down]);
        let low_flips = dag.fold_constant(Op::And, differences, self.mask);
        let high_flips = shift(dag, low_flips, distance);
        let half_done = dag.fold_op(Op::Xor, &[word, low_flips]);
        dag.fold_op(Op::Xor, &[half_done, high_flips])
    }
}

fn is_identity(targets: &[usize]) -> bool {
    targets.iter().enumerate().all(|(place, &target)| place == target)
}

/// For a permutation that reorders and complements the binary digits of each bit's place, as transposes, shuffles and
/// reflections do. One swap puts each digit right.
fn by_digits(mut targets: Vec<usize>) -> Option<Vec<Swap>> {
    let size = targets.len();
    let digits = || (0..size.ilog2()).map(|digit| 1usize << digit);
    let mut swaps = Vec::new();
    for digit in digits() {
        let source = digits().find(|&other| other >= digit && targets[other] ^ targets[0] == digit)?;
        let is_complemented = targets[0] & digit != 0;
        let both = source | digit;
        let swap = if is_complemented {
            Swap::of(both, size, |place| place & both == 0)
        } else if source != digit {
            Swap::of(source - digit, size, |place| place & both == digit)
        } else {
            continue;
        };
        swap.apply(&mut targets);
        swaps.push(swap);
    }
    is_identity(&targets).then_some(swaps)
}

/// For a permutation that only exchanges pairs of bits: one swap for each distance.
fn by_distances(targets: &[usize]) -> Option<Vec<Swap>> {
    let size = targets.len();
    if (0..size).any(|place| targets[targets[place]] != place) {
        return None;
    }
    Some((1..size).map(|distance| Swap::of(distance, size, |place| targets[place] == place + distance)).collect())
}

/// Any permutation, by a Beneš network. A swap at each end sends every bit through one of two halves, such that two
/// bits that start or end `distance` apart take different ones. Each half is then a smaller permutation.
fn by_network(mut targets: Vec<usize>) -> Vec<Swap> {
    let size = targets.len();
    let mut swaps = Vec::new();
    let mut last_swaps = Vec::new();
    for distance in (0..size.ilog2()).rev().map(|digit| 1usize << digit) {
        let mut sources = vec![0; size];
        for (place, &target) in targets.iter().enumerate() {
            sources[target] = place;
        }
        let mut takes_upper: Vec<Option<bool>> = vec![None; size];
        for start in 0..size {
            let mut place = start;
            while takes_upper[place].is_none() {
                takes_upper[place] = Some(false);
                takes_upper[place ^ distance] = Some(true);
                place = sources[targets[place ^ distance] ^ distance];
            }
        }
        let is_upper = |place: usize| takes_upper[place] == Some(true);
        let first = Swap::of(distance, size, |place| place & distance == 0 && is_upper(place));
        let last = Swap::of(distance, size, |target| target & distance == 0 && is_upper(sources[target]));
        for (place, target) in targets.iter_mut().enumerate() {
            *target = if is_upper(place) { *target | distance } else { *target & !distance };
        }
        first.apply(&mut targets);
        swaps.push(first);
        last_swaps.push(last);
    }
    swaps.extend(last_swaps.into_iter().rev());
    swaps
}

/// Terms for moves that permute the low bits of a word, of which there is a power of two.
pub(super) fn build(dag: &mut Dag, moves: &Moves, source: Id) -> Vec<Id> {
    let size = moves.moves.len();
    let is_inside = |place: u32| (place as usize) < size;
    if size < 4 || !size.is_power_of_two() || !moves.moves.iter().all(|step| is_inside(step.from) && is_inside(step.to))
    {
        return Vec::new();
    }
    let mut targets = vec![0; size];
    for step in &moves.moves {
        targets[step.from as usize] = step.to as usize;
    }
    let source = keep(dag, source, moves.possible, low_mask(size as u32));
    let plans = [by_digits(targets.clone()), by_distances(&targets), Some(by_network(targets))];
    let mut terms = Vec::new();
    for swaps in plans.into_iter().flatten() {
        let mut word = source;
        for swap in swaps.into_iter().filter(|swap| swap.mask != 0) {
            word = swap.build(dag, word, size);
        }
        terms.push(word);
    }
    terms
}
