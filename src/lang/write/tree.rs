//! Code as a tree. It says what is computed and in which types; only the printer knows how that is spelt.

use super::bounds::{Bounds, saturated};
use crate::ir::Op;
use crate::lang::write::IntType;

/// The expression for a node. Its value, as a plain number, equals the node's in all of the node's bits; above them it
/// may have any. So a truncation is no code at all, and a cast is written only where something needs it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Expr {
    pub kind: Kind,
    /// In the order in which they are written.
    pub operands: Vec<Expr>,
    /// Of a record or an array of bytes, it means nothing.
    pub ty: IntType,
    pub bounds: Bounds,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Literal(Literal),
    Bool(bool),
    /// By its number in the scope, where the site's operands come first.
    Variable(usize),
    /// A name or a number, as it is to be written.
    Name(String),
    /// An entry of the table with this name.
    Lookup(String),
    Prefix(Prefix),
    /// To the expression's type.
    Cast,
    Binary(Operator),
    Conditional,
    Call(Callee),
    /// Of the first operand.
    Method(&'static str),
    Field(String),
    /// With no index, `*pointer`.
    Index {
        pointer: String,
        index: Option<i64>,
    },
    /// The `|` of shifted elements, which may take several lines.
    Word,
    /// The fields of a structure or a tuple.
    List {
        record: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Literal {
    pub magnitude: u128,
    pub is_negative: bool,
    pub form: Form,
    pub suffix: Suffix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Decimal,
    Hexadecimal,
    Binary,
    Character,
}

impl Form {
    /// How people would write a constant of this operator.
    pub fn of(magnitude: u128, user: Op) -> Form {
        let is_round = magnitude.is_power_of_two() || magnitude.wrapping_add(1).is_power_of_two();
        let is_decimal = matches!(magnitude % 1000, 0 | 999);
        let is_mask = if user.is_bitwise() {
            magnitude > 9
        } else {
            (magnitude > 9999 && !is_decimal) || (is_round && magnitude >= 127)
        };
        if is_mask { Form::Hexadecimal } else { Form::Decimal }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Suffix {
    None,
    Unsigned,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    /// As in Rust's `1u8`.
    TypeName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prefix {
    Negate,
    Complement,
    Not,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Callee {
    /// Of GCC and clang, without its `__builtin_`.
    Builtin(String),
    Function(String),
    /// Of the expression's type, as in `u32::from`.
    Associated(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    AndAlso,
    OrElse,
}

impl Operator {
    pub fn of(op: Op) -> Option<Operator> {
        Some(match op {
            Op::Add => Operator::Add,
            Op::Sub => Operator::Sub,
            Op::Mul => Operator::Mul,
            Op::UDiv | Op::SDiv => Operator::Div,
            Op::URem | Op::SRem => Operator::Rem,
            Op::And => Operator::And,
            Op::Or => Operator::Or,
            Op::Xor => Operator::Xor,
            Op::Shl => Operator::Shl,
            Op::LShr | Op::AShr => Operator::Shr,
            Op::Eq => Operator::Eq,
            Op::Ne => Operator::Ne,
            Op::Ult | Op::Slt => Operator::Lt,
            Op::Ule | Op::Sle => Operator::Le,
            _ => return None,
        })
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Operator::Eq | Operator::Ne | Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge)
    }

    /// Whether it gives a truth value.
    pub fn is_test(self) -> bool {
        self.is_comparison() || matches!(self, Operator::AndAlso | Operator::OrElse)
    }

    pub fn is_shift(self) -> bool {
        matches!(self, Operator::Shl | Operator::Shr)
    }

    /// The same on truth values, but with both sides always evaluated.
    pub fn eager(self) -> Operator {
        match self {
            Operator::AndAlso => Operator::And,
            Operator::OrElse => Operator::Or,
            other => other,
        }
    }
}

impl Expr {
    /// One of which only the type is known.
    pub fn new(kind: Kind, operands: Vec<Expr>, ty: &IntType) -> Expr {
        Expr { kind, operands, ty: ty.clone(), bounds: Bounds::of_type(ty) }
    }

    pub fn literal(literal: Literal, ty: &IntType) -> Expr {
        let magnitude = literal.magnitude;
        let value = if literal.is_negative { (magnitude as i128).wrapping_neg() } else { saturated(magnitude) };
        Expr { bounds: Bounds::exactly(value), ..Expr::new(Kind::Literal(literal), Vec::new(), ty) }
    }

    pub fn variable(number: usize, ty: &IntType) -> Expr {
        Expr::new(Kind::Variable(number), Vec::new(), ty)
    }

    pub fn prefix(prefix: Prefix, operand: Expr, ty: &IntType) -> Expr {
        Expr::new(Kind::Prefix(prefix), vec![operand], ty)
    }

    pub fn cast(operand: Expr, to: &IntType) -> Expr {
        let bounds = operand.bounds;
        Expr::new(Kind::Cast, vec![operand], to).within(Some(bounds))
    }

    pub fn binary(left: &Expr, operator: Operator, right: &Expr, ty: &IntType) -> Expr {
        Expr::new(Kind::Binary(operator), vec![left.clone(), right.clone()], ty)
    }

    /// With a literal on the right.
    pub fn comparison(left: &Expr, operator: Operator, right: &Expr, ty: &IntType) -> Expr {
        let Kind::Literal(literal) = left.kind else { return Expr::binary(left, operator, right, ty) };
        match operator {
            Operator::Lt if left.bounds.min == -1 => {
                let zero = Expr::literal(Literal { magnitude: 0, is_negative: false, ..literal }, &left.ty);
                Expr::binary(right, Operator::Ge, &zero, ty)
            }
            Operator::Lt => Expr::binary(right, Operator::Gt, left, ty),
            Operator::Le => Expr::binary(right, Operator::Ge, left, ty),
            _ => Expr::binary(right, operator, left, ty),
        }
    }

    pub fn conditional(condition: &Expr, yes: &Expr, no: &Expr, ty: &IntType) -> Expr {
        let operands = vec![condition.clone(), yes.clone(), no.clone()];
        Expr::new(Kind::Conditional, operands, ty).within(Some(yes.bounds.union(no.bounds)))
    }

    /// The same, known to be within `bounds` if its type can hold them.
    pub fn within(self, bounds: Option<Bounds>) -> Expr {
        match bounds {
            Some(bounds) if bounds.fits(&self.ty) => Expr { bounds, ..self },
            _ => self,
        }
    }

    /// Whether its text starts with a minus sign.
    pub fn is_negated(&self) -> bool {
        match &self.kind {
            Kind::Name(text) => text.starts_with('-'),
            kind => matches!(kind, Kind::Prefix(Prefix::Negate) | Kind::Literal(Literal { is_negative: true, .. })),
        }
    }

    pub fn is_literal(&self) -> bool {
        matches!(self.kind, Kind::Literal(_))
    }

    /// Whether it, or any expression within it, passes a test.
    pub fn contains(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        test(self) || self.operands.iter().any(|operand| operand.contains(test))
    }

    /// How many it has.
    pub fn casts(&self) -> u32 {
        u32::from(self.kind == Kind::Cast) + self.operands.iter().map(Expr::casts).sum::<u32>()
    }

    /// Those of its literals.
    pub fn magnitudes(&self) -> Vec<u128> {
        let own = if let Kind::Literal(literal) = self.kind { Some(literal.magnitude) } else { None };
        own.into_iter().chain(self.operands.iter().flat_map(Expr::magnitudes)).collect()
    }

    pub fn first_variable(&self) -> Option<usize> {
        match self.kind {
            Kind::Variable(number) => Some(number),
            _ => self.operands.iter().find_map(Expr::first_variable),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Declarator {
    /// With the name of a type, which Rust leaves out.
    Typed(String),
    /// The source's own declaration, up to its `=`.
    Original(String),
}

#[derive(Clone, Debug)]
pub(crate) enum Statement {
    Declare {
        variable: usize,
        declarator: Declarator,
        value: Option<Expr>,
    },
    Assign {
        variable: usize,
        operator: Option<Operator>,
        value: Expr,
    },
    Store {
        place: Expr,
        value: Expr,
    },
    /// In Rust, the value at the end of a body.
    Return(Expr),
    /// All of a patch for an expression.
    Value {
        value: Expr,
        is_operand: bool,
    },
}

impl Statement {
    pub fn value(&self) -> Option<&Expr> {
        match self {
            Statement::Declare { value, .. } => value.as_ref(),
            Statement::Assign { value, .. }
            | Statement::Store { value, .. }
            | Statement::Return(value)
            | Statement::Value { value, .. } => Some(value),
        }
    }
}
