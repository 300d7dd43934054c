//! The opcodes, and the types that operators take.

use super::Type;
use crate::ir::Op;
use rustc_hash::FxHashSet;
use std::sync::LazyLock;

const TERMINATORS: &str = "ret br switch indirectbr invoke callbr resume catchswitch catchret cleanupret unreachable";

const OTHER_OPCODES: &str = "add sub mul udiv sdiv urem srem shl lshr ashr and or xor icmp select phi trunc zext sext \
    freeze call tail musttail notail extractvalue insertvalue alloca load store fence cmpxchg atomicrmw getelementptr \
    fneg fadd fsub fmul fdiv frem fcmp fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr bitcast \
    addrspacecast extractelement insertelement shufflevector va_arg landingpad catchpad cleanuppad";

pub(super) fn opcodes() -> impl Iterator<Item = &'static str> {
    OTHER_OPCODES.split(' ').chain(TERMINATORS.split(' '))
}

pub(super) fn is_opcode(word: &str) -> bool {
    static OPCODES: LazyLock<FxHashSet<&str>> = LazyLock::new(|| opcodes().collect());
    OPCODES.contains(word)
}

pub(super) fn is_terminator(opcode: &str) -> bool {
    static ALL: LazyLock<Vec<&str>> = LazyLock::new(|| TERMINATORS.split(' ').collect());
    ALL.contains(&opcode)
}

/// Whether `op` takes operands of these types to a result of the type `to`.
pub(super) fn is_well_typed(op: Op, types: &[Type], to: &Type) -> bool {
    if types.len() != op.arity() {
        return false;
    }
    let operands = if op == Op::Select { &types[1..] } else { types };
    let from = &operands[0];
    if operands.iter().any(|ty| ty != from) {
        return false;
    }
    if *from == Type::Other {
        return true;
    }
    if op == Op::Select {
        return from == to && [Type::BOOL, from.with_scalar(Type::BOOL)].contains(&types[0]);
    }
    if op == Op::Freeze {
        return from == to;
    }
    let has_same_lanes = *to == from.with_scalar(to.scalar().clone());
    if !has_same_lanes {
        return false;
    }
    match (from.scalar(), to.scalar()) {
        (Type::Pointer(_), Type::Int(1)) => op.is_comparison(),
        (Type::Int(from), Type::Int(to)) => op.accepts_bits(*from, *to),
        _ => false,
    }
}
