//! Facts about every value of a function, through phis and round loops, and their proof.
//!
//! They are found optimistically: a loop's phi starts with what its first value has, and loses facts until nothing
//! changes. They are proved by induction over a run of the function: each value has its facts, or is poison, provided
//! that its operands have theirs. For a loop's phi that is the base case and the step, and it goes to Z3.

use crate::analysis::{Bits, Facts, Known, Word};
use crate::ir::{Dag, Id, Node, Op, Width};
use crate::llvm::{Function, Instruction, Kind, Operand, Value};
use crate::prove::{Answer, Budget, Claim, Engine, Prover};
use rustc_hash::{FxHashMap, FxHashSet};

/// After this many changes a loop's phi keeps only its low known bits, and after twice as many nothing.
const PATIENCE: u8 = 4;
const MAX_PASSES: usize = 40;

pub(super) struct FunctionFacts<'f> {
    function: &'f Function,
    /// `None` for a value that is not an integer, or that has only ever been poison.
    facts: Vec<Option<Facts>>,
    pub may_be_undef: Vec<bool>,
    /// Whether each value's own step was proved.
    steps: FxHashMap<Value, bool>,
}

/// The operator and operands that give an instruction's value.
pub(super) fn operation<'f>(function: &'f Function, instruction: &'f Instruction) -> Option<(Op, &'f [Operand])> {
    match instruction.kind {
        Kind::Op(op, _) if op != Op::Freeze => Some((op, &instruction.operands)),
        Kind::Field(field) => {
            let pair = &function.instructions[instruction.operands[0].value()?];
            let Kind::Pair(bit) = pair.kind else { return None };
            Some((bit.overflow_base().filter(|_| field == 0).unwrap_or(bit), &pair.operands))
        }
        _ => None,
    }
}

impl<'f> FunctionFacts<'f> {
    pub fn of(function: &'f Function) -> Self {
        let count = function.instructions.len();
        let mut all = FunctionFacts {
            function,
            facts: vec![None; count],
            may_be_undef: vec![false; count],
            steps: FxHashMap::default(),
        };
        let values: Vec<Value> = function.parameters().map(|(value, _)| value).chain(function.reachable()).collect();
        let has_loop = function.flow.order.iter().any(|&block| function.flow.heads_loop(block));
        let mut changes = vec![0; count];
        for pass in 0.. {
            let mut changed = false;
            for &value in &values {
                let instruction = &function.instructions[value];
                let is_source = !instruction.is_logic() || instruction.uses().any(|used| all.may_be_undef[used]);
                let may_be_undef =
                    is_source && !instruction.promises.noundef && !matches!(instruction.kind, Kind::Op(Op::Freeze, _));
                let mut facts = instruction.width.and_then(|width| all.transfer(instruction, width));
                if let (true, Some(new)) = (all.is_recurrence(value), facts) {
                    let joined = all.facts[value].map_or(new, |old| old.join(&new));
                    changes[value] += u8::from(Some(joined) != all.facts[value]);
                    facts = Some(widened(joined, if pass < MAX_PASSES { changes[value] } else { u8::MAX }));
                    changes[value] = changes[value].min(2 * PATIENCE);
                }
                changed |= (facts, may_be_undef) != (all.facts[value], all.may_be_undef[value]);
                (all.facts[value], all.may_be_undef[value]) = (facts, may_be_undef);
            }
            if !changed || !has_loop {
                break;
            }
        }
        all
    }

    fn is_recurrence(&self, value: Value) -> bool {
        let instruction = &self.function.instructions[value];
        matches!(instruction.kind, Kind::Phi(_)) && self.function.flow.heads_loop(instruction.block)
    }

    pub fn operand(&self, operand: Operand) -> Option<Facts> {
        match operand {
            Operand::Value(value) => self.facts[value],
            Operand::Constant(width, value) => Some(Facts::exactly(width, value)),
            Operand::Poison(width) => Some(Facts::nothing(width)),
        }
    }

    /// A phi's operands along the edges that can be taken.
    fn incoming<'i>(&self, phi: &'i Instruction) -> impl Iterator<Item = Operand> + use<'i, 'f> {
        let flow = &self.function.flow;
        phi.successors()
            .zip(&phi.operands)
            .filter(move |(from, _)| flow.is_reachable(*from))
            .map(|(_, &operand)| operand)
    }

    fn transfer(&self, instruction: &Instruction, width: Width) -> Option<Facts> {
        let own = match (&instruction.kind, operation(self.function, instruction)) {
            (Kind::Phi(_), _) => self
                .incoming(instruction)
                .filter_map(|operand| self.operand(operand))
                .reduce(|all, more| all.join(&more))?,
            (Kind::Load(table), _) => table
                .values
                .iter()
                .map(|&value| Facts::exactly(width, value))
                .reduce(|all, more| all.join(&more))
                .unwrap_or(Facts::nothing(width)),
            (_, Some((op, operands))) => {
                let operands: Vec<Facts> =
                    operands.iter().map(|&operand| self.operand(operand)).collect::<Option<_>>()?;
                Facts::of(&Node::new(op, width, &[0, 1, 2]), &<Dag>::default(), |at| operands[at])
            }
            _ => Facts::nothing(width),
        };
        Some(
            Some(own.meet(&Facts::stated(width, &instruction.promises.constraints)))
                .filter(|facts| !facts.conflict())
                .unwrap_or(Facts::nothing(width)),
        )
    }

    /// What is known of a value, not yet proved.
    pub fn get(&self, value: Value, width: Width) -> Facts {
        self.facts[value].unwrap_or(Facts::nothing(width))
    }

    /// Whether a value has its facts if its operands have theirs.
    fn prove_step(&self, value: Value, width: Width, prover: &Prover) -> bool {
        let instruction = &self.function.instructions[value];
        let (mut dag, mut widths, mut assumed) = (Dag::default(), Vec::new(), Vec::new());
        let mut input = |dag: &mut Dag, facts: Facts| {
            widths.push(facts.width());
            let id = dag.input(facts.width(), widths.len() - 1);
            assumed.extend(facts.to_constraints().conditions(dag, id));
            id
        };
        let mut term = |dag: &mut Dag, operand: Operand| match operand {
            Operand::Constant(width, value) => dag.constant(width, value),
            Operand::Value(value) => {
                input(dag, self.get(value, self.function.instructions[value].width.unwrap_or(width)))
            }
            Operand::Poison(width) => input(dag, Facts::nothing(width)),
        };
        let results: Vec<Id> = match (&instruction.kind, operation(self.function, instruction)) {
            (Kind::Phi(_), _) => self.incoming(instruction).map(|operand| term(&mut dag, operand)).collect(),
            (Kind::Load(table), _) => table.values.iter().map(|&value| dag.constant(width, value)).collect(),
            (_, Some((op, operands))) => {
                let args: Vec<Id> = operands.iter().map(|&operand| term(&mut dag, operand)).collect();
                vec![dag.add(Node::new(op, width, &args))]
            }
            _ => vec![term(&mut dag, Operand::Poison(width))],
        };
        let mut holds = dag.truth(true);
        for result in results {
            let all = |dag: &mut Dag, conditions: Vec<Id>| {
                conditions.into_iter().fold(dag.truth(true), |all, more| dag.fold_op(Op::And, &[all, more]))
            };
            let [promised, kept] = [instruction.promises.constraints.clone(), self.get(value, width).to_constraints()]
                .map(|stated| stated.conditions(&mut dag, result));
            let (promised, kept) = (all(&mut dag, promised), all(&mut dag, kept));
            let step = dag.fold_op(Op::Ule, &[promised, kept]);
            holds = dag.fold_op(Op::And, &[holds, step]);
        }
        let mut prover = prover.clone();
        if self.is_recurrence(value) {
            prover.engine = Engine::Z3Only;
        }
        matches!(
            prover.decide(&Claim::that(&mut dag, &widths, &assumed, holds, true), Budget::QUICK),
            Answer::Proved(_)
        )
    }

    /// Proves the facts of `values`, and every fact that they rest on. `proved` holds those already done.
    pub fn prove(&mut self, values: &[Value], proved: &mut FxHashSet<Value>, prover: &Prover) -> bool {
        let (mut pending, mut seen) = (values.to_vec(), FxHashSet::default());
        while let Some(value) = pending.pop() {
            let instruction = &self.function.instructions[value];
            let Some(width) = instruction.width.filter(|&width| self.get(value, width) != Facts::nothing(width)) else {
                continue;
            };
            if proved.contains(&value) || !seen.insert(value) {
                continue;
            }
            let holds = self.steps.get(&value).copied().unwrap_or_else(|| self.prove_step(value, width, prover));
            self.steps.insert(value, holds);
            if !holds {
                return false;
            }
            let operands =
                operation(self.function, instruction).map_or(&instruction.operands[..], |(_, operands)| operands);
            pending.extend(operands.iter().filter_map(|operand| operand.value()));
        }
        proved.extend(seen);
        true
    }
}

/// Keeps only facts that can change a bounded number of times: known bits and the count of sign bits.
fn widened(facts: Facts, changes: u8) -> Facts {
    let (width, known) = (facts.width(), facts.known);
    let kept = match changes / PATIENCE {
        0 => Bits::all(width),
        1 => (known.zeros | known.ones).low_ones(),
        _ => Bits::new(width, 0),
    };
    let mut wide =
        Facts { known: Known { zeros: known.zeros & kept, ones: known.ones & kept }, ..Facts::nothing(width) };
    if changes < PATIENCE {
        (wide.signed.min, wide.signed.max) = (!facts.signed.magnitude_bits(), facts.signed.magnitude_bits());
    }
    wide.meet(&Facts::nothing(width))
}
