//! The functions that written code calls for the machine's bit instructions. Each uses the instruction where the compiler
//! is told that there is one, and otherwise a loop.

use super::IntType;
use super::tree::{Callee, Expr, Kind};
use crate::ir::{Node, Op, Width};

pub(super) const TABLE_PREFIX: &str = "BITSAT_TABLE";

pub(super) const NAMES: [&str; 4] = ["bitsat_pdep", "bitsat_pext", "bitsat_clmul", "bitsat_crc32c"];

pub(super) struct Helper {
    pub c: &'static str,
    pub rust: &'static str,
}

pub(super) fn of(op: Op) -> Option<Helper> {
    match op {
        Op::Pdep => Some(PDEP),
        Op::Pext => Some(PEXT),
        Op::Clmul => Some(CLMUL),
        _ => op.crc_bits().map(|_| CRC32C),
    }
}

/// The name of the table that a load reads.
pub(super) fn table_name(load: &Node) -> String {
    format!("{TABLE_PREFIX}{}", load.imm)
}

/// Of the parameters and the result of an operator's helper.
pub(super) fn width(op: Op) -> Width {
    if op.crc_bits().is_some() { Width::I32 } else { Width::I64 }
}

pub(super) fn call(op: Op, operands: [Expr; 2], ty: &IntType) -> Expr {
    let bits = op.crc_bits().map(|bits| Expr::new(Kind::Name(bits.to_string()), Vec::new(), ty));
    let name = format!("bitsat_{}", op.name().split('.').next().unwrap_or_default());
    Expr::new(Kind::Call(Callee::Function(name)), operands.into_iter().chain(bits).collect(), ty)
}

const PDEP: Helper = Helper {
    c: "static inline uint64_t bitsat_pdep(uint64_t x, uint64_t mask) {
#if defined __x86_64__ && defined __BMI2__
    return __builtin_ia32_pdep_di(x, mask);
#else
    uint64_t result = 0;
    for (; mask; mask &= mask - 1, x >>= 1) result |= x & 1 ? mask & -mask : 0;
    return result;
#endif
}
",
    rust: r#"#[inline]
#[allow(unused)]
fn bitsat_pdep(mut x: u64, mut mask: u64) -> u64 {
    #[cfg(all(target_arch = "x86_64", target_feature = "bmi2"))]
    return unsafe { core::arch::x86_64::_pdep_u64(x, mask) };
    let mut result = 0;
    while mask != 0 {
        result |= (x & 1) << mask.trailing_zeros();
        x >>= 1;
        mask &= mask - 1;
    }
    result
}
"#,
};

const PEXT: Helper = Helper {
    c: "static inline uint64_t bitsat_pext(uint64_t x, uint64_t mask) {
#if defined __x86_64__ && defined __BMI2__
    return __builtin_ia32_pext_di(x, mask);
#else
    uint64_t result = 0;
    for (uint64_t bit = 1; mask; mask &= mask - 1, bit <<= 1) result |= x & mask & -mask ? bit : 0;
    return result;
#endif
}
",
    rust: r#"#[inline]
#[allow(unused)]
fn bitsat_pext(x: u64, mut mask: u64) -> u64 {
    #[cfg(all(target_arch = "x86_64", target_feature = "bmi2"))]
    return unsafe { core::arch::x86_64::_pext_u64(x, mask) };
    let mut result = 0;
    for place in 0..mask.count_ones() {
        result |= (x >> mask.trailing_zeros() & 1) << place;
        mask &= mask - 1;
    }
    result
}
"#,
};

const CLMUL: Helper = Helper {
    c: "static inline uint64_t bitsat_clmul(uint64_t a, uint64_t b) {
#if defined __x86_64__ && defined __PCLMUL__
    typedef long long pair __attribute__((vector_size(16)));
    pair x = {(long long)a}, y = {(long long)b};
    return __builtin_ia32_pclmulqdq128(x, y, 0)[0];
#else
    uint64_t result = 0;
    for (; b; b &= b - 1) result ^= a << __builtin_ctzll(b);
    return result;
#endif
}
",
    rust: r#"#[inline]
#[allow(unused)]
fn bitsat_clmul(a: u64, mut b: u64) -> u64 {
    #[cfg(all(target_arch = "x86_64", target_feature = "pclmulqdq"))]
    return unsafe {
        use core::arch::x86_64::*;
        _mm_cvtsi128_si64(_mm_clmulepi64_si128(_mm_cvtsi64_si128(a as i64), _mm_cvtsi64_si128(b as i64), 0)) as u64
    };
    let mut result = 0;
    while b != 0 {
        result ^= a << b.trailing_zeros();
        b &= b - 1;
    }
    result
}
"#,
};

const CRC32C: Helper = Helper {
    c: "static inline uint32_t bitsat_crc32c(uint32_t crc, uint32_t data, int bits) {
#ifdef __SSE4_2__
    if (bits == 8) return __builtin_ia32_crc32qi(crc, data);
    return bits == 16 ? __builtin_ia32_crc32hi(crc, data) : __builtin_ia32_crc32si(crc, data);
#else
    for (; bits; bits--, data >>= 1) crc = crc >> 1 ^ ((crc ^ data) & 1 ? 0x82f63b78 : 0);
    return crc;
#endif
}
",
    rust: r#"#[inline]
#[allow(unused)]
fn bitsat_crc32c(mut crc: u32, data: u32, bits: u32) -> u32 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse4.2"))]
    return unsafe {
        use core::arch::x86_64::*;
        match bits {
            8 => _mm_crc32_u8(crc, data as u8),
            16 => _mm_crc32_u16(crc, data as u16),
            _ => _mm_crc32_u32(crc, data),
        }
    };
    for place in 0..bits {
        crc = crc >> 1 ^ ((crc ^ data >> place) & 1) * 0x82f63b78;
    }
    crc
}
"#,
};
