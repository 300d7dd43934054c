//! The operations whose time may depend on their operands: a table lookup, a division, and what a machine can only do with
//! a branch. A result may not have more of them than the code that it replaces.

use super::machine::Abilities;
use crate::ir::{Dag, Id, IdSet, Meaning, Node, Op, Program, Width};

impl Abilities {
    fn is_hazard(self, dag: &Dag<impl Meaning>, node: &Node) -> bool {
        let is_wide = node.op.arity() > 0 && dag.operand_width(node).bits() > self.register_bits;
        let is_constant = |operand: usize| dag[node.operands[operand]].constant().is_some();
        let is_all_alike = |id: Id| dag[id].constant().is_some_and(|value| value == 0 || value == dag[id].width.mask());
        let lacks_comparison = is_wide || !self.sets_on_less;
        match node.op {
            Op::Load => true,
            op if op.is_division() => !is_constant(1) || lacks_comparison,
            _ if self.has_conditional_move => false,
            Op::Select => {
                node.width != Width::BOOL
                    && !(self.sets_on_less && node.args()[1..].iter().any(|&arm| is_all_alike(arm)))
            }
            Op::Eq | Op::Ne => false,
            // A test of the sign is a shift.
            Op::Slt | Op::Sle if self.sets_on_less && node.args().iter().any(|&side| is_all_alike(side)) => false,
            Op::Ctlz | Op::Cttz | Op::SAddSat | Op::SSubSat | Op::SShlSat => is_wide || !self.has_min_max,
            op if op.is_min_max() => is_wide || !self.has_min_max,
            Op::Abs => is_wide,
            Op::Fshl | Op::Fshr => is_wide && !is_constant(2),
            Op::UAddSat | Op::USubSat | Op::UShlSat | Op::UCmp | Op::SCmp => lacks_comparison,
            op if op.is_comparison() || op.overflow_base().is_some() => lacks_comparison,
            op if op.is_shift() => is_wide && !is_constant(1),
            _ => false,
        }
    }

    /// Whether an operation is a choice, or is one that the machine makes a branch of.
    pub fn may_branch(self, dag: &Dag<impl Meaning>, node: &Node) -> bool {
        node.op.chooses() || (node.op != Op::Load && !node.op.is_division() && self.is_hazard(dag, node))
    }

    fn hazards(self, program: &Program, free: &[Id]) -> usize {
        let (dag, mut pending) = (&program.dag, program.roots.clone());
        let mut seen: IdSet = free.iter().copied().collect();
        let mut count = 0;
        while let Some(id) = pending.pop() {
            if !seen.insert(id) {
                continue;
            }
            // What only makes a value poison, as `range` does, is no code.
            if let Some(value) = dag.unpoisoned(&dag[id]) {
                pending.push(value);
            } else {
                count += usize::from(self.is_hazard(dag, &dag[id]));
                pending.extend(dag[id].args());
            }
        }
        count
    }

    /// The `free` nodes of both stay whatever happens.
    pub fn gains_hazard(self, old: &Program, new: &Program, free: &[Id]) -> bool {
        self.hazards(new, free) > self.hazards(old, free)
    }
}
