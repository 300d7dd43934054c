//! One result of any command.

use crate::ir::interpret::Outcome;
use crate::ir::{Program, Width};
use crate::optimize::{self, Item, Win};
use crate::prove::transfer::{Transfer, TransferProof};
use crate::prove::{Fault, Methods, RuleProof, Verdict};
use crate::rules::Rule;
use crate::solve::StepText;
use serde::Serialize;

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
}

#[derive(Serialize)]
pub(crate) struct Change {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Place>,
    pub cost_before: u32,
    pub cost_after: u32,
    pub method: String,
    pub before: Option<String>,
    pub after: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<StepText>,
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
    /// `value`, `poison` or `ub`.
    pub fault: &'static str,
    pub inputs: Vec<Argument>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
}

#[derive(Default, Serialize)]
pub(crate) struct Entry {
    pub name: String,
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
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wins: Vec<Change>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub near_misses: Vec<NearMiss>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub left_unproved: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub timed_out: bool,
}

fn place(place: &Option<(String, u32)>) -> Option<Place> {
    place.clone().map(|(file, line)| Place { file, line })
}

fn argument(name: &str, width: Width, value: Option<u128>) -> Argument {
    Argument {
        name: name.to_owned(),
        width: width.bits(),
        value: value.map_or("poison".into(), |value| width.show(value)),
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

    /// `show` writes the code before and after each win, if that is wanted.
    pub fn optimized(file: &str, item: &Item, show: Option<&dyn Fn(&Program) -> String>) -> Entry {
        let (status, reason) = match &item.status {
            optimize::Status::Improved => (Status::Improved, None),
            optimize::Status::Unchanged => (Status::Unchanged, None),
            optimize::Status::Skipped(reason) => (Status::Skipped, Some(reason.clone())),
            optimize::Status::Failed(reason) => (Status::Failed, Some(reason.clone())),
        };
        let change = |win: &Win| Change {
            value: win.value.clone(),
            source: place(&win.place),
            cost_before: win.before,
            cost_after: win.after,
            method: win.methods.to_string(),
            before: show.map(|show| show(&win.region.program)),
            after: show.map(|show| show(&win.result)),
            steps: win.steps.clone(),
        };
        Entry {
            cost_before: Some(item.before),
            cost_after: Some(item.after),
            reason,
            method: item.wins.iter().map(|win| win.methods).reduce(Methods::and).map(|methods| methods.to_string()),
            wins: item.wins.iter().map(change).collect(),
            near_misses: item
                .near_misses
                .iter()
                .map(|(message, at)| NearMiss { message: message.clone(), source: place(at) })
                .collect(),
            left_unproved: item.left_unproved,
            timed_out: item.clock_struck,
            ..Entry::new(&item.name, file, status)
        }
    }

    pub fn verified(name: &str, file: &str, source: &Program, verdict: &Verdict) -> Entry {
        let entry = |status: Status, reason: Option<&str>| Entry {
            reason: reason.map(str::to_owned),
            ..Entry::new(name, file, status)
        };
        let show = |outcome: Outcome| match outcome {
            Outcome::Value(value) => source.width().show(value),
            Outcome::Poison => "poison".into(),
            Outcome::Ub => "undefined behaviour".into(),
        };
        match verdict {
            Verdict::Proved(methods) => Entry { method: Some(methods.to_string()), ..entry(Status::Proved, None) },
            Verdict::Vacuous => entry(Status::Vacuous, Some("the source is poison or undefined on every input")),
            Verdict::Unknown => entry(Status::Unknown, Some("no method finished within its budget")),
            Verdict::Refuted(case) => {
                let (fault, reason) = match case.fault() {
                    Fault::Value => ("value", "the values differ"),
                    Fault::Poison => ("poison", "the target is poison where the source is not"),
                    Fault::Ub => ("ub", "the target has undefined behaviour (UB) where the source has none"),
                };
                let inputs = source
                    .inputs
                    .iter()
                    .zip(&case.arguments)
                    .map(|(input, &value)| argument(&input.name, input.width, value));
                let (source, target) = (Some(show(case.source)), Some(show(case.target)));
                let counterexample = Some(Counterexample { fault, inputs: inputs.collect(), source, target });
                Entry { counterexample, ..entry(Status::Refuted, Some(reason)) }
            }
        }
    }

    fn by_widths(
        self,
        [proved, unknown]: [&[Width]; 2],
        methods: Methods,
        counterexample: Option<Counterexample>,
    ) -> Entry {
        let bits = |widths: &[Width]| widths.iter().map(|width| width.bits()).collect();
        let (status, reason) = match () {
            _ if counterexample.is_some() => (Status::Refuted, Some("the values differ")),
            _ if !unknown.is_empty() => (Status::Unknown, None),
            _ if proved.is_empty() => {
                (Status::Vacuous, Some("there is no width at which it applies and its guard can hold"))
            }
            _ => (Status::Proved, None),
        };
        let method = (!proved.is_empty() && counterexample.is_none()).then(|| methods.to_string());
        let (widths_proved, widths_unknown) = (Some(bits(proved)), bits(unknown));
        Entry {
            status,
            reason: reason.map(str::to_owned),
            method,
            counterexample,
            widths_proved,
            widths_unknown,
            ..self
        }
    }

    pub fn rule(rule: &Rule, file: &str, proof: &RuleProof) -> Entry {
        let counterexample = proof.refuted.as_ref().map(|(instance, inputs)| {
            let values = instance.dag.evaluate(inputs);
            let [source, target] =
                [instance.lhs, instance.rhs].map(|side| Some(instance.dag[side].width.show(values[side.index()])));
            let named = rule.template.variables.iter().zip(&instance.variables).zip(inputs);
            let inputs =
                named.map(|((variable, &width), &value)| argument(&variable.name, width, Some(value))).collect();
            Counterexample { fault: "value", inputs, source, target }
        });
        let entry = Entry { all_widths: proof.all_widths, ..Entry::new(&rule.name, file, Status::Proved) };
        entry.by_widths([&proof.proved, &proof.unknown], proof.methods, counterexample)
    }

    pub fn transfer(transfer: Transfer, proof: &TransferProof) -> Entry {
        let counterexample = proof.refuted.as_ref().map(|inputs| {
            let inputs = inputs.iter().map(|(name, width, value)| argument(name, *width, Some(*value))).collect();
            Counterexample { fault: "value", inputs, source: None, target: None }
        });
        Entry::new(&transfer.name(), "src/analysis", Status::Proved).by_widths(
            [&proof.proved, &proof.unknown],
            proof.methods,
            counterexample,
        )
    }
}
