//! Rust that never panics, with the integer types' own methods.

use super::{Operation, Spelling, native, number};
use crate::ir::{Op, Signature, Table, Width};
use std::collections::BTreeSet;

pub(super) struct Rust;

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false final \
    fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self static struct super \
    trait true try type typeof unsafe unsized use virtual where while yield main None Some Ok Err";

fn type_of(width: Width) -> String {
    if width == Width::BOOL { "bool".into() } else { format!("u{}", native(width)) }
}

/// The operation as a `bool` if it is a test, and otherwise as a number, perhaps with bits set above its width.
fn unmasked(operation: &Operation) -> String {
    let (op, from, spare) = (operation.node.op, operation.from(), operation.spare());
    let (width, bits, to) = (from.bits(), native(from), native(operation.node.width));
    // With its type, as the receiver of a method needs.
    let typed = |at: usize| match operation.constant(at) {
        Some(value) => format!("{}u{bits}", number(value)),
        None if from == Width::BOOL => format!("u8::from({})", operation.names[&operation.id(at)]),
        None => operation.names[&operation.id(at)].clone(),
    };
    let plain = |at: usize| operation.constant(at).map_or_else(|| typed(at), number);
    let (a, b) = (typed(0), plain(1));
    // At the top of its native type, where that type's own overflow is the value's.
    let top = |at: usize| if spare == 0 { typed(at) } else { format!("({} << {spare})", typed(at)) };
    let down = |text: String| if spare == 0 { text } else { format!("({text} >> {spare})") };
    let signed_argument = |at: usize| format!("{} as i{bits}", top(at));
    let signed_top = |at: usize| format!("({})", signed_argument(at));
    let sign = |at: usize| {
        operation.constant(at).map_or_else(|| down(signed_top(at)), |value| format!("({}i{bits})", from.signed(value)))
    };
    let as_count = |at: usize| {
        operation
            .constant(at)
            .map_or_else(|| typed(at) + if bits == 32 { "" } else { " as u32" }, |value| (value as u32).to_string())
    };
    let shifted = |value: &str, mark: &str, method: &str| match operation.is_below(1, bits.into()) {
        true => format!("{value} {mark} {}", operation.constant(1).map_or_else(|| b.clone(), |by| by.to_string())),
        false => format!("{value}.wrapping_{method}({})", as_count(1)),
    };
    let from_count = |text: String| if bits == 32 { text } else { format!("({text}) as u{bits}") };
    let factor = |at: usize| match op {
        Op::MulU24 | Op::MulHiU24 => format!("i64::from({} & 0xffffff)", typed(at)),
        _ => format!("i64::from(({} << 8) as i32 >> 8)", typed(at)),
    };
    let (method, most) = (op.name().get(1..4).unwrap_or(""), format!("{}u{bits}", number(from.sign_bit() - 1)));
    match op {
        Op::Sub if operation.constant(0) == Some(0) => format!("{}.wrapping_neg()", typed(1)),
        Op::Xor if operation.constant(1) == Some(from.mask()) && spare == 0 => format!("!{a}"),
        Op::Add | Op::Sub | Op::Mul => format!("{a}.wrapping_{}({b})", op.name()),
        Op::UDiv if operation.is_nonzero(1) => format!("{a} / {b}"),
        Op::URem if operation.is_nonzero(1) => format!("{a} % {b}"),
        Op::UDiv | Op::URem => format!("{a}.checked_{method}({b}).unwrap_or(0)"),
        Op::SDiv | Op::SRem => format!("{}.checked_{method}({}).unwrap_or(0) as u{bits}", sign(0), sign(1)),
        Op::And => format!("{} & {b}", plain(0)),
        Op::Or => format!("{} | {b}", plain(0)),
        Op::Xor => format!("{} ^ {b}", plain(0)),
        Op::Shl => shifted(&a, "<<", "shl"),
        Op::LShr => shifted(&a, ">>", "shr"),
        Op::AShr => format!("({}) as u{bits}", shifted(&sign(0), ">>", "shr")),
        Op::Eq => format!("{a} == {b}"),
        Op::Ne => format!("{a} != {b}"),
        Op::Ult | Op::USubO => format!("{a} < {b}"),
        Op::Ule => format!("{a} <= {b}"),
        Op::Slt => format!("{} < {}", sign(0), sign(1)),
        Op::Sle => format!("{} <= {}", sign(0), sign(1)),
        Op::Select => format!("if {} {{ {b} }} else {{ {} }}", operation.names[&operation.id(0)], plain(2)),
        Op::Freeze => a,
        Op::ZExt | Op::Trunc if bits == to => a,
        Op::ZExt | Op::Trunc => format!("{a} as u{to}"),
        Op::SExt => format!("{} as u{to}", sign(0)),
        Op::Ctpop => from_count(format!("{a}.count_ones()")),
        Op::Ctlz if spare == 0 => from_count(format!("{a}.leading_zeros()")),
        Op::Ctlz => from_count(format!("{a}.leading_zeros() - {spare}")),
        Op::Cttz if spare == 0 => from_count(format!("{a}.trailing_zeros()")),
        Op::Cttz => from_count(format!("{a}.trailing_zeros().min({width})")),
        Op::Bswap => down(format!("{a}.swap_bytes()")),
        Op::Bitreverse => down(format!("{a}.reverse_bits()")),
        Op::Abs => format!("{}.unsigned_abs()", sign(0)),
        Op::Fshl | Op::Fshr if spare == 0 && operation.id(0) == operation.id(1) => {
            format!("{a}.rotate_{}({})", if op == Op::Fshl { "left" } else { "right" }, as_count(2))
        }
        Op::Fshl => {
            format!("{a} << ({0} % {width}) | {1} >> 1 >> ({2} - {0} % {width})", typed(2), typed(1), width - 1)
        }
        Op::Fshr => {
            format!("{a} << 1 << ({2} - {0} % {width}) | {1} >> ({0} % {width})", typed(2), typed(1), width - 1)
        }
        Op::UMin | Op::UMax => format!("{a}.{method}({b})"),
        Op::SMin | Op::SMax => {
            format!("if {} {} {} {{ {a} }} else {{ {b} }}", sign(0), if op == Op::SMin { '<' } else { '>' }, sign(1))
        }
        Op::UCmp => format!("{a}.cmp(&{b}) as i8 as u{to}"),
        Op::SCmp => format!("{}.cmp(&{}) as i8 as u{to}", sign(0), sign(1)),
        Op::UAddSat | Op::USubSat => down(format!("{}.saturating_{method}({})", top(0), top(1))),
        Op::SAddSat | Op::SSubSat => {
            format!("{} as u{bits}", down(format!("{}.saturating_{method}({})", signed_top(0), signed_argument(1))))
        }
        Op::UShlSat => {
            let all = format!("{}u{bits}", number(from.mask()));
            format!("if {a} > {} {{ {all} }} else {{ {} }}", shifted(&all, ">>", "shr"), shifted(&a, "<<", "shl"))
        }
        Op::SShlSat => {
            let (magnitude, limit) =
                (format!("{0}.max(!{0}) as u{bits}", sign(0)), format!("{most} + ({a} >> {})", width - 1));
            format!(
                "if {magnitude} > {} {{ {limit} }} else {{ {} }}",
                shifted(&most, ">>", "shr"),
                shifted(&a, "<<", "shl")
            )
        }
        Op::UAddO => format!("{}.overflowing_add({}).1", top(0), top(1)),
        Op::UMulO => format!("{}.overflowing_mul({b}).1", top(0)),
        Op::SAddO | Op::SSubO => {
            format!("{}.overflowing_{method}({}).1", signed_top(0), signed_argument(1))
        }
        Op::SMulO => format!("{}.overflowing_mul({}).1", signed_top(0), sign(1)),
        Op::MulU24 | Op::MulI24 => format!("({} * {}) as u32", factor(0), factor(1)),
        Op::MulHiU24 | Op::MulHiI24 => format!("(({} * {}) >> 32) as u32", factor(0), factor(1)),
        Op::Load => format!("BITSAT_TABLE{}.get({a} as usize).copied().unwrap_or(0)", operation.node.imm),
        Op::Const | Op::Input | Op::Poison => unreachable!("a leaf is no operation"),
    }
}

impl Spelling for Rust {
    const PRELUDE: &str = "";

    fn is_reserved(name: &str) -> bool {
        let is_ours = name.strip_prefix("BITSAT_TABLE").is_some_and(|rest| !rest.contains('_'));
        is_ours || KEYWORDS.split_whitespace().any(|word| word == name)
    }

    fn constant(width: Width, value: u128) -> String {
        if width == Width::BOOL { (value == 1).to_string() } else { number(value) }
    }

    fn header(name: &str, parameters: &[(String, Width)], result: Width) -> String {
        let list: Vec<String> = parameters.iter().map(|(name, width)| format!("{name}: {}", type_of(*width))).collect();
        format!("#[allow(unused, non_snake_case)]\npub fn {name}({}) -> {}", list.join(", "), type_of(result))
    }

    fn narrow(name: &str, width: Width) -> String {
        format!("let {name} = {name} & {};", number(width.mask()))
    }

    fn table(name: &str, table: &Table) -> String {
        let values: Vec<String> = table.values.iter().map(|&value| number(value)).collect();
        format!("static {name}: [u{}; {}] = [{}];", native(table.width), values.len(), values.join(", "))
    }

    fn operation(operation: &Operation, _: &mut BTreeSet<String>) -> String {
        let (node, name) = (operation.node, |at: usize| &operation.names[&operation.id(at)]);
        match (node.op, node.width == Width::BOOL) {
            (Op::And, true) => format!("{} & {}", name(0), name(1)),
            (Op::Or, true) => format!("{} | {}", name(0), name(1)),
            (Op::Xor, true) if operation.constant(1) == Some(1) => format!("!{}", name(0)),
            (Op::Xor, true) => format!("{} ^ {}", name(0), name(1)),
            (Op::Select, true) => format!("if {} {{ {} }} else {{ {} }}", name(0), name(1), name(2)),
            (op, true) if op.signature() != Signature::Predicate => format!("({}) & 1 == 1", unmasked(operation)),
            (_, false) if node.width.bits() != native(node.width) && operation.overflows() => {
                format!("({}) & {}", unmasked(operation), number(node.width.mask()))
            }
            _ => unmasked(operation),
        }
    }

    fn bind(name: &str, width: Width, value: &str) -> String {
        format!("let {name}: {} = {value};", type_of(width))
    }

    fn finish(value: &str) -> String {
        value.to_owned()
    }
}
