//! C, with the builtins that GCC and clang share.

use super::{Operation, Spelling, native, number};
use crate::ir::{Op, Signature, Table, Width};
use std::collections::BTreeSet;

pub(super) struct C;

const KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue default do double else enum \
    extern false float for goto if inline int long nullptr register restrict return short signed sizeof static \
    static_assert struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while \
    main linux unix abs labs ffs log log2 exp exp2 pow round floor ceil trunc index exit isascii toascii isdigit";

fn unsigned(bits: u32) -> String {
    if bits == 128 { "unsigned __int128".into() } else { format!("uint{bits}_t") }
}

fn signed(bits: u32) -> String {
    if bits == 128 { "__int128".into() } else { format!("int{bits}_t") }
}

fn type_of(width: Width) -> String {
    if width == Width::BOOL { "bool".into() } else { unsigned(native(width)) }
}

/// A builtin on a value of a native type, where it is given in halves if it has 128 bits.
fn count(op: Op, bits: u32, value: &str) -> String {
    let name = match op {
        Op::Ctpop => "__builtin_popcount",
        Op::Ctlz => "__builtin_clz",
        _ => "__builtin_ctz",
    };
    let (high, low) = (format!("(uint64_t)({value} >> 64)"), format!("(uint64_t){value}"));
    let (first, second) = if op == Op::Ctlz { (high, low) } else { (low, high) };
    match bits {
        128 if op == Op::Ctpop => format!("{name}ll({first}) + {name}ll({second})"),
        128 => format!("({first} ? {name}ll({first}) : 64 + {name}ll({second}))"),
        64 => format!("{name}ll({value})"),
        _ => format!("{name}({value})"),
    }
}

const REVERSE: &str = "static inline uint64_t bitsat_reverse(uint64_t x) {
#ifdef __clang__
    return __builtin_bitreverse64(x);
#else
    x = __builtin_bswap64(x);
    x = (x >> 4 & 0x0f0f0f0f0f0f0f0f) | (x & 0x0f0f0f0f0f0f0f0f) << 4;
    x = (x >> 2 & 0x3333333333333333) | (x & 0x3333333333333333) << 2;
    return (x >> 1 & 0x5555555555555555) | (x & 0x5555555555555555) << 1;
#endif
}
";

/// The operation, perhaps with bits set above its width.
fn unmasked(operation: &Operation, helpers: &mut BTreeSet<String>) -> String {
    let (op, from, spare) = (operation.node.op, operation.from(), operation.spare());
    let (width, bits) = (from.bits(), native(from));
    let name = |at: usize| operation.names[&operation.id(at)].clone();
    let (a, b, c, own, own_signed) = (name(0), name(1), name(2), unsigned(bits), signed(bits));
    // In a type that C does not promote to a signed one.
    let wide = |at: usize| match bits < 32 || operation.constant(at).is_some() {
        true if bits <= 32 && operation.constant(at).is_some() => name(at),
        true => format!("({}){}", unsigned(bits.max(32)), name(at)),
        false => name(at),
    };
    // At the top of its native type, where that type's own overflow is the value's.
    let top = |at: usize, of: &str| {
        if spare == 0 { format!("({of}){}", name(at)) } else { format!("({of})({} << {spare})", wide(at)) }
    };
    let sign = |at: usize| match operation.constant(at).map(|value| from.signed(value)) {
        Some(small) if small.unsigned_abs() < 1 << 31 => small.to_string(),
        _ if spare == 0 => top(at, &own_signed),
        _ => format!("({} >> {spare})", top(at, &own_signed)),
    };
    let amount = if operation.is_below(1, bits.into()) { b.clone() } else { format!("({b} & {})", bits - 1) };
    let (all, least) = (C::constant(from, from.mask()), C::constant(from, from.sign_bit()));
    let limit = format!("({} < 0 ? {least} : {least} - 1)", sign(0));
    let overflows = |op: Op| {
        let of = if op.name().starts_with('s') { &own_signed } else { &own };
        let second = match op {
            Op::UMulO => b.clone(),
            Op::SMulO => sign(1),
            _ => top(1, of),
        };
        format!("__builtin_{}_overflow({}, {second}, &({of}){{0}})", &op.name()[1..4], top(0, of))
    };
    let unless_zero = |at: usize, value: String, otherwise: &str| {
        if operation.is_nonzero(at) { value } else { format!("{} ? {value} : {otherwise}", name(at)) }
    };
    let factor = |at: usize| match op {
        Op::MulU24 | Op::MulHiU24 => format!("(int64_t)({} & 0xffffff)", name(at)),
        _ => format!("(int64_t)((int32_t)({} << 8) >> 8)", name(at)),
    };
    match op {
        Op::Sub if operation.constant(0) == Some(0) => format!("-{}", wide(1)),
        Op::Xor if operation.constant(1) == Some(from.mask()) && spare == 0 => format!("~{a}"),
        Op::Add => format!("{a} + {b}"),
        Op::Sub => format!("{a} - {b}"),
        Op::Mul => format!("{} * {b}", wide(0)),
        Op::UDiv | Op::URem if operation.constant(1) == Some(0) => "0".into(),
        Op::UDiv => unless_zero(1, format!("{a} / {b}"), "0"),
        Op::URem => unless_zero(1, format!("{a} % {b}"), "0"),
        Op::SDiv | Op::SRem => {
            let (mark, by_minus_one) = if op == Op::SDiv { ('/', format!("-{}", wide(0))) } else { ('%', "0".into()) };
            let quotient = format!("({own})({} {mark} {})", sign(0), sign(1));
            match operation.constant(1) {
                Some(by) if by == 0 || by == from.mask() => by_minus_one,
                Some(_) => quotient,
                None => format!("{b} == 0 || {b} == {all} ? {by_minus_one} : {quotient}"),
            }
        }
        Op::And => format!("{a} & {b}"),
        Op::Or => format!("{a} | {b}"),
        Op::Xor => format!("{a} ^ {b}"),
        Op::Shl => format!("{} << {amount}", wide(0)),
        Op::LShr => format!("{} >> {amount}", if bits > 32 { wide(0) } else { a }),
        Op::AShr if operation.constant(0).is_some() => format!("({own_signed}){} >> {amount}", sign(0)),
        Op::AShr => format!("{} >> {amount}", sign(0)),
        Op::Eq => format!("{a} == {b}"),
        Op::Ne => format!("{a} != {b}"),
        Op::Ult | Op::USubO => format!("{a} < {b}"),
        Op::Ule => format!("{a} <= {b}"),
        Op::Slt => format!("{} < {}", sign(0), sign(1)),
        Op::Sle => format!("{} <= {}", sign(0), sign(1)),
        Op::Select => format!("{a} ? {b} : {c}"),
        Op::SExt => sign(0),
        Op::ZExt | Op::Trunc | Op::Freeze => a,
        Op::Ctpop => count(op, bits, &wide(0)),
        Op::Ctlz if width != bits.max(32) => {
            unless_zero(0, format!("{} - {}", count(op, bits, &wide(0)), bits.max(32) - width), &width.to_string())
        }
        Op::Ctlz | Op::Cttz => unless_zero(0, count(op, bits, &wide(0)), &width.to_string()),
        Op::Bswap | Op::Bitreverse => {
            helpers.extend((op == Op::Bitreverse).then(|| REVERSE.to_owned()));
            let (call, size) = match op {
                Op::Bswap => (format!("__builtin_bswap{}", bits.min(64)), bits),
                _ => ("bitsat_reverse".into(), bits.max(64)),
            };
            let turned = if bits == 128 {
                format!("(({own}){call}({a}) << 64 | {call}({} >> 64))", wide(0))
            } else {
                format!("{call}({a})")
            };
            if size == width { turned } else { format!("{turned} >> {}", size - width) }
        }
        Op::Abs => format!("{} < 0 ? -{} : {a}", sign(0), wide(0)),
        Op::Fshl | Op::Fshr => {
            match operation.constant(2).map(|by| by as u32 % width).filter(|_| operation.is_below(2, 1 << 31)) {
                Some(0) => name(usize::from(op == Op::Fshr)),
                Some(by) => {
                    let up = if op == Op::Fshl { by } else { width - by };
                    format!("{} << {up} | {} >> {}", wide(0), wide(1), width - up)
                }
                None => {
                    let (by, rest) = (format!("({c} % {width})"), format!("(({width} - {c} % {width}) % {width})"));
                    let (up, down) = if op == Op::Fshl { (&by, &rest) } else { (&rest, &by) };
                    let joined = format!("{} << {up} | {} >> {down}", wide(0), wide(1));
                    if a == b { joined } else { format!("{by} ? {joined} : {}", name(usize::from(op == Op::Fshr))) }
                }
            }
        }
        Op::UMin => format!("{a} < {b} ? {a} : {b}"),
        Op::UMax => format!("{a} > {b} ? {a} : {b}"),
        Op::SMin => format!("{} < {} ? {a} : {b}", sign(0), sign(1)),
        Op::SMax => format!("{} > {} ? {a} : {b}", sign(0), sign(1)),
        Op::UCmp => format!("({a} > {b}) - ({a} < {b})"),
        Op::SCmp => format!("({0} > {1}) - ({0} < {1})", sign(0), sign(1)),
        Op::UAddSat => format!("{} ? {all} : {a} + {b}", overflows(Op::UAddO)),
        Op::USubSat => format!("{a} > {b} ? {a} - {b} : 0"),
        Op::SAddSat => format!("{} ? {limit} : {a} + {b}", overflows(Op::SAddO)),
        Op::SSubSat => format!("{} ? {limit} : {a} - {b}", overflows(Op::SSubO)),
        Op::UShlSat => format!("{a} > ({own}){all} >> {amount} ? {all} : {} << {amount}", wide(0)),
        Op::SShlSat => {
            let magnitude = format!("({} < 0 ? {a} ^ {all} : {a})", sign(0));
            format!("{magnitude} > ({own})({least} - 1) >> {amount} ? {limit} : {} << {amount}", wide(0))
        }
        Op::UAddO | Op::UMulO | Op::SAddO | Op::SSubO | Op::SMulO => overflows(op),
        Op::MulU24 | Op::MulI24 => format!("{} * {}", factor(0), factor(1)),
        Op::MulHiU24 | Op::MulHiI24 => format!("{} * {} >> 32", factor(0), factor(1)),
        Op::Load => {
            let length = operation.dag.table(operation.node).values.len();
            let entry = format!("BITSAT_TABLE{}[{a}]", operation.node.imm);
            if operation.is_below(0, length as u128) { entry } else { format!("{a} < {length} ? {entry} : 0") }
        }
        Op::Const | Op::Input | Op::Poison => unreachable!("a leaf is no operation"),
    }
}

impl Spelling for C {
    const PRELUDE: &str = "#include <stdbool.h>\n#include <stdint.h>\n";

    fn is_reserved(name: &str) -> bool {
        let is_macro = ["_MAX", "_MIN", "_WIDTH", "_C", "_t"].iter().any(|ending| name.ends_with(ending));
        let is_ours =
            name == "bitsat_reverse" || name.strip_prefix("BITSAT_TABLE").is_some_and(|rest| !rest.contains('_'));
        is_macro || is_ours || KEYWORDS.split_whitespace().any(|word| word == name)
    }

    fn constant(_: Width, value: u128) -> String {
        match u64::try_from(value) {
            Ok(_) => number(value) + "u",
            Err(_) => format!("((unsigned __int128){:#x}u << 64 | {:#x}u)", value >> 64, value as u64),
        }
    }

    fn header(name: &str, parameters: &[(String, Width)], result: Width) -> String {
        let list: Vec<String> = parameters.iter().map(|(name, width)| format!("{} {name}", type_of(*width))).collect();
        format!("{} {name}({})", type_of(result), if list.is_empty() { "void".into() } else { list.join(", ") })
    }

    fn narrow(name: &str, width: Width) -> String {
        format!("{name} &= {};", C::constant(width, width.mask()))
    }

    fn table(name: &str, table: &Table) -> String {
        let values: Vec<String> = table.values.iter().map(|&value| C::constant(table.width, value)).collect();
        format!("static const {} {name}[] = {{{}}};", type_of(table.width), values.join(", "))
    }

    fn operation(operation: &Operation, helpers: &mut BTreeSet<String>) -> String {
        let (text, node) = (unmasked(operation, helpers), operation.node);
        match node.width.bits() != native(node.width)
            && operation.overflows()
            && node.op.signature() != Signature::Predicate
        {
            true => {
                format!("({})({text}) & {}", unsigned(native(node.width)), C::constant(node.width, node.width.mask()))
            }
            false => text,
        }
    }

    fn bind(name: &str, width: Width, value: &str) -> String {
        format!("{} {name} = {value};", type_of(width))
    }

    fn finish(value: &str) -> String {
        format!("return {value};")
    }
}
