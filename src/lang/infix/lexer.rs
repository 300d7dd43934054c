//! Tokens of C and Java. A preprocessor line is the token `#`, its own tokens, and a line break.

use super::Type;
use crate::lang::{Error, LINE_ENDS, Result, is_blank};
use std::ops::Range;

/// Longest first.
const MARKS: [&str; 49] = [
    ">>>=", ">>>", "<<=", ">>=", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+=", "-=", "*=", "/=", "%=", "&=",
    "|=", "^=", "++", "--", "**", "->", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">", "=", "?", ":", ";",
    ",", "(", ")", "{", "}", "[", "]", ".", "@",
];

/// The directives whose operands are tokens.
const DIRECTIVES: [&str; 10] =
    ["define", "undef", "if", "ifdef", "ifndef", "elif", "elifdef", "elifndef", "else", "endif"];
/// Those whose operands are free text, which is dropped.
const TEXT_DIRECTIVES: [&str; 3] = ["include", "error", "embed"];

/// The Java classes whose members are read as one name, as in `Integer.bitCount`.
const CLASSES: [&str; 6] = ["Integer", "Long", "Short", "Byte", "Character", "Math"];

pub(super) const END_OF_DIRECTIVE: &str = "\n";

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
        self.text.strip_prefix('?').unwrap_or(self.text).starts_with(is_word) && !self.is_literal()
    }

    pub fn is_number(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_digit())
    }

    pub fn is_literal(&self) -> bool {
        self.is_number() || self.text.starts_with('\'') || self.text.starts_with("L'")
    }

    pub fn is_string(&self) -> bool {
        self.text.starts_with('"')
    }
}

fn is_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

fn word_length(text: &str) -> usize {
    text.find(|letter| !is_word(letter)).unwrap_or(text.len())
}

/// The length of a name with its namespaces, as in `Foo::bar`, or with its Java class.
fn name_length(text: &str) -> usize {
    let mut length = word_length(text);
    if CLASSES.contains(&&text[..length])
        && let Some(member) = text[length..].strip_prefix('.')
    {
        return length + 1 + word_length(member);
    }
    while let Some(inner) = text[length..].strip_prefix("::")
        && inner.starts_with(is_word)
    {
        length += 2 + word_length(inner);
    }
    length
}

fn line_length(text: &str) -> usize {
    text.find(LINE_ENDS).unwrap_or(text.len())
}

/// The length of the backslash and line break that `text` starts with, if it does.
fn continuation(text: &str) -> Option<usize> {
    ["\\\r\n", "\\\n"].into_iter().find(|joint| text.starts_with(joint)).map(str::len)
}

/// As [`line_length`], but a backslash at the end of a line joins the next one to it.
fn joined_line_length(text: &str) -> usize {
    let mut length = line_length(text);
    while text[..length].ends_with('\\')
        && let Some(joint) = continuation(&text[length - 1..])
    {
        length += joint - 1;
        length += line_length(&text[length..]);
    }
    length
}

struct Lexer<'a> {
    text: &'a str,
    position: usize,
    tokens: Vec<Token<'a>>,
    in_directive: bool,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.position..]
    }

    fn error(&self, length: usize, message: impl Into<String>) -> Error {
        Error::at(self.position..self.position + length, message)
    }

    fn emit(&mut self, length: usize) {
        self.tokens.push(Token { text: &self.rest()[..length], start: self.position });
        self.position += length;
    }

    fn end_line(&mut self) {
        if std::mem::take(&mut self.in_directive) {
            self.tokens.push(Token { text: END_OF_DIRECTIVE, start: self.position });
        }
    }

    /// The length of what comes next, if that means nothing.
    fn ignored(&self, first: char) -> Result<Option<usize>> {
        let rest = self.rest();
        if is_blank(first) {
            return Ok(Some(first.len_utf8()));
        }
        if rest.starts_with("//") {
            return Ok(Some(joined_line_length(rest)));
        }
        if let Some(comment) = rest.strip_prefix("/*") {
            let length = comment.find("*/").ok_or_else(|| self.error(2, "this comment never ends"))?;
            return Ok(Some(length + 4));
        }
        if rest.starts_with("std::") {
            return Ok(Some("std::".len()));
        }
        // An attribute of C++, such as `[[nodiscard]]`.
        if rest.starts_with("[[") {
            return Ok(rest.find("]]").map(|end| end + 2));
        }
        // IDA says which register holds a value, as in `int a1@<eax>`, and which a function changes.
        if rest.starts_with("@<") || rest.starts_with("__spoils<") {
            return Ok(rest.find('>').map(|end| end + 1));
        }
        Ok(continuation(rest))
    }

    /// A `#` starts a directive, or else a comment.
    fn hash(&mut self) -> Result<()> {
        if self.in_directive {
            return Err(self.error(1, "the preprocessor's `#` and `##` are not read"));
        }
        let after = self.rest()[1..].trim_start_matches([' ', '\t']);
        let word = &after[..word_length(after)];
        if !DIRECTIVES.contains(&word) && !TEXT_DIRECTIVES.contains(&word) {
            self.position += line_length(self.rest());
            return Ok(());
        }
        self.emit(1);
        self.position = self.text.len() - after.len();
        self.emit(word.len());
        if TEXT_DIRECTIVES.contains(&word) {
            self.position += joined_line_length(self.rest());
        }
        self.in_directive = true;
        Ok(())
    }

    /// The length up to the end of the quotation that opens `opening` characters ahead.
    fn quoted_length(&self, opening: usize, quote: char) -> Result<usize> {
        let mut is_escaped = false;
        for (offset, letter) in self.rest().char_indices().skip(opening + 1) {
            match letter {
                '\n' | '\r' => break,
                _ if is_escaped => is_escaped = false,
                '\\' => is_escaped = true,
                _ if letter == quote => return Ok(offset + 1),
                _ => {}
            }
        }
        Err(self.error(1, "this quote is never closed"))
    }

    fn token_length(&self, first: char) -> Result<usize> {
        let rest = self.rest();
        if first == '\'' || first == '"' {
            return self.quoted_length(0, first);
        }
        if rest.starts_with("L'") {
            return self.quoted_length(1, '\'');
        }
        if first.is_ascii_digit() {
            return Ok(rest.find(|letter| !is_word(letter) && letter != '\'' && letter != '.').unwrap_or(rest.len()));
        }
        if is_word(first) {
            return Ok(name_length(rest));
        }
        if first == '?' && rest[1..].starts_with(char::is_alphabetic) && self.starts_hole(rest) {
            return Ok(1 + word_length(&rest[1..]));
        }
        let mark = MARKS.iter().find(|mark| rest.starts_with(**mark));
        mark.map(|mark| mark.len()).ok_or_else(|| self.error(1, format!("unexpected {first:?}")))
    }

    /// Whether the `?C` that `rest` starts with is a hole, and no part of a conditional.
    fn starts_hole(&self, rest: &str) -> bool {
        let is_type = |token: &Token| {
            Type::is_keyword(token.text) || Type::short(token.text).is_some() || Type::of_stdint(token.text).is_some()
        };
        // A variable may have a type's name, as in `i1?a:b`.
        let is_declared = rest[1 + word_length(&rest[1..])..].trim_start().starts_with([';', ',']);
        match &self.tokens[..] {
            [.., before, _, _, Token { text: ")", .. }] if before.text == "sizeof" => false,
            [.., inner, Token { text: ")", .. }] => is_type(inner),
            [.., last] if last.is_name() => last.text == "return" || (is_type(last) && is_declared),
            [.., last] => !last.is_literal() && !["]", "++", "--"].contains(&last.text),
            [] => true,
        }
    }
}

pub(super) fn tokens(text: &str) -> Result<Vec<Token<'_>>> {
    let mut lexer = Lexer { text, position: 0, tokens: Vec::new(), in_directive: false };
    while let Some(first) = lexer.rest().chars().next() {
        if first == '\n' || first == '\r' {
            lexer.end_line();
        }
        if let Some(length) = lexer.ignored(first)? {
            lexer.position += length;
        } else if first == '#' {
            lexer.hash()?;
        } else {
            lexer.emit(lexer.token_length(first)?);
        }
    }
    lexer.end_line();
    Ok(lexer.tokens)
}
