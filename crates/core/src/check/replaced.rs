//! The check of a function in which one piece was replaced by straight-line code.
//!
//! Outside the piece the two functions must be the same, token for token. Where the source reads an output of the piece,
//! the target may read anything, and that is what the new code is taken to return. The piece and the new code are then
//! compared as two functions.

use super::hints::{Rejection, ensure};
use super::piece::{Cut, may_be_in_piece, renamed};
use crate::llvm::{Block, Function, Kind, Operand, Value};
use cranelift_entity::{EntityRef, SecondaryMap};
use rustc_hash::FxHashMap;

struct Pairing<'a> {
    cut: &'a Cut<'a>,
    target: &'a Function,
    target_text: &'a str,
    /// For each of the target's values, the source's, unless it is new.
    old_values: SecondaryMap<Value, Option<Value>>,
    old_blocks: SecondaryMap<Block, Option<Block>>,
    new_code: Vec<Value>,
    /// What the target has for each output, as an operand of the cut-out function.
    results: FxHashMap<Value, String>,
}

impl Pairing<'_> {
    /// Walks the two texts side by side. All that the target has beyond the source's other instructions is new.
    fn pair_values(&mut self) -> Result<(), Rejection> {
        let (cut, source, target) = (self.cut, self.cut.function, self.target);
        let kept = source.values.keys().filter(|&value| !cut.contains(value)).count();
        let added = target.values.len().checked_sub(kept).ok_or("an instruction is lost")?;
        let mut values = target.values.keys();
        for old in source.values.keys() {
            if old == cut.last() {
                self.new_code = values.by_ref().take(added).collect();
            } else if !cut.contains(old) {
                self.old_values[values.next().expect("they are counted")] = Some(old);
            }
        }
        let old_blocks: Vec<Block> = source.blocks.keys().filter(|block| !cut.piece.blocks.contains(block)).collect();
        ensure(old_blocks.len() == target.blocks.len(), "a block is lost or new")?;
        for (block, old) in target.blocks.keys().zip(old_blocks) {
            self.old_blocks[block] = Some(old);
        }
        for (value, instruction) in target.values.iter() {
            let old = self.old_values[value].unwrap_or(cut.last());
            ensure(
                self.old_blocks[instruction.block] == Some(source[old].block),
                "an instruction is in another block",
            )?;
        }

        if let Some(exit) = cut.piece.exit {
            let jump = &target[self.new_code.pop().ok_or("a branch is lost")?];
            let is_jump = matches!(jump.kind, Kind::Branch) && jump.operands.is_empty();
            ensure(is_jump && self.old_blocks[jump.targets[0]] == Some(exit), "new code goes on to another block")?;
        }
        let is_straight = |&value: &Value| {
            let instruction = &target[value];
            may_be_in_piece(instruction)
                && !instruction.is_phi()
                && target.blocks[instruction.block].terminator != value
        };
        ensure(self.new_code.iter().all(is_straight), "new code has a call or a branch")
    }

    /// What one of the target's values is called in the cut-out function.
    fn name(&self, value: Value) -> String {
        match self.old_values[value] {
            Some(old) if self.cut.inputs.contains(&old) || self.cut.piece.context.contains(&old) => self.cut.name(old),
            // Any other of the source's values gets a name that nothing defines.
            _ => format!("%piece.new.{}", value.index()),
        }
    }

    /// Notes that an operand of `user` stands for an output.
    fn note_result(&mut self, output: Value, user: Value, at: usize) -> Result<(), Rejection> {
        let instruction = &self.target[user];
        let operand = &instruction.operands[at];
        let result = match operand.value() {
            Some(value) => self.name(value),
            None => self.target_text[instruction.operand_spans[at].clone()].to_owned(),
        };
        ensure(*self.target.type_of(operand) == self.cut.function[output].ty, "a value has changed its type")?;
        ensure(*self.results.entry(output).or_insert_with(|| result.clone()) == result, "one value has become two")
    }

    fn check_operand(&mut self, old: &Operand, user: Value, at: usize) -> Result<(), Rejection> {
        let new = &self.target[user].operands[at];
        let is_same = match old.value() {
            Some(old) if self.cut.contains(old) => return self.note_result(old, user, at),
            Some(old) => new.value().is_some_and(|new| self.old_values[new] == Some(old)),
            None => new == old,
        };
        ensure(is_same, "an instruction reads another value than it did")
    }

    /// The phi keeps its other ways in, and has one from the head's block for those of the piece.
    fn check_shared_phi(&mut self, old: Value, new: Value) -> Result<(), Rejection> {
        let (cut, target) = (self.cut, self.target);
        let phi = &cut.function[old];
        ensure(target[new].is_phi() && target[new].ty == phi.ty, "a phi has become something else")?;
        // Flags of floating point would change its meaning.
        let opening = |text, phi| crate::llvm::Instruction::frame(phi, text)[0];
        ensure(opening(cut.text, phi) == opening(self.target_text, &target[new]), "a phi has other flags")?;
        ensure(target[new].attributes == phi.attributes, "a phi has other attachments")?;
        for (at, &from) in target[new].targets.iter().enumerate() {
            let from = self.old_blocks[from].expect("every block is paired");
            if from != cut.head_block() {
                let way = phi.targets.iter().position(|&listed| listed == from).ok_or("a phi has a new way in")?;
                self.check_operand(&phi.operands[way], new, at)?;
            } else if let Some(operand) = cut.passes_through(old) {
                self.check_operand(operand, new, at)?;
            } else {
                self.note_result(old, new, at)?;
            }
        }
        Ok(())
    }

    fn check_kept(&mut self, old: Value, new: Value) -> Result<(), Rejection> {
        let (before, after) = (&self.cut.function[old], &self.target[new]);
        if before.is_debug() {
            return ensure(after.is_debug(), "a debug record has become code");
        }
        if self.cut.is_shared_phi(old) {
            return self.check_shared_phi(old, new);
        }
        let is_same_text = before.frame(self.cut.text) == after.frame(self.target_text);
        ensure(is_same_text && before.operands.len() == after.operands.len(), "an instruction has changed")?;
        let targets = after.targets.iter().map(|&block| self.old_blocks[block]);
        ensure(targets.eq(before.targets.iter().copied().map(Some)), "an instruction names another block than it did")?;
        for (at, operand) in before.operands.iter().enumerate() {
            self.check_operand(operand, new, at)?;
        }
        Ok(())
    }
}

/// What has taken the place of a piece in `target`, as the text of a function with the piece's inputs and results.
pub(super) fn replacement(cut: &Cut, target: &Function, target_text: &str) -> Result<String, Rejection> {
    let mut pairing = Pairing {
        cut,
        target,
        target_text,
        old_values: SecondaryMap::new(),
        old_blocks: SecondaryMap::new(),
        new_code: Vec::new(),
        results: FxHashMap::default(),
    };
    pairing.pair_values()?;
    for new in target.values.keys().skip(target.parameters().count()) {
        if let Some(old) = pairing.old_values[new] {
            pairing.check_kept(old, new)?;
        }
    }
    let mut body = String::new();
    for &value in &pairing.new_code {
        let line =
            renamed(target_text, &target[value], &pairing.name(value), |used| pairing.name(used), |_| String::new());
        body += &format!("  {line}\n");
    }
    let results: Option<Vec<String>> = cut.outputs.iter().map(|output| pairing.results.get(output).cloned()).collect();
    Ok(cut.with_body(&body, &results.ok_or("an output has no replacement")?))
}
