//! A place in a list of tokens whose brackets are balanced.

use super::lexer::Token;
use crate::text::{Error, Result};
use std::ops::Range;

#[derive(Clone, Copy)]
pub(super) struct Cursor<'t, 'a> {
    tokens: &'t [Token<'a>],
    at: usize,
    /// Where the tokens end in the text, for an error that finds none left.
    end: usize,
}

impl<'t, 'a> Cursor<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>]) -> Self {
        Cursor { tokens, at: 0, end: tokens.last().map_or(0, |last| last.span().end) }
    }

    pub fn is_done(&self) -> bool {
        self.at == self.tokens.len()
    }

    pub fn rest(&self) -> &'t [Token<'a>] {
        &self.tokens[self.at..]
    }

    pub fn token(&self) -> Option<&'t Token<'a>> {
        self.tokens.get(self.at)
    }

    /// The text of a token to come, or nothing past the end.
    pub fn ahead(&self, distance: usize) -> &'a str {
        self.tokens.get(self.at + distance).map_or("", |token| token.text)
    }

    pub fn peek(&self) -> &'a str {
        self.ahead(0)
    }

    /// An error at the next token.
    pub fn expected(&self, what: &str) -> Error {
        let span = self.token().map_or(self.end..self.end + 1, Token::span);
        Error::at(span, format!("expected {what}"))
    }

    /// Takes the next token, which is not a bracket. `what` says what was expected.
    pub fn next(&mut self, what: &str) -> Result<&'t Token<'a>> {
        let token = self.token().filter(|token| !token.is_opening()).ok_or_else(|| self.expected(what))?;
        self.at += 1;
        Ok(token)
    }

    /// Takes the next token if it is `text`.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.peek() == text;
        if is_there {
            self.at += 1;
        }
        is_there
    }

    /// Takes the next token if it is one of `words`.
    pub fn eat_any(&mut self, words: &[&str]) -> Option<&'a str> {
        let word = self.peek();
        if words.contains(&word) && self.eat(word) { Some(word) } else { None }
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    pub fn expect_end(&self) -> Result<()> {
        match self.token() {
            Some(token) => Err(token.error(format!("unexpected `{}`", token.text))),
            None => Ok(()),
        }
    }

    pub fn number(&mut self) -> Result<u64> {
        let number = self.peek().parse().map_err(|_| self.expected("a number"))?;
        self.at += 1;
        Ok(number)
    }

    /// If `open` is next, takes it and all up to its closing bracket, and returns a cursor over the inside.
    pub fn try_bracketed(&mut self, open: &str) -> Option<Cursor<'t, 'a>> {
        let depth = self.token().filter(|token| token.text == open && token.is_opening())?.depth;
        let inside = &self.tokens[self.at + 1..];
        let length = inside.iter().position(|token| token.depth == depth)?;
        self.at += length + 2;
        Some(Cursor { tokens: &inside[..length], at: 0, end: inside[length].start })
    }

    pub fn bracketed(&mut self, open: &str) -> Result<Cursor<'t, 'a>> {
        self.try_bracketed(open).ok_or_else(|| self.expected(&format!("`{open}`")))
    }

    /// Skips one token, or a pair of brackets with all that is inside.
    pub fn skip(&mut self) {
        if self.try_bracketed(self.peek()).is_none() && !self.is_done() {
            self.at += 1;
        }
    }

    /// Reads items with commas between them, up to the end.
    pub fn list<T>(mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.is_done() {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(&mut self)?);
        }
        Ok(items)
    }

    /// The tokens that were taken since this cursor was `earlier`.
    pub fn since(&self, earlier: &Self) -> &'t [Token<'a>] {
        &self.tokens[earlier.at..self.at]
    }

    pub fn span_since(&self, earlier: &Self) -> Range<usize> {
        let taken = self.since(earlier);
        match (taken.first(), taken.last()) {
            (Some(first), Some(last)) => first.start..last.span().end,
            _ => self.end..self.end,
        }
    }

    /// Those tokens as text, spaced as LLVM prints them.
    pub fn text_since(&self, earlier: &Self) -> String {
        let mut text = String::new();
        for token in self.since(earlier) {
            let is_tight = text.ends_with(['(', '[', '<']) || matches!(token.text, "(" | ")" | "]" | ">" | "," | "*");
            if !text.is_empty() && !is_tight {
                text.push(' ');
            }
            text += token.text;
        }
        text
    }
}
