//! Reading rules, and proving each before anything uses it.

use super::verification::bits;
use super::{Error, ErrorKind, Event, Optimizer, Prover, Verification};
use crate::check::Judgement;
use crate::discover::{InLlvm, ProvedRule};
use crate::engine::rules::{self, BuiltIn, Finding, json};
use crate::engine::tactics::transfer::{Transfer, prove_transfer};
use crate::engine::tactics::{RuleProof, prove_rule, quick_prover};
use crate::prove::{self, Budget};
use std::fmt;

/// The claim that two terms are equal wherever a guard holds. It is shown in the rule language.
#[derive(Clone, Debug)]
pub struct Rule {
    pub(super) file: String,
    pub(super) finding: Finding,
}

impl Rule {
    /// The rules of a text in the rule language, or in rule JSON. Errors call it `file`.
    pub fn read(file: &str, text: &str) -> Result<Vec<Rule>, Error> {
        let findings = if file.to_lowercase().ends_with(".json") || text.trim_start().starts_with('{') {
            json::read(text).map_err(|message| Error::input(format!("{file}: {message}")))?
        } else {
            rules::read(text).map_err(Error::within(file, text))?.into_iter().map(Finding::from).collect()
        };
        Ok(findings.into_iter().map(|finding| Rule { file: file.to_owned(), finding }).collect())
    }

    /// Those that every optimizer has.
    pub fn built_in() -> Vec<Rule> {
        let rule = |known: &BuiltIn| Rule { file: known.file.to_owned(), finding: known.rule().clone().into() };
        rules::built_in().iter().map(rule).collect()
    }

    /// What explanations and reports call it.
    pub fn name(&self) -> &str {
        &self.finding.rule.name
    }

    /// Its left and its right side, in the rule language.
    pub fn sides(&self) -> [String; 2] {
        let forms = &self.finding.rule.forms;
        [forms.lhs.to_string(), forms.rhs.to_string()]
    }

    /// The condition on its variables, if it has one.
    pub fn guard(&self) -> Option<String> {
        self.finding.rule.forms.guard.as_ref().map(ToString::to_string)
    }

    /// The functions that it was discovered in, each as `FILE:NAME`.
    pub fn origins(&self) -> &[String] {
        &self.finding.origins
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.finding.rule.fmt(f)
    }
}

impl ProvedRule {
    /// The rule itself, which [`Optimizer::add_rules`] takes.
    pub fn rule(&self) -> Rule {
        Rule { file: "<discovered>".into(), finding: self.finding.clone() }
    }

    /// The widths at which it is proved.
    pub fn widths(&self) -> Vec<u32> {
        bits(&self.proof.proved)
    }
}

fn timed(verification: Verification, prover: &prove::Prover) -> Verification {
    Verification { timed_out: prover.clock_struck || prover.meter.is_late(), ..verification }
}

impl Optimizer {
    /// Proves each rule at each of its widths.
    pub fn prove(&self, rules: &[Rule]) -> Vec<Verification> {
        let prover = self.prover_or(Prover::Any);
        self.each(rules, |Rule { file, finding: Finding { rule, .. } }| {
            let mut prover = prover.started();
            let proof = prove_rule(&mut prover, rule, Budget::Full);
            let in_llvm = if proof.refuted.is_none() { InLlvm::of(rule, &proof.proved) } else { None };
            timed(Verification { in_llvm, ..Verification::of_rule(rule, file, &proof) }, &prover)
        })
    }

    /// Proves each transfer function of the analyses sound.
    pub fn prove_analyses(&self) -> Vec<Verification> {
        let prover = self.prover_or(Prover::Any);
        self.each(&Transfer::all(), |&transfer| {
            let mut prover = prover.started();
            timed(Verification::of_transfer(transfer, &prove_transfer(&mut prover, transfer)), &prover)
        })
    }

    /// Proves the rules, and uses them from now on. One that is unknown at some widths is limited to the others. If any is
    /// false, or is proved nowhere, none is added.
    pub fn add_rules(&mut self, rules: Vec<Rule>) -> Result<(), Error> {
        let admitted = self.admit(rules)?;
        self.use_rules(admitted.into_iter().map(|(finding, _)| finding.rule));
        Ok(())
    }

    pub(super) fn admit(&self, rules: Vec<Rule>) -> Result<Vec<(Finding, RuleProof)>, Error> {
        let proofs = self.each(&rules, |rule| prove_rule(&mut quick_prover(), &rule.finding.rule, Budget::Full));
        let (mut admitted, mut refusals, mut kind) = (Vec::new(), Vec::new(), ErrorKind::UnprovedRule);
        for (Rule { file, mut finding }, proof) in rules.into_iter().zip(proofs) {
            let verdict = Verification::of_rule(&finding.rule, &file, &proof);
            let text = verdict.to_string();
            if matches!(verdict.judgement, Judgement::Refuted(_) | Judgement::Vacuous) {
                kind = ErrorKind::WrongRule;
            }
            if verdict.methods().is_none() {
                refusals.push(format!("{file}: a rule is refused: {}", text.trim_end()));
            } else if !verdict.is_proved() {
                let limited = "a rule is limited to the widths where it is proved";
                self.tell(Event::Warning(&format!("{file}: {limited}: {}", text.trim_end())));
                finding.rule.widths = Some(proof.proved.clone());
            }
            admitted.push((finding, proof));
        }
        if refusals.is_empty() { Ok(admitted) } else { Err(Error::new(kind, refusals.join("\n"))) }
    }
}
