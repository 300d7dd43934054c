//! A proved rule, with all that is worked out about it for its readers.

use super::examples::constants_of;
use super::fold::{self, Fold};
use super::generalize::Obstacle;
use super::in_llvm::InLlvm;
use super::necessity::{Necessity, necessity};
use crate::engine::cost::Target;
use crate::engine::rules::Finding;
use crate::engine::rules::json::{self, Pair, Record};
use crate::engine::tactics::{RuleProof, prove_rule, quick_prover};
use crate::ir::{Id, IdSet, Program};
use crate::lang::llvm::ModuleWriter;
use crate::prove::Budget;
use rayon::prelude::*;

/// A rule that is proved, with what is worked out about it for its readers.
#[derive(Clone)]
pub struct ProvedRule {
    pub(crate) finding: Finding,
    pub(crate) proof: RuleProof,
    pub(crate) necessity: Option<Necessity>,
    /// Why it has numbers and no symbols, if it is from a pair.
    pub(crate) obstacle: Option<Obstacle>,
    /// Whether it is also right as a fold of LLVM's, if that could be decided.
    pub in_llvm: Option<InLlvm>,
    /// The rule as a fold, with its constants as arguments, and with numbers for them.
    general: Option<Fold>,
    pub(super) example: Option<Fold>,
}

/// On the generic target, so that any two files can be merged.
pub(super) fn generic_cost(program: &Program) -> u32 {
    Target::generic().price(&program.dag, program.root(), &IdSet::default()).value
}

fn module(name: &str, program: &Program, assumed: &[Id]) -> String {
    let mut module = ModuleWriter::default();
    module.function(name, program, assumed);
    module.finish()
}

impl ProvedRule {
    pub(crate) fn new(finding: Finding, proof: RuleProof) -> ProvedRule {
        let necessity = necessity(&finding.rule, &proof.proved);
        let example = Fold::example(&finding.rule, &proof.proved);
        let general = Fold::general(&finding.rule, &proof.proved);
        let in_llvm = general.as_ref().map(|general| InLlvm::of_fold(&finding.rule, &proof.proved, general));
        ProvedRule { finding, proof, necessity, obstacle: None, in_llvm, general, example }
    }

    /// `None` unless the rule is proved at every width that it claims.
    pub(crate) fn prove(finding: Finding) -> Option<ProvedRule> {
        let proof = prove_rule(&mut quick_prover(), &finding.rule, Budget::Full);
        if proof.holds() { Some(ProvedRule::new(finding, proof)) } else { None }
    }

    /// The example, as `@src` and `@tgt`.
    pub fn example_module(&self) -> Option<String> {
        self.example.as_ref().map(Fold::to_module)
    }

    /// The same with the constants as arguments, unless there are none.
    pub fn general_module(&self) -> Option<String> {
        if constants_of(&self.finding.rule).is_empty() {
            return None;
        }
        self.general.as_ref().map(Fold::to_module)
    }

    /// What the left side of its example costs, in LLVM instructions.
    pub fn cost_before(&self) -> u32 {
        self.example.as_ref().map_or(0, |example| generic_cost(&example.source))
    }

    /// The same of the right side.
    pub fn cost_after(&self) -> u32 {
        self.example.as_ref().map_or(0, |example| generic_cost(&example.target))
    }

    fn record(&self) -> Record {
        let name = &self.finding.rule.name;
        let pair = |fold: &Fold| Pair {
            source: module(name, &fold.source, &fold.assumed),
            target: module(name, &fold.target, &[]),
        };
        Record {
            stated: self.finding.stated(),
            widths_proved: self.proof.proved.iter().map(|width| width.bits()).collect(),
            all_widths: self.proof.all_widths,
            guard_is_necessary: self.necessity.as_ref().map(|found| matches!(found, Necessity::Necessary(_))),
            holds_in_llvm: self.in_llvm.as_ref().map(|fold| fold.holds_in_llvm),
            llvm_needs: self.in_llvm.as_ref().and_then(|fold| fold.llvm_needs.clone()),
            llvm_fails_at: self.in_llvm.as_ref().map(|fold| fold.llvm_fails_at.clone()).unwrap_or_default(),
            cost_before: self.cost_before(),
            cost_after: self.cost_after(),
            llvm: self.example.as_ref().map(pair),
        }
    }
}

/// `is_part` marks the rules of a shard, or of a run that was cut short.
pub(crate) fn to_json(entries: &[ProvedRule], is_part: bool) -> String {
    json::write(entries.iter().map(ProvedRule::record).collect(), is_part)
}

/// Pairs of functions, named as Alive2 pairs them: `@src` and `@tgt`, followed by the rule's name if there are several.
pub(crate) fn to_llvm(entries: &[ProvedRule]) -> String {
    let mut module = ModuleWriter::default();
    for entry in entries {
        let rule = &entry.finding.rule;
        let suffix = if entries.len() == 1 { String::new() } else { format!("_{}", rule.name) };
        module.comment(&rule.to_string());
        if let Some(in_llvm) = entry.in_llvm.as_ref().filter(|fold| !fold.holds_in_llvm) {
            module.comment(&format!("Repaired: {in_llvm}."));
        }
        match entry.general.as_ref().or(entry.example.as_ref()) {
            Some(fold) => fold.write(&suffix, &mut module),
            None => module.comment("No instance was found whose source is ever defined."),
        }
    }
    module.finish()
}

pub(crate) fn to_souper(entries: &[ProvedRule]) -> String {
    let replacement = |entry: &ProvedRule| {
        let rule = &entry.finding.rule;
        let text = fold::to_souper(rule, &entry.proof.proved);
        format!("; {rule}\n{}", text.as_deref().unwrap_or("; No instance was found whose source is ever defined.\n"))
    };
    entries.par_iter().with_max_len(1).map(replacement).collect::<Vec<_>>().join("\n")
}
