//! `bitsat verify`.

use super::args::Verify;
use super::pairs::{self, Pair};
use super::{Exit, Result, progress, verdicts};
use crate::check::Settings;
use crate::project::{Language, Stage};
use crate::report::Entry;
use rayon::prelude::*;

pub(super) fn run(args: &Verify) -> Result<Exit> {
    let prover = args.proving.prover()?;
    let mut plan = args.proving.plan();
    let given = args.files()?;
    plan.reads(given.iter().chain(&args.compiling.database));
    plan.check()?;
    // C and Rust have no way to pass undef.
    let is_source_code = given.iter().any(|path| Language::of(path).is_some());
    let settings = Settings { undef: !args.no_undef && !is_source_code, unroll: args.unroll.map(usize::from) };
    let entries: Vec<Entry> = pairs::with_pairs(args, Stage::AsWritten, |file, pairs| {
        let verify = |pair: &Pair| {
            let mut prover = prover.clone();
            let entry = Entry::compared(pair.name(), file, pair.verify(&settings, &mut prover));
            Entry { timed_out: prover.clock_struck, ..entry }
        };
        let progress = progress::bar(pairs.len());
        pairs.par_iter().with_max_len(1).map(verify).inspect(|_| progress.inc(1)).collect()
    })?;
    args.proving.finish("verify", &entries, &prover)?;
    verdicts::conclude(&entries)
}
