//! What a function's values and blocks are called once some of them are gone.

use super::editor::Editor;
use crate::engine::solve::Dialect;
use crate::llvm::{Block, Function, Value};
use cranelift_entity::SecondaryMap;

/// The number that a name such as `%12` is.
pub(super) fn number(name: &str) -> Option<u32> {
    name[1..].parse().ok()
}

pub(super) struct Names<'f> {
    function: &'f Function,
    /// The numbers that no longer name anything, in order, if later ones must move down to fill them.
    freed: Vec<u32>,
    /// What each value is now called, or is replaced by. One that is gone is poison to the debug records that name it.
    pub values: SecondaryMap<Value, String>,
}

impl<'f> Names<'f> {
    pub fn new(
        function: &'f Function,
        dialect: Dialect,
        keeps_name: impl Fn(Value) -> bool,
        stays: impl Fn(Block) -> bool,
    ) -> Self {
        let mut names = Names { function, freed: Vec::new(), values: SecondaryMap::with_default("poison".into()) };
        // Before LLVM 19, and wherever a block's number is implied, numbers may not skip.
        if !dialect.is_at_least(19) || function.blocks.values().skip(1).any(|block| block.label.is_none()) {
            let values = function.values.keys().filter(|&value| !keeps_name(value));
            let blocks = function.blocks.keys().filter(|&block| !stays(block));
            let gone = values.filter_map(|value| function[value].name.as_deref());
            names.freed = gone.chain(blocks.map(|block| &*function.blocks[block].name)).filter_map(number).collect();
            names.freed.sort_unstable();
        }
        for value in function.values.keys().filter(|&value| keeps_name(value)) {
            if let Some(name) = &function[value].name {
                names.values[value] = names.renumbered(name);
            }
        }
        names
    }

    fn renumbered(&self, name: &str) -> String {
        match number(name) {
            Some(old) => format!("%{}", old - self.freed.partition_point(|&freed| freed < old) as u32),
            None => name.to_owned(),
        }
    }

    pub fn block(&self, block: Block) -> String {
        self.renumbered(&self.function.blocks[block].name)
    }

    /// Updates the name that an instruction defines.
    fn rename_result(&self, editor: &mut Editor, value: Value) {
        let instruction = &self.function[value];
        if let Some(name) = instruction.name.as_ref().filter(|&name| *name != self.values[value]) {
            editor.replace(instruction.span.start..instruction.span.start + name.len(), self.values[value].clone());
        }
    }

    /// Updates the names in one instruction. A name changes when its value is replaced or an earlier number is freed.
    pub fn rename(&self, editor: &mut Editor, value: Value) {
        let function = self.function;
        let instruction = &function[value];
        self.rename_result(editor, value);
        for (operand, span) in instruction.operands.iter().zip(&instruction.operand_spans) {
            if let Some(used) = operand.value()
                && function[used].name.as_ref() != Some(&self.values[used])
            {
                editor.replace(span.clone(), self.values[used].clone());
            }
        }
        for (&block, span) in instruction.targets.iter().zip(&instruction.target_spans) {
            if self.block(block) != function.blocks[block].name {
                editor.replace(span.clone(), self.block(block));
            }
        }
    }

    /// What an operand is now written as.
    pub fn operand(&self, editor: &Editor, user: Value, at: usize) -> String {
        let instruction = &self.function[user];
        match instruction.operands[at].value() {
            Some(value) => self.values[value].clone(),
            None => editor.text[instruction.operand_spans[at].clone()].to_owned(),
        }
    }

    /// Gives a phi these ways in: each an operand, and the block that it comes from.
    pub fn set_ways(&self, editor: &mut Editor, phi: Value, ways: Vec<(String, Block)>) {
        let (instruction, text) = (&self.function[phi], editor.text);
        let start = text[..instruction.operand_spans[0].start].rfind('[').expect("a way is in brackets");
        let last = instruction.target_spans[instruction.targets.len() - 1].end;
        let end = last + text[last..].find(']').expect("a way is in brackets") + 1;
        let ways: Vec<String> =
            ways.into_iter().map(|(operand, from)| format!("[ {operand}, {} ]", self.block(from))).collect();
        editor.replace(start..end, ways.join(", "));
        self.rename_result(editor, phi);
    }

    pub fn relabel(&self, editor: &mut Editor, block: Block) {
        let (old, name) = (&self.function.blocks[block], self.block(block));
        if let (Some(label), true) = (&old.label, name != old.name) {
            editor.replace(label.clone(), name[1..].to_owned());
        }
    }
}
