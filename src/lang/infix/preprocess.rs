//! C's preprocessor: macros and conditions. No header is opened, so a condition that one could change is refused.

use super::lexer::{END_OF_DIRECTIVE, Token};
use super::{evaluate, literal, parse};
use crate::ir::Width;
use crate::lang::{Error, MAX_NESTING, Result};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// A few lines of macros can double a text again and again.
const MAX_EXPANDED_TOKENS: usize = 1_000_000;

struct Macro<'a> {
    /// `None` if it is not called like a function.
    parameters: Option<Vec<&'a str>>,
    body: Vec<Token<'a>>,
}

#[derive(Clone, Copy)]
struct Piece<'a> {
    token: Token<'a>,
    /// Whether it names a macro but came from that macro's own body. C never expands it again.
    is_inert: bool,
}

impl<'a> From<Token<'a>> for Piece<'a> {
    fn from(token: Token<'a>) -> Self {
        Piece { token, is_inert: false }
    }
}

/// An `#if` that is still open.
struct Conditional<'a> {
    opening: Token<'a>,
    /// Whether the lines of its current branch count.
    is_active: bool,
    /// Whether no later branch can count.
    is_settled: bool,
}

#[derive(Default)]
struct Preprocessor<'a> {
    /// `None` for a name that an `#undef` removed.
    macros: FxHashMap<&'a str, Option<Rc<Macro<'a>>>>,
    conditionals: Vec<Conditional<'a>>,
    has_included: bool,
    /// The macros whose bodies are being expanded.
    expanding: Vec<&'a str>,
    depth: usize,
    expanded_tokens: usize,
}

/// The tokens without directives, and with their macros expanded.
pub(super) fn expand<'a>(mut tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
    let mut preprocessor = Preprocessor::default();
    let mut output = Vec::new();
    while let Some(first) = tokens.first() {
        let length_until = |end: &str| tokens.iter().position(|token| token.text == end).unwrap_or(tokens.len());
        if first.text == "#" {
            let length = length_until(END_OF_DIRECTIVE);
            preprocessor.directive(tokens[1], &tokens[2..length])?;
            tokens = &tokens[length + 1..];
            continue;
        }
        let (code, rest) = tokens.split_at(length_until("#"));
        if preprocessor.is_active() {
            output.extend(preprocessor.expand_tokens(code)?);
        }
        tokens = rest;
    }
    match preprocessor.conditionals.last() {
        Some(open) => Err(open.opening.error("this has no `#endif`")),
        None => Ok(output),
    }
}

fn macro_name<'a>(directive: Token, operands: &[Token<'a>]) -> Result<Token<'a>> {
    operands.first().copied().filter(Token::is_name).ok_or_else(|| directive.error("expected the name of a macro"))
}

impl<'a> Preprocessor<'a> {
    fn is_active(&self) -> bool {
        self.conditionals.last().is_none_or(|conditional| conditional.is_active)
    }

    fn directive(&mut self, directive: Token<'a>, operands: &[Token<'a>]) -> Result<()> {
        match directive.text {
            "if" | "ifdef" | "ifndef" => {
                let skipped = Conditional { opening: directive, is_active: false, is_settled: !self.is_active() };
                self.start_branch(skipped, directive, operands)?;
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                let open = self.conditionals.pop().ok_or_else(|| directive.error("this has no `#if` before it"))?;
                if directive.text != "endif" {
                    self.start_branch(open, directive, operands)?;
                }
            }
            _ if !self.is_active() => {}
            "define" => self.define(directive, operands)?,
            "undef" => {
                self.macros.insert(macro_name(directive, operands)?.text, None);
            }
            "include" => self.has_included = true,
            other => return Err(directive.error(format!("`#{other}` stops the reading here"))),
        }
        Ok(())
    }

    fn start_branch(&mut self, mut open: Conditional<'a>, directive: Token, operands: &[Token<'a>]) -> Result<()> {
        open.is_active = match directive.text {
            _ if open.is_settled => false,
            "else" => true,
            "ifdef" | "elifdef" => self.is_defined(macro_name(directive, operands)?)?,
            "ifndef" | "elifndef" => !self.is_defined(macro_name(directive, operands)?)?,
            _ => self.condition(directive, operands)?,
        };
        open.is_settled |= open.is_active;
        self.conditionals.push(open);
        Ok(())
    }

    fn is_defined(&self, name: Token) -> Result<bool> {
        if let Some(definition) = self.macros.get(name.text) {
            return Ok(definition.is_some());
        }
        if literal::limit(name.text, Width::I32).is_some() {
            return Ok(true);
        }
        if self.has_included || name.text.starts_with('_') || matches!(name.text, "linux" | "unix") {
            let text = name.text;
            return Err(
                name.error(format!("a header or the compiler may define `{text}`; `#define` or `#undef` it first"))
            );
        }
        Ok(false)
    }

    fn condition(&mut self, directive: Token, operands: &[Token<'a>]) -> Result<bool> {
        if operands.is_empty() {
            return Err(directive.error("expected a condition"));
        }
        let resolved = self.resolve_defined(operands)?;
        let mut tokens = self.expand_tokens(&resolved)?;
        for token in &mut tokens {
            let is_constant =
                matches!(token.text, "true" | "false") || literal::limit(token.text, Width::I32).is_some();
            if token.is_name() && !is_constant {
                // A name that is no macro counts as zero.
                self.is_defined(*token)?;
                token.text = "0";
            }
        }
        evaluate::preprocessor_condition(&parse::lone_expression(tokens)?)
    }

    /// Replaces each `defined NAME` and `defined(NAME)` with 0 or 1.
    fn resolve_defined(&self, mut tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        let mut resolved = Vec::new();
        while let [first, rest @ ..] = tokens {
            if first.text != "defined" {
                resolved.push(*first);
                tokens = rest;
                continue;
            }
            let (name, length) = match rest {
                [open, name, close, ..] if open.text == "(" && close.text == ")" => (*name, 3),
                _ => (macro_name(*first, rest)?, 1),
            };
            resolved.push(Token { text: if self.is_defined(name)? { "1" } else { "0" }, start: first.start });
            tokens = &rest[length..];
        }
        Ok(resolved)
    }

    fn define(&mut self, directive: Token, operands: &[Token<'a>]) -> Result<()> {
        let name = macro_name(directive, operands)?;
        let mut body = &operands[1..];
        let mut parameters = None;
        // With a space before it, the bracket is a part of the body.
        if body.first().is_some_and(|open| open.text == "(" && open.start == name.span().end) {
            let close = body.iter().position(|token| token.text == ")");
            let close = close.ok_or_else(|| body[0].error("this `(` is never closed"))?;
            let names: Vec<&Token> = body[1..close].iter().filter(|token| token.text != ",").collect();
            if let Some(odd) = names.iter().find(|token| !token.is_name()) {
                return Err(odd.error("expected the name of a parameter"));
            }
            parameters = Some(names.iter().map(|token| token.text).collect());
            body = &body[close + 1..];
        }
        self.macros.insert(name.text, Some(Rc::new(Macro { parameters, body: body.to_vec() })));
        Ok(())
    }

    fn expand_tokens(&mut self, tokens: &[Token<'a>]) -> Result<Vec<Token<'a>>> {
        let pieces: Vec<Piece> = tokens.iter().copied().map(Piece::from).collect();
        Ok(self.expand_pieces(&pieces)?.into_iter().map(|piece| piece.token).collect())
    }

    fn expand_pieces(&mut self, mut pieces: &[Piece<'a>]) -> Result<Vec<Piece<'a>>> {
        let mut output = Vec::new();
        while let [piece, rest @ ..] = pieces {
            pieces = rest;
            let name = piece.token;
            let Some(definition) = self.macros.get(name.text).cloned().flatten() else {
                output.push(*piece);
                continue;
            };
            if piece.is_inert || self.expanding.contains(&name.text) {
                output.push(Piece { token: name, is_inert: true });
                continue;
            }
            let mut arguments = Vec::new();
            if definition.parameters.is_some() {
                if rest.first().is_none_or(|open| open.token.text != "(") {
                    output.push(*piece);
                    continue;
                }
                arguments = take_arguments(&mut pieces)?;
            }
            output.extend(self.invoke(name, &definition, &arguments)?);
        }
        Ok(output)
    }

    fn invoke(
        &mut self,
        name: Token<'a>,
        definition: &Macro<'a>,
        arguments: &[&[Piece<'a>]],
    ) -> Result<Vec<Piece<'a>>> {
        let parameters = definition.parameters.as_deref().unwrap_or_default();
        let passes_nothing = parameters.is_empty() && matches!(arguments, [[]]);
        if arguments.len() != parameters.len() && !passes_nothing {
            return Err(parse::wrong_argument_count(name, parameters.len()));
        }
        if self.depth == MAX_NESTING {
            return Err(Error::too_deep(name.span()));
        }
        self.depth += 1;
        let arguments = arguments.iter().map(|argument| self.expand_pieces(argument)).collect::<Result<Vec<_>>>()?;
        let mut body = Vec::new();
        for &token in &definition.body {
            match parameters.iter().position(|&parameter| parameter == token.text) {
                Some(at) => body.extend(&arguments[at]),
                None => body.push(Piece::from(token)),
            }
            if self.expanded_tokens + body.len() > MAX_EXPANDED_TOKENS {
                return Err(name.error(format!("macros expand to more than {MAX_EXPANDED_TOKENS} tokens")));
            }
        }
        self.expanded_tokens += body.len();
        self.expanding.push(name.text);
        let expanded = self.expand_pieces(&body);
        self.expanding.pop();
        self.depth -= 1;
        expanded
    }
}

/// Takes a bracketed list off the front of `pieces`, and splits it at its own commas.
fn take_arguments<'p, 'a>(pieces: &mut &'p [Piece<'a>]) -> Result<Vec<&'p [Piece<'a>]>> {
    let all = *pieces;
    let mut arguments = Vec::new();
    let mut start = 1;
    let mut depth = 0;
    for (at, piece) in all.iter().enumerate() {
        match piece.token.text {
            "(" => depth += 1,
            ")" if depth > 1 => depth -= 1,
            "," if depth == 1 => {
                arguments.push(&all[start..at]);
                start = at + 1;
            }
            ")" => {
                arguments.push(&all[start..at]);
                *pieces = &all[at + 1..];
                return Ok(arguments);
            }
            _ => {}
        }
    }
    Err(all[0].token.error("this `(` is never closed"))
}
