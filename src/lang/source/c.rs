//! C, with the builtins that GCC and clang share.

use super::operation::{Operation, native_bits, number, table_name};
use super::{Parameter, Syntax, c_names, helpers};
use crate::ir::{Op, Signature, Table, Width};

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

pub(super) struct C;

impl Syntax for C {
    const PRELUDE: Option<&str> = Some("#include <stdbool.h>\n#include <stdint.h>\n");

    fn is_reserved(name: &str) -> bool {
        name == "bitsat_reverse" || helpers::NAMES.contains(&name) || c_names::is_reserved(name)
    }

    fn is_reserved_for_functions(name: &str) -> bool {
        c_names::is_built_in_function(name)
    }

    fn constant(_: Width, value: u128) -> String {
        constant(value)
    }

    fn header(name: &str, parameters: &[Parameter], result: Width) -> String {
        let declare = |parameter: &Parameter| format!("{} {}", type_of(parameter.width), parameter.name);
        let list: Vec<String> = parameters.iter().map(declare).collect();
        format!("{} {name}({})", type_of(result), if list.is_empty() { "void".into() } else { list.join(", ") })
    }

    fn narrow(parameter: &Parameter) -> String {
        format!("{} &= {};", parameter.name, constant(parameter.width.mask()))
    }

    fn table(name: &str, table: &Table) -> String {
        let values: Vec<String> = table.values.iter().copied().map(constant).collect();
        format!("static const {} {name}[] = {{{}}};", type_of(table.width), values.join(", "))
    }

    fn operation(operation: &Operation) -> String {
        let writer = Writer { operation };
        let text = writer.unmasked();
        if !operation.needs_mask() || operation.op().signature() == Signature::Predicate {
            return text;
        }
        let width = operation.node.width;
        format!("({})({text}) & {}", unsigned_type(native_bits(width)), constant(width.mask()))
    }

    fn helper(op: Op) -> Option<&'static str> {
        if op == Op::Bitreverse { Some(REVERSE) } else { helpers::of(op).map(|helper| helper.c) }
    }

    fn bind(name: &str, width: Width, value: &str) -> String {
        format!("{} {name} = {value};", type_of(width))
    }

    fn finish(value: &str) -> String {
        format!("return {value};")
    }
}

fn unsigned_type(bits: u32) -> String {
    if bits == 128 { "unsigned __int128".into() } else { format!("uint{bits}_t") }
}

fn signed_type(bits: u32) -> String {
    if bits == 128 { "__int128".into() } else { format!("int{bits}_t") }
}

fn type_of(width: Width) -> String {
    if width == Width::BOOL { "bool".into() } else { unsigned_type(native_bits(width)) }
}

fn constant(value: u128) -> String {
    if value <= Width::I64.mask() {
        return number(value) + "u";
    }
    format!("((unsigned __int128){:#x}u << 64 | {:#x}u)", value >> 64, value as u64)
}

/// Writes one operation.
struct Writer<'a> {
    operation: &'a Operation<'a>,
}

impl Writer<'_> {
    /// The operation, perhaps with bits set above its width.
    fn unmasked(&self) -> String {
        let operation = self.operation;
        let (a, b) = (operation.text(0), operation.text(1));
        match operation.op() {
            Op::Sub if operation.constant(0) == Some(0) => format!("-{}", self.unsigned(1)),
            Op::Xor if operation.constant(1) == Some(operation.width().mask()) && operation.spare() == 0 => {
                format!("~{a}")
            }
            Op::Add => format!("{a} + {b}"),
            Op::Sub => format!("{a} - {b}"),
            Op::Mul => format!("{} * {b}", self.unsigned(0)),
            Op::UDiv | Op::URem if operation.constant(1) == Some(0) => "0".into(),
            Op::UDiv => self.unless_zero(1, format!("{a} / {b}"), 0),
            Op::URem => self.unless_zero(1, format!("{a} % {b}"), 0),
            Op::SDiv | Op::SRem => self.signed_division(),
            Op::And => format!("{a} & {b}"),
            Op::Or => format!("{a} | {b}"),
            Op::Xor => format!("{a} ^ {b}"),
            Op::Shl | Op::LShr | Op::AShr => self.shift(),
            Op::Eq => format!("{a} == {b}"),
            Op::Ne => format!("{a} != {b}"),
            Op::Ult | Op::USubO => format!("{a} < {b}"),
            Op::Ule => format!("{a} <= {b}"),
            Op::Slt => format!("{} < {}", self.signed(0), self.signed(1)),
            Op::Sle => format!("{} <= {}", self.signed(0), self.signed(1)),
            Op::Select => format!("{a} ? {b} : {}", operation.text(2)),
            Op::SExt => self.signed(0),
            Op::ZExt | Op::Trunc | Op::Freeze => a.to_owned(),
            Op::Ctpop => self.native_count(),
            Op::Ctlz | Op::Cttz => self.count_zeros(),
            Op::Bswap => self.reversed(&format!("__builtin_bswap{}", operation.bits().min(64)), operation.bits()),
            Op::Bitreverse => self.reversed("bitsat_reverse", operation.bits().max(64)),
            Op::Abs => format!("{} < 0 ? -{} : {a}", self.signed(0), self.unsigned(0)),
            Op::Fshl | Op::Fshr => self.funnel_shift(),
            Op::UMin => format!("{a} < {b} ? {a} : {b}"),
            Op::UMax => format!("{a} > {b} ? {a} : {b}"),
            Op::SMin => format!("{} < {} ? {a} : {b}", self.signed(0), self.signed(1)),
            Op::SMax => format!("{} > {} ? {a} : {b}", self.signed(0), self.signed(1)),
            Op::UCmp => format!("({a} > {b}) - ({a} < {b})"),
            Op::SCmp => format!("({0} > {1}) - ({0} < {1})", self.signed(0), self.signed(1)),
            Op::UAddSat => format!("{} ? {} : {a} + {b}", self.overflows(Op::UAddO), self.all_ones()),
            Op::USubSat => format!("{a} > {b} ? {a} - {b} : 0"),
            Op::SAddSat => format!("{} ? {} : {a} + {b}", self.overflows(Op::SAddO), self.signed_limit()),
            Op::SSubSat => format!("{} ? {} : {a} - {b}", self.overflows(Op::SSubO), self.signed_limit()),
            Op::UShlSat | Op::SShlSat => self.saturating_shift(),
            Op::UAddO | Op::UMulO | Op::SAddO | Op::SSubO | Op::SMulO => self.overflows(operation.op()),
            Op::MulU24 | Op::MulI24 => format!("{} * {}", self.low_24_bits(0), self.low_24_bits(1)),
            Op::MulHiU24 | Op::MulHiI24 => format!("{} * {} >> 32", self.low_24_bits(0), self.low_24_bits(1)),
            Op::Pdep | Op::Pext | Op::Clmul | Op::Crc32c8 | Op::Crc32c16 | Op::Crc32c32 => {
                helpers::call(operation.op(), a, b)
            }
            Op::Load => self.load(),
            Op::Const | Op::Input | Op::Poison | Op::Undef | Op::Use | Op::Unknown => {
                unreachable!("it is a leaf, or only in proofs")
            }
        }
    }

    /// An operand, in a type that is wide enough and that C does not promote to a signed one.
    fn unsigned(&self, at: usize) -> String {
        let bits = self.operation.bits();
        let needs_cast = if self.operation.constant(at).is_some() { bits > 32 } else { bits < 32 };
        if needs_cast {
            format!("({}){}", unsigned_type(bits.max(32)), self.operation.text(at))
        } else {
            self.operation.text(at).to_owned()
        }
    }

    /// An operand at the top of the native type `of`, where that type's own overflow is the value's.
    fn at_top(&self, at: usize, of: &str) -> String {
        match self.operation.spare() {
            0 => format!("({of}){}", self.operation.text(at)),
            spare => format!("({of})({} << {spare})", self.unsigned(at)),
        }
    }

    /// An operand, with its sign extended.
    fn signed(&self, at: usize) -> String {
        if let Some(value) = self.operation.constant(at).map(|value| self.operation.width().signed(value))
            && value.unsigned_abs() < 1 << 31
        {
            return value.to_string();
        }
        let top = self.at_top(at, &signed_type(self.operation.bits()));
        match self.operation.spare() {
            0 => top,
            spare => format!("({top} >> {spare})"),
        }
    }

    fn all_ones(&self) -> String {
        constant(self.operation.width().mask())
    }

    /// The least or the greatest signed value, whichever has the first operand's sign.
    fn signed_limit(&self) -> String {
        let least = constant(self.operation.width().sign_bit());
        format!("({} < 0 ? {least} : {least} - 1)", self.signed(0))
    }

    fn unless_zero(&self, at: usize, value: String, otherwise: u32) -> String {
        if self.operation.is_nonzero(at) {
            value
        } else {
            format!("{} ? {value} : {otherwise}", self.operation.text(at))
        }
    }

    fn signed_division(&self) -> String {
        let operation = self.operation;
        let (mark, by_minus_one) =
            if operation.op() == Op::SDiv { ('/', format!("-{}", self.unsigned(0))) } else { ('%', "0".into()) };
        let quotient = format!("({})({} {mark} {})", unsigned_type(operation.bits()), self.signed(0), self.signed(1));
        let divisor = operation.text(1);
        match operation.constant(1) {
            Some(by) if by == 0 || by == operation.width().mask() => by_minus_one,
            Some(_) => quotient,
            None => format!("{divisor} == 0 || {divisor} == {} ? {by_minus_one} : {quotient}", self.all_ones()),
        }
    }

    /// A shift's amount, masked unless it is known to be in range.
    fn amount(&self) -> String {
        let (amount, bits) = (self.operation.text(1), self.operation.bits());
        if self.operation.is_below(1, bits.into()) { amount.to_owned() } else { format!("({amount} & {})", bits - 1) }
    }

    fn shift(&self) -> String {
        let operation = self.operation;
        let amount = self.amount();
        match operation.op() {
            Op::Shl => format!("{} << {amount}", self.unsigned(0)),
            Op::LShr if operation.bits() > 32 => format!("{} >> {amount}", self.unsigned(0)),
            Op::LShr => format!("{} >> {amount}", operation.text(0)),
            // A small constant is written as an `int`, which may be too narrow for the amount.
            _ if operation.constant(0).is_some() => {
                format!("({}){} >> {amount}", signed_type(operation.bits()), self.signed(0))
            }
            _ => format!("{} >> {amount}", self.signed(0)),
        }
    }

    fn saturating_shift(&self) -> String {
        let value = self.operation.text(0);
        let own_type = unsigned_type(self.operation.bits());
        let amount = self.amount();
        let all_ones = self.all_ones();
        let shifted = format!("{} << {amount}", self.unsigned(0));
        if self.operation.op() == Op::UShlSat {
            return format!("{value} > ({own_type}){all_ones} >> {amount} ? {all_ones} : {shifted}");
        }
        let magnitude = format!("({} < 0 ? {value} ^ {all_ones} : {value})", self.signed(0));
        let greatest = format!("({own_type})({} - 1)", constant(self.operation.width().sign_bit()));
        format!("{magnitude} > {greatest} >> {amount} ? {} : {shifted}", self.signed_limit())
    }

    fn funnel_shift(&self) -> String {
        let operation = self.operation;
        let width = operation.width().bits();
        let is_left = operation.op() == Op::Fshl;
        let unshifted = if is_left { operation.text(0) } else { operation.text(1) };
        let join = |near: String, far: String| {
            let (up, down) = if is_left { (near, far) } else { (far, near) };
            format!("{} << {up} | {} >> {down}", self.unsigned(0), self.unsigned(1))
        };
        if let Some(amount) = operation.constant(2) {
            return match (amount % u128::from(width)) as u32 {
                0 => unshifted.to_owned(),
                amount => join(amount.to_string(), (width - amount).to_string()),
            };
        }
        let amount = format!("({} % {width})", operation.text(2));
        let joined = join(amount.clone(), format!("(({width} - {} % {width}) % {width})", operation.text(2)));
        // At an amount of zero neither side is shifted, which is right only for a rotation.
        if operation.text(0) == operation.text(1) { joined } else { format!("{amount} ? {joined} : {unshifted}") }
    }

    /// The builtin count over all the bits of the native type, or of an `int`. 128 bits are counted in halves.
    fn native_count(&self) -> String {
        let value = self.unsigned(0);
        let name = match self.operation.op() {
            Op::Ctpop => "__builtin_popcount",
            Op::Ctlz => "__builtin_clz",
            _ => "__builtin_ctz",
        };
        let high = format!("(uint64_t)({value} >> 64)");
        let low = format!("(uint64_t){value}");
        match (self.operation.bits(), self.operation.op()) {
            (128, Op::Ctpop) => format!("{name}ll({low}) + {name}ll({high})"),
            (128, Op::Ctlz) => format!("({high} ? {name}ll({high}) : 64 + {name}ll({low}))"),
            (128, _) => format!("({low} ? {name}ll({low}) : 64 + {name}ll({high}))"),
            (64, _) => format!("{name}ll({value})"),
            _ => format!("{name}({value})"),
        }
    }

    fn count_zeros(&self) -> String {
        let width = self.operation.width().bits();
        let unused = self.operation.bits().max(32) - width;
        let mut count = self.native_count();
        if self.operation.op() == Op::Ctlz && unused > 0 {
            count = format!("{count} - {unused}");
        }
        self.unless_zero(0, count, width)
    }

    /// Reverses bytes or bits with `function`, which leaves the result at the top of `size` bits.
    fn reversed(&self, function: &str, size: u32) -> String {
        let value = self.operation.text(0);
        let reversed = match self.operation.bits() {
            128 => format!("((unsigned __int128){function}({value}) << 64 | {function}({} >> 64))", self.unsigned(0)),
            _ => format!("{function}({value})"),
        };
        match size - self.operation.width().bits() {
            0 => reversed,
            unused => format!("{reversed} >> {unused}"),
        }
    }

    fn overflows(&self, op: Op) -> String {
        let bits = self.operation.bits();
        let of = if matches!(op, Op::UAddO | Op::UMulO) { unsigned_type(bits) } else { signed_type(bits) };
        // A product is at the top of the type if one factor is.
        let second = match op {
            Op::UMulO => self.operation.text(1).to_owned(),
            Op::SMulO => self.signed(1),
            _ => self.at_top(1, &of),
        };
        format!("__builtin_{}_overflow({}, {second}, &({of}){{0}})", self.operation.verb(), self.at_top(0, &of))
    }

    fn low_24_bits(&self, at: usize) -> String {
        match self.operation.op() {
            Op::MulU24 | Op::MulHiU24 => format!("(int64_t)({} & 0xffffff)", self.operation.text(at)),
            _ => format!("(int64_t)((int32_t)({} << 8) >> 8)", self.operation.text(at)),
        }
    }

    fn load(&self) -> String {
        let index = self.operation.text(0);
        let length = self.operation.dag.table(self.operation.node).values.len();
        let entry = format!("{}[{index}]", table_name(self.operation.node));
        if self.operation.is_below(0, length as u128) { entry } else { format!("{index} < {length} ? {entry} : 0") }
    }
}
