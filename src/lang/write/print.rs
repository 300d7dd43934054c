//! The tree as text. Nothing else knows brackets or spelling.

use super::tree::{Callee, Declarator, Expr, Form, Kind, Literal, Operator, Prefix, Statement, Suffix};
use crate::lang::write::Language;

/// How many elements of a word go on a line.
const ELEMENTS_PER_LINE: usize = 4;
/// What a variable is measured as, before it has a name.
const USUAL_NAME: &str = "xyz";

pub(crate) struct Printer<'a> {
    pub language: Language,
    /// Of each variable.
    pub names: &'a [&'a str],
    /// Whether a statement may take several lines.
    pub may_wrap: bool,
}

/// About how many characters an expression will take.
pub(crate) fn length(language: Language, expr: &Expr) -> usize {
    Printer { language, names: &[], may_wrap: false }.expr(expr).len()
}

/// How tightly an expression holds together.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding {
    Atom,
    Prefix,
    /// Rust's cast.
    As,
    Binary(Operator),
    Conditional,
}

fn mark(operator: Operator) -> &'static str {
    match operator {
        Operator::Add => "+",
        Operator::Sub => "-",
        Operator::Mul => "*",
        Operator::Div => "/",
        Operator::Rem => "%",
        Operator::And => "&",
        Operator::Or => "|",
        Operator::Xor => "^",
        Operator::Shl => "<<",
        Operator::Shr => ">>",
        Operator::Eq => "==",
        Operator::Ne => "!=",
        Operator::Lt => "<",
        Operator::Le => "<=",
        Operator::Gt => ">",
        Operator::Ge => ">=",
        Operator::AndAlso => "&&",
        Operator::OrElse => "||",
    }
}

/// Brackets are left out only where everyone knows the precedence, and no compiler warns.
fn is_plain_within(inner: Operator, outer: Operator, is_left: bool) -> bool {
    use Operator::{Add, And, AndAlso, Div, Mul, Or, OrElse, Rem, Sub, Xor};
    match (inner, outer) {
        (Mul | Div | Rem, Add | Sub) => true,
        (Add | Sub, Add | Sub) | (Mul, Mul) => is_left,
        (Mul | Div | Rem | Add | Sub, _) => outer.is_comparison(),
        (And | Or | Xor | AndAlso | OrElse, _) => inner == outer,
        (_, AndAlso | OrElse) => inner.is_comparison(),
        _ => false,
    }
}

impl Printer<'_> {
    /// The lines of a statement.
    pub fn statement(&self, statement: &Statement) -> Vec<String> {
        match statement {
            Statement::Declare { variable, declarator, value } => {
                let declared = match declarator {
                    Declarator::Original(text) => text.clone(),
                    Declarator::Typed(_) if self.is_rust() => format!("let {}", self.name(*variable)),
                    Declarator::Typed(ty) => format!("{ty} {}", self.name(*variable)),
                };
                match value {
                    Some(value) => self.ending_with(&format!("{declared} ="), value),
                    None => vec![format!("{declared};")],
                }
            }
            Statement::Assign { variable, operator, value } => {
                self.ending_with(&format!("{} {}=", self.name(*variable), operator.map_or("", mark)), value)
            }
            Statement::Store { place, value } => self.ending_with(&format!("{} =", self.expr(place)), value),
            Statement::Return(value) if !self.is_rust() => self.ending_with("return", value),
            Statement::Value { value, is_operand: true } => vec![self.atom(value)],
            Statement::Return(value) | Statement::Value { value, .. } => vec![self.expr(value)],
        }
    }

    fn ending_with(&self, head: &str, value: &Expr) -> Vec<String> {
        if value.kind != Kind::Word || !self.may_wrap {
            return vec![format!("{head} {};", self.expr(value))];
        }
        let last = (value.operands.len() - 1) / ELEMENTS_PER_LINE;
        let line = |(number, elements)| {
            let start = if number == 0 { head } else { "|" };
            let end = if number == last { ";" } else { "" };
            format!("{start:>0$} {1}{end}", head.len(), self.word(elements))
        };
        value.operands.chunks(ELEMENTS_PER_LINE).enumerate().map(line).collect()
    }

    fn is_rust(&self) -> bool {
        self.language == Language::Rust
    }

    fn name(&self, variable: usize) -> &str {
        self.names.get(variable).unwrap_or(&USUAL_NAME)
    }

    pub fn expr(&self, expr: &Expr) -> String {
        let operands = &expr.operands[..];
        let ty = &expr.ty.name;
        match &expr.kind {
            Kind::Literal(literal) => self.literal(literal, ty),
            Kind::Bool(value) => value.to_string(),
            Kind::Variable(number) => self.name(*number).to_owned(),
            Kind::Name(name) => name.clone(),
            Kind::Lookup(table) => format!("{table}[{}]", self.list(operands)),
            Kind::Call(Callee::Function(name)) => format!("{name}({})", self.list(operands)),
            Kind::Prefix(prefix) => self.prefix(*prefix, &operands[0]),
            Kind::Cast if !self.is_rust() => format!("({ty}){}", self.tight(&operands[0])),
            Kind::Cast if operands[0].kind == Kind::Cast => format!("{} as {ty}", self.expr(&operands[0])),
            Kind::Cast => format!("{} as {ty}", self.tight(&operands[0])),
            Kind::Binary(operator) => {
                let left = self.beside(&operands[0], *operator, true);
                format!("{left} {} {}", mark(*operator), self.beside(&operands[1], *operator, false))
            }
            Kind::Conditional => self.conditional(&operands[0], &operands[1], &operands[2]),
            Kind::Call(Callee::Builtin(name)) => format!("__builtin_{name}({})", self.list(operands)),
            Kind::Call(Callee::Associated(name)) => format!("{ty}::{name}({})", self.list(operands)),
            Kind::Method(name) => format!("{}.{name}({})", self.atom(&operands[0]), self.list(&operands[1..])),
            Kind::Field(name) => format!("{}.{name}", self.atom(&operands[0])),
            Kind::Index { pointer, index: Some(index) } => format!("{pointer}[{index}]"),
            Kind::Index { pointer, index: None } => format!("*{pointer}"),
            Kind::Word => self.word(operands),
            Kind::List { record } => match self.language {
                Language::C => format!("({record}){{ {} }}", self.list(operands)),
                Language::Cpp => format!("{{{}}}", self.list(operands)),
                Language::Rust if operands.len() == 1 => format!("({},)", self.list(operands)),
                Language::Rust => format!("({})", self.list(operands)),
            },
        }
    }

    fn binding(&self, expr: &Expr) -> Binding {
        match expr.kind {
            _ if expr.is_negated() => Binding::Prefix,
            Kind::Index { index: None, .. } => Binding::Prefix,
            Kind::Variable(number) if self.name(number).starts_with('*') => Binding::Prefix,
            Kind::Cast if self.is_rust() => Binding::As,
            Kind::Cast | Kind::Prefix(_) => Binding::Prefix,
            Kind::Binary(operator) => Binding::Binary(operator),
            Kind::Word => Binding::Binary(Operator::Or),
            Kind::Conditional => Binding::Conditional,
            _ => Binding::Atom,
        }
    }

    fn bracketed_unless(&self, is_plain: bool, expr: &Expr) -> String {
        if is_plain { self.expr(expr) } else { format!("({})", self.expr(expr)) }
    }

    fn atom(&self, expr: &Expr) -> String {
        self.bracketed_unless(self.binding(expr) == Binding::Atom, expr)
    }

    /// As the operand of a prefix operator or a cast.
    fn tight(&self, expr: &Expr) -> String {
        self.bracketed_unless(matches!(self.binding(expr), Binding::Atom | Binding::Prefix), expr)
    }

    fn beside(&self, expr: &Expr, outer: Operator, is_left: bool) -> String {
        use Operator::{And, Ge, Gt, Le, Lt, Or, Shl, Shr};
        // C compilers take `!a & b` for a slip.
        let looks_mistaken = !self.is_rust() && expr.kind == Kind::Prefix(Prefix::Not) && matches!(outer, And | Or);
        let is_plain = match self.binding(expr) {
            Binding::Atom | Binding::Prefix => !(is_left && looks_mistaken),
            // After a type, Rust takes `<` for the start of generic arguments.
            Binding::As => !(is_left && matches!(outer, Lt | Le | Gt | Ge | Shl | Shr)),
            Binding::Binary(inner) => is_plain_within(inner, outer, is_left),
            Binding::Conditional => false,
        };
        self.bracketed_unless(is_plain, expr)
    }

    fn list(&self, exprs: &[Expr]) -> String {
        exprs.iter().map(|expr| self.expr(expr)).collect::<Vec<_>>().join(", ")
    }

    fn word(&self, elements: &[Expr]) -> String {
        elements.iter().map(|element| self.tight(element)).collect::<Vec<_>>().join(" | ")
    }

    fn prefix(&self, prefix: Prefix, operand: &Expr) -> String {
        let mark = match prefix {
            Prefix::Negate => '-',
            Prefix::Complement if !self.is_rust() => '~',
            Prefix::Complement | Prefix::Not => '!',
        };
        // In C, `--x` is something else.
        format!(
            "{mark}{}",
            if operand.is_negated() && !self.is_rust() { self.atom(operand) } else { self.tight(operand) }
        )
    }

    fn conditional(&self, condition: &Expr, yes: &Expr, no: &Expr) -> String {
        if self.is_rust() {
            let otherwise =
                if no.kind == Kind::Conditional { self.expr(no) } else { format!("{{ {} }}", self.expr(no)) };
            return format!("if {} {{ {} }} else {otherwise}", self.expr(condition), self.expr(yes));
        }
        let is_test = matches!(condition.kind, Kind::Binary(operator) if operator.is_test());
        let condition = if is_test { self.expr(condition) } else { self.tight(condition) };
        format!("{condition} ? {} : {}", self.bracketed_unless(yes.kind != Kind::Conditional, yes), self.expr(no))
    }

    fn literal(&self, literal: &Literal, ty: &str) -> String {
        let digits = match literal.form {
            Form::Character => return character(self.language, literal.magnitude as u8),
            Form::Binary => format!("{:#b}", literal.magnitude),
            Form::Decimal => literal.magnitude.to_string(),
            Form::Hexadecimal if self.is_rust() => grouped_hexadecimal(literal.magnitude),
            Form::Hexadecimal => padded_hexadecimal(literal.magnitude),
        };
        let suffix = match literal.suffix {
            Suffix::None => "",
            Suffix::Unsigned => "u",
            Suffix::Long => "l",
            Suffix::UnsignedLong => "ul",
            Suffix::LongLong => "ll",
            Suffix::UnsignedLongLong => "ull",
            Suffix::TypeName if literal.form == Form::Hexadecimal => &format!("_{ty}"),
            Suffix::TypeName => ty,
        };
        format!("{}{digits}{suffix}", if literal.is_negative { "-" } else { "" })
    }
}

/// The literal for a letter or a digit.
pub(crate) fn character(language: Language, code: u8) -> String {
    format!("{}'{}'", if language == Language::Rust { "b" } else { "" }, char::from(code))
}

/// A mask that nearly fills a word is padded to it, so that its pattern shows.
fn padded_hexadecimal(value: u128) -> String {
    match format!("{value:x}").len() {
        7 => format!("0x{value:08x}"),
        13..=15 => format!("0x{value:016x}"),
        _ => format!("{value:#x}"),
    }
}

fn grouped_hexadecimal(value: u128) -> String {
    if value <= 0xffff {
        return format!("{value:#x}");
    }
    let group = |position: u32| format!("{:04x}", (value >> (16 * position)) & 0xffff);
    format!("0x{}", (0..=value.ilog2() / 16).rev().map(group).collect::<Vec<_>>().join("_"))
}
