//! Linear mixed boolean-arithmetic: sums, with constant coefficients, of bitwise functions.
//!
//! Such a term is the sum over bit positions `i` of `2^i * f(bits i of the leaves)`, for one function `f` to the
//! integers, its *signature*. (A constant `c` is `-c` times the all-ones word.) So two terms are equal at width `w` if
//! their signatures agree modulo `2^w`, and at every width if they agree outright.

use crate::ir::{Dag, Id, IdMap, Op};

const MAX_LEAVES: usize = 6;

/// Signatures over shared leaves. Row `r` is where leaf `i` is bit `i` of `r`.
pub(crate) struct Linear {
    pub leaves: Vec<Id>,
    pub signatures: Vec<Vec<i128>>,
}

/// Arithmetic may have bitwise operands, but not the other way round.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Bitwise,
    Arithmetic,
}

/// `None` for a node that can only be a leaf.
fn level_of(dag: &Dag, id: Id) -> Option<Level> {
    let node = &dag[id];
    let constant = |at: usize| dag[node.operands[at]].constant();
    match node.op {
        Op::Const if node.imm == 0 || node.imm == node.width.mask() => Some(Level::Bitwise),
        Op::And | Op::Or | Op::Xor => Some(Level::Bitwise),
        Op::Const | Op::Add | Op::Sub => Some(Level::Arithmetic),
        Op::Mul if constant(0).is_some() || constant(1).is_some() => Some(Level::Arithmetic),
        // The factor of a shift must fit in an `i128`.
        Op::Shl if constant(1).is_some_and(|amount| amount < node.width.value().min(127)) => Some(Level::Arithmetic),
        _ => None,
    }
}

/// The nodes under some roots, parted into leaves and the linear operations over them. Both have operands first.
#[derive(Default)]
struct Shape {
    leaves: Vec<Id>,
    operations: Vec<Id>,
}

impl Shape {
    fn of(dag: &Dag, roots: &[Id], is_leaf: impl Fn(Id) -> bool) -> Shape {
        let cone = dag.cone_until(roots, |id| level_of(dag, id).is_none() || is_leaf(id));
        // The highest level that all users of a node can take.
        let mut allowed: IdMap<Level> = roots.iter().map(|&root| (root, Level::Arithmetic)).collect();
        let mut shape = Shape::default();
        for &id in cone.iter().rev() {
            let Some(&limit) = allowed.get(&id) else { continue };
            let level = match level_of(dag, id) {
                Some(level) if level <= limit && !is_leaf(id) => level,
                _ => {
                    shape.leaves.push(id);
                    continue;
                }
            };
            shape.operations.push(id);
            // A complement is also `-1 - x`, so arithmetic may go on under it.
            let below = if dag.complemented(id).is_some() { limit } else { level };
            for &arg in dag[id].args() {
                let is_factor = matches!(dag[id].op, Op::Mul | Op::Shl) && dag[arg].op == Op::Const;
                if !is_factor {
                    let limit = allowed.entry(arg).or_insert(below);
                    *limit = below.min(*limit);
                }
            }
        }
        shape.leaves.reverse();
        shape.operations.reverse();
        shape
    }
}

/// One row of an operation's signature, or `None` if it overflows.
fn entry(dag: &Dag, id: Id, row: usize, signatures: &IdMap<Vec<i128>>) -> Option<i128> {
    let node = &dag[id];
    let [a, b, _] = node.operands;
    let value = |operand: Id| signatures[&operand][row];
    match node.op {
        Op::Const => node.width.signed(node.imm).checked_neg(),
        Op::Xor if dag.complemented(id).is_some() => 1i128.checked_sub(value(a)),
        Op::And => Some(value(a) & value(b)),
        Op::Or => Some(value(a) | value(b)),
        Op::Xor => Some(value(a) ^ value(b)),
        Op::Add => value(a).checked_add(value(b)),
        Op::Sub => value(a).checked_sub(value(b)),
        _ => match (node.op, dag[a].constant(), dag[b].constant()) {
            (Op::Shl, None, Some(amount)) => value(a).checked_mul(1 << amount),
            (Op::Mul, None, Some(factor)) => value(a).checked_mul(node.width.signed(factor)),
            (Op::Mul, Some(factor), None) => value(b).checked_mul(node.width.signed(factor)),
            _ => None,
        },
    }
}

impl Linear {
    /// Reads terms of one width as linear, over as few leaves as possible. Arithmetic under a bitwise operator is a leaf.
    pub fn of(dag: &Dag, roots: &[Id], is_leaf: impl Fn(Id) -> bool) -> Option<Linear> {
        let Shape { leaves, operations } = Shape::of(dag, roots, is_leaf);
        if leaves.len() > MAX_LEAVES {
            return None;
        }
        let rows = 1usize << leaves.len();
        let mut signatures: IdMap<Vec<i128>> = IdMap::default();
        for (position, &leaf) in leaves.iter().enumerate() {
            signatures.insert(leaf, (0..rows).map(|row| (row >> position & 1) as i128).collect());
        }
        for id in operations {
            let signature = (0..rows).map(|row| entry(dag, id, row, &signatures)).collect::<Option<_>>()?;
            signatures.insert(id, signature);
        }
        Some(Linear { leaves, signatures: roots.iter().map(|root| signatures[root].clone()).collect() })
    }
}
