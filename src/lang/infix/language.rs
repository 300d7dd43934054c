//! Telling Java from C. The same expression can mean different things in the two.

use super::lexer::Token;
use super::types::{Language, Type};

const JAVA_WORDS: [&str; 9] =
    ["public", "private", "protected", "final", "boolean", "package", "import", "throws", "@"];

pub(super) struct Guess {
    pub language: Language,
    /// What was assumed, if the text does not settle it.
    pub note: Option<String>,
}

pub(super) fn guess(tokens: &[Token]) -> Guess {
    // In C these words are free to be variables, but a variable is never followed by a name.
    let has_java_keyword = tokens.windows(2).any(|pair| JAVA_WORDS.contains(&pair[0].text) && pair[1].is_name());
    let has_java_class = tokens.iter().any(|token| token.is_name() && token.text.contains('.'));
    let has_unsigned_shift = tokens.iter().any(|token| token.text.starts_with(">>>"));
    let has_c_type = (0..tokens.len()).any(|at| is_only_c(tokens, at));
    let has_java_type = tokens.iter().any(|token| matches!(token.text, "int" | "long" | "short"));

    if !has_java_keyword && !has_java_class && !has_unsigned_shift {
        // Ghidra has a `byte` too, but never says `static`.
        let has_byte = (0..tokens.len()).any(|at| tokens[at].text == "byte" && stands_as_type(tokens, at));
        let is_static = tokens.iter().any(|token| token.text == "static");
        if has_byte && is_static && !has_c_type {
            let note = "this is read as C, with `byte` unsigned; `--language java` makes it signed";
            return Guess { language: Language::C, note: Some(note.to_owned()) };
        }
        return Guess { language: Language::C, note: None };
    }
    if has_c_type {
        let note = "this mixes C with Java, and is read as C: a shift by the width or more is undefined, where Java \
            masks the amount";
        return Guess { language: Language::C, note: Some(note.to_owned()) };
    }
    if has_java_keyword || has_java_class || has_java_type {
        return Guess { language: Language::Java, note: None };
    }
    let note = "this is read as Java, for its `>>>`: names are signed, and shift amounts are masked";
    Guess { language: Language::Java, note: Some(note.to_owned()) }
}

/// Whether a word is in the place of a type: before a name, or alone in brackets that are not those of a call.
fn stands_as_type(tokens: &[Token], at: usize) -> bool {
    let Some(next) = tokens.get(at + 1) else { return false };
    if next.is_name() {
        return true;
    }
    match &tokens[..at] {
        [.., callee, _] if callee.is_name() && callee.text != "return" => false,
        [.., open] => open.text == "(" && next.text == ")",
        [] => false,
    }
}

fn is_only_c(tokens: &[Token], at: usize) -> bool {
    let token = tokens[at];
    if token.is_number() {
        return token.text.contains(['u', 'U']);
    }
    let is_unsigned_type = Type::named(token.text, Language::Java).is_some_and(|of| !of.is_signed && of != Type::BOOL);
    // In Java, `word` and `u1` are ordinary names for variables.
    token.text == "unsigned" || token.text.ends_with("_t") || (is_unsigned_type && stands_as_type(tokens, at))
}
