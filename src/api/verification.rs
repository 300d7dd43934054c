//! The verdict on a pair, a rule or a transfer function.

use super::EXPRESSION;
use crate::check::{Argument, Difference, Judgement, Observed, Refutation};
use crate::discover::InLlvm;
use crate::engine::rules::Rule;
use crate::engine::tactics::RuleProof;
use crate::engine::tactics::transfer::{Transfer, TransferProof};
use crate::ir::Width;
use crate::lang::diagnostic::inert;
use crate::prove::Methods;
use std::fmt;

/// Whether one claim holds. It is shown as `bitsat verify` prints it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verification {
    /// Of the function, the snippet or the rule.
    pub name: String,
    /// The source or the file that it is from.
    pub file: String,
    /// The verdict, with its proof's methods or its counterexample.
    pub judgement: Judgement,
    /// For a rule, which is proved width by width.
    pub widths: Option<Widths>,
    /// For a rule that is not refuted, whether it is right as a fold of LLVM's too.
    pub in_llvm: Option<InLlvm>,
    /// If the pair has holes, the constants that the verdict is about. There are none if it is refuted for all of them.
    pub constants: Option<Vec<Argument>>,
    /// Whether the clock ended a query, so that another run may differ.
    pub timed_out: bool,
}

/// Where a rule holds. One with casts counts by its widest type.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Widths {
    /// Where it applies and is proved.
    pub proved: Vec<u32>,
    /// Where no method finished.
    pub unknown: Vec<u32>,
    /// Whether one argument covers every width.
    pub are_all_proved: bool,
    /// Of the proofs that there are.
    pub methods: Methods,
}

/// Runs of widths, as in `1-8 16 32`.
pub(crate) fn in_runs(bits: &[u32]) -> String {
    let show = |run: &[u32]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    bits.chunk_by(|a, b| a + 1 == *b).map(show).collect::<Vec<_>>().join(" ")
}

pub(super) fn bits(widths: &[Width]) -> Vec<u32> {
    widths.iter().map(|width| width.bits()).collect()
}

fn values_differ(inputs: Vec<Argument>, [source, target]: [Observed; 2]) -> Refutation {
    Refutation { difference: Difference::Value, reason: "the values differ".into(), inputs, source, target }
}

pub(super) fn without_constants() -> Refutation {
    let sides = ["some value", "another"].map(|words| Observed::Other(words.into()));
    Refutation {
        reason: "whatever the constants are, the two sides differ on some input".into(),
        ..values_differ(Vec::new(), sides)
    }
}

impl Verification {
    pub(super) fn new(name: &str, file: &str, judgement: Judgement) -> Verification {
        Verification {
            name: name.to_owned(),
            file: file.to_owned(),
            judgement,
            widths: None,
            in_llvm: None,
            constants: None,
            timed_out: false,
        }
    }

    fn by_width(name: &str, file: &str, widths: Widths, refutation: Option<Refutation>) -> Verification {
        let judgement = match refutation {
            Some(refutation) => Judgement::Refuted(refutation),
            None if !widths.unknown.is_empty() => {
                Judgement::Unknown(format!("unknown at {}", in_runs(&widths.unknown)))
            }
            None if widths.proved.is_empty() => Judgement::Vacuous,
            None => Judgement::Proved(widths.methods),
        };
        Verification { widths: Some(widths), ..Verification::new(name, file, judgement) }
    }

    pub(super) fn of_rule(rule: &Rule, file: &str, proof: &RuleProof) -> Verification {
        let refutation = proof.refuted.as_ref().map(|(instance, arguments)| {
            let inputs = rule.template.variables.iter().zip(&instance.variables).zip(arguments);
            let inputs = inputs.map(|((variable, &width), &value)| Argument::number(&variable.name, width, value));
            let values = instance.dag.evaluate(arguments);
            let sides = [instance.lhs, instance.rhs]
                .map(|side| Observed::Number(instance.dag[side].width, values[side.index()]));
            values_differ(inputs.collect(), sides)
        });
        let (proved, unknown) = (bits(&proof.proved), bits(&proof.unknown));
        let widths = Widths { proved, unknown, are_all_proved: proof.all_widths, methods: proof.methods };
        Verification::by_width(&rule.name, file, widths, refutation)
    }

    pub(super) fn of_transfer(transfer: Transfer, proof: &TransferProof) -> Verification {
        let refutation = proof.refuted.as_ref().map(|inputs| {
            let inputs = inputs.iter().map(|(name, width, value)| Argument::number(name, *width, *value));
            values_differ(
                inputs.collect(),
                ["the value", "facts that leave it out"].map(|words| Observed::Other(words.into())),
            )
        });
        let (proved, unknown) = (bits(&proof.proved), bits(&proof.unknown));
        let widths = Widths { proved, unknown, are_all_proved: false, methods: proof.methods };
        Verification::by_width(&transfer.name(), "src/engine/analysis", widths, refutation)
    }

    /// Whether the claim holds on every input, and for a rule at every width.
    pub fn is_proved(&self) -> bool {
        matches!(self.judgement, Judgement::Proved(_))
    }

    /// The methods of all that is proved of it, unless it is refuted.
    pub fn methods(&self) -> Option<Methods> {
        match (&self.judgement, &self.widths) {
            (Judgement::Proved(methods), _) => Some(*methods),
            (Judgement::Unknown(_), Some(widths)) if !widths.proved.is_empty() => Some(widths.methods),
            _ => None,
        }
    }

    /// Why it is not proved, as a sentence. For a rule that is unknown, its widths say so.
    pub fn reason(&self) -> Option<&str> {
        match (&self.judgement, &self.widths) {
            (Judgement::Proved(_), _) | (Judgement::Unknown(_), Some(_)) => None,
            (Judgement::Vacuous, Some(_)) => Some("there is no width at which it applies and its guard can hold"),
            (Judgement::Vacuous, None) => Some("the source is poison or undefined on every input"),
            (
                Judgement::Refuted(Refutation { reason, .. })
                | Judgement::Unknown(reason)
                | Judgement::Unsupported(reason),
                _,
            ) => Some(reason),
        }
    }
}

impl fmt::Display for Verification {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let mut parts: Vec<String> = self.reason().map(inert).into_iter().collect();
        if let Some(widths) = &self.widths {
            if widths.are_all_proved {
                parts.push("at all widths".into());
            } else if self.methods().is_some() {
                parts.push(format!("holds at widths {}", in_runs(&widths.proved)));
            }
            parts.extend((!widths.unknown.is_empty()).then(|| format!("unknown at {}", in_runs(&widths.unknown))));
        }
        parts.extend(self.methods().map(|methods| format!("by {methods}")));
        parts.extend(self.in_llvm.as_ref().map(ToString::to_string));
        parts.extend(self.timed_out.then(|| "the clock ended a query".into()));
        let word = match self.judgement {
            Judgement::Proved(_) => "proved",
            Judgement::Vacuous => "vacuous",
            Judgement::Refuted(_) => "refuted",
            Judgement::Unknown(_) => "unknown",
            Judgement::Unsupported(_) => "unsupported",
        };
        let name = if self.file == EXPRESSION { String::new() } else { format!(" {}", inert(&self.name)) };
        writeln!(f, "{word}{name}: {}", parts.join("; "))?;

        for Argument { name, value, .. } in self.constants.iter().flatten() {
            writeln!(f, "  {} = {value}", inert(name))?;
        }
        if self.constants.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let Judgement::Refuted(Refutation { inputs, source, target, .. }) = &self.judgement else { return Ok(()) };
        for Argument { name, bits, value } in inputs {
            writeln!(f, "  i{bits} {} = {value}", inert(name))?;
        }
        let [first, second] = if self.widths.is_some() { ["left", "right"] } else { ["source", "target"] };
        writeln!(f, "  {first}: {}\n  {second}: {}", inert(&source.to_string()), inert(&target.to_string()))
    }
}
