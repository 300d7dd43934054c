//! Statements.

use super::Parser;
use super::expression::starts_operand;
use crate::lang::Result;
use crate::lang::infix::ast::{Expr, Label, Loop, Statement, StatementKind};

impl<'a> Parser<'a, '_> {
    /// After a `{`, up to and including its `}`.
    pub(super) fn statements(&mut self) -> Result<Vec<Statement<'a>>> {
        let mut statements = Vec::new();
        while !self.is_at_end() && self.peek().text != "}" {
            statements.push(self.statement()?);
        }
        self.expect("}")?;
        Ok(statements)
    }

    pub(super) fn statement(&mut self) -> Result<Statement<'a>> {
        let labels = self.labels()?;
        let token = self.peek();
        let kind = match token.text {
            "}" if !labels.is_empty() => StatementKind::Empty,
            "{" | "if" | "switch" | "while" | "do" | "for" => self.nested(|parser| parser.scoped(Self::compound))?,
            _ => {
                let kind = self.simple()?;
                self.end_of_statement()?;
                kind
            }
        };
        Ok(Statement { token, labels, kind })
    }

    /// The last statement of a text or a block needs no semicolon.
    fn end_of_statement(&mut self) -> Result<()> {
        if self.accept(";") || self.is_at_end() || self.peek().text == "}" {
            return Ok(());
        }
        Err(self.peek().error("expected an operator or `;`"))
    }

    fn labels(&mut self) -> Result<Vec<Label<'a>>> {
        let mut labels = Vec::new();
        loop {
            let first = self.peek();
            let is_label = first.text == "case" || (first.is_name() && self.ahead(1).text == ":");
            if !is_label {
                return Ok(labels);
            }
            self.take();
            if first.text == "case" || first.text == "default" {
                let value = if first.text == "case" { Some(self.conditional()?) } else { None };
                self.cases += 1;
                labels.push(Label::Case { number: self.cases, value });
            } else if self.labels.insert(first.text) {
                labels.push(Label::Named(first));
            } else {
                return Err(first.error(format!("`{}` is defined twice", first.text)));
            }
            self.expect(":")?;
        }
    }

    /// A statement that holds no other, without its semicolon.
    fn simple(&mut self) -> Result<StatementKind<'a>> {
        if self.peek().text == ";" {
            return Ok(StatementKind::Empty);
        }
        if self.accept("return") {
            return Ok(StatementKind::Return(self.expression()?));
        }
        if self.accept("break") {
            return Ok(StatementKind::Break);
        }
        if self.accept("continue") {
            return Ok(StatementKind::Continue);
        }
        if self.accept("goto") {
            let label = self.name()?;
            if self.labels.contains(label.text) {
                return Err(label.error("a `goto` that leads back is not read; write it as a loop"));
            }
            return Ok(StatementKind::Goto(label));
        }
        if self.accept("typedef") {
            self.typedef()?;
            return Ok(StatementKind::Empty);
        }
        if matches!(self.peek().text, "assert" | "__builtin_assume") && starts_operand(self.ahead(1)) {
            return self.assertion();
        }
        if self.peek().text == "throw" && starts_operand(self.ahead(1)) {
            return Err(self.peek().error("`throw` is not read; state what the inputs must be with `assert`"));
        }
        if self.accept_inferred_type() {
            return Ok(StatementKind::Declarations(self.inferred_declarations()?));
        }
        if self.starts_declaration() {
            return Ok(StatementKind::Declarations(self.declarations()?));
        }
        Ok(StatementKind::Expression(self.expression()?))
    }

    /// C's `assert(x)` or Java's `assert x : "message"`.
    fn assertion(&mut self) -> Result<StatementKind<'a>> {
        self.take();
        let condition = self.expression()?;
        if self.accept(":") {
            while !self.is_at_end() && self.peek().text != ";" {
                self.take();
            }
        }
        Ok(StatementKind::Assert(condition))
    }

    /// A statement that holds others.
    fn compound(&mut self) -> Result<StatementKind<'a>> {
        match self.take().text {
            "{" => Ok(StatementKind::Block(self.statements()?)),
            "if" => {
                let condition = self.bracketed()?;
                let yes = Box::new(self.statement()?);
                let no = if self.accept("else") { Some(Box::new(self.statement()?)) } else { None };
                Ok(StatementKind::If { condition, yes, no })
            }
            "switch" => {
                let value = self.bracketed()?;
                self.expect("{")?;
                Ok(StatementKind::Switch { value, body: self.statements()? })
            }
            "while" => self.while_loop().map(StatementKind::Loop),
            "do" => self.do_loop().map(StatementKind::Loop),
            _ => self.for_loop().map(StatementKind::Loop),
        }
    }

    fn while_loop(&mut self) -> Result<Box<Loop<'a>>> {
        let condition = Some(self.bracketed()?);
        let body = self.statement()?;
        Ok(Box::new(Loop { start: None, condition, step: None, body, tests_first: true }))
    }

    fn do_loop(&mut self) -> Result<Box<Loop<'a>>> {
        let body = self.statement()?;
        self.expect("while")?;
        let condition = Some(self.bracketed()?);
        self.end_of_statement()?;
        Ok(Box::new(Loop { start: None, condition, step: None, body, tests_first: false }))
    }

    fn for_loop(&mut self) -> Result<Box<Loop<'a>>> {
        self.expect("(")?;
        let start = Some(Statement { token: self.peek(), labels: Vec::new(), kind: self.simple()? });
        self.expect(";")?;
        let condition = self.optional_expression(";")?;
        let step = self.optional_expression(")")?;
        let body = self.statement()?;
        Ok(Box::new(Loop { start, condition, step, body, tests_first: true }))
    }

    /// Up to and including `end`.
    fn optional_expression(&mut self, end: &str) -> Result<Option<Expr<'a>>> {
        if self.accept(end) {
            return Ok(None);
        }
        let expression = self.expression()?;
        self.expect(end)?;
        Ok(Some(expression))
    }
}
