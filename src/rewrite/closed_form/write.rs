//! A closed form as lines of LLVM text.

use super::terms::Terms;
use super::words::Word;
use crate::engine::cost::Target;
use crate::ir::{IdMap, Node, Op, Program};
use crate::lang::llvm::identifier;
use crate::llvm::Value;
use crate::lower::Base;
use crate::rewrite::editor::Editor;

pub(in crate::rewrite) struct Body {
    pub lines: Vec<String>,
    /// Each as an operand, without its type.
    pub results: Vec<String>,
}

/// The pointer to a word, after any line that computes it.
fn address(editor: &mut Editor, word: &Word, name: &dyn Fn(Value) -> String, lines: &mut Vec<String>) -> String {
    let base = match &word.base {
        Base::Parameter(parameter) => name(*parameter),
        Base::Global(global) => format!("@{}", identifier(&global[1..])),
    };
    if word.offset == 0 {
        return base;
    }
    let address = editor.fresh_name();
    lines.push(format!("{address} = getelementptr i8, ptr {base}, i64 {}", word.offset));
    address
}

impl ClosedForm {
    /// `name` gives what each of the function's parameters and context is called where the lines are to stand.
    pub(in crate::rewrite) fn write(&self, editor: &mut Editor, name: &dyn Fn(Value) -> String) -> Body {
        let (source, program) = (&self.source, &self.result);
        let mut names: IdMap<String> = source.existing.iter().map(|(&id, &value)| (id, name(value))).collect();
        let mut lines = Vec::new();
        let needed = program.dag.cone(&program.roots);
        let first_word = program.inputs.len() - source.loads.len();
        for (at, word) in source.loads.iter().enumerate() {
            let input = program.dag.find(&Node::leaf(Op::Input, word.width, (first_word + at) as u128));
            let Some(input) = input.filter(|input| needed.contains(input)) else { continue };
            let address = address(editor, word, name, &mut lines);
            let is_frozen = self.freezes_bytes && word.is_merged();
            let ty = if is_frozen { format!("<{} x i8>", word.width.bits() / 8) } else { word.width.to_string() };
            let mut loaded = editor.fresh_name();
            lines.push(format!("{loaded} = load {ty}, ptr {address}, align {}", word.alignment));
            if is_frozen {
                let (frozen, whole) = (editor.fresh_name(), editor.fresh_name());
                lines.push(format!("{frozen} = freeze {ty} {loaded}"));
                lines.push(format!("{whole} = bitcast {ty} {frozen} to {}", word.width));
                loaded = whole;
            }
            names.insert(input, loaded);
        }

        let mut results = editor.write_roots(program, names, source.lanes, &mut lines);
        let stored = results.split_off(source.results().len());
        for (word, value) in source.stores.iter().zip(stored) {
            let address = address(editor, word, name, &mut lines);
            lines.push(format!("store {} {value}, ptr {address}, align {}", word.width, word.alignment));
        }
        Body { lines, results }
    }
}

#[derive(Clone)]
pub(crate) struct ClosedForm {
    pub source: Terms,
    /// With the inputs of the source's program, and a root for each of its roots.
    pub result: Program,
    /// What the instructions that it replaces cost.
    pub counted: u32,
    /// What it is priced against. That is more than `counted` if it takes a loop's rounds to make it cheaper.
    pub before: u32,
    pub after: u32,
    /// Whether a word is loaded as a vector of bytes and frozen, so that poison in one byte does not spread.
    pub(super) freezes_bytes: bool,
}

impl ClosedForm {
    /// Has the form freeze the bytes that it loads as words, and says whether that changes it and leaves it cheaper.
    pub(in crate::rewrite) fn freeze_bytes(&mut self, target: &Target) -> bool {
        let words = self.source.loads.iter().filter(|word| word.is_merged()).count() as u32;
        self.freezes_bytes = true;
        // Each takes a `bitcast`, which is no instruction on a machine.
        self.after += if target.is_machine() { 0 } else { words };
        words > 0 && self.after < self.before
    }
}
