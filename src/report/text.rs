//! Results as lines for a terminal.

use super::entry::{Change, Entry, Place, Status};
use crate::lang::diagnostic::inert;
use crate::{EXPRESSION, MachineCode};
use std::collections::BTreeMap;

fn word(status: Status) -> String {
    format!("{status:?}").to_lowercase()
}

/// What a line is about. An expression needs no name.
fn subject(entry: &Entry, place: Option<&Place>) -> String {
    match place {
        Some(place) => inert(&format!("{place}: {}: ", entry.shown_name())),
        None if entry.file == EXPRESSION => String::new(),
        None => inert(&format!("{}: {}: ", entry.file, entry.shown_name())),
    }
}

/// How many entries have each status.
pub fn counts(entries: &[Entry]) -> String {
    if entries.is_empty() {
        return "no function or expression was found".into();
    }
    let mut counts: BTreeMap<Status, usize> = BTreeMap::new();
    for entry in entries {
        *counts.entry(entry.status).or_default() += 1;
    }
    let parts: Vec<String> = counts.into_iter().map(|(status, count)| format!("{count} {}", word(status))).collect();
    parts.join(", ")
}

/// The words after "proved".
fn how_proved(method: impl std::fmt::Display, is_confirmed: bool) -> String {
    if is_confirmed { "and confirmed by Z3".to_owned() } else { format!("by {method}") }
}

/// What became of a run's only function or expression.
fn lone_outcome(entry: &Entry, is_confirmed: bool) -> String {
    let before = entry.cost_before.unwrap_or(0);
    let after = entry.cost_after.unwrap_or(0);
    if let Some(method) = &entry.method {
        return format!("cost {before} -> {after}, proved {}", how_proved(method, is_confirmed));
    }
    if let Some(reason) = &entry.reason {
        return format!("{}: {reason}", word(entry.status));
    }
    if entry.beyond_limits {
        return format!("cost {before}; no form within the limits on operators was found");
    }
    // The rest of the line says what was left out.
    if entry.unconfirmed > 0 {
        return format!("cost {before}");
    }
    if !entry.left_unproved {
        return format!("cost {before}; nothing cheaper was found");
    }
    let advice = if entry.out_of_budget { "" } else { ", which `--effort deep` may do" };
    format!("cost {before}; something cheaper was found but not proved{advice}")
}

fn total_outcome(entries: &[Entry], is_confirmed: bool) -> String {
    let before: u64 = entries.iter().filter_map(|entry| entry.cost_before).map(u64::from).sum();
    let after: u64 = entries.iter().filter_map(|entry| entry.cost_after).map(u64::from).sum();
    if entries.is_empty() {
        return counts(entries);
    }
    if before == after {
        return format!("{}; cost {before}", counts(entries));
    }
    let confirmed = if is_confirmed { " and confirmed by Z3" } else { "" };
    format!("{}; cost {before} -> {after}, every change proved{confirmed}", counts(entries))
}

/// The last line of `optimize`.
pub fn savings(entries: &[Entry]) -> String {
    let is_confirmed = entries.iter().flat_map(|entry| &entry.wins).all(|win| win.confirmed_by.is_some());
    let mut line = match entries {
        [only] => lone_outcome(only, is_confirmed),
        _ => total_outcome(entries, is_confirmed),
    };
    if entries.len() > 1 && entries.iter().any(|entry| entry.bound.is_some()) {
        line += &format!("; {} proved minimal", entries.iter().filter(|entry| entry.is_minimal).count());
    }
    let held_back: u32 = entries.iter().map(|entry| entry.held_back).sum();
    if held_back > 0 {
        line += &format!(
            "; {held_back} held back for constant time (they add a branch, a lookup or a division), which `--allow-timing-changes` would keep"
        );
    }
    let unconfirmed: u32 = entries.iter().map(|entry| entry.unconfirmed).sum();
    if unconfirmed > 0 && is_confirmed {
        line += &format!("; {unconfirmed} left out that Z3 could not confirm, which `--prover any` would keep");
    }
    let cut_short = entries.iter().filter(|entry| entry.out_of_budget).count();
    if cut_short > 0 {
        let which = if entries.len() > 1 { format!(" on {cut_short} of them") } else { String::new() };
        line += &format!("; the search budget ran out{which}, and `--effort deep` has more");
    }
    if let [Entry { bound: Some(bound), file, .. }] = entries
        && file == EXPRESSION
    {
        line += &format!("\n{bound}");
    }
    line
}

/// What `--confirm` found, if it had anything to compile.
pub fn machine_savings(entries: &[Entry]) -> Option<String> {
    let compared = entries.iter().filter_map(|entry| entry.machine_code.as_ref());
    let (dropped, kept): (Vec<&MachineCode>, Vec<&MachineCode>) = compared.partition(|code| code.is_longer);
    if dropped.is_empty() && kept.is_empty() {
        return None;
    }
    if kept.is_empty() {
        return Some(format!("{} dropped as longer in machine code", dropped.len()));
    }
    let before: u32 = kept.iter().map(|code| code.instructions_before).sum();
    let after: u32 = kept.iter().map(|code| code.instructions_after).sum();
    Some(format!(
        "llc: {} kept, with {before} -> {after} instructions; {} dropped as longer",
        kept.len(),
        dropped.len()
    ))
}

/// The steps of a win. That of an expression needs no heading, and has its method in the summary.
fn explanation(entry: &Entry, win: &Change) -> Vec<String> {
    let mut lines = Vec::new();
    for (index, step) in win.steps.iter().enumerate() {
        lines.push(inert(&format!("  {}. {}: {} => {}", index + 1, step.name, step.from, step.to)));
        if !step.because.is_empty() {
            lines.push(inert(&format!("     because: {}", step.because)));
        }
    }
    if entry.file != EXPRESSION {
        let subject = subject(entry, win.source.as_ref());
        let value = win.value.as_ref().map_or(String::new(), |value| inert(value) + ": ");
        lines.insert(0, format!("{subject}{value}cost {} -> {}", win.cost_before, win.cost_after));
        lines.push(format!("  proved by {}", win.method));
    }
    lines
}

/// Near misses and failures, and with `explains` the steps of each win.
pub fn remarks(entry: &Entry, explains: bool) -> Vec<String> {
    let mut lines = Vec::new();
    if explains {
        lines.extend(entry.wins.iter().flat_map(|win| explanation(entry, win)));
    }
    for miss in &entry.near_misses {
        lines.push(format!("near miss: {}{}", subject(entry, miss.source.as_ref()), inert(&miss.message)));
    }
    if entry.file != EXPRESSION {
        let others =
            entry.alternatives.iter().map(|other| format!("as cheap: {}{}", subject(entry, None), inert(other)));
        lines.extend(others);
        lines.extend(entry.bound.iter().map(|bound| format!("{}{bound}", subject(entry, None))));
        if entry.beyond_limits {
            lines.push(format!("warning: {}no form within the limits on operators was found", subject(entry, None)));
        }
    }
    if let (Status::Failed, Some(reason)) = (entry.status, &entry.reason) {
        let has_place = reason.starts_with(&format!("{}:", entry.file));
        let subject = if has_place { String::new() } else { subject(entry, None) };
        lines.push(format!("error: {subject}{reason}"));
    }
    if entry.timed_out {
        lines.push(format!(
            "warning: {}a time limit ended a proof, so another run may give another result",
            subject(entry, None)
        ));
    }
    lines
}

/// The last lines of `synthesize`.
pub fn synthesis(entry: &Entry, synthesis: &crate::Synthesis) -> String {
    if let Some(reason) = &entry.reason {
        return reason.clone();
    }
    let how = how_proved(synthesis.methods, synthesis.methods.confirmed_by_z3());
    let cost = synthesis.cost;
    let first = match synthesis.rows {
        Some(1) => format!("cost {cost}, proved {how} for this row only"),
        Some(rows) => format!("cost {cost}, proved {how} for these {rows} rows only"),
        None => format!("{cost} operation{}, proved {how}", if cost == 1 { "" } else { "s" }),
    };
    [first].into_iter().chain(entry.bound.clone()).collect::<Vec<_>>().join("\n")
}
