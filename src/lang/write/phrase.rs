//! The forms that people write, in place of a compiler's canonical ones. A compiler turns each of them back.

use crate::ir::{Dag, Flags, Id, Llvm, Node, Op, Program};

pub(crate) fn rephrased(program: &Program) -> Program {
    let mut new = program.clone();
    let moved = new.dag.rebuild(&program.roots, |dag, _, node| {
        as_difference(dag, node).or_else(|| as_bit_position(dag, node)).unwrap_or_else(|| dag.add(node))
    });
    new.roots = program.roots.iter().map(|root| moved[root]).collect();
    new
}

/// `a * -9 + b` as `b - a * 9`.
fn as_difference(dag: &mut Dag<Llvm>, sum: Node) -> Option<Id> {
    /// A larger factor is a pattern of bits.
    const LARGEST_FACTOR: u128 = 9999;
    if sum.op != Op::Add {
        return None;
    }
    for [product, other, _] in [sum.operands, sum.commuted().operands] {
        let [multiplied, factor, _] = dag[product].operands;
        if dag[product].op == Op::Mul
            && let Some(magnitude) = dag[factor].constant().map(|factor| sum.width.negate(factor))
            && magnitude <= LARGEST_FACTOR.min(sum.width.mask() / 2)
        {
            let subtracted = dag.op_constant(Op::Mul, multiplied, magnitude);
            return Some(dag.op(Op::Sub, &[other, subtracted]));
        }
    }
    None
}

/// `clz(x | 1) ^ 31` as `31 - clz(x | 1)`.
fn as_bit_position(dag: &mut Dag<Llvm>, xor: Node) -> Option<Id> {
    let [count, mask, _] = xor.operands;
    if xor.op != Op::Xor || dag[count].op != Op::Ctlz || dag[mask].constant()? != xor.width.value() - 1 {
        return None;
    }
    let counted = dag[dag[count].operands[0]];
    let has_set_bit = counted.op == Op::Or && dag[counted.operands[1]].constant().is_some_and(|bits| bits != 0);
    let is_never_width = has_set_bit || dag[count].flags == Flags::NONZERO;
    (is_never_width && xor.width.bits().is_power_of_two()).then(|| dag.op(Op::Sub, &[mask, count]))
}
