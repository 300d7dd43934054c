//! `bitsat prove`.

use super::args::Prove;
use super::{Exit, Result, files, progress, rule_files, verdicts};
use crate::prove::Budget;
use crate::prove::transfer::Transfer;
use crate::report::Entry;
use crate::rules::json::Sighting;
use rayon::prelude::*;

pub(super) fn run(args: &Prove) -> Result<Exit> {
    let prover = args.proving.prover()?;
    let mut plan = args.proving.plan();
    plan.reads(&args.paths);
    plan.check()?;
    let (mut rules, transfers) =
        if args.paths.is_empty() { (rule_files::built_in(), Transfer::all()) } else { Default::default() };
    let mut entries = Vec::new();
    for path in &args.paths {
        match rule_files::read(path) {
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
    let progress = progress::bar(rules.len() + transfers.len());
    entries.par_extend(
        (0..rules.len() + transfers.len()).into_par_iter().with_max_len(1).map(prove).inspect(|_| progress.inc(1)),
    );
    drop(progress);
    args.proving.finish("prove", &entries, &prover)?;
    verdicts::conclude(&entries)
}
