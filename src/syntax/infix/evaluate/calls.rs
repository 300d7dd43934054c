//! Calls: the text's own functions, LLVM's intrinsics with `_` for `.`, and those of compilers and of Java.

use super::Evaluator;
use super::terms::Value;
use crate::ir::{Flags, Id, Node, Op, Signature, Width};
use crate::syntax::infix::ast::Expr;
use crate::syntax::infix::lexer::Token;
use crate::syntax::infix::parse::wrong_argument_count;
use crate::syntax::infix::{Type, literal};
use crate::syntax::{Error, Result, suggestion};

/// The functions that are not one of LLVM's under its own name.
const OTHER_NAMES: [&str; 8] = ["popcount", "parity", "clz", "ctz", "rotl", "rotr", "min", "max"];

pub(in crate::syntax::infix) fn intrinsic_name(op: Op) -> String {
    op.name().replace('.', "_")
}

fn intrinsics() -> impl Iterator<Item = Op> {
    Op::pure().filter(|&op| op >= Op::Ctpop).chain([Op::Freeze])
}

fn unknown_function(callee: Token) -> Error {
    let intrinsics: Vec<String> = intrinsics().map(intrinsic_name).collect();
    let word = callee.text.trim_start_matches("__builtin_");
    let hint = suggestion(word, intrinsics.iter().map(String::as_str).chain(OTHER_NAMES));
    callee.error(format!("unknown function `{}`{hint}", callee.text))
}

/// A library's function, as one of ours at a fixed type.
struct Builtin {
    word: &'static str,
    takes: Type,
    gives: Type,
}

impl Builtin {
    fn named(name: &str) -> Option<Builtin> {
        if let Some(name) = name.strip_prefix("__builtin_") {
            return Builtin::of_gcc(name);
        }
        if let Some((class, method)) = name.split_once('.') {
            return Builtin::of_java(class, method);
        }
        let (word, bits) = match name {
            "labs" | "llabs" | "ffs" | "ffsl" | "ffsll" => return Builtin::of_gcc(name),
            "_rotl8" | "__ROL1__" => ("rotl", 8),
            "_rotl16" | "__ROL2__" => ("rotl", 16),
            "_rotl" | "__ROL4__" => ("rotl", 32),
            "_rotl64" | "__ROL8__" => ("rotl", 64),
            "_rotr8" | "__ROR1__" => ("rotr", 8),
            "_rotr16" | "__ROR2__" => ("rotr", 16),
            "_rotr" | "__ROR4__" => ("rotr", 32),
            "_rotr64" | "__ROR8__" => ("rotr", 64),
            "_byteswap_ushort" | "bswap16" | "bswap_16" => ("bswap", 16),
            "_byteswap_ulong" | "bswap32" | "bswap_32" => ("bswap", 32),
            "_byteswap_uint64" | "bswap64" | "bswap_64" => ("bswap", 64),
            "__popcnt" => ("ctpop", 32),
            "__popcnt64" => ("ctpop", 64),
            "__lzcnt" | "_lzcnt_u32" | "__clz" => ("ctlz", 32),
            "__lzcnt64" | "_lzcnt_u64" => ("ctlz", 64),
            "_tzcnt_u32" => ("cttz", 32),
            "_tzcnt_u64" => ("cttz", 64),
            "__rbit" | "__rbit32" => ("bitreverse", 32),
            "__rbit64" => ("bitreverse", 64),
            "abs8" => ("abs", 8),
            "abs16" => ("abs", 16),
            "abs32" => ("abs", 32),
            "abs64" => ("abs", 64),
            _ => return None,
        };
        let of = Type::unsigned(Width::of(bits));
        Some(Builtin { word, takes: of, gives: of })
    }

    fn of_gcc(name: &str) -> Option<Builtin> {
        let stem = name.trim_end_matches(|last: char| last.is_ascii_digit());
        if let Ok(bits) = name[stem.len()..].parse() {
            let word = match stem {
                "bswap" => "bswap",
                "bitreverse" => "bitreverse",
                "rotateleft" => "rotl",
                "rotateright" => "rotr",
                _ => return None,
            };
            let of = Type::unsigned(Width::new(bits)?);
            return Some(Builtin { word, takes: of, gives: of });
        }
        match name {
            "abs" => return Some(Builtin { word: "abs", takes: Type::INT, gives: Type::INT }),
            "labs" | "llabs" => return Some(Builtin { word: "abs", takes: Type::LONG, gives: Type::LONG }),
            _ => {}
        }
        let word = match name.trim_end_matches('l') {
            "popcount" => "ctpop",
            "parity" => "parity",
            "clz" => "ctlz of nonzero",
            "ctz" => "cttz of nonzero",
            "ffs" => "first set",
            _ => return None,
        };
        let width = if name.ends_with('l') { Width::I64 } else { Width::I32 };
        Some(Builtin { word, takes: Type::unsigned(width), gives: Type::INT })
    }

    fn of_java(class: &str, method: &str) -> Option<Builtin> {
        let takes = literal::type_of_prefix(class)?;
        let (word, gives) = match method {
            "bitCount" => ("ctpop", Type::INT),
            "numberOfLeadingZeros" => ("ctlz", Type::INT),
            "numberOfTrailingZeros" => ("cttz", Type::INT),
            "reverse" => ("bitreverse", takes),
            "reverseBytes" => ("bswap", takes),
            "rotateLeft" => ("rotl", takes),
            "rotateRight" => ("rotr", takes),
            "min" => ("smin", takes),
            "max" => ("smax", takes),
            "compare" if takes.width >= Width::I32 => ("scmp", Type::INT),
            "compareUnsigned" if takes.width >= Width::I32 => ("ucmp", Type::INT),
            "toUnsignedInt" => {
                return Some(Builtin { word: "same", takes: Type::unsigned(takes.width), gives: Type::INT });
            }
            "toUnsignedLong" => {
                return Some(Builtin { word: "same", takes: Type::unsigned(takes.width), gives: Type::LONG });
            }
            _ => return None,
        };
        Some(Builtin { word, takes, gives })
    }
}

/// The arguments of a call that takes `N`.
pub(super) fn exactly<const N: usize>(callee: Token, arguments: &[Value]) -> Result<[Value; N]> {
    arguments.try_into().map_err(|_| wrong_argument_count(callee, N))
}

impl<'a> Evaluator<'a> {
    pub(super) fn call(&mut self, callee: Token, arguments: &'a [Expr<'a>]) -> Result<Value> {
        let was_freezing = self.is_freezing;
        self.is_freezing |= callee.text == "freeze";
        let start = self.variables.accesses.len();
        let mut values = Vec::new();
        for argument in arguments {
            values.push(self.unsequenced_operand(callee, start, argument)?);
        }
        self.is_freezing = was_freezing;

        if let Some(function) = self.functions.iter().rfind(|function| function.name.text == callee.text) {
            return self.inline(callee, function, &values);
        }
        if let Some(value) = self.decompiler_call(callee, &values)? {
            return Ok(value);
        }
        self.library_call(callee, &values)
    }

    fn library_call(&mut self, callee: Token, arguments: &[Value]) -> Result<Value> {
        if let Some(builtin) = Builtin::named(callee.text) {
            let value = self.apply(callee, builtin.word, builtin.takes, arguments)?;
            return Ok(self.terms.cast(value, builtin.gives));
        }
        if let Some(of) = callee.text.strip_suffix("_C").and_then(literal::type_of_prefix) {
            let [number] = exactly(callee, arguments)?;
            // `UINT32_C` only adds a suffix, so a number that is too large for the type keeps its value.
            let of = of.promoted(self.settings.width);
            let is_too_large = self.terms.as_constant(number).is_some_and(|value| value > of.width.mask());
            let width = if is_too_large { number.of.width } else { of.width };
            return Ok(self.terms.cast(number, Type { width, ..of }));
        }
        if callee.text == "__builtin_expect" {
            let [value, _] = exactly(callee, arguments)?;
            return Ok(self.terms.cast(value, Type::LONG));
        }
        let word = match callee.text {
            "Math.abs" => "abs",
            "Math.min" => "min",
            "Math.max" => "max",
            "countl_zero" => "ctlz",
            "countr_zero" => "cttz",
            "byteswap" => "bswap",
            other => other,
        };
        let mut of = self.operand_type(word, arguments).ok_or_else(|| callee.error("expected an argument"))?;
        // The `abs` of a C function is the library's, and Java's `Math` also takes nothing narrower than an `int`.
        if (word == "abs" && !self.callers.is_empty()) || callee.text.starts_with("Math.") {
            of = Type::signed(of.width.max(Width::I32));
        }
        self.apply(callee, word, of, arguments)
    }

    /// The type at which one of our own functions works. Operands are not promoted, and a constant takes the type of
    /// the others.
    fn operand_type(&mut self, word: &str, arguments: &[Value]) -> Option<Type> {
        let first = *arguments.first()?;
        let deciding = if word.starts_with("rot") { &arguments[..1] } else { arguments };
        let varying = deciding.iter().filter(|&&argument| self.terms.as_constant(argument).is_none());
        let mut of = varying.map(|argument| argument.of).reduce(Type::common).unwrap_or(first.of);
        if word == "min" || word == "max" {
            // These compare as `<` does, so no operand may lose its value on the way.
            for &argument in arguments {
                let fits =
                    self.terms.as_constant(argument).is_some_and(|value| value <= of.max().min(argument.of.max()));
                if argument.of != of && !fits {
                    of = of.promoted(self.settings.width).common(argument.of.promoted(self.settings.width));
                }
            }
        }
        Some(of)
    }

    /// Applies one of our own functions to arguments, converted to `of`.
    fn apply(&mut self, callee: Token, word: &str, of: Type, arguments: &[Value]) -> Result<Value> {
        let arguments: Vec<Value> = arguments.iter().map(|&argument| self.terms.cast(argument, of)).collect();
        let op = match word {
            "popcount" => Op::Ctpop,
            "clz" => Op::Ctlz,
            "ctz" => Op::Cttz,
            "min" if of.is_signed => Op::SMin,
            "max" if of.is_signed => Op::SMax,
            "min" => Op::UMin,
            "max" => Op::UMax,
            "rotl" | "rotr" => {
                let [value, amount] = exactly(callee, &arguments)?;
                let op = if word == "rotl" { Op::Fshl } else { Op::Fshr };
                return Ok(Value { id: self.terms.op(op, &[value.id, value.id, amount.id]), of });
            }
            "parity" | "ctlz of nonzero" | "cttz of nonzero" | "first set" | "same" => {
                let [value] = exactly(callee, &arguments)?;
                return Ok(Value { id: self.derived(word, value.id), of });
            }
            _ => intrinsics().find(|&op| intrinsic_name(op) == word).ok_or_else(|| unknown_function(callee))?,
        };
        self.intrinsic(callee, op, of, &arguments)
    }

    /// The functions of one value that are not a plain operator.
    fn derived(&mut self, word: &str, value: Id) -> Id {
        match word {
            "parity" => {
                let count = self.terms.op(Op::Ctpop, &[value]);
                self.terms.op_constant(Op::And, count, 1)
            }
            "first set" => {
                let is_nonzero = self.terms.op_constant(Op::Ne, value, 0);
                let zeros = self.terms.op(Op::Cttz, &[value]);
                let position = self.terms.op_constant(Op::Add, zeros, 1);
                self.terms.choose(is_nonzero, position, value)
            }
            "ctlz of nonzero" | "cttz of nonzero" => {
                let is_nonzero = self.terms.op_constant(Op::Ne, value, 0);
                self.require(is_nonzero);
                let op = if word.starts_with("ctlz") { Op::Ctlz } else { Op::Cttz };
                self.terms.add(self.terms.dag.node(op, &[value]).with_flags(Flags::NONZERO))
            }
            _ => value,
        }
    }

    fn intrinsic(&mut self, callee: Token, op: Op, of: Type, arguments: &[Value]) -> Result<Value> {
        if arguments.len() != op.arity() {
            return Err(wrong_argument_count(callee, op.arity()));
        }
        if op == Op::Freeze {
            return Ok(Value { id: self.terms.dag.freeze(arguments[0].id), of });
        }
        let result = match op.signature() {
            Signature::Predicate => Type::BOOL,
            Signature::Ordering => Type::signed(self.settings.width.max(Width::of(2))),
            _ => of,
        };
        if !op.accepts(of.width, result.width) {
            return Err(callee.error(format!("there is no `{}` of {of}", callee.text)));
        }
        let operands: Vec<Id> = arguments.iter().map(|argument| argument.id).collect();
        Ok(Value { id: self.terms.add(Node::new(op, result.width, &operands)), of: result })
    }
}
