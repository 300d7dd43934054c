//! Source files and lines from debug metadata.

use super::lexer::Token;
use rustc_hash::FxHashMap;

/// The fields that lead from a location to a file.
#[derive(Default)]
struct Entry<'a> {
    line: Option<u32>,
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
        let wanted = |kind: &str| {
            matches!(kind, "!DILocation" | "!DISubprogram" | "!DIFile") || kind.starts_with("!DILexicalBlock")
        };
        if statement.iter().take(4).any(|token| wanted(token.text)) {
            let field = |name: &str| statement.windows(2).find(|pair| pair[0].text == name).map(|pair| pair[1].text);
            let line = field("line:").and_then(|line| line.parse().ok());
            let entry = Entry { line, scope: field("scope:"), file: field("file:"), filename: field("filename:") };
            self.entries.insert(statement[0].text, entry);
        }
    }

    pub fn source(&self, location: &str) -> Option<(String, u32)> {
        let location = self.entries.get(location)?;
        let file = self.entries.get(self.entries.get(location.scope?)?.file?)?;
        Some((file.filename?.trim_matches('"').to_owned(), location.line.filter(|&line| line > 0)?))
    }
}
