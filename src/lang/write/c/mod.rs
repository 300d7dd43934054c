//! One operation in C that GCC and clang both take. It follows C's conversions, and casts only where they would
//! overflow a signed type, lose bits, or draw a warning.

mod conversions;
mod exact;
mod model;

pub(super) use conversions::explicit;
pub(crate) use model::Model;

use super::bounds::Bounds;
use super::terms::{Terms, Wanted, is_fixed};
use super::tree::{Callee, Expr, Kind, Operator, Prefix};
use super::{IntType, helpers};
use crate::ir::{Flags, Id, Node, Op, Width};

pub(crate) struct Writer<'a> {
    terms: &'a Terms<'a>,
    model: Model,
}

impl<'a> Writer<'a> {
    pub fn new(terms: &'a Terms<'a>) -> Self {
        Writer { terms, model: Model::of(terms.style) }
    }

    /// C has no literal of more than 64 bits.
    fn wide_literal(&self, value: u128) -> Option<Expr> {
        let ty = self.terms.named_type(Width::MAX, false).filter(|_| self.terms.style.is_total)?;
        let [high, low] = [value >> 64, value & Width::I64.mask()].map(|half| self.model.literal(half, Op::And));
        let high = Expr::binary(&Expr::cast(high?, &ty), Operator::Shl, &self.model.literal(64, Op::Shl)?, &ty);
        Some(Expr::binary(&high, Operator::Or, &low?, &ty))
    }

    /// A node, right in its own bits. `user` decides how a constant looks.
    fn low(&self, id: Id, user: Op) -> Option<Expr> {
        match self.terms.dag[id].constant() {
            Some(value) => self.model.literal(value, user).or_else(|| self.wide_literal(value)),
            None => self.terms.exprs.get(&id).cloned(),
        }
    }

    /// A node's value, read without a sign.
    fn unsigned(&self, id: Id, user: Op) -> Option<Expr> {
        let expr = self.low(id, user)?;
        if self.terms.is_exact(id, &expr, false) {
            return Some(expr);
        }
        let width = self.terms.width(id);
        let ty = self.terms.named_type(width, false)?;
        if ty.width == width {
            return Some(self.terms.settled(id, self.model.cast(&expr, &ty)));
        }
        let mask = self.model.literal(width.mask(), Op::And)?;
        Some(
            Expr::binary(&expr, Operator::And, &mask, &self.model.common(&expr.ty, &mask.ty))
                .within(Some(self.terms.bounds(id, false))),
        )
    }

    /// A node's value, read with a sign, in a type that C treats as signed.
    fn signed(&self, id: Id, user: Op) -> Option<Expr> {
        let width = self.terms.width(id);
        if let Some(value) = self.terms.dag[id].constant() {
            let by_cast = || Some(Expr::cast(self.low(id, user)?, &self.terms.named_type(width, true)?));
            return self
                .model
                .signed_literal(width.signed(value), user)
                .or_else(|| by_cast().filter(|_| self.terms.style.is_total));
        }
        if width == Width::BOOL {
            let bit = self.unsigned(id, user)?;
            let bit =
                if self.model.promoted(&bit.ty).is_signed { bit } else { self.model.cast(&bit, &self.model.int()) };
            let negated = Expr::prefix(Prefix::Negate, bit, &self.model.int());
            return Some(negated.within(Some(Bounds { min: -1, max: 0 })));
        }
        let expr = self.low(id, user)?;
        if self.terms.is_exact(id, &expr, true) && self.model.promoted(&expr.ty).is_signed {
            return Some(expr);
        }
        let ty = self.terms.named_type(width, true).filter(|ty| ty.width == width)?;
        Some(self.terms.settled(id, self.model.cast(&expr, &ty)))
    }

    fn exact(&self, id: Id, is_signed: bool, user: Op) -> Option<Expr> {
        if is_signed { self.signed(id, user) } else { self.unsigned(id, user) }
    }

    /// Casts one of two operands, so that they meet in an unsigned type of at least `width`.
    fn widen(&self, left: &mut Expr, right: &mut Expr, width: Width) -> Option<()> {
        let ty = self.terms.named_type(width.max(self.model.common(&left.ty, &right.ty).width), false)?;
        let takes_suffix = right.is_literal() && right.bounds.min >= 0 && ty.bits() <= 64;
        let side = if takes_suffix { right } else { left };
        *side = self.model.cast(side, &ty);
        Some(())
    }

    fn arithmetic(&self, op: Op, mut left: Expr, mut right: Expr, width: Width) -> Option<Expr> {
        let bounds = Bounds::after(op, left.bounds, right.bounds);
        let ty = self.model.common(&left.ty, &right.ty);
        let operands_fit = left.bounds.fits(&ty) && right.bounds.fits(&ty);
        let is_right = if op.is_bitwise() {
            operands_fit || ty.width >= width
        } else {
            (operands_fit && bounds.is_some_and(|bounds| bounds.fits(&ty))) || (!ty.is_signed && ty.width >= width)
        };
        if !is_right {
            let holds_all = |wide: &IntType| wide.width > ty.width && bounds.is_some_and(|bounds| bounds.fits(wide));
            let are_signed = left.ty.is_signed && right.ty.is_signed && left.bounds.min < 0;
            match self.terms.named_type(width, true).filter(|wide| are_signed && holds_all(wide)) {
                Some(wide) => left = self.model.cast(&left, &wide),
                None => self.widen(&mut left, &mut right, width)?,
            }
        }
        let ty = self.model.common(&left.ty, &right.ty);
        let bounds = bounds.filter(|_| left.bounds.fits(&ty) && right.bounds.fits(&ty));
        Some(Expr::binary(&left, Operator::of(op)?, &right, &ty).within(bounds))
    }

    /// `-x` or `~x`.
    fn prefix(&self, prefix: Prefix, id: Id) -> Option<Expr> {
        let mut operand = self.low(id, Op::Xor)?;
        let ty = self.model.promoted(&operand.ty);
        let start = Bounds::exactly(if prefix == Prefix::Complement { -1 } else { 0 });
        let mut bounds = Bounds::after(Op::Sub, start, operand.bounds);
        let width = self.terms.width(id);
        if !bounds.is_some_and(|bounds| bounds.fits(&ty)) && (ty.is_signed || ty.width < width) {
            operand = self.model.cast(&operand, &self.terms.named_type(width.max(ty.width), false)?);
            bounds = None;
        }
        let ty = self.model.promoted(&operand.ty);
        Some(Expr::prefix(prefix, operand, &ty).within(bounds))
    }

    fn shift(&self, node: &Node) -> Option<Expr> {
        let [value, amount, _] = node.operands;
        let amount = self.unsigned(amount, Op::Shl)?;
        let mut left = match node.op {
            Op::Shl => self.low(value, Op::And)?,
            op => self.exact(value, op == Op::AShr, Op::And)?,
        };
        let ty = self.model.promoted(&left.ty);
        let amount_fits = ty.width >= node.width || amount.bounds.max < ty.bits().into();
        let mut bounds = Some(left.bounds.union(Bounds::exactly(0)));
        let mut is_right = amount_fits;
        if node.op == Op::Shl {
            let largest = Bounds { min: 0, max: amount.bounds.max.min(node.width.bits().into()) };
            bounds = Bounds::after(Op::Shl, left.bounds, largest);
            is_right &= bounds.is_some_and(|bounds| bounds.fits(&ty)) || (!ty.is_signed && ty.width >= node.width);
        }
        if !is_right {
            left = self.model.cast(&left, &self.terms.named_type(node.width.max(ty.width), node.op == Op::AShr)?);
        }
        Some(Expr::binary(&left, Operator::of(node.op)?, &amount, &self.model.promoted(&left.ty)).within(bounds))
    }

    /// Two operands with their exact values, which C converts to one type without a warning.
    fn exact_pair(&self, node: &Node, is_signed: bool) -> Option<[Expr; 2]> {
        // What masked bits are compared with looks like the mask.
        let is_of_bits = matches!(node.op, Op::Eq | Op::Ne) && self.terms.dag[node.operands[0]].op == Op::And;
        let left = self.exact(node.operands[0], is_signed, node.op)?;
        let right = self.exact(node.operands[1], is_signed, if is_of_bits { Op::And } else { node.op })?;
        Some(self.model.without_mixed_signs([left, right]))
    }

    fn compare(&self, node: &Node) -> Option<Expr> {
        let is_signed = match node.op {
            Op::Eq | Op::Ne => node
                .args()
                .iter()
                .filter_map(|id| self.terms.exprs.get(id))
                .all(|expr| expr.ty.is_signed && expr.bounds.min < 0),
            op => matches!(op, Op::Slt | Op::Sle),
        };
        let [left, right] = self.exact_pair(node, is_signed)?;
        Some(
            Expr::comparison(&left, Operator::of(node.op)?, &right, &self.model.int()).within(Some(Bounds::up_to(1u8))),
        )
    }

    /// A node of one bit, as a condition.
    fn condition(&self, id: Id) -> Option<Expr> {
        self.unsigned(id, Op::Select)
    }

    fn logical(&self, left: Id, operator: Operator, right: Id) -> Option<Expr> {
        let operator = if self.terms.style.is_branch_free { operator.eager() } else { operator };
        let both = Expr::binary(&self.condition(left)?, operator, &self.condition(right)?, &self.model.int());
        Some(both.within(Some(Bounds::up_to(1u8))))
    }

    fn select(&self, node: &Node) -> Option<Expr> {
        let [condition, yes, no] = node.operands;
        if node.width == Width::BOOL {
            if self.terms.dag[no].constant() == Some(0) {
                return self.logical(condition, Operator::AndAlso, yes);
            }
            if self.terms.dag[yes].constant() == Some(1) {
                return self.logical(condition, Operator::OrElse, no);
            }
        }
        // A constant arm follows the other arm, or else the result, in having a sign.
        let varying = self.terms.exprs.get(&yes).or(self.terms.exprs.get(&no));
        let is_just_below_zero = |&arm: &Id| self.terms.subtracted(arm).is_some_and(|magnitude| magnitude <= 0xff);
        let are_offsets = node.width >= self.model.int().width && [yes, no].iter().all(is_just_below_zero);
        let is_signed = varying.map_or(self.terms.result.is_signed || are_offsets, |expr| expr.bounds.min < 0);
        let arm = |id: Id| match self.terms.dag[id].constant() {
            Some(_) if is_signed => self.signed(id, Op::Select),
            _ => self.low(id, Op::Select),
        };
        let (mut yes, mut no) = (arm(yes)?, arm(no)?);
        let ty = self.model.common(&yes.ty, &no.ty);
        if ty.width < node.width && !yes.bounds.union(no.bounds).fits(&ty) {
            self.widen(&mut yes, &mut no, node.width)?;
        }
        let [yes, no] = self.model.without_mixed_signs([yes, no]);
        Some(self.model.conditional(&self.condition(condition)?, &yes, &no))
    }

    /// A function of C++'s `<bit>`, which takes only an unsigned type of the very width.
    fn standard(&self, name: &str, id: Id) -> Option<Expr> {
        let (width, value) = (self.terms.width(id), self.low(id, Op::And)?);
        let ty = self
            .terms
            .named_type(width, false)
            .filter(|ty| self.terms.style.has_bit_header && ty.width == width && width <= Width::I64)?;
        let is_typed = value.ty.is_like(&ty)
            && value.ty.name != "char"
            && (ty.bits() >= self.model.int_bits || value.operands.is_empty());
        let argument = if is_typed { value } else { Expr::cast(value, &ty) };
        Some(
            Expr::new(Kind::Call(Callee::Function(format!("std::{name}"))), vec![argument], &self.model.int())
                .within(Some(Bounds::up_to(width.bits()))),
        )
    }

    fn rotation(&self, node: &Node) -> Option<Expr> {
        let mut call = self.standard(if node.op == Op::Fshl { "rotl" } else { "rotr" }, node.operands[0])?;
        let amount = self.low(node.operands[2], Op::Shl)?;
        call.operands.push(if self.model.promoted(&amount.ty) == self.model.int() {
            amount
        } else {
            Expr::cast(amount, &self.model.int())
        });
        Some(Expr::new(call.kind, call.operands.clone(), &call.operands[0].ty))
    }

    /// One of the builtins that count bits, which come in a size for `int`, for `long` and for `long long`.
    fn count(&self, name: &str, id: Id) -> Option<Expr> {
        let width = self.terms.width(id);
        if let Some(call) = self.standard(name, id).filter(|_| name == "popcount") {
            return Some(call);
        }
        let (mut size, parameter_bits) = self.model.size_for(width)?;
        let argument =
            if width.bits() == parameter_bits { self.low(id, Op::And)? } else { self.unsigned(id, Op::And)? };
        // Unlike a count of leading zeros, these stay right where `long` has another size.
        if name != "clz" && argument.ty.width == width && matches!(&*argument.ty.name, "long" | "unsigned long") {
            size = "l";
        }
        let callee = Callee::Builtin(format!("{name}{size}"));
        let call = Expr::new(Kind::Call(callee), vec![argument], &self.model.int());
        Some(call.within(Some(Bounds::up_to(width.bits().max(self.model.int_bits)))))
    }

    fn is_nonzero(&self, id: Id) -> Option<Expr> {
        let width = self.terms.width(id);
        match self.terms.dag.complemented(id) {
            // GCC warns of a test of `(uint8_t)~b`.
            Some(inner) if width < self.model.int().width => Some(Expr::binary(
                &self.unsigned(inner, Op::Ne)?,
                Operator::Ne,
                &self.model.literal(width.mask(), Op::Xor)?,
                &self.model.int(),
            )),
            // In a type of its own width, its sign makes no difference.
            _ if self.low(id, Op::And)?.ty.width == width => self.low(id, Op::And),
            _ => self.unsigned(id, Op::And),
        }
    }

    fn count_zeros(&self, node: &Node) -> Option<Expr> {
        let value = node.operands[0];
        if let Some(call) = self.standard(if node.op == Op::Ctlz { "countl_zero" } else { "countr_zero" }, value) {
            return Some(call);
        }
        let bits = node.width.bits();
        let mut count = self.count(if node.op == Op::Ctlz { "clz" } else { "ctz" }, value)?;
        let unused = self.model.size_for(node.width)?.1 - bits;
        if node.op == Op::Ctlz && unused > 0 {
            count =
                Expr::binary(&count, Operator::Sub, &self.model.literal(unused.into(), Op::Sub)?, &self.model.int());
        }
        let count = count.within(Some(Bounds::up_to(bits - 1)));
        if node.flags == Flags::NONZERO || self.terms.bounds(value, false).min > 0 {
            return Some(count);
        }
        Some(self.model.conditional(&self.is_nonzero(value)?, &count, &self.model.literal(bits.into(), Op::Add)?))
    }

    fn builtin(&self, name: &str, node: &Node) -> Option<Expr> {
        let arguments = node.args().iter().map(|&id| self.low(id, Op::And)).collect::<Option<Vec<_>>>()?;
        let ty = self.terms.named_type(node.width, false).filter(|ty| ty.width == node.width)?;
        Some(Expr::new(Kind::Call(Callee::Builtin(name.to_owned())), arguments, &ty))
    }

    fn funnel_builtin(&self, node: &Node) -> Option<Expr> {
        if node.operands[0] == node.operands[1] {
            let way = if node.op == Op::Fshl { "left" } else { "right" };
            let mut call = self.builtin(&format!("rotate{way}{}", node.width.bits()), node)?;
            call.operands.remove(0);
            return Some(call);
        }
        // This takes only operands of one type.
        let call = self.builtin(&format!("elementwise_{}", node.op.name()), node)?;
        let is_typed = |operand: &Expr| matches!(operand.kind, Kind::Variable(_) | Kind::Cast) && operand.ty == call.ty;
        let operands =
            call.operands.iter().map(|it| if is_typed(it) { it.clone() } else { Expr::cast(it.clone(), &call.ty) });
        Some(Expr { operands: operands.collect(), ..call.clone() })
    }

    pub fn operation(&self, id: Id) -> Option<Expr> {
        let dag = self.terms.dag;
        let node = &dag[id];
        let [a, b, _] = node.operands;
        let is_bit = node.width == Width::BOOL;
        let x86_size = if node.width == Width::I64 { "di" } else { "si" };
        match node.op {
            Op::Trunc => self.low(a, node.op),
            Op::ZExt | Op::SExt => self.exact(a, node.op == Op::SExt, node.op),
            Op::Xor if is_bit && dag.complemented(id).is_some() => {
                let negation = Expr::prefix(Prefix::Not, self.condition(a)?, &self.model.int());
                Some(negation.within(Some(Bounds::up_to(1u8))))
            }
            Op::Xor if dag.complemented(id).is_some() => self.prefix(Prefix::Complement, a),
            Op::Sub if dag[a].constant() == Some(0) => self.prefix(Prefix::Negate, b),
            Op::And if is_bit => self.logical(a, Operator::AndAlso, b),
            Op::Or if is_bit => self.logical(a, Operator::OrElse, b),
            Op::Fshl | Op::Fshr if self.terms.style.is_formula => self.funnel_builtin(node),
            Op::Fshl | Op::Fshr => self.rotation(node),
            Op::Bitreverse if self.terms.style.is_formula => {
                self.builtin(&format!("bitreverse{}", node.width.bits()), node)
            }
            Op::And if dag[a].op == Op::Ctpop && dag[b].constant() == Some(1) && !self.terms.style.has_bit_header => {
                let parity = self.count("parity", dag[a].operands[0])?;
                Some(parity.within(Some(Bounds::up_to(1u8))))
            }
            Op::Add if self.terms.subtracted(b).is_some_and(|magnitude| magnitude <= Width::I64.mask()) => self
                .arithmetic(
                    Op::Sub,
                    self.low(a, Op::Sub)?,
                    self.model.literal(self.terms.subtracted(b)?, Op::Sub)?,
                    node.width,
                ),
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
                self.arithmetic(node.op, self.low(a, node.op)?, self.low(b, node.op)?, node.width)
            }
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => {
                let is_signed = matches!(node.op, Op::SDiv | Op::SRem);
                let [left, right] = self.exact_pair(node, is_signed)?;
                let expr = Expr::binary(&left, Operator::of(node.op)?, &right, &self.model.common(&left.ty, &right.ty));
                Some(expr.within(Some(self.terms.bounds(id, is_signed))))
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift(node),
            Op::Select => self.select(node),
            Op::Ctpop => Some(self.count("popcount", a)?.within(Some(Bounds::up_to(node.width.bits())))),
            Op::Ctlz | Op::Cttz => self.count_zeros(node),
            Op::Bswap if node.width <= Width::I64 => self.builtin(&format!("bswap{}", node.width.bits()), node),
            op if op.is_comparison() => self.compare(node),
            Op::Load if self.terms.style.is_total || self.terms.style.is_formula => {
                let entry = self.terms.named_type(node.width, false)?;
                let name = if self.terms.style.is_formula { "table".into() } else { helpers::table_name(node) };
                Some(Expr::new(Kind::Lookup(name), vec![self.unsigned(a, node.op)?], &entry))
            }
            op if op.is_bit_instruction() && self.terms.style.is_total => {
                let ty = self.terms.named_type(helpers::width(op), false)?;
                Some(helpers::call(op, [self.unsigned(a, Op::And)?, self.unsigned(b, Op::And)?], &ty))
            }
            // Only a target that has these instructions offers them.
            op => match op.name() {
                name @ ("pdep" | "pext") => self.builtin(&format!("ia32_{name}_{x86_size}"), node),
                "crc32c.8" => self.builtin("ia32_crc32qi", node),
                "crc32c.16" => self.builtin("ia32_crc32hi", node),
                "crc32c.32" => self.builtin("ia32_crc32si", node),
                _ => None,
            },
        }
    }

    pub fn result(&self, root: Id, wanted: &Wanted) -> Option<Expr> {
        let to = &wanted.ty;
        let expr = match self.terms.dag[root].op {
            _ if to.is_bool() => self.condition(root)?,
            Op::Const if to.is_signed => self.signed(root, Op::Const)?,
            _ => self.low(root, Op::Const)?,
        };
        if wanted.is_converted { Some(expr) } else { exact::with_type(self.model, self.terms.language, expr, to) }
    }

    /// The type of a variable for a node.
    pub fn variable_type(&self, id: Id, value: &Expr) -> Option<IntType> {
        let width = self.terms.width(id);
        if width == Width::BOOL {
            let ty = self.model.promoted(&value.ty);
            return if is_fixed(&ty) { Some(ty) } else { self.terms.named_type(ty.width, ty.is_signed) };
        }
        let wants_sign = value.bounds.min < 0 || width >= self.model.int().width;
        self.terms.named_type(width, value.ty.is_signed && self.terms.is_exact(id, value, true) && wants_sign)
    }
}
