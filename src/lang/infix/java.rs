//! What comes along when Java is pasted, and does not change what its methods compute.

use super::lexer::Token;

const CLASS_MODIFIERS: [&str; 6] = ["public", "private", "protected", "static", "final", "abstract"];

/// The tokens from the first `end` on, or none.
fn from<'t, 'a>(end: &str, tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let position = tokens.iter().position(|token| token.text == end);
    &tokens[position.unwrap_or(tokens.len())..]
}

/// The tokens after the first `end`, or none.
fn after<'t, 'a>(end: &str, tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    from(end, tokens).get(1..).unwrap_or_default()
}

/// The tokens after an annotation, given those after its name.
fn after_annotation<'t, 'a>(mut tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    while let [dot, _, rest @ ..] = tokens
        && dot.text == "."
    {
        tokens = rest;
    }
    if tokens.first().is_some_and(|open| open.text == "(") { after(")", tokens) } else { tokens }
}

/// The fields and methods alone: without packages, imports, annotations, `throws`, or the class around them.
pub(super) fn members<'a>(mut tokens: &[Token<'a>]) -> Vec<Token<'a>> {
    let mut kept: Vec<Token> = Vec::new();
    let mut open_classes = 0;
    let mut open_blocks = 0;
    while let [first, rest @ ..] = tokens {
        let is_before_name = rest.first().is_some_and(Token::is_name);
        tokens = match first.text {
            "package" | "import" if is_before_name => after(";", rest),
            "throws" if is_before_name => from("{", rest),
            "@" if is_before_name => after_annotation(&rest[1..]),
            "class" if is_before_name && open_blocks == 0 => {
                while kept.last().is_some_and(|last| CLASS_MODIFIERS.contains(&last.text)) {
                    kept.pop();
                }
                open_classes += 1;
                after("{", rest)
            }
            "}" if open_blocks == 0 && open_classes > 0 => {
                open_classes -= 1;
                rest
            }
            text => {
                match text {
                    "{" => open_blocks += 1,
                    "}" => open_blocks -= 1,
                    _ => {}
                }
                kept.push(*first);
                rest
            }
        };
    }
    kept
}
