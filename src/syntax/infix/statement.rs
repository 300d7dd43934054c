//! Statements and function definitions. Both ways of a branch are read, and what they assign is joined by selects.

use super::Type;
use super::expression::{Reader, Value, Variable, level};
use super::lexer::{Token, tokens};
use crate::ir::{Id, Op, Program, Table, Width};
use crate::syntax::Result;
use crate::syntax::expression::{Expression, Notation};
use crate::syntax::sexp::Snippet;
use std::sync::Arc;

struct Body<'a> {
    reader: Reader<'a>,
    returns: Option<Type>,
    /// The conditions of the branches that are open.
    path: Vec<Id>,
    /// Each `return` so far, and when it is reached, unless an earlier one was.
    exits: Vec<(Vec<Id>, Value)>,
    /// The value of the latest statement.
    last: Option<Value>,
    /// For each name that an open block declared, what it meant before.
    shadowed: Vec<(&'a str, Option<Variable>)>,
    named: Vec<(Id, String)>,
}

impl<'a> Body<'a> {
    fn name(&mut self) -> Result<Token<'a>> {
        let token = self.reader.take();
        if token.is_name() { Ok(token) } else { Err(token.error("expected a name")) }
    }

    fn assign(&mut self, name: &'a str, value: Value, to: Option<Type>) {
        let value = to.map_or(value, |to| self.reader.convert(value, to));
        self.reader.variables.insert(name, Variable { of: value.of, id: Some(value.id) });
        self.named.push((value.id, name.to_owned()));
        self.last = Some(value);
    }

    /// After the name and its `[`.
    fn table(&mut self, name: &'a str, of: Type) -> Result<()> {
        /// As large as a table that a 16-bit value indexes.
        const MAX_LENGTH: u128 = 1 << 16;
        let reader = &mut self.reader;
        let constant = |reader: &mut Reader, to: Type| {
            let (first, value) = (reader.ahead(0), reader.expression()?);
            let value = reader.convert(value, to).id;
            reader.dag[value].constant().ok_or_else(|| first.error("expected a constant"))
        };
        let first = reader.ahead(0);
        let length = if first.text == "]" { 0 } else { constant(reader, Type::unsigned(Width::MAX))? };
        ["]", "=", "{"].into_iter().try_for_each(|mark| reader.expect(mark))?;
        let mut values = Vec::new();
        while !reader.accept("}") {
            values.push(constant(reader, of)?);
            (reader.ahead(0).text != "}").then(|| reader.expect(",")).transpose()?;
        }
        let length = length.max(values.len() as u128);
        if !(1..=MAX_LENGTH).contains(&length) {
            return Err(first.error(format!("a table has from 1 to {MAX_LENGTH} entries")));
        }
        values.resize(length as usize, 0);
        reader.tables.insert(name, (Arc::new(Table { name: name.to_owned(), width: of.width, values }), of));
        Ok(())
    }

    /// After the type, which is `None` if each value brings its own.
    fn declaration(&mut self, of: Option<Type>) -> Result<()> {
        loop {
            let name = self.name()?.text;
            self.shadowed.push((name, self.reader.variables.get(name).copied()));
            match of {
                Some(of) if self.reader.accept("[") => self.table(name, of)?,
                Some(of) if self.reader.ahead(0).text != "=" => {
                    self.reader.variables.extend([(name, Variable { of, id: None })])
                }
                _ => {
                    let value = self.reader.expect("=").and_then(|()| self.reader.expression())?;
                    self.assign(name, value, of);
                }
            }
            if !self.reader.accept(",") {
                return Ok(());
            }
        }
    }

    /// An assignment, an increment or an expression.
    fn simple(&mut self) -> Result<()> {
        let reader = &mut self.reader;
        let is_prefixed = matches!(reader.ahead(0).text, "++" | "--");
        let [name, mark] = [is_prefixed, !is_prefixed].map(|is_second| reader.ahead(usize::from(is_second)));
        let is_compound = mark.text.ends_with('=') && level(mark.text).is_none();
        if !name.is_name() || !(is_compound || matches!(mark.text, "++" | "--")) {
            self.last = Some(reader.expression()?);
            return Ok(());
        }
        reader.at += 2;
        let old = (mark.text != "=").then(|| reader.variable(name)).transpose()?;
        let value = if is_compound { reader.expression()? } else { reader.constant(Type::signed(Width::of(2)), 1) };
        let value = old.map_or(value, |old| reader.binary(&mark.text[..mark.text.len() - 1], old, value));
        let to = reader.declared(name.text);
        if to.is_none() && reader.is_closed {
            reader.variable(name)?;
        }
        self.assign(name.text, value, to);
        Ok(())
    }

    /// After the `if`.
    fn branch(&mut self) -> Result<bool> {
        self.reader.expect("(")?;
        let condition = self.reader.expression()?;
        self.reader.expect(")")?;
        let (condition, was_guarded) = (self.reader.truth(condition).id, self.reader.is_guarded);
        let (before, exits) = (self.reader.variables.clone(), self.exits.len());
        self.reader.is_guarded = true;
        self.path.push(condition);
        let yes_returns = self.statement()?;
        let yes = std::mem::replace(&mut self.reader.variables, before);
        self.path.pop();
        // Once the first way has returned, the order of the exits already says that the second was taken.
        self.path.extend((!yes_returns).then(|| self.reader.dag.simplify_not(condition)));
        let no_returns = self.reader.accept("else") && self.statement()?;
        self.path.truncate(self.path.len() - usize::from(!yes_returns));
        (self.reader.is_guarded, self.last) = (was_guarded || self.exits.len() > exits, None);
        if no_returns {
            self.reader.variables = yes;
        } else if !yes_returns {
            let (no, reader) = (self.reader.variables.clone(), &mut self.reader);
            for (&name, changed) in yes.iter().chain(&no).filter(|(name, _)| yes.get(*name) != no.get(*name)) {
                let [a, b] = [yes.get(name), no.get(name)].map(|variable| match variable {
                    Some(&Variable { of, id: Some(id) }) => Value { id, of },
                    _ => reader.input(name, changed.of),
                });
                let joined = reader.select(condition, a, b);
                reader.variables.insert(name, Variable { of: joined.of, id: Some(joined.id) });
            }
        }
        Ok(yes_returns && no_returns)
    }

    /// Statements up to `end`. Says whether they surely return.
    fn block(&mut self, end: &str) -> Result<bool> {
        let (declared, mut returns) = (self.shadowed.len(), false);
        while !self.reader.accept(end) {
            if self.reader.ahead(0).text.is_empty() {
                self.reader.expect(end)?;
            }
            let exits = self.exits.len();
            let also = self.statement()?;
            self.exits.truncate(if returns { exits } else { usize::MAX });
            returns |= also;
        }
        for (name, old) in self.shadowed.drain(declared..).rev() {
            match old {
                Some(old) => self.reader.variables.insert(name, old),
                None => self.reader.variables.remove(name),
            };
        }
        Ok(returns)
    }

    /// Says whether it surely returns.
    fn statement(&mut self) -> Result<bool> {
        let first = self.reader.ahead(0);
        match first.text {
            "{" | "if" => {
                self.reader.nested(|_| Ok(()))?;
                (self.reader.at, self.reader.depth) = (self.reader.at + 1, self.reader.depth + 1);
                let returns = if first.text == "if" { self.branch()? } else { self.block("}")? };
                self.reader.depth -= 1;
                return Ok(returns);
            }
            "for" | "while" | "do" | "goto" | "switch" => {
                return Err(first.error(format!("`{}` is not read here; put the code in a `.c` file", first.text)));
            }
            ";" => {}
            "return" => {
                self.reader.at += 1;
                let value = self.reader.expression()?;
                let value = self.returns.map_or(value, |to| self.reader.convert(value, to));
                self.exits.push((self.path.clone(), value));
            }
            "auto" | "let" => {
                self.reader.at += 1;
                self.declaration(None)?;
            }
            word if Type::is_word(word) => self.reader.type_name().and_then(|(of, _)| self.declaration(Some(of)))?,
            _ => self.simple()?,
        }
        if !matches!(self.reader.ahead(0).text, "" | "}") && !self.reader.accept(";") {
            return Err(self.reader.ahead(0).error("expected an operator or `;`"));
        }
        Ok(first.text == "return")
    }

    /// Reads a function's header, if one comes next, and returns its name.
    fn header(&mut self) -> Result<Option<String>> {
        let words = (0..).take_while(|&at| Type::is_word(self.reader.ahead(at).text)).count();
        if words == 0 || self.reader.ahead(words + 1).text != "(" {
            return Ok(None);
        }
        self.returns = Some(self.reader.type_name()?.0);
        let name = self.name()?.text.to_owned();
        self.reader.expect("(")?;
        self.reader.accept("void");
        while !self.reader.accept(")") {
            let (of, parameter) = (self.reader.type_name()?.0, self.name()?);
            self.reader.variables.insert(parameter.text, Variable { of, id: None });
            self.reader.variable(parameter)?;
            (self.reader.ahead(0).text != ")").then(|| self.reader.expect(",")).transpose()?;
        }
        self.reader.is_closed = true;
        self.reader.expect("{").map(|()| Some(name))
    }

    /// The whole text: statements, or declarations and then a function. Returns its name and its value.
    fn all(&mut self) -> Result<(Option<String>, Value)> {
        let mut name = self.header()?;
        while name.is_none() && Type::is_word(self.reader.ahead(0).text) {
            name = self.statement().and_then(|_| self.header())?;
        }
        let returns = self.block(if name.is_some() { "}" } else { "" })?;
        self.reader.accept(";");
        let end = self.reader.ahead(0);
        if !end.text.is_empty() {
            return Err(end.error("expected nothing after the function"));
        }
        let otherwise =
            if returns { self.exits.pop().map(|(_, value)| value) } else { self.last.filter(|_| name.is_none()) };
        let mut result =
            otherwise.ok_or_else(|| end.error("expected an expression or a `return` that gives the result"))?;
        for (path, value) in std::mem::take(&mut self.exits).into_iter().rev() {
            let never = self.reader.dag.truth(false);
            let reached = path.into_iter().reduce(|all, more| self.reader.op(Op::Select, &[all, more, never]));
            result = reached.map_or(value, |reached| self.reader.select(reached, value, result));
        }
        Ok((name, result))
    }
}

/// `known` gives the types of names that need no declaration. With `is_closed`, any other name is an error.
pub(crate) fn read(text: &str, default: Width, known: &[(String, Type)], is_closed: bool) -> Result<Expression> {
    let (dag, inputs, variables, tables, path, exits, shadowed, named) = Default::default();
    let tokens = tokens(text)?;
    let reader = Reader {
        tokens,
        at: 0,
        depth: 0,
        default,
        dag,
        inputs,
        variables,
        tables,
        known,
        is_closed,
        is_guarded: false,
    };
    let mut body = Body { reader, returns: None, path, exits, last: None, shadowed, named };
    let (name, result) = body.all()?;
    let Reader { dag, inputs, .. } = body.reader;
    let (inputs, types) = inputs.into_iter().unzip();
    let names = body.named.into_iter().filter(|(id, _)| dag[*id].op.arity() > 0).collect();
    let program = Program::straight(dag, inputs, result.id);
    let snippet = Snippet { name, span: 0..text.len(), program, assumed: Vec::new(), names };
    Ok(Expression { snippet, notation: Notation::Infix, types, is_signed: result.of.is_signed })
}
