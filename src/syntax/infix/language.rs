//! Telling Java from C. The same expression can mean different things in the two.

use super::lexer::Token;
use super::types::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Language {
    /// C, and what Ghidra and IDA print.
    C,
    /// Java: shift amounts are masked, and undeclared names are signed.
    Java,
}

pub(super) struct Guess {
    pub language: Language,
    /// What was assumed, if the text does not settle it.
    pub note: Option<String>,
}

pub(super) fn guess(tokens: &[Token]) -> Guess {
    // In C these words are free to be variables, but a variable is never followed by a name.
    let has_java_keyword = tokens.windows(2).any(|pair| {
        matches!(pair[0].text, "public" | "private" | "protected" | "final" | "boolean") && pair[1].is_name()
    });
    let has_java_class = tokens.iter().any(|token| token.is_name() && token.text.contains('.'));
    let has_unsigned_shift = tokens.iter().any(|token| token.text.starts_with(">>>"));
    let has_c_type = tokens.iter().any(is_only_c);
    let has_java_type = tokens.iter().any(|token| matches!(token.text, "int" | "long" | "short"));

    if !has_java_keyword && !has_java_class && !has_unsigned_shift {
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

fn is_only_c(token: &Token) -> bool {
    if token.is_number() {
        return token.text.contains(['u', 'U']);
    }
    let is_unsigned_type = Type::named(token.text, Language::Java).is_some_and(|of| !of.is_signed && of != Type::BOOL);
    token.text == "unsigned" || token.text.ends_with("_t") || is_unsigned_type
}
