//! Putting results back into a function's text. Every change is an edit of a span, so all else stays byte for byte.

use super::editor::{Editor, NewText};
use super::names::{Names, number};
use super::partition::Partition;
use super::price::function_cost;
use crate::check::Origin;
use crate::engine::solve::Dialect;
use crate::ir::{Id, IdMap, IdSet, Op, Program};
use crate::llvm::{Block, Function, Kind, Module, Value};
use cranelift_entity::EntitySet;
use rustc_hash::FxHashMap;

/// New code for one value.
pub(super) struct Rewrite<'r> {
    /// The value, or for the result of a whole function its `ret`.
    pub root: Value,
    pub program: &'r Program,
    /// The program's nodes that are there already.
    pub existing: &'r IdMap<Value>,
}

impl Rewrite<'_> {
    pub fn reads(&self) -> Vec<Value> {
        let cone = self.program.dag.cone_until(&self.program.roots, |id| self.existing.contains_key(&id));
        cone.iter().filter_map(|id| self.existing.get(id).copied()).collect()
    }

    /// Whether its result is a new instruction, and not a constant or a value that exists.
    pub fn is_written(&self) -> bool {
        let root = self.program.root();
        self.program.dag[root].op.arity() > 0 && !self.existing.contains_key(&root)
    }
}

/// What becomes of code that was dead before any rewrite.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum DeadCode {
    Keep,
    Remove,
}

pub(super) struct Spliced {
    pub new: NewText,
    /// What the function now costs, instruction by instruction.
    pub cost: u32,
    /// The rewrites whose values are still needed, by their positions. Their order gives the numbers of changes.
    pub applied: Vec<usize>,
    /// For each of those, what its block is now called.
    pub blocks: Vec<String>,
    pub origins: Vec<Origin>,
}

/// Replaces all but a function's first `kept` instructions by the lines that `write` gives, which end in a return.
/// Debug records of the parameters stay.
pub(super) fn replace_body(
    module: &Module,
    function: &Function,
    kept: usize,
    write: impl FnOnce(&mut Editor) -> Vec<String>,
) -> NewText {
    let mut editor = Editor::new(module, function);
    let entry = &function.blocks[Block::ENTRY];
    for value in entry.values().skip(kept).filter(|&value| value != entry.terminator) {
        let instruction = &function[value];
        if !instruction.is_debug() || !instruction.uses().all(|used| function[used].is_parameter()) {
            editor.remove(instruction.span.clone());
        }
    }
    let last_return = function.reachable().rfind(|&value| matches!(function[value].kind, Kind::Return));
    let lines = write(&mut editor);
    let text = editor.located(&lines, last_return.unwrap_or(entry.terminator), entry.terminator);
    let end = function.values.values().next_back().map_or(0, |last| last.span.end);
    editor.replace(function[entry.terminator].span.start..end, text);
    editor.finish()
}

/// What stays of a function once it is rewritten.
#[derive(Default)]
struct Survivors {
    live: EntitySet<Value>,
    /// The branches that have died, each with the join that it becomes a jump to.
    jumps: FxHashMap<Value, Block>,
    /// The blocks that those jumps skip.
    gone: EntitySet<Block>,
}

/// Adds to `live` all that `seeds` need.
fn mark(
    function: &Function,
    live: &mut EntitySet<Value>,
    seeds: impl Iterator<Item = Value>,
    reads: impl Fn(Value) -> Vec<Value>,
) {
    let mut pending: Vec<Value> = seeds.collect();
    while let Some(value) = pending.pop() {
        if live.insert(value) && !function[value].is_debug() {
            pending.extend(reads(value));
        }
    }
}

impl Survivors {
    fn of(partition: &Partition, rewrites: &FxHashMap<Value, &Rewrite>, dead_code: DeadCode) -> Survivors {
        let function = partition.function;
        let must_stay = |value: &Value| !function[*value].is_logic && !partition.removable.contains(*value);
        let mut was_live = EntitySet::new();
        mark(function, &mut was_live, function.values.keys().filter(must_stay), |value| partition.reads(value));

        let reads =
            |value: Value| rewrites.get(&value).map_or_else(|| partition.reads(value), |rewrite| rewrite.reads());
        let is_seed = |value: &Value| must_stay(value) || (dead_code == DeadCode::Keep && !was_live.contains(*value));
        let mut survivors = Survivors::default();
        mark(function, &mut survivors.live, function.values.keys().filter(is_seed), reads);
        loop {
            survivors.find_jumps(partition);
            // A branch that no phi needs must stay all the same, unless its whole join goes.
            let is_stranded = |value: &Value| {
                !survivors.live.contains(*value)
                    && !survivors.jumps.contains_key(value)
                    && !survivors.gone.contains(function[*value].block)
            };
            let stranded: Vec<Value> =
                function.blocks.values().map(|block| block.terminator).filter(is_stranded).collect();
            if stranded.is_empty() {
                break;
            }
            mark(function, &mut survivors.live, stranded.into_iter(), reads);
        }
        survivors.live.extend(survivors.jumps.keys().copied());
        for value in survivors
            .gone
            .keys()
            .filter(|&block| survivors.gone.contains(block))
            .flat_map(|block| function.blocks[block].values())
        {
            survivors.live.remove(value);
        }
        survivors
    }

    fn find_jumps(&mut self, partition: &Partition) {
        self.jumps.clear();
        self.gone.clear();
        for (&block, join) in partition.joins.iter().filter(|(_, join)| join.is_pure) {
            let branch = partition.function.blocks[join.blocks[0]].terminator;
            if !self.live.contains(branch) {
                self.jumps.insert(branch, block);
                self.gone.extend(join.blocks[1..].iter().copied());
            }
        }
    }
}

/// A line of new code, and where it came from.
struct NewLine {
    text: String,
    origin: Origin,
}

struct Splicer<'s> {
    function: &'s Function,
    rewrites: FxHashMap<Value, &'s Rewrite<'s>>,
    survivors: Survivors,
    editor: Editor<'s>,
    names: Names<'s>,
    /// The new lines that go before, or in the place of, each instruction.
    inserts: FxHashMap<Value, Vec<NewLine>>,
    origins: Vec<Origin>,
}

/// A new root keeps the old one's name, unless there is no new instruction, or it is a number that would move.
fn keeps_name(function: &Function, value: Value, rewrite: &Rewrite) -> bool {
    let instruction = &function[value];
    let is_numbered_phi = instruction.is_phi_or_pad && instruction.name.as_deref().and_then(number).is_some();
    rewrite.is_written() && !is_numbered_phi
}

impl Splicer<'_> {
    /// Writes the code of a rewrite, to go at `place`.
    fn write(&mut self, rewrite: &Rewrite, change: usize, place: Value) {
        let root = rewrite.root;
        let names = rewrite.existing.iter().map(|(&id, &value)| (id, self.names.values[value].clone())).collect();
        let is_return = matches!(self.function[root].kind, Kind::Return);
        let is_named = keeps_name(self.function, root, rewrite) && !is_return;
        let own_name = if is_named { Some(self.names.values[root].as_str()) } else { None };
        let written = self.editor.write(rewrite.program, names, own_name, root);
        let lines = self.inserts.entry(place).or_default();
        for line in written.lines {
            let reads = line.operands.iter().map(|node| rewrite.existing.get(node.as_ref()?).copied()).collect();
            lines.push(NewLine { text: line.text, origin: Origin::New { change, reads } });
        }
        if is_return {
            let text = format!("ret {} {}{}", rewrite.program.width(), written.result, self.editor.location(root));
            lines.push(NewLine { text, origin: Origin::Kept(root) });
        }
        self.names.values[root] = written.result;
    }

    fn is_kept(&self, value: Value) -> bool {
        self.survivors.live.contains(value)
            && !self.rewrites.contains_key(&value)
            && !self.survivors.jumps.contains_key(&value)
    }

    fn edit_instruction(&mut self, value: Value) {
        let span = self.function[value].span.clone();
        let mut lines = self.inserts.remove(&value).unwrap_or_default();
        if let Some(&join) = self.survivors.jumps.get(&value) {
            let text = format!("br label {}{}", self.names.block(join), self.editor.location(value));
            lines.push(NewLine { text, origin: Origin::Jump(value) });
        }
        let separator = if lines.is_empty() { String::new() } else { self.editor.separator(value) };
        let text = lines.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join(&separator);
        self.origins.extend(lines.into_iter().map(|line| line.origin));
        if self.is_kept(value) {
            self.editor.replace(span.start..span.start, text + &separator);
            self.origins.push(Origin::Kept(value));
            self.names.rename(&mut self.editor, value);
        } else if text.is_empty() {
            self.editor.remove(span);
        } else {
            self.editor.replace(span, text);
        }
    }

    fn edit_block(&mut self, block: Block) {
        if self.survivors.gone.contains(block) {
            self.editor.remove_block(block);
            return;
        }
        self.names.relabel(&mut self.editor, block);
        for value in self.function.blocks[block].values() {
            self.edit_instruction(value);
        }
    }
}

/// Applies rewrites, which come in the order of the function, and removes what dies.
pub(super) fn splice(
    module: &Module,
    partition: &Partition,
    rewrites: &[Rewrite],
    dialect: Dialect,
    dead_code: DeadCode,
) -> Spliced {
    let function = partition.function;
    let by_root: FxHashMap<Value, &Rewrite> = rewrites.iter().map(|rewrite| (rewrite.root, rewrite)).collect();
    let survivors = Survivors::of(partition, &by_root, dead_code);
    let is_named = |value: Value| {
        survivors.live.contains(value) && by_root.get(&value).is_none_or(|rewrite| keeps_name(function, value, rewrite))
    };
    let names = Names::new(function, dialect, is_named, |block| !survivors.gone.contains(block));
    let mut splicer = Splicer {
        function,
        survivors,
        rewrites: by_root,
        editor: Editor::new(module, function),
        names,
        inserts: FxHashMap::default(),
        origins: Vec::new(),
    };

    let applied: Vec<usize> =
        (0..rewrites.len()).filter(|&at| splicer.survivors.live.contains(rewrites[at].root)).collect();
    let mut after_phis: FxHashMap<Block, Value> = FxHashMap::default();
    let mut cost = 0;
    let mut reused = Vec::new();
    for (change, rewrite) in applied.iter().map(|&at| &rewrites[at]).enumerate() {
        let block = function[rewrite.root].block;
        let first_other =
            || function.blocks[block].values().find(|&value| !function[value].is_phi_or_pad).unwrap_or(rewrite.root);
        splicer.write(rewrite, change, rewrite.root.max(*after_phis.entry(block).or_insert_with(first_other)));
        let Program { dag, .. } = rewrite.program;
        cost += dialect.target.price(dag, rewrite.program.root(), &rewrite.existing.keys().copied().collect()).value;
        reused.extend(rewrite.reads());
    }
    for block in function.blocks.keys() {
        splicer.edit_block(block);
    }
    cost += function_cost(function, dialect.target, |value| splicer.is_kept(value), &reused);
    let blocks = applied.iter().map(|&at| splicer.names.block(function[rewrites[at].root].block)).collect();
    Spliced { new: splicer.editor.finish(), cost, applied, blocks, origins: splicer.origins }
}

/// An overflow bit and the sum beside it are priced as one instruction, so new code that needs both writes both.
pub(super) fn forget_split_pairs(program: &Program, free: &[Id], existing: &mut IdMap<Value>) {
    let dag = &program.dag;
    let mut cone = dag.cone_until(&program.roots, |id| free.contains(&id));
    cone.retain(|id| !free.contains(id));
    let mut rewritten = IdSet::default();
    for &id in &cone {
        if let Some(bit) = dag.overflow_bit_of(id, &cone) {
            rewritten.extend([id, bit]);
        }
    }
    for &id in cone.iter().filter(|&&id| dag[id].op != Op::Input) {
        if rewritten.contains(&id) || dag[id].args().iter().any(|arg| rewritten.contains(arg)) {
            rewritten.insert(id);
            existing.remove(&id);
        }
    }
}
