//! A peephole pass over a toy IR: each block becomes a term, and bitsat's cheaper term becomes a block again.

use bitsat::term::{Builder, Id, Input, Op, Term, Width};
use bitsat::{Error, Optimizer, Options};
use std::collections::HashMap;

/// An instruction of 32 bits. Its operands are earlier instructions, by position, and the last one is the result.
#[derive(Debug, PartialEq)]
enum Instruction {
    /// The argument with this number, of which only so many low bits may be set.
    Argument(usize, u32),
    Constant(u32),
    Apply(Op, Vec<usize>),
}

fn to_term(block: &[Instruction]) -> Result<Term, Error> {
    let (mut code, mut values) = (Builder::default(), Vec::<Id>::new());
    for instruction in block {
        values.push(match instruction {
            Instruction::Argument(number, bits) => {
                let mut input = Input::plain(format!("a{number}"), Width::I32);
                input.constraints.zeros = Width::I32.mask() >> bits << bits;
                code.input(input)?
            }
            Instruction::Constant(value) => code.constant(Width::I32, (*value).into()),
            Instruction::Apply(op, operands) => {
                code.op(*op, &operands.iter().map(|&at| values[at]).collect::<Vec<_>>())?
            }
        });
    }
    code.finish(values[values.len() - 1])
}

/// `None` if the term has what the toy IR has not. Leaving out a flag is always safe.
fn from_term(term: &Term) -> Option<Vec<Instruction>> {
    let (mut block, mut positions) = (Vec::new(), HashMap::new());
    for (id, node) in term.nodes() {
        positions.insert(id, block.len());
        block.push(match node.op {
            _ if node.width != Width::I32 => return None,
            Op::Input => {
                let number = node.imm as usize;
                Instruction::Argument(number, term.inputs()[number].constraints.zeros.trailing_zeros().min(32))
            }
            Op::Const => Instruction::Constant(node.imm as u32),
            op => Instruction::Apply(op, node.args().iter().map(|operand| positions[operand]).collect()),
        });
    }
    Some(block)
}

fn main() -> Result<(), Error> {
    use Instruction::{Apply, Argument, Constant};
    // (word << 8 | byte) - (word << 8 & byte), where `byte` has eight bits; and then the low byte of that.
    let block = [
        Argument(0, 32),
        Argument(1, 8),
        Constant(8),
        Apply(Op::Shl, vec![0, 2]),
        Apply(Op::Or, vec![3, 1]),
        Apply(Op::And, vec![3, 1]),
        Apply(Op::Sub, vec![4, 5]),
        Constant(0xff),
        Apply(Op::And, vec![6, 7]),
    ];

    let mut options = Options::default();
    options.target = "aarch64".into();
    options.explain = true;
    let item = Optimizer::new(&options)?.optimize(&to_term(&block)?);
    for step in item.wins.iter().flat_map(|win| &win.steps) {
        println!("{}: {} => {}", step.name, step.from, step.to);
    }
    let better = item.term().as_ref().and_then(from_term);
    println!("cost {} -> {}: {better:?}", item.cost_before, item.cost_after);
    assert_eq!(better, Some(vec![Argument(1, 8)]));
    Ok(())
}
