//! Deciding a claim by its decision diagram.
//!
//! A reduced, ordered binary decision diagram is a normal form: under one order of the input bits, a function has
//! exactly one. So the two sides agree under the assumptions exactly when the diagram of "assumed and different" is the
//! constant false, and any path to true is a counterexample. Sums, comparisons, counts and shifts have small diagrams
//! under a suitable order; products do not, so every attempt has a budget of steps.

use super::circuit::{Circuit, Gate, GateId, InputBit, Wire};
use super::diagrams::{Diagram, Diagrams, Level, OutOfSteps};
use super::ite::Ite;
use crate::engine::tactics::goal::Goal;
use crate::prove::Answer;
use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use std::cmp::Reverse;

/// How many counterexamples are drawn at random, besides the extreme ones.
const RANDOM_COUNTEREXAMPLES: usize = 3;

/// The order of the input bits. In each, the bits of shift amounts come before those of other words.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::engine::tactics) enum Order {
    /// Truth values, and then all words side by side from the top bit down.
    Interleaved,
    /// The same from the bottom bit up, which suits a loop that looks for a bit and goes on from there.
    Rising,
    /// As a walk from the outputs meets the bits, which keeps together those that a fixed shift has moved together.
    DepthFirst,
}

#[derive(Clone, Copy)]
struct Variable {
    gate: GateId,
    bit: InputBit,
}

fn interleaved(claim: &Goal, circuit: &Circuit, amounts: &[usize], rises: bool) -> Vec<Variable> {
    let mut variables = Vec::new();
    for (gate, &kind) in &circuit.gates {
        if let Gate::Input(bit) = kind {
            variables.push(Variable { gate, bit });
        }
    }
    variables.sort_by_key(|Variable { bit, .. }| {
        let is_word = claim.widths[bit.input].bits() > 1;
        (is_word, !amounts.contains(&bit.input), if rises { bit.position } else { !bit.position }, bit.input)
    });
    variables
}

fn depth_first(circuit: &Circuit, amounts: &[usize]) -> Vec<Variable> {
    let mut depths = SecondaryMap::<GateId, u32>::with_capacity(circuit.gates.len());
    for (gate, kind) in &circuit.gates {
        if let Gate::Ite(ite) = kind {
            let [a, b, c] = ite.operands().map(|wire| depths[wire.node()]);
            depths[gate] = 1 + a.max(b).max(c);
        }
    }
    let mut variables = Vec::new();
    let mut seen = EntitySet::with_capacity(circuit.gates.len());
    let mut pending: Vec<GateId> = circuit.assumed.iter().chain(&circuit.differences).map(|wire| wire.node()).collect();
    while let Some(gate) = pending.pop() {
        if !seen.insert(gate) {
            continue;
        }
        match circuit.gates[gate] {
            Gate::False => {}
            Gate::Input(bit) => variables.push(Variable { gate, bit }),
            Gate::Ite(ite) => {
                // Shallow operands are visited first, so that a carry or a comparison is met from its top bit down.
                let mut operands = ite.operands().map(Wire::node);
                operands.sort_by_key(|&operand| Reverse(depths[operand]));
                pending.extend(operands);
            }
        }
    }
    variables.sort_by_key(|variable| !amounts.contains(&variable.bit.input));
    variables
}

/// Builds the diagrams of a circuit's wires on demand.
struct Builder<'a> {
    circuit: &'a Circuit,
    diagrams: Diagrams,
    built: SecondaryMap<GateId, Option<Diagram>>,
    bits: PrimaryMap<Level, InputBit>,
}

impl<'a> Builder<'a> {
    fn new(circuit: &'a Circuit, variables: Vec<Variable>, steps: u64) -> Self {
        let mut diagrams = Diagrams::new(steps);
        let mut built = SecondaryMap::new();
        built.resize(circuit.gates.len());
        built[Wire::FALSE.node()] = Some(Diagram::FALSE);
        let mut bits = PrimaryMap::new();
        for Variable { gate, bit } in variables {
            built[gate] = Some(diagrams.variable(bits.push(bit)));
        }
        Builder { circuit, diagrams, built, bits }
    }

    /// A wire's diagram, or the gate that must be built first.
    fn lookup(&self, wire: Wire) -> Result<Diagram, GateId> {
        match self.built[wire.node()] {
            Some(diagram) => Ok(diagram.negated_if(wire.is_negated())),
            None => Err(wire.node()),
        }
    }

    /// As [`Builder::lookup`], for a gate's operands. An arm that is never taken is not needed.
    fn lookup_operands(&self, ite: Ite<GateId>) -> Result<[Diagram; 3], GateId> {
        let condition = self.lookup(ite.condition)?;
        let yes = if condition == Diagram::FALSE { Diagram::FALSE } else { self.lookup(ite.yes)? };
        let no = if condition == Diagram::TRUE { Diagram::FALSE } else { self.lookup(ite.no)? };
        Ok([condition, yes, no])
    }

    fn diagram(&mut self, wire: Wire) -> Result<Diagram, OutOfSteps> {
        let mut pending = vec![wire.node()];
        while let Some(&gate) = pending.last() {
            let (None, Gate::Ite(ite)) = (self.built[gate], self.circuit.gates[gate]) else {
                pending.pop();
                continue;
            };
            match self.lookup_operands(ite) {
                Ok([condition, yes, no]) => self.built[gate] = Some(self.diagrams.ite(condition, yes, no)?),
                Err(missing) => pending.push(missing),
            }
        }
        Ok(self.lookup(wire).expect("every input bit under an output has a level"))
    }

    /// The conjunction of those assumptions that are cheap enough. Leaving one out can only lose a proof.
    fn assumptions(&mut self) -> Diagram {
        let mut all = Diagram::TRUE;
        for &assumed in &self.circuit.assumed {
            let reserve = self.diagrams.steps_left / 2;
            self.diagrams.steps_left -= reserve;
            if let Ok(more) = self.diagram(assumed)
                && let Ok(both) = self.diagrams.and(all, more)
            {
                all = both;
            }
            self.diagrams.steps_left += reserve;
        }
        all
    }

    /// The inputs on which the lowest bit that can be wrong is wrong. It is false if there is no such bit.
    fn failures(&mut self) -> Result<Diagram, OutOfSteps> {
        // Many claims hold without their assumptions, so these are built only when needed.
        let mut assumptions = None;
        for &difference in &self.circuit.differences {
            let differs = self.diagram(difference)?;
            if differs == Diagram::FALSE {
                continue;
            }
            let assumed = *assumptions.get_or_insert_with(|| self.assumptions());
            let failures = self.diagrams.and(assumed, differs)?;
            if failures != Diagram::FALSE {
                return Ok(failures);
            }
        }
        Ok(Diagram::FALSE)
    }

    /// An input on which `diagram` is true, with each bit that is free as `prefer` says.
    fn witness(&self, claim: &Goal, mut diagram: Diagram, mut prefer: impl FnMut(InputBit) -> bool) -> Vec<u128> {
        let mut inputs = vec![0; claim.widths.len()];
        for (level, &bit) in &self.bits {
            let branches = self.diagrams.branches(diagram, level);
            let is_set = branches.low == Diagram::FALSE || (branches.high != Diagram::FALSE && prefer(bit));
            if is_set {
                inputs[bit.input] |= 1 << bit.position;
            }
            diagram = if is_set { branches.high } else { branches.low };
        }
        inputs
    }

    /// The least and the greatest witnesses, unsigned and signed, since those pin down thresholds; and a few others.
    fn witnesses(&self, claim: &Goal, diagram: Diagram) -> Vec<Vec<u128>> {
        let is_sign = |bit: InputBit| bit.position + 1 == claim.widths[bit.input].bits();
        let mut witnesses = vec![
            self.witness(claim, diagram, |_| false),
            self.witness(claim, diagram, |_| true),
            self.witness(claim, diagram, is_sign),
            self.witness(claim, diagram, |bit| !is_sign(bit)),
        ];
        let mut rng = fastrand::Rng::with_seed(diagram.key().into());
        for _ in 0..RANDOM_COUNTEREXAMPLES {
            witnesses.push(self.witness(claim, diagram, |_| rng.bool()));
        }
        witnesses
    }
}

/// Decides the claim that `circuit` was made from, and takes what that cost from `steps`. `amounts` are the inputs that
/// shift amounts depend on.
pub(in crate::engine::tactics) fn decide(
    claim: &Goal,
    circuit: &Circuit,
    order: Order,
    amounts: &[usize],
    steps: &mut u64,
) -> Answer<()> {
    if circuit.is_settled() {
        return Answer::Proved(());
    }
    let variables = match order {
        Order::Interleaved | Order::Rising => interleaved(claim, circuit, amounts, order == Order::Rising),
        Order::DepthFirst => depth_first(circuit, amounts),
    };
    let mut builder = Builder::new(circuit, variables, *steps);
    let failures = builder.failures();
    *steps = builder.diagrams.steps_left;
    match failures {
        Ok(Diagram::FALSE) => Answer::Proved(()),
        Ok(failures) => Answer::on_inputs(claim, builder.witnesses(claim, failures)),
        Err(OutOfSteps) => Answer::Unknown,
    }
}
