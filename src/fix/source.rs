//! The user's files, and edits to them.

use crate::fix::project::Language;
use crate::lang::Edit;
use rustc_hash::FxHashMap;
use std::ops::{Range, RangeInclusive};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use tree_sitter::{Node, Parser, Tree};

/// A comment with these words silences what follows it.
pub(super) const IGNORE: &str = "bitsat: ignore";

pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The identifiers and numbers of a text.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|word| !word.is_empty())
}

pub(crate) struct SourceFile {
    /// Absolute, with no links.
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    /// The same at every offset, but with `?` for a byte that is not UTF-8, and in C a line feed for a lone carriage return.
    pub text: String,
    pub(super) language: Language,
    line_starts: Vec<usize>,
    tree: OnceLock<Tree>,
    silenced: OnceLock<Vec<usize>>,
}

impl SourceFile {
    fn new(path: PathBuf, bytes: Vec<u8>, language: Language) -> SourceFile {
        let mut plain = bytes.clone();
        for at in 0..plain.len() {
            if language != Language::Rust && plain[at] == b'\r' && plain.get(at + 1) != Some(&b'\n') {
                plain[at] = b'\n';
            }
        }
        let text: String =
            plain.utf8_chunks().map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len())).collect();
        let line_starts = [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        SourceFile { path, bytes, text, language, line_starts, tree: OnceLock::new(), silenced: OnceLock::new() }
    }

    /// The text as it is written, with its macros, its comments and the code that this build leaves out.
    pub(super) fn root(&self) -> Node<'_> {
        let parse = || {
            let grammar = match self.language {
                Language::C => tree_sitter_c::LANGUAGE,
                Language::Cpp => tree_sitter_cpp::LANGUAGE,
                Language::Rust => tree_sitter_rust::LANGUAGE,
            };
            let mut parser = Parser::new();
            parser.set_language(&grammar.into()).expect("the grammar is of this version");
            parser.parse(&self.text, None).expect("it has a language and no time limit")
        };
        self.tree.get_or_init(parse).root_node()
    }

    pub(super) fn of(&self, node: Node) -> &str {
        &self.text[node.byte_range()]
    }

    /// From 1.
    pub(super) fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub(super) fn lines_of(&self, span: &Range<usize>) -> RangeInclusive<usize> {
        self.line_of(span.start)..=self.line_of(span.end)
    }

    /// Of a line, without its indentation.
    pub(super) fn span_of_line(&self, line: usize) -> Option<Range<usize>> {
        let start = *self.line_starts.get(line.checked_sub(1)?)?;
        let text = self.text[start..].lines().next().unwrap_or_default();
        Some(
            start + text.len() - text.trim_start().len()
                ..start + text.trim_end().len().max(text.len() - text.trim_start().len()),
        )
    }

    /// Of a place in debug info. clang counts columns in bytes, and rustc in characters.
    pub(super) fn offset(&self, line: usize, column: usize) -> Option<usize> {
        let (start, before) = (*self.line_starts.get(line.checked_sub(1)?)?, column.checked_sub(1)?);
        if self.language != Language::Rust {
            return Some(start + before);
        }
        let mut letters = self.text[start..].char_indices().skip_while(|&(_, letter)| letter == '\u{feff}');
        letters.nth(before).map(|(at, _)| start + at)
    }

    /// What stands before `offset` on its line.
    pub(super) fn line_before(&self, offset: usize) -> &str {
        &self.text[self.line_starts[self.line_of(offset) - 1]..offset]
    }

    /// What to put between statements that replace `span`: a line break and their indentation, or in code that is all
    /// on one line, a space.
    pub(super) fn separator(&self, span: &Range<usize>) -> String {
        let end = self.text[span.start..].find('\n').map(|at| span.start + at).or_else(|| self.text.rfind('\n'));
        let newline = match end.map(|end| &self.bytes[..=end]) {
            Some([.., b'\r', b'\n']) => "\r\n",
            Some([.., b'\r']) => "\r",
            _ => "\n",
        };
        let before = self.line_before(span.start);
        if before.trim().is_empty() {
            return format!("{newline}{before}");
        }
        let Some((_, last_line)) = self.text[span.clone()].rsplit_once('\n') else { return " ".to_owned() };
        format!("{newline}{}", &last_line[..last_line.len() - last_line.trim_start().len()])
    }

    /// The span of a statement with its line, if it has that to itself.
    pub(super) fn with_own_line(&self, span: Range<usize>) -> Range<usize> {
        let before = self.line_before(span.start);
        let after = self.text[span.end..].split_inclusive('\n').next().unwrap_or("");
        if before.trim().is_empty() && after.trim().is_empty() {
            return span.start - before.len()..span.end + after.len();
        }
        span.start..span.end + (after.len() - after.trim_start_matches(' ').len())
    }

    /// The lines that `bitsat: ignore` applies to: its own, and the next that holds code.
    fn silenced_lines(&self) -> Vec<usize> {
        let mut silenced = Vec::new();
        let mut is_pending = false;
        for (index, line) in self.text.lines().enumerate() {
            let code = line.trim_start();
            let is_comment =
                code.is_empty() || code == "*" || ["//", "/*", "* ", "*/"].iter().any(|mark| code.starts_with(mark));
            if line.contains(IGNORE) {
                silenced.push(index + 1);
                is_pending = true;
            } else if is_pending && !is_comment {
                silenced.push(index + 1);
                is_pending = false;
            }
        }
        silenced
    }

    pub(super) fn is_silenced(&self, span: &Range<usize>) -> bool {
        let lines = self.lines_of(span);
        self.silenced.get_or_init(|| self.silenced_lines()).iter().any(|line| lines.contains(line))
    }

    /// The file with the tokens of some edits, spaced so that all else keeps its line and if it can its column. An assertion or a panic quotes
    /// those, and would otherwise be other code than it was. An edit holds no comment and no directive.
    pub(super) fn edited_in_place(&self, edits: Vec<&Edit>) -> Vec<u8> {
        let spaced = |edit: &Edit| {
            let new = edit.text.replace(['\r', '\n'], " ");
            match self.text[edit.span.clone()].rsplit_once('\n') {
                Some((lines, last)) => {
                    new + &"\n".repeat(lines.matches('\n').count() + 1) + &" ".repeat(last.chars().count())
                }
                None => format!("{new:0$}", self.text[edit.span.clone()].chars().count()),
            }
        };
        let edits: Vec<Edit> =
            edits.into_iter().map(|edit| Edit { span: edit.span.clone(), text: spaced(edit) }).collect();
        Edit::apply_to_bytes(&self.bytes, &edits)
    }
}

/// Each file is read once, by whatever path, link or unit it is come to.
#[derive(Default)]
pub(super) struct Sources(Mutex<FxHashMap<(u64, u64), Arc<SourceFile>>>);

impl Sources {
    /// `language` is that of the unit, which a header's name does not tell.
    pub fn get(&self, path: &Path, language: Language) -> Result<Arc<SourceFile>, String> {
        let named = |error: std::io::Error| format!("{}: {error}", path.display());
        let identity = path.metadata().map(|file| (file.dev(), file.ino())).map_err(named)?;
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(file) = known.get(&identity) {
            return Ok(file.clone());
        }
        let file = Arc::new(SourceFile::new(path.to_owned(), std::fs::read(path).map_err(named)?, language));
        known.insert(identity, file.clone());
        Ok(file)
    }
}
