//! One operation as infix text. Each text carries the type that the reader will give it, and is cast only if need be.

use crate::ir::{Dag, Id, IdMap, Llvm, Node, Op, Signature, Width};
use crate::lang::infix::evaluate::intrinsic_name;
use crate::lang::infix::{Language, Type, literal};
use crate::lang::write::print::Printer;
use crate::lang::write::tree::{Callee, Expr, Kind, Operator, Prefix};
use crate::lang::write::{self, IntType};

#[derive(Clone)]
pub(super) struct Text {
    expr: Expr,
    pub of: Type,
}

impl Text {
    fn new(kind: Kind, operands: impl IntoIterator<Item = Text>, of: Type) -> Text {
        let ty = IntType { name: of.to_string(), width: of.width, is_signed: of.is_signed };
        Text { expr: Expr::new(kind, operands.into_iter().map(|operand| operand.expr).collect(), &ty), of }
    }

    /// A name or a number.
    pub fn atom(text: String, of: Type) -> Text {
        Text::new(Kind::Name(text), [], of)
    }

    pub fn printed(&self) -> String {
        Printer { language: write::Language::C, names: &[], may_wrap: false }.expr(&self.expr)
    }

    fn cast(self, to: Type) -> Text {
        if self.of == to { self } else { Text::new(Kind::Cast, [self], to) }
    }

    fn is_negated(&self) -> bool {
        self.expr.is_negated()
    }
}

/// Operands that meet in one type.
struct Operands {
    texts: Vec<Text>,
    of: Type,
}

/// What an operator needs of its operands.
#[derive(Clone, Copy)]
enum Sign {
    Either,
    Unsigned,
    Signed,
}

impl Sign {
    fn of(op: Op) -> Sign {
        match op {
            Op::UDiv | Op::URem | Op::LShr | Op::Ult | Op::Ule => Sign::Unsigned,
            Op::SDiv | Op::SRem | Op::AShr | Op::Slt | Op::Sle => Sign::Signed,
            _ => Sign::Either,
        }
    }
}

pub(super) struct Writer<'a> {
    dag: &'a Dag<Llvm>,
    default: Width,
    /// The text of each node so far.
    pub texts: IdMap<Text>,
    pub table_names: Vec<String>,
}

impl<'a> Writer<'a> {
    pub fn new(dag: &'a Dag<Llvm>, default: Width) -> Self {
        Writer { dag, default, texts: IdMap::default(), table_names: Vec::new() }
    }

    /// Any node but an input.
    pub fn node(&self, id: Id) -> Text {
        let node = &self.dag[id];
        let first = node.operands[0];
        let unsigned = Type::unsigned(node.width);
        match node.op {
            Op::Const if node.width == self.default => self.convertible_constant(unsigned, node.imm),
            Op::Const => self.typed_constant(unsigned, node.imm),
            Op::Poison => Text::atom("poison".into(), Type::unsigned(self.default)).cast(unsigned),
            Op::Xor if self.dag.complemented(id).is_some() => self.unary(Prefix::Complement, first),
            Op::Sub if self.dag[first].constant() == Some(0) => self.unary(Prefix::Negate, node.operands[1]),
            Op::Trunc => self.operand(first, Sign::Either).cast(unsigned),
            Op::ZExt => self.operand(first, Sign::Unsigned).cast(unsigned),
            Op::SExt if self.dag[first].width == Width::BOOL => {
                let bit = self.operand(first, Sign::Unsigned).cast(unsigned);
                Text::new(Kind::Prefix(Prefix::Negate), [bit], unsigned.promoted(self.default)).cast(unsigned)
            }
            Op::SExt => self.operand(first, Sign::Signed).cast(Type::signed(node.width)),
            Op::Load => {
                let index = self.operand(first, Sign::Either);
                Text::new(Kind::Lookup(self.table_names[node.imm as usize].clone()), [index], unsigned)
            }
            Op::Select => self.conditional(node),
            op => match Operator::of(op) {
                Some(operator) if op.is_shift() => self.shift(node, operator),
                Some(operator) => self.binary(node, operator),
                None => self.call(node),
            },
        }
    }

    /// A number, with the type that it is read as.
    fn literal(&self, text: String) -> Text {
        let magnitude = literal::number(text.trim_start_matches('-'), self.default, Language::C);
        let of = magnitude.expect("it has at most 128 bits").of;
        let is_negated = text.starts_with('-');
        Text::atom(text, if is_negated { of.promoted(self.default) } else { of })
    }

    /// A constant as people like to read it, without regard to the type that it is read as.
    fn plain_constant(&self, of: Type, value: u128) -> Text {
        if of == Type::BOOL {
            return Text::atom((value == 1).to_string(), of);
        }
        let shown = of.width.show(value);
        if shown.starts_with('-') && !of.is_signed && of.width < self.default {
            return self.literal(format!("{value:#x}"));
        }
        self.literal(shown)
    }

    /// A constant of exactly the type `of`.
    fn typed_constant(&self, of: Type, value: u128) -> Text {
        let plain = self.plain_constant(of, value);
        if of == Type::BOOL {
            return plain;
        }
        if plain.is_negated() {
            let in_hex = self.literal(format!("{value:#x}"));
            if in_hex.of == of {
                return in_hex;
            }
            // Negating an unsigned literal would wrap at the literal's own width.
            let number = if plain.of.is_signed { plain } else { in_hex };
            return number.cast(of);
        }
        let suffixed = self.literal(format!("{}u", plain.printed()));
        if suffixed.of == of { suffixed } else { plain.cast(of) }
    }

    /// A constant that has the right value beside an operand of the type `of`.
    fn convertible_constant(&self, of: Type, value: u128) -> Text {
        let plain = self.plain_constant(of, value);
        let is_narrow = of.promoted(self.default) != of;
        let keeps_sign = value <= of.max() || plain.is_negated();
        let extends_rightly = plain.of.is_signed || !(is_narrow || plain.is_negated());
        let leaves_type = is_narrow || of.common(plain.of) == of;
        if keeps_sign && extends_rightly && leaves_type { plain } else { self.typed_constant(of, value) }
    }

    /// If any sign will do, it is that of the first operand that varies.
    fn operands(&self, ids: &[Id], sign: Sign) -> Operands {
        let varying = ids.iter().find(|&&id| self.dag[id].op != Op::Const);
        let is_signed = match sign {
            Sign::Either => varying.is_some_and(|id| self.texts[id].of.is_signed),
            Sign::Unsigned => false,
            Sign::Signed => true,
        };
        let of = Type { width: self.dag[ids[0]].width, is_signed };
        let mut texts = Vec::new();
        for id in ids {
            texts.push(match self.dag[*id].constant() {
                // Among constants alone, the first gives the type.
                Some(value) if varying.is_none() && texts.is_empty() => self.typed_constant(of, value),
                Some(value) => self.convertible_constant(of, value),
                None => self.texts[id].clone().cast(of),
            });
        }
        Operands { texts, of }
    }

    /// One operand, at exactly its own width.
    fn operand(&self, id: Id, sign: Sign) -> Text {
        self.operands(&[id], sign).texts.remove(0)
    }

    fn unary(&self, prefix: Prefix, id: Id) -> Text {
        let operand = self.operand(id, Sign::Either);
        match (prefix, operand.of) {
            (Prefix::Complement, Type::BOOL) => Text::new(Kind::Prefix(Prefix::Not), [operand], Type::BOOL),
            (_, of) => Text::new(Kind::Prefix(prefix), [operand], of.promoted(self.default)).cast(of),
        }
    }

    fn shift(&self, node: &Node, operator: Operator) -> Text {
        let value = self.operand(node.operands[0], Sign::of(node.op));
        let amount = match self.dag[node.operands[1]].constant() {
            Some(amount) => self.literal(amount.to_string()),
            None => self.operand(node.operands[1], Sign::Either),
        };
        let of = value.of;
        Text::new(Kind::Binary(operator), [value, amount], of.promoted(self.default)).cast(of)
    }

    fn binary(&self, node: &Node, mut operator: Operator) -> Text {
        let Operands { texts: mut sides, of } = self.operands(node.args(), Sign::of(node.op));
        let can_swap = node.op.is_commutative() || node.op.is_comparison();
        if can_swap && self.dag[node.operands[0]].op == Op::Const {
            sides.reverse();
            operator = match operator {
                Operator::Lt => Operator::Gt,
                Operator::Le => Operator::Ge,
                symmetric => symmetric,
            };
        }
        if node.op.is_comparison() || (node.op.is_bitwise() && of == Type::BOOL) {
            return Text::new(Kind::Binary(operator), sides, Type::BOOL);
        }
        let read_as = self.balanced(&sides[0], &sides[1]);
        if let (Op::Add, Kind::Name(number)) = (node.op, &mut sides[1].expr.kind)
            && number.strip_prefix('-').is_some_and(|magnitude| magnitude.parse::<u8>().is_ok())
        {
            operator = Operator::Sub;
            number.remove(0);
        }
        Text::new(Kind::Binary(operator), sides, read_as).cast(of)
    }

    fn balanced(&self, a: &Text, b: &Text) -> Type {
        a.of.promoted(self.default).common(b.of.promoted(self.default))
    }

    fn conditional(&self, node: &Node) -> Text {
        let condition = self.operand(node.operands[0], Sign::Either).cast(Type::BOOL);
        let Operands { texts: arms, of } = self.operands(&node.args()[1..], Sign::Either);
        let read_as = if arms[0].of == arms[1].of { arms[0].of } else { self.balanced(&arms[0], &arms[1]) };
        Text::new(Kind::Conditional, [condition].into_iter().chain(arms), read_as).cast(of)
    }

    fn call(&self, node: &Node) -> Text {
        let [first, second, _] = node.operands;
        let is_rotate = node.op.is_funnel() && first == second;
        let (name, operands) = match node.op {
            Op::Fshl if is_rotate => ("rotl".to_owned(), &node.args()[1..]),
            Op::Fshr if is_rotate => ("rotr".to_owned(), &node.args()[1..]),
            op => (intrinsic_name(op), node.args()),
        };
        let Operands { texts: mut arguments, mut of } = self.operands(operands, Sign::Either);
        // A rotate has the type of what it rotates.
        if is_rotate && self.dag[first].op == Op::Const {
            arguments[0] = self.operand(first, Sign::Unsigned);
            of = arguments[0].of;
        }
        let call = |of| Text::new(Kind::Call(Callee::Function(name)), arguments, of);
        match node.op.signature() {
            Signature::Predicate => call(Type::BOOL),
            Signature::Ordering => {
                let read_as = Type::signed(self.default.max(Width::of(2)));
                call(read_as).cast(Type::signed(node.width))
            }
            _ => call(of),
        }
    }
}
