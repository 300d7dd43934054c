//! `bitsat prove`, and the proof of every rule that another command loads.

use super::args::Prove;
use super::{Exit, Failure, Result, batch, files};
use crate::prove::transfer::Transfer;
use crate::prove::{Budget, Prover, RuleProof};
use crate::report::{self, Entry, Status};
use crate::rules::json::{self, Sighting};
use crate::rules::{self, Rule};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// A rule, and the name of its file.
pub(super) type Loaded = (String, Sighting);

fn read(path: &Path) -> Result<Vec<Loaded>> {
    let (name, text) = (files::name(path), files::read(path)?);
    let sightings = match batch::extension(path) == "json" || text.trim_start().starts_with('{') {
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

fn exit(status: Status) -> Exit {
    match status {
        Status::Refuted | Status::Vacuous => Exit::Refuted,
        Status::Unknown | Status::Unsupported => Exit::Unknown,
        Status::Failed => Exit::BadInput,
        _ => Exit::Done,
    }
}

/// Proves rules for use. One that is unknown at some widths is limited to the others; any other fault refuses them all.
pub(super) fn admit(loaded: Vec<Loaded>) -> Result<Vec<(Sighting, RuleProof)>> {
    let prove = |(_, sighting): &Loaded| Prover::default().rule(&sighting.rule, Budget::FULL);
    let proofs: Vec<RuleProof> = loaded.par_iter().with_max_len(1).map(prove).collect();
    let (mut admitted, mut refusals, mut worst) = (Vec::new(), Vec::new(), Exit::Done);
    for ((file, mut sighting), proof) in loaded.into_iter().zip(proofs) {
        let entry = Entry::rule(&sighting.rule, &file, &proof);
        if proof.refuted.is_some() || proof.proved.is_empty() {
            worst = worst.max(exit(entry.status));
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

/// Prints each verdict and their sum.
pub(super) fn conclude(entries: &[Entry]) -> Result<Exit> {
    files::print(
        &entries.iter().filter(|entry| entry.status != Status::Failed).map(report::verdict).collect::<String>(),
    )?;
    if entries.len() != 1 {
        note!("{}", report::counts(entries));
    }
    Ok(entries.iter().map(|entry| exit(entry.status)).max().unwrap_or_default())
}

pub(super) fn run(args: &Prove) -> Result<Exit> {
    let prover = args.proving.prover()?;
    let (mut rules, transfers) = if args.paths.is_empty() { (built_in(), Transfer::all()) } else { Default::default() };
    let mut entries = Vec::new();
    for path in &args.paths {
        match read(path) {
            Ok(more) => rules.extend(more),
            Err(failure) => {
                failure.report();
                entries.push(Entry::failed(&files::name(path), &failure.message));
            }
        }
    }
    let prove = |at: usize| {
        let mut prover = prover.clone();
        let entry = match rules.get(at) {
            Some((file, Sighting { rule, .. })) => Entry::rule(rule, file, &prover.rule(rule, Budget::FULL)),
            None => Entry::transfer(transfers[at - rules.len()], &prover.transfer(transfers[at - rules.len()])),
        };
        Entry { timed_out: prover.clock_struck, ..entry }
    };
    let progress = batch::progress(rules.len() + transfers.len());
    entries.par_extend(
        (0..rules.len() + transfers.len()).into_par_iter().with_max_len(1).map(prove).inspect(|_| progress.inc(1)),
    );
    drop(progress);
    args.proving.finish("prove", &entries, &prover)?;
    conclude(&entries)
}
