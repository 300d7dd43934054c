//! Rust that never panics, with the integer types' own methods.

use super::operation::{Operation, native_bits, number, table_name};
use super::{Parameter, Syntax, helpers};
use crate::ir::{Op, Signature, Table, Width};

/// The keywords, and the prelude's names that a pattern would match and not bind.
const RESERVED: &str = "\
    abstract as async await become box break const continue crate do dyn else enum extern false final fn for gen if \
    impl in let loop macro match mod move mut override priv pub ref return self Self static struct super trait true \
    try type typeof unsafe unsized use virtual where while yield None Some Ok Err";

pub(super) struct Rust;

impl Syntax for Rust {
    const PRELUDE: Option<&str> = None;

    fn is_reserved(name: &str) -> bool {
        RESERVED.split_whitespace().any(|word| word == name) || helpers::NAMES.contains(&name)
    }

    fn is_reserved_for_functions(name: &str) -> bool {
        name == "main"
    }

    fn constant(width: Width, value: u128) -> String {
        if width == Width::BOOL { (value == 1).to_string() } else { number(value) }
    }

    fn header(name: &str, parameters: &[Parameter], result: Width) -> String {
        let declare = |parameter: &Parameter| format!("{}: {}", parameter.name, type_of(parameter.width));
        let list: Vec<String> = parameters.iter().map(declare).collect();
        format!("#[allow(unused, non_snake_case)]\npub fn {name}({}) -> {}", list.join(", "), type_of(result))
    }

    fn narrow(parameter: &Parameter) -> String {
        format!("let {0} = {0} & {1};", parameter.name, number(parameter.width.mask()))
    }

    fn table(name: &str, table: &Table) -> String {
        let values: Vec<String> = table.values.iter().copied().map(number).collect();
        format!("static {name}: [u{}; {}] = [{}];", native_bits(table.width), values.len(), values.join(", "))
    }

    fn operation(operation: &Operation) -> String {
        let writer = Writer { operation };
        let width = operation.node.width;
        if width == Width::BOOL {
            return writer.boolean();
        }
        let text = writer.unmasked();
        if operation.needs_mask() { format!("({text}) & {}", number(width.mask())) } else { text }
    }

    fn helper(op: Op) -> Option<&'static str> {
        helpers::of(op).map(|helper| helper.rust)
    }

    fn bind(name: &str, width: Width, value: &str) -> String {
        format!("let {name}: {} = {value};", type_of(width))
    }

    fn finish(value: &str) -> String {
        value.to_owned()
    }
}

fn type_of(width: Width) -> String {
    if width == Width::BOOL { "bool".into() } else { format!("u{}", native_bits(width)) }
}

/// Writes one operation.
struct Writer<'a> {
    operation: &'a Operation<'a>,
}

impl Writer<'_> {
    /// An operation whose result is a `bool`.
    fn boolean(&self) -> String {
        let operation = self.operation;
        let (a, b) = (operation.text(0), operation.text(1));
        match operation.op() {
            Op::And => format!("{a} & {b}"),
            Op::Or => format!("{a} | {b}"),
            Op::Xor if operation.constant(1) == Some(1) => format!("!{a}"),
            Op::Xor => format!("{a} ^ {b}"),
            Op::Select => format!("if {a} {{ {b} }} else {{ {} }}", operation.text(2)),
            op if op.signature() == Signature::Predicate => self.unmasked(),
            _ => format!("({}) & 1 == 1", self.unmasked()),
        }
    }

    /// The operation as a `bool` if it is a test, and otherwise as a number, perhaps with bits set above its width.
    fn unmasked(&self) -> String {
        let operation = self.operation;
        let (a, b) = (self.typed(0), self.plain(1));
        let bits = operation.bits();
        let result_bits = native_bits(operation.node.width);
        match operation.op() {
            Op::Sub if operation.constant(0) == Some(0) => format!("{}.wrapping_neg()", self.typed(1)),
            Op::Xor if operation.constant(1) == Some(operation.width().mask()) && operation.spare() == 0 => {
                format!("!{a}")
            }
            Op::Add | Op::Sub | Op::Mul => format!("{a}.wrapping_{}({b})", operation.op().name()),
            Op::UDiv if operation.is_nonzero(1) => format!("{a} / {b}"),
            Op::URem if operation.is_nonzero(1) => format!("{a} % {b}"),
            Op::UDiv | Op::URem => format!("{a}.checked_{}({b}).unwrap_or(0)", operation.verb()),
            Op::SDiv | Op::SRem => {
                format!("{}.checked_{}({}).unwrap_or(0) as u{bits}", self.signed(0), operation.verb(), self.signed(1))
            }
            Op::And => format!("{} & {b}", self.plain(0)),
            Op::Or => format!("{} | {b}", self.plain(0)),
            Op::Xor => format!("{} ^ {b}", self.plain(0)),
            Op::Shl => self.shifted_left(&a),
            Op::LShr => self.shifted_right(&a),
            Op::AShr => format!("({}) as u{bits}", self.shifted_right(&self.signed(0))),
            Op::Eq => format!("{a} == {b}"),
            Op::Ne => format!("{a} != {b}"),
            Op::Ult | Op::USubO => format!("{a} < {b}"),
            Op::Ule => format!("{a} <= {b}"),
            Op::Slt => format!("{} < {}", self.signed(0), self.signed(1)),
            Op::Sle => format!("{} <= {}", self.signed(0), self.signed(1)),
            Op::Select => format!("if {} {{ {b} }} else {{ {} }}", operation.text(0), self.plain(2)),
            Op::Freeze => a,
            Op::ZExt | Op::Trunc if bits == result_bits => a,
            Op::ZExt | Op::Trunc => format!("{a} as u{result_bits}"),
            Op::SExt => format!("{} as u{result_bits}", self.signed(0)),
            Op::Ctpop | Op::Ctlz | Op::Cttz => self.count(),
            Op::Bswap => self.moved_down(format!("{a}.swap_bytes()")),
            Op::Bitreverse => self.moved_down(format!("{a}.reverse_bits()")),
            Op::Abs => format!("{}.unsigned_abs()", self.signed(0)),
            Op::Fshl | Op::Fshr => self.funnel_shift(),
            Op::UMin | Op::UMax => format!("{a}.{}({b})", operation.verb()),
            Op::SMin => format!("if {} < {} {{ {a} }} else {{ {b} }}", self.signed(0), self.signed(1)),
            Op::SMax => format!("if {} > {} {{ {a} }} else {{ {b} }}", self.signed(0), self.signed(1)),
            Op::UCmp => format!("{a}.cmp(&{b}) as i8 as u{result_bits}"),
            Op::SCmp => format!("{}.cmp(&{}) as i8 as u{result_bits}", self.signed(0), self.signed(1)),
            Op::UAddSat | Op::USubSat => self.moved_down(self.unsigned_at_top("saturating")),
            Op::SAddSat | Op::SSubSat => format!("{} as u{bits}", self.moved_down(self.signed_at_top("saturating"))),
            Op::UShlSat | Op::SShlSat => self.saturating_shift(),
            Op::UAddO => self.unsigned_at_top("overflowing") + ".1",
            Op::SAddO | Op::SSubO => self.signed_at_top("overflowing") + ".1",
            // A product is at the top of the type if one factor is.
            Op::UMulO => format!("{}.overflowing_mul({b}).1", self.at_top(0)),
            Op::SMulO => format!("({} as i{bits}).overflowing_mul({}).1", self.at_top(0), self.signed(1)),
            Op::MulU24 | Op::MulI24 => format!("({} * {}) as u32", self.low_24_bits(0), self.low_24_bits(1)),
            Op::MulHiU24 | Op::MulHiI24 => {
                format!("(({} * {}) >> 32) as u32", self.low_24_bits(0), self.low_24_bits(1))
            }
            Op::Pdep | Op::Pext | Op::Clmul => {
                let call = helpers::call(operation.op(), &format!("{a}.into()"), &format!("{}.into()", self.typed(1)));
                format!("{call} as u{bits}")
            }
            Op::Crc32c8 | Op::Crc32c16 | Op::Crc32c32 => helpers::call(operation.op(), &a, &b),
            Op::Load => format!("{}.get({a} as usize).copied().unwrap_or(0)", table_name(operation.node)),
            Op::Const | Op::Input | Op::Poison | Op::Undef | Op::Use | Op::Unknown => {
                unreachable!("it is a leaf, or only in proofs")
            }
        }
    }

    fn typed_constant(&self, value: u128) -> String {
        format!("{}u{}", number(value), self.operation.bits())
    }

    /// An operand as a number whose type is known, as the receiver of a method needs.
    fn typed(&self, at: usize) -> String {
        match self.operation.constant(at) {
            Some(value) => self.typed_constant(value),
            None if self.operation.width() == Width::BOOL => format!("u8::from({})", self.operation.text(at)),
            None => self.operation.text(at).to_owned(),
        }
    }

    /// An operand as a number, where its type can be inferred.
    fn plain(&self, at: usize) -> String {
        self.operation.constant(at).map_or_else(|| self.typed(at), number)
    }

    /// An operand at the top of its native type, where that type's own overflow is the value's.
    fn at_top(&self, at: usize) -> String {
        match self.operation.spare() {
            0 => self.typed(at),
            spare => format!("({} << {spare})", self.typed(at)),
        }
    }

    /// Undoes [`Writer::at_top`].
    fn moved_down(&self, text: String) -> String {
        match self.operation.spare() {
            0 => text,
            spare => format!("({text} >> {spare})"),
        }
    }

    /// An operand, with its sign extended.
    fn signed(&self, at: usize) -> String {
        let bits = self.operation.bits();
        match self.operation.constant(at) {
            Some(value) => format!("({}i{bits})", self.operation.width().signed(value)),
            None => self.moved_down(format!("({} as i{bits})", self.at_top(at))),
        }
    }

    /// A method such as `saturating_add`, over both operands at the top of their type.
    fn unsigned_at_top(&self, family: &str) -> String {
        format!("{}.{family}_{}({})", self.at_top(0), self.operation.verb(), self.at_top(1))
    }

    fn signed_at_top(&self, family: &str) -> String {
        let bits = self.operation.bits();
        format!("({} as i{bits}).{family}_{}({} as i{bits})", self.at_top(0), self.operation.verb(), self.at_top(1))
    }

    /// An operand as the `u32` that methods take for an amount.
    fn as_u32(&self, at: usize) -> String {
        match self.operation.constant(at) {
            Some(value) => (value as u32).to_string(),
            None if self.operation.bits() == 32 => self.typed(at),
            None => format!("{} as u32", self.typed(at)),
        }
    }

    fn shifted_left(&self, value: &str) -> String {
        self.shifted(value, "<<", "wrapping_shl")
    }

    fn shifted_right(&self, value: &str) -> String {
        self.shifted(value, ">>", "wrapping_shr")
    }

    fn shifted(&self, value: &str, mark: &str, method: &str) -> String {
        if !self.operation.is_below(1, self.operation.bits().into()) {
            return format!("{value}.{method}({})", self.as_u32(1));
        }
        format!("{value} {mark} {}", self.plain(1))
    }

    fn saturating_shift(&self) -> String {
        let width = self.operation.width();
        let value = self.typed(0);
        let shifted = self.shifted_left(&value);
        if self.operation.op() == Op::UShlSat {
            let all_ones = self.typed_constant(width.mask());
            return format!("if {value} > {} {{ {all_ones} }} else {{ {shifted} }}", self.shifted_right(&all_ones));
        }
        let greatest = self.typed_constant(width.sign_bit() - 1);
        let magnitude = format!("{0}.max(!{0}) as u{1}", self.signed(0), self.operation.bits());
        let limit = format!("{greatest} + ({value} >> {})", width.bits() - 1);
        format!("if {magnitude} > {} {{ {limit} }} else {{ {shifted} }}", self.shifted_right(&greatest))
    }

    fn funnel_shift(&self) -> String {
        let operation = self.operation;
        let is_left = operation.op() == Op::Fshl;
        let (high, low) = (self.typed(0), self.typed(1));
        if operation.spare() == 0 && operation.id(0) == operation.id(1) {
            return format!("{high}.rotate_{}({})", if is_left { "left" } else { "right" }, self.as_u32(2));
        }
        // The far side is shifted in two steps, since one by the whole width would panic.
        let width = operation.width().bits();
        let amount = format!("{} % {width}", self.typed(2));
        let rest = format!("{} - {amount}", width - 1);
        if is_left {
            format!("{high} << ({amount}) | {low} >> 1 >> ({rest})")
        } else {
            format!("{high} << 1 << ({rest}) | {low} >> ({amount})")
        }
    }

    fn count(&self) -> String {
        let value = self.typed(0);
        let count = match (self.operation.op(), self.operation.spare()) {
            (Op::Ctpop, _) => format!("{value}.count_ones()"),
            (Op::Ctlz, 0) => format!("{value}.leading_zeros()"),
            (Op::Ctlz, spare) => format!("{value}.leading_zeros() - {spare}"),
            (_, 0) => format!("{value}.trailing_zeros()"),
            _ => format!("{value}.trailing_zeros().min({})", self.operation.width().bits()),
        };
        match self.operation.bits() {
            32 => count,
            bits => format!("({count}) as u{bits}"),
        }
    }

    fn low_24_bits(&self, at: usize) -> String {
        match self.operation.op() {
            Op::MulU24 | Op::MulHiU24 => format!("i64::from({} & 0xffffff)", self.typed(at)),
            _ => format!("i64::from(({} << 8) as i32 >> 8)", self.typed(at)),
        }
    }
}
