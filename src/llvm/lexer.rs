//! Tokens, and their grouping into statements.

use crate::syntax::{Error, MAX_NESTING, Result};
use std::ops::Range;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    /// With its sigil and quotes; a label keeps its colon.
    pub text: &'a str,
    pub start: usize,
    /// How many brackets enclose it. A bracket is outside itself.
    pub depth: usize,
    pub starts_line: bool,
}

impl<'a> Token<'a> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.span(), message)
    }

    pub fn is_local(&self) -> bool {
        self.text.starts_with('%')
    }

    pub fn label(&self) -> Option<&'a str> {
        self.text.strip_suffix(':').filter(|name| !name.is_empty())
    }

    /// The name after the sigil.
    pub fn name(&self) -> &'a str {
        unquoted(self.text.get(1..).unwrap_or(""))
    }
}

/// A name without the quotes that it may or may not be written with. `"1"` keeps them, as it is not the number 1.
pub(crate) fn unquoted(name: &str) -> &str {
    let inside = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|inside| !inside.bytes().all(|byte| byte.is_ascii_digit())).unwrap_or(name)
}

pub(super) fn span_of(tokens: &[Token]) -> Range<usize> {
    tokens.first().zip(tokens.last()).map_or(0..0, |(first, last)| first.start..last.span().end)
}

/// Splits at the commas that are no deeper than the first token.
pub(super) fn by_commas<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let depth = tokens.first().map_or(0, |token| token.depth);
    tokens.split(move |token| token.text == "," && token.depth == depth).filter(move |_| !tokens.is_empty())
}

/// For tokens that start with a bracket: what is inside it, and what follows it.
pub(super) fn bracketed<'t, 'a>(tokens: &'t [Token<'a>]) -> Option<(&'t [Token<'a>], &'t [Token<'a>])> {
    let open = tokens.first().filter(|token| matches!(token.text, "(" | "[" | "{" | "<"))?;
    let length = tokens[1..].iter().position(|token| token.depth == open.depth)?;
    Some((&tokens[1..=length], &tokens[length + 2..]))
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    open: Vec<usize>,
    ahead: Option<Token<'a>>,
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-' | b'+' | b'\\') || !byte.is_ascii()
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Lexer { text, at: 0, open: Vec::new(), ahead: None }
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Skips blanks and comments, and says whether a line ended among them.
    fn skip_blanks(&mut self) -> Result<bool> {
        let mut new_line = self.at == 0;
        loop {
            match self.peek() {
                Some(b';') => self.skip_while(|byte| byte != b'\n' && byte != b'\r'),
                Some(b'/') if self.text[self.at..].starts_with("/*") => {
                    let unclosed = Error::at(self.at..self.at + 2, "this comment is never closed");
                    self.at += self.text[self.at + 2..].find("*/").ok_or(unclosed)? + 4;
                }
                Some(byte) if byte.is_ascii_whitespace() => {
                    new_line |= byte == b'\n' || byte == b'\r';
                    self.at += 1;
                }
                _ => return Ok(new_line),
            }
        }
    }

    fn token(&mut self) -> Result<Option<Token<'a>>> {
        let starts_line = self.skip_blanks()?;
        let (start, mut depth) = (self.at, self.open.len());
        let Some(first) = self.peek() else {
            return self.open.last().map_or(Ok(None), |&at| Err(Error::at(at..at + 1, "this bracket is never closed")));
        };
        if b"([{<".contains(&first) {
            if depth == MAX_NESTING {
                return Err(Error::too_deep(start..start + 1));
            }
            self.open.push(start);
            self.at += 1;
        } else if let Some(kind) = b")]}>".iter().position(|&close| close == first) {
            if self.open.pop().is_none_or(|at| self.text.as_bytes()[at] != b"([{<"[kind]) {
                return Err(Error::at(start..start + 1, "this bracket matches none"));
            }
            (self.at, depth) = (start + 1, depth - 1);
        } else if b",=*|:".contains(&first) {
            self.at += 1;
        } else if b"%@!#^\"".contains(&first) || in_word(first) {
            self.at += usize::from(b"%@!#^".contains(&first));
            self.skip_while(in_word);
            if self.peek() == Some(b'"') {
                let unclosed = Error::at(self.at..self.at + 1, "this quote is never closed");
                self.at += self.text[self.at + 1..].find('"').ok_or(unclosed)? + 2;
            }
            self.at += usize::from(self.peek() == Some(b':'));
        } else {
            return Err(Error::at(start..start + 1, format!("unexpected {:?} in LLVM text", char::from(first))));
        }
        Ok(Some(Token { text: &self.text[start..self.at], start, depth, starts_line }))
    }

    /// The next top-level statement: a line, with any further lines that its brackets or its body take.
    pub fn statement(&mut self, tokens: &mut Vec<Token<'a>>) -> Result<bool> {
        tokens.clear();
        tokens.extend(self.ahead.take());
        while let Some(token) = self.token()? {
            let starts = token.starts_line && token.depth == 0 && !matches!(token.text, ")" | "]" | "}" | ">");
            if let (true, Some(first), Some(last)) = (starts, tokens.first(), tokens.last()) {
                let awaits_body = first.text == "define" && last.text != "}" && token.text != "define";
                if !awaits_body && !matches!(last.text, "," | "=") {
                    self.ahead = Some(token);
                    break;
                }
            }
            tokens.push(token);
        }
        Ok(!tokens.is_empty())
    }
}
