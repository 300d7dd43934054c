//! The entry of a rule or a transfer function, which is proved width by width.

use super::entry::{Argument, Counterexample, Entry, Status};
use crate::engine::rules::Rule;
use crate::engine::tactics::RuleProof;
use crate::engine::tactics::transfer::{Transfer, TransferProof};
use crate::ir::Width;
use crate::prove::Methods;

struct ByWidth<'a> {
    proved: &'a [Width],
    unknown: &'a [Width],
    methods: Methods,
    counterexample: Option<Counterexample>,
}

fn bits(widths: &[Width]) -> Vec<u32> {
    widths.iter().map(|width| width.bits()).collect()
}

impl ByWidth<'_> {
    fn entry(self, name: &str, file: &str) -> Entry {
        let mut entry = Entry::new(name, file, Status::Proved);
        if self.counterexample.is_some() {
            entry.status = Status::Refuted;
            entry.reason = Some("the values differ".into());
        } else if !self.unknown.is_empty() {
            entry.status = Status::Unknown;
        } else if self.proved.is_empty() {
            entry.status = Status::Vacuous;
            entry.reason = Some("there is no width at which it applies and its guard can hold".into());
        }
        if !self.proved.is_empty() && self.counterexample.is_none() {
            entry.method = Some(self.methods.to_string());
        }
        entry.widths_proved = Some(bits(self.proved));
        entry.widths_unknown = bits(self.unknown);
        entry.counterexample = self.counterexample;
        entry
    }
}

fn rule_counterexample(rule: &Rule, proof: &RuleProof) -> Option<Counterexample> {
    let (instance, arguments) = proof.refuted.as_ref()?;
    let mut inputs = Vec::new();
    for (position, variable) in rule.template.variables.iter().enumerate() {
        inputs.push(Argument::new(&variable.name, instance.variables[position], Some(arguments[position])));
    }
    let values = instance.dag.evaluate(arguments);
    let [source, target] = [instance.lhs, instance.rhs].map(|side| instance.dag[side].width.show(values[side.index()]));
    Some(Counterexample { fault: "value", inputs, source: Some(source), target: Some(target) })
}

impl Entry {
    pub fn rule(rule: &Rule, file: &str, proof: &RuleProof) -> Entry {
        let counterexample = rule_counterexample(rule, proof);
        let widths = ByWidth { proved: &proof.proved, unknown: &proof.unknown, methods: proof.methods, counterexample };
        Entry { all_widths: proof.all_widths, ..widths.entry(&rule.name, file) }
    }

    pub fn transfer(transfer: Transfer, proof: &TransferProof) -> Entry {
        let counterexample = proof.refuted.as_ref().map(|inputs| {
            let inputs = inputs.iter().map(|(name, width, value)| Argument::new(name, *width, Some(*value))).collect();
            Counterexample { fault: "value", inputs, source: None, target: None }
        });
        let widths = ByWidth { proved: &proof.proved, unknown: &proof.unknown, methods: proof.methods, counterexample };
        widths.entry(&transfer.name(), "src/analysis")
    }
}
