//! What `analyze` prints.

use crate::lang::diagnostic::inert;
use crate::{KnownBits, ValueFacts};

const HEADINGS: [&str; 6] = ["value", "type", "known bits", "sign bits", "range", "demanded"];
/// A longer cell pushes only its own line out.
const WIDEST_COLUMN: usize = 128;

type Line = [String; HEADINGS.len()];

/// The narrower of the signed and the unsigned range.
fn range(KnownBits { signed, unsigned, .. }: &KnownBits) -> String {
    let is_signed = signed.end().abs_diff(*signed.start()) < unsigned.end() - unsigned.start();
    if is_signed { format!("{signed:?}") } else { format!("{unsigned:?}") }
}

fn cells(ValueFacts { name, operation, known, demanded, .. }: &ValueFacts) -> Line {
    let value = if operation.is_empty() { name.clone() } else { format!("{name} = {operation}") };
    let (width, sign_bits) = (known.width.to_string(), known.sign_bits.to_string());
    [inert(&value), width, known.pattern.clone(), sign_bits, range(known), format!("{demanded:#x}")]
}

/// A line for each value, under a title that may be empty.
pub fn table(title: &str, rows: &[ValueFacts]) -> String {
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
