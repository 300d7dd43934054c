//! Results as lines for a terminal.

use super::entry::Place;
use super::{Entry, Status};
use crate::optimize::survey::Row;
use std::collections::BTreeMap;

/// Text from an input, without the characters that a terminal would act on.
pub(super) fn inert(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

fn word(status: Status) -> String {
    format!("{status:?}").to_lowercase()
}

/// What a line is about. An expression needs no name.
fn subject(entry: &Entry, place: Option<&Place>) -> String {
    match place {
        Some(Place { file, line }) => inert(&format!("{file}:{line}: {}: ", entry.name)),
        None if entry.file == "<expression>" => String::new(),
        None => inert(&format!("{}: {}: ", entry.file, entry.name)),
    }
}

/// Runs of widths, as in `1-8 16 32`.
pub(super) fn widths(bits: &[u32]) -> String {
    let show =
        |run: &[u32]| if run.len() == 1 { run[0].to_string() } else { format!("{}-{}", run[0], run[run.len() - 1]) };
    bits.chunk_by(|a, b| a + 1 == *b).map(show).collect::<Vec<_>>().join(" ")
}

/// A result of `verify` or `prove`.
pub(crate) fn verdict(entry: &Entry) -> String {
    let name = if entry.file == "<expression>" { String::new() } else { format!(" {}", inert(&entry.name)) };
    let mut parts: Vec<String> = entry.reason.iter().cloned().collect();
    match &entry.widths_proved {
        _ if entry.all_widths => parts.push("at all widths".into()),
        Some(proved) if !proved.is_empty() && entry.counterexample.is_none() => {
            parts.push(format!("holds at widths {}", widths(proved)))
        }
        _ => {}
    }
    parts.extend((!entry.widths_unknown.is_empty()).then(|| format!("unknown at {}", widths(&entry.widths_unknown))));
    parts.extend(entry.method.as_ref().map(|method| format!("by {method}")));
    parts.extend(entry.timed_out.then(|| "the clock ended a query".into()));
    let mut text = format!("{}{name}: {}\n", word(entry.status), parts.join("; "));
    if let Some(case) = &entry.counterexample {
        text.extend(
            case.inputs.iter().map(|input| format!("  i{} {} = {}\n", input.width, inert(&input.name), input.value)),
        );
        let sides = if entry.widths_proved.is_some() { ["left", "right"] } else { ["source", "target"] };
        text.extend(
            sides
                .iter()
                .zip([&case.source, &case.target])
                .filter_map(|(side, value)| Some(format!("  {side}: {}\n", value.as_ref()?))),
        );
    }
    text
}

pub(crate) fn counts(entries: &[Entry]) -> String {
    let mut counts: BTreeMap<Status, usize> = BTreeMap::new();
    entries.iter().for_each(|entry| *counts.entry(entry.status).or_default() += 1);
    let parts: Vec<String> = counts.into_iter().map(|(status, count)| format!("{count} {}", word(status))).collect();
    if parts.is_empty() { "nothing to do".into() } else { parts.join(", ") }
}

/// The last line of `optimize`.
pub(crate) fn savings(entries: &[Entry]) -> String {
    let total = |cost: fn(&Entry) -> Option<u32>| entries.iter().filter_map(cost).map(u64::from).sum::<u64>();
    let (before, after) = (total(|entry| entry.cost_before), total(|entry| entry.cost_after));
    let unproved = entries.iter().filter(|entry| entry.left_unproved).count();
    match entries {
        [Entry { method: Some(method), .. }] => format!("cost {before} -> {after}, proved by {method}"),
        [Entry { reason: Some(reason), status, .. }] => format!("{}: {reason}", word(*status)),
        [_] if unproved > 0 => {
            format!("cost {before}; something cheaper was found but not proved, which `--effort deep` may do")
        }
        [_] => format!("cost {before}; nothing cheaper was found"),
        _ if before == after => format!("{}; cost {before}", counts(entries)),
        _ => format!("{}; cost {before} -> {after}, every change proved", counts(entries)),
    }
}

/// What `--check` lists: a line for each win.
pub(crate) fn findings(entry: &Entry) -> impl Iterator<Item = String> {
    entry.wins.iter().map(|win| {
        let value = win.value.as_ref().map_or(String::new(), |value| inert(value) + ": ");
        format!("{}{value}cost {} -> {}\n", subject(entry, win.source.as_ref()), win.cost_before, win.cost_after)
    })
}

/// Near misses and failures, and with `explains` the steps of each win.
pub(crate) fn remarks(entry: &Entry, explains: bool) -> Vec<String> {
    let mut lines = Vec::new();
    for (win, heading) in entry.wins.iter().zip(findings(entry)).filter(|_| explains) {
        lines.extend((entry.file != "<expression>").then(|| heading.trim_end().to_owned()));
        for (at, step) in win.steps.iter().enumerate() {
            lines.push(inert(&format!("  {}. {}: {} => {}", at + 1, step.name, step.from, step.to)));
            lines.extend((!step.because.is_empty()).then(|| inert(&format!("     because: {}", step.because))));
        }
        lines.extend((entry.file != "<expression>").then(|| format!("  proved by {}", win.method)));
    }
    lines.extend(
        entry
            .near_misses
            .iter()
            .map(|miss| format!("near miss: {}{}", subject(entry, miss.source.as_ref()), inert(&miss.message))),
    );
    let failure = entry.reason.as_ref().filter(|_| entry.status == Status::Failed);
    lines.extend(failure.map(|reason| format!("error: {}{reason}", subject(entry, None))));
    lines.extend(
        entry
            .timed_out
            .then(|| format!("warning: {}the clock ended a proof, so another run may differ", subject(entry, None))),
    );
    lines
}

/// What `analyze` prints.
pub(crate) fn table(title: &str, rows: &[Row]) -> String {
    let cells = |row: &Row| {
        let (facts, width) = (row.facts, row.facts.width());
        let (unsigned, signed) =
            ([facts.unsigned.min.value, facts.unsigned.max.value], [facts.signed.min.value, facts.signed.max.value]);
        let range = match width.signed(signed[1]).abs_diff(width.signed(signed[0])) < unsigned[1] - unsigned[0] {
            true => format!("{}..={}", width.signed(signed[0]), width.signed(signed[1])),
            false => format!("{}..={}", unsigned[0], unsigned[1]),
        };
        let value = if row.term.is_empty() { row.name.clone() } else { format!("{} = {}", row.name, row.term) };
        [
            inert(&value),
            width.to_string(),
            facts.pattern(),
            facts.sign_bits().to_string(),
            range,
            format!("{:#x}", row.demanded),
        ]
    };
    let heading = ["value", "type", "known bits", "sign bits", "range", "demanded"].map(str::to_owned);
    let lines: Vec<[String; 6]> = [heading].into_iter().chain(rows.iter().map(cells)).collect();
    let sizes: [usize; 6] =
        std::array::from_fn(|column| lines.iter().map(|line| line[column].chars().count()).max().unwrap_or(0).min(128));
    let pad = |line: &[String; 6]| {
        line.iter().zip(sizes).map(|(cell, size)| format!("{cell:size$}  ")).collect::<String>().trim_end().to_owned()
            + "\n"
    };
    (!title.is_empty()).then(|| inert(title) + "\n").into_iter().chain(lines.iter().map(pad)).collect()
}
