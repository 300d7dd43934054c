//! Terms as infix text that reads back with the same value. Flags are left out, which only removes poison.

use super::{Type, calls};
use crate::ir::{Dag, Id, IdMap, Llvm, Node, Op, Program, Signature, Width};
use crate::syntax::Names;

/// An expression longer than this gets a name, which also bounds the nesting.
const LONGEST: usize = 100;

#[derive(Clone)]
struct Text {
    text: String,
    /// The binary operator at its top, or `?`.
    top: Option<&'static str>,
    of: Type,
}

impl Text {
    fn tight(text: String, of: Type) -> Text {
        Text { text, top: None, of }
    }

    fn bracketed(&self) -> String {
        if self.top.is_some() { format!("({})", self.text) } else { self.text.clone() }
    }

    fn cast(self, to: Type) -> Text {
        if self.of == to { self } else { Text::tight(format!("({to}){}", self.bracketed()), to) }
    }

    fn with_sign(self, is_signed: bool) -> Text {
        let to = Type { is_signed, ..self.of };
        self.cast(to)
    }
}

struct Writer<'a> {
    dag: &'a Dag<Llvm>,
    default: Width,
    texts: IdMap<Text>,
}

impl Writer<'_> {
    /// A number, with the type that it is read as.
    fn literal(&self, text: String) -> Text {
        let of = Type::literal(text.trim_start_matches('-'), self.default).expect("it has at most 128 bits").1;
        let of = if text.starts_with('-') { of.promoted(self.default) } else { of };
        Text::tight(text, of)
    }

    /// A constant that converts to `of`, or with `is_exact` has that type.
    fn constant(&self, of: Type, value: u128, is_exact: bool) -> Text {
        let plain = match of.width.show(value) {
            _ if of == Type::BOOL => return Text::tight((value == 1).to_string(), of),
            shown if !shown.starts_with('-') || of.is_signed || of.width >= self.default => shown,
            _ => format!("{value:#x}"),
        };
        let is_faithful = !of.is_signed || plain.starts_with('-') || value < of.width.sign_bit();
        let (suffixed, plain) = (self.literal(plain.clone() + "u"), self.literal(plain));
        let is_narrow = of.promoted(self.default) != of;
        let is_safe = plain.of.is_signed || !(is_narrow || plain.text.starts_with('-'));
        match () {
            _ if !is_exact && is_faithful && is_safe && (of.common(plain.of) == of || is_narrow) => plain,
            _ if suffixed.of == of && !plain.text.starts_with('-') => suffixed,
            _ if plain.text.starts_with('-') && !plain.of.is_signed => self.literal(format!("{value:#x}")).cast(of),
            _ => plain.cast(of),
        }
    }

    /// Operands in one type: of this signedness, or else that of the first that varies.
    fn operands(&self, args: &[Id], is_signed: Option<bool>) -> (Vec<Text>, Type) {
        let varying = args.iter().find(|&&arg| self.dag[arg].op != Op::Const);
        let is_signed = is_signed.unwrap_or(varying.is_some_and(|arg| self.texts[arg].of.is_signed));
        let of = Type { width: self.dag[args[0]].width, is_signed };
        let operand = |(at, arg): (usize, &Id)| match self.dag[*arg].constant() {
            Some(value) => self.constant(of, value, varying.is_none() && at == 0),
            None => self.texts[arg].clone().cast(of),
        };
        (args.iter().enumerate().map(operand).collect(), of)
    }

    fn exactly(&self, arg: Id, is_signed: Option<bool>) -> Text {
        self.operands(&[arg], is_signed).0.remove(0)
    }

    fn binary(&self, node: &Node, mark: &'static str, is_signed: Option<bool>) -> Text {
        let (mut sides, of) = self.operands(node.args(), is_signed);
        let mut mark = mark;
        if node.op.is_shift() {
            let amount = self.dag[node.operands[1]].constant().map(|amount| self.literal(amount.to_string()));
            sides = vec![
                self.exactly(node.operands[0], is_signed),
                amount.unwrap_or_else(|| self.exactly(node.operands[1], None)),
            ];
        } else if self.dag[node.operands[0]].op == Op::Const && (node.op.is_commutative() || node.op.is_comparison()) {
            sides.reverse();
            mark = [("<", ">"), ("<=", ">=")].into_iter().find(|pair| pair.0 == mark).map_or(mark, |pair| pair.1);
        }
        if node.op == Op::Add && sides[1].text.strip_prefix('-').is_some_and(|rest| rest.parse::<u8>().is_ok()) {
            (mark, sides[1].text) = ("-", sides[1].text[1..].to_owned());
        }
        let chains = sides[0].top == Some(mark) && node.op.is_associative();
        let text = format!(
            "{} {mark} {}",
            if chains { sides[0].text.clone() } else { sides[0].bracketed() },
            sides[1].bracketed()
        );
        let [left, right] = [0, 1].map(|at| sides[at].of.promoted(self.default));
        match node.op {
            op if op.is_comparison() || (op.is_bitwise() && of == Type::BOOL) => {
                Text { text, top: Some(mark), of: Type::BOOL }
            }
            op if op.is_shift() => Text { text, top: Some(mark), of: left }.cast(sides[0].of),
            _ => Text { text, top: Some(mark), of: left.common(right) }.cast(of),
        }
    }

    fn unary(&self, mark: char, arg: Id) -> Text {
        let operand = self.exactly(arg, None);
        let inner = if operand.text.starts_with('-') { format!("({})", operand.text) } else { operand.bracketed() };
        match mark {
            '~' if operand.of == Type::BOOL => Text::tight(format!("!{inner}"), Type::BOOL),
            _ => Text::tight(format!("{mark}{inner}"), operand.of.promoted(self.default)).cast(operand.of),
        }
    }

    fn call(&self, node: &Node) -> Text {
        let is_rotate =
            node.op.is_funnel() && node.operands[0] == node.operands[1] && self.dag[node.operands[0]].op != Op::Const;
        let (args, of) = self.operands(&node.args()[usize::from(is_rotate)..], None);
        let name = if is_rotate { calls::name(node.op).replace("fsh", "rot") } else { calls::name(node.op) };
        let text = format!("{name}({})", args.iter().map(|arg| arg.text.as_str()).collect::<Vec<_>>().join(", "));
        match node.op.signature() {
            Signature::Predicate => Text::tight(text, Type::BOOL),
            Signature::Ordering => {
                Text::tight(text, Type::signed(self.default.max(Width::of(2)))).cast(Type::signed(node.width))
            }
            _ => Text::tight(text, of),
        }
    }

    fn node(&self, id: Id) -> Text {
        let (node, unsigned, signed) = (&self.dag[id], Some(false), Some(true));
        let a = node.operands[0];
        let (mark, is_signed) = match node.op {
            Op::Const => return self.constant(Type::unsigned(node.width), node.imm, node.width != self.default),
            Op::Poison => {
                return Text::tight("poison".into(), Type::unsigned(self.default)).cast(Type::unsigned(node.width));
            }
            Op::Xor if self.dag.complemented(id).is_some() => return self.unary('~', a),
            Op::Sub if self.dag[a].constant() == Some(0) => return self.unary('-', node.operands[1]),
            Op::ZExt | Op::Trunc => {
                return self.exactly(a, unsigned.filter(|_| node.op == Op::ZExt)).cast(Type::unsigned(node.width));
            }
            Op::SExt => return self.exactly(a, signed).cast(Type::signed(node.width)),
            Op::Load => {
                let text = format!("table{}[{}]", node.imm, self.exactly(a, None).text);
                return Text::tight(text, Type::unsigned(node.width));
            }
            Op::Select => {
                let (arms, of) = self.operands(&node.args()[1..], None);
                let condition = self.exactly(a, None).with_sign(false);
                let condition = if condition.top == Some("?") { condition.bracketed() } else { condition.text };
                let text = format!("{condition} ? {} : {}", arms[0].bracketed(), arms[1].bracketed());
                let [yes, no] = [0, 1].map(|at| arms[at].of.promoted(self.default));
                return Text {
                    text,
                    top: Some("?"),
                    of: if arms[0].of == arms[1].of { arms[0].of } else { yes.common(no) },
                }
                .cast(of);
            }
            Op::Add => ("+", None),
            Op::Sub => ("-", None),
            Op::Mul => ("*", None),
            Op::UDiv => ("/", unsigned),
            Op::SDiv => ("/", signed),
            Op::URem => ("%", unsigned),
            Op::SRem => ("%", signed),
            Op::And => ("&", None),
            Op::Or => ("|", None),
            Op::Xor => ("^", None),
            Op::Shl => ("<<", None),
            Op::LShr => (">>", unsigned),
            Op::AShr => (">>", signed),
            Op::Eq => ("==", None),
            Op::Ne => ("!=", None),
            Op::Ult => ("<", unsigned),
            Op::Ule => ("<=", unsigned),
            Op::Slt => ("<", signed),
            Op::Sle => ("<=", signed),
            _ => return self.call(node),
        };
        self.binary(node, mark, is_signed)
    }
}

/// `types` are those of the inputs, which the text does not declare.
pub(crate) fn write(program: &Program, types: &[Type], default: Width) -> String {
    let (dag, cone) = (&program.dag, program.dag.cone(&[program.root()]));
    let (uses, mut statements) = (dag.use_counts(&cone), String::new());
    let mut names = Names::new(|_| false);
    program.inputs.iter().for_each(|input| drop(names.fresh(&input.name)));
    let mut writer = Writer { dag, default, texts: IdMap::default() };
    for (number, table) in dag.tables.iter().enumerate() {
        if cone.iter().any(|&id| dag[id].op == Op::Load && dag[id].imm == number as u128) {
            let values: Vec<String> = table.values.iter().map(u128::to_string).collect();
            statements += &format!("{} table{number}[] = {{{}}}; ", Type::unsigned(table.width), values.join(", "));
        }
    }
    for id in cone {
        let mut text = match dag[id].op {
            Op::Input => Text::tight(program.inputs[dag[id].imm as usize].name.clone(), types[dag[id].imm as usize]),
            _ => writer.node(id),
        };
        if dag[id].op.arity() > 0 && id != program.root() && (uses[&id] > 1 || text.text.len() > LONGEST) {
            let name = names.temporary();
            statements += &format!("{name} = {}; ", text.text);
            text = Text::tight(name, text.of);
        }
        writer.texts.insert(id, text);
    }
    statements + &writer.texts[&program.root()].text
}
