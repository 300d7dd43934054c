//! Loops that must make progress, as C and C++ have it. One that goes round for ever with no effect is undefined behaviour.
//!
//! That is seen where a round leaves unchanged all that the loop's test depends on, since every later round then does the
//! same. Only a loop of plain logic with one test is judged so, and only if poison in any of those values would reach that
//! test in the same round. So comparing them adds no undefined behaviour of its own.

use super::{Frame, Lanes, Lowerer};
use crate::ir::Op;
use crate::llvm::{Block, Function, Kind, Module, Value};
use std::collections::BTreeSet;

fn must_progress(module: &Module, function: &Function, header: Block) -> bool {
    let is_marked = |latch: &Block| {
        let properties = function.terminator(*latch).loop_id.iter().flat_map(|id| module.tuples.loop_properties(id));
        properties.into_iter().any(|property| property.ends_with("\"llvm.loop.mustprogress\""))
    };
    let mut latches = function.cfg.predecessors[header].iter().filter(|&&from| function.cfg.dominates(header, from));
    function.attributes.has("mustprogress") || latches.all(is_marked)
}

/// The phis of a loop's header that its test depends on, if the loop is of the kind that is judged.
fn steering_phis(function: &Function, header: Block) -> Option<BTreeSet<Value>> {
    let is_inside = |block: Block| function.cfg.loops_round(block).any(|round| round == header);
    let code: Vec<Value> =
        function.reachable().filter(|&value| is_inside(function[value].block) && !function[value].is_debug()).collect();
    let is_plain = |&value: &Value| {
        let instruction = &function[value];
        (instruction.is_logic || matches!(instruction.kind, Kind::Branch))
            && function.cfg.innermost_loop[instruction.block] == Some(header)
    };
    let tests: Vec<Value> = code
        .iter()
        .filter(|&&value| matches!(function[value].kind, Kind::Branch))
        .flat_map(|&branch| function[branch].uses())
        .collect();
    if tests.len() != 1 || !code.iter().all(is_plain) {
        return None;
    }
    // The header's phis that these values come from within one round, by operators that pass poison on.
    let phis_under = |mut pending: Vec<Value>| {
        let (mut seen, mut phis) = (BTreeSet::new(), BTreeSet::new());
        while let Some(value) = pending.pop() {
            let instruction = &function[value];
            match instruction.kind {
                _ if !code.contains(&value) || !seen.insert(value) => {}
                Kind::Phi if instruction.block == header && instruction.width().is_some() => drop(phis.insert(value)),
                Kind::Op(op, _) if op.is_pure() && op != Op::Select => pending.extend(instruction.uses()),
                _ => return None,
            }
        }
        Some(phis)
    };
    let phis = phis_under(tests)?;
    let next = phis_under(phis.iter().flat_map(|&phi| function[phi].uses()).collect())?;
    next.is_subset(&phis).then_some(phis)
}

impl Lowerer<'_> {
    /// The run is about to enter a loop's header again, with `next` for its phis. `frame` has those of the round before.
    pub(super) fn require_progress(&mut self, frame: &Frame, header: Block, next: &[Lanes]) {
        let function = frame.function;
        if !must_progress(self.module, function, header) {
            return;
        }
        let Some(steering) = steering_phis(function, header) else { return };
        let mut has_changed = self.build.dag.truth(false);
        for (phi, next) in function.blocks[header].values().zip(next).filter(|(phi, _)| steering.contains(phi)) {
            let Some(last) = frame.terms.get(&phi) else { return };
            let states = [last[0], next[0]];
            // Two reads of an undef state may agree although no one run repeats itself.
            if self.build.marks_reads && states.iter().any(|&state| self.build.may_be_undef(state)) {
                return;
            }
            let differs = self.build.dag.simplify_op(Op::Ne, &states);
            has_changed = self.build.dag.simplify_op(Op::Or, &[has_changed, differs]);
        }
        self.require(has_changed);
    }
}
