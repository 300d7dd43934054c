//! A source and a target as total terms over one set of variables, and their counterexamples.

use super::undef::Read;
use super::unknowns::{Sample, Unknowns, variable};
use crate::ir::interpret::{Interpreter, Outcome, Value};
use crate::ir::poison::{Encoded, Encoding, Folding, Open, encode};
use crate::ir::{Dag, Id, IdMap, IdSet, Op, Program, Width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Value,
    Poison,
    Ub,
}

#[derive(Clone, Debug)]
pub struct Counterexample {
    pub arguments: Vec<Value>,
    /// The inputs that are undef, each with the values that the target read it as.
    pub undef: Vec<UndefInput>,
    pub unknowns: Vec<Sample>,
    /// The root at which the two differ. `None` if the target has undefined behaviour.
    pub root: Option<usize>,
    pub source: Outcome,
    pub target: Outcome,
}

#[derive(Clone, Debug)]
pub struct UndefInput {
    pub input: usize,
    pub reads: Vec<u128>,
}

impl Counterexample {
    pub fn fault(&self) -> Fault {
        match self.target {
            Outcome::Value(_) => Fault::Value,
            Outcome::Poison => Fault::Poison,
            Outcome::Ub => Fault::Ub,
        }
    }

    pub fn is_real(&self) -> bool {
        !self.source.allows(self.target)
    }
}

/// A program in which each read of an undef is explicit.
#[derive(Clone, Copy)]
pub(super) struct Side<'a> {
    pub program: &'a Program,
    pub reads: &'a IdMap<Read>,
}

impl Side<'_> {
    /// For each pinned read, another read of the same input that it may as well be.
    fn stand_ins(&self) -> IdMap<Id> {
        let reads: Vec<(Id, &Read)> =
            self.program.cone().into_iter().filter_map(|id| Some((id, self.reads.get(&id)?))).collect();
        let mut stand_ins = IdMap::default();
        for (id, pinned) in reads.iter().filter(|(_, read)| read.is_pinned && read.input.is_some()) {
            let others = reads.iter().filter(|(_, other)| other.input == pinned.input && !other.is_pinned);
            // A frozen read if there is one, so that no freeze comes to depend on a bare read.
            stand_ins.extend(others.min_by_key(|(_, other)| !other.is_frozen).map(|&(other, _)| (*id, other)));
        }
        stand_ins
    }
}

/// A term for some of the source's choices, by their ids. One with none gets a default.
pub(super) type Strategy = IdMap<Id>;

/// The variables are each input's bits, and then poison flags, the target's choices and unknown functions' values.
#[derive(Clone)]
pub(super) struct Pair<'a> {
    pub source: Side<'a>,
    pub target: Side<'a>,
    pub dag: Dag,
    pub widths: Vec<Width>,
    pub arguments: Vec<Encoded>,
    pub new: std::rc::Rc<Encoding>,
    pub unknowns: Unknowns,
    /// The target's frozen bits, by the bits of what was frozen.
    frozen: IdMap<Id>,
    folding: Folding,
}

/// One of the target's reads of an undef.
#[derive(Clone, Copy)]
pub(super) struct TargetRead {
    /// Its node in the target.
    pub id: Id,
    pub variable: Id,
}

/// What running both programs on a witness showed.
pub(super) struct Replay {
    pub case: Counterexample,
    /// Whether the source made a choice, so that it could have done something else.
    pub source_chose: bool,
}

impl<'a> Pair<'a> {
    pub fn new(source: Side<'a>, target: Side<'a>, folding: Folding, mut unknowns: Unknowns) -> Self {
        let inputs = &source.program.inputs;
        let mut dag = Dag::default();
        let mut widths: Vec<Width> = inputs.iter().map(|input| input.width).collect();
        let mut arguments = Vec::new();
        for (at, input) in inputs.iter().enumerate() {
            let poison = if input.noundef { dag.truth(false) } else { variable(&mut dag, &mut widths, Width::BOOL) };
            arguments.push(Encoded { bits: dag.input(input.width, at), poison });
        }
        let mut frozen = IdMap::default();
        let code = &target.program.dag;
        let stand_ins = target.stand_ins();
        let mut reads: IdMap<Id> = IdMap::default();
        let new = encode(target.program, &mut dag, &arguments, folding, |dag, id, open| {
            let operand = match open {
                Open::Undef => {
                    let read = stand_ins.get(&id).copied().unwrap_or(id);
                    return *reads.entry(read).or_insert_with(|| variable(dag, &mut widths, code[id].width));
                }
                Open::Unknown(operand) => {
                    return unknowns.apply(dag, &mut widths, code[id].imm, operand, code[id].width);
                }
                Open::Freeze(operand) => operand,
            };
            // Nothing else can see the bits of a poison argument, so its first freeze may take them as its choice.
            let of = &code[code[id].operands[0]];
            let has_same_constraints = |at: usize| inputs[at].constraints == target.program.inputs[at].constraints;
            let takes_own_bits =
                of.op == Op::Input && has_same_constraints(of.imm as usize) && !frozen.contains_key(&operand.bits);
            let mut bits = operand.bits;
            if !takes_own_bits && dag[operand.poison].constant() != Some(0) {
                let choice = variable(dag, &mut widths, of.width);
                bits = dag.fold_op(Op::Select, &[operand.poison, choice, operand.bits]);
            }
            frozen.entry(operand.bits).or_insert(bits);
            bits
        });
        Pair { source, target, dag, widths, arguments, new: new.into(), unknowns, frozen, folding }
    }

    /// The source with these choices. By default an undef is zero, and a freeze of poison is what the target chose for
    /// the same value.
    pub fn encode_source(&mut self, strategy: &Strategy) -> Encoding {
        let code = &self.source.program.dag;
        encode(self.source.program, &mut self.dag, &self.arguments, self.folding, |dag, id, open| {
            let chosen = strategy.get(&id).copied();
            let operand = match open {
                Open::Undef => return chosen.unwrap_or_else(|| dag.constant(code[id].width, 0)),
                Open::Unknown(operand) => {
                    return self.unknowns.apply(dag, &mut self.widths, code[id].imm, operand, code[id].width);
                }
                Open::Freeze(operand) => operand,
            };
            let Some(chosen) = chosen.or(self.frozen.get(&operand.bits).copied()) else { return operand.bits };
            // The target's freeze of the same value needs no second select round it.
            let [condition, _, otherwise] = dag[chosen].operands;
            if dag[chosen].op == Op::Select && (condition, otherwise) == (operand.poison, operand.bits) {
                return chosen;
            }
            dag.fold_op(Op::Select, &[operand.poison, chosen, operand.bits])
        })
    }

    /// Whether the target does something that `old` does not allow.
    pub fn breaks(&mut self, old: &Encoding) -> Id {
        let dag = &mut self.dag;
        let mut is_wrong = self.new.ub;
        for (old, new) in old.results.iter().zip(&self.new.results) {
            let differs = dag.fold_op(Op::Ne, &[old.bits, new.bits]);
            let is_other = dag.fold_op(Op::Or, &[differs, new.poison]);
            let has_value = dag.fold_not(old.poison);
            let is_wrong_here = dag.fold_op(Op::And, &[has_value, is_other]);
            is_wrong = dag.fold_op(Op::Or, &[is_wrong, is_wrong_here]);
        }
        let is_defined = dag.fold_not(old.ub);
        dag.fold_op(Op::And, &[is_defined, is_wrong])
    }

    /// The target's reads of an input, or with `None` of constant undefs: in order, and one for each variable.
    pub fn reads_of(&self, input: Option<usize>) -> Vec<TargetRead> {
        let mut found = Vec::new();
        for (&id, read) in self.target.reads {
            if read.input == input
                && let Some(value) = self.new.values.get(&id)
            {
                found.push(TargetRead { id, variable: value.bits });
            }
        }
        found.sort_unstable_by_key(|read| read.id);
        let mut seen = IdSet::default();
        found.retain(|read| seen.insert(read.variable));
        found
    }

    /// The value of every node on a witness. Variables that it does not have are zero.
    pub fn evaluate(&self, witness: &[u128]) -> Vec<u128> {
        let mut padded = witness.to_vec();
        padded.resize(self.widths.len(), 0);
        self.dag.evaluate(&padded)
    }

    /// Runs both programs in the interpreter. `None` if the witness gives an unknown function two values at once.
    pub fn replay(&self, witness: &[u128]) -> Option<Replay> {
        let values = self.evaluate(witness);
        let unknowns = self.unknowns.samples(&values)?;
        let unknown = |function: u128, operand: u128| {
            let found = unknowns.iter().find(|sample| (sample.function, sample.operand) == (function, operand));
            found.map_or(0, |sample| sample.value)
        };
        let mut arguments: Vec<Value> = Vec::new();
        let mut undef = Vec::new();
        for (input, argument) in self.arguments.iter().enumerate() {
            let mut reads: Vec<u128> =
                self.reads_of(Some(input)).iter().map(|read| values[read.variable.index()]).collect();
            reads.dedup();
            if values[argument.poison.index()] == 1 {
                arguments.push(None);
                continue;
            }
            arguments.push(Some(reads.first().copied().unwrap_or(values[argument.bits.index()])));
            if reads.len() > 1 {
                undef.push(UndefInput { input, reads });
            }
        }
        let mut source_chose = false;
        let source_choice = |id: Id| {
            let input = self.source.reads.get(&id).and_then(|read| read.input);
            source_chose |= input.is_none_or(|input| undef.iter().any(|undef| undef.input == input));
            input.and_then(|input| arguments[input]).unwrap_or(0)
        };
        let old = Interpreter::new(self.source.program).run_all(&arguments, source_choice, unknown);
        let target_choice = |id: Id| values[self.new.values[&id].bits.index()];
        let new = Interpreter::new(self.target.program).run_all(&arguments, target_choice, unknown);

        let at = |outcomes: &Option<Vec<Outcome>>, root: usize| match outcomes {
            Some(outcomes) => outcomes.get(root).copied().unwrap_or(Outcome::Poison),
            None => Outcome::Ub,
        };
        let first_wrong = (0..self.source.program.roots.len()).find(|&root| !at(&old, root).allows(at(&new, root)));
        let (source, target) = (at(&old, first_wrong.unwrap_or(0)), at(&new, first_wrong.unwrap_or(0)));
        let root = if new.is_some() { first_wrong } else { None };
        Some(Replay { case: Counterexample { arguments, undef, unknowns, root, source, target }, source_chose })
    }

    /// A counterexample in which the source makes no choice, as small as it goes.
    pub fn plain_counterexample(&self, witness: Vec<u128>) -> Option<Counterexample> {
        let plain =
            |witness: &[u128]| self.replay(witness).filter(|replay| !replay.source_chose && replay.case.is_real());
        let fault = plain(&witness)?.case.fault();
        let small = self.shrink(witness, |witness| plain(witness).is_some_and(|replay| replay.case.fault() == fault));
        Some(plain(&small)?.case)
    }

    /// Makes a witness's numbers as small as they go while `still_fails` holds of it.
    pub fn shrink(&self, mut witness: Vec<u128>, still_fails: impl Fn(&[u128]) -> bool) -> Vec<u128> {
        /// The most nodes to evaluate on the way.
        const MAX_WORK: usize = 3_000_000;
        let mut tries_left = MAX_WORK / self.dag.len().max(1);
        let mut try_value = |witness: &mut [u128], at: usize, smaller: u128| {
            let size = |value: u128| (self.widths[at].signed(value).unsigned_abs(), value);
            if size(smaller) >= size(witness[at]) || tries_left == 0 {
                return;
            }
            tries_left -= 1;
            let before = std::mem::replace(&mut witness[at], smaller);
            if !still_fails(witness) {
                witness[at] = before;
            }
        };
        let variables = 0..witness.len();
        // Most variables of a large claim play no part, so clear them first.
        if self.source.program.roots.len() != 1 {
            for at in variables.clone().rev() {
                try_value(&mut witness, at, 0);
            }
        }
        for at in variables.clone().rev().chain(variables) {
            let width = self.widths[at];
            for small in [0, 1, -1, 2, -2, 3] {
                try_value(&mut witness, at, width.wrap(small));
            }
            for bit in (0..width.bits()).rev() {
                let without_bit = witness[at] & !(1 << bit);
                try_value(&mut witness, at, without_bit);
            }
        }
        witness
    }
}
