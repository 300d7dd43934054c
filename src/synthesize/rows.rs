//! A text of examples, one a line: the inputs, and last the output. `?` is a digit, or a whole output, that does not matter.

use crate::engine::enumerate::Point;
use crate::ir::Width;
use crate::ir::lane::ones_of;
use crate::lang::{self, Error, LINE_ENDS, Result};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Each row is a part of the one proof.
const MAX_ROWS: usize = 4_096;
const MAX_INPUTS: usize = 8;

pub(crate) struct Rows {
    pub names: Vec<String>,
    /// Of the inputs and of the output.
    pub width: Width,
    pub points: Vec<Point>,
}

/// A number, and the bits of it that do not matter.
#[derive(Clone, Copy)]
struct Cell {
    value: i128,
    open: u64,
}

/// The spans of a line's words, up to a comment.
fn words(line: &str) -> Vec<Range<usize>> {
    let is_separator = |letter: char| lang::is_blank(letter) || ",:;|=>\"".contains(letter);
    let (mut words, mut start) = (Vec::new(), 0);
    while let Some(first) = line[start..].chars().next() {
        let rest = &line[start..];
        if first == '#' || rest.starts_with("//") {
            break;
        }
        if is_separator(first) || rest.starts_with("->") {
            start += first.len_utf8();
            continue;
        }
        let quoted = rest.get(2..).and_then(|after| after.rfind('\'').filter(|_| first == '\'').and(after.find('\'')));
        let plain = [rest.find(is_separator), rest.find("->"), rest.find('#')].into_iter().flatten().min();
        let length = quoted.map_or(plain.unwrap_or(rest.len()), |end| end + 3);
        words.push(start..start + length);
        start += length;
    }
    words
}

fn cell(word: &str) -> Option<Cell> {
    let exactly = |value: i128| Some(Cell { value, open: 0 });
    match word.as_bytes() {
        b"?" | b"-" | b"*" => return Some(Cell { value: 0, open: u64::MAX }),
        &[b'\'', letter, b'\''] => return exactly(letter.into()),
        &[b'\'', b'\\', letter, b'\''] => {
            return exactly(b"0tnr\\".iter().position(|&known| known == letter).map(|at| [0, 9, 10, 13, 92][at])?);
        }
        _ => {}
    }
    let number = lang::number(&word.replace('?', "0"))?;
    let value = i128::from(u64::try_from(number.magnitude).ok()?) * if number.is_negative { -1 } else { 1 };
    let highest = match word.get(..2) {
        _ if !word.contains('?') => return exactly(value).filter(|_| value >= i64::MIN.into()),
        Some("0x") => "f",
        Some("0b") => "1",
        _ => return None,
    };
    Some(Cell { value, open: u64::try_from(lang::number(&word.replace('?', highest))?.magnitude).ok()? ^ value as u64 })
}

/// `least` is the width, unless some number needs more.
pub(super) fn read(text: &str, least: Width) -> Result<Rows> {
    let mut names: Vec<String> = Vec::new();
    let mut lines: Vec<(Range<usize>, Vec<Cell>)> = Vec::new();
    let mut start = 0;
    for line in text.split_inclusive(LINE_ENDS) {
        let spans: Vec<Range<usize>> =
            words(line).into_iter().map(|word| start + word.start..start + word.end).collect();
        start += line.len();
        let Some((last, inputs)) = spans.split_last() else { continue };
        let whole = spans[0].start..last.end;
        if !(1..=MAX_INPUTS).contains(&inputs.len()) || (!names.is_empty() && inputs.len() != names.len()) {
            let count = if names.is_empty() {
                format!("1 to {MAX_INPUTS} inputs")
            } else {
                "as many inputs as the first row has".into()
            };
            return Err(Error::at(whole, format!("expected {count}, and then an output")));
        }
        let is_name = |span: &Range<usize>| {
            let word = &text[span.clone()];
            word.starts_with(|first: char| first.is_ascii_alphabetic())
                && word.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
        };
        if names.is_empty() && inputs.iter().all(is_name) {
            names = inputs.iter().map(|span| text[span.clone()].to_owned()).collect();
            if (1..names.len()).any(|at| names[..at].contains(&names[at])) {
                return Err(Error::at(whole, "two inputs have one name"));
            }
            continue;
        }
        names.extend(
            ["x", "y", "z", "w", "a", "b", "c", "d"][names.len()..inputs.len()].iter().map(|&name| name.to_owned()),
        );
        let expected = "expected a number of up to 64 bits, such as 12, -3, 0x1f, 0b1?0 or 'a'";
        let cells = spans.iter().map(|span| cell(&text[span.clone()]).ok_or_else(|| Error::at(span.clone(), expected)));
        lines.push((whole, cells.collect::<Result<_>>()?));
    }
    let fits = |width: Width| {
        let mut cells = lines.iter().flat_map(|(_, cells)| cells);
        cells.all(|cell| width.fit(cell.value < 0, cell.value.unsigned_abs()).is_some())
    };
    let width = [least.min(Width::I64), Width::I32.max(least), Width::I64]
        .into_iter()
        .find(|&width| fits(width))
        .unwrap_or(Width::I64);
    let points = expand(&lines, width)?;
    if points.is_empty() {
        return Err(Error::at(
            0..0,
            "this has no row with an output; a row is some inputs and then an output, as in `3 4 -> 7`",
        ));
    }
    Ok(Rows { names, width, points })
}

/// One point for each input that some row covers.
fn expand(lines: &[(Range<usize>, Vec<Cell>)], width: Width) -> Result<Vec<Point>> {
    let ones = width.mask() as u64;
    let (mut points, mut places): (Vec<Point>, FxHashMap<Vec<u64>, usize>) = Default::default();
    for (span, cells) in lines {
        let (output, inputs) = cells.split_last().expect("a row has an output");
        let open: Vec<(usize, u32)> = (0..inputs.len())
            .flat_map(|at| ones_of((inputs[at].open & ones).into()).map(move |bit| (at, bit)))
            .collect();
        let (mask, value) = (!output.open & ones, output.value as u64 & !output.open & ones);
        for choice in (0..1u64 << open.len().min(32)).take_while(|_| mask != 0) {
            let mut values: Vec<u64> = inputs.iter().map(|cell| cell.value as u64 & ones).collect();
            open.iter().take(32).enumerate().for_each(|(place, &(at, bit))| values[at] |= (choice >> place & 1) << bit);
            let place = *places.entry(values.clone()).or_insert(points.len());
            if place == MAX_ROWS {
                return Err(Error::at(span.clone(), format!("a table may cover at most {MAX_ROWS} inputs")));
            }
            points.extend((place == points.len()).then_some(Point { inputs: values, value: 0, mask: 0 }));
            let point = &mut points[place];
            if (point.value ^ value) & point.mask & mask != 0 {
                return Err(Error::at(span.clone(), "an earlier row has another output for the same inputs"));
            }
            (point.value, point.mask) = (point.value | value, point.mask | mask);
        }
    }
    Ok(points)
}
