//! One function, as its text and as what the compiler made of that. Debug info ties the two together.

use super::unit::UnitReader;
use crate::check::{self, Chain, Side, Step};
use crate::fix::source::SourceFile;
use crate::fix::syntax;
use crate::ir::Constraints;
use crate::llvm::{Binding, DebugNode, Function, Operand, Value};
use crate::rewrite::guessed_facts;
use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::ops::Range;
use tree_sitter::Node;

/// A debug record of one of the function's own variables.
pub(super) struct Record<'a> {
    at: Value,
    pub name: String,
    pub binding: Binding<'a>,
    pub operand: &'a Operand,
}

pub(super) struct FunctionReader<'a> {
    pub unit: &'a UnitReader<'a>,
    pub file: &'a SourceFile,
    /// The whole definition, and its block.
    pub node: Node<'a>,
    pub body: Node<'a>,
    pub function: &'a Function,
    pub subprogram: DebugNode<'a>,
    pub chains: Vec<Chain>,
    /// Where each instruction is in the file. Inlined code is where it was called.
    offsets: SecondaryMap<Value, Option<usize>>,
    /// In the order in which they run.
    pub records: Vec<Record<'a>>,
    /// The instructions that read each value.
    pub users: SecondaryMap<Value, Vec<Value>>,
    /// Each name in the definition, in the order of the text.
    pub names: Vec<Node<'a>>,
    facts: OnceCell<SecondaryMap<Value, Constraints>>,
}

impl<'a> FunctionReader<'a> {
    pub fn new(unit: &'a UnitReader, file: &'a SourceFile, node: Node<'a>, function: &'a Function) -> Option<Self> {
        let module = unit.module;
        let subprogram = module.subprogram(function)?;
        let mut reader = FunctionReader {
            unit,
            file,
            node,
            body: syntax::field(node, "body").unwrap_or(node),
            function,
            subprogram,
            chains: check::chains(function),
            offsets: SecondaryMap::new(),
            records: Vec::new(),
            facts: OnceCell::new(),
            users: SecondaryMap::new(),
            names: syntax::descendants(node).into_iter().filter(|&name| syntax::is_name(name)).collect(),
        };
        for value in function.reachable() {
            let instruction = &function[value];
            if !instruction.is_debug() {
                reader.offsets[value] = instruction.location.as_deref().and_then(|location| reader.locate(location));
                instruction.uses().for_each(|used| reader.users[used].push(value));
            } else if let Some((binding, operand)) =
                module.binding(function, instruction).zip(instruction.operands.first())
                && binding.variable.subprogram().is_some_and(|own| own.id == subprogram.id)
                && let Some(name) = binding.variable.name()
            {
                reader.records.push(Record { at: value, name, binding, operand });
            }
        }
        Some(reader)
    }

    fn locate(&self, location: &str) -> Option<usize> {
        let outermost = self.unit.module.debug_node(location)?.chain("inlinedAt").last()?;
        let file = outermost.chain("scope").find_map(|scope| scope.field("file"));
        let is_here = file == self.subprogram.field("file");
        self.file.offset(outermost.number("line")? as usize, outermost.number("column")? as usize).filter(|_| is_here)
    }

    /// What is likely to hold of each value.
    pub fn facts(&self) -> &SecondaryMap<Value, Constraints> {
        self.facts.get_or_init(|| guessed_facts(self.function))
    }

    pub fn side(&self) -> Side<'a> {
        Side { module: self.unit.module, function: self.function }
    }

    pub fn text(&self, node: Node) -> &'a str {
        self.file.of(node)
    }

    /// `None` for a jump and a phi too, whose places say little.
    pub fn offset(&self, value: Value) -> Option<usize> {
        let instruction = &self.function[value];
        self.offsets[value].filter(|_| !instruction.is_phi() && !check::is_jump(instruction))
    }

    pub fn is_in(&self, value: Value, span: &Range<usize>) -> bool {
        self.offset(value).is_some_and(|offset| span.contains(&offset))
    }

    /// Whether all of a step that has a place is within a span. `None` if none of it has.
    pub fn is_step_in(&self, step: &Step, span: &Range<usize>) -> Option<bool> {
        let mut offsets = step.values(self.function).into_iter().filter_map(|value| self.offset(value)).peekable();
        offsets.peek()?;
        Some(offsets.all(|offset| span.contains(&offset)))
    }

    /// The latest record of each variable, or of each part of one, when an instruction runs. The last to run comes first.
    pub fn records_at(&self, point: Value) -> Vec<&Record<'a>> {
        let mut seen = FxHashMap::default();
        let earlier = self.records.iter().rev().filter(|record| self.function.precedes(record.at, point));
        earlier
            .filter(|record| seen.insert((record.binding.variable.id, record.binding.fragment.clone()), ()).is_none())
            .collect()
    }

    /// The variable that a name stands for at a place: of those declared by then, the last.
    pub fn variable(&self, name: &str, offset: usize) -> Option<DebugNode<'a>> {
        let line = self.file.line_of(offset) as u64;
        let named = self.records.iter().filter(|record| record.name == name).map(|record| record.binding.variable);
        let retained = self.subprogram.list("retainedNodes").into_iter().flatten();
        let named = named.chain(retained.filter(|variable| variable.name().as_deref() == Some(name)));
        let declared_at = |variable: &DebugNode| variable.number("line").unwrap_or(0);
        named.filter(|variable| declared_at(variable) <= line).max_by_key(declared_at)
    }

    /// The mentions of a name in the definition.
    pub fn mentions(&self, name: &str) -> impl Iterator<Item = Node<'a>> {
        self.names.iter().copied().filter(move |&mention| self.text(mention) == name)
    }
}
