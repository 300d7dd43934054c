//! Calls: the text's own functions, LLVM's intrinsics with `_` for `.`, and those of compilers and of Java.

use super::Evaluator;
use super::builtins::{Builtin, Operation};
use super::terms::Value;
use crate::ir::{Flags, Id, Node, Op, Signature, Width};
use crate::lang::infix::ast::Expr;
use crate::lang::infix::lexer::Token;
use crate::lang::infix::parse::wrong_argument_count;
use crate::lang::infix::{Type, literal};
use crate::lang::{Error, Result, suggestion};

/// The functions that are not one of LLVM's under its own name.
const OTHER_NAMES: [&str; 8] = ["popcount", "parity", "clz", "ctz", "rotl", "rotr", "min", "max"];

pub(in crate::lang::infix) fn intrinsic_name(op: Op) -> String {
    op.name().replace('.', "_")
}

fn intrinsics() -> impl Iterator<Item = Op> {
    Op::pure().filter(|&op| op >= Op::Ctpop).chain([Op::Freeze])
}

/// A function that works at its operands' own type.
fn generic_operation(name: &str) -> Option<Operation> {
    Some(match name {
        "popcount" => Operation::Plain(Op::Ctpop),
        "parity" => Operation::Parity,
        "clz" | "countl_zero" => Operation::Plain(Op::Ctlz),
        "ctz" | "countr_zero" => Operation::Plain(Op::Cttz),
        "byteswap" => Operation::Plain(Op::Bswap),
        "rotl" => Operation::RotateLeft,
        "rotr" => Operation::RotateRight,
        "min" | "Math.min" => Operation::Min,
        "max" | "Math.max" => Operation::Max,
        "Math.abs" => Operation::Plain(Op::Abs),
        _ => Operation::Plain(intrinsics().find(|&op| intrinsic_name(op) == name)?),
    })
}

fn unknown_function(callee: Token) -> Error {
    let intrinsics: Vec<String> = intrinsics().map(intrinsic_name).collect();
    let word = callee.text.trim_start_matches("__builtin_");
    let hint = suggestion(word, intrinsics.iter().map(String::as_str).chain(OTHER_NAMES));
    callee.error(format!("unknown function `{}`{hint}", callee.text))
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
            let value = self.apply(callee, builtin.operation, builtin.takes, arguments)?;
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
        let operation = generic_operation(callee.text).ok_or_else(|| unknown_function(callee))?;
        let mut of = self.operand_type(operation, arguments).ok_or_else(|| callee.error("expected an argument"))?;
        // The `abs` of a C function is the library's, and Java's `Math` also takes nothing narrower than an `int`.
        if callee.text == "abs" && !self.callers.is_empty() {
            of = Type::INT;
        } else if callee.text.starts_with("Math.") {
            of = Type::signed(of.width.max(Width::I32));
        }
        self.apply(callee, operation, of, arguments)
    }

    /// The type at which one of our own functions works. Operands are not promoted, and a constant takes the type of
    /// the others.
    fn operand_type(&mut self, operation: Operation, arguments: &[Value]) -> Option<Type> {
        let first = *arguments.first()?;
        let is_rotation = matches!(operation, Operation::RotateLeft | Operation::RotateRight);
        let deciding = if is_rotation { &arguments[..1] } else { arguments };
        let varying = deciding.iter().filter(|&&argument| self.terms.as_constant(argument).is_none());
        let mut of = varying.map(|argument| argument.of).reduce(Type::common).unwrap_or(first.of);
        if matches!(operation, Operation::Min | Operation::Max) {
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

    /// Applies an operation to arguments, converted to `of`.
    fn apply(&mut self, callee: Token, operation: Operation, of: Type, arguments: &[Value]) -> Result<Value> {
        let arguments: Vec<Value> = arguments.iter().map(|&argument| self.terms.cast(argument, of)).collect();
        let by_sign = |unsigned: Op, signed: Op| if of.is_signed { signed } else { unsigned };
        let only_argument = || exactly(callee, &arguments).map(|[value]| value.id);
        let id = match operation {
            Operation::Plain(op) => return self.intrinsic(callee, op, of, &arguments),
            Operation::Min => return self.intrinsic(callee, by_sign(Op::UMin, Op::SMin), of, &arguments),
            Operation::Max => return self.intrinsic(callee, by_sign(Op::UMax, Op::SMax), of, &arguments),
            Operation::RotateLeft => self.rotate(Op::Fshl, exactly(callee, &arguments)?),
            Operation::RotateRight => self.rotate(Op::Fshr, exactly(callee, &arguments)?),
            Operation::Parity => self.parity(only_argument()?),
            Operation::CountOfNonzero(op) => self.count_of_nonzero(op, only_argument()?),
            Operation::FirstSet => self.first_set(only_argument()?),
            Operation::LowestOne => self.lowest_one(only_argument()?),
            Operation::HighestOne => self.highest_one(only_argument()?),
            Operation::Signum => {
                let [value] = exactly(callee, &arguments)?;
                let zero = self.terms.constant(of, 0);
                return self.intrinsic(callee, Op::SCmp, of, &[value, zero]);
            }
            Operation::Division(op) => {
                let [dividend, divisor] = exactly(callee, &arguments)?;
                self.divide(op, dividend.id, divisor.id)
            }
            Operation::Identity => only_argument()?,
        };
        Ok(Value { id, of })
    }

    fn rotate(&mut self, funnel_shift: Op, [value, amount]: [Value; 2]) -> Id {
        self.terms.op(funnel_shift, &[value.id, value.id, amount.id])
    }

    fn parity(&mut self, value: Id) -> Id {
        let count = self.terms.op(Op::Ctpop, &[value]);
        self.terms.op_constant(Op::And, count, 1)
    }

    fn count_of_nonzero(&mut self, op: Op, value: Id) -> Id {
        let is_nonzero = self.terms.op_constant(Op::Ne, value, 0);
        self.require(is_nonzero);
        self.terms.add(self.terms.dag.node(op, &[value]).with_flags(Flags::NONZERO))
    }

    fn first_set(&mut self, value: Id) -> Id {
        let is_nonzero = self.terms.op_constant(Op::Ne, value, 0);
        let zeros = self.terms.op(Op::Cttz, &[value]);
        let position = self.terms.op_constant(Op::Add, zeros, 1);
        self.terms.choose(is_nonzero, position, value)
    }

    fn lowest_one(&mut self, value: Id) -> Id {
        let zero = self.terms.dag.constant_like(value, 0);
        let negation = self.terms.op(Op::Sub, &[zero, value]);
        self.terms.op(Op::And, &[value, negation])
    }

    /// As Java's library has it. At zero the amount wraps round, and the `and` clears the bit.
    fn highest_one(&mut self, value: Id) -> Id {
        let width = self.terms.dag[value].width;
        let zeros = self.terms.op(Op::Ctlz, &[value]);
        let amount = self.terms.op_constant(Op::And, zeros, width.value() - 1);
        let top = self.terms.dag.constant(width, width.sign_bit());
        let bit = self.terms.op(Op::LShr, &[top, amount]);
        self.terms.op(Op::And, &[value, bit])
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
