//! Bitwise functions from their truth tables. Row `r` of a table is where leaf `i` is bit `i` of `r`.

use crate::ir::{Dag, Id, Op, Width};
use std::sync::LazyLock;

const VARIABLES: [u8; 3] = [0xaa, 0xcc, 0xf0];

/// For each function of three variables, the size of its smallest formula and the top of that formula.
static SMALLEST: LazyLock<[(u8, Op, u8, u8); 256]> = LazyLock::new(|| {
    let mut best = [(u8::MAX, Op::Const, 0, 0); 256];
    let mut by_size: Vec<Vec<u8>> = vec![VARIABLES.into_iter().chain([0, 0xff]).collect()];
    by_size[0].iter().for_each(|&table| best[usize::from(table)].0 = 0);
    while best.iter().any(|entry| entry.0 == u8::MAX) {
        let (size, mut found) = (by_size.len(), Vec::new());
        for (&a, &b) in (0..size.div_ceil(2)).flat_map(|left| {
            by_size[left].iter().flat_map(|a| by_size[size - 1 - left].iter().map(move |b| (a, b))).collect::<Vec<_>>()
        }) {
            for (op, table) in [(Op::And, a & b), (Op::Or, a | b), (Op::Xor, a ^ b)] {
                if best[usize::from(table)].0 == u8::MAX {
                    best[usize::from(table)] = (size as u8, op, a, b);
                    found.push(table);
                }
            }
        }
        by_size.push(found);
    }
    best
});

/// The table, which has a row for each setting of `leaves` variables, with variable `at` fixed and taken out.
fn cofactor(table: u64, leaves: usize, at: usize, value: usize) -> u64 {
    let full_row = |row: usize| (row >> at << (at + 1)) | value << at | (row & ((1 << at) - 1));
    (0..1 << (leaves - 1)).fold(0, |half, row| half | (table >> full_row(row) & 1) << row)
}

/// The number of operators in the smallest formula for a table of up to three leaves.
pub(super) fn size(table: u64, leaves: usize) -> u32 {
    SMALLEST[usize::from(padded(table, leaves))].0.into()
}

fn padded(table: u64, leaves: usize) -> u8 {
    (leaves..3).fold(table, |table, used| table | table << (1 << used)) as u8
}

fn smallest(dag: &mut Dag, width: Width, leaves: &[Id], table: u8) -> Id {
    match (SMALLEST[usize::from(table)], VARIABLES.iter().position(|&variable| variable == table)) {
        (_, Some(at)) => leaves.get(at).copied().unwrap_or_else(|| dag.constant(width, 0)),
        ((0, ..), None) => dag.constant(width, if table == 0 { 0 } else { u128::MAX }),
        ((_, op, a, b), None) => {
            let operands = [a, b].map(|half| smallest(dag, width, leaves, half));
            dag.fold_op(op, &operands)
        }
    }
}

/// A small term for a table of up to six leaves: the smallest tree up to three, and past that split on one leaf.
pub(super) fn formula(dag: &mut Dag, width: Width, leaves: &[Id], table: u64) -> Id {
    let count = leaves.len();
    if count <= 3 {
        return smallest(dag, width, leaves, padded(table, count));
    }
    let halves = |at: usize| [0, 1].map(|value| cofactor(table, count, at, value));
    let without = |at: usize| [&leaves[..at], &leaves[at + 1..]].concat();
    let all = u64::MAX >> (64 - (1 << (count - 1)));
    if let Some(at) = (0..count).find(|&at| halves(at)[0] == halves(at)[1]) {
        return formula(dag, width, &without(at), halves(at)[0]);
    }
    let is_simple =
        |at: &usize| halves(*at).iter().any(|&half| half == 0 || half == all) || halves(*at)[0] ^ halves(*at)[1] == all;
    let splits: Vec<usize> =
        if count == 4 { (0..count).collect() } else { vec![(0..count).find(is_simple).unwrap_or(0)] };
    let mut terms = Vec::new();
    for at in splits {
        let ([clear, set], rest) = (halves(at), without(at));
        let inverted = dag.fold_not(leaves[at]);
        for (leaf, off, on) in [(leaves[at], clear, set), (inverted, set, clear)] {
            let mut combine = |outer: Op, kept: u64, inner: Op, gated: u64| {
                let [kept, gated] = [kept, gated].map(|half| formula(dag, width, &rest, half));
                let gated = dag.fold_op(inner, &[leaf, gated]);
                terms.push(dag.fold_op(outer, &[kept, gated]));
            };
            combine(Op::Xor, off, Op::And, off ^ on);
            if off & !on == 0 {
                combine(Op::Or, off, Op::And, on);
                combine(Op::And, on, Op::Or, off);
            }
        }
    }
    let cost = |&term: &Id| {
        dag.cone_until(&[term], |id| leaves.contains(&id)).iter().filter(|&&id| dag[id].op != Op::Const).count()
    };
    terms.into_iter().min_by_key(cost).expect("there is a leaf to split on")
}

/// For truth values: the table as a select on each leaf in turn.
pub(super) fn selects(dag: &mut Dag, leaves: &[Id], table: u64) -> Vec<Id> {
    let split = |at: usize| {
        let rest = [&leaves[..at], &leaves[at + 1..]].concat();
        let [no, yes] = [0, 1].map(|value| formula(dag, Width::BOOL, &rest, cofactor(table, leaves.len(), at, value)));
        dag.fold_op(Op::Select, &[leaves[at], yes, no])
    };
    (0..leaves.len()).filter(|_| (2..=4).contains(&leaves.len())).map(split).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_formula_has_the_table_that_it_was_made_from() {
        let mut rng = fastrand::Rng::with_seed(3);
        for count in (1..=6).cycle().take(90) {
            let (mut dag, table) = (Dag::default(), rng.u64(..) >> (64 - (1 << count)));
            let leaves: Vec<Id> = (0..count).map(|at| dag.input(Width::BOOL, at)).collect();
            let term = formula(&mut dag, Width::BOOL, &leaves, table);
            for row in 0..1u128 << count {
                let inputs: Vec<u128> = (0..count).map(|at| row >> at & 1).collect();
                assert_eq!(dag.evaluate(&inputs)[term.index()], u128::from(table) >> row & 1);
            }
        }
    }
}
