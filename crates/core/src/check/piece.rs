//! A piece of a function, cut out as a function of its own.
//!
//! A piece has one way in and one way on, so it could be a call. Its inputs are that call's arguments, and what later code
//! reads of it are the results. Whatever refines the piece as a function may stand in its place.

use super::outline::is_effect;
use crate::llvm::{Block, Function, Instruction, Kind, Operand, Type, Value};
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;
use std::fmt::Write;

const ENTRY: &str = "piece.entry";
const EXIT: &str = "piece.exit";

#[derive(Clone, Debug, Default)]
pub struct Piece {
    /// Instructions of one block, in order. New code takes the place of the last.
    pub head: Vec<Value>,
    /// If that is a branch, the blocks that it leads through, and the one that all ways then come to.
    pub blocks: Vec<Block>,
    pub exit: Option<Block>,
    /// Earlier logic, in order, which stays where it is. The piece gets a copy, and so knows more of its inputs.
    pub context: Vec<Value>,
}

/// A piece that is known to be one, with its boundary.
pub struct Cut<'f> {
    pub function: &'f Function,
    pub(super) text: &'f str,
    pub piece: Piece,
    /// All that goes when the piece is replaced. That includes the exit's phis, if only the piece leads there.
    members: FxHashSet<Value>,
    pub inputs: Vec<Value>,
    /// The members that later code reads, and the exit's other phis where the piece decides their value.
    pub outputs: Vec<Value>,
}

/// Whether an instruction only computes, or accesses memory that it is given.
pub fn may_be_in_piece(instruction: &Instruction) -> bool {
    !matches!(instruction.kind, Kind::Parameter | Kind::Alloca { .. } | Kind::Call(_) | Kind::Return | Kind::Opaque(_))
}

/// Whether an instruction gives the same value wherever it is repeated.
pub fn may_be_context(instruction: &Instruction) -> bool {
    matches!(instruction.kind, Kind::Op(..) | Kind::Gep(_)) && !instruction.is_freeze()
}

/// Whether [`Type`]'s own spelling of it is LLVM's.
fn is_passable(ty: &Type) -> bool {
    matches!(ty.scalar(), Type::Int(_)) || *ty == Type::Pointer(0)
}

/// A name that is not a number, since those must come in order.
fn unnumbered(name: &str) -> String {
    if name[1..].parse::<u32>().is_ok() { format!("%piece.value.{}", &name[1..]) } else { name.to_owned() }
}

/// An instruction's text, with other names for its result, its operands and its targets.
pub(super) fn renamed(
    text: &str,
    instruction: &Instruction,
    own_name: &str,
    value_name: impl Fn(Value) -> String,
    block_name: impl Fn(Block) -> String,
) -> String {
    with_operands(text, instruction, own_name, |at| instruction.operands[at].value().map(&value_name), block_name)
}

/// The same, with other text for any operand, which is given by its position.
pub(super) fn with_operands(
    text: &str,
    instruction: &Instruction,
    own_name: &str,
    mut operand: impl FnMut(usize) -> Option<String>,
    block_name: impl Fn(Block) -> String,
) -> String {
    let mut holes = Vec::new();
    if let Some(name) = &instruction.name {
        holes.push((instruction.span.start..instruction.span.start + name.len(), own_name.to_owned()));
    }
    for (at, span) in instruction.operand_spans.iter().enumerate() {
        holes.extend(operand(at).map(|text| (span.clone(), text)));
    }
    for (&block, span) in instruction.targets.iter().zip(&instruction.target_spans) {
        holes.push((span.clone(), block_name(block)));
    }
    holes.sort_by_key(|(span, _)| span.start);
    let mut line = String::new();
    let mut at = instruction.span.start;
    for (span, name) in holes {
        line.extend([&text[at..span.start], &name]);
        at = span.end;
    }
    line + &text[at..instruction.span.end]
}

impl<'f> Cut<'f> {
    /// `None` if it is not a piece. `text` is what the function's spans are of.
    pub fn new(function: &'f Function, text: &'f str, piece: Piece) -> Option<Cut<'f>> {
        let mut members: FxHashSet<Value> = piece.head.iter().copied().collect();
        members.extend(piece.blocks.iter().flat_map(|&block| function.blocks[block].values()));
        let mut cut = Cut { function, text, piece, members, inputs: Vec::new(), outputs: Vec::new() };
        if function.not_editable.is_some() || !cut.has_plain_head() || !cut.has_one_way_through() {
            return None;
        }
        if let Some(exit) = cut.piece.exit
            && function.cfg.predecessors[exit].iter().all(|&from| cut.has_edges_from(from))
        {
            cut.members.extend(cut.exit_phis());
        }
        let is_context = |&value: &Value| {
            may_be_context(&function[value]) && !cut.contains(value) && function.precedes(value, cut.last())
        };
        if !cut.members.iter().all(|&member| may_be_in_piece(&function[member]))
            || !cut.piece.context.iter().all(is_context)
        {
            return None;
        }
        cut.find_boundary();
        let is_passed = cut.inputs.iter().chain(&cut.outputs).all(|&value| is_passable(&function[value].ty));
        if !is_passed || cut.may_access_null() {
            return None;
        }
        Some(cut)
    }

    /// The proof takes it that nothing is at address zero.
    fn may_access_null(&self) -> bool {
        let is_access = |&member: &Value| matches!(self.function[member].kind, Kind::Load { .. } | Kind::Store { .. });
        self.function.attributes.has("null_pointer_is_valid") && self.members.iter().any(is_access)
    }

    pub fn contains(&self, value: Value) -> bool {
        self.members.contains(&value)
    }

    /// The instruction whose place new code takes.
    pub fn last(&self) -> Value {
        self.piece.head[self.piece.head.len() - 1]
    }

    pub fn head_block(&self) -> Block {
        self.function[self.last()].block
    }

    /// Whether the edges that leave a block are the piece's.
    pub fn has_edges_from(&self, block: Block) -> bool {
        self.contains(self.function.blocks[block].terminator)
    }

    fn exit_phis(&self) -> Vec<Value> {
        let values = self.piece.exit.into_iter().flat_map(|exit| self.function.blocks[exit].values());
        values.take_while(|&value| self.function[value].is_phi()).collect()
    }

    /// Whether a value is a phi that stays, with one way in for all of the piece's.
    pub fn is_shared_phi(&self, value: Value) -> bool {
        let instruction = &self.function[value];
        instruction.is_phi() && Some(instruction.block) == self.piece.exit && !self.contains(value)
    }

    /// What a shared phi is on every way through the piece, if that is from outside it.
    pub fn passes_through(&self, phi: Value) -> Option<&'f Operand> {
        let instruction = &self.function[phi];
        let ways = instruction.targets.iter().zip(&instruction.operands);
        let mut own = ways.filter(|(from, _)| self.has_edges_from(**from)).map(|(_, operand)| operand);
        let first = own.next()?;
        let is_from_inside = first.value().is_some_and(|value| self.contains(value));
        if is_from_inside || own.any(|other| other != first) {
            return None;
        }
        Some(first)
    }

    /// Whether the head's instructions may all be moved down to the last, past the others that stand among them.
    fn has_plain_head(&self) -> bool {
        let (function, head) = (self.function, &self.piece.head);
        if head.is_empty() || !head.is_sorted_by(|a, b| a < b) || !function.is_reachable(self.last()) {
            return false;
        }
        if head.iter().any(|&value| function[value].block != self.head_block() || function[value].is_phi_or_pad) {
            return false;
        }
        let (mut has_loaded, mut has_stored) = (false, false);
        let extent = head[0]..=self.last();
        for value in function.blocks[self.head_block()].values().filter(|value| extent.contains(value)) {
            let instruction = &function[value];
            let is_load = matches!(instruction.kind, Kind::Load { .. });
            if self.contains(value) {
                has_loaded |= is_load;
                has_stored |= matches!(instruction.kind, Kind::Store { .. });
                continue;
            }
            let only_computes = !is_effect(instruction) || matches!(instruction.kind, Kind::Op(..));
            let conflicts = !only_computes && (has_stored || (has_loaded && !is_load));
            let reads_member = !instruction.is_debug() && instruction.uses().any(|used| self.contains(used));
            if conflicts || reads_member {
                return false;
            }
        }
        true
    }

    fn has_one_way_through(&self) -> bool {
        let (function, blocks, start) = (self.function, &self.piece.blocks, self.head_block());
        let Some(exit) = self.piece.exit else { return blocks.is_empty() && !self.has_edges_from(start) };
        let is_entered_from_inside = |&block: &Block| {
            function.cfg.is_reachable(block)
                && function.cfg.predecessors[block].iter().all(|&from| self.has_edges_from(from))
        };
        let stays_inside =
            |&block: &Block| function.terminator(block).targets.iter().all(|to| *to == exit || blocks.contains(to));
        self.has_edges_from(start)
            && ![start, exit, Block::ENTRY].iter().any(|block| blocks.contains(block))
            && blocks.iter().all(is_entered_from_inside)
            && blocks.iter().chain([&start]).all(stays_inside)
            && function.cfg.predecessors[exit].iter().any(|&from| self.has_edges_from(from))
    }

    fn find_boundary(&mut self) {
        let function = self.function;
        let mut read_inside = BTreeSet::new();
        let mut outputs = BTreeSet::new();
        for (user, instruction) in function.values.iter().filter(|(_, instruction)| !instruction.is_debug()) {
            let is_decided_inside = self.is_shared_phi(user) && self.passes_through(user).is_none();
            if is_decided_inside {
                outputs.insert(user);
            }
            for (at, operand) in instruction.operands.iter().enumerate() {
                let Some(used) = operand.value() else { continue };
                if self.contains(user) || (is_decided_inside && self.has_edges_from(instruction.targets[at])) {
                    read_inside.insert(used);
                } else if self.contains(used) {
                    outputs.insert(used);
                }
            }
        }
        read_inside.extend(self.piece.context.iter().flat_map(|&value| function[value].uses()));
        read_inside.retain(|value| !self.contains(*value) && !self.piece.context.contains(value));
        self.inputs = read_inside.into_iter().collect();
        self.outputs = outputs.into_iter().collect();
    }

    /// What a value is called in the cut-out function.
    pub fn name(&self, value: Value) -> String {
        self.function[value].name.as_deref().map_or(String::new(), unnumbered)
    }

    fn operand(&self, user: Value, at: usize) -> String {
        let instruction = &self.function[user];
        match instruction.operands[at].value() {
            Some(value) => self.name(value),
            None => self.text[instruction.operand_spans[at].clone()].to_owned(),
        }
    }

    /// A block as a phi names it. The head's block is the entry there, though it may be the exit of a branch.
    fn label_in_phi(&self, block: Block) -> String {
        if block == self.head_block() { format!("%{ENTRY}") } else { self.label(block) }
    }

    fn label(&self, block: Block) -> String {
        if Some(block) == self.piece.exit { format!("%{EXIT}") } else { unnumbered(&self.function.blocks[block].name) }
    }

    fn lines(&self, values: impl IntoIterator<Item = Value>) -> String {
        let mut lines = String::new();
        for value in values.into_iter().filter(|&value| !self.function[value].is_debug()) {
            let instruction = &self.function[value];
            let label = |block: Block| if instruction.is_phi() { self.label_in_phi(block) } else { self.label(block) };
            let line = renamed(self.text, instruction, &self.name(value), |used| self.name(used), label);
            writeln!(lines, "  {line}").expect("it is a string");
        }
        lines
    }

    /// A function with the piece's inputs and context that runs `body`, and returns an operand for each output.
    pub(super) fn with_body(&self, body: &str, results: &[String]) -> String {
        let function = self.function;
        let parameter = |&input: &Value| {
            let is_defined = function[input].attributes.noundef || function[input].is_freeze();
            format!("{}{} {}", function[input].ty, if is_defined { " noundef" } else { "" }, self.name(input))
        };
        let parameters = self.inputs.iter().map(parameter).collect::<Vec<_>>().join(", ");
        let types: Vec<String> = self.outputs.iter().map(|&output| function[output].ty.to_string()).collect();
        let mut end = String::new();
        let (result_type, result) = match &types[..] {
            [] => ("void".to_owned(), String::new()),
            [only] => (only.clone(), results[0].clone()),
            _ => {
                let all = format!("{{ {} }}", types.join(", "));
                let mut so_far = "poison".to_owned();
                for (at, (ty, result)) in types.iter().zip(results).enumerate() {
                    end += &format!("  %piece.results.{at} = insertvalue {all} {so_far}, {ty} {result}, {at}\n");
                    so_far = format!("%piece.results.{at}");
                }
                (all, so_far)
            }
        };
        let context = self.lines(self.piece.context.iter().copied());
        format!(
            "define {result_type} @piece({parameters}) {{\n{ENTRY}:\n{context}{body}{end}  ret {result_type} {result}\n}}"
        )
    }

    /// The piece as the text of a function. Its first instructions are the context.
    pub fn as_function(&self) -> String {
        let function = self.function;
        let mut body = self.lines(self.piece.head.iter().copied());
        for &block in &self.piece.blocks {
            body += &format!("{}:\n{}", &self.label(block)[1..], self.lines(function.blocks[block].values()));
        }
        if self.piece.exit.is_some() {
            body += &format!("{EXIT}:\n{}", self.lines(self.exit_phis().into_iter().filter(|&phi| self.contains(phi))));
        }
        let mut results = Vec::new();
        for (number, &output) in self.outputs.iter().enumerate() {
            if self.contains(output) {
                results.push(self.name(output));
                continue;
            }
            // Round a loop, a shared phi may be an input as well, so what it becomes has another name.
            let ways = function[output].targets.iter().enumerate().filter(|(_, from)| self.has_edges_from(**from));
            let ways = ways.map(|(at, &from)| format!("[ {}, {} ]", self.operand(output, at), self.label_in_phi(from)));
            let name = format!("%piece.result.{number}");
            body += &format!("  {name} = phi {} {}\n", function[output].ty, ways.collect::<Vec<_>>().join(", "));
            results.push(name);
        }
        self.with_body(&body, &results)
    }
}
