//! The lists of source files that compilers write for make. Each compiler escapes names in its own way.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

/// The names in clang's first rule, with its target first.
fn clang_words(mut text: &[u8]) -> Vec<Vec<u8>> {
    let mut words = Vec::new();
    let mut word = Vec::new();
    loop {
        text = match text {
            [b'\\', byte @ (b' ' | b'#'), rest @ ..] | [b'$', byte @ b'$', rest @ ..] => {
                word.push(*byte);
                rest
            }
            [b'\\', b'\n', rest @ ..] | [b' ', rest @ ..] => {
                words.push(std::mem::take(&mut word));
                rest
            }
            [] | [b'\n', ..] => break,
            [byte, rest @ ..] => {
                word.push(*byte);
                rest
            }
        };
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// The file under `folder` whose path is `parts`, joined by slashes or backslashes. Slashes are tried first.
fn existing(directory: &Path, folder: &Path, parts: &[&[u8]]) -> Option<PathBuf> {
    if parts.is_empty() {
        return Some(folder.to_owned());
    }
    (1..=parts.len()).find_map(|count| {
        let path = folder.join(OsStr::from_bytes(&parts[..count].join(&b'\\')));
        if directory.join(&path).exists() { existing(directory, &path, &parts[count..]) } else { None }
    })
}

/// The files in a list by clang, which ran in `directory`. It writes a backslash as a slash, so only the disk can tell.
pub(super) fn prerequisites(text: &[u8], directory: &Path) -> Vec<PathBuf> {
    let file = |name: &Vec<u8>| {
        let parts: Vec<&[u8]> = name.split(|&byte| byte == b'/').collect();
        let root = Path::new(if name.starts_with(b"/") { "/" } else { "" });
        existing(directory, root, &parts).unwrap_or_else(|| OsStr::from_bytes(name).into())
    };
    clang_words(text).iter().skip(1).map(file).collect()
}

/// The files in a list by rustc. It escapes only spaces, but gives each file an empty rule on a line of its own.
pub(super) fn rust_prerequisites(text: &[u8]) -> Vec<PathBuf> {
    let file = |line: &[u8]| {
        let mut name = Vec::new();
        for &byte in line.strip_suffix(b":")? {
            // A bare space is in a comment, or in a rule that is not empty.
            if byte == b' ' && name.pop() != Some(b'\\') {
                return None;
            }
            name.push(byte);
        }
        Some(OsString::from_vec(name).into())
    };
    text.split(|&byte| byte == b'\n').filter_map(file).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(names: &[&[u8]]) -> Vec<PathBuf> {
        names.iter().map(|name| OsStr::from_bytes(name).into()).collect()
    }

    #[test]
    fn names_may_be_escaped_and_lines_continued() {
        let text = b"out: a.c my\\ dir/b.h \\\n  c$$\\#.h \xf6:\\ '\"\t.h\n\nb.h:\n";
        assert_eq!(prerequisites(text, Path::new("")), paths(&[b"a.c", b"my dir/b.h", b"c$#.h", b"\xf6: '\"\t.h"]));
    }

    #[test]
    fn a_backslash_that_clang_wrote_as_a_slash_is_found() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a\\b/c\\ d.h");
        std::fs::create_dir(folder.path().join("a")).unwrap();
        std::fs::create_dir(file.parent().unwrap()).unwrap();
        std::fs::write(&file, "").unwrap();
        let text = format!("out: a/b/c/\\ d.h {}/a/b/c/\\ d.h\n", folder.path().display());
        assert_eq!(prerequisites(text.as_bytes(), folder.path()), ["a\\b/c\\ d.h".into(), file]);
    }

    #[test]
    fn rustc_escapes_only_spaces() {
        let text = b"out.d: $$\\#.rs a:\\ b\\ c:\n\n$$\\#.rs:\na:\\ b\\:\nc::\n\n# env-dep:PATH=/bin:\n";
        assert_eq!(rust_prerequisites(text), paths(&[b"$$\\#.rs", b"a: b\\", b"c:"]));
    }
}
