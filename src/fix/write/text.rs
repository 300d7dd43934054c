//! An expression as source text, with what is known of its value.

use crate::analysis::Facts;
use crate::fix::site::IntType;
use crate::ir::{Dag, Id, IdMap, Llvm, Op, Width};

/// The least and the greatest value, as plain numbers. The top half of `u128` counts as `i128::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Bounds {
    pub min: i128,
    pub max: i128,
}

fn saturated(value: u128) -> i128 {
    value.try_into().unwrap_or(i128::MAX)
}

impl Bounds {
    pub fn exactly(value: i128) -> Bounds {
        Bounds { min: value, max: value }
    }

    pub fn up_to(max: impl Into<u128>) -> Bounds {
        Bounds { min: 0, max: saturated(max.into()) }
    }

    pub fn of(width: Width, is_signed: bool) -> Bounds {
        if !is_signed {
            return Bounds::up_to(width.mask());
        }
        let max = saturated(width.sign_bit() - 1);
        Bounds { min: -max - 1, max }
    }

    pub fn of_type(ty: &IntType) -> Bounds {
        Bounds::of(ty.width, ty.is_signed)
    }

    pub fn is_within(self, outer: Bounds) -> bool {
        outer.min <= self.min && self.max <= outer.max
    }

    pub fn fits(self, ty: &IntType) -> bool {
        self.is_within(Bounds::of_type(ty))
    }

    pub fn union(self, other: Bounds) -> Bounds {
        Bounds { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    fn intersection(self, other: Bounds) -> Bounds {
        Bounds { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// Those of `a op b` in arithmetic that never wraps, where they can be told.
    pub fn after(op: Op, a: Bounds, b: Bounds) -> Option<Bounds> {
        let at_corners = |apply: &dyn Fn(i128, i128) -> Option<i128>| {
            let corners = [apply(a.min, b.min)?, apply(a.min, b.max)?, apply(a.max, b.min)?, apply(a.max, b.max)?];
            Some(Bounds { min: *corners.iter().min()?, max: *corners.iter().max()? })
        };
        let are_natural = a.min >= 0 && b.min >= 0;
        match op {
            _ if a.max == i128::MAX || b.max == i128::MAX => None,
            Op::Add => at_corners(&i128::checked_add),
            Op::Sub => at_corners(&i128::checked_sub),
            Op::Mul => at_corners(&i128::checked_mul),
            Op::Shl if are_natural => {
                at_corners(&|value, amount| value.checked_mul(2i128.checked_pow(amount.try_into().ok()?)?))
            }
            Op::And => [a, b]
                .into_iter()
                .filter(|side| side.min >= 0)
                .map(|side| Bounds { min: 0, ..side })
                .min_by_key(|side| side.max),
            Op::Or | Op::Xor if are_natural => {
                Some(Bounds::up_to((a.max.max(b.max) as u128 + 1).next_power_of_two() - 1))
            }
            _ => None,
        }
    }
}

/// What is at the top of an expression, which decides where it needs brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Top {
    Literal,
    /// A name, a call or a bracket.
    Atom,
    Prefix,
    /// Rust's `as`.
    Cast,
    Binary(&'static str),
    Conditional,
}

/// The text of a node. Its value, as a plain number, equals the node's in all of the node's bits; above them it may
/// have any. So a truncation is no text at all, and a cast is written only where something needs it.
#[derive(Clone, Debug)]
pub(super) struct Text {
    pub text: String,
    pub top: Top,
    pub ty: IntType,
    pub bounds: Bounds,
}

fn is_comparison(mark: &str) -> bool {
    matches!(mark, "==" | "!=" | "<" | "<=" | ">" | ">=")
}

impl Text {
    /// A text of which only the type is known.
    pub fn new(text: String, top: Top, ty: &IntType) -> Text {
        Text { text, top, ty: ty.clone(), bounds: Bounds::of_type(ty) }
    }

    /// The same, known to be within `bounds` if its type can hold them.
    pub fn within(self, bounds: Option<Bounds>) -> Text {
        match bounds {
            Some(bounds) if bounds.fits(&self.ty) => Text { bounds, ..self },
            _ => self,
        }
    }

    pub fn is_literal(&self) -> bool {
        self.top == Top::Literal
    }

    pub fn bracketed(&self) -> String {
        format!("({})", self.text)
    }

    /// As the operand of a prefix operator or a cast.
    pub fn tight(&self) -> String {
        if matches!(self.top, Top::Literal | Top::Atom | Top::Prefix) { self.text.clone() } else { self.bracketed() }
    }

    /// As an operand of `mark`. Brackets are left out only where everyone knows the precedence, and no compiler warns.
    fn beside(&self, mark: &str, is_left: bool) -> String {
        let is_plain = match self.top {
            Top::Literal | Top::Atom | Top::Prefix => true,
            // After a type, Rust takes `<` for the start of generic arguments.
            Top::Cast => !(is_left && mark.starts_with(['<', '>'])),
            Top::Conditional => false,
            Top::Binary(inner) => match (inner, mark) {
                ("*" | "/" | "%", "+" | "-") => true,
                ("+" | "-", "+" | "-") => is_left,
                ("*" | "/" | "%" | "+" | "-", _) if is_comparison(mark) => true,
                (_, "&&" | "||") if is_comparison(inner) => true,
                ("&" | "|" | "^" | "&&" | "||", _) if inner == mark => true,
                _ => is_left && inner == "*" && mark == "*",
            },
        };
        if is_plain { self.text.clone() } else { self.bracketed() }
    }

    pub fn binary(left: &Text, mark: &'static str, right: &Text, ty: &IntType) -> Text {
        Text::new(format!("{} {mark} {}", left.beside(mark, true), right.beside(mark, false)), Top::Binary(mark), ty)
    }
}

/// The mark that C and Rust both have for an operator.
pub(super) fn mark(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::Add => "+",
        Op::Sub => "-",
        Op::Mul => "*",
        Op::UDiv | Op::SDiv => "/",
        Op::URem | Op::SRem => "%",
        Op::And => "&",
        Op::Or => "|",
        Op::Xor => "^",
        Op::Shl => "<<",
        Op::LShr | Op::AShr => ">>",
        Op::Eq => "==",
        Op::Ne => "!=",
        Op::Ult | Op::Slt => "<",
        Op::Ule | Op::Sle => "<=",
        _ => return None,
    })
}

/// A comparison, with a literal on the right.
pub(super) fn comparison(left: &Text, mark: &'static str, right: &Text, ty: &IntType) -> Text {
    if !left.is_literal() {
        return Text::binary(left, mark, right, ty);
    }
    match (mark, left.bounds.min) {
        ("<", -1) => Text::binary(right, ">=", &Text { text: "0".to_owned(), ..left.clone() }, ty),
        ("<", _) => Text::binary(right, ">", left, ty),
        ("<=", _) => Text::binary(right, ">=", left, ty),
        _ => Text::binary(right, mark, left, ty),
    }
}

/// Whether people would write a constant of this operator in hexadecimal.
pub(super) fn is_mask(op: Op, magnitude: u128) -> bool {
    if op.is_bitwise() {
        return magnitude > 9;
    }
    let is_round = magnitude.is_power_of_two() || magnitude.wrapping_add(1).is_power_of_two();
    let is_decimal = matches!(magnitude % 1000, 0 | 999);
    (magnitude > 9999 && !is_decimal) || (is_round && magnitude >= 127)
}

/// What the writers of both languages work on.
pub(super) struct Terms<'a> {
    pub dag: &'a Dag<Llvm>,
    pub facts: IdMap<Facts>,
    /// Of each node so far that is no constant.
    pub texts: IdMap<Text>,
    /// The types that may be named, best first.
    pub types: Vec<IntType>,
    pub result: &'a IntType,
}

impl Terms<'_> {
    pub fn width(&self, id: Id) -> Width {
        self.dag[id].width
    }

    /// The narrowest type with at least this width.
    pub fn named_type(&self, width: Width, is_signed: bool) -> Option<IntType> {
        let candidates = self.types.iter().filter(|ty| ty.width >= width && ty.is_signed == is_signed && !ty.is_bool());
        candidates.min_by_key(|ty| ty.width).cloned()
    }

    /// A node's own values, read with or without a sign.
    pub fn bounds(&self, id: Id, is_signed: bool) -> Bounds {
        let (facts, width) = (&self.facts[&id], self.width(id));
        let bounds = if is_signed {
            Bounds { min: width.signed(facts.signed.min.value), max: width.signed(facts.signed.max.value) }
        } else {
            Bounds { min: saturated(facts.unsigned.min.value), max: saturated(facts.unsigned.max.value) }
        };
        if bounds.min <= bounds.max { bounds } else { Bounds::of(width, is_signed) }
    }

    /// Whether a text has exactly its node's value, read with or without a sign.
    pub fn is_exact(&self, id: Id, text: &Text, is_signed: bool) -> bool {
        text.bounds.is_within(Bounds::of(self.width(id), is_signed))
    }

    /// A node's text, with its bounds narrowed by what is known of the node.
    pub fn settled(&self, id: Id, mut text: Text) -> Text {
        for is_signed in [false, true] {
            if self.is_exact(id, &text, is_signed) {
                text.bounds = text.bounds.intersection(self.bounds(id, is_signed));
            }
        }
        text
    }

    /// The `n` of `x + -n`, which people write as `x - n`.
    pub fn subtracted(&self, addend: Id) -> Option<u128> {
        let width = self.width(addend);
        let magnitude = width.negate(self.dag[addend].constant()?);
        (magnitude < width.sign_bit() && magnitude != 0).then_some(magnitude)
    }
}
