//! One result of any command.

use crate::lang::{line_around, line_number};
use crate::{Difference, InLlvm, Judgement, MachineCode, Step, Synthesis, Verification};
use serde::Serialize;
use std::fmt;

/// What became of an entry, as report JSON has it.
#[allow(missing_docs, reason = "`docs/formats.md` describes each")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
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
        let around = line_around(text, offset);
        let [line, before] = [around.end, offset].map(|end| text[around.start..end].trim_start_matches('\u{feff}'));
        Place {
            file: file.to_owned(),
            line: line_number(text, offset) as u32,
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
    pub steps: Vec<Step>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removes_loop: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub removes_division: bool,
    /// Of `fix`: the edits to the source file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub patch: Vec<Replacement>,
    /// Of `fix`: the builds in which the patch is proved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds: Vec<String>,
    /// Of `fix`: the tables and helpers that the patch leaves unused.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub leaves_unused: Vec<String>,
    /// Of `fix`, where a loop goes.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub work: Option<Work>,
}

/// The machine instructions that run.
#[derive(Serialize)]
pub(crate) struct Work {
    pub most_before: u32,
    pub after: u32,
    /// The most rounds for which the loop ran fewer than the new code does.
    pub quicker_within: Option<u32>,
}

/// Lines and columns count from 1, and columns in characters.
#[derive(Serialize)]
pub(crate) struct Replacement {
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    /// The first that is not replaced.
    pub end_column: u32,
    pub text: String,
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
    pub fault: Difference,
    pub inputs: Vec<Argument>,
    pub source: String,
    pub target: String,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

/// One result in a report.
#[derive(Default, Serialize)]
pub struct Entry {
    pub(super) name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) demangled: Option<String>,
    pub(super) file: String,
    /// Of a claim, as the terminal shows it.
    #[serde(skip)]
    pub(super) verdict: String,
    /// What became of it.
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cost_before: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) cost_after: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) lower_bound: Option<u32>,
    /// The bound as a sentence, which states its space.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) bound: Option<String>,
    #[serde(skip)]
    pub(super) is_minimal: bool,
    /// Other results of the same cost; of `synthesize`, all of its answers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<String>,
    /// Whether no form within the limits on operators was found.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub beyond_limits: bool,
    /// The values of a pair's holes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) constants: Vec<Argument>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) method: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) counterexample: Option<Counterexample>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) widths_proved: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) widths_unknown: Vec<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) all_widths: bool,
    #[serde(flatten)]
    pub(super) in_llvm: Option<InLlvm>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) wins: Vec<Change>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) near_misses: Vec<NearMiss>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) left_unproved: bool,
    /// How many results were found and proved, but not confirmed by the prover that was asked for.
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) unconfirmed: u32,
    /// How many results would have made the time depend on data.
    #[serde(skip_serializing_if = "is_zero")]
    pub(super) held_back: u32,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) out_of_budget: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) timed_out: bool,
    #[serde(flatten)]
    pub(super) machine_code: Option<MachineCode>,
}

impl Entry {
    pub(super) fn new(name: &str, file: &str, status: Status) -> Entry {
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

    /// What `synthesize` made of a file.
    pub fn of_synthesis(file: &str, synthesis: &Synthesis) -> Entry {
        let is_found = !synthesis.answers.is_empty();
        let reason = match synthesis {
            _ if is_found => None,
            Synthesis { is_infeasible: true, .. } => Some("the task wants two results for one input"),
            Synthesis { left_unproved: true, .. } => {
                Some("a program is right on every sample, but Z3 did not confirm it")
            }
            _ => Some("no program was found; `--effort deep` searches fifty times as long"),
        };
        Entry {
            cost_after: is_found.then_some(synthesis.cost),
            lower_bound: synthesis.least_cost,
            bound: synthesis.bound.as_ref().map(ToString::to_string),
            alternatives: synthesis.answers.clone(),
            method: is_found.then(|| synthesis.methods.to_string()),
            reason: reason.map(str::to_owned),
            ..Entry::new(&synthesis.name, file, if is_found { Status::Proved } else { Status::Unknown })
        }
    }

    /// The name as the source spells it.
    pub(super) fn shown_name(&self) -> &str {
        self.demangled.as_ref().unwrap_or(&self.name)
    }
}

impl From<&Verification> for Entry {
    fn from(verification: &Verification) -> Entry {
        let (status, refutation) = match &verification.judgement {
            Judgement::Proved(_) => (Status::Proved, None),
            Judgement::Vacuous => (Status::Vacuous, None),
            Judgement::Unknown(_) => (Status::Unknown, None),
            Judgement::Unsupported(_) => (Status::Unsupported, None),
            Judgement::Refuted(refutation) => (Status::Refuted, Some(refutation)),
        };
        let argument =
            |it: &crate::Argument| Argument { name: it.name.clone(), width: it.bits, value: it.value.to_string() };
        let widths = verification.widths.as_ref();
        Entry {
            verdict: verification.to_string(),
            reason: verification.reason().map(str::to_owned),
            method: verification.methods().map(|methods| methods.to_string()),
            constants: verification.constants.iter().flatten().map(argument).collect(),
            counterexample: refutation
                .filter(|_| verification.constants.as_ref().is_none_or(|all| !all.is_empty()))
                .map(|refutation| Counterexample {
                    fault: refutation.difference,
                    inputs: refutation.inputs.iter().map(argument).collect(),
                    source: refutation.source.to_string(),
                    target: refutation.target.to_string(),
                }),
            widths_proved: widths.map(|widths| widths.proved.clone()),
            widths_unknown: widths.map(|widths| widths.unknown.clone()).unwrap_or_default(),
            all_widths: widths.is_some_and(|widths| widths.are_all_proved),
            in_llvm: verification.in_llvm.clone(),
            timed_out: verification.timed_out,
            ..Entry::new(&verification.name, &verification.file, status)
        }
    }
}
