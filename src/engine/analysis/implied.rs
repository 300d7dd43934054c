//! Facts read backwards, from a condition to the terms inside it.

use super::{Bits, Facts, Known, Word};
use crate::ir::{Dag, Id, Interval, Meaning, Node, Op, Width};

/// Shared terms may be met many times; this limit keeps that from multiplying.
const MAX_OPENED: usize = 64;

/// What a condition's value says of the terms inside it. `facts` gives what is known of each already.
pub(crate) fn implied(
    dag: &Dag<impl Meaning>,
    condition: Id,
    holds: bool,
    facts: &dyn Fn(Id) -> Facts,
) -> Vec<(Id, Facts)> {
    let mut found = vec![(condition, Facts::exactly(dag[condition].width, u128::from(holds)))];
    for next in 0..MAX_OPENED {
        let Some(&(id, result)) = found.get(next) else { break };
        found.extend(operand_facts(dag, &dag[id], &result.meet(&facts(id)), facts));
    }
    found
}

/// The facts of the values from `low` to `high`, which wrap round to the width.
fn between(width: Width, low: u128, high: u128) -> Facts {
    Facts::within(width, Interval { low: low & width.mask(), high: high & width.mask() })
}

fn of_bits(zeros: Bits, ones: Bits) -> Facts {
    Facts { known: Known { zeros, ones }, ..Facts::nothing(zeros.width()) }
}

/// Each operand of a true "less" comparison is bounded by the other.
fn ordered(comparison: &Node, width: Width, facts: &dyn Fn(Id) -> Facts) -> Vec<(Id, Facts)> {
    let [lesser, greater, _] = comparison.operands;
    let gap = u128::from(matches!(comparison.op, Op::Ult | Op::Slt));
    let is_signed = matches!(comparison.op, Op::Slt | Op::Sle);
    let range = |id: Id| if is_signed { facts(id).signed } else { facts(id).unsigned };
    let least = if is_signed { width.sign_bit() } else { 0 };
    vec![
        (lesser, between(width, least, range(greater).max.value.wrapping_sub(gap))),
        (greater, between(width, range(lesser).min.value.wrapping_add(gap), !least)),
    ]
}

/// What the facts of a node's result say of its operands.
fn operand_facts(
    dag: &Dag<impl Meaning>,
    node: &Node,
    result: &Facts,
    facts: &dyn Fn(Id) -> Facts,
) -> Vec<(Id, Facts)> {
    let [a, b, _] = node.operands;
    let width = dag.operand_width(node);
    let Known { zeros, ones } = result.known;
    let undone = |op: Op, operands: &[Facts]| Facts::of(&Node::new(op, width, &[0, 1]), dag, |at| operands[at]);
    if result.constant() == Some(0)
        && let Some(inverse) = inverse_comparison(node)
    {
        return operand_facts(dag, &inverse, &Facts::exactly(Width::BOOL, 1), facts);
    }
    let is_true = result.constant() == Some(1);
    match node.op {
        Op::Eq if is_true => vec![(a, facts(b)), (b, facts(a))],
        Op::Ne if is_true => match facts(b).constant() {
            Some(value) => vec![(a, between(width, value.wrapping_add(1), value.wrapping_sub(1)))],
            None => Vec::new(),
        },
        Op::Ult | Op::Ule | Op::Slt | Op::Sle if is_true => ordered(node, width, facts),
        Op::And => {
            let beside = |other: Id| of_bits(zeros & facts(other).known.ones, ones);
            vec![(a, beside(b)), (b, beside(a))]
        }
        Op::Or => {
            let beside = |other: Id| of_bits(zeros, ones & facts(other).known.zeros);
            vec![(a, beside(b)), (b, beside(a))]
        }
        Op::Xor => vec![(a, undone(Op::Xor, &[*result, facts(b)]))],
        Op::Add => vec![(a, undone(Op::Sub, &[*result, facts(b)]))],
        Op::ZExt | Op::SExt => vec![(a, undone(Op::Trunc, &[*result]))],
        Op::Trunc => vec![(a, of_bits(Bits::new(width, zeros.value), Bits::new(width, ones.value)))],
        _ => Vec::new(),
    }
}

/// As [`Node::inverse`], but an equality keeps its constant on the right.
fn inverse_comparison(node: &Node) -> Option<Node> {
    let inverse = node.inverse()?;
    Some(if inverse.op.is_commutative() { inverse.commuted() } else { inverse })
}
