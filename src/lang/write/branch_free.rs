//! A program without the operators that would be written with a branch.

use super::terms::facts;
use crate::ir::{Dag, Flags, Id, Llvm, Node, Op, Program, Width};

fn rebuilt(program: &Program, build: impl FnMut(&mut Dag<Llvm>, Id, Node) -> Id) -> Program {
    let mut new = program.clone();
    let moved = new.dag.rebuild(&program.roots, build);
    new.roots = program.roots.iter().map(|root| moved[root]).collect();
    new
}

/// Writes each select with a mask. Both arms are then always evaluated, so what is in them must be defined for any input.
pub(crate) fn without_selects(program: &Program) -> Program {
    let old = &program.dag;
    let selects = old.cone(&program.roots).into_iter().filter(|&id| old[id].op == Op::Select);
    let arms: Vec<Id> = selects.flat_map(|id| [old[id].operands[1], old[id].operands[2]]).collect();
    let guarded = old.cone(&arms);
    let facts = facts(program);
    rebuilt(program, |dag, id, mut node| {
        if node.op == Op::Select {
            return masked(dag, node);
        }
        if guarded.contains(&id) {
            node.flags = Flags::NONE;
            let bits = node.width.value();
            if node.op.is_shift() && facts[&old[id].operands[1]].unsigned.max.value >= bits {
                let (op, limit) = if bits.is_power_of_two() { (Op::And, bits - 1) } else { (Op::URem, bits) };
                node.operands[1] = dag.op_constant(op, node.operands[1], limit);
            }
        }
        dag.add(node)
    })
}

fn masked(dag: &mut Dag<Llvm>, select: Node) -> Id {
    let [condition, yes, no] = select.operands;
    let ones = select.width.mask();
    let mask = dag.resize(condition, select.width, Op::SExt);
    match (dag[yes].constant(), dag[no].constant()) {
        (_, Some(0)) => bitwise(dag, Op::And, yes, mask),
        (Some(0), _) => {
            let inverse = dag.not(mask);
            bitwise(dag, Op::And, no, inverse)
        }
        (Some(value), _) if value == ones => bitwise(dag, Op::Or, no, mask),
        constants => {
            let difference = match constants {
                (Some(yes), Some(no)) => dag.constant(select.width, yes ^ no),
                _ => bitwise(dag, Op::Xor, yes, no),
            };
            let change = bitwise(dag, Op::And, difference, mask);
            bitwise(dag, Op::Xor, no, change)
        }
    }
}

/// With a constant last.
fn bitwise(dag: &mut Dag<Llvm>, op: Op, a: Id, b: Id) -> Id {
    dag.op(op, &if dag[a].op == Op::Const { [b, a] } else { [a, b] })
}

/// C's builtins must not count the zeros of zero. This sets a bit that ends the count, in place of a test.
pub(crate) fn without_zero_tests(program: &Program, int_bits: u32) -> Program {
    let facts = facts(program);
    rebuilt(program, |dag, id, node| {
        if !matches!(node.op, Op::Ctlz | Op::Cttz) || node.flags == Flags::NONZERO {
            return dag.add(node);
        }
        if facts[&program.dag[id].operands[0]].unsigned.min.value > 0 {
            return dag.add(node.with_flags(Flags::NONZERO));
        }
        let (value, width) = (node.operands[0], node.width);
        if node.op == Op::Cttz && width.bits() < int_bits {
            let wide = dag.resize(value, Width::of(int_bits), Op::ZExt);
            let count = count_with_bit(dag, Op::Cttz, wide, 1 << width.bits());
            return dag.resize(count, width, Op::ZExt);
        }
        let count = count_with_bit(dag, node.op, value, if node.op == Op::Ctlz { 1 } else { width.sign_bit() });
        let is_zero = dag.op_constant(Op::Eq, value, 0);
        let extra = dag.resize(is_zero, width, Op::ZExt);
        dag.op(Op::Add, &[count, extra])
    })
}

fn count_with_bit(dag: &mut Dag<Llvm>, count: Op, value: Id, bit: u128) -> Id {
    let nonzero = dag.op_constant(Op::Or, value, bit);
    dag.add(dag.node(count, &[nonzero]).with_flags(Flags::NONZERO))
}
