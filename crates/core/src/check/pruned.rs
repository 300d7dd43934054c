//! The check of a function whose constant branches have become jumps. It needs no prover.
//!
//! Each of the target's blocks is one of the source's, less some instructions that have no effect. Since each branch leads
//! where the source's does, a run of the two goes through the same blocks, and never comes to one that is gone.

use super::hints::{Rejection, ensure};
use crate::llvm::{Block, Function, Instruction, Kind, Module, Operand, Value};
use cranelift_entity::EntityRef;

/// Where a branch or a switch on a constant leads.
pub fn only_target(terminator: &Instruction) -> Option<Block> {
    let tested = terminator.operands.first()?.int()?;
    let arm = match &terminator.kind {
        Kind::Branch => usize::from(tested == 0),
        Kind::Switch(cases) => cases.iter().position(|&case| case == tested).map_or(0, |at| at + 1),
        _ => return None,
    };
    Some(terminator.targets[arm])
}

/// Whether an instruction may go once nothing reads it.
pub fn is_removable(instruction: &Instruction) -> bool {
    instruction.is_logic || matches!(instruction.kind, Kind::Gep(_) | Kind::Load { .. } | Kind::Op(..) | Kind::Phi)
}

/// How the target's values and blocks stand to the source's.
struct Pairing<'a> {
    module: &'a Module<'a>,
    source: &'a Function,
    target: &'a Function,
    /// The source's value for each of the target's.
    kept: &'a [Value],
}

impl Pairing<'_> {
    fn old_value(&self, new: Value) -> Value {
        self.kept[new.index()]
    }

    fn old_block(&self, new: Block) -> Block {
        self.source[self.old_value(self.target.blocks[new].terminator)].block
    }

    fn is_same_operand(&self, old: &Operand, new: &Operand) -> bool {
        match new.value() {
            Some(new) => old.value() == Some(self.old_value(new)),
            None => new == old,
        }
    }

    /// Whether a phi of the source has this operand for the way in from a block.
    fn has_way(&self, phi: &Instruction, from: Block, operand: &Operand) -> bool {
        let way = phi.targets.iter().position(|&listed| listed == from);
        way.is_some_and(|way| self.is_same_operand(&phi.operands[way], operand))
    }

    fn does_the_same(&self, old: &Instruction, new: &Instruction) -> bool {
        if old.is_debug() {
            return new.is_debug();
        }
        let targets: Vec<Block> = new.targets.iter().map(|&block| self.old_block(block)).collect();
        if let Some(only) = only_target(old) {
            return matches!(new.kind, Kind::Branch) && targets == [only];
        }
        let old_frame = old.frame(self.module.text_of(self.source));
        let new_frame = new.frame(self.module.text_of(self.target));
        if old.is_phi() {
            // It may have lost some of its ways in.
            let has_same_ends = old_frame.first() == new_frame.first() && old_frame.last() == new_frame.last();
            return has_same_ends && targets.iter().zip(&new.operands).all(|(&from, new)| self.has_way(old, from, new));
        }
        old_frame == new_frame
            && targets == old.targets
            && old.operands.len() == new.operands.len()
            && old.operands.iter().zip(&new.operands).all(|(old, new)| self.is_same_operand(old, new))
    }
}

/// `kept` has the source's value for each of the target's.
pub(super) fn check(module: &Module, source: &Function, target: &Function, kept: &[Value]) -> Result<(), Rejection> {
    let is_in_order = kept.is_sorted_by(|a, b| a < b);
    ensure(kept.len() == target.values.len() && is_in_order, "an instruction is not accounted for")?;
    let pairing = Pairing { module, source, target, kept };
    ensure(pairing.old_block(Block::ENTRY) == Block::ENTRY, "the entry block has changed")?;
    let parameters = target.parameters().map(|parameter| pairing.old_value(parameter));
    ensure(parameters.eq(source.parameters()), "a parameter has changed")?;
    for block in target.blocks.keys() {
        let mut gone =
            source.blocks[pairing.old_block(block)].values().filter(|value| kept.binary_search(value).is_err());
        ensure(gone.all(|value| is_removable(&source[value])), "an effect is lost")?;
    }
    for (value, new) in target.values.iter().skip(target.parameters().count()) {
        let old = &source[pairing.old_value(value)];
        ensure(old.block == pairing.old_block(new.block), "an instruction is in another block")?;
        ensure(pairing.does_the_same(old, new), "an instruction that should be unchanged is not")?;
    }
    Ok(())
}
