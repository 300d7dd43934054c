//! Source files and lines from debug metadata.

use super::lexer::{Token, unescape};
use rustc_hash::FxHashMap;

/// A line of a source file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub file: String,
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
    /// The call that this code was inlined at.
    pub inlined_at: Option<Box<Place>>,
}

/// The fields that lead from a location to a file.
struct Entry<'a> {
    line: Option<u32>,
    column: Option<u32>,
    inlined_at: Option<&'a str>,
    scope: Option<&'a str>,
    file: Option<&'a str>,
    filename: Option<&'a str>,
}

#[derive(Default)]
pub(super) struct DebugInfo<'a> {
    entries: FxHashMap<&'a str, Entry<'a>>,
}

impl<'a> DebugInfo<'a> {
    /// Takes note of a metadata statement.
    pub fn record(&mut self, statement: &[Token<'a>]) {
        let is_wanted = |kind: &str| {
            matches!(kind, "!DILocation" | "!DISubprogram" | "!DIFile") || kind.starts_with("!DILexicalBlock")
        };
        if !statement.iter().take(4).any(|token| is_wanted(token.text)) {
            return;
        }
        let field = |name: &str| statement.windows(2).find(|pair| pair[0].text == name).map(|pair| pair[1].text);
        let number = |name: &str| field(name)?.parse().ok();
        let entry = Entry {
            line: number("line:"),
            column: number("column:"),
            inlined_at: field("inlinedAt:"),
            scope: field("scope:"),
            file: field("file:"),
            filename: field("filename:"),
        };
        self.entries.insert(statement[0].text, entry);
    }

    pub fn place(&self, location: &str) -> Option<Place> {
        /// The most calls that are followed outwards, so that a cycle of them ends.
        const MAX_INLINED: usize = 32;
        self.place_within(location, MAX_INLINED)
    }

    fn place_within(&self, location: &str, callers: usize) -> Option<Place> {
        let location = self.entries.get(location)?;
        let scope = self.entries.get(location.scope?)?;
        let filename = self.entries.get(scope.file?)?.filename?;
        let file = String::from_utf8_lossy(&unescape(filename.trim_matches('"'))).into_owned();
        // Line 0 marks code that belongs to no line.
        let line = location.line.filter(|&line| line > 0)?;
        let caller = location.inlined_at.and_then(|call| self.place_within(call, callers.checked_sub(1)?));
        Some(Place { file, line, column: location.column.unwrap_or(0), inlined_at: caller.map(Box::new) })
    }
}
