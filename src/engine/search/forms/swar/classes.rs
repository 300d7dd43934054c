//! Tests of one small field, built from their tables whatever their terms were.

use super::bench::Bench;
use crate::engine::search::forms::bits::shift;
use crate::engine::search::forms::truth::TruthTable;
use crate::ir::{Id, Op};

/// Each change of membership from one value to the next costs two operations.
const MAX_BOUNDARIES: usize = 8;

/// The values whose membership differs from that of the one before.
fn boundaries(members: &[bool]) -> Vec<u128> {
    (1..members.len()).filter(|&value| members[value] != members[value - 1]).map(|value| value as u128).collect()
}

impl Bench<'_> {
    /// In the next bit up, whether the low bits of each field are among `members`, or the opposite if zero is. Adding
    /// `members.len() - n` to them sets that bit from `n` up.
    fn by_boundaries(&mut self, word: Id, members: &[bool]) -> Id {
        let end = members.len() as u128;
        let low_bits = self.each(Op::And, word, end - 1);
        let mut test = self.constant(if members[0] { u128::MAX } else { 0 });
        for boundary in boundaries(members) {
            let is_past = self.each(Op::Add, low_bits, end - boundary);
            test = self.op(Op::Xor, test, is_past);
        }
        test
    }

    /// Words that may have, in some bit of each field, whether its value is among `members`, or the opposite.
    pub fn class_tests(&mut self, word: Id, members: &[bool]) -> Vec<Id> {
        if boundaries(members).len() > MAX_BOUNDARIES {
            return Vec::new();
        }
        let (lower, upper) = members.split_at(members.len() / 2);
        let [in_lower, in_upper] = [lower, upper].map(|half| self.by_boundaries(word, half));
        let is_lower = self.dag.fold_not(word);
        let halves = [self.op(Op::And, in_lower, is_lower), self.op(Op::And, in_upper, word)];
        let mut tests = vec![self.op(Op::Or, halves[0], halves[1]), in_lower, self.by_boundaries(word, members)];
        let opposite: Vec<bool> = lower.iter().map(|is_member| !is_member).collect();
        let in_opposite = self.by_boundaries(word, &opposite);
        tests.extend([(in_lower, word), (in_opposite, word), (in_upper, is_lower)].map(|(a, b)| self.op(Op::Or, a, b)));
        tests
    }

    /// A word that has, up to the lowest field whose value is among `members`, whether it is so in each top bit. That
    /// takes an interval of values that are not.
    pub fn first_in_class(&mut self, word: Id, members: &[bool]) -> Option<Id> {
        let least = members.iter().position(|is_member| !is_member)? as u128;
        let greatest = members.iter().rposition(|is_member| !is_member)? as u128;
        let above = self.each(Op::Add, word, (members.len() as u128 / 2 - 1).checked_sub(greatest)?);
        let below = self.each(Op::Sub, word, least);
        Some(self.op(Op::Or, above, below))
    }

    /// A test of a few bits, as logic on shifted words, with its outcome in bit `place`. Each bit is given by its word and
    /// its place, and is a leaf of the table.
    pub fn by_logic(&mut self, table: TruthTable, bits: &[(Id, u32)], place: u32) -> Id {
        let leaves: Vec<Id> =
            bits.iter().map(|&(word, bit)| shift(&mut self.dag, word, place as i32 - bit as i32)).collect();
        table.build(&mut self.dag, self.slots.width, &leaves)
    }
}
