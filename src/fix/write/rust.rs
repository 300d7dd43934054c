//! One operation in safe Rust. An operator that can panic is used only where the bounds of its operands show that it
//! never does, so a debug build gains no panic either.

use super::text::{Bounds, Terms, Text, Top, comparison, is_mask, mark};
use super::{Syntax, Wanted};
use crate::fix::site::{IntType, Site};
use crate::ir::{Id, Node, Op, Width};

pub(super) struct Rust;

fn boolean() -> IntType {
    IntType::new("bool", 1, false)
}

fn hexadecimal(value: u128) -> String {
    let mut digits = format!("{value:x}");
    if digits.len() <= 4 {
        return format!("0x{digits}");
    }
    digits.insert_str(0, &"0".repeat(digits.len().next_multiple_of(4) - digits.len()));
    let groups: Vec<&str> = (0..digits.len()).step_by(4).map(|at| &digits[at..at + 4]).collect();
    format!("0x{}", groups.join("_"))
}

/// A number whose type is inferred. `value` has the bits of `ty`.
fn literal(value: u128, ty: &IntType, user: Op) -> Text {
    if ty.is_bool() {
        return Text::new((value == 1).to_string(), Top::Atom, ty);
    }
    let number = if ty.is_signed { ty.width.signed(value) } else { value.try_into().unwrap_or(i128::MAX) };
    let magnitude = if ty.is_signed { number.unsigned_abs() } else { value };
    let digits = if is_mask(user, magnitude) { hexadecimal(magnitude) } else { magnitude.to_string() };
    let sign = if number < 0 { "-" } else { "" };
    Text { text: format!("{sign}{digits}"), top: Top::Literal, ty: ty.clone(), bounds: Bounds::exactly(number) }
}

/// A literal states its type where nothing beside it does.
fn typed(text: Text) -> Text {
    if !text.is_literal() {
        return text;
    }
    let joint = if text.text.contains('x') { "_" } else { "" };
    let top = if text.bounds.min < 0 { Top::Prefix } else { Top::Atom };
    Text { text: format!("{}{joint}{}", text.text, text.ty.name), top, ..text }
}

fn cast(text: Text, to: &IntType) -> Text {
    if text.ty == *to {
        return text;
    }
    if to.is_bool() {
        let bit = Text::binary(&text, "&", &literal(1, &text.ty, Op::And), &text.ty);
        return Text::binary(&bit, "!=", &literal(0, &text.ty, Op::Ne), to);
    }
    if text.ty.is_bool() {
        return Text::new(format!("{}::from({})", to.name, text.text), Top::Atom, to).within(Some(text.bounds));
    }
    let operand = if text.top == Top::Cast { text.text.clone() } else { text.tight() };
    Text::new(format!("{operand} as {}", to.name), Top::Cast, to).within(Some(text.bounds))
}

fn method(receiver: Text, name: &str, argument: Option<&Text>, ty: &IntType) -> Text {
    let receiver = typed(receiver);
    let receiver = if receiver.top == Top::Atom { receiver.text } else { receiver.bracketed() };
    Text::new(format!("{receiver}.{name}({})", argument.map_or("", |argument| &argument.text)), Top::Atom, ty)
}

struct Writer<'a>(&'a Terms<'a>);

impl Writer<'_> {
    /// A type of exactly a node's width.
    fn own_type(&self, id: Id, is_signed: bool) -> Option<IntType> {
        let width = self.0.width(id);
        if width == Width::BOOL {
            return Some(boolean());
        }
        let is_wanted = |ty: &IntType| ty.width == width && ty.is_signed == is_signed;
        let own = self.0.texts.get(&id).map(|text| text.ty.clone()).filter(is_wanted);
        own.or_else(|| self.0.named_type(width, is_signed).filter(is_wanted))
    }

    /// The type for an operation that does not mind signs: one that an operand has already, if there is one.
    fn shared_type(&self, operands: &[Id]) -> Option<IntType> {
        let width = self.0.width(operands[0]);
        let mut types =
            operands.iter().filter_map(|id| self.0.texts.get(id)).map(|text| &text.ty).chain([self.0.result]);
        types.find(|ty| ty.width == width).cloned().or_else(|| self.own_type(operands[0], false))
    }

    /// The one type that the operands have, if it holds their values exactly, even though its width is not theirs.
    fn exact_type(&self, operands: &[Id], is_signed: bool) -> Option<IntType> {
        let ty = &operands.iter().find_map(|id| self.0.texts.get(id))?.ty;
        let is_exact = |id: &Id| match self.0.texts.get(id) {
            Some(text) => text.ty == *ty && self.0.is_exact(*id, text, is_signed),
            None => self.0.bounds(*id, is_signed).fits(ty) && (!is_signed || ty.width == self.0.width(*id)),
        };
        (!ty.is_bool() && operands.iter().all(is_exact)).then(|| ty.clone())
    }

    fn at(&self, id: Id, ty: &IntType, user: Op) -> Option<Text> {
        match self.0.dag[id].constant() {
            Some(value) => Some(literal(value, ty, user)),
            None => Some(self.0.settled(id, cast(self.0.texts.get(&id)?.clone(), ty))),
        }
    }

    /// A node's value, read with or without a sign, in whatever type holds it.
    fn exact(&self, id: Id, is_signed: bool) -> Option<Text> {
        match self.0.texts.get(&id) {
            Some(text) if self.0.is_exact(id, text, is_signed) => Some(text.clone()),
            _ => self.at(id, &self.own_type(id, is_signed)?, Op::Add),
        }
    }

    /// Both operands, for an operation that reads them with or without a sign.
    fn exact_pair(&self, node: &Node, is_signed: bool) -> Option<[Text; 2]> {
        let varying = node.args().iter().find(|id| self.0.texts.contains_key(id))?;
        let ty = self.exact_type(node.args(), is_signed).or_else(|| self.own_type(*varying, is_signed))?;
        Some([self.at(node.operands[0], &ty, node.op)?, self.at(node.operands[1], &ty, node.op)?])
    }

    fn arithmetic(&self, node: &Node) -> Option<Text> {
        let [a, b, _] = node.operands;
        let subtracted = self.0.subtracted(b).filter(|_| node.op == Op::Add);
        let op = if subtracted.is_some() { Op::Sub } else { node.op };
        let sides = |ty: &IntType| {
            let right = subtracted.map(|amount| literal(amount, ty, op)).or_else(|| self.at(b, ty, op))?;
            Some([self.at(a, ty, op)?, right])
        };
        let plain = |ty: &IntType| {
            let [left, right] = sides(ty)?;
            let bounds = Bounds::after(op, left.bounds, right.bounds).filter(|bounds| bounds.fits(ty));
            let cannot_panic = op.is_bitwise() || bounds.is_some();
            cannot_panic.then_some(Text::binary(&left, mark(op)?, &right, ty).within(bounds))
        };
        if let Some(text) = self.exact_type(node.args(), false).and_then(|ty| plain(&ty)) {
            return Some(text);
        }
        let ty = self.shared_type(node.args())?;
        if let Some(text) = plain(&ty) {
            return Some(text);
        }
        let [left, right] = sides(&ty)?;
        if op == Op::Sub && self.0.dag[a].constant() == Some(0) {
            return Some(method(right, "wrapping_neg", None, &ty));
        }
        Some(method(left, &format!("wrapping_{}", op.name()), Some(&right), &ty))
    }

    /// An amount as the `u32` that methods take. They use only its low bits.
    fn amount(&self, id: Id) -> Option<Text> {
        self.at(id, &IntType::new("u32", 32, false), Op::Shl)
    }

    fn shift(&self, node: &Node) -> Option<Text> {
        let [value, amount, _] = node.operands;
        let has_room = |ty: &IntType| self.0.bounds(amount, false).max < ty.bits().into();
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
        Some(Text::binary(&left, mark(node.op)?, &right, &ty))
    }

    fn compare(&self, node: &Node) -> Option<Text> {
        let is_signed = match node.op {
            Op::Eq | Op::Ne => self.shared_type(node.args())?.is_signed,
            op => matches!(op, Op::Slt | Op::Sle),
        };
        let [left, right] = self.exact_pair(node, is_signed)?;
        Some(comparison(&left, mark(node.op)?, &right, &boolean()))
    }

    fn select(&self, node: &Node) -> Option<Text> {
        let arms = &node.args()[1..];
        let ty = self.exact_type(arms, false).or_else(|| self.shared_type(arms))?;
        let condition = self.at(node.operands[0], &boolean(), node.op)?;
        let mut yes = self.at(arms[0], &ty, node.op)?;
        let no = self.at(arms[1], &ty, node.op)?;
        if no.is_literal() {
            yes = typed(yes);
        }
        let otherwise = if no.top == Top::Conditional { no.text.clone() } else { format!("{{ {} }}", no.text) };
        let text = format!("if {} {{ {} }} else {otherwise}", condition.text, yes.text);
        Some(Text::new(text, Top::Conditional, &ty).within(Some(yes.bounds.union(no.bounds))))
    }

    fn logic(&self, id: Id) -> Option<Text> {
        let dag = self.0.dag;
        let [a, b, c] = dag[id].operands;
        let bit = |id: Id| self.at(id, &boolean(), Op::And);
        let (mark, right) = match dag[id].op {
            Op::Xor if dag.complemented(id).is_some() => {
                return Some(Text::new(format!("!{}", bit(a)?.tight()), Top::Prefix, &boolean()));
            }
            Op::Xor => ("^", b),
            Op::And => ("&&", b),
            Op::Or => ("||", b),
            Op::Select if dag[c].constant() == Some(0) => ("&&", b),
            Op::Select if dag[b].constant() == Some(1) => ("||", c),
            Op::Select => return self.select(&dag[id]),
            _ => return None,
        };
        Some(Text::binary(&bit(a)?, mark, &bit(right)?, &boolean()))
    }

    /// A method of the operand, whose result has the type `gives` or else the operand's own.
    fn unary_method(&self, node: &Node, name: &str, gives: Option<IntType>) -> Option<Text> {
        let ty = self.shared_type(node.args())?;
        let receiver = self.at(node.operands[0], &ty, node.op)?;
        Some(method(receiver, name, None, &gives.unwrap_or(ty)))
    }

    fn count(&self, node: &Node, name: &str) -> Option<Text> {
        let count = self.unary_method(node, name, Some(IntType::new("u32", 32, false)))?;
        Some(count.within(Some(Bounds::up_to(node.width.bits()))))
    }

    /// A method of the first operand that takes the second, at their own width.
    fn binary_method(&self, node: &Node, name: &str, is_signed: bool) -> Option<Text> {
        let ty = self.own_type(node.operands[0], is_signed)?;
        let argument = self.at(node.operands[1], &ty, node.op)?;
        Some(method(self.at(node.operands[0], &ty, node.op)?, name, Some(&argument), &ty))
    }

    fn overflows(&self, node: &Node, name: &str, is_signed: bool) -> Option<Text> {
        let pair = self.binary_method(node, name, is_signed)?;
        Some(Text::new(format!("{}.1", pair.text), Top::Atom, &boolean()))
    }

    fn operation(&self, id: Id) -> Option<Text> {
        let dag = self.0.dag;
        let node = &dag[id];
        let [a, b, c] = node.operands;
        match node.op {
            Op::Trunc => self.0.texts.get(&a).cloned(),
            Op::SExt if dag[a].width == Width::BOOL => {
                let bit = cast(self.exact(a, false)?, &self.own_type(id, true)?);
                Some(Text::new(format!("-{}", bit.tight()), Top::Prefix, &bit.ty))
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
                let operand = self.at(a, &self.shared_type(&[a])?, node.op)?;
                Some(Text::new(format!("!{}", operand.tight()), Top::Prefix, &operand.ty))
            }
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor => self.arithmetic(node),
            Op::UDiv | Op::URem | Op::SDiv | Op::SRem => {
                let is_signed = matches!(node.op, Op::SDiv | Op::SRem);
                let [left, right] = self.exact_pair(node, is_signed)?;
                (self.0.bounds(b, is_signed).min > 0).then_some(Text::binary(&left, mark(node.op)?, &right, &left.ty))
            }
            Op::Shl | Op::LShr | Op::AShr => self.shift(node),
            Op::Select => self.select(node),
            Op::Ctpop => {
                // Extending a value with zeros does not change its count.
                let value = self.0.texts.get(&a).filter(|text| self.0.is_exact(a, text, false) && !text.ty.is_bool());
                let Some(value) = value else { return self.count(node, "count_ones") };
                let count = method(value.clone(), "count_ones", None, &IntType::new("u32", 32, false));
                Some(count.within(Some(Bounds::up_to(value.ty.bits()))))
            }
            Op::Ctlz => self.count(node, "leading_zeros"),
            Op::Cttz => self.count(node, "trailing_zeros"),
            Op::Bswap => self.unary_method(node, "swap_bytes", None),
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
            _ => None,
        }
    }
}

impl Syntax for Rust {
    fn has(node: &Node) -> bool {
        match node.op {
            Op::Fshl | Op::Fshr => node.operands[0] == node.operands[1],
            op => !matches!(op, Op::UCmp | Op::SCmp | Op::USubO),
        }
    }

    fn operation(terms: &Terms, id: Id) -> Option<Text> {
        Writer(terms).operation(id)
    }

    fn result(terms: &Terms, root: Id, wanted: &Wanted) -> Option<Text> {
        let text = Writer(terms).at(root, &wanted.ty, Op::Const)?;
        Some(if wanted.is_converted { text } else { typed(text) })
    }

    fn stored(_: &Terms, _: Id, text: Text) -> Option<Text> {
        Some(text)
    }

    fn declaration(name: &str, _: &IntType, value: &str) -> String {
        format!("let {name} = {value};")
    }

    fn reuse(name: &str, value: &str) -> String {
        format!("let {name} = {value};")
    }

    fn character_prefix(site: &Site, code: &str) -> Option<&'static str> {
        let is_all_bytes = site.operands.iter().all(|operand| operand.ty.name == "u8") && !code.contains(" as ");
        if is_all_bytes { Some("b") } else { None }
    }

    fn body_result(value: &str) -> String {
        value.to_owned()
    }
}
