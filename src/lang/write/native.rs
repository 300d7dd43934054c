//! A program as one that is defined on every input, and has only the widths and the operators that a language has.
//!
//! Where the program is poison or undefined, the new one has some value. A value of an odd width lives, zero-extended, in
//! the narrowest native type that holds it.

use super::Language;
use crate::ir::{Dag, Flags, Id, Input, Node, Op, Program, Width};
use crate::lang::speculate::is_plainly_below;
use crate::prove::expand::expand;

const BYTE: Width = Width::of(8);

pub(super) fn container(width: Width) -> Width {
    if width == Width::BOOL { width } else { Width::of(width.bits().next_power_of_two().max(8)) }
}

/// Whether the writer of a language takes an operator that is not basic, or one of the two that are but that C lacks.
fn is_written(dag: &Dag, node: &Node, language: Language) -> bool {
    let width = dag.operand_width(node);
    let is_native = container(width) == width && width != Width::BOOL;
    match node.op {
        Op::Load | Op::Ne | Op::Ule | Op::Sle | Op::SDiv | Op::SRem => true,
        op if op.is_bit_instruction() => true,
        _ if !is_native => false,
        Op::Fshl | Op::Fshr => {
            node.operands[0] == node.operands[1] && dag[node.operands[2]].op != Op::Const
                || dag[node.operands[2]].constant().is_some_and(|amount| amount % width.value() != 0)
        }
        Op::Abs | Op::UAddSat | Op::USubSat | Op::UAddO | Op::USubO => true,
        Op::SAddSat | Op::SSubSat | Op::SAddO | Op::SSubO | Op::UMulO | Op::SMulO => language == Language::Rust,
        op => op.is_min_max(),
    }
}

/// Whether a product overflows: by a product twice as wide, or where there is none, by undoing it.
fn product_overflows(dag: &mut Dag, node: Node) -> Id {
    let ([a, b, _], is_signed) = (node.operands, node.op == Op::SMulO);
    let (width, extension) = (dag[a].width, if is_signed { Op::SExt } else { Op::ZExt });
    if let Some(wide) = Width::new(2 * width.bits()) {
        let factors = [a, b].map(|factor| dag.resize(factor, wide, extension));
        let exact = dag.op(Op::Mul, &factors);
        let wrapped = dag.resize(exact, width, extension);
        let wrapped = dag.resize(wrapped, wide, extension);
        return dag.op(Op::Ne, &[exact, wrapped]);
    }
    let product = dag.op(Op::Mul, &[a, b]);
    let undone = dag.op(if is_signed { Op::SDiv } else { Op::UDiv }, &[product, a]);
    let tests = [dag.op_constant(Op::Ne, a, 0), dag.op(Op::Ne, &[undone, b])];
    let overflows = dag.op(Op::And, &tests);
    if !is_signed {
        return overflows;
    }
    // The least value over -1 wraps too, and so looks undone.
    let tests = [dag.op_constant(Op::Eq, a, u128::MAX), dag.op_constant(Op::Eq, b, width.sign_bit())];
    let negates_least = dag.op(Op::And, &tests);
    dag.op(Op::Or, &[overflows, negates_least])
}

/// A basic operator of a definition, in which an oversized shift has its total meaning.
fn add_of_definition(dag: &mut Dag, node: Node) -> Id {
    let [value, amount, _] = node.operands;
    if !node.op.is_shift() || is_plainly_below(dag, amount, node.width.value()) {
        return dag.fold(node);
    }
    let (is_inside, shifted) = (dag.fold_constant(Op::Ult, amount, node.width.value()), dag.fold(node));
    let beyond = match node.op {
        Op::AShr => dag.fold_constant(Op::AShr, value, node.width.value() - 1),
        _ => dag.constant(node.width, 0),
    };
    dag.fold_op(Op::Select, &[is_inside, shifted, beyond])
}

/// Builds operations on native types.
struct Widener {
    dag: Dag,
    language: Language,
}

impl Widener {
    fn op(&mut self, op: Op, args: &[Id]) -> Id {
        self.dag.fold_op(op, args)
    }

    fn with(&mut self, op: Op, a: Id, constant: u128) -> Id {
        self.dag.fold_constant(op, a, constant)
    }

    fn resize(&mut self, a: Id, to: Width, extension: Op) -> Id {
        let resized = self.dag.resize(a, to, extension);
        self.dag.fold(self.dag[resized])
    }

    /// A value of `width` bits, with its sign extended through its container.
    fn signed(&mut self, a: Id, width: Width) -> Id {
        let spare = u128::from(self.dag[a].width.bits() - width.bits());
        let raised = self.with(Op::Shl, a, spare);
        self.with(Op::AShr, raised, spare)
    }

    fn divide(&mut self, op: Op, a: Id, b: Id) -> Id {
        let (one, is_zero) = (self.dag.constant_like(b, 1), self.with(Op::Eq, b, 0));
        let is_minus_one =
            if matches!(op, Op::SDiv | Op::SRem) { self.with(Op::Eq, b, u128::MAX) } else { self.dag.truth(false) };
        let traps = self.op(Op::Or, &[is_zero, is_minus_one]);
        let divisor = self.op(Op::Select, &[traps, one, b]);
        let result = self.op(op, &[a, divisor]);
        if op != Op::SDiv {
            return result;
        }
        let zero = self.dag.constant_like(a, 0);
        let negated = self.op(Op::Sub, &[zero, a]);
        self.op(Op::Select, &[is_minus_one, negated, result])
    }

    /// A count or a reversal over a whole container. C has none of 128 bits.
    fn whole(&mut self, op: Op, a: Id) -> Id {
        if self.language == Language::Rust || self.dag[a].width != Width::MAX {
            return self.op(op, &[a]);
        }
        let high = self.with(Op::LShr, a, 64);
        let mut halves = [high, a].map(|half| self.resize(half, Width::I64, Op::ZExt));
        if op != Op::Ctlz {
            halves.reverse();
        }
        let [first, second] = halves.map(|half| {
            let own = self.op(op, &[half]);
            self.resize(own, Width::MAX, Op::ZExt)
        });
        if matches!(op, Op::Bswap | Op::Bitreverse) {
            let raised = self.with(Op::Shl, first, 64);
            return self.op(Op::Or, &[raised, second]);
        }
        let sum = self.op(Op::Add, &[first, second]);
        let goes_on = if op == Op::Ctpop { self.dag.truth(true) } else { self.with(Op::Eq, halves[0], 0) };
        self.op(Op::Select, &[goes_on, sum, first])
    }

    /// `node` has the widths that it had, and the new operands. Those were `from` bits wide.
    fn add(&mut self, node: Node, from: Width) -> Id {
        let (op, to) = (node.op, container(node.width));
        let is_logic = op.is_bitwise() || matches!(op, Op::Select | Op::Eq | Op::Ne | Op::ZExt | Op::SExt);
        let mut args = node.args().to_vec();
        if from == Width::BOOL && !is_logic {
            args.iter_mut().for_each(|arg| *arg = self.resize(*arg, BYTE, Op::ZExt));
        }
        let (a, last) = (args[0], args[args.len() - 1]);
        let bits = self.dag[last].width.value();
        let spare = bits - from.value();
        let result = match op {
            Op::ZExt | Op::Trunc => a,
            Op::SExt => {
                let signed = self.signed(a, from);
                self.resize(signed, to, Op::SExt)
            }
            Op::Shl | Op::LShr | Op::AShr => {
                let amount =
                    if is_plainly_below(&self.dag, last, bits) { last } else { self.with(Op::And, last, bits - 1) };
                let value = if op == Op::AShr { self.signed(a, from) } else { a };
                self.op(op, &[value, amount])
            }
            Op::UDiv | Op::URem => self.divide(op, a, last),
            Op::SDiv | Op::SRem | Op::Slt | Op::Sle => {
                let [a, b] = [a, last].map(|operand| self.signed(operand, from));
                if op.is_division() { self.divide(op, a, b) } else { self.op(op, &[a, b]) }
            }
            Op::Ctpop => self.whole(op, a),
            Op::Cttz => {
                let stopped = self.with(Op::Or, a, !from.mask());
                self.whole(op, stopped)
            }
            Op::Ctlz | Op::Bswap | Op::Bitreverse => {
                let whole = self.whole(op, a);
                self.with(if op == Op::Ctlz { Op::Sub } else { Op::LShr }, whole, spare)
            }
            Op::Load => {
                let length = self.dag.table(&node).values.len() as u128;
                let (is_inside, first) = (self.with(Op::Ult, a, length), self.dag.constant_like(a, 0));
                let index = if is_plainly_below(&self.dag, a, length) {
                    a
                } else {
                    self.op(Op::Select, &[is_inside, a, first])
                };
                self.dag.fold(Node { imm: node.imm, ..Node::new(op, to.max(BYTE), &[index]) })
            }
            _ => self.op(op, &args),
        };
        let result = self.resize(result, to, Op::ZExt);
        let stays_within =
            op.is_bitwise() || matches!(op, Op::LShr | Op::URem | Op::ZExt | Op::Select | Op::Load | Op::Ctpop);
        if stays_within { result } else { self.with(Op::And, result, node.width.mask()) }
    }
}

pub(super) fn native(program: &Program, language: Language) -> Program {
    let mut basic: Dag = program.dag.sibling();
    let root = program.dag.copy(&program.roots, &mut basic, |dag, _, node| match node.with_flags(Flags::NONE) {
        Node { op: Op::Poison, width, .. } => dag.constant(width, 0),
        Node { op: Op::Freeze, operands: [operand, ..], .. } => operand,
        node if node.op.arity() == 0 || is_written(dag, &node, language) => dag.fold(node),
        node @ Node { op: Op::UMulO | Op::SMulO, .. } => product_overflows(dag, node),
        node if node.op.is_basic() => dag.fold(node),
        node => expand(dag, node, add_of_definition),
    })[&program.root()];

    let mut widener = Widener { dag: basic.sibling(), language };
    let mut new = crate::ir::IdMap::default();
    for id in basic.cone(&[root]) {
        let node = basic[id].map(|arg| new[&arg]);
        let value = if node.op.arity() > 0 {
            widener.add(node, basic.operand_width(&basic[id]))
        } else {
            let leaf = widener.dag.add(Node { width: container(node.width), ..node });
            widener.with(Op::And, leaf, node.width.mask())
        };
        new.insert(id, value);
    }
    let inputs = program.inputs.iter().map(|input| Input::plain(&input.name, container(input.width))).collect();
    Program { dag: widener.dag.read_as_llvm(), inputs, roots: vec![new[&root]], requires: Vec::new() }
}
