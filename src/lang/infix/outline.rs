//! What can be seen of a text with one expression a line, without reading the expressions.

use super::lexer::{self, Token};
use crate::lang::LINE_ENDS;
use std::ops::Range;

/// The length of the comment that `text` starts with, if it does.
fn comment_length(text: &str) -> Option<usize> {
    if text.starts_with('#') || text.starts_with("//") {
        return Some(text.find(LINE_ENDS).unwrap_or(text.len()));
    }
    let inside = text.strip_prefix("/*")?.find("*/")?;
    Some(inside + 4)
}

/// The span of the code on each line that has any, without the comments before and after it.
pub(crate) fn code_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut current: Option<Range<usize>> = None;
    let mut position = 0;
    while let Some(first) = text[position..].chars().next() {
        let rest = &text[position..];
        let comment = comment_length(rest);
        let length = comment.unwrap_or(if rest.starts_with("'#'") { 3 } else { first.len_utf8() });
        if rest[..length].contains(LINE_ENDS) {
            spans.extend(current.take());
        } else if comment.is_none() && !first.is_whitespace() {
            current.get_or_insert(position..position).end = position + length;
        }
        position += length;
    }
    spans.extend(current);
    spans
}

/// Whether a `{` on one of the lines is closed on a later one, as in a function.
pub(crate) fn has_block<'a>(lines: impl IntoIterator<Item = &'a str>) -> bool {
    let mut is_open = false;
    for line in lines {
        let opened = line.matches('{').count();
        let closed = line.matches('}').count();
        if is_open && closed > opened {
            return true;
        }
        is_open |= opened > closed;
    }
    false
}

/// The variable that a line such as `t = x + 1;` or `int t = x;` or `t ^= x;` starts by assigning to.
fn assigned<'a>(tokens: &[Token<'a>]) -> Option<Token<'a>> {
    let names = tokens.iter().take_while(|token| token.is_name()).count();
    let operator = tokens.get(names)?.text;
    let is_assignment = operator.ends_with('=') && !matches!(operator, "==" | "!=" | "<=" | ">=");
    if is_assignment { tokens[..names].last().copied() } else { None }
}

pub(crate) fn assigned_name(line: &str) -> Option<&str> {
    Some(assigned(&lexer::tokens(line).ok()?)?.text)
}

/// Whether there is a `;` among some tokens, or a `,` outside all brackets.
fn has_several_parts(tokens: &[Token]) -> bool {
    let mut depth = 0;
    for token in tokens {
        match token.text {
            "(" => depth += 1,
            ")" => depth -= 1,
            "," if depth == 0 => return true,
            ";" | "{" => return true,
            _ => {}
        }
    }
    false
}

/// What comes before the new value of a line that is one statement: `t = `, `int t = ` or `return `.
fn lead_in(line: &str) -> Option<String> {
    let tokens = lexer::tokens(line).ok()?;
    if has_several_parts(&tokens) {
        return None;
    }
    if tokens.first()?.text == "return" {
        return Some("return ".to_owned());
    }
    Some(format!("{} = ", &line[..assigned(&tokens)?.span().end]))
}

/// A line with `result` for its value. It still assigns to the same variable, and ends as it did.
pub(crate) fn with_value(line: &str, result: &str) -> String {
    let statement = line.trim_end_matches(';');
    let ending = &line[statement.len()..];
    // The result's own temporaries and tables come first.
    let (definitions, value) = result.split_at(result.rfind("; ").map_or(0, |end| end + 2));
    format!("{definitions}{}{value}{ending}", lead_in(statement).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_are_no_code() {
        let text = "a /* b */ + c /* d */ # e\r\n/* f\n g */ h // i\n\n x == '#'";
        let code: Vec<&str> = code_spans(text).into_iter().map(|span| &text[span]).collect();
        assert_eq!(code, ["a /* b */ + c", "h", "x == '#'"]);
    }

    #[test]
    fn a_result_replaces_only_the_value() {
        assert_eq!(with_value("int r = min(x, x);", "x"), "int r = x;");
        assert_eq!(with_value("r += x - r;", "x"), "r = x;");
        assert_eq!(with_value("return x + 0", "t1 = x; t1"), "t1 = x; return t1");
        assert_eq!(with_value("r = x, r + 1", "x + 1"), "x + 1");
        assert_eq!(with_value("r = x; r + 1;", "x + 1"), "x + 1;");
    }
}
