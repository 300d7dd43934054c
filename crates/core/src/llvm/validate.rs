//! What LLVM's verifier asks of a function's structure. Names, numbers, types and terminators are checked on reading.

use super::{Block, Function, Kind, Operand, Type, Value};
use crate::text::{Error, Result};
use rustc_hash::{FxHashMap, FxHashSet};

fn error(function: &Function, value: Value, message: impl Into<String>) -> Result<()> {
    Err(Error::at(function[value].span.clone(), message))
}

/// A phi has one operand for each edge into its block, and the same one for two edges from one block.
fn check_phi(function: &Function, phi: Value, predecessors: &[Block]) -> Result<()> {
    let instruction = &function[phi];
    if instruction.block == Block::ENTRY {
        return error(function, phi, "the entry block cannot have a phi");
    }
    let mut listed = instruction.targets.clone();
    listed.sort_unstable();
    if listed != predecessors {
        let message = match predecessors.iter().find(|block| listed.binary_search(block).is_err()) {
            Some(&missed) => format!("this phi has no value for `{}`", function.blocks[missed].name),
            None => "this phi does not have one value for each edge into its block".into(),
        };
        return error(function, phi, message);
    }
    let mut seen: FxHashMap<Block, &Operand> = FxHashMap::default();
    for (&from, operand) in instruction.targets.iter().zip(&instruction.operands) {
        if *seen.entry(from).or_insert(operand) != operand {
            return error(function, phi, format!("this phi has two values for `{}`", function.blocks[from].name));
        }
    }
    Ok(())
}

/// In reachable code, a value is defined on every path to its use.
fn check_dominance(function: &Function, user: Value) -> Result<()> {
    let instruction = &function[user];
    // A phi may be opaque, so it is told by its shape. Of the pads only `catchswitch` has targets, and it ends its block.
    let is_phi = instruction.is_phi_or_pad
        && instruction.targets.len() == instruction.operands.len()
        && user != function.blocks[instruction.block].terminator;
    for (at, operand) in instruction.operands.iter().enumerate() {
        let Some(value) = operand.value() else { continue };
        // A phi reads its operand at the end of the block that it comes from.
        let reader = if is_phi { function.blocks[instruction.targets[at]].terminator } else { user };
        // An `invoke` defines its result on the edge that the phi reads it from.
        let is_on_edge = is_phi && value == reader;
        if function.is_reachable(reader) && !is_on_edge && !function.precedes(value, reader) {
            let name = function[value].name.as_deref().unwrap_or("?");
            return error(function, user, format!("`{name}` is not always defined before this"));
        }
    }
    Ok(())
}

pub(super) fn validate(function: &Function) -> Result<()> {
    // Unlike the graph's, these include blocks that are not reachable.
    let mut predecessors: cranelift_entity::SecondaryMap<Block, Vec<Block>> = Default::default();
    for (block, data) in function.blocks.iter() {
        for &successor in &function[data.terminator].targets {
            if successor == Block::ENTRY {
                return error(function, data.terminator, "nothing may branch to the entry block");
            }
            predecessors[successor].push(block);
        }
    }
    for (block, data) in function.blocks.iter() {
        let mut is_at_top = true;
        for value in data.values() {
            let instruction = &function[value];
            if instruction.is_phi_or_pad && !is_at_top {
                return error(function, value, "only phis may come before this in its block");
            }
            is_at_top &= instruction.is_phi_or_pad;
            match &instruction.kind {
                // Debug info may name a value that is not there yet.
                Kind::Debug => continue,
                Kind::Phi => check_phi(function, value, &predecessors[block])?,
                Kind::Switch(cases) if cases.iter().collect::<FxHashSet<_>>().len() < cases.len() => {
                    return error(function, value, "this switch has a case twice");
                }
                Kind::Return => {
                    let returned = instruction.operands.first().map_or(&Type::Void, |value| function.type_of(value));
                    if *returned != function.return_type {
                        return error(function, value, "expected a value of the function's type");
                    }
                }
                _ => {}
            }
            if function.is_reachable(value) {
                check_dominance(function, value)?;
            }
        }
    }
    Ok(())
}
