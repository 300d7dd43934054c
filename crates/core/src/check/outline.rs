//! The part of an edit's check that needs no prover: outside its changes, the target is the source.

use super::hints::{Change, Origin, Rejection, Replacement, ensure};
use crate::llvm::{Block, Function, Instruction, Kind, Operand, Value};
use cranelift_entity::{EntitySet, SecondaryMap};

/// The most blocks that one jump may replace.
const MAX_SKIPPED: usize = 512;

/// An instruction of the target that is part of a change.
pub(super) struct NewInstruction<'a> {
    pub value: Value,
    pub reads: &'a [Option<Value>],
}

/// How the target's values and blocks stand to the source's.
pub(super) struct Outline<'a> {
    pub source: &'a Function,
    pub target: &'a Function,
    /// The operand of the target that refines each value of the source.
    pub image: SecondaryMap<Value, Option<Operand>>,
    /// The source's instructions that are still there.
    pub kept: EntitySet<Value>,
    /// For each change, its instructions in order.
    pub new: Vec<Vec<NewInstruction<'a>>>,
    /// For each of the target's blocks, the source's.
    blocks: SecondaryMap<Block, Option<Block>>,
}

/// Whether the outside could tell that it ran, or the run might not get past it.
pub(super) fn is_effect(instruction: &Instruction) -> bool {
    !instruction.is_logic
        && !instruction.is_debug()
        && !instruction.is_phi_or_pad
        && !matches!(instruction.kind, Kind::Gep(_))
}

/// For each instruction, how many effects come before it in its block. Undefined behaviour may move between two
/// effects, but not across one.
fn segments(function: &Function) -> SecondaryMap<Value, usize> {
    let mut segments = SecondaryMap::new();
    for block in function.blocks.values() {
        let mut effects = 0;
        for value in block.values() {
            segments[value] = effects;
            if is_effect(&function[value]) {
                effects += 1;
            }
        }
    }
    segments
}

impl<'a> Outline<'a> {
    /// Fills in the images and the blocks that the hints claim.
    fn new(
        source: &'a Function,
        target: &'a Function,
        origins: &'a [Origin],
        changes: &[Change],
    ) -> Result<Self, Rejection> {
        let new = changes.iter().map(|_| Vec::new()).collect();
        let mut outline = Outline {
            source,
            target,
            image: SecondaryMap::new(),
            kept: EntitySet::new(),
            new,
            blocks: SecondaryMap::new(),
        };
        let count = source.parameters().count();
        ensure(target.values.len() == count + origins.len(), "an instruction is not accounted for")?;
        for parameter in source.parameters() {
            outline.image[parameter] = Some(Operand::Value(parameter));
        }
        let mut last = source.parameters().last();
        for (value, origin) in target.values.keys().skip(count).zip(origins) {
            let old = match origin {
                Origin::Kept(old) | Origin::Jump(old) => *old,
                Origin::New { change, reads } => {
                    ensure(
                        *change < changes.len() && reads.len() == target[value].operands.len(),
                        "a new instruction has no change",
                    )?;
                    outline.new[*change].push(NewInstruction { value, reads });
                    continue;
                }
            };
            ensure(last < Some(old) && source.values.is_valid(old), "the instructions are in another order")?;
            last = Some(old);
            if matches!(origin, Origin::Kept(_)) {
                outline.kept.insert(old);
                outline.image[old] = Some(Operand::Value(value));
            }
            let is_terminator =
                |function: &Function, value: Value| function.blocks[function[value].block].terminator == value;
            ensure(is_terminator(source, old) == is_terminator(target, value), "a terminator has moved")?;
            if is_terminator(target, value) {
                outline.blocks[target[value].block] = Some(source[old].block);
            }
        }
        ensure(outline.blocks[Block::ENTRY] == Some(Block::ENTRY), "the entry block has changed")?;
        for (change, new) in changes.iter().zip(&outline.new) {
            let root = change.window.root;
            ensure(outline.image[root].is_none() && source[root].is_logic, "a value is both kept and changed")?;
            outline.image[root] = match &change.replacement {
                Replacement::Value(value) => outline.image[*value].clone(),
                Replacement::Constant(constant) => Some(Operand::Constant(constant.clone())),
                Replacement::Last => new.last().map(|last| Operand::Value(last.value)),
            };
        }
        Ok(outline)
    }

    fn check_kept(&self, old: &Instruction, new: &Instruction, is_same_text: bool) -> Result<(), Rejection> {
        if old.is_debug() {
            return ensure(new.is_debug(), "a debug record has become code");
        }
        ensure(
            is_same_text && old.operands.len() == new.operands.len(),
            "an instruction that should be unchanged is not",
        )?;
        for (old, new) in old.operands.iter().zip(&new.operands) {
            let image = match old {
                Operand::Value(value) => self.image[*value].as_ref(),
                Operand::Constant(_) => Some(old),
            };
            ensure(image == Some(new), "an instruction reads another value than it did")?;
        }
        let targets = new.targets.iter().map(|&block| self.blocks[block]);
        ensure(targets.eq(old.targets.iter().copied().map(Some)), "an instruction names another block than it did")
    }

    /// A branch may become a jump if all of its ways lead to that block without an effect or a loop.
    fn check_jump(&self, branch: &Instruction, jump: &Instruction) -> Result<(), Rejection> {
        let source = self.source;
        ensure(matches!(jump.kind, Kind::Branch) && jump.operands.is_empty(), "a branch has become something else")?;
        let join = self.blocks[jump.targets[0]].ok_or("a jump leads to a new block")?;
        let blocks = source.cfg.blocks_from_dominator(join, MAX_SKIPPED).ok_or("a jump skips a loop")?;
        ensure(blocks[0] == branch.block, "a jump leads past another way in")?;
        for &block in &blocks {
            let is_inside = |to: &Block| *to == join || blocks[1..].contains(to);
            let is_branch = source.is_scalar_branch(source.blocks[block].terminator);
            ensure(is_branch && source.terminator(block).targets.iter().all(is_inside), "a jump skips a way out")?;
        }
        let mut skipped = blocks[1..].iter().flat_map(|&block| source.blocks[block].values().rev().skip(1));
        ensure(skipped.all(|value| source[value].is_logic || source[value].is_debug()), "a jump skips an effect")?;
        let mut phis = source.blocks[join].values().take_while(|&value| source[value].is_phi_or_pad);
        ensure(!phis.any(|phi| self.kept.contains(phi)), "a phi has outlived its branch")
    }

    pub fn check(
        source_text: &str,
        source: &'a Function,
        target_text: &str,
        target: &'a Function,
        origins: &'a [Origin],
        changes: &[Change],
    ) -> Result<Self, Rejection> {
        let outline = Outline::new(source, target, origins, changes)?;
        let (old_segments, new_segments) = (segments(source), segments(target));
        for (value, origin) in target.values.keys().skip(source.parameters().count()).zip(origins) {
            let new = &target[value];
            // The instruction of the source that this one must stand with.
            let old = match origin {
                Origin::Kept(old) => {
                    let is_same_text = source[*old].frame(source_text) == new.frame(target_text);
                    outline.check_kept(&source[*old], new, is_same_text)?;
                    *old
                }
                Origin::Jump(old) => {
                    outline.check_jump(&source[*old], new)?;
                    *old
                }
                Origin::New { change, .. } => {
                    ensure(new.is_logic && !new.is_phi_or_pad, "a new instruction is not integer logic")?;
                    changes[*change].window.root
                }
            };
            ensure(outline.blocks[new.block] == Some(source[old].block), "an instruction is in another block")?;
            ensure(old_segments[old] == new_segments[value], "an effect is lost, or code has moved across one")?;
        }
        Ok(outline)
    }
}
