//! Tokens, and their grouping into top-level statements.

use crate::text::{Error, MAX_NESTING, Result};
use std::borrow::Cow;
use std::ops::Range;

const OPENING: &[u8] = b"([{<";
const CLOSING: &[u8] = b")]}>";

/// The words that begin a top-level statement. Every other statement begins `NAME =`.
pub(super) const KEYWORDS: [&str; 8] =
    ["define", "declare", "target", "source_filename", "attributes", "module", "uselistorder", "uselistorder_bb"];

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    /// With its sigil and quotes; a label keeps its colon.
    pub text: &'a str,
    pub start: usize,
    /// How many brackets enclose it. A bracket is outside itself.
    pub depth: u16,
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
        self.text.starts_with('%') && self.label().is_none()
    }

    pub fn is_global(&self) -> bool {
        self.text.starts_with('@')
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.text, "(" | "[" | "{" | "<")
    }

    /// Whether it is a bare word, such as a keyword or an attribute.
    pub fn is_word(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic()) && !self.text.ends_with([':', '"'])
    }

    pub fn label(&self) -> Option<&'a str> {
        self.text.strip_suffix(':').filter(|name| !name.is_empty())
    }

    /// The name after the sigil, however it is spelt.
    pub fn name(&self) -> Cow<'a, str> {
        canonical_name(self.text.get(1..).unwrap_or(""))
    }
}

/// The bytes that the text between a string's quotes stands for.
pub(super) fn unescape(text: &str) -> Vec<u8> {
    let hex = |digit: u8| char::from(digit).to_digit(16).expect("it was tested") as u8;
    let mut bytes = Vec::with_capacity(text.len());
    let mut rest = text.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (hex(high) * 16 + hex(low), 3)
            }
            [first, ..] => (first, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// One spelling for all the ways to write a name: without quotes, and with only the escapes that it needs. `"1"` keeps
/// its quotes, as it is not the number 1.
pub fn canonical_name(name: &str) -> Cow<'_, str> {
    let is_number = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let Some(inside) = name.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return Cow::Borrowed(name);
    };
    if inside.is_ascii() && !inside.contains('\\') {
        return Cow::Borrowed(if is_number(inside) { name } else { inside });
    }
    let text = escape(&unescape(inside));
    Cow::Owned(if is_number(&text) { format!("\"{text}\"") } else { text })
}

/// Bytes as they are written between quotes.
pub fn escape(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for &byte in bytes {
        if matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\') {
            text.push(char::from(byte));
        } else {
            text += &format!("\\{byte:02X}");
        }
    }
    text
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-' | b'+' | b'\\') || !byte.is_ascii()
}

/// Whether `first`, which `second` follows, begins a top-level statement. Line ends mean nothing to LLVM.
fn begins_statement(first: &Token, second: &Token) -> bool {
    if first.depth > 0 {
        return false;
    }
    match first.text {
        // Otherwise it is a type.
        "target" => matches!(second.text, "triple" | "datalayout"),
        word if first.is_word() => KEYWORDS.contains(&word),
        name => second.text == "=" && name.starts_with(['@', '%', '!', '$', '^']),
    }
}

/// The tokens of a part of a valid module, in which every bracket that closes has opened.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token<'_>> {
    let mut lexer = Lexer::new(text);
    std::iter::from_fn(move || lexer.token().ok()?)
}

/// Each global or function that such a part mentions, with its span.
pub fn global_uses(text: &str) -> impl Iterator<Item = (Cow<'_, str>, Range<usize>)> {
    tokens(text).filter(Token::is_global).map(|token| (token.name(), token.span()))
}

/// Their names alone.
pub fn globals_in(text: &str) -> Vec<String> {
    global_uses(text).map(|(name, _)| name.into_owned()).collect()
}

pub(super) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    /// Where each open bracket is.
    open: Vec<usize>,
    /// The first tokens of the next statement.
    ahead: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Lexer { text, at: 0, open: Vec::new(), ahead: Vec::new() }
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text.as_bytes()[self.at..].iter().take_while(|&&byte| wanted(byte)).count();
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn error_here(&self, message: impl Into<String>) -> Error {
        Error::at(self.at..self.at + 1, message)
    }

    /// Skips blanks and comments, and says whether a line ended among them.
    fn skip_blanks(&mut self) -> Result<bool> {
        let mut new_line = self.at == 0;
        loop {
            match self.peek() {
                Some(b';') => self.skip_while(|byte| byte != b'\n' && byte != b'\r'),
                Some(b'/') if self.text[self.at..].starts_with("/*") => {
                    let Some(length) = self.text[self.at + 2..].find("*/") else {
                        return Err(self.error_here("this comment is never closed"));
                    };
                    self.at += length + 4;
                }
                Some(byte) if byte.is_ascii_whitespace() => {
                    new_line |= byte == b'\n' || byte == b'\r';
                    self.at += 1;
                }
                _ => return Ok(new_line),
            }
        }
    }

    /// Skips a word, a name or a string, with its sigil and a label's colon.
    fn skip_word(&mut self, has_sigil: bool) -> Result<()> {
        if has_sigil {
            self.at += 1;
        }
        self.skip_while(in_word);
        if self.peek() == Some(b'"') {
            let Some(length) = self.text[self.at + 1..].find('"') else {
                return Err(self.error_here("this quote is never closed"));
            };
            self.at += length + 2;
        }
        if self.peek() == Some(b':') {
            self.at += 1;
        }
        Ok(())
    }

    fn token(&mut self) -> Result<Option<Token<'a>>> {
        let starts_line = self.skip_blanks()?;
        let start = self.at;
        let mut depth = self.open.len();
        let Some(first) = self.peek() else {
            return match self.open.last() {
                Some(&bracket) => Err(Error::at(bracket..bracket + 1, "this bracket is never closed")),
                None => Ok(None),
            };
        };
        let has_sigil = b"%@!#^".contains(&first);
        if has_sigil || first == b'"' || in_word(first) {
            self.skip_word(has_sigil)?;
        } else if b",=*|:".contains(&first) {
            self.at += 1;
        } else if OPENING.contains(&first) {
            if depth == MAX_NESTING {
                return Err(Error::too_deep(start..start + 1));
            }
            self.open.push(start);
            self.at += 1;
        } else if let Some(kind) = CLOSING.iter().position(|&close| close == first) {
            if self.open.pop().is_none_or(|bracket| self.text.as_bytes()[bracket] != OPENING[kind]) {
                return Err(self.error_here("this bracket matches none"));
            }
            self.at += 1;
            depth -= 1;
        } else {
            return Err(self.error_here(format!("unexpected {:?} in LLVM text", char::from(first))));
        }
        Ok(Some(Token { text: &self.text[start..self.at], start, depth: depth as u16, starts_line }))
    }

    /// The tokens of the next top-level statement, or none at the end.
    pub fn statement(&mut self) -> Result<Vec<Token<'a>>> {
        let mut tokens = std::mem::take(&mut self.ahead);
        while let Some(token) = self.token()? {
            tokens.push(token);
            if let [_, .., first, second] = &tokens[..]
                && begins_statement(first, second)
            {
                self.ahead = tokens.split_off(tokens.len() - 2);
                break;
            }
        }
        Ok(tokens)
    }
}

/// A name, whose escapes are in place, after its sigil: quoted if it needs to be.
pub fn quoted(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_.$-".contains(&byte);
    let is_number = name.bytes().all(|byte| byte.is_ascii_digit());
    let is_bare = name.bytes().all(is_plain) && (is_number || !name.starts_with(|first: char| first.is_ascii_digit()));
    if is_bare || name.starts_with('"') { name.to_owned() } else { format!("\"{name}\"") }
}
