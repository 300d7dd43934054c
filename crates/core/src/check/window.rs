//! One change as a pair of programs: the source's window, and the new instructions over that window's values.
//!
//! New code reads images, and the proof has it read the source's values instead. That is sound because an image
//! refines its value, and no instruction does anything new when an operand is refined.

use super::hints::{Change, Rejection, Replacement, ensure};
use super::outline::Outline;
use crate::ir::{Input, Program, Width};
use crate::llvm::{Function, Kind, Module, Operand, Value};
use crate::lower::{Builder, Condition, Frame, Lowerer, Unsupported, Window};
use rustc_hash::{FxHashMap, FxHashSet};

impl From<Unsupported> for String {
    fn from(Unsupported(what): Unsupported) -> String {
        format!("a window has {what}")
    }
}

/// Whether all that a window takes as given is so whenever its root is computed.
fn is_valid(function: &Function, window: &Window) -> bool {
    let root = window.root;
    let holds = |condition: &Condition| match *condition {
        Condition::Entered(block) => {
            function.cfg.predecessors[block].len() == 1 && function.cfg.dominates(block, function[root].block)
        }
        Condition::Assumed(assume) => matches!(function[assume].kind, Kind::Assume) && function.precedes(assume, root),
    };
    let distinct: FxHashSet<Value> = window.members.iter().map(|member| member.value).collect();
    function.is_reachable(root)
        && distinct.len() == window.members.len()
        && distinct.contains(&root)
        && window.conditions.iter().all(holds)
        && window.members.iter().all(|member| member.is_open || function.precedes(member.value, root))
}

pub(super) fn programs(
    module: &Module,
    outline: &Outline,
    number: usize,
    change: &Change,
    describe: impl Fn(Value, Width) -> Input,
) -> Result<[Program; 2], Rejection> {
    let Outline { source, target, .. } = *outline;
    let root = change.window.root;
    if !is_valid(source, &change.window) {
        return Err("a window assumes what may not hold".into());
    }
    // The address of a table's entry is logic too, but its lanes are only its indices.
    if source[root].width().is_none() {
        return Err("a changed value is not an integer".into());
    }
    let mut build = Builder::for_proof();
    let mut lowerer = Lowerer::new(&mut build, module);
    let old = lowerer.window(source, &change.window, describe)?;
    let assumed = std::mem::take(&mut lowerer.behaviour.requires);
    let available = |value: Value| match old.terms.get(&value) {
        Some(lanes) if source.precedes(value, root) => Ok(lanes),
        _ => Err("new code reads a value that its window does not have"),
    };

    // Two values of the source may have one image, so each operand is bound on its own.
    let mut new = Frame::new(target);
    for instruction in &outline.new[number] {
        new.operands.clear();
        for (at, read) in instruction.reads.iter().enumerate() {
            let Some(read) = *read else { continue };
            if outline.image[read].as_ref() != Some(&target[instruction.value].operands[at]) {
                return Err("new code reads another value than its hint says".into());
            }
            new.operands.insert(at, available(read)?.clone());
        }
        lowerer.instruction(&mut new, instruction.value)?;
    }
    new.operands.clear();
    let result = match &change.replacement {
        Replacement::Value(value) => available(*value)?.clone(),
        _ => {
            let image: &Operand = outline.image[root].as_ref().ok_or("a changed value has no replacement")?;
            lowerer.operand(&new, image)?
        }
    };
    let required = std::mem::take(&mut lowerer.behaviour.requires);
    let (Some(&[before]), &[after]) = (old.terms.get(&root).map(|lanes| &lanes[..]), &result[..]) else {
        return Err("a changed value is not an integer".into());
    };
    if build.dag[before].width != build.dag[after].width {
        return Err("a value is replaced by one of another type".into());
    }
    let tag = build.fresh_tag();
    let [before, after] = [before, after].map(|root| build.read(root, tag));
    Ok([build.program(vec![before], assumed), build.program(vec![after], required)])
}

const FREEZE_SHARED: &str = "one freeze has become several";

/// For each value that depends on a freeze which a window opens, the number of that window's change.
fn freeze_owners(source: &Function, changes: &[Change]) -> Result<FxHashMap<Value, usize>, Rejection> {
    let mut owners = FxHashMap::default();
    let mut opened = FxHashSet::default();
    for (number, Change { window, .. }) in changes.iter().enumerate() {
        let open: Vec<Value> =
            window.members.iter().filter(|member| member.is_open).map(|member| member.value).collect();
        if !open.iter().any(|&value| source[value].is_freeze()) {
            continue;
        }
        for value in open {
            let instruction = &source[value];
            if instruction.is_freeze() {
                let runs_as_often = source.cfg.in_same_loop(instruction.block, source[window.root].block);
                ensure(opened.insert(value) && runs_as_often, FREEZE_SHARED)?;
            }
            // A phi also depends on the branches that lead to it.
            let is_dependent = instruction.is_freeze()
                || instruction.is_phi()
                || instruction.uses().any(|used| owners.get(&used) == Some(&number));
            if is_dependent && value != window.root {
                owners.insert(value, number);
            }
        }
    }
    Ok(owners)
}

/// The proof of a window picks the value of each freeze that it opens. So nothing else may rely on that freeze, or on
/// what comes of it, other than through the window's root.
pub(super) fn check_freezes(outline: &Outline, changes: &[Change]) -> Result<(), Rejection> {
    let source = outline.source;
    let owners = freeze_owners(source, changes)?;
    let check_read = |value: Value, reader: Option<usize>| {
        ensure(owners.get(&value).is_none_or(|&owner| Some(owner) == reader), FREEZE_SHARED)
    };
    for user in source.values.keys().filter(|&user| outline.kept.contains(user) && !source[user].is_debug()) {
        for used in source[user].uses() {
            check_read(used, owners.get(&user).copied())?;
        }
    }
    for (number, change) in changes.iter().enumerate() {
        for &read in outline.new[number].iter().flat_map(|instruction| instruction.reads).flatten() {
            check_read(read, Some(number))?;
        }
        if let Replacement::Value(value) = change.replacement {
            check_read(value, Some(number))?;
        }
    }
    Ok(())
}
