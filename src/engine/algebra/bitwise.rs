//! Bitwise functions as sums of conjunctions.
//!
//! On single bits, `x | y` is `x + y - xy` and `~x` is `1 - x`: every Boolean function is exactly one polynomial in
//! which no variable is squared. A word is a weighted sum of its bits, so the same sum holds of whole words, with `&`
//! for the product and the all-ones word for 1.

use crate::ir::Op;
use cranelift_entity::{EntityRef, entity_impl};
use std::collections::BTreeMap;

/// A word that bitwise functions are taken of.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Leaf(u32);
entity_impl!(Leaf, "leaf");

/// The bitwise and of a set of leaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Conjunction(u64);

impl Conjunction {
    /// How many different leaves there can be.
    pub const CAPACITY: usize = u64::BITS as usize;
    /// The conjunction of no leaves, which is the all-ones word.
    pub const EMPTY: Conjunction = Conjunction(0);

    pub fn of(leaf: Leaf) -> Conjunction {
        Conjunction(1 << leaf.index())
    }

    pub fn and(self, other: Conjunction) -> Conjunction {
        Conjunction(self.0 | other.0)
    }

    pub fn without(self, leaf: Leaf) -> Conjunction {
        Conjunction(self.0 & !Conjunction::of(leaf).0)
    }

    pub fn has(self, leaf: Leaf) -> bool {
        self.without(leaf) != self
    }

    /// Whether the two share a leaf.
    pub fn meets(self, other: Conjunction) -> bool {
        self.0 & other.0 != 0
    }

    pub fn leaf_count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The leaves, oldest first.
    pub fn leaves(self) -> impl DoubleEndedIterator<Item = Leaf> {
        let end = Conjunction::CAPACITY - self.0.leading_zeros() as usize;
        (0..end).map(Leaf::new).filter(move |&leaf| self.has(leaf))
    }

    pub fn only_leaf(self) -> Option<Leaf> {
        if self.leaf_count() == 1 { self.leaves().next_back() } else { None }
    }
}

/// A bitwise function: the coefficient of each conjunction, none of them zero. The default is the zero word.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Bitwise(BTreeMap<Conjunction, i64>);

impl Bitwise {
    /// A function of `n` leaves may have `2^n` terms.
    pub const MAX_LEAVES: usize = 8;

    pub fn leaf(leaf: Leaf) -> Bitwise {
        Bitwise(BTreeMap::from([(Conjunction::of(leaf), 1)]))
    }

    pub fn ones() -> Bitwise {
        Bitwise(BTreeMap::from([(Conjunction::EMPTY, 1)]))
    }

    /// The function that a sum of conjunctions is, if it is a bitwise one.
    pub fn from_sum(terms: impl IntoIterator<Item = (Conjunction, i128)>) -> Option<Bitwise> {
        let mut sum = Bitwise::default();
        for (conjunction, coefficient) in terms {
            // No bitwise function has a larger coefficient, and the sums below must not overflow.
            if coefficient.unsigned_abs() > 1 << conjunction.leaf_count().min(Bitwise::MAX_LEAVES) {
                return None;
            }
            sum.add_term(conjunction, coefficient as i64);
        }
        if sum.support().leaf_count() > Bitwise::MAX_LEAVES {
            return None;
        }
        let leaves: Vec<Leaf> = sum.support().leaves().collect();
        let is_bitwise = sum.truth_table(&leaves).iter().all(|value| matches!(value, 0 | 1));
        is_bitwise.then_some(sum)
    }

    /// The sum on single bits. Bit `i` of a row's number is the value of `leaves[i]`.
    fn truth_table(&self, leaves: &[Leaf]) -> Vec<i64> {
        let mut table = vec![0; 1 << leaves.len()];
        for (conjunction, coefficient) in self.terms() {
            let row: usize = (0..leaves.len()).filter(|&at| conjunction.has(leaves[at])).map(|at| 1 << at).sum();
            table[row] = coefficient;
        }
        // A conjunction is 1 in every row that sets all its leaves.
        for at in 0..leaves.len() {
            for row in (0..table.len()).filter(|row| row & 1 << at != 0) {
                table[row] += table[row ^ 1 << at];
            }
        }
        table
    }

    pub fn terms(&self) -> impl Iterator<Item = (Conjunction, i64)> {
        self.0.iter().map(|(&conjunction, &coefficient)| (conjunction, coefficient))
    }

    /// The leaves that the function depends on.
    pub fn support(&self) -> Conjunction {
        self.0.keys().copied().fold(Conjunction::EMPTY, Conjunction::and)
    }

    fn add_term(&mut self, conjunction: Conjunction, coefficient: i64) {
        let sum = self.0.entry(conjunction).or_default();
        *sum += coefficient;
        if *sum == 0 {
            self.0.remove(&conjunction);
        }
    }

    fn plus(mut self, factor: i64, other: &Bitwise) -> Bitwise {
        for (conjunction, coefficient) in other.terms() {
            self.add_term(conjunction, factor * coefficient);
        }
        self
    }

    fn and(&self, other: &Bitwise) -> Bitwise {
        let mut product = Bitwise::default();
        for (left, left_coefficient) in self.terms() {
            for (right, right_coefficient) in other.terms() {
                product.add_term(left.and(right), left_coefficient * right_coefficient);
            }
        }
        product
    }

    pub fn complement(&self) -> Bitwise {
        Bitwise::ones().plus(-1, self)
    }

    /// `self op other` for a bitwise operator, unless that has too many leaves.
    pub fn apply(&self, op: Op, other: &Bitwise) -> Option<Bitwise> {
        if self.support().and(other.support()).leaf_count() > Bitwise::MAX_LEAVES {
            return None;
        }
        let both = self.and(other);
        match op {
            Op::And => Some(both),
            Op::Or => Some(self.clone().plus(1, other).plus(-1, &both)),
            Op::Xor => Some(self.clone().plus(1, other).plus(-2, &both)),
            _ => None,
        }
    }

    /// The function where all bits of `leaf` are `value`.
    pub fn cofactor(&self, leaf: Leaf, value: bool) -> Bitwise {
        let mut cofactor = Bitwise::default();
        for (conjunction, coefficient) in self.terms() {
            if value || !conjunction.has(leaf) {
                cofactor.add_term(conjunction.without(leaf), coefficient);
            }
        }
        cofactor
    }
}
