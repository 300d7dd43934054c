//! Random programs, for tests.

use super::value;
use crate::ir::{Dag, Flags, Id, Input, Llvm, Node, Op, Program, Width};
use fastrand::Rng;

/// These are drawn three times as often as the other operators.
const COMMON: [Op; 10] =
    [Op::Add, Op::Sub, Op::And, Op::Or, Op::Xor, Op::Shl, Op::LShr, Op::AShr, Op::Select, Op::Freeze];

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn input(rng: &mut Rng, name: &str, width: Width) -> Input {
    let noundef = rng.bool();
    Input { noundef, may_be_undef: !noundef, ..Input::plain(name, width) }
}

/// A constant that suits `op`, or one of `values`.
fn operand(rng: &mut Rng, dag: &mut Dag<Llvm>, values: &[Id], op: Op, width: Width) -> Id {
    let constant = if op.is_shift() { rng.u128(..width.value()) } else { value(rng, width) };
    if rng.u32(..3) == 0 {
        return dag.constant(width, constant);
    }
    let fitting: Vec<Id> = values.iter().copied().filter(|&id| dag[id].width == width).collect();
    pick(rng, &fitting)
}

fn flags(rng: &mut Rng, op: Op) -> Flags {
    let mut flags = Flags::NONE;
    for flag in op.allowed_flags().each() {
        if rng.u32(..4) == 0 {
            flags = flags | flag;
        }
    }
    flags
}

/// A random program of `size` operations over two of `widths`, with flags, freezes and inputs that may be poison.
pub fn program(rng: &mut Rng, widths: &[u32], size: usize) -> Program {
    let [main, other, _] = [0; 3].map(|_| Width::of(pick(rng, widths)));
    let inputs =
        vec![input(rng, "x", main), input(rng, "y", main), input(rng, "z", other), input(rng, "c", Width::BOOL)];
    let mut dag = Dag::default();
    let mut values: Vec<Id> = inputs.iter().enumerate().map(|(at, input)| dag.input(input.width, at)).collect();
    let ops: Vec<Op> = Op::pure().chain(COMMON).chain(COMMON).collect();
    while values.len() < inputs.len() + size {
        let op = pick(rng, &ops);
        // One of the last two values is an operand, so that most of the program is live.
        let recent = values[values.len() - 1 - rng.usize(..2)];
        let from = dag[recent].width;
        let to = pick(rng, &[main, other, Width::BOOL]);
        if !op.accepts(from, to) {
            continue;
        }
        let mut args = vec![recent];
        for position in 1..op.arity() {
            let is_condition = op == Op::Select && position == 2;
            args.push(operand(rng, &mut dag, &values, op, if is_condition { Width::BOOL } else { from }));
        }
        if op == Op::Select {
            args.reverse();
        }
        let node = Node::new(op, to, &args).with_flags(flags(rng, op));
        values.push(if op == Op::Freeze { dag.freeze(recent) } else { dag.add(node) });
    }
    Program::straight(dag, inputs, values[values.len() - 1])
}
