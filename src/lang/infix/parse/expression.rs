//! Expressions, by precedence climbing.

use super::{Meaning, Parser, no_pointers};
use crate::lang::Result;
use crate::lang::infix::ast::{Expr, ExprKind, Link};
use crate::lang::infix::lexer::Token;

/// How tightly a binary operator binds.
fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 0,
        "&&" => 1,
        "|" => 2,
        "^" => 3,
        "&" => 4,
        "==" | "!=" => 5,
        "<" | "<=" | ">" | ">=" => 6,
        "<<" | ">>" | ">>>" => 7,
        // After an operand and before another, `--` is two signs, as in `x--1`.
        "+" | "-" | "++" | "--" => 8,
        "*" | "/" | "%" => 9,
        _ => return None,
    })
}

fn is_assignment(operator: &str) -> bool {
    operator.ends_with('=') && precedence(operator).is_none()
}

fn is_step(token: Token) -> bool {
    matches!(token.text, "++" | "--")
}

/// Whether a token starts an operand, and cannot also follow one.
pub(super) fn starts_operand(token: Token) -> bool {
    token.is_name() || token.is_literal() || token.is_string() || matches!(token.text, "(" | "~" | "!")
}

fn chain<'a>(first: Expr<'a>, links: Vec<Link<'a>>) -> Expr<'a> {
    if links.is_empty() {
        return first;
    }
    Expr { token: first.token, kind: ExprKind::Chain(Box::new(first), links) }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn expression(&mut self) -> Result<Expr<'a>> {
        let first = self.assignment()?;
        let mut links = Vec::new();
        while self.peek().text == "," {
            links.push(Link { operator: self.take(), operand: self.assignment()? });
        }
        Ok(chain(first, links))
    }

    pub(super) fn bracketed(&mut self) -> Result<Expr<'a>> {
        self.expect("(")?;
        let inner = self.nested(Self::expression)?;
        self.expect(")")?;
        Ok(inner)
    }

    /// An expression without a comma at its top.
    pub(super) fn assignment(&mut self) -> Result<Expr<'a>> {
        let target = self.conditional()?;
        if !is_assignment(self.peek().text) {
            return Ok(target);
        }
        let token = self.take();
        let value = Box::new(self.nested(Self::assignment)?);
        Ok(Expr { token, kind: ExprKind::Assign { target: Box::new(target), value } })
    }

    pub(super) fn conditional(&mut self) -> Result<Expr<'a>> {
        let condition = self.binary(0)?;
        if self.peek().text != "?" {
            return Ok(condition);
        }
        let token = self.take();
        let yes = Box::new(self.nested(Self::expression)?);
        self.expect(":")?;
        let no = Box::new(self.nested(Self::conditional)?);
        Ok(Expr { token, kind: ExprKind::Conditional { condition: Box::new(condition), yes, no } })
    }

    /// Operators of precedence `loosest` and tighter.
    fn binary(&mut self, loosest: u8) -> Result<Expr<'a>> {
        let first = self.unary()?;
        let mut links = Vec::new();
        while let Some(level) = precedence(self.peek().text)
            && level >= loosest
        {
            let operator = if is_step(self.peek()) { self.take_first_sign() } else { self.take() };
            links.push(Link { operator, operand: self.binary(level + 1)? });
        }
        Ok(chain(first, links))
    }

    /// Takes the first half of a `--` or a `++`.
    fn take_first_sign(&mut self) -> Token<'a> {
        let both = self.peek();
        self.tokens[self.position] = Token { text: &both.text[1..], start: both.start + 1 };
        Token { text: &both.text[..1], start: both.start }
    }

    fn unary(&mut self) -> Result<Expr<'a>> {
        let mut token = self.peek();
        let kind = match token.text {
            "*" | "**" | "&" => return Err(no_pointers(token)),
            "-" | "+" | "~" | "!" => {
                self.take();
                ExprKind::Unary(self.operand()?)
            }
            "++" | "--" if self.starts_variable(1) => {
                self.take();
                ExprKind::Step { target: self.operand()?, is_prefix: true }
            }
            "++" | "--" => {
                token = self.take_first_sign();
                ExprKind::Unary(self.operand()?)
            }
            "sizeof" => self.size_of()?,
            "(" if self.starts_cast() => {
                self.take();
                let to = self.type_name()?;
                self.expect(")")?;
                ExprKind::Cast(to, self.operand()?)
            }
            _ => return self.power(),
        };
        Ok(Expr { token, kind })
    }

    fn operand(&mut self) -> Result<Box<Expr<'a>>> {
        self.nested(Self::unary).map(Box::new)
    }

    /// Whether a name, alone in its brackets if it has any, is `offset` tokens ahead.
    fn starts_variable(&self, offset: usize) -> bool {
        let brackets = (offset..).take_while(|&at| self.ahead(at).text == "(").count();
        let name = offset + brackets;
        self.ahead(name).is_name() && (1..=brackets).all(|after| self.ahead(name + after).text == ")")
    }

    /// At a `(`.
    fn starts_cast(&self) -> bool {
        let word = self.ahead(1).text;
        if self.is_type_keyword(word) {
            return true;
        }
        let is_variable = matches!(self.meaning(word), Some(Meaning::Variable));
        let is_unknown_type = word.ends_with("_t") && !is_variable;
        if self.named_type(word).is_none() && !is_unknown_type {
            return false;
        }
        let after = self.ahead(3);
        match self.ahead(2).text {
            // `(byte)-1` is a cast, unless `byte` has been seen as a variable.
            ")" => starts_operand(after) || (!is_variable && matches!(after.text, "-" | "+" | "*" | "&" | "--" | "++")),
            "*" | "**" => after.text == ")",
            next => self.is_type_keyword(next),
        }
    }

    fn size_of(&mut self) -> Result<ExprKind<'a>> {
        self.take();
        let word = self.ahead(1).text;
        let is_variable = matches!(self.meaning(word), Some(Meaning::Variable));
        let is_type = self.is_type_keyword(word) || (self.named_type(word).is_some() && !is_variable);
        if self.peek().text != "(" || !is_type {
            return Ok(ExprKind::SizeOf(self.operand()?));
        }
        self.take();
        let measured = self.type_name()?.of;
        self.expect(")")?;
        Ok(ExprKind::SizeOfType(measured))
    }

    /// As in Python, `**` binds more tightly than a sign before it, and groups from the right.
    fn power(&mut self) -> Result<Expr<'a>> {
        let mut base = self.primary()?;
        if is_step(self.peek()) && !starts_operand(self.ahead(1)) {
            base = Expr { token: self.take(), kind: ExprKind::Step { target: Box::new(base), is_prefix: false } };
        }
        match self.peek().text {
            "->" => Err(no_pointers(self.peek())),
            "**" => {
                let link = Link { operator: self.take(), operand: *self.operand()? };
                Ok(chain(base, vec![link]))
            }
            _ => Ok(base),
        }
    }

    fn primary(&mut self) -> Result<Expr<'a>> {
        let token = self.peek();
        if token.text == "(" {
            return self.bracketed();
        }
        if matches!(self.meaning(token.text), Some(Meaning::Pointer)) {
            return Err(no_pointers(token));
        }
        if token.text == "static_cast" || (self.ahead(1).text == "(" && self.names_type(token.text)) {
            return self.cpp_cast();
        }
        self.take();
        let kind = if token.is_literal() {
            ExprKind::Literal
        } else if (token.is_name() || token.is_string()) && self.accept("[") {
            let index = self.nested(Self::expression)?;
            self.expect("]")?;
            ExprKind::Index(Box::new(index))
        } else if !token.is_name() || self.is_type_keyword(token.text) {
            return Err(token.error("expected a value"));
        } else if self.accept("(") {
            ExprKind::Call(self.nested(|parser| parser.list(")", Self::assignment))?)
        } else if self.accept(".") {
            ExprKind::Field(self.name()?)
        } else {
            if self.meaning(token.text).is_none() {
                self.scopes[0].insert(token.text, Meaning::Variable);
            }
            ExprKind::Name
        };
        Ok(Expr { token, kind })
    }

    fn names_type(&self, word: &str) -> bool {
        self.is_type_keyword(word) || self.named_type(word).is_some()
    }

    /// `static_cast<T>(x)` or `T(x)`.
    fn cpp_cast(&mut self) -> Result<Expr<'a>> {
        let token = self.peek();
        let is_static = self.accept("static_cast");
        if is_static {
            self.expect("<")?;
        }
        let to = self.type_name()?;
        if is_static {
            self.expect(">")?;
        }
        Ok(Expr { token, kind: ExprKind::Cast(to, Box::new(self.bracketed()?)) })
    }
}
