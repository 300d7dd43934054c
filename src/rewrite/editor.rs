//! Edits of spans of text, and new lines in the style of the function around them.

use crate::ir::{IdMap, Program};
use crate::lang::llvm::{Line, Writer};
use crate::llvm::{Block, Function, Module, Value};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use std::ops::Range;

struct Edit {
    span: Range<usize>,
    text: String,
}

/// A function's new text.
pub(super) struct NewText {
    pub text: String,
    /// The declarations that new code needs, by name.
    pub declarations: BTreeMap<String, String>,
}

/// The code for one program.
pub(super) struct Written {
    pub lines: Vec<Line>,
    /// Its result, as an operand.
    pub result: String,
}

pub(super) struct Editor<'e> {
    module: &'e Module<'e>,
    function: &'e Function,
    /// What the function's spans are of.
    pub text: &'e str,
    taken: FxHashSet<String>,
    names_made: usize,
    edits: Vec<Edit>,
    declarations: BTreeMap<String, String>,
}

impl<'e> Editor<'e> {
    pub fn new(module: &'e Module, function: &'e Function) -> Self {
        let blocks = function.blocks.values().map(|block| block.name[1..].trim_matches('"').to_owned());
        let names = function.values.values().map(|instruction| instruction.plain_name()).chain(blocks);
        let taken = names.filter(|name| name.starts_with("bs.")).collect();
        let text = module.text_of(function);
        Editor { module, function, text, taken, names_made: 0, edits: Vec::new(), declarations: BTreeMap::new() }
    }

    pub fn replace(&mut self, span: Range<usize>, text: String) {
        self.edits.push(Edit { span, text });
    }

    /// Where the blanks before a place start.
    fn indent_start(&self, at: usize) -> usize {
        self.text[..at].trim_end_matches([' ', '\t']).len()
    }

    /// What goes between two lines that are indented as the instruction is.
    pub fn separator(&self, value: Value) -> String {
        let start = self.function[value].span.start;
        let (before, indent) = self.text[..start].split_at(self.indent_start(start));
        let line_end = ["\r\n", "\r"].into_iter().find(|end| before.ends_with(end)).unwrap_or("\n");
        format!("{line_end}{indent}")
    }

    /// The `!dbg` attachment of an instruction, for new code that takes its place.
    pub fn location(&self, value: Value) -> String {
        self.function[value].location.as_ref().map_or(String::new(), |node| format!(", !dbg {node}"))
    }

    /// Removes a span, with its line if nothing else is on it.
    pub fn remove(&mut self, mut span: Range<usize>) {
        let text = self.text;
        let start = self.indent_start(span.start);
        let after = text[span.end..].trim_start_matches([' ', '\t']);
        let line_end = ["\r\n", "\n"].into_iter().find(|end| after.starts_with(end));
        if let (Some(line_end), true) = (line_end, text[..start].ends_with('\n')) {
            span = start..text.len() - after.len() + line_end.len();
        }
        self.replace(span, String::new());
    }

    pub fn remove_block(&mut self, block: Block) {
        let (function, old) = (self.function, &self.function.blocks[block]);
        let start = old.label.as_ref().unwrap_or(&function[old.first].span).start;
        self.remove(start..function[old.terminator].span.end);
    }

    /// Makes a debug record say that its values are not known.
    pub fn forget_operands(&mut self, record: Value) {
        let instruction = &self.function[record];
        for (operand, span) in instruction.operands.iter().zip(&instruction.operand_spans) {
            if operand.value().is_some() {
                self.replace(span.clone(), "poison".into());
            }
        }
    }

    /// Lines as one text to stand where `at` does, each with the source line of `place`.
    pub fn located(&self, lines: &[String], place: Value, at: Value) -> String {
        let location = self.location(place);
        lines.iter().map(|line| format!("{line}{location}")).collect::<Vec<_>>().join(&self.separator(at))
    }

    pub fn fresh_name(&mut self) -> String {
        loop {
            self.names_made += 1;
            let name = format!("bs.{}", self.names_made);
            if !self.taken.contains(&name) {
                return format!("%{name}");
            }
        }
    }

    /// The lines for a program, located as `place` is. `names` are of the nodes that exist, and `own_name` is for the root.
    pub fn write(&mut self, program: &Program, names: IdMap<String>, own_name: Option<&str>, place: Value) -> Written {
        let mut writer = Writer::new(&program.dag, names);
        writer.host = Some((self.module, self.function));
        writer.write(program.root(), |id| match own_name {
            Some(name) if id == Some(program.root()) => name.to_owned(),
            _ => self.fresh_name(),
        });
        self.declarations.append(&mut writer.declarations);
        let result = writer.name(program.root());
        let mut lines = writer.lines;
        for line in &mut lines {
            line.text += &self.location(place);
        }
        Written { lines, result }
    }

    /// Adds the lines for all of a program's roots, on vectors if it has `lanes`. Returns each root as an operand.
    pub fn write_roots(
        &mut self,
        program: &Program,
        names: IdMap<String>,
        lanes: Option<u32>,
        lines: &mut Vec<String>,
    ) -> Vec<String> {
        let mut writer = Writer::new(&program.dag, names);
        writer.host = Some((self.module, self.function));
        writer.lanes = lanes;
        writer.write_all(&program.roots, |_| self.fresh_name());
        self.declarations.append(&mut writer.declarations);
        lines.extend(writer.lines.drain(..).map(|line| line.text));
        program.roots.iter().map(|&root| writer.name(root)).collect()
    }

    /// The function's text with all the edits made.
    pub fn finish(mut self) -> NewText {
        self.edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        let mut text = String::new();
        let mut at = self.function.span.start;
        for edit in &self.edits {
            text.extend([&self.text[at..edit.span.start], &edit.text]);
            at = edit.span.end;
        }
        text += &self.text[at..self.function.span.end];
        NewText { text, declarations: self.declarations }
    }
}
