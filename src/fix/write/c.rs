//! One operation in C that GCC and clang both take. It follows C's conversions, and casts only where they would
//! overflow a signed type, lose bits, or draw a warning.

use super::text::{Bounds, Terms, Text, Top, comparison, is_mask, mark};
use super::{Syntax, Wanted};
use crate::fix::site::{IntType, Site};
use crate::ir::{Flags, Id, Node, Op, Width};

pub(super) struct C;

fn int() -> IntType {
    IntType::new("int", 32, true)
}

fn promoted(ty: &IntType) -> IntType {
    if ty.bits() < 32 { int() } else { ty.clone() }
}

/// C's usual arithmetic conversions.
fn common(a: &IntType, b: &IntType) -> IntType {
    std::cmp::max_by_key(promoted(b), promoted(a), |ty| (ty.width, !ty.is_signed))
}

/// A mask that nearly fills a word is padded to it, so that its pattern shows.
fn hexadecimal(value: u128) -> String {
    match format!("{value:x}").len() {
        7 => format!("0x{value:08x}"),
        13..=15 => format!("0x{value:016x}"),
        _ => format!("{value:#x}"),
    }
}

/// A number that is not negative, in the narrowest of C's types that holds it.
fn literal(value: u128, op: Op) -> Option<Text> {
    let digits = if is_mask(op, value) { hexadecimal(value) } else { value.to_string() };
    let (suffix, ty) = match value {
        0..=0x7fff_ffff => ("", int()),
        0x8000_0000..=0xffff_ffff => ("u", IntType::new("unsigned", 32, false)),
        _ => ("ull", IntType::new("unsigned long long", 64, false)),
    };
    let bounds = Bounds::exactly(u64::try_from(value).ok()?.into());
    Some(Text { text: digits + suffix, top: Top::Literal, ty, bounds })
}

fn signed_literal(value: i128, op: Op) -> Option<Text> {
    let magnitude = value.unsigned_abs();
    let digits = if is_mask(op, magnitude) { format!("{magnitude:#x}") } else { magnitude.to_string() };
    let (suffix, ty) = match magnitude {
        0..=0x7fff_ffff => ("", int()),
        0x8000_0000..=0x7fff_ffff_ffff_ffff => ("ll", IntType::new("long long", 64, true)),
        _ => return None,
    };
    let sign = if value < 0 { "-" } else { "" };
    Some(Text { text: format!("{sign}{digits}{suffix}"), top: Top::Literal, ty, bounds: Bounds::exactly(value) })
}

fn cast(text: &Text, to: &IntType) -> Text {
    // A number takes a suffix in place of a cast.
    if text.is_literal()
        && text.bounds.min >= 0
        && !to.is_signed
        && matches!(to.bits(), 32 | 64)
        && text.bounds.fits(to)
    {
        let digits = text.text.trim_end_matches(['u', 'l']);
        let (suffix, name) = if to.bits() == 32 { ("u", "unsigned") } else { ("ull", "unsigned long long") };
        return Text { text: format!("{digits}{suffix}"), ty: IntType::new(name, to.bits(), false), ..text.clone() };
    }
    Text::new(format!("({}){}", to.name, text.tight()), Top::Prefix, to).within(Some(text.bounds))
}

/// Whether `-Wsign-compare` objects to the two.
fn mixes_signs(a: &Text, b: &Text) -> bool {
    let is_converted = |side: &Text| side.ty.is_signed && !(side.is_literal() && side.bounds.min >= 0);
    !common(&a.ty, &b.ty).is_signed && (is_converted(a) || is_converted(b))
}

struct Writer<'a>(&'a Terms<'a>);

impl Writer<'_> {
    /// A node, right in its own bits. `user` decides how a constant looks.
    fn low(&self, id: Id, user: Op) -> Option<Text> {
        match self.0.dag[id].constant() {
            Some(value) => literal(value, user),
            None => self.0.texts.get(&id).cloned(),
        }
    }

    /// A node's value, read without a sign.
    fn unsigned(&self, id: Id, user: Op) -> Option<Text> {
        let text = self.low(id, user)?;
        if self.0.is_exact(id, &text, false) {
            return Some(text);
        }
        let width = self.0.width(id);
        let ty = self.0.named_type(width, false)?;
        if ty.width == width {
            return Some(self.0.settled(id, cast(&text, &ty)));
        }
        let mask = literal(width.mask(), Op::And)?;
        Some(Text::binary(&text, "&", &mask, &common(&text.ty, &mask.ty)).within(Some(self.0.bounds(id, false))))
    }

    /// A node's value, read with a sign, in a type that C treats as signed.
    fn signed(&self, id: Id, user: Op) -> Option<Text> {
        let width = self.0.width(id);
        if let Some(value) = self.0.dag[id].constant() {
            return signed_literal(width.signed(value), user);
        }
        if width == Width::BOOL {
            let bit = self.unsigned(id, user)?;
            let bit = if promoted(&bit.ty).is_signed { bit } else { cast(&bit, &int()) };
            return Some(
                Text::new(format!("-{}", bit.tight()), Top::Prefix, &int()).within(Some(Bounds { min: -1, max: 0 })),
            );
        }
        let text = self.low(id, user)?;
        if self.0.is_exact(id, &text, true) && promoted(&text.ty).is_signed {
            return Some(text);
        }
        let ty = self.0.named_type(width, true).filter(|ty| ty.width == width)?;
        Some(self.0.settled(id, cast(&text, &ty)))
    }

    fn exact(&self, id: Id, is_signed: bool, user: Op) -> Option<Text> {
        if is_signed { self.signed(id, user) } else { self.unsigned(id, user) }
    }

    /// Casts one of two operands, so that they meet in an unsigned type of at least `width`.
    fn widen(&self, left: &mut Text, right: &mut Text, width: Width) -> Option<()> {
        let ty = self.0.named_type(width.max(common(&left.ty, &right.ty).width), false)?;
        let takes_suffix = right.is_literal() && right.bounds.min >= 0 && ty.bits() <= 64;
        let side = if takes_suffix { right } else { left };
        *side = cast(side, &ty);
        Some(())
    }

    fn arithmetic(&self, op: Op, mut left: Text, mut right: Text, width: Width) -> Option<Text> {
        let bounds = Bounds::after(op, left.bounds, right.bounds);
        let ty = common(&left.ty, &right.ty);
        let operands_fit = left.bounds.fits(&ty) && right.bounds.fits(&ty);
        let is_right = if op.is_bitwise() {
            operands_fit || ty.width >= width
        } else {
            (operands_fit && bounds.is_some_and(|bounds| bounds.fits(&ty))) || (!ty.is_signed && ty.width >= width)
        };
        if !is_right {
            let holds_all = |wide: &IntType| wide.width > ty.width && bounds.is_some_and(|bounds| bounds.fits(wide));
            let are_signed = left.ty.is_signed && right.ty.is_signed && left.bounds.min < 0;
            match self.0.named_type(width, true).filter(|wide| are_signed && holds_all(wide)) {
                Some(wide) => left = cast(&left, &wide),
                None => self.widen(&mut left, &mut right, width)?,
            }
        }
        let ty = common(&left.ty, &right.ty);
        let bounds = bounds.filter(|_| left.bounds.fits(&ty) && right.bounds.fits(&ty));
        Some(Text::binary(&left, mark(op)?, &right, &ty).within(bounds))
    }

    /// `-x` or `~x`.
    fn prefix(&self, mark: char, id: Id) -> Option<Text> {
        let mut operand = self.low(id, Op::Xor)?;
        let ty = promoted(&operand.ty);
        let start = Bounds::exactly(if mark == '~' { -1 } else { 0 });
        let mut bounds = Bounds::after(Op::Sub, start, operand.bounds);
        let width = self.0.width(id);
        if !bounds.is_some_and(|bounds| bounds.fits(&ty)) && (ty.is_signed || ty.width < width) {
            operand = cast(&operand, &self.0.named_type(width.max(ty.width), false)?);
            bounds = None;
        }
        let inner = if operand.text.starts_with('-') { operand.bracketed() } else { operand.tight() };
        Some(Text::new(format!("{mark}{inner}"), Top::Prefix, &promoted(&operand.ty)).within(bounds))
    }

    fn shift(&self, node: &Node) -> Option<Text> {
        let [value, amount, _] = node.operands;
        let amount = self.unsigned(amount, Op::Shl)?;
        let mut left = match node.op {
            Op::Shl => self.low(value, Op::And)?,
            op => self.exact(value, op == Op::AShr, Op::And)?,
        };
        let ty = promoted(&left.ty);
        let amount_fits = ty.width >= node.width || amount.bounds.max < ty.bits().into();
        let mut bounds = Some(left.bounds.union(Bounds::exactly(0)));
        let mut is_right = amount_fits;
        if node.op == Op::Shl {
            let largest = Bounds { min: 0, max: amount.bounds.max.min(node.width.bits().into()) };
            bounds = Bounds::after(Op::Shl, left.bounds, largest);
            is_right &= bounds.is_some_and(|bounds| bounds.fits(&ty)) || (!ty.is_signed && ty.width >= node.width);
        }
        if !is_right {
            left = cast(&left, &self.0.named_type(node.width.max(ty.width), node.op == Op::AShr)?);
        }
        Some(Text::binary(&left, mark(node.op)?, &amount, &promoted(&left.ty)).within(bounds))
    }

    /// Two operands with their exact values, which C converts to one type without a warning.
    fn exact_pair(&self, node: &Node, is_signed: bool) -> Option<[Text; 2]> {
        let left = self.exact(node.operands[0], is_signed, node.op)?;
        let right = self.exact(node.operands[1], is_signed, node.op)?;
        Some(without_mixed_signs([left, right]))
    }

    fn compare(&self, node: &Node) -> Option<Text> {
        let is_signed = match node.op {
            Op::Eq | Op::Ne => node
                .args()
                .iter()
                .filter_map(|id| self.0.texts.get(id))
                .all(|text| text.ty.is_signed && text.bounds.min < 0),
            op => matches!(op, Op::Slt | Op::Sle),
        };
        let [left, right] = self.exact_pair(node, is_signed)?;
        Some(comparison(&left, mark(node.op)?, &right, &int()).within(Some(Bounds::up_to(1u8))))
    }

    /// A node of one bit, as a condition.
    fn condition(&self, id: Id) -> Option<Text> {
        self.unsigned(id, Op::Select)
    }

    fn logical(&self, left: Id, mark: &'static str, right: Id) -> Option<Text> {
        let both = Text::binary(&self.condition(left)?, mark, &self.condition(right)?, &int());
        Some(both.within(Some(Bounds::up_to(1u8))))
    }

    fn select(&self, node: &Node) -> Option<Text> {
        let [condition, yes, no] = node.operands;
        if node.width == Width::BOOL {
            if self.0.dag[no].constant() == Some(0) {
                return self.logical(condition, "&&", yes);
            }
            if self.0.dag[yes].constant() == Some(1) {
                return self.logical(condition, "||", no);
            }
        }
        // A constant arm follows the other arm, or else the result, in having a sign.
        let varying = self.0.texts.get(&yes).or(self.0.texts.get(&no));
        let is_just_below_zero = |&arm: &Id| self.0.subtracted(arm).is_some_and(|magnitude| magnitude <= 0xff);
        let are_offsets = node.width >= Width::I32 && [yes, no].iter().all(is_just_below_zero);
        let is_signed = varying.map_or(self.0.result.is_signed || are_offsets, |text| text.bounds.min < 0);
        let arm = |id: Id| match self.0.dag[id].constant() {
            Some(_) if is_signed => self.signed(id, Op::Select),
            _ => self.low(id, Op::Select),
        };
        let (mut yes, mut no) = (arm(yes)?, arm(no)?);
        let ty = common(&yes.ty, &no.ty);
        if ty.width < node.width && !yes.bounds.union(no.bounds).fits(&ty) {
            self.widen(&mut yes, &mut no, node.width)?;
        }
        let [yes, no] = without_mixed_signs([yes, no]);
        Some(conditional(&self.condition(condition)?, &yes, &no))
    }

    /// A builtin that takes an `unsigned`, or with `ll` after its name an `unsigned long long`.
    fn count(&self, name: &str, operand: &Text, width: Width) -> Option<Text> {
        let suffix = match width.bits() {
            ..=32 => "",
            33..=64 => "ll",
            _ => return None,
        };
        let call = Text::new(format!("__builtin_{name}{suffix}({})", operand.text), Top::Atom, &int());
        Some(call.within(Some(Bounds::up_to(width.bits().max(32)))))
    }

    /// An argument, which C converts to an unsigned parameter of 32 or 64 bits.
    fn argument(&self, id: Id) -> Option<Text> {
        if matches!(self.0.width(id).bits(), 32 | 64) { self.low(id, Op::And) } else { self.unsigned(id, Op::And) }
    }

    fn is_nonzero(&self, id: Id) -> Option<Text> {
        let width = self.0.width(id);
        match self.0.dag.complemented(id) {
            // GCC warns of a test of `(uint8_t)~b`.
            Some(inner) if width < Width::I32 => {
                Some(Text::binary(&self.unsigned(inner, Op::Ne)?, "!=", &literal(width.mask(), Op::Xor)?, &int()))
            }
            // In a type of its own width, its sign makes no difference.
            _ if self.low(id, Op::And)?.ty.width == width => self.low(id, Op::And),
            _ => self.unsigned(id, Op::And),
        }
    }

    fn count_zeros(&self, node: &Node) -> Option<Text> {
        let value = node.operands[0];
        let bits = node.width.bits();
        let mut count =
            self.count(if node.op == Op::Ctlz { "clz" } else { "ctz" }, &self.argument(value)?, node.width)?;
        let unused = bits.next_power_of_two().max(32) - bits;
        if node.op == Op::Ctlz && unused > 0 {
            count = Text::binary(&count, "-", &literal(unused.into(), Op::Sub)?, &int());
        }
        let count = count.within(Some(Bounds::up_to(bits - 1)));
        if node.flags == Flags::NONZERO || self.0.bounds(value, false).min > 0 {
            return Some(count);
        }
        Some(conditional(&self.is_nonzero(value)?, &count, &literal(bits.into(), Op::Add)?))
    }

    fn builtin(&self, name: &str, node: &Node) -> Option<Text> {
        let arguments = node.args().iter().map(|&id| Some(self.low(id, Op::And)?.text)).collect::<Option<Vec<_>>>()?;
        let ty = self.0.named_type(node.width, false).filter(|ty| ty.width == node.width)?;
        Some(Text::new(format!("__builtin_{name}({})", arguments.join(", ")), Top::Atom, &ty))
    }

    fn operation(&self, id: Id) -> Option<Text> {
        let dag = self.0.dag;
        let node = &dag[id];
        let [a, b, _] = node.operands;
        let is_bit = node.width == Width::BOOL;
        let x86_size = if node.width == Width::I64 { "di" } else { "si" };
        match node.op {
            Op::Trunc => self.low(a, node.op),
            Op::ZExt | Op::SExt => self.exact(a, node.op == Op::SExt, node.op),
            Op::Xor if is_bit && dag.complemented(id).is_some() => {
                let negation = Text::new(format!("!{}", self.condition(a)?.tight()), Top::Atom, &int());
                Some(negation.within(Some(Bounds::up_to(1u8))))
            }
            Op::Xor if dag.complemented(id).is_some() => self.prefix('~', a),
            Op::Sub if dag[a].constant() == Some(0) => self.prefix('-', b),
            Op::And if is_bit => self.logical(a, "&&", b),
            Op::Or if is_bit => self.logical(a, "||", b),
            Op::And if dag[a].op == Op::Ctpop && dag[b].constant() == Some(1) => {
                let parity = self.count("parity", &self.argument(dag[a].operands[0])?, node.width)?;
                Some(parity.within(Some(Bounds::up_to(1u8))))
            }
            Op::Add if self.0.subtracted(b).is_some() => {
                self.arithmetic(Op::Sub, self.low(a, Op::Sub)?, literal(self.0.subtracted(b)?, Op::Sub)?, node.width)
            }
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => {
                self.arithmetic(node.op, self.low(a, node.op)?, self.low(b, node.op)?, node.width)
            }
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => {
                let is_signed = matches!(node.op, Op::SDiv | Op::SRem);
                let [left, right] = self.exact_pair(node, is_signed)?;
                let text = Text::binary(&left, mark(node.op)?, &right, &common(&left.ty, &right.ty));
                Some(text.within(Some(self.0.bounds(id, is_signed))))
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift(node),
            Op::Select => self.select(node),
            Op::Ctpop => Some(
                self.count("popcount", &self.argument(a)?, node.width)?.within(Some(Bounds::up_to(node.width.bits()))),
            ),
            Op::Ctlz | Op::Cttz => self.count_zeros(node),
            Op::Bswap if node.width <= Width::I64 => self.builtin(&format!("bswap{}", node.width.bits()), node),
            op if op.is_comparison() => self.compare(node),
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
}

/// Casts a signed side, which C would convert anyway.
fn without_mixed_signs(sides: [Text; 2]) -> [Text; 2] {
    if !mixes_signs(&sides[0], &sides[1]) {
        return sides;
    }
    let ty = common(&sides[0].ty, &sides[1].ty);
    sides.map(|side| if side.ty.is_signed { cast(&side, &ty) } else { side })
}

fn conditional(condition: &Text, yes: &Text, no: &Text) -> Text {
    let is_test = matches!(condition.top, Top::Binary("==" | "!=" | "<" | "<=" | ">" | ">=" | "&&" | "||"));
    let condition = if is_test { condition.text.clone() } else { condition.tight() };
    let first = if yes.top == Top::Conditional { yes.bracketed() } else { yes.text.clone() };
    let text = Text::new(format!("{condition} ? {first} : {}", no.text), Top::Conditional, &common(&yes.ty, &no.ty));
    text.within(Some(yes.bounds.union(no.bounds)))
}

impl Syntax for C {
    fn has(_: &Node) -> bool {
        false
    }

    fn operation(terms: &Terms, id: Id) -> Option<Text> {
        Writer(terms).operation(id)
    }

    fn result(terms: &Terms, root: Id, wanted: &Wanted) -> Option<Text> {
        let writer = Writer(terms);
        let to = &wanted.ty;
        let text = match terms.dag[root].op {
            _ if to.is_bool() => writer.condition(root)?,
            Op::Const if to.is_signed => writer.signed(root, Op::Const)?,
            _ => writer.low(root, Op::Const)?,
        };
        // `long` and `long long` may be alike, and `printf` still tells them apart.
        let is_same = text.ty.is_like(to) && (to.bits() != 64 || text.ty.name == to.name);
        Some(if wanted.is_converted || is_same { text } else { cast(&text, to) })
    }

    fn stored(terms: &Terms, id: Id, text: Text) -> Option<Text> {
        let width = terms.width(id);
        let is_signed =
            text.ty.is_signed && terms.is_exact(id, &text, true) && (text.bounds.min < 0 || width >= Width::I32);
        let ty = if width == Width::BOOL { promoted(&text.ty) } else { terms.named_type(width, is_signed)? };
        // The declaration converts the value, so the text stays as it is.
        Some(Text { top: text.top, ..Text::new(text.text, Top::Atom, &ty).within(Some(text.bounds)) })
    }

    fn declaration(name: &str, ty: &IntType, value: &str) -> String {
        format!("{} {name} = {value};", ty.name)
    }

    fn reuse(name: &str, value: &str) -> String {
        super::assignment(name, value)
    }

    fn character_prefix(_: &Site, _: &str) -> Option<&'static str> {
        Some("")
    }

    fn body_result(value: &str) -> String {
        format!("return {value};")
    }
}
