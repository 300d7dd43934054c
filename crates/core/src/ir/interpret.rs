//! The interpreter, with poison and undefined behaviour.
//!
//! It shares no code with [`super::poison`], which states the same rules as terms for the prover. Tests compare the
//! two, and every counterexample is replayed here.

use super::lane::{binary, evaluate};
use super::{Dag, Flags, Id, Llvm, Node, Op, Program};

/// A value, or `None` for poison.
pub type Value = Option<u128>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Value(u128),
    Poison,
    Ub,
}

impl Outcome {
    /// Whether a program with this outcome may be replaced by one with `other`.
    pub fn allows(self, other: Outcome) -> bool {
        match self {
            Outcome::Ub => true,
            Outcome::Poison => other != Outcome::Ub,
            Outcome::Value(_) => self == other,
        }
    }
}

fn breaks(dag: &Dag<Llvm>, node: &Node, flag: Flags, [a, b, _]: [u128; 3], result: u128) -> bool {
    let from = dag.operand_width(node);
    let holds = |op: Op| binary(op, from, a, b) != 0;
    let signed = flag == Flags::NSW;
    match node.op {
        Op::Add => holds(if signed { Op::SAddO } else { Op::UAddO }),
        Op::Sub => holds(if signed { Op::SSubO } else { Op::USubO }),
        Op::Mul => holds(if signed { Op::SMulO } else { Op::UMulO }),
        Op::Shl => binary(if signed { Op::AShr } else { Op::LShr }, from, result, b) != a,
        Op::Trunc => evaluate(if signed { Op::SExt } else { Op::ZExt }, node.width, from, [result, 0, 0]) != a,
        Op::LShr | Op::AShr => u128::from(a.trailing_zeros()) < b,
        Op::UDiv => holds(Op::URem),
        Op::SDiv => holds(Op::SRem),
        Op::Or => a & b != 0,
        Op::ZExt => from.signed(a) < 0,
        Op::Ctlz | Op::Cttz => a == 0,
        Op::Abs => a == from.sign_bit(),
        _ => (from.signed(a) < 0) != (from.signed(b) < 0),
    }
}

/// The value of one node that is not an input or a freeze.
pub(super) fn step(dag: &Dag<Llvm>, node: &Node, args: [Value; 3]) -> Value {
    if node.op == Op::Select {
        return if args[0]? == 1 { args[1] } else { args[2] };
    }
    let mut operands = [0; 3];
    for (operand, arg) in operands.iter_mut().zip(&args[..node.op.arity()]) {
        *operand = (*arg)?;
    }
    let ([a, b, _], width) = (operands, node.width);
    let out_of_domain = match node.op {
        Op::Poison => true,
        Op::UDiv | Op::URem => b == 0,
        Op::SDiv | Op::SRem => b == 0 || (a == width.sign_bit() && b == width.mask()),
        Op::Load => a >= dag.table(node).values.len() as u128,
        op => op.is_shift() && b >= width.value(),
    };
    let result = dag.apply(node, operands);
    let is_poison = out_of_domain || node.flags.each().any(|flag| breaks(dag, node, flag, operands, result));
    if is_poison { None } else { Some(result) }
}

/// Runs a program that has one result. `choose` gives the value that an undef, or a freeze of poison, takes.
pub fn run(program: &Program, arguments: &[Value], choose: impl FnMut(Id) -> u128) -> Outcome {
    Interpreter::new(program).run(arguments, choose)
}

/// Runs one program many times.
pub struct Interpreter<'a> {
    program: &'a Program,
    order: Vec<Id>,
    values: Vec<Value>,
}

impl<'a> Interpreter<'a> {
    pub fn new(program: &'a Program) -> Self {
        Interpreter { program, order: program.cone(), values: vec![None; program.dag.len()] }
    }

    pub fn run(&mut self, arguments: &[Value], choose: impl FnMut(Id) -> u128) -> Outcome {
        self.run_all(arguments, choose, |_, _| 0).map_or(Outcome::Ub, |outcomes| outcomes[0])
    }

    /// The outcome at each root, or `None` for undefined behaviour. `unknown` gives the value of an unknown function,
    /// from its number and its operand.
    pub fn run_all(
        &mut self,
        arguments: &[Value],
        mut choose: impl FnMut(Id) -> u128,
        unknown: impl Fn(u128, u128) -> u128,
    ) -> Option<Vec<Outcome>> {
        let Program { dag, inputs, roots, requires } = self.program;
        let argument =
            |at: usize| arguments[at].filter(|&value| inputs[at].constraints.admits(inputs[at].width, value));
        if (0..inputs.len()).any(|at| inputs[at].noundef && argument(at).is_none()) {
            return None;
        }
        for &id in &self.order {
            let node = &dag[id];
            let args = node.map(|arg| self.values[arg.index()]).operands;
            self.values[id.index()] = match node.op {
                Op::Input => argument(node.imm as usize),
                Op::Undef => Some(choose(id) & node.width.mask()),
                Op::Freeze => args[0].or_else(|| Some(choose(id) & node.width.mask())),
                Op::Use => args[0],
                Op::Unknown => args[0].map(|key| unknown(node.imm, key)),
                _ => step(dag, node, args),
            };
        }
        if requires.iter().any(|required| self.values[required.index()] != Some(1)) {
            return None;
        }
        Some(roots.iter().map(|root| self.values[root.index()].map_or(Outcome::Poison, Outcome::Value)).collect())
    }
}
