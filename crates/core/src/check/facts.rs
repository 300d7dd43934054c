//! The proof of facts about a function's values, by induction over a run: each value has its facts, or is poison,
//! provided that its operands have theirs. For a loop's phi, that is both the base case and the step.

use super::hints::prove;
use crate::ir::{Constraints, Id, Input, Width};
use crate::llvm::{Function, Kind, Module, Operand, Value};
use crate::lower::{Builder, Frame, Lowerer, Role};
use crate::prove::Prover;
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) struct FactChecker<'a> {
    module: &'a Module<'a>,
    function: &'a Function,
    facts: &'a dyn Fn(Value) -> Constraints,
    /// Whether each value's own step was proved.
    steps: FxHashMap<Value, bool>,
    /// The values whose facts are proved, with all that they rest on.
    proved: FxHashSet<Value>,
}

impl<'a> FactChecker<'a> {
    pub fn new(module: &'a Module, function: &'a Function, facts: &'a dyn Fn(Value) -> Constraints) -> Self {
        FactChecker { module, function, facts, steps: FxHashMap::default(), proved: FxHashSet::default() }
    }

    /// Not yet proved.
    pub fn guess(&self, value: Value) -> Constraints {
        (self.facts)(value)
    }

    /// The operands whose facts a value's step may assume.
    fn premises(&self, value: Value) -> Vec<&'a Operand> {
        let function = self.function;
        let instruction = &function[value];
        if !instruction.is_logic || instruction.is_freeze() {
            return Vec::new();
        }
        match instruction.kind {
            Kind::Phi => {
                let ways = instruction.targets.iter().zip(&instruction.operands);
                ways.filter(|(from, _)| function.cfg.is_reachable(**from)).map(|(_, operand)| operand).collect()
            }
            Kind::Op(..) => instruction.operands.iter().collect(),
            Kind::ExtractValue(_) => instruction.uses().flat_map(|pair| &function[pair].operands).collect(),
            _ => Vec::new(),
        }
    }

    /// Any value with these facts, or poison.
    fn input(&self, value: Value, width: Width) -> Input {
        Input { noundef: false, constraints: (self.facts)(value), ..Input::plain("", width) }
    }

    /// The terms that a value may be, given the facts of its premises.
    fn cases(&self, value: Value, width: Width, build: &mut Builder) -> Option<Vec<Id>> {
        let instruction = &self.function[value];
        let premises = self.premises(value);
        if premises.is_empty() {
            return Some(vec![build.input(Input { noundef: false, ..instruction.as_input(width) }, Role::Data)]);
        }
        // Each operand is an input of its own, since two reads of one value may see different undefs.
        let mut frame = Frame::new(self.function);
        let mut lowerer = Lowerer::new(build, self.module);
        for (at, &operand) in premises.iter().enumerate() {
            let lanes = match operand.value() {
                Some(premise) => {
                    [lowerer.build.input(self.input(premise, self.function[premise].width()?), Role::Data)].into()
                }
                None => lowerer.operand(&frame, operand).ok()?,
            };
            frame.operands.insert(at, lanes);
        }
        if instruction.is_phi() {
            return Some((0..premises.len()).map(|at| frame.operands[&at][0]).collect());
        }
        if matches!(instruction.kind, Kind::ExtractValue(_)) {
            lowerer.instruction(&mut frame, instruction.uses().next()?).ok()?;
            frame.operands.clear();
        }
        lowerer.instruction(&mut frame, value).ok()?;
        Some(vec![frame.terms[&value][0]])
    }

    fn prove_step(&self, value: Value, prover: &mut Prover) -> bool {
        let instruction = &self.function[value];
        let Some(width) = instruction.width() else { return false };
        let facts = (self.facts)(value);
        if let Kind::TableLoad(load) = &instruction.kind {
            let promised = instruction.attributes.hull();
            return load.table.values.iter().all(|&entry| facts.admits(width, entry) || !promised.admits(width, entry));
        }
        let mut build = Builder::default();
        let Some(cases) = self.cases(value, width, &mut build) else { return false };
        let restricted = cases.iter().map(|&case| facts.restrict(&mut build.dag, case)).collect();
        // There is a step for each value, so each has the whole of the meter.
        let mut own = prover.clone();
        let proof = prove(&build.program(cases, Vec::new()), &build.program(restricted, Vec::new()), &mut own);
        prover.clock_struck |= own.clock_struck;
        matches!(proof, Ok(Some(_)))
    }

    /// Whether the facts of `values` are proved, with every fact that they rest on.
    pub fn hold(&mut self, values: &[Value], prover: &mut Prover) -> bool {
        let mut pending = values.to_vec();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            if self.proved.contains(&value) || !seen.insert(value) || (self.facts)(value) == Constraints::default() {
                continue;
            }
            let holds = self.steps.get(&value).copied().unwrap_or_else(|| self.prove_step(value, prover));
            self.steps.insert(value, holds);
            if !holds {
                return false;
            }
            pending.extend(self.premises(value).iter().filter_map(|operand| operand.value()));
        }
        self.proved.extend(seen);
        true
    }
}
