//! Making jumps of the branches whose conditions have turned out constant, and removing what then never runs.

use super::editor::{Editor, NewText};
use super::job::Job;
use super::names::Names;
use super::{Item, cost_of};
use crate::check::{Hints, Pruning, Side, check_edit, is_jump, is_removable, only_target};
use crate::engine::cost::Target;
use crate::engine::solve::Dialect;
use crate::llvm::{Block, Function, Instruction, Kind, Module, Value};
use cranelift_entity::EntitySet;
use rustc_hash::{FxHashMap, FxHashSet};

/// The blocks that a terminator may still lead to, once for each edge.
fn successors(function: &Function, block: Block) -> Vec<Block> {
    let terminator = function.terminator(block);
    only_target(terminator).map_or_else(|| terminator.targets.clone(), |only| vec![only])
}

fn running_blocks(function: &Function) -> EntitySet<Block> {
    let mut running = EntitySet::new();
    let mut pending = vec![Block::ENTRY];
    while let Some(block) = pending.pop() {
        if running.insert(block) {
            pending.extend(successors(function, block));
        }
    }
    running
}

/// The positions of a phi's ways in that remain.
fn open_ways(function: &Function, running: &EntitySet<Block>, phi: Value) -> Vec<usize> {
    let instruction = &function[phi];
    let is_open = |&at: &usize| {
        let from = instruction.targets[at];
        match only_target(function.terminator(from)) {
            _ if !running.contains(from) => false,
            Some(only) => only == instruction.block && !instruction.targets[..at].contains(&from),
            None => true,
        }
    };
    (0..instruction.targets.len()).filter(is_open).collect()
}

/// The values that stay: those with an effect, those that were never read, and what these read.
fn staying_values(function: &Function, running: &EntitySet<Block>) -> EntitySet<Value> {
    let mut was_read = EntitySet::new();
    was_read.extend(function.values.values().filter(|user| !user.is_debug()).flat_map(|user| user.uses()));
    let must_stay = |&value: &Value| !is_removable(&function[value]) || !was_read.contains(value);
    let runs = |&value: &Value| running.contains(function[value].block);
    let mut pending: Vec<Value> = function.values.keys().filter(runs).filter(must_stay).collect();
    let mut staying = EntitySet::new();
    while let Some(value) = pending.pop() {
        let instruction = &function[value];
        if !staying.insert(value) || instruction.is_debug() {
            continue;
        }
        if instruction.is_phi() {
            pending.extend(
                open_ways(function, running, value).into_iter().filter_map(|at| instruction.operands[at].value()),
            );
        } else {
            pending.extend(instruction.uses());
        }
    }
    staying
}

fn pruned_text(
    module: &Module,
    function: &Function,
    dialect: Dialect,
    running: &EntitySet<Block>,
    staying: &EntitySet<Value>,
) -> NewText {
    let mut editor = Editor::new(module, function);
    let names = Names::new(function, dialect, |value| staying.contains(value), |block| running.contains(block));
    for (block, data) in function.blocks.iter() {
        if !running.contains(block) {
            editor.remove_block(block);
            continue;
        }
        names.relabel(&mut editor, block);
        for value in data.values() {
            let instruction = &function[value];
            let ways = if instruction.is_phi() { open_ways(function, running, value) } else { Vec::new() };
            if !staying.contains(value) {
                editor.remove(instruction.span.clone());
            } else if let Some(only) = only_target(instruction) {
                editor.replace(
                    instruction.span.clone(),
                    format!("br label {}{}", names.block(only), editor.location(value)),
                );
            } else if instruction.is_phi() && ways.len() < instruction.targets.len() {
                let ways =
                    ways.into_iter().map(|at| (names.operand(&editor, value, at), instruction.targets[at])).collect();
                names.set_ways(&mut editor, value, ways);
            } else {
                names.rename(&mut editor, value);
            }
        }
    }
    editor.finish()
}

/// A guess at how the source has lost branches: each whose block, by its label, ends in a jump in the target.
pub(crate) fn guessed_pruning(source: Side, target: &Function) -> Option<Pruning> {
    let Side { module, function } = source;
    let ends: FxHashMap<&String, &Instruction> =
        target.blocks.values().map(|it| (&it.name, &target[it.terminator])).collect();
    let mut editor = Editor::new(module, function);
    let mut has_lost_branch = false;
    for block in function.blocks.values() {
        let branch = &function[block.terminator];
        if let (Kind::Branch, [condition]) = (&branch.kind, &branch.operand_spans[..])
            && let Some(jump) = ends.get(&block.name).filter(|end| is_jump(end))
            && let Some(way) =
                branch.targets.iter().position(|&to| function.blocks[to].name == target.blocks[jump.targets[0]].name)
        {
            editor.replace(condition.clone(), (way == 0).to_string());
            has_lost_branch = true;
        }
    }
    if !has_lost_branch {
        return None;
    }
    let decided = module.read_function(&editor.finish().text).ok()?;
    let running = running_blocks(&decided);
    let staying = staying_values(&decided, &running);
    let generic = Target::generic();
    let dialect = Dialect { version: module.version, ..Dialect::latest(generic) };
    let text = pruned_text(module, &decided, dialect, &running, &staying).text;
    let kept = decided.values.keys().filter(|&value| staying.contains(value)).collect();
    Some(Pruning { decided, text, kept })
}

impl Job<'_> {
    /// The function without its constant branches, if it has any.
    pub(super) fn prune(&self, item: &mut Item) -> Option<NewText> {
        let function = self.function;
        if function.blocks.keys().all(|block| only_target(function.terminator(block)).is_none()) {
            return None;
        }
        let running = running_blocks(function);
        let staying = staying_values(function, &running);
        let new = pruned_text(self.module, function, self.dialect, &running, &staying);
        let kept: Vec<Value> = function.values.keys().filter(|&value| staying.contains(value)).collect();
        if let Err(rejection) =
            check_edit(self.module, function, &new.text, &Hints::Pruned(&kept), &mut self.solver.prover.clone())
        {
            item.reject(&rejection);
            return None;
        }
        // A win in code that never runs is no news.
        let gone = function.blocks.iter().filter(|(block, _)| !running.contains(*block));
        let gone: FxHashSet<&String> = gone.map(|(_, block)| &block.name).collect();
        item.wins.retain_mut(|win| win.block.take().is_none_or(|block| !gone.contains(&block)));
        let pruned = self.module.read_function(&new.text).expect("the check has read it");
        let saved = cost_of(function, self.dialect.target).saturating_sub(cost_of(&pruned, self.dialect.target));
        item.cost_after = item.cost_after.saturating_sub(saved);
        Some(new)
    }
}
