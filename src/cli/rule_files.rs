//! Files of rules: reading them, and proving each rule before any command uses it.

use super::{Exit, Failure, Result, files};
use crate::prove::{Budget, Prover, RuleProof};
use crate::report::{self, Entry};
use crate::rules::json::{self, Sighting};
use crate::rules::{self, Rule};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// A rule, and the name of its file.
pub(super) type Loaded = (String, Sighting);

pub(super) fn read(path: &Path) -> Result<Vec<Loaded>> {
    let (name, text) = (files::name(path), files::read(path)?);
    let sightings = match files::extension(path) == "json" || text.trim_start().starts_with('{') {
        true => json::read(&text).map_err(|message| format!("{name}: {message}"))?,
        false => {
            rules::read(&text).map_err(|error| error.render(&name, &text))?.into_iter().map(Sighting::from).collect()
        }
    };
    Ok(sightings.into_iter().map(|sighting| (name.clone(), sighting)).collect())
}

pub(super) fn read_all(paths: &[PathBuf]) -> Result<Vec<Loaded>> {
    Ok(paths.iter().map(|path| read(path)).collect::<Result<Vec<_>>>()?.concat())
}

pub(super) fn built_in() -> Vec<Loaded> {
    rules::built_in().iter().map(|(file, rule)| ((*file).to_owned(), rule.clone().into())).collect()
}

/// Proves rules for use. One that is unknown at some widths is limited to the others; any other fault refuses them all.
pub(super) fn admit(loaded: Vec<Loaded>) -> Result<Vec<(Sighting, RuleProof)>> {
    let prove = |(_, sighting): &Loaded| Prover::default().rule(&sighting.rule, Budget::FULL);
    let proofs: Vec<RuleProof> = loaded.par_iter().with_max_len(1).map(prove).collect();
    let (mut admitted, mut refusals, mut worst) = (Vec::new(), Vec::new(), Exit::Done);
    for ((file, mut sighting), proof) in loaded.into_iter().zip(proofs) {
        let entry = Entry::rule(&sighting.rule, &file, &proof);
        if proof.refuted.is_some() || proof.proved.is_empty() {
            worst = worst.max(Exit::of_verdict(entry.status));
            refusals.push(format!("{file}: a rule is refused: {}", report::verdict(&entry).trim_end()));
        } else if !proof.holds() {
            note!(
                "warning: {file}: a rule is limited to the widths where it is proved: {}",
                report::verdict(&entry).trim_end()
            );
            sighting.rule.widths = Some(proof.proved.clone());
        }
        admitted.push((sighting, proof));
    }
    if refusals.is_empty() { Ok(admitted) } else { Err(Failure { exit: worst, message: refusals.join("\nerror: ") }) }
}

pub(super) fn trusted(paths: &[PathBuf]) -> Result<Vec<Rule>> {
    Ok(admit(read_all(paths)?)?.into_iter().map(|(sighting, _)| sighting.rule).collect())
}
