//! One operation in safe Rust. An operator that can panic is used only where the bounds of its operands show that it
//! never does, so a debug build gains no panic either.

use super::bounds::Bounds;
use super::terms::{Terms, Wanted, is_fixed};
use super::tree::{Callee, Expr, Form, Kind, Literal, Operator, Prefix, Suffix};
use super::{IntType, Style, helpers};
use crate::ir::{Id, Node, Op, Width};

/// Whether an operator is better left as it is than expanded.
pub(crate) fn has(node: &Node, style: Style) -> bool {
    match node.op {
        Op::Fshl | Op::Fshr => node.operands[0] == node.operands[1],
        Op::UCmp | Op::SCmp | Op::USubO => false,
        Op::Abs => style.has("unsigned_abs"),
        Op::Bitreverse => style.has("reverse_bits"),
        Op::UAddSat | Op::SAddSat | Op::USubSat | Op::SSubSat => style.has("saturating_add"),
        op if op.is_min_max() => !style.is_branch_free && style.has("min"),
        _ => true,
    }
}

fn boolean() -> IntType {
    IntType::new("bool", 1, false)
}

/// A number whose type is inferred. `value` has the bits of `ty`.
fn literal(value: u128, ty: &IntType, user: Op) -> Expr {
    if ty.is_bool() {
        return Expr::new(Kind::Bool(value == 1), Vec::new(), ty);
    }
    let is_negative = ty.is_signed && ty.width.signed(value) < 0;
    let magnitude = if is_negative { ty.width.negate(value) } else { value };
    Expr::literal(Literal { magnitude, is_negative, form: Form::of(magnitude, user), suffix: Suffix::None }, ty)
}

/// A literal states its type where nothing beside it does.
fn typed(mut expr: Expr) -> Expr {
    if let Kind::Literal(literal) = &mut expr.kind {
        literal.suffix = Suffix::TypeName;
    }
    expr
}

fn associated(name: &'static str, argument: Expr, ty: &IntType) -> Expr {
    Expr::new(Kind::Call(Callee::Associated(name)), vec![argument], ty)
}

fn method(receiver: Expr, name: &'static str, argument: Option<&Expr>, ty: &IntType) -> Expr {
    Expr::new(Kind::Method(name), [typed(receiver)].into_iter().chain(argument.cloned()).collect(), ty)
}

/// An array of bytes as a little-endian integer.
pub(crate) fn from_bytes(array: Expr, ty: &IntType) -> Expr {
    associated("from_le_bytes", array, ty)
}

/// An integer as its bytes, the lowest first.
pub(crate) fn to_bytes(mut value: Expr) -> Expr {
    let ty = value.ty.clone();
    match value.kind {
        Kind::Method("swap_bytes") => method(value.operands.remove(0), "to_be_bytes", None, &ty),
        _ => method(value, "to_le_bytes", None, &ty),
    }
}

fn swap_bytes(mut value: Expr) -> Expr {
    let ty = value.ty.clone();
    match value.kind {
        Kind::Call(Callee::Associated("from_le_bytes")) => associated("from_be_bytes", value.operands.remove(0), &ty),
        _ => method(value, "swap_bytes", None, &ty),
    }
}

pub(crate) struct Writer<'a> {
    pub terms: &'a Terms<'a>,
}

impl Writer<'_> {
    fn cast(&self, expr: Expr, to: &IntType) -> Expr {
        if expr.ty == *to {
            return expr;
        }
        if to.is_bool() {
            let bit = Expr::binary(&expr, Operator::And, &literal(1, &expr.ty, Op::And), &expr.ty);
            return Expr::binary(&bit, Operator::Ne, &literal(0, &expr.ty, Op::Ne), to);
        }
        if expr.ty.is_bool() && self.terms.style.has("from") {
            let bounds = expr.bounds;
            return associated("from", expr, to).within(Some(bounds));
        }
        Expr::cast(expr, to)
    }

    /// A type of exactly a node's width.
    fn own_type(&self, id: Id, is_signed: bool) -> Option<IntType> {
        let width = self.terms.width(id);
        if width == Width::BOOL {
            return Some(boolean());
        }
        let is_wanted = |ty: &IntType| ty.width == width && ty.is_signed == is_signed;
        let own = self.terms.exprs.get(&id).map(|expr| expr.ty.clone()).filter(is_wanted);
        own.or_else(|| self.terms.named_type(width, is_signed).filter(is_wanted))
    }

    /// The type for an operation that does not mind signs: one that an operand has already, if there is one.
    fn shared_type(&self, operands: &[Id]) -> Option<IntType> {
        let width = self.terms.width(operands[0]);
        let types: Vec<&IntType> = operands.iter().filter_map(|id| Some(&self.terms.exprs.get(id)?.ty)).collect();
        // A cast to `usize` would lose bits on a smaller machine, unless the result loses them there too.
        let is_safe = |ty: &IntType| is_fixed(ty) || ty == self.terms.result || types.iter().all(|&other| other == ty);
        let mut choices = types.iter().copied().chain([self.terms.result]);
        choices.find(|ty| ty.width == width && is_safe(ty)).cloned().or_else(|| self.own_type(operands[0], false))
    }

    /// The one type that the operands have, if it holds their values exactly, even though its width is not theirs.
    fn exact_type(&self, operands: &[Id], is_signed: bool) -> Option<IntType> {
        let ty = &operands.iter().find_map(|id| self.terms.exprs.get(id))?.ty;
        let is_exact = |id: &Id| match self.terms.exprs.get(id) {
            Some(expr) => expr.ty == *ty && self.terms.is_exact(*id, expr, is_signed),
            None => self.terms.bounds(*id, is_signed).fits(ty) && (!is_signed || ty.width == self.terms.width(*id)),
        };
        (!ty.is_bool() && operands.iter().all(is_exact)).then(|| ty.clone())
    }

    fn at(&self, id: Id, ty: &IntType, user: Op) -> Option<Expr> {
        match self.terms.dag[id].constant() {
            Some(value) => Some(literal(value, ty, user)),
            None => Some(self.terms.settled(id, self.cast(self.terms.exprs.get(&id)?.clone(), ty))),
        }
    }

    /// A node's value, read with or without a sign, in whatever type holds it.
    fn exact(&self, id: Id, is_signed: bool) -> Option<Expr> {
        match self.terms.exprs.get(&id) {
            Some(expr) if self.terms.is_exact(id, expr, is_signed) => Some(expr.clone()),
            _ => self.at(id, &self.own_type(id, is_signed)?, Op::Add),
        }
    }

    /// Both operands, for an operation that reads them with or without a sign.
    fn exact_pair(&self, node: &Node, is_signed: bool) -> Option<[Expr; 2]> {
        let varying = node.args().iter().find(|id| self.terms.exprs.contains_key(id))?;
        let ty = self.exact_type(node.args(), is_signed).or_else(|| self.own_type(*varying, is_signed))?;
        Some([self.at(node.operands[0], &ty, node.op)?, self.at(node.operands[1], &ty, node.op)?])
    }

    fn arithmetic(&self, node: &Node) -> Option<Expr> {
        let [a, b, _] = node.operands;
        let subtracted = self.terms.subtracted(b).filter(|_| node.op == Op::Add);
        let op = if subtracted.is_some() { Op::Sub } else { node.op };
        let sides = |ty: &IntType| {
            let right = subtracted.map(|amount| literal(amount, ty, op)).or_else(|| self.at(b, ty, op))?;
            Some([self.at(a, ty, op)?, right])
        };
        let plain = |ty: &IntType| {
            let [left, right] = sides(ty)?;
            let bounds = Bounds::after(op, left.bounds, right.bounds).filter(|bounds| bounds.fits(ty));
            let cannot_panic = op.is_bitwise() || bounds.is_some();
            cannot_panic.then_some(Expr::binary(&left, Operator::of(op)?, &right, ty).within(bounds))
        };
        if let Some(expr) = self.exact_type(node.args(), false).and_then(|ty| plain(&ty)) {
            return Some(expr);
        }
        let ty = self.shared_type(node.args())?;
        if let Some(expr) = plain(&ty) {
            return Some(expr);
        }
        let [left, right] = sides(&ty)?;
        if op == Op::Sub && self.terms.dag[a].constant() == Some(0) {
            return Some(method(right, "wrapping_neg", None, &ty));
        }
        let name = match op {
            Op::Add => "wrapping_add",
            Op::Sub => "wrapping_sub",
            _ => "wrapping_mul",
        };
        Some(method(left, name, Some(&right), &ty))
    }

    /// An amount as the `u32` that methods take. They use only its low bits.
    fn amount(&self, id: Id) -> Option<Expr> {
        self.at(id, &IntType::new("u32", 32, false), Op::Shl)
    }

    fn shift(&self, node: &Node) -> Option<Expr> {
        let [value, amount, _] = node.operands;
        let has_room = |ty: &IntType| self.terms.bounds(amount, false).max < ty.bits().into();
        let ty = match node.op {
            Op::Shl => self.shared_type(&[value])?,
            Op::LShr => self.exact_type(&[value], false).filter(has_room).or_else(|| self.own_type(value, false))?,
            _ => self.own_type(value, true)?,
        };
        let left = typed(self.at(value, &ty, Op::And)?);
        if !has_room(&ty) {
            let name = if node.op == Op::Shl { "wrapping_shl" } else { "wrapping_shr" };
            return Some(method(left, name, Some(&self.amount(amount)?), &ty));
        }
        let mut right = self.exact(amount, false)?;
        if right.ty.is_bool() {
            right = self.amount(amount)?;
        }
        Some(Expr::binary(&left, Operator::of(node.op)?, &right, &ty))
    }

    fn compare(&self, node: &Node) -> Option<Expr> {
        let is_signed = match node.op {
            Op::Eq | Op::Ne => self.shared_type(node.args())?.is_signed,
            op => matches!(op, Op::Slt | Op::Sle),
        };
        let [left, right] = self.exact_pair(node, is_signed)?;
        Some(Expr::comparison(&left, Operator::of(node.op)?, &right, &boolean()))
    }

    fn select(&self, node: &Node) -> Option<Expr> {
        let arms = &node.args()[1..];
        let ty = self.exact_type(arms, false).or_else(|| self.shared_type(arms))?;
        let condition = self.at(node.operands[0], &boolean(), node.op)?;
        let mut yes = self.at(arms[0], &ty, node.op)?;
        let no = self.at(arms[1], &ty, node.op)?;
        if no.is_literal() {
            yes = typed(yes);
        }
        Some(Expr::conditional(&condition, &yes, &no, &ty))
    }

    fn logic(&self, id: Id) -> Option<Expr> {
        let dag = self.terms.dag;
        let [a, b, c] = dag[id].operands;
        let bit = |id: Id| self.at(id, &boolean(), Op::And);
        let (operator, right) = match dag[id].op {
            Op::Xor if dag.complemented(id).is_some() => {
                return Some(Expr::prefix(Prefix::Not, bit(a)?, &boolean()));
            }
            Op::Xor => (Operator::Xor, b),
            Op::And => (Operator::AndAlso, b),
            Op::Or => (Operator::OrElse, b),
            Op::Select if dag[c].constant() == Some(0) => (Operator::AndAlso, b),
            Op::Select if dag[b].constant() == Some(1) => (Operator::OrElse, c),
            Op::Select => return self.select(&dag[id]),
            _ => return None,
        };
        let operator = if self.terms.style.is_branch_free { operator.eager() } else { operator };
        Some(Expr::binary(&bit(a)?, operator, &bit(right)?, &boolean()))
    }

    /// A method of the operand, whose result has the type `gives` or else the operand's own.
    fn unary_method(&self, node: &Node, name: &'static str, gives: Option<IntType>) -> Option<Expr> {
        let ty = self.shared_type(node.args())?;
        let receiver = self.at(node.operands[0], &ty, node.op)?;
        Some(method(receiver, name, None, &gives.unwrap_or(ty)))
    }

    fn count(&self, node: &Node, name: &'static str) -> Option<Expr> {
        let count = self.unary_method(node, name, Some(IntType::new("u32", 32, false)))?;
        Some(count.within(Some(Bounds::up_to(node.width.bits()))))
    }

    /// A method of the first operand that takes the second, at their own width.
    fn binary_method(&self, node: &Node, name: &'static str, is_signed: bool) -> Option<Expr> {
        let ty = self.own_type(node.operands[0], is_signed)?;
        let argument = self.at(node.operands[1], &ty, node.op)?;
        Some(method(self.at(node.operands[0], &ty, node.op)?, name, Some(&argument), &ty))
    }

    fn overflows(&self, node: &Node, name: &'static str, is_signed: bool) -> Option<Expr> {
        let pair = self.binary_method(node, name, is_signed)?;
        Some(Expr::new(Kind::Field("1".to_owned()), vec![pair], &boolean()))
    }

    pub fn operation(&self, id: Id) -> Option<Expr> {
        let dag = self.terms.dag;
        let node = &dag[id];
        let [a, b, c] = node.operands;
        match node.op {
            Op::Trunc => self.terms.exprs.get(&a).cloned(),
            Op::SExt if dag[a].width == Width::BOOL => {
                let ty = self.own_type(id, true)?;
                Some(Expr::prefix(Prefix::Negate, self.cast(self.exact(a, false)?, &ty), &ty))
            }
            Op::ZExt | Op::SExt => self.exact(a, node.op == Op::SExt),
            Op::UAddO => self.overflows(node, "overflowing_add", false),
            Op::UMulO => self.overflows(node, "overflowing_mul", false),
            Op::SAddO => self.overflows(node, "overflowing_add", true),
            Op::SSubO => self.overflows(node, "overflowing_sub", true),
            Op::SMulO => self.overflows(node, "overflowing_mul", true),
            op if op.is_comparison() => self.compare(node),
            _ if node.width == Width::BOOL => self.logic(id),
            Op::Xor if dag.complemented(id).is_some() => {
                let ty = self.shared_type(&[a])?;
                Some(Expr::prefix(Prefix::Complement, self.at(a, &ty, node.op)?, &ty))
            }
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => self.arithmetic(node),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => {
                let is_signed = matches!(node.op, Op::SDiv | Op::SRem);
                let [left, right] = self.exact_pair(node, is_signed)?;
                (self.terms.style.is_total || self.terms.bounds(b, is_signed).min > 0).then_some(Expr::binary(
                    &left,
                    Operator::of(node.op)?,
                    &right,
                    &left.ty,
                ))
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift(node),
            Op::Select => self.select(node),
            Op::Ctpop => {
                // Extending a value with zeros does not change its count.
                let value =
                    self.terms.exprs.get(&a).filter(|expr| self.terms.is_exact(a, expr, false) && !expr.ty.is_bool());
                let Some(value) = value else { return self.count(node, "count_ones") };
                let count = method(value.clone(), "count_ones", None, &IntType::new("u32", 32, false));
                Some(count.within(Some(Bounds::up_to(value.ty.bits()))))
            }
            Op::Ctlz => self.count(node, "leading_zeros"),
            Op::Cttz => self.count(node, "trailing_zeros"),
            Op::Bswap => Some(swap_bytes(self.at(a, &self.shared_type(&[a])?, node.op)?)),
            Op::Bitreverse => self.unary_method(node, "reverse_bits", None),
            Op::Abs => Some(method(
                self.at(a, &self.own_type(a, true)?, node.op)?,
                "unsigned_abs",
                None,
                &self.own_type(id, false)?,
            )),
            Op::Fshl | Op::Fshr if a == b => {
                let ty = self.shared_type(&[a])?;
                let name = if node.op == Op::Fshl { "rotate_left" } else { "rotate_right" };
                Some(method(self.at(a, &ty, Op::And)?, name, Some(&self.amount(c)?), &ty))
            }
            Op::UMin | Op::SMin => self.binary_method(node, "min", node.op == Op::SMin),
            Op::UMax | Op::SMax => self.binary_method(node, "max", node.op == Op::SMax),
            Op::UAddSat | Op::SAddSat => self.binary_method(node, "saturating_add", node.op == Op::SAddSat),
            Op::USubSat | Op::SSubSat => self.binary_method(node, "saturating_sub", node.op == Op::SSubSat),
            Op::Load if self.terms.style.is_total => {
                let index = Expr::cast(self.exact(a, false)?, &IntType::new("usize", 64, false));
                Some(Expr::new(Kind::Lookup(helpers::table_name(node)), vec![index], &self.own_type(id, false)?))
            }
            op if op.is_bit_instruction() && self.terms.style.is_total => {
                let ty = self.terms.named_type(helpers::width(op), false)?;
                Some(helpers::call(op, [self.at(a, &ty, Op::And)?, self.at(b, &ty, Op::And)?], &ty))
            }
            _ => None,
        }
    }

    pub fn result(&self, root: Id, wanted: &Wanted) -> Option<Expr> {
        let expr = self.at(root, &wanted.ty, Op::Const)?;
        Some(if wanted.is_converted { expr } else { typed(expr) })
    }
}
