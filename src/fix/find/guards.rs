//! What is known where a cut starts: the tests that lead to it, and the range of each input.
//!
//! Only what is written in plain numbers counts, since another build may give a name another value.

use super::cut::Cutter;
use super::signature::Guard;
use crate::check::{self, CutWriter, Wanted};
use crate::fix::project::Language;
use crate::fix::source::words;
use crate::fix::syntax;
use crate::llvm::{Block, Kind, Value};

/// How many of the nearest tests are assumed, and how many instructions a fact may rest on.
const MAX_TESTS: usize = 6;
const MAX_PREMISES: usize = 8;

/// The guard that a condition, which `body` computes, has some value.
fn requiring(body: String, condition: &str, truth: bool) -> Guard {
    let [yes, no] = if truth { ["%holds", "%dead"] } else { ["%dead", "%holds"] };
    Guard { body, ending: format!("  br i1 {condition}, label {yes}, label {no}\nholds:\n  ret void\n") }
}

impl Cutter<'_> {
    /// The line that an instruction comes from, if every build has that and it names no constant.
    fn plain_line(&self, value: Value) -> Option<&str> {
        let (reader, file) = (self.reader, self.reader.file);
        let offset = reader.offset(value)?;
        let line = &file.text[file.span_of_line(file.line_of(offset))?];
        let node = reader.node.descendant_for_byte_range(offset, offset + 1)?;
        let code = line.split("//").next().unwrap_or_default();
        let is_plain = !syntax::is_conditional(node, reader.node, file)
            && !words(code).any(|word| reader.is_named_constant(word) || reader.unit.is_macro(word));
        is_plain.then_some(line)
    }

    /// Whether the few instructions that compute a value from its inputs are all plain.
    fn is_plain(&self, value: Value, is_leaf: impl Fn(Value) -> bool) -> bool {
        let function = self.reader.function;
        let mut premises = vec![value];
        for at in 0..=MAX_PREMISES {
            let Some(&premise) = premises.get(at) else { return true };
            if is_leaf(premise) || !check::is_pure(&function[premise]) {
                continue;
            }
            if function[premise].location.is_some() && self.plain_line(premise).is_none() {
                return false;
            }
            premises.extend(function[premise].uses());
        }
        false
    }

    /// The branch that alone leads to a block, and the value of its condition.
    fn test_before(&self, block: Block) -> Option<(Value, bool)> {
        let function = self.reader.function;
        let &[from] = &function.cfg.predecessors[block][..] else { return None };
        let branch = function.blocks[from].terminator;
        (matches!(function[branch].kind, Kind::Branch) && function[branch].targets.len() == 2)
            .then(|| (branch, function[branch].targets[0] == block))
    }

    /// One for each thing that is known before `start`. `input` names the cut's inputs.
    pub fn guards(&self, start: Value, trusts_assertions: bool, input: &dyn Fn(Value) -> Option<String>) -> Vec<Guard> {
        let (reader, function) = (self.reader, self.reader.function);
        let mut guards = Vec::new();
        let dominators = std::iter::successors(Some(function[start].block), |&block| function.cfg.dominator[block]);
        for (branch, truth) in dominators.filter_map(|block| self.test_before(block)).take(MAX_TESTS) {
            let Some((condition, line)) = function[branch].uses().next().zip(self.plain_line(branch)) else { continue };
            // Rust's `assert!` is in every build.
            let may_be_left_out = reader.file.language != Language::Rust && words(line).any(syntax::is_assertion);
            if (trusts_assertions || !may_be_left_out)
                && !function[condition].is_phi()
                && self.is_plain(condition, |value| input(value).is_some())
            {
                let written = CutWriter::new(reader.side(), &[], input).write(&[Wanted::Value(condition)]);
                guards.extend(written.map(|(body, operands)| requiring(body, &operands[0], truth)));
            }
        }
        let mut inputs: Vec<(Value, usize)> = self.named.iter().map(|(&value, &position)| (value, position)).collect();
        inputs.sort_unstable();
        for (value, position) in inputs.into_iter().filter(|&(value, _)| check::is_pure(&function[value])) {
            let Some(width) = function[value].width() else { continue };
            let is_cast = |premise: Value| matches!(function[premise].kind, Kind::Op(crate::ir::Op::ZExt, _));
            let zeros = reader.facts()[value].zeros;
            if zeros != 0
                && !function[value].uses().any(|used| function[used].is_phi())
                && self.is_plain(value, is_cast)
            {
                let body = format!(
                    "entry:\n  %high = and {width} %in{position}, {}\n  %none = icmp eq {width} %high, 0\n",
                    width.signed(zeros)
                );
                guards.push(requiring(body, "%none", true));
            }
        }
        guards
    }
}
