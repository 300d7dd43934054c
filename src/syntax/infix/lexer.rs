//! Tokens of C, without comments or preprocessor lines.

use crate::syntax::{Error, Result};
use std::ops::Range;

/// Longest first.
const MARKS: [&str; 46] = [
    "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "++",
    "--", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">", "=", "?", ":", ";", ",", "(", ")", "{", "}", "[",
    "]", ".", "'", "\"",
];

/// The last token of a text is empty.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
}

impl Token<'_> {
    pub fn span(&self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::at(self.span(), message)
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|first: char| is_word(first) && !first.is_ascii_digit())
    }
}

pub(super) fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let (mut tokens, mut start) = (Vec::<Token>::new(), 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        let until = |end: &dyn Fn(char) -> bool| rest.find(end).unwrap_or(rest.len());
        let (length, is_token) = match first {
            _ if first.is_whitespace() || first == '\u{feff}' => (first.len_utf8(), false),
            _ if first == '#' || rest.starts_with("//") => (until(&|letter| letter == '\n' || letter == '\r'), false),
            _ if rest.starts_with("/*") => {
                let end = rest[2..].find("*/").ok_or_else(|| Error::at(start..start + 2, "this comment never ends"))?;
                (end + 4, false)
            }
            '0'..='9' => (until(&|letter| !is_word(letter) && letter != '\''), true),
            _ if is_word(first) => (until(&|letter| !is_word(letter)), true),
            _ => match MARKS.iter().find(|mark| rest.starts_with(**mark)) {
                Some(mark) => (mark.len(), true),
                None => return Err(Error::at(start..start + 1, format!("unexpected {first:?}"))),
            },
        };
        tokens.extend(is_token.then(|| Token { text: &rest[..length], start }));
        start += length;
    }
    tokens.push(Token { text: "", start: tokens.last().map_or(0, |last| last.span().end) });
    Ok(tokens)
}
