//! `bitsat prove`.

use super::args::Prove;
use super::rule_files::{self, Loaded};
use super::{Exit, Result, paths, progress, verdicts};
use crate::discover::InLlvm;
use crate::engine::tactics::prove_rule;
use crate::engine::tactics::transfer::{Transfer, prove_transfer};
use crate::prove::{Budget, Prover};
use crate::report::Entry;
use rayon::prelude::*;

enum Subject {
    Rule(Box<Loaded>),
    Transfer(Transfer),
}

impl Subject {
    fn rule(loaded: Loaded) -> Subject {
        Subject::Rule(Box::new(loaded))
    }

    fn prove(&self, mut prover: Prover) -> Entry {
        let entry = match self {
            Subject::Rule(loaded) => {
                let rule = &loaded.finding.rule;
                let proof = prove_rule(&mut prover, rule, Budget::Full);
                let in_llvm = if proof.refuted.is_none() { InLlvm::of(rule, &proof.proved) } else { None };
                Entry { in_llvm, ..Entry::rule(rule, &loaded.file, &proof) }
            }
            Subject::Transfer(transfer) => Entry::transfer(*transfer, &prove_transfer(&mut prover, *transfer)),
        };
        Entry { timed_out: prover.clock_struck || prover.meter.is_late(), ..entry }
    }
}

pub(super) fn run(args: &Prove) -> Result<Exit> {
    let prover = args.proving.prover()?;
    let mut plan = args.proving.plan();
    plan.reads(&args.paths);
    plan.check()?;
    let mut subjects = Vec::new();
    let mut entries = Vec::new();
    if args.paths.is_empty() {
        subjects.extend(rule_files::built_in().into_iter().map(Subject::rule));
        subjects.extend(Transfer::all().into_iter().map(Subject::Transfer));
    }
    for path in &args.paths {
        match rule_files::read(path) {
            Ok(rules) => subjects.extend(rules.into_iter().map(Subject::rule)),
            Err(failure) => {
                failure.report();
                entries.push(Entry::failed(&paths::name(path), &failure.message));
            }
        }
    }
    let progress = progress::bar(subjects.len());
    let proofs = subjects.par_iter().with_max_len(1).map(|subject| subject.prove(prover.started()));
    entries.par_extend(proofs.inspect(|_| progress.inc(1)));
    drop(progress);
    args.proving.finish("prove", &entries, &prover)?;
    verdicts::conclude(&entries)
}
