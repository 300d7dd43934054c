//! Putting results back into a function's text. Every change is an edit of a span, so all else stays byte for byte.

use super::partition::{Partition, function_cost};
use crate::ir::{Id, IdMap, Op, Program};
use crate::llvm::write::Writer;
use crate::llvm::{Function, Kind, Value};
use crate::solve::Dialect;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Range;

/// New code for one value.
pub(super) struct Rewrite<'r> {
    /// The value, or for the result of a whole function its `ret`.
    pub root: Value,
    pub program: &'r Program,
    /// The program's nodes that are there already.
    pub existing: IdMap<Value>,
}

impl Rewrite<'_> {
    fn reads(&self) -> Vec<Value> {
        let cone = self.program.dag.cone_until(&[self.program.root()], |id| self.existing.contains_key(&id));
        cone.iter().filter_map(|id| self.existing.get(id).copied()).collect()
    }
}

#[derive(Default)]
pub(crate) struct Edits {
    pub spans: Vec<(Range<usize>, String)>,
    /// The declarations that new code needs, by name.
    pub declarations: BTreeMap<String, String>,
}

/// Writes lines of new code in the style of the function around them.
struct Scribe<'s> {
    text: &'s str,
    function: &'s Function,
    taken: FxHashSet<&'s str>,
    count: usize,
    edits: Edits,
}

impl<'s> Scribe<'s> {
    fn new(text: &'s str, function: &'s Function) -> Self {
        let names = function.instructions.iter().filter_map(|instruction| instruction.name.as_deref());
        let taken = names
            .chain(function.blocks.iter().map(|block| block.name.as_str()))
            .map(|name| name[1..].trim_matches('"'))
            .collect();
        Scribe { text, function, taken, count: 0, edits: Edits::default() }
    }

    fn line_start(&self, at: usize) -> usize {
        self.text[..at].trim_end_matches([' ', '\t']).len()
    }

    /// What goes between two lines that are indented as the instruction is.
    fn separator(&self, value: Value) -> String {
        let start = self.function.instructions[value].span.start;
        let before = &self.text[..self.line_start(start)];
        format!("{}{}", if before.ends_with("\r\n") { "\r\n" } else { "\n" }, &self.text[before.len()..start])
    }

    fn location(&self, value: Value) -> String {
        self.function.instructions[value].location.as_ref().map_or(String::new(), |node| format!(", !dbg {node}"))
    }

    /// Removes a span, with its line if nothing else is on it.
    fn remove(&mut self, span: Range<usize>) {
        let (start, after) = (self.line_start(span.start), self.text[span.end..].trim_start_matches([' ', '\t']));
        let ending = ["\r\n", "\n"]
            .into_iter()
            .find(|ending| after.starts_with(ending))
            .filter(|_| self.text[..start].ends_with('\n'));
        self.edits
            .spans
            .push((ending.map_or(span, |ending| start..self.text.len() - after.len() + ending.len()), String::new()));
    }

    /// The lines for a rewrite, located as `place` is, and how its result is spelt.
    fn write(
        &mut self,
        program: &Program,
        names: IdMap<String>,
        own_name: Option<String>,
        place: Value,
    ) -> (Vec<String>, String) {
        let mut writer = Writer::new(&program.dag, names);
        writer.write(program.root(), |id| match own_name.clone().filter(|_| id == Some(program.root())) {
            Some(name) => name,
            None => loop {
                self.count += 1;
                if !self.taken.contains(format!("bs.{}", self.count).as_str()) {
                    break format!("%bs.{}", self.count);
                }
            },
        });
        self.edits.declarations.append(&mut writer.declarations);
        (writer.lines.iter().map(|line| line.clone() + &self.location(place)).collect(), writer.name(program.root()))
    }
}

fn number(name: &str) -> Option<u32> {
    name[1..].parse().ok()
}

/// Replaces all of a function's blocks by one. Debug records of the parameters stay.
pub(super) fn replace_body(text: &str, function: &Function, program: &Program, parameters: &IdMap<Value>) -> Edits {
    let mut scribe = Scribe::new(text, function);
    let is_kept = |value: &Value| {
        let instruction = &function.instructions[*value];
        matches!(instruction.kind, Kind::Debug)
            && instruction.uses().all(|used| matches!(function.instructions[used].kind, Kind::Parameter))
    };
    let (last, end) =
        (function.blocks[0].terminator(), function.instructions[function.instructions.len() - 1].span.end);
    (function.blocks[0].instructions.start..last)
        .filter(|value| !is_kept(value))
        .for_each(|value| scribe.remove(function.instructions[value].span.clone()));
    let place =
        function.reachable().rfind(|&value| matches!(function.instructions[value].kind, Kind::Return)).unwrap_or(last);
    let names =
        parameters.iter().filter_map(|(&id, &value)| Some((id, function.instructions[value].name.clone()?))).collect();
    let (mut lines, result) = scribe.write(program, names, None, place);
    lines.push(format!("ret {} {result}{}", program.width(), scribe.location(place)));
    scribe.edits.spans.push((function.instructions[last].span.start..end, lines.join(&scribe.separator(last))));
    scribe.edits
}

/// Which instructions are still needed. Code that was dead all along is kept, unless `sweeps`.
fn liveness(partition: &Partition, rewrites: &FxHashMap<Value, &Rewrite>, sweeps: bool) -> Vec<bool> {
    let function = partition.function;
    let is_debug = |value: Value| matches!(function.instructions[value].kind, Kind::Debug);
    let mark = |is_seed: &dyn Fn(Value) -> bool, reads: &dyn Fn(Value) -> Vec<Value>| {
        let mut live = vec![false; function.instructions.len()];
        let mut pending: Vec<Value> = (0..live.len()).filter(|&value| is_seed(value)).collect();
        while let Some(value) = pending.pop() {
            if !std::mem::replace(&mut live[value], true) && !is_debug(value) {
                pending.extend(reads(value));
            }
        }
        live
    };
    let has_effect = |value: Value| !function.instructions[value].is_logic() && !partition.is_removable[value];
    let was_live = mark(&has_effect, &|value| partition.reads(value));
    let new_reads =
        |value: Value| rewrites.get(&value).map_or_else(|| partition.reads(value), |rewrite| rewrite.reads());
    mark(&|value| has_effect(value) || (!was_live[value] && !sweeps), &new_reads)
}

/// Applies rewrites, which come in the order of the function, and removes what dies. Also returns what the function
/// then costs, instruction by instruction.
pub(super) fn splice(
    text: &str,
    partition: &Partition,
    rewrites: &[Rewrite],
    dialect: Dialect,
    sweeps: bool,
) -> (Edits, u32) {
    let (function, instructions) = (partition.function, &partition.function.instructions);
    let by_root: FxHashMap<Value, &Rewrite> = rewrites.iter().map(|rewrite| (rewrite.root, rewrite)).collect();
    let (mut live, mut scribe) = (liveness(partition, &by_root, sweeps), Scribe::new(text, function));

    // A branch that has died becomes a jump to its join, and the blocks in between go.
    let mut gone = vec![false; function.blocks.len()];
    let mut jumps = FxHashMap::default();
    for (&block, join) in
        partition.joins.iter().filter(|(_, join)| join.is_pure && !live[function.blocks[join.approach[0]].terminator()])
    {
        jumps.insert(function.blocks[join.approach[0]].terminator(), block);
        join.approach[1..].iter().for_each(|&inner| gone[inner] = true);
    }
    for value in (0..live.len()).filter(|&value| !matches!(instructions[value].kind, Kind::Parameter)) {
        live[value] = (live[value] || jumps.contains_key(&value)) && !gone[instructions[value].block];
    }

    // A new root keeps the old one's name, unless there is no new instruction, or it is a number that would move.
    let keeps_name = |value: Value| {
        let Some(rewrite) = by_root.get(&value) else { return live[value] };
        let is_written = rewrite.program.dag[rewrite.program.root()].op.arity() > 0
            && !rewrite.existing.contains_key(&rewrite.program.root());
        live[value]
            && is_written
            && !(instructions[value].leads && instructions[value].name.as_deref().and_then(number).is_some())
    };
    // Before LLVM 19, and wherever a block's number is implied, numbers may not skip.
    let mut freed: Vec<u32> = Vec::new();
    if !dialect.is_at_least(19) || function.blocks[1..].iter().any(|block| block.label.is_none()) {
        freed.extend(
            (0..live.len())
                .filter(|&value| !keeps_name(value))
                .filter_map(|value| number(instructions[value].name.as_ref()?)),
        );
        freed.extend(
            (0..gone.len()).filter(|&block| gone[block]).filter_map(|block| number(&function.blocks[block].name)),
        );
        freed.sort_unstable();
    }
    let renumbered = |name: &str| {
        number(name)
            .map_or(name.to_owned(), |old| format!("%{}", old - freed.partition_point(|&other| other < old) as u32))
    };
    let mut spellings: Vec<String> = (0..live.len())
        .map(|value| instructions[value].name.as_deref().filter(|_| live[value]).map_or("poison".into(), renumbered))
        .collect();

    let (mut added, mut reused) = (0, Vec::new());
    let mut inserts: BTreeMap<Value, Vec<String>> = BTreeMap::new();
    for rewrite in rewrites.iter().filter(|rewrite| live[rewrite.root]) {
        let (root, program) = (rewrite.root, rewrite.program);
        let names = rewrite.existing.iter().map(|(&id, &value)| (id, spellings[value].clone())).collect();
        let is_return = matches!(instructions[root].kind, Kind::Return);
        let (mut lines, result) =
            scribe.write(program, names, (keeps_name(root) && !is_return).then(|| spellings[root].clone()), root);
        lines.extend(is_return.then(|| format!("ret {} {result}{}", program.width(), scribe.location(root))));
        let place = (root..).find(|&value| !instructions[value].leads).unwrap_or(root);
        inserts.entry(place).or_default().extend(lines);
        added += dialect.target.price(&program.dag, program.root(), &rewrite.existing.keys().copied().collect()).value;
        reused.extend(rewrite.reads());
        spellings[root] = result;
    }

    for (block, old) in function.blocks.iter().enumerate() {
        let span = |value: Value| instructions[value].span.clone();
        if gone[block] {
            scribe.remove(
                old.label.as_ref().map_or(span(old.instructions.start).start, |label| label.start)
                    ..span(old.terminator()).end,
            );
            continue;
        }
        let label = old.label.clone().filter(|_| renumbered(&old.name) != old.name);
        scribe.edits.spans.extend(label.map(|label| (label, renumbered(&old.name)[1..].to_owned())));
        for value in old.instructions.clone() {
            let (instruction, mut lines, separator) =
                (&instructions[value], inserts.remove(&value).unwrap_or_default(), scribe.separator(value));
            lines.extend(
                jumps
                    .get(&value)
                    .map(|&to| format!("br label {}{}", renumbered(&function.blocks[to].name), scribe.location(value))),
            );
            if !live[value] || by_root.contains_key(&value) || jumps.contains_key(&value) {
                match lines.is_empty() {
                    true => scribe.remove(span(value)),
                    false => scribe.edits.spans.push((span(value), lines.join(&separator))),
                }
                continue;
            }
            let start = span(value).start;
            scribe.edits.spans.extend((!lines.is_empty()).then(|| (start..start, lines.join(&separator) + &separator)));
            let own = instruction.name.as_ref().map(|name| (value, start..start + name.len()));
            let values = instruction
                .mentions
                .iter()
                .cloned()
                .chain(own)
                .filter(|(used, _)| instructions[*used].name.as_ref() != Some(&spellings[*used]));
            scribe.edits.spans.extend(values.map(|(used, span)| (span, spellings[used].clone())));
            let blocks = instruction.targets.iter().map(|(to, span)| (span.clone(), &function.blocks[*to].name));
            scribe.edits.spans.extend(
                blocks.filter(|(_, name)| renumbered(name) != **name).map(|(span, name)| (span, renumbered(name))),
            );
        }
    }
    let stays = |value: Value| live[value] && !by_root.contains_key(&value) && !jumps.contains_key(&value);
    (scribe.edits, added + function_cost(function, dialect.target, stays, &reused))
}

/// An overflow bit and the sum beside it are priced as one instruction, so new code that needs both writes both.
pub(super) fn forget_split_pairs(program: &Program, free: &[Id], existing: &mut IdMap<Value>) {
    let mut cone = program.dag.cone_until(&[program.root()], |id| free.contains(&id));
    cone.retain(|id| !free.contains(id));
    let mut stale: FxHashSet<Id> =
        cone.iter().filter_map(|&id| Some([id, program.dag.overflow_bit_of(id, &cone)?])).flatten().collect();
    for &id in cone.iter().filter(|&&id| program.dag[id].op != Op::Input) {
        if stale.contains(&id) || program.dag[id].args().iter().any(|arg| stale.contains(arg)) {
            stale.insert(id);
            existing.remove(&id);
        }
    }
}
