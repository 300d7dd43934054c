//! A recursive-descent parser. As in C, it must know which names are types, so it follows their scopes.

mod declaration;
mod expression;
mod statement;

use super::ast::{Expr, StatementKind, TypeName, Unit};
use super::lexer::Token;
use super::{Context, Language};
use crate::lang::{Error, MAX_NESTING, Result};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the text has made of a name.
#[derive(Clone, Copy)]
enum Meaning {
    Variable,
    /// A parameter that may be there as long as nothing uses it.
    Pointer,
    Type(TypeName),
}

struct Parser<'a, 'c> {
    /// The last one is empty.
    tokens: Vec<Token<'a>>,
    position: usize,
    depth: usize,
    language: Language,
    context: &'c Context,
    /// The innermost is last.
    scopes: Vec<FxHashMap<&'a str, Meaning>>,
    /// The labels so far in the current function.
    labels: FxHashSet<&'a str>,
    cases: usize,
}

pub(super) fn unit<'a>(tokens: Vec<Token<'a>>, language: Language, context: &Context) -> Result<Unit<'a>> {
    let mut parser = Parser::new(tokens, language, context);
    let end = parser.tokens[parser.tokens.len() - 1];
    let mut unit = Unit { functions: Vec::new(), statements: Vec::new(), ends_in_function: false, end };
    while !parser.is_at_end() {
        if parser.starts_function() {
            if let Some(function) = parser.function()? {
                unit.functions.push(function);
                unit.ends_in_function = true;
            }
            continue;
        }
        let statement = parser.statement()?;
        unit.ends_in_function &= matches!(statement.kind, StatementKind::Empty);
        unit.statements.push(statement);
    }
    Ok(unit)
}

/// An expression with nothing after it.
pub(super) fn lone_expression(tokens: Vec<Token>) -> Result<Expr> {
    let context = Context::default();
    let mut parser = Parser::new(tokens, Language::C, &context);
    let expression = parser.expression()?;
    if !parser.is_at_end() {
        return Err(parser.peek().error("expected an operator"));
    }
    Ok(expression)
}

pub(super) fn wrong_argument_count(callee: Token, expected: usize) -> Error {
    let noun = if expected == 1 { "argument" } else { "arguments" };
    callee.error(format!("`{}` takes {expected} {noun}", callee.text))
}

fn no_pointers(token: Token) -> Error {
    token.error("pointers are not read here; put the code in a `.c` file")
}

impl<'a, 'c> Parser<'a, 'c> {
    fn new(mut tokens: Vec<Token<'a>>, language: Language, context: &'c Context) -> Self {
        tokens.push(Token { text: "", start: tokens.last().map_or(0, |last| last.span().end) });
        let scopes = vec![FxHashMap::default()];
        Parser { tokens, position: 0, depth: 0, language, context, scopes, labels: FxHashSet::default(), cases: 0 }
    }

    fn ahead(&self, count: usize) -> Token<'a> {
        self.tokens[(self.position + count).min(self.tokens.len() - 1)]
    }

    fn peek(&self) -> Token<'a> {
        self.ahead(0)
    }

    fn is_at_end(&self) -> bool {
        self.peek().text.is_empty()
    }

    fn take(&mut self) -> Token<'a> {
        let token = self.peek();
        self.position += 1;
        token
    }

    fn accept(&mut self, text: &str) -> bool {
        if self.peek().text != text {
            return false;
        }
        self.position += 1;
        true
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.accept(text) { Ok(()) } else { Err(self.peek().error(format!("expected `{text}`"))) }
    }

    fn name(&mut self) -> Result<Token<'a>> {
        let token = self.take();
        match token.text {
            "*" | "**" | "&" => Err(no_pointers(token)),
            _ if token.is_name() => Ok(token),
            _ => Err(token.error("expected a name")),
        }
    }

    /// Every recursion goes through here, which bounds the depth of the tree.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_NESTING {
            return Err(Error::too_deep(self.peek().span()));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.push(FxHashMap::default());
        let parsed = parse(self);
        self.scopes.pop();
        parsed
    }

    /// Items with commas between them, up to and including `close`.
    fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.accept(close) {
            items.push(item(self)?);
            if !self.accept(",") {
                self.expect(close)?;
                break;
            }
        }
        Ok(items)
    }

    fn declare(&mut self, name: Token<'a>, meaning: Meaning) {
        self.scopes.last_mut().expect("the outermost scope stays").insert(name.text, meaning);
    }

    fn meaning(&self, name: &str) -> Option<Meaning> {
        let declared = self.scopes.iter().rev().find_map(|scope| scope.get(name).copied());
        declared.or_else(|| self.context.type_of(name).map(|_| Meaning::Variable))
    }
}
