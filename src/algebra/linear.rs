//! Linear mixed boolean-arithmetic: sums, with constant coefficients, of bitwise functions.
//!
//! Such a term is the sum over bit positions `i` of `2^i * f(bits i of the leaves)`, for one function `f` to the
//! integers, its *signature*. (A constant `c` is `-c` times the all-ones word.) So two terms are equal at width `w` if
//! their signatures agree modulo `2^w`, and at every width if they agree outright.

use crate::ir::{Dag, Id, IdMap, Op};

pub(crate) const MAX_LEAVES: usize = 6;

/// Signatures over shared leaves. Row `r` is where leaf `i` is bit `i` of `r`.
pub(crate) struct Linear {
    pub leaves: Vec<Id>,
    pub signatures: Vec<Vec<i128>>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Bitwise,
    Arithmetic,
}

/// What a node may be, if its user allows `level`; `None` for a leaf.
fn kind(dag: &Dag, id: Id) -> Option<Level> {
    let node = &dag[id];
    let constant = |at: usize| dag[node.operands[at]].constant();
    match node.op {
        Op::Const if node.imm == 0 || node.imm == node.width.mask() => Some(Level::Bitwise),
        Op::Xor if dag.complemented(id).is_some() => Some(Level::Bitwise),
        Op::And | Op::Or | Op::Xor => Some(Level::Bitwise),
        Op::Const | Op::Add | Op::Sub => Some(Level::Arithmetic),
        Op::Mul if constant(0).or(constant(1)).is_some() => Some(Level::Arithmetic),
        Op::Shl if constant(1).is_some_and(|amount| amount < node.width.value().min(127)) => Some(Level::Arithmetic),
        _ => None,
    }
}

impl Linear {
    /// Reads terms of one width as linear, over as few leaves as possible. Arithmetic under a bitwise operator is a leaf.
    pub fn of(dag: &Dag, roots: &[Id], is_leaf: impl Fn(Id) -> bool) -> Option<Linear> {
        let cone = dag.cone_until(roots, |id| kind(dag, id).is_none() || is_leaf(id));
        let mut allowed: IdMap<Level> = roots.iter().map(|&root| (root, Level::Arithmetic)).collect();
        let (mut leaves, mut inner) = (Vec::new(), Vec::new());
        for &id in cone.iter().rev() {
            let Some(&level) = allowed.get(&id) else { continue };
            let Some(own) = kind(dag, id).filter(|&own| own <= level && !is_leaf(id)) else {
                leaves.insert(0, id);
                continue;
            };
            inner.push(id);
            // A complement is also `-1 - x`, so arithmetic may go on under it.
            let below = if dag.complemented(id).is_some() { level } else { own };
            let scales = matches!(dag[id].op, Op::Mul | Op::Shl);
            for &arg in dag[id].args().iter().filter(|&&arg| !scales || dag[arg].op != Op::Const) {
                allowed
                    .entry(arg)
                    .and_modify(|level| *level = if below < *level { below } else { *level })
                    .or_insert(below);
            }
        }
        if leaves.len() > MAX_LEAVES {
            return None;
        }
        let rows = 0..1usize << leaves.len();
        let mut tables: IdMap<Vec<i128>> = IdMap::default();
        tables.extend(
            leaves
                .iter()
                .enumerate()
                .map(|(at, &leaf)| (leaf, rows.clone().map(|row| (row >> at & 1) as i128).collect())),
        );
        for &id in inner.iter().rev() {
            let node = &dag[id];
            let value = |at: usize, row: usize| tables[&node.operands[at]][row];
            let factor = |at: usize| dag[node.operands[at]].constant().map(|value| node.width.signed(value));
            let entry = |row: usize| match node.op {
                Op::Const => node.width.signed(node.imm).checked_neg(),
                Op::Xor if dag.complemented(id).is_some() => 1i128.checked_sub(value(0, row)),
                Op::And => Some(value(0, row) & value(1, row)),
                Op::Or => Some(value(0, row) | value(1, row)),
                Op::Xor => Some(value(0, row) ^ value(1, row)),
                Op::Add => value(0, row).checked_add(value(1, row)),
                Op::Sub => value(0, row).checked_sub(value(1, row)),
                _ if factor(0).is_some() && factor(1).is_some() => None,
                Op::Shl => value(0, row).checked_mul(1 << dag[node.operands[1]].imm),
                _ => {
                    factor(1).map_or_else(|| value(1, row).checked_mul(factor(0)?), |by| value(0, row).checked_mul(by))
                }
            };
            let table = rows.clone().map(entry).collect::<Option<_>>()?;
            tables.insert(id, table);
        }
        Some(Linear { leaves, signatures: roots.iter().map(|root| tables[root].clone()).collect() })
    }
}
