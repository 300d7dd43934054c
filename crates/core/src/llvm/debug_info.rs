//! The statements of debug metadata, as they are read.

use super::lexer::Token;
use rustc_hash::FxHashMap;

pub(super) struct Entry<'a> {
    pub(super) kind: &'a str,
    /// The first token of each field's value, by a name such as `line:`.
    pub(super) fields: Vec<(&'a str, &'a str)>,
}

#[derive(Default)]
pub(super) struct DebugInfo<'a> {
    pub(super) entries: FxHashMap<&'a str, Entry<'a>>,
}

impl<'a> DebugInfo<'a> {
    /// Takes note of a metadata statement.
    pub fn record(&mut self, statement: &[Token<'a>]) {
        let Some(kind) = statement.iter().take(4).find(|token| token.text.starts_with("!DI")) else { return };
        let fields = statement.windows(2).filter_map(|pair| Some((pair[0].label()?, pair[1].text))).collect();
        self.entries.insert(statement[0].text, Entry { kind: &kind.text[1..], fields });
    }
}
