//! The directives that a patch needs: the file's own guard round a builtin, and the header of a standard function.

use super::find::Located;
use super::source::words;
use super::syntax;
use crate::lang::Edit;
use tree_sitter::Node;

/// The `#if` line under which the file uses a builtin of `code`, if it asks which compiler it has before it does. The error
/// is why the patch cannot be put under the same.
pub(super) fn guard<'a>(at: &'a Located, code: &str) -> Result<Option<&'a str>, String> {
    let file = &at.file;
    let is_avoided = |builtin: &&str| file.text.contains(builtin) && !at.site.old_code.contains(builtin);
    let Some(builtin) = words(code).filter(|word| word.starts_with("__builtin_")).find(is_avoided) else {
        return Ok(None);
    };
    let asks =
        |text: &str| words(text).any(|word| matches!(word, "__GNUC__" | "__clang__" | "__has_builtin" | "_MSC_VER"));
    if !asks(&file.text) {
        return Ok(None);
    }
    let guard_of = |(offset, _): (usize, &str)| {
        let used = file.root().descendant_for_byte_range(offset, offset + 1)?;
        let conditionals = syntax::ancestors(used)
            .filter(|outer| outer.kind().starts_with("preproc_if") || outer.kind().starts_with("preproc_el"));
        // An outermost `#ifndef` keeps a header from being read twice.
        let [only] = conditionals.filter(|outer| !file.of(*outer).starts_with("#ifndef")).collect::<Vec<Node>>()[..]
        else {
            return None;
        };
        let line = file.of(only).lines().next()?.trim_end();
        let is_whole = only.kind().starts_with("preproc_if") && !line.ends_with('\\') && !line.contains("/*");
        (is_whole && asks(line) && !line.contains('!')).then_some(line)
    };
    let has_own_lines = file.with_own_line(at.span.clone()).start < at.span.start && at.site.shape.is_body();
    let line = file.text.match_indices(builtin).find_map(guard_of).filter(|_| has_own_lines);
    line.map(Some).ok_or_else(|| format!("the file uses `{builtin}` only with some compilers"))
}

/// The one edit that keeps the old body beside the new, for the compilers that the guard shuts out.
pub(super) fn guarded(at: &Located, guard: &str, code: &str) -> Edit {
    let (span, separator) = (at.file.with_own_line(at.span.clone()), at.file.separator(&at.span));
    let (end, old) = (separator.trim_end_matches([' ', '\t']), &at.file.text[span.clone()]);
    Edit { text: format!("{guard}{separator}{code}{end}#else{end}{old}#endif{end}"), span }
}

pub(super) fn needs_bit_header(code: &str) -> bool {
    code.contains("std::")
}

/// The edit that includes `<bit>`, unless the file does: after the last standard header above the site, or else at the top.
pub(super) fn bit_header(at: &Located) -> Option<Edit> {
    let file = &at.file;
    let is_entered = |node: Node| {
        node.parent().is_none() || file.of(node).starts_with("#ifndef") && node.byte_range().contains(&at.span.start)
    };
    let mut above = syntax::descendants_within(file.root(), is_entered);
    above.retain(|&node| !is_entered(node) && node.start_byte() < at.span.start);
    let includes: Vec<&Node> =
        above.iter().filter(|node| node.kind() == "preproc_include" && file.of(**node).contains('<')).collect();
    if includes.iter().any(|include| file.of(**include).contains("<bit>")) {
        return None;
    }
    let first_code = above.iter().find(|node| !matches!(node.kind(), "identifier" | "preproc_def" | "preproc_call"))?;
    let offset = includes.last().map_or_else(
        || {
            syntax::comments_above(file, first_code.start_byte())
                .first()
                .map_or(first_code.start_byte(), |comment| comment.start_byte())
        },
        |last| last.end_byte(),
    );
    let end = if file.text.contains("\r\n") { "\r\n" } else { "\n" };
    Some(Edit {
        span: offset..offset,
        text: format!("#include <bit>{end}{}", if includes.is_empty() { end } else { "" }),
    })
}
