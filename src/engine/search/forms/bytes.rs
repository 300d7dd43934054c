//! Tests on all the bytes of a word at once.
//!
//! A site that treats its bytes alike is fixed by what it gives when they are all equal. Those 256 values split the
//! bytes into two classes. Membership is computed in the top bit of every byte, its *flag*, and the site may then be any
//! flag being set, their count, the place of the first, or a change to each flagged byte. All of these are built, and
//! the ones are kept that agree with the site on mixed words.

use super::bits::{repeated, shift};
use super::sum::{self, Scaled};
use crate::ir::{BATCH_SIZE, Batch, Dag, Evaluator, Id, Lane, Op, Width};

const TOP_BIT: u128 = 0x80;
/// Each change of membership from one byte value to the next costs two operations.
const MAX_BOUNDARIES: usize = 8;

/// A set of byte values.
#[derive(Clone, Copy)]
struct Class([bool; 256]);

impl Class {
    /// If the values are just two: the class of those unlike the first, and both values.
    fn split(values: &[u128]) -> Option<(Class, [u128; 2])> {
        let other = *values.iter().find(|&&value| value != values[0])?;
        let class = Class(std::array::from_fn(|byte| values[byte] == other));
        let has_two = values.iter().all(|&value| value == values[0] || value == other);
        (has_two && boundaries(&class.0).len() <= MAX_BOUNDARIES).then_some((class, [values[0], other]))
    }

    fn complement(self) -> Class {
        Class(self.0.map(|is_member| !is_member))
    }

    fn members(&self) -> Vec<u128> {
        (0..256).filter(|&byte| self.0[byte as usize]).collect()
    }
}

/// The values whose membership differs from that of the one before.
fn boundaries(members: &[bool]) -> Vec<u128> {
    (1..members.len()).filter(|&value| members[value] != members[value - 1]).map(|value| value as u128).collect()
}

/// Builds terms over the bytes of one word.
struct Bytes<'d> {
    dag: &'d mut Dag,
    word: Id,
    width: Width,
}

impl Bytes<'_> {
    /// `term op byte`, with the byte in every place.
    fn each(&mut self, op: Op, term: Id, byte: u128) -> Id {
        self.dag.fold_constant(op, term, repeated(byte, 8, self.width))
    }

    /// In each top bit, whether the low seven bits are among `members`. Adding `128 - n` to them sets it from `n` up.
    fn test_low_bits(&mut self, word: Id, members: &[bool]) -> Id {
        let low_bits = self.each(Op::And, word, TOP_BIT - 1);
        let mut test = self.dag.constant(self.width, 0);
        for boundary in boundaries(members) {
            let is_past = self.each(Op::Add, low_bits, TOP_BIT - boundary);
            test = self.dag.fold_op(Op::Xor, &[test, is_past]);
        }
        if members[0] { self.dag.fold_not(test) } else { test }
    }

    fn flags_of(&mut self, word: Id, class: Class) -> Id {
        let (lower, upper) = class.0.split_at(128);
        let in_lower = self.test_low_bits(word, lower);
        let in_upper = self.test_low_bits(word, upper);
        let test = if lower == upper {
            in_lower
        } else if !upper.contains(&false) {
            self.dag.fold_op(Op::Or, &[in_lower, word])
        } else {
            let is_lower = self.dag.fold_not(word);
            let halves =
                [self.dag.fold_op(Op::And, &[in_lower, is_lower]), self.dag.fold_op(Op::And, &[in_upper, word])];
            self.dag.fold_op(Op::Or, &halves)
        };
        self.each(Op::And, test, TOP_BIT)
    }

    /// Words that have just the flags of the bytes in a class.
    fn exact_flags(&mut self, class: Class) -> Vec<Id> {
        let mut flags = vec![self.flags_of(self.word, class)];
        // A single value is cheaper to test once it is zero.
        for members in [class.members(), class.complement().members()] {
            if let [only] = members[..] {
                let word = self.each(Op::Xor, self.word, only);
                flags.push(self.flags_of(word, Class(std::array::from_fn(|byte| class.0[byte ^ only as usize]))));
            }
        }
        flags
    }

    /// Flags that are right up to the lowest one that is set. Only a flagged byte carries or borrows, so no mask is
    /// needed to keep the bytes apart.
    fn lowest_flag(&mut self, class: Class) -> Option<Id> {
        let outsiders = class.complement().members();
        let [least, greatest] = [outsiders[0], outsiders[outsiders.len() - 1]];
        let is_interval = outsiders.len() as u128 == greatest - least + 1;
        let test = if let [only] = class.members()[..] {
            let word = self.each(Op::Xor, self.word, only);
            self.is_below(word, 1)
        } else if is_interval && greatest == 255 && least <= TOP_BIT {
            self.is_below(self.word, least)
        } else if is_interval && greatest < TOP_BIT {
            let above = self.each(Op::Add, self.word, TOP_BIT - 1 - greatest);
            let below = self.each(Op::Sub, self.word, least);
            self.dag.fold_op(Op::Or, &[above, below])
        } else {
            return None;
        };
        Some(self.each(Op::And, test, TOP_BIT))
    }

    fn is_below(&mut self, word: Id, bound: u128) -> Id {
        let operands = [self.each(Op::Sub, word, bound), self.dag.fold_not(word)];
        self.dag.fold_op(Op::And, &operands)
    }

    /// `byte` wherever a flag is set, and zero elsewhere.
    fn spread(&mut self, flags: Id, byte: u128) -> Id {
        if byte.is_power_of_two() {
            return shift(self.dag, flags, byte.ilog2() as i32 - 7);
        }
        let ones = shift(self.dag, flags, -7);
        self.dag.fold_constant(Op::Mul, ones, byte)
    }

    /// Terms that give `none` if no byte is in the class, and `all` if every byte is.
    fn reductions(&mut self, class: Class, [none, all]: [u128; 2], result: Width) -> Vec<Id> {
        let count = i128::from(self.width.bits() / 8);
        let rise = result.signed(all.wrapping_sub(none));
        let mut terms = Vec::new();
        for flags in self.exact_flags(class).into_iter().chain(self.lowest_flag(class)) {
            terms.push(self.any(flags, [none, all], result));
            if result == Width::BOOL || rise % count != 0 {
                continue;
            }
            let step = rise / count;
            let flagged = self.dag.fold_op(Op::Ctpop, &[flags]);
            terms.push(self.scaled(flagged, step, none, result));
            for op in [Op::Cttz, Op::Ctlz] {
                let bits_before = self.dag.fold_op(op, &[flags]);
                let bytes_before = shift(self.dag, bits_before, -3);
                terms.push(self.scaled(bytes_before, -step, all, result));
            }
        }
        terms
    }

    fn scaled(&mut self, count: Id, factor: i128, base: u128, result: Width) -> Id {
        let term = self.dag.fold_resize(count, result, Op::ZExt);
        sum::build(self.dag, result, &[Scaled { term, factor: result.wrap(factor) }], base)
    }

    fn any(&mut self, flags: Id, values: [u128; 2], result: Width) -> Id {
        if values == [0, 1] || values == [1, 0] {
            let test = self.dag.fold_constant(if values[0] == 0 { Op::Ne } else { Op::Eq }, flags, 0);
            return self.dag.fold_resize(test, result, Op::ZExt);
        }
        let is_none = self.dag.fold_constant(Op::Eq, flags, 0);
        let [none, some] = values.map(|value| self.dag.constant(result, value));
        self.dag.fold_op(Op::Select, &[is_none, none, some])
    }

    /// Terms that apply `op` to each byte, with `changes[1]` if it is in the class and otherwise `changes[0]`.
    fn changes(&mut self, start: Id, op: Op, class: Class, changes: [u128; 2]) -> Vec<Id> {
        let mut terms = Vec::new();
        for (class, [usual, special]) in [(class, changes), (class.complement(), [changes[1], changes[0]])] {
            let base = self.each(op, start, usual);
            let difference = if op == Op::Xor { usual ^ special } else { special.wrapping_sub(usual) & 0xff };
            for flags in self.exact_flags(class) {
                let change = self.spread(flags, difference);
                terms.push(self.dag.fold_op(op, &[base, change]));
            }
        }
        terms
    }
}

/// Words in which each byte is drawn from one of two sets, with every mixture from few of the first to many.
fn mixed_words(class: Class, width: Width) -> Batch<u128> {
    let mut rng = fastrand::Rng::with_seed(1);
    let sets = [class.members(), class.complement().members()];
    std::array::from_fn(|lane| {
        let mut word = 0;
        for _ in 0..width.bits() / 8 {
            let set = &sets[usize::from(rng.usize(..BATCH_SIZE) < lane)];
            word = word << 8 | set[rng.usize(..set.len())];
        }
        word
    })
}

/// The terms over `word` that may be a site with these `values` on words of equal bytes, each with the class that it tests.
fn candidates(bytes: &mut Bytes, values: &[u128], result: Width) -> Vec<(Class, Vec<Id>)> {
    let mut candidates = Vec::new();
    if let Some((class, [outside, inside])) = Class::split(values) {
        candidates.push((class, bytes.reductions(class, [outside, inside], result)));
        candidates.push((class, bytes.reductions(class.complement(), [inside, outside], result)));
    }
    if result != bytes.width || values.iter().any(|&value| value != repeated(value & 0xff, 8, result)) {
        return candidates;
    }
    let zero = bytes.dag.constant(result, 0);
    for (start, op) in [(zero, Op::Xor), (bytes.word, Op::Xor), (bytes.word, Op::Add), (bytes.word, Op::Sub)] {
        let change = |(byte, &value): (u128, &u128)| match op {
            _ if start == zero => value & 0xff,
            Op::Xor => (value ^ byte) & 0xff,
            Op::Add => value.wrapping_sub(byte) & 0xff,
            _ => byte.wrapping_sub(value) & 0xff,
        };
        let changes: Vec<u128> = (0..).zip(values).map(change).collect();
        if let Some((class, changes)) = Class::split(&changes) {
            candidates.push((class, bytes.changes(start, op, class, changes)));
        }
    }
    candidates
}

/// Terms for a site that depends on the inputs only through `word`.
pub(super) fn build<L: Lane>(dag: &mut Dag, site: Id, word: Id) -> Vec<Id> {
    let width = dag[word].width;
    if width.bits() < 16 || !width.bits().is_multiple_of(8) {
        return Vec::new();
    }
    let mut of_site = Evaluator::<L>::over(dag, &[site], &[word]);
    let mut values = Vec::new();
    for first in (0..256).step_by(BATCH_SIZE) {
        of_site.run_lanes(|_, lane| repeated((first + lane) as u128, 8, width));
        values.extend(of_site.value(site).map(L::get));
    }
    // The candidates are built apart, with the word as their input, and only those that agree are copied.
    let mut scratch = Dag::default();
    let input = scratch.input(width, 0);
    let mut terms = Vec::new();
    for (class, candidates) in
        candidates(&mut Bytes { dag: &mut scratch, word: input, width }, &values, dag[site].width)
    {
        let words = mixed_words(class, width);
        let mut of_candidates = Evaluator::<L>::new(&scratch, &candidates);
        of_candidates.run_lanes(|_, lane| words[lane]);
        of_site.run_lanes(|_, lane| words[lane]);
        for candidate in candidates.into_iter().filter(|&term| of_candidates.value(term) == of_site.value(site)) {
            let copies =
                scratch.copy(&[candidate], dag, |dag, id, node| if id == input { word } else { dag.fold(node) });
            terms.push(copies[&candidate]);
        }
    }
    terms
}
