//! Files of rules: reading them, and proving each rule before any command uses it.

use super::{Exit, Failure, Result, files, paths};
use crate::engine::rules::{self, BuiltIn, Finding, Rule, json};
use crate::engine::tactics::quick_prover;
use crate::engine::tactics::{RuleProof, prove_rule};
use crate::prove::Budget;
use crate::report::{self, Entry};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

pub(super) struct Loaded {
    pub file: String,
    pub finding: Finding,
}

pub(super) struct Admitted {
    pub finding: Finding,
    pub proof: RuleProof,
}

pub(super) fn read(path: &Path) -> Result<Vec<Loaded>> {
    let name = paths::name(path);
    let text = files::read(path)?;
    let findings = if paths::extension(path) == "json" || text.trim_start().starts_with('{') {
        json::read(&text).map_err(|message| format!("{name}: {message}"))?
    } else {
        let rules = rules::read(&text).map_err(|error| error.render(&name, &text))?;
        rules.into_iter().map(Finding::from).collect()
    };
    Ok(findings.into_iter().map(|finding| Loaded { file: name.clone(), finding }).collect())
}

pub(super) fn read_all(paths: &[PathBuf]) -> Result<Vec<Loaded>> {
    let mut all = Vec::new();
    for path in paths {
        all.extend(read(path)?);
    }
    Ok(all)
}

pub(super) fn built_in() -> Vec<Loaded> {
    let load = |known: &BuiltIn| Loaded { file: known.file.to_owned(), finding: known.rule.clone().into() };
    rules::built_in().iter().map(load).collect()
}

/// Proves rules for use. One that is unknown at some widths is limited to the others; any other fault refuses them all.
pub(super) fn admit(loaded: Vec<Loaded>) -> Result<Vec<Admitted>> {
    let prove = |loaded: &Loaded| prove_rule(&mut quick_prover(), &loaded.finding.rule, Budget::Full);
    let proofs: Vec<RuleProof> = loaded.par_iter().with_max_len(1).map(prove).collect();
    let mut admitted = Vec::new();
    let mut refusals = Vec::new();
    let mut worst = Exit::Done;
    for (Loaded { file, mut finding }, proof) in loaded.into_iter().zip(proofs) {
        let entry = Entry::rule(&finding.rule, &file, &proof);
        let verdict = report::verdict(&entry);
        if proof.refuted.is_some() || proof.proved.is_empty() {
            worst = worst.max(Exit::of_verdict(entry.status));
            refusals.push(format!("{file}: a rule is refused: {}", verdict.trim_end()));
        } else if !proof.holds() {
            note!("warning: {file}: a rule is limited to the widths where it is proved: {}", verdict.trim_end());
            finding.rule.widths = Some(proof.proved.clone());
        }
        admitted.push(Admitted { finding, proof });
    }
    if refusals.is_empty() { Ok(admitted) } else { Err(Failure { exit: worst, message: refusals.join("\nerror: ") }) }
}

pub(super) fn trusted(paths: &[PathBuf]) -> Result<Vec<Rule>> {
    Ok(admit(read_all(paths)?)?.into_iter().map(|admitted| admitted.finding.rule).collect())
}
