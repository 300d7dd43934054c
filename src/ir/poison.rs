//! Poison and undefined behaviour as total terms: each value becomes its bits and an `i1` that says it is poison.

use super::{Dag, Flags, Id, IdMap, Node, Op, Program, Width};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Lowered {
    pub bits: Id,
    pub poison: Id,
}

impl Dag {
    /// The `i1` term that is true when the flagless node `id` keeps the promise of one flag.
    pub fn keeps(&mut self, id: Id, flag: Flags) -> Id {
        let Node { op, width, operands: [a, b, _], .. } = self[id];
        let from = self[a].width;
        let by_sign = |unsigned: Op, signed: Op| if flag == Flags::NSW { signed } else { unsigned };
        let (witness, expected) = match op {
            Op::Add => (self.op(by_sign(Op::UAddO, Op::SAddO), &[a, b]), None),
            Op::Sub => (self.op(by_sign(Op::Ult, Op::SSubO), &[a, b]), None),
            Op::Mul => (self.op(by_sign(Op::UMulO, Op::SMulO), &[a, b]), None),
            Op::Shl => (self.op(by_sign(Op::LShr, Op::AShr), &[id, b]), Some(a)),
            Op::Trunc => (self.resize(id, from, by_sign(Op::ZExt, Op::SExt)), Some(a)),
            Op::LShr | Op::AShr => (self.op(Op::Shl, &[id, b]), Some(a)),
            Op::UDiv => (self.op(Op::URem, &[a, b]), None),
            Op::SDiv => (self.op(Op::SRem, &[a, b]), None),
            Op::Or => (self.op(Op::And, &[a, b]), None),
            Op::ZExt => (self.op_constant(Op::Slt, a, 0), None),
            Op::Ctlz | Op::Cttz => return self.op_constant(Op::Ne, a, 0),
            Op::Abs => return self.op_constant(Op::Ne, a, width.sign_bit()),
            _ => (self.op_constant(Op::Slt, a, 0), Some(self.op_constant(Op::Slt, b, 0))),
        };
        match expected {
            Some(expected) => self.op(Op::Eq, &[witness, expected]),
            None if self[witness].width == Width::BOOL => self.not(witness),
            None => self.op_constant(Op::Eq, witness, 0),
        }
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
pub(crate) struct Lowering {
    pub values: IdMap<Lowered>,
    pub result: Lowered,
    pub undefined: Id,
}

/// Lowers `program` into `into`, over the given arguments. `choose` gives the bits of a freeze, from its id in the
/// program and its operand: they must be the operand's wherever that is not poison.
pub(crate) fn lower(
    program: &Program,
    into: &mut Dag,
    arguments: &[Lowered],
    mut choose: impl FnMut(&mut Dag, Id, Lowered) -> Id,
) -> Lowering {
    fn or_unless(dag: &mut Dag, start: Id, conditions: Vec<Id>) -> Id {
        conditions.into_iter().fold(start, |poison, condition| {
            let folded = dag.fold(dag[condition]);
            let broken = dag.fold_not(folded);
            dag.fold_op(Op::Or, &[poison, broken])
        })
    }
    let never = into.truth(false);
    let mut undefined = never;
    let mut inputs = Vec::new();
    for (input, argument) in program.inputs.iter().zip(arguments) {
        let stated = input.constraints.conditions(into, argument.bits);
        let poison = or_unless(into, argument.poison, stated);
        if input.noundef {
            undefined = into.fold_op(Op::Or, &[undefined, poison]);
        }
        inputs.push(Lowered { bits: argument.bits, poison: if input.noundef { never } else { poison } });
    }
    let mut values: IdMap<Lowered> = IdMap::default();
    for id in program.cone() {
        let old = &program.dag[id];
        let (node, poisons) = (old.map(|arg| values[&arg].bits), old.map(|arg| values[&arg].poison));
        let lowered = match node.op {
            Op::Input => inputs[node.imm as usize],
            Op::Poison => Lowered { bits: into.constant(node.width, 0), poison: into.truth(true) },
            Op::Freeze => Lowered { bits: choose(into, id, values[&old.operands[0]]), poison: never },
            Op::Select => {
                let [condition, yes, no] = poisons.operands;
                let arm = match (into[yes].constant(), into[no].constant()) {
                    (_, Some(1)) if yes != no => {
                        let unchosen = into.fold_not(node.operands[0]);
                        into.fold_op(Op::Or, &[unchosen, yes])
                    }
                    _ => into.fold_op(Op::Select, &[node.operands[0], yes, no]),
                };
                let bits = program.dag.unpoisoned(old).map_or_else(|| into.fold(node), |arm| values[&arm].bits);
                Lowered { bits, poison: into.fold_op(Op::Or, &[condition, arm]) }
            }
            _ => {
                let node = match node.op {
                    Op::Load => {
                        let load = into.load(program.dag.table(old), node.operands[0]);
                        into[load]
                    }
                    _ => node,
                };
                let inherited = poisons.args().iter().fold(never, |any, &poison| into.fold_op(Op::Or, &[any, poison]));
                let domain = into.domain(node);
                Lowered { bits: into.fold(node.with_flags(Flags::NONE)), poison: or_unless(into, inherited, domain) }
            }
        };
        values.insert(id, lowered);
    }
    for required in &program.requires {
        undefined = into.fold_op(Op::Or, &[undefined, values[required].poison]);
        undefined = or_unless(into, undefined, vec![values[required].bits]);
    }
    Lowering { result: values[&program.root()], values, undefined }
}

/// A program on arguments that are not poison, with each freeze taking its operand's total value.
pub(crate) struct CareForm {
    /// The total term of each of the program's nodes.
    pub terms: IdMap<Id>,
    pub root: Id,
    /// The care set: all of these hold exactly where the program is defined and its result is not poison.
    pub care: Vec<Id>,
}

pub(crate) fn total(program: &Program, into: &mut Dag) -> CareForm {
    let poison = into.truth(false);
    let inputs = program.inputs.iter().enumerate();
    let arguments: Vec<Lowered> =
        inputs.map(|(at, input)| Lowered { bits: into.input(input.width, at), poison }).collect();
    let lowering = lower(program, into, &arguments, |_, _, operand| operand.bits);
    let mut excluded = into.fold_op(Op::Or, &[lowering.undefined, lowering.result.poison]);
    for (input, argument) in program.inputs.iter().zip(&arguments) {
        for condition in input.constraints.conditions(into, argument.bits) {
            let broken = into.fold_not(condition);
            excluded = into.fold_op(Op::Or, &[excluded, broken]);
        }
    }
    let terms = lowering.values.iter().map(|(&id, value)| (id, value.bits)).collect();
    CareForm { terms, root: lowering.result.bits, care: into.conjuncts(excluded, false) }
}
