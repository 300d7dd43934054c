//! What a pairing leaves to prove, and in which order.
//!
//! Two operands that differ are followed down for as long as their instructions are alike, so that a proof is of the
//! smallest terms that are equal.

use super::Setbacks;
use super::context::{Answer, Context, Query};
use super::numbers::{Number, original};
use super::pairing::{Both, Edge};
use crate::check::Wanted;
use crate::check::chain::{Step, is_pure};
use crate::llvm::{Block, Function, Value};
use crate::prove::{Methods, Prover};
use rustc_hash::{FxHashMap, FxHashSet};

/// An instruction's operand, by its position.
type Use = (Value, usize);

pub(super) struct Goals<'g, 'p> {
    context: Context<'g, 'p>,
    prover: &'g mut Prover,
    /// The verdict on two numbers, under the conditions at an instruction of the source.
    known: FxHashMap<(Value, Both<Number>), bool>,
    proved_cuts: FxHashSet<usize>,
    /// Whether a proof has run out of work. A larger cut would only be harder.
    has_given_up: bool,
    pub methods: Methods,
}

/// The target's values that some step needs, other than round a loop of phis that nothing reads.
fn live_values(function: &Function) -> FxHashSet<Value> {
    let is_silent = |value: Value| is_pure(&function[value]) || function[value].is_phi() || function[value].is_debug();
    let mut pending: Vec<Value> = function.reachable().filter(|&value| !is_silent(value)).collect();
    let mut live = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if live.insert(value) {
            pending.extend(function[value].uses());
        }
    }
    live
}

impl<'g, 'p> Goals<'g, 'p> {
    pub fn new(context: Context<'g, 'p>, prover: &'g mut Prover) -> Self {
        Goals {
            context,
            prover,
            known: FxHashMap::default(),
            proved_cuts: FxHashSet::default(),
            has_given_up: false,
            methods: Methods::default(),
        }
    }

    fn functions(&self) -> Both<&'g Function> {
        Both { old: self.context.texts.old.function(), new: self.context.texts.new.function() }
    }

    fn ask(&mut self, query: Query) -> bool {
        match self.context.ask(&query, &self.proved_cuts, self.prover) {
            Answer::Proved { methods, cut } => {
                self.methods = self.methods.and(methods);
                self.proved_cuts.extend(cut);
                true
            }
            Answer::Failed => false,
            Answer::OutOfWork => {
                self.has_given_up = true;
                false
            }
        }
    }

    /// Whether the target's operand refines the source's wherever both have been computed.
    fn refines(&mut self, uses: Both<Use>) -> bool {
        let numbers = self.context.numbers.of_operands(self.context.texts, uses);
        if numbers.old == numbers.new {
            return true;
        }
        let Both { old: source, new: target } = self.functions();
        let value =
            |function: &Function, (user, at): Use| Some(original(function, function[user].operands[at].value()?));
        let values = value(source, uses.old).zip(value(target, uses.new));
        let at = value(source, uses.old).filter(|&old| !source[old].is_parameter()).unwrap_or(uses.old.0);
        if let Some(&known) = self.known.get(&(at, numbers)) {
            return known;
        }
        let frames = Both { old: &self.context.texts.old.frames, new: &self.context.texts.new.frames };
        let by_operands = values.is_some_and(|(old, new)| {
            is_pure(&source[old])
                && is_pure(&target[new])
                && frames.old[old] == frames.new[new]
                && (0..source[old].operands.len()).all(|at| self.refines(Both { old: (old, at), new: (new, at) }))
        });
        let wanted =
            Both { old: Wanted::Operand(uses.old.0, uses.old.1), new: Wanted::Operand(uses.new.0, uses.new.1) };
        let holds = by_operands || (!self.has_given_up && self.ask(Query { wanted: Some(wanted), cut: None, at }));
        self.known.insert((at, numbers), holds);
        holds
    }

    /// As [`Goals::refines`], but only for this use, at which more conditions may hold.
    fn refines_at(&mut self, uses: Both<Use>, at: Value) -> bool {
        let source = self.functions().old;
        let defined_in = source[uses.old.0].operands[uses.old.1].value().map(|value| source[value].block);
        let wanted =
            Both { old: Wanted::Operand(uses.old.0, uses.old.1), new: Wanted::Operand(uses.new.0, uses.new.1) };
        self.refines(uses)
            || (defined_in != Some(source[at].block)
                && !self.has_given_up
                && self.ask(Query { wanted: Some(wanted), cut: None, at }))
    }

    /// Whether two phis are given values that refine along an edge.
    fn holds_along(&mut self, phis: Both<Value>, edge: &Edge) -> bool {
        let Both { old: source, new: target } = self.functions();
        // A phi has one operand for all the edges from one block.
        let only_way = |function: &Function, phi: Value, from: &[Block]| {
            let at = function[phi].targets.iter().position(|&listed| listed == from[0]);
            at.filter(|_| from.iter().all(|&block| block == from[0])).map(|at| (phi, at))
        };
        let (old, new) = (only_way(source, phis.old, &edge.from.old), only_way(target, phis.new, &edge.from.new));
        if let (Some(old), Some(new)) = (old, new) {
            return self.refines_at(Both { old, new }, source.blocks[edge.from.old[0]].terminator);
        }
        let Some(cut) = edge.cut else { return false };
        // After a condition, both must be poison for its other exit.
        let wanted = |phi, way: Option<Use>| match way {
            Some((phi, at)) if !self.is_condition(cut) => Wanted::Operand(phi, at),
            _ => Wanted::Incoming(phi),
        };
        let wanted = Both { old: wanted(phis.old, old), new: wanted(phis.new, new) };
        self.ask(Query { wanted: Some(wanted), cut: Some(cut), at: self.context.pairing.cuts[cut].at })
    }

    fn is_condition(&self, cut: usize) -> bool {
        matches!(self.context.pairing.cuts[cut].steps.old.last(), Some(Step::Region(last)) if last.exits.len() == 2)
    }

    /// An operand that comes from a phi with no partner needs that phi's region cut. Any other needs its own `step`.
    fn blame(&self, user: Value, step: Option<Value>, setbacks: &mut Setbacks) {
        let (pairing, source) = (self.context.pairing, self.functions().old);
        let mut pending: Vec<Value> = source[user].uses().collect();
        let mut seen = FxHashSet::default();
        let known = setbacks.steps.len();
        while let Some(value) = pending.pop().map(|value| original(source, value)) {
            if seen.insert(value) && is_pure(&source[value]) {
                pending.extend(source[value].uses());
            } else if source[value].is_phi() && pairing.variables.iter().all(|pair| pair.old != value) {
                let edges = pairing.edges.iter().filter(|edge| edge.to.old == source[value].block);
                setbacks.steps.extend(edges.filter_map(|edge| edge.within).min_by_key(|&first| source.position(first)));
            }
        }
        if setbacks.steps.len() == known {
            setbacks.steps.extend(step);
        }
    }

    fn prove_phis(&mut self, setbacks: &mut Setbacks) -> bool {
        let (pairing, Both { old: source, new: target }) = (self.context.pairing, self.functions());
        let live = live_values(target);
        let mut by_block: FxHashMap<Block, Vec<Both<Value>>> = FxHashMap::default();
        for &phis in pairing.variables.iter().filter(|pair| source[pair.old].is_phi() && live.contains(&pair.new)) {
            by_block.entry(source[phis.old].block).or_default().push(phis);
        }
        let mut all_hold = true;
        for edge in &pairing.edges {
            for &phis in by_block.get(&edge.to.old).into_iter().flatten() {
                if !setbacks.phis.contains(&(phis.old, phis.new)) && !self.holds_along(phis, edge) {
                    setbacks.phis.insert((phis.old, phis.new));
                    all_hold = false;
                }
            }
        }
        all_hold
    }

    fn prove_instructions(&mut self, setbacks: &mut Setbacks) -> bool {
        let source = self.functions().old;
        let mut pairs: Vec<_> = self.context.pairing.instructions.iter().collect();
        pairs.sort_by_key(|pair| source.position(pair.values.old));
        let mut all_hold = true;
        for pair in pairs {
            let Both { old, new } = pair.values;
            if !(0..source[old].operands.len()).all(|at| self.refines_at(Both { old: (old, at), new: (new, at) }, old))
            {
                self.blame(old, pair.step, setbacks);
                all_hold = false;
            }
        }
        all_hold
    }

    fn prove_cuts(&mut self, setbacks: &mut Setbacks) -> bool {
        let mut all_hold = true;
        for (number, cut) in self.context.pairing.cuts.iter().enumerate() {
            let is_condition = self.is_condition(number);
            let wanted = is_condition.then_some(Both { old: Wanted::SecondExit, new: Wanted::SecondExit });
            let is_proved = self.proved_cuts.contains(&number) && !is_condition;
            if !is_proved && !self.ask(Query { wanted, cut: Some(number), at: cut.at }) {
                setbacks.steps.extend(&cut.neighbours);
                all_hold = false;
            }
        }
        all_hold
    }

    /// Whether all are proved. If not, `setbacks` says what to change, and `None` that nothing would help.
    pub fn prove(&mut self, setbacks: &mut Setbacks) -> Option<bool> {
        // A wrong pair of phis would make much else fail, and a proof of a value is also one of its cut.
        let holds = self.prove_phis(setbacks) && self.prove_instructions(setbacks) && self.prove_cuts(setbacks);
        (holds || !self.has_given_up).then_some(holds)
    }
}
