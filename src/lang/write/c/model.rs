//! C's promotions, conversions and literals, for given sizes of `int` and `long`.

use crate::ir::{Op, Width};
use crate::lang::write::tree::{Expr, Form, Kind, Literal, Suffix};
use crate::lang::write::{IntType, Style};

#[derive(Clone, Copy)]
pub(crate) struct Model {
    pub int_bits: u32,
    pub long_bits: u32,
}

impl Model {
    pub fn of(style: Style) -> Model {
        Model { int_bits: style.int_bits, long_bits: style.long_bits }
    }

    pub fn int(self) -> IntType {
        IntType::new("int", self.int_bits, true)
    }

    pub fn promoted(self, ty: &IntType) -> IntType {
        if ty.bits() < self.int_bits { self.int() } else { ty.clone() }
    }

    /// The usual arithmetic conversions.
    pub fn common(self, a: &IntType, b: &IntType) -> IntType {
        std::cmp::max_by_key(self.promoted(b), self.promoted(a), |ty| (ty.width, !ty.is_signed))
    }

    /// The size of `long` varies more than the others, so it is used only where nothing else has 32 bits.
    fn needs_long(self) -> bool {
        self.int_bits < 32
    }

    /// What ends the name of the smallest builtin that takes this width, and the bits of its parameter.
    pub fn size_for(self, width: Width) -> Option<(&'static str, u32)> {
        let long = self.needs_long().then_some(("l", self.long_bits));
        [Some(("", self.int_bits)), long, Some(("ll", 64))]
            .into_iter()
            .flatten()
            .find(|&(_, bits)| width.bits() <= bits)
    }

    /// The types that a literal may have, the narrowest first.
    fn literal_types(self) -> Vec<(Suffix, IntType)> {
        let mut types =
            vec![(Suffix::None, self.int()), (Suffix::Unsigned, IntType::new("unsigned", self.int_bits, false))];
        if self.needs_long() {
            types.push((Suffix::Long, IntType::new("long", self.long_bits, true)));
            types.push((Suffix::UnsignedLong, IntType::new("unsigned long", self.long_bits, false)));
        }
        types.push((Suffix::UnsignedLongLong, IntType::new("unsigned long long", 64, false)));
        types.push((Suffix::LongLong, IntType::new("long long", 64, true)));
        types
    }

    fn narrowest(self, magnitude: u128, is_negative: bool, user: Op, allows: fn(&IntType) -> bool) -> Option<Expr> {
        let holds = |ty: &IntType| magnitude <= ty.width.mask() >> u32::from(ty.is_signed);
        let (suffix, ty) = self.literal_types().into_iter().find(|(_, ty)| allows(ty) && holds(ty))?;
        Some(Expr::literal(Literal { magnitude, is_negative, form: Form::of(magnitude, user), suffix }, &ty))
    }

    pub(super) fn literal(self, value: u128, user: Op) -> Option<Expr> {
        self.narrowest(value, false, user, |_| true)
    }

    pub(super) fn signed_literal(self, value: i128, user: Op) -> Option<Expr> {
        self.narrowest(value.unsigned_abs(), value < 0, user, |ty| ty.is_signed)
    }

    /// To `to`, or to a type like it where a number can take a suffix instead.
    pub(super) fn cast(self, expr: &Expr, to: &IntType) -> Expr {
        if let Kind::Literal(literal) = expr.kind
            && !to.is_signed
            && expr.bounds.fits(to)
            && let Some((suffix, ty)) = self.literal_types().into_iter().find(|(_, ty)| ty.is_like(to))
        {
            return Expr::literal(Literal { suffix, ..literal }, &ty);
        }
        Expr::cast(expr.clone(), to)
    }

    /// Where `-Wsign-compare` would object to the two, casts the signed side, which C would convert anyway.
    pub(super) fn without_mixed_signs(self, sides: [Expr; 2]) -> [Expr; 2] {
        let ty = self.common(&sides[0].ty, &sides[1].ty);
        let is_converted = |side: &Expr| side.ty.is_signed && !(side.is_literal() && side.bounds.min >= 0);
        if ty.is_signed || !sides.iter().any(is_converted) {
            return sides;
        }
        sides.map(|side| if side.ty.is_signed { self.cast(&side, &ty) } else { side })
    }

    pub(super) fn conditional(self, condition: &Expr, yes: &Expr, no: &Expr) -> Expr {
        Expr::conditional(condition, yes, no, &self.common(&yes.ty, &no.ty))
    }
}
