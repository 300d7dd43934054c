//! Equal wins as one finding, with the most valuable first. One inlined function can give dozens of wins.

use super::entry::{Change, Entry};
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::cmp::Reverse;

/// A loop is taken to run this often, and loops nested deeper than [`DEEPEST_LOOP`] to add nothing.
const ROUNDS_OF_A_LOOP: u64 = 4;
const DEEPEST_LOOP: u32 = 3;

#[derive(Serialize)]
pub(super) struct Occurrence<'a> {
    /// Its positions in the report's results, and in that result's wins.
    result: usize,
    win: usize,
    #[serde(skip)]
    pub entry: &'a Entry,
    #[serde(skip)]
    pub change: &'a Change,
}

#[derive(Serialize)]
pub(super) struct Finding<'a> {
    /// The sum of its savings, each weighted by the loops around it.
    pub score: u64,
    /// At least one, with the most valuable first.
    pub occurrences: Vec<Occurrence<'a>>,
}

impl Occurrence<'_> {
    fn score(&self) -> u64 {
        let saving = self.change.cost_before.saturating_sub(self.change.cost_after);
        u64::from(saving) * ROUNDS_OF_A_LOOP.pow(self.change.loop_depth.min(DEEPEST_LOOP))
    }
}

/// What makes two wins one finding.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// The same code, but for the names of its inputs.
    Code(&'a str),
    /// The same line of source and the same code but for its numbers, as in the rounds of an unrolled loop.
    Line { file: &'a str, line: u32, outline: String },
}

fn likenesses(change: &Change) -> Vec<Likeness<'_>> {
    let Some(formula) = &change.formula else { return Vec::new() };
    let mut likenesses = vec![Likeness::Code(&formula.group)];
    if let Some(place) = &change.source {
        let code = format!("{} {}", formula.before, formula.after);
        let words = code.split_inclusive(|character: char| !character.is_alphanumeric());
        let outline = words.filter(|word| !word.starts_with(char::is_numeric)).collect();
        likenesses.push(Likeness::Line { file: &place.file, line: place.line, outline });
    }
    likenesses
}

/// Findings of equal score stay in the order of the input.
pub(super) fn ranked(entries: &[Entry]) -> Vec<Finding<'_>> {
    let mut findings: Vec<Finding> = Vec::new();
    let mut positions: FxHashMap<Likeness, usize> = FxHashMap::default();
    for (result, entry) in entries.iter().enumerate() {
        for (win, change) in entry.wins.iter().enumerate() {
            let likenesses = likenesses(change);
            let known = likenesses.iter().find_map(|likeness| positions.get(likeness));
            let position = known.copied().unwrap_or(findings.len());
            for likeness in likenesses {
                positions.entry(likeness).or_insert(position);
            }
            if position == findings.len() {
                findings.push(Finding { score: 0, occurrences: Vec::new() });
            }
            let occurrence = Occurrence { result, win, entry, change };
            findings[position].score += occurrence.score();
            findings[position].occurrences.push(occurrence);
        }
    }
    for finding in &mut findings {
        finding.occurrences.sort_by_key(|occurrence| Reverse(occurrence.score()));
    }
    findings.sort_by_key(|finding| Reverse(finding.score));
    findings
}

impl<'a> Finding<'a> {
    /// Its occurrences by their place in the source. Without debug info, each function is a place.
    pub fn by_place(&self) -> Vec<Vec<&Occurrence<'a>>> {
        let mut places: Vec<Vec<&Occurrence>> = Vec::new();
        let mut positions = FxHashMap::default();
        for occurrence in &self.occurrences {
            let key = match &occurrence.change.source {
                Some(place) => (&place.file, place.line, None),
                None => (&occurrence.entry.file, 0, Some(&occurrence.entry.name)),
            };
            let position = *positions.entry(key).or_insert(places.len());
            if position == places.len() {
                places.push(Vec::new());
            }
            places[position].push(occurrence);
        }
        places
    }
}
