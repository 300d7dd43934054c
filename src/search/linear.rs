//! Normal forms of sums with constant coefficients, of truth tables and of linear mixed boolean-arithmetic.

use super::site::Site;
use super::{Workspace, truth};
use crate::algebra::Linear;
use crate::ir::{Dag, Id, Op, Width};
use std::collections::BTreeMap;

/// `constant` plus each term times its coefficient. Terms whose coefficients differ only in sign share one multiply.
pub(super) fn sum(dag: &mut Dag, width: Width, terms: &[(Id, u128)], constant: u128) -> Id {
    let mut groups: BTreeMap<u128, Vec<(bool, Id)>> = BTreeMap::new();
    for &(term, coefficient) in terms.iter().filter(|(_, coefficient)| coefficient & width.mask() != 0) {
        let signed = width.signed(coefficient);
        groups.entry(signed.unsigned_abs()).or_default().push((signed < 0, term));
    }
    let join = |dag: &mut Dag, mut parts: Vec<(bool, Id)>| {
        parts.sort_unstable();
        let (is_negated, first) = parts[0];
        (
            is_negated,
            parts[1..].iter().fold(first, |all, &(minus, term)| {
                dag.fold_op(if minus == is_negated { Op::Add } else { Op::Sub }, &[all, term])
            }),
        )
    };
    let mut parts = Vec::new();
    for (factor, members) in groups {
        parts.push(match join(dag, members) {
            unscaled if factor == 1 => unscaled,
            (false, term) if factor.is_power_of_two() => {
                (false, dag.fold_constant(Op::Shl, term, factor.ilog2().into()))
            }
            (minus, term) => {
                (false, dag.fold_constant(Op::Mul, term, if minus { factor.wrapping_neg() } else { factor }))
            }
        });
    }
    let constant = dag.constant(width, constant);
    match (!parts.is_empty()).then(|| join(dag, parts)) {
        None => constant,
        Some((false, term)) => dag.fold_op(Op::Add, &[term, constant]),
        Some((true, term)) => dag.fold_op(Op::Sub, &[constant, term]),
    }
}

/// The site as a sum, opening only the nodes that `opens` allows.
fn collected(work: &mut Workspace, site: Id, opens: &dyn Fn(Id) -> bool) -> Option<Id> {
    let (mut pending, mut terms, mut constant) = (BTreeMap::from([(site, 1u128)]), Vec::new(), 0u128);
    while let Some((id, coefficient)) = pending.pop_last() {
        let node = work.dag[id];
        let [a, b, _] = node.operands;
        let fixed = node.args().get(1).and_then(|&b| work.dag[b].constant());
        let mut is_disjoint = || {
            [a, b]
                .map(|arg| work.graph.facts(&work.dag, arg).known.zeros.value)
                .into_iter()
                .fold(0, |all, zeros| all | zeros)
                == node.width.mask()
        };
        let parts = match (node.op, fixed) {
            (Op::Const, _) => {
                constant = constant.wrapping_add(coefficient.wrapping_mul(node.imm));
                continue;
            }
            _ if !opens(id) => None,
            (Op::Add, _) => Some([(a, 1), (b, 1)]),
            (Op::Sub, _) => Some([(a, 1), (b, u128::MAX)]),
            (Op::Mul, Some(factor)) => Some([(a, factor), (b, 0)]),
            (Op::Shl, Some(by)) if by < node.width.value() => Some([(a, 1 << by), (b, 0)]),
            (Op::Xor, Some(ones)) if ones == node.width.mask() => Some([(a, u128::MAX), (b, 1)]),
            (Op::Or | Op::Xor, _) if is_disjoint() => Some([(a, 1), (b, 1)]),
            _ => None,
        };
        match parts {
            None if id == site => return None,
            None => terms.push((id, coefficient)),
            Some(parts) => parts.into_iter().for_each(|(part, factor)| {
                let total = pending.entry(part).or_default();
                *total = total.wrapping_add(coefficient.wrapping_mul(factor));
            }),
        }
    }
    let width = work.dag[site].width;
    Some(sum(&mut work.dag, width, &terms, constant))
}

/// If a signature has at most two values: its value in row 0, the step to the other, and the rows that have that.
fn two_valued(signature: &[u128], width: Width) -> Option<(u128, u128, u64)> {
    let (base, other) =
        (signature[0], signature.iter().copied().find(|&value| value != signature[0]).unwrap_or(signature[0]));
    let table = signature.iter().enumerate().fold(0, |table, (row, &value)| table | u64::from(value != base) << row);
    signature
        .iter()
        .all(|&value| value == base || value == other)
        .then(|| (base, other.wrapping_sub(base) & width.mask(), table))
}

/// Terms for a signature: one bitwise function scaled, the best pair of them, and a sum of conjunctions.
fn from_signature(dag: &mut Dag, width: Width, leaves: &[Id], signature: &[u128]) -> Vec<Id> {
    let (rows, count) = (signature.len(), leaves.len());
    let everywhere = u64::MAX >> (64 - rows);
    let scaled = |dag: &mut Dag, parts: &[(u64, u128)], base: u128| {
        let terms: Vec<(Id, u128)> =
            parts.iter().map(|&(table, factor)| (truth::formula(dag, width, leaves, table), factor)).collect();
        sum(dag, width, &terms, base.wrapping_neg())
    };
    if let Some((base, step, table)) = two_valued(signature, width) {
        return vec![
            scaled(dag, &[(table, step)], base),
            scaled(dag, &[(table ^ everywhere, step.wrapping_neg())], base.wrapping_add(step)),
        ];
    }
    let mut coefficients = signature.to_vec();
    for (bit, row) in
        (0..count).flat_map(|bit| (0..rows).map(move |row| (1 << bit, row))).filter(|(bit, row)| row & bit != 0)
    {
        coefficients[row] = coefficients[row].wrapping_sub(coefficients[row ^ bit]) & width.mask();
    }
    let conjunction = |of: usize| (0..rows).filter(|row| row & of == of).fold(0, |table, row| table | 1 << row);
    let parts: Vec<(u64, u128)> =
        (1..rows).filter(|&of| coefficients[of] != 0).map(|of| (conjunction(of), coefficients[of])).collect();
    let mut terms: Vec<Id> = (parts.len() <= 8).then(|| scaled(dag, &parts, coefficients[0])).into_iter().collect();
    let mut pairs = Vec::new();
    for table in (2..everywhere).step_by(2).take(if count <= 3 { usize::MAX } else { 0 }) {
        let first = signature[table.trailing_zeros() as usize];
        for factor in (0..rows)
            .filter(|row| table >> row & 1 == 0)
            .map(|row| first.wrapping_sub(signature[row]) & width.mask())
            .take(2)
        {
            let rest: smallvec::SmallVec<[u128; 8]> = (0..rows)
                .map(|row| signature[row].wrapping_sub(factor * u128::from(table >> row & 1)) & width.mask())
                .collect();
            if let Some((base, step, other)) = two_valued(&rest, width) {
                let multiplies =
                    [factor, step].iter().filter(|&&by| width.signed(by).unsigned_abs() != 1).count() as u32;
                pairs.push((
                    truth::size(table, count) + truth::size(other, count) + multiplies,
                    [(table, factor), (other, step)],
                    base,
                ));
            }
        }
    }
    terms.extend(pairs.into_iter().min().map(|(_, parts, base)| scaled(dag, &parts, base)));
    terms
}

pub(super) fn forms(work: &mut Workspace, site: &Site) -> Vec<(&'static str, Id)> {
    let (width, mut forms) = (work.dag[site.id].width, Vec::new());
    let dies = |id: Id| site.dying.binary_search(&id).is_ok();
    let sees_more =
        site.dying.iter().flat_map(|&id| work.dag[id].args()).any(|&arg| !dies(arg) && work.dag[arg].op.arity() > 0);
    for opens in [&dies as &dyn Fn(Id) -> bool, &|_| true]
        .into_iter()
        .take(1 + usize::from(sees_more))
        .filter(|_| site.dying.len() > 1)
    {
        forms.extend(collected(work, site.id, opens).map(|term| ("sum", term)));
        let Some(Linear { leaves, signatures }) =
            Linear::of(&work.dag, &[site.id], |id| work.dag[id].op != Op::Const && !opens(id))
        else {
            continue;
        };
        if !leaves.contains(&site.id) {
            let signature: Vec<u128> = signatures[0].iter().map(|&entry| width.wrap(entry)).collect();
            if width == Width::BOOL {
                let table = signature.iter().rev().fold(0, |table, &entry| table << 1 | entry as u64);
                forms.extend(
                    truth::selects(&mut work.dag, &leaves, table).into_iter().map(|term| ("truth-table", term)),
                );
            }
            let name = if signature.iter().all(|&entry| entry <= 1) { "truth-table" } else { "boolean-arithmetic" };
            forms
                .extend(from_signature(&mut work.dag, width, &leaves, &signature).into_iter().map(|term| (name, term)));
        }
    }
    forms
}
