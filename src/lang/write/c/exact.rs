//! The very type of an expression, where an overload, `auto`, `_Generic` or `printf` may look at it.
//!
//! An [`Expr`]'s own type is right in its width and sign, as C has them. That leaves out two things: `long` and
//! `long long` differ even where they are alike, and C++ has `bool` tests and does not promote the arms of `?:`.

use super::model::Model;
use crate::lang::write::tree::{Callee, Expr, Kind, Prefix};
use crate::lang::write::{IntType, Language};

/// The expression, with a cast unless it is certain to have the type. `None` if that would name plain `char`.
pub(super) fn with_type(model: Model, language: Language, expr: Expr, to: &IntType) -> Option<Expr> {
    let rules = Rules { model, is_cpp: language == Language::Cpp };
    let has_type = |expr: &Expr| rules.type_of(expr).is_some_and(|ty| rules.are_same(&ty, to));
    if has_type(&expr) {
        return Some(expr);
    }
    let with_suffix = Some(model.cast(&expr, to)).filter(has_type);
    (to.name != "char").then(|| with_suffix.unwrap_or_else(|| Expr::cast(expr, to)))
}

/// Whether a type is one of its own, beside the integer that it is like.
fn is_character(ty: &IntType) -> bool {
    matches!(&*ty.name, "char" | "wchar_t" | "char8_t" | "char16_t" | "char32_t")
}

struct Rules {
    model: Model,
    is_cpp: bool,
}

impl Rules {
    /// Whether an alias of this width may stand for either of two types.
    fn is_ambiguous(&self, ty: &IntType) -> bool {
        [16, self.model.int_bits, self.model.long_bits, 64].iter().filter(|&&bits| bits == ty.bits()).count() > 1
    }

    fn are_same(&self, a: &IntType, b: &IntType) -> bool {
        a == b || (a.is_like(b) && !self.is_ambiguous(a) && !is_character(a) && !is_character(b))
    }

    /// `None` where the names do not tell.
    fn type_of(&self, expr: &Expr) -> Option<IntType> {
        let operands = &expr.operands[..];
        let truth = || if self.is_cpp { IntType::new("bool", 1, false) } else { self.model.int() };
        match &expr.kind {
            Kind::Prefix(Prefix::Not) => Some(truth()),
            Kind::Prefix(_) => self.promoted(&operands[0]),
            Kind::Binary(operator) if operator.is_test() => Some(truth()),
            Kind::Binary(operator) if operator.is_shift() => self.promoted(&operands[0]),
            Kind::Binary(_) => self.common(&operands[0], &operands[1]),
            Kind::Conditional => {
                let (yes, no) = (self.type_of(&operands[1])?, self.type_of(&operands[2])?);
                if self.is_cpp && self.are_same(&yes, &no) {
                    return Some(yes);
                }
                let may_be_same = self.is_cpp && yes.is_like(&no);
                self.common(&operands[1], &operands[2]).filter(|_| !may_be_same)
            }
            Kind::Call(Callee::Builtin(name)) => {
                let is_stated = name.starts_with("bswap") && expr.ty.name == format!("uint{}_t", expr.ty.bits());
                (is_stated || expr.ty == self.model.int() || !self.is_ambiguous(&expr.ty)).then(|| expr.ty.clone())
            }
            _ => Some(expr.ty.clone()),
        }
    }

    fn promoted(&self, expr: &Expr) -> Option<IntType> {
        let ty = self.model.promoted(&self.type_of(expr)?);
        let may_be_short = ty.bits() == 16 && !matches!(&*ty.name, "int" | "unsigned");
        (!may_be_short && !is_character(&ty)).then_some(ty)
    }

    fn common(&self, a: &Expr, b: &Expr) -> Option<IntType> {
        let (a, b) = (self.promoted(a)?, self.promoted(b)?);
        // Among types of one width, the higher rank wins, and `int` has the lowest.
        let yields = |low: &IntType, high: &IntType| low.name == "int" || (low.name == "unsigned" && !high.is_signed);
        if a.width != b.width || a == b || !self.is_ambiguous(&a) {
            Some(self.model.common(&a, &b))
        } else if yields(&a, &b) {
            Some(b)
        } else {
            yields(&b, &a).then_some(a)
        }
    }
}
