//! Expressions: their values, their effects on variables, and the order of those.

use super::decompiled::Part;
use super::terms::Value;
use super::variables::{Binding, VariableId};
use super::{Evaluator, ITEMS_PER_STEP};
use crate::ir::{Id, Op, Table, Width};
use crate::lang::Result;
use crate::lang::infix::ast::{Expr, ExprKind, Link};
use crate::lang::infix::lexer::Token;
use crate::lang::infix::{Language, Type, literal};
use std::sync::Arc;

/// What can be assigned to: a variable, or some of its bytes.
#[derive(Clone, Copy)]
struct Place {
    variable: VariableId,
    part: Option<Part>,
}

impl<'a> Evaluator<'a> {
    pub(super) fn expression(&mut self, expr: &'a Expr<'a>) -> Result<Value> {
        self.step(expr.token, |this| this.value_of(expr))
    }

    fn value_of(&mut self, expr: &'a Expr<'a>) -> Result<Value> {
        let token = expr.token;
        match &expr.kind {
            ExprKind::Literal => self.literal(token),
            ExprKind::Name => self.name(token),
            ExprKind::Unary(operand) => {
                let operand = self.expression(operand)?;
                Ok(self.unary(token.text, operand))
            }
            ExprKind::Chain(first, links) => self.chain(first, links),
            ExprKind::Conditional { condition, yes, no } => {
                let condition = self.condition(condition)?;
                let [yes, no] = self.branch(condition, |this| this.expression(yes), |this| this.expression(no))?;
                Ok(self.terms.select(condition, yes, no))
            }
            ExprKind::Assign { target, value } => self.assign(token, target, value),
            ExprKind::Step { target, is_prefix } => self.increment(token, target, *is_prefix),
            ExprKind::Cast(to, operand) => {
                let operand = self.expression(operand)?;
                Ok(if to.is_bool { self.terms.convert(operand, Type::BOOL) } else { self.terms.cast(operand, to.of) })
            }
            ExprKind::SizeOfType(of) => Ok(self.terms.constant(Type::SIZE, of.bytes())),
            ExprKind::SizeOf(operand) => {
                let bytes = self.size_of(operand)?;
                Ok(self.terms.constant(Type::SIZE, bytes))
            }
            ExprKind::Call(arguments) => self.call(token, arguments),
            ExprKind::Index(index) => self.index(token, index),
            ExprKind::Field(field) => self.field(expr, *field),
        }
    }

    /// Whether an expression is not zero.
    pub(super) fn condition(&mut self, expr: &'a Expr<'a>) -> Result<Id> {
        let value = self.expression(expr)?;
        Ok(self.terms.truth(value))
    }

    pub(super) fn constant(&mut self, expr: &'a Expr<'a>, to: Type) -> Result<u128> {
        let value = self.expression(expr)?;
        let value = self.terms.convert(value, to);
        self.terms.as_constant(value).ok_or_else(|| expr.token.error("expected a constant"))
    }

    /// Runs `yes` where the condition holds and `no` where it does not, and joins their states.
    pub(super) fn branch<T>(
        &mut self,
        condition: Id,
        yes: impl FnOnce(&mut Self) -> Result<T>,
        no: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<[T; 2]> {
        let otherwise = self.fork(condition);
        let if_yes = yes(self)?;
        let after_yes = std::mem::replace(&mut self.state, otherwise);
        let if_no = no(self)?;
        self.state.merge(vec![after_yes], &mut self.terms, &mut self.variables);
        Ok([if_yes, if_no])
    }

    fn literal(&mut self, token: Token) -> Result<Value> {
        let constant = if token.is_number() {
            let number = literal::number(token.text, self.settings.width, self.language);
            number.ok_or_else(|| token.error("expected a whole number of at most 128 bits"))?
        } else {
            let character = literal::character(token.text, self.settings.width, self.language);
            character
                .ok_or_else(|| token.error("expected an ASCII character, or an escape such as `\\n` or `\\x7f`"))?
        };
        self.has_64_bit_literal |= constant.value > Width::I32.mask() && !token.text.contains(['l', 'L', 'u', 'i']);
        Ok(self.terms.constant(constant.of, constant.value))
    }

    fn name(&mut self, name: Token<'a>) -> Result<Value> {
        match name.text {
            "true" | "false" => return Ok(Value::boolean(self.terms.dag.truth(name.text == "true"))),
            "poison" => {
                let width = self.settings.width;
                return Ok(Value { id: self.terms.dag.poison(width), of: Type::unsigned(width) });
            }
            _ => {}
        }
        if !self.is_known(name.text)
            && let Some(limit) = literal::limit(name.text, self.settings.width)
        {
            return Ok(self.terms.constant(limit.of, limit.value));
        }
        let variable = self.variable(name, None)?;
        Ok(self.load(variable))
    }

    fn chain(&mut self, first: &'a Expr<'a>, links: &'a [Link<'a>]) -> Result<Value> {
        let start = self.variables.accesses.len();
        let mut left = self.expression(first)?;
        for Link { operator, operand } in links {
            left = match operator.text {
                "," => self.expression(operand)?,
                "&&" | "||" => self.short_circuit(operator.text, left, operand)?,
                _ => {
                    let right = self.unsequenced_operand(*operator, start, operand)?;
                    if operator.text == "**" {
                        self.power(*operator, left, right)?
                    } else {
                        self.binary(operator.text, left, right)
                    }
                }
            };
        }
        Ok(left)
    }

    fn short_circuit(&mut self, operator: &str, left: Value, right: &'a Expr<'a>) -> Result<Value> {
        let left = self.terms.truth(left);
        let [yes, no] = if operator == "&&" {
            self.branch(left, |this| this.condition(right), |this| Ok(this.terms.dag.truth(false)))?
        } else {
            self.branch(left, |this| Ok(this.terms.dag.truth(true)), |this| this.condition(right))?
        };
        Ok(Value::boolean(self.terms.choose(left, yes, no)))
    }

    /// An operand that C may evaluate before or after those whose accesses begin at `start`. Java goes left to right.
    pub(super) fn unsequenced_operand(
        &mut self,
        operator: Token,
        start: usize,
        operand: &'a Expr<'a>,
    ) -> Result<Value> {
        let middle = self.variables.accesses.len();
        let value = self.expression(operand)?;
        if self.language == Language::C {
            self.steps += self.variables.writes.len() / ITEMS_PER_STEP;
            if let Some(variable) = self.variables.shared_with_write(start, middle) {
                return Err(self.variables.unsequenced(variable, operator));
            }
        }
        Ok(value)
    }

    fn place(&mut self, target: &'a Expr<'a>) -> Result<Place> {
        match &target.kind {
            ExprKind::Name => Ok(Place { variable: self.variable(target.token, None)?, part: None }),
            ExprKind::Field(field) => {
                let variable = self.variable(target.token, None)?;
                Ok(Place { variable, part: Some(Part::of_field(*field, self.variables.type_of(variable))?) })
            }
            ExprKind::Call(arguments) if matches!(arguments[..], [Expr { kind: ExprKind::Name, .. }]) => {
                let variable = self.variable(arguments[0].token, None)?;
                let part = Part::of_macro(target.token, self.variables.type_of(variable))?;
                Ok(Place { variable, part: Some(part.ok_or_else(|| target.token.error("expected a variable"))?) })
            }
            ExprKind::Index(_) => Err(target.token.error("a table is constant, and cannot be assigned to")),
            _ => Err(target.token.error("expected a variable")),
        }
    }

    fn read(&mut self, place: Place) -> Value {
        let whole = self.load(place.variable);
        match place.part {
            Some(part) => self.terms.extract(whole, part.offset, part.of),
            None => whole,
        }
    }

    /// Returns the new value of the place.
    fn write(&mut self, place: Place, value: Value, operator: Token) -> Result<Value> {
        let Some(part) = place.part else { return self.store(place.variable, value, operator) };
        let value = self.terms.cast(value, part.of);
        let old = self.load_for_update(place.variable);
        let new = self.terms.insert(old, part.offset, value);
        self.store(place.variable, new, operator)?;
        Ok(value)
    }

    fn assign(&mut self, operator: Token, target: &'a Expr<'a>, value: &'a Expr<'a>) -> Result<Value> {
        let start = self.variables.accesses.len();
        if operator.text != "=" {
            let place = self.place(target)?;
            let old = self.read(place);
            let right = self.unsequenced_operand(operator, start, value)?;
            let new = self.binary(operator.text.trim_end_matches('='), old, right);
            return self.write(place, new, operator);
        }
        let value = self.expression(value)?;
        if matches!(target.kind, ExprKind::Name) {
            // A name that is new takes the type of its first value.
            self.variable(target.token, Some(value.of))?;
        }
        let place = self.place(target)?;
        if self.language == Language::C && self.variables.is_written_since(start, place.variable) {
            return Err(self.variables.unsequenced(place.variable, operator));
        }
        self.write(place, value, operator)
    }

    fn increment(&mut self, operator: Token, target: &'a Expr<'a>, is_prefix: bool) -> Result<Value> {
        let place = self.place(target)?;
        let old = self.read(place);
        let one = self.terms.constant(old.of.promoted(self.settings.width), 1);
        let new = self.binary(&operator.text[..1], old, one);
        let new = self.write(place, new, operator)?;
        Ok(if is_prefix { new } else { old })
    }

    fn table(&self, name: Token) -> Option<(Arc<Table>, Type)> {
        match self.variables.lookup(name.text)? {
            Binding::Table(table, element) => Some((table.clone(), *element)),
            Binding::Variable(_) => None,
        }
    }

    fn size_of(&mut self, operand: &'a Expr<'a>) -> Result<u128> {
        if matches!(operand.kind, ExprKind::Name) {
            if let Some((table, element)) = self.table(operand.token) {
                return Ok(table.values.len() as u128 * element.bytes());
            }
            if operand.token.text.ends_with("_t") && !self.is_known(operand.token.text) {
                return Err(operand.token.error(format!("the type `{}` is not known", operand.token.text)));
            }
        }
        // The operand is not evaluated, so it is run in a dead state, for its type alone.
        let state = self.state.clone();
        let accesses = self.variables.accesses.len();
        self.state.kill();
        let of = self.expression(operand)?.of;
        self.state = state;
        self.variables.forget_accesses_since(accesses);
        Ok(if is_promoted(operand) { of.promoted(self.settings.width) } else { of }.bytes())
    }

    fn index(&mut self, name: Token, index: &'a Expr<'a>) -> Result<Value> {
        let (table, element) = if name.is_string() {
            let element = Type::signed(Width::of(8));
            (Arc::new(Table { name: "string".to_owned(), width: element.width, values: string(name)? }), element)
        } else {
            self.table(name).ok_or_else(|| name.error(format!("there is no constant table `{}`", name.text)))?
        };
        let index = self.expression(index)?;
        let whole = self.terms.cast(index, Type::unsigned(index.of.width.max(Width::I64)));
        let is_inside = self.terms.op_constant(Op::Ult, whole.id, table.values.len() as u128);
        self.require(is_inside);
        if let Some(at) = self.terms.as_constant(whole) {
            return Ok(self.terms.constant(element, table.at(at)));
        }
        let index = self.terms.cast(whole, Type::SIZE);
        Ok(Value { id: self.terms.dag.load(&table, index.id), of: element })
    }

    fn field(&mut self, expr: &'a Expr<'a>, field: Token) -> Result<Value> {
        if field.text == "length"
            && let Some((table, _)) = self.table(expr.token)
        {
            return Ok(self.terms.constant(Type::INT, table.values.len() as u128));
        }
        let place = self.place(expr)?;
        Ok(self.read(place))
    }
}

/// The bytes of a string literal, with the zero that ends it.
pub(super) fn string(token: Token) -> Result<Vec<u128>> {
    let bytes =
        literal::unquote(token.text).ok_or_else(|| token.error("this string has an escape that is not known"))?;
    Ok(bytes.into_iter().chain([0]).map(u128::from).collect())
}

/// Whether C gives an expression at least the type `int`, although its value may be kept narrower here.
fn is_promoted(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Unary(_) | ExprKind::Conditional { .. } => true,
        ExprKind::Chain(_, links) => {
            links.last().is_some_and(|last| last.operator.text != "," || is_promoted(&last.operand))
        }
        _ => false,
    }
}
