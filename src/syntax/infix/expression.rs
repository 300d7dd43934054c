//! Expressions, built into a DAG as they are read.

use super::Type;
use super::lexer::Token;
use crate::ir::{Dag, Id, Input, Llvm, Node, Op, Table, Width};
use crate::syntax::{Error, MAX_NESTING, Result, suggestion};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The binary operators, loosest first.
pub(super) const LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<", "<=", ">", ">="],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

pub(super) fn level(mark: &str) -> Option<usize> {
    LEVELS.iter().position(|marks| marks.contains(&mark))
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Value {
    pub id: Id,
    pub of: Type,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Variable {
    pub of: Type,
    /// `None` until it is assigned; reading it before then makes it an input.
    pub id: Option<Id>,
}

pub(super) struct Reader<'a> {
    pub tokens: Vec<Token<'a>>,
    pub at: usize,
    pub depth: usize,
    pub default: Width,
    pub dag: Dag<Llvm>,
    pub inputs: Vec<(Input, Type)>,
    pub variables: BTreeMap<&'a str, Variable>,
    pub tables: FxHashMap<&'a str, (Arc<Table>, Type)>,
    /// The types of names that the text may use without declaring them.
    pub known: &'a [(String, Type)],
    /// Whether any other name is an error, and not an input.
    pub is_closed: bool,
    /// Whether the code being read may be skipped, so that it must not trap.
    pub is_guarded: bool,
}

impl<'a> Reader<'a> {
    pub fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.at + count).min(self.tokens.len() - 1)]
    }

    pub fn take(&mut self) -> Token<'a> {
        let token = self.ahead(0);
        self.at += 1;
        token
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let is_next = self.ahead(0).text == text;
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.ahead(0).error(format!("expected `{text}`"))) }
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(Error::too_deep(self.ahead(0).span()));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    pub fn guarded<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let before = std::mem::replace(&mut self.is_guarded, true);
        let result = self.nested(read);
        self.is_guarded = before;
        result
    }

    /// The type that comes next, and whether it is `bool`, to which a value converts by being nonzero.
    pub fn type_name(&mut self) -> Result<(Type, bool)> {
        let (first, mut words) = (self.ahead(0), Vec::new());
        while Type::is_word(self.ahead(0).text) {
            words.push(self.take().text);
        }
        let of = Type::spelt(&words)
            .ok_or_else(|| first.error("expected an integer type, such as `uint32_t`, `int` or `u8`"))?;
        Ok((of, words.iter().any(|word| word.ends_with("ool"))))
    }

    pub fn constant(&mut self, of: Type, value: u128) -> Value {
        Value { id: self.dag.constant(of.width, value), of }
    }

    /// Adds a node. What a compiler would take for a constant expression is evaluated.
    pub fn add(&mut self, node: Node) -> Id {
        let constant = |arg: &Id| self.dag[*arg].constant();
        let is_open = match node.args().get(1).and_then(constant) {
            Some(by) => (node.op.is_shift() && by >= node.width.value()) || (node.op.is_division() && by == 0),
            None => false,
        };
        let cannot_trap = node.args().get(1).and_then(constant).is_some_and(|by| by != 0 && by != node.width.mask());
        match () {
            _ if !is_open && node.op != Op::Load && node.args().iter().all(|arg| constant(arg).is_some()) => {
                self.dag.simplify(node)
            }
            _ if self.is_guarded && !cannot_trap => self.dag.add_without_trap(node),
            _ => self.dag.add(node),
        }
    }

    pub fn op(&mut self, op: Op, args: &[Id]) -> Id {
        self.add(self.dag.node(op, args))
    }

    /// Truncates or extends, as a cast does.
    pub fn cast(&mut self, value: Value, to: Type) -> Value {
        let extension = if value.of.is_signed { Op::SExt } else { Op::ZExt };
        Value { id: self.dag.simplify_resize(value.id, to.width, extension), of: to }
    }

    pub fn truth(&mut self, value: Value) -> Value {
        let zero = self.dag.constant_like(value.id, 0);
        let id = if value.of.width == Width::BOOL { value.id } else { self.op(Op::Ne, &[value.id, zero]) };
        Value { id, of: Type::BOOL }
    }

    /// Converts as an assignment does.
    pub fn convert(&mut self, value: Value, to: Type) -> Value {
        if to == Type::BOOL { self.truth(value) } else { self.cast(value, to) }
    }

    /// C's usual arithmetic conversions. Two truth values stay so, if `keeps_truth`.
    fn balance(&mut self, a: Value, b: Value, keeps_truth: bool) -> [Value; 2] {
        if keeps_truth && a.of == Type::BOOL && b.of == Type::BOOL {
            return [a, b];
        }
        let common = a.of.promoted(self.default).common(b.of.promoted(self.default));
        [a, b].map(|value| self.cast(value, common))
    }

    pub fn select(&mut self, condition: Id, yes: Value, no: Value) -> Value {
        let [yes, no] = if yes.of == no.of { [yes, no] } else { self.balance(yes, no, true) };
        Value { id: if yes == no { yes.id } else { self.op(Op::Select, &[condition, yes.id, no.id]) }, of: yes.of }
    }

    pub fn binary(&mut self, mark: &str, a: Value, b: Value) -> Value {
        let [a, b] = match mark {
            "<<" | ">>" => [a, b].map(|value| self.cast(value, a.of.promoted(self.default))),
            _ => self.balance(a, b, matches!(mark, "&" | "|" | "^" | "==" | "!=")),
        };
        let by_sign = |unsigned: Op, signed: Op| if a.of.is_signed { signed } else { unsigned };
        let op = match mark {
            "+" => Op::Add,
            "-" => Op::Sub,
            "*" => Op::Mul,
            "/" => by_sign(Op::UDiv, Op::SDiv),
            "%" => by_sign(Op::URem, Op::SRem),
            "&" => Op::And,
            "|" => Op::Or,
            "^" => Op::Xor,
            "<<" => Op::Shl,
            ">>" => by_sign(Op::LShr, Op::AShr),
            "==" => Op::Eq,
            "!=" => Op::Ne,
            "<" | ">" => by_sign(Op::Ult, Op::Slt),
            _ => by_sign(Op::Ule, Op::Sle),
        };
        let id = self.op(op, &if matches!(mark, ">" | ">=") { [b.id, a.id] } else { [a.id, b.id] });
        Value { id, of: if op.is_comparison() { Type::BOOL } else { a.of } }
    }

    pub fn input(&mut self, name: &str, of: Type) -> Value {
        let is_same = |(input, known): &(Input, Type)| input.name == name && *known == of;
        let number = self.inputs.iter().position(is_same).unwrap_or_else(|| {
            self.inputs.push((Input::plain(name, of.width), of));
            self.inputs.len() - 1
        });
        Value { id: self.dag.input(of.width, number), of }
    }

    /// The type that a name has before anything is assigned to it, if it has been met.
    pub fn declared(&self, name: &str) -> Option<Type> {
        let input = self.inputs.iter().find(|(input, _)| input.name == name).map(|(_, of)| *of);
        let known = self.known.iter().find(|(known, _)| known == name).map(|(_, of)| *of);
        self.variables.get(name).map(|variable| variable.of).or(input).or(known)
    }

    pub fn variable(&mut self, name: Token) -> Result<Value> {
        /// More than a region can use, and few enough to look through.
        const MAX_INPUTS: usize = 1000;
        if let Some(&Variable { of, id: Some(id) }) = self.variables.get(name.text) {
            return Ok(Value { id, of });
        }
        if let Some((value, of)) = Type::limit(name.text) {
            return Ok(self.constant(of, value));
        }
        if self.inputs.len() == MAX_INPUTS {
            return Err(name.error(format!("an expression may have at most {MAX_INPUTS} inputs")));
        }
        match self.declared(name.text).or((!self.is_closed).then_some(Type::unsigned(self.default))) {
            Some(of) => Ok(self.input(name.text, of)),
            None => {
                let names = self.variables.keys().copied().chain(self.known.iter().map(|(name, _)| name.as_str()));
                Err(name.error(format!("`{}` is not defined{}", name.text, suggestion(name.text, names))))
            }
        }
    }

    fn primary(&mut self) -> Result<Value> {
        let token = self.take();
        match token.text {
            "(" => {
                let inner = self.nested(Self::expression)?;
                self.expect(")").map(|()| inner)
            }
            "true" | "false" => Ok(self.constant(Type::BOOL, u128::from(token.text == "true"))),
            "poison" => Ok(Value {
                id: self.dag.add(Node::new(Op::Poison, self.default, &[])),
                of: Type::unsigned(self.default),
            }),
            "sizeof" => {
                let is_type = self.ahead(0).text == "(" && Type::is_word(self.ahead(1).text);
                let of = if is_type && self.accept("(") { self.type_name()?.0 } else { self.nested(Self::unary)?.of };
                is_type.then(|| self.expect(")")).transpose()?;
                Ok(self.constant(Type::unsigned(Width::I64), of.width.value().div_ceil(8)))
            }
            text if text.starts_with(|first: char| first.is_ascii_digit()) => {
                let literal = Type::literal(text, self.default);
                let (value, of) = literal.ok_or_else(|| token.error("expected a whole number of at most 128 bits"))?;
                Ok(self.constant(of, value))
            }
            _ if !token.is_name() || Type::is_word(token.text) => Err(token.error("expected a value")),
            _ if self.accept("(") => self.nested(|reader| reader.call(token)),
            name if self.accept("[") => {
                let table = self.tables.get(name).cloned();
                let (table, of) = table.ok_or_else(|| token.error(format!("there is no constant table `{name}`")))?;
                let index = self.nested(Self::expression)?;
                let index = self.cast(index, Type::unsigned(Width::I64)).id;
                let load = self.dag.load(&table, index);
                self.expect("]").map(|()| Value { id: self.add(self.dag[load]), of })
            }
            _ => self.variable(token),
        }
    }

    fn unary(&mut self) -> Result<Value> {
        let mark = self.ahead(0).text;
        if mark == "(" && Type::is_word(self.ahead(1).text) {
            self.at += 1;
            let (to, is_bool) = self.type_name()?;
            self.expect(")")?;
            let value = self.nested(Self::unary)?;
            return Ok(if is_bool { self.truth(value) } else { self.cast(value, to) });
        }
        if !matches!(mark, "-" | "+" | "~" | "!") {
            return self.primary();
        }
        self.at += 1;
        let value = self.nested(Self::unary)?;
        let value = if mark == "!" { value } else { self.cast(value, value.of.promoted(self.default)) };
        let [zero, ones] = [0, u128::MAX].map(|constant| self.dag.constant_like(value.id, constant));
        Ok(match mark {
            "-" => Value { id: self.op(Op::Sub, &[zero, value.id]), ..value },
            "+" => value,
            "!" if value.of != Type::BOOL => Value { id: self.op(Op::Eq, &[value.id, zero]), of: Type::BOOL },
            _ => Value { id: self.op(Op::Xor, &[value.id, ones]), ..value },
        })
    }

    /// Operators at this level of [`LEVELS`] and tighter.
    fn operators(&mut self, loosest: usize) -> Result<Value> {
        let mut left = self.unary()?;
        while let Some(level) = level(self.ahead(0).text).filter(|&level| level >= loosest) {
            left = match self.take().text {
                mark @ ("&&" | "||") => {
                    let right = self.guarded(|reader| reader.operators(level + 1))?;
                    let (left, right) = (self.truth(left).id, self.truth(right));
                    let settled = self.constant(Type::BOOL, u128::from(mark == "||"));
                    if mark == "||" { self.select(left, settled, right) } else { self.select(left, right, settled) }
                }
                mark => {
                    let right = self.operators(level + 1)?;
                    self.binary(mark, left, right)
                }
            };
        }
        Ok(left)
    }

    pub fn expression(&mut self) -> Result<Value> {
        let value = self.operators(0)?;
        if !self.accept("?") {
            return Ok(value);
        }
        let (condition, yes) = (self.truth(value).id, self.guarded(Self::expression)?);
        self.expect(":")?;
        let no = self.guarded(Self::expression)?;
        Ok(self.select(condition, yes, no))
    }
}
