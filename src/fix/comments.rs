//! The comments of a patch. One that only narrates code that is gone goes with it, one that holds more moves to the new
//! code, and solved constants get a line that [says what they do](super::describe).
//!
//! A patch is proved without these. So each is a whole comment on lines of its own, and none can end in a line splice.

use super::candidate::Candidate;
use super::project::Language;
use super::source::{IGNORE, SourceFile, overlap, words};
use super::syntax;
use super::{describe, portability};
use crate::lang::Edit;
use std::ops::Range;
use tree_sitter::Node;

/// The words of a comment that gives a reason, a source, a limit or a task.
const INFORMATIVE: [&str; 30] = [
    "http",
    "https",
    "www",
    "todo",
    "fixme",
    "xxx",
    "hack",
    "note",
    "nb",
    "safety",
    "warning",
    "copyright",
    "license",
    "see",
    "rfc",
    "iso",
    "ieee",
    "spec",
    "section",
    "because",
    "must",
    "never",
    "assume",
    "assumes",
    "assuming",
    "bug",
    "workaround",
    "nolint",
    "undefined",
    "timing",
];
/// Those of one that is about a loop.
const OF_A_LOOP: [&str; 9] =
    ["loop", "loops", "iterate", "iterates", "iteration", "iterations", "until", "repeat", "repeatedly"];

fn has_any(text: &str, wanted: &[&str]) -> bool {
    words(text).any(|word| wanted.iter().any(|other| other.eq_ignore_ascii_case(word)))
}

/// Those within a span, and one that ends its last line.
fn within<'f>(file: &'f SourceFile, span: &Range<usize>) -> Vec<Node<'f>> {
    let rest = &file.text[span.end..];
    let span = span.start
        ..span.end
            + (rest.len() - rest.trim_start_matches([' ', '\t']).len())
            + usize::from(!file.text[..span.end].ends_with('\n'));
    let mut found = Vec::new();
    let mut pending = vec![file.root()];
    while let Some(node) = pending.pop() {
        if syntax::is_comment(node) {
            found.push(node);
        } else {
            pending.extend(node.children(&mut node.walk()).filter(|child| overlap(&child.byte_range(), &span)));
        }
    }
    found.sort_by_key(Node::start_byte);
    found
}

/// The start of the statement that a site is in, if that starts its line.
fn statement_start(candidate: &Candidate) -> Option<usize> {
    let (file, span) = (&candidate.at.file, &candidate.at.span);
    let first = file.root().descendant_for_byte_range(span.start, span.start + 1)?;
    let statement =
        [first].into_iter().chain(syntax::ancestors(first)).find(|node| node.parent().is_some_and(syntax::is_block))?;
    let start = if candidate.at.site.shape.is_expression() { statement.start_byte() } else { span.start };
    file.line_before(start).trim().is_empty().then_some(start)
}

fn is_informative(file: &SourceFile, comments: &[Node]) -> bool {
    comments.iter().any(|&comment| has_any(file.of(comment), &INFORMATIVE) || file.of(comment).contains(IGNORE))
}

/// Text that is not UTF-8 could not be written back as it was, and a line splice would take in the next line.
fn can_move(file: &SourceFile, comment: Node) -> bool {
    let text = file.of(comment);
    text.as_bytes() == &file.bytes[comment.byte_range()] && !text.contains('\\') && !text.contains("??/")
}

/// The words that show a comment to be about code that a patch removes: the names that go, and those for a loop.
fn stale_words(candidate: &Candidate) -> Vec<&str> {
    let (at, file) = (&candidate.at, &candidate.at.file);
    let patched = Edit::apply_to_bytes(&file.bytes[..at.function.span.end], &candidate.edits);
    let patched = String::from_utf8_lossy(&patched[at.function.span.start..]);
    let code_left: Vec<&str> = patched
        .lines()
        .map(|line| line.split("//").next().unwrap_or_default())
        .filter(|line| !line.trim_start().starts_with(['/', '*']))
        .collect();
    let edited =
        |edit: &Edit| file.root().descendant_for_byte_range(edit.span.start, edit.span.end).unwrap_or(file.root());
    let mut stale: Vec<&str> = candidate
        .edits
        .iter()
        .flat_map(|edit| syntax::descendants(edited(edit)))
        .filter(|&node| syntax::is_name(node) && at.function.span.contains(&node.start_byte()))
        .map(|name| file.of(name))
        .collect();
    stale.retain(|name| name.len() > 1 && !code_left.iter().any(|line| has_any(line, &[name])));
    if !at.site.shape.is_expression() {
        stale.extend(OF_A_LOOP);
    }
    stale
}

/// The lines of the comments just above some code, if they should go with it.
fn stale_lines_above(file: &SourceFile, span: &Range<usize>, is_stale: impl Fn(Node) -> bool) -> Option<Range<usize>> {
    let start = span.end - file.text[span.clone()].trim_start().len();
    if !file.line_before(start).trim().is_empty() {
        return None;
    }
    let above = syntax::comments_above(file, start);
    if !above.iter().copied().any(is_stale) || is_informative(file, &above) {
        return None;
    }
    let line_start = |offset: usize| offset - file.line_before(offset).len();
    Some(line_start(above[0].start_byte())..line_start(start))
}

/// A patch's edits with the stale comments removed too, and the comments in its old code that are to be kept.
fn without_stale_comments(candidate: &Candidate) -> (Vec<Edit>, Vec<&str>) {
    let file = &*candidate.at.file;
    let stale_words = stale_words(candidate);
    let is_stale = |comment: Node| has_any(file.of(comment), &stale_words);
    let mut edits = candidate.edits.clone();
    let mut kept = Vec::new();
    for (number, Edit { span, .. }) in candidate.edits.iter().enumerate() {
        // The first edit is the replacement. The others tidy declarations, whose comments go with them.
        let is_tidying = number > 0;
        let inner = within(file, span);
        for paragraph in inner.chunk_by(|a, b| file.text[a.end_byte()..b.start_byte()].trim().is_empty()) {
            let first = paragraph[0];
            if first.start_byte() < span.end {
                if is_informative(file, paragraph) && paragraph.iter().all(|&comment| can_move(file, comment)) {
                    kept.extend(paragraph.iter().map(|&comment| file.of(comment).trim_end()));
                }
            } else if !is_informative(file, &[first]) && (is_tidying || is_stale(first)) {
                let with_comment = span.start..first.start_byte() + file.of(first).trim_end().len();
                edits[number].span = if is_tidying { file.with_own_line(with_comment) } else { with_comment };
            }
        }
        let removes_statement = is_tidying && file.text[span.clone()].contains(';');
        if let Some(lines) = stale_lines_above(file, span, |comment| removes_statement || is_stale(comment))
            && edits.iter().all(|known| !overlap(&known.span, &lines))
        {
            edits.push(Edit::remove(lines));
        }
    }
    (edits, kept)
}

/// The edits of a patch as it is written: those that were proved, with their comments and directives.
pub(super) fn final_edits(candidate: &Candidate) -> Vec<Edit> {
    let (at, file) = (&candidate.at, &candidate.at.file);
    let start = statement_start(candidate);
    let is_block_style = file.language == Language::C && (at.style.is_c89 || !file.text.contains("// "));
    let description = start.and_then(|_| describe::description(candidate));
    let description =
        description.map(|text| if is_block_style { format!("/* {text} */") } else { format!("// {text}") });
    if let Ok(Some(guard)) = portability::guard(at, &candidate.code) {
        let lines: Vec<&str> = description.iter().chain([&candidate.code]).map(String::as_str).collect();
        return vec![portability::guarded(at, guard, &lines.join(&file.separator(&at.span)))];
    }

    let (mut edits, mut lines) = without_stale_comments(candidate);
    lines.extend(description.as_deref());
    if let Some(start) = start.filter(|_| !lines.is_empty()) {
        let separator = file.separator(&(start..at.span.end));
        let text = lines.join(&separator) + &separator;
        if start == at.span.start {
            edits[0].text.insert_str(0, &text);
        } else {
            edits.push(Edit { span: start..start, text });
        }
    }
    edits
}
