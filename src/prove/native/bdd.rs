//! Deciding a claim by its decision diagram.
//!
//! A reduced, ordered binary decision diagram is a normal form: under one order of the input bits, a function has
//! exactly one. So the two sides agree under the assumptions exactly when the diagram of "assumed and different" is the
//! constant false, and any path to true is a counterexample. Sums, comparisons, counts and shifts have small diagrams
//! under a suitable order; products do not, so every attempt has a budget of steps.

use super::circuit::{Circuit, FALSE, Gate, TRUE, Wire, canonical};
use crate::prove::Claim;

/// A diagram node's number times two, plus one if it is negated. Stored `low` edges are never negated.
type Edge = Wire;

#[derive(Clone, Copy, PartialEq)]
struct Decision {
    level: u32,
    high: Edge,
    low: Edge,
}

/// The budget is spent.
struct Spent;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::prove) enum Order {
    /// Shift amounts first, then all inputs side by side from the top bit down.
    Interleaved,
    /// As a walk from the outputs meets the bits, which keeps together those that a fixed shift has moved together.
    AsMet,
}

struct Diagrams {
    nodes: Vec<Decision>,
    /// An open-addressed set of node numbers, where 0 is empty.
    unique: Vec<u32>,
    /// Recent results, each slot holding three operands and their result.
    memo: Vec<[Edge; 4]>,
    steps: u64,
}

#[inline(always)]
fn hash([a, b, c]: [u32; 3]) -> usize {
    let mixed = (u64::from(a) << 32 | u64::from(b)).wrapping_mul(0x9e37_79b9_7f4a_7c15) ^ u64::from(c);
    (mixed.wrapping_mul(0xd6e8_feb8_6659_fd93) >> 36) as usize
}

impl Diagrams {
    fn new(steps: u64) -> Self {
        let terminal = Decision { level: u32::MAX, high: FALSE, low: FALSE };
        Diagrams { nodes: vec![terminal], unique: vec![0; 1024], memo: vec![[0; 4]; 512], steps }
    }

    /// The slot that holds this node, or the empty one where it belongs.
    #[inline]
    fn slot(&self, node: Decision) -> usize {
        let mut at = hash([node.high, node.low, node.level]);
        loop {
            at &= self.unique.len() - 1;
            if self.unique[at] == 0 || self.nodes[self.unique[at] as usize] == node {
                return at;
            }
            at += 1;
        }
    }

    fn decide(&mut self, level: u32, high: Edge, low: Edge) -> Edge {
        if high == low {
            return low;
        }
        let negate = low & 1;
        let node = Decision { level, high: high ^ negate, low: low ^ negate };
        if self.nodes.len() * 2 > self.unique.len() {
            self.unique = vec![0; self.unique.len() * 4];
            self.memo = vec![[0; 4]; self.unique.len() / 4];
            for number in 1..self.nodes.len() {
                let slot = self.slot(self.nodes[number]);
                self.unique[slot] = number as u32;
            }
        }
        let slot = self.slot(node);
        if self.unique[slot] == 0 {
            self.unique[slot] = self.nodes.len() as u32;
            self.nodes.push(node);
        }
        self.unique[slot] << 1 | negate
    }

    #[inline(always)]
    fn branches(&self, edge: Edge, level: u32) -> (Edge, Edge) {
        let node = self.nodes[edge as usize >> 1];
        if node.level == level { (node.high ^ (edge & 1), node.low ^ (edge & 1)) } else { (edge, edge) }
    }

    fn ite(&mut self, c: Edge, t: Edge, e: Edge) -> Result<Edge, Spent> {
        let (key @ [c, t, e], negate) = match canonical(c, t, e) {
            Ok(canonical) => canonical,
            Err(plain) => return Ok(plain),
        };
        let remembered = self.memo[hash(key) & (self.memo.len() - 1)];
        if remembered[..3] == key {
            return Ok(remembered[3] ^ negate);
        }
        self.steps = self.steps.checked_sub(1).ok_or(Spent)?;
        let level = |edge: Edge| self.nodes[edge as usize >> 1].level;
        let level = level(c).min(level(t)).min(level(e));
        let (cs, ts, es) = (self.branches(c, level), self.branches(t, level), self.branches(e, level));
        let (high, low) = (self.ite(cs.0, ts.0, es.0)?, self.ite(cs.1, ts.1, es.1)?);
        let result = self.decide(level, high, low);
        let slot = hash(key) & (self.memo.len() - 1);
        self.memo[slot] = [c, t, e, result];
        Ok(result ^ negate)
    }
}

/// Builds the diagrams of a circuit's wires on demand.
struct Builder<'a> {
    circuit: &'a Circuit,
    diagrams: Diagrams,
    built: Vec<Option<Edge>>,
    /// The input and bit at each level.
    bits: Vec<(usize, u32)>,
}

impl<'a> Builder<'a> {
    fn new(circuit: &'a Circuit, order: Order, amounts: &[usize], steps: u64) -> Self {
        let bit = |gate: usize| {
            if let Gate::Bit { input, bit } = circuit.gates[gate] { Some((gate, input, bit)) } else { None }
        };
        let mut met: Vec<(usize, usize, u32)> = Vec::new();
        if order == Order::Interleaved {
            met.extend((0..circuit.gates.len()).filter_map(bit));
            let is_flag = |gate: usize| !matches!(circuit.gates.get(gate + 1), Some(Gate::Bit { bit: 1, .. }));
            met.sort_by_key(|&(gate, input, bit)| (bit > 0 || !is_flag(gate), !amounts.contains(&input), !bit, input));
        } else {
            // Shallow operands go first, so that a carry or a comparison is met from its top bit down.
            let mut depth = vec![0u32; circuit.gates.len()];
            for (at, gate) in circuit.gates.iter().enumerate() {
                if let Gate::Ite(wires) = gate {
                    depth[at] = 1 + wires.iter().map(|&wire| depth[wire as usize >> 1]).max().unwrap_or(0);
                }
            }
            let mut pending: Vec<Wire> = circuit.assumed.iter().chain(&circuit.differences).copied().collect();
            let mut seen = vec![false; circuit.gates.len()];
            while let Some(gate) = pending.pop().map(|wire| wire as usize >> 1) {
                if !std::mem::replace(&mut seen[gate], true) {
                    met.extend(bit(gate));
                    if let Gate::Ite(mut wires) = circuit.gates[gate] {
                        wires.sort_by_key(|&wire| !depth[wire as usize >> 1]);
                        pending.extend(wires);
                    }
                }
            }
            met.sort_by_key(|(_, input, _)| !amounts.contains(input));
        }
        let (mut diagrams, mut built) = (Diagrams::new(steps), vec![None; circuit.gates.len()]);
        built[0] = Some(FALSE);
        for (level, &(gate, ..)) in met.iter().enumerate() {
            built[gate] = Some(diagrams.decide(level as u32, TRUE, FALSE));
        }
        Builder { circuit, diagrams, built, bits: met.into_iter().map(|(_, input, bit)| (input, bit)).collect() }
    }

    fn diagram(&mut self, wire: Wire) -> Result<Edge, Spent> {
        let mut pending = vec![wire];
        while let Some(gate) = pending.last().map(|&wire| wire as usize >> 1) {
            if let (None, Gate::Ite([c, t, e])) = (self.built[gate], self.circuit.gates[gate]) {
                let ready = |wire: Wire| self.built[wire as usize >> 1].map(|edge| edge ^ (wire & 1)).ok_or(wire);
                let operands = ready(c).and_then(|c| {
                    Ok([c, if c == FALSE { FALSE } else { ready(t)? }, if c == TRUE { FALSE } else { ready(e)? }])
                });
                match operands {
                    Ok([c, t, e]) => self.built[gate] = Some(self.diagrams.ite(c, t, e)?),
                    Err(missing) => pending.push(missing),
                }
            } else {
                pending.pop();
            }
        }
        Ok(self.built[wire as usize >> 1].expect("every bit under an output has a level") ^ (wire & 1))
    }

    /// The conjunction of those assumptions that are cheap enough. Leaving one out can only lose a proof.
    fn assumptions(&mut self) -> Edge {
        let mut all = TRUE;
        for &assumed in &self.circuit.assumed {
            let reserve = self.diagrams.steps / 2;
            self.diagrams.steps -= reserve;
            all = self.diagram(assumed).and_then(|more| self.diagrams.ite(all, more, FALSE)).unwrap_or(all);
            self.diagrams.steps += reserve;
        }
        all
    }

    /// An input on which `edge` is true, with each free bit as `prefer` says.
    fn witness(&self, mut edge: Edge, inputs: usize, mut prefer: impl FnMut(usize, u32) -> bool) -> Vec<u128> {
        let mut values = vec![0; inputs];
        for (level, &(input, bit)) in self.bits.iter().enumerate() {
            let (high, low) = self.diagrams.branches(edge, level as u32);
            let set = low == FALSE || (high != FALSE && prefer(input, bit));
            values[input] |= u128::from(set) << bit;
            edge = if set { high } else { low };
        }
        values
    }
}

/// The counterexamples found, none if the claim is proved, or `None` if that takes more than `steps`.
///
/// The counterexamples include the least and the greatest, signed and unsigned, since those pin down thresholds.
pub(in crate::prove) fn decide(
    claim: &Claim,
    circuit: &Circuit,
    order: Order,
    amounts: &[usize],
    steps: &mut u64,
) -> Option<Vec<Vec<u128>>> {
    if circuit.assumed.contains(&FALSE) || circuit.differences.iter().all(|&wire| wire == FALSE) {
        return Some(Vec::new());
    }
    let mut builder = Builder::new(circuit, order, amounts, *steps);
    let mut assumed = None;
    let mut first_wrong = || {
        for &difference in &circuit.differences {
            let differs = builder.diagram(difference)?;
            if differs != FALSE {
                let assumed = *assumed.get_or_insert_with(|| builder.assumptions());
                let wrong = builder.diagrams.ite(assumed, differs, FALSE)?;
                if wrong != FALSE {
                    return Ok(wrong);
                }
            }
        }
        Ok::<_, Spent>(FALSE)
    };
    let wrong = first_wrong();
    *steps = builder.diagrams.steps;
    let wrong = wrong.ok()?;
    if wrong == FALSE {
        return Some(Vec::new());
    }
    let mut rng = fastrand::Rng::with_seed(u64::from(wrong));
    let is_sign = |input: usize, bit: u32| bit + 1 == claim.widths[input].bits();
    let mut found: Vec<Vec<u128>> = Vec::new();
    for kind in 0..7 {
        let witness = builder.witness(wrong, claim.widths.len(), |input, bit| match kind {
            0 | 1 => kind == 1,
            2 | 3 => (kind == 3) != is_sign(input, bit),
            _ => rng.bool(),
        });
        if !found.contains(&witness) && claim.is_refuted_by(&witness) {
            found.push(witness);
        }
    }
    (!found.is_empty()).then_some(found)
}
