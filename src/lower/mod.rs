//! From instructions to terms. Loop-free branches, switches and phis become selects.

use crate::ir::{Dag, Id, Input, Llvm, Node, Op, Program, Width};
use crate::llvm::{BlockId, Function, Instruction, Kind, Operand, Value};
use rustc_hash::FxHashMap;

/// A function with more blocks than this is not read as one term.
const MAX_BLOCKS: usize = 512;

pub(crate) struct Lifter<'f> {
    function: &'f Function,
    pub dag: Dag<Llvm>,
    pub inputs: Vec<Input>,
    pub requires: Vec<Id>,
    pub terms: FxHashMap<Value, Id>,
}

/// A whole function as a program over its integer parameters.
pub(crate) struct Whole {
    pub program: Program,
    /// The result before the function's own `range` is applied.
    pub returned: Id,
    pub terms: FxHashMap<Value, Id>,
}

impl Instruction {
    /// The instruction's result as an input, with what is promised of it.
    pub fn as_input(&self, width: Width) -> Input {
        let name = self.name.as_deref().map_or("", |name| crate::llvm::unquoted(&name[1..])).to_owned();
        let noundef = self.promises.noundef;
        Input { name, width, noundef, may_be_undef: !noundef, constraints: self.promises.constraints.clone() }
    }
}

impl<'f> Lifter<'f> {
    pub fn new(function: &'f Function) -> Self {
        Lifter { function, dag: Dag::default(), inputs: Vec::new(), requires: Vec::new(), terms: FxHashMap::default() }
    }

    pub fn input(&mut self, value: Value, input: Input) {
        self.terms.insert(value, self.dag.input(input.width, self.inputs.len()));
        self.inputs.push(input);
    }

    pub fn operand(&mut self, operand: Operand) -> Id {
        match operand {
            Operand::Value(value) => self.terms[&value],
            Operand::Constant(width, value) => self.dag.constant(width, value),
            Operand::Poison(width) => self.dag.add(Node::new(Op::Poison, width, &[])),
        }
    }

    fn operands(&mut self, instruction: &Instruction) -> Vec<Id> {
        instruction.operands.iter().map(|&operand| self.operand(operand)).collect()
    }

    fn select(&mut self, condition: Id, yes: Id, no: Id) -> Id {
        match (self.dag[condition].constant(), self.dag[yes].constant(), self.dag[no].constant()) {
            (Some(known), ..) => [no, yes][known as usize],
            _ if yes == no => yes,
            (_, Some(1), Some(0)) if self.dag[yes].width == Width::BOOL => condition,
            _ => self.dag.op(Op::Select, &[condition, yes, no]),
        }
    }

    /// The term that following branches from the first of `blocks` arrives at. `leave` gives the term for a way out of
    /// them: along an edge, or with no successor by returning. Where it gives none, any term will do.
    fn follow(
        &mut self,
        blocks: &[BlockId],
        mut leave: impl FnMut(&mut Self, BlockId, Option<BlockId>) -> Option<Id>,
    ) -> Option<Id> {
        let mut onward: FxHashMap<BlockId, Option<Id>> = FxHashMap::default();
        for &block in blocks.iter().rev() {
            let terminator = self.function.terminator(block);
            let mut arm = |to: BlockId| onward.get(&to).copied().unwrap_or_else(|| leave(self, block, Some(to)));
            let arms: Vec<Option<Id>> = terminator.successors().map(&mut arm).collect();
            let chosen = match (&terminator.kind, &arms[..]) {
                (_, []) => leave(self, block, None),
                (Kind::Branch, &[Some(yes), Some(no)]) => {
                    let condition = self.operand(terminator.operands[0]);
                    Some(self.select(condition, yes, no))
                }
                (Kind::Switch(cases), [default, arms @ ..]) => {
                    let value = self.operand(terminator.operands[0]);
                    let live = cases.iter().zip(arms).filter(|(_, arm)| *arm != default);
                    live.rev().fold(*default, |rest, (&case, &arm)| match arm.zip(rest) {
                        Some((arm, rest)) => {
                            let taken = self.dag.op_constant(Op::Eq, value, case);
                            Some(self.select(taken, arm, rest))
                        }
                        None => arm.or(rest),
                    })
                }
                _ => arms.iter().find_map(|&arm| arm),
            };
            onward.insert(block, chosen);
        }
        onward[&blocks[0]]
    }

    /// The conditions that hold on leaving `from` for `to`.
    pub fn edge(&mut self, from: BlockId, to: BlockId) -> Option<Id> {
        self.follow(&[from], |lifter, _, successor| Some(lifter.dag.truth(successor == Some(to))))
    }

    /// Adds the term of a logic instruction whose operands, and for a phi whose branch conditions, are already there.
    /// Returns what running it requires.
    pub fn lift(&mut self, value: Value) -> Vec<Id> {
        let function = self.function;
        let instruction = &function.instructions[value];
        let source = || &function.instructions[instruction.operands[0].value().expect("a pair or an address")];
        let mut required = Vec::new();
        for &at in &instruction.strict {
            let operand = self.operand(instruction.operands[at]);
            required.push(self.dag.is_not_poison(operand));
        }
        let term = match (&instruction.kind, instruction.width) {
            (Kind::Op(Op::Freeze, _), _) => {
                let operand = self.operand(instruction.operands[0]);
                self.dag.freeze(operand)
            }
            (&Kind::Op(op, flags), Some(width)) => {
                let args = self.operands(instruction);
                self.dag.add(Node::new(op, width, &args).with_flags(flags))
            }
            (&Kind::Field(field), _) => {
                let (Kind::Pair(op), args) = (&source().kind, self.operands(source())) else {
                    unreachable!("checked on reading")
                };
                self.dag.op(op.overflow_base().filter(|_| field == 0).unwrap_or(*op), &args)
            }
            (Kind::Load(table), _) => {
                let Kind::Address { strides, .. } = &source().kind else { unreachable!("checked on reading") };
                let mut index = self.dag.constant(Width::I64, 0);
                for (step, stride) in self.operands(source()).into_iter().zip(strides) {
                    if self.dag[step].constant() != Some(0) {
                        index = self.dag.resize(step, Width::I64, Op::SExt);
                        let elements = u128::from(stride * 8) / table.width.value();
                        if elements != 1 {
                            let elements = self.dag.constant(Width::I64, elements);
                            index = self
                                .dag
                                .add(self.dag.node(Op::Mul, &[index, elements]).with_flags(crate::ir::Flags::NSW));
                        }
                    }
                }
                self.dag.load(table, index)
            }
            (Kind::Phi(from), _) => {
                let approach =
                    function.flow.approach(instruction.block, MAX_BLOCKS).expect("the caller checked for loops");
                let incoming = |lifter: &mut Self, block: BlockId, to: Option<BlockId>| {
                    let at =
                        from.iter().position(|&listed| listed == block).filter(|_| to == Some(instruction.block))?;
                    Some(lifter.operand(instruction.operands[at]))
                };
                self.follow(&approach, incoming).expect("a reachable block has a way in")
            }
            _ => return required,
        };
        if !matches!(instruction.kind, Kind::Phi(_)) {
            required.extend(self.dag.does_not_trap(term));
        }
        let term = instruction.promises.constraints.restrict(&mut self.dag, term);
        if instruction.promises.noundef {
            required.push(self.dag.is_not_poison(term));
        }
        self.terms.insert(value, term);
        required
    }

    pub fn finish(self, root: Id) -> Program {
        Program { dag: self.dag, inputs: self.inputs, roots: vec![root], requires: self.requires }
    }
}

impl Function {
    /// Why the function cannot be read as one term.
    fn obstacle(&self) -> Option<String> {
        let unmodelled = self.reachable().find_map(|value| match &self.instructions[value].kind {
            Kind::Opaque(reason) => Some(reason.clone()),
            _ => None,
        });
        let mut used = self.reachable().flat_map(|value| self.instructions[value].uses());
        let strange = used.any(|value| {
            matches!(self.instructions[value].kind, Kind::Parameter) && self.instructions[value].width.is_none()
        });
        let edges: usize = self.flow.predecessors.iter().map(Vec::len).sum();
        let reason = if self.flow.order.iter().any(|&block| self.flow.heads_loop(block)) {
            "a loop".into()
        } else if edges >= MAX_BLOCKS {
            format!("{MAX_BLOCKS} or more branch targets")
        } else {
            let attribute = self.unknown_attribute.as_ref().map(|name| format!("the attribute `{name}`"));
            unmodelled.or(attribute).or(strange.then(|| "a parameter that is not an integer".into()))?
        };
        Some(format!("it has {reason}"))
    }

    /// The function as one program, or why it is not loop-free integer logic.
    pub fn whole(&self) -> Result<Whole, String> {
        self.obstacle().map_or(Ok(()), Err)?;
        let mut lifter = Lifter::new(self);
        for (value, parameter) in self.parameters() {
            parameter.width.into_iter().for_each(|width| lifter.input(value, parameter.as_input(width)));
        }
        let (always, never) = (lifter.dag.truth(true), lifter.dag.truth(false));
        let mut reached = vec![always; self.blocks.len()];
        for &block in &self.flow.order {
            if block != 0 {
                let approach = self.flow.approach(block, MAX_BLOCKS).expect("there is no loop");
                let arrives = lifter.follow(&approach, |_, _, to| Some(if to == Some(block) { always } else { never }));
                reached[block] = lifter.select(reached[approach[0]], arrives.unwrap_or(never), never);
            }
            for value in self.blocks[block].instructions.clone() {
                let instruction = &self.instructions[value];
                let required = match (&instruction.kind, instruction.operands.first()) {
                    (Kind::Assume, Some(&condition)) => vec![lifter.operand(condition)],
                    (Kind::Branch | Kind::Switch(_), Some(&condition)) => {
                        let condition = lifter.operand(condition);
                        vec![lifter.dag.is_not_poison(condition)]
                    }
                    (Kind::Unreachable, _) => vec![never],
                    _ => lifter.lift(value),
                };
                for condition in required {
                    let guarded = lifter.select(reached[block], condition, always);
                    lifter.requires.push(guarded);
                }
            }
        }
        let returned = lifter.follow(&self.flow.order, |lifter, block, _| {
            let terminator = self.terminator(block);
            matches!(terminator.kind, Kind::Return).then(|| lifter.operand(terminator.operands[0]))
        });
        let returned = returned.ok_or("it never returns")?;
        let root = self.returns.constraints.restrict(&mut lifter.dag, returned);
        if self.returns.noundef {
            let defined = lifter.dag.is_not_poison(root);
            lifter.requires.push(defined);
        }
        let terms = std::mem::take(&mut lifter.terms);
        Ok(Whole { program: lifter.finish(root), returned, terms })
    }
}
