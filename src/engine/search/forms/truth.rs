//! Bitwise functions from their truth tables.

use crate::ir::{Dag, Id, Op, Width};
use std::sync::LazyLock;

/// A function of up to six leaves. Row `r` is where leaf `i` is bit `i` of `r`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct TruthTable {
    rows: u64,
    leaves: usize,
}

/// The top of a formula over three leaves. Its operands are named by their tables.
#[derive(Clone, Copy)]
enum Top {
    Leaf(usize),
    Constant(u128),
    Binary(Op, u8, u8),
}

#[derive(Clone, Copy)]
struct Formula {
    top: Top,
    /// Its operators.
    size: u32,
}

/// The smallest formula for each function of three leaves.
static SMALLEST: LazyLock<[Formula; 256]> = LazyLock::new(smallest_formulas);

fn smallest_formulas() -> [Formula; 256] {
    const ATOMS: [(u8, Top); 5] = [
        (0xaa, Top::Leaf(0)),
        (0xcc, Top::Leaf(1)),
        (0xf0, Top::Leaf(2)),
        (0x00, Top::Constant(0)),
        (0xff, Top::Constant(u128::MAX)),
    ];
    let mut smallest: [Option<Formula>; 256] = [None; 256];
    for (table, top) in ATOMS {
        smallest[usize::from(table)] = Some(Formula { top, size: 0 });
    }
    let mut by_size: Vec<Vec<u8>> = vec![ATOMS.iter().map(|&(table, _)| table).collect()];
    while smallest.iter().any(Option::is_none) {
        let size = by_size.len();
        let mut found = Vec::new();
        for left_size in 0..size.div_ceil(2) {
            for &a in &by_size[left_size] {
                for &b in &by_size[size - 1 - left_size] {
                    for (op, table) in [(Op::And, a & b), (Op::Or, a | b), (Op::Xor, a ^ b)] {
                        let formula = &mut smallest[usize::from(table)];
                        if formula.is_none() {
                            *formula = Some(Formula { top: Top::Binary(op, a, b), size: size as u32 });
                            found.push(table);
                        }
                    }
                }
            }
        }
        by_size.push(found);
    }
    smallest.map(|formula| formula.expect("the loop ends when every table has one"))
}

fn build_smallest(dag: &mut Dag, width: Width, leaves: &[Id], table: u8) -> Id {
    match SMALLEST[usize::from(table)].top {
        Top::Leaf(at) if at < leaves.len() => leaves[at],
        // The function does not depend on a leaf that it does not have, so any value will do.
        Top::Leaf(_) => dag.constant(width, 0),
        Top::Constant(value) => dag.constant(width, value),
        Top::Binary(op, a, b) => {
            let operands = [a, b].map(|operand| build_smallest(dag, width, leaves, operand));
            dag.fold_op(op, &operands)
        }
    }
}

fn without(leaves: &[Id], at: usize) -> Vec<Id> {
    [&leaves[..at], &leaves[at + 1..]].concat()
}

impl std::ops::Not for TruthTable {
    type Output = TruthTable;

    fn not(self) -> TruthTable {
        TruthTable::from_fn(self.leaves, |row| !self.at(row))
    }
}

impl TruthTable {
    pub fn from_fn(leaves: usize, is_true: impl Fn(usize) -> bool) -> TruthTable {
        TruthTable { rows: (0..1 << leaves).map(|row| u64::from(is_true(row)) << row).sum(), leaves }
    }

    /// Every function of up to three leaves.
    pub fn all(leaves: usize) -> impl Iterator<Item = TruthTable> {
        let row_count = 1 << leaves;
        (0..1 << row_count).map(move |rows| TruthTable { rows, leaves })
    }

    pub fn at(self, row: usize) -> bool {
        self.rows >> row & 1 == 1
    }

    fn is_constant(self) -> bool {
        self.rows == 0 || (!self).rows == 0
    }

    /// The functions of the other leaves where one leaf is false, and where it is true.
    fn cofactors(self, leaf: usize) -> [TruthTable; 2] {
        let lower_leaves = (1 << leaf) - 1;
        [0, 1].map(|value| {
            let full_row = |row: usize| ((row & !lower_leaves) << 1) | (value << leaf) | (row & lower_leaves);
            TruthTable::from_fn(self.leaves - 1, |row| self.at(full_row(row)))
        })
    }

    /// A function of up to three leaves, as one of exactly three.
    fn padded(self) -> u8 {
        TruthTable::from_fn(3, |row| self.at(row % (1 << self.leaves))).rows as u8
    }

    /// The number of operators in the smallest formula for a function of up to three leaves.
    pub fn size(self) -> u32 {
        SMALLEST[usize::from(self.padded())].size
    }

    /// A small term for the function: the smallest tree up to three leaves, and past that a split on one leaf.
    pub fn build(self, dag: &mut Dag, width: Width, leaves: &[Id]) -> Id {
        if self.leaves <= 3 {
            return build_smallest(dag, width, leaves, self.padded());
        }
        for leaf in 0..self.leaves {
            let [clear, set] = self.cofactors(leaf);
            if clear == set {
                return clear.build(dag, width, &without(leaves, leaf));
            }
        }
        let mut terms = Vec::new();
        for leaf in self.leaves_to_split_on() {
            terms.extend(self.split(dag, width, leaves, leaf));
        }
        let size = |&term: &Id| {
            dag.cone_until(&[term], |id| leaves.contains(&id)).iter().filter(|&&id| dag[id].op != Op::Const).count()
        };
        terms.into_iter().min_by_key(size).expect("there is a leaf to split on")
    }

    /// All of four leaves. Past that it would take too long, so just one: if possible, one that a single operator joins
    /// to the rest.
    fn leaves_to_split_on(self) -> Vec<usize> {
        if self.leaves == 4 {
            return (0..self.leaves).collect();
        }
        let is_simple = |&leaf: &usize| {
            let [clear, set] = self.cofactors(leaf);
            clear.is_constant() || set.is_constant() || clear == !set
        };
        vec![(0..self.leaves).find(is_simple).unwrap_or(0)]
    }

    /// Terms of the form `kept outer (literal inner gated)`, where the literal is one leaf or its complement.
    fn split(self, dag: &mut Dag, width: Width, leaves: &[Id], leaf: usize) -> Vec<Id> {
        let [clear, set] = self.cofactors(leaf);
        let rest = without(leaves, leaf);
        let complement = dag.fold_not(leaves[leaf]);
        let mut terms = Vec::new();
        for (literal, off, on) in [(leaves[leaf], clear, set), (complement, set, clear)] {
            let mut add = |kept: TruthTable, outer: Op, inner: Op, gated: TruthTable| {
                let kept = kept.build(dag, width, &rest);
                let gated = gated.build(dag, width, &rest);
                let gated = dag.fold_op(inner, &[literal, gated]);
                terms.push(dag.fold_op(outer, &[kept, gated]));
            };
            add(off, Op::Xor, Op::And, TruthTable { rows: off.rows ^ on.rows, ..on });
            let only_rises = off.rows & !on.rows == 0;
            if only_rises {
                add(off, Op::Or, Op::And, on);
                add(on, Op::And, Op::Or, off);
            }
        }
        terms
    }

    /// For two to four truth values: the function as a select on each of them in turn.
    pub fn as_selects(self, dag: &mut Dag, leaves: &[Id]) -> Vec<Id> {
        if !(2..=4).contains(&self.leaves) {
            return Vec::new();
        }
        let select_on = |leaf: usize| {
            let rest = without(leaves, leaf);
            let [no, yes] = self.cofactors(leaf).map(|cofactor| cofactor.build(dag, Width::BOOL, &rest));
            dag.fold_op(Op::Select, &[leaves[leaf], yes, no])
        };
        (0..self.leaves).map(select_on).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_has_the_table_that_it_was_made_from() {
        let mut rng = fastrand::Rng::with_seed(3);
        for count in (1..=6).cycle().take(90) {
            let rows = rng.u64(..);
            let table = TruthTable::from_fn(count, |row| rows >> row & 1 == 1);
            let mut dag = Dag::default();
            let leaves: Vec<Id> = (0..count).map(|at| dag.input(Width::BOOL, at)).collect();
            let term = table.build(&mut dag, Width::BOOL, &leaves);
            for row in 0..1 << count {
                let inputs: Vec<u128> = (0..count).map(|at| (row >> at & 1) as u128).collect();
                assert_eq!(dag.evaluate(&inputs)[term.index()] == 1, table.at(row));
            }
        }
    }
}
