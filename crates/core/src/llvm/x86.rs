//! The intrinsics of x86 that are operators.

use crate::ir::{Op, Width};

pub struct Intrinsic {
    /// Without `llvm.`.
    pub name: &'static str,
    pub op: Op,
    /// The result is as wide as the first operand.
    pub operand_bits: [u32; 2],
}

pub const X86_INTRINSICS: [Intrinsic; 7] = [
    Intrinsic { name: "x86.bmi.pdep.32", op: Op::Pdep, operand_bits: [32, 32] },
    Intrinsic { name: "x86.bmi.pdep.64", op: Op::Pdep, operand_bits: [64, 64] },
    Intrinsic { name: "x86.bmi.pext.32", op: Op::Pext, operand_bits: [32, 32] },
    Intrinsic { name: "x86.bmi.pext.64", op: Op::Pext, operand_bits: [64, 64] },
    Intrinsic { name: "x86.sse42.crc32.32.8", op: Op::Crc32c8, operand_bits: [32, 8] },
    Intrinsic { name: "x86.sse42.crc32.32.16", op: Op::Crc32c16, operand_bits: [32, 16] },
    Intrinsic { name: "x86.sse42.crc32.32.32", op: Op::Crc32c32, operand_bits: [32, 32] },
];

pub fn intrinsic(op: Op, width: Width) -> Option<&'static Intrinsic> {
    X86_INTRINSICS.iter().find(|x86| x86.op == op && x86.operand_bits[0] == width.bits())
}
