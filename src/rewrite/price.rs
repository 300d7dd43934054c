//! What a function's instructions cost, one by one.

use crate::engine::cost::Target;
use crate::ir::{Node, Op, Width};
use crate::llvm::{Function, Kind, Value};
use cranelift_entity::EntitySet;

/// What one instruction costs on its own. One that is not integer logic counts as 1.
pub(super) fn instruction_cost(function: &Function, value: Value, target: &Target) -> u32 {
    let instruction = &function[value];
    if instruction.is_parameter() || instruction.is_debug() {
        return 0;
    }
    // A machine folds the lanes in half again and again.
    if let (Kind::Reduce(_), true) = (&instruction.kind, target.is_machine()) {
        return 1 + 2 * function.type_of(&instruction.operands[0]).member_count().unwrap_or(1).ilog2();
    }
    if !instruction.is_logic && !function.is_scalar_control(value) {
        return u32::from(value != function.blocks[instruction.block].terminator);
    }
    let from = instruction.operands.last().and_then(|last| function.type_of(last).width()).unwrap_or(Width::I64);
    let constant = |at: usize| instruction.operands.get(at)?.int();
    let cost = |op: Op, to: Width| target.node_cost(&Node::new(op, to, &[0, 1, 2]), from, constant);
    let to = instruction.width().unwrap_or(Width::BOOL);
    match &instruction.kind {
        Kind::Op(Op::Freeze, _) => 0,
        Kind::Op(op, _) => cost(*op, to),
        Kind::WithOverflow(op) => cost(*op, from),
        // Its branch is counted with the comparison, and what is left is a move.
        Kind::Phi => cost(Op::Select, to).min(1),
        Kind::Switch(cases) => cases.len() as u32 * cost(Op::Eq, to),
        // The price of a table load includes its address.
        Kind::TableLoad(_) => cost(Op::Load, to).saturating_sub(1),
        Kind::Gep(_) => 1,
        _ => 0,
    }
}

/// What the instructions that `stays` picks cost, leaving out those that only feed an assumption. `also_read` are the
/// values that new code reads.
pub(super) fn function_cost(
    function: &Function,
    target: &Target,
    stays: impl Fn(Value) -> bool,
    also_read: &[Value],
) -> u32 {
    let mut assumed = EntitySet::new();
    let mut needed = EntitySet::new();
    needed.extend(also_read.iter().copied());
    let mut cost = 0;
    for (value, instruction) in function.values.iter().rev() {
        if !stays(value) || instruction.is_debug() {
            continue;
        }
        let only_feeds_assumptions = instruction.is_logic && assumed.contains(value) && !needed.contains(value);
        if only_feeds_assumptions || matches!(instruction.kind, Kind::Assume) {
            assumed.extend(instruction.uses());
        } else {
            needed.extend(instruction.uses());
            cost += instruction_cost(function, value, target);
        }
    }
    cost
}

pub(crate) fn cost_of(function: &Function, target: &Target) -> u32 {
    function_cost(function, target, |_| true, &[])
}
