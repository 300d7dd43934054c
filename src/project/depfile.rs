//! The lists of source files that compilers write for make.

use std::path::PathBuf;

/// What the first rule depends on.
pub(super) fn prerequisites(text: &str) -> Vec<PathBuf> {
    let joined = text.replace("\\\n", " ");
    let rule = joined.lines().next().unwrap_or_default();
    let Some((_, list)) = rule.split_once(": ") else { return Vec::new() };
    // No path holds a NUL, so it can stand for an escaped space.
    let list = list.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    list.split_ascii_whitespace().map(|name| name.replace('\0', " ").into()).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_may_be_escaped_and_lines_continued() {
        let found = super::prerequisites("out: a.c my\\ dir/b.h \\\n  c$$\\#.h\n\nb.h:\n");
        assert_eq!(found, ["a.c", "my dir/b.h", "c$#.h"].map(std::path::PathBuf::from));
    }
}
