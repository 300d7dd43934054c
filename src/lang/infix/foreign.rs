//! What to say of a text that could not be read, if it is in a language that only looks like C.

const RUST: &str = "this looks like Rust: put it in a `pub fn` in a `.rs` file, and give bitsat that file";
const GO: &str = "this looks like Go, which bitsat does not read: write it as C, with `& ~` for `&^`, and with brackets round each \
    shift and `&`, which bind more tightly in Go";
const C_SHARP: &str = "this looks like C#, which bitsat does not read: write it as a C function, with `popcount(x)` and its kin for \
    `BitOperations`, and mask each shift's amount, as C# does";

/// Each hint, with the marks that call for it.
const HINTS: [(&str, &[&str]); 3] = [
    (GO, &["func ", ":=", "&^", "bits.", "uint32(", "uint64("]),
    (
        C_SHARP,
        &["BitOperations.", "unchecked", "static uint ", "static ulong ", "static ushort ", ") => ", "using System"],
    ),
    (
        RUST,
        &[
            "fn ",
            "let ",
            " as u",
            " as i",
            ".wrapping_",
            "_ones()",
            "_zeros()",
            ".rotate_",
            ".swap_bytes",
            "u32::",
            "u64::",
            "_bits()",
        ],
    ),
];

pub(crate) fn hint(text: &str) -> Option<&'static str> {
    let has = |mark: &&str| {
        let is_inside_word = |at: usize| {
            mark.starts_with(char::is_alphabetic)
                && text[..at].ends_with(|last: char| last.is_alphanumeric() || last == '_')
        };
        text.match_indices(mark).any(|(at, _)| !is_inside_word(at))
    };
    HINTS.iter().find(|(_, marks)| marks.iter().any(has)).map(|&(hint, _)| hint)
}
