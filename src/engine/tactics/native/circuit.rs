//! A claim as a circuit of if-then-else gates, with constants propagated and equal gates shared.

use super::ite::{Canonical, Edge, Ite};
use crate::engine::tactics::goal::Goal;
use crate::ir::{Id, IdMap};
use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct GateId(u32);
entity_impl!(GateId, "gate");

pub(super) type Wire = Edge<GateId>;

/// One bit of one of a claim's inputs.
#[derive(Clone, Copy)]
pub(super) struct InputBit {
    pub input: usize,
    pub position: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Gate {
    False,
    Input(InputBit),
    Ite(Ite<GateId>),
}

pub(in crate::engine::tactics) struct Circuit {
    /// A gate's operands come before it.
    pub(super) gates: PrimaryMap<GateId, Gate>,
    known: FxHashMap<Ite<GateId>, GateId>,
    /// For each bit of the result, whether the two sides differ there.
    pub(super) differences: Vec<Wire>,
    pub(super) assumed: Vec<Wire>,
}

impl Circuit {
    pub(super) fn empty() -> Circuit {
        let mut gates = PrimaryMap::new();
        gates.push(Gate::False);
        Circuit { gates, known: FxHashMap::default(), differences: Vec::new(), assumed: Vec::new() }
    }

    /// `None` if it takes more than about `max_gates`.
    pub fn of(claim: &Goal, max_gates: u64) -> Option<Circuit> {
        let max_gates = max_gates as usize;
        let mut circuit = Circuit::empty();
        let mut words: IdMap<Word> = IdMap::default();
        for id in claim.cone() {
            let node = &claim.dag[id];
            // A product has gates for each pair of its operands' bits, so a large one is refused before it is built.
            let variable_bits = |arg: &Id| words[arg].iter().filter(|wire| !wire.is_constant()).count();
            if claim.is_hard(id) && node.args().iter().map(variable_bits).product::<usize>() > max_gates {
                return None;
            }
            let operands = node.map(|arg| &words[&arg][..]).operands;
            let word = circuit.operation(node, operands);
            words.insert(id, word);
            if circuit.gates.len() > max_gates {
                return None;
            }
        }
        circuit.differences = circuit.bit_by_bit(Circuit::xor, &words[&claim.left], &words[&claim.right]);
        circuit.assumed = claim.assumed.iter().map(|id| words[id][0]).collect();
        Some(circuit)
    }

    pub fn size(&self) -> u64 {
        self.gates.len() as u64
    }

    /// Whether propagating constants has already shown that the claim holds.
    pub(super) fn is_settled(&self) -> bool {
        self.assumed.contains(&Wire::FALSE) || self.differences.iter().all(|&wire| wire == Wire::FALSE)
    }

    pub(super) fn input(&mut self, bit: InputBit) -> Wire {
        Wire::to(self.gates.push(Gate::Input(bit)))
    }

    pub(super) fn ite(&mut self, condition: Wire, yes: Wire, no: Wire) -> Wire {
        match Ite::new(condition, yes, no).canonical() {
            Canonical::Plain(wire) => wire,
            Canonical::Gate { ite, is_negated } => {
                let gate = *self.known.entry(ite).or_insert_with(|| self.gates.push(Gate::Ite(ite)));
                Wire::to(gate).negated_if(is_negated)
            }
        }
    }

    pub(super) fn and(&mut self, a: Wire, b: Wire) -> Wire {
        self.ite(a, b, Wire::FALSE)
    }

    pub(super) fn or(&mut self, a: Wire, b: Wire) -> Wire {
        self.ite(a, Wire::TRUE, b)
    }

    pub(super) fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        self.ite(a, !b, b)
    }
}

/// The wires of a value, lowest bit first.
pub(super) type Word = Vec<Wire>;
