//! A patch as a unified diff.

use similar::{Algorithm, ChangeTag, capture_diff_slices, group_diff_ops};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// How many lines a diff shows round a change.
const CONTEXT_LINES: usize = 3;

/// A file's name as a diff has it, in quotes where `git apply` and `patch` need them.
fn diff_name(side: &str, path: &Path) -> Vec<u8> {
    let bytes = path.strip_prefix("/").unwrap_or(path).as_os_str().as_bytes();
    let needs_escape = |byte: &u8| byte.is_ascii_control() || b"\"\\".contains(byte);
    if !bytes.iter().any(needs_escape) {
        // A tab after a name tells `patch` that the spaces before it belong to the name.
        return [side.as_bytes(), bytes, if bytes.contains(&b' ') { b"\t" } else { b"" }].concat();
    }
    let escaped = bytes
        .iter()
        .flat_map(|byte| if needs_escape(byte) { format!("\\{byte:03o}").into_bytes() } else { vec![*byte] });
    [b"\"", side.as_bytes(), &escaped.collect::<Vec<u8>>(), b"\""].concat()
}

/// As `git apply` and `patch -p1` take it, in the working folder. To them only a line feed ends a line.
pub(super) fn diff(path: &Path, old: &[u8], new: &[u8]) -> Vec<u8> {
    let [old, new] = [old, new].map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let mut text = [b"--- ", &diff_name("a/", path)[..], b"\n+++ ", &diff_name("b/", path), b"\n"].concat();
    for hunk in group_diff_ops(capture_diff_slices(Algorithm::Myers, &old, &new), CONTEXT_LINES) {
        text.extend(format!("{}\n", similar::udiff::UnifiedHunkHeader::new(&hunk)).bytes());
        for change in hunk.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            text.push(match change.tag() {
                ChangeTag::Equal => b' ',
                ChangeTag::Delete => b'-',
                ChangeTag::Insert => b'+',
            });
            text.extend(change.value());
            if !change.value().ends_with(b"\n") {
                text.extend(b"\n\\ No newline at end of file\n");
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_line_feed_ends_a_line_of_a_diff() {
        let diff = super::diff("a.c".as_ref(), b"a\rb\nc\r", b"a\rb\nd\n");
        assert_eq!(diff, b"--- a/a.c\n+++ b/a.c\n@@ -1,2 +1,2 @@\n a\rb\n-c\r\n\\ No newline at end of file\n+d\n");
    }
}
