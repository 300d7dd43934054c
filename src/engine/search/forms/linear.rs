//! Linear mixed boolean-arithmetic, rebuilt from its [signature](crate::engine::algebra::Linear) as a short sum of bitwise
//! functions.

use super::sum::{self, Scaled};
use super::truth::TruthTable;
use crate::engine::algebra::Linear;
use crate::engine::search::Guess;
use crate::ir::{Dag, Id, Op, Width};
use smallvec::SmallVec;

/// A bitwise function times a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Summand {
    table: TruthTable,
    factor: u128,
}

/// The signature that is `base` in every row, plus each summand's factor in the rows where its table is true.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Combination {
    summands: SmallVec<[Summand; 2]>,
    base: u128,
}

impl Combination {
    fn build(&self, dag: &mut Dag, width: Width, leaves: &[Id]) -> Id {
        let scaled =
            |summand: &Summand| Scaled { term: summand.table.build(dag, width, leaves), factor: summand.factor };
        let terms: Vec<Scaled> = self.summands.iter().map(scaled).collect();
        // The word with a one at every bit is -1.
        sum::build(dag, width, &terms, self.base.wrapping_neg())
    }

    /// Roughly its operators. Only for tables of up to three leaves.
    fn size(&self, width: Width) -> u32 {
        let multiplies = |summand: &Summand| width.signed(summand.factor).unsigned_abs() != 1;
        self.summands.iter().map(|summand| summand.table.size() + u32::from(multiplies(summand))).sum()
    }
}

/// A value for each setting of the leaves' bits.
struct Signature {
    width: Width,
    rows: SmallVec<[u128; 8]>,
}

impl Signature {
    fn leaves(&self) -> usize {
        self.rows.len().ilog2() as usize
    }

    fn subtract(&self, a: u128, b: u128) -> u128 {
        a.wrapping_sub(b) & self.width.mask()
    }

    /// If it has at most two values, the summand that leads from the one in row 0 to the other.
    fn single_summand(&self) -> Option<Summand> {
        let base = self.rows[0];
        let other = self.rows.iter().copied().find(|&value| value != base).unwrap_or(base);
        if self.rows.iter().any(|&value| value != base && value != other) {
            return None;
        }
        let table = TruthTable::from_fn(self.leaves(), |row| self.rows[row] != base);
        Some(Summand { table, factor: self.subtract(other, base) })
    }

    /// As a sum of conjunctions of leaves, by the Möbius transform.
    fn by_conjunctions(&self) -> Combination {
        let mut factors = self.rows.clone();
        for leaf in 0..self.leaves() {
            for row in (0..factors.len()).filter(|row| row >> leaf & 1 == 1) {
                factors[row] = self.subtract(factors[row], factors[row ^ (1 << leaf)]);
            }
        }
        let mut summands = SmallVec::new();
        for (set, &factor) in factors.iter().enumerate().skip(1) {
            if factor != 0 {
                summands.push(Summand { table: TruthTable::from_fn(self.leaves(), |row| row & set == set), factor });
            }
        }
        Combination { summands, base: factors[0] }
    }

    fn without(&self, summand: Summand) -> Signature {
        let rest = |(row, &value): (usize, &u128)| {
            if summand.table.at(row) { self.subtract(value, summand.factor) } else { value }
        };
        Signature { width: self.width, rows: self.rows.iter().enumerate().map(rest).collect() }
    }

    /// The smallest sum of two bitwise functions. Each table is tried as the first, so there may be three leaves at most.
    fn by_best_pair(&self) -> Option<Combination> {
        let rows = 0..self.rows.len();
        let mut pairs = Vec::new();
        // A complement only changes the base, so the tables that are true in row 0 are left out.
        for table in TruthTable::all(self.leaves()).filter(|table| !table.at(0)) {
            let Some(inside) = rows.clone().find(|&row| table.at(row)) else { continue };
            // What is left has two values, so the factor is likely to bring this row level with one of two others.
            for outside in rows.clone().filter(|&row| !table.at(row)).take(2) {
                let first = Summand { table, factor: self.subtract(self.rows[inside], self.rows[outside]) };
                if let Some(second) = self.without(first).single_summand() {
                    pairs.push(Combination { summands: [first, second].into(), base: self.rows[0] });
                }
            }
        }
        pairs.into_iter().map(|pair| (pair.size(self.width), pair)).min().map(|(_, pair)| pair)
    }

    fn combinations(&self) -> Vec<Combination> {
        const MAX_CONJUNCTIONS: usize = 8;
        if let Some(summand) = self.single_summand() {
            let base = self.rows[0];
            let complement = Summand { table: !summand.table, factor: summand.factor.wrapping_neg() };
            return vec![
                Combination { summands: smallvec::smallvec![summand], base },
                Combination { summands: smallvec::smallvec![complement], base: base.wrapping_add(summand.factor) },
            ];
        }
        let mut combinations = Vec::new();
        let conjunctions = self.by_conjunctions();
        if conjunctions.summands.len() <= MAX_CONJUNCTIONS {
            combinations.push(conjunctions);
        }
        if self.leaves() <= 3 {
            combinations.extend(self.by_best_pair());
        }
        combinations
    }
}

/// Terms for the function of `leaves` that has this signature.
pub(super) fn terms_of_signature(
    dag: &mut Dag,
    width: Width,
    leaves: &[Id],
    rows: impl Iterator<Item = u128>,
) -> Vec<Id> {
    let signature = Signature { width, rows: rows.collect() };
    signature.combinations().iter().map(|combination| combination.build(dag, width, leaves)).collect()
}

/// Terms for `root`, looking only into the nodes that `opens` allows.
pub(super) fn guesses(dag: &mut Dag, root: Id, opens: &dyn Fn(Id) -> bool) -> Vec<Guess> {
    let is_leaf = |id: Id| dag[id].op != Op::Const && !opens(id);
    let Some(Linear { leaves, signatures }) = Linear::of(dag, &[root], is_leaf) else { return Vec::new() };
    if leaves.contains(&root) {
        return Vec::new();
    }
    let width = dag[root].width;
    let signature = Signature { width, rows: signatures[0].iter().map(|&value| width.wrap(value)).collect() };
    let mut terms = Vec::new();
    if width == Width::BOOL {
        let table = TruthTable::from_fn(leaves.len(), |row| signature.rows[row] == 1);
        terms.extend(table.as_selects(dag, &leaves));
    }
    for combination in signature.combinations() {
        terms.push(combination.build(dag, width, &leaves));
    }
    let is_bitwise = signature.rows.iter().all(|&value| value <= 1);
    let method = if is_bitwise { "truth-table" } else { "boolean-arithmetic" };
    terms.into_iter().map(|term| Guess { method, term }).collect()
}
