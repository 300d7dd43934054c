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
fn within<'f>(file: &'f SourceFile, span: &std::ops::Range<usize>) -> Vec<Node<'f>> {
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

/// The edits of a patch as it is written: those that were proved, with their comments and directives.
pub(super) fn dressed(candidate: &Candidate) -> Vec<Edit> {
    let (at, file) = (&candidate.at, &candidate.at.file);
    let separator = statement_start(candidate).map(|start| (start, file.separator(&(start..at.span.end))));
    let is_block_style = file.language == Language::C && (at.style.is_c89 || !file.text.contains("// "));
    let description = describe::description(candidate).filter(|_| separator.is_some());
    let description =
        description.map(|text| if is_block_style { format!("/* {text} */") } else { format!("// {text}") });
    if let Ok(Some(guard)) = portability::guard(at, &candidate.code) {
        let lines: Vec<&str> = description.iter().chain([&candidate.code]).map(String::as_str).collect();
        return vec![portability::guarded(at, guard, &lines.join(&file.separator(&at.span)))];
    }

    let mut edits = candidate.edits.clone();
    let patched = String::from_utf8_lossy(
        &Edit::apply_to_bytes(&file.bytes[..at.function.span.end], &edits)[at.function.span.start..],
    )
    .into_owned();
    let code_left: Vec<&str> = patched
        .lines()
        .map(|line| line.split("//").next().unwrap_or_default())
        .filter(|line| !line.trim_start().starts_with(['/', '*']))
        .collect();
    let mut gone: Vec<&str> = edits
        .iter()
        .flat_map(|edit| {
            syntax::descendants(
                file.root().descendant_for_byte_range(edit.span.start, edit.span.end).unwrap_or(file.root()),
            )
        })
        .filter(|&node| syntax::is_name(node) && at.function.span.contains(&node.start_byte()))
        .map(|name| file.of(name))
        .collect();
    gone.retain(|name| name.len() > 1 && !code_left.iter().any(|line| has_any(line, &[name])));
    gone.extend(OF_A_LOOP.iter().filter(|_| !at.site.shape.is_expression()));
    // Text that is not UTF-8 could not be written back as it was.
    let can_move = |comment: &Node| {
        file.of(*comment).as_bytes() == &file.bytes[comment.byte_range()]
            && !file.of(*comment).contains(['\\'])
            && !file.of(*comment).contains("??/")
    };
    let is_informative = |comments: &[Node]| {
        comments.iter().any(|comment| has_any(file.of(*comment), &INFORMATIVE) || file.of(*comment).contains(IGNORE))
    };

    let mut moved: Vec<&str> = Vec::new();
    for (number, edit) in candidate.edits.iter().enumerate() {
        let inner = within(file, &edit.span);
        for paragraph in inner.chunk_by(|a, b| file.text[a.end_byte()..b.start_byte()].trim().is_empty()) {
            let is_inside = paragraph[0].start_byte() < edit.span.end;
            if is_inside && is_informative(paragraph) && paragraph.iter().all(can_move) {
                moved.extend(paragraph.iter().map(|&comment| file.of(comment).trim_end()));
            } else if !is_inside
                && !is_informative(&paragraph[..1])
                && (number > 0 || has_any(file.of(paragraph[0]), &gone))
            {
                let end = paragraph[0].start_byte() + file.of(paragraph[0]).trim_end().len();
                edits[number].span =
                    if number > 0 { file.with_own_line(edit.span.start..end) } else { edit.span.start..end };
            }
        }
        let start =
            edit.span.start + (file.text[edit.span.clone()].len() - file.text[edit.span.clone()].trim_start().len());
        let leading =
            if file.line_before(start).trim().is_empty() { syntax::comments_above(file, start) } else { Vec::new() };
        let is_whole_statement = number > 0 && file.text[edit.span.clone()].contains(';');
        let is_stale = is_whole_statement || leading.iter().any(|comment| has_any(file.of(*comment), &gone));
        if let (Some(first), true) = (leading.first(), is_stale && !is_informative(&leading)) {
            let span =
                first.start_byte() - file.line_before(first.start_byte()).len()..start - file.line_before(start).len();
            edits.extend(edits.iter().all(|known| !overlap(&known.span, &span)).then(|| Edit::remove(span)));
        }
    }
    let lines: Vec<&str> = moved.into_iter().chain(description.as_deref()).collect();
    if let Some((start, separator)) = separator.filter(|_| !lines.is_empty()) {
        let text = lines.join(&separator) + &separator;
        if start == at.span.start {
            edits[0].text.insert_str(0, &text);
        } else {
            edits.push(Edit { span: start..start, text });
        }
    }
    edits
}
