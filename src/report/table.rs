//! What `analyze` prints.

use super::text::inert;
use crate::engine::analysis::Facts;
use crate::rewrite::survey::Row;

const HEADINGS: [&str; 6] = ["value", "type", "known bits", "sign bits", "range", "demanded"];
/// A longer cell pushes only its own line out.
const WIDEST_COLUMN: usize = 128;

type Line = [String; HEADINGS.len()];

/// The narrower of the signed and the unsigned range.
fn range(facts: &Facts) -> String {
    let width = facts.width();
    let (low, high) = (facts.unsigned.min.value, facts.unsigned.max.value);
    let (signed_low, signed_high) = (width.signed(facts.signed.min.value), width.signed(facts.signed.max.value));
    if signed_high.abs_diff(signed_low) < high - low {
        format!("{signed_low}..={signed_high}")
    } else {
        format!("{low}..={high}")
    }
}

fn cells(row: &Row) -> Line {
    let value = if row.term.is_empty() { row.name.clone() } else { format!("{} = {}", row.name, row.term) };
    [
        inert(&value),
        row.facts.width().to_string(),
        row.facts.pattern(),
        row.facts.sign_bits().to_string(),
        range(&row.facts),
        format!("{:#x}", row.demanded),
    ]
}

pub(crate) fn table(title: &str, rows: &[Row]) -> String {
    let mut lines: Vec<Line> = vec![HEADINGS.map(str::to_owned)];
    lines.extend(rows.iter().map(cells));
    let mut sizes = [0; HEADINGS.len()];
    for line in &lines {
        for (size, cell) in sizes.iter_mut().zip(line) {
            *size = cell.chars().count().clamp(*size, WIDEST_COLUMN);
        }
    }

    let mut text = if title.is_empty() { String::new() } else { inert(title) + "\n" };
    for line in &lines {
        let padded: String = line.iter().zip(sizes).map(|(cell, size)| format!("{cell:size$}  ")).collect();
        text += padded.trim_end();
        text.push('\n');
    }
    text
}
