//! Operators that a language lacks, in terms of those that it has. The forms are those that compilers recognize.

use crate::ir::{Dag, Flags, Id, Llvm, Node, Op, Program, Width};

/// The program without flags or freezes, and with each operator that the language does not `have` written out.
pub(crate) fn expanded(program: &Program, has: impl Fn(&Node) -> bool) -> Program {
    let mut dag = program.dag.sibling();
    let moved = program.dag.copy(&program.roots, &mut dag, |dag, _, mut node| {
        // That a count is never of zero saves a test.
        if node.flags != Flags::NONZERO {
            node.flags = Flags::NONE;
        }
        if let Some(arm) = dag.unpoisoned(&node) {
            return arm;
        }
        let [first, second] = [0, 1].map(|at| node.args().get(at).map(|&operand| dag[operand]));
        // Constants go last, and parameters keep their order.
        let is_backwards = first.zip(second).is_some_and(|(first, second)| {
            first.op == Op::Const || (first.op == Op::Input && second.op == Op::Input && first.imm > second.imm)
        });
        if node.op.is_commutative() && is_backwards {
            node = node.commuted();
        }
        match node.op {
            Op::Freeze => node.operands[0],
            _ if has(&node) => dag.add(node),
            _ => expand(dag, node).unwrap_or_else(|| dag.add(node)),
        }
    });
    let roots = program.roots.iter().map(|root| moved[root]).collect();
    Program { dag, inputs: program.inputs.clone(), roots, requires: Vec::new() }
}

fn choose_by(dag: &mut Dag<Llvm>, comparison: Op, compared: [Id; 2], yes: Id, no: Id) -> Id {
    let condition = dag.op(comparison, &compared);
    dag.op(Op::Select, &[condition, yes, no])
}

fn expand(dag: &mut Dag<Llvm>, node: Node) -> Option<Id> {
    let [a, b, _] = node.operands;
    let width = node.width;
    let zero = dag.constant(width, 0);
    Some(match node.op {
        Op::UMin => choose_by(dag, Op::Ult, [a, b], a, b),
        Op::UMax => choose_by(dag, Op::Ult, [b, a], a, b),
        Op::SMin => choose_by(dag, Op::Slt, [a, b], a, b),
        Op::SMax => choose_by(dag, Op::Slt, [b, a], a, b),
        Op::Abs => {
            let negated = dag.negate(a);
            choose_by(dag, Op::Slt, [a, zero], negated, a)
        }
        Op::UAddSat => {
            let sum = dag.op(Op::Add, &[a, b]);
            let greatest = dag.constant(width, width.mask());
            choose_by(dag, Op::Ult, [sum, a], greatest, sum)
        }
        Op::USubSat => {
            let difference = dag.op(Op::Sub, &[a, b]);
            choose_by(dag, Op::Ult, [b, a], difference, zero)
        }
        Op::SAddSat | Op::SSubSat => signed_saturation(dag, node)?,
        Op::UAddO => {
            let sum = dag.op(Op::Add, &[a, b]);
            dag.op(Op::Ult, &[sum, a])
        }
        Op::USubO => dag.op(Op::Ult, &[a, b]),
        Op::UCmp | Op::SCmp => {
            let less_than = if node.op == Op::UCmp { Op::Ult } else { Op::Slt };
            let [above, below] = [[b, a], [a, b]].map(|compared| {
                let holds = dag.op(less_than, &compared);
                dag.resize(holds, width, Op::ZExt)
            });
            dag.op(Op::Sub, &[above, below])
        }
        Op::Fshl | Op::Fshr => funnel_shift(dag, node)?,
        Op::Bitreverse if width.bits().is_multiple_of(8) => reverse_bits(dag, a),
        _ => return None,
    })
}

/// Computes at twice the width, and clamps.
fn signed_saturation(dag: &mut Dag<Llvm>, node: Node) -> Option<Id> {
    let wide = Width::new(node.width.bits() * 2).filter(|&wide| wide <= Width::I64)?;
    let operands = [node.operands[0], node.operands[1]].map(|operand| dag.resize(operand, wide, Op::SExt));
    let exact = dag.op(if node.op == Op::SAddSat { Op::Add } else { Op::Sub }, &operands);
    let greatest = dag.constant(wide, node.width.sign_bit() - 1);
    let least = dag.constant(wide, wide.negate(node.width.sign_bit()));
    let raised = choose_by(dag, Op::Slt, [exact, least], least, exact);
    let clamped = choose_by(dag, Op::Slt, [greatest, exact], greatest, raised);
    Some(dag.resize(clamped, node.width, Op::ZExt))
}

fn funnel_shift(dag: &mut Dag<Llvm>, node: Node) -> Option<Id> {
    let [high, low, amount] = node.operands;
    let width = node.width.value();
    let [mut up, mut down] = match dag[amount].constant().map(|amount| amount % width) {
        Some(0) => return None,
        Some(near) => [dag.constant(node.width, near), dag.constant(node.width, width - near)],
        None if high == low && width.is_power_of_two() => {
            let negated = dag.negate(amount);
            [amount, negated].map(|amount| dag.op_constant(Op::And, amount, width - 1))
        }
        None => return None,
    };
    if node.op == Op::Fshr {
        std::mem::swap(&mut up, &mut down);
    }
    let halves = [dag.op(Op::Shl, &[high, up]), dag.op(Op::LShr, &[low, down])];
    Some(dag.op(Op::Or, &halves))
}

/// GCC has no builtin for this. Bytes are reversed, and then nibbles, pairs and bits are swapped.
fn reverse_bits(dag: &mut Dag<Llvm>, mut value: Id) -> Id {
    if dag[value].width.bits() > 8 {
        value = dag.op(Op::Bswap, &[value]);
    }
    for (distance, byte) in [(4, 0x0f), (2, 0x33), (1, 0x55)] {
        let mask = u128::from_le_bytes([byte; 16]);
        let lowered = dag.op_constant(Op::LShr, value, distance);
        let lowered = dag.op_constant(Op::And, lowered, mask);
        let raised = dag.op_constant(Op::And, value, mask);
        let raised = dag.op_constant(Op::Shl, raised, distance);
        value = dag.op(Op::Or, &[lowered, raised]);
    }
    value
}
