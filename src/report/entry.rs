//! One result of any command.

use crate::check::{Finding, Refutation};
use crate::engine::solve::StepText;
use crate::ir::{Program, Width};
use crate::prove::Verdict;
use serde::Serialize;
use std::fmt;

/// The file of what was given with `-e`.
pub(crate) const EXPRESSION: &str = "<expression>";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Improved,
    #[default]
    Unchanged,
    Skipped,
    Proved,
    Refuted,
    Vacuous,
    Unknown,
    Unsupported,
    Failed,
}

#[derive(Clone, Serialize)]
pub(crate) struct Place {
    pub file: String,
    pub line: u32,
    /// In characters, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
    /// The line itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Place {
    /// The place of the byte at `offset` in `text`, which is that of `file`.
    pub fn at(file: &str, text: &str, offset: usize) -> Place {
        let start = text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[start..].lines().next().unwrap_or_default().trim_start_matches('\u{feff}');
        let before = text[start..offset].trim_start_matches('\u{feff}');
        Place {
            file: file.to_owned(),
            line: 1 + text[..start].matches('\n').count() as u32,
            column: Some(1 + before.chars().count() as u32),
            text: Place::excerpt(line),
        }
    }

    /// A line of source, unless it is too long to show.
    pub fn excerpt(line: &str) -> Option<String> {
        /// A longer line was written by a program, and would drown the finding.
        const LONGEST: usize = 400;
        if line.len() <= LONGEST { Some(line.to_owned()) } else { None }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self.column {
            Some(column) => write!(formatter, "{}:{}:{column}", self.file, self.line),
            None => write!(formatter, "{}:{}", self.file, self.line),
        }
    }
}

/// A win in C-like notation.
#[derive(Serialize)]
pub(crate) struct Formula {
    pub before: String,
    pub after: String,
    /// Each as in `u32 x`.
    pub inputs: Vec<String>,
    /// Some of what is known of the inputs where the win is.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub given: Vec<String>,
    /// The same for all wins that differ only in their inputs' names.
    pub group: String,
}

/// What llc makes of a function before and after its changes.
#[derive(Serialize)]
pub(crate) struct MachineCode {
    pub instructions_before: u32,
    pub instructions_after: u32,
    pub assembly_before: String,
    pub assembly_after: String,
}

impl MachineCode {
    pub fn is_longer(&self) -> bool {
        self.instructions_after > self.instructions_before
    }
}

#[derive(Default, Serialize)]
pub(crate) struct Change {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Place>,
    pub cost_before: u32,
    pub cost_after: u32,
    pub loop_depth: u32,
    pub method: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confirmed_by: Option<&'static str>,
    pub before: Option<String>,
    pub after: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub formula: Option<Formula>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepText>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removes_loop: bool,
    /// Of `fix`: the edits to the source file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patch: Vec<super::patches::Replacement>,
    /// Of `fix`: the builds in which the patch is proved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct NearMiss {
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Place>,
}

/// Values are strings, since JSON's numbers do not hold 128 bits.
#[derive(Serialize)]
pub(crate) struct Argument {
    pub name: String,
    pub width: u32,
    pub value: String,
}

#[derive(Serialize)]
pub(crate) struct Counterexample {
    /// `value`, `poison`, `ub`, `undef`, `call` or `memory`.
    pub fault: &'static str,
    pub inputs: Vec<Argument>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

#[derive(Default, Serialize)]
pub(crate) struct Entry {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub demangled: Option<String>,
    pub file: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_before: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_after: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub widths_proved: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub widths_unknown: Vec<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub all_widths: bool,
    #[serde(flatten)]
    pub in_llvm: Option<crate::discover::InLlvm>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wins: Vec<Change>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub near_misses: Vec<NearMiss>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub left_unproved: bool,
    /// How many results were found and proved, but not confirmed by the prover that was asked for.
    #[serde(skip_serializing_if = "is_zero")]
    pub unconfirmed: u32,
    /// How many results would have made the time depend on data.
    #[serde(skip_serializing_if = "is_zero")]
    pub held_back: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub out_of_budget: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
    #[serde(flatten)]
    pub machine_code: Option<MachineCode>,
}

impl Argument {
    /// With no value, it is poison.
    pub(super) fn new(name: &str, width: Width, value: Option<u128>) -> Argument {
        let value = value.map_or("poison".into(), |value| width.show(value));
        Argument { name: name.to_owned(), width: width.bits(), value }
    }
}

impl Entry {
    pub fn new(name: &str, file: &str, status: Status) -> Entry {
        Entry { name: name.to_owned(), file: file.to_owned(), status, ..Entry::default() }
    }

    /// A file that could not be read.
    pub fn failed(file: &str, reason: &str) -> Entry {
        Entry {
            reason: Some(reason.to_owned()),
            cost_before: Some(0),
            cost_after: Some(0),
            ..Entry::new(file, file, Status::Failed)
        }
    }

    /// The name as the source spells it.
    pub(super) fn shown_name(&self) -> &str {
        self.demangled.as_ref().unwrap_or(&self.name)
    }

    pub fn verified(name: &str, file: &str, source: &Program, verdict: &Verdict) -> Entry {
        Entry::compared(name, file, Finding::of_programs(source, verdict))
    }

    pub fn compared(name: &str, file: &str, finding: Finding) -> Entry {
        let entry = |status: Status, reason: Option<String>| Entry { reason, ..Entry::new(name, file, status) };
        match finding {
            Finding::Proved(methods) => Entry { method: Some(methods.to_string()), ..entry(Status::Proved, None) },
            Finding::Vacuous => entry(Status::Vacuous, Some("the source is poison or undefined on every input".into())),
            Finding::Unknown(reason) => entry(Status::Unknown, Some(reason)),
            Finding::Unsupported(reason) => entry(Status::Unsupported, Some(reason)),
            Finding::Refuted(Refutation { fault, reason, inputs, source, target }) => {
                let inputs = inputs.into_iter().map(|input| Argument {
                    name: input.name,
                    width: input.bits,
                    value: input.value,
                });
                let counterexample =
                    Counterexample { fault, inputs: inputs.collect(), source: Some(source), target: Some(target) };
                Entry { counterexample: Some(counterexample), ..entry(Status::Refuted, Some(reason)) }
            }
        }
    }
}
