//! The functions in a compiler's output, and where the source defines each.
//!
//! Compilers print one definition or metadata node to a line, which is all that this relies on. It decides only which
//! functions are looked at and what they are called, never what they mean.

use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

#[derive(Clone, Debug)]
pub(crate) struct Definition {
    /// Without its `@` and its quotes.
    pub symbol: String,
    /// As the debug info has it. Code that the compiler made up has none.
    pub file: Option<PathBuf>,
    pub line: u32,
    /// Whether only this unit can call it, and does.
    pub is_helper: bool,
}

impl Definition {
    /// Whether its name is one that only the compiler and its headers may use, such as `_mm_add_epi8`.
    pub(super) fn is_reserved(&self) -> bool {
        demangled(&self.symbol).as_ref().unwrap_or(&self.symbol).starts_with('_')
    }
}

/// A Rust or C++ symbol as its source spells it.
pub(crate) fn demangled(symbol: &str) -> Option<String> {
    // Rust's older scheme is a subset of C++'s, so it is tried first.
    if let Ok(name) = rustc_demangle::try_demangle(symbol) {
        return Some(format!("{name:#}"));
    }
    // Without the prefix, `f` would be read as the type `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    cpp_demangle::Symbol::new(symbol).ok()?.demangle().ok()
}

/// The bytes that LLVM writes as `\C3\A9`, and its `\\`.
fn unescaped(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        match escape.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => {
                bytes.push(byte);
                rest = &escape[2..];
            }
            None => {
                bytes.push(b'\\');
                rest = escape.strip_prefix('\\').unwrap_or(escape);
            }
        }
    }
    bytes.extend(rest.bytes());
    bytes
}

/// The quoted string or the word that `text` starts with, as it is written there.
pub(super) fn first_word(text: &str) -> &str {
    let is_in_word = |character: char| character.is_ascii_alphanumeric() || "_.$-!".contains(character);
    let length = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|inside| inside + 2),
        None => text.find(|character| !is_in_word(character)),
    };
    &text[..length.unwrap_or(text.len())]
}

/// What a word from [`first_word`] stands for.
pub(super) fn meaning(word: &str) -> String {
    String::from_utf8_lossy(&unescaped(word.trim_matches('"'))).into_owned()
}

fn word_after<'a>(line: &'a str, mark: &str) -> Option<&'a str> {
    line.split_once(mark).map(|(_, rest)| first_word(rest))
}

/// The symbol that a line starts to define.
pub(super) fn defined_symbol(line: &str) -> Option<String> {
    word_after(line.strip_prefix("define")?, " @").map(meaning)
}

/// The nodes of debug info, by their numbers.
struct Nodes<'a> {
    by_number: FxHashMap<&'a str, &'a str>,
}

impl<'a> Nodes<'a> {
    fn of(text: &'a str) -> Nodes<'a> {
        let metadata = text.lines().filter(|line| line.starts_with('!'));
        Nodes { by_number: metadata.filter_map(|line| line.split_once(" = ")).collect() }
    }

    /// The node whose number follows `mark`.
    fn after(&self, line: &str, mark: &str) -> Option<&'a str> {
        self.by_number.get(word_after(line, mark)?).copied()
    }
}

pub(super) fn scan(text: &str) -> Vec<Definition> {
    let nodes = Nodes::of(text);
    let uses = text.lines().filter(|line| !line.starts_with("define")).flat_map(|line| line.split('@').skip(1));
    let used: FxHashSet<String> = uses.map(|rest| meaning(first_word(rest))).collect();

    let mut definitions = Vec::new();
    for header in text.lines() {
        let Some(symbol) = defined_symbol(header) else { continue };
        let subprogram = nodes.after(header, " !dbg ").unwrap_or_default();
        let file = nodes.after(subprogram, " file: ").and_then(|file| word_after(file, "filename: "));
        let is_private = subprogram.contains("DISPFlagLocalToUnit") || header.starts_with("define linkonce_odr");
        definitions.push(Definition {
            file: file.map(|name| OsString::from_vec(unescaped(name.trim_matches('"'))).into()),
            line: word_after(subprogram, " line: ").and_then(|line| line.parse().ok()).unwrap_or(0),
            is_helper: is_private && used.contains(&symbol),
            symbol,
        });
    }
    definitions
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_demangled_only_if_they_are_mangled() {
        assert_eq!(demangled("_ZN5input1f17h0ced12171a36d261E").as_deref(), Some("input::f"));
        assert_eq!(demangled("_ZN3lib4rotlEjj").as_deref(), Some("lib::rotl(unsigned int, unsigned int)"));
        assert_eq!(demangled("f"), None);
    }

    #[test]
    fn a_definition_has_its_file_and_line() {
        let text = r#"define internal i8 @"\C3\A9"(i8 %x) #0 !dbg !4 {
define void @made_up() {
  call i8 @"\C3\A9"(i8 0)
!4 = distinct !DISubprogram(name: "g", scope: !5, file: !5, line: 7, spFlags: DISPFlagLocalToUnit)
!5 = !DIFile(filename: "a\\b\22.c", directory: ".")"#;
        let [first, second] = &scan(text)[..] else { panic!("there are two") };
        assert_eq!((first.symbol.as_str(), first.line, first.is_helper), ("é", 7, true));
        assert_eq!(first.file, Some("a\\b\".c".into()));
        assert_eq!((second.symbol.as_str(), &second.file), ("made_up", &None));
    }
}
