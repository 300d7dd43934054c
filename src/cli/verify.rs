//! `bitsat verify`.

use super::args::Verify;
use super::pairs::{self, Pair};
use super::verdicts::{self, Printer};
use super::{Exit, Result};
use crate::check::{Comparison, Finding, Settings};
use crate::fix::project::{Language, Stage};
use crate::report::Entry;

pub(super) fn run(args: &Verify) -> Result<Exit> {
    let prover = args.proving.prover()?;
    let mut plan = args.proving.plan();
    let given = args.files()?;
    plan.reads(given.iter().chain(&args.compiling.database));
    plan.check()?;
    // C and Rust have no way to pass undef.
    let is_source_code = given.iter().any(|path| Language::of(path).is_some());
    let settings = Settings { undef: !args.no_undef && !is_source_code, unroll: args.unroll.map(usize::from) };
    let comparison = Comparison::new(settings, crate::rewrite::GUESSES);
    let entries: Vec<Entry> = pairs::with_pairs(args, Stage::AsWritten, |file, pairs| {
        let verify = |pair: &Pair, may_be_slow: bool| {
            let mut prover = prover.started();
            let mut finding = pair.verify(&comparison, may_be_slow, &mut prover)?;
            let is_late = prover.meter.is_late() && matches!(finding, Finding::Unknown(_));
            if is_late {
                finding = Finding::Unknown("the time that `--timeout` gives ran out".into());
            }
            Some(Entry { timed_out: prover.clock_struck || is_late, ..Entry::compared(pair.name(), file, finding) })
        };
        // The pairs that must be unrolled wait until the others are printed.
        let mut printer = Printer::new(pairs.len());
        printer.decide(|at| verify(&pairs[at], false))?;
        printer.decide(|at| verify(&pairs[at], true))?;
        Ok::<_, super::Failure>(printer.entries())
    })??;
    args.proving.finish("verify", &entries, &prover)?;
    Ok(verdicts::sum_up(&entries))
}
