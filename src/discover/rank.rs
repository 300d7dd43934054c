//! Ordering rules by how useful they are likely to be.

use super::catalog::content;
use super::proved::ProvedRule;
use crate::engine::rules::{Finding, Rule};
use std::cmp::Reverse;

fn text_without_widths(rule: &Rule) -> String {
    content(&Rule { widths: None, ..rule.clone() })
}

/// How many numbers a rule has, other than 0, 1 and -1.
pub(super) fn bare_numbers(rule: &Rule) -> usize {
    let is_number = |word: &&str| word.trim_start_matches('-').starts_with(|first: char| first.is_ascii_digit());
    let text = text_without_widths(rule);
    text.split([' ', '(', ')']).filter(is_number).filter(|word| !matches!(*word, "0" | "1" | "-1")).count()
}

/// How likely a rule is to fit other code than it came from, up to 1. Each word narrows it, and a bare number much more.
fn breadth(rule: &Rule) -> f64 {
    const FOR_A_WORD: f64 = 0.88;
    const FOR_A_NUMBER: f64 = 0.4;
    let words = text_without_widths(rule).matches('(').count();
    FOR_A_WORD.powi(words as i32) * FOR_A_NUMBER.powi(bare_numbers(rule) as i32)
}

/// The functions that a rule helps, times what it saves at an occurrence, times its [`breadth`]. A loop unrolled 64
/// times is one place.
fn worth(entry: &ProvedRule) -> f64 {
    let Finding { occurrences, saving, origins, .. } = &entry.finding;
    if *occurrences == 0 {
        return 0.0;
    }
    let saving_of_example = entry.cost_before().saturating_sub(entry.cost_after()).max(1);
    let each = if *saving > 0 { *saving as f64 / *occurrences as f64 } else { saving_of_example.into() };
    each * origins.len().max(1) as f64 * breadth(&entry.finding.rule)
}

/// Sorts the most useful first. Rules that were never met keep the order of their files.
pub(crate) fn rank(entries: &mut [ProvedRule]) {
    entries.sort_by_cached_key(|entry| {
        let millionths = (1e6 * worth(entry)).ceil() as u64;
        let tie_break = if millionths > 0 { content(&entry.finding.rule) } else { String::new() };
        (Reverse(millionths), tie_break)
    });
}
