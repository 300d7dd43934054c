//! Poison and undefined behaviour as total terms: each value becomes its bits and an `i1` that says it is poison.

use super::{Dag, Flags, Id, IdMap, Node, Op, Program, Width};

#[derive(Clone, Copy, Debug)]
pub struct Encoded {
    pub bits: Id,
    pub poison: Id,
}

impl Dag {
    /// The `i1` term that is true when the flagless node `id` keeps the promise of one flag.
    pub fn keeps(&mut self, id: Id, flag: Flags) -> Id {
        let Node { op, width, operands: [a, b, _], .. } = self[id];
        let by_sign = |unsigned: Op, signed: Op| if flag == Flags::NSW { signed } else { unsigned };
        // Each flag says either that undoing the operation gives `a` back, or that something is zero.
        let undone = match op {
            Op::Shl => Some(self.op(by_sign(Op::LShr, Op::AShr), &[id, b])),
            Op::Trunc => Some(self.resize(id, self[a].width, by_sign(Op::ZExt, Op::SExt))),
            Op::LShr | Op::AShr => Some(self.op(Op::Shl, &[id, b])),
            _ => None,
        };
        if let Some(undone) = undone {
            return self.op(Op::Eq, &[undone, a]);
        }
        let must_be_zero = match op {
            Op::Add => self.op(by_sign(Op::UAddO, Op::SAddO), &[a, b]),
            Op::Sub => self.op(by_sign(Op::Ult, Op::SSubO), &[a, b]),
            Op::Mul => self.op(by_sign(Op::UMulO, Op::SMulO), &[a, b]),
            Op::UDiv => self.op(Op::URem, &[a, b]),
            Op::SDiv => self.op(Op::SRem, &[a, b]),
            Op::Or => self.op(Op::And, &[a, b]),
            Op::ZExt => self.op_constant(Op::Slt, a, 0),
            Op::Ctlz | Op::Cttz => return self.op_constant(Op::Ne, a, 0),
            Op::Abs => return self.op_constant(Op::Ne, a, width.sign_bit()),
            // What is left is `samesign`, on a comparison.
            _ => {
                let signs = [a, b].map(|operand| self.op_constant(Op::Slt, operand, 0));
                return self.op(Op::Eq, &signs);
            }
        };
        if self[must_be_zero].width == Width::BOOL {
            self.not(must_be_zero)
        } else {
            self.op_constant(Op::Eq, must_be_zero, 0)
        }
    }

    /// Whether `already` is true, or one of `conditions` is false.
    fn or_unless(&mut self, already: Id, conditions: &[Id]) -> Id {
        let mut any = already;
        for &condition in conditions {
            let folded = self.fold(self[condition]);
            let broken = self.fold_not(folded);
            any = self.fold_op(Op::Or, &[any, broken]);
        }
        any
    }

    /// The conditions under which `node`, over operands that are not poison, is not poison either.
    pub fn domain(&mut self, node: Node) -> Vec<Id> {
        let mut conditions = Vec::new();
        if node.op.is_shift() {
            conditions.push(self.op_constant(Op::Ult, node.operands[1], node.width.value()));
        }
        if node.flags != Flags::NONE || node.op.is_division() || node.op == Op::Load {
            let plain = self.add(node.with_flags(Flags::NONE));
            conditions.extend(self.does_not_trap(plain));
            conditions.extend(node.flags.each().map(|flag| self.keeps(plain, flag)));
        }
        conditions
    }

    /// Splits a condition, or its negation, into conditions that all hold exactly when it does.
    pub fn conjuncts(&mut self, condition: Id, holds: bool) -> Vec<Id> {
        let (mut found, mut pending) = (Vec::new(), vec![(condition, holds)]);
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some((id, holds)) = pending.pop() {
            let node = self[id];
            if !seen.insert((id, holds)) || node.constant() == Some(u128::from(holds)) {
                continue;
            }
            match (node.op, holds, self.complemented(id)) {
                (_, _, Some(inner)) => pending.push((inner, !holds)),
                (Op::And, true, _) | (Op::Or, false, _) => pending.extend(node.args().iter().map(|&arg| (arg, holds))),
                _ => found.push(if holds { id } else { self.fold_not(id) }),
            }
        }
        found
    }
}

/// A program as total terms.
pub struct Encoding {
    pub values: IdMap<Encoded>,
    pub results: Vec<Encoded>,
    /// Whether its behaviour is undefined.
    pub ub: Id,
}

/// A node whose bits the program does not determine.
#[derive(Clone, Copy)]
pub enum Open {
    /// Its bits must be the operand's wherever that is not poison.
    Freeze(Encoded),
    Undef,
    /// An unknown function, at these bits.
    Unknown(Id),
}

/// Whether the bits of a value are simplified as they are built.
#[derive(Clone, Copy, PartialEq)]
pub enum Folding {
    Folded,
    /// For a claim that Z3 is to see as it stands.
    AsWritten,
}

fn encode_select(into: &mut Dag, node: Node, poisons: Node) -> Id {
    let [condition, yes, no] = poisons.operands;
    let arm = if into[no].constant() == Some(1) && yes != no {
        // As a disjunction, it splits into conditions that are proved one by one.
        let is_unchosen = into.fold_not(node.operands[0]);
        into.fold_op(Op::Or, &[is_unchosen, yes])
    } else {
        into.fold_op(Op::Select, &[node.operands[0], yes, no])
    };
    into.fold_op(Op::Or, &[condition, arm])
}

/// Encodes `program` in `into`, over the given arguments. `open` gives the bits of a node, by its id in the program.
pub fn encode(
    program: &Program,
    into: &mut Dag,
    arguments: &[Encoded],
    folding: Folding,
    mut open: impl FnMut(&mut Dag, Id, Open) -> Id,
) -> Encoding {
    let add = |into: &mut Dag, node: Node| if folding == Folding::Folded { into.fold(node) } else { into.add(node) };
    let never = into.truth(false);
    let mut ub = never;
    let mut inputs = Vec::new();
    for (input, argument) in program.inputs.iter().zip(arguments) {
        let constraints = input.constraints.conditions(into, argument.bits);
        let mut poison = into.or_unless(argument.poison, &constraints);
        if input.noundef {
            ub = into.fold_op(Op::Or, &[ub, poison]);
            poison = never;
        }
        inputs.push(Encoded { bits: argument.bits, poison });
    }
    let mut values: IdMap<Encoded> = IdMap::default();
    for id in program.cone() {
        let old = &program.dag[id];
        let mut node = old.map(|arg| values[&arg].bits);
        let poisons = old.map(|arg| values[&arg].poison);
        let encoded = match node.op {
            Op::Input => inputs[node.imm as usize],
            Op::Use => values[&old.operands[0]],
            Op::Poison => Encoded { bits: into.constant(node.width, 0), poison: into.truth(true) },
            Op::Undef => Encoded { bits: open(into, id, Open::Undef), poison: never },
            Op::Freeze => Encoded { bits: open(into, id, Open::Freeze(values[&old.operands[0]])), poison: never },
            Op::Unknown => {
                Encoded { bits: open(into, id, Open::Unknown(node.operands[0])), poison: poisons.operands[0] }
            }
            Op::Select => {
                let poison = encode_select(into, node, poisons);
                // Where the other arm is chosen the value is poison, and its bits do not matter.
                let bits = program.dag.unpoisoned(old).map_or_else(|| add(into, node), |arm| values[&arm].bits);
                Encoded { bits, poison }
            }
            _ => {
                if node.op == Op::Load {
                    // The two DAGs may number their tables differently.
                    let load = into.load(program.dag.table(old), node.operands[0]);
                    node = into[load];
                }
                let mut inherited = never;
                for &poison in poisons.args() {
                    inherited = into.fold_op(Op::Or, &[inherited, poison]);
                }
                let domain = into.domain(node);
                Encoded { bits: add(into, node.with_flags(Flags::NONE)), poison: into.or_unless(inherited, &domain) }
            }
        };
        values.insert(id, encoded);
    }
    for required in &program.requires {
        ub = into.fold_op(Op::Or, &[ub, values[required].poison]);
        ub = into.or_unless(ub, &[values[required].bits]);
    }
    Encoding { results: program.roots.iter().map(|root| values[root]).collect(), values, ub }
}

/// A program on arguments that are not poison, with each freeze taking its operand's total value.
pub struct CareForm {
    /// The total term of each of the program's nodes.
    pub terms: IdMap<Id>,
    pub root: Id,
    /// The care set: all of these hold exactly where the program is defined and its result is not poison.
    pub care: Vec<Id>,
}

pub fn total(program: &Program, into: &mut Dag) -> CareForm {
    let poison = into.truth(false);
    let inputs = program.inputs.iter().enumerate();
    let arguments: Vec<Encoded> =
        inputs.map(|(at, input)| Encoded { bits: into.input(input.width, at), poison }).collect();
    let encoding = encode(program, into, &arguments, Folding::Folded, |_, _, open| match open {
        Open::Freeze(operand) => operand.bits,
        Open::Undef | Open::Unknown(_) => unreachable!("only a program for a proof has these"),
    });
    let result = encoding.results[0];
    let mut excluded = into.fold_op(Op::Or, &[encoding.ub, result.poison]);
    for (input, argument) in program.inputs.iter().zip(&arguments) {
        for condition in input.constraints.conditions(into, argument.bits) {
            let broken = into.fold_not(condition);
            excluded = into.fold_op(Op::Or, &[excluded, broken]);
        }
    }
    let terms = encoding.values.iter().map(|(&id, value)| (id, value.bits)).collect();
    CareForm { terms, root: result.bits, care: into.conjuncts(excluded, false) }
}
