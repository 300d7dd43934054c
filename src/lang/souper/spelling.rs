//! What Souper calls bitsat's operators and flags.

use crate::ir::{Flags, Op};

/// The operators that Souper has under bitsat's own names. A comparison may also be a "greater" one.
pub(super) fn is_plain_instruction(op: Op) -> bool {
    let is_missing = matches!(op, Op::Abs | Op::UCmp | Op::SCmp | Op::UShlSat | Op::SShlSat | Op::Load);
    let is_for_one_machine = op.is_mul24() || op.is_bit_instruction();
    op.arity() > 0 && !(is_missing || op.is_min_max() || is_for_one_machine || op.overflow_base().is_some())
}

/// The endings that give an instruction flags, as in `addnsw`.
pub(super) fn suffixes(op: Op) -> Vec<(&'static str, Flags)> {
    match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => {
            vec![("nw", Flags::NUW | Flags::NSW), ("nsw", Flags::NSW), ("nuw", Flags::NUW), ("", Flags::NONE)]
        }
        Op::LShr | Op::AShr | Op::UDiv | Op::SDiv => vec![("exact", Flags::EXACT), ("", Flags::NONE)],
        _ => vec![("", Flags::NONE)],
    }
}

/// As in `sadd.with.overflow`.
pub(super) fn overflow_name(op: Op) -> String {
    op.name().replace("overflow", "with.overflow")
}
