//! The check of a function whose constant branches have become jumps. It needs no prover.
//!
//! Each of the target's blocks is one of the source's, less some instructions that have no effect. Since each branch leads
//! where the source's does, a run of the two goes through the same blocks, and never comes to one that is gone.

use super::edit::Rejection;
use super::outline::{ensure, frame};
use crate::llvm::{Block, Function, Instruction, Kind, Operand, Value};
use cranelift_entity::SecondaryMap;

/// Where a branch or a switch on a constant leads.
pub(crate) fn only_target(terminator: &Instruction) -> Option<Block> {
    let tested = terminator.operands.first()?.int()?;
    let arm = match &terminator.kind {
        Kind::Branch => usize::from(tested == 0),
        Kind::Switch(cases) => cases.iter().position(|&case| case == tested).map_or(0, |at| at + 1),
        _ => return None,
    };
    Some(terminator.targets[arm])
}

/// Whether an instruction may go once nothing reads it.
pub(crate) fn is_removable(instruction: &Instruction) -> bool {
    instruction.is_logic || matches!(instruction.kind, Kind::Gep(_) | Kind::Load { .. } | Kind::Op(..) | Kind::Phi)
}

/// `kept` has the source's value for each of the target's. The texts are what the two functions' spans are of.
pub(super) fn check(functions: [&Function; 2], texts: [&str; 2], kept: &[Value]) -> Result<(), Rejection> {
    let [source, target] = functions;
    ensure(
        kept.len() == target.values.len() && kept.is_sorted_by(|a, b| a < b),
        "an instruction is not accounted for",
    )?;
    let mut old_values: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    for (new, &old) in target.values.keys().zip(kept) {
        old_values[new] = Some(old);
    }
    let old_value = |new: Value| old_values[new].expect("they are counted");
    let old_block = |new: Block| source[old_value(target.blocks[new].terminator)].block;
    ensure(old_block(Block::ENTRY) == Block::ENTRY, "the entry block has changed")?;
    ensure(target.parameters().map(old_value).eq(source.parameters()), "a parameter has changed")?;
    for block in target.blocks.keys() {
        let mut gone = source.blocks[old_block(block)].values().filter(|value| kept.binary_search(value).is_err());
        ensure(gone.all(|value| is_removable(&source[value])), "an effect is lost")?;
    }

    let is_same =
        |old: &Operand, new: &Operand| new.value().map_or(new == old, |new| old.value() == Some(old_value(new)));
    for (value, new) in target.values.iter().skip(target.parameters().count()) {
        let old = &source[old_value(value)];
        ensure(old.block == old_block(new.block), "an instruction is in another block")?;
        let targets: Vec<Block> = new.targets.iter().map(|&block| old_block(block)).collect();
        let (old_frame, new_frame) = (frame(texts[0], old), frame(texts[1], new));
        let is_right = if old.is_debug() {
            new.is_debug()
        } else if let Some(only) = only_target(old) {
            matches!(new.kind, Kind::Branch) && targets == [only]
        } else if old.is_phi() {
            let has_way = |(from, operand): (&Block, &Operand)| {
                old.targets
                    .iter()
                    .position(|listed| listed == from)
                    .is_some_and(|way| is_same(&old.operands[way], operand))
            };
            let has_same_ends = old_frame.first() == new_frame.first() && old_frame.last() == new_frame.last();
            has_same_ends && targets.iter().zip(&new.operands).all(has_way)
        } else {
            old_frame == new_frame
                && targets == old.targets
                && old.operands.len() == new.operands.len()
                && old.operands.iter().zip(&new.operands).all(|(old, new)| is_same(old, new))
        };
        ensure(is_right, "an instruction that should be unchanged is not")?;
    }
    Ok(())
}
